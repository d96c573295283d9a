"""Keeps what is read from each row alone, so that a list that changes reads only its new rows."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from samefirm.arrays.kernels import Ints
from samefirm.arrays.order import order_of

Read = TypeVar("Read")


class RowCache:
    """A reading is an array or a named tuple of arrays, with an entry for each row or else with a column `row`."""

    def __init__(self) -> None:
        self._readings: dict[str, Any] = {}
        self._change: tuple[dict[str, Any], int, Any, Ints | None] | None = None

    def changed(self, count: int, added: Any, order: Ints | None) -> "RowCache":
        """Return the cache for these `count` rows and the `added` ones, of which `order` takes some if it is given."""
        later = RowCache()
        later._change = dict(self._readings), count, added, order
        return later

    def get(self, name: str, read: Callable[[Any], Read], rows: Any) -> Read:
        if name not in self._readings:
            earlier, count, added, order = self._change or ({}, 0, None, None)
            known = earlier.pop(name, None)
            self._readings[name] = read(rows) if known is None else _joined(known, read(added), count, order, added)
        return self._readings[name]

    def __getstate__(self) -> dict[str, Any]:
        return {"_readings": self._readings, "_change": None}


def _joined(earlier: Any, later: Any, count: int, order: Ints | None, added: Any) -> Any:
    if isinstance(earlier, np.ndarray):
        return np.concatenate([earlier, later])[slice(None) if order is None else order]
    if not hasattr(earlier, "row"):
        return earlier._make(_joined(*both, count, order, added) for both in zip(earlier, later, strict=True))
    every = _joined_columns(earlier, later._replace(row=later.row + np.int32(count)))
    if order is None:
        return every
    position = np.full(count + len(added), -1, np.int32)
    position[order] = np.arange(len(order))
    every = every._replace(row=position[every.row])
    kept = np.flatnonzero(every.row >= 0)
    return every.take(kept[order_of(every.row[kept])])


def _joined_columns(earlier: Any, later: Any) -> Any:
    return earlier._make(map(np.concatenate, zip(earlier, later, strict=True)))
