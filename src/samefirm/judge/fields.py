"""Reads the fields of normalised records in bulk."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.arrays.kernels import Ints, Tags, kernel, mix, tag
from samefirm.arrays.keys import Keys, where
from samefirm.arrays.row_cache import Read
from samefirm.columns import Field, Records
from samefirm.columns.field_words import FieldWords, words_between, words_of
from samefirm.columns.lexicon import PREFIX_LETTERS, Lexicon
from samefirm.columns.words import as_numpy


class Fields(NamedTuple):
    records: Records
    lexicon: Lexicon

    def by_row(self, read: Callable[["Fields"], Read]) -> Read:
        """Read something that depends on no other row and on no count."""
        return self.records.by_row(read.__name__, lambda some: read(Fields(some, self.lexicon)))

    def words(self, field: Field) -> tuple[Ints, Ints]:
        """The row and the word id of each word in this field."""
        rows = np.arange(len(self.records), dtype=np.int32).repeat(self.records.count(field))
        return rows, self.records.field(field).values if len(rows) else rows

    def texts(self, field: Field) -> tuple[Ints, pa.StringArray]:
        rows, words = self.words(field)
        return rows, self.records.vocabulary.take(words) if len(words) else self.records.vocabulary[:0]

    def clues(self, start: str) -> tuple[Ints, Ints]:
        """The row and the word id of each clue that has this start, such as `alias:`."""
        rows, words = self.words(Field.CLUE)
        if not len(rows):
            return rows, words
        own = where(self.lexicon["prefix"][words] == int.from_bytes(start.encode()[:PREFIX_LETTERS]))
        if len(own):
            own = own[as_numpy(pc.starts_with(self.records.vocabulary.take(words[own]), start), np.bool_)]
        return rows[own], words[own]

    def keys(self, field: Field) -> Keys:
        rows, words = self.words(field)
        return Keys(rows, self.lexicon["hash"][words])

    def whole(self, field: Field) -> Tags:
        """Return a tag for each row's words in any order, 0 if it has none."""
        tags = np.zeros(len(self.records), np.uint32)
        _sum_words(self.records.words, self.lexicon, int(field), tags)
        return tags

    def rarest_of_street(self) -> Tags:
        """Return a tag for the first of each row's rarest street words, 0 if it has none."""
        tags = np.zeros(len(self.records), np.uint32)
        _find_rarest(self.records.words, self.lexicon, tags)
        return tags


@kernel
def _sum_words(words: FieldWords, lexicon: Lexicon, field: int, tags: Tags) -> None:
    for record in range(len(tags)):
        total = np.uint64(0)
        for word in words_between(words, record, field, field):
            total += mix(lexicon[word].hash)
        if total:
            tags[record] = tag(total)


@kernel
def _find_rarest(words: FieldWords, lexicon: Lexicon, tags: Tags) -> None:
    for record in range(len(tags)):
        highest = np.float32(-1)
        for word in words_of(words, record, Field.STREET):
            if lexicon[word].address_weight > highest:
                highest, tags[record] = lexicon[word].address_weight, tag(lexicon[word].hash)
