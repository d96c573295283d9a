"""The tables of `dedupe`: survivors and totals."""

import json
import sqlite3
from contextlib import closing
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import parquet

import samefirm
from samefirm import SamefirmError
from samefirm.config import load_config
from samefirm.results.deferred import cells
from samefirm.results.group_reasons import GroupTies
from samefirm.tables import read_table


def okapi(*rows):
    """Rows of one company, with ids from 1."""
    headers = dict.fromkeys(header for row in rows for header in row)
    blank = {"name": "Okapi", "website": "okapi.com"} | {header: "" for header in headers if header != "name"}
    return [{"id": str(at)} | blank | row for at, row in enumerate(rows, 1)]


def the_company(rows, **options):
    (company,) = samefirm.dedupe(rows, **options).companies.to_pylist()
    return company


@pytest.mark.parametrize("wide", [False, True])
def test_a_survivor_never_takes_bank_details_from_another_row(wide):
    bank = {"IBAN": "DE89370400440532013000", "BANKL": "37040044", "SWIFT code": "COBADEFFXXX"}
    rows = okapi({"Spend": "900"}, {"Spend": "1", "Terms": "NT30"} | bank)
    result = samefirm.dedupe(rows, keep="max:Spend", wide=wide)
    (company,) = result.companies.to_pylist()
    assert (company["source_id"], company["Terms"], company["bank"]) == ("1", "NT30", "")
    assert not {*company.values(), *result.sites.to_pylist()[0].values()} & set(bank.values())


def test_the_crosswalk_has_every_row_in_order_and_the_counts_add_up(websites):
    crm = [{"id": "7", "name": "Brindle", "email": "ap@brindle.com"}, {"id": "x", "name": "", "email": "?"}]
    result = samefirm.dedupe({"erp": websites, "crm": crm})
    crosswalk = read_table(result.folder / "crosswalk.csv")
    assert crosswalk.column_names == [
        "source",
        "source_id",
        "company_id",
        "site_id",
        "rule",
        "score",
        "status",
        "group_id",
    ]
    assert crosswalk["source_id"].to_pylist() == ["007", "7", "8", "9", "10", "7", "x"]
    assert sum(result.removed.values()) == 7 - len(result.companies) > 0
    for table in (result.companies, result.sites, result.groups):
        assert sum(table["rows"].to_pylist()) == 7


def test_companies_that_wait_for_review_are_marked(websites):
    companies = samefirm.dedupe(websites).companies.to_pylist()
    assert {line["source_id"] for line in companies if line["status"] == "review"} == {"007", "7", "9"}


@pytest.mark.parametrize("names", [[], ["Okapi"], ["Okapi", "Brindle"]])
def test_tiny_lists_give_files_with_their_headers(command_line, names):
    Path("list.csv").write_text("\n".join(["name,spend", *(f"{name},1" for name in names)]) + "\n")
    options = "--sum", "spend", "--priority", "spend", "--keep", "max:spend", "--xlsx", "--wide"
    assert command_line("dedupe", "list.csv", "--out", "out", *options)[0] == 0
    sizes = [len(read_table(f"out/{name}.csv")) for name in ("crosswalk", "companies", "sites", "groups", "review")]
    assert sizes == [len(names)] * 4 + [0]


@pytest.mark.parametrize(
    ("loser", "winner"),
    [
        ({"name": "ZZZ DO NOT USE - Okapi Inc", "phone": "419 555 0142"}, {}),
        ({"name": "Okapi Inc", "phone": "419 555 0142", "Deleted": "X"}, {}),
        ({"phone": "419 555 0142"}, {"name": "Okapi Inc"}),
        ({"phone": "419 555 0142", "name": "Okapi Plant 2"}, {}),
    ],
)
def test_a_live_row_and_a_legal_name_survive_and_blanks_are_filled(loser, winner):
    company = the_company(okapi(loser | {"Buyer": "Ana", "Terms": "30"}, winner | {"Terms": "60"}))
    assert (company["source_id"], company["name"]) == ("2", winner.get("name", "Okapi"))
    assert (company["phone"], company["Buyer"], company["Terms"]) == ("419 555 0142", "Ana", "60")
    assert (company["inactive"], company.get("Deleted", "")) == ("", "")


