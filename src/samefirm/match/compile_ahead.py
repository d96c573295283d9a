"""Run as a second process on the first run: compiles the largest kernels while the first one normalises and blocks."""

import gc
from types import SimpleNamespace
from typing import Any, cast

import numpy as np

from samefirm.arrays.kernels import Ragged
from samefirm.arrays.pairs import Pairs, Rivals
from samefirm.columns.field_words import FieldWords
from samefirm.columns.lexicon import WORD, Sides
from samefirm.match.features import Context, addresses, contacts, grams, matcher_features, meanings, names


def compile_features() -> None:
    """Compare no pairs, in arrays of the real types."""
    no_bytes = np.zeros(0, np.uint8)
    words, text = FieldWords.with_room(no_bytes), Ragged(np.zeros(1, np.int32), no_bytes)
    sides, rivals = Sides(words, words, np.zeros(0, WORD), text), Rivals(*np.zeros((3, 0), np.float32))
    unread = cast(Any, None)
    features = next(
        matcher_features(
            sides, Pairs.blank(0), rivals, Context(cast(Any, SimpleNamespace(list_size=0)), unread, unread)
        )
    )
    # The pruner needs the first. The small ones come last, since the run itself may get to them sooner.
    for group in (grams, names, meanings, addresses, contacts):
        features.get(next(iter(group.FEATURES)))


if __name__ == "__main__":
    gc.disable()
    compile_features()
