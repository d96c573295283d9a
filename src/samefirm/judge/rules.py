"""The table of rules. It reads only a pair's score and its findings."""

from collections.abc import Callable
from enum import Enum, IntEnum
from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Floats
from samefirm.config import GRAINS, Grain
from samefirm.judge.findings import Finding as F
from samefirm.judge.findings import Reasons, holds

ONE_NAME = F.SAME_NAME | F.SAME_ALIAS | F.SPELT_DIFFERENTLY
NAMES_AGREE = ONE_NAME | F.MORE_WORDS | F.INITIALS
ONE_DOOR = F.SAME_ADDRESS | F.SAME_PHONE | F.NEARBY
# More than a name shows that two rows may be at one place.
TOGETHER = ONE_DOOR | F.SAME_STREET | F.SIMILAR_ADDRESS | F.SAME_PLACE | F.SAME_EMAIL
OTHER_TOWN = F.OTHER_PLACE | F.OTHER_REGION
APART = OTHER_TOWN | F.OTHER_NUMBER | F.OTHER_STREET | F.FAR
_TWO_FIRMS = F.OTHER_LEGAL_FORM | F.OTHER_COUNTRY  # Under one name, these leave the pair to the matcher.
ANYONES_NAME = F.GENERIC_NAME | F.NAMESAKE
IDENTIFIERS = F.SAME_REGISTRATION | F.UNCHECKED_NUMBER | F.OWN_WEBSITE | F.FOREIGN_HOST | F.SAME_ACCOUNT

# The scores that the rules give to what they doubt. They are estimates, which serve to order the queue.
STOPPED, ASKED = 0.45, 0.3
ASSISTED = 0.9  # of an assistant's match, which is no certainty, so that an audit looks at such pairs more often
LOWEST = 0.05  # Below this, twenty answers find less than one duplicate.


class Rule(IntEnum):
    """What decided a pair, with the words that it adds to the reason. Folders of results hold these numbers.

    The rules before `NEW` join two rows, strictest first. Those after it keep a pair from matching, or ask about it.
    """

    words: str

    def __new__(cls, number: int, words: str = "") -> Self:
        rule = int.__new__(cls, number)
        rule._value_, rule.words = number, words
        return rule

    DECISION = 0, "decided by a person"
    WRITTEN = 1, "a written rule"
    MASTER_ID = -1, "the row gives this id in the master list"
    ID = 2, "same id"
    PARENT = -2, "one family by the column of parents"
    REGISTER = -4, "one entry of the register"
    REGISTER_PARENT = -5, "one family by the register"
    REGISTRATION = 3
    DOMAIN = 4
    IDENTIFIER = 5
    SITE = 6
    NAME_REGION = 7, F.SAME_AREA.words
    NAME = 8
    ASSISTANT = -3, "decided by a language model"
    NEW = 9  # No rule applies, and the matcher is not sure.

    TWO_NUMBERS = 10, F.OTHER_REGISTRATION.words
    TWO_NUMERALS = 11, F.OTHER_NUMERAL.words
    TWO_WEBSITES = 12, F.TWO_WEBSITES.words
    NO_NAME = 13, F.NO_NAME.words
    OTHER_TRADE = 14, F.OTHER_TRADE.words
    NAMESAKE = 16, "a name that strangers in two places may share"
    LOOSE_NAME = 17, "names only roughly alike, and nothing firm confirms them"
    SHARED_ACCOUNT = 19, "same bank account under unrelated names, as with a factoring company"
    CLUE = 20
    TWO_ENTITIES = 32, F.TWO_ENTITIES.words
    NO_FIRM = 31, "the name of a person or a public body makes no group"
    DISAGREE = 30, F.DISAGREE.words

    # These look beyond the pair, so `resolve` applies them.
    FORBIDDEN = 21, "said to be different"
    TIE = 22, "tied with another reference"
    RIVAL = 23, "another reference fits too"
    CROWDED_OUT = 24, "another record fits as well or better"
    TWO_COMPANIES = 25, "fits two companies equally"
    CLUSTERS_DIFFER = 26, "the rows already joined to them do not agree"
    TWO_MASTERS = 27, "two rows of the master list"
    TWO_PARENTS = 28, "two families by the column of parents"
    NOT_LINKED = 29, "only one of them matches the master list"
    TWO_ENTRIES = 40, "two entries of the register"
    TWO_FAMILIES = 41, "two families by the register"

    @property
    def label(self) -> str:
        """Return the name as the crosswalk writes it."""
        return self.name.lower()


