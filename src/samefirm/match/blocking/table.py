"""The references' keys as a hash table. Reading memory at random is what a search costs, so a key takes one read."""

from collections.abc import Collection
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Hashes, Ints, Ragged, inner, kernel, prefetch
from samefirm.arrays.keys import where
from samefirm.arrays.order import sort_in_halves
from samefirm.arrays.threads import side_by_side
from samefirm.columns.lexicon import References
from samefirm.match.blocking.keys import TYPE_MASK, Effort, Key, keys_of

SLOTS = 8  # in a bucket, which is one line of the processor's cache
KEYS_PER_BUCKET = 5
SMALL_BLOCK = 12  # A search reads this many members at once, so `members` has as many to spare.
ENTRIES_AT_ONCE, _ROWS_AT_ONCE = 2**20, 2**15
_PARTS, _PART_SHIFT = 256, np.uint64(56)  # of the table, by the highest bits of a key
_TYPE_BITS = np.uint64(TYPE_MASK.bit_length())
_AHEAD = 16  # keys, to hide the wait for memory


class KeyTable(NamedTuple):
    """From its high bits down, a slot holds a part of a key, the size of its block, and where that starts in `members`.

    A block of one has its reference in place of the start. A full bucket overflows into the next.
    """

    slots: Hashes
    members: Ints
    reference_bits: np.uint64  # the low bits of a key, which do not count
    key_shift: np.uint64
    size_shift: np.uint64
    tie_breaks: Hashes  # by content, so that the order of the rows changes nothing
    effort: int  # An `Effort` itself would make Numba work out the table's type in Python, on every call.

    def for_keys(self, keys: Hashes, max_block: int) -> "KeyTable":
        """Return a table that has at least these keys, as `Postings` does."""
        return self


def build_table(
    references: References,
    max_block: int,
    threads: int,
    effort: Effort = Effort.QUICK,
    types: Collection[Key] | None = None,
    listed: Flags | None = None,
) -> KeyTable:
    """Enter the keys of these `types` of the `listed` rows, but for keys that more than `max_block` of them share."""
    entries = sorted_entries(references, threads, effort, types, listed)
    return table_of(entries, max_block, references.fingerprints, int(effort))


def reference_bits(references: int) -> np.uint64:
    return np.uint64(max(references, TYPE_MASK).bit_length())


