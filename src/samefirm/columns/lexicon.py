"""What is known about each word, and how common it is among the references."""

from collections.abc import Callable, Mapping
from copy import copy
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from samefirm.arrays.kernels import (
    HASH_BASE,
    Flags,
    Floats,
    Hashes,
    Ints,
    Ragged,
    extend_hash,
    inner,
    kernel,
    prefetch,
    row,
    take_records,
)
from samefirm.arrays.order import order_of
from samefirm.columns.field_words import Field, FieldWords, start_of
from samefirm.columns.numerals import are_numerals
from samefirm.columns.phrases import find_sorted, hashes_of
from samefirm.columns.records import Records
from samefirm.columns.widespread import widespread_words
from samefirm.columns.wordlists import read_list
from samefirm.columns.words import as_bytes, hash_words

# A word this seldom is as rare as any. Without a floor, rarity would grow with the size of the list.
RARITY_RANGE = float(-np.log(3e-5))
# The shipped list of common words counts as this many references, so that a small file's counts do not mislead.
PRIOR_REFERENCES = 2000
STREET_TYPE_SHARE = 0.1
PREFIX_LETTERS = 4
_AHEAD = 32  # words, to hide the wait for memory
_A, _E, _O, _U = b"aeou"
_POWERS = HASH_BASE ** np.arange(256, dtype=np.uint64)

WORD = np.dtype(
    [
        ("hash", np.uint64),
        ("sound", np.uint64),
        ("plain", np.uint64),  # the hash that Mueller, Müller and Muller share, as do Aarhus and Århus
        ("prefix", np.uint32),
        ("letters", np.uint32),  # a bit for each letter that occurs
        ("number", np.float32),  # its value, or -1 if it is no number
        ("name_weight", np.float32),  # rarity, from 0 to 1
        ("address_weight", np.float32),
        ("in_names", np.int32),  # how many references have it in their name
        ("in_others", np.int32),  # and in any other field
        ("length", np.int16),
        ("trade", np.int16),  # its place in trades.txt, counted from 1, or 0
        ("is_numeral", np.bool_),  # a number, an ordinal, a Roman numeral or a single letter
        ("is_distinctive", np.bool_),  # no numeral, nor common in this list or, unless fanciful as Acme is, in general
        ("is_fanciful", np.bool_),
        ("is_filler", np.bool_),  # the clue of an alias that several names have, once `Clues.mark_fillers` has run
    ]
)
Lexicon = NDArray[Any]


class Sides(NamedTuple):
    """The references and one batch of records, with their words numbered alike."""

    references: FieldWords
    records: FieldWords
    lexicon: Lexicon
    text: Ragged


class Described(NamedTuple):
    """A vocabulary's words, not yet counted, with their hashes in rising order and that order."""

    lexicon: Lexicon
    hashes: Hashes
    by_hash: Ints

    @staticmethod
    def of(lexicon: Lexicon) -> "Described":
        order = order_of(hashes := lexicon["hash"].copy())
        return Described(lexicon, hashes[order], order)


