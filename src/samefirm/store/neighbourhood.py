"""Chooses the stored rows that bear on some new ones, and resolves them together as `dedupe` would."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from samefirm.answers import Constraint
from samefirm.arrays.kernels import Flags, Ints, offsets_of
from samefirm.arrays.keys import Keys, among, combine, either_way, where
from samefirm.arrays.order import distinct, numbered
from samefirm.arrays.pairs import Pairs
from samefirm.columns.phrases import find_sorted
from samefirm.config import GRAINS
from samefirm.judge import Clues, Edges, Rule
from samefirm.judge.facts import Facts
from samefirm.judge.fields import Fields
from samefirm.match.index import Index
from samefirm.match.matcher import Matcher
from samefirm.match.scores import Scores
from samefirm.resolve import Known, Resolution, resolve
from samefirm.resolve.clusters import Clusters
from samefirm.resolve.comparisons import Comparisons, weighed_within
from samefirm.resolve.corrections import answered_same, as_veto, kept_apart, leaving
from samefirm.resolve.order import content_order
from samefirm.resolve.similar_domains import deletion_keys
from samefirm.store.choices import master_companies
from samefirm.store.database import AMONG, Database, Longs, column, integers, many, numbers, remembered
from samefirm.store.engine import INDEXED, Indexed, given_facts, origins_of
from samefirm.store.log import ANSWERED, COMPANY, GROUP, SITE, ends_of, entries
from samefirm.store.queue import HELD_ROWS
from samefirm.store.replay import IN_GROUPS, places_of
from samefirm.store.revisions import settled_companies
from samefirm.store.unsettled import due_groups, unsettled_companies

_OF_ROWS = "json_each(?) CROSS JOIN members ON row = value"


class Neighbourhood(NamedTuple):
    """Whole companies of stored rows, as they are stored and as they were `found` afresh."""

    rows: Longs
    places: Longs  # each row's site, company and group, as three arrays
    is_new: Flags
    in_whole_group: Flags
    found: Resolution
    leaves: Flags  # the rows that were found not to be of their stored company


def around(db: Database, indexed: Indexed, new: Sequence[int], arrived: Sequence[int] = ()) -> Neighbourhood:
    """Resolve some rows together with the groups that they may join.

    A row stays in its company, unless its group is close to one of the new rows that have just `arrived`.
    """
    matcher, index, fresh = indexed.matcher, indexed.index, indexed.positions(list(new))
    index.complete()
    blocked, sharing = index.search_from(fresh), _sharing_keys(index, fresh)
    likely = _likely_among(matcher, blocked)
    close = likely.take(_worth_asking(matcher, likely))
    named = [side for rule in indexed.written.together if np.isin(np.concatenate(rule), fresh).any() for side in rule]
    facts = _facts_on(db, indexed, without_master(db, indexed, fresh))
    near = distinct(np.concatenate([fresh, index.first_copy[fresh], sharing, *close[:2], *named, facts.tied_to(fresh)]))
    near = indexed.rows[near[~index.hidden[near]]]
    members, is_whole, is_kept = _to_resolve(db, indexed, near, new, close, facts)

    order, origins = _content_order(db, indexed, members[0])
    rows, places, is_kept = members[0, order], members[1:, order], is_kept[order]
    here = _renumbering(indexed, positions := indexed.positions(rows))
    is_new, local = np.isin(positions, fresh), matcher.take(positions)
    likely = likely._replace(left=here[likely.left], right=here[likely.right])
    likely = likely.take((likely.left >= 0) & (likely.right >= 0))
    among_stored = _among_stored(index, positions[~is_new & ~is_kept], here, likely)
    likely = Scores.concat([likely, _likely(local, among_stored)])

    has_arrived = np.isin(indexed.rows, arrived)
    met = here[np.append(close.left[has_arrived[close.right]], close.right[has_arrived[close.left]])]
    is_met = np.isin(places[GROUP], places[GROUP, met[met >= 0]]) & ~is_new

    def may_leave(some: Ints) -> Flags:
        company = places[COMPANY, some]
        return is_met[some] & ~np.isin(company, list(settled_companies(db, distinct(company[is_met[some]]))))

    known = Known(places[SITE], places[COMPANY], is_new, rows, may_leave, is_kept)
    facts, answers = _with_stored_links(facts.take(here), places[COMPANY]), _answers_on(db, rows, places)
    found = resolve(*weighed_within(local, likely), origins, answers, known, facts=facts)
    return Neighbourhood(rows, places, is_new, is_whole[order], found, known.astray(found.company))


def _to_resolve(
    db: Database, indexed: Indexed, near: Longs, new: Sequence[int], close: Scores, facts: Facts
) -> tuple[Longs, Flags, Flags]:
    """Return the numbers and places of the rows to resolve, which of them are in a whole group, and which are kept."""
    members = _with_their_groups(db, near, new)
    (rows, _, company, group), positions = members, indexed.positions(members[0])
    here, is_new = _renumbering(indexed, positions), np.isin(rows, new)
    edges = indexed.matcher.judge(close._replace(left=here[close.left], right=here[close.right]), "company")
    is_unsettled = unsettled_companies(company, is_new, indexed.index.listed[positions], edges)
    # A fact on families may tie any two rows.
    on_families = any(fact.grain == "group" for own in (facts.together, facts.separate) for fact in own)
    is_whole = due_groups(group, company, is_new, is_unsettled, edges) | on_families
    is_wanted = is_whole | np.isin(company, company[is_new | np.isin(rows, near)])
    return members[:, is_wanted], is_whole[is_wanted], ~(is_whole | is_unsettled)[is_wanted]


def _with_their_groups(db: Database, rows: Longs, also: Sequence[int]) -> Longs:
    """Return the numbers, sites, companies and groups of all rows in these rows' groups, and of some more."""
    groups = many(distinct(integers(db, ["grp"], _OF_ROWS, many(rows))[0]))
    wanted = f"members WHERE ({IN_GROUPS}) AND {INDEXED} AND row NOT IN {HELD_ROWS}"
    found = integers(db, ["row", "site", "company", "grp"], wanted, groups, groups)
    others = np.setdiff1d(np.array(also, np.int64), found[0])
    found = np.hstack([found, np.vstack([others, places_in_store(db, others)])])
    return found[:, np.argsort(found[0])]


