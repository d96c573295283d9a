"""What the words that two names share, and those that they do not, are known to mean.

A word is `extra` if nothing explains it: no spelling, translation, cut, initial or place. The two names count alike, so
a feature takes the `most` or the `least` of them, or says in how many of the two something holds.
"""

from typing import Any, NamedTuple

import numpy as np

from samefirm.arrays.kernels import Floats, Ints, count_bits, extend_hash, inner, kernel, lowest_bit, position, row
from samefirm.arrays.letters import common_start
from samefirm.columns.field_words import Field, address_of, look_ahead, words_of
from samefirm.columns.lexicon import Sides
from samefirm.match.features.acronyms import best_acronym
from samefirm.match.features.aliases import name_beside
from samefirm.match.features.alignment import Alignment, align, all_of, found_in
from samefirm.match.features.knowledge import (
    EVERYDAY,
    GIVEN_NAME,
    MOST_ORDINARY,
    Kind,
    Knowledge,
    is_plain_word,
    slot_of,
)
from samefirm.match.features.names import closest_names
from samefirm.match.features.people import is_person
from samefirm.match.features.rows import AGAINST, EITHER, FOR, MANY_REFERENCES, Row, Rows

FEATURES = {
    **dict.fromkeys(["extra_words_most", "extra_words_least", "extra_telling_most", "extra_telling_least"], AGAINST),
    **dict.fromkeys(["extra_rarest_most", "extra_rarest_least", "extra_in_front", "extra_given_name"], AGAINST),
    **dict.fromkeys(["extra_nation", "extra_part", "extra_sister", "extra_public", "extra_arm"], AGAINST),
    **dict.fromkeys(["extra_site", "extra_place", "extra_trade", "extra_unusual_most", "extra_unusual_least"], EITHER),
    **dict.fromkeys(["explained_most", "explained_least", "shared_rarity", "shared_unusual"], FOR),
    **dict.fromkeys(["shared_most_unusual", "shared_in_order", "same_first_words", "first_word_unusual"], FOR),
    **dict.fromkeys(["shared_public", "shared_host", "shared_word_references", "first_word_references"], AGAINST),
    **dict.fromkeys(["shared_words", "shared_place", "shared_person", "shortest_name_letters"], EITHER),
    **dict.fromkeys(["typo_is_ordinary", "typo_is_proper_name", "other_given_name"], AGAINST),
    **dict.fromkeys(["misspelt_words", "extra_joint", "extra_code", "other_entity"], AGAINST),
    **dict.fromkeys(["people", "shared_trade", "extra_brand_most"], EITHER),
    **dict.fromkeys(
        ["equal_first_word", "first_word_is_brand", "shared_brand", "acronym_fit", "acronym_words", "name_cut_at"], FOR
    ),
    **dict.fromkeys(["translated_words", "place_words", "branch_words", "single_initials"], EITHER),
    **dict.fromkeys(["civic_names", "starts_with_place"], AGAINST),
    "first_words_beyond_place": FOR,
}
PLACE_NAME = 0.45  # how much like a brand it is
LONGEST_PLACE = 3  # words
STEM = 5  # letters that two forms of one word start with


class Summary(NamedTuple):
    """Of some of a name's words."""

    words: int
    telling: int  # how many are not vague and name no site
    rarity: float  # in the list and in language, summed
    rarest: float
    unusual: float  # in language, summed
    most_unusual: float
    kinds: int  # a bit for each
    place: int
    person: int
    has_trade: bool
    has_code: bool  # a numeral, or two letters that are no word
    is_civic: bool
    brand: float  # of the word that is most like one
    references: int  # the fewest that have one of them


