"""Finds the words that a list itself shows to be a place or a trade, in any language, and so nobody's own name."""

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Hashes, kernel, mix
from samefirm.columns.field_words import Field, FieldWords, words_of
from samefirm.columns.records import Records

# Each first word of a name sets one of 64 bits. It takes about 90 different ones to set this many.
_STRANGERS = 48
_OTHERS_PER_FIRST = 3  # A bank's name also stands in those of its trusts, but less often than this.
_USES = np.dtype([("beside", np.uint64), ("surplus", np.int64)])


def widespread_words(records: Records, hashes: Hashes, counted: Flags) -> Flags:
    """Say which words stand in the names or towns of many strangers, and seldom start a name.

    A chain's or a family's name is frequent too, but it comes first, or always after the same few words. Streets do not
    count, since many are named after a firm.
    """
    uses = np.zeros(len(hashes), _USES)
    _count_uses(records.words, hashes, counted, uses)
    found = uses["surplus"] > 0
    bits = np.unpackbits(uses["beside"][found].view(np.uint8)).reshape(-1, 64)
    found[found] = bits.sum(axis=1, dtype=np.uint8) >= _STRANGERS
    return found


@kernel
def _count_uses(words: FieldWords, hashes: Hashes, counted: Flags, uses: NDArray[np.void]) -> None:
    for record in range(len(counted)):
        name = words_of(words, record, Field.NAME)
        if counted[record] and len(name):
            bit = np.uint64(1) << (mix(hashes[name[0]]) >> np.uint64(58))
            uses[name[0]].surplus -= _OTHERS_PER_FIRST
            for some in (name[1:], words_of(words, record, Field.PLACE)):
                for word in some:
                    uses[word].beside |= bit
                    uses[word].surplus += 1