JOINING_RULES = [
    rule for rule in Rule if rule <= Rule.NEW and rule not in (Rule.PARENT, Rule.REGISTER_PARENT)
]  # of companies
# Nobody is asked about a pair that these keep apart.
SETTLED = (Rule.FORBIDDEN, Rule.TWO_MASTERS, Rule.DISAGREE, Rule.TWO_ENTRIES, Rule.TWO_FAMILIES)


class Effect(Enum):
    JOIN = "The pair matches and scores 1."
    TRUST = "The pair matches if its score reaches the threshold."
    STOP = "The pair does not match, and scores `STOPPED` at most."
    ASK = "The pair scores `ASKED` at least, which puts it in the queue."


Has = Callable[[int], Flags]  # Which pairs have any of these findings.


class Line(NamedTuple):
    rule: Rule
    effect: Effect
    grains: tuple[Grain, ...]
    when: Callable[[Has], Flags]


def _one_number(has: Has) -> Flags:
    """A VAT number may be a tax group's, and one that cannot be checked anybody's, so both need support."""
    vat = has(F.SAME_REGISTRATION) & has(NAMES_AGREE | F.NO_NAME) & ~has(F.TWO_ENTITIES)
    supported = has(NAMES_AGREE | F.SAME_ADDRESS) | (has(F.RARE_WORD) & ~has(OTHER_TOWN))
    return has(F.OWN_NUMBER) | vat | (has(F.UNCHECKED_NUMBER) & supported)


def _one_domain(has: Has) -> Flags:
    return has(F.OWN_WEBSITE) | (has(F.FOREIGN_HOST) & has(NAMES_AGREE))


def _national_arm(has: Has) -> Flags:
    """A national arm has its parent's website, and is another company of the group."""
    return has(F.OTHER_COUNTRY | F.OTHER_UNCHECKED) & has(F.OTHER_WORDS)


def has_new_website(has: Has) -> Flags:
    """One name at one door has a new website more often than it is two firms."""
    return has(F.TWO_WEBSITES) & has(ONE_DOOR) & has(NAMES_AGREE)


def _one_name_nearby(has: Has) -> Flags:
    """Last words that differ may name two sites of a firm. In one street they may as well name two of its funds."""
    two_parts = has(F.SAME_STREET | F.SIMILAR_ADDRESS) & has(F.MORE_WORDS | F.SIMILAR_NAME | F.OTHER_NAME)
    return has(F.SAME_AREA) & (~has(ANYONES_NAME) | has(F.SAME_ADDRESS)) & ~has(_TWO_FIRMS) & ~two_parts


def _namesakes(has: Has) -> Flags:
    return has(F.NAMESAKE) & ~has(ONE_DOOR | F.SAME_STREET | F.SIMILAR_ADDRESS | F.SHARED_VALUE)


def _one_door_and_more(has: Has) -> Flags:
    """A manager's name is a rare word, but it says nothing among its many funds."""
    return has(F.SAME_ADDRESS) & (has(F.SAME_PHONE) | (has(F.RARE_WORD) & ~has(F.SISTERS)))


