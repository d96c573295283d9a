"""Joining clusters along pairs: in bulk where nothing can object, and one pair at a time where something can."""

from typing import NamedTuple

import numpy as np

from samefirm.kernels import Flags, Floats, Ints, Ragged, inner, kernel, offsets_of, row
from samefirm.resolve.arrays import where
from samefirm.resolve.clustering.guards import Guard, clash, join, root
from samefirm.resolve.outcome import Scored
from samefirm.sorting import order_of

# A rival fits as well as a pair does unless it is this many times as likely to be wrong.
_TIE_FACTOR = 3
_NEAR_CERTAIN = 0.999  # Scores above this count as equal.
_RIVALS = 8


class Verdicts(NamedTuple):
    allowed: Flags
    tied: Flags


def span(labels: Ints, left: Ints, right: Ints) -> tuple[Ints, Flags]:
    """The labels after joining all pairs, and the pairs that would each join two clusters if taken in order.

    This is Boruvka's algorithm: in each round, every cluster hooks itself onto its earliest pair's other side.
    """
    used, pairs = np.zeros(len(left), bool), np.arange(len(left), dtype=np.int32)
    while len(pairs := pairs[labels[left[pairs]] != labels[right[pairs]]]):
        earliest = np.full(len(labels), len(left), np.int32)
        for side in (left, right):
            np.minimum.at(earliest, labels[side[pairs]], pairs)
        hooking = where(earliest < len(left))
        chosen = earliest[hooking]
        used[chosen] = True
        other = labels[left[chosen]] + (labels[right[chosen]] - hooking)
        parent = np.arange(len(labels), dtype=np.int32)
        # Of two clusters that chose each other, the lower one stays.
        parent[hooking] = np.where((earliest[other] == chosen) & (hooking < other), hooking, other)
        while len(hooking := hooking[parent[hooking] != parent[parent[hooking]]]):
            parent[hooking] = parent[parent[hooking]]
        labels = parent[labels]
    return labels, used


def one_by_one(left: Ints, right: Ints, guard: Guard, scores: Floats | None) -> Verdicts:
    """Take pairs of clusters in order, unless the guard objects.

    With `scores`, which must fall, a cluster that fits two others equally joins neither if those two clash.
    """
    ends = np.column_stack([left, right]).ravel()[: 0 if scores is None else None]
    pairs_of = Ragged(offsets_of(np.bincount(ends, minlength=len(guard.parent))), order_of(ends) // np.int32(2))
    verdicts = Verdicts(*np.zeros((2, len(left)), bool))
    _take(Scored(left, right, np.zeros(len(left), np.float32) if scores is None else scores), pairs_of, guard, verdicts)
    return verdicts


@kernel
def _take(pairs: Scored, pairs_of: Ragged, guard: Guard, verdicts: Verdicts) -> None:
    for at in range(len(pairs.left)):
        first, second, score = pairs.left[at], pairs.right[at], pairs.score[at]
        ours, theirs = root(guard, first), root(guard, second)
        if ours == theirs:
            verdicts.allowed[at] = True
        elif clash(guard, ours, theirs):
            continue
        elif _is_torn(pairs, pairs_of, guard, first, theirs, score) or _is_torn(
            pairs, pairs_of, guard, second, ours, score
        ):
            verdicts.tied[at] = True
        else:
            verdicts.allowed[at] = True
            join(guard, ours, theirs)


@inner
def _is_torn(pairs: Scored, pairs_of: Ragged, guard: Guard, member: int, suitor: int, score: float) -> bool:
    own = root(guard, member)
    for at in row(pairs_of, member)[:_RIVALS]:
        if 1 - pairs.score[at] > _TIE_FACTOR * (1 - min(score, _NEAR_CERTAIN)):
            break
        rival = root(guard, int(pairs.left[at] + pairs.right[at] - member))  # the pair's other end
        if rival != own and rival != suitor and clash(guard, suitor, rival) and not clash(guard, own, rival):
            return True
    return False


def reached_by(first: Flags, left: Ints, right: Ints) -> Ints:
    """For each row of a forest, the pair by which a walk from the `first` rows gets to it; -1 for those."""
    pair_of, reached = np.full(len(first), -1, np.int32), first.copy()
    pairs = np.arange(len(left), dtype=np.int32)
    while len(pairs := pairs[~(reached[left[pairs]] & reached[right[pairs]])]):
        steps = pairs[reached[left[pairs]] | reached[right[pairs]]]
        rows = np.where(reached[left[steps]], right[steps], left[steps])
        pair_of[rows], reached[rows] = steps, True
    return pair_of
