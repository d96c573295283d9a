import random
import unicodedata

import numpy as np
import pyarrow as pa
import pytest

from samefirm import SamefirmError
from samefirm.columns import Field, Records, normalize
from samefirm.columns.field_words import MAX_WORDS
from samefirm.columns.lexicon import References
from samefirm.columns.phrases import find_sorted
from samefirm.columns.scripts import sound_codes, transliterate
from samefirm.columns.words import split
from samefirm.config import ROLES
from samefirm.synthetic import linking_set, random_style


def fields(**cells):
    records = normalize(pa.table({role: [cell] for role, cell in cells.items()}))
    return {field.name.lower(): text for field in Field if (text := records.text(field)[0].as_py())}


def every_field(records):
    return [records.text(field).to_pylist() for field in Field]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (unicodedata.normalize("NFC", "Élan Café"), {"name": "elan cafe"}),
        (unicodedata.normalize("NFD", "Élan Café"), {"name": "elan cafe"}),
        ("Sri Balaji Traders Pvt Ltd", {"name": "balaji traders", "legal": "pvt ltd"}),
        ("ACME MFG INC", {"name": "acme manufacturing", "legal": "inc"}),
        ("Acme Manufacturing, Inc.", {"name": "acme manufacturing", "legal": "inc"}),
        ("teamair.com", {"name": "teamair", "domain": "teamair.com"}),
        ("https://www.teamair.co.uk/about", {"name": "teamair", "domain": "teamair.co.uk"}),
        ("Har1ow Dental", {"name": "harlow dental"}),
        ("3M", {"name": "3m"}),
        ("Q-R-T L.L.C.", {"name": "qrt", "legal": "llc"}),
        ("Tarnwick Fund III LP", {"name": "tarnwick fund 3", "legal": "lp"}),
        ("Großmann Straßenbau GmbH", {"name": "grossmann strassenbau", "legal": "gmbh"}),
    ],
)
def test_a_name_becomes_its_core_and_its_legal_form(name, expected):
    assert fields(name=name) == expected


def test_real_digits_stay():
    assert fields(name="7-Eleven")["name"].startswith("7 ")


@pytest.mark.parametrize("marker", ["f/k/a", "dba", "d/b/a", "aka", "a.k.a.", "t/a", "formerly"])
def test_both_names_of_an_alias_are_usable(marker):
    assert fields(name=f"Torvexa {marker} Harlow Dental") == {
        "name": "torvexa",
        "alias": "harlow dental",
        "clue": "alias:harlowdental",
    }


@pytest.mark.parametrize("name", ["SAS AB", "Coop", "The Limited", "Inc", "The"])
def test_a_name_of_nothing_but_listed_words_is_not_emptied(name):
    assert fields(name=name)["name"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Okapi K.K.", "Okapi 株式会社"),
        ("Sharma Pvt Ltd", "Sharma प्रा. लि."),
        ("Okapi OOO", "ООО Okapi"),
        ("Okapi S.à r.l.", "SARL Okapi"),
    ],
)
def test_a_legal_form_is_known_in_any_spelling(one, other):
    assert fields(name=one)["legal"] == fields(name=other)["legal"]


def test_a_loanword_sounds_like_its_english_source():
    hindi, english, other = sound_codes([transliterate("कंसल्टेंसी"), "consultancy", "traders"])
    assert hindi == english != other


def test_names_in_other_scripts_stay_apart():
    names = [fields(name=name)["name"] for name in ("Ромашка", "青山商店", "शर्मा ट्रेडर्स", "النور", "青山書店")]
    assert len(set(names)) == len(names)
    assert names[0] == "romashka"


def test_a_learned_spelling_comes_before_the_rules():
    records = normalize(pa.table({"name": ["शर्मा ट्रेडर्स"]}), {"ट्रेडर्स": "traders"})
    assert records.text(Field.NAME).to_pylist() == ["sharma traders"]


def test_the_region_is_kept_beside_the_address():
    found = fields(name="x", address="12 Anna Salai ROAD, Chennai, Tamil Nadu")
    assert " ".join(found[field] for field in ("number", "street", "place")) == "12 anna salai rd chennai"
    assert found["region"] == fields(name="x", region="TN")["region"]


def test_leading_zeros_go_and_glued_numbers_part():
    assert fields(address="0044023") == {"number": "44023"}
    assert fields(address="339Nehru") == {"number": "339", "street": "nehru"}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"address": "408 Third Street"}, {"address": "408 3rd St"}),
        ({"address": "1 Elm St, Dayton, OH 45402-1234"}, {"address": "1 Elm Street, Dayton, Ohio 45402"}),
        ({"postcode": "45402-1234", "country": "US"}, {"postcode": "45402", "country": "United States"}),
        ({"address": "1 Elm St, Boston MA 02109"}, {"address": "1 Elm St, Boston, MA", "postcode": "02109"}),
        ({"address": "8 Rue Haute, 06000 Nice"}, {"address": "8 Rue Haute", "postcode": "06000", "city": "Nice"}),
        ({"address": "9 Oak LnSte 201"}, {"address": "9 Oak Lane, Suite 201"}),
        ({"address": "9 Oak St Ste J2"}, {"address": "9 Oak St, Suite J 2"}),
        ({"address": "3rd Floor 9 Oak St"}, {"address": "9 Oak St, 3rd Fl"}),
        ({"address": "9 Oak St\nSalem"}, {"address": "9 Oak St", "city": "Salem"}),
        ({"address": "Hauptstraße 5"}, {"address": "Haupt Str. 5"}),
        (
            {"address": "1 Elm St, Dayton, OH 45402"},
            {"address": "1 Elm St", "city": "Dayton", "region": "Ohio", "postcode": "45402"},
        ),
    ],
)
def test_two_ways_to_write_one_place_are_equal(one, other):
    assert fields(**one) == fields(**other)