class References:
    """Records, with the counts that words are weighed by. Only the `counted` rows count, by default all.

    `words` describes the vocabulary, if that was done before.
    """

    def __init__(
        self, records: Records, counted: Callable[["References"], Ints] | None = None, words: Described | None = None
    ) -> None:
        self._whole: References | None = None
        self._set(records, words or Described.of(describe_words(records.vocabulary, records.sounds)))
        self.counted = counted(self) if counted else np.arange(len(records), dtype=np.int32)
        is_counted = np.zeros(len(records), np.bool_)
        is_counted[self.counted] = True
        _count(records.words, is_counted, self.lexicon)
        _weigh(self.lexicon, len(self.counted))
        self.lexicon["is_distinctive"] &= ~widespread_words(records, self.lexicon["hash"].copy(), is_counted)

    def _set(self, records: Records, words: Described) -> None:
        self.records, self.text, self.fingerprints = records, as_bytes(records.vocabulary), records.fingerprints()
        self.lexicon, self._hashes, self._by_hash = words

    def described(self, longer: Lexicon) -> Described:
        """Make a lexicon that `beside` gave ready to be counted anew."""
        longer["in_names"] = longer["in_others"] = longer["is_filler"] = 0
        _, hashes, order = Described.of(longer[len(self.lexicon) :])
        at, order = self._hashes.searchsorted(hashes), order + np.int32(len(self.lexicon))
        return Described(longer, np.insert(self._hashes, at, hashes), np.insert(self._by_hash, at, order))

    def __len__(self) -> int:
        return len(self.records)

    def take(self, rows: Ints) -> "References":
        """Return some of the rows, which keep the counts of them all."""
        some, (records, words) = copy(self), self.records.take(rows).without_unused_words()
        some._whole = self._whole or self
        some._set(records, Described.of(take_records(self.lexicon, words)))
        return some

    def describe(self, vocabulary: pa.Array, sounds: Hashes) -> Lexicon:
        """Weigh any words by these counts, which they do not change."""
        whole = self._whole or self
        found = find_sorted(whole._hashes, hash_words(as_bytes(vocabulary)))
        known, new = np.flatnonzero(found >= 0), found < 0
        lexicon = _joined(take_records(whole.lexicon, whole._by_hash[found[known]]), whole._unseen(vocabulary, new))
        places = np.argsort(np.append(known, np.flatnonzero(new)), kind="stable")
        lexicon = take_records(lexicon, places)
        lexicon["sound"], lexicon["is_filler"] = lexicon["sound"] | sounds, False
        return lexicon

    def _unseen(self, vocabulary: pa.Array, wanted: Flags) -> Lexicon:
        if not wanted.any():
            return self.lexicon[:0]
        lexicon = describe_words(vocabulary.filter(wanted), np.zeros(1, np.uint64))
        _weigh(lexicon, len(self.counted))
        return lexicon

    def beside_itself(self) -> Sides:
        return Sides(self.records.words, self.records.words, self.lexicon, self.text)

    def beside(self, batch: Records, described: Lexicon | None = None) -> Sides:
        """Number a batch's words like these. Words that no reference has come after those that they do have."""
        found = find_sorted(self._hashes, hash_words(as_bytes(batch.vocabulary)))
        new = found < 0
        ids = np.cumsum(new, dtype=np.int32) + np.int32(len(self.lexicon) - 1)
        ids[~new] = self._by_hash[found[~new]]
        unseen = batch.vocabulary.filter(new)
        words = self.describe(unseen, batch.sounds[new]) if described is None else described[new]
        text = as_bytes(unseen)
        lexicon = _joined(self.lexicon, words)
        in_names = np.flatnonzero(batch.sounds)
        lexicon["sound"][ids[in_names]] |= batch.sounds[in_names]
        return Sides(
            self.records.words,
            batch.words._replace(values=ids.take(batch.words.values)),
            lexicon,
            Ragged(
                np.concatenate([self.text.offsets, text.offsets[1:] + self.text.offsets[-1]]),
                np.concatenate([self.text.values, text.values]),
            ),
        )


def _joined(*parts: Lexicon) -> Lexicon:
    return np.concatenate([part.view(np.uint8) for part in parts]).view(WORD)


def prior_lexicon(records: Records) -> Lexicon:
    """Weigh the records' words by the shipped lists alone, whatever other records there are."""
    lexicon = describe_words(records.vocabulary, records.sounds)
    lexicon["in_names"] = lexicon["in_others"] = 1
    _weigh(lexicon, 0)
    return lexicon


def describe_words(vocabulary: pa.Array, sounds: Hashes) -> Lexicon:
    lexicon = np.zeros(len(vocabulary), WORD)
    lexicon["sound"] = sounds
    _describe(as_bytes(vocabulary), lexicon)
    listed, trades = _trades()
    hashes = lexicon["hash"].copy()
    lexicon["trade"] = trades[find_sorted(listed, hashes)]
    lexicon["is_numeral"] = are_numerals(vocabulary)
    lexicon["is_fanciful"] = find_sorted(_fanciful(), hashes) >= 0
    return lexicon


def _weigh(lexicon: Lexicon, references: int) -> None:
    hashes = lexicon["hash"].copy()
    is_unlisted = find_sorted(_prior("common_name_words")[0], hashes) < 0
    lexicon["is_distinctive"] = (is_unlisted | lexicon["is_fanciful"]) & ~lexicon["is_numeral"]
    for weight, count, (common, shares) in (
        ("name_weight", "in_names", _prior("common_name_words")),
        ("address_weight", "in_others", _prior("common_address_words", "street_types")),
    ):
        # A word's own reference is not counted, so that a unique word weighs the same in a list of any size.
        seen = np.maximum(lexicon[count] - 1, 0) + PRIOR_REFERENCES * shares[find_sorted(common, hashes)]
        share = seen / (references + PRIOR_REFERENCES) + np.exp(-RARITY_RANGE)
        lexicon[weight] = np.maximum(-np.log(share) / RARITY_RANGE, 0.01)


