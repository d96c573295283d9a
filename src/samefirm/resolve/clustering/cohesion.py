"""Keeps one weak link from chaining two businesses."""

from collections import defaultdict

import numpy as np

from samefirm.kernels import Floats, Ints
from samefirm.resolve.arrays import Groups, pair_codes, where
from samefirm.resolve.clustering.forest import Verdicts, one_by_one, span
from samefirm.resolve.matching import Matcher
from samefirm.resolve.outcome import Scored
from samefirm.sorting import distinct, order_of

# Two clusters are one only if the pairs between them score this on average, or the model's threshold if lower.
LEAST_MEAN = 0.6
# Every pair is scored among this many linked rows. Among more, a sample is.
_ALL_PAIRS_AMONG = 12


def cohesive(links: Scored, labels: Ints, matcher: Matcher) -> Verdicts:
    """Which of the links, best first, join clusters that agree as a whole."""
    allowed, tied = np.ones(len(links.left), bool), np.zeros(len(links.left), bool)
    if len(links.left) < 2:
        return Verdicts(allowed, tied)
    component, _ = span(labels, links.left, links.right)
    left, right = _pairs_within(links, component)
    apart = labels[left] != labels[right]
    left, right = left[apart], right[apart]
    surplus = matcher.score(left, right) - np.float32(min(LEAST_MEAN, matcher.model.threshold))
    contested = np.zeros(len(labels), bool)
    contested[component[left[surplus < 0]]] = True
    some, pairs = contested[component[left]], where(contested[component[links.left]])
    guard = _Means(labels[left[some]], labels[right[some]], surplus[some])
    ours, theirs = labels[links.left[pairs]], labels[links.right[pairs]]
    allowed[pairs], tied[pairs] = one_by_one(ours, theirs, guard, links.score[pairs])
    return Verdicts(allowed, tied)


def _pairs_within(links: Scored, component: Ints) -> tuple[Ints, Ints]:
    rows = distinct(np.concatenate([links.left, links.right]))
    rows = rows[order_of(component[rows])]
    first, second = Groups.of(rows, component[rows]).neighbours(_ALL_PAIRS_AMONG - 1)
    codes = distinct(np.concatenate([pair_codes(rows[first], rows[second]), pair_codes(links.left, links.right)]))
    return (codes >> 32).astype(np.int32), codes.astype(np.int32)


class _Means:
    """A guard that objects to two clusters whose pairs score low on average."""

    def __init__(self, left: Ints, right: Ints, surplus: Floats) -> None:
        # By how much the pairs between two clusters exceed the least mean, in all.
        self._surplus: dict[int, dict[int, float]] = defaultdict(dict)
        for ours, theirs, amount in zip(left.tolist(), right.tolist(), surplus.tolist(), strict=True):
            self._add(ours, theirs, amount)

    def _add(self, ours: int, theirs: int, amount: float) -> None:
        self._surplus[ours][theirs] = self._surplus[theirs][ours] = self._surplus[ours].get(theirs, 0.0) + amount

    def clash(self, ours: int, theirs: int) -> bool:
        return self._surplus[ours].get(theirs, 0.0) < 0

    def absorb(self, ours: int, theirs: int) -> None:
        for other, amount in self._surplus.pop(theirs).items():
            del self._surplus[other][theirs]
            if other != ours:
                self._add(ours, other, amount)
