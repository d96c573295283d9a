"""How two addresses differ: their words, and the relation of their numbers."""

from samefirm.arrays.kernels import Floats, Ints, count_bits, extend_hash, inner, kernel, row
from samefirm.arrays.letters import common_end, common_letters, common_start
from samefirm.columns.field_words import Field, address_of, look_ahead, words_of
from samefirm.columns.lexicon import Sides
from samefirm.match.features.alignment import align, all_of, found_in, weigh
from samefirm.match.features.overlap import agreement
from samefirm.match.features.rows import AGAINST, DIFFERENT, EITHER, FOR, MANY_REFERENCES, SAME, Row, Rows

FEATURES = {
    "address_words": EITHER,
    "address_shared_weight": FOR,
    "address_shared_rarest": FOR,
    "address_misspelt": EITHER,
    "street_reference_covered": EITHER,
    "street_record_covered": EITHER,
    "street_conflict": AGAINST,
    "place_agreement": FOR,
    "place_added_rarest": AGAINST,
    "house_number": FOR,
    "numbers_shared_digits": FOR,
    "numbers_missing": EITHER,
    "numbers_added": EITHER,
    "number_digits_lost": EITHER,
    "number_digit_changed": EITHER,
    "number_position": EITHER,
    "number_length": EITHER,
    "number_shift": EITHER,
    "number_distance": EITHER,
    "unit": FOR,
    "region": FOR,
    "postcode": FOR,
    "country": FOR,
    "postcode_shared_by": AGAINST,
}
NOT_GIVEN = -1.0
FAR_APART = -0.5  # Two postcodes score this if they share half of their start.


@kernel
def compare(sides: Sides, references: Ints, records: Ints, weights: Floats, rows: Rows) -> None:
    for at in range(len(rows)):
        look_ahead(sides.references, references, at)
        reference, record, out = references[at], records[at], rows[at]
        out.unit = agreement(sides, reference, record, Field.UNIT)
        out.region = agreement(sides, reference, record, Field.REGION)
        out.country = agreement(sides, reference, record, Field.COUNTRY)
        out.postcode, out.postcode_shared_by = _postcodes(sides, reference, record), MANY_REFERENCES
        if out.postcode == SAME:
            postcode = words_of(sides.references, reference, Field.POSTCODE)[0]
            out.postcode_shared_by = min(sides.lexicon[postcode].in_others, MANY_REFERENCES)
        _words(sides, reference, record, weights, out)
        _numbers(sides, reference, record, out)


@inner
def _words(sides: Sides, reference: int, record: int, weights: Floats, out: Row) -> None:
    # Lists disagree on where the street ends and the place begins, so a word may be found in either.
    ours, theirs = address_of(sides.references, reference), address_of(sides.records, record)
    aligned = align(sides, ours, theirs, False)
    our_found, their_found = aligned.left_equal | aligned.left_near, aligned.right_equal | aligned.right_near
    our_street = all_of(words_of(sides.references, reference, Field.STREET))
    their_street = all_of(words_of(sides.records, record, Field.STREET))
    our_place, their_place = all_of(ours) & ~our_street, all_of(theirs) & ~their_street
    if our_place & our_found or their_place & their_found:
        out.place_agreement = SAME if our_place & ~our_found == 0 or their_place & ~their_found == 0 else SAME / 2
    elif our_place and their_place:
        out.place_agreement = DIFFERENT
        if min(out.postcode, out.region, out.country) <= FAR_APART:  # Two towns' High Streets are two streets.
            our_found = their_found = 0
    out.address_words = min(len(ours), len(theirs))
    out.address_shared_weight, out.address_shared_rarest = weigh(ours, our_found, weights)
    out.address_misspelt = aligned.likeness
    missing, added = weigh(ours, our_street & ~our_found, weights), weigh(theirs, their_street & ~their_found, weights)
    out.street_reference_covered = out.street_record_covered = NOT_GIVEN
    if our_street and their_street:
        out.street_reference_covered = 1 - missing.total / weigh(ours, our_street, weights).total
        out.street_record_covered = 1 - added.total / weigh(theirs, their_street, weights).total
        out.street_conflict = min(missing.rarest, added.rarest)
    out.place_added_rarest = weigh(theirs, their_place & ~their_found, weights).rarest


