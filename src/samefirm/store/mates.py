"""Reads the companies that a lookup comes near: their rows, their names, and their ids in the sources."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from samefirm.arrays.kernels import Flags, Hashes
from samefirm.arrays.keys import Keys, combine
from samefirm.arrays.order import numbered
from samefirm.store.choices import MASTER
from samefirm.store.companies import voted_names
from samefirm.store.database import AMONG, Database, Longs, many, numbers
from samefirm.store.engine import INDEXED, Engine
from samefirm.store.log import COMPANY
from samefirm.store.names import given_names
from samefirm.store.queue import HELD_ROWS

MOST_IDS = 100  # of one source in an answer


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
        query = f"""
            SELECT row, site, company, grp, sighting, rank, (state = 'active') + 2 * (row IN {HELD_ROWS}) + 4 * held
            FROM members WHERE company IN (SELECT company FROM members WHERE row {AMONG}) AND {INDEXED}"""
        found = numbers(db, query, many(rows))
        found = found.take(found[0].argsort(), axis=1)
        (row, site, company, group), (sighting, rank, flags) = found[:4], found[4:].view(np.uint64)
        return Mates(row, site, company, group, flags & 1 > 0, flags & 2 > 0, combine(combine(sighting, rank), flags))

    def take(self, which: Flags) -> "Mates":
        return Mates._make([column[which] for column in self])

    def names(self, db: Database, engine: Engine, companies: Collection[int]) -> dict[int, str]:
        """Return the names of some of the companies. A vote on a name is slow, and holds while the voters stay."""
        indexed, (first, number) = engine.indexed(db), numbered(self.company)
        # Another store may take this one's place, with the same numbers.
        query = f"SELECT {MASTER}, time, (SELECT digest FROM sightings LIMIT 1) FROM entries LIMIT 1"
        content = indexed.matcher.index.references.fingerprints[indexed.positions(self.row)]
        voices = combine(combine(self.voice, content), abs(hash(db.execute(query).fetchone())))
        voters = dict(zip(self.company[first].tolist(), Keys(number, voices).summed(len(first)).tolist(), strict=True))
        votes = {one: vote for one in companies if (vote := engine.votes.get(one)) and vote[0] == voters[one]}
        if unsure := [one for one in companies if one not in votes]:
            votes |= {one: (voters[one], name) for one, name in voted_names(db, unsure).items()}
            engine.votes |= votes
        given = given_names(db, COMPANY)
        return {one: given.get(one, name) for one, (_, name) in votes.items()}

    def source_ids(self, db: Database, companies: Collection[int]) -> dict[int, dict[str, list[str]]]:
        """Return the first ids of some companies' active rows, by source."""
        found: dict[int, dict[str, list[str]]] = {one: {} for one in companies}
        pairs = zip(self.row[self.is_active].tolist(), self.company[self.is_active].tolist(), strict=True)
        owners = {row: found[one] for row, one in pairs if one in found}
        query = "SELECT source, source_id FROM json_each(?) AS wanted CROSS JOIN rows ON rows.id = wanted.value"
        for own, (source, id) in zip(owners.values(), db.execute(query, (many(owners),)), strict=True):
            if len(ids := own.setdefault(source, [])) < MOST_IDS and id not in ids:
                ids.append(id)
        return found