@kernel
def compare(sides: Sides, references: Ints, records: Ints, weights: Floats, known: Knowledge, rows: Rows) -> None:
    left, right = sides.references, sides.records
    for at in range(len(rows)):
        look_ahead(left, references, at)
        reference, record, out = references[at], records[at], rows[at]
        our_field, their_field = closest_names(sides, reference, record, weights)
        ours = name_beside(sides, left, reference, our_field, words_of(right, record, Field.NAME))
        theirs = name_beside(sides, right, record, their_field, words_of(left, reference, Field.NAME))
        if len(ours) == 0 or len(theirs) == 0:
            continue
        aligned = align(sides, ours, theirs, True)
        our_extra = all_of(ours) & ~(aligned.left_equal | aligned.left_near)
        their_extra = all_of(theirs) & ~(aligned.right_equal | aligned.right_near)
        out.people = is_person(sides, left, reference, known) + is_person(sides, right, record, known)
        our_forms, their_forms = words_of(left, reference, Field.LEGAL), words_of(right, record, Field.LEGAL)
        if len(our_forms) and len(their_forms):
            kinds = _summarise(sides, known, our_forms, -1).kinds ^ _summarise(sides, known, their_forms, -1).kinds
            out.other_entity = kinds >> Kind.PARTNERSHIP.value & 1
        out.equal_first_word = aligned.left_equal & aligned.right_equal & 1
        out.misspelt_words = count_bits(aligned.left_near)
        if _are_two_words(sides, known, aligned, out):
            our_extra |= 1 << position(ours, aligned.left_word)
            their_extra |= 1 << position(theirs, aligned.right_word)
        if our_extra and their_extra:
            our_extra, their_extra = _translate(sides, known, ours, our_extra, theirs, their_extra, out)
        shared = _summarise(sides, known, ours, ~our_extra)
        _shared(sides, known, ours, theirs, shared, our_extra | their_extra, out)
        if out.same_first_words:
            local = found_in(ours, address_of(left, reference)) | found_in(ours, address_of(right, record))
            _after_place(sides, known, ours, local, lowest_bit(our_extra | their_extra | ~all_of(theirs)), out)
        our_extra, their_extra = _shorten(sides, ours, our_extra, theirs, their_extra, out)
        their_extra, our_extra = _shorten(sides, theirs, their_extra, ours, our_extra, out)
        if our_extra | their_extra:
            before = count_bits(our_extra) + count_bits(their_extra)
            for address in (address_of(left, reference), address_of(right, record)):
                our_extra, their_extra = our_extra & ~found_in(ours, address), their_extra & ~found_in(theirs, address)
            out.place_words = before - count_bits(our_extra) - count_bits(their_extra)
            out.branch_words = count_bits(our_extra & found_in(ours, words_of(left, reference, Field.BRANCH)))
            out.branch_words += count_bits(their_extra & found_in(theirs, words_of(right, record, Field.BRANCH)))
        out.extra_in_front = (our_extra & 1) + (their_extra & 1)
        _extra(_summarise(sides, known, ours, our_extra), _summarise(sides, known, theirs, their_extra), shared, out)


@inner
def _entry(sides: Sides, known: Knowledge, word: int) -> Any:
    return known[slot_of(known, sides.lexicon[word].hash)]


@inner
def _unusual(sides: Sides, known: Knowledge, word: int) -> float:
    """From 0 for an everyday word to 1 for a coined one. The lists say nothing of short words and of other scripts."""
    entry, traits = _entry(sides, known, word), sides.lexicon[word]
    if traits.length < 3 or traits.is_numeral or row(sides.text, word)[0] > 127:
        return 0.3
    return min(1 - entry.ordinary / MOST_ORDINARY, 0.6 if entry.place or entry.person else 1.0)


@inner
def _brand(sides: Sides, known: Knowledge, word: int) -> float:
    """Give 1 to a word that can only be a firm's own name, a half to a place's or a person's, and less to the rest."""
    entry, traits = _entry(sides, known, word), sides.lexicon[word]
    if entry.kind or traits.trade or traits.is_numeral:
        return 0.0
    if is_plain_word(entry):
        return 0.4 * (1 - entry.ordinary / MOST_ORDINARY)
    if entry.place or not traits.is_distinctive or traits.in_others * 3 >= traits.in_names > 0:
        return PLACE_NAME
    return 0.6 if entry.person or traits.length < 3 or row(sides.text, word)[0] > 127 else 1.0


