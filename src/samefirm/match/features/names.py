"""How two names differ, word by word. `missing` words are the reference's, and `added` words the record's."""

import numpy as np

from samefirm.arrays.kernels import Floats, Ints, count_bits, inner, kernel, row
from samefirm.arrays.letters import common_end, common_start
from samefirm.columns.field_words import Field, address_of, look_ahead, words_of
from samefirm.columns.lexicon import RARITY_RANGE, Sides
from samefirm.columns.phrases import find
from samefirm.match.features.added_words import NO_CHANGE, AddedWords, legal_change, word_change
from samefirm.match.features.aliases import goes_by, name_beside
from samefirm.match.features.alignment import Alignment, align, all_of, found_in, weigh
from samefirm.match.features.rows import AGAINST, DIFFERENT, EITHER, FOR, SAME, Row, Rows, expect_names

FEATURES = {
    "reference_alias_used": EITHER,
    "record_alias_used": EITHER,
    "name_in_other_script": EITHER,
    "name_words": EITHER,
    "name_shared_weight": FOR,
    "name_shared_rarest": FOR,
    "name_equal_share": FOR,
    "name_reference_covered": FOR,
    "name_record_covered": FOR,
    "name_missing_words": EITHER,
    "name_missing_rarest": AGAINST,
    "name_added_words": EITHER,
    "name_added_rarest": AGAINST,
    "name_first_words_kept": EITHER,
    "name_extra_is_place": FOR,
    "name_is_initials": FOR,
    "name_numerals": AGAINST,
    "name_trade": FOR,
    "spelling_likeness": FOR,
    "spelling_same_start": EITHER,
    "spelling_same_end": EITHER,
    "spelling_letters_lost": EITHER,
    "spelling_is_known_word": AGAINST,
    "added_word_is_known": EITHER,
    "added_word_moves": AGAINST,
    "added_word_lift": EITHER,
    "legal_form": EITHER,
    "legal_form_moves": AGAINST,
}
USUAL_LETTERS = 20
ONE_INITIAL = 0.0625
# What became of the reference's legal form in the record. 0 is that neither has one.
LEGAL_FORM_KEPT, LEGAL_FORM_CUT, LEGAL_FORM_DROPPED, LEGAL_FORM_ADDED, LEGAL_FORM_EXTENDED, LEGAL_FORM_CHANGED = range(
    1, 7
)
NUMERALS_ON_BOTH_SIDES = 2


@kernel
def compare(
    sides: Sides, references: Ints, records: Ints, weights: Floats, added: AddedWords, list_size: int, rows: Rows
) -> None:
    left, right = sides.references, sides.records
    by_chance = np.log(max(list_size, 1)) / np.log(USUAL_LETTERS)  # initials that some reference will have
    for at in range(len(rows)):
        look_ahead(left, references, at)
        expect_names(sides, references, records, at)
        reference, record, out = references[at], records[at], rows[at]
        our_field, their_field = closest_names(sides, reference, record, weights)
        out.reference_alias_used, out.record_alias_used = our_field.value, their_field.value
        ours = name_beside(sides, left, reference, our_field, words_of(right, record, Field.NAME))
        theirs = name_beside(sides, right, record, their_field, words_of(left, reference, Field.NAME))
        aligned = align(sides, ours, theirs, True)
        missing = all_of(ours) & ~(aligned.left_equal | aligned.left_near)
        extra = all_of(theirs) & ~(aligned.right_equal | aligned.right_near)
        _coverage(ours, theirs, aligned, missing, extra, weights, out)
        _spelling(sides, aligned, out)
        _added_words(sides, theirs, extra, added, out)
        out.name_in_other_script = len(words_of(left, reference, Field.SCRIPT)) + len(
            words_of(right, record, Field.SCRIPT)
        )
        letters = max(_initials(sides, ours, missing, theirs), _initials(sides, theirs, extra, ours))
        out.name_is_initials = max(letters - by_chance if letters > 1 else 0, letters * ONE_INITIAL)
        out.name_numerals = _has_numeral(sides, ours, missing) + _has_numeral(sides, theirs, extra)
        out.name_trade = _trade(sides, ours, missing, theirs, extra)
        # A branch often adds its street or town to its name.
        for address in (address_of(left, reference), address_of(right, record)):
            missing, extra = missing & ~found_in(ours, address), extra & ~found_in(theirs, address)
        out.name_extra_is_place = (
            out.name_missing_words + out.name_added_words - count_bits(missing) - count_bits(extra)
        )
        _legal_forms(sides, words_of(left, reference, Field.LEGAL), words_of(right, record, Field.LEGAL), added, out)


