"""Names as the rules compare them: without spaces, and without the words that only name a branch."""

from typing import NamedTuple

import numpy as np

from samefirm.arrays.kernels import Flags, Hashes, Ragged, kernel, mix
from samefirm.columns.lexicon import Lexicon, followed_by, followed_by_start
from samefirm.columns.records import Field, words_of
from samefirm.judge.fields import Fields

_STEM = 3  # letters. Names that start alike count as related, so that spellings are not taken for many firms.


class Names(NamedTuple):
    """A hash for each row, 0 for none."""

    whole: Hashes
    stem: Hashes
    brand: Hashes  # of its first word, if that is distinctive
    series: Hashes  # of its first other word and how many numerals it has, if any: what Fund II and Fund III share
    numerals: Hashes  # and what they do not
    distinctive: Flags


def read_names(fields: Fields) -> Names:
    records = fields.records
    hashes = np.zeros((5, len(records)), np.uint64)
    names = Names._make([*hashes, np.zeros(len(records), np.bool_)])
    _read(records.words, fields.lexicon, names)
    return names


@kernel
def _read(words: Ragged, lexicon: Lexicon, names: Names) -> None:
    for record in range(len(names.whole)):
        name = words_of(words, record, Field.NAME)
        first, count = np.uint64(0), np.uint64(0)
        for word in name[: len(name) - len(words_of(words, record, Field.BRANCH))]:
            if not names.whole[record]:
                names.stem[record] = followed_by_start(np.uint64(0), lexicon[word], _STEM)
                names.brand[record] = lexicon[word].hash if lexicon[word].is_distinctive else np.uint64(0)
            names.whole[record] = followed_by(names.whole[record], lexicon[word])
            if lexicon[word].is_numeral:
                names.numerals[record] += mix(lexicon[word].hash)
                count += np.uint64(1)
            else:
                names.distinctive[record] |= lexicon[word].is_distinctive
                first = first if first else lexicon[word].hash
        if count:
            names.series[record] = mix(first + count)
