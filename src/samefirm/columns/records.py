"""Normalised records: every field of every record is a list of word ids."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from samefirm.arrays.kernels import Floats, Hashes, Ints, Ragged, inner, kernel, mix, row, view
from samefirm.arrays.order import as_they_come, numbered
from samefirm.arrays.row_cache import Read, RowCache
from samefirm.columns.phrases import joined
from samefirm.columns.words import Words, as_bytes, as_strings, gather, hash_words
from samefirm.errors import SamefirmError


class Field(IntEnum):
    NAME = 0
    ALIAS = 1
    LEGAL = 2
    NUMBER = 3
    STREET = 4
    PLACE = 5  # follows STREET, so that the two are one slice
    UNIT = 6
    REGION = 7
    POSTCODE = 8
    COUNTRY = 9
    PHONE = 10
    DOMAIN = 11
    EMAIL = 12
    REGISTRATION = 13
    SCRIPT = 14  # holds a word if the name is not written in Latin letters
    BRANCH = 15  # repeats the last words of NAME that only name a site or are a note
    CLUE = 16  # `kind:value` words, for every kind of evidence that has no field of its own


FIELDS = len(Field)
DROPPED = -1
MAX_CELLS = 2**31 - 1  # Offsets are 32-bit.
MAX_WORDS = 30  # in a field, so that a bit mask can mark the words of two fields


@view
def words_of(words: Ragged, record: int, field: Field) -> Ints:
    at = record * FIELDS + field.value
    return words.values[words.offsets[at] : words.offsets[at + 1]]


@view
def address_of(words: Ragged, record: int) -> Ints:
    """Return the words of a record's street, and then those of its place."""
    at = record * FIELDS + Field.STREET.value
    return words.values[words.offsets[at] : words.offsets[at + 2]]


@inner
def has_contacts(words: Ragged, record: int) -> bool:
    """Say whether a record has a phone, domain, email or registration number."""
    at = record * FIELDS
    return bool(words.offsets[at + Field.PHONE.value] < words.offsets[at + Field.REGISTRATION.value + 1])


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
    words: Ragged  # row `record * FIELDS + field`
    vocabulary: pa.Array
    sounds: Hashes  # of each word that is in a name, else 0
    coordinates: Floats  # latitude and longitude, NaN if unknown
    cache: RowCache | None = None  # Only a list that will change has one.

    def __len__(self) -> int:
        return len(self.coordinates)

    def count(self, field: Field) -> Ints:
        return self.words.offsets[field + 1 :: FIELDS] - self.words.offsets[field:-1:FIELDS]

    def field(self, field: Field) -> Ragged:
        return gather(self.words, np.arange(field, len(self) * FIELDS, FIELDS, dtype=np.int32))

    def text(self, field: Field) -> pa.Array:
        return joined(Words(self.field(field), self.vocabulary), " ")

    def take(self, rows: Sequence[int] | NDArray[Any]) -> "Records":
        rows = np.asarray(rows, np.int32)
        starts = self.words.offsets[::FIELDS]
        total = int((starts[rows + 1] - starts[rows]).sum())
        words = Ragged(np.zeros(len(rows) * FIELDS + 1, np.int32), np.empty(total, np.int32))
        _copy_records(self.words, rows, words)
        return Records(words, self.vocabulary, self.sounds, self.coordinates[rows])

    def followed_by(self, added: "Records", order: Ints) -> "Records":
        """Return what `order` takes from these and some more, whose vocabulary starts with this one."""
        (offsets, values), more = self.words, added.words
        check_size(max(len(offsets) + len(more.offsets), len(values) + len(more.values)))
        words = Ragged(np.append(offsets, more.offsets[1:] + offsets[-1]), np.append(values, more.values))
        every = Records(words, added.vocabulary, added.sounds, np.concatenate([self.coordinates, added.coordinates]))
        is_whole = np.array_equal(order, np.arange(len(every)))
        cache = self.cache and self.cache.changed(len(self), added, None if is_whole else order)
        return replace(every if is_whole else every.take(order), cache=cache)

    def by_row(self, name: str, read: Callable[["Records"], Read]) -> Read:
        """Read something that depends on no other row and on no count, so that a list that changes can keep it."""
        return self.cache.get(name, read, self) if self.cache else read(self)

    def without_unused_words(self) -> tuple["Records", Ints]:
        """Return the records with just their own words, and the numbers that those words had."""
        first, numbers = numbered(self.words.values)
        used = self.words.values[first]
        words = Ragged(self.words.offsets, numbers)
        return Records(words, self.vocabulary.take(used), self.sounds[used], self.coordinates), used

    def fingerprints(self) -> Hashes:
        """Return a hash of all that is known about each record."""
        return self.by_row("fingerprints", Records._fingerprints)

    def _fingerprints(self) -> Hashes:
        hashes = self.coordinates.view(np.uint64).ravel().copy()
        _fingerprint(self.words, hash_words(as_bytes(self.vocabulary)), hashes)
        return hashes

    def as_arrays(self) -> list[NDArray[Any]]:
        """Lay the records out for saving, with the length of each field in place of its offset."""
        lengths = np.diff(self.words.offsets).astype(np.uint8)
        return [lengths, self.words.values, *as_bytes(self.vocabulary), self.sounds, self.coordinates]

    @staticmethod
    def from_arrays(*arrays: NDArray[Any]) -> "Records":
        lengths, words, text_offsets, text, sounds, coordinates = arrays
        vocabulary = as_strings(Ragged(text_offsets, text))
        return Records(Ragged(_offsets_of_cells(lengths), words), vocabulary, sounds, coordinates)

    @staticmethod
    def concat(parts: Sequence["Records"]) -> "Records":
        check_size(sum(max(len(part.words.offsets), len(part.words.values)) for part in parts))
        vocabulary, new_ids = unite([part.vocabulary for part in parts])
        sounds = np.zeros(len(vocabulary), np.uint64)
        for part, ids in zip(parts, new_ids, strict=True):
            sounds[ids] |= part.sounds
        offsets = _offsets_of_cells(np.concatenate([np.diff(part.words.offsets).astype(np.uint8) for part in parts]))
        values = np.concatenate([ids.take(part.words.values) for part, ids in zip(parts, new_ids, strict=True)])
        return Records(Ragged(offsets, values), vocabulary, sounds, np.concatenate([p.coordinates for p in parts]))


