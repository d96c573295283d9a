"""Counts how many names of a whole list start alike or share a door, and how often the list repeats itself.

Two names that start alike are likelier one firm if no third does, and one door says little under fifty names.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Floats, Hashes, Ints, kernel, mix
from samefirm.arrays.keys import combine, distinct_values, taken
from samefirm.arrays.order import distinct
from samefirm.arrays.threads import once
from samefirm.columns.field_words import Field, FieldWords, words_of
from samefirm.columns.lexicon import Lexicon, References
from samefirm.columns.records import Records
from samefirm.match.features import first_words
from samefirm.match.features.common_names import Common, find_common
from samefirm.match.features.knowledge import Kind, Knowledge, is_plain_word, knowledge, slot_of
from samefirm.match.features.names import LEGAL_FORM_CHANGED
from samefirm.match.features.rows import MANY_REFERENCES
from samefirm.match.features.traps import at_one_door

FEATURES = ("names_with_first_word", "names_with_two_words", "names_at_door", "sisters_at_door")
# The model's odds are for a list in which this share of the rows repeats another's name. A list is taken to
# be such a one with the weight of so many rows.
USUAL_REPEATS, FEW_ROWS = 0.1, 300
LOG_ODDS = -3.5, 0.5  # the least and the most that this may add


class _Keys(NamedTuple):
    """A hash for each row, 0 for none."""

    name: Hashes
    first_word: Hashes
    two_words: Hashes
    door: Hashes
    entity: Hashes  # of the name and legal form, and of the place if strangers may well have that name


class _Counted(NamedTuple):
    names: NDArray[np.int8]  # for each of `FEATURES` and each row, the different names that share it
    common: Common
    log_odds: float


class Lookalikes:
    """The list is counted on first use, since only some models and jobs need that."""

    def __init__(self, references: References, counted: Flags) -> None:
        self._references, self._is_counted = references, counted
        self._whole: tuple[Lookalikes, Ints] | None = None

    def take(self, rows: Ints) -> "Lookalikes":
        """Return the same counts for some of the rows."""
        some = Lookalikes(self._references, self._is_counted)
        some._whole = self, rows
        return some

    @property
    def log_odds(self) -> float:
        """Return the log-odds that two rows are one company, against those in a list that repeats itself as usual."""
        return self._counted.log_odds

    @property
    def common(self) -> Common:
        """Return what each row's name has in common with strangers' in this list."""
        return self._counted.common

    def sisters(self, rows: Ints) -> NDArray[np.int8]:
        """Count the different names that have a row's first two words, or its first word and its door."""
        return np.maximum(self._counted.names[1, rows], self._counted.names[3, rows])

    def compare(self, f: Mapping[str, Floats], references: Ints) -> dict[str, Floats]:
        """Each count holds for the pairs that differ in their names and share what it counts, and is 0 for others."""
        alike, one_door = f["same_first_words"], at_one_door(f)
        shares = alike > 0, alike > 1, one_door, one_door & (alike > 0)
        counts = self._counted.names[:, references] * (np.array(shares) & _differ(f))
        return dict(zip(FEATURES, counts.astype(np.float32), strict=True))

    def compare_first_words(self, f: Mapping[str, Floats], references: Ints) -> dict[str, Floats]:
        """Only the model of groups reads these, so they are counted apart."""
        alike = f["same_first_words"] * _differ(f)
        counts = self._by_first_word(references) * np.array([alike > 0, alike > 0, alike >= 0, alike >= 0])
        return dict(zip(first_words.FEATURES, counts.astype(np.float32), strict=True))

    def complete(self) -> object:
        """Count now what is otherwise counted on first use."""
        return self._first_words, self._counted

    def _read_keys(self, records: Records) -> _Keys:
        keys = _Keys._make(np.zeros(len(records), np.uint64) for _ in _Keys._fields)
        _read(records.words, self._references.lexicon, knowledge(), keys)
        return keys

    def _by_first_word(self, rows: Ints) -> NDArray[np.int8]:
        if self._whole:
            whole, own = self._whole
            return whole._by_first_word(own[rows])
        return self._first_words.take(first_words.of_rows(self._references.records.words, rows), axis=1)

    @once
    def _first_words(self) -> NDArray[np.int8]:
        return first_words.count(self._references, self._is_counted)

    @once
    def _counted(self) -> _Counted:
        if self._whole:
            whole, rows = self._whole
            return _Counted(whole._counted.names[:, rows], taken(whole.common, rows), whole.log_odds)
        keys, counted = self._references.records.by_row("lookalikes", self._read_keys), self._is_counted
        counts = np.empty((len(FEATURES), len(counted)), np.int8)
        for at, key in enumerate((keys.first_word, keys.two_words, keys.door)):
            counts[at] = distinct_values(key, keys.name, counted).clip(1, MANY_REFERENCES)
        # A firm's arms abroad may all give its door, and differ only in their legal forms.
        counts[3] = distinct_values(combine(keys.door, keys.first_word), keys.entity, counted).clip(1, MANY_REFERENCES)
        entities = keys.entity[counted & (keys.name != 0)]
        repeats = (len(entities) - len(distinct(entities)) + USUAL_REPEATS * FEW_ROWS) / (len(entities) + FEW_ROWS)
        doors = keys.door
        del keys, key, entities  # A long list needs the room.
        common = find_common(self._references, [counts[0], counts[1]], doors, counted)
        return _Counted(counts, common, round(float(np.log(repeats / USUAL_REPEATS).clip(*LOG_ODDS)), 1))


def _differ(f: Mapping[str, Floats]) -> Flags:
    by_alias = f["reference_alias_used"] + f["record_alias_used"]
    return (f["extra_words_most"] + f["misspelt_words"] + by_alias > 0) | (f["legal_form"] == LEGAL_FORM_CHANGED)


@kernel
def _read(words: FieldWords, lexicon: Lexicon, known: Knowledge, keys: _Keys) -> None:
    for record in range(len(keys.name)):
        name, is_generic, is_public = words_of(words, record, Field.NAME), True, False
        for at in range(len(name)):
            word = lexicon[name[at]].hash
            entry = known[slot_of(known, word)]
            is_generic &= entry.place + entry.person > 0 or is_plain_word(entry) or lexicon[name[at]].length < 3
            is_public |= entry.kind == Kind.PUBLIC.value
            keys.name[record] = mix(keys.name[record] + word)
            if at < 2:
                keys.two_words[record] = keys.name[record]
            if at < 1:
                keys.first_word[record] = word
        keys.entity[record] = keys.name[record]
        needs_place = is_public or (is_generic and len(words_of(words, record, Field.LEGAL)) == 0)
        for field in (Field.LEGAL, Field.NUMBER, Field.STREET, Field.PLACE):
            for word in words_of(words, record, field):
                if field == Field.NUMBER or field == Field.STREET:
                    keys.door[record] += mix(lexicon[word].hash)
                if needs_place or field == Field.LEGAL:
                    keys.entity[record] += mix(lexicon[word].hash)
