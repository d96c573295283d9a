"""The append-only log. Every merge, doubt, decision and undo is an entry, and no entry is ever changed.

action     left, right                                                           subject
ingest     (a run)
decisions  (several answers given at once)
merge      the judge joins two rows, and the left one's company gives up its id
same       a person does so
inherit    ties a withdrawn row, while it is so, to the company that it left     that row
different  a person keeps two rows apart
doubt      asks whether two rows' companies, or groups, are one                  a company that it quarantines
changed    asks whether the edited right row still belongs with the left one     if both are one row, what it was before
split      a person takes the right row, and maybe more, from the left one       the company that they leave
leave      a row starts a company and a site of its own                          their number
expel      so does one that later rows, a rule or the master list take out      their number
move       a row starts a site of its own                                        its number
learn      (what learning from the answers settled at once)
dismiss    learning takes the doubts on two rows' companies out of the queue
regroup    a person takes the left row, and maybe more, to or from the right one
rename     a person names the row's company or group. The name is the reason.
erase      a person erases a row, or a contact
undo       cancels the entry `target`

Any other entry with a `target` restores that cancelled entry. It takes its turn, as ids depend on the order of joins.
"""

import getpass
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import repeat
from typing import Any, NamedTuple

from samefirm.store.database import AMONG, Database, column, for_rows, many

SITE, COMPANY, GROUP = range(3)  # positions in GRAINS

JOINS = ("merge", "same", "inherit")
AUTOMATIC = ("merge", "doubt", "changed", "move", "expel")
LEAVING = ("leave", "expel")
# As the partial indexes spell them.
ASKED = "action IN ('doubt', 'changed', 'different')"
ANSWERED = "action IN ('same', 'different', 'split')"
NUMBERED = "action IN ('split', 'leave', 'expel', 'move')"
RENAMED = "action = 'rename'"
MANUAL = "manual"  # the rule of `store merge`, as against an answer to a question
SPLIT = "split"  # the rule of a split's parts


@dataclass(frozen=True)
class Change:
    """A change says what a command did, and which log entry undoes it."""

    entry: int
    summary: str

    def __str__(self) -> str:
        return f"{self.summary} (log entry {self.entry})"


class Entry(NamedTuple):
    action: str
    left: int | None = None
    right: int | None = None
    grain: int = COMPANY
    subject: int | None = None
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
    def turn(self) -> int:
        """An entry that restores another applies where that one stood in the log."""
        return self.target or self.id

    @property
    def ends(self) -> tuple[int, int]:
        assert self.left is not None and self.right is not None
        return self.left, self.right


COLUMNS = "action, left_row, right_row, grain, subject, rule, score, reason, target, id, cause"
TRACKED = ("sighting", "state", "held", "site", "company", "grp")


class Command:
    """One thing that a person did: an entry of its own, and the entries that follow from it."""

    def __init__(self, db: Database, who: str | None, entry: Entry, cause: int | None = None) -> None:
        self.db = db
        self.who = who or _user()
        self.time = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
        (self.entry,) = self._append([entry], cause, self.time, self.who)
        self.id = self.entry.id
        if cause is None:
            self._track_changes()

    def add(self, entries: Iterable[Entry]) -> list[Entry]:
        """Append entries to this command, and return them as they stand in the log."""
        return self._append(entries, self.id)

    def cancel(self, entries: Iterable[Entry]) -> None:
        self.add(Entry("undo", target=entry.id) for entry in entries)

    def _append(
        self, entries: Iterable[Entry], cause: int | None, time: str | None = None, who: str | None = None
    ) -> list[Entry]:
        db, entries = self.db, list(entries)
        if not entries:
            return []
        *given, reasons, targets, _, _ = zip(*entries, strict=True)
        texts, ids = many(sorted(set(reasons) - {""})), range(first := last_entry(db) + 1, first + len(entries))
        db.execute("INSERT OR IGNORE INTO reasons (text) SELECT value FROM json_each(?)", (texts,))
        numbers = map(dict(db.execute(f"SELECT text, id FROM reasons WHERE text {AMONG}", (texts,))).get, reasons)
        lines = zip(*given, numbers, targets, ids, *map(repeat, (cause, time, who)), strict=False)
        for_rows(db, f"INSERT INTO entries ({COLUMNS}, time, who) VALUES {{}}", lines)
        note_asked(db, first)
        return list(map(Entry, *given, reasons, targets, ids, repeat(cause)))

    def _track_changes(self) -> None:
        """Keep, from here on, what each row was before this command, unless the command brings the row."""
        old, new = (", ".join(f"{version}.{name}" for name in TRACKED) for version in ("old", "new"))
        self.db.execute("DROP TRIGGER IF EXISTS temp.track")
        self.db.execute(f"""
            CREATE TEMP TRIGGER track AFTER UPDATE OF {", ".join(TRACKED)} ON members
            WHEN old.row < {next_number(self.db)} AND ({old}) != ({new})
            BEGIN INSERT OR IGNORE INTO changes VALUES ({self.id}, old.row, {old}); END""")


