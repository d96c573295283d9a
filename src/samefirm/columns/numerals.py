"""The one definition of a numeral: the kind of word that tells Fund II from Fund III, and Plant A from Plant B."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.arrays.kernels import Flags, Hashes, Ragged
from samefirm.arrays.keys import combine
from samefirm.arrays.order import numbered
from samefirm.columns.cells import matches
from samefirm.columns.phrases import find_sorted, hashes_of
from samefirm.columns.words import Words, as_bytes, as_numpy, hash_words
from samefirm.tables.text import first_bytes, lengths

# Other Roman numerals also spell words, such as Li, XL and mix. A0087 is a serial number, but O2 and K12 are names.
NUMERAL = r"(?:\d+(?:st|nd|rd|th)?|[ivx]{2,7}|(?:xl|lx)[ivx]{1,6}|lv?i{2,3}|lvi|[a-z]|[a-z]{1,2}\d{3,})"
_MAY_START = np.isin(np.arange(256), list(b"0123456789ivxl"))


def are_numerals(words: pa.StringArray) -> Flags:
    flags = _MAY_START[first_bytes(words)] | (lengths(words) == 1) | ~as_numpy(pc.ascii_is_alpha(words), np.bool_)
    if flags.any():
        flags[flags] = as_numpy(matches(words.filter(flags), f"^{NUMERAL}$"), np.bool_)
    return flags


def with_repeats_doubled(names: Words) -> Words:
    """Make another word of a number that a name has had already, since a field holds each word once.

    So `Okapi 2 Holdings 2` is not `Okapi 2 Holdings`, and 二十二 is not 二十.
    """
    (offsets, ids), first, hashes = names.rows, first_bytes(names.vocabulary), hash_words(as_bytes(names.vocabulary))
    is_number = ((first >= ord("0")) & (first <= ord("9"))) | (find_sorted(_han_digits(), hashes) >= 0)
    if len(places := np.flatnonzero(is_number.take(ids))) < 2:
        return names
    keys = combine(hashes[ids[places]], names.rows_of(places).astype(np.uint64))
    if not len(again := np.delete(places, numbered(keys).first)):
        return names
    words, ids = names.vocabulary.take(ids[again]), ids.copy()
    ids[again] = len(names.vocabulary) + np.arange(len(again))
    doubled = pc.binary_join_element_wise(words, words, "")
    return Words(Ragged(offsets, ids), pa.concat_arrays([names.vocabulary, doubled]))


@cache
def _han_digits() -> Hashes:
    return hashes_of(list("一二三四五六七八九十"))
