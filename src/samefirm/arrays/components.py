"""Union-find: the connected components of pairs of rows."""

from typing import Any, NamedTuple

import numpy as np

from samefirm.arrays.kernels import Flags, Ints, inner, kernel


@inner
def root(parent: Any, item: int) -> int:
    """Return the item that stands for this one's set, and halve the path to it."""
    while parent[item] != item:
        parent[item] = parent[parent[item]]
        item = parent[item]
    return item


def span(labels: Ints, left: Ints, right: Ints) -> tuple[Ints, Flags]:
    """Join all pairs in order. Return the new labels, and which pairs joined two clusters.

    A label is a row of its own cluster, and the lower of two survives.
    """
    labels, used = labels.astype(np.int32), np.zeros(len(left), np.bool_)
    _join_all(labels, np.ascontiguousarray(left, np.int32), np.ascontiguousarray(right, np.int32), used)
    return labels, used


@kernel
def _join_all(parent: Ints, left: Ints, right: Ints, used: Flags) -> None:
    for pair in range(len(left)):
        ours, theirs = root(parent, left[pair]), root(parent, right[pair])
        parent[max(ours, theirs)], used[pair] = min(ours, theirs), ours != theirs
    for row in range(len(parent)):
        parent[row] = root(parent, row)


class Touched(NamedTuple):
    """The clusters that some pairs touch, numbered in order. Work on those need not grow with the whole list."""

    labels: Ints  # of each
    of_row: Ints  # -1 for the rows of all other clusters
    left: Ints  # the numbers at the ends of each pair
    right: Ints

    @staticmethod
    def by(labels: Ints, left: Ints, right: Ints) -> "Touched":
        number, left, right = np.full(len(labels), -1, np.int32), labels[left], labels[right]
        number[left] = number[right] = 0
        own = np.flatnonzero(number == 0).astype(np.int32)
        number[own] = np.arange(len(own), dtype=np.int32)
        return Touched(own, number[labels], number[left], number[right])


class DisjointSets(dict[int, int]):
    """This is union-find for a few numbers out of many, joined one at a time. The caller says whose number survives."""

    def __missing__(self, item: int) -> int:
        return item

    def find(self, item: int) -> int:
        return root(self, item)

    def join(self, item: int, survivor: int) -> bool:
        """Return whether the two were apart until now."""
        item, survivor = self.find(item), self.find(survivor)
        self[item] = survivor
        return item != survivor


def reached_by(first: Flags, left: Ints, right: Ints) -> Ints:
    """Walk a forest from the `first` rows. Return the pair by which each row is reached, or -1."""
    pair_of, reached = np.full(len(first), -1, np.int32), first.copy()
    pairs = np.arange(len(left), dtype=np.int32)
    while len(steps := pairs[reached[left[pairs]] != reached[right[pairs]]]):
        rows = np.where(reached[left[steps]], right[steps], left[steps])
        pair_of[rows], reached[rows] = steps, True
        pairs = pairs[~(reached[left[pairs]] & reached[right[pairs]])]
    return pair_of
