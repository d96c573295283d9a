"""Phones, websites, emails and registration numbers, and how many references share them."""

from samefirm.arrays.kernels import Ints, inner, kernel, position, row
from samefirm.arrays.letters import common_end, common_letters, common_start
from samefirm.columns.field_words import Field, has_contacts, look_ahead, words_of
from samefirm.columns.lexicon import Sides
from samefirm.match.features.overlap import agreement
from samefirm.match.features.rows import AGAINST, DIFFERENT, FOR, SAME, Row, Rows

FEATURES = {
    "phone": FOR,
    "phone_shared_by": AGAINST,
    "domain": FOR,
    "domain_shared_by": AGAINST,
    "email": FOR,
    "registration": FOR,
}
LOCAL_DIGITS = 7
EXTENSION_DIGITS = 4
DOT, COLON = ord("."), ord(":")


@kernel
def compare(sides: Sides, references: Ints, records: Ints, rows: Rows) -> None:
    for at in range(len(rows)):
        if not has_contacts(sides.records, records[at]):
            continue
        look_ahead(sides.references, references, at)
        reference, record, out = references[at], records[at], rows[at]
        out.email = agreement(sides, reference, record, Field.EMAIL)
        for field in (Field.PHONE, Field.DOMAIN, Field.REGISTRATION):
            for ours in words_of(sides.references, reference, field):
                for theirs in words_of(sides.records, record, field):
                    _relate(sides, field, ours, theirs, out)


@inner
def _relate(sides: Sides, field: Field, our_word: int, their_word: int, out: Row) -> None:
    ours, theirs = row(sides.text, our_word), row(sides.text, their_word)
    start, end, shorter = common_start(ours, theirs), common_end(ours, theirs), min(len(ours), len(theirs))
    others = sides.lexicon[our_word].in_others - 1
    if field == Field.PHONE:
        is_same = our_word == their_word or end == shorter >= LOCAL_DIGITS
        one_exchange = len(ours) == len(theirs) and start >= shorter - EXTENSION_DIGITS
        out.phone = _better(out.phone, SAME if is_same else DIFFERENT / 2 if one_exchange else DIFFERENT)
        out.phone_shared_by = others if is_same else out.phone_shared_by
    elif field == Field.DOMAIN:
        our_label, their_label = ours[: position(ours, DOT)], theirs[: position(theirs, DOT)]
        alike = common_letters(our_label, their_label) == min(len(our_label), len(their_label))
        out.domain = _better(out.domain, SAME if our_word == their_word else DIFFERENT / 2 if alike else DIFFERENT)
        out.domain_shared_by = others if our_word == their_word else out.domain_shared_by
    else:
        # A number is `country:kind:digits`, and says something only against one of its country and kind.
        our_country, their_country = position(ours, COLON), position(theirs, COLON)
        if start > our_country or our_country == 0 or their_country == 0:
            ours, theirs = ours[our_country + 1 :], theirs[their_country + 1 :]
            start = common_start(ours, theirs)
            if start > position(ours, COLON):
                out.registration = _better(out.registration, SAME if start == len(ours) == len(theirs) else DIFFERENT)


@inner
def _better(so_far: float, evidence: float) -> float:
    return max(so_far, evidence) if so_far else evidence
