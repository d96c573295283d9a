"""Turns a register's files into entries, and into the rows by which those are found.

An entry has a row of its own, one for each of its other names, and one for a second address or for each site.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.arrays.kernels import Flags, Hashes
from samefirm.arrays.keys import combine
from samefirm.arrays.order import order_of
from samefirm.columns.phrases import find_sorted
from samefirm.errors import SamefirmError
from samefirm.tables import Source, by_role, stack_roles
from samefirm.tables.businesses import BusinessReader
from samefirm.tables.layouts import VOID
from samefirm.tables.roles import FAMILY_COLUMN, KIND_COLUMN, find_columns
from samefirm.tables.text import filled, hash_text, one_chunk, take_rows, trimmed

ROWS_AT_ONCE = 100_000
CARRIED = "carry:"  # starts the name of a column of `--carry` among the entries
_PLACE = ("address", "city", "region", "postcode", "country")
_NUMBERS = ("registration", KIND_COLUMN)
NUMBERED = ("id", "name", *_PLACE, *_NUMBERS)  # the roles by which an entry's numbers are judged


class Batch(NamedTuple):
    """Some of a file's entries, and their rows."""

    entries: pa.Table  # the `NUMBERED` roles, the status as published, any parent, and the carried columns
    rows: pa.Table  # a role table without numbers, whose id is the entry's
    is_other_name: Flags

    def names_at_places(self) -> Hashes:
        """Return a hash of each row's name and postcode."""
        names, *postcodes = (
            hash_text(pc.utf8_upper(self.rows[role])) for role in _having(self.rows, "name", "postcode")
        )
        return combine(names, postcodes[0] if postcodes else 0)


class LegalNames:
    """The names of the entries that have been read, for a file of sites that has none."""

    def __init__(self, entries: Sequence[pa.Table]) -> None:
        ids, self._names = (
            pa.chunked_array([one_chunk(own[role]) for own in entries], pa.string()) for role in ("id", "name")
        )
        hashes = hash_text(ids)
        self._order = order_of(hashes)
        self._hashes = hashes[self._order]

    def completed(self, ids: pa.Array, names: pa.Array) -> pa.Array:
        """Give each row its entry's name, where that is known."""
        if not len(self._hashes):
            return names
        found = find_sorted(self._hashes, hash_text(ids))
        return pc.if_else(found >= 0, take_rows(self._names, self._order[found]), names)


def batches_of(source: Source, carry: Sequence[str], legal_names: LegalNames | None) -> Iterator[Batch]:
    """Read one of a register's files. Those of sites are given the `legal_names` of the files before them."""
    first_row, layout = 0, source.layout
    # One id may stand under unrelated names here, since a firm may have had both.
    reader = BusinessReader(source.reader.table, {role: source.roles[role] for role in source.roles if role != "id"})
    for table in replace(source, reader=reader).batches(ROWS_AT_ONCE):
        roles = {role: headers for role, headers in source.roles.items() if role not in ("alias", "status")}
        own = by_role(table, roles, first_row)
        if not (has_id := filled(own["id"])).all():
            place = reader.place(first_row + int(has_id.argmin()))
            raise SamefirmError(
                f"{reader.label}, {place}: the entry has no id in the column {roles['id'][0]}. Add one."
            )
        first_row += len(table)
        status = _first_column(table, ["unit status"] if legal_names else source.roles.get("status", []))
        if layout and legal_names:  # Sites stand for their legal entity.
            ids = trimmed(table[layout.entry])
            names = legal_names.completed(ids, one_chunk(own["name"]))
            own = pa.table(
                {role: own[role] for role in own.column_names} | {"id": ids, "name": names, "registration": ids}
            )
        is_sound = pc.invert(pc.is_in(status, pa.array(VOID)))
        if not pc.all(is_sound).as_py():
            table, own, status = (some.filter(is_sound) for some in (table, own, status))
        entries = {role: own[role] for role in _having(own, *NUMBERED, "parent", FAMILY_COLUMN)} | {"status": status}
        entries |= {
            CARRIED + header: table[header] for wanted in carry for header in find_columns(wanted, source.headers)
        }
        places = _second_places(source, table, own)
        others = [_under_other_name(own, table[header]) for header in source.roles.get("alias", ())]
        rows = stack_roles([own.drop_columns(_having(own, *_NUMBERS)), *places, *others])
        yield Batch(pa.table(entries), rows, np.arange(len(rows)) >= len(rows) - sum(map(len, others)))


def _first_column(table: pa.Table, headers: Sequence[str]) -> pa.Array:
    return trimmed(table[headers[0]]) if headers else pa.repeat("", len(table))


def _having(rows: pa.Table, *roles: str) -> list[str]:
    return [role for role in roles if role in rows.column_names]


def _under_other_name(own: pa.Table, names: pa.ChunkedArray) -> pa.Table:
    """Return the rows that have such a name."""
    rows = own.select(_having(own, "id", *_PLACE)).append_column("name", names)
    return rows.filter(filled(names) & pc.not_equal(names, own["name"]).to_numpy())


def _second_places(source: Source, table: pa.Table, own: pa.Table) -> list[pa.Table]:
    """Return the rows of the entries whose second address has another postcode, or is their only one."""
    place = source.layout.second_place if source.layout else {}
    roles = {role: found for role, headers in place.items() if (found := [h for h in headers if h in source.headers])}
    if not roles:
        return []
    table, named = (
        table.select([header for headers in roles.values() for header in headers]),
        own.select(["id", "name"]),
    )
    if "postcode" in roles and "postcode" in own.column_names:
        differs = pc.not_equal(table[roles["postcode"][0]], own["postcode"])
        table, named = table.filter(differs), named.filter(differs)
    return [by_role(table, roles).set_column(0, "id", named["id"]).append_column("name", named["name"])]