def test_a_company_takes_its_location_from_one_site():
    plant = {"name": "Okapi Plant 2", "city": "Toledo", "postcode": "43604"}
    company = the_company(okapi({"address": "12 Mill Road", "city": "Dayton"}, plant))
    assert (company["city"], company["postcode"], company["sites"]) == ("Dayton", "", 2)


@pytest.mark.parametrize(
    ("keep", "survivor"),
    [
        ("max:spend", ("erp", "2")),
        ("latest:Last Order", ("erp", "3")),
        ("source:crm", ("crm", "1")),
        (["source:erp", "max:Rank"], ("erp", "1")),
    ],
)
def test_keep_chooses_the_survivor(keep, survivor):
    erp = okapi(
        {"name": "Okapi Inc", "Spend": "(9,000)", "Last Order": "31.12.2023", "Rank": "2"},
        {"Spend": "1,000", "Last Order": "", "Rank": "1"},
        {"Spend": "999", "Last Order": "02.01.2024"},
    )
    company = the_company({"erp": erp, "crm": okapi({"Rank": "3"})}, keep=keep)
    assert (company["source"], company["source_id"]) == survivor


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "biggest"}, "must look like max:HEADER"),
        ({"keep": "source:sap"}, "no source sap"),
        ({"keep": "latest:owner"}, "owner holds no dates"),
        ({"sum": "budget"}, "no column budget"),
        ({"sum": "owner"}, r"owner holds no amounts \(row 1 has Ana"),
        ({"priority": "budget"}, "no column budget"),
        ({"review_hours": -1}, "--review-hours"),
        ({"out": "clean.xlsx"}, "Use --out clean --xlsx"),
    ],
)
def test_options_that_cannot_be_obeyed_are_refused(websites, here, options, message):
    with pytest.raises(SamefirmError, match=message):
        samefirm.dedupe(websites, **options)
    assert not list(here.iterdir())


def test_totals_by_site_company_and_group_add_up_to_the_inputs(vendors, command_line, lines):
    _, printed, _ = command_line("dedupe", vendors, "--out", "out", "--sum", "spend", "--json")
    for name in ("sites", "companies", "groups"):
        assert sum(Decimal(line["Spend"]) for line in lines(f"out/{name}.csv")) == Decimal("1202166.25")
    largest = lines("out/companies.csv")[0]
    assert (largest["name"], largest["source_id"], largest["Spend"]) == (
        "Brindle Company Inc",
        "0000100231",
        "540705.00",
    )
    summary = json.loads(printed)
    assert (summary["companies"], summary["totals"]["Spend"]["all"]) == (len(lines("out/companies.csv")), "1202166.25")


def test_sums_are_exact_each_list_has_its_own_notation_and_a_bad_cell_is_named():
    erp, crm = okapi(*[{"Spend": "0.10"}] * 3, {"Spend": "tbd"}), okapi({"SPEND": "1.200"}, {"SPEND": "0,05"})
    result = samefirm.dedupe({"erp": erp, "crm": crm}, sum="Spend")
    assert result.companies["Spend"].to_pylist() == [Decimal("1200.35")]
    assert result.notes == ["erp: 1 cell of Spend is no amount, and counts as 0 (row 4 has tbd)."]


def test_a_sum_over_two_currencies_says_so():
    (note,) = samefirm.dedupe(okapi({"Spend": "$5"}, {"Spend": "7 EUR"}), sum="Spend").notes
    assert "amounts in $, EUR" in note


def test_a_ledgers_invoices_add_up_under_one_company_and_its_totals_row_is_named():
    invoices = ["17,Precision Machine,100", "17,Precision Machine,(20)", "18,Okapi Logistics,5", ",Total,85"]
    Path("ledger.csv").write_text("\n".join(["Vendor No,Vendor Name,Amount", *invoices]))
    result = samefirm.dedupe("ledger.csv", sum="Amount")
    assert result.companies["Amount"].to_pylist() == [80, 5]
    assert result.totals["Amount"] == (85, 0)
    assert any("Total" in note for note in result.notes)


def test_wide_results_carry_every_own_column_even_if_its_header_is_one_of_ours():
    result = samefirm.dedupe(okapi({"name": "OKAPI MFG. Inc", "Score": "A", "rows": "7"}), wide=True)
    (line,), (company,) = result.crosswalk.to_pylist(), result.companies.to_pylist()
    assert (line["score"], line["Score_"], line["normalized_name"]) == (1, "A", "okapi manufacturing")
    assert (company["rows"], company["rows_"], company["Score"]) == (1, "7", "A")


