"""The pruner's cheap similarities: only equal words count."""

import numpy as np

from samefirm.arrays.kernels import Floats, Ints, count_bits, inner, kernel
from samefirm.columns.field_words import Field, address_of, has_contacts, look_ahead, words_of
from samefirm.columns.lexicon import Sides
from samefirm.match.features.alignment import found_in, found_in_each_other, weigh
from samefirm.match.features.rows import AGAINST, DIFFERENT, EITHER, FOR, SAME, Rows

FEATURES = {
    "overlap_name": FOR,
    "overlap_name_missing": AGAINST,
    "overlap_name_added": AGAINST,
    "overlap_name_unknown": EITHER,
    "overlap_name_start": FOR,
    "overlap_address": FOR,
    "overlap_address_missing": AGAINST,
    "overlap_address_added": AGAINST,
    "overlap_numbers": FOR,
    "overlap_legal": EITHER,
    "overlap_region": FOR,
    "overlap_contacts": FOR,
}


@kernel
def compare(
    sides: Sides, references: Ints, records: Ints, name_weight: Floats, address_weight: Floats, rows: Rows
) -> None:
    for at in range(len(rows)):
        look_ahead(sides.references, references, at)
        reference, record, out = references[at], records[at], rows[at]
        ours, theirs = words_of(sides.references, reference, Field.NAME), words_of(sides.records, record, Field.NAME)
        alias = words_of(sides.records, record, Field.ALIAS)
        if len(alias) and count_bits(found_in(alias, ours)) > count_bits(found_in(theirs, ours)):
            theirs = alias
        out.overlap_name, out.overlap_name_missing, out.overlap_name_added = _overlap(ours, theirs, name_weight)
        for word in theirs:
            out.overlap_name_unknown += sides.lexicon[word].in_names == 0
        if len(ours) and len(theirs):
            out.overlap_name_start = sides.lexicon[ours[0]].prefix == sides.lexicon[theirs[0]].prefix
        out.overlap_address, out.overlap_address_missing, out.overlap_address_added = _overlap(
            address_of(sides.references, reference), address_of(sides.records, record), address_weight
        )
        out.overlap_numbers = agreement(sides, reference, record, Field.NUMBER)
        out.overlap_legal = agreement(sides, reference, record, Field.LEGAL)
        out.overlap_region = agreement(sides, reference, record, Field.REGION)
        if has_contacts(sides.records, record):
            for field in (Field.PHONE, Field.DOMAIN, Field.EMAIL, Field.REGISTRATION):
                out.overlap_contacts += agreement(sides, reference, record, field) > 0


@inner
def _overlap(ours: Ints, theirs: Ints, weights: Floats) -> tuple[float, float, float]:
    """The weight of the words that are shared, missing and added."""
    our_found, their_found = found_in_each_other(ours, theirs)
    shared, missing = 0.0, 0.0
    for at in range(len(ours)):
        weight = weights[np.uint32(ours[at])]
        found = weight * np.float32(our_found >> at & 1)
        shared, missing = shared + found, missing + (weight - found)
    return shared, missing, weigh(theirs, ~their_found, weights).total


@inner
def agreement(sides: Sides, reference: int, record: int, field: Field) -> float:
    """Whether the two share a word in this field, if both have one."""
    ours, theirs = words_of(sides.references, reference, field), words_of(sides.records, record, field)
    if len(ours) == 0 or len(theirs) == 0:
        return 0.0
    return SAME if found_in(ours, theirs) else DIFFERENT
