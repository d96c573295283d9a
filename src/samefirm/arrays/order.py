"""Sorting and grouping integers, through NumPy's plain sort. That is several times faster than its other ways."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Hashes, Ints, kernel, mix, prefetch
from samefirm.arrays.threads import side_by_side

_FEW, _MANY = 2000, 200_000
_AHEAD = 16  # keys, to hide the wait for memory


class Numbered(NamedTuple):
    first: NDArray[np.int32]  # where each distinct key first stands, in the order of the keys
    number: NDArray[np.int32]  # for each key, which of the distinct ones it is


def order_of(keys: NDArray[Any]) -> NDArray[np.int32]:
    """Return the stable `argsort` of integers that are not negative."""
    if len(keys) < _FEW:
        return keys.argsort(kind="stable").astype(np.int32)
    # Each position rides in the low bits of its key. If the key loses bits for that, a second sort has little to do.
    room = len(keys).bit_length()
    lost = max(int(keys.max()).bit_length() + room - 64, 0)
    packed = keys.astype(np.uint64) >> np.uint64(lost) << np.uint64(room)
    packed |= np.arange(len(keys), dtype=np.uint32)
    packed.sort()
    order = packed.astype(np.int32) & np.int32(2**room - 1)
    del packed
    return order[np.argsort(keys[order], kind="stable")] if lost else order


def sort_in_halves(values: NDArray[Any], threads: int) -> None:
    """Sort in place, on two threads if there are two."""
    if threads < 2 or len(values) < _MANY:
        values.sort()
        return
    values.partition(half := len(values) // 2)
    side_by_side(threads, values[:half].sort, values[half:].sort)


def highest_first(scores: NDArray[np.float32]) -> NDArray[np.int32]:
    """Return the stable order of scores that are not negative."""
    return order_of(~scores.view(np.uint32))


def starts_run(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Say which values differ from the one before."""
    starts = np.empty(len(values), bool)
    starts[:1], starts[1:] = True, values[1:] != values[:-1]
    return starts


def distinct(values: NDArray[Any]) -> NDArray[Any]:
    """Return each value once, sorted."""
    values = np.sort(values)
    return values[starts_run(values)]


def numbered(keys: NDArray[Any]) -> Numbered:
    order = order_of(keys)
    starts, number = starts_run(keys[order]), np.empty(len(keys), np.int32)
    number[order] = starts.cumsum(dtype=np.int32) - 1
    return Numbered(order[starts], number)


def first_rows(labels: NDArray[np.integer]) -> NDArray[np.int32]:
    """Replace each label by the first position that has it."""
    first, number = numbered(labels)
    return first[number]


def as_they_come(hashes: Hashes) -> Numbered:
    """Number the distinct hashes in the order in which they first stand. That needs no sorting, and so less time."""
    slots, (first, number) = np.zeros(2 << len(hashes).bit_length(), np.int32), np.empty((2, len(hashes)), np.int32)
    return Numbered(first[: _number(hashes, slots, number, first)], number)


@kernel
def _number(hashes: Hashes, slots: Ints, numbers: Ints, firsts: Ints) -> int:
    """Return the count of distinct hashes. A slot holds a position plus 1."""
    count, last = 0, len(slots) - 1
    for at in range(len(hashes)):
        prefetch(slots, np.int64(mix(hashes[min(at + 2 * _AHEAD, len(hashes) - 1)]) >> np.uint64(1)) & last)
        soon = slots[np.int64(mix(hashes[min(at + _AHEAD, len(hashes) - 1)]) >> np.uint64(1)) & last]
        prefetch(hashes, soon)
        prefetch(numbers, soon)
        slot = np.int64(mix(hashes[at]) >> np.uint64(1)) & last
        while slots[slot] and hashes[slots[slot] - 1] != hashes[at]:
            slot = (slot + 1) & last
        if not slots[slot]:
            slots[slot], numbers[at], firsts[count], count = at + 1, count, at, count + 1
        numbers[at] = numbers[slots[slot] - 1]
    return count


def highest_of_each(keys: NDArray[Any], scores: NDArray[np.float32]) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Return where each distinct key first stands, and its highest score."""
    order = order_of(keys)
    starts = np.flatnonzero(starts_run(keys[order]))
    return order[starts], np.maximum.reduceat(scores[order], starts)
