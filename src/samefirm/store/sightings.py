"""Writes a row's cells as a sighting, and reads sightings back."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.answers import full_rows
from samefirm.arrays.kernels import Flags
from samefirm.config.settings import ID_ROLES
from samefirm.store.contacts import CONTACT_COLUMNS
from samefirm.store.database import AMONG, Database, Longs, column, columns, many, numbers
from samefirm.tables import by_role, stack_roles
from samefirm.tables.roles import KIND_COLUMN, Roles
from samefirm.tables.spill import through_a_file
from samefirm.tables.text import trimmed

_ROWS_AT_ONCE = 50_000
to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode


@dataclass(frozen=True)
class Sighting:
    """One version of a row, as its source gave it."""

    id: int
    source: str
    source_id: str
    run: int
    time: str
    raw: dict[str, str]  # every cell, by header
    roles: Roles  # the headers that took each role
    fields: dict[str, str]  # the value of each role that has one


class Cells(NamedTuple):
    """Rows of one source with the same headers and roles."""

    source: str
    table: pa.Table
    roles: Roles  # the contact columns' too

    @staticmethod
    def nothing() -> "Cells":
        return Cells("", as_table(["name"], []), {"name": ["name"]})

    @property
    def company_roles(self) -> Roles:
        return {role: headers for role, headers in self.roles.items() if role not in CONTACT_COLUMNS}

    def by_role(self) -> pa.Table:
        return by_role(self.table, self.company_roles).append_column("source", pa.repeat(self.source, len(self.table)))

    def with_contacts(self) -> pa.Table:
        rows = self.by_role()
        for role in CONTACT_COLUMNS:
            parts = [self.table[header] for header in self.roles.get(role, ())] or [pa.repeat("", len(rows))]
            rows = rows.append_column(role, pc.binary_join_element_wise(*parts, " "))
        return rows

    def in_full(self) -> pa.Table:
        return full_rows(self.source, self.table, self.company_roles)

    def lines(self) -> Iterator[tuple[str, ...]]:
        return zip(*(own.to_pylist() for own in self.table.columns), strict=True)

    def hashes(self, headers: Iterable[str]) -> Longs:
        """Hash each row's source and these cells, whatever their order. Blank cells count for nothing."""
        parts = [
            pc.if_else(
                pc.equal(cells := self.table[name], ""), "", pc.binary_join_element_wise(name, cells, "", "\x1f")
            )
            for name in sorted(headers)
        ]
        source = pa.repeat(f"{self.source}\x1f", len(self.table))
        return lasting_hashes(pc.binary_join_element_wise(source, *parts, "").to_pylist())

    def identify(self) -> tuple[Longs, Longs]:
        """Return the hash that makes each row the same row as before, and the one that makes it the same sighting."""
        identities = content = self.hashes(self.table.column_names)
        if "id" in self.roles:
            ids = pc.utf8_trim_whitespace(self.table[self.roles["id"][0]])
            identities = lasting_hashes(pc.binary_join_element_wise(self.source, ids, "\x1e").to_pylist())
        return identities, content ^ lasting_hashes([to_json(self.roles)])


def lasting_hashes(texts: Iterable[str]) -> Longs:
    """Hash texts for storing. Unlike samefirm's other hashes, these must never change."""
    return np.frombuffer(b"".join([blake2b(text.encode(), digest_size=8).digest() for text in texts]), "<i8")


class SameLayout(NamedTuple):
    """This holds the cells of sightings that share a source, headers and roles."""

    positions: Longs
    ids: pa.ChunkedArray
    cells: Cells


def read_cells(db: Database, sightings: Sequence[int] | Longs, on_disk: bool = False) -> list[SameLayout]:
    """Read the sightings' cells, grouped by layout. Positions count in the order given."""
    found: dict[tuple[str, str, str], tuple[list[Longs], list[pa.Table]]] = {}

    def pieces() -> Iterator[pa.Table]:
        for layout, positions, table in _pieces(db, sightings):
            found.setdefault(layout, ([], []))[0].append(positions)
            layouts.append(layout)
            yield table

    layouts: list[tuple[str, str, str]] = []
    for table, layout in zip(through_a_file(pieces()) if on_disk else list(pieces()), layouts, strict=True):
        found[layout][1].append(table)
    whole = ((layout, np.concatenate(at), pa.concat_tables(tables)) for layout, (at, tables) in found.items())
    return [
        SameLayout(positions, table.column(0), Cells(source, table.remove_column(0), json.loads(roles)))
        for (source, _, roles), positions, table in whole
    ]


