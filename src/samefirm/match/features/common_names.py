"""Finds the starts of names, and the whole names, that a list shows strangers to share.

A family has many names at a few doors, and a chain a few names at many doors. A surname or a town has many at many.
A start is a name's first word, or two or three.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Floats, Hashes, Ints, Tags, kernel, mix, position, tag
from samefirm.arrays.keys import combine, concatenated, taken, where
from samefirm.arrays.order import as_they_come
from samefirm.columns.field_words import Field, FieldWords, words_of
from samefirm.columns.lexicon import RARITY_RANGE, Lexicon, References
from samefirm.match.features.knowledge import Kind, Knowledge, knowledge, slot_of

# In GLEIF's records, firms with one first word are mostly a family up to the first count, and seldom from the second.
_FEW_STRANGERS, _MANY_STRANGERS = 3, 8
# In a list that is shorter than this, fewer meet by chance, so it takes more to tell them from a conglomerate's firms.
_LONG_ROWS, _MOST_IN_A_FAMILY = 300_000, 12
_LIKELY = 0.1  # the expected number of strangers that have some words, from which sharing these shows nothing
_ABOVE_CHANCE = 6  # A name that stands this many times as often as its two parts would by chance is one firm's.


class Common(NamedTuple):
    weight: Floats  # for each row, the weight of words that a stranger's name may share with it, if both start alike
    name: Flags  # whether strangers have its whole name


class _Parts(NamedTuple):
    """Of some rows' names, each cut after its start."""

    row: Ints
    start: Hashes  # with the country, since a firm's arms abroad are many names at many doors too
    following: Tags  # the next word that is no numeral, and names no place or site
    rest: Hashes  # all later words but the vague ones
    language: Tags  # the country, and whether the script is Latin. Only words of one language meet by chance.
    weight: Floats  # of the start
    counts: Flags  # Each name counts once at each door.


_KINDS = np.uint64, np.uint32, np.uint64, np.uint32, np.float32, np.bool_  # of the parts after `row`


def find_common(references: References, alike: Sequence[NDArray[np.int8]], door: Hashes, counted: Flags) -> Common:
    """Read this from the `counted` rows that have a door. `alike` counts the names with a row's first word, and two."""
    common = Common(np.zeros(len(door), np.float32), np.zeros(len(door), np.bool_))
    few = min(_FEW_STRANGERS * max(_LONG_ROWS / (counted.sum() + 1), 1) ** 0.5, _MOST_IN_A_FAMILY)

    def with_many_strangers(length: int, names: NDArray[np.int8]) -> _Parts:
        rows = where((names > few) & (references.records.count(Field.NAME) >= length))
        parts = _Parts._make([rows, *(np.zeros(len(rows), kind) for kind in _KINDS)])
        _cut(references.records.words, references.lexicon, knowledge(), length, parts)
        placed = where(counted[rows] & (door[rows] != 0))
        parts.counts[placed[as_they_come(combine(parts.start + parts.rest, door[rows])[placed]).first]] = True
        strangers = _strangers(parts, door[rows])
        some = where(strangers > few)
        weight = parts.weight[some] + np.log(strangers[some] / _LIKELY) / RARITY_RANGE
        common.weight[rows[some]] = np.maximum(common.weight[rows[some]], weight)
        return taken(parts, where(strangers > max(few, _MANY_STRANGERS)))

    parts = concatenated([with_many_strangers(*own) for own in enumerate([*alike, alike[-1]], 1)])
    common.name[parts.row[_are_by_chance(parts)]] = True
    return common


def _strangers(parts: _Parts, door: Hashes) -> Floats:
    """Estimate how many unrelated firms have each name's start."""
    (first, number), counting = as_they_come(parts.start), where(parts.counts)
    starts, total = number[counting], np.bincount(number[counting], minlength=len(first)).clip(1)

    def variety(values: Hashes | Tags) -> NDArray[np.float64]:
        """Return the number of equally frequent values that would agree as often as those of each start do."""
        own = as_they_come(combine(parts.start[counting], values[counting])).number
        return total**2 / np.bincount(starts, np.bincount(own)[own], len(first)).clip(1)

    doors = variety(door) ** 2 / total  # They count for less as more names share them.
    return np.minimum(variety(parts.following), doors).astype(np.float32)[number]


def _are_by_chance(parts: _Parts) -> Flags:
    """Say which names stand at several doors, but at about as many as their starts and their rests would by chance."""

    def doors(keys: Hashes) -> Floats:
        first, number = as_they_come(keys)
        return np.bincount(number, parts.counts, len(first)).astype(np.float32)[number]

    seen = doors(combine(parts.start, parts.rest))
    share = (doors(combine(parts.rest, parts.language)) - seen) / doors(parts.language.astype(np.uint64)).clip(1)
    return (seen > 1) & (seen < _ABOVE_CHANCE * doors(parts.start) * share)


@kernel
def _cut(words: FieldWords, lexicon: Lexicon, known: Knowledge, length: int, parts: _Parts) -> None:
    for at in range(len(parts.row)):
        record = parts.row[at]
        name, town = words_of(words, record, Field.NAME), words_of(words, record, Field.PLACE)
        for word in words_of(words, record, Field.COUNTRY):
            parts.start[at] = lexicon[word].hash
        parts.language[at] = tag(parts.start[at] + np.uint64(len(words_of(words, record, Field.SCRIPT))))
        for word in name[:length]:
            parts.start[at] = mix(parts.start[at] + lexicon[word].hash)
            parts.weight[at] += lexicon[word].name_weight
        for word in name[length:]:
            own = lexicon[word].hash
            entry = known[slot_of(known, own)]
            is_place = (
                entry.place > 0 or entry.kind in (Kind.NATION.value, Kind.SITE.value) or position(town, word) >= 0
            )
            if not (parts.following[at] or is_place or lexicon[word].is_numeral):
                parts.following[at] = tag(own)
            if entry.kind != Kind.VAGUE.value:
                parts.rest[at] += mix(own)
