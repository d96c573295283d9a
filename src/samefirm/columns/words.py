"""Splits a column into words. The rows are read once; all other work is done on the distinct tokens."""

import html
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.arrays.kernels import HASH_BASE, Flags, Hashes, Ints, Ragged, extend_hash, kernel, mix, offsets_of, row
from samefirm.columns.cells import matches, patch, rewrite, update
from samefirm.columns.scripts import GARBLED, romanize, ungarble
from samefirm.tables.text import lengths, raw_bytes

MAX_CHARACTERS = 1000  # of a field that are compared; the rest is kept in the output but is no evidence
# All ASCII but letters, digits and the comma.
PUNCTUATION = r"[\x00-+\--/:-`{-\x7f]"
_BYTES_PER_SLOT = 64
_ONE = np.uint64(1)
_SPACE = ord(" ")
_FOLDED = np.frombuffer(bytes.maketrans(b"\t\r\v\f\n", b"    ,").lower(), np.uint8)
# By its first byte, the length of a character that is never part of a longer word.
_COMMAS = np.isin(_FOLDED, list(b" ,")).astype(np.uint8)
# Han text has no spaces, so that hardly two of its tokens would be equal. These bytes start U+4000 to U+9FFF.
_COMMAS_AND_HAN = _COMMAS + np.isin(np.arange(256), range(0xE4, 0xEA)) * np.uint8(3)
_UNPUNCTUATED = re.sub(PUNCTUATION.encode(), b" ", bytes(range(256)))

Cleaner = Callable[[pa.Array], pa.Array]


class Words(NamedTuple):
    """Each row's words, as positions in a vocabulary."""

    rows: Ragged
    vocabulary: pa.Array

    @staticmethod
    def of(words: pa.Array, rows: NDArray[Any], count: int) -> "Words":
        """Make the words of `count` rows from single words and the row of each."""
        order = np.argsort(rows, kind="stable").astype(np.int32)
        return Words(Ragged(offsets_of(np.bincount(rows, minlength=count)), order), words)

    def rows_of(self, places: NDArray[Any]) -> Ints:
        """Return the row of each of these places among all the words."""
        return self.rows.offsets[1:].searchsorted(places.astype(np.int32), side="right").astype(np.int32)

    def take(self, rows: NDArray[Any]) -> "Words":
        return Words(gather(self.rows, rows.astype(np.int32)), self.vocabulary)

    def where(self, kept: Flags) -> "Words":
        """Keep only some of the words. `kept` has an entry for each word of each row."""
        rows = Ragged(np.zeros_like(self.rows.offsets), np.empty(np.count_nonzero(kept) + 1, np.int32))
        _filter(self.rows, kept, rows)
        return Words(Ragged(rows.offsets, rows.values[:-1]), self.vocabulary)


def as_numpy(array: pa.Array, dtype: type[np.generic]) -> NDArray[Any]:
    """Return a writable copy, since Numba would compile each kernel again for Arrow's read-only memory."""
    return np.array(array.to_numpy(zero_copy_only=False), dtype)


def as_bytes(strings: pa.Array) -> Ragged:
    offsets, data = raw_bytes(strings)
    return Ragged(offsets, data.copy())


def as_strings(text: Ragged) -> pa.Array:
    return pa.StringArray.from_buffers(len(text.offsets) - 1, pa.py_buffer(text.offsets), pa.py_buffer(text.values))


def hash_words(text: Ragged) -> Hashes:
    hashes = np.empty(len(text.offsets) - 1, np.uint64)
    _hash_words(text, hashes)
    return hashes


@kernel
def _hash_words(text: Ragged, hashes: Hashes) -> None:
    for word in range(len(hashes)):
        hashes[word] = extend_hash(np.uint64(0), row(text, word))


@kernel
def _filter(rows: Ragged, kept: Flags, out: Ragged) -> None:
    filled = 0
    for record in range(len(rows.offsets) - 1):
        for at in range(rows.offsets[record], rows.offsets[record + 1]):
            out.values[filled] = rows.values[at]
            filled += kept[at]
        out.offsets[record + 1] = filled


def gather(ragged: Ragged, rows: Ints) -> Ragged:
    offsets = np.zeros(len(rows) + 1, np.int32)
    _gather(ragged, rows, offsets, np.empty(0, ragged.values.dtype))
    values = np.empty(offsets[-1], ragged.values.dtype)
    _gather(ragged, rows, offsets, values)
    return Ragged(offsets, values)


@kernel
def _gather(ragged: Ragged, rows: Ints, offsets: Ints, values: Ints) -> None:
    """Copy some rows of a ragged array. Without room for values, this only writes the offsets."""
    for index in range(len(rows)):
        first, last = ragged.offsets[rows[index]], ragged.offsets[rows[index] + 1]
        offsets[index + 1] = offsets[index] + last - first
        for at in range(last - first if len(values) else 0):
            values[offsets[index] + at] = ragged.values[first + at]