def test_parquet_and_a_database_hold_what_the_result_does(vendors, here):
    samefirm.dedupe(vendors, out="out")
    result = samefirm.dedupe(vendors, out="out", sum="Spend", parquet=True, write_to="clean.sqlite")
    assert [path.name for path in here.glob("out/*.csv")] == ["review.csv"]
    assert parquet.read_table("out/companies.parquet").to_pylist() == result.companies.to_pylist()
    with closing(sqlite3.connect("clean.sqlite")) as database:
        ids = [id for (id,) in database.execute("SELECT source_id FROM crosswalk")]
    assert ids == result.crosswalk["source_id"].to_pylist()


def test_without_a_folder_the_files_last_as_long_as_the_result(websites, here):
    result = samefirm.dedupe(websites)
    assert (folder := result.folder).is_dir()
    del result
    assert not folder.exists()
    assert not list(here.iterdir())


@pytest.mark.parametrize("name", ["vendors", "customers"])
def test_the_example_rules_load_and_run(name):
    config = load_config(Path(__file__).parents[2] / "configs" / f"{name}.toml")
    (present, (former, *_)), *_ = config.rules.former_names.items()
    assert samefirm.dedupe(pa.table({"name": [present, former]}), config=config).removed["written"] == 1


@pytest.mark.parametrize(
    ("names", "shown"),
    [
        (["Coretext Pty Ltd", "Okapi & Young", "OKAPI AND YOUNG", "Okapi & Young"], "Okapi & Young"),
        (["Okapi", "Okapi", "OKAPI LTD"], "OKAPI LTD"),
        (["SQ *OKP", "SQ *OKP", "Okapi Post"], "Okapi Post"),
        (["Okapi Plant 2", "Okapi Plant 2", "Okapi"], "Okapi"),
        (["Okpai Freight", "Okapi Frieght", "Okapi Freight", "Okappi Freight", "Okapi Freigt"], "Okapi Freight"),
        (["Okapi Freight Dayton", "Okapi Frieght", "Okapi Freight", "Okai Freight Lines"], "Okapi Freight"),
        (["Okapi Freight Okapi Freight", "Okapi Frieght", "Okapi Freight", "Okai Freight"], "Okapi Freight"),
        (
            ["OKAPI FREIGHT AUSTRAL", "OKAPI FREIGHT AUSTRAL", "Okapi Freight Australia", "Okapi Ltd"],
            "Okapi Freight Australia",
        ),
    ],
)
def test_a_company_goes_by_what_most_of_its_rows_call_it(names, shown):
    rows = okapi(*({"name": name, "EIN": "31-4728190"} for name in names))
    assert the_company(rows)["name"] == the_company(rows[::-1])["name"] == shown


def test_a_store_names_a_company_alike_everywhere_and_by_its_first_source():
    store = samefirm.Store("firms.db")
    erp, crm = ["Coretext Pty Ltd", "Okapi & Young"], ["Okapi and Young", "OY", "OY", "OY"]
    for source, names in (("erp", erp), ("crm", crm)):
        store.ingest(okapi(*({"name": name, "EIN": "31-4728190"} for name in names)), source=source)
    store.export("out")
    match = store.lookup(registration="31-4728190")
    exported = [read_table(f"out/{name}.csv")["name"].to_pylist() for name in ("companies", "groups")]
    assert exported == [["Okapi & Young"]] * 2
    assert match.name == store.show(match.company_id).fields["name"] == "Okapi & Young"


@pytest.mark.parametrize(
    ("first", "second", "shown"),
    [
        ("Okapi Freight and", "Storage", ("Okapi Freight and Storage", "")),
        ("Okapi Freight", "Storage GmbH", ("Okapi Freight Storage GmbH", "")),
        ("Okapi GmbH", "& Co. KG", ("Okapi GmbH & Co. KG", "")),
        ("Okapi Freight", "Ann Lee", ("Okapi Freight", "Ann Lee")),
        ("Okapi GmbH", "Niederlassung Bremen", ("Okapi GmbH", "Niederlassung Bremen")),
        ("Okapi LLC", "Trellin Capital Inc", ("Okapi LLC", "Trellin Capital Inc")),
    ],
)
def test_a_second_line_is_joined_where_it_continues_the_name(first, second, shown):
    rows, store = [{"id": "1", "Name 1": first, "Name 2": second, "website": "okapi.com"}], samefirm.Store("firms.db")
    company = the_company(rows)
    store.ingest(rows, source="erp")
    assert (company["name"], company["name2"]) == shown
    assert store.lookup(website="okapi.com").name == shown[0]


