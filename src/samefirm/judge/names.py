"""Names as the rules compare them: without spaces, and without the words that only name a branch."""

from typing import NamedTuple

import numpy as np

from samefirm.arrays.kernels import Flags, Hashes, Ints, kernel, mix, view
from samefirm.columns.field_words import Field, FieldWords, words_of
from samefirm.columns.lexicon import Lexicon, followed_by, followed_by_start
from samefirm.judge.fields import Fields

_STEM = 3  # letters. Names that start alike count as related, so that spellings are not taken for many firms.


class Names(NamedTuple):
    """A hash for each row, 0 for none."""

    whole: Hashes
    stem: Hashes
    series: Hashes  # of its first other word and how many numerals it has, if any: what Fund II and Fund III share
    numerals: Hashes  # and what they do not


class Brands(NamedTuple):
    """These depend on the whole list, which may show a word to be common."""

    first_word: Hashes  # of each name, if it is distinctive
    distinctive: Flags  # whether any of its words is


def read_names(fields: Fields) -> Names:
    names = Names(*np.zeros((len(Names._fields), len(fields.records)), np.uint64))
    _read(fields.records.words, fields.lexicon, names)
    return names


def read_brands(fields: Fields) -> Brands:
    brands = Brands(np.zeros(len(fields.records), np.uint64), np.zeros(len(fields.records), np.bool_))
    _read_brands(fields.records.words, fields.lexicon, brands)
    return brands


@view
def _without_branch(words: FieldWords, record: int) -> Ints:
    name = words_of(words, record, Field.NAME)
    return name[: len(name) - len(words_of(words, record, Field.BRANCH))]


@kernel
def _read_brands(words: FieldWords, lexicon: Lexicon, brands: Brands) -> None:
    for record in range(len(brands.distinctive)):
        name = _without_branch(words, record)
        if len(name) and lexicon[name[0]].is_distinctive:
            brands.first_word[record] = lexicon[name[0]].hash
        for word in name:
            brands.distinctive[record] |= lexicon[word].is_distinctive


@kernel
def _read(words: FieldWords, lexicon: Lexicon, names: Names) -> None:
    for record in range(len(names.whole)):
        first, count = np.uint64(0), np.uint64(0)
        for word in _without_branch(words, record):
            if not names.whole[record]:
                names.stem[record] = followed_by_start(np.uint64(0), lexicon[word], _STEM)
            names.whole[record] = followed_by(names.whole[record], lexicon[word])
            if lexicon[word].is_numeral:
                names.numerals[record] += mix(lexicon[word].hash)
                count += np.uint64(1)
            else:
                first = first if first else lexicon[word].hash
        if count:
            names.series[record] = mix(first + count)
