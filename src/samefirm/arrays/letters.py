"""Compares the letters of two words, inside kernels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import count_bits, inner

LONGEST = 60  # letters of a word that are compared, so that a bit mask can mark them
Bytes = NDArray[np.uint8]


@inner
def common_letters(ours: Bytes, theirs: Bytes) -> int:
    """Return the length of the longest common subsequence, bit-parallel (Allison and Dix 1986)."""
    length = min(len(ours), LONGEST)
    unmatched = (1 << length) - 1
    for letter in theirs:
        equal = 0
        for at in range(length):
            equal |= (ours[at] == letter) << at
        hits = unmatched & equal
        unmatched = ((unmatched + hits) | (unmatched - hits)) & ((1 << length) - 1)
    return length - count_bits(unmatched)


@inner
def common_start(ours: NDArray[Any], theirs: NDArray[Any]) -> int:
    at = 0
    while at < min(len(ours), len(theirs)) and ours[at] == theirs[at]:
        at += 1
    return at


@inner
def common_end(ours: Bytes, theirs: Bytes) -> int:
    at = 0
    while at < min(len(ours), len(theirs)) and ours[len(ours) - 1 - at] == theirs[len(theirs) - 1 - at]:
        at += 1
    return at
