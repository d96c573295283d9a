"""Reads a sheet of a workbook, or all the sheets that hold the list."""

import re
from collections.abc import Collection
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from samefirm.errors import SamefirmError
from samefirm.tables.cell_formats import as_shown, is_xls, xls_as_shown
from samefirm.tables.false_headers import first_cells
from samefirm.tables.header_rows import TOP_ROWS, find_header
from samefirm.tables.header_words import name_header
from samefirm.tables.headers import header_key, meanings_of
from samefirm.tables.merged_cells import Merge, filled_down, merges_in
from samefirm.tables.name_column import firms_column
from samefirm.tables.readers import MemoryReader, Reader, StackedReader
from samefirm.tables.sheet_columns import SheetColumn, sheet_table

ENDINGS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
ALL_SHEETS = "*"


class _Sheet(NamedTuple):
    name: str
    reader: MemoryReader
    visible: bool
    score: int
    expected: int  # how many of its headers the caller expected
    name_headers: frozenset[str]  # the keys of those that may name a business


def read_workbook(path: Path, sheet: str | int | None, expected: Collection[str], is_list: bool) -> Reader:
    """Read the sheet asked for, or else the only one that could be meant. `is_list` says that it holds businesses."""
    import fastexcel

    try:
        book = fastexcel.read_excel(as_shown(path))
        names = book.sheet_names if sheet in (None, ALL_SHEETS) else [_sheet_name(path, book.sheet_names, str(sheet))]
        sheets = [found for name in names if (found := _load(path, book, name, expected))]
    except fastexcel.FastExcelError as error:
        raise _unreadable(path, str(error).splitlines()[0]) from None
    if not sheets:
        raise SamefirmError(f"{path} has nothing on {' or '.join(names)}. It needs at least a row of headers.")
    shown = [found for found in sheets if found.visible] or sheets
    lists = [found for found in shown if is_list and len(found.reader.table) and (found.name_headers or found.expected)]
    if is_list and not lists and len(shown) > 1:  # The values alone may give a name column.
        lists = [found for found in shown if firms_column(first_cells(found.reader))]
    if len(lists) < 2:
        return max(lists or shown, key=lambda found: (found.expected, found.score)).reader
    alike = bool(frozenset.intersection(*(found.name_headers for found in lists))) or all(one.expected for one in lists)
    if sheet == ALL_SHEETS and alike:
        parts = [(f"sheet {found.name}", found.reader, {"sheet": found.name}) for found in lists]
        return StackedReader(str(path), parts, f"sheets {', '.join(found.name for found in lists)}")
    inputs = " ".join(f'"{path}#{found.name}"' for found in lists)
    raise SamefirmError(
        f"{path} has several sheets that could be the list: {', '.join(found.name for found in lists)}. "
        f'Choose one, as in --sheet "{max(lists, key=lambda found: found.score).name}", '
        + ("read them all as one list with --sheet '*', " if alike else "")
        + f"or give each as an input of its own: {inputs}."
    )


def _unreadable(path: Path, cause: str) -> SamefirmError:
    """Say why a workbook cannot be read. Business systems often give a web page or a text file a workbook's ending."""
    with path.open("rb") as file:
        start = file.read(4096)
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").lower()
    if is_xls(path):  # A workbook with a password has the same wrapping.
        fault = f"may have a password. Save it again, with none. ({cause})"
    elif not text:
        fault = "is empty. Export it again."
    elif start.startswith(b"PK\x03\x04") or re.search(rb"[\x01-\x08]{2}", text):
        fault = f"is damaged or of another format. Export it again. ({cause})"
    elif text.startswith((b"<", b"mime-version")):
        kind = "HTML" if re.search(rb"<html|<table|^mime", text) and b"<workbook" not in text else "XML"
        fault = f"is {kind}. Open it in a spreadsheet, and save it as .xlsx or CSV."
    else:
        fault = f"is a text file. Rename it to {path.stem}.txt, and give that."
    return SamefirmError(f"{path} cannot be read as a workbook: it {fault}")


def _load(path: Path, book: Any, name: str, expected: Collection[str]) -> _Sheet | None:
    load = partial(book.load_sheet, name, header_row=None, skip_rows=0)
    loaded = load(dtypes="string")
    if not (cells := pa.table(loaded.to_arrow())).num_columns:
        return None
    first_column = loaded.selected_columns[0].absolute_index
    cells = xls_as_shown(path, name, cells, first_column) if is_xls(path) else cells
    # Read as truth values, only numbers are not null. That takes a second pass, which few sheets need.
    truths = cache(lambda: load(dtypes="boolean").to_arrow())
    columns = [SheetColumn.of(cells[at], partial(lambda at: truths()[at], at)) for at in range(cells.num_columns)]
    top = list(zip(*(column.text[:TOP_ROWS].to_pylist() for column in columns), strict=True))
    if not top:
        return None
    header = find_header(top, expected)
    rows = f"rows {header.first + 1} and {header.last + 1}" if header.first < header.last else f"row {header.last + 1}"
    remarks = [f"sheet {name}"] * (len(book.sheet_names) > 1) + [f"headers in {rows}"] * (header.last > 0)
    first_row, describing = header.last + 1, _describing(header.cells, expected)
    table = sheet_table(columns, header.cells, first_row, describing, remarks)
    merges = (Merge(at - first_column, start - first_row, end - first_row) for at, start, end in merges_in(path, name))
    table = filled_down(table, merges, describing)
    return _Sheet(
        name,
        MemoryReader(str(path), table, ", ".join(remarks), first_row=header.last + 2),
        loaded.visible == "visible",
        header.score,
        sum(header_key(cell) in expected for cell in header.cells),
        frozenset(map(header_key, _name_headers(header.cells))),
    )


def _name_headers(headers: list[str]) -> list[str]:
    usual = [header for header, meaning in meanings_of(headers).items() if meaning.kind == "name"]
    return usual + [header for header in headers if (worded := name_header(header)) and worded.is_sure]


def _describing(headers: list[str], expected: Collection[str]) -> list[int]:
    """Return the columns that may take a role, and so hold no money. VAT heads amounts as often as tax numbers."""
    keys = ({header_key(header) for header in meanings_of(headers)} - {"vat"}).union(expected)
    return [at for at, header in enumerate(headers) if header_key(header) in keys]


def _sheet_name(path: Path, names: list[str], wanted: str) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    name = (by_number | {name.strip().casefold(): name for name in names}).get(wanted.strip().casefold())
    if name is None:
        raise SamefirmError(
            f"{path} has no sheet {wanted} (found: {', '.join(names)}). Choose one with --sheet {path.name}:SHEET."
        )
    return name
