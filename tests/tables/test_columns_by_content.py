"""Headers are read by their words, and values decide between the candidates."""

import pytest

import samefirm
from samefirm import SamefirmError
from samefirm.config import Config
from samefirm.tables import by_role, open_sources

WORDS = ["Okapi", "Brindle", "Alder", "Fenwold", "Marlpit", "Tarnwick"]
PLAIN = [f"{first} {second}" for first in WORDS for second in WORDS if first != second]
FIRMS = [f"{name} Ltd" for name in PLAIN]
OTHER_FIRMS = [f"{name} Trust" for name in PLAIN]
PEOPLE = [f"{first} {last}" for first in ("Ana", "Ben", "Cy", "Di", "Eve") for last in WORDS]
TITLES = [f"A new roof for {name}" for name in PLAIN]
CODES = [str(1000 + number) for number in range(30)]


def sparse(cells, filled=1):
    return cells[:filled] + [""] * (len(cells) - filled)


def source_of(columns):
    return open_sources([columns], Config())[0]


@pytest.mark.parametrize(
    "header",
    [
        "Recipient Org:Name",
        "CorporationName",
        "BORROWERNAME",
        "施設名称１",
        "Grantee",
        "4. FACILITY NAME",
        "Name of the contractor",
        "Nom du bénéficiaire",
        "Current Entity Name",
    ],
)
def test_a_header_is_read_by_its_words(header):
    others = {"Title": TITLES, "Funding Org:Name": OTHER_FIRMS, "Contact Name": PEOPLE, "City Name": PLAIN}
    assert source_of(others | {header: PLAIN}).roles["name"] == [header]


@pytest.mark.parametrize(
    ("loser", "winner"),
    [
        ({"Location Name": sparse(FIRMS)}, {"Current Entity Name": PLAIN}),
        ({"Company": sparse(FIRMS, 0)}, {"Name": PLAIN}),
        ({"Company": sparse(FIRMS, 10)}, {"Name": FIRMS}),
        ({"Name": PEOPLE}, {"Company": sparse(FIRMS, 10)}),
        ({"ORGANIZATION": list("15") * 15}, {"NAME": PLAIN}),
        ({"Organisation Name": ["Alder Council"] * 30}, {"Supplier": PLAIN}),
        ({"Customer Name": FIRMS}, {"Vendor Name": ["Okapi Ltd"] * 30}),
        ({"Name": TITLES}, {"Grantee": FIRMS}),
        ({"Provider": FIRMS}, {"Name": PLAIN}),
        ({"Recipient Name": PEOPLE}, {"Customer Name": PLAIN}),
        ({"Trustee Name": PEOPLE}, {"Insurer Name": FIRMS}),
        ({"Account Name": [f"Ms. {name}" for name in PEOPLE]}, {"DBA": FIRMS}),
        ({"Customer Verdict": TITLES}, {"Name": PLAIN[:5] * 6}),
        ({"Title": TITLES}, {"Care Provider": FIRMS}),
    ],
)
def test_values_decide_between_names(loser, winner):
    assert source_of(loser | winner).roles["name"] == source_of(winner | loser).roles["name"] == list(winner)


@pytest.mark.parametrize(
    "columns",
    [
        {"Ref": CODES[:10], "Security": FIRMS[:10]},
        {"Ref": CODES, "Security": FIRMS, "Depositary": OTHER_FIRMS[:10] * 3},
        {"Ref": CODES * 2, "Security": FIRMS * 2, "Fascia": PLAIN + PEOPLE},
        {"Trustee Name": PEOPLE, "Security": FIRMS},
        {"Name": CODES, "Security": FIRMS},
        {"Name": sparse(FIRMS), "Security": FIRMS},
    ],
)
def test_an_error_proposes_the_column_that_looks_most_like_firms(columns):
    with pytest.raises(SamefirmError, match="--column name=Security"):
        source_of(columns)


