"""Scored pairs of rows."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Floats, Ints, kernel

PairCodes = NDArray[np.int64]  # a number for each pair, with one row in its high half and one in its low


class Rivals(NamedTuple):
    """Each array describes, for each pair, the other pairs of its right row."""

    rival: Floats  # the best score of the others, or 0
    others: Floats  # the sum of their scores
    rank: Floats  # how many of them score higher


class Pairs(NamedTuple):
    """Pairs of rows. In a link, the reference is on the left and the pairs are in order of record."""

    left: Ints
    right: Ints
    score: Floats

    @staticmethod
    def blank(count: int) -> "Pairs":
        return Pairs(np.zeros(count, np.int32), np.zeros(count, np.int32), np.zeros(count, np.float32))

    @staticmethod
    def concat(parts: Sequence["Pairs"]) -> "Pairs":
        return Pairs(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, which: NDArray[Any] | slice) -> "Pairs":
        return Pairs(self.left[which], self.right[which], self.score[which])

    def rivals(self) -> Rivals:
        rivals = Rivals(*np.zeros((3, len(self.score)), np.float32))
        _find_rivals(self, rivals)
        return rivals


@kernel
def _find_rivals(pairs: Pairs, rivals: Rivals) -> None:
    start, best, second, total = 0, np.float32(0), np.float32(0), 0.0
    for end in range(1, len(pairs.right) + 1):
        score = pairs.score[end - 1]
        best, second, total = max(best, score), max(second, min(best, score)), total + score
        if end < len(pairs.right) and pairs.right[end] == pairs.right[start]:
            continue
        for at in range(start, end):
            score, rank, others = pairs.score[at], 0, total - pairs.score[at]
            for other in range(start, end):
                rank += pairs.score[other] > score
            rivals.rival[at], rivals.rank[at] = second if score == best else best, rank
            rivals.others[at] = max(others, rivals.rival[at])
        start, best, second, total = end, np.float32(0), np.float32(0), 0.0


def pair_codes(left: NDArray[Any], right: NDArray[Any]) -> PairCodes:
    """Return one number for each pair. Codes sort by the left row, then by the right."""
    return (left.astype(np.int64) << 32) | right
