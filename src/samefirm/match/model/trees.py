"""Evaluates LightGBM's trees on blocks of rows, one test at a time for all rows, which the processor does in bulk.

Leaves are numbered from the left, and tests come parent first. A row starts at leaf 0. When it is at the first leaf
under a test and fails that test, it moves to the first leaf on the test's right.
"""

from collections.abc import Mapping
from copy import copy
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Floats, Ragged, inner, kernel, offsets_of, row

LEAVES = 16
TESTS = LEAVES - 1
BLOCK = 512  # rows
# One pass over a block's rows does this many of each, which saves loading and storing them in between.
_EDGES, _TESTS, _TREES = 4, 5, 4
_FEW = 1024  # rows, which are binned sooner all at once than a feature at a time

Bytes = NDArray[np.uint8]
Positions = NDArray[np.intp]


_TEST = np.dtype([("feature", np.uint32), ("edge", np.uint8), ("first", np.uint8), ("right", np.uint8)], align=True)


class _Trees(NamedTuple):
    edges: Ragged  # each feature's thresholds, sorted
    tests: NDArray[Any]  # by tree. A blank one moves no row.
    leaves: Floats  # by tree, from left to right


class Forest:
    """A LightGBM binary model in its text format, with at most 16 leaves a tree and no missing values."""

    def __init__(self, text: str) -> None:
        self.text, self.constants = text, dict[str, float]()
        header, *trees = (_entries(block) for block in text.partition("end of trees")[0].split("\nTree="))
        self.features = header["feature_names"].split()
        tests = np.zeros((len(trees) + -len(trees) % _TREES, TESTS), _TEST)
        feature, leaves = tests["feature"], np.zeros((len(tests), LEAVES), np.float32)
        threshold, gain = np.full(tests.shape, np.inf), np.zeros(tests.shape)
        for at, tree in enumerate(trees):
            order = _parents_first(tree, tests[at], leaves[at])
            for column, name in ((feature, "split_feature"), (threshold, "threshold"), (gain, "split_gain")):
                written = tree[name].split()
                column[at, : len(order)] = [written[node] for node in order]
        self._gain = np.bincount(feature.ravel(), gain.ravel(), len(self.features))
        self._tested = {self.features[at]: at for at in np.unique(feature[np.isfinite(threshold)]).tolist()}
        # Rounded down, a float32 passes the threshold exactly when it passes the float64 one.
        rounded = threshold.astype(np.float32)
        rounded = np.where(rounded > threshold, np.nextafter(rounded, np.float32(-np.inf)), rounded)
        edges = []
        for number in range(len(self.features)):
            own = (feature == number) & np.isfinite(threshold)
            values, tests["edge"][own] = np.unique(rounded[own], return_inverse=True)
            if len(values) > np.iinfo(np.uint8).max:
                raise ValueError(f"{self.features[number]} has too many thresholds")
            edges.append(np.append(values, np.full(-len(values) % _EDGES, np.inf, np.float32)))
        ragged = Ragged(offsets_of(np.array([len(values) for values in edges])), np.concatenate(edges))
        self._trees = _Trees(ragged, tests, leaves)

    @property
    def digest(self) -> str:
        return sha256(f"{self.text}{self.constants}".encode()).hexdigest()

    def given(self, **constants: float) -> "Forest":
        """The same trees, for pairs that all have these values."""
        forest = copy(self)
        forest.constants = {name: value for name, value in constants.items() if name in self.features}
        return forest

    def columns(self, features: Mapping[str, Floats]) -> dict[int, Floats]:
        """The values that it reads, by position. A feature that no tree tests is not asked for, and so not computed."""
        return {at: features[name] for name, at in self._tested.items() if name not in self.constants}

    def blank(self, rows: int) -> Floats:
        """Room for the values of some rows, a line for each feature. Only the constants are filled in."""
        values = np.zeros((len(self.features), rows), np.float32)
        for name, value in self.constants.items():
            values[self.features.index(name)] = value
        return values

    def importance(self) -> dict[str, float]:
        """Each feature's share of the gain, largest first."""
        shares = self._gain / max(self._gain.sum(), 1e-12)
        return {self.features[at]: float(shares[at]) for at in np.argsort(-shares, kind="stable")}

    def log_odds(self, features: Mapping[str, Floats], only: Positions | None = None) -> Floats:
        """Of all pairs, or `only` of those at some positions."""
        columns = self.columns(features)
        count = len(next(iter((columns or features).values())) if only is None else only)
        columns = columns if only is None else {at: column[only] for at, column in columns.items()}
        out, bins = np.zeros(count, np.float32), np.empty((-(-count // BLOCK), len(self.features), BLOCK), np.uint8)
        for name, value in self.constants.items():
            columns[self.features.index(name)] = np.full(count, value, np.float32)
        if count < _FEW:
            values = np.concatenate([np.zeros(0, np.float32), *columns.values()], dtype=np.float32)
            _bin_lines(self._trees.edges, np.fromiter(columns, np.intp), values.reshape(len(columns), count), bins)
        else:
            for at, column in columns.items():
                _bin_lines(self._trees.edges, np.array([at]), np.ascontiguousarray(column, np.float32)[None], bins)
        _score(self._trees, bins, np.empty((_TREES, BLOCK), np.uint8), out)
        return out


def sigmoid(log_odds: NDArray[Any]) -> Floats:
    return (1 / (1 + np.exp(-log_odds.clip(-30, 30)))).astype(np.float32, copy=False)


def _entries(block: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in block.splitlines() if "=" in line)


def _parents_first(tree: dict[str, str], tests: NDArray[Any], leaves: Floats) -> list[int]:
    """Lay out a tree's leaves and what each test does, and return LightGBM's numbers for the tests in that order."""
    left, right = ([int(child) for child in tree[side].split()] for side in ("left_child", "right_child"))
    values, order, firsts, rights = tree["leaf_value"].split(), [], [], {}

    def walk(node: int, first: int) -> int:
        if node < 0:
            leaves[first] = float(values[~node])
            return first + 1
        order.append(node)
        firsts.append(first)
        rights[node] = walk(left[node], first)
        return walk(right[node], rights[node])

    walk(0 if left else -1, 0)
    tests["first"] = firsts + [LEAVES] * (TESTS - len(order))
    tests["right"][: len(order)] = [rights[node] for node in order]
    return order


@kernel
def _bin_lines(edges: Ragged, features: Positions, values: Floats, bins: Bytes) -> None:
    """Turn the values of some features into `bins`, which has a line for each block and feature."""
    for line in range(len(values)):
        for block in range(len(bins)):
            some = values[line, block * BLOCK : (block + 1) * BLOCK]
            _bin(row(edges, features[line]), some, bins[block, features[line], : len(some)])


@kernel
def _score(trees: _Trees, blocks: Bytes, reached: Bytes, out: Floats) -> None:
    for block in range(len(blocks)):
        bins, totals = blocks[block], out[block * BLOCK : (block + 1) * BLOCK]
        for tree in range(0, len(trees.leaves), _TREES):
            for one in range(_TREES):
                leaf = reached[one, : len(totals)]
                for at in range(len(leaf)):
                    leaf[at] = 0
                for test in range(0, TESTS, _TESTS):
                    _descend(bins, trees.tests[tree + one, test:], leaf)
            leaves = trees.leaves[tree:]
            for at in range(len(totals)):
                total = totals[at]
                for one in range(_TREES):
                    total += leaves[one, reached[one, at]]
                totals[at] = total


@inner
def _bin(edges: Floats, values: Floats, bins: Bytes) -> None:
    """Count the edges that each value is above."""
    for at in range(len(bins)):
        bins[at] = 0
    for first in range(0, len(edges), _EDGES):
        a, b, c, d = edges[first], edges[first + 1], edges[first + 2], edges[first + 3]
        for at in range(len(bins)):
            bins[at] += np.uint8((values[at] > a) + (values[at] > b) + (values[at] > c) + (values[at] > d))


@inner
def _descend(bins: Bytes, tests: NDArray[Any], leaves: Bytes) -> None:
    a, b, c, d, e = _held(tests[0]), _held(tests[1]), _held(tests[2]), _held(tests[3]), _held(tests[4])
    for at in range(len(leaves)):
        leaf = leaves[at]
        for feature, edge, first, right in (a, b, c, d, e):
            leaf = right if (leaf == first) & (bins[feature, at] > edge) else leaf
        leaves[at] = leaf


@inner
def _held(test: Any) -> tuple[np.uint32, np.uint8, np.uint8, np.uint8]:
    """Copy a test, so that the compiler need not read it again for each row."""
    return test.feature, test.edge, test.first, test.right
