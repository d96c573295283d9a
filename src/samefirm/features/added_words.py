"""What an added word means in the user's own data, learned without labels.

Among near-identical pairs, a word such as `holdings` may come with another house number, and so marks another
business, while a word such as `services` leaves the number alone, and so is noise.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from samefirm.blocking.caps import Pairs
from samefirm.features.alignment import all_of, found_in, weigh
from samefirm.features.rows import look_ahead
from samefirm.kernels import Floats, Hashes, Ints, count_bits, kernel, position
from samefirm.normalize.lexicon import Sides
from samefirm.normalize.records import Field, words_of

LEAST_PAIRS = 8  # a word that is added less often has no score
RARE_STREET = 0.4


class WordCounts(NamedTuple):
    """How often each word was added with the same number, and with another. The first row counts all pairs."""

    words: Hashes
    counts: Ints


class AddedWords(NamedTuple):
    words: Hashes  # sorted
    moves: Floats  # the share of its pairs in which the number differs
    rate: Floats  # the log of the share of same-number pairs that add it

    @staticmethod
    def learn(shards: Sequence[WordCounts] = ()) -> "AddedWords":
        shards = [WordCounts(np.zeros(1, np.uint64), np.zeros((1, 2), np.int32)), *shards]
        words, which = np.unique(np.concatenate([shard.words for shard in shards]), return_inverse=True)
        stays, moves = (np.bincount(which, column) for column in np.concatenate([s.counts for s in shards]).T)
        rate, usable = np.log((stays + 0.5) / (stays[0] + 1)), stays + moves >= LEAST_PAIRS
        moved = (moves + 0.5) / (stays + moves + 1)
        return AddedWords(words[usable], moved[usable].astype(np.float32), rate[usable].astype(np.float32))


def count_added_words(sides: Sides, best: Pairs) -> WordCounts:
    """`best` holds each record's best pair."""
    counts = np.zeros((len(sides.lexicon) + 1, 2), np.int32)
    _count(sides, best.reference, best.record, sides.lexicon["address_weight"].copy(), counts)
    seen = np.flatnonzero(counts[1:].view(np.int64))
    return WordCounts(np.append(np.uint64(0), sides.lexicon["hash"][seen]), counts[np.append(0, seen + 1)])


@kernel
def _count(sides: Sides, references: Ints, records: Ints, address_weight: Floats, counts: Ints) -> None:
    left, right = sides.references, sides.records
    for at in range(len(references)):
        look_ahead(left, references, at)
        reference, record = references[at], records[at]
        name, street = words_of(left, reference, Field.NAME), words_of(left, reference, Field.STREET)
        ours, theirs = words_of(left, reference, Field.NUMBER), words_of(right, record, Field.NUMBER)
        kept = count_bits(found_in(name, words_of(right, record, Field.NAME)))
        same_street = weigh(street, found_in(street, words_of(right, record, Field.STREET)), address_weight)
        if kept < max(1, len(name) - 1) or same_street.rarest < RARE_STREET or len(ours) == 0 or len(theirs) == 0:
            continue
        moved = int(found_in(ours, theirs) != all_of(ours) and found_in(theirs, ours) != all_of(theirs))
        counts[0, moved] += 1
        for field in (Field.NAME, Field.LEGAL):
            for word in words_of(right, record, field):
                counts[word + 1, moved] += position(words_of(left, reference, field), word) < 0
