"""The append-only log. Every merge, doubt, decision and undo is an entry, and no entry is ever changed."""

import getpass
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, NamedTuple

from samefirm.store.database import AMONG, Database, column, many

# `same` is a person's merge. `inherit` ties a sighting, for as long as its run is undone, to the company that it left.
JOINS = ("merge", "same", "inherit")
AUTOMATIC = ("merge", "doubt")  # what the ladder finds


class Entry(NamedTuple):
    """A row of the log. `left` and `right` are sightings."""

    action: str
    left: int | None = None
    right: int | None = None
    same_site: bool = False
    held: int | None = None
    rule: str = ""
    score: float | None = None
    reason: str = ""
    target: int | None = None
    id: int = 0
    cause: int | None = None

    @property
    def command(self) -> int:
        return self.cause or self.id

    @property
    def ends(self) -> tuple[int, int]:
        assert self.left is not None and self.right is not None
        return self.left, self.right


_COLUMNS = "action, left_sighting, right_sighting, same_site, held, rule, score, reason, target, id, cause"


class Command:
    """One thing that a person did: an entry of its own, and the entries that follow from it."""

    def __init__(self, db: Database, who: str | None, entry: Entry) -> None:
        self.db = db
        self.who = who or _user()
        self.time = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        (self.entry,) = self._append([entry], cause=None)
        self.id = self.entry.id

    def add(self, entries: Iterable[Entry]) -> list[Entry]:
        """Gives the entries as they stand in the log."""
        return self._append(entries, self.id)

    def cancel(self, entries: Iterable[Entry]) -> None:
        self.add(Entry("undo", target=entry.id) for entry in entries)

    def _append(self, entries: Iterable[Entry], cause: int | None) -> list[Entry]:
        (first,) = column(self.db, "SELECT coalesce(max(id), 0) + 1 FROM log")
        added = [entry._replace(id=id, cause=cause) for id, entry in enumerate(entries, first)]
        query = f"INSERT INTO log (time, who, {_COLUMNS}) VALUES (?, ?{', ?' * len(Entry._fields)})"
        self.db.executemany(query, ((self.time, self.who, *entry) for entry in added))
        return added


def entries(db: Database, where: str, *parameters: Any, undone_too: bool = False) -> list[Entry]:
    """The entries that fit an SQL condition, oldest first."""
    query = f"SELECT {_COLUMNS} FROM {'log' if undone_too else 'live_log'} WHERE {where} ORDER BY +id"
    return list(map(Entry._make, db.execute(query, parameters)))


def touching(db: Database, sightings: Iterable[int]) -> list[Entry]:
    """The entries in force that name any of these sightings."""
    wanted = many(sightings)
    return entries(db, f"left_sighting {AMONG} OR right_sighting {AMONG}", wanted, wanted)


def ends_of(some: Iterable[Entry]) -> set[int]:
    """The sightings that these entries name."""
    return {end for entry in some if entry.left is not None for end in entry.ends}


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a user id that has no name.
        return "unknown"
