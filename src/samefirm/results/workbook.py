"""Writes results.xlsx."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import partial
from itertools import repeat, takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import wrap
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.answers.accounts import masked, masked_column
from samefirm.answers.files import QUEUE_SHEET
from samefirm.arrays.memory import collector_paused
from samefirm.progress import announce
from samefirm.report import Figures, Heading, Lead, Notes, Section, Table
from samefirm.report.sections import Value
from samefirm.results.lists import GivenList, in_front
from samefirm.tables.text import as_text, lengths, one_chunk

MOST_ROWS, MOST_COLUMNS, LONGEST_CELL = 1_048_575, 16_384, 32_767  # Excel's limits, below a row of headers
QUICK_ROWS = 5_000  # A longer list's workbook takes most of a run's time, so the pages make it only when it is wanted.
_ROWS_AT_ONCE, _ROWS_MEASURED = 4_096, 500
_MOST_CELLS_HELD = 3_000_000  # at about 130 bytes each
_BLUE, _YELLOW, _GREY = "#1f3a68", "#fff6d6", "#626c7c"
_HEADER = {"bold": True, "font_color": "white", "bg_color": _BLUE}
_SUMMARY_WIDTHS, _LINE_LENGTH = (46, 46, 34, 12, 18), 150  # in characters
_LINE_POINTS, _MOST_POINTS = 15, 409  # of a row's height
# Once its cell is edited, a spreadsheet may take such text for a number, a date or a formula.
_NOT_ONLY_WORDS = r"(?im)^[^\pL]|^(true|false)$|^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\pL*\W*\d"


@collector_paused()
def write_workbook(path: Path, summary: Sequence[Section], sheets: Mapping[str, pa.Table]) -> None:
    """Write a workbook in which text stays text, whatever it looks like, and numbers are numbers."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    # Holding all cells is quicker and gives a smaller file. Otherwise rows wait in files beside the workbook.
    done, cells = 0, sum(len(table) * table.num_columns for table in sheets.values())
    options = {"constant_memory": cells > _MOST_CELLS_HELD, "use_zip64": True}  # The latter only where it is needed.
    try:
        with TemporaryDirectory(dir=path.parent) as scratch, Workbook(path, options | {"tmpdir": scratch}) as book:
            _write_summary(book, summary)
            for name, table in sheets.items():
                table = _names_first(table) if name == QUEUE_SHEET else table
                sheet = book.add_worksheet(name)
                styles = _lay_out(book, sheet, table)
                for start in range(0, len(table), _ROWS_AT_ONCE):
                    announce("workbook", done / cells)
                    _write_rows(sheet, start + 1, some := table[start : start + _ROWS_AT_ONCE], styles)
                    done += len(some) * some.num_columns
    except FileCreateError as error:
        raise error.args[0] from None  # This is the OSError, which tells a full disk from a forbidden one.


def without_accounts(sheets: Mapping[str, pa.Table], lists: Sequence[GivenList]) -> dict[str, pa.Table]:
    """Keep only the end of each bank account. The queue has no more than that already."""
    accounts = {header.rstrip("_") for own in lists for header in own.roles.get("bank", ())}
    return {name: table if name == QUEUE_SHEET else _masked_table(table, accounts) for name, table in sheets.items()}


def _masked_table(table: pa.Table, accounts: Collection[str]) -> pa.Table:
    columns = [
        values
        if _is_number(values.type)
        else masked_column("bank" if header.rstrip("_") in accounts else header, one_chunk(as_text(values)))
        for header, values in zip(table.column_names, table.columns, strict=True)
    ]
    return pa.table(columns, table.column_names)


def _names_first(queue: pa.Table) -> pa.Table:
    money = [header for header in queue.column_names if header.startswith("priority")]
    return in_front(queue, ["decision", "left_name", "right_name", *money, "score", "reason"])


Line = Sequence[tuple[Value, dict[str, Any]]]  # Each cell has a value and a style.


def _write_summary(book: Any, sections: Sequence[Section]) -> None:
    """Write the report's findings, which end at its first heading, and then its notes."""
    sheet = book.add_worksheet("summary")
    sheet.hide_gridlines(2)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    for at, width in enumerate(_SUMMARY_WIDTHS):
        sheet.set_column(at, at, width)
    sheet.set_column(len(_SUMMARY_WIDTHS), MOST_COLUMNS - 1, _SUMMARY_WIDTHS[-1])
    findings = takewhile(lambda section: not isinstance(section, Heading), sections)
    lines: list[Line] = []
    for section in sorted(findings, key=lambda section: isinstance(section, Notes)):
        title = {"bold": True, "font_size": 16 if isinstance(section, Lead) else 13, "font_color": _BLUE}
        if own := list(_lines_of(section)):
            lines += [[(section.title, title)], *own, []]
    for row, line in enumerate(lines):
        if (height := _height(line)) > 1:  # Not every spreadsheet makes room for wrapped text by itself.
            sheet.set_row(row, min(_LINE_POINTS * height, _MOST_POINTS))
        for at, (value, style) in enumerate(line):
            if isinstance(value, str | tuple):
                text = value if isinstance(value, str) else "\n".join(value)
                _write_text(sheet, row, at, masked("", text), book.add_format(style))
            else:
                cents = isinstance(value, Decimal) and value.as_tuple().exponent != 0
                sheet.write_number(row, at, value, book.add_format(style | {"num_format": "#,##0" + ".00" * cents}))