@inner
def closest_names(sides: Sides, reference: int, record: int, weights: Floats) -> tuple[Field, Field]:
    """Which of each side's name and alias have the most in common."""
    best, closest = -1.0, (Field.NAME, Field.NAME)
    if len(words_of(sides.references, reference, Field.ALIAS)) + len(words_of(sides.records, record, Field.ALIAS)):
        if goes_by(sides, sides.references, reference, words_of(sides.records, record, Field.NAME)):
            return Field.ALIAS, Field.NAME
        if goes_by(sides, sides.records, record, words_of(sides.references, reference, Field.NAME)):
            return Field.NAME, Field.ALIAS
        for our_field in (Field.NAME, Field.ALIAS):
            for their_field in (Field.NAME, Field.ALIAS):
                if not may_compare(sides, reference, record, our_field, their_field):
                    continue
                ours = words_of(sides.references, reference, our_field)
                aligned = align(sides, ours, words_of(sides.records, record, their_field), True)
                shared = weigh(ours, aligned.left_equal | aligned.left_near, weights).total
                if shared > best:
                    best, closest = shared, (our_field, their_field)
    return closest


@inner
def may_compare(sides: Sides, reference: int, record: int, our_field: Field, their_field: Field) -> bool:
    """An alias under several names is a category or a franchise's. It counts only against a name at its own door."""
    is_filler = our_field == Field.ALIAS and _has_filler(sides, words_of(sides.references, reference, Field.CLUE))
    if their_field == Field.ALIAS:
        is_filler |= _has_filler(sides, words_of(sides.records, record, Field.CLUE))
    if not is_filler or our_field == their_field:
        return not is_filler
    ours, theirs = words_of(sides.references, reference, Field.NUMBER), words_of(sides.records, record, Field.NUMBER)
    return found_in(ours[:1], theirs) != 0


@inner
def _has_filler(sides: Sides, clues: Ints) -> bool:
    found = False
    for clue in clues:
        found |= sides.lexicon[clue].is_filler
    return found


@inner
def _coverage(
    ours: Ints, theirs: Ints, aligned: Alignment, missing: int, extra: int, weights: Floats, out: Row
) -> None:
    shared, lost, gained = weigh(ours, ~missing, weights), weigh(ours, missing, weights), weigh(theirs, extra, weights)
    their_shared = weigh(theirs, ~extra, weights).total
    out.name_words = min(len(ours), len(theirs))
    out.name_shared_weight, out.name_shared_rarest = shared.total, shared.rarest
    out.name_equal_share = weigh(ours, aligned.left_equal, weights).total / (shared.total + lost.total + 1e-9)
    out.name_reference_covered = shared.total / (shared.total + lost.total + 1e-9)
    out.name_record_covered = their_shared / (their_shared + gained.total + 1e-9)
    out.name_missing_words, out.name_missing_rarest = count_bits(missing), lost.rarest
    out.name_added_words, out.name_added_rarest = count_bits(extra), gained.rarest
    out.name_first_words_kept = (~missing & 1) + (~extra & 1)


