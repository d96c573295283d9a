"""Reads findings, which the judge and people understand, from the matcher's features."""

from collections.abc import Iterator, Mapping

import numpy as np

from samefirm.arrays.kernels import Flags, Floats
from samefirm.arrays.keys import taken
from samefirm.judge.findings import Finding, Reasons, as_reasons
from samefirm.match.features.names import LEGAL_FORM_CHANGED, LEGAL_FORM_KEPT, ONE_INITIAL
from samefirm.match.features.sets import Features
from samefirm.match.features.traps import BRAND, EVERYDAY

_FEW_SISTERS = 4


def read_findings(features: Features, meanings: bool) -> Reasons:
    """What the names are known to mean takes long to find, and no rule for sites reads it."""
    found = dict([*_of_names(features, meanings), *_of_places(features), *_of_contacts(features)])
    if meanings:
        found[Finding.NAMESAKE] = _by_chance(features) | _anyones_in_two_towns(features)
        found[Finding.TWO_ENTITIES] = _two_entities(features)
        found[Finding.SISTERS] = features["sisters_at_door"] > _FEW_SISTERS
    return as_reasons(found)


def _by_chance(f: Features) -> Flags:
    """Say which pairs share no more of their names than strangers in the list do."""
    common, (left, right, _) = f.context.lookalikes.common, f.pairs
    weight, is_common = taken(common, left)
    if f.sides.records is f.sides.references:  # A misspelt name has no strangers, so either row may show them.
        weight, is_common = np.maximum(weight, common.weight[right]), is_common | common.name[right]
    by_start = (f["same_first_words"] > 0) & (f["name_shared_weight"] < weight)
    return np.where(f["extra_telling_most"] == 0, is_common, by_start)


def _anyones_in_two_towns(f: Mapping[str, Floats]) -> Flags:
    """In real lists, such a name with a legal form is nearly always one firm, and a public body has many offices."""
    after_its_owner = (f["shared_person"] > 0) & (f["shared_words"] > 1) & (f["shared_brand"] < 1)
    is_anyones = ((f["shared_brand"] < EVERYDAY) | after_its_owner) & (f["civic_names"] == 0) & (f["legal_form"] == 0)
    return is_anyones & (f["extra_words_most"] == 0) & (f["name_words"] > 0) & (f["place_agreement"] < 0)


def _two_entities(f: Mapping[str, Floats]) -> Flags:
    """Say which names are those of two legal entities, however much else their rows share."""
    two_forms = (f["legal_form"] == LEGAL_FORM_KEPT) | (f["legal_form"] == LEGAL_FORM_CHANGED)
    ends_differ = (f["same_first_words"] > 0) & (f["extra_telling_most"] + f["place_words"] > 0)
    sisters = two_forms & ends_differ & ((f["registration"] > 0) | (f["domain"] > 0))
    two_bodies = (f["extra_public"] > 0) & (f["extra_public"] + f["shared_public"] > 1) & (f["extra_telling_most"] > 1)
    two_people = (f["people"] == 2) & (f["other_given_name"] + f["extra_words_least"] > 0)
    return (f["other_entity"] > 0) | (f["extra_joint"] == 1) | sisters | two_bodies | two_people


def _of_names(f: Features, meanings: bool) -> Iterator[tuple[Finding, Flags]]:
    missing, added, named = f["name_missing_words"], f["name_added_words"], f["name_words"] > 0
    same_words, one_lacks_none = named & (missing + added == 0), missing * added == 0
    covered, misspelt = f["name_reference_covered"] >= 0.4, same_words & (f["spelling_likeness"] < 0.8)
    ratio = f.where("name_ratio", misspelt | ~(covered | one_lacks_none))
    similar, far_off = covered | (ratio >= 70), misspelt & (ratio < 88)  # far off, though each word has its like
    initials = f["name_is_initials"] >= 2 * ONE_INITIAL
    yield Finding.NO_NAME, ~named
    yield Finding.SAME_ALIAS, same_words & (f["reference_alias_used"] + f["record_alias_used"] > 0)
    yield Finding.SAME_NAME, same_words & (f["spelling_likeness"] == 1)
    yield Finding.SPELT_DIFFERENTLY, same_words & (f["spelling_likeness"] < 1) & ~far_off
    is_slip = (f["spelling_likeness"] < 1) & (f["spelling_same_start"] < 1)
    yield Finding.RESPELT, is_slip & (f["name_equal_share"] < 0.5)
    is_cut = (f["spelling_same_start"] == 1) & (f["spelling_likeness"] < 0.8)
    yield Finding.CUT_AND_ADDED, is_cut & one_lacks_none & (f["spelling_letters_lost"] * (added - missing) > 0)
    yield Finding.INITIALS, initials
    if meanings:
        is_generic = (f["shared_brand"] < EVERYDAY) | (f["people"] + f["civic_names"] > 0)
        yield Finding.GENERIC_NAME, same_words & (f["spelling_likeness"] == 1) & is_generic
        yield Finding.NO_BRAND, f["shared_brand"] < BRAND
        yield Finding.NO_FIRM, f["people"] + f["shared_public"] + f["extra_public"] > 0
    yield Finding.MORE_WORDS, named & one_lacks_none & ~same_words
    yield Finding.OTHER_TRADE, (missing == 1) & (added == 1) & (f["name_trade"] == -1) & (f["name_shared_weight"] > 0)
    yield Finding.SIMILAR_NAME, (~one_lacks_none & similar) | far_off
    yield Finding.OTHER_NAME, ~one_lacks_none & ~similar & ~initials
    yield Finding.OTHER_LEGAL_FORM, (f["legal_form"] == LEGAL_FORM_CHANGED) | (meanings and f["other_entity"] > 0)


def _of_places(f: Mapping[str, Floats]) -> Iterator[tuple[Finding, Flags]]:
    same_street = np.maximum(f["street_reference_covered"], f["street_record_covered"]) >= 0.7
    same_number, distance = f["house_number"] > 0, f["distance"]
    yield Finding.SAME_ADDRESS, same_street & same_number & (f["number_distance"] < 0)
    yield Finding.OTHER_NUMBER, same_street & (f["number_distance"] >= 0)
    yield Finding.SAME_STREET, same_street
    yield Finding.SIMILAR_ADDRESS, same_number & (f["address_shared_weight"] > 0)
    yield Finding.OTHER_STREET, ~same_street & (f["street_reference_covered"] >= 0)
    yield Finding.SAME_PLACE, (f["place_agreement"] > 0) | (f["postcode"] > 0)
    yield Finding.OTHER_PLACE, f["place_agreement"] < 0
    yield Finding.OTHER_COUNTRY, f["country"] < 0
    yield Finding.OTHER_REGION, f["region"] < 0
    yield Finding.NEARBY, abs(distance - 0.05) <= 0.05
    yield Finding.FAR, distance > 1


def _of_contacts(f: Mapping[str, Floats]) -> Iterator[tuple[Finding, Flags]]:
    yield Finding.CROWDED_PHONE, f["phone_shared_by"] > 1
    yield Finding.SAME_PHONE, f["phone"] > 0
    yield Finding.OTHER_PHONE, f["phone"] < 0
    yield Finding.SAME_WEBSITE, f["domain"] > 0
    yield Finding.OTHER_WEBSITE, f["domain"] < 0
    yield Finding.SAME_EMAIL, f["email"] > 0
    yield Finding.SHARED_VALUE, (f["domain"] > 0) | (f["email"] > 0) | (f["registration"] > 0)
