"""Scores pairs that a user names, whether or not the run compared them. `score` and `explain` both ask here."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from samefirm.arrays.kernels import Flags, Floats, Ints, positions_in
from samefirm.arrays.keys import where
from samefirm.arrays.order import order_of
from samefirm.arrays.pairs import Pairs, Rivals, pair_codes
from samefirm.arrays.threads import in_threads
from samefirm.config import Grain
from samefirm.judge import Edges, Rule
from samefirm.judge.written import find_written
from samefirm.match.features import MATCHER_FEATURES
from samefirm.match.index import Query
from samefirm.match.matcher import Matcher
from samefirm.match.rivals import score_rivals
from samefirm.match.scores import Candidates, Scores
from samefirm.pipeline.clusters import adapted_to_list
from samefirm.pipeline.links import adapted_matcher, find_links
from samefirm.pipeline.run import Run
from samefirm.pipeline.shards import Shard
from samefirm.pipeline.written_rules import are_forbidden
from samefirm.resolve.assignment import contest
from samefirm.resolve.order import inverse

_PAIRS_AT_ONCE = 50_000


class Contests(NamedTuple):
    """Each given pair has a copy of its record to itself, with that record's rivals. The query holds those copies."""

    query: Query
    candidates: Candidates
    scores: Scores
    is_given: Flags  # marks one of the candidates for each pair, in the pairs' order
    was_scored: Flags  # says of each pair whether the run scored it

    def edges(self, matcher: Matcher) -> Edges:
        weighed = matcher.weigh(self.query.records, self.scores)
        return contest(matcher.revise(self.query, weighed), matcher.model).take(self.is_given)


def contests_of(matcher: Matcher, query: Query, shortlist: Candidates, left: Ints, right: Ints) -> Contests:
    """Set each pair among its record's shortlist, as if blocking had found it, and none of the other given pairs."""
    starts, ends = (shortlist.pairs.right.searchsorted(right, side) for side in ("left", "right"))
    rivals, copies = shortlist.take(positions_in(starts, ends - starts)), np.arange(len(left), dtype=np.int32)
    owner = copies.repeat(ends - starts)
    was_scored = np.isin(copies, owner[rivals.pairs.left == left[owner]])
    copied = matcher.index.beside(query.records.take(right))
    query = replace(copied, context=query.context._replace(points=copied.context.points))
    new = matcher.prune(query, Candidates.unscored(left[~was_scored], copies[~was_scored]), matcher.model.grain)

    pairs = Pairs.concat([rivals.pairs._replace(right=owner), new])
    pairs = pairs.take(order := np.argsort(pairs.right, kind="stable"))
    # A pair that the run scored keeps the standing that it had among all that blocking found.
    standing, kept = pairs.rivals(), where(was_scored[pairs.right])
    for now, then in zip(standing, rivals.rivals, strict=True):
        now[kept] = then[order[kept]]
    candidates = Candidates(pairs, Rivals(*standing))
    scores = score_rivals(matcher, query, candidates, matcher.model.grain)
    return Contests(query, candidates, scores, pairs.left == left[pairs.right], was_scored)


class GivenScores(NamedTuple):
    edges: Edges  # in the order of the given pairs
    features: dict[str, Floats]  # empty unless they were asked for


def score_links(run: Run, left: Ints, right: Ints, with_features: bool) -> GivenScores:
    """Score pairs of a reference and a record, in a run that has got as far as `match`."""
    matcher, order = adapted_matcher(run, ()) or run.matcher, order_of(right)

    def of_shard(shard: Shard) -> Iterator[GivenScores]:
        own = order[slice(*right[order].searchsorted([shard.first, shard.first + shard.size]))]
        query = run.query(shard)
        shortlist = run.shortlist(query, shard).candidates

        def score(some: Ints) -> GivenScores:
            found = contests_of(matcher, query, shortlist, left[some], right[some] - np.int32(shard.first))
            features = _features(matcher, found.query, found.candidates.take(found.is_given)) if with_features else {}
            return GivenScores(found.edges(matcher), features)

        return in_threads(score, np.split(own, range(_PAIRS_AT_ONCE, len(own), _PAIRS_AT_ONCE)), run.config.threads)

    shards = [run.records.shards[number] for number in np.unique(run.records.shard_numbers(right))]
    parts, back = [part for shard in shards for part in of_shard(shard)], inverse(order)
    edges = Edges.concat([part.edges for part in parts]).take(back)._replace(left=left, right=right)
    features = {name: np.concatenate([part.features[name] for part in parts])[back] for name in parts[0].features}

    edges = edges.stopped(are_forbidden(Pairs(*edges[:3]), run), Rule.FORBIDDEN)
    links = find_links(run, (), single=False).links
    # The run's own links stand as they are, also those that a written rule or an id has forced.
    at = _positions(edges, links)
    stands = Edges.concat([edges, links]).take(np.where(at < 0, np.arange(len(at)), len(at) + at))
    return GivenScores(stands._replace(score=np.where(stands.is_match, stands.score, edges.score)), features)


def score_rows(run: Run, left: Ints, right: Ints, grain: Grain, with_features: bool) -> GivenScores:
    """Score pairs of one list's rows, each by itself. With own columns, the run must have got as far as `match`."""
    matcher = adapted_to_list(run, ())
    index, (left, right) = matcher.index, inverse(run.order)[[left, right]]
    edges = matcher.judge(matcher.weigh(index.records, matcher.score_within(left, right)), grain)
    together, apart, _ = find_written(run.config.rules, run.origins().take(run.order), index.clues)
    if grain != "site":
        always = _are_named(edges, together)
        rules = np.where(always, Rule.WRITTEN, edges.rule).astype(np.int8)
        edges = edges._replace(is_match=edges.is_match | always, rule=rules)
    if grain != "group":
        edges = edges.stopped(_are_named(edges, apart), Rule.FORBIDDEN)
    return GivenScores(
        edges, _features(matcher, index.itself, Candidates.unscored(left, right)) if with_features else {}
    )


def _features(matcher: Matcher, query: Query, candidates: Candidates) -> dict[str, Floats]:
    chunks = [dict(chunk) for chunk in matcher.features(query, candidates)]
    return {name: np.concatenate([chunk[name] for chunk in chunks], dtype=np.float32) for name in MATCHER_FEATURES}


def _positions(edges: Edges, among: Edges) -> Ints:
    """Find each edge's pair among other edges, or give -1."""
    codes, wanted = np.append(pair_codes(among.left, among.right), np.iinfo(np.int64).max), pair_codes(*edges[:2])
    order = np.argsort(codes)
    at = order[codes[order].searchsorted(wanted)]
    return np.where(codes[at] == wanted, at, -1).astype(np.int32)


def _are_named(edges: Edges, rules: Sequence[Sequence[Ints]]) -> Flags:
    """Say which pairs have their rows on two sides of one written rule."""
    found = np.zeros(len(edges.left), np.bool_)
    for sides in rules:
        near = where(np.isin(edges.left, np.concatenate(sides)))
        ours, theirs = (np.array([np.isin(end[near], side) for side in sides]) for end in edges[:2])
        found[near] |= ours.sum(axis=0) * theirs.sum(axis=0) > (ours & theirs).sum(axis=0)
    return found
