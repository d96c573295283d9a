"""The scores of pairs within one list. Those that blocking found are kept, and any others are made on request."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

import numpy as np

from samefirm.answers import Constraint
from samefirm.arrays.kernels import Flags, Floats, Ints, Ragged, kernel, offsets_of
from samefirm.arrays.keys import either_way, rows_of, where
from samefirm.arrays.order import order_of
from samefirm.arrays.pairs import PairCodes
from samefirm.arrays.threads import in_shares, in_threads
from samefirm.config import GRAINS, Grain
from samefirm.judge import Edges, Finding
from samefirm.judge.rules import may_be_one_site
from samefirm.match.index import LONG_RECORDS
from samefirm.match.learning import enough_answers
from samefirm.match.matcher import Matcher
from samefirm.match.scores import Scores
from samefirm.resolve.clusters import Agreement

Result = TypeVar("Result")

# Two clusters are one only if the pairs between them score this on average, or the threshold if that is lower.
# Below a half, a bare Alder could chain Alder Dental to Alder Legal.
_LEAST_MEAN = 0.5
# Each row of a large cluster meets this many others at random. With fewer for companies, chance decides a close call,
# so a store's large companies split and join as rows arrive.
_AT_RANDOM, _AT_RANDOM_FOR_COMPANIES = 4, 16


class Comparisons:
    """`likely` holds the weighed pairs that blocking and pruning found. Of equal rows, only the first is in any.

    If `revised`, all scores also hold what the matcher has learned from answers.
    """

    def __init__(self, matcher: Matcher, likely: Scores, revised: bool = False) -> None:
        self.matcher, self.index, self.revised = matcher, matcher.index, revised
        self.likely = self._finish(in_order_of_rows(likely))
        left, right = self.likely[:2]
        starts = offsets_of(np.bincount(np.minimum(left, right), minlength=len(self.index)))
        self._later_rows = Ragged(starts, right if (left < right).all() else np.maximum(left, right))

    def _in_pieces(self, function: Callable[[slice], Result], pairs: int) -> list[Result]:
        size = self.index.config.linking.bundle_rows
        pieces = [slice(first, first + size) for first in range(0, pairs or 1, size)]
        return list(in_threads(function, pieces, self.index.config.threads))

    def likely_where(self, test: Callable[[Scores], Flags]) -> PairCodes:
        """List the `likely` pairs that pass a test."""

        def passing(piece: slice) -> PairCodes:
            some = self.likely.take(piece)
            return either_way(some.left, some.right)[test(some)]

        return np.concatenate(self._in_pieces(passing, len(self.likely.left)))

    def find(self, left: Ints, right: Ints) -> Ints:
        """Return where each pair stands among the `likely` ones, or -1."""
        found = np.empty(len(left), np.int32)
        _find(self._later_rows, np.ascontiguousarray(left, np.int32), np.ascontiguousarray(right, np.int32), found)
        return found

    def _finish(self, weighed: Scores) -> Scores:
        return self.matcher.revise(self.index.itself, weighed) if self.revised else weighed

    def score(self, left: Ints, right: Ints) -> Scores:
        """Score any pairs, in this order."""
        found = Scores(left, right, np.empty((len(left), len(GRAINS)), np.float32), np.empty(len(left), np.int64))
        self._in_pieces(lambda piece: self._fill(found.take(piece)), len(left))
        return found

    def _fill(self, found: Scores) -> None:
        ours, theirs = self.index.first_copy[found.left], self.index.first_copy[found.right]
        at = self.find(ours, theirs)
        new = where(at < 0)
        if len(new) < len(at):  # The others get any pair's scores for now, which is quicker than leaving them out.
            self.likely.log_odds.take(at, axis=0, out=found.log_odds, mode="clip")
            self.likely.reason.take(at, out=found.reason, mode="clip")

        def score(some: Ints) -> None:
            fresh = self.matcher.weigh(self.index.records, self.matcher.score_within(ours[some], theirs[some]))
            _, _, found.log_odds[some], found.reason[some] = self._finish(fresh)

        if len(new):  # A long list keeps all threads busy with its pieces.
            in_shares(score, new, 1 if self.index.is_long else self.index.threads)

    def edges(self, pairs: PairCodes, grain: Grain, keep: Callable[[Edges], Edges] = lambda edges: edges) -> Edges:
        """Score and judge pairs some at a time, and hold only what `keep` makes of them."""

        def judged(piece: slice) -> Edges:
            return keep(self.judge(self.score(*rows_of(pairs[piece])), grain))

        return Edges.concat(self._in_pieces(judged, len(pairs)))

    def judge(self, scores: Scores, grain: Grain) -> Edges:
        edges = self.matcher.judge(scores, grain)
        if not self.revised:
            return edges
        # Where a rule set the score aside, learning settled nothing.
        return edges._replace(reason=edges.reason & ~((edges.score != scores.at(grain)) * np.int64(Finding.LEARNED)))

    def may_be_one_site(self, edges: Edges) -> Flags:
        scores = self.score(edges.left, edges.right)
        return may_be_one_site(scores.at("site"), scores.reason, self.matcher.limits("site"))

    def agreement(self, grain: Grain) -> Agreement:
        """A long list spares itself most pairs of two companies or groups. A site's are few, and mostly known."""
        config, sparing = self.index.config, self.index.is_long and grain != "site"
        batch_rows = min(config.linking.shard_rows, LONG_RECORDS // 2)
        content = None if grain == "site" else self.index.references.fingerprints
        at_random = 1 if sparing else _AT_RANDOM_FOR_COMPANIES if grain == "company" else _AT_RANDOM
        return Agreement(partial(self._surplus, grain), sparing, content, at_random, batch_rows, config.threads)

    def _surplus(self, grain: Grain, left: Ints, right: Ints) -> Floats:
        """Say how far each pair scores above what those of one cluster need. One that a rule stops counts as 0."""
        scores = self.score(left, right)
        score = scores.at(grain)
        if grain != "group":  # Only the pair that joins two groups must pass the rules.
            score = score * (self.matcher.judge(scores, grain).score >= score)
        return score - np.float32(min(_LEAST_MEAN, self.matcher.limits(grain).match))


@kernel
def _find(later_rows: Ragged, left: Ints, right: Ints, found: Ints) -> None:
    for pair in range(len(found)):
        first, second = min(left[pair], right[pair]), max(left[pair], right[pair])
        at, end = later_rows.offsets[first], later_rows.offsets[first + 1]
        while at < end and later_rows.values[at] < second:
            at += 1
        found[pair] = at if at < end and later_rows.values[at] == second else -1


def in_order_of_rows(scores: Scores) -> Scores:
    """Sort pairs as `Comparisons` keeps them. If they are sorted already, they are not copied."""
    codes = either_way(scores.left, scores.right)
    return scores.take(order_of(codes)) if (codes[1:] < codes[:-1]).any() else scores


def weighed_within(matcher: Matcher, likely: Scores) -> tuple[Matcher, Scores]:
    """Weigh the own columns by a list's likely pairs, and by its copies, which are the surest matches of all."""
    index = matcher.index
    if not index.config.compare:
        return matcher, likely
    rows = where(~index.is_first_copy)
    sure = np.full((len(rows), len(GRAINS)), np.inf, np.float32)
    copies = Scores(index.first_copy[rows], rows, sure, np.zeros(len(rows), np.int64))
    matcher = matcher.with_weights([(index.records, likely), (index.records, copies)], GRAINS)
    return matcher, matcher.weigh(index.records, likely)


def taught_within(matcher: Matcher, answers: Sequence[Constraint]) -> Matcher:
    """Learn from people's answers on the list. That two offices are one company teaches nothing of sites."""
    index, answers = matcher.index, [answer for answer in answers if not (answer.assisted or answer.derived)]
    for grain in GRAINS if index.config.learn else ():
        said = np.array([answer[:3] for answer in answers if answer.grain == grain], np.int32).reshape(-1, 3)
        said[:, :2] = np.sort(index.first_copy[said[:, :2]], axis=1)
        left, right, same = np.unique(said[said[:, 0] != said[:, 1]], axis=0).T.copy()
        if enough_answers(same > 0):
            scores = matcher.weigh(index.records, matcher.score_within(left, right))
            matcher = matcher.taught_by([(index.itself, scores, same > 0)], grain)
    return matcher
