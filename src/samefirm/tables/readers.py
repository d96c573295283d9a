"""What every reader offers, and the readers of tables whose cells have types: in memory, Parquet and workbooks."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pyarrow as pa

from samefirm.errors import SamefirmError
from samefirm.tables.files import file_digest
from samefirm.tables.headers import TOP_ROWS, distinct_headers, find_header
from samefirm.tables.text import as_text, hash_text, lengths, trimmed, without_empty_rows

_CHUNK_ROWS = 65_536


class Reader(Protocol):
    """A table of text, whatever its format."""

    label: str  # how messages name it
    headers: list[str]
    remark: str  # what was chosen or skipped to find the table, if anything

    def chunks(self) -> Iterator[pa.Table]:
        """The rows that are not empty, in pieces of any size."""

    def place(self, row: int) -> str:
        """Where a person finds this row of `chunks`, as in "line 12". May be slow."""

    def digest(self) -> str:
        """Changes whenever the content does."""


class _TypedReader:
    """Turns the batches of a subclass into text."""

    headers: list[str]
    remark = ""
    first_row = 1

    def _batches(self) -> Iterator[pa.RecordBatch]:
        raise NotImplementedError

    def _all_rows(self) -> Iterator[pa.Table]:
        for batch in self._batches():
            yield pa.table([as_text(column) for column in batch.columns], self.headers)

    def chunks(self) -> Iterator[pa.Table]:
        return map(without_empty_rows, self._all_rows())

    def place(self, row: int) -> str:
        filled = [sum(lengths(trimmed(column)) for column in table.columns) for table in self._all_rows()]
        return f"row {np.flatnonzero(np.hstack(filled))[row] + self.first_row}"


@dataclass
class MemoryReader(_TypedReader):
    """An Arrow table."""

    label: str
    table: pa.Table
    remark: str = ""
    first_row: int = 1

    def __post_init__(self) -> None:
        self.headers = distinct_headers(self.table.column_names)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        return iter(self.table.to_batches(_CHUNK_ROWS))

    def digest(self) -> str:
        digest = sha256()
        for table in self.chunks():
            digest.update(np.column_stack([hash_text(column) for column in table.columns]).tobytes())
        return digest.hexdigest()


class ParquetReader(_TypedReader):
    """A Parquet file, streamed."""

    def __init__(self, path: Path) -> None:
        from pyarrow import parquet

        self.path, self.label = path, str(path)
        try:
            self.headers = distinct_headers(parquet.read_schema(path).names)
        except (pa.ArrowException, OSError) as error:
            raise self._damaged(error) from None

    def _batches(self) -> Iterator[pa.RecordBatch]:
        from pyarrow import parquet

        try:
            with parquet.ParquetFile(self.path, pre_buffer=False) as file:
                yield from file.iter_batches(_CHUNK_ROWS)
        except (pa.ArrowException, OSError) as error:
            raise self._damaged(error) from None

    def _damaged(self, error: Exception) -> SamefirmError:
        return SamefirmError(f"{self.label} cannot be read as Parquet. Export it again. ({error})")

    def digest(self) -> str:
        return file_digest(self.path)


def read_frame(label: str, frame: Any) -> MemoryReader:
    """An Arrow, pandas or Polars table."""
    if hasattr(frame, "iloc") and hasattr(frame, "columns"):
        # A named index is a column that was set aside, and usually the id.
        if any(name is not None and name not in frame.columns for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        table = pa.table([_from_pandas(column) for _, column in frame.items()], [str(name) for name in frame.columns])
        return MemoryReader(label, table)
    try:
        return MemoryReader(label, frame.to_arrow() if hasattr(frame, "to_arrow") else pa.table(frame))
    except (TypeError, ValueError, AttributeError):
        raise SamefirmError(
            f"{label} must be a path, or an Arrow, pandas or Polars table, not this {type(frame).__name__}."
        ) from None


def _from_pandas(column: Any) -> pa.Array:
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError):  # numbers and text in one column
        return pa.array(column.astype("string"), from_pandas=True)


def read_workbook(path: Path, sheet: str | int | None, expected: Collection[str]) -> MemoryReader:
    """One sheet of a workbook: the one asked for, else the first that has known headers."""
    import fastexcel

    try:
        book = fastexcel.read_excel(path)
        names = book.sheet_names if sheet is None else [_sheet_name(path, book.sheet_names, str(sheet))]
        found = []
        for name in names:
            loaded = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
            cells = pa.table(loaded.to_arrow())
            top = list(zip(*(as_text(column[:TOP_ROWS]).to_pylist() for column in cells.columns), strict=True))
            if top:
                header, score = find_header(top, expected)
                visible = loaded.visible == "visible"
                found.append(((visible, score), name, header, cells[header + 1 :].rename_columns([*top[header]])))
                if visible and score > 1:
                    break
    except fastexcel.FastExcelError as error:
        cause = str(error).splitlines()[0]
        raise SamefirmError(
            f"{path} cannot be read as a workbook. Save it again, with no password. ({cause})"
        ) from None
    if not found:
        raise SamefirmError(f"{path} has nothing on {' or '.join(names)}. It needs at least a row of headers.")
    _, name, header, table = max(found, key=lambda candidate: candidate[0])
    remarks = [f"sheet {name}"] * (len(book.sheet_names) > 1) + [f"headers in row {header + 1}"] * (header > 0)
    return MemoryReader(str(path), table, ", ".join(remarks), first_row=header + 2)


def _sheet_name(path: Path, names: list[str], wanted: str) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    name = (by_number | {name.strip().casefold(): name for name in names}).get(wanted.strip().casefold())
    if name is None:
        raise SamefirmError(
            f"{path} has no sheet {wanted} (found: {', '.join(names)}). Choose one with --sheet {path.name}:SHEET."
        )
    return name
