"""Names as the rules compare them: without spaces, and without the words that only name a branch."""

from typing import NamedTuple

import numpy as np

from samefirm.arrays.kernels import Flags, Hashes, Ints, Tags, kernel, mix, tag, view
from samefirm.columns.field_words import Field, FieldWords, words_of
from samefirm.columns.lexicon import Lexicon, followed_by, followed_by_start
from samefirm.judge.fields import Fields

_STEM = 3  # letters. Names that start alike count as related, so that spellings are not taken for many firms.


class Numerals(NamedTuple):
    """A hash for each name, 0 if it has no numeral."""

    series: Hashes  # of its first other word and how many numerals it has: what Fund II and Fund III share
    numerals: Hashes  # and what they do not


class Brands(NamedTuple):
    """These depend on the whole list, which may show a word to be common."""

    first_word: Hashes  # of each name, if it is distinctive
    distinctive: Flags  # whether any of its words is


def read_names(fields: Fields) -> Hashes:
    """Return a hash of each row's name, 0 for none."""
    names = np.zeros(len(fields.records), np.uint64)
    _read_names(fields.records.words, fields.lexicon, names)
    return names


def read_stems(fields: Fields, rows: Ints) -> Tags:
    """Return a tag for the first letters of some rows' names, 0 for a row without one."""
    stems = np.zeros(len(rows), np.uint32)
    _read_stems(fields.records.words, fields.lexicon, rows, stems)
    return stems


def read_numerals(fields: Fields) -> Numerals:
    found = Numerals(*np.zeros((2, len(fields.records)), np.uint64))
    _read_numerals(fields.records.words, fields.lexicon, found)
    return found


def share_a_rare_word(ours: Fields, theirs: Fields, left: Ints, right: Ints) -> Flags:
    """Say which pairs of our rows and theirs have a distinctive word in both names."""
    found = np.zeros(len(left), np.bool_)
    _find_rare_words(ours.records.words, ours.lexicon, left, theirs.records.words, theirs.lexicon, right, found)
    return found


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
def _read_names(words: FieldWords, lexicon: Lexicon, names: Hashes) -> None:
    for record in range(len(names)):
        for word in _without_branch(words, record):
            names[record] = followed_by(names[record], lexicon[word])


@kernel
def _read_stems(words: FieldWords, lexicon: Lexicon, rows: Ints, stems: Tags) -> None:
    for at in range(len(rows)):
        for word in _without_branch(words, rows[at])[:1]:
            stems[at] = tag(followed_by_start(np.uint64(0), lexicon[word], _STEM))


@kernel
def _read_numerals(words: FieldWords, lexicon: Lexicon, found: Numerals) -> None:
    for record in range(len(found.series)):
        first, count = np.uint64(0), np.uint64(0)
        for word in _without_branch(words, record):
            if lexicon[word].is_numeral:
                found.numerals[record] += mix(lexicon[word].hash)
                count += np.uint64(1)
            else:
                first = first if first else lexicon[word].hash
        if count:
            found.series[record] = mix(first + count)


@kernel
def _find_rare_words(
    ours: FieldWords,
    our_words: Lexicon,
    left: Ints,
    theirs: FieldWords,
    their_words: Lexicon,
    right: Ints,
    found: Flags,
) -> None:
    for pair in range(len(found)):
        for word in words_of(ours, left[pair], Field.NAME):
            if our_words[word].is_distinctive:
                for other in words_of(theirs, right[pair], Field.NAME):
                    found[pair] |= their_words[other].hash == our_words[word].hash and their_words[other].is_distinctive
