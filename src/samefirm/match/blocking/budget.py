"""Which keys a very long list can afford when it is searched against itself.

Its index holds every row, and its duplicates also meet through each other, so it gets by with fewer keys.
"""

from typing import NamedTuple

import numpy as np

from samefirm.columns.lexicon import References
from samefirm.match.blocking.keys import TYPE_MASK, Key, keys_of
from samefirm.match.blocking.search import TYPE_WEIGHTS

MOST_KEYS, LEAST_PER_RECORD = 140_000_000, 13  # A key takes about 10 bytes.
_SAMPLE = 4096  # rows
# Each finds most of what those before it miss. A list of bare names has so few keys that it keeps them all.
_BEST_FIRST = (
    *(Key.IDENTIFIER, Key.DOMAIN, Key.PHONE, Key.WHOLE_NAME, Key.NUMBER_STREET, Key.NAME_PAIR, Key.MAP_CELL),
    *(Key.NAME_PREFIX_ADDRESS_PREFIX, Key.ADDRESS_PAIR, Key.SOUND_PAIR, Key.NAME_NUMBER, Key.NAME_ADDRESS),
)


class Budget(NamedTuple):
    types: tuple[Key, ...] | None = None  # by default, all
    gain: float = 1.0  # raises a pair's score to about what all keys would give it


def key_budget(references: References) -> Budget:
    records, counts = references.records, np.zeros(TYPE_MASK + 1)
    sample = np.arange(0, len(records), len(records) // _SAMPLE + 1, dtype=np.int32)
    for _, keys in keys_of(records.words, references.beside_itself(), records.coordinates, sample):
        counts += np.bincount((keys.values & np.uint64(TYPE_MASK)).astype(np.intp), minlength=len(counts))
    types: list[Key] = []
    room = max(MOST_KEYS / len(records), LEAST_PER_RECORD) * len(sample)
    for key in dict.fromkeys([*_BEST_FIRST, *Key]):
        if counts[[*types, key]].sum() <= room:
            types.append(key)
    every, kept = (sum(counts[key] * TYPE_WEIGHTS[key] for key in some) for some in (Key, types))
    return Budget(tuple(types), float(every / kept)) if 0 < kept < every else Budget()
