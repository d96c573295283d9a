"""Small pieces of the text that results print."""

from collections.abc import Iterable, Sequence


def counted(count: int, noun: str, plural: str = "") -> str:
    """
    >>> counted(1, "pair"), counted(1200, "company", "companies")
    ('1 pair', '1,200 companies')
    """
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def aligned(headers: Sequence[str], rows: Iterable[Sequence[str | int]]) -> str:
    """A plain table, with numbers to the right. Control characters in users' text never reach the terminal."""
    rows = list(rows)
    lines = [headers, *([f"{cell:,}" if isinstance(cell, int) else printable(cell) for cell in row] for row in rows)]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    pads = [str.rjust if isinstance(cell, int) else str.ljust for cell in (rows[0] if rows else headers)]
    return "\n".join(
        "  ".join(pad(cell, width) for pad, cell, width in zip(pads, line, widths, strict=True)).rstrip()
        for line in lines
    )


def printable(text: str) -> str:
    return text if text.isprintable() else "".join(letter if letter.isprintable() else " " for letter in text)
