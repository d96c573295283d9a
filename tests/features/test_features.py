import random

import numpy as np
import pyarrow as pa
import pytest
from rapidfuzz.distance import LCSseq

from samefirm.arrays.kernels import kernel
from samefirm.arrays.letters import common_letters
from samefirm.arrays.pairs import Pairs
from samefirm.columns import Field, normalize
from samefirm.columns.lexicon import References
from samefirm.judge.findings import in_words
from samefirm.match.features import (
    AddedWords,
    Context,
    Namesakes,
    count_changes,
    matcher_features,
    pruner_features,
)
from samefirm.match.features.claims import MOST, Claims, tally
from samefirm.match.features.findings import read_findings
from samefirm.match.features.grams import SLOT_BITS
from samefirm.match.features.lookalikes import Lookalikes
from samefirm.match.features.names import LEGAL_FORM_CHANGED, NUMERALS_ON_BOTH_SIDES
from samefirm.synthetic import linking_set, random_style


class Compared:
    def __init__(self, reference, records, left, right):
        self.references, self.batch = References(normalize(reference)), normalize(records)
        self.sides = self.references.beside(self.batch)
        self.pairs = Pairs(np.array(left, np.int32), np.array(right, np.int32), np.ones(len(left), np.float32))

    def features(self, *added):
        context = Context(
            Namesakes(self.references),
            Lookalikes(self.references, np.ones(len(self.references), bool)),
            (self.references.records.coordinates, self.batch.coordinates),
            *added,
        )
        return next(matcher_features(self.sides, self.pairs, self.pairs.rivals(), context))


def features(ours, theirs, role="name", **both):
    tables = (pa.Table.from_pylist([{"name": "Okapi", **both, role: cell}]) for cell in (ours, theirs))
    return Compared(*tables, [0], [0]).features()


