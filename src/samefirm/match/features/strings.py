"""Whole-string similarities from rapidfuzz, which see through words that are wrongly split or glued."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import JaroWinkler

from samefirm.arrays.kernels import Flags, Floats, Ragged
from samefirm.arrays.pairs import Pairs
from samefirm.columns.field_words import Field
from samefirm.columns.lexicon import Sides
from samefirm.columns.words import as_strings, gather

# Each with the text that it reads, and the score of equal strings.
SCORERS: Mapping[str, tuple[str, Callable[..., float], float]] = {
    "name_ratio": ("name", fuzz.ratio, 100),
    "name_partial_ratio": ("name", fuzz.partial_ratio, 100),
    "name_jaro_winkler": ("name", JaroWinkler.normalized_similarity, 1),
    "street_ratio": ("street", fuzz.ratio, 100),
}


class Texts(NamedTuple):
    """The strings of the pairs that differ. Where the word-by-word features find nothing amiss, no scorer is needed."""

    differ: Flags
    ours: list[Any]
    theirs: list[Any]


def texts(of: str, sides: Sides, pairs: Pairs, known: Mapping[str, Floats]) -> Texts:
    if of == "name":
        fields = [known[side].astype(np.int32) for side in ("reference_alias_used", "record_alias_used")]
        differ = (
            (known["name_equal_share"] < 0.9999) | (known["name_added_words"] > 0) | (known["spelling_likeness"] < 1)
        )
    else:
        fields, differ = [np.full_like(pairs.left, Field.STREET)] * 2, known["street_conflict"] > 0
    if not differ.any():
        return Texts(differ, [], [])
    ours, theirs = (
        _spaceless(sides, words.gather(rows[differ], field[differ]))
        for words, rows, field in zip(sides[:2], pairs[:2], fields, strict=True)
    )
    return Texts(differ, ours, theirs)


def score(feature: str, of: Texts) -> Floats:
    _, scorer, equal = SCORERS[feature]
    scores = np.full(len(of.differ), equal, np.float32)
    if of.ours:
        scores[of.differ] = process.cpdist(of.ours, of.theirs, scorer=scorer, dtype=np.float32)
    return scores


def _spaceless(sides: Sides, own: Ragged) -> list[Any]:
    letters = gather(sides.text, own.values)
    return list(as_strings(Ragged(letters.offsets[own.offsets], letters.values)).to_numpy(zero_copy_only=False))
