"""Finds a name among a row's aliases.

`Field.ALIAS` holds the words of them all together, and only the row's clues tell them apart.
"""

from samefirm.arrays.kernels import Ints, Ragged, inner, row, view
from samefirm.columns.field_words import Field, FieldWords, words_of
from samefirm.columns.lexicon import Sides

_PREFIX = tuple(b"alias:")


@view
def name_beside(sides: Sides, words: FieldWords, record: int, field: Field, other: Ints) -> Ints:
    """Return a row's name or its aliases. Where one of those is the `other` name, return that one alone."""
    return other if field == Field.ALIAS and goes_by(sides, words, record, other) else words_of(words, record, field)


@inner
def goes_by(sides: Sides, words: FieldWords, record: int, name: Ints) -> bool:
    """Say whether a row has this name as an alias, which is neither a filler nor its own name."""
    found = False
    for clue in words_of(words, record, Field.CLUE):
        if not sides.lexicon[clue].is_filler and _spells(sides.text, clue, name):
            found |= not _spells(sides.text, clue, words_of(words, record, Field.NAME))
    return found


@inner
def _spells(text: Ragged, clue: int, name: Ints) -> bool:
    letters, at = row(text, clue), 0
    for letter in _PREFIX:
        if at == len(letters) or letters[at] != letter:
            return False
        at += 1
    for word in name:
        for letter in row(text, word):
            if at == len(letters) or letters[at] != letter:
                return False
            at += 1
    return at == len(letters)