@pytest.mark.parametrize(
    ("address", "postcode", "countries"),
    [
        ("10 High St, London {}", "W1F 9DE", ["GB", ""]),
        ("90 Bayfield St, Barrie, ON {}", "L4M 3A7", ["CA", ""]),
        ("Kerkstraat 12, {} Amsterdam", "1012 AB", ["NL", ""]),
        ("ul. Długa 5, {} Warszawa", "00-950", ["PL", ""]),
        ("Rua Alta 5, {} Lisboa", "1000-001", ["PT", ""]),
        ("Storgatan 5, {} Stockholm", "114 55", ["SE", ""]),
        ("1-2-3 Marunouchi, Tokyo {}", "100-0005", ["JP"]),
        ("12 MG Road, Pune - {}", "411 001", ["IN", ""]),
        ("Rua Um 40, Recife, {}", "50030-230", ["BR", ""]),
        ("Bahnhofstrasse 5, {} Zürich", "8001", ["CH"]),
        ("4 Ferry Rd, Ryde NSW {}", "2113", ["AU"]),
        ("1 Tanglin Rd, Singapore {}", "258352.0", ["SG", ""]),
    ],
)
def test_a_postcode_inside_an_address_is_no_house_number(address, postcode, countries):
    for country in countries:
        apart = fields(address=address.format(""), postcode=postcode, country=country)
        assert fields(address=address.format(postcode), country=country) == apart


@pytest.mark.parametrize("address", ["Suite 5, 1200 NW Broadway", "PO Box 2113", "Suite 100, 200 Oak St"])
@pytest.mark.parametrize("country", ["", "AU", "US"])
def test_a_house_or_box_number_is_no_postcode(address, country):
    assert "postcode" not in fields(address=address, country=country)


def test_an_absurd_field_is_compared_by_its_start():
    found = fields(name=" ".join(f"word{chr(97 + n % 26)}{chr(97 + n // 26 % 26)}" for n in range(1400)))
    assert len(found["name"].split()) == MAX_WORDS


@pytest.mark.parametrize("seed", range(4))
def test_a_row_is_normalised_alike_in_any_company(seed):
    table = linking_set(60, seed, random_style(seed)).records
    pieces = [normalize(table[first : first + 17]) for first in range(0, len(table), 17)]
    whole, together = normalize(table), Records.concat(pieces)
    assert every_field(whole) == every_field(together)
    assert (whole.fingerprints() == together.fingerprints()).all()


def test_any_text_can_be_normalised():
    dice = random.Random(0)
    alphabet = " ()*;:?|@Ã©\t\n,.-/'#&0159aAzZéßıİ́‍\x00ЯकिंΩ青ア한ع١😀﷽"
    cells = ["".join(dice.choices(alphabet, k=dice.randrange(12))) for _ in range(2000)]
    table = pa.table(dict.fromkeys([*ROLES, "compare:text:a", "compare:identifier:b"], cells))
    records = normalize(table)
    assert every_field(records.take(range(150))) == every_field(
        Records.concat([normalize(table[row : row + 1]) for row in range(150)])
    )
    assert "" not in records.vocabulary.take(records.words.values).to_pylist()


def test_splitting_agrees_with_python():
    dice = random.Random(1)
    cells = ["".join(dice.choices("ab  \t", k=dice.randrange(9))) for _ in range(300)]
    (offsets, ids), vocabulary = split(pa.array(cells))
    words = vocabulary.take(ids).to_pylist()
    assert [words[offsets[at] : offsets[at + 1]] for at in range(len(cells))] == [cell.split() for cell in cells]


@pytest.mark.parametrize("size", [0, 1, 2, 7, 100])
def test_binary_search_agrees_with_a_dictionary(size):
    haystack = np.sort(np.random.default_rng(size).choice(200, size, replace=False)).astype(np.uint64)
    places = {int(value): at for at, value in enumerate(haystack)}
    assert find_sorted(haystack, np.arange(200, dtype=np.uint64)).tolist() == [places.get(n, -1) for n in range(200)]


def weights(names):
    references = References(normalize(pa.table({"name": names})))
    return dict(zip(references.records.vocabulary.to_pylist(), references.lexicon["name_weight"], strict=True))


def test_a_common_word_weighs_little_even_in_a_tiny_list():
    weight = weights(["Tarnwick Services"])
    assert weight["services"] < 0.6 < weight["tarnwick"]


def test_rarity_does_not_drift_with_the_size_of_the_list():
    small, large = (weights(["Tarnwick", *(f"Okapi {n}" for n in range(size))]) for size in (10, 5000))
    assert small["tarnwick"] == large["tarnwick"]


def test_a_list_too_long_for_its_offsets_is_refused(monkeypatch):
    monkeypatch.setattr("samefirm.columns.field_words.MAX_ENTRIES", 40)
    part = normalize(pa.table({"name": ["Okapi"]}))
    assert len(Records.concat([part] * 2)) == 2
    with pytest.raises(SamefirmError, match="over the limit"):
        Records.concat([part] * 3)
