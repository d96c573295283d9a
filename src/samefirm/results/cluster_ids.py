"""Ids of sites and companies, which follow from their rows' content and not from the rows' order."""

import numpy as np
import pyarrow as pa

from samefirm.answers.questions import spelt
from samefirm.arrays.kernels import Hashes, Ints, offsets_of
from samefirm.arrays.keys import combine, positions
from samefirm.arrays.order import order_of, starts_run

_DIGITS = 13  # all 64 bits


def row_hashes(content: Hashes, origins: Hashes) -> Hashes:
    """Return a different hash for each row: of its content, and of which copy of that content it is."""
    order = order_of(content << np.uint64(24) | origins >> np.uint64(40))
    number = np.empty(len(order), np.uint64)
    number[order] = positions(np.cumsum(starts_run(content[order] << np.uint64(24)), dtype=np.int32))
    return combine(content, number)


def cluster_ids(prefix: str, labels: Ints, hashes: Hashes) -> pa.DictionaryArray:
    """Name each row's cluster after its lowest hash.

    A cluster keeps its id while it keeps that row and gains no lower one.
    """
    lowest, used = np.full(len(labels), np.iinfo(np.uint64).max, np.uint64), np.zeros(len(labels), np.bool_)
    np.minimum.at(lowest, labels, hashes)
    used[labels] = True
    return pa.DictionaryArray.from_arrays(offsets_of(used)[labels], spelt(prefix, [lowest[used]], _DIGITS))