@inner
def _summarise(sides: Sides, known: Knowledge, words: Ints, mask: int) -> Summary:
    count, telling, kinds, place, person, has_trade, references = 0, 0, 0, 0, 0, False, MANY_REFERENCES
    rarity, rarest, unusual, most_unusual, has_code, brand, is_civic = 0.0, 0.0, 0.0, 0.0, False, 0.0, False
    for at in range(len(words)):
        if mask >> at & 1:
            entry, traits = _entry(sides, known, words[at]), sides.lexicon[words[at]]
            own = _unusual(sides, known, words[at])
            weight = traits.name_weight * (1 + 2 * own) / 3
            count, telling = count + 1, telling + (entry.kind != Kind.VAGUE.value and entry.kind != Kind.SITE.value)
            rarity, rarest = rarity + weight, max(rarest, weight)
            unusual, most_unusual = unusual + own, max(most_unusual, own)
            kinds, place, person = kinds | 1 << entry.kind, max(place, entry.place), person | entry.person
            has_trade, references = has_trade or traits.trade > 0, min(references, traits.in_names)
            has_code = has_code or traits.is_numeral or (traits.length == 2 and not entry.kind)
            brand = max(brand, _brand(sides, known, words[at]))
            is_civic = is_civic or entry.civic > 0
    return Summary(
        count,
        telling,
        rarity,
        rarest,
        unusual,
        most_unusual,
        kinds,
        place,
        person,
        has_trade,
        has_code,
        is_civic,
        brand,
        references,
    )


@inner
def _are_two_words(sides: Sides, known: Knowledge, aligned: Alignment, out: Row) -> bool:
    """Two real words are no slip for each other, unless they are forms of one."""
    if aligned.left_word < 0:
        return False
    ours, theirs = _entry(sides, known, aligned.left_word), _entry(sides, known, aligned.right_word)
    a, b = row(sides.text, aligned.left_word), row(sides.text, aligned.right_word)
    if 0 < ours.meaning == theirs.meaning:
        return False
    if Kind.PUBLIC.value in (ours.kind, theirs.kind) and Kind.TRADE.value in (ours.kind, theirs.kind):
        return True  # A Stadt is not its Stadtwerke.
    out.other_given_name = min(ours.person, theirs.person) >= GIVEN_NAME
    if common_start(a, b) < min(STEM, len(a), len(b)) or (ours.place > 0 and theirs.place > 0):
        out.typo_is_ordinary = min(ours.ordinary, theirs.ordinary)
        out.typo_is_proper_name = (ours.place > 0 and theirs.place > 0) + (ours.person > 0 and theirs.person > 0)
    return out.typo_is_proper_name > 0 or out.typo_is_ordinary >= EVERYDAY


@inner
def _translate(
    sides: Sides, known: Knowledge, ours: Ints, our_extra: int, theirs: Ints, their_extra: int, out: Row
) -> tuple[int, int]:
    for at in range(len(ours)):
        meaning = _entry(sides, known, ours[at]).meaning if our_extra >> at & 1 else 0
        for other in range(len(theirs) if meaning else 0):
            if their_extra >> other & 1 and _entry(sides, known, theirs[other]).meaning == meaning:
                our_extra, their_extra = our_extra & ~(1 << at), their_extra & ~(1 << other)
                out.translated_words += 1
                break
    return our_extra, their_extra


@inner
def _shorten(sides: Sides, short: Ints, short_extra: int, long: Ints, long_extra: int, out: Row) -> tuple[int, int]:
    """Explains words by the ways in which one name may be the other, shortened."""
    acronym = best_acronym(sides, short, short_extra, long)
    if acronym.fit:
        short_extra, long_extra = short_extra & ~(1 << acronym.at), long_extra & ~acronym.words
        out.acronym_fit, out.acronym_words = acronym.fit, count_bits(acronym.words)
    last, others = len(short) - 1, (1 << (len(short) - 1)) - 1
    is_open = 0 < last < len(long) and (short_extra | long_extra) & others == 0 and short[last] != long[last]
    if is_open and sides.lexicon[short[last]].number < 0 and _starts_with(sides, long[last], short[last]):
        out.name_cut_at = _letters(sides, short)
        return 0, 0
    for at in range(len(short)):
        for other in range(len(long) if short_extra >> at & 1 and sides.lexicon[short[at]].length == 1 else 0):
            if long_extra >> other & 1 and _starts_with(sides, long[other], short[at]):
                short_extra, long_extra = short_extra & ~(1 << at), long_extra & ~(1 << other)
                out.single_initials += 1
                break
    return short_extra, long_extra


@inner
def _starts_with(sides: Sides, word: int, start: int) -> bool:
    letters = row(sides.text, start)
    return common_start(letters, row(sides.text, word)) == len(letters) and not sides.lexicon[word].is_numeral


@inner
def _letters(sides: Sides, words: Ints) -> int:
    letters = len(words) - 1
    for word in words:
        letters += sides.lexicon[word].length
    return letters


