"""A store's rows in an index, which is made from an earlier one where there is one."""

from hashlib import sha256
from typing import NamedTuple

import numpy as np

from samefirm.arrays.kernels import Flags
from samefirm.config import Config
from samefirm.match.growing_index import GrowingIndex
from samefirm.store import records
from samefirm.store.database import Database, Longs, column, integers
from samefirm.store.queue import HELD_ROWS

INDEXED = "state IN ('active', 'retired')"
LAST_ERASURE = "SELECT coalesce(max(id), 0) FROM entries WHERE cause IS NULL AND action = 'erase'"
_HELD = f"SELECT * FROM {HELD_ROWS} ORDER BY 1"
_LIVE_RUNS = "SELECT id, snapshot, sightings FROM live_runs CROSS JOIN appearances ON run = id ORDER BY id"


class Stamp(NamedTuple):
    """What an index was made from. It goes by content, since a copy or another store may take this one's place."""

    version: str  # of the normaliser
    names_per_domain: int
    erasure: int
    batches: frozenset[int]  # of saved records
    sources: list[str]  # of all runs
    state: str | None  # a digest of what else decides the rows, or None within a command that may yet change them

    @staticmethod
    def of(db: Database, version: str, config: Config, is_final: bool = True) -> "Stamp":
        queries = _LIVE_RUNS, _HELD, "SELECT id FROM normalized"  # Another normaliser's batches show the content too.
        state = sha256(repr([db.execute(query).fetchall() for query in queries]).encode()).hexdigest()
        content = records.batches(db, version), column(db, "SELECT source FROM runs ORDER BY id")
        (erasure,) = column(db, LAST_ERASURE)
        return Stamp(version, config.rules.names_per_domain, erasure, *content, state if is_final else None)

    def is_same(self, other: "Stamp") -> bool:
        return self == other and self.state is not None

    def leads_to(self, later: "Stamp") -> bool:
        """Say whether each sighting that was indexed then is still what it was."""
        has_the_runs = self.sources == later.sources[: len(self.sources)]
        return self[:3] == later[:3] and has_the_runs and frozenset() < self.batches <= later.batches


class IndexedRows(NamedTuple):
    """The active and retired rows, in the order of their numbers."""

    stamp: Stamp
    every: Longs  # row that the store has ever had
    rows: Longs
    sightings: Longs
    index: GrowingIndex  # type: ignore[assignment]

    @staticmethod
    def of(
        db: Database, stamp: Stamp, config: Config, normalise: records.Normaliser, earlier: "IndexedRows | None"
    ) -> "IndexedRows":
        """Index the rows as they are now. A command that is writing also saves the records that were not."""
        every = earlier.every if earlier else np.zeros(0, np.int64)
        every = np.append(every, np.sort(integers(db, ["id"], "rows WHERE id > ?", int(every.max(initial=0)))))
        (rows, sightings, hidden), writing = _members(db, every), stamp.state is None
        if earlier is None:
            index = GrowingIndex.of(records.read(db, stamp.version, sightings, normalise, writing), config, hidden)
        elif np.array_equal(sightings, earlier.sightings) and np.array_equal(hidden, earlier.index.hidden):
            index = earlier.index
        else:
            position = np.full(max(sightings.max(initial=0), earlier.sightings.max(initial=0)) + 1, -1, np.int32)
            position[earlier.sightings] = np.arange(len(earlier.rows))
            order = position[sightings]
            new = np.flatnonzero(order < 0)
            order[new] = len(earlier.rows) + np.arange(len(new))
            added = records.read(db, stamp.version, sightings[new], normalise, writing, earlier.stamp.batches)
            index = earlier.index.changed(added, order, hidden)
        if writing:
            records.compact(db, stamp.version, sightings, index.records)
        return IndexedRows(stamp._replace(batches=records.batches(db, stamp.version)), every, rows, sightings, index)


def _members(db: Database, every: Longs) -> tuple[Longs, Longs, Flags]:
    """Return the rows to index, their sightings, and which are hidden. Most are active and as they came."""
    fields = ["row", "sighting", "state = 'retired'", INDEXED]
    some, current, is_retired, is_indexed = integers(db, fields, "members WHERE sighting != row OR state != 'active'")
    at, sightings, hidden = every.searchsorted(some), every.copy(), np.isin(every, column(db, _HELD))
    sightings[at], hidden[at] = current, hidden[at] | (is_retired > 0)
    gone = at[is_indexed == 0]
    return np.delete(every, gone), np.delete(sightings, gone), np.delete(hidden, gone)
