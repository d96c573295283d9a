"""Corrects what headers promise by a look at the first rows."""

import re
from collections.abc import Mapping, Sequence

import pyarrow as pa

from samefirm.tables.header_words import meanings_beside
from samefirm.tables.headers import Meaning, header_key, meanings_of
from samefirm.tables.ids import first_stranger
from samefirm.tables.name_column import Cells, choose_name
from samefirm.tables.readers import Reader
from samefirm.tables.roles import OTHER_NAMES, Roles, assign_roles
from samefirm.tables.set_aside import may_be_no_business
from samefirm.tables.text import trimmed

_ROWS_SEEN = 1_000
_RATE_OR_AMOUNT = re.compile(
    r"[-(]?[€$£]?\s*(\d{1,3}(\.0)?|[\d,.' ]{0,11}[.,]\d\d|\d{1,4}[.,]\d{1,4})\s*[€$£]?\)?|.*%.*"
)
_SERIAL = re.compile(r"[1-9]\d{0,4}")
_LONG_NUMBER = re.compile(r"\d{5,}")
_FIGURE = re.compile(r"[\d\W]+")
_CODE = re.compile(r"[A-Z]{0,6}[-_]?\d[\w.-]*")
# These name a number in a public register as often as a system's own.
_EITHER = ("companynumber", "companyno", "businessnumber", "orgnr")
_MAYBE_ID = Meaning("id", rank=10_000, hint="maybe")


def first_cells(reader: Reader) -> dict[str, list[str]]:
    """Return the cells of the first rows, by header."""
    top = next((chunk[:_ROWS_SEEN] for chunk in reader.chunks() if len(chunk)), None)
    return {header: trimmed(top[header]).to_pylist() if top else [] for header in reader.headers}


def find_roles(label: str, cells: Cells, chosen: Roles) -> Roles:
    """Return the roles that the user chose, and those that the headers give where the first rows bear them out."""
    usual, taken = meanings_of(list(cells)), {header for headers in chosen.values() for header in headers}
    meanings = _borne_out(usual, cells)
    is_worded = False
    if "name" not in chosen:
        free = {header: cells[header] for header in cells if header not in taken}
        # With no better name, even a column of codes is the name.
        name = choose_name(label, meanings, {h: free[h] for h in free if h in meanings or h not in usual})
        name = name or choose_name(label, usual, free)
        is_worded = bool(name) and name[0] not in usual
        chosen = chosen | {"name": name}
    if chosen["name"]:
        beside = meanings_beside(chosen["name"][0], list(cells))
        # Lists whose name is a usual or chosen header may be known by their row numbers, in a store or in answers.
        ids = {header: _MAYBE_ID if is_worded else None for header in beside if beside[header].kind == "id"}
        meanings = _borne_out({h: one for h, one in (beside | ids).items() if one}, cells) | meanings
    roles = assign_roles(label, meanings, chosen)
    if "id" in chosen or "id" not in roles or not cells[roles["id"][0]]:
        return roles
    names = cells[roles["name"][0]] if "name" in roles else [""] * len(cells[roles["id"][0]])
    others, first = dict(meanings), roles
    while "id" in roles and not _can_be_id(cells[roles["id"][0]], names):
        del others[roles["id"][0]]
        roles = assign_roles(label, others, chosen)
    # A column that is surely meant as the id keeps the role, so that its fault is named.
    meant = meanings[first["id"][0]].hint != "maybe" and any(cells[first["id"][0]])
    return first if meant and "id" not in roles else roles


def _borne_out(meanings: Mapping[str, Meaning], cells: Cells) -> dict[str, Meaning]:
    checked = {header: _checked(header, meaning, cells[header]) for header, meaning in meanings.items()}
    return {header: meaning._replace(gaps=_gaps(cells[header])) for header, meaning in checked.items() if meaning}


def _gaps(cells: Sequence[str]) -> float:
    return max(0.5 - sum(map(bool, cells)) / max(len(cells), 1), 0)


def _checked(header: str, meaning: Meaning, cells: Sequence[str]) -> Meaning | None:
    # Words alone prove nothing, since "n/a" may fill the top of a sound column.
    figures = [cell for cell in cells if re.search(r"\d", cell)]
    if not figures:
        return meaning
    if meaning.kind == "registration" and header_key(header) in _EITHER:
        return _MAYBE_ID if all(map(_SERIAL.fullmatch, figures)) else meaning
    if meaning.kind == "registration":
        is_vat = meaning.hint == "vat"  # A short whole number may be a register's, but is never a VAT number.
        amounts = (_RATE_OR_AMOUNT.fullmatch(cell) or (is_vat and _SERIAL.fullmatch(cell)) for cell in figures)
        return None if all(amounts) else meaning
    # Vendor may head the vendors' numbers, and Address the numbers of their addresses.
    if meaning.hint == "party" and _all_are(_CODE, header, cells):
        codes = len(set(figures))
        return _MAYBE_ID._replace(rank=_MAYBE_ID.rank - codes, hint="" if codes > 1 else "maybe")
    if meaning.kind == "alias" or meaning.hint in OTHER_NAMES:  # Denomination may head a bond's value.
        return None if _all_are(_FIGURE, header, cells) else meaning
    return None if meaning.kind == "address" and _all_are(_LONG_NUMBER, header, cells) else meaning


def _all_are(pattern: re.Pattern[str], header: str, cells: Sequence[str]) -> bool:
    return all(cell in ("", header) or pattern.fullmatch(cell) or may_be_no_business(cell) for cell in cells)


def _can_be_id(ids: Sequence[str], names: Sequence[str]) -> bool:
    rows = [(id, name) for id, name in zip(ids, names, strict=True) if id or (name and not may_be_no_business(name))]
    distinct = {id for id, _ in rows}
    if not rows or "" in distinct:
        return False
    columns = (pa.array(column, pa.string()) for column in zip(*rows, strict=True))
    return len(distinct) == len(rows) or not first_stranger(*columns)