@inner
def _shared(sides: Sides, known: Knowledge, ours: Ints, theirs: Ints, shared: Summary, extra: int, out: Row) -> None:
    out.shared_words, out.shared_rarity, out.shared_unusual = shared.words, shared.rarity, shared.unusual
    out.shared_most_unusual, out.shared_word_references = shared.most_unusual, shared.references
    out.shared_place, out.shared_person, out.shared_trade = shared.place, shared.person, shared.has_trade
    out.shared_public, out.shared_host = shared.kinds >> Kind.PUBLIC.value & 1, shared.kinds >> Kind.HOST.value & 1
    out.shared_brand = shared.brand
    out.shortest_name_letters = min(_letters(sides, ours), _letters(sides, theirs))
    out.same_first_words = lowest_bit(extra | 1 << min(len(ours), len(theirs), 3))
    out.first_word_references = MANY_REFERENCES
    if out.same_first_words:
        out.first_word_unusual = min(_unusual(sides, known, ours[0]), _unusual(sides, known, theirs[0]))
        out.first_word_is_brand = min(_brand(sides, known, ours[0]), _brand(sides, known, theirs[0]))
        references = max(sides.lexicon[ours[0]].in_names, sides.lexicon[theirs[0]].in_names)
        out.first_word_references = min(references, MANY_REFERENCES)
    out.shared_in_order, reached = 1, -1
    for word in ours:
        found = position(theirs, word)
        if 0 <= found < reached:
            out.shared_in_order = 0
        reached = max(reached, found)


@inner
def _after_place(sides: Sides, known: Knowledge, words: Ints, local: int, alike: int, out: Row) -> None:
    """The first words that are `alike` in both names may only name a place. The `local` ones are in an address."""
    alike, phrase, place = min(alike, len(words)), np.uint64(0), 0
    for at in range(min(alike, LONGEST_PLACE)):
        phrase = extend_hash(phrase, row(sides.text, words[at]))
        place = at + 1 if known[slot_of(known, phrase)].place else place
    in_address = min(lowest_bit(~local), alike)
    out.starts_with_place = (place > 0) + (place > 1) + (in_address > 0)
    if place > 1:  # Santa is no brand in Santa Fe.
        out.first_word_is_brand = min(out.first_word_is_brand, PLACE_NAME)
        out.shared_brand = min(out.shared_brand, PLACE_NAME if out.shared_words == place else 1)
    out.first_words_beyond_place = min(alike - max(place, in_address), 3)


@inner
def _extra(ours: Summary, theirs: Summary, shared: Summary, out: Row) -> None:
    out.extra_words_least, out.extra_words_most = _ordered(ours.words, theirs.words)
    out.extra_telling_least, out.extra_telling_most = _ordered(ours.telling, theirs.telling)
    out.extra_rarest_least, out.extra_rarest_most = _ordered(ours.rarest, theirs.rarest)
    out.extra_unusual_least, out.extra_unusual_most = _ordered(ours.most_unusual, theirs.most_unusual)
    out.extra_brand_most = max(ours.brand, theirs.brand)
    least, most = _ordered(ours.rarity, theirs.rarity)
    out.explained_most = 1 - least / (least + shared.rarity + 1e-9)
    out.explained_least = 1 - most / (most + shared.rarity + 1e-9)
    out.civic_names = int(ours.is_civic or shared.is_civic) + int(theirs.is_civic or shared.is_civic)
    out.extra_given_name = (ours.person >= GIVEN_NAME) + (theirs.person >= GIVEN_NAME)
    out.extra_place, out.extra_trade = (ours.place > 0) + (theirs.place > 0), ours.has_trade + theirs.has_trade
    out.extra_nation, out.extra_part = _sides(ours, theirs, Kind.NATION), _sides(ours, theirs, Kind.PART)
    out.extra_sister, out.extra_public = _sides(ours, theirs, Kind.SISTER), _sides(ours, theirs, Kind.PUBLIC)
    out.extra_site, out.extra_arm = _sides(ours, theirs, Kind.SITE), _sides(ours, theirs, Kind.ARM)
    out.extra_joint, out.extra_code = _sides(ours, theirs, Kind.JOINT), ours.has_code + theirs.has_code


@inner
def _ordered(one: float, other: float) -> tuple[float, float]:
    return min(one, other), max(one, other)


@inner
def _sides(ours: Summary, theirs: Summary, kind: Kind) -> int:
    return (ours.kinds >> kind.value & 1) + (theirs.kinds >> kind.value & 1)
