"""The order in which rows go up the ladder. Every tie there is broken by position, so it must follow from content."""

import numpy as np
import pyarrow as pa

from samefirm.arrays.kernels import Hashes, Ints
from samefirm.arrays.keys import combine, where
from samefirm.arrays.order import order_of
from samefirm.columns import Field, Records
from samefirm.columns.field_words import start_of
from samefirm.tables.text import hash_text


def content_order(records: Records, origins: Hashes) -> Ints:
    """Order rows by content, and copies by the hashes of their origins.

    Names that start alike come together, so that the two rows of a pair are mostly close in memory.
    """
    named, start = where(records.count(Field.NAME)), np.zeros(len(records), np.uint64)
    start[named] = hash_text(records.vocabulary)[records.words.values[start_of(records.words, named, Field.NAME)]]
    order = order_of(records.fingerprints() << np.uint64(24) | origins >> np.uint64(40))
    return order[order_of(start[order] >> np.uint64(32))]


def origin_hashes(origins: pa.Table) -> Hashes:
    return combine(hash_text(origins["source"]), hash_text(origins["id"]))


def inverse(order: Ints) -> Ints:
    """Say where each row stands in the order."""
    position = np.empty_like(order)
    position[order] = np.arange(len(order), dtype=np.int32)
    return position