@pytest.mark.parametrize(
    ("role", "ours", "theirs", "expected"),
    [
        ("name", "Harlow Dental", "Dental Harlow", {"name_missing_words": 0, "name_added_words": 0}),
        ("name", "Harlow Dental", "HarlowDental", {"name_missing_words": 0, "name_added_words": 0}),
        ("name", "Harlow Dental", "Harlow Dental Holdings", {"name_missing_words": 0, "name_added_words": 1}),
        ("name", "Harlow Dental", "Harlov Dental", {"name_missing_words": 0, "spelling_same_start": 5 / 6}),
        ("name", "Harlow Dental", "Torvexa fka Harlow Dental", {"record_alias_used": 1, "name_ratio": 100}),
        ("name", "Fund II", "Fund III", {"name_numerals": NUMERALS_ON_BOTH_SIDES}),
        ("name", "Fund II", "Fund 2", {"name_numerals": 0}),
        ("name", "Alder Dental", "Alder Legal", {"name_trade": -1}),
        ("name", "Alder Cafe", "Alder Bistro", {"name_trade": 1}),
        ("name", "Alder Hospital", "Alder Hospital Pharmacy", {"name_trade": -0.5}),
        ("name", "Alder", "Alder Pharmacy", {"name_trade": 0}),
        ("name", "Okapi Inc", "Okapi LLC", {"legal_form": LEGAL_FORM_CHANGED}),
        ("name", "Alder High School", "Alder Middle School", {"extra_sister": 2, "extra_words_least": 1}),
        ("name", "Marion County Library", "Mason County Library", {"extra_place": 2, "shared_public": 1}),
        ("name", "Peter Quillane", "Paula Quillane", {"extra_given_name": 2, "shared_most_unusual": 1}),
        ("name", "Banco Okapira", "Banco Okapira Chile", {"extra_nation": 1, "extra_words_least": 0}),
        ("name", "Santa Fe Opera", "Santa Fe Towing", {"first_words_beyond_place": 0, "civic_names": 1}),
        ("name", "Santa Fe Quorvane East", "Santa Fe Quorvane West", {"first_words_beyond_place": 1}),
        ("name", "Okapi Freight Lines", "Okapi Freight Yard", {"starts_with_place": 0, "first_words_beyond_place": 2}),
        ("name", "Cerrajeria Okapi", "Cerrajeria Brindle", {"first_word_is_brand": 0}),
        ("name", "Dunrobe Mall", "Vellani Dunrobe Mall", {"extra_in_front": 1, "shared_host": 1}),
        ("name", "Okapi Research Foundation", "Fondation Recherche Okapi", {"extra_words_most": 0}),
        ("name", "Okapi Water Works", "Okapi Eau Usine", {"translated_words": 2, "explained_least": 1}),
        ("name", "Tarnwick Harbour Pilots Guild", "Tarnwick HPG", {"acronym_fit": 1, "extra_words_most": 0}),
        ("name", "Tarnwick Harbour Pilots Guild", "TARNWICK HARBOUR P", {"name_cut_at": 17, "extra_words_most": 0}),
        ("name", "Okapi Fund 1", "Okapi Fund 12", {"name_cut_at": 0, "extra_words_least": 1}),
        ("name", "J Tarnwick Joinery", "Jonas Tarnwick Joinery", {"single_initials": 1, "extra_words_most": 0}),
        ("name", "Ok ap ira Too ling", "Okapira Tooling", {"gram_cosine": 1, "gram_least_covered": 1}),
        ("name", "Okapi", "Zebu", {"gram_cosine": 0, "gram_initials": 0}),
        ("address", "41-26 Elm St", "4126 Elm St", {"house_number": 1, "numbers_missing": 0}),
        ("address", "1204 Elm St", "124 Elm St", {"number_digits_lost": 1, "house_number": -1}),
        ("address", "1204 Elm St", "1284 Elm St", {"number_digit_changed": 2, "number_distance": 80}),
        ("address", "12 Elm St", "8 Elm Street", {"number_shift": -4, "street_reference_covered": 1}),
        ("address", "12 Elm St", "", {"house_number": 0, "place_agreement": 0, "street_conflict": 0}),
        ("phone", "+1 937 555 2671", "(937) 555-2671", {"phone": 1}),
        ("phone", "937 555 2671", "", {"phone": 0}),
        ("phone", "000-000-0000", "000-000-0000", {"phone": 0}),
        ("website", "brindle.wordpress.com", "okapi.wordpress.com", {"domain": 0}),
        ("email", "brindle@gmail.com", "okapi@gmail.com", {"domain": 0, "email": -1}),
        ("country", "Germany", "DE", {"country": 1}),
        ("country", "Germany", "", {"country": 0}),
    ],
)
def test_a_feature_tells_the_difference_that_it_is_named_for(role, ours, theirs, expected):
    found = features(ours, theirs, role)
    assert {name: found[name][0] for name in expected} == pytest.approx(expected)


def test_distance_is_in_kilometres():
    assert features("48.0", "48.009", "lat", lon="2.35")["distance"][0] == pytest.approx(1.0, abs=0.01)


def test_the_reason_gives_the_evidence_in_words():
    found = features("12 Elm St, Dayton", "14 Elm Street", "address", phone="937 555 2671")
    assert ["; ".join(in_words(reason)) for reason in read_findings(found, meanings=False).tolist()] == [
        "same name; same street but another number; same phone"
    ]


@pytest.mark.parametrize("seed", range(4))
def test_word_overlap_agrees_with_sets(seed):
    reference, records, truth = linking_set(200, seed, random_style(seed))
    rows = [[int(id[1:]) - 1 for id in column.to_pylist()] for column in truth.columns]
    compared = Compared(reference, records, *rows)
    found = next(pruner_features(compared.sides, compared.pairs, compared.pairs.rivals()))
    weight = compared.sides.lexicon["address_weight"]

    def address(words, row):
        return [word for field in (Field.STREET, Field.PLACE) for word in words.gather(np.int32([row]), field).values]

    for at, (left, right) in enumerate(zip(*rows, strict=True)):
        ours, theirs = address(compared.sides.references, left), address(compared.sides.records, right)
        parts = (
            [w for w in ours if w in theirs],
            [w for w in ours if w not in theirs],
            [w for w in theirs if w not in ours],
        )
        names = "overlap_address", "overlap_address_missing", "overlap_address_added"
        assert [found[name][at] for name in names] == pytest.approx([weight[part].sum() for part in parts], abs=1e-4)
    assert all(np.isfinite(column).all() for column in compared.features().values())


