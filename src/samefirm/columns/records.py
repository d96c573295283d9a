"""Normalised records: every field of every record is a list of word ids."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from samefirm.arrays.kernels import Floats, Hashes, Ints, Ragged, kernel, mix
from samefirm.arrays.order import as_they_come
from samefirm.arrays.row_cache import Read, RowCache
from samefirm.columns.field_words import FIELDS, MAX_WORDS, Field, FieldWords, start_of, words_between
from samefirm.columns.phrases import joined
from samefirm.columns.words import Words, as_bytes, as_strings, hash_words

DROPPED = -1


class Piece(NamedTuple):
    """One column's words, and the field that each goes to."""

    words: Words
    fields: NDArray[np.int8]

    @staticmethod
    def of(field: Field, words: Words) -> "Piece":
        return Piece(words, np.full(len(words.rows.values), field.value, np.int8))

    def of_rows(self, first: int, end: int) -> "Piece":
        (offsets, values), vocabulary = self.words
        some = slice(offsets[first], offsets[end])
        return Piece(Words(Ragged(offsets[first : end + 1] - some.start, values[some]), vocabulary), self.fields[some])


@dataclass(frozen=True)
class Records:
    words: FieldWords
    vocabulary: pa.Array
    sounds: Hashes  # of each word that is in a name, else 0
    coordinates: Floats  # latitude and longitude, NaN if unknown
    cache: RowCache | None = None  # Only a list that will change has one.

    def __len__(self) -> int:
        return len(self.coordinates)

    def count(self, field: Field) -> Ints:
        return self.words.lengths(np.arange(len(self), dtype=np.int32), field)

    def field(self, field: Field) -> Ragged:
        return self.words.gather(np.arange(len(self), dtype=np.int32), field)

    def text(self, field: Field) -> pa.Array:
        return joined(Words(self.field(field), self.vocabulary), " ")

    def take(self, rows: Sequence[int] | NDArray[Any]) -> "Records":
        rows = np.ascontiguousarray(rows, np.int32)
        return Records(self.words.take(rows), self.vocabulary, self.sounds, self.coordinates.take(rows, axis=0))

    def followed_by(self, added: "Records", order: Ints) -> "Records":
        """Return what `order` takes from these and some more, whose vocabulary starts with this one."""
        words = FieldWords.concat([self.words, added.words])
        every = Records(words, added.vocabulary, added.sounds, np.concatenate([self.coordinates, added.coordinates]))
        is_whole = np.array_equal(order, np.arange(len(every)))
        cache = self.cache and self.cache.changed(len(self), added, None if is_whole else order)
        return replace(every if is_whole else every.take(order), cache=cache)

    def by_row(self, name: str, read: Callable[["Records"], Read]) -> Read:
        """Read something that depends on no other row and on no count, so that a list that changes can keep it."""
        return self.cache.get(name, read, self) if self.cache else read(self)

    def without_unused_words(self) -> tuple["Records", Ints]:
        """Return the records with just their own words, and the numbers that those words had."""
        first, numbers = as_they_come(self.words.values.astype(np.uint64))
        used = self.words.values[first]
        words = self.words._replace(values=numbers)
        return Records(words, self.vocabulary.take(used), self.sounds[used], self.coordinates), used

    def fingerprints(self) -> Hashes:
        """Return a hash of all that is known about each record."""
        return self.by_row("fingerprints", Records._fingerprints)

    def _fingerprints(self) -> Hashes:
        hashes = self.coordinates.view(np.uint64).ravel().copy()
        _fingerprint(self.words, hash_words(as_bytes(self.vocabulary)), hashes)
        return hashes

    def as_arrays(self) -> list[NDArray[Any]]:
        return [*self.words, *as_bytes(self.vocabulary), self.sounds, self.coordinates]

    @staticmethod
    def from_arrays(*arrays: NDArray[Any]) -> "Records":
        *words, text_offsets, text, sounds, coordinates = arrays
        return Records(FieldWords(*words), as_strings(Ragged(text_offsets, text)), sounds, coordinates)

    @staticmethod
    def concat(parts: Sequence["Records"]) -> "Records":
        vocabulary, new_ids = unite([part.vocabulary for part in parts])
        sounds = np.zeros(len(vocabulary), np.uint64)
        words, first = FieldWords.concat([part.words for part in parts]), 0
        for part, ids in zip(parts, new_ids, strict=True):
            sounds[ids] |= part.sounds
            ids.take(
                part.words.values, out=words.values[first : (first := first + len(part.words.values))], mode="clip"
            )
        return Records(words, vocabulary, sounds, np.concatenate([part.coordinates for part in parts]))


