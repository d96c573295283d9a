"""The fields of a record, and how their word ids lie in memory."""

from collections.abc import Sequence
from enum import IntEnum
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Ints, Ragged, inner, kernel, offsets_of, prefetch, view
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
MAX_ENTRIES = 2**31 - 1  # of an array, since positions are 32-bit
MAX_WORDS = 30  # in a field, so that a bit mask can mark the words of two fields
AHEAD = 8  # records, to hide the wait for memory
_BOUNDS = FIELDS + 1
_MIDDLE = FIELDS // 2  # Neither half of the fields may have more than 255 words.


class FieldWords(NamedTuple):
    """The word ids of all records, field by field. Record i owns values[starts[i]:starts[i + 1]].

    A byte in `bounds` says where each field starts, and one more where the last ends. For the first half of the fields
    it counts on from the record's start, and for the second half back from its end.
    """

    starts: Ints
    bounds: NDArray[np.uint8]
    values: Ints

    @staticmethod
    def with_room(lengths: NDArray[np.uint8]) -> "FieldWords":
        """Make room for as many words as `lengths` gives for each field of each record."""
        count = len(lengths) // FIELDS
        starts, bounds = np.zeros(count + 1, np.int32), np.zeros(count * _BOUNDS, np.uint8)
        _add_up(lengths, starts, bounds)
        return FieldWords(starts, bounds, np.empty(starts[-1], np.int32))

    @staticmethod
    def concat(parts: Sequence["FieldWords"]) -> "FieldWords":
        firsts = [0, *accumulate(len(part.values) for part in parts)]
        if max(firsts[-1], sum(len(part.bounds) for part in parts)) > MAX_ENTRIES:
            raise SamefirmError("The list is over the limit of about 100 million rows. Split it, such as by country.")
        starts = [part.starts[:-1] + np.int32(first) for part, first in zip(parts, firsts, strict=False)]
        _, bounds, values = zip(*parts, strict=True)
        return FieldWords(
            np.concatenate([*starts, np.array(firsts[-1:], np.int32)]), *map(np.concatenate, (bounds, values))
        )

    def take(self, rows: Ints) -> "FieldWords":
        starts = offsets_of(self.starts[rows + 1] - self.starts[rows])
        taken = FieldWords(starts, np.empty(len(rows) * _BOUNDS, np.uint8), np.empty(starts[-1], np.int32))
        _copy_records(self, rows, taken)
        return taken

    def lengths(self, rows: Ints, fields: Ints | int) -> Ints:
        """Count the words of these records in one field, or in a field for each."""
        lengths = np.full(len(rows), fields, np.int32)
        _measure(self, rows, lengths)
        return lengths

    def gather(self, rows: Ints, fields: Ints | int) -> Ragged:
        """Return the words of these records in one field, or in a field for each."""
        offsets = offsets_of(self.lengths(rows, fields))
        gathered = Ragged(offsets, np.empty(offsets[-1], np.int32))
        _gather(self, rows, np.full(len(rows), fields, np.int32), gathered)
        return gathered


@inner
def start_of(words: FieldWords, record: Any, field: int) -> Any:
    """Return where a field starts in `values`. Outside a kernel, `record` may be an array."""
    bound = words.bounds[np.uint32(record * _BOUNDS + field)]
    if field <= _MIDDLE:
        return np.uint32(words.starts[np.uint32(record)] + bound)
    return np.uint32(words.starts[np.uint32(record + 1)] - bound)


@view
def words_between(words: FieldWords, record: int, first: int, last: int) -> Ints:
    """Return a record's words in all fields from the first to the last."""
    return words.values[start_of(words, record, first) : start_of(words, record, last + 1)]


@view
def words_of(words: FieldWords, record: int, field: Field) -> Ints:
    return words.values[start_of(words, record, field.value) : start_of(words, record, field.value + 1)]


@view
def address_of(words: FieldWords, record: int) -> Ints:
    """Return the words of a record's street, and then those of its place."""
    return words.values[start_of(words, record, Field.STREET.value) : start_of(words, record, Field.PLACE.value + 1)]


@inner
def has_contacts(words: FieldWords, record: int) -> bool:
    """Say whether a record has a phone, domain, email or registration number."""
    return bool(start_of(words, record, Field.PHONE.value) < start_of(words, record, Field.REGISTRATION.value + 1))


@inner
def look_ahead(words: FieldWords, records: Ints, at: int) -> None:
    """Ask early for the words of the coming ones among some records, which lie all over memory."""
    if at + 2 * AHEAD < len(records):
        prefetch(words.starts, records[at + 2 * AHEAD])
        prefetch(words.bounds, records[at + 2 * AHEAD] * _BOUNDS)
        prefetch(words.bounds, records[at + 2 * AHEAD] * _BOUNDS + FIELDS)
        start = words.starts[records[at + AHEAD]]
        prefetch(words.values, start)
        prefetch(words.values, start + 12)


@kernel
def _add_up(lengths: NDArray[np.uint8], starts: Ints, bounds: NDArray[np.uint8]) -> None:
    for record in range(len(starts) - 1):
        own, first, before, after = lengths[record * FIELDS :], record * _BOUNDS, 0, 0
        for field in range(_MIDDLE):
            before += own[field]
            bounds[first + field + 1] = before
        for field in range(FIELDS - 1, _MIDDLE, -1):
            after += own[field]
            bounds[first + field] = after
        starts[record + 1] = starts[record] + before + own[_MIDDLE] + after


@kernel
def _copy_records(words: FieldWords, records: Ints, out: FieldWords) -> None:
    for index in range(len(records)):
        look_ahead(words, records, index)
        for bound in range(_BOUNDS):
            out.bounds[index * _BOUNDS + bound] = words.bounds[records[index] * _BOUNDS + bound]
        for at in range(out.starts[index + 1] - out.starts[index]):
            out.values[out.starts[index] + at] = words.values[words.starts[records[index]] + at]


@kernel
def _measure(words: FieldWords, records: Ints, fields: Ints) -> None:
    """Replace each record's field by its length."""
    for at in range(len(records)):
        fields[at] = start_of(words, records[at], fields[at] + 1) - start_of(words, records[at], fields[at])


@kernel
def _gather(words: FieldWords, records: Ints, fields: Ints, out: Ragged) -> None:
    for index in range(len(records)):
        start = start_of(words, records[index], fields[index]) - out.offsets[index]
        for at in range(out.offsets[index], out.offsets[index + 1]):
            out.values[at] = words.values[start + at]