def check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise SamefirmError("The list is over the limit of about 100 million rows. Split it, such as by country.")


def unite(vocabularies: Sequence[pa.Array]) -> tuple[pa.Array, list[Ints]]:
    """Merge vocabularies into one, and say where each given word stands in it."""
    words = pa.concat_arrays(vocabularies)
    first, numbers = as_they_come(hash_words(as_bytes(words)))
    return words.take(first), [numbers[start:end] for start, end in pairwise([0, *accumulate(map(len, vocabularies))])]


def lay_out(pieces: Sequence[Piece], count: int) -> tuple[Ragged, pa.Array]:
    """Sort the pieces' words into the records' fields."""
    pieces = [piece for piece in pieces if len(piece.fields)]
    vocabularies = {id(words.vocabulary): words.vocabulary for words, _ in pieces}  # Pieces may share one.
    vocabulary, united = unite([pa.array([], pa.string()), *vocabularies.values()])
    new_ids = dict(zip(vocabularies, united[1:], strict=True))
    rows = [Ragged(words.rows.offsets, new_ids[id(words.vocabulary)].take(words.rows.values)) for words, _ in pieces]
    lengths = np.zeros(count * FIELDS, np.uint8)
    for piece, words in zip(pieces, rows, strict=True):
        _count_words(words, piece.fields, lengths)
    offsets = _offsets_of_cells(lengths)
    cursors, values = offsets.copy(), np.empty(offsets[-1], np.int32)
    for piece, words in zip(pieces, rows, strict=True):
        _place_words(words, piece.fields, cursors, values)
    return Ragged(offsets, values), vocabulary


def _offsets_of_cells(lengths: NDArray[np.uint8]) -> Ints:
    offsets = np.empty(len(lengths) + 1, np.int32)
    _add_up(lengths, offsets)
    return offsets


@kernel
def _add_up(lengths: NDArray[np.uint8], offsets: Ints) -> None:
    """Every stage does this for each field of each record, and NumPy's `cumsum` takes five times as long."""
    total = offsets[0] = 0
    for at in range(len(lengths)):
        total += lengths[at]
        offsets[at + 1] = total


@kernel
def _copy_records(words: Ragged, records: Ints, out: Ragged) -> None:
    for index in range(len(records)):
        source, target = records[index] * FIELDS, index * FIELDS
        shift = out.offsets[target] - words.offsets[source]
        for field in range(1, FIELDS + 1):
            out.offsets[target + field] = words.offsets[source + field] + shift
        for at in range(words.offsets[source], words.offsets[source + FIELDS]):
            out.values[at + shift] = words.values[at]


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
def _place_words(rows: Ragged, fields: NDArray[np.int8], cursors: Ints, values: Ints) -> None:
    for record in range(len(rows.offsets) - 1):
        for at in range(rows.offsets[record], rows.offsets[record + 1]):
            if fields[at] != DROPPED:
                cell = record * FIELDS + fields[at]
                values[cursors[cell]] = rows.values[at]
                cursors[cell] += 1


@kernel
def _fingerprint(words: Ragged, word_hashes: Hashes, hashes: Hashes) -> None:
    for cell in range(len(words.offsets) - 1):
        for word in row(words, cell):
            so_far = mix(hashes[cell // FIELDS] + np.uint64(cell % FIELDS))
            hashes[cell // FIELDS] = mix(so_far + np.uint64(word_hashes[word]))
