"""A pair's evidence in words. A reason is stored as a code with one digit for each topic."""

from collections.abc import Callable, Mapping

import numpy as np
import pyarrow as pa

from samefirm.features.names import ONE_INITIAL
from samefirm.kernels import Flags, Floats, Ints

Known = Mapping[str, Floats]
Topic = dict[str, Callable[[Known], Flags]]


def _same_words(f: Known) -> Flags:
    return (f["name_missing_words"] + f["name_added_words"] == 0) & (f["name_words"] > 0)


def _same_street(f: Known) -> Flags:
    return np.maximum(f["street_reference_covered"], f["street_record_covered"]) >= 0.7


def _agreement(feature: str, what: str) -> Topic:
    return {f"same {what}": lambda f: f[feature] > 0, f"different {what}": lambda f: f[feature] < 0}


# The first statement of a topic that holds is made.
_TOPICS: tuple[Topic, ...] = (
    {
        "no name": lambda f: f["name_words"] == 0,
        "same name under an alias": lambda f: _same_words(f) & (f["reference_alias_used"] + f["record_alias_used"] > 0),
        "same name": lambda f: _same_words(f) & (f["spelling_likeness"] == 1),
        "name spelt differently": _same_words,
        "names differ in a number or letter": lambda f: (f["name_numerals"] == 2) & (f["name_shared_weight"] > 0),
        "name given as initials": lambda f: f["name_is_initials"] >= 2 * ONE_INITIAL,
        "one name has more words": lambda f: f["name_missing_words"] * f["name_added_words"] == 0,
        "similar name": lambda f: (f["name_reference_covered"] >= 0.4) | (f["name_ratio"] >= 70),
        "different name": lambda f: f["name_words"] > 0,
    },
    {"different legal form": lambda f: f["legal_form"] == 6},
    {
        "same address": lambda f: _same_street(f) & (f["house_number"] > 0) & (f["number_distance"] < 0),
        "same street but another number": lambda f: _same_street(f) & (f["number_distance"] >= 0),
        "same street": _same_street,
        "similar address": lambda f: (f["house_number"] > 0) & (f["address_shared_weight"] > 0),
        "different street": lambda f: f["street_reference_covered"] >= 0,
        "same place": lambda f: (f["place_agreement"] > 0) | (f["postcode"] > 0),
        "different place": lambda f: f["place_agreement"] < 0,
    },
    {"different country": lambda f: f["country"] < 0, "different region": lambda f: f["region"] < 0},
    {"within 100 m": lambda f: abs(f["distance"] - 0.05) <= 0.05, "over 1 km apart": lambda f: f["distance"] > 1},
    {"phone shared with others": lambda f: f["phone_shared_by"] > 1} | _agreement("phone", "phone"),
    _agreement("domain", "website"),
    {"same email": lambda f: f["email"] > 0},
    _agreement("registration", "registration number"),
)


def reason_codes(features: Known) -> Ints:
    codes = np.zeros(len(features["name_words"]), np.int32)
    for topic in _TOPICS:
        digit = np.select([holds(features) for holds in topic.values()], np.arange(1, len(topic) + 1, dtype=np.int32))
        codes = codes * (len(topic) + 1) + digit.astype(np.int32)
    return codes


def describe_reasons(codes: Ints) -> pa.Array:
    encoded = pa.array(codes, pa.int32()).dictionary_encode()
    return pa.array([_describe(code) for code in encoded.dictionary.to_pylist()], pa.string()).take(encoded.indices)


def _describe(code: int) -> str:
    statements = []
    for topic in reversed(_TOPICS):
        code, digit = divmod(code, len(topic) + 1)
        if digit:
            statements.append(list(topic)[digit - 1])
    return "; ".join(reversed(statements))
