"""Finds the header among the top rows of a table. It may lie below a title, and may take two rows."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import zip_longest
from typing import NamedTuple

from samefirm.tables.header_words import name_header, says_name
from samefirm.tables.headers import header_key, meaning_of, meanings_of

TOP_ROWS = 100


class Header(NamedTuple):
    """A table's header, and the indexes of its rows."""

    cells: list[str]
    first: int
    last: int
    score: int  # how much it looks like one


def find_header(rows: Sequence[Sequence[str]], expected: Collection[str]) -> Header:
    """Find a table's header. `expected` holds the keys of headers that the caller knows of."""
    best = one_row = _best_row(rows, expected)
    for first in range(max(one_row.first - 1, 0), min(one_row.first + 1, len(rows) - 1)):
        upper, lower = rows[first], rows[first + 1]
        if _filled(upper) > 1 or (_filled(upper) and not upper[0].strip()):
            cells = _joined(upper, lower, expected)
            both = Header(cells, first, first + 1, _score(cells, expected))
            # A row above is otherwise a title, but a row below is otherwise a business.
            if first == one_row.first:
                best = both if _continues(upper, lower, both, best, expected) else best
            elif (both.score, len(set(cells) - {""})) > (best.score, len(set(lower) - {""})):
                best = both
    return best


def _best_row(rows: Sequence[Sequence[str]], expected: Collection[str]) -> Header:
    """Choose the header. A row can be it only if it is fuller than every row above, or follows a short title.

    So a firm named "Company" does not cost the rows before it.
    """
    filled = list(map(_filled, rows))
    best, best_score, fullest, rows_above = None, 0, 0, 0
    for index, row in enumerate(rows):
        if filled[index] > fullest or (filled[index] == fullest > 0 and rows_above <= 3 and not best_score):
            score = _score(row, expected)
            if score > best_score or (score == best_score > 0 and fullest == 1):
                best, best_score = index, score
        fullest = max(fullest, filled[index])
        rows_above += filled[index] > 0
    if best is None:
        best = next((index for index, count in enumerate(filled) if 2 * count > fullest), 0)
    return Header(list(rows[best]), best, best, best_score)


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _score(cells: Sequence[str], expected: Collection[str]) -> int:
    known = meanings_of(cells)
    return sum(2 if header_key(cell) in expected else cell in known or _says_name(cell) for cell in set(cells))


def _says_name(cell: str) -> bool:
    """Say whether a cell's words make it the header of names, and could not be a value such as Contractor."""
    worded = name_header(cell)
    return worded is not None and worded.is_sure and says_name(cell)


def _joined(upper: Sequence[str], lower: Sequence[str], expected: Collection[str]) -> list[str]:
    """Join two rows into one header. A cell that is merged over several columns is saved in the first of them."""
    copies = Counter(map(header_key, lower))
    cells, group = [], ""
    for above, below in zip_longest(map(str.strip, upper), map(str.strip, lower), fillvalue=""):
        group = above or (group if below else "")
        whole = f"{group} {below}".strip()
        alone = [cell for cell in (above, below) if copies[header_key(below)] == 1]
        # Address over Street means the street, but STRAS over Street says the same twice.
        if not (alone and (meaning := meaning_of(above)) and meaning.kind == getattr(meaning_of(below), "kind", "")):
            alone.reverse()
        known = (cell for cell in (whole, *alone) if header_key(cell) in expected or meaning_of(cell))
        cells.append(next(known, whole if above or not alone else below))
    return cells


def _continues(upper: Sequence[str], lower: Sequence[str], both: Header, best: Header, keys: Collection[str]) -> bool:
    """Say whether a row goes on with the header above it.

    It does if at least two of its cells, and half of them, read as headers.
    """
    if both.score < best.score or any(re.fullmatch(r"[\d\W]*\d[\d\W]*", cell) for cell in lower):
        return False
    known = meanings_of(both.cells)
    telling = sum(
        bool(meaning_of(below))
        or (bool(below.strip()) and cell != above.strip() and (cell in known or header_key(cell) in keys))
        for above, below, cell in zip_longest(upper, lower, both.cells, fillvalue="")
    )
    return telling >= max(2, _filled(lower) / 2)
