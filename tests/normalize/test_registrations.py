import random

import pyarrow as pa
import pytest

from samefirm.normalize.registrations import registrations


def tokens(cells, country):
    return registrations(pa.array(cells), pa.array([country] * len(cells))).to_pylist()


@pytest.mark.parametrize(
    ("country", "token", "cells"),
    [
        ("us", "us:ein:41234567", ["04-1234567", "041234567", "41234567.0", "EIN 04-1234567", "Tax ID: 04 1234567"]),
        ("gb", "gb:company:445791", ["00445791", "445791", "Company No. 00445791", "No. 445791"]),
        ("gb", "gb:company:sc045791", ["SC045791", "sc 045791"]),
        ("gb", "gb:vat:220430232", ["GB 220 4302 32", "220430232", "VAT No. GB220430232", "VAT Number 220430232"]),
        ("de", "de:vat:811907981", ["DE811907981", "USt-IdNr.: DE 811 907 981", "811907981"]),
        ("de", "de:hrb:6684", ["HRB 6684", "hrb006684", "Amtsgericht München, HRB 6684", "HRB 6684 B", "HRB Nr. 6684"]),
        (
            "fr",
            "fr:siren:552100555",
            ["552 100 555", "552 100 555 00013", "SIRET 55210055500021", "RCS Paris 552100555"],
        ),
        ("fr", "fr:siren:5520242", ["005 520 242", "5520242", "00552024200016", "552024200016"]),
        ("br", "br:cnpj:4252012", ["04.252.012/0001-10", "04252012000209", "4252012000110", "04.252.012"]),
        ("in", "in:pan:aabcb1234k", ["AABCB1234K", "27AABCB1234K1ZV", "GSTIN: 07AABCB1234K2Z5"]),
        ("nl", "nl:vat:4495446b01", ["NL004495446B01", "0044.95.446.B01"]),
        ("es", "es:vat:b12345674", ["B-12345674", "ESB12345674", "CIF B12345674"]),
        ("it", "it:vat:743110158", ["IT00743110158", "P.IVA 00743110158", "743110158"]),
        ("no", "no:vat:923609017", ["NO 923 609 017 MVA", "923609017", "Org.nr. 923 609 017"]),
        ("gr", "gr:vat:94259217", ["EL094259217", "094259217"]),
        ("ch", "ch:uid:116281711", ["CHE-116.281.711", "CHE116281711 MWST"]),
        ("", "in:cin:u72200ka2004ptc035281", ["U72200KA2004PTC035281"]),
        ("us", ":lei:5493001kjtiigc8y1r13", ["5493001KJTIIGC8Y1R13", "LEI 5493 001K JTII GC8Y 1R13"]),
        ("", ":short:445791", ["00445791", "445-791"]),
        ("us", "", ["", "n/a", "pending", "0", "00-0000000", "999999999", "1234567890", "DE000000000", "5.521E+13"]),
    ],
)
def test_one_number_typed_in_many_ways_is_one_token(country, token, cells):
    assert tokens(cells, country) == [token] * len(cells)


@pytest.mark.parametrize(
    ("country", "cells"),
    [
        ("gb", ["GB220430232", "00445791"]),
        ("", ["GB220430232", "00445791"]),
        ("de", ["DE811907981", "HRB 6684", "143/815/08156"]),
        ("fr", ["FR40552100555", "552100555"]),
        ("in", ["27AABCB1234K1ZV", "U72200KA2004PTC035281"]),
        ("pl", ["526-025-02-75", "0000028861", "012100785"]),
        ("au", ["51 824 753 557", "824 753 557"]),
    ],
)
def test_one_firms_different_numbers_are_of_different_kinds(country, cells):
    assert len({token.split(":")[1] for token in tokens(cells, country)}) == len(cells)


def test_one_number_in_two_countries_is_two_tokens():
    assert tokens(["445791"], "dk") != tokens(["445791"], "fi")


def test_a_prefix_tells_the_country_better_than_the_row():
    assert tokens(["DE811907981"], "us") == ["de:vat:811907981"]


def test_a_cell_may_hold_several_numbers():
    assert tokens(["00445791; GB220430232, 445791"], "gb") == ["gb:company:445791 gb:vat:220430232"]


@pytest.mark.parametrize("country", ["", "us", "gb", "fr", "br", "it", "pl", "be", "jp"])
def test_leading_zeros_and_dashes_never_change_the_token(country):
    rng = random.Random(0)
    numbers = [str(rng.randrange(10**size, 10 ** (size + 1))) for size in range(3, 14) for _ in range(20)]
    padded = ["0" * rng.randint(1, 4) + f"{number[:2]}-{number[2:]}" for number in numbers]
    assert tokens(padded, country) == tokens(numbers, country)
