"""Tells the names of people from those of businesses. Vendor lists hold employees and sole traders."""

import numpy as np

from samefirm.arrays.kernels import Flags, inner, kernel
from samefirm.columns.field_words import Field, FieldWords, words_of
from samefirm.columns.lexicon import Lexicon, describe_words
from samefirm.columns.records import Records
from samefirm.match.features.knowledge import GIVEN_NAME, Knowledge, knowledge, slot_of

_SELDOM = 2  # of the levels of ordinary words. A rarer word may be a family name that no list has.


def are_people(records: Records) -> Flags:
    """Say which rows have a person's name, and nothing else in it. A brand such as John Deere counts too."""
    found = np.zeros(len(records), np.bool_)
    _mark(records.words, describe_words(records.vocabulary, records.sounds), knowledge(), found)
    return found


@kernel
def _mark(words: FieldWords, lexicon: Lexicon, known: Knowledge, found: Flags) -> None:
    for record in range(len(found)):
        found[record] = is_person(words, record, lexicon, known)


@inner
def is_person(words: FieldWords, record: int, lexicon: Lexicon, known: Knowledge) -> bool:
    """A person has a given name or an initial with a known family name, no ordinary word, and no legal form."""
    name = words_of(words, record, Field.NAME)
    if not 2 <= len(name) <= 4 or len(words_of(words, record, Field.LEGAL)):
        return False
    given, family, initials = 0, 0, 0
    for word in name:
        traits, entry = lexicon[word], known[slot_of(known, lexicon[word].hash)]
        is_word = entry.ordinary > _SELDOM and not entry.person and traits.length > 1
        if is_word or traits.number >= 0 or traits.trade or entry.kind:
            return False
        given, family = given + (entry.person >= GIVEN_NAME), family + (entry.person & 1)
        initials += traits.length == 1
    return initials < len(name) and (given > 0 or initials * family > 0)
