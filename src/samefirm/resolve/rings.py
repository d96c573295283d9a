"""Joins clusters one pair at a time, where a veto, a low mean score or a tie may object."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.components import root
from samefirm.arrays.kernels import Flags, Floats, Ints, Ragged, inner, kernel, offsets_of, row
from samefirm.arrays.order import order_of
from samefirm.arrays.pairs import Pairs
from samefirm.judge.marks import Marks, link_rings, merge_marks, objection

# A rival fits as well as a pair does unless it is this many times as likely to be wrong.
_TIE_FACTOR = 3
_NEAR_CERTAIN = 0.999  # Scores above this count as equal.
_RIVALS = 8


class Means(NamedTuple):
    """Two clusters clash if the surpluses of the pairs between them add up to less than they must.

    Like `Marks`, each cluster keeps its entries in a ring.
    """

    next: Ints
    other: Ints
    surplus: NDArray[np.float64]
    totals: NDArray[np.float64]  # scratch, by cluster
    least: float  # that they must add up to, for each further member of the smaller cluster

    @staticmethod
    def of(clusters: int, left: Ints, right: Ints, surplus: Floats, least: float = 0.0) -> "Means":
        owner, own, zeros = np.append(left, right), np.arange(clusters, dtype=np.int32), np.zeros(clusters)
        order = order_of(owner)
        other, amounts = np.append(right, left)[order], np.append(surplus, surplus)[order]
        following = link_rings(clusters, owner[order])
        return Means(following, np.append(own, other), np.append(zeros, amounts), zeros, least)

    @staticmethod
    def none(clusters: int) -> "Means":
        no_rows = np.zeros(0, np.int32)
        return Means.of(clusters, no_rows, no_rows, np.zeros(0, np.float32))


class Rings(NamedTuple):
    """The clusters as they are joined."""

    marks: Marks
    means: Means
    parent: Ints
    size: Ints

    @staticmethod
    def of(clusters: int, marks: Marks | None = None, means: Means | None = None) -> "Rings":
        alone = np.arange(clusters, dtype=np.int32)
        return Rings(marks or Marks.none(clusters), means or Means.none(clusters), alone, np.ones_like(alone))


@inner
def clash(rings: Rings, ours: int, theirs: int) -> bool:
    small, large = (ours, theirs) if rings.size[ours] < rings.size[theirs] else (theirs, ours)
    least = rings.means.least * (rings.size[small] - 1)
    return objection(rings.marks, ours, theirs) > 0 or _surplus(rings, small, large) < least


@inner
def join(rings: Rings, ours: int, theirs: int) -> None:
    small, large = (ours, theirs) if rings.size[ours] < rings.size[theirs] else (theirs, ours)
    rings.parent[small] = large
    rings.size[large] += rings.size[small]
    rings.means.next[small], rings.means.next[large] = rings.means.next[large], rings.means.next[small]  # one ring
    merge_marks(rings.marks, small, large)


@inner
def _surplus(rings: Rings, ours: int, theirs: int) -> float:
    """Add up the pairs between two clusters, and shorten our ring to one entry for each other cluster."""
    means, entry = rings.means, rings.means.next[ours]
    while entry != ours:
        means.other[entry] = root(rings.parent, means.other[entry])
        means.totals[means.other[entry]] += means.surplus[entry]
        entry = means.next[entry]
    found, before, means.totals[ours] = means.totals[theirs], ours, 0
    while means.next[before] != ours:
        entry = means.next[before]
        total, means.totals[means.other[entry]] = means.totals[means.other[entry]], 0
        if total != 0:
            means.surplus[entry], before = total, entry
        else:
            means.next[before] = means.next[entry]
    return found


class Joined(NamedTuple):
    allowed: Flags
    tied: Flags


def one_by_one(left: Ints, right: Ints, rings: Rings, scores: Floats | None) -> Joined:
    """Take pairs of clusters in order, unless they clash.

    With `scores`, which must fall, a cluster that fits two others equally joins neither if those two clash.
    """
    ends = np.column_stack([left, right]).ravel()[: 0 if scores is None else None]
    pairs_of = Ragged(offsets_of(np.bincount(ends, minlength=len(rings.parent))), order_of(ends) // np.int32(2))
    joined = Joined(*np.zeros((2, len(left)), bool))
    _take(Pairs(left, right, np.zeros(len(left), np.float32) if scores is None else scores), pairs_of, rings, joined)
    return joined


@kernel
def _take(pairs: Pairs, pairs_of: Ragged, rings: Rings, joined: Joined) -> None:
    for at in range(len(pairs.left)):
        first, second, score = pairs.left[at], pairs.right[at], pairs.score[at]
        ours, theirs = root(rings.parent, first), root(rings.parent, second)
        if ours == theirs:
            joined.allowed[at] = True
        elif clash(rings, ours, theirs):
            continue
        elif _is_tied(pairs, pairs_of, rings, first, theirs, score) or _is_tied(
            pairs, pairs_of, rings, second, ours, score
        ):
            joined.tied[at] = True
        else:
            joined.allowed[at] = True
            join(rings, ours, theirs)


@inner
def _is_tied(pairs: Pairs, pairs_of: Ragged, rings: Rings, member: int, partner: int, score: float) -> bool:
    own = root(rings.parent, member)
    for at in row(pairs_of, member)[:_RIVALS]:
        if 1 - pairs.score[at] > _TIE_FACTOR * (1 - min(score, _NEAR_CERTAIN)):
            break
        rival = root(rings.parent, int(pairs.left[at] + pairs.right[at] - member))  # the pair's other end
        if rival != own and rival != partner and clash(rings, partner, rival) and not clash(rings, own, rival):
            return True
    return False
