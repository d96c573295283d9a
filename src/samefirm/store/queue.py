"""The doubtful pairs that wait for a person."""

from dataclasses import dataclass

from samefirm.store.database import Database, column
from samefirm.store.ids import company_id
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
