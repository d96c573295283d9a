"""Keys and groups as plain arrays."""

from collections.abc import Iterable
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Hashes, Ints, Tags, offsets_of
from samefirm.arrays.order import as_they_come, order_of, starts_run

Columns = TypeVar("Columns", bound=tuple[Any, ...])

_ODD = np.uint64(0x9E3779B97F4A7C15)


class Keys(NamedTuple):
    """Any number of hashes for each row."""

    row: Ints
    key: Hashes

    @staticmethod
    def of(hashes: Hashes | Tags) -> "Keys":
        """Make keys from one hash for each row, in which 0 stands for none."""
        rows = where(hashes != 0)
        return Keys(rows, hashes[rows].astype(np.uint64, copy=False))

    @staticmethod
    def concat(parts: Iterable["Keys"]) -> "Keys":
        nothing = Keys(np.zeros(0, np.int32), np.zeros(0, np.uint64))
        return Keys(*map(np.concatenate, zip(nothing, *parts, strict=True)))

    def take(self, which: NDArray[Any]) -> "Keys":
        return taken(self, which)

    def paired_with(self, hashes: Hashes | Tags) -> "Keys":
        """Combine each key with its row's hash, and keep the rows that have one."""
        some = self.take(hashes[self.row] != 0)
        return Keys(some.row, combine(some.key, hashes[some.row]))

    def summed(self, rows: int) -> Hashes:
        """Return one hash of each row's keys, 0 if it has none."""
        sums = np.zeros(rows, np.uint64)
        np.add.at(sums, self.row, self.key)
        return sums


class Groups(NamedTuple):
    """Rows, sorted by group. Groups are numbered from 0 without gaps."""

    row: Ints
    group: Ints

    @staticmethod
    def of(rows: Ints, sorted_keys: NDArray[Any]) -> "Groups":
        return Groups(rows, starts_run(sorted_keys).cumsum(dtype=np.int32) - np.int32(1))

    def take(self, which: Flags) -> "Groups":
        return Groups.of(self.row[which], self.group[which])

    def total(self, values: NDArray[Any]) -> NDArray[Any]:
        """Give each member the sum of `values` over its group."""
        return np.bincount(self.group, values)[self.group]

    def stars(self) -> tuple[Ints, Ints]:
        """Pair each member with the last row of its group."""
        last = np.maximum.reduceat(self.row, where(starts_run(self.group)))[self.group]
        return self.row[self.row != last], last[self.row != last]

    def neighbours(self, reach: int) -> tuple[Ints, Ints]:
        """Pair the positions of all members of a small group.

        In a large one, pair each member with the next `reach`.
        """
        firsts, steps, at = [], [], np.arange(len(self.row), dtype=np.int32)
        for step in range(1, reach + 1):
            at = at[at + step < len(self.row)]
            at = at[self.group[at] == self.group[at + step]]
            firsts.append(at)
            steps.append(at + np.int32(step))
            if not len(at):
                break
        return np.concatenate(firsts), np.concatenate(steps)


def taken(columns: Columns, which: NDArray[Any] | slice) -> Columns:
    """Return some entries of a named tuple of arrays."""
    if isinstance(which, slice):
        return type(columns)(*[column[which] for column in columns])
    rows = which.nonzero()[0] if which.dtype == np.bool_ else which.astype(np.intp, copy=False)
    return type(columns)(*[column.take(rows, axis=0) for column in columns])


def concatenated(parts: list[Columns]) -> Columns:
    """Join named tuples of arrays. This empties the list, so that the parts of a column are freed once copied."""
    kind, columns = type(parts[0]), list(zip(*parts, strict=True))
    parts.clear()
    return kind(*[np.concatenate(columns.pop(0)) for _ in range(len(columns))])


def where(flags: NDArray[Any]) -> Ints:
    return flags.nonzero()[0].astype(np.int32)


def combine(first: Hashes | Tags, second: Hashes | Tags | int) -> Hashes:
    mixed = first * _ODD + np.asarray(second, np.uint64)
    mixed ^= mixed >> np.uint64(29)
    mixed *= _ODD
    return mixed


def either_way(left: Ints, right: Ints) -> NDArray[np.int64]:
    """Return one number for each pair, whichever way round."""
    return np.minimum(left, right).astype(np.int64) << 32 | np.maximum(left, right)


def rows_of(codes: NDArray[np.int64]) -> tuple[Ints, Ints]:
    """Return the two rows that each pair's number stands for."""
    return (codes >> 32).astype(np.int32), codes.astype(np.int32)


def varies(groups: NDArray[Any], values: NDArray[Any], count: int) -> Flags:
    """Say which of `count` groups hold two different values."""
    any_one = np.zeros(count, values.dtype)
    any_one[groups] = values
    found = np.zeros(count, bool)
    found[groups[values != any_one[groups]]] = True
    return found


def shared(keys: Keys, labels: NDArray[Any]) -> Keys:
    """Return the keys that are held under more than one label, sorted."""
    keys = keys.take(order_of(keys.key))
    group = Groups.of(*keys).group
    return keys.take(varies(group, labels[keys.row], len(group))[group])


def repeated(keys: Keys) -> Keys:
    """Return the keys that stand more than once. Where few do, this is several times faster than `shared`."""
    ordered = np.sort(keys.key)
    return keys.take(among(keys.key, ordered[~starts_run(ordered)]))


def among(keys: NDArray[Any], wanted: NDArray[Any]) -> Flags:
    """Say which keys are wanted. For hashes and the numbers of pairs, NumPy's `isin` takes several times as long."""
    return pc.is_in(pa.array(keys), pa.array(wanted)).to_numpy(zero_copy_only=False)


def distinct_values(keys: Hashes, values: Hashes, counted: Flags) -> Ints:
    """Count, for each entry, the different values among the counted entries that have its key."""
    firsts = where(counted)[as_they_come(combine(keys, values)[counted]).first]
    distinct, group = as_they_come(keys)
    return np.bincount(group[firsts], minlength=len(distinct)).astype(np.int32)[group]


def positions(rows: Ints) -> Ints:
    """Return where each word stands in its row."""
    return (np.arange(len(rows)) - offsets_of(np.bincount(rows))[rows]).astype(np.int32)
