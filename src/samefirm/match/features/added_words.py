"""What an added word or a changed legal form means in the user's own data, learned without labels.

Among near-identical pairs, a word such as `holdings` may come with another house number, and so marks another
business, while a word such as `services` leaves the number alone, and so is noise.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from samefirm.arrays.kernels import Flags, Floats, Hashes, Ints, count_bits, inner, kernel, lowest_bit, mix
from samefirm.arrays.pairs import Pairs
from samefirm.columns.field_words import Field, look_ahead, words_of
from samefirm.columns.lexicon import Sides
from samefirm.match.features.alignment import all_of, found_in, weigh

LEAST_PAIRS = 8  # a change that is seen less often has no score
RARE_STREET = 0.4
NO_CHANGE = -9.0  # the score of a pair that adds nothing
BLUR = 1.0


class ChangeCounts(NamedTuple):
    """How often each change came with the same number, and with another. A change is a word's hash, or legal forms'."""

    changes: Hashes
    stays: Ints
    moves: Ints


class AddedWords(NamedTuple):
    changes: Hashes  # sorted
    moves: Floats  # the log-odds that the number differs
    rate: Floats  # the log of its share of the pairs with the same number

    @staticmethod
    def learn(shards: Sequence[ChangeCounts] = ()) -> "AddedWords":
        nothing = ChangeCounts(np.empty(0, np.uint64), np.empty(0, np.int32), np.empty(0, np.int32))
        changes, stays, moves = _totals(*map(np.concatenate, zip(nothing, *shards, strict=True)))
        usable = stays + moves >= LEAST_PAIRS
        scores = np.log([(moves + 0.5) / (stays + 0.5), (stays + 0.5) / (stays.sum() + 1)]).astype(np.float32)
        return AddedWords(changes[usable], scores[0][usable], scores[1][usable])


def count_changes(sides: Sides, best: Pairs) -> ChangeCounts:
    """`best` holds each record's best pair."""
    changes, moved = np.zeros(len(best.right), np.uint64), np.zeros(len(best.right), np.bool_)
    _find_changes(sides, best.left, best.right, sides.lexicon["address_weight"].copy(), changes, moved)
    seen = changes != 0
    return _totals(changes[seen], ~moved[seen], moved[seen])


def _totals(changes: Hashes, stays: Ints | Flags, moves: Ints | Flags) -> ChangeCounts:
    distinct, which = np.unique(changes, return_inverse=True)
    return ChangeCounts(distinct, *(np.bincount(which, counts).astype(np.int32) for counts in (stays, moves)))


def blur(features: dict[str, Floats], seeds: Hashes) -> None:
    """Shift the scores of training pairs at random, since they shift with the share of look-alikes in a list."""
    for place, name in enumerate(("added_word_moves", "added_word_lift", "legal_form_moves")):
        noise = ((seeds >> np.uint64(8 + 8 * place)).astype(np.uint8) / 127.5 - 1) * BLUR
        features[name] += np.where(np.isin(features[name], (0, NO_CHANGE, -NO_CHANGE)), 0, noise)


@inner
def word_change(sides: Sides, word: int, replaces: bool) -> np.uint64:
    """A word that takes another's place is not the same change as that word beside all the others."""
    return mix(sides.lexicon[word].hash) + np.uint64(replaces)


@inner
def legal_change(sides: Sides, ours: Ints, theirs: Ints) -> np.uint64:
    change = np.uint64(1)
    for word in ours:
        change += mix(sides.lexicon[word].hash)
    for word in theirs:
        change += mix(mix(sides.lexicon[word].hash))
    return change


@kernel
def _find_changes(
    sides: Sides, references: Ints, records: Ints, weights: Floats, changes: Hashes, moved: Flags
) -> None:
    """Only a pair with a single change counts, so that the number's move is put down to the right one."""
    left, right = sides.references, sides.records
    for at in range(len(references)):
        look_ahead(left, references, at)
        reference, record = references[at], records[at]
        ours, theirs = words_of(left, reference, Field.NUMBER), words_of(right, record, Field.NUMBER)
        street = words_of(left, reference, Field.STREET)
        same_street = weigh(street, found_in(street, words_of(right, record, Field.STREET)), weights)
        if same_street.rarest < RARE_STREET or len(ours) == 0 or len(theirs) == 0:
            continue
        moved[at] = found_in(ours, theirs) != all_of(ours) and found_in(theirs, ours) != all_of(theirs)
        ours, theirs = words_of(left, reference, Field.NAME), words_of(right, record, Field.NAME)
        kept, added = count_bits(found_in(ours, theirs)), all_of(theirs) & ~found_in(theirs, ours)
        if count_bits(added) == 1 and kept >= max(1, len(ours) - 1):
            changes[at] = word_change(sides, theirs[lowest_bit(added)], kept < len(ours))
        elif added == 0 and kept == len(ours):
            forms = words_of(left, reference, Field.LEGAL)
            changes[at] = legal_change(sides, forms, words_of(right, record, Field.LEGAL))
