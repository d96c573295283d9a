"""Reads the companies that a lookup comes near: the rows that matter to it, their names, and their ids."""

import json
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from samefirm.arrays.kernels import Ints
from samefirm.arrays.keys import Keys, combine
from samefirm.arrays.order import as_they_come, numbered, order_of
from samefirm.columns.phrases import find_sorted
from samefirm.store.choices import MASTER
from samefirm.store.companies import voted_names
from samefirm.store.database import AMONG, Database, Longs, integers, many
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
        fields = ["row", "company", "sighting", "rank", "held"]
        found = integers(db, fields, f"active WHERE company {AMONG}", many(unsure))
        found = found.take(found[0].argsort(), axis=1)
        (row, company), (sighting, rank, held) = found[:2], found[2:].view(np.uint64)
        content = (indexed := engine.indexed(db)).index.references.fingerprints[indexed.positions(row)]
        voices = combine(combine(combine(sighting, rank), held + content), abs(hash(identity[:3])))
        first, number = numbered(company)
        voters = dict(zip(company[first].tolist(), Keys(number, voices).summed(len(first)).tolist(), strict=True))
        if changed := [one for one in unsure if kept[one][1] != voters[one]]:
            names, ids = voted_names(db, changed), _source_ids(db, changed, row, company)
            kept |= {one: (now, voters[one], name, to_json(list(ids[one].items()))) for one, name in names.items()}
        engine.labels |= {one: (now, *kept[one][1:]) for one in unsure}
    given = given_names(db, COMPANY)
    return {one: Label(given.get(one, name), ids) for one, (_, _, name, ids) in kept.items()}


def _source_ids(db: Database, wanted: list[int], rows: Longs, company: Longs) -> dict[int, dict[str, list[str]]]:
    found: dict[int, dict[str, list[str]]] = {one: {} for one in wanted}
    owners = {row: found[one] for row, one in zip(rows.tolist(), company.tolist(), strict=True) if one in found}
    query = "SELECT source, source_id FROM json_each(?) AS wanted CROSS JOIN rows ON rows.id = wanted.value"
    for own, (source, id) in zip(owners.values(), db.execute(query, (many(owners),)), strict=True):
        if len(ids := own.setdefault(source, [])) < MOST_IDS and id not in ids:
            ids.append(id)
    return found