@inner
def _numbers(sides: Sides, reference: int, record: int, out: Row) -> None:
    left, right = sides.references, sides.records
    ours, theirs = words_of(left, reference, Field.NUMBER), words_of(right, record, Field.NUMBER)
    missing, added = all_of(ours), all_of(theirs)
    for at in range(len(ours)):
        for other in range(len(theirs)):
            if missing >> at & added >> other & 1 and ours[at] == theirs[other]:
                missing, added = missing ^ 1 << at, added ^ 1 << other
                out.numbers_shared_digits += sides.lexicon[ours[at]].length
    if missing & added & 1 and len(ours) != len(theirs):
        if _is_glued(sides, theirs[0], ours):
            missing, added = missing & ~3, added & ~1
        elif _is_glued(sides, ours[0], theirs):
            missing, added = missing & ~1, added & ~3
    if len(ours) and len(theirs):
        out.house_number = SAME if ~missing & 1 else SAME / 2 if missing != all_of(ours) else DIFFERENT
    for field in (Field.UNIT, Field.POSTCODE):  # One side may not have said what its number is.
        missing &= ~found_in(ours, words_of(right, record, field))
        added &= ~found_in(theirs, words_of(left, reference, field))
    out.numbers_missing, out.numbers_added, out.number_distance = count_bits(missing), count_bits(added), NOT_GIVEN
    for at in range(len(ours)):
        for other in range(len(theirs)):
            if missing >> at & added >> other & 1:
                _relate_numbers(sides, ours[at], theirs[other], out)
                out.number_position = at + 1 if at + 1 < len(ours) else -at


@inner
def _is_glued(sides: Sides, number: int, parts: Ints) -> bool:
    """Whether 4126 is 41-26 run together. A second part of one digit is more often a floor or a flat."""
    if len(parts) < 2 or sides.lexicon[parts[1]].length < 2:
        return False
    return extend_hash(sides.lexicon[parts[0]].hash, row(sides.text, parts[1])) == sides.lexicon[number].hash


@inner
def _relate_numbers(sides: Sides, our_word: int, their_word: int, out: Row) -> None:
    """A slip of the pen, or a few doors away?"""
    ours, theirs = row(sides.text, our_word), row(sides.text, their_word)
    start, end = common_start(ours, theirs), common_end(ours, theirs)
    if len(ours) != len(theirs) and common_letters(ours, theirs) == min(len(ours), len(theirs)):
        out.number_digits_lost = len(ours) - len(theirs)
    if len(ours) == len(theirs) and start + end == len(ours) - 1:
        out.number_digit_changed = end + 1  # its place, from the right
    shift = sides.lexicon[their_word].number - sides.lexicon[our_word].number
    if out.number_distance == NOT_GIVEN or abs(shift) < out.number_distance:
        out.number_shift, out.number_distance, out.number_length = max(-50, min(shift, 50)), abs(shift), len(ours)


@inner
def _postcodes(sides: Sides, reference: int, record: int) -> float:
    """The more of their start two postcodes share, the nearer they are."""
    best = -2.0
    for our_word in words_of(sides.references, reference, Field.POSTCODE):
        for their_word in words_of(sides.records, record, Field.POSTCODE):
            ours, theirs = row(sides.text, our_word), row(sides.text, their_word)
            shared = common_start(ours, theirs) / min(len(ours), len(theirs))
            best = max(best, SAME if shared == 1 else shared + DIFFERENT)
    return best if best >= DIFFERENT else 0.0
