"""The log as people read it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from samefirm.config import GRAINS, Grain
from samefirm.report.text import aligned
from samefirm.store.database import AMONG, Database, column, many
from samefirm.store.ids import entry_of_run
from samefirm.store.log import ANSWERED, SPLIT, end_of_command, last_entry


@dataclass(frozen=True)
class LogEntry:
    """This is a log entry as people read it.

    `left` and `right` name rows as `SOURCE:ID`. In a merge, the left one's company went into the right one's.
    """

    id: int
    time: str
    who: str
    action: str
    rule: str
    score: float | None
    reason: str
    run: int | None  # the run that the entry began or belongs to
    target: int | None  # the entry that an undo cancelled, or that this one restores
    grain: Grain
    undone: bool
    left: str | None
    left_name: str | None
    right: str | None
    right_name: str | None

    @property
    def deed(self) -> str:
        return self.action + " group" * (self.grain == "group") + " (undone)" * self.undone

    @property
    def what(self) -> str:
        if self.left:
            pair = " | ".join(dict.fromkeys([f"{self.left} {self.left_name}", f"{self.right} {self.right_name}"]))
            return f"{pair} ({self.reason})" if self.reason else pair
        if self.action == "undo":
            return f"entry {self.target}"
        return f"run {self.run}: {self.reason}" if self.run else self.reason


@dataclass(frozen=True)
class Log:
    """Some entries, oldest first, and the number of earlier ones that the limit left out."""

    entries: list[LogEntry]
    earlier: int = 0

    def __str__(self) -> str:
        rows = (
            (
                *(str(entry.id), entry.time, entry.who, entry.deed, entry.rule),
                *("" if entry.score is None else f"{entry.score:.2f}", entry.what),
            )
            for entry in self.entries
        )
        text = aligned(("entry", "time", "who", "action", "rule", "score", "what"), rows)
        return f"{text}\n{self.earlier:,} earlier entries are not shown." if self.earlier else text


def read_log(
    db: Database,
    company: int | None = None,
    run: int | None = None,
    limit: int | None = None,
    only: Sequence[int] | None = None,
) -> Log:
    """Return the last entries, of all or of one company or run.

    A command's cancellations and a split's parts are left out.
    """
    where = f"(log.cause IS NULL OR log.action = 'leave' OR log.action != 'undo' AND log.rule != '{SPLIT}')"
    parameters: list[Any] = []
    if company is not None:
        members = "IN (SELECT row FROM members WHERE company = ?)"
        where += f" AND (left_row {members} OR right_row {members})"
        parameters += [company, company]
    if only is not None:
        where += f" AND log.id {AMONG}"
        parameters.append(many(only))
    if run is not None:
        where += " AND log.id BETWEEN ? AND ?"
        parameters += [entry := entry_of_run(db, run), end_of_command(db, entry)]
    named = """
        (SELECT source || ':' || source_id FROM rows WHERE id = {0}),
        (SELECT iif(cells ISNULL, '(erased)', name) FROM members JOIN sightings ON id = sighting
            WHERE members.row = {0})"""
    query = f"""
        SELECT log.id, log.time, who, action, rule, score, reason, runs.id, target, grain,
            EXISTS (SELECT 1 FROM log AS later WHERE later.target = log.id),
            {named.format("left_row")}, {named.format("right_row")}
        FROM log LEFT JOIN runs ON runs.entry = coalesce(cause, log.id) WHERE {where} ORDER BY log.id DESC LIMIT ?"""
    rows = db.execute(query, (*parameters, -1 if limit is None else limit)).fetchall()
    if parameters:
        (total,) = column(db, f"SELECT count(*) FROM log WHERE {where}", *parameters)
    else:  # Partial indexes find the few that are left out.
        left_out = f"""
            SELECT count(*) FROM log WHERE id IN (SELECT id FROM entries WHERE target NOTNULL
                UNION SELECT id FROM entries WHERE {ANSWERED}) AND NOT {where}"""
        total = last_entry(db) - column(db, left_out)[0]
    lines: list[Any] = [(*row[:9], GRAINS[row[9]], bool(row[10]), *row[11:]) for row in reversed(rows)]
    return Log([LogEntry(*line) for line in lines], total - len(rows))
