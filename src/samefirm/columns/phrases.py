"""Glues initials and listed phrases into single words, and looks words up in the lists."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Hashes, Ints, Ragged, extend_hash, inner, kernel, row
from samefirm.columns.words import Cleaner, Words, as_bytes, hash_words, tokenize
from samefirm.tables.text import replace_where

LONGEST_PHRASE = 12
_IN_STEP = 64


class Phrases(NamedTuple):
    """Sorted hashes of the listed phrases without their spaces, and of their first words."""

    whole: Hashes
    first_words: Hashes
    sieve: Flags  # by the low bits of a hash, whether some phrase has them, which spares most searches


class Lookup:
    """Word lists by their kind, compared without case, accents, spaces or punctuation.

    A word in several lists has the kind of the last. The phrases of all lists, and the words of the `dotted` kinds,
    which people write with points or spaces inside, are glued.
    """

    def __init__(self, lists: Mapping[Any, Mapping[str, str]], clean: Cleaner, dotted: Collection[int] = ()) -> None:
        variants = [variant for entries in lists.values() for variant in entries]
        words = tokenize(pa.array(variants, pa.string()), {}, clean)
        hashes = hash_words(as_bytes(joined(words, "")))
        self._entry_kinds = np.repeat(list(lists), [len(entries) for entries in lists.values()]).astype(np.int8)
        self._entry_forms = pa.array([form for entries in lists.values() for form in entries.values()], pa.string())
        self._hashes, self._slots = np.unique(hashes, return_inverse=True)
        is_phrase = np.diff(words.rows.offsets) > 1
        first_words = hash_words(as_bytes(words.vocabulary))[words.rows.values[words.rows.offsets[:-1][is_phrase]]]
        is_glued = is_phrase | np.isin(self._entry_kinds, list(dotted))
        self.phrases = Phrases(np.unique(hashes[is_glued]), np.unique(first_words), np.zeros(2**16, np.bool_))
        self.phrases.sieve[self.phrases.whole.astype(np.uint16)] = True
        self._entries = cache(self._find_entries)
        self._all = tuple(lists)

    def find(self, text: Ragged) -> Ints:
        """Return each word's slot, or -1."""
        return find_sorted(self._hashes, hash_words(text))

    def kinds(self, slots: Ints, among: tuple[int, ...] = ()) -> NDArray[np.int8]:
        """Return the kind of each slot's word, or 0 for a word on none of the lists."""
        entries = self._entries(among or self._all)[slots]
        return self._entry_kinds[entries] * (entries >= 0)

    def canonical(self, vocabulary: pa.Array, slots: Ints, among: tuple[int, ...]) -> pa.Array:
        """Return the vocabulary, with the canonical form of each word that is on a list of these kinds."""
        is_listed = self._entries(among)[slots] >= 0
        return replace_where(vocabulary, is_listed, self.forms(slots[is_listed], among))

    def forms(self, slots: Ints, among: tuple[int, ...]) -> pa.Array:
        """Return the canonical forms of words that are all on a list of these kinds."""
        return self._entry_forms.take(self._entries(among)[slots]) if len(slots) else self._entry_forms[:0]

    def _find_entries(self, kinds: tuple[int, ...]) -> Ints:
        """Return the entry of each slot, or -1. Within a list the first wins. A last slot is for all other words."""
        entries = np.full(len(self._hashes) + 1, -1, np.int32)
        for kind in kinds:
            of_kind = np.flatnonzero(self._entry_kinds == kind)[::-1]
            entries[self._slots[of_kind]] = of_kind
        return entries


def joined(words: Words, separator: str) -> pa.Array:
    return pc.binary_join(
        pa.ListArray.from_arrays(words.rows.offsets, words.vocabulary.take(words.rows.values)), separator
    )


def text_of(words: Words, rows: NDArray[Any]) -> list[str]:
    return joined(words.take(rows), " ").to_pylist() if len(rows) else []


def hashes_of(words: Iterable[str]) -> Hashes:
    """Return a set of words, for `are_among`."""
    return np.unique(hash_words(as_bytes(pa.array(words, pa.string()))))


def are_among(words: pa.Array, hashes: Hashes) -> Flags:
    """Say which words are in a set. Unlike Arrow's `is_in`, this does not build the set anew on every call."""
    return find_sorted(hashes, hash_words(as_bytes(words))) >= 0