@cache
def _prior(tiers: str, very_common: str | None = None) -> tuple[Hashes, Floats]:
    """Return the sorted hashes of the common words, and the share of records that have each."""
    shares = {word: 1 / int(one_in) for word, one_in in read_list(tiers).items() if not word.isdigit()}
    if very_common:
        shares |= dict.fromkeys(read_list(very_common).values(), STREET_TYPE_SHARE)
    return _by_hash(shares)


@cache
def _trades() -> tuple[Hashes, Floats]:
    words = read_list("trades")
    trades = list(dict.fromkeys(words.values()))
    return _by_hash({word: trades.index(trade) + 1 for word, trade in words.items()})


@cache
def _fanciful() -> Hashes:
    return hashes_of(read_list("fanciful_words"))


def _by_hash(values: Mapping[str, float]) -> tuple[Hashes, Floats]:
    """Return the words' sorted hashes and their values. A last value, 0, is for all other words."""
    hashes = hash_words(as_bytes(pa.array(list(values), pa.string())))
    order = np.argsort(hashes)
    return hashes[order], np.append(np.array(list(values.values()))[order], 0).astype(np.float32)


@inner
def followed_by(state: np.uint64, word: Any) -> np.uint64:
    """Extend a hash by a word of the lexicon without reading its letters, as `extend_hash` does for up to 255."""
    return state * _POWERS[min(word.length, len(_POWERS) - 1)] + word.hash


@inner
def followed_by_start(state: np.uint64, word: Any, letters: int) -> np.uint64:
    """Extend a hash by the first few letters of a word."""
    known = min(word.length, PREFIX_LETTERS)
    for at in range(min(known, letters)):
        state = state * HASH_BASE + np.uint64(word.prefix >> 8 * (known - 1 - at) & 255)
    return state


@kernel
def _describe(text: Ragged, lexicon: Lexicon) -> None:
    for index in range(len(lexicon)):
        word, letters = lexicon[index], row(text, index)
        word.hash, word.length = extend_hash(np.uint64(0), letters), min(len(letters), 9999)
        number = 0.0
        for at in range(len(letters)):
            if at < PREFIX_LETTERS:
                word.prefix = word.prefix * 256 + letters[at]
            word.letters |= 1 << (letters[at] & 31)
            is_digit = 48 <= letters[at] <= 57
            number = min(number * 10 + (letters[at] - 48), 1e18) if is_digit and number >= 0 else -1.0
        word.number, word.plain = number, _without_umlauts(letters)


@inner
def _without_umlauts(letters: NDArray[np.uint8]) -> np.uint64:
    state = extend_hash(np.uint64(0), letters[:1])
    for at in range(1, len(letters)):
        before, letter = letters[at - 1], letters[at]
        spells_umlaut = (letter == _E and before in (_A, _O, _U)) or letter == before == _A
        # The last letter of Blue or Shoe is its own.
        if not spells_umlaut or len(letters) < (6 if at + 1 == len(letters) else 4):
            state = extend_hash(state, letters[at : at + 1])
    return state


@kernel
def _count(words: FieldWords, is_counted: Flags, lexicon: Lexicon) -> None:
    """Count the holders of each word. A word that stands only in rows that do not count still has one."""
    for record in range(len(is_counted)):
        names_end = start_of(words, record, Field.ALIAS.value + 1)
        for at in range(words.starts[record], words.starts[record + 1]):
            prefetch(lexicon, words.values[min(at + _AHEAD, len(words.values) - 1)])
            word, step = lexicon[words.values[at]], 2 * is_counted[record]  # The lowest bit says that it is used.
            if at < names_end:
                word.in_names = word.in_names + step | 1
            else:
                word.in_others = word.in_others + step | 1
    for word in lexicon:
        word.in_names = max(word.in_names >> 1, word.in_names & 1)
        word.in_others = max(word.in_others >> 1, word.in_others & 1)
