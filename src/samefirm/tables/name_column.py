"""Chooses the column that holds the businesses' names. Headers give the candidates, and values decide.

Where no header helps, values that leave no doubt are enough.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from samefirm.errors import SamefirmError
from samefirm.tables.header_words import (
    is_about_others,
    is_partner,
    name_header,
    names_a_business,
    says_name,
    vocabulary,
)
from samefirm.tables.headers import Meaning, header_key, meanings_of
from samefirm.tables.roles import OTHER_NAMES, option

Cells = Mapping[str, Sequence[str]]  # the first rows, by header

_CELLS_READ = 200  # distinct ones, of each column
_LONGEST_NAME = 120
_NO_NAME = re.compile(r"[\W\d_]*|\w{0,6}[-_]?\d{3,}[\w.-]*|.*://.*|\S+@\S+|(?i:n/?a|null|none|nan|true|false|yes|no)")
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"[^\W\d_]{2,}")
_FIRMS = 0.2  # Of real lists of firms, at least this share of the names have a word such as Ltd or Club.
_FEWER = 5  # times as many distinct values, and the column with fewer describes the list more than its rows
_ROWS_TO_TELL = 20
_CLEARLY = 1.5  # times as like firms' names
_PLAINLY = 3  # times as like them, and no header is needed


class Content(NamedTuple):
    """What a column's first rows hold."""

    filled: float  # the share of the rows whose cell could be a name
    distinct: int
    firms: float  # the share of the distinct values that have a firm's word
    people: float  # and of those that start like Mr or Ms

    @property
    def holds_firms(self) -> bool:
        return self.firms >= _FIRMS and self.filled >= 0.5


class NameColumn(NamedTuple):
    """A column that may hold the names. Of two, the one with the lower rank has the better header."""

    rank: tuple[int, ...]
    header: str
    is_sure: bool  # whether its header alone says that it holds businesses
    content: Content