@inner
def _spelling(sides: Sides, aligned: Alignment, out: Row) -> None:
    """The worst misspelling: a slip inside a long word is a typo, but another ending may be another name."""
    out.spelling_likeness = aligned.likeness
    if aligned.left_word >= 0:
        ours, theirs = row(sides.text, aligned.left_word), row(sides.text, aligned.right_word)
        shorter = min(len(ours), len(theirs))
        out.spelling_same_start = common_start(ours, theirs) / shorter
        out.spelling_same_end = common_end(ours, theirs) / shorter
        out.spelling_letters_lost = len(ours) - len(theirs)
        word = sides.lexicon[aligned.right_word]
        out.spelling_is_known_word = (word.in_names > 0) + 1 - word.name_weight


@inner
def _added_words(sides: Sides, theirs: Ints, extra: int, added: AddedWords, out: Row) -> None:
    """Of the added words, the one that speaks most for another business decides."""
    out.added_word_moves, out.added_word_lift = NO_CHANGE, -NO_CHANGE
    for at in range(len(theirs)):
        if extra >> at & 1:
            word = sides.lexicon[theirs[at]]
            out.added_word_is_known += word.in_names > 0
            found = find(added.changes, word_change(sides, theirs[at], out.name_missing_words > 0))
            moves, lift = 0.0, NO_CHANGE
            if found >= 0:  # The lift says how much more often it is added than it stands in a name.
                moves, lift = added.moves[found], added.rate[found] + word.name_weight * RARITY_RANGE
            out.added_word_moves, out.added_word_lift = max(out.added_word_moves, moves), min(out.added_word_lift, lift)


@inner
def _initials(sides: Sides, short: Ints, unmatched: int, long: Ints) -> int:
    """The length of the longest unmatched word that spells the initials of consecutive words of the other name."""
    longest = 0
    for at in range(len(short)):
        letters = row(sides.text, short[at])
        if unmatched >> at & 1:
            for first in range(len(long) - len(letters) + 1):
                agree = 0
                while agree < len(letters) and row(sides.text, long[first + agree])[0] == letters[agree]:
                    agree += 1
                if agree == len(letters):
                    longest = max(longest, agree)
    return longest


@inner
def _has_numeral(sides: Sides, words: Ints, unmatched: int) -> int:
    """Numbers, ordinals and single letters tell Fund II from Fund III, and Plant A from Plant B."""
    for at in range(len(words)):
        if unmatched >> at & 1 and (sides.lexicon[words[at]].length == 1 or row(sides.text, words[at])[0] <= 57):
            return 1
    return 0


@inner
def _trade(sides: Sides, ours: Ints, missing: int, theirs: Ints, extra: int) -> float:
    """Whether the words that differ stay within a trade. Adding a trade says half as much as swapping one."""
    lost, gained = _trades(sides, ours, missing), _trades(sides, theirs, extra)
    if lost and gained:
        return SAME if lost & gained else DIFFERENT
    kept = _trades(sides, ours, ~missing)
    if kept and lost | gained:
        return SAME / 2 if kept & (lost | gained) else DIFFERENT / 2
    return 0.0


@inner
def _trades(sides: Sides, words: Ints, mask: int) -> int:
    trades = 0
    for at in range(len(words)):
        trades |= (mask >> at & 1) << sides.lexicon[words[at]].trade
    return trades >> 1


@inner
def _legal_forms(sides: Sides, ours: Ints, theirs: Ints, added: AddedWords, out: Row) -> None:
    lost, gained = found_in(ours, theirs) != all_of(ours), found_in(theirs, ours) != all_of(theirs)
    if lost and gained:
        out.legal_form = LEGAL_FORM_CHANGED
    elif lost:
        out.legal_form = LEGAL_FORM_CUT if len(theirs) else LEGAL_FORM_DROPPED
    elif gained:
        out.legal_form = LEGAL_FORM_EXTENDED if len(ours) else LEGAL_FORM_ADDED
    elif len(ours):
        out.legal_form = LEGAL_FORM_KEPT
    out.legal_form_moves = NO_CHANGE
    if lost or gained:
        found = find(added.changes, legal_change(sides, ours, theirs))
        out.legal_form_moves = added.moves[found] if found >= 0 else 0
