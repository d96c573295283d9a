"""What is known of a word whatever the list: how ordinary it is, and whether it names a place or a person."""

from collections.abc import Callable
from enum import IntEnum
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.arrays.kernels import Hashes, Ints, inner, kernel, mix
from samefirm.columns.words import as_bytes, hash_words


class Kind(IntEnum):
    """data/kind.txt explains them."""

    VAGUE = 1
    NATION = 2
    PART = 3
    SISTER = 4
    PUBLIC = 5
    SITE = 6
    ARM = 7
    HOST = 8
    JOINT = 9
    PARTNERSHIP = 10
    TRADE = 11


# Each field but the hash has its file in data/. A word that is not listed has 0.
ENTRY = np.dtype(
    [
        ("hash", np.uint64),
        ("ordinary", np.uint8),
        ("place", np.uint8),
        ("person", np.uint8),
        ("usage", np.uint8),
        ("civic", np.uint8),
        ("kind", np.uint8),
        ("meaning", np.uint32),
    ]
)
MOST_ORDINARY, COUNTRY, GIVEN_NAME = 7, 4, 2
EVERYDAY = 4  # of the levels of ordinary words
NAME, PLAIN_WORD = 1, 2  # usages
SLOTS = 2**19
Knowledge = NDArray[Any]  # a hash table of entries


@cache
def knowledge() -> Knowledge:
    table, meanings = np.zeros(SLOTS, ENTRY), dict[str, int]()
    for field in ("ordinary", "place", "person", "usage", "civic"):
        _enter(table, field, int)
    table["kind"][table["place"] == COUNTRY] = Kind.NATION
    _enter(table, "kind", lambda kind: Kind[kind.upper()])
    table["ordinary"][table["kind"] == Kind.TRADE] = EVERYDAY
    table["civic"] |= table["kind"] == Kind.PUBLIC
    _enter(table, "meaning", lambda word: meanings.setdefault(word, len(meanings) + 1), keys_too=True)
    return table


def _enter(table: Knowledge, field: str, value_of: Callable[[str], int], keys_too: bool = False) -> None:
    """A line of the file is `key: word word`."""
    text = files(__package__).joinpath(f"data/{field}.txt").read_text(encoding="utf-8")
    lines = [line.split(": ") for line in text.splitlines() if not line.startswith("#")]
    words = pc.split_pattern(pa.array([f"{key} {rest}" if keys_too else rest for key, rest in lines]), " ")
    slots = np.empty(len(words.values), np.int32)
    _insert(table, hash_words(as_bytes(words.values)), slots)
    table[field][slots] = np.repeat([value_of(key) for key, _ in lines], np.diff(words.offsets))


@kernel
def _insert(table: Knowledge, hashes: Hashes, slots: Ints) -> None:
    for at in range(len(hashes)):
        slots[at] = slot_of(table, hashes[at])
        table[slots[at]].hash = hashes[at]


@inner
def is_plain_word(entry: Any) -> bool:
    """Say whether an entry is that of a word of some language, rather than of a name."""
    return bool(entry.usage == PLAIN_WORD or (entry.ordinary > 0 and entry.usage != NAME))


@inner
def slot_of(table: Knowledge, word: np.uint64) -> np.int64:
    """Where the word's entry is, or else an empty one."""
    slot = np.int64(mix(word) & np.uint64(SLOTS - 1))
    while table[slot].hash != word and table[slot].hash != 0:
        slot = (slot + 1) & (SLOTS - 1)
    return slot