def _loose_name(has: Has) -> Flags:
    """A long list has many roughly alike names by chance. A slip or a move may be overlooked, but not both at once."""
    unlike = has(F.OTHER_NAME) | (has(F.RESPELT) & has(F.SIMILAR_NAME))
    suspect = (has(OTHER_TOWN) & (unlike | has(F.RESPELT))) | (unlike & has(F.SHARED_VALUE))
    unplaced = ~has(TOGETHER & ~F.SAME_EMAIL)
    loose = suspect & (has(F.OTHER_STREET | F.OTHER_NUMBER) | unplaced)
    loose |= unlike & has(F.OTHER_STREET) & ~has(F.SIMILAR_ADDRESS)
    loose |= has(F.CUT_AND_ADDED) & unplaced  # Electro Mechanics is no short form of Electronics.
    return loose & ~has(ONE_DOOR | F.OWN_WEBSITE | F.INITIALS)


JOIN, TRUST, STOP, ASK = Effect
SITE: tuple[Grain, ...] = ("site",)
COMPANY: tuple[Grain, ...] = ("company",)
GROUP: tuple[Grain, ...] = ("group",)

# Each line overrides those below it. Answers, written rules and repeated ids name rows, and come before them all.
# A family holds many numbers, websites and numbered funds, so no veto applies to a group.
RULES = (
    Line(Rule.DISAGREE, STOP, SITE + COMPANY, lambda has: has(F.DISAGREE)),
    Line(Rule.TWO_NUMBERS, STOP, SITE + COMPANY, lambda has: has(F.OTHER_REGISTRATION)),
    Line(Rule.REGISTRATION, JOIN, SITE, lambda has: _one_number(has) & ~has(APART)),
    Line(Rule.REGISTRATION, JOIN, COMPANY, _one_number),
    Line(Rule.REGISTRATION, JOIN, GROUP, lambda has: _one_number(has) | has(F.SAME_REGISTRATION)),
    Line(Rule.TWO_NUMERALS, STOP, SITE + COMPANY, lambda has: has(F.OTHER_NUMERAL)),
    Line(Rule.TWO_ENTITIES, STOP, SITE + COMPANY, lambda has: has(F.TWO_ENTITIES)),
    Line(Rule.TWO_WEBSITES, STOP, SITE, lambda has: has(F.TWO_WEBSITES) & ~has_new_website(has)),
    Line(Rule.TWO_WEBSITES, STOP, COMPANY, lambda has: has(F.TWO_WEBSITES)),
    Line(Rule.DOMAIN, JOIN, COMPANY, lambda has: _one_domain(has) & ~_national_arm(has)),
    Line(Rule.DOMAIN, JOIN, GROUP, _one_domain),
    Line(Rule.IDENTIFIER, JOIN, COMPANY + GROUP, lambda has: has(F.SAME_ACCOUNT) & has(NAMES_AGREE)),
    Line(Rule.NAME_REGION, JOIN, COMPANY + GROUP, _one_name_nearby),
    Line(Rule.NAME, JOIN, COMPANY + GROUP, lambda has: has(F.UNPLACED) & ~has(_TWO_FIRMS | ANYONES_NAME)),
    Line(Rule.NO_NAME, STOP, GRAINS, lambda has: has(F.NO_NAME)),
    Line(Rule.OTHER_TRADE, STOP, SITE + COMPANY, lambda has: has(F.OTHER_TRADE) & ~has(F.SAME_PHONE)),
    Line(Rule.NAMESAKE, STOP, SITE + COMPANY, lambda has: _namesakes(has) & has(F.OTHER_STREET | OTHER_TOWN)),
    Line(Rule.NAMESAKE, STOP, GROUP, _namesakes),
    Line(Rule.LOOSE_NAME, STOP, SITE + COMPANY, _loose_name),
    Line(Rule.NO_FIRM, STOP, GROUP, lambda has: has(F.NO_FIRM)),
    Line(Rule.SITE, TRUST, SITE, lambda has: has(TOGETHER)),
    Line(Rule.NAME, TRUST, GRAINS, lambda has: ~has(0)),
    Line(Rule.SHARED_ACCOUNT, ASK, COMPANY + GROUP, lambda has: has(F.SAME_ACCOUNT) & ~has(NAMES_AGREE | F.RARE_WORD)),
    Line(Rule.CLUE, ASK, SITE, lambda has: has(IDENTIFIERS) & ~has(APART)),
    Line(Rule.CLUE, ASK, COMPANY + GROUP, lambda has: has(IDENTIFIERS | F.SAME_AREA)),
    Line(Rule.CLUE, ASK, COMPANY + GROUP, _one_door_and_more),
    Line(
        Rule.CLUE,
        ASK,
        COMPANY + GROUP,
        lambda has: has(F.SAME_NAME | F.SPELT_DIFFERENTLY) & ~has(APART | F.OTHER_NUMERAL),
    ),
)

