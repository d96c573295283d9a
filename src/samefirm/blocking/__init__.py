"""Finds each record's few likely references through the rare keys that they share."""

from samefirm.blocking.caps import Pairs, reference_cutoffs
from samefirm.blocking.index import Index, build_index
from samefirm.blocking.keys import Key, lasting_keys, shared_keys
from samefirm.blocking.search import search

__all__ = [
    "Index",
    "Key",
    "Pairs",
    "build_index",
    "lasting_keys",
    "reference_cutoffs",
    "search",
    "shared_keys",
]
