"""Reads the companies that a lookup comes near: the rows that matter to it, their names, and their ids."""

import json
from collections import defaultdict
from collections.abc import Collection
from functools import reduce
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from samefirm.arrays.kernels import Ints
from samefirm.arrays.keys import Keys, combine, taken
from samefirm.arrays.order import as_they_come, numbered, order_of
from samefirm.columns.phrases import find_sorted
from samefirm.store.choices import MASTER
from samefirm.store.companies import Members, voted_names
from samefirm.store.database import AMONG, Database, Longs, columns, integers, many
from samefirm.store.engine import INDEXED, Engine, Indexed
from samefirm.store.log import COMPANY
from samefirm.store.names import given_names
from samefirm.store.queue import HELD_ROWS
from samefirm.store.sightings import to_json

MOST_IDS = 100  # of one source in an answer
# Another store may take this one's place, with the same numbers. The last two values tell its state.
_IDENTITY = f"""
    SELECT {MASTER}, time, (SELECT digest FROM sightings LIMIT 1),
        (SELECT max(id) FROM entries), (SELECT group_concat(id) FROM normalized) FROM entries LIMIT 1"""


class Label(NamedTuple):
    """What an answer says of a company."""

    name: str
    packed_ids: str  # as JSON, which takes a fraction of the memory

    def source_ids(self) -> dict[str, list[str]]:
        """Return the first ids of the company's active rows, by source."""
        return dict(json.loads(self.packed_ids))


def with_mates(db: Database, indexed: Indexed, near: Ints) -> tuple[Ints, Longs]:
    """Add to some positions the rows that speak for their companies. Return them all, with their places.

    A company's other rows can only veto, so of those with the same marks one is enough, unless a rule names rows.
    """
    # A held row was edited so much that it may be another firm.
    wanted = f"""members WHERE company IN (SELECT company FROM members WHERE row {AMONG})
        AND {INDEXED} AND row NOT IN {HELD_ROWS}"""
    found = integers(db, ["row", "site", "company", "grp"], wanted, many(indexed.rows[near]))
    found = found.take(order_of(found[0]), axis=1)
    mates, places = find_sorted(indexed.rows.view(np.uint64), found[0].view(np.uint64)), found[1:]
    if indexed.written.together or indexed.written.apart:
        return mates, places
    is_wanted = np.zeros(len(mates), np.bool_)
    is_wanted[as_they_come(combine(indexed.index.veto_marks[mates], places[COMPANY].view(np.uint64))).first] = True
    is_wanted[mates.searchsorted(near)] = True
    return mates[is_wanted], places[:, is_wanted]


def labels_of(db: Database, engine: Engine, companies: Collection[int]) -> dict[int, Label]:
    """Label companies. A vote on a name is slow, so a label is kept while the company's rows stay as they are."""
    identity = db.execute(_IDENTITY).fetchone()
    now, kept = hash(identity), {one: engine.labels.get(one, (0, 0, "", "")) for one in companies}
    if unsure := [one for one, own in kept.items() if own[0] != now]:
        found = integers(db, [*Members._fields[:-1], "grp", "rank"], f"active WHERE company {AMONG}", many(unsure))
        found = found.take(order_of(found[0]), axis=1)
        members, rank, indexed = Members(*found[:-1]), found[-1], engine.indexed(db)
        content = indexed.index.references.fingerprints[indexed.positions(members.row)]
        voices = reduce(combine, (own.view(np.uint64) for own in (members.sighting, rank, members.held, content)))
        first, number = numbered(members.company)
        digests = Keys(number, combine(voices, abs(hash(identity[:3])))).summed(len(first))
        voters = dict(zip(members.company[first].tolist(), digests.tolist(), strict=True))
        if (is_changed := np.array([kept[one][1] != own for one, own in voters.items()], np.bool_)[number]).any():
            made = _labels(db, taken(members, is_changed), rank[is_changed])
            kept |= {one: (now, voters[one], *label) for one, label in made.items()}
        engine.labels |= {one: (now, *kept[one][1:]) for one in unsure}
    given = given_names(db, COMPANY)
    return {one: Label(given.get(one, name), ids) for one, (_, _, name, ids) in kept.items()}


def _labels(db: Database, members: Members, rank: Longs) -> dict[int, Label]:
    """Label the companies of some members, which come in the order of their rows."""
    query = """
        SELECT source, source_id, name FROM json_each(?) AS wanted
        CROSS JOIN sightings ON sightings.id = wanted.value CROSS JOIN rows ON rows.id = row"""
    sources, ids, names = columns(db, query, many(members.sighting))
    found: dict[int, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for one, source, id in zip(members.company.tolist(), sources, ids, strict=True):
        if len(own := found[one][source]) < MOST_IDS and id not in own:
            own.append(id)
    order = np.lexsort((rank, members.held, members.company))
    rows = pa.table({"source": pa.array(sources, pa.string()), "name": pa.array(names, pa.string())}).take(order)
    voted = voted_names(db, taken(members, order), rows)
    return {one: Label(name, to_json(list(found[one].items()))) for one, name in voted.items()}