def content_of(cells: Sequence[str]) -> Content:
    names = {cell for cell in set(cells) if _may_be_name(cell)}
    some = sorted(names)[:: len(names) // _CELLS_READ + 1]
    filled = sum(cell in names for cell in cells) / max(len(cells), 1)
    firms, people = (sum(map(test, some)) / max(len(some), 1) for test in (_has_firm_word, _is_titled))
    return Content(filled, len(names), firms, people)


def _may_be_name(cell: str) -> bool:
    if len(cell) > _LONGEST_NAME or _NO_NAME.fullmatch(cell):
        return False
    # A date or a code is over a third digits. So may a name be that follows its tax number, but it has more words.
    return len(_DIGIT.findall(cell)) <= max(len(cell) / 3, 3) or len(_WORD.findall(cell)) > 1


def _is_titled(name: str) -> bool:
    return header_key(name.partition(" ")[0]) in vocabulary("person")


def _has_firm_word(name: str) -> bool:
    words = list(map(header_key, re.split(r"[\s,()-]+", name)))
    return (len(words) > 1 and not vocabulary("value").isdisjoint(words)) or any(
        word in key for key in words if not key.isascii() for word in _unspaced_firm_words()
    )


@cache
def _unspaced_firm_words() -> list[str]:
    return [word for word in vocabulary("value") if word >= "\u1100"]


def choose_name(label: str, meanings: Mapping[str, Meaning], cells: Cells) -> list[str]:
    """Return the column of `cells` that holds the names, if there is one.

    A wrong guess here would spoil every result, so a tie is an error.
    """
    aliases = [cells[header] for header in cells if header in meanings and meanings[header].hint in OTHER_NAMES]
    likeliest = cache(lambda: likeliest_name(cells))
    found = (_candidate(header, meanings.get(header), cells[header], aliases, likeliest) for header in cells)
    candidates = sorted(filter(None, found), key=lambda one: one.rank)
    left = [one for one in candidates if not any(_outdoes(other, one) for other in candidates)] or candidates
    best = [one for one in left if one.rank == left[0].rank]
    best = _peers(best[0], meanings, cells) + best if len(best) == 1 else best
    if len(best) > 1:
        proposed = max(best, key=lambda one: _likeness(one.content)).header
        raise SamefirmError(
            f"{label} has several columns that could be the name: {' and '.join(one.header for one in best)}. "
            f"Choose one with --column {option('name', proposed)}."
        )
    likelier = _likelier_than(best[0], cells) if best else None
    is_open = not best or (likelier and not any(one.is_sure or one.header in meanings for one in candidates))
    if is_open and (plain := _plain_name(meanings, cells)):
        return [plain]
    if likelier:
        raise SamefirmError(
            f"{label}: the column {likelier} looks more like firms' names than {best[0].header} does. "
            f"Choose one, as in --column {option('name', likelier)}."
        )
    return [one.header for one in best]


def _peers(best: NameColumn, meanings: Mapping[str, Meaning], cells: Cells) -> list[NameColumn]:
    """List the columns whose headers say as little as the winner's, and that lost only for want of firms' words.

    Brands have no such words, so where the winner has few, one with more values may well be what the list is about.
    """
    if best.is_sure or best.header in meanings or is_partner(best.header) or best.content.firms >= 0.5:
        return []
    alike = (header for header in cells if header not in meanings and name_header(header) == best.rank[1:])
    peers = (best._replace(header=header, content=content_of(cells[header])) for header in alike)
    return [peer for peer in peers if peer.content.distinct > best.content.distinct]


def name_note(header: str, cells: Cells) -> str:
    """Return what the user should know of a name column that was not their choice, if anything."""
    meanings = meanings_of(list(cells))
    if header not in meanings and not ((worded := name_header(header)) and worded.is_sure):
        return (
            f"no header is known as the name's, so {header} was taken, whose values look most like firms' names. "
            "If that is wrong, give --column name=HEADER."
        )
    if names_a_business(header) or (own := content_of(cells[header])).holds_firms:
        return ""
    # A plain Name may head people or products. It may also head shops, so it keeps its role.
    other = firms_column({one: cells[one] for one in cells if one not in meanings or meanings[one].hint == "trading"})
    if not other or _likeness(content_of(cells[other])) < _FEWER * _likeness(own) or own.distinct < _ROWS_TO_TELL:
        return ""
    return (
        f"{other} looks more like firms' names than {header}. If it is the name, give --column {option('name', other)}."
    )


def _likelier_than(best: NameColumn, cells: Cells) -> str | None:
    """Return a column that casts doubt on a nearly empty winner, or on one whose header has an unknown word."""
    if best.content.filled < 0.1:
        named = {header: own for header, own in cells.items() if name_header(header) and content_of(own).filled >= 0.5}
        return firms_column(cells) or likeliest_name(named)
    if best.is_sure or not best.rank[0] or not (other := firms_column(cells)):
        return None
    return other if _likeness(content_of(cells[other])) > _CLEARLY * _likeness(best.content) else None


def _candidate(
    header: str,
    usual: Meaning | None,
    cells: Sequence[str],
    aliases: list[Sequence[str]],
    likeliest: Callable[[], str | None],
) -> NameColumn | None:
    if usual:
        is_sure = names_a_business(header) or usual.hint in OTHER_NAMES or usual.rank < 0
        if is_sure and usual.hint not in OTHER_NAMES:
            # A row whose name is blank goes by its alias, so such a column's gaps cost nothing.
            cells = [next(filter(None, row), "") for row in zip(cells, *aliases, strict=True)]
        return NameColumn((0, *usual[1:4]), header, is_sure, content_of(cells)) if usual.kind == "name" else None
    if not (worded := name_header(header)):
        return None
    content = content_of(cells)
    if worded.is_sure:
        is_borne_out = content.filled > 0 or not cells
    elif is_partner(header):  # Public bodies, and firms of some countries, have no word that we know.
        is_borne_out = content.holds_firms or (content.distinct >= _ROWS_TO_TELL and header == likeliest())
    else:
        is_borne_out = content.holds_firms and (says_name(header) or header == likeliest())
    return NameColumn((1, *worded), header, worded.is_sure, content) if is_borne_out else None


def _outdoes(one: NameColumn, other: NameColumn) -> bool:
    """Say whether the values rule `other` out in favour of `one`, whatever their headers' ranks."""
    own, others = one.content, other.content
    is_credible = one.is_sure or own.holds_firms
    if others.filled < 0.5:
        # Name beside a Company that is often blank is usually a person.
        return own.filled > min(2 * others.filled, 0.5) and (is_credible or others.filled < 0.1)
    if own.filled < 0.5 or own.distinct < _ROWS_TO_TELL:
        return False
    if others.people > 0.5:
        return own.holds_firms
    # A list of payments names the payer in every row, and a list of contracts has fewer buyers than suppliers.
    is_supplier, may_be_payer = is_partner(one.header) and own.holds_firms, not is_partner(other.header)
    if may_be_payer and own.distinct >= (_CLEARLY if is_supplier else _FEWER) * others.distinct:
        return own.holds_firms or (one.is_sure and (is_partner(one.header) or others.distinct == 1))
    return is_supplier and not other.is_sure and others.firms < own.firms / _FEWER


def _plain_name(meanings: Mapping[str, Meaning], cells: Cells) -> str | None:
    """Return the column whose values leave no doubt that they are the names, whatever its header, if there is one."""
    header = firms_column(cells)
    if not header or header in meanings or _has_firm_word(header) or not _is_headed(meanings, cells):
        return None
    own = content_of(cells[header])
    rivals = (other for other in cells if other != header and other not in meanings and not is_about_others(other))
    is_near = any(_comes_near(rival, content_of(cells[rival]), own) for rival in rivals)
    return header if own.distinct >= _ROWS_TO_TELL and not is_near else None


def _is_headed(meanings: Mapping[str, Meaning], cells: Cells) -> bool:
    """Say whether the first row is surely a header, and no business that would be lost: it has words over figures."""
    figures = (header for header, own in cells.items() if any(own) and all(map(_DIGIT.search, filter(None, own))))
    return bool(meanings) or not all(map(_DIGIT.search, figures))


def _comes_near(header: str, rival: Content, own: Content) -> bool:
    if own.distinct >= _FEWER * rival.distinct:  # It is the buyer, the funder or a category.
        return False
    # Shops and brands have no firm's word, and their banks, agents or owners would be taken for them.
    is_finer = rival.filled >= 0.5 and rival.distinct >= _CLEARLY * own.distinct
    return is_finer or bool(name_header(header)) or _PLAINLY * _likeness(rival) > _likeness(own)


def likeliest_name(cells: Cells) -> str | None:
    """Return the column whose values look most like firms' names, to propose to the user."""
    likeness = {header: _likeness(content_of(cells[header])) / (1 + is_about_others(header)) for header in cells}
    return max(likeness, key=likeness.__getitem__, default=None)


def firms_column(cells: Cells) -> str | None:
    """Return the likeliest name column, if it plainly holds firms' names and its header is not about others."""
    header = likeliest_name(cells)
    return header if header and content_of(cells[header]).holds_firms and not is_about_others(header) else None


def _likeness(content: Content) -> float:
    return float(content.filled * content.distinct**0.5 * (content.firms + 0.02))
