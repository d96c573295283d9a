"""The doubtful pairs that wait for a person."""

from collections.abc import Collection
from dataclasses import dataclass

from samefirm.store.database import AMONG, Database, column, many
from samefirm.store.ids import company_id, company_of
from samefirm.store.log import Entry, ends_of, entries
from samefirm.store.sightings import Sighting, read_sightings


@dataclass(frozen=True)
class Pair:
    """One question: are these two companies one? `left` is of the earlier company."""

    key: int  # what `Store.decide` takes
    score: float
    reason: str
    left: Sighting
    right: Sighting
    left_company: str
    right_company: str


def requeue(db: Database, companies: Collection[int]) -> None:
    """Bring the queue up to date for companies that changed, named by both their old and their new ids.

    A doubt is open until its two companies become one, or are judged different.
    """
    changed = many(companies)
    db.execute(f"DELETE FROM queue WHERE left_company {AMONG} OR right_company {AMONG}", (changed, changed))
    theirs = f"IN (SELECT sighting FROM members WHERE company {AMONG})"
    where = " OR ".join(f"action IN ('doubt', 'different') AND {end}_sighting {theirs}" for end in ("left", "right"))
    found = entries(db, where, changed, changed)
    company = company_of(db, ends_of(found))
    by_pair: dict[frozenset[int], list[Entry]] = {}
    for entry in found:
        by_pair.setdefault(frozenset(company[end] for end in entry.ends), []).append(entry)
    rows = []
    for pair, asked in by_pair.items():
        if len(pair) == 2 and all(entry.action == "doubt" for entry in asked):
            best = max(asked, key=lambda doubt: doubt.score or 0)
            held = next((doubt.held for doubt in asked if doubt.held in pair), None)
            rows.append((best.id, best.score or 0, *(company[end] for end in best.ends), held))
    db.executemany("INSERT INTO queue VALUES (?, ?, ?, ?, ?)", rows)


def held_among(db: Database, companies: Collection[int]) -> set[int]:
    """Those of the companies that are in quarantine."""
    return set(column(db, f"SELECT held FROM queue WHERE held {AMONG}", many(companies)))


def pairs_left(db: Database) -> int:
    return column(db, "SELECT count(*) FROM queue")[0]


def open_pairs(db: Database, limit: int | None = None, offset: int = 0) -> list[Pair]:
    """The likeliest first."""
    query = """
        SELECT entry, log.score, reason, left_sighting, right_sighting, left_company, right_company
        FROM queue CROSS JOIN log ON log.id = entry ORDER BY queue.score DESC, entry LIMIT ? OFFSET ?"""
    rows = db.execute(query, (-1 if limit is None else limit, offset)).fetchall()
    sightings = iter(read_sightings(db, [sighting for row in rows for sighting in row[3:5]]))
    return [
        Pair(key, score, reason, next(sightings), next(sightings), company_id(left), company_id(right))
        for key, score, reason, _, _, left, right in rows
    ]