@pytest.mark.parametrize("seed", range(3))
def test_gram_cosines_agree_with_sets(seed):
    reference, records, truth = linking_set(200, seed, random_style(seed))
    rows = [[int(id[1:]) - 1 for id in column.to_pylist()] for column in truth.columns]
    compared = Compared(reference, records, *rows)

    def grams(side, row):
        letters = b"\0\0" + side.text(Field.NAME)[row].as_py().replace(" ", "").encode()
        return [letters[at : at + 3] for at in range(len(letters) - 2)] if not side.count(Field.ALIAS)[row] else []

    def slots(grams):
        return [(int.from_bytes(gram) * 0x9E3779B1 % 2**32) >> (32 - SLOT_BITS) for gram in grams]

    def cosine(ours, theirs):
        return np.sqrt(np.mean([one in theirs for one in ours]) * np.mean([one in ours for one in theirs]))

    checked = 0
    for left, right, found in zip(*rows, compared.features()["gram_cosine"], strict=True):
        if (ours := grams(compared.references.records, left)) and (theirs := grams(compared.batch, right)):
            # The kernel keeps grams in a small hash table. Where no two of them share a slot, it must be exact.
            apart = len(set(slots(ours + theirs))) == len(set(ours + theirs))
            expected = cosine(ours, theirs) if apart else cosine(slots(ours), slots(theirs))
            assert found == pytest.approx(expected, abs=1e-6)
            checked += apart
    assert checked > len(rows[0]) / 2


def test_only_the_features_that_are_read_are_computed(monkeypatch):
    monkeypatch.delattr("samefirm.match.features.meanings.compare")
    found = features("Alder Dental", "Alder Legal")
    assert found["name_added_words"][0] == 1
    with pytest.raises(AttributeError):
        found["extra_words_most"]


def test_common_letters_agree_with_rapidfuzz():
    @kernel
    def compiled(ours, theirs):
        return common_letters(ours, theirs)

    dice = random.Random(0)
    for _ in range(500):
        ours, theirs = (bytearray(dice.choices(b"abcd", k=dice.randrange(60))) for _ in range(2))
        assert compiled(np.array(ours, np.uint8), np.array(theirs, np.uint8)) == LCSseq.similarity(ours, theirs)


def test_an_added_word_is_judged_by_whether_the_house_number_moves_with_it():
    words = [f"{a}{b}{c}vik" for a in "bdfgk" for b in "aeio" for c in "lm"]
    reference = pa.table({"name": words, "address": [f"10 {word}by Road" for word in words]})
    added = [("Holdings", 12), ("Services", 10)] * 20
    records = pa.table(
        {
            "name": [f"{word} {extra}" for word, (extra, _) in zip(words, added, strict=True)],
            "address": [f"{number} {word}by Road" for word, (_, number) in zip(words, added, strict=True)],
        }
    )
    compared = Compared(reference, records, range(40), range(40))
    moves = compared.features(AddedWords.learn([count_changes(compared.sides, compared.pairs)]))["added_word_moves"]
    assert moves[0] > 2 and moves[1] < -2


def test_claims_are_counted_over_shards_up_to_a_limit():
    same = np.array([True, True, False, False, False])
    shard = Claims(np.array([0, 2, 2, 2, 2], np.int32), same, same, np.array([9, 1, 7, 3, 2], np.uint8))
    assert tally([shard, shard], 3).tolist() == [(2, 2, 2, 9, 9), (0, 0, 0, 0, 0), (MOST + 1, 2, 2, 7, 7)]


def test_features_among_other_rivals_are_those_computed_afresh():
    reference, records, _ = linking_set(60, 0)
    left, right = np.tile(np.arange(20), 10), np.arange(10).repeat(20)
    compared = Compared(reference, records, left, right)
    compared.pairs.score[:] = np.random.default_rng(0).random(len(left))
    before, afresh = compared.features(), compared.features()
    afresh.rivals = others = afresh.rivals._make(column[::-1].copy() for column in afresh.rivals)
    assert any((before[name] != afresh[name]).any() for name in list(dict(before)))
    np.testing.assert_equal(dict(before.among(others)), dict(afresh))
