"""The clusters of one grain, as they grow."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.components import Touched, span
from samefirm.arrays.kernels import Flags, Floats, Hashes, Ints
from samefirm.arrays.keys import Groups, Keys, either_way, rows_of, shared, where
from samefirm.arrays.order import distinct, numbered, order_of, starts_run
from samefirm.arrays.pairs import PairCodes, Pairs, pair_codes
from samefirm.arrays.pile import Pile
from samefirm.arrays.threads import in_threads
from samefirm.judge import Edges
from samefirm.judge.vetoes import Veto, marks_of, may_clash
from samefirm.resolve.rings import Joined, Means, Rings, one_by_one

# Every pair is scored among this many linked rows. Among more, each row meets its neighbours and some rows at random.
_ALL_PAIRS_AMONG = 12
# A small sample may miss every pair that speaks against two large clusters, so they need more pairs in their favour.
_LEAST_IF_SPARING = 0.25
_HUBS = 4  # times that the clusters of one chain may look for a hub


class Agreement(NamedTuple):
    """This says how to find whether clusters agree as a whole."""

    surplus: Callable[[Ints, Ints], Floats]
    sparing: bool  # whether two clusters are judged by their edge and one more pair at most
    content: Hashes | None  # of each row, which stands in for chance, if a part of the sample is to be drawn at random
    at_random: int  # how many rows each meets in that part
    batch_rows: int  # This and `threads` change no result.
    threads: int


class Clusters:
    """`labels` holds, for each row, the first row of its cluster. `merges` are the edges that joined them."""

    def __init__(self, labels: NDArray[np.integer]) -> None:
        self.labels: Ints = labels.astype(np.int32, copy=False)
        self.merges = Pile[Edges]()

    def include(self, finer: Ints) -> None:
        """Join what the labels of a finer grain join."""
        self.labels = span(self.labels, np.arange(len(finer), dtype=np.int32), finer)[0]

    def apart(self, left: Ints, right: Ints) -> Flags:
        return self.labels[left] != self.labels[right]

    def sharing(self, keys: Keys, prefer: NDArray[np.integer]) -> Groups:
        """List the clusters that share each key, each as the row that ranks highest by `prefer`."""
        rows, group = Groups.of(*shared(keys, self.labels))
        if not len(rows):
            return Groups(rows, group)
        cell = group.astype(np.int64) << 32 | self.labels[rows]
        rank = prefer[rows].astype(np.int64) << 32 | rows
        order = order_of(cell)
        starts = where(starts_run(cell[order]))
        return Groups(np.maximum.reduceat(rank[order], starts).astype(np.int32), group[order[starts]])

    def join(self, edges: Edges, vetoes: Sequence[Veto], ties: bool = True) -> Joined:
        """Merge along these edges, best first, checking the vetoes between whole clusters."""
        allowed, tied = np.ones(len(edges.left), bool), np.zeros(len(edges.left), bool)
        if not len(edges.left):
            return Joined(allowed, tied)
        touched = Touched.by(self.labels, edges.left, edges.right)
        alone = np.arange(len(touched.labels), dtype=np.int32)
        roots, used = span(alone, touched.left, touched.right)
        if len(pairs := where(may_clash(vetoes, touched, roots)[touched.left])):
            allowed[pairs], tied[pairs] = self._under_vetoes(Pairs(*edges[:3]).take(pairs), vetoes, ties)
            roots, used[allowed] = span(alone, touched.left[allowed], touched.right[allowed])
            used &= allowed
        self.labels = np.where(touched.of_row < 0, self.labels, touched.labels[roots][touched.of_row])
        del touched, alone, roots  # A long list needs the room.
        self.merges.append(edges.take(used))
        return Joined(allowed, tied)

    def _under_vetoes(self, pairs: Pairs, vetoes: Sequence[Veto], ties: bool) -> Joined:
        touched = Touched.by(self.labels, pairs.left, pairs.right)
        rings = Rings.of(len(touched.labels), marks_of(vetoes, touched))
        return one_by_one(touched.left, touched.right, rings, pairs.score if ties else None)

    def cohesive(self, edges: Edges, earlier: Iterable[Edges], agreement: Agreement, ties: bool) -> Joined:
        """Say which edges, taken best first, would join clusters whose pairs have a total surplus of at least 0.

        This keeps one weak link from chaining two businesses. The pairs are those among the edges' rows, and among the
        rows that `earlier` merges have joined to them.
        """
        joined = Joined(np.ones(len(edges.left), bool), np.zeros(len(edges.left), bool))
        if not len(edges.left):
            return joined
        component, _ = span(self.labels, edges.left, edges.right)
        linked = _linked_rows(edges, earlier, len(component))
        # Components do not bear on each other, so a long list is decided some at a time.
        count = len(component) // agreement.batch_rows + 1
        batch_of_row = (component // np.int32(agreement.batch_rows)).astype(np.min_scalar_type(count))
        batch_of_edge = batch_of_row[edges.left]

        def decide(batch: int) -> None:
            if len(own := where(batch_of_edge == batch)):
                pairs, rows = Pairs(*edges[:3]).take(own), where((batch_of_row == batch) & linked)
                joined.allowed[own], joined.tied[own] = self._cohesive(pairs, rows, component, agreement, ties)

        list(in_threads(decide, range(count), agreement.threads))
        return joined

    def _cohesive(self, edges: Pairs, rows: Ints, component: Ints, agreement: Agreement, ties: bool) -> Joined:
        labels, joined = self.labels, Joined(np.ones(len(edges.left), bool), np.zeros(len(edges.left), bool))
        # Neighbours mostly start alike, so they would seldom show that one row bridges two large families.
        shuffled = rows[:0] if agreement.content is None else rows[order_of(agreement.content[rows])]
        more = _neighbours(shuffled, component, agreement.at_random)
        if agreement.sparing:
            left, right = rows_of(more := np.append(_two_steps(edges, labels), more))
            more = more[numbered(either_way(labels[left], labels[right])).first]
        else:
            more = np.append(more, _neighbours(rows, component, _ALL_PAIRS_AMONG - 1))
        left, right = rows_of(distinct(np.append(more, either_way(edges.left, edges.right))))
        apart = self.apart(left, right)
        left, right = left[apart], right[apart]
        amounts, contested = agreement.surplus(left, right), np.full(len(labels), agreement.sparing)
        contested[component[left[amounts < 0]]] = True
        if len(pairs := where(contested[component[edges.left]])):
            some, clusters = contested[component[left]], distinct(labels[rows[contested[component[rows]]]])
            number = np.empty(len(labels), np.int32)
            number[clusters] = np.arange(len(clusters))
            ends = number[labels[left[some]]], number[labels[right[some]]]
            means = Means.of(len(clusters), *ends, amounts[some], _LEAST_IF_SPARING * agreement.sparing)
            ours, theirs = number[labels[edges.left[pairs]]], number[labels[edges.right[pairs]]]
            rings, scores = Rings.of(len(clusters), means=means), edges.score[pairs] if ties else None
            joined.allowed[pairs], joined.tied[pairs] = one_by_one(ours, theirs, rings, scores)
        if agreement.sparing:
            _keep_near_hubs(edges, labels, agreement, joined.allowed)
        return joined


def _neighbours(rows: Ints, component: Ints, reach: int) -> PairCodes:
    """Pair each row with the next few of its component."""
    rows = rows[order_of(component[rows])]
    first, second = Groups.of(rows, component[rows]).neighbours(reach)
    return either_way(rows[first], rows[second])


def _linked_rows(edges: Edges, earlier: Iterable[Edges], count: int) -> Flags:
    """Mark the rows of the edges, and those that an earlier merge has joined to one of them."""
    at_an_edge = np.zeros(count, bool)
    at_an_edge[edges.left] = at_an_edge[edges.right] = True
    linked = at_an_edge.copy()
    for left, right, *_ in earlier:
        mates = at_an_edge[left] | at_an_edge[right]
        linked[left[mates]] = linked[right[mates]] = True
    return linked


def _keep_near_hubs(edges: Pairs, labels: Ints, agreement: Agreement, allowed: Flags) -> None:
    """Let a cluster stay joined only if it also agrees with the hub, which is the one with the most edges.

    Pairs of neighbours cannot show a long chain. Those that are turned away may gather round a hub of their own.
    """
    open_ = where(allowed)
    for _ in range(_HUBS):
        ends = np.column_stack([edges.left[open_], edges.right[open_]]).ravel()
        first, number = numbered(labels[ends])
        row, own, (left, right) = ends[first], np.arange(len(first), dtype=np.int32), number.reshape(-1, 2).T
        component, ranks = span(own, left, right)[0], np.zeros(len(own), np.int64)
        np.maximum.at(ranks, component, pair_codes(np.bincount(number), own))
        hub, strays = ranks.astype(np.int32)[component], np.zeros(len(own), np.bool_)
        asked = where((hub != own) & (np.bincount(component)[component] > 2))
        strays[asked] = agreement.surplus(row[asked], row[hub[asked]]) < 0
        allowed[open_[strays[left] != strays[right]]] = False
        if not len(open_ := open_[strays[left] & strays[right]]):
            return
    allowed[open_] = False


def _two_steps(edges: Pairs, labels: Ints) -> PairCodes:
    """Pair the far ends of two edges that meet in one cluster, since that is where a chain shows."""
    near, far = (np.column_stack(ends).ravel() for ends in (edges[:2], edges[1::-1]))
    order = order_of(labels[near])
    far = far[order]
    first, second = Groups.of(far, labels[near[order]]).neighbours(1)
    return either_way(far[first], far[second])