def note_asked(db: Database, first_entry: int) -> None:
    """Flag the rows that are asked about from an entry on, so that a company's questions are quickly found."""
    ends = " UNION ".join(f"SELECT {end}_row FROM entries WHERE id >= ?1 AND +{ASKED}" for end in ("left", "right"))
    db.execute(f"UPDATE members SET asked = 1 WHERE row IN ({ends})", (first_entry,))


def last_entry(db: Database) -> int:
    return column(db, "SELECT coalesce(max(id), 0) FROM entries")[0]


def end_of_command(db: Database, entry: int) -> int:
    """Return the last entry of the command that an entry belongs to."""
    later = column(db, "SELECT id - 1 FROM entries WHERE cause IS NULL AND id > ? ORDER BY id LIMIT 1", entry)
    return later[0] if later else last_entry(db)


def next_number(db: Database) -> int:
    """Return the first number that no sighting, site or company has had."""
    query = f"SELECT max(id) FROM sightings UNION ALL SELECT max(subject) FROM entries WHERE {NUMBERED}"
    return max(number or 0 for number in column(db, query)) + 1


def entries(db: Database, where: str, *parameters: Any, undone_too: bool = False) -> list[Entry]:
    """Return the entries that fit an SQL condition, oldest first."""
    query = f"SELECT {COLUMNS} FROM {'log' if undone_too else 'live_log'} WHERE {where} ORDER BY +id"
    return list(map(Entry._make, db.execute(query, parameters)))


def touching(db: Database, rows: Iterable[int]) -> list[Entry]:
    """Return the entries in force that name any of these rows."""
    wanted = many(rows)
    return entries(db, f"left_row {AMONG} OR right_row {AMONG}", wanted, wanted)


def in_turn(db: Database, some: Collection[Entry]) -> list[Entry]:
    """Sort entries as they apply. One that restores another counts as a part of that one's command."""
    restored = many(entry.target for entry in some if entry.target)
    command = {first.id: first.command for first in entries(db, f"id {AMONG}", restored, undone_too=True)}
    own = (entry._replace(cause=command[entry.target]) if entry.target else entry for entry in some)
    return sorted(own, key=lambda entry: entry.turn)


def asked_about(db: Database, companies: Iterable[int], where: str = "1") -> list[Entry]:
    """Return the questions and the `different` entries in force that name a row of these companies."""
    rows = many(column(db, f"SELECT row FROM members WHERE asked AND company {AMONG}", many(companies)))
    return entries(db, f"({ASKED} AND left_row {AMONG} OR {ASKED} AND right_row {AMONG}) AND {where}", rows, rows)


def ends_of(some: Iterable[Entry]) -> set[int]:
    """Return the rows that these entries name."""
    return {end for entry in some for end in (entry.left, entry.right) if end is not None}


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run under a user id that has no name.
        return "unknown"
