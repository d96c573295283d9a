"""Finds the families of entries that GLEIF's relationships make."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.arrays.components import span
from samefirm.arrays.kernels import Hashes
from samefirm.arrays.order import numbered
from samefirm.columns.phrases import find_sorted
from samefirm.tables import Source
from samefirm.tables.layouts import CHILD, PARENT, RECORD_STATUS, RELATION, RELATION_STATUS
from samefirm.tables.text import hash_text, trimmed

# The best first. A fund is no part of its manager's group, so the relationships of funds are not here.
_RELATIONS = pa.array(["IS_ULTIMATELY_CONSOLIDATED_BY", "IS_DIRECTLY_CONSOLIDATED_BY", "IS_INTERNATIONAL_BRANCH_OF"])
_ENDED = pa.array(["INACTIVE", "RETIRED", "ANNULLED", "DUPLICATE"])


class Kinship(NamedTuple):
    """The hashed ids of all that have a parent or a child, in order, and a label of the family of each."""

    ids: Hashes
    labels: Hashes
    tops: Hashes  # the ids that have no parent

    @staticmethod
    def of(children: Hashes, parents: Hashes) -> "Kinship":
        """Follow each child's first parent only, so that an outdated second one cannot fuse two families."""
        children, parents = (some[(children != 0) & (parents != 0)] for some in (children, parents))
        first = numbered(children).first
        ids = np.concatenate([children[first], parents[first]])
        distinct, number = numbered(ids)
        labels, _ = span(np.arange(len(distinct), dtype=np.int32), *np.split(number, 2))
        return Kinship(ids[distinct], ids[distinct][labels], np.setdiff1d(parents, children))

    def labels_of(self, ids: Hashes) -> Hashes:
        """Return 0 for an id of which nothing is known."""
        return np.append(self.labels, np.uint64(0))[find_sorted(self.ids, ids)] if len(self.ids) else ids * 0


def read_relationships(files: Sequence[Source]) -> Kinship:
    ranks, children, parents = [np.zeros(0, np.int32)], [np.zeros(0, np.uint64)], [np.zeros(0, np.uint64)]
    for rows in (rows for file in files for rows in file.reader.table.chunks()):
        for header in {RELATION_STATUS, RECORD_STATUS}.intersection(rows.column_names):
            rows = rows.filter(pc.invert(pc.is_in(rows[header], _ENDED)))
        rank = pc.index_in(rows[RELATION], _RELATIONS).fill_null(-1).to_numpy()
        ranks.append(rank[rank >= 0])
        children.append(hash_text(trimmed(rows[CHILD]))[rank >= 0])
        parents.append(hash_text(trimmed(rows[PARENT]))[rank >= 0])
    order = np.argsort(np.concatenate(ranks), kind="stable")
    return Kinship.of(np.concatenate(children)[order], np.concatenate(parents)[order])
