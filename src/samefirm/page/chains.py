"""What follows from answers: `same` joins in chains, and `different` keeps whole chains apart."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.components import span
from samefirm.arrays.kernels import Flags
from samefirm.arrays.keys import among, either_way

Ends = tuple[int, int]
Labels = NDArray[Any]


class Chains:
    """Chains join labels, such as rows or clusters. The answers come as arrays with a line for each pair."""

    def __init__(self, same: Labels, different: Labels) -> None:
        self._same, self._different = same, different
        self._labels, ends = np.unique(same.ravel(), return_inverse=True)
        joined, _ = span(np.arange(len(self._labels), dtype=np.int32), *ends.astype(np.int32).reshape(-1, 2).T)
        self._roots = self._labels[joined]

    def roots(self, labels: Labels) -> Labels:
        """Replace each label by the one that stands for its chain."""
        roots, chained = labels.copy(), np.isin(labels, self._labels)
        roots[chained] = self._roots[self._labels.searchsorted(labels[chained])]
        return roots

    def joined_to(self, label: int) -> Labels:
        return np.append(self._labels[self._roots == self.roots(np.array([label]))], label)

    def settle(self, left: Labels, right: Labels) -> Flags:
        """Tell which pairs of roots need not be asked, since their answer follows from the others."""
        return (left == right) | among(either_way(left, right), either_way(*self.roots(self._different).T))

    def contradictions(self) -> Iterator[list[int]]:
        """Yield each shortest chain of `same` whose two ends are said to be different."""
        for left, right in self._different[np.equal(*self.roots(self._different).T)].tolist():
            reached_from, chain = self._walk(right), [left]
            while chain[-1] != right:
                chain.append(reached_from[chain[-1]])
            yield chain

    def _walk(self, start: int) -> dict[int, int]:
        neighbours = defaultdict(list)
        for left, right in self._same.tolist():
            neighbours[left].append(right)
            neighbours[right].append(left)
        reached_from, waiting = {start: start}, deque([start])
        while waiting:
            for other in neighbours[label := waiting.popleft()]:
                if other not in reached_from:
                    reached_from[other] = label
                    waiting.append(other)
        return reached_from


def as_array(pairs: Sequence[Ends]) -> Labels:
    return np.array(pairs, np.int64).reshape(-1, 2)
