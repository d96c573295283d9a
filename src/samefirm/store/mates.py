"""Reads the companies that a lookup comes near: their rows, their names, and their ids in the sources."""

import json
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from samefirm.arrays.kernels import Flags, Hashes
from samefirm.arrays.keys import Keys, combine
from samefirm.arrays.order import numbered
from samefirm.store.choices import MASTER
from samefirm.store.companies import voted_names
from samefirm.store.database import AMONG, Database, Longs, integers, many
from samefirm.store.engine import INDEXED, Engine
from samefirm.store.log import COMPANY
from samefirm.store.names import given_names
from samefirm.store.queue import HELD_ROWS
from samefirm.store.sightings import to_json

MOST_IDS = 100  # of one source in an answer


class Label(NamedTuple):
    """What an answer says of a company."""

    name: str
    packed_ids: str  # as JSON, which takes a fraction of the memory

    def source_ids(self) -> dict[str, list[str]]:
        """Return the first ids of the company's active rows, by source."""
        return dict(json.loads(self.packed_ids))


class Mates(NamedTuple):
    """All indexed rows of some companies, in the order of their numbers."""

    row: Longs
    site: Longs
    company: Longs
    group: Longs
    is_active: Flags
    is_doubted: Flags  # whether it was edited so much that it may be another firm
    voice: Hashes  # a hash of its sighting and its standing in the company

    @staticmethod
    def of(db: Database, rows: Longs | list[int]) -> "Mates":
        """Read the companies of these rows."""
        flags = f"(state = 'active') + 2 * (row IN {HELD_ROWS}) + 4 * held"
        wanted = f"members WHERE company IN (SELECT company FROM members WHERE row {AMONG}) AND {INDEXED}"
        found = integers(db, ["row", "site", "company", "grp", "sighting", "rank", flags], wanted, many(rows))
        found = found.take(found[0].argsort(), axis=1)
        (row, site, company, group), (sighting, rank, flags) = found[:4], found[4:].view(np.uint64)
        return Mates(row, site, company, group, flags & 1 > 0, flags & 2 > 0, combine(combine(sighting, rank), flags))

    def take(self, which: Flags) -> "Mates":
        return Mates._make([column[which] for column in self])

    def describe(self, db: Database, engine: Engine, companies: Collection[int]) -> dict[int, Label]:
        """Label some of the companies. A vote on a name is slow, so a label is kept while the company's rows stay."""
        indexed, (first, number) = engine.indexed(db), numbered(self.company)
        # Another store may take this one's place, with the same numbers.
        query = f"SELECT {MASTER}, time, (SELECT digest FROM sightings LIMIT 1) FROM entries LIMIT 1"
        content = indexed.matcher.index.references.fingerprints[indexed.positions(self.row)]
        voices = combine(combine(self.voice, content), abs(hash(db.execute(query).fetchone())))
        voters = dict(zip(self.company[first].tolist(), Keys(number, voices).summed(len(first)).tolist(), strict=True))
        kept = {one: own for one in companies if (own := engine.labels.get(one)) and own[0] == voters[one]}
        if unsure := [one for one in companies if one not in kept]:
            names, ids = voted_names(db, unsure), self._source_ids(db, unsure)
            kept |= {one: (voters[one], name, to_json(list(ids[one].items()))) for one, name in names.items()}
            engine.labels |= kept
        given = given_names(db, COMPANY)
        return {one: Label(given.get(one, name), ids) for one, (_, name, ids) in kept.items()}

    def _source_ids(self, db: Database, companies: Collection[int]) -> dict[int, dict[str, list[str]]]:
        found: dict[int, dict[str, list[str]]] = {one: {} for one in companies}
        pairs = zip(self.row[self.is_active].tolist(), self.company[self.is_active].tolist(), strict=True)
        owners = {row: found[one] for row, one in pairs if one in found}
        query = "SELECT source, source_id FROM json_each(?) AS wanted CROSS JOIN rows ON rows.id = wanted.value"
        for own, (source, id) in zip(owners.values(), db.execute(query, (many(owners),)), strict=True):
            if len(ids := own.setdefault(source, [])) < MOST_IDS and id not in ids:
                ids.append(id)
        return found