def _among_stored(index: Index, stored: Ints, here: Ints, likely: Scores) -> Pairs:
    """Search from the stored rows, and keep the pairs that lie `here` and are not scored yet."""
    blocked = index.search_from(np.sort(stored))
    blocked = blocked._replace(left=here[blocked.left], right=here[blocked.right])
    blocked = blocked.take((blocked.left >= 0) & (blocked.right >= 0))
    return blocked.take(~among(either_way(blocked.left, blocked.right), either_way(likely.left, likely.right)))


def _facts_on(db: Database, indexed: Indexed, to_link: Ints) -> Facts:
    """Gather the facts on all indexed rows, with links to the master list for some."""
    given = given_facts(db, indexed)
    return given.facts(given.links(to_link, indexed.matcher)) if given else Facts()


def without_master(db: Database, indexed: Indexed, positions: Ints) -> Ints:
    """Keep the rows whose company has no master row."""
    if not remembered(db, "master"):
        return positions
    company = places_in_store(db, indexed.rows[positions])[COMPANY]
    return positions[~np.isin(company, list(master_companies(db, distinct(company))))]


def _with_stored_links(facts: Facts, company: Longs) -> Facts:
    """Link each row to the master row that its company has already."""
    master = np.full(len(company), -1, np.int32)
    number = numbered(company).number
    master[number[facts.master]] = facts.master
    rows = np.setdiff1d(where(master[number] >= 0), facts.master)
    stored = Edges.of(master[number[rows]], rows, 1, 0, True, Rule.NAME, "company")
    return replace(facts, links=Edges.concat([stored, facts.links]))


def _renumbering(indexed: Indexed, positions: Ints) -> Ints:
    here = np.full(len(indexed.rows), -1, np.int32)
    here[positions] = np.arange(len(positions))
    return here


def as_strangers(db: Database, indexed: Indexed, rows: Longs) -> tuple[Longs, Resolution]:
    """Resolve just these rows, as if none had been placed. Return them in the order of the resolution."""
    order, origins = _content_order(db, indexed, rows)
    matcher = indexed.matcher.take(positions := indexed.positions(rows[order]))
    likely = _likely(matcher, matcher.index.search_from(np.arange(len(rows), dtype=np.int32)))
    facts = _facts_on(db, indexed, positions).take(_renumbering(indexed, positions))
    return indexed.rows[positions], resolve(*weighed_within(matcher, likely), origins, facts=facts)


def _content_order(db: Database, indexed: Indexed, rows: Longs) -> tuple[Ints, pa.Table]:
    """Return the order of these rows, and their origins in it. Only written rules need those."""
    records, _ = indexed.index.records.take(indexed.positions(rows)).without_unused_words()
    order = content_order(records, combine(rows.astype(np.uint64), 0))
    is_named = indexed.written.together or indexed.written.apart
    blank = pa.repeat("", len(rows))
    return order, origins_of(db, rows[order]) if is_named else pa.table({"source": blank, "id": blank})


def _worth_asking(matcher: Matcher, likely: Scores) -> Flags:
    """Say which pairs may join two groups or raise a question, also after learning or by the own columns."""
    if matcher.learned or matcher.index.config.compare:
        return np.ones(len(likely.left), np.bool_)
    is_doubt = matcher.judge(likely, "company").score >= matcher.limits("company").review
    return is_doubt | (likely.at("group") >= matcher.limits("group").review)


