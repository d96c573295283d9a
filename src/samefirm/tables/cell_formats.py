"""Finds what the workbook reader would lose: the zeros or currency of a number's format, and unsaved formulas.

Libraries that know formats read a sheet twenty times slower. So those few cells are rewritten as text in a copy of the
workbook in memory, and the fast reader reads that.
"""

import io
import operator
import re
import zipfile
import zlib
from decimal import Decimal
from functools import lru_cache, partial
from html import escape
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import pyarrow as pa

from samefirm.errors import SamefirmError
from samefirm.tables.currencies import currency_in_format, currency_of, is_currency

UNSAVED = "#NO SAVED VALUE"  # stands in the cell of such a formula
IN_CURRENCY = "\ufdd0"  # stands between a number and its format's currency. Unicode keeps it for such inner uses.

_XLSX_FORMULA = re.compile(rb"<c ([^>]*)>(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)(?:<v ?/>|<v>(0?)</v>)?</c>")
_XLSX_RESULT = re.compile(rb"(?:</f>|<f [^>]*/>)<v>(?!0?<)")
_XLSX_NUMBER = (
    rb'<c ([^>]*\bs="(%s)"[^>]*)>(?:<f[^>]*/>|<f[^>]*>[^<]*</f>)?<v>(-?\d+(?:\.\d+)?(?:[eE][-+]?\d\d?)?)</v></c>'
)
_ODS_FORMULA = re.compile(rb"(<table:table-cell (?![^>]*value-type=)[^>]*table:formula=[^>]*?) ?/>")
_ODS_NUMBER = re.compile(rb'office:value-type="float" office:value="\d+"([^>]*>\s*<text:p>[A-Z-]*0\d[\d -]*<)')
_ODS_AMOUNT = re.compile(
    rb'office:value-type="(?:float|currency)"(?: office:currency="(\w+)")? office:value="([^"]+)"([^>]*>\s*<text:p>)'
    rb"([-(]?([^\d<]*)\d[\d.,\' ]*([^<]*))(?=</text:p>)"
)
# A workbook spells these formats out if they show another sign.
_BUILT_IN = dict.fromkeys(("5", "6", "7", "8", "42", "44"), "$0")
_CONDITION = re.compile(r"\[([<>=]+)(-?\d+(?:\.\d+)?)\]")
_TESTS = {"<": operator.lt, "<=": operator.le, "=": operator.eq, "<>": operator.ne, ">=": operator.ge, ">": operator.gt}
_LITERAL = r'"[^"<&]*"|\\[^<&]|[- ]'


def as_shown(path: Path) -> bytes:
    """Return the workbook itself if it has no such cells, else the copy. Given bytes, the reader ignores its ending."""
    try:
        with zipfile.ZipFile(path) as book:
            parts = {name: book.read(name) for name in book.namelist() if name.endswith(("xml", "rels", "mimetype"))}
        changed = _ods(parts) if "content.xml" in parts else _xlsx(parts)
    except (zipfile.BadZipFile, zlib.error, ElementTree.ParseError):
        return path.read_bytes()  # The reader takes the old binary format, and names any damage.
    if all(parts[name] == content for name, content in changed.items()):
        return path.read_bytes()
    copy = io.BytesIO()
    with zipfile.ZipFile(copy, "w") as book:
        for name, content in (parts | changed).items():
            book.writestr(name, content)
    return copy.getvalue()


def is_xls(path: Path) -> bool:
    """Say whether a workbook has the old binary format, whatever its ending."""
    with path.open("rb") as file:
        return file.read(4) == b"\xd0\xcf\x11\xe0"


def open_xls(path: Path) -> Any:
    """Open a workbook of the old binary format with the library that knows its formats."""
    import xlrd

    try:
        return xlrd.open_workbook(path, io.StringIO(), formatting_info=True, on_demand=True)
    except (xlrd.XLRDError, xlrd.compdoc.CompDocError) as error:
        raise SamefirmError(f"{path} cannot be read as a workbook. Save it again as xlsx. ({error})") from None


def xls_as_shown(path: Path, name: str, cells: pa.Table, first_column: int) -> pa.Table:
    """Apply the formats to a sheet of the old binary format, which cannot be rewritten."""
    import xlrd

    with open_xls(path) as book:
        codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
        styles = {number for number, code in enumerate(codes) if _adds_meaning(code)}
        if not styles:
            return cells
        sheet = book.sheet_by_name(name)
    columns = [column.to_pylist() for column in cells.columns]
    for at, column in enumerate(columns, first_column):
        for row, cell in enumerate(sheet.col(at)):
            if cell.ctype == xlrd.XL_CELL_NUMBER and cell.xf_index in styles:
                column[row] = _shown(cell.value, codes[cell.xf_index]) or column[row]
    return pa.table([pa.array(column, pa.string()) for column in columns], cells.column_names)


def _ods(parts: dict[str, bytes]) -> dict[str, bytes]:
    """Rewrite the parts of an OpenDocument file, in which each cell carries the text that it shows."""
    unsaved = rb'\1 office:value-type="string"><text:p>%s</text:p></table:table-cell>' % UNSAVED.encode()
    content = _ODS_AMOUNT.sub(_ods_amount, _ODS_FORMULA.sub(unsaved, parts["content.xml"]))
    return {"content.xml": _ODS_NUMBER.sub(rb'office:value-type="string"\1', content)}


