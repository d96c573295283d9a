"""Tells the names of people from those of businesses. Vendor lists hold employees and sole traders."""

import numpy as np

from samefirm.arrays.kernels import Flags, inner, kernel, row
from samefirm.arrays.letters import Bytes, common_start
from samefirm.columns.field_words import Field, FieldWords, words_of
from samefirm.columns.lexicon import Sides, describe_words
from samefirm.columns.records import Records
from samefirm.columns.words import as_bytes
from samefirm.match.features.knowledge import GIVEN_NAME, PLAIN_WORD, Knowledge, knowledge, slot_of

_SELDOM = 2  # of the levels of ordinary words. A rarer word may be a family name that no list has.
_POINT, _UNDERSCORE, _AT = b"._@"


def are_people(records: Records) -> Flags:
    """Say which rows have a person's name, and nothing else in it. A brand such as John Deere counts too."""
    found, lexicon = np.zeros(len(records), np.bool_), describe_words(records.vocabulary, records.sounds)
    _mark(Sides(records.words, records.words, lexicon, as_bytes(records.vocabulary)), knowledge(), found)
    return found


@kernel
def _mark(sides: Sides, known: Knowledge, found: Flags) -> None:
    for record in range(len(found)):
        found[record] = is_person(sides, sides.records, record, known)


@inner
def is_person(sides: Sides, words: FieldWords, record: int, known: Knowledge) -> bool:
    """A person has no legal form and no trade.

    The name has no ordinary word, and a given name or else ends in a known family name. Or the row's mailbox spells it.
    """
    name = words_of(words, record, Field.NAME)
    if not 2 <= len(name) <= 4 or len(words_of(words, record, Field.LEGAL)):
        return False
    given, family, initials, ordinary, plain = 0, 0, 0, 0, 0
    for word in name:
        traits, entry = sides.lexicon[word], known[slot_of(known, sides.lexicon[word].hash)]
        if traits.number >= 0 or traits.trade or entry.kind:
            return False
        ordinary += entry.ordinary > _SELDOM and not entry.person and traits.length > 1
        plain += entry.usage == PLAIN_WORD and not entry.person
        given, family = given + (entry.person >= GIVEN_NAME), family + (entry.person & 1)
        initials += traits.length == 1
    second = known[slot_of(known, sides.lexicon[name[1]].hash)]
    ends_in_family = len(name) == 2 and second.person & 1 == 1 and not second.place
    if not ordinary and initials < len(name) and (given > 0 or initials * family > 0 or ends_in_family):
        return True
    for email in words_of(words, record, Field.EMAIL):
        if plain < len(name) and _spells(row(sides.text, email), row(sides.text, name[0]), row(sides.text, name[-1])):
            return True
    return False


@inner
def _spells(email: Bytes, first: Bytes, last: Bytes) -> bool:
    """Say whether an address starts like `first.last@`."""
    rest = email[len(first) + 1 :]
    if len(rest) <= len(last) or common_start(email, first) < len(first) or common_start(rest, last) < len(last):
        return False
    return email[len(first)] in (_POINT, _UNDERSCORE) and bool(rest[len(last)] == _AT)
