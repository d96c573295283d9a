"""The decorators, and the few array types and instructions that every kernel shares."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from samefirm.arrays.decorators import inner as inner
from samefirm.arrays.decorators import kernel as kernel
from samefirm.arrays.decorators import view as view
from samefirm.arrays.first_run import announce_compiling as announce_compiling

Ints = NDArray[np.int32]
Floats = NDArray[np.float32]
Hashes = NDArray[np.uint64]
Tags = NDArray[np.uint32]  # short hashes, for values that are compared only in pairs or small groups
Flags = NDArray[np.bool_]
HASH_BASE = np.uint64(0x100000001B3)


class Ragged(NamedTuple):
    """Rows of unequal length: row i owns values[offsets[i]:offsets[i + 1]]."""

    offsets: Ints
    values: NDArray[Any]


@view
def row(ragged: Ragged, index: int) -> NDArray[Any]:
    """Positions without a sign spare the check of whether they count from the end."""
    at = np.uint32(index)
    return ragged.values[np.uint32(ragged.offsets[at]) : np.uint32(ragged.offsets[at + np.uint32(1)])]


def offsets_of(lengths: NDArray[Any]) -> Ints:
    offsets = np.zeros(lengths.size + 1, np.int32)
    offsets[1:] = lengths.ravel()
    _add_up(offsets)
    return offsets


@kernel
def _add_up(values: Ints) -> None:
    total = 0
    for at in range(len(values)):
        values[at] = total = total + values[at]


def take_records(records: NDArray[Any], rows: NDArray[Any]) -> NDArray[Any]:
    """Take rows of a structured array whole. NumPy's own way goes field by field, and takes several times as long."""
    return records.view((np.void, records.itemsize)).take(rows).view(records.dtype)


def positions_in(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.int64]:
    """Return the positions in some ranges, one range after the other."""
    return np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())


@inner
def position(values: NDArray[Any], value: int) -> int:
    """Return the first position of the value, or -1."""
    for index in range(len(values)):
        if values[index] == value:
            return index
    return -1


@inner
def mix(value: np.uint64) -> np.uint64:
    """Spread a value over all 64 bits."""
    value = (value ^ (value >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ (value >> np.uint64(29))) * np.uint64(0xBF58476D1CE4E5B9)
    return value ^ (value >> np.uint64(32))


@inner
def tag(value: np.uint64) -> np.uint32:
    """Shorten a hash. The result is never 0, which stands for none."""
    return np.uint32(max(mix(value) >> np.uint64(32), np.uint64(1)))


@inner
def extend_hash(state: np.uint64, text: NDArray[np.uint8]) -> np.uint64:
    """Hash more bytes, so that two words in turn hash like the two glued together."""
    for index in range(len(text)):
        state = state * HASH_BASE + np.uint64(text[index])
    return state


@inner
def prefetch(array: NDArray[Any], index: int | np.integer) -> None:
    """Start loading array[index] into the cache, without waiting for it."""
    _prefetch_address(np.intp(array.ctypes.data) + np.intp(index) * array.itemsize)


@intrinsic
def _prefetch_address(_typing: Any, address: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [pointer], shape)
        for_reading, keep_close, data_cache = flag(0), flag(3), flag(1)
        builder.call(instruction, [builder.inttoptr(arguments[0], pointer), for_reading, keep_close, data_cache])
        return arguments[0]

    return types.intp(types.intp), emit


@intrinsic
def count_bits(_typing: Any, value: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), emit


@intrinsic
def lowest_bit(_typing: Any, value: Any) -> Any:
    """Return the position of the lowest set bit."""

    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(0))

    return types.int64(types.int64), emit
