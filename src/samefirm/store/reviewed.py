"""A store as the review page works on it: all rows at once, corrections, and what each run changed."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from samefirm.results.lists import GivenList
from samefirm.store.audited import AuditedStore
from samefirm.store.choices import remembered
from samefirm.store.corrections import correct
from samefirm.store.database import AMONG, Database, Longs, column, integers, many
from samefirm.store.export import as_list
from samefirm.store.indexed_rows import INDEXED, LAST_ERASURE
from samefirm.store.log import (
    ANSWERED,
    MANUAL,
    NUMBERED,
    RENAMED,
    SPLIT,
    Change,
    Command,
    Entry,
    last_entry,
    next_number,
)
from samefirm.store.names import given_names
from samefirm.store.pairs import Pair, read_pairs
from samefirm.store.queue import group_questions
from samefirm.store.sightings import Cells, Sighting, positions_of, read_cells, read_sightings, stacked
from samefirm.store.undo import undo

# Whether rows have come or gone since an entry, or have other cells.
_ROWS_CHANGED = """
    SELECT EXISTS (SELECT 1 FROM runs WHERE entry > ?1) OR EXISTS (
        SELECT 1 FROM changes AS old CROSS JOIN members AS now USING (row)
        WHERE old.entry > ?1 AND (old.sighting, old.state) != (now.sighting, now.state))"""
# The companies in which anything has happened since an entry. `changes` alone would miss a change of ranks.
_TOUCHED = """
    WITH later AS (
        SELECT left_row, right_row FROM entries
        WHERE id IN (SELECT coalesce(target, id) FROM entries WHERE id > {after:d}))
    SELECT company FROM changes WHERE entry > {after:d} UNION SELECT company FROM members WHERE row IN (
        SELECT row FROM changes WHERE entry > {after:d}
        UNION SELECT left_row FROM later UNION SELECT right_row FROM later)"""
_VERSION = "SELECT sighting FROM versions JOIN runs ON runs.id = run WHERE row = {} AND {} ORDER BY run DESC LIMIT 1"


class Roster(NamedTuple):
    """The active and the retired rows, in the order of their numbers."""

    row: Longs
    sighting: Longs
    retired: Longs
    held: Longs
    company: Longs
    group: Longs
    rank: Longs
    entry: Longs  # that brought the row into its company, or 0


class LoggedJoins(NamedTuple):
    """Merges and answers of `same`, oldest first."""

    entry: Longs
    left: Longs
    right: Longs
    grain: Longs
    answered: Longs
    score: Longs  # in ten-thousandths
    reason: Longs  # the number of its text


class LoggedCorrection(NamedTuple):
    entry: int
    kind: str  # split, join, move or rename
    grain: int
    left: int
    right: int
    name: str
    who: str
    time: str
    moved: int  # rows that left a company


class RunMade(NamedTuple):
    id: int
    source: str
    file: str
    time: str


class ReviewedStore(AuditedStore):
    """Unlike a `Store`, this is for one thread at a time."""

    _held: Database | None = None
    _on_groups: tuple[int, list[int]] = (0, [])  # the open questions on groups, as of an entry

    @contextmanager
    def held(self, write: bool = True) -> Iterator[None]:
        """Make all calls in the block one transaction, so that what they check is still so when they write."""
        with self._open(write) as db:
            outer, self._held = self._held, db
            try:
                yield
            finally:
                self._held = outer

    def _open(self, write: bool = False, create: bool = False) -> AbstractContextManager[Database]:
        return nullcontext(self._held) if self._held else super()._open(write, create)

    def roster(self, last: Roster | None = None, revision: int = 0) -> Roster:
        """Read the roster. Given the `last`, as of a `revision`, read only the companies that have changed since."""
        fields = ("row", "sighting", "state = 'retired'", "held", "company", "grp", "rank", "coalesce(entry, 0)")
        with self._open() as db:
            if last is None or column(db, _ROWS_CHANGED, revision)[0]:
                found = integers(db, fields, f"members WHERE {INDEXED}")
            else:
                touched = _TOUCHED.format(after=revision)
                fresh = integers(db, fields, f"members WHERE {INDEXED} AND company IN ({touched})")
                found = np.hstack([np.array(last)[:, ~np.isin(last.row, fresh[0], kind="table")], fresh])
        return Roster(*np.take(found, np.argsort(found[0], kind="stable"), axis=1))

    def next_question(self, skipped: Collection[int]) -> list[int]:
        """Return the key of the likeliest open question that is not skipped, if there is one."""
        query = f"SELECT entry FROM queue WHERE entry NOT {AMONG} ORDER BY score DESC, entry LIMIT 1"
        with self._open() as db:
            return column(db, query, many(skipped)) or [key for key in self._of_groups(db) if key not in skipped][:1]

    def questions_beside(self, key: int) -> list[list[int]]:
        """For each of a question's two companies, list its questions on other companies, likeliest first."""
        query = """
            SELECT entry FROM queue WHERE (left_company = ?1 OR right_company = ?1) AND left_company != right_company
            ORDER BY score DESC, entry"""
        with self._open() as db:
            ends = db.execute("SELECT left_company, right_company FROM queue WHERE entry = ?", (key,)).fetchone()
            return [column(db, query, company) for company in ends]

    def count_open(self) -> int:
        with self._open() as db:
            return column(db, "SELECT count(*) FROM queue")[0] + len(self._of_groups(db))

    def pairs_of(self, keys: Sequence[int]) -> list[Pair]:
        """Return those of the entries that are pairs in force."""
        with self._open() as db:
            return read_pairs(db, keys, lambda: self._of_groups(db))

    def _of_groups(self, db: Database) -> list[int]:
        if db.total_changes:  # What is not committed may yet be rolled back.
            return group_questions(db)
        if self._on_groups[0] != (revision := last_entry(db)):
            self._on_groups = revision, group_questions(db)
        return self._on_groups[1]

    def master(self) -> str:
        with self._open() as db:
            return remembered(db, "master") or ""

    def source_names(self) -> list[str]:
        with self._open() as db:
            return column(db, "SELECT DISTINCT source FROM runs")

    def last_erasure(self) -> int:
        with self._open() as db:
            return column(db, LAST_ERASURE)[0]

    def lists(self, sightings: Longs) -> tuple[list[GivenList], pa.Table, Longs]:
        """Return the sightings as lists, their `full_rows`, and where each of those stands among the sightings."""
        with self._open() as db:
            parts = read_cells(db, sightings)
            lists = [as_list(db, part, sightings[part.positions]) for part in parts]
        return lists, stacked(parts, Cells.in_full), positions_of(parts)

    def former_names(self) -> dict[int, str]:
        """Return the other names that each row has had, in one text."""
        query = """
            SELECT old.row, group_concat(old.name, ' ') FROM members CROSS JOIN sightings AS old USING (row)
            WHERE members.sighting != members.row AND old.name != (SELECT name FROM sightings WHERE id = sighting)
            GROUP BY old.row"""
        with self._open() as db:
            return dict(db.execute(query))

    def given_names(self, grain: int) -> dict[int, str]:
        with self._open() as db:
            return given_names(db, grain)

    def joins(self, last: LoggedJoins | None = None, revision: int = 0) -> LoggedJoins:
        """Return the joins in force. Given the `last`, as of a `revision`, read only the later entries."""
        fields = ["id", "left_row", "right_row", "grain", "action = 'same'"]
        fields += ["CAST(round(10000 * coalesce(score, 1)) AS INTEGER)", "coalesce(reason, 0)"]
        with self._open() as db:
            later = integers(db, fields, f"entries WHERE id > {revision:d} AND action IN ('merge', 'same')")
            (cancelled,) = integers(db, ["target"], f"entries WHERE id > {revision:d} AND target NOTNULL")
        found = np.hstack([last, later]) if last else later
        return LoggedJoins(*np.compress(~np.isin(found[0], cancelled, kind="table"), found, axis=1))

    def reasons(self, numbers: Longs) -> pa.Array:
        """Return the texts that have these numbers."""
        with self._open() as db:
            texts = dict(db.execute("SELECT id, text FROM reasons"))
        words = pa.array([texts.get(number, "") for number in range(numbers.max(initial=0) + 1)], pa.string())
        return pa.DictionaryArray.from_arrays(numbers, words)

    def answers_on_pairs(self) -> list[tuple[int, int, int, bool, str]]:
        """Return the entry, rows, verdict and author of each answer on a pair, newest first."""
        query = f"""
            SELECT id, left_row, right_row, action = 'same', who FROM live_log WHERE {ANSWERED} AND action != 'split'
            AND rule NOT IN ('{SPLIT}', '{MANUAL}') ORDER BY id DESC"""
        with self._open() as db:
            return db.execute(query).fetchall()

    def settled_by_learning(self) -> list[tuple[int, int, int, bool]]:
        """Return the entry, rows and verdict of each pair that learning has settled."""
        query = """
            SELECT own.id, own.left_row, own.right_row, own.action = 'merge' FROM live_log AS own
            WHERE own.id > (SELECT min(id) FROM entries WHERE action = 'learn') AND own.action IN ('merge', 'dismiss')
            AND (SELECT action FROM entries WHERE id = own.cause) = 'learn' ORDER BY own.id DESC"""
        with self._open() as db:
            return db.execute(query).fetchall()

    def first_asked(self, keys: Sequence[int]) -> dict[int, tuple[float, str]]:
        """Return the score and reason with which the rows of each entry were first put in the queue."""
        query = f"""
            SELECT own.id, asked.score, asked.reason FROM entries AS own CROSS JOIN log AS asked
            ON asked.left_row IN (own.left_row, own.right_row)
            AND asked.left_row + asked.right_row = own.left_row + own.right_row
            WHERE own.id {AMONG} AND asked.action = 'doubt' ORDER BY asked.id DESC"""
        with self._open() as db:
            return {key: (score, reason) for key, score, reason in db.execute(query, (many(keys),))}

    def as_judged(self, keys: Sequence[int]) -> dict[int, list[int | None]]:
        """Return the two sightings that each entry was about when it was made."""
        ends = (_VERSION.format(end, "sighting AND runs.entry <= own.id") for end in ("left_row", "right_row"))
        query = f"SELECT id, ({'), ('.join(ends)}) FROM entries AS own WHERE id {AMONG}"
        with self._open() as db:
            return {key: sightings for key, *sightings in db.execute(query, (many(keys),))}

    def states(self, sightings: Sequence[int]) -> dict[int, str]:
        """Return the state of each sighting's row."""
        query = f"SELECT id, state FROM sightings CROSS JOIN members USING (row) WHERE id {AMONG}"
        with self._open() as db:
            return dict(db.execute(query, (many(sightings),)))

    def names_of(self, rows: Sequence[int]) -> dict[int, str]:
        query = f"""
            SELECT members.row, printf(iif(name = '', '%s%s %s', '%s (%s %s)'), name, source, source_id)
            FROM members CROSS JOIN sightings ON sightings.id = sighting CROSS JOIN rows ON rows.id = members.row
            WHERE members.row {AMONG}"""
        with self._open() as db:
            return dict(db.execute(query, (many(rows),)))

    def size(self) -> int:
        with self._open() as db:
            return next_number(db)

    def corrections(self) -> list[LoggedCorrection]:
        """Return the splits, joins, moves and renames in force, newest first, also those that commands made."""
        query = f"""
            SELECT id, CASE action WHEN 'regroup' THEN rule WHEN 'same' THEN 'join' ELSE action END, grain,
                iif(action = 'split', right_row, left_row), iif(action = 'split', left_row, right_row),
                reason, who, time FROM live_log AS log WHERE cause IS NULL
            AND (action IN ('regroup', 'split') OR rule = '{MANUAL}' OR {RENAMED} AND reason != '') ORDER BY id DESC"""
        departures = f"""
            SELECT (SELECT coalesce(cause, id) FROM entries WHERE id = own.cause), count(*) FROM entries AS own
            WHERE {NUMBERED} AND action = 'leave' GROUP BY 1"""
        with self._open() as db:
            moved = dict(db.execute(departures))
            return [LoggedCorrection._make((*line, moved.get(line[0], 0))) for line in db.execute(query)]

    def correct(self, kind: str, grain: int, moving: Sequence[int], staying: Sequence[int], target: int | None) -> int:
        with self._decisions() as clerk:
            return correct(clerk, kind, grain, moving, staying, target)

    def rename(self, row: int, grain: int, name: str) -> int:
        with self._open(write=True) as db:
            return Command(db, self.who, Entry("rename", row, row, grain, reason=name)).id

    def take_back(self, entry: int) -> Change:
        """Undo an entry. Unlike `undo`, this says nothing against a merge that a person made."""
        with self._decisions() as clerk:
            return undo(clerk.db, self.who, entry, clerk.engine, rejects=False)

    def is_in_force(self, entry: int) -> bool:
        with self._open() as db:
            return bool(column(db, "SELECT 1 FROM live_log WHERE id = ?", str(entry)))

    def runs_made(self) -> list[RunMade]:
        """Return the runs that are not undone, newest first."""
        query = "SELECT run.id, source, file, time FROM live_runs AS run JOIN log ON log.id = entry ORDER BY 1 DESC"
        with self._open() as db:
            return list(map(RunMade._make, db.execute(query)))

    def changed_by(self, run: int) -> tuple[Longs, Longs, Longs, Longs]:
        """Return a run's rows with their sightings before and after it, or 0, and the others that it regrouped."""
        before = f"iif(own.sighting = own.row, 0, coalesce(({_VERSION.format('own.row', 'run < own.run')}), 0))"
        fields = ("row", before, "coalesce(sighting, 0)")
        moved = """
            SELECT row FROM changes AS old CROSS JOIN members AS now USING (row)
            WHERE old.entry = (SELECT entry FROM runs WHERE id = ?) AND old.company != coalesce(
                (SELECT company FROM changes WHERE entry > old.entry AND row = old.row ORDER BY entry LIMIT 1),
                now.company)"""
        with self._open() as db:
            rows, old, new = integers(db, fields, f"versions AS own WHERE run = {run:d}")
            return rows, old, new, np.array(column(db, moved, run), np.int64)

    def sightings(self, numbers: Sequence[int]) -> list[Sighting]:
        with self._open() as db:
            return read_sightings(db, numbers)
