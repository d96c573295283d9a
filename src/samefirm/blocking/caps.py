"""Scored pairs, and the cap on how many of them one reference keeps."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.kernels import Floats, Ints, kernel


class Standing(NamedTuple):
    """How each pair stands among its record's pairs."""

    rival: Floats  # the best score of the others, or 0
    others: Floats  # the sum of their scores
    rank: Floats  # how many of them score higher


class Pairs(NamedTuple):
    """In order of record."""

    reference: Ints
    record: Ints
    score: Floats

    @staticmethod
    def blank(count: int) -> "Pairs":
        return Pairs(np.zeros(count, np.int32), np.zeros(count, np.int32), np.zeros(count, np.float32))

    @staticmethod
    def concat(parts: Sequence["Pairs"]) -> "Pairs":
        return Pairs(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, which: NDArray[Any] | slice) -> "Pairs":
        return Pairs(self.reference[which], self.record[which], self.score[which])

    def standing(self) -> Standing:
        standing = Standing(*np.zeros((3, len(self.score)), np.float32))
        _stand(self, standing)
        return standing


@kernel
def _stand(pairs: Pairs, standing: Standing) -> None:
    start = 0
    for end in range(1, len(pairs.record) + 1):
        if end < len(pairs.record) and pairs.record[end] == pairs.record[start]:
            continue
        for at in range(start, end):
            others = 0.0
            for other in range(start, end):
                if other != at:
                    standing.rival[at] = max(standing.rival[at], pairs.score[other])
                    standing.rank[at] += pairs.score[other] > pairs.score[at]
                    others += pairs.score[other]
            standing.others[at] = others
        start = end


def reference_cutoffs(shards: Callable[[], Iterable[Pairs]], references: int, cap: int) -> Floats:
    """The score that a pair must beat to be among its reference's `cap` best; 0 where all fit."""
    counts = np.zeros(references, np.int32)
    for pairs in shards():
        np.add.at(counts, pairs.reference, np.int32(1))
    is_crowded = counts > cap
    crowded = np.flatnonzero(is_crowded)
    # A positive float's bits sort as it does, so one sort orders by reference and then by score.
    codes = np.concatenate(
        [
            pairs.reference.astype(np.int64) << 32 | pairs.score.view(np.int32)
            for pairs in (shard.take(is_crowded[shard.reference]) for shard in shards())
        ]
    )
    codes.sort()
    cutoffs = np.zeros(references, np.float32)
    cutoffs[crowded] = codes[np.cumsum(counts[crowded]) - cap - 1].astype(np.int32).view(np.float32)
    return cutoffs