def _ods_amount(cell: re.Match[bytes]) -> bytes:
    code, value, opening, _, before, after = cell.groups(b"")
    sign = (code or before + after).decode().strip("()- ")
    if not (sign and is_currency(sign)) or re.fullmatch(rb"[A-Z-]*0\d[\d -]*", cell[4]):
        return cell[0]
    return b'office:value-type="string"' + opening + _amount(float(value), currency_of(sign)).encode()


def _xlsx(parts: dict[str, bytes]) -> dict[str, bytes]:
    formats = _telling_formats(parts["xl/styles.xml"]) if "xl/styles.xml" in parts else {}
    sheets = {name: content for name, content in parts.items() if re.fullmatch(r"xl/worksheets/[^/]*\.xml", name)}
    with_formulas = [name for name, content in sheets.items() if b"</f>" in content]
    # Some programs save 0 for every formula, and ask the spreadsheet to work them out when it opens the file.
    zero_is_unsaved = b'fullCalcOnLoad="1"' in parts.get("xl/workbook.xml", b"")
    zero_is_unsaved &= not any(_XLSX_RESULT.search(sheets[name]) for name in with_formulas)
    for name in with_formulas:
        sheets[name] = _XLSX_FORMULA.sub(partial(_formula_cell, zero_is_unsaved), sheets[name])
    if formats:
        numbers = re.compile(_XLSX_NUMBER % b"|".join(formats))
        sheets = {name: numbers.sub(partial(_number_cell, formats), content) for name, content in sheets.items()}
    return sheets


def _formula_cell(zero_is_unsaved: bool, cell: re.Match[bytes]) -> bytes:
    saved = not zero_is_unsaved if cell[2] else b't="str"' in cell[1] and b"<v" in cell[0]
    return cell[0] if saved else _text_cell(cell[1], UNSAVED)


def _number_cell(formats: dict[bytes, str], cell: re.Match[bytes]) -> bytes:
    is_number = b't="' not in cell[1] or b't="n"' in cell[1]
    text = _shown(Decimal(cell[3].decode()), formats[cell[2]]) if is_number else ""
    return _text_cell(cell[1], text) if text else cell[0]


def _text_cell(attributes: bytes, text: str) -> bytes:
    attributes = re.sub(rb'\bt="\w+"', b"", attributes)
    return b'<c %s t="inlineStr"><is><t>%s</t></is></c>' % (attributes, escape(text, quote=False).encode())


def _telling_formats(styles: bytes) -> dict[bytes, str]:
    """Return the format of each style that adds zeros or a currency, by the style's number."""
    root = ElementTree.fromstring(styles)
    own = {format.get("numFmtId", ""): format.get("formatCode", "") for format in root.iterfind("{*}numFmts/{*}numFmt")}
    codes = [(_BUILT_IN | own).get(style.get("numFmtId", ""), "") for style in root.iterfind("{*}cellXfs/{*}xf")]
    return {str(number).encode(): code for number, code in enumerate(codes) if _adds_meaning(code)}


def _adds_meaning(code: str) -> bool:
    return any(section.layout or section.currency for section in _sections(code))


class _FormatSection(NamedTuple):
    """The part of a number format that holds for some numbers."""

    condition: re.Match[str] | None
    layout: list[str | None]  # of a format that pads with zeros: its fixed texts, with None for each digit
    currency: str


@lru_cache(1024)
def _sections(code: str) -> list[_FormatSection]:
    parts = re.findall(r'(?:"[^"]*"|\\.|[^;])+', code)
    currencies = list(map(currency_in_format, parts))
    usual = next(filter(None, currencies), "")
    return [
        _FormatSection(_CONDITION.search(part), _layout_of(part), currency or usual)
        for part, currency in zip(parts, currencies, strict=True)
    ]


def _shown(number: float | Decimal, code: str) -> str:
    r"""Return a number with the zeros or the currency of its format, or "" if that adds neither.

    >>> _shown(42, r'"V"00\-00'), _shown(2134, "[$-407]00000"), _shown(21341234, r"[<=99999]00000;00000\-0000")
    ('V00-42', '02134', '02134-1234')
    """
    for condition, layout, currency in _sections(code):
        if not condition or _TESTS.get(condition[1], operator.eq)(number, float(condition[2])):
            if layout and number == int(number) >= 0:
                return _padded(f"{number:.0f}", layout)
            return _amount(float(number), currency) if currency else ""
    return ""


def _amount(number: float, currency: str) -> str:
    """Write a number with its currency, to the 15 digits that a spreadsheet's number has."""
    return f"{Decimal(f'{round(number, 9):.15g}'):f}{IN_CURRENCY}{currency}"


def _layout_of(section: str) -> list[str | None]:
    """Read the layout of a number format's section.

    Colours, conditions and locales stand in brackets, and show nothing.
    """
    section = re.sub(r"\[(?:[^$\]][^\]]*|\$-[^\]]*)\]", "", section)
    if not re.fullmatch(rf"(?:0|{_LITERAL})+", section):
        return []
    layout = [None if piece == "0" else piece.strip('"\\') for piece in re.findall(rf"0|{_LITERAL}", section)]
    return layout if layout.count(None) > 1 else []


def _padded(digits: str, layout: list[str | None]) -> str:
    digits = digits.zfill(layout.count(None))
    surplus = len(digits) - layout.count(None)
    places = iter([digits[: surplus + 1], *digits[surplus + 1 :]])
    return "".join(next(places) if piece is None else piece for piece in layout)