def unite(vocabularies: Sequence[pa.Array]) -> tuple[pa.Array, list[Ints]]:
    """Merge vocabularies into one, and say where each given word stands in it."""
    words = pa.concat_arrays(vocabularies)
    first, numbers = as_they_come(hash_words(as_bytes(words)))
    return words.take(first), [numbers[start:end] for start, end in pairwise([0, *accumulate(map(len, vocabularies))])]


def lay_out(pieces: Sequence[Piece], count: int) -> tuple[FieldWords, pa.Array]:
    """Sort the pieces' words into the records' fields."""
    pieces = [piece for piece in pieces if len(piece.fields)]
    vocabularies = {id(words.vocabulary): words.vocabulary for words, _ in pieces}  # Pieces may share one.
    vocabulary, united = unite([pa.array([], pa.string()), *vocabularies.values()])
    new_ids = dict(zip(vocabularies, united[1:], strict=True))
    rows = [Ragged(words.rows.offsets, new_ids[id(words.vocabulary)].take(words.rows.values)) for words, _ in pieces]
    lengths = np.zeros(count * FIELDS, np.uint8)
    for piece, words in zip(pieces, rows, strict=True):
        _count_words(words, piece.fields, lengths)
    laid_out, placed = FieldWords.with_room(lengths), np.zeros_like(lengths)
    for piece, words in zip(pieces, rows, strict=True):
        _place_words(words, piece.fields, placed, laid_out)
    return laid_out, vocabulary


@kernel
def _count_words(rows: Ragged, fields: NDArray[np.int8], lengths: NDArray[np.uint8]) -> None:
    """Count each field's words, dropping repeats and the excess. Numbers may repeat, as in 2-2-15."""
    for record in range(len(rows.offsets) - 1):
        for at in range(rows.offsets[record], rows.offsets[record + 1]):
            if fields[at] == DROPPED:
                continue
            cell = record * FIELDS + fields[at]
            keep = lengths[cell] < MAX_WORDS
            if fields[at] != Field.NUMBER.value:
                for earlier in range(rows.offsets[record], at):
                    keep &= rows.values[earlier] != rows.values[at] or fields[earlier] != fields[at]
            if keep:
                lengths[cell] += 1
            else:
                fields[at] = DROPPED


@kernel
def _place_words(rows: Ragged, fields: NDArray[np.int8], placed: NDArray[np.uint8], out: FieldWords) -> None:
    for record in range(len(rows.offsets) - 1):
        for at in range(rows.offsets[record], rows.offsets[record + 1]):
            if fields[at] != DROPPED:
                cell = record * FIELDS + fields[at]
                out.values[start_of(out, record, fields[at]) + placed[cell]] = rows.values[at]
                placed[cell] += 1


@kernel
def _fingerprint(words: FieldWords, word_hashes: Hashes, hashes: Hashes) -> None:
    for record in range(len(hashes)):
        state = hashes[record]
        for field in range(FIELDS):
            for word in words_between(words, record, field, field):
                state = mix(mix(state + np.uint64(field)) + np.uint64(word_hashes[word]))
        hashes[record] = state