def split(column: pa.Array, alone: NDArray[np.uint8] = _COMMAS) -> Words:
    """Split a column at spaces, with ASCII letters in lower case. A comma or a line break is the word `,`."""
    offsets, data = raw_bytes(column)
    data.flags.writeable = False  # Numba would compile the kernel once for each of the two.
    text = Ragged(offsets, data)
    # There is room for as many words as bytes, since memory that is never written costs nothing.
    rows = Ragged(np.zeros(len(column) + 1, np.int32), np.empty(len(data), np.int32))
    count, size = -1, 1 << (len(data) // _BYTES_PER_SLOT).bit_length()
    while count < 0:
        size *= 4
        words = Ragged(np.zeros(size, np.int32), np.empty(len(data), np.uint8))
        count = _split(text, alone, np.zeros(size, np.uint32), np.empty(size, np.uint64), rows, words)
    vocabulary = as_strings(Ragged(words.offsets[: count + 1], words.values[: words.offsets[count]]))
    return Words(Ragged(rows.offsets, rows.values[: rows.offsets[-1]]), vocabulary)


@kernel
def _split(
    text: Ragged, alone: NDArray[np.uint8], slots: NDArray[np.uint32], hashes: Hashes, rows: Ragged, words: Ragged
) -> int:
    """Return the number of distinct words, or -1 if the hash table is too small. A slot holds an id plus 1."""
    # Positions have no sign, which spares a check at each letter.
    count, filled, end, last_slot = 0, np.uint64(0), np.uint64(0), np.uint64(len(slots) - 1)
    for record in range(len(rows.offsets) - 1):
        stop = np.uint64(text.offsets[record + 1])
        while end < stop:
            start, letter, end = end, text.values[end], end + _ONE
            if _FOLDED[letter] == _SPACE:
                continue
            key, limit = HASH_BASE + np.uint64(_FOLDED[letter]), start + alone[letter] if alone[letter] else stop
            # The end of the word is found while it is hashed, since each loop costs a wrongly guessed branch.
            while end < limit and not alone[text.values[end]]:
                key, end = key * HASH_BASE + np.uint64(_FOLDED[text.values[end]]), end + _ONE
            key = mix(key)
            slot = key >> np.uint64(32) & last_slot
            while slots[slot] and hashes[slots[slot]] != key:
                slot = (slot + _ONE) & last_slot
            if not slots[slot]:
                if count * 2 >= len(slots) - 2:
                    return -1
                word = text.values[start:end]
                for at in range(len(word)):
                    words.values[words.offsets[count] + at] = _FOLDED[word[at]]
                count += 1
                words.offsets[count], hashes[count], slots[slot] = words.offsets[count - 1] + len(word), key, count
            rows.values[filled] = slots[slot] - 1
            filled += _ONE
        rows.offsets[record + 1] = filled
    return count


def tokenize(column: pa.Array, spellings: Mapping[str, str], clean: Cleaner) -> Words:
    """Return the folded words of a column. `clean` turns each distinct token into any number of words."""
    if lengths(column).max(initial=0) > MAX_CHARACTERS:
        column = pc.utf8_slice_codeunits(column, 0, MAX_CHARACTERS)
    tokens = split(column, _COMMAS_AND_HAN)
    if (cleaned := clean(fold(tokens.vocabulary, spellings))) is tokens.vocabulary:
        return tokens
    words = split(cleaned)
    offsets, ids = gather(words.rows, tokens.rows.values)
    return Words(Ragged(offsets.take(tokens.rows.offsets), ids), words.vocabulary)


def fold(tokens: pa.Array, spellings: Mapping[str, str]) -> pa.Array:
    """Fold tokens to lower-case ASCII, in Latin letters without accents. Only Han characters stay."""

    def folded(rest: pa.Array) -> pa.Array:
        rest = without_accents(patch(rest, matches(rest, GARBLED), ungarble))
        return patch(rest, pc.invert(pc.string_is_ascii(rest)), lambda token: romanize(token, spellings))

    data = raw_bytes(tokens)[1].tobytes()
    if b";" in data and b"&" in data:
        tokens = patch(tokens, matches(tokens, "&.*;"), lambda token: html.unescape(token).lower())
    elif data.isascii():
        return tokens
    return update(tokens, pc.invert(pc.string_is_ascii(tokens)), folded)


def without_accents(text: pa.Array) -> pa.Array:
    # The trade-mark sign goes first, since it would decompose into letters.
    text = pc.utf8_normalize(rewrite(text, ("[™℠]", " "), ("´", "'")), "NFKD")
    return rewrite(pc.utf8_lower(text), ("[\u0300-\u036f\u00ad\u200b\u2060\ufeff\ufffd]", ""))


def unpunctuated(tokens: pa.Array) -> pa.Array:
    """Put a space for each sign of `PUNCTUATION`."""
    offsets, data = raw_bytes(tokens)
    return as_strings(Ragged(offsets, np.frombuffer(data.tobytes().translate(_UNPUNCTUATED), np.uint8)))


def is_plain(tokens: pa.Array) -> pa.Array:
    """Say whether a token is a word or a number already."""
    return pc.or_(pc.ascii_is_alpha(tokens), pc.and_not(pc.ascii_is_decimal(tokens), pc.starts_with(tokens, "0")))
