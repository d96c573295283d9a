"""Links a few records to a large index whose businesses are known. Each record's answer is its own alone."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Ints
from samefirm.arrays.keys import where
from samefirm.arrays.order import distinct, first_rows, numbered, starts_run
from samefirm.arrays.pairs import Pairs, Rivals, pair_codes
from samefirm.columns import Field, Records
from samefirm.judge import Clues, Edges, Finding, Rule, holds
from samefirm.judge.written import Written, find_written
from samefirm.match.features import Features
from samefirm.match.index import Query
from samefirm.match.matcher import Matcher
from samefirm.match.model.folder import calibrated_log_odds
from samefirm.match.rivals import evened, rivals_among, score_rivals, shortlist
from samefirm.match.scores import Candidates, Scores
from samefirm.resolve.assignment import assign, contest, matches_and_doubts
from samefirm.resolve.written_links import Sides, ruled_links, with_named

# A record without a name asks who has one of these.
_HELD = {
    "registration": Finding.SAME_REGISTRATION | Finding.UNCHECKED_NUMBER,
    "domain": Finding.SAME_WEBSITE,
    "email": Finding.SAME_EMAIL,
    "phone": Finding.SAME_PHONE,
}
_NONE = Edges.concat([])


class Near(NamedTuple):
    """What searching the whole index found for some records."""

    clues: Clues  # of the records
    blocked: Pairs
    named: Edges  # the links that are settled beforehand, as by the ids that the records give
    written: tuple[Written, Written]  # the rows of the index that the rules name, and the records
    rows: Ints  # all that the records may match


class Leads(NamedTuple):
    """The rows on the left are numbered as they were given."""

    leads: Edges  # each record's pairs with companies, a match first and then the likeliest
    sites: Edges  # the matches with sites
    doubted: set[int]  # the records that a person would have to look at
    held_by: dict[int, str]  # the identifier by which a record without a name was matched


def rows_near(matcher: Matcher, records: Records, origins: pa.Table, written: Written, named: Edges = _NONE) -> Near:
    index = matcher.index
    lexicon = index.references.describe(records.vocabulary, records.sounds)
    clues, blocked = Clues(records, lexicon, index.clues.distrust), index.search(records, lexicon=lexicon)
    theirs = find_written(index.config.rules, origins, clues)
    rules = zip(written.together, theirs.together, strict=True)
    ruled = [side for sides, own in rules if any(map(len, own)) for side in sides]
    rows = distinct(np.concatenate([blocked.left, index.sharing_identifiers(clues)[0], named.left, *ruled]))
    return Near(clues, blocked, named, (written, theirs), rows[~index.hidden[rows]])


def link_records(
    whole: Matcher, near: Near, rows: Ints, site: NDArray[np.integer] | None, company: NDArray[np.integer]
) -> Leads:
    """`rows` rise, and hold the rows that are near and all vetoes of their companies, with their `site` and `company`.

    Without `site`, no sites are looked for.
    """
    matcher, owners = whole.take(rows), first_rows(company)
    matcher.index.clues.share_vetoes(owners)
    query, model = matcher.index.beside(near.clues.records, near.clues), matcher.model.at("company")
    blocked = near.blocked._replace(left=rows.searchsorted(near.blocked.left).astype(np.int32))
    candidates = shortlist_among_owners(matcher, query, blocked, owners)
    features = [] if site is None else list(matcher.features(query, candidates))  # Sites are scored by them too.
    scores = score_rivals(matcher, query, candidates, "company", features)

    ruled, others = _ruled(near, rows, scores, owners), contest(scores, model, owners)
    if len(ruled.left) or matcher.learned:
        links = assign(scores, matcher.revise(query, scores) if matcher.learned else None, ruled, model, owners).links
    else:
        links = matches_and_doubts(others, model)
    held_by: dict[int, str] = {}
    if (nameless := query.records.count(Field.NAME) == 0).any():
        nameless[ruled.right[ruled.is_match]] = False
        holders, held_by = _holders(scores.take(nameless[scores.right]), owners)
        links = Edges.concat([links.take(~np.isin(links.right, holders.right)), holders])

    best = blocked.take(starts_run(blocked.right))
    unscored = Edges.of(best.left, best.right, 0, 0, False, Rule.NEW, "company")
    leads = Edges.concat([links, others.stopped(True, Rule.NEW), unscored])
    is_link = np.arange(len(leads.left)) < len(links.left)
    leads = leads.take(np.lexsort((leads.rule, -leads.score, ~is_link, ~leads.is_match, leads.right)))

    if site is None or not links.is_match.any():
        return Leads(leads, _NONE, set(links.right.tolist()), held_by)
    matched = np.full(len(query.records), -1)
    matched[links.right[links.is_match]] = owners[links.left[links.is_match]]
    is_within, site_of = matched[scores.right] == owners[scores.left], first_rows(site)
    within = candidates.pairs.take(is_within)
    at_site = Candidates(within, rivals_among(within, site_of))
    # As in an ingest, a pair has the same findings at both grains.
    log_odds = [calibrated_log_odds([model.at("site")], own) for own in _some_of(features, is_within, at_site.rivals)]
    scores = Scores(within.left, within.right, np.concatenate(log_odds), scores.reason[is_within])
    sites = contest(evened(matcher, query, at_site, scores), model.at("site"), site_of)
    return Leads(leads, sites.take(sites.is_match), set(links.right.tolist()), held_by)


def judged_alone(whole: Matcher, rows: Ints, records: Records, left: Ints, right: Ints) -> Edges:
    """Judge pairs of a position in `rows` and a record as one company, each without rivals."""
    matcher, pairs = whole.take(rows), Candidates.unscored(left, right)
    return matcher.judge(matcher.score(matcher.index.beside(records), pairs, ["company"]), "company")


def shortlist_among_owners(matcher: Matcher, query: Query, blocked: Pairs, owners: Ints) -> Candidates:
    """Prune the pairs that a search found. `owners` labels each row with its company."""
    pruned = matcher.prune(query, Candidates.among_rivals(blocked), "company")
    pruned.score[query.records.count(Field.NAME)[pruned.right] == 0] = 0.5  # The pruner knows no nameless records.
    return shortlist(matcher, query, pruned, "company", owners=owners).candidates


def _some_of(chunks: list[Features], kept: Flags, rivals: Rivals) -> Iterator[Features]:
    """Give the features of the kept pairs, which now have these rivals."""
    for chunk in chunks:
        rows, kept = where(kept[: len(chunk.pairs.left)]), kept[len(chunk.pairs.left) :]
        some = chunk if len(rows) == len(chunk.pairs.left) else chunk.take(rows)
        yield some.among(Rivals(*(column[: len(rows)] for column in rivals)))
        rivals = Rivals(*(column[len(rows) :] for column in rivals))


def _ruled(near: Near, rows: Ints, scores: Scores, owners: Ints) -> Edges:
    """Return the links that written rules force or forbid, and those that an id forces where they say nothing."""
    (ours, theirs), named = near.written, near.named
    if not (ours.together or ours.apart or len(named.left)):
        return _NONE
    named = named._replace(left=rows.searchsorted(named.left).astype(np.int32))
    together, apart = (_among(rows, ours.together), theirs.together), (_among(rows, ours.apart), theirs.apart)
    pairs = np.append(scores.left, named.left), np.append(scores.right, named.right)
    return with_named(ruled_links(_NONE, together, apart, pairs, "company", owners).edges, named)


def _among(rows: Ints, rules: Sides) -> Sides:
    return [[np.flatnonzero(np.isin(rows, side)).astype(np.int32) for side in rule] for rule in rules]


def _holders(scores: Scores, owners: Ints) -> tuple[Edges, dict[int, str]]:
    """Match each record to the one company that has its identifier. If several have it, they tie."""
    kind = np.select([holds(scores.reason, findings) for findings in _HELD.values()], range(len(_HELD)), -1)
    scores, kind = scores.take(kind >= 0), kind[kind >= 0]
    records = scores.right[numbered(pair_codes(scores.right, owners[scores.left])).first]
    is_tied = np.isin(scores.right, records[1:][records[1:] == records[:-1]])
    edges = Edges.of(scores.left, scores.right, 1, scores.reason, True, Rule.IDENTIFIER, "company")
    strongest_last = sorted(zip(kind.tolist(), scores.right.tolist(), strict=True), reverse=True)
    return edges.stopped(is_tied, Rule.TWO_COMPANIES), {record: list(_HELD)[at] for at, record in strongest_last}
