"""Columns of text: making them, and looking at their bytes in bulk."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

CHUNK_ROWS = 65_536
MAX_TEXT_BYTES = 2**31 - 2  # in one array with 32-bit offsets
_FIRST_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)
_ROWS_IN_CACHE = 32_768
_ODD = np.uint64(0x9E3779B97F4A7C15)
_BYTE, _SHORT, _LONG = map(np.dtype, (np.uint8, np.int32, np.int64))


def one_chunk(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Return the values as a plain array, copied only if they lie in several chunks.

    Over 2 GiB, text gets wide offsets.
    """
    if isinstance(values, pa.Array):
        return values
    return values.chunk(0) if values.num_chunks == 1 else widened(values).combine_chunks()


def widened(values: pa.ChunkedArray) -> pa.ChunkedArray:
    """Give text 64-bit offsets if it needs them. Otherwise Arrow can neither join its chunks nor take rows from it."""
    too_long = values.type == pa.string() and values.nbytes > MAX_TEXT_BYTES
    return values.cast(pa.large_string()) if too_long else values


def piece_rows(table: pa.Table | pa.RecordBatch) -> int:
    """Return CHUNK_ROWS, or fewer if the text of so many rows might not fit 32-bit offsets."""
    return max(1, min(CHUNK_ROWS, len(table) * MAX_TEXT_BYTES // (16 * table.nbytes + 1)))


def small_pieces(table: pa.Table | pa.RecordBatch) -> Iterator[pa.Table | pa.RecordBatch]:
    rows = piece_rows(table)
    return (table[start : start + rows] for start in range(0, len(table), rows))


def take_rows(values: pa.Array | pa.ChunkedArray, rows: NDArray[np.integer] | slice) -> pa.Array:
    """Return some rows as a plain array. Arrow's own `take` would first copy all chunks into one."""
    if pa.types.is_dictionary(values.type):
        values = one_chunk(values)
        return take_rows(values.dictionary, take_rows(values.indices, rows).to_numpy())
    if isinstance(rows, slice):
        found = one_chunk(values[rows])
    elif isinstance(values, pa.Array) or values.num_chunks < 2:
        found = one_chunk(values).take(rows)
    else:
        found = take_from_table(pa.table({"values": values}), rows)["values"].chunk(0)
    return as_text(found) if found.type == pa.large_string() and found.nbytes < MAX_TEXT_BYTES else found


def take_from_table(table: pa.Table, rows: NDArray[np.integer]) -> pa.Table:
    """Take some rows of all columns, as `take_rows` does for one."""
    batches = table.to_batches()
    if len(batches) < 2:
        return table.take(rows)
    starts = np.cumsum([0, *map(len, batches)])
    numbers = (starts.searchsorted(rows, side="right") - 1).astype(np.min_scalar_type(len(batches)))
    order = np.argsort(numbers, kind="stable")
    wanted = np.split(rows[order] - starts[numbers[order]], np.cumsum(np.bincount(numbers))[:-1])
    some = pa.Table.from_batches([batch.take(own) for batch, own in zip(batches, wanted, strict=False)])
    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    return pa.table([one_chunk(column).take(back) for column in some.columns], table.column_names)


def filled(values: pa.Array | pa.ChunkedArray) -> NDArray[np.bool_]:
    """Say which values hold more than white space."""
    starts = range(0, len(values) or 1, CHUNK_ROWS)
    return np.concatenate([lengths(trimmed(values[start : start + CHUNK_ROWS])) > 0 for start in starts])


def text_batches(batches: Iterable[pa.RecordBatch], headers: list[str]) -> Iterator[pa.Table]:
    """Turn batches of any types and sizes into small tables of text."""
    for batch in batches:
        for piece in small_pieces(batch):
            yield pa.table([as_text(column) for column in piece.columns], headers)


def from_python(values: Sequence[Any]) -> pa.StringArray:
    """Write Python values as text, even if they are of several types."""
    if len(set(map(type, values)) - {type(None)}) == 1:
        with suppress(pa.ArrowException, OverflowError):
            return as_text(pa.array(values))
    return pa.array(map(_value_as_text, values), pa.string())


def as_text(values: pa.Array | pa.ChunkedArray) -> pa.StringArray:
    """Write values of any type as a person would type them: 1001.0 is "1001", and a missing value is ""."""
    values = one_chunk(values)
    if pa.types.is_dictionary(values.type):
        text = as_text(values.dictionary).take(values.indices)
    elif values.type == pa.large_string():  # A slice keeps its offsets, which may be too large, until it is copied.
        text = pa.concat_arrays([values]).cast(pa.string())
    elif pa.types.is_floating(values.type):
        text = _floats_as_text(values)
    elif pa.types.is_decimal(values.type):
        text = _decimals_as_text(values)
    elif isinstance(values.type, pa.BaseExtensionType):  # such as a UUID
        text = pa.array(map(_value_as_text, values.to_pylist()), pa.string())
    else:
        try:
            text = values.cast(pa.string())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            text = pa.array(map(_value_as_text, values.to_pylist()), pa.string())
    return text.fill_null("") if text.null_count else text


def _floats_as_text(values: pa.Array) -> pa.StringArray:
    numbers = values.to_numpy(zero_copy_only=False)
    text = pa.array(numbers, from_pandas=True).cast(pa.string())
    # Arrow would write a phone number or a long id with an exponent.
    size = np.abs(numbers, dtype=np.float64)
    long = (size >= 1e9) & (size < 2.0**63) & (numbers == np.floor(numbers))
    return replace_where(text, long, pa.array(numbers[long].astype(np.int64)).cast(pa.string()))


def _decimals_as_text(values: pa.Array) -> pa.StringArray:
    """Write decimals without the zeros that only the column's scale adds."""
    text = values.cast(pa.string())
    # Arrow writes zero and tiny values with an exponent.
    odd = holds_any(text, b"E")
    text = replace_where(text, odd, pa.array([f"{value:f}" for value in values.filter(odd).to_pylist()], pa.string()))
    return pc.ascii_rtrim(pc.ascii_rtrim(text, "0"), ".") if values.type.scale > 0 else text


def _value_as_text(value: Any) -> str:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return ", ".join(filter(None, map(_value_as_text, value)))
    if isinstance(value, float):
        return "" if value != value else str(int(value) if value.is_integer() else value)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else value.hex() if isinstance(value, bytes) else str(value)


def replace_where(values: pa.StringArray, where: NDArray[np.bool_], new: pa.StringArray) -> pa.StringArray:
    """Return `values`, with `new` in the places where `where` holds."""
    if not len(new):
        return values
    rows = np.arange(len(values))
    rows[where] = len(values) + np.arange(len(new))
    return pa.concat_arrays([values, new if new.type == values.type else new.cast(values.type)]).take(rows)


def raw_bytes(values: pa.StringArray) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Return offsets and bytes, such that value i is bytes[offsets[i]:offsets[i + 1]]."""
    if not len(values):
        return np.zeros(1, np.int32), np.zeros(0, np.uint8)
    _, offset_buffer, data = values.buffers()
    kind = _LONG if isinstance(values, pa.LargeStringArray) else _SHORT
    offsets = np.frombuffer(offset_buffer, kind, len(values) + 1, values.offset * kind.itemsize)
    start, end = offsets.item(0), offsets.item(-1)
    return offsets - start if start else offsets.copy(), np.frombuffer(data or b"", _BYTE, end - start, start)


def lengths(values: pa.StringArray) -> NDArray[np.int32]:
    """Return each value's length in bytes."""
    offsets = raw_bytes(values)[0]
    return offsets[1:] - offsets[:-1]


def holds_any(values: pa.StringArray, characters: bytes) -> NDArray[np.bool_]:
    """Say which values hold one of these ASCII characters. This is many times faster than a regular expression."""
    offsets, data = raw_bytes(values)
    found = np.zeros(len(values), bool)
    places = np.flatnonzero(reduce(np.logical_or, (data == character for character in characters)))
    found[np.searchsorted(offsets, places.astype(offsets.dtype), side="right") - 1] = True
    return found


def first_bytes(values: pa.StringArray) -> NDArray[np.uint8]:
    """Return each value's first byte, or 0 if it is empty."""
    offsets, data = raw_bytes(values)
    if not len(data):
        return np.zeros(len(values), np.uint8)
    return data.take(offsets[:-1], mode="clip") * (offsets[1:] > offsets[:-1])


def trimmed(values: pa.Array | pa.ChunkedArray) -> pa.StringArray:
    """Return the values without white space at either end."""
    values = one_chunk(values)
    found = pc.utf8_trim_whitespace(values)
    # Values that lie on disk can stay there.
    return values if len(values) > CHUNK_ROWS and found.equals(values) else found


def without_empty_rows(table: pa.Table) -> pa.Table:
    """Return the rows that hold more than white space."""
    empty = np.ones(len(table), bool)
    for column in table.columns:
        empty &= lengths(trimmed(column)) == 0
        if not empty.any():
            return table
    return table.filter(~empty)


def hash_text(values: pa.Array | pa.ChunkedArray) -> NDArray[np.uint64]:
    """Return a 64-bit hash of each value, which is 0 for a blank."""
    if pa.types.is_dictionary(values.type):
        values = one_chunk(values)
        return hash_text(values.dictionary)[values.indices.to_numpy()]
    hashes = np.empty(len(values), np.uint64)
    for start in range(0, len(values), _ROWS_IN_CACHE):
        hashes[start : start + _ROWS_IN_CACHE] = _hash_piece(one_chunk(values[start : start + _ROWS_IN_CACHE]))
    return hashes


def _hash_piece(values: pa.StringArray) -> NDArray[np.uint64]:
    """Hash some values. Each round mixes in the next eight bytes of every value that has more."""
    offsets, data = raw_bytes(values)
    padded = np.concatenate([data, np.zeros(8, np.uint8)])
    eight_from = np.ndarray(len(data) + 1, "<u8", padded, strides=(1,))
    starts, left = offsets[:-1], np.diff(offsets)
    hashes = left.astype(np.uint64) * _ODD
    rows: Any = slice(None)
    while len(left):
        mixed = (hashes[rows] ^ (eight_from[starts] & _FIRST_BYTES.take(left, mode="clip"))) * _ODD
        mixed = (mixed ^ (mixed >> np.uint64(32))) * _ODD
        hashes[rows] = mixed ^ (mixed >> np.uint64(29))
        longer = left > 8
        if not longer.all():
            rows = np.flatnonzero(longer) if isinstance(rows, slice) else rows[longer]
            starts, left = starts[longer], left[longer]
        starts, left = starts + 8, left - 8
    return hashes