def family(*names):
    """Rows of a tax group, in which each name is a company of its own."""
    ids = {name: f"0{7310458 + at}" for at, name in enumerate(names)}
    rows = [{"name": name, "VAT number": "GB980780684", "Company Number": ids[name]} for name in names]
    return [row | {"country": "GB"} for row in [*rows, {"name": "Zelvani", "VAT number": "", "Company Number": ""}]]


@pytest.mark.parametrize(
    ("names", "shown"),
    [
        (["SQ *APV", "Okapi Post", "Okapi Post", "Okapi Post", "Okapi"], "Okapi Post"),
        (["KCA", "Okapi Bank", "Okapi Bank", "Okapi Energy", "Okapi Group", "Okapi"], "Okapi"),
        (["Okapi 416", "Okapi 416", "Okapi 583", "Okapi Holdings plc", "Okapi Group plc"], "Okapi Group plc"),
    ],
)
def test_a_group_goes_by_what_most_of_its_rows_are_called_or_start_with(names, shown):
    assert set(samefirm.dedupe(family(*names)).groups["name"].to_pylist()) == {shown, "Zelvani"}


@pytest.mark.parametrize(
    ("members", "shown"),
    [
        ({"Okapi Pty Ltd": "AU", "Okapi Group": "AU", "Okapi Bank": "AU"}, "Okapi Pty Ltd"),
        ({"Okapi Kft": "", "Okapi Bank": "", "Okapi Holding AG": ""}, "Okapi Holding AG"),
        ({"Okapi AB": "SE", "Okapi Group Inc": "US", "Okapi Bank Inc": "United States"}, "Okapi Group Inc"),
        ({"Okapi s.r.o.": "CZ", "Okapi Bank Inc": "US", "Okapi Bank Leasing Inc": "US"}, "Okapi Bank Inc"),
        ({"Okapi s.r.o.": "CZ", "Okapi Bank a.s.": "CZ", "Okapi Bank Leasing Inc": "US"}, "Okapi s.r.o."),
    ],
)
def test_a_group_does_not_go_by_a_foreign_arm(members, shown):
    rows = [
        {"name": name, "country": country, "Parent ID": "P1", "EIN": f"31-472819{at}"}
        for at, (name, country) in enumerate(members.items())
    ]
    store = samefirm.Store("firms.db")
    store.ingest(rows, source="erp")
    store.export("out")
    for groups in (samefirm.dedupe(rows).groups, read_table("out/groups.csv")):
        assert groups["name"].to_pylist() == [shown]


def test_each_company_says_why_it_is_in_its_group():
    rows, store = family("Okapi Post", "Brindle Haulage"), samefirm.Store("firms.db")
    store.ingest(rows, source="erp")
    store.export("out")
    for companies in (samefirm.dedupe(rows).companies, read_table("out/companies.csv")):
        reasons = {line["name"]: line["group_reason"] for line in companies.to_pylist()}
        assert reasons["Okapi Post"].startswith("with Brindle Haulage: ")
        assert reasons["Brindle Haulage"].startswith("with Okapi Post: ")
        assert "same registration number" in reasons["Okapi Post"]
        assert reasons["Zelvani"] == ""


@pytest.mark.parametrize(
    ("other", "found", "shown"),
    [
        ("The Okapi Bank", "different name; different place; different region", "names start with the same word"),
        ("Brindle Ltd t/a Okapi Dayton", "different name; different place", "names start with the same word"),
        ("OKAPI 12", "similar name; same place", "names start with the same word; similar name; same place"),
        ("Brindle", "different name; same street but another number; same website", "same street; same website"),
        ("Okapi Post", "same name; different legal form; different country", "same name"),
        ("Brindle", "different name", "different name"),
    ],
)
def test_a_groups_reason_says_what_the_two_rows_share(other, found, shown):
    ties = GroupTies._make(pa.array([value]) for value in ("c1", "c2", "Okapi Post", other, found))
    assert cells(ties.reasons(pa.array(["c1"])), slice(None)).to_pylist() == [f"with {other}: {shown}"]