def table_of(entries: Hashes, max_block: int, tie_breaks: Hashes, effort: int) -> KeyTable:
    """Make a table of entries that are sorted by key, and use them up."""
    bits = reference_bits(len(tie_breaks))
    starts = np.unique(entries.searchsorted(entries[::ENTRIES_AT_ONCE] >> bits << bits))
    keys = sum(int(np.count_nonzero(np.diff(some >> bits))) + 1 for some in np.split(entries, starts[1:]))
    size_shift = max(len(entries), len(tie_breaks)).bit_length()
    shifts = np.uint64(size_shift + max_block.bit_length()), np.uint64(size_shift)
    slots, members = _empty_buckets(keys // KEYS_PER_BUCKET + 2), np.zeros(len(entries) + SMALL_BLOCK, np.int32)
    table, filled = KeyTable(slots, members, bits, *shifts, tie_breaks, effort), 0
    for start in starts[::-1]:
        filled = _insert(entries[start:], max_block, table, filled)
        entries.resize(start, refcheck=False)  # The entries give up their memory as the table takes its own.
    return table._replace(members=members[: filled + SMALL_BLOCK])


def sorted_entries(
    references: References, threads: int, effort: Effort, types: Collection[Key] | None, listed: Flags | None
) -> Hashes:
    """An entry is a key with its low bits replaced by a reference."""
    records, sides, bits = references.records, references.beside_itself(), reference_bits(len(references))

    def entries_of(rows: Ints) -> Hashes:
        chunks = keys_of(records.words, sides, records.coordinates, rows, effort, types)
        return np.concatenate([_entries(some, keys, bits) for some, keys in chunks])

    everyone, step = np.arange(len(records), dtype=np.int32) if listed is None else where(listed), _ROWS_AT_ONCE
    threads = threads if len(records) > step else 1
    jobs = [partial(entries_of, everyone[first : first + step]) for first in range(0, len(everyone), step)]
    entries = _drain(side_by_side(threads, *jobs) or [np.zeros(0, np.uint64)])
    sort_in_halves(entries, threads)
    return entries


def _entries(rows: Ints, keys: Ragged, bits: np.uint64) -> Hashes:
    entries = rows.astype(np.uint64).repeat(np.diff(keys.offsets))
    entries |= keys.values & ~np.uint64(2 ** int(bits) - 1)
    return entries


def _drain(parts: list[Hashes]) -> Hashes:
    """Concatenate, freeing each part as it is copied, so that the keys are never held twice."""
    whole = np.empty(sum(map(len, parts)), np.uint64)
    end = len(whole)
    while parts:
        part = parts.pop()
        whole[end - len(part) : end] = part
        end -= len(part)
    return whole


def _empty_buckets(count: int) -> Hashes:
    """Each starts where a line of the cache does."""
    slots = np.zeros((count + 1) * SLOTS, np.uint64)
    return slots[-slots.ctypes.data // slots.itemsize % SLOTS :][: count * SLOTS]


@kernel
def _insert(entries: Hashes, max_block: int, table: KeyTable, filled: int) -> int:
    """Add the small blocks among these sorted entries. Returns how many members the table then has."""
    bits, size = table.reference_bits, 0
    for at in range(len(entries)):
        entry = entries[at]
        reference = entry - (entry >> bits << bits)
        table.members[filled + size] = reference
        size += size == 0 or entry != entries[at - 1]
        if at + 1 == len(entries) or entries[at + 1] >> bits != entry >> bits:
            if size <= max_block:
                slot = _bucket(table, entry)
                while table.slots[slot]:
                    slot = slot + 1 if slot + 1 < len(table.slots) else 0
                start = reference if size == 1 else np.uint64(filled)
                table.slots[slot] = entry >> bits << table.key_shift | np.uint64(size) << table.size_shift | start
                filled += size * (size > 1)
            size = 0
    return filled


@inner
def _bucket(table: KeyTable, key: np.uint64) -> int:
    """Its first slot. Buckets are in the order of their keys, so that building the table walks through it once."""
    return (int(np.int64(key >> np.uint64(34))) * (len(table.slots) // SLOTS) >> 30) * SLOTS


def find_blocks(table: KeyTable, keys: Hashes) -> None:
    """Replace all of each key but its type by what the table has for it, which `block_of` reads.

    Finding a far-off page of memory takes longer than all the rest, so keys are looked up one part of the table at a
    time.
    """
    _find_blocks(table, keys, np.zeros((2, _PARTS + 1), np.uint32), np.empty_like(keys))


@inner
def block_of(table: KeyTable, found: np.uint64) -> tuple[np.int64, np.int64]:
    """Return how many references have a key, and where they start in `members`, or the reference if there is one."""
    size = found >> _TYPE_BITS >> table.size_shift
    return np.int64(size), np.int64((found >> _TYPE_BITS) - (size << table.size_shift))


@kernel
def _find_blocks(table: KeyTable, keys: Hashes, cursors: NDArray[np.uint32], by_part: Hashes) -> None:
    there, back = cursors[0], cursors[1]
    for key in keys:
        back[(key >> _PART_SHIFT) + np.uint64(1)] += 1
    for part in range(1, _PARTS):
        there[part] = back[part] = back[part] + back[part - 1]
    for key in keys:
        by_part[there[key >> _PART_SHIFT]] = key
        there[key >> _PART_SHIFT] += 1
    for at in range(len(keys)):
        prefetch(table.slots, _bucket(table, by_part[min(at + _AHEAD, len(keys) - 1)]))
        by_part[at] = _slot_of(table, by_part[at]) << _TYPE_BITS | by_part[at] & np.uint64(TYPE_MASK)
    for at in range(len(keys)):
        part = keys[at] >> _PART_SHIFT
        keys[at] = by_part[back[part]]
        back[part] += 1


@inner
def _slot_of(table: KeyTable, key: np.uint64) -> np.uint64:
    """Return the key's slot without the key, or 0."""
    first, wanted, beyond = _bucket(table, key), key >> table.reference_bits << table.key_shift, np.uint64(1)
    beyond <<= table.key_shift
    while True:
        found = beyond
        for at in range(SLOTS):
            found = min(found, table.slots[np.uint64(first + at)] ^ wanted)
        if found < beyond or not table.slots[first + SLOTS - 1]:
            return found & beyond - np.uint64(1)
        first = first + SLOTS if first + SLOTS < len(table.slots) else 0
