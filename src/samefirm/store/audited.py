"""A store as `audit` and `evaluate` see it. A row goes by the number of its sighting, which no later run changes."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from samefirm.answers import Answer, Constraint
from samefirm.arrays.kernels import Ints
from samefirm.arrays.keys import where
from samefirm.arrays.order import first_rows
from samefirm.arrays.pairs import Pairs
from samefirm.config import GRAINS, Grain
from samefirm.evaluation.audits import Plan
from samefirm.evaluation.samples import Population
from samefirm.judge import Rule
from samefirm.match.index import Index
from samefirm.store.answers import find_answers
from samefirm.store.database import AMONG, Database, column, columns, many, numbers
from samefirm.store.engine import given_facts
from samefirm.store.log import last_entry, next_number
from samefirm.store.sightings import Cells, current_sightings, read_rows
from samefirm.store.store import Store

_ROWS_AT_ONCE = 20_000
_PLACES = ("site", "company", "grp")
_MERGES = """
    SELECT ours.sighting, theirs.sighting, score FROM live_log
    CROSS JOIN active AS ours ON ours.row = left_row CROSS JOIN active AS theirs ON theirs.row = right_row
    WHERE action = 'merge' AND grain <= ?"""


class AuditedStore(Store):
    """The audit and the report lie in a `folder` beside the store."""

    @property
    def folder(self) -> Path:
        return self.path.with_name(f"{self.path.name}-audit")

    def take(self, rows: NDArray[Any]) -> pa.Table:
        with self._open() as db:
            return read_rows(db, rows, Cells.in_full)

    def has_rows_of(self, plan: Plan) -> bool:
        wanted = {row for _, *rows in plan.pairs.values() for row in rows}
        with self._open() as db:
            found = column(db, f"SELECT id FROM sightings WHERE id {AMONG}", many(wanted))
            return len(found) == len(wanted) and int(plan.result) <= last_entry(db)

    def population(self, grain: Grain) -> tuple[Population, int]:
        """Compare the clusters afresh, and return the pairs that an audit speaks for with the store's revision."""
        with self._open() as db:
            indexed, cluster = self._current(db).indexed(db), _clusters(db, grain)
            matcher, sighting = indexed.weighed_matcher(), indexed.sightings.astype(np.int32)
            likely = matcher.likely_within(_between(indexed.index, cluster[sighting]), self.config.threads)
            compared = Pairs(*matcher.judge(matcher.weigh(indexed.index.records, likely), grain)[:3])
            if (given := given_facts(db, indexed)) and grain != "group":
                links = Pairs(*given.links(given.others, matcher)[:3])
                is_settled = np.isin(compared.left, given.master) & np.isin(compared.right, given.master)
                compared = Pairs.concat([compared.take(~is_settled), links])
            found = np.fromiter(db.execute(_MERGES, (GRAINS.index(grain),)), "i4,i4,f4")
            merges = Pairs(found["f0"], found["f1"], found["f2"])
            merges = merges.take(cluster[merges.left] == cluster[merges.right])
            compared = compared._replace(left=sighting[compared.left], right=sighting[compared.right])
            return Population.of_clusters(cluster, merges, compared), last_entry(db)

    def crosswalk(self) -> tuple[pa.Table, pa.Table]:
        """Return the crosswalk of the active rows, and their role table."""
        query = """
            SELECT sighting, source, source_id, 'S' || site, 'C' || company, 'G' || grp, coalesce(nullif(rule, ''), ?),
                iif(held, 'review', 'resolved')
            FROM active CROSS JOIN rows ON rows.id = row LEFT JOIN log ON log.id = entry ORDER BY row"""
        headers = ("source", "source_id", "site_id", "company_id", "group_id", "rule", "status")
        with self._open() as db:
            sightings, *found = columns(db, query, Rule.NEW.label)
            return pa.table([pa.array(own, pa.string()) for own in found], headers), read_rows(db, sightings)

    def answered(self, answers: list[Answer], grain: Grain) -> tuple[dict[Answer, Constraint], list[str], Ints]:
        """Find the answers' rows. Also return a sentence on each that fits none, and each row's cluster."""
        with self._open() as db:
            judged, unfit = find_answers(db, answers)
            found = {
                said: Constraint._make([*current_sightings(db, one[:2]), *one[2:]]) for one, said in judged.items()
            }
            return found, unfit, _clusters(db, grain)


def _between(index: Index, cluster: Ints) -> Pairs:
    """Search from all rows, and keep the pairs of two clusters. An audit needs no score of any other pair."""
    rows, parts = where(~index.hidden), []
    for start in range(0, len(rows) or 1, _ROWS_AT_ONCE):
        blocked = index.search_from(rows[start : start + _ROWS_AT_ONCE])
        parts.append(blocked.take(cluster[blocked.left] != cluster[blocked.right]))
    return Pairs.concat(parts)


def _clusters(db: Database, grain: Grain) -> Ints:
    """Label each sighting with its cluster. One that is not current stands alone."""
    sightings, places = numbers(db, f"SELECT sighting, {_PLACES[GRAINS.index(grain)]} FROM active")
    labels = -np.arange(next_number(db))
    labels[sightings] = places
    return first_rows(labels)