def find_sorted(haystack: Hashes, needles: Hashes, or_less: bool = False) -> Ints:
    """Return where each needle last stands in the sorted haystack, `or_less` the last lower value, or else -1."""
    found = np.empty(len(needles), np.int32)
    _find_all(haystack, needles, or_less, found)
    return found


@kernel
def _find_all(haystack: Hashes, needles: Hashes, or_less: bool, found: Ints) -> None:
    """Run many binary searches in step, so that they wait for memory together."""
    for first in range(0, len(needles), _IN_STEP):
        some, lows, size = needles[first : first + _IN_STEP], found[first : first + _IN_STEP], len(haystack)
        for at in range(len(some)):
            lows[at] = 0
        while size > 1:
            half = size >> 1
            for at in range(len(some)):
                lows[at] += half * (haystack[np.uint64(lows[at] + half)] <= some[at])
            size -= half
        for at in range(len(some)):
            is_found = size and (haystack[lows[at]] == some[at] or (or_less and haystack[lows[at]] < some[at]))
            lows[at] = lows[at] if is_found else -1


@inner
def find(haystack: Hashes, needle: np.uint64) -> int:
    low, size = 0, len(haystack)
    while size > 1:
        half = size >> 1
        low += half * (haystack[low + half] <= needle)
        size -= half
    return low if size and haystack[low] == needle else -1


def glue(words: Words, phrases: Phrases) -> Words:
    """Join initials and listed phrases, so that `q r t` becomes `qrt`, and `tamil nadu` becomes `tamilnadu`."""
    text = as_bytes(words.vocabulary)
    is_letter = (np.diff(text.offsets) == 1) & (text.values[text.offsets[:-1]] >= ord("a"))
    opens = find_sorted(phrases.first_words, hash_words(text)) >= 0
    rows = Ragged(np.zeros_like(words.rows.offsets), np.empty_like(words.rows.values))
    pieces = Ragged(np.zeros(len(rows.values) + 1, np.int32), np.empty_like(rows.values))
    places = np.empty_like(rows.values)
    if not (count := _glue(words.rows, text, is_letter, opens, phrases, rows, pieces, places)):
        return words
    pieces = Ragged(pieces.offsets[: count + 1], pieces.values[: pieces.offsets[count]])
    glued = joined(Words(pieces, words.vocabulary), "").dictionary_encode()
    rows.values[places[:count]] = len(words.vocabulary) + glued.indices.to_numpy()
    rows = Ragged(rows.offsets, rows.values[: rows.offsets[-1]])
    return Words(rows, pa.concat_arrays([words.vocabulary, glued.dictionary]))


@kernel
def _glue(
    rows: Ragged,
    text: Ragged,
    is_letter: Flags,
    opens: Flags,
    phrases: Phrases,
    out: Ragged,
    pieces: Ragged,
    places: Ints,
) -> int:
    """Return the number of new words. Each has its old words in `pieces`, and its place in `out` in `places`."""
    filled, count = 0, 0
    for record in range(len(rows.offsets) - 1):
        words, start = row(rows, record), 0
        while start < len(words):
            span = 1
            if opens[words[start]] or is_letter[words[start]]:
                span = _longest_phrase(words[start:], text, phrases)
            if is_letter[words[start]]:
                span = max(span, _initials(words[start:], text, is_letter, phrases))
            out.values[filled] = words[start]
            if span > 1:
                for at in range(span):
                    pieces.values[pieces.offsets[count] + at] = words[start + at]
                pieces.offsets[count + 1], places[count] = pieces.offsets[count] + span, filled
                count += 1
            filled, start = filled + 1, start + span
        out.offsets[record + 1] = filled
    return count


@inner
def _longest_phrase(words: Ints, text: Ragged, phrases: Phrases) -> int:
    span, state = 1, extend_hash(np.uint64(0), row(text, words[0]))
    for last in range(1, min(len(words), LONGEST_PHRASE)):
        state = extend_hash(state, row(text, words[last]))
        if phrases.sieve[np.uint16(state)] and find(phrases.whole, state) >= 0:
            span = last + 1
    return span


@inner
def _initials(words: Ints, text: Ragged, is_letter: Flags, phrases: Phrases) -> int:
    """Count the single letters that lead, short of a listed form that ends them, as in `q r t l l c`."""
    end = 1
    while end < len(words) and is_letter[words[end]]:
        end += 1
    for cut in range(3, end - 1):
        if _longest_phrase(words[cut:end], text, phrases) == end - cut:
            return cut
    return end
