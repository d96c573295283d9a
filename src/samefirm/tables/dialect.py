"""Works out, from the top of a text file, how its fields are separated and where its header is."""

import csv
import io
import re
from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from samefirm.tables.header_rows import TOP_ROWS, find_header

# A file of one column gets a separator that text does not hold, so that "Fenn, Marsh" needs no quotes there.
NO_SEPARATOR = "\x1f"
_SEPARATORS = ",\t;|¦"
_EXCEL_HINT = re.compile(r'"?sep=([^\r\n"])"?[,;\t]*(?:\r\n|\r|\n)', re.IGNORECASE)


class Dialect(NamedTuple):
    """The shape of a text file."""

    separator: str
    header: list[str]
    header_line: int  # the last line of the header, from 1
    first_line: int  # and its first
    width: int  # fields in a row, which differs from the header's if only one of them ends in a separator


def find_dialect(top: str, expected: Collection[str]) -> Dialect:
    """Return the reading of `top` that gives the most known headers and, after that, the most even rows."""
    hint = _EXCEL_HINT.match(top)
    if hint:
        return _try(hint[1], "\n" + top[hint.end() :], expected)[1]
    dialect = max((_try(separator, top, expected) for separator in _SEPARATORS), key=lambda tried: tried[0])[1]
    return dialect if len(dialect.header) > 1 else dialect._replace(separator=NO_SEPARATOR, width=1)


def _try(separator: str, top: str, expected: Collection[str]) -> tuple[tuple[int, ...], Dialect]:
    reader = csv.reader(io.StringIO(top, newline=""), delimiter=separator)
    lines, rows = zip(*((reader.line_num, row) for row in islice(reader, TOP_ROWS)), strict=True)
    header, first, index, score = find_header(rows, expected)
    below = [row for row in rows[index + 1 :] if "".join(row).strip()]
    width = len(header)
    if len({len(row) for row in below}) == 1:
        shared = min(width, len(below[0]))
        # A single long row is more likely to hold a stray separator than to end in one.
        if not any("".join(row[shared:]).strip() for row in (header, *below)) and (len(below) > 1 or shared < width):
            width = len(below[0])
    even = sum(map(bool, header)) > 1 and 2 * sum(len(row) == width for row in below) > len(below)
    dialect = Dialect(separator, header[:width], lines[index], (0, *lines)[first] + 1, width)
    return (score, even, -lines[index], len(header)), dialect