@pytest.mark.parametrize(
    "others",
    [
        {"Title": TITLES, "Ref": CODES},
        {"Maksaja": OTHER_FIRMS[:3] * 10, "Summa": CODES},
        {"Bank Name": ["Alder Bank", "Okapi Bank"] * 15, "City": PLAIN},
        {"Funder": OTHER_FIRMS, "Day": [f"{day} May 2026" for day in range(1, 31)]},
    ],
)
def test_values_that_leave_no_doubt_need_no_header_and_are_noted(others):
    source = source_of(others | {"Security": FIRMS})
    assert source.roles["name"] == ["Security"]
    assert "so Security was taken" in source.notes()[0]
    assert not open_sources([others | {"Security": FIRMS}], Config(columns={"name": ["Security"]}))[0].notes()


@pytest.mark.parametrize("first", ["Quoll Ltd,7", "Quoll,7", "Quoll,Leeds"])
def test_the_first_business_of_a_file_without_headers_is_not_taken_for_them(save, first):
    with pytest.raises(SamefirmError, match="has no name column"):
        source_of(save("\n".join([first, *(f"{name},{first.partition(',')[2]}" for name in FIRMS)])))


@pytest.mark.parametrize("header", ["Arbeitgeber", "DBA"])
def test_a_plain_name_beside_a_column_of_firms_is_noted(header):
    (note,) = source_of({"Name": PEOPLE, header: FIRMS}).notes()
    assert note.endswith(f"--column name={header}.")
    assert not source_of({"Name": PLAIN, "Legal Name": FIRMS}).notes()


def test_an_empty_name_column_is_not_kept_beside_any_other_name():
    with pytest.raises(SamefirmError, match="--column name=hospice_name"):
        source_of({"site_name": sparse(PLAIN, 0), "hospice_name": PLAIN})


def test_two_unknown_headers_over_firms_need_a_choice():
    with pytest.raises(SamefirmError, match="several columns that could be the name"):
        source_of({"transferor_name": FIRMS, "transferee_name": OTHER_FIRMS})


def test_a_few_firms_words_do_not_decide_against_a_like_header_with_more_values():
    with pytest.raises(SamefirmError, match="could be the name: Fascia Name and Backer Name"):
        source_of({"Fascia Name": PLAIN, "Backer Name": (FIRMS[:5] + PEOPLE[:10]) * 2})


def test_a_header_with_an_unknown_word_is_noted_and_a_known_one_is_not():
    assert "so Insurer Name was taken" in source_of({"Insurer Name": FIRMS}).notes()[0]
    assert not source_of({"Grantee": PLAIN}).notes()


def test_names_may_follow_their_tax_numbers():
    assert source_of({"Grantee": [f"20-12345678-9012 {name}" for name in PLAIN]}).roles["name"] == ["Grantee"]


def test_a_list_that_goes_by_its_websites_is_told_of_an_unused_name():
    (source,) = open_sources([{"Security": FIRMS[:9], "URL": CODES[:9]}], Config(), need=("name", "website"))
    assert source.notes() == ["table1: no column is the name. If Security is, give --column name=Security."]


def test_columns_that_share_the_names_words_get_their_roles():
    headers = ["Funding Org:City", "Recipient Org:Name", "Recipient Org:City", "Recipient Org:Web Address"]
    roles = source_of(dict.fromkeys(headers, PLAIN) | {"Recipient Org:Identifier": CODES}).roles
    assert {role: header.partition(":")[2] for role, (header,) in roles.items() if "Recipient" in header} == {
        "id": "Identifier",
        "name": "Name",
        "city": "City",
        "website": "Web Address",
    }


def test_a_worded_header_is_found_below_a_title(save, rows_of):
    assert rows_of(save("Grants,2026\nAmount,Grantee Name\n5,Okapi\n")) == [("1", "Okapi")]


