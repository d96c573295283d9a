"""The cap on how many pairs one reference keeps."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Floats
from samefirm.arrays.order import sort_in_halves
from samefirm.arrays.pairs import Pairs, pair_codes
from samefirm.arrays.threads import in_threads


def reference_cutoffs(shards: Sequence[Callable[[], Pairs]], references: int, cap: int, threads: int = 1) -> Floats:
    """The score that a pair must beat to be among its reference's `cap` best; 0 where all fit."""
    counts = np.zeros(references, np.int32)
    for pairs in in_threads(lambda load: load(), shards, threads):
        np.add.at(counts, pairs.left, np.int32(1))
    is_crowded = counts > cap
    crowded = np.flatnonzero(is_crowded)

    def crowded_codes(load: Callable[[], Pairs]) -> NDArray[np.int64]:
        """A positive float's bits sort as it does, so one sort orders by reference and then by score."""
        pairs = load()
        at = np.flatnonzero(is_crowded.take(pairs.left))
        return pair_codes(pairs.left.take(at), pairs.score.take(at).view(np.int32))

    codes = np.concatenate(list(in_threads(crowded_codes, shards, threads)))
    sort_in_halves(codes, threads)
    cutoffs = np.zeros(references, np.float32)
    cutoffs[crowded] = codes[np.cumsum(counts[crowded]) - cap - 1].astype(np.int32).view(np.float32)
    return cutoffs
