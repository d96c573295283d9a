"""What is found when two records are put side by side. A pair's findings are the bits of one integer."""

from collections.abc import Mapping
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, kernel

Reasons = NDArray[np.int64]


class Finding(IntEnum):
    """A bit, with its topic and its words. A finding without words shows in those of the rule that reads it.

    Folders of results hold these bits, so a finding keeps its number.
    """

    topic: str
    words: str

    def __new__(cls, number: int, topic: str, words: str = "") -> Self:
        finding = int.__new__(cls, 1 << number)
        finding._value_, finding.topic, finding.words = 1 << number, topic, words
        return finding

    LEARNED = 4, "verdict", "settled by learning from the answers"
    COPIES = 6, "copies", "the reference has copies"

    NO_NAME = 9, "name", "no name"
    OTHER_NUMERAL = 10, "name", "names differ in a number or letter"
    SAME_ALIAS = 11, "name", "same name under an alias"
    GENERIC_NAME = 12, "name", "same generic name"
    SAME_NAME = 13, "name", "same name"
    SPELT_DIFFERENTLY = 14, "name", "name spelt differently"
    INITIALS = 15, "name", "name given as initials"
    MORE_WORDS = 16, "name", "one name has more words"
    OTHER_TRADE = 17, "name", "names differ in a trade or direction"
    SIMILAR_NAME = 18, "name", "similar name"
    RARE_WORD = 19, "word", "a rare word in common"
    OTHER_NAME = 20, "name", "different name"

    TWO_ENTITIES = 5, "entities", "the names are those of two legal entities"
    OTHER_LEGAL_FORM = 21, "legal form", "different legal form"

    SAME_ADDRESS = 22, "address", "same address"
    OTHER_NUMBER = 23, "address", "same street but another number"
    SAME_STREET = 24, "address", "same street"
    SIMILAR_ADDRESS = 25, "address", "similar address"
    OTHER_STREET = 26, "address", "different street"
    SAME_PLACE = 27, "address", "same place"
    OTHER_PLACE = 28, "address", "different place"
    SAME_AREA = 29, "address", "same area"

    OTHER_COUNTRY = 30, "area", "different country"
    OTHER_REGION = 31, "area", "different region"

    NEARBY = 32, "distance", "within 100 m"
    FAR = 33, "distance", "over 1 km apart"

    CROWDED_PHONE = 34, "phone", "phone shared with others"
    SAME_PHONE = 35, "phone", "same phone"
    OTHER_PHONE = 36, "phone", "different phone"

    BRAND_SPLIT = 37, "website", "brand split: the name spans two domains"
    OTHER_ENDING = 38, "website", "one name under two domain endings"
    DOMAIN_SLIP = 39, "website", "domains one keystroke apart"
    FOREIGN_HOST = 40, "website", "same domain, which may be neither's own"
    OWN_WEBSITE = 41, "website", "same website"
    SAME_WEBSITE = 42, "website", "same website"
    TWO_WEBSITES = 43, "website", "different website"
    OTHER_WEBSITE = 44, "website", "different website"

    SAME_EMAIL = 45, "email", "same email"

    OTHER_REGISTRATION = 46, "registration", "different registration numbers"
    UNCHECKED_NUMBER = 47, "registration", "same number, which cannot be checked"
    SAME_REGISTRATION = 48, "registration", "same registration number"
    OTHER_UNCHECKED = 49, "registration", "different numbers, which cannot be checked"

    SAME_ACCOUNT = 51, "bank", "same bank account"

    SAME_OWN_COLUMN = 52, "own columns", "agrees in a compared column"
    OTHER_OWN_COLUMN = 53, "own differences", "differs in a compared column"
    DISAGREE = 57, "agreement", "differs in a column that must agree"

    NO_FIRM = 62, "unspoken"  # a person's name or a public body's
    NO_BRAND = 54, "unspoken"  # the names share only everyday words and places
    UNPLACED = 55, "unspoken"  # one name, and at least one row does not say where it is
    OTHER_WORDS = 56, "unspoken"  # both have a name, and not quite the same
    OWN_NUMBER = 3, "unspoken"  # the same sound number, of a kind that no tax group shares
    RESPELT = 58, "unspoken"  # the word that says most of the name is not the same in both, nor cut short
    CUT_AND_ADDED = 59, "unspoken"  # the name with a word more has one of the other's words cut short
    NAMESAKE = 60, "unspoken"  # the names share only what the list shows strangers to share
    SISTERS = 2, "unspoken"  # two of many names that start alike at one door
    SHARED_VALUE = 61, "unspoken"  # a number, domain or email, however little it is to be trusted


_WORDING = [(int(finding), finding.topic, finding.words) for finding in Finding]


def holds(reasons: Reasons, findings: int) -> Flags:
    """Say which reasons have any of these findings."""
    return reasons & int(findings) != 0


def as_reasons(findings: Mapping[Finding, Flags]) -> Reasons:
    """Pack findings into bits."""
    flags = np.concatenate(list(findings.values())).reshape(len(findings), -1)
    reasons = np.zeros(flags.shape[1], np.int64)
    _set_bits(np.fromiter(findings, np.int64), flags, reasons)
    return reasons


@kernel
def _set_bits(bits: Reasons, flags: Flags, reasons: Reasons) -> None:
    for at in range(len(bits)):
        bit, found = bits[at], flags[at]
        for pair in range(len(reasons)):
            reasons[pair] |= bit if found[pair] else 0


def in_words(reason: int) -> list[str]:
    """Return the words of the first finding of each topic that holds."""
    if reason & Finding.FOREIGN_HOST and reason & (Finding.SAME_NAME | Finding.SPELT_DIFFERENTLY):
        reason &= ~Finding.FOREIGN_HOST  # Under one name, it does not matter whose domain it is.
    by_topic: dict[str, str] = {}
    for bit, topic, words in _WORDING:
        if reason & bit:
            by_topic.setdefault(topic, words)
    return list(filter(None, by_topic.values()))