# A rule that joins overrides the vetoes after it. Those of the table keep its order.
STRICTEST_FIRST = (
    *(Rule.FORBIDDEN, Rule.TWO_MASTERS, Rule.DECISION, Rule.WRITTEN, Rule.MASTER_ID, Rule.ID, Rule.PARENT),
    *(Rule.DISAGREE, Rule.TWO_NUMBERS, Rule.REGISTRATION, Rule.TWO_PARENTS),
    *(Rule.REGISTER, Rule.TWO_ENTRIES, Rule.REGISTER_PARENT, Rule.TWO_FAMILIES),
    *(Rule.TWO_NUMERALS, Rule.TWO_ENTITIES, Rule.TWO_WEBSITES),
    *(Rule.DOMAIN, Rule.IDENTIFIER, Rule.NOT_LINKED, Rule.NAME_REGION, Rule.NAME, Rule.SITE, Rule.ASSISTANT),
)


class Limits(NamedTuple):
    """The scores from which a pair matches, and from which it is worth a person's time."""

    match: float
    review: float


def apply_rules(score: Floats, reason: Reasons, grain: Grain, threshold: float) -> tuple[Floats, NDArray[np.int8]]:
    """Return each pair's final score, and the last rule that changed its verdict. `score` is the matcher's."""
    has, sure = cache(lambda findings: holds(reason, findings)), score >= threshold
    final, rule = score.copy(), np.full(len(score), Rule.NEW, np.int8)
    for line in reversed(RULES):
        if grain not in line.grains or not (applies := line.when(has)).any():
            continue
        if line.effect is JOIN:
            final[applies] = 1
        elif line.effect is TRUST:
            applies = applies & sure
            np.copyto(final, score, where=applies)
        elif line.effect is STOP:
            applies = applies & ((rule < Rule.NEW) | (final >= STOPPED))
            final[applies] = final[applies].clip(max=STOPPED)
        else:
            applies = applies & (score < ASKED)
            final[applies] = ASKED
        rule[applies] = line.rule
    return final, rule


def overrides(rule: Rule, veto: Rule) -> bool:
    """Say whether a rule that joins stands above a veto."""
    return STRICTEST_FIRST.index(rule) < STRICTEST_FIRST.index(veto)


def may_be_one_site(score: Floats, reason: Reasons, limits: Limits) -> Flags:
    """Say which pairs are also one site, once they are known to be one company. The scores are those for a site."""
    at_one_door = holds(reason, F.SAME_ADDRESS) & ~holds(reason, APART)
    return at_one_door | ((score >= limits.review) & holds(reason, TOGETHER))


def are_copies(rule: NDArray[np.int8], reason: Reasons, grain: Grain) -> Flags:
    """Say which matches are so plain that a record of one row is as surely a record of the other."""
    one_name = (rule < Rule.NEW) & holds(reason, ONE_NAME)
    if grain != "site":
        return one_name | (rule < Rule.SITE)
    # Without a street, one name twice in a town may be two branches.
    return one_name & holds(reason, ONE_DOOR) & ~holds(reason, APART)
