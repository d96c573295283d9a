"""Gives the value of a cell that is merged over several rows to each of them. A workbook saves it only in the first."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa

from samefirm.tables.amounts import plain_numbers
from samefirm.tables.cell_formats import is_xls, open_xls
from samefirm.tables.set_aside import is_sum_label
from samefirm.tables.text import filled, one_chunk

_XLSX_MERGE = re.compile(rb'mergeCell ref="([A-Z]+\d+):([A-Z]+\d+)"')
_ODS_TALL = re.compile(rb'number-rows-spanned="(?!1")')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_LINK = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


class Merge(NamedTuple):
    """The first column of a merged cell, and its rows from `start` up to `end`. All count from 0."""

    column: int
    start: int
    end: int


def merges_in(path: Path, sheet: str) -> list[Merge]:
    """Return the merged cells of a sheet that are taller than one row."""
    if is_xls(path):
        with open_xls(path) as old:
            found = [Merge(column, start, end) for start, end, column, _ in old.sheet_by_name(sheet).merged_cells]
    else:
        with zipfile.ZipFile(path) as book:
            found = list(_in_ods(book, sheet) if "content.xml" in book.namelist() else _in_xlsx(book, sheet))
    return [merge for merge in found if merge.end > merge.start + 1]


def _in_xlsx(book: zipfile.ZipFile, sheet: str) -> Iterator[Merge]:
    from xlsxwriter.utility import xl_cell_to_rowcol

    if "xl/workbook.xml" not in book.namelist():  # An .xlsb has binary parts.
        return
    sheets, links = (
        ElementTree.fromstring(book.read(f"xl/{name}")) for name in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    own = {one.get(_LINK) for one in sheets.iterfind("{*}sheets/{*}sheet") if one.get("name") == sheet}
    parts = {f"xl/{link.get('Target', '').lstrip('/').removeprefix('xl/')}" for link in links if link.get("Id") in own}
    for part in parts.intersection(book.namelist()):
        for corners in _XLSX_MERGE.findall(book.read(part)):
            (start, column), (last, _) = (xl_cell_to_rowcol(corner.decode()) for corner in corners)
            yield Merge(column, start, last + 1)


def _in_ods(book: zipfile.ZipFile, sheet: str) -> Iterator[Merge]:
    if not _ODS_TALL.search(content := book.read("content.xml")):
        return
    (table,) = (one for one in ElementTree.fromstring(content).iter(f"{_ODS}table") if one.get(f"{_ODS}name") == sheet)
    start = 0
    for row in table.iter(f"{_ODS}table-row"):
        column = 0
        for cell in row:
            yield Merge(column, start, start + int(cell.get(f"{_ODS}number-rows-spanned", 1)))
            column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
        start += int(row.get(f"{_ODS}number-rows-repeated", 1))


def filled_down(table: pa.Table, merges: Iterable[Merge], describing: Collection[int]) -> pa.Table:
    """Repeat each merged cell in its other rows, unless those are empty or subtotals.

    An amount counts once, so a number is repeated only in the `describing` columns, such as that of the ids.
    """
    by_column = defaultdict(list)
    for merge in merges:
        if 0 <= merge.column < table.num_columns and 0 <= merge.start < len(table):
            by_column[merge.column].append(merge)
    if not by_column:
        return table
    is_line = np.any(list(map(filled, table.columns)), axis=0)
    for column in table.columns:
        encoded = one_chunk(column).dictionary_encode()
        is_line &= ~np.array(list(map(is_sum_label, encoded.dictionary.to_pylist())))[encoded.indices]
    for at, own in by_column.items():
        cells, rows = one_chunk(table[at]), np.arange(len(table))
        repeats = np.asarray(plain_numbers(cells).text.is_null()) | (at in describing)
        for _, start, end in own:
            rows[start:end] = np.where(is_line[start:end] & repeats[start], start, rows[start:end])
        table = table.set_column(at, table.column_names[at], cells.take(rows))
    return table