@pytest.mark.parametrize(("postal", "used"), [(1, "SA"), (20, "PO")])
def test_a_mostly_empty_address_loses_whole(postal, used):
    columns = {"*ContactName": FIRMS, "POAddressLine1": sparse(PLAIN, postal), "POCity": PLAIN}
    roles = source_of(columns | {"SAAddressLine1": PLAIN, "SACity": PLAIN}).roles
    assert (roles["address"], roles["city"]) == ([f"{used}AddressLine1"], [f"{used}City"])


def test_the_lines_of_an_envelope_are_an_address_without_the_name():
    lines = [["Okapi", "4 Quay Rd"], ["12 Elm St", "Reno, NV"], ["Dayton, OH", ""], ["", ""], ["USA", ""]]
    source = source_of({"Vendor": ["Okapi", "Alder"]} | {f"Bill from {n}": line for n, line in enumerate(lines, 1)})
    addresses = by_role(source.read(), source.roles)["address"].to_pylist()
    assert addresses == ["12 Elm St, Dayton, OH, USA", "4 Quay Rd, Reno, NV"]


def test_a_ledgers_lines_without_id_or_name_are_set_aside_and_named(save):
    text = "Vendor No,Vendor Name,Country,Memo,Amount\n7,Okapi,GB,,1\n,,GB,Accrual,2\n8,Alder,GB,,3\n,,,,6\n"
    source = source_of(save(text))
    assert source.read()["Vendor No"].to_pylist() == ["7", "8"]
    assert source.set_aside == [("without id or name", "GB, Accrual, 2"), ("total", "6")]


def test_a_compared_column_needs_a_counterpart():
    having, lacking = {"name": FIRMS, "Trade": PLAIN}, {"name": FIRMS, "Sector": PLAIN}
    for job in (
        lambda: samefirm.link(having, [lacking], compare="Trade"),
        lambda: samefirm.link(lacking, [having, having], compare="Trade"),
        lambda: samefirm.dedupe(having, lacking, compare="Trade"),
    ):
        with pytest.raises(SamefirmError, match=r"Trade of table\d has nothing to be compared with: .* name, Sector"):
            job()


@pytest.mark.parametrize("header", ["Lead Beneficiary", "Subsidieontvanger", "Porteur de projet"])
def test_a_partner_with_an_unknown_word_is_the_name_if_no_column_is_likelier(header):
    assert source_of({"Title": TITLES, header: FIRMS}).roles["name"] == [header]
    assert source_of({"Project Name": TITLES, header: PLAIN}).roles["name"] == [header]
    for columns in ({"Security": FIRMS, header: PLAIN}, {"Ref": CODES, header: ["Small", "Large"] * 15}):
        with pytest.raises(SamefirmError, match="has no name column"):
            source_of(columns)


def test_a_list_of_contracts_goes_by_its_suppliers_and_not_by_its_fewer_buyers():
    columns = {"Organisation Name": OTHER_FIRMS[:15] * 2, "Awarded Supplier": FIRMS}
    assert source_of(columns).roles["name"] == ["Awarded Supplier"]


def test_figures_are_no_other_name():
    assert source_of({"Company": FIRMS, "Denomination": CODES}).roles == {"name": ["Company"]}


def test_headers_in_two_languages_are_read_by_either():
    headers = ["Ime upravičenca/Beneficiary name", "Sedež/Beneficiary address", "Kraj pošte / City", "Sklad | Fund"]
    roles = source_of(dict.fromkeys(headers, FIRMS)).roles
    assert roles == {"name": headers[:1], "address": headers[1:2], "city": headers[2:3]}


def test_a_word_that_recurs_before_a_dash_says_whose_column_it_is():
    headers = ["Supplier - Name", "Supplier - Postcode", "Buyer - City", "Buyer - Phone"]
    assert source_of(dict.fromkeys(headers, FIRMS)).roles == {"name": headers[:1], "postcode": headers[1:2]}


def test_a_header_with_line_breaks_is_placed_by_all_its_lines(save):
    assert "(headers on lines 1 to 3)" in source_of(save('Name,"Sum\npaid\nout"\nOkapi,5\n')).describe()
