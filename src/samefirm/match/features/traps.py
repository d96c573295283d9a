"""The known ways in which two businesses look like one.

Each is a conjunction of other features. Trees seldom find these by themselves, since such pairs are few in any list.
"""

from collections.abc import Mapping

import numpy as np

from samefirm.arrays.kernels import Flags, Floats
from samefirm.match.features.names import LEGAL_FORM_CHANGED, LEGAL_FORM_KEPT

# A pair of the first kinds is seldom one company. A pair of the others may well be, but is seldom one site.
COMPANY_TRAPS = (
    *("is_sister", "is_other_person_or_place", "is_tenant", "is_national_arm", "is_neighbour", "is_other_trade"),
    *("is_public_namesake", "is_generic_namesake", "is_other_character", "is_arm"),
    *("is_other_entity", "is_joint_venture", "is_other_body", "is_person_namesake", "is_other_word"),
)
GROUP_TRAPS = ("is_other_body", "is_public_namesake", "is_generic_namesake", "is_person_namesake")
SITE_TRAPS = ("is_department", "is_subsidiary", "is_other_branch")
FEATURES = (*COMPANY_TRAPS, *SITE_TRAPS)
EVERYDAY = 0.33  # A word that is less like a brand than this is one that any firm might use.
BRAND = 0.5  # Less than this, and it is at best a place's name.
FEW_BRANCHES = 2
COINED = 0.6  # A word that is more unusual than this is no name, place or everyday word.


# How distinctive the shared words are, by the way in which the names relate. Trees that sum many weak hints miss these.
LIKENESSES = ("one_name_with_brand", "one_name_with_form", "shared_rarity_at_door")


def at_one_door(f: Mapping[str, Floats]) -> Flags:
    return (f["house_number"] > 0) & (f["street_reference_covered"] + f["street_record_covered"] > 1)


def likenesses(f: Mapping[str, Floats]) -> dict[str, Floats]:
    one_name = (f["extra_words_most"] == 0) & (f["name_words"] > 0)
    is_firm = (f["shared_public"] + f["people"] + f["other_entity"] == 0).astype(np.float32)
    found = (
        one_name * is_firm * (f["shared_brand"] + 0.1),
        one_name * is_firm * (f["legal_form"] == LEGAL_FORM_KEPT),
        at_one_door(f) * f["shared_rarity"],
    )
    return dict(zip(LIKENESSES, found, strict=True))


def compare(f: Mapping[str, Floats]) -> dict[str, Floats]:
    one_name, swapped = f["extra_words_most"] == 0, f["extra_words_least"] > 0
    one_longer, one_swap = ~one_name & ~swapped, swapped & (f["extra_words_most"] == 1)
    unconfirmed = (f["phone"] <= 0) & (f["domain"] <= 0) & (f["registration"] <= 0)
    everyday, other_door = f["shared_most_unusual"] <= COINED, (f["house_number"] <= 0) & (f["postcode"] < 1)
    elsewhere = one_name & unconfirmed & other_door & ((f["region"] < 0) | (f["place_agreement"] < 0))
    other_street = ((f["street_conflict"] > 0) & (f["house_number"] < 0)) | ((f["distance"] > 1) & other_door)
    unplaced = (f["address_words"] == 0) & (f["distance"] < 0) & unconfirmed
    two_proper_names = (f["extra_given_name"] == 2) | (f["extra_place"] == 2)
    has_own_trade = f["shared_trade"] + f["shared_host"] + f["shared_public"] > 0
    is_part = (f["extra_part"] > 0) & (f["address_words"] > 0)
    is_chain = (f["same_first_words"] > 0) & (f["first_word_references"] > FEW_BRANCHES)
    no_brand, own_words = f["shared_brand"] < BRAND, f["extra_telling_least"] > 0
    two_forms = np.isin(f["legal_form"], (LEGAL_FORM_KEPT, LEGAL_FORM_CHANGED))
    two_firms = (own_words & two_forms & unconfirmed) | (swapped & (f["legal_form"] == LEGAL_FORM_CHANGED))
    two_codes = one_swap & (f["extra_code"] == 2)
    is_body = f["shared_public"] + f["extra_public"] + f["shared_host"] > 0
    found = {
        "is_other_entity": (f["other_entity"] > 0) | ((two_firms | two_codes) & (f["same_first_words"] > 0)),
        "is_joint_venture": (f["extra_joint"] == 1) & (f["extra_words_most"] > 1),
        "is_other_body": is_body & no_brand & ~one_name & (f["house_number"] <= 0) & unconfirmed,
        "is_person_namesake": (f["people"] == 2) & other_street & unconfirmed,
        "is_other_word": one_swap & own_words & unplaced & (f["extra_brand_most"] < BRAND),
        "is_sister": f["extra_sister"] == 2,
        "is_other_person_or_place": (one_swap & two_proper_names) | (f["typo_is_proper_name"] > 0),
        "is_tenant": one_longer & (f["extra_in_front"] * f["shared_host"] > 0) & (f["address_words"] > 0),
        "is_national_arm": one_longer & (f["extra_nation"] > 0) & (f["country"] <= 0) & (f["branch_words"] == 0),
        "is_neighbour": (f["extra_in_front"] == 2) & everyday & (f["house_number"] > 0) & (f["shared_place"] == 0),
        "is_other_trade": one_swap & unconfirmed & ((f["name_trade"] == -1) | (f["extra_arm"] == 2)),
        "is_public_namesake": elsewhere & (f["region"] < 0) & (f["shared_public"] > 0),
        "is_generic_namesake": elsewhere & (everyday | (f["shared_brand"] < EVERYDAY)) & (f["legal_form"] == 0),
        "is_other_character": swapped & (f["name_in_other_script"] == 2) & unconfirmed,
        "is_arm": one_longer & unplaced & (f["extra_arm"] > 0),
        "is_department": (is_part & ((one_longer & has_own_trade) | is_chain)) | (own_words & (f["phone"] < 0)),
        "is_subsidiary": one_longer & unplaced & (f["extra_arm"] + f["extra_trade"] > 0),
        "is_other_branch": elsewhere | (one_name & other_street & (f["phone"] <= 0)),
    }
    return {name: flags.astype(np.float32) for name, flags in found.items()}
