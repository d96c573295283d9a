"""Keeps the sightings' normalised records, so that the index is built without reading every cell again."""

import io
from collections.abc import Callable, Collection

import numpy as np

from samefirm.arrays.keys import combine
from samefirm.columns import Records
from samefirm.store.database import Database, Longs, column

ROWS_AT_ONCE = 200_000
_MOST_SMALL_BATCHES = 64

Normaliser = Callable[[Longs], Records]


def batches(db: Database, version: str) -> frozenset[int]:
    """Return the ids of the saved batches. An id is a hash of the content."""
    return frozenset(column(db, "SELECT id FROM normalized WHERE version = ?", version))


def save(db: Database, version: str, sightings: Longs, records: Records) -> None:
    if len(sightings):
        content = io.BytesIO()
        for array in (sightings, *records.as_arrays()):
            np.save(content, array)
        id = combine(records.fingerprints(), sightings.astype(np.uint64)).sum().view(np.int64)
        db.execute("REPLACE INTO normalized VALUES (?, ?, ?)", (int(id), version, content.getvalue()))


def read(
    db: Database, version: str, sightings: Longs, normalise: Normaliser, keep: bool, old: Collection[int] = ()
) -> Records:
    """Return the records of these sightings. Those that are not saved yet are made, and saved if `keep`.

    The `old` batches are read only if the others do not have them all.
    """
    parts, missing, saved = [], sightings, batches(db, version)
    for id in sorted(saved, key=lambda id: id in old):
        if not len(missing):
            break
        own, records = _decoded(column(db, "SELECT content FROM normalized WHERE id = ?", id)[0])
        if not (is_wanted := np.isin(own, missing)).all():
            own, records = own[is_wanted], records.take(np.flatnonzero(is_wanted)).without_unused_words()[0]
        parts.append((own, records))
        missing = missing[~np.isin(missing, own)]
    for start in range(0, len(missing) or not parts, ROWS_AT_ONCE):
        parts.append((some := missing[start : start + ROWS_AT_ONCE], normalise(some)))
        if keep:
            save(db, version, *parts[-1])
    order = np.argsort(found := np.concatenate([own for own, _ in parts]))
    return Records.concat([own for _, own in parts]).take(order[found[order].searchsorted(sightings)])


def compact(db: Database, version: str, sightings: Longs, records: Records) -> None:
    """Save these records in place of all batches, if those have become many."""
    if len(batches(db, version)) > len(sightings) // ROWS_AT_ONCE + _MOST_SMALL_BATCHES:
        forget(db)
        for rows in np.split(np.arange(len(sightings)), range(ROWS_AT_ONCE, len(sightings), ROWS_AT_ONCE)):
            save(db, version, sightings[rows], records.take(rows).without_unused_words()[0])


def forget(db: Database) -> None:
    db.execute("DELETE FROM normalized")


def _decoded(content: bytes) -> tuple[Longs, Records]:
    file, arrays = io.BytesIO(content), []
    while file.tell() < len(content):
        arrays.append(np.load(file))
    return arrays[0], Records.from_arrays(*arrays[1:])