def _height(line: Line) -> int:
    """Count the lines of text that the cells need. Capitals are wider than the digits in which columns are measured."""
    heights = [1]
    for (value, style), width in zip(line, _SUMMARY_WIDTHS, strict=False):
        if style.get("text_wrap") and isinstance(value, str | tuple):
            texts = [value] if isinstance(value, str) else value
            heights.append(sum(len(wrap(text, width * 5 // 6)) for text in texts))
    return max(heights)


def _lines_of(section: Section) -> Iterator[Line]:
    match section:
        case Lead() | Notes():
            # A cell that wraps would be as narrow as the first column of the tables.
            yield from ([(part, {})] for line in section.lines for part in wrap(masked("", line), _LINE_LENGTH))
        case Figures():
            for name, number in section.values.items():
                yield [(name.capitalize() if name.islower() else name, {}), (number, {"align": "left"})]
        case Table() if section.rows:
            cut = f" These are the first {len(section.rows):,} of {section.total:,}."
            yield [((section.note + cut * (section.total > len(section.rows))).strip(), {"font_color": _GREY})]
            sides = ["left" if isinstance(value, str | tuple) else "right" for value in section.rows[0]]
            headers = (header * any(row[at] != "" for row in section.rows) for at, header in enumerate(section.header))
            yield [(header, _HEADER | {"align": side}) for header, side in zip(headers, sides, strict=True)]
            cell = {"text_wrap": True, "valign": "top", "bottom": 1, "bottom_color": "#e3e6eb"}
            yield from ([(value, cell) for value in row] for row in section.rows)


def _lay_out(book: Any, sheet: Any, table: pa.Table) -> list[Any]:
    """Write the headers, set up the columns, and return the style of each column's cells."""
    name, styles = sheet.get_name(), []
    for at, (header, values) in enumerate(zip(table.column_names, table.columns, strict=True)):
        is_answer = (name, header) == (QUEUE_SHEET, "decision")
        aligned = {"align": "right", "indent": 1} if _is_number(values.type) else {}  # clear of the filter's button
        style = {"num_format": _number_format(values.type)} | ({"bg_color": _YELLOW} if is_answer else {})
        _write_text(sheet, 0, at, header, book.add_format(aligned | _HEADER))
        styles.append(book.add_format(style))
        widest = np.quantile(np.append(lengths(as_text(values[:_ROWS_MEASURED])), 0), 0.97, method="higher")
        width = min(max(widest + (10 if pa.types.is_decimal(values.type) else 4), len(header) + 5), 45)
        sheet.set_column(at, at, width, options={"hidden": name == QUEUE_SHEET and header in ("pair", "format")})
        if is_answer:
            sheet.data_validation(1, at, max(len(table), 1), at, {"validate": "list", "source": ["same", "different"]})
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(table), table.num_columns - 1)
    sheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
    return styles


def _number_format(kind: pa.DataType) -> str:
    """Choose a column's number format.

    `_W` leaves a gap of that letter's width, which keeps a number clear of the next cell's text.
    """
    if pa.types.is_floating(kind) or (pa.types.is_decimal(kind) and kind.scale):
        return "#,##0.00_W"
    return "#,##0_W" if _is_number(kind) else "@"


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_decimal(kind) or pa.types.is_integer(kind) or pa.types.is_floating(kind)


def _write_rows(sheet: Any, first: int, table: pa.Table, styles: Sequence[Any]) -> None:
    """Write the cells. All that can be is decided for many at once, so the loop only calls XlsxWriter."""
    columns = map(partial(_cells, sheet), range(table.num_columns), table.columns, styles)
    for row, cells in enumerate(zip(*columns, strict=True), first):
        for write, at, cell, style in cells:
            if cell != "":
                write(row, at, cell, style)
            elif at == 0:  # The queue's answers go here, in cells that are coloured.
                sheet.write_blank(row, at, None, styles[at])


def _cells(sheet: Any, at: int, values: pa.ChunkedArray, style: Any) -> Iterator[tuple[Any, int, str | float, Any]]:
    """Give each value of a column its writer and its style. Plain words get no style, which is quicker.

    Numbers pass through their text, so that a 32-bit score of 0.95 does not become 0.949999988.
    """
    texts = as_text(values)
    cells = texts.to_numpy(zero_copy_only=False).tolist()
    if _is_number(values.type):
        return zip(repeat(sheet.write_number), repeat(at), (text and float(text) for text in cells), repeat(style))
    is_odd = lengths(texts).max() > LONGEST_CELL // 2 or pc.any(pc.starts_with(texts, "<r>")).as_py()
    styles = (style if own else None for own in np.asarray(pc.match_substring_regex(texts, _NOT_ONLY_WORDS)).tolist())
    return zip(repeat(partial(_write_text, sheet) if is_odd else sheet.write_string), repeat(at), cells, styles)


def _write_text(sheet: Any, row: int, column: int, text: str, style: Any) -> None:
    text = _cut(text) if 2 * len(text) > LONGEST_CELL else text
    if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take this for its own markup.
        sheet.write_rich_string(row, column, *text.partition("r"), *[style] * bool(style))
    else:
        sheet.write_string(row, column, text, style)


def _cut(cell: str) -> str:
    units = cell.encode("utf-16-le")
    return cell if len(units) <= 2 * LONGEST_CELL else units[: 2 * LONGEST_CELL - 2].decode("utf-16-le", "ignore") + "…"
