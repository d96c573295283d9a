"""A kernel writes each pair's features to a record with named fields."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Floats, Ints, inner, kernel, prefetch
from samefirm.columns.field_words import AHEAD, Field, words_of
from samefirm.columns.lexicon import Sides

Rows = NDArray[Any]
Row = Any

# What a field that both sides may have says. 0 is no evidence, and that is what a missing value gives.
SAME, DIFFERENT = 1.0, -1.0

# Which way a higher value of a feature may speak. Trees that are free to go both ways on a rarity learn single words
# by their exact weight, and those weights are different in any other list.
FOR, AGAINST, EITHER = 1, -1, 0

MANY_REFERENCES = 30  # A higher count would only tell the size of the list.
_IN_CACHE = 128  # pairs


def layout(names: Iterable[str]) -> np.dtype[np.void]:
    return np.dtype([(name, np.float32) for name in names])


def as_columns(rows: Rows) -> dict[str, Floats]:
    """Copy each feature's values next to each other, since they are read many times."""
    names = rows.dtype.names or ()
    columns = np.empty((len(names), len(rows)), np.float32)
    _transpose(rows.view(np.float32).reshape(len(rows), len(names)), columns)
    return dict(zip(names, columns, strict=True))


@kernel
def _transpose(rows: Floats, columns: Floats) -> None:
    for first in range(0, len(rows), _IN_CACHE):
        some = rows[first : first + _IN_CACHE]
        for feature in range(len(columns)):
            column = columns[feature, first:]
            for at in range(len(some)):
                column[at] = some[at, feature]


@inner
def expect_names(sides: Sides, references: Ints, records: Ints, at: int) -> None:
    """Ask early for what the lexicon has on the words in a coming pair's names."""
    at = min(at + AHEAD // 2, len(references) - 1)
    for words, record in ((sides.references, references[at]), (sides.records, records[at])):
        for word in words_of(words, record, Field.NAME):
            prefetch(sides.lexicon, word)
            prefetch(sides.text.offsets, word)
