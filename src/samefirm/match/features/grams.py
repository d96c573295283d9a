"""Names as sets of three letters in a row, which survive misspelling, cutting and running together."""

from typing import NamedTuple

import numpy as np

from samefirm.arrays.kernels import Floats, Ints, Ragged, count_bits, inner, kernel, row
from samefirm.arrays.letters import common_start
from samefirm.columns.field_words import Field, look_ahead, words_of
from samefirm.columns.lexicon import Sides
from samefirm.match.features.acronyms import best_acronym
from samefirm.match.features.aliases import name_beside
from samefirm.match.features.alignment import all_of
from samefirm.match.features.names import may_compare
from samefirm.match.features.rows import FOR, Rows

FEATURES = dict.fromkeys(
    ["gram_cosine", "gram_weighted_cosine", "gram_most_covered", "gram_least_covered", "gram_initials"], FOR
)
SLOT_BITS = 13
UNLIKE = 0.6  # a cosine below which one name may be the other's initials


class Cover(NamedTuple):
    """The share of one name's grams that the other has."""

    plain: float
    weighted: float  # by the rarity of their words


def blank_marks() -> Ints:
    """For each name of a pair and each gram, the last pair in which it was seen."""
    return np.full((2, 2**SLOT_BITS), -1, np.int32)


@kernel
def compare(sides: Sides, references: Ints, records: Ints, weights: Floats, marks: Ints, rows: Rows) -> None:
    turn = 0
    for at in range(len(rows)):
        look_ahead(sides.references, references, at)
        out = rows[at]
        for our_field in (Field.NAME, Field.ALIAS):
            for their_field in (Field.NAME, Field.ALIAS):
                theirs = words_of(sides.records, records[at], their_field)
                ours = name_beside(sides, sides.references, references[at], our_field, theirs)
                theirs = name_beside(sides, sides.records, records[at], their_field, ours)
                if len(ours) == 0 or len(theirs) == 0:
                    continue
                if not may_compare(sides, references[at], records[at], our_field, their_field):
                    continue
                our = their = Cover(1.0, 1.0)
                if len(ours) != len(theirs) or common_start(ours, theirs) < len(ours):
                    turn += 1
                    _cover(sides.text, ours, weights, marks[0], marks[1], turn)
                    their = _cover(sides.text, theirs, weights, marks[1], marks[0], turn)
                    our = _cover(sides.text, ours, weights, marks[0], marks[1], turn)
                out.gram_cosine = max(out.gram_cosine, np.sqrt(our.plain * their.plain))
                out.gram_weighted_cosine = max(out.gram_weighted_cosine, np.sqrt(our.weighted * their.weighted))
                out.gram_most_covered = max(out.gram_most_covered, our.weighted, their.weighted)
                out.gram_least_covered = max(out.gram_least_covered, min(our.weighted, their.weighted))
                if out.gram_cosine < UNLIKE:
                    out.gram_initials = max(_initials(sides, ours, theirs), _initials(sides, theirs, ours))


@inner
def _cover(text: Ragged, words: Ints, weights: Floats, own: Ints, others: Ints, turn: int) -> Cover:
    """Marks these words' grams, and looks for them among the other name's."""
    gram, count, found, weight, found_weight = np.uint64(0), 0, 0, 0.0, 0.0
    for word in words:
        letters, hits = row(text, word), 0
        for letter in letters:
            gram = (gram << np.uint64(8) | letter) & np.uint64(0xFFFFFF)
            slot = np.uint32(gram * np.uint64(0x9E3779B1)) >> np.uint32(32 - SLOT_BITS)
            own[slot] = turn
            hits += others[slot] == turn
        count, found = count + len(letters), found + hits
        weight, found_weight = weight + weights[word] ** 2 * len(letters), found_weight + weights[word] ** 2 * hits
    return Cover(found / count, found_weight / weight)


@inner
def _initials(sides: Sides, short: Ints, long: Ints) -> float:
    acronym = best_acronym(sides, short, all_of(short), long)
    return acronym.fit * count_bits(acronym.words) ** 2 / len(long)
