"""Pairs of rows as people see them: open questions, earlier answers and automatic merges."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from samefirm.config import GRAINS, Grain
from samefirm.errors import SamefirmError
from samefirm.judge.findings import Finding
from samefirm.store.database import Database, NotFound, column
from samefirm.store.ids import company_id
from samefirm.store.log import ANSWERED, GROUP, SPLIT
from samefirm.store.queue import QUESTIONS, group_questions
from samefirm.store.sightings import Sighting, read_sightings


@dataclass(frozen=True)
class Pair:
    """Two rows, and a log entry about them. In a question, `left` is of the earlier company."""

    key: int  # the entry, as `decide` and `undo` take it
    score: float
    reason: str
    left: Sighting
    right: Sighting
    left_company: str
    right_company: str
    grain: Grain
    held: str | None  # the company that waits for the answer
    is_open: bool  # whether it is in the queue; other answers can settle a question that nobody answered
    same: bool | None  # None for a question
    rule: str
    who: str
    time: str
    batch: int | None  # the entry that undoes it with all that was done at once
    batch_reason: str
    rows: int  # in the left company
    asked: int | None  # the key of the question on these two rows


def shown_row(row: str) -> str:
    """Return SQL for the row or, if it is gone, for the first row that its company still has."""
    return f"""coalesce((SELECT row FROM active WHERE row = {row}), (SELECT row FROM active
        WHERE company = (SELECT company FROM members WHERE row = {row}) ORDER BY rank, row LIMIT 1), {row})"""


def open_pairs(
    db: Database,
    limit: int | None = None,
    offset: int = 0,
    company: int | None = None,
    scores: tuple[float, float] | None = None,
) -> list[Pair]:
    """List the open questions, likeliest first, with those on groups last."""
    where = "score BETWEEN ? AND ?" + " AND (left_company = ? OR right_company = ?)" * bool(company)
    parameters = [*(scores or (0, 1)), *[company, company] * bool(company)]
    on_companies = f"SELECT entry FROM queue WHERE {where} ORDER BY score DESC, entry"
    if limit and len(found := _read(db, on_companies, parameters, limit, offset)) == limit:
        return found  # Those on groups take long to find.
    query = f"SELECT entry FROM {QUESTIONS} WHERE {where} ORDER BY on_groups, score DESC, entry"
    return _read(db, query, parameters, limit, offset)


def open_scores(db: Database) -> dict[int, tuple[float, str, str]]:
    query = f"SELECT entry, score, left_company, right_company FROM {QUESTIONS} ORDER BY on_groups, score DESC, entry"
    return {key: (score, company_id(left), company_id(right)) for key, score, left, right in db.execute(query)}


def one_pair(db: Database, key: int) -> Pair:
    for pair in _read(db, "SELECT id FROM log WHERE id = ?", [str(key)], 1, 0):
        return pair
    raise NotFound(f"Entry {key} is about no pair of rows, or was undone.")


def answered_pairs(db: Database, text: str, limit: int | None, offset: int) -> list[Pair]:
    """List people's answers in force, newest first. Each word of `text` must be in a name or an id of the pair."""
    words = text.casefold().split()
    db.create_function("fits", 1, lambda names: all(word in names.casefold() for word in words))
    query = f"""
        SELECT id FROM live_log AS log WHERE {ANSWERED} AND rule != '{SPLIT}' AND fits((
            SELECT group_concat(source || ':' || source_id || ' ' || name) FROM members
            JOIN rows ON rows.id = members.row JOIN sightings ON sightings.id = sighting
            WHERE members.row IN (left_row, right_row))) ORDER BY id DESC"""
    return _read(db, query, [], limit, offset)


def merged_pairs(
    db: Database, order: str, company: int | None, learned: bool, limit: int | None, offset: int
) -> list[Pair]:
    """Return the automatic merges that hold a company together, or all that learning has settled either way.

    By size, each company comes once, with its weakest merge: SQLite takes the id from the row that has the `min`.
    """
    if order not in ("weakest", "largest"):
        raise SamefirmError(f"Merges come in the order weakest or largest, not {order}.")
    together = (
        "(SELECT company FROM members WHERE row = left_row) = (SELECT company FROM members WHERE row = right_row)"
    )
    where, parameters = f"action = 'merge' AND {together}", []
    if learned:
        where, parameters = "action IN ('merge', 'dismiss') AND instr(reason, ?)", [Finding.LEARNED.words]
    found = (
        "live_log AS log CROSS JOIN members ON row = left_row" if learned else "members CROSS JOIN log ON id = entry"
    )
    size = "JOIN (SELECT company, count(*) AS size FROM active GROUP BY company) USING (company)" * (order == "largest")
    query = f"""
        SELECT id FROM {found} {size} WHERE {where} AND state != 'withdrawn' {"AND company = ?" * bool(company)}
        {"GROUP BY company ORDER BY size DESC, min(score), company" if size else "ORDER BY score, id"}"""
    return _read(db, query, parameters + [company] * bool(company), limit, offset)


def _read(db: Database, keys: str, parameters: list[Any], limit: int | None, offset: int) -> list[Pair]:
    """Return the pairs of the log entries that a query gives."""
    found = column(db, f"{keys} LIMIT ? OFFSET ?", *parameters, -1 if limit is None else limit, offset)
    return read_pairs(db, found, partial(group_questions, db))


def read_pairs(db: Database, keys: Sequence[int], open_on_groups: Callable[[], Sequence[int]]) -> list[Pair]:
    """Return those of the entries that are pairs in force. Only a question shows another row for a retired one."""
    left, right = (f"iif(log.action = 'doubt', {shown_row(row)}, {row})" for row in ("log.left_row", "log.right_row"))
    query = f"""
        SELECT iif(log.action = 'changed' AND log.subject, log.subject, l.sighting),
            r.sighting, l.company, r.company, log.action, log.grain,
            queue.entry NOTNULL, CASE WHEN held_row THEN l.company ELSE held_company END, log.id,
            coalesce(log.score, 0), log.reason, log.rule, log.who, log.time, batch.id, coalesce(batch.reason, ''),
            (SELECT count(*) FROM active WHERE company = l.company),
            (SELECT max(id) FROM log AS asked WHERE asked.action IN ('doubt', 'changed')
                AND asked.left_row IN (l.row, r.row) AND asked.left_row + asked.right_row = l.row + r.row)
        FROM live_log AS log CROSS JOIN members AS l ON l.row = {left}
        CROSS JOIN members AS r ON r.row = {right}
        LEFT JOIN queue ON queue.entry = log.id
        LEFT JOIN log AS batch ON batch.id = log.cause WHERE log.id = ?"""
    lines = [line for key in keys for line in db.execute(query, (key,))]
    on_groups = set(open_on_groups() if any(line[4:6] == ("doubt", GROUP) for line in lines) else ())
    sightings = iter(read_sightings(db, [sighting for line in lines for sighting in line[:2]]))
    return [
        Pair(
            *(key, score, reason, next(sightings), next(sightings), company_id(left), company_id(right)),
            *(GRAINS[grain], company_id(held) if held else None),
            bool(is_open) or key in on_groups,
            None if action in ("doubt", "changed") else action in ("merge", "same"),
            *rest,
        )
        for _, _, left, right, action, grain, is_open, held, key, score, reason, *rest in lines
    ]
