"""Says why two stored rows are, or are not, the same."""

import numpy as np

from samefirm.arrays.keys import either_way
from samefirm.config import GRAINS, Grain
from samefirm.errors import SamefirmError
from samefirm.resolve.corrections import are_kept_apart, kept_apart
from samefirm.results.explanation import Clustering, Explanation, chain_of_merges, explain_rows
from samefirm.store.database import Database, column, many
from samefirm.store.engine import Engine, given_facts
from samefirm.store.history import read_log
from samefirm.store.ids import company_id, find_rows
from samefirm.store.log import JOINS, asked_about, ends_of, touching
from samefirm.store.pairs import open_pairs
from samefirm.store.replay import IN_GROUPS, places_of
from samefirm.store.sightings import current_sightings, read_rows


def explain(db: Database, engine: Engine, one: str, other: str, grain: Grain) -> Explanation:
    pair, level = [find_rows(db, name)[0] for name in (one, other)], GRAINS.index(grain)
    if pair[0] == pair[1]:
        raise SamefirmError(f"{one} and {other} are one row. Name two.")
    indexed, (ours, theirs) = engine.indexed(db), map(places_of(db, pair).__getitem__, pair)
    if not np.isin(pair, indexed.rows).all():
        raise SamefirmError(f"{one} or {other} came from a run that was undone. Ingest its file again to compare it.")
    matcher, ends = indexed.matcher, indexed.positions(pair)
    companies = {company_id(ours.company), company_id(theirs.company)}
    questions = (
        own for own in open_pairs(db, company=ours.company) if {own.left_company, own.right_company} == companies
    )
    # An answer holds between whole sites, companies or groups, so it is told of the two rows that are asked about.
    bans = asked_about(db, [ours.company], f"action = 'different' AND grain >= {level}")
    places = places_of(db, ends_of(bans))
    is_banned = any(
        {places[end][ban.grain] for end in ban.ends} == {ours[ban.grain], theirs[ban.grain]} for ban in bans
    )
    blocked, copies = matcher.index.search_from(matcher.index.first_copy[ends]), matcher.index.first_copy[ends]
    same = ours[level] == theirs[level]
    outcome = Clustering(
        same,
        _steps(db, pair, ours.group, level) if same else (),
        compared=either_way(*copies) in either_way(blocked.left, blocked.right) or copies[0] == copies[1],
        question=next(((question.score, question.reason) for question in questions), None),
        forbidden=is_banned or are_kept_apart(ends, kept_apart((), indexed.written.apart, grain)),
        known=given.objection(ends, grain, matcher) if (given := given_facts(db, indexed)) else "",
    )
    rows = read_rows(db, current_sightings(db, pair))
    return explain_rows(indexed.weighed_matcher(), ends[0], ends[1], grain, rows, outcome)


def _steps(db: Database, pair: list[int], group: int, level: int) -> list[str]:
    """List the fewest merges that lead from one row to the other."""
    rows = column(db, f"SELECT row FROM members WHERE {IN_GROUPS}", *[many([group])] * 2)
    joins = [entry for entry in touching(db, rows) if entry.action in JOINS and entry.grain <= level]
    left, right = np.array([join.ends for join in joins], np.int32).reshape(-1, 2).T
    chain = [joins[at].id for at in chain_of_merges(left, right, *pair)]
    told = {entry.id: entry for entry in read_log(db, only=chain).entries}
    return [f"  {told[id].what}: {told[id].rule or told[id].action}, log entry {id}" for id in chain if id in told]
