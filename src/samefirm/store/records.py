"""Keeps the sightings' normalised records, so that the index is built without reading every cell again."""

import io
from collections.abc import Callable

import numpy as np

from samefirm.arrays.keys import combine
from samefirm.columns import Records
from samefirm.store.database import Database, Longs, column

ROWS_AT_ONCE = 200_000
_MOST_SMALL_BATCHES = 32

Normaliser = Callable[[Longs], Records]


def batches(db: Database) -> list[int]:
    """List the ids of the saved batches. An id is a hash of the content."""
    return column(db, "SELECT id FROM normalized ORDER BY id")


def save(db: Database, version: str, sightings: Longs, records: Records) -> None:
    if len(sightings):
        content = io.BytesIO()
        for array in (sightings, *records.as_arrays()):
            np.save(content, array)
        id = combine(records.fingerprints(), sightings.astype(np.uint64)).sum().view(np.int64)
        db.execute("REPLACE INTO normalized VALUES (?, ?, ?)", (int(id), version, content.getvalue()))


def read(db: Database, version: str, sightings: Longs, normalise: Normaliser, keep: bool) -> Records:
    """Return the records of these sightings. Those that are not saved yet are made, and saved if `keep`."""
    parts = [
        _decoded(content) for (content,) in db.execute("SELECT content FROM normalized WHERE version = ?", (version,))
    ]
    missing = sightings[~np.isin(sightings, np.concatenate([sightings[:0], *(own for own, _ in parts)]))]
    for start in range(0, len(missing) or not parts, ROWS_AT_ONCE):
        parts.append((some := missing[start : start + ROWS_AT_ONCE], normalise(some)))
        if keep:
            save(db, version, *parts[-1])
    saved = np.concatenate([own for own, _ in parts])
    order = np.argsort(saved)
    records = Records.concat([own for _, own in parts]).take(order[saved[order].searchsorted(sightings)])
    if keep and (len(parts) > len(sightings) // ROWS_AT_ONCE + _MOST_SMALL_BATCHES or len(saved) > 2 * len(sightings)):
        forget(db)
        for start in range(0, len(sightings), ROWS_AT_ONCE):
            rows = np.arange(len(sightings))[start : start + ROWS_AT_ONCE]
            save(db, version, sightings[rows], records.take(rows).without_unused_words()[0])
    return records


def forget(db: Database) -> None:
    db.execute("DELETE FROM normalized")


def _decoded(content: bytes) -> tuple[Longs, Records]:
    file, arrays = io.BytesIO(content), []
    while file.tell() < len(content):
        arrays.append(np.load(file))
    return arrays[0], Records.from_arrays(*arrays[1:])
