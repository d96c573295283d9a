"""Writes tables as Parquet, or as CSV that is safe to open in a spreadsheet."""

import codecs
import shutil
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.tables.files import atomic
from samefirm.tables.text import (
    as_text,
    first_bytes,
    holds_any,
    lengths,
    one_chunk,
    raw_bytes,
    replace_where,
    small_pieces,
)

# A spreadsheet runs a cell that starts like this, also after white space, unless an apostrophe comes first. Text that
# already has such apostrophes gets one more, so that taking one off always gives the original back.
_FORMULA = r"'*(?:[\t\r]|[\s\v\pZ]*[=+\-@])"
_MAY_START_FORMULA = np.isin(np.arange(256), list(b"'=+-@ \t\n\v\f\r\xc2\xe1\xe2\xe3"))  # with Unicode's spaces
_NUMBER_OR_ID = r"^(?: *-[\d.,]*\d(?:[eE][-+]?\d+)?|-[\pL\pN_-]+)$"  # Neither can call anything.


def write_table(path: Path | str, tables: pa.Table | Iterable[pa.Table]) -> None:
    """Write a table, or at least one piece of it, as Parquet or CSV according to the path's ending."""
    pieces = iter([tables] if isinstance(tables, pa.Table) else tables)
    first = next(pieces)
    if Path(path).suffix.lower() != ".parquet":
        write_csv(path, chain([csv_bytes(first[:0], header=True)], _encoded(chain([first], pieces))))
        return
    from pyarrow import parquet

    with atomic(path) as temporary, parquet.ParquetWriter(temporary, first.schema, compression="zstd") as writer:
        for piece in chain([first], pieces):
            writer.write_table(piece)


def _encoded(tables: Iterable[pa.Table]) -> Iterator[pa.Buffer]:
    return (csv_bytes(piece, header=False) for table in tables for piece in small_pieces(table))


def write_csv(path: Path | str, pieces: Iterable[pa.Buffer | bytes]) -> None:
    """Write the results of `csv_bytes` as one file.

    Excel garbles UTF-8 that has no byte-order mark, and many programs trip over one, so only a file with more than
    ASCII in it gets the mark.
    """
    with atomic(path) as temporary:
        pieces, beyond_ascii = iter(pieces), None
        with temporary.open("wb") as file:
            for piece in pieces:
                if np.frombuffer(piece, np.uint8).max(initial=0) >= 128:
                    beyond_ascii = piece
                    break
                file.write(piece)
        if beyond_ascii is not None:
            with atomic(temporary) as marked, marked.open("wb") as file, temporary.open("rb") as so_far:
                file.write(codecs.BOM_UTF8)
                shutil.copyfileobj(so_far, file)
                file.writelines(chain([beyond_ascii], pieces))


def csv_bytes(table: pa.Table, header: bool) -> pa.Buffer:
    """Return a table as CSV, with quotes only where they are needed."""
    columns = [_cells(one_chunk(column)) for column in table.columns]
    if header:
        names = _cells(pa.array(table.column_names, pa.string()))
        columns = [pa.concat_arrays([names[index : index + 1], cells]) for index, cells in enumerate(columns)]
    if len(columns) == 1:  # An empty line would not count as a row.
        columns = [pc.if_else(lengths(columns[0]) == 0, '""', columns[0])]
    columns[-1] = pc.binary_join_element_wise(columns[-1], "", "\n")
    return pa.py_buffer(raw_bytes(pc.binary_join_element_wise(*columns, ","))[1])


def _cells(values: pa.Array) -> pa.StringArray:
    if pa.types.is_integer(values.type) or (pa.types.is_decimal(values.type) and values.type.scale <= 2):
        return values.cast(pa.string()).fill_null("")  # Money keeps its cents.
    if pa.types.is_floating(values.type):  # Scores repeat, and looking one up is faster than printing it.
        values = values.dictionary_encode() if values.type != pa.float16() else values
    if pa.types.is_dictionary(values.type):
        if len(values.dictionary) > len(values):
            return _cells(values.dictionary.take(values.indices))
        return as_text(_cells_of_text(as_text(values.dictionary)).take(values.indices))
    return _cells_of_text(as_text(values))


def _cells_of_text(text: pa.StringArray) -> pa.StringArray:
    risky = _MAY_START_FORMULA[first_bytes(text)]
    if risky.any():
        some = text.filter(risky)
        guarded = pc.replace_substring_regex(some, f"^({_FORMULA})", r"'\1", max_replacements=1)
        text = replace_where(text, risky, pc.if_else(pc.match_substring_regex(some, _NUMBER_OR_ID), some, guarded))
    # Semicolons and tabs are quoted too, since some spreadsheets split at them.
    special = holds_any(text, b',"\r\n;\t')
    if special.any():
        quoted = pc.binary_join_element_wise('"', pc.replace_substring(text.filter(special), '"', '""'), '"', "")
        text = replace_where(text, special, quoted)
    return text


def unguarded(values: pa.Array | pa.ChunkedArray) -> pa.StringArray:
    """Return text as it was before it was made safe for a spreadsheet."""
    text = one_chunk(values)
    if not (marked := first_bytes(text) == ord("'")).any():
        return text
    return replace_where(text, marked, pc.replace_substring_regex(text.filter(marked), f"^'({_FORMULA})", r"\1"))
