"""Joining clusters along pairs: in bulk where nothing can object, and one pair at a time where something can."""

from collections import defaultdict
from typing import NamedTuple, Protocol

import numpy as np

from samefirm.kernels import Flags, Floats, Ints
from samefirm.resolve.arrays import where

# A rival fits as well as a pair does unless it is this many times as likely to be wrong.
_TIE_FACTOR = 3
_NEAR_CERTAIN = 0.999  # Scores above this count as equal.
_RIVALS = 8


class Guard(Protocol):
    def clash(self, ours: int, theirs: int) -> object:
        """Something true if these two clusters must stay apart."""

    def absorb(self, ours: int, theirs: int) -> None:
        """From now on `ours` stands for both."""


class Verdicts(NamedTuple):
    allowed: Flags
    tied: Flags


def span(labels: Ints, left: Ints, right: Ints) -> tuple[Ints, Flags]:
    """The labels after joining all pairs, and the pairs that would each join two clusters if taken in order.

    This is Boruvka's algorithm: in each round, every cluster hooks itself onto its earliest pair's other side.
    """
    used, pairs = np.zeros(len(left), bool), np.arange(len(left), dtype=np.int32)
    while len(pairs := pairs[labels[left[pairs]] != labels[right[pairs]]]):
        earliest = np.full(len(labels), len(left), np.int32)
        for side in (left, right):
            np.minimum.at(earliest, labels[side[pairs]], pairs)
        hooking = where(earliest < len(left))
        chosen = earliest[hooking]
        used[chosen] = True
        other = labels[left[chosen]] + (labels[right[chosen]] - hooking)
        parent = np.arange(len(labels), dtype=np.int32)
        # Of two clusters that chose each other, the lower one stays.
        parent[hooking] = np.where((earliest[other] == chosen) & (hooking < other), hooking, other)
        while len(hooking := hooking[parent[hooking] != parent[parent[hooking]]]):
            parent[hooking] = parent[parent[hooking]]
        labels = parent[labels]
    return labels, used


def one_by_one(left: Ints, right: Ints, guard: Guard, scores: Floats | None) -> Verdicts:
    """Take pairs of clusters in order, unless the guard objects.

    With `scores`, which must fall, a cluster that fits two others equally joins neither if those two clash.
    """
    pairs = list(
        zip(left.tolist(), right.tolist(), [0.0] * len(left) if scores is None else scores.tolist(), strict=True)
    )
    parents: dict[int, int] = {}
    sizes: dict[int, int] = defaultdict(lambda: 1)
    partners: dict[int, list[tuple[float, int]]] = defaultdict(list)
    for first, second, score in pairs if scores is not None else ():
        partners[first].append((score, second))
        partners[second].append((score, first))

    def find(cluster: int) -> int:
        while (parent := parents.get(cluster, cluster)) != cluster:
            parents[cluster] = parents.get(parent, parent)
            cluster = parents[cluster]
        return cluster

    def is_torn(member: int, own: int, suitor: int, score: float) -> bool:
        for rival_score, partner in partners[member][:_RIVALS]:
            if 1 - rival_score > _TIE_FACTOR * (1 - min(score, _NEAR_CERTAIN)):
                break
            if (
                (rival := find(partner)) not in (own, suitor)
                and guard.clash(suitor, rival)
                and not guard.clash(own, rival)
            ):
                return True
        return False

    allowed, tied = np.zeros((2, len(pairs)), bool)
    for at, (first, second, score) in enumerate(pairs):
        ours, theirs = find(first), find(second)
        if ours == theirs:
            allowed[at] = True
        elif guard.clash(ours, theirs):
            continue
        elif is_torn(first, ours, theirs, score) or is_torn(second, theirs, ours, score):
            tied[at] = True
        else:
            # The larger cluster takes in the smaller, so that a guard moves each row's data only a few times.
            theirs, ours = sorted((ours, theirs), key=sizes.__getitem__)
            allowed[at], parents[theirs] = True, ours
            sizes[ours] += sizes[theirs]
            guard.absorb(ours, theirs)
    return Verdicts(allowed, tied)


def reached_by(first: Flags, left: Ints, right: Ints) -> Ints:
    """For each row of a forest, the pair by which a walk from the `first` rows gets to it; -1 for those."""
    pair_of, reached = np.full(len(first), -1, np.int32), first.copy()
    pairs = np.arange(len(left), dtype=np.int32)
    while len(pairs := pairs[~(reached[left[pairs]] & reached[right[pairs]])]):
        steps = pairs[reached[left[pairs]] | reached[right[pairs]]]
        rows = np.where(reached[left[steps]], right[steps], left[steps])
        pair_of[rows], reached[rows] = steps, True
    return pair_of