def with_company_mates(db: Database, rows: Longs) -> Longs:
    """Return the rows of these rows' companies. A retired row counts, as it may come back."""
    query = f"""
        SELECT row FROM members WHERE company IN (SELECT company FROM members WHERE row {AMONG})
        AND {INDEXED} AND row NOT IN {HELD_ROWS} ORDER BY row"""
    return numbers(db, query, many(rows))[0]


def _likely(matcher: Matcher, blocked: Pairs) -> Scores:
    return matcher.likely_within(blocked, matcher.index.config.threads)


def _likely_among(matcher: Matcher, blocked: Pairs) -> Scores:
    """Score pairs in an index of just their rows, so that no other row's clues are read."""
    is_used = np.zeros(len(matcher.index), np.bool_)
    is_used[blocked.left] = is_used[blocked.right] = True
    rows, number = where(is_used), offsets_of(is_used)
    likely = _likely(matcher.take(rows), blocked._replace(left=number[blocked.left], right=number[blocked.right]))
    return likely._replace(left=rows[likely.left], right=rows[likely.right])


def _sharing_keys(index: Index, rows: Ints) -> Ints:
    """Find the rows that have an identifier or a whole name of one of these, or a domain one slip from theirs."""
    clues, is_given = index.clues, np.zeros(len(index), np.bool_)
    is_given[rows] = True
    kinds = clues.identifiers.values.keys(), clues.all_names(), clues.fields.by_row(_slips)
    wanted = distinct(np.concatenate([keys.key[is_given[keys.row]] for keys in kinds]))
    return np.concatenate([keys.row[find_sorted(wanted, keys.key) >= 0] for keys in kinds])


def _slips(fields: Fields) -> Keys:
    """Give each domain's keys. Only a row without a name needs those for a slip, since names find the others."""
    clues = Clues(fields.records, fields.lexicon)
    near = deletion_keys(clues.domains.labels(), clues.names[clues.domains.row] == 0)
    return Keys(clues.domains.row[near.row], near.key)


def places_in_store(db: Database, rows: Longs) -> Longs:
    order = np.argsort(rows)  # SQLite reads rising rows sooner.
    found = integers(db, ["row", "site", "company", "grp"], _OF_ROWS, many(rows[order]))
    return found[1:, np.argsort(found[0], kind="stable")[np.argsort(order)]]


def _answers_on(db: Database, rows: Longs, places: Longs) -> list[Constraint]:
    """List what people and ledgers say of these rows. A row that is gone is stood for by its site or company."""
    companies = many(distinct(places[COMPANY]))
    if not column(db, f"SELECT 1 FROM entries WHERE {ANSWERED} UNION ALL SELECT 1 FROM rows WHERE copy > 0 LIMIT 1"):
        return []
    where = f"""left_row IN (SELECT row FROM members WHERE company {AMONG})
        AND (action IN ('same', 'different') OR action = 'merge' AND rule = '{Rule.ID.label}')"""
    if not (said := entries(db, where, companies)):
        return []
    ends, found = places_of(db, ends_of(said)), set()
    at_row, *at_place = (dict(zip(own.tolist(), range(len(rows)), strict=True)) for own in (rows, *places))
    for answer in said:
        same, finest = answer.action != "different", min(answer.grain, COMPANY)
        left, right = sorted(at_row.get(end, at_place[finest].get(ends[end][finest], -1)) for end in answer.ends)
        is_in_force = (places[answer.grain, left] == places[answer.grain, right]) == same
        if 0 <= left < right and is_in_force:
            found.add(Constraint(left, right, same, GRAINS[answer.grain], answer.rule == Rule.ASSISTANT.label))
    return sorted(found)


def rows_to_part(db: Database, indexed: Indexed, one: int, other: int) -> list[int]:
    """Cut a company between two of its rows as `dedupe` would, and return the smaller side."""
    rows = with_company_mates(db, np.array([one]))
    if not np.isin([one, other], rows).all():
        return []
    places, pairs = (
        places_in_store(db, rows),
        Comparisons(indexed.matcher.take(indexed.positions(rows)), Scores.none(3)),
    )
    ours, theirs = rows == one, rows == other
    answers = [*_answers_on(db, rows, places), Constraint(ours.argmax(), theirs.argmax(), False)]
    units = Clusters(np.arange(len(rows)))
    forbidden = as_veto(kept_apart(answers, [], "company"), len(rows))
    units.join(answered_same(answers, "company"), [forbidden], ties=False)
    leaves = leaving(pairs, np.arange(len(rows), dtype=np.int32), units.labels, ours, theirs, forbidden, "company")
    return rows[leaves if 2 * leaves.sum() <= len(rows) else ~leaves].tolist()