def _pieces(db: Database, sightings: Sequence[int] | Longs) -> Iterator[tuple[tuple[str, str, str], Longs, pa.Table]]:
    """Yield some sightings at a time: their source, headers and roles, their positions, and their ids and cells."""
    query = """
        SELECT run, source_id, cells FROM json_each(?) AS wanted
        CROSS JOIN sightings ON sightings.id = wanted.value CROSS JOIN rows ON rows.id = sightings.row"""
    for start in range(0, len(sightings), _ROWS_AT_ONCE):
        runs, ids, texts = columns(db, query, many(sightings[start : start + _ROWS_AT_ONCE]))
        layouts = db.execute(f"SELECT id, source, headers, roles FROM runs WHERE id {AMONG}", (many(set(runs)),))
        layout_of, with_layout = {line[0]: line[1:] for line in layouts}, defaultdict(list)
        for at, run in enumerate(runs):
            with_layout[layout_of[run]].append(at)
        for layout, own in with_layout.items():
            blank = to_json([""] * len(headers := json.loads(layout[1])))
            table = as_table(headers, json.loads(f"[{','.join([texts[at] or blank for at in own])}]"))
            yield layout, start + np.array(own), table.add_column(0, "", pa.array([ids[at] for at in own], pa.string()))


def as_table(headers: Sequence[str], lines: Sequence[Sequence[str]]) -> pa.Table:
    values = zip(*lines, strict=True) if lines else [()] * len(headers)
    return pa.table([pa.array(own, pa.string()) for own in values], list(headers))


def stacked(parts: Sequence[SameLayout], view: Callable[[Cells], pa.Table]) -> pa.Table:
    """Stack the layouts as one role table with `source`, and at least a `name`."""
    return stack_roles([view(Cells.nothing()), *(view(cells).set_column(0, "id", ids) for _, ids, cells in parts)])


def positions_of(parts: Sequence[SameLayout]) -> Longs:
    return np.concatenate([np.zeros(0, np.int64), *(part.positions for part in parts)])


def read_rows(
    db: Database, sightings: Sequence[int] | Longs, view: Callable[[Cells], pa.Table] = Cells.by_role
) -> pa.Table:
    """Read sightings as one role table, in the order given."""
    parts = read_cells(db, sightings)
    return stacked(parts, view).take(np.argsort(positions_of(parts)))


def read_ids(db: Database, sightings: Sequence[int] | Longs) -> pa.Table:
    """Read only the sightings' `master_id` and `parent`, as a role table."""

    def view(cells: Cells) -> pa.Table:
        return by_role(cells.table, {role: own for role, own in cells.roles.items() if role in ID_ROLES})

    return read_rows(db, sightings, view)


def differing(versions: pa.Table) -> Flags:
    """Say which rows in the first half of a role table differ from their twins in the second."""
    found, half = np.zeros(len(versions) // 2, np.bool_), len(versions) // 2
    for cells in map(trimmed, versions.drop_columns("id").columns):
        found |= pc.not_equal(cells[:half], cells[half:]).to_numpy(zero_copy_only=False)
    return found


def read_sightings(db: Database, sightings: Sequence[int]) -> list[Sighting]:
    """Read whole sightings, in the order given."""
    runs, times = dates_of(db, sightings).to_pydict().values()
    found = {}
    for own, ids, cells in read_cells(db, sightings):
        for at, id, raw, values in zip(
            own.tolist(), ids.to_pylist(), cells.table.to_pylist(), cells.by_role().to_pylist(), strict=True
        ):
            fields = {role: text for role, text in values.items() if text and role not in ("id", "source", KIND_COLUMN)}
            found[at] = Sighting(sightings[at], cells.source, id, runs[at], times[at], raw, cells.company_roles, fields)
    return [found[at] for at in range(len(sightings))]


def dates_of(db: Database, sightings: Iterable[int]) -> pa.Table:
    """Return the `run` that brought each sighting, and its `time`."""
    (runs,) = numbers(db, "SELECT run FROM json_each(?) CROSS JOIN sightings ON sightings.id = value", many(sightings))
    own, which = np.unique(runs, return_inverse=True)
    query = f"SELECT time FROM runs CROSS JOIN log ON log.id = entry WHERE runs.id {AMONG} ORDER BY runs.id"
    times = pa.array(column(db, query, many(own)), pa.string())
    return pa.table({"run": runs, "time": pa.DictionaryArray.from_arrays(which.astype(np.int32), times)})


def current_sightings(db: Database, rows: Iterable[int]) -> list[int]:
    """Return each row's current sighting, in the order given."""
    return list(columns(db, "SELECT sighting FROM json_each(?) CROSS JOIN members ON row = value", many(rows))[0])
