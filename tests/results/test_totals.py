import csv
import re
from decimal import Decimal
from pathlib import Path

import openpyxl
import pytest

import samefirm
from samefirm import SamefirmError, Store

JOBS = ["link", "dedupe", "store"]


def sheet(rows, formats=(), merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cell, code in dict(formats).items():
        book.active[cell].number_format = code
    for cells in merged:
        book.active.merge_cells(cells)
    book.save("spend.xlsx")
    return "spend.xlsx"


def text(content, name="spend.csv"):
    Path(name).write_text(content, "utf-8")
    return name


def file(name):
    with Path("out", name).open(encoding="utf-8-sig", newline="") as lines:
        return list(csv.DictReader(lines))


def sums(lines, column="Spend"):
    headers = [header for header in lines[0] if header.startswith(column)]
    return {header: sum(Decimal(line[header]) for line in lines) for header in headers}


def totals(job, input, column="Spend", **settings):
    """The sums of a job's files of totals, which must all be the same."""
    if job == "link":
        samefirm.link([{"name": "Tarnwick Tools"}], input, "out", sum=column, xlsx=True, **settings)
        return sums(file("totals.csv"), column)
    if job == "dedupe":
        samefirm.dedupe(input, out="out", sum=column, xlsx=True, **settings)
    else:
        Store("firms.db").ingest(input, "erp", **settings)
        Store("firms.db").export("out", sum=column, xlsx=True)
    companies, *others = (sums(file(f"{name}.csv"), column) for name in ("companies", "sites", "groups"))
    assert others == [companies, companies]
    return companies


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("where", ["column", "text", "format"])
def test_each_currency_has_its_own_total(job, where):
    names = ["Tarnwick Tools", "Tarnwick Tools", "Quillfeather Bakery", "Velmora Glass"]
    if where == "format":
        formats = {"B2": "[$$-409]#,##0.00", "B3": "[$¥-411]#,##0", "B4": '#,##0.00\\ "€"', "B5": '"$"#,##0'}
        input = sheet([("name", "Spend"), *zip(names, (40.5, 90000, -7, 2), strict=True)], formats)
    else:
        cells = (
            ["40.50,USD", "90000,jpy", "-7,€", "2,USD"]
            if where == "column"
            else ["$40.50,", "JPY 90000,", "-7 €,", "2 USD,"]
        )
        input = text("name,Spend,WAERS\n" + "".join(f"{name},{own}\n" for name, own in zip(names, cells, strict=True)))
    assert totals(job, input) == {"Spend USD": Decimal("42.5"), "Spend JPY": 90000, "Spend EUR": -7}
    assert "90,035" not in Path("out/report.html").read_text("utf-8")
    header = next(openpyxl.load_workbook("out/results.xlsx")["rows"].iter_rows(values_only=True))
    assert "Spend JPY" in header
    assert "Spend" not in header


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("$1,USD 2|$4,CAD 8", {"Spend $": 5, "Spend USD": 2, "Spend CAD": 8}),
        ("$1,CAD 2", {"Spend $": 1, "Spend CAD": 2}),
        ("$1,USD 2|4", {"Spend": 7}),
        ("€1,£2|4", {"Spend EUR": 1, "Spend GBP": 2, "Spend (no currency)": 4}),
        ("€1,£0", {"Spend": 1}),
    ],
)
def test_only_amounts_that_may_share_a_currency_are_added(rows, expected):
    assert totals("dedupe", [{"name": "Tarnwick", "Spend": cell} for cell in re.split("[,|]", rows)]) == expected


def test_a_currency_column_says_which_dollar_is_meant_and_beats_a_format():
    rows = [("name", "Spend", "Unit"), ("Tarnwick", "$1", "CAD"), ("Velmora", 2, "AUD")]
    input = sheet(rows, {"B3": '0.00"€"'})
    assert totals("dedupe", input, columns={"currency": "Unit"}) == {"Spend CAD": 1, "Spend AUD": 2}
    assert "Unit" not in file("companies.csv")[0]


def test_a_currencys_total_does_not_displace_a_column_of_the_same_name():
    rows = [{"name": "Tarnwick", "Spend": "€3", "Spend EUR": "3"}, {"name": "Velmora", "Spend": "£4", "Spend EUR": "5"}]
    samefirm.dedupe(rows, out="out", sum=["Spend", "Spend EUR"])
    assert sums(file("companies.csv")) == {"Spend EUR_": 3, "Spend GBP": 4, "Spend EUR": 8}


def test_amounts_that_were_converted_are_one_total():
    input = text("name,Spend (EUR),Currency\nTarnwick,1,USD\nVelmora,2,JPY\n")
    assert totals("dedupe", input, "Spend (EUR)") == {"Spend (EUR)": 3}
    input = text("name,Spend,Currency\nTarnwick,1,USD\nVelmora,2,JPY\n")
    assert totals("dedupe", input, columns={"currency": "none"}) == {"Spend": 3}


def test_a_column_that_holds_no_currencies_is_refused_as_one():
    rows = [{"name": "Tarnwick", "Spend": "1", "Currency": f"x{number}"} for number in range(300)]
    with pytest.raises(SamefirmError, match=r"300 currencies.*currency=none"):
        totals("dedupe", rows)


def test_yen_do_not_outrank_dollars():
    rows = [("tarnwick.com", 900, "USD"), ("velmora.com", 80000, "JPY"), ("quillfeather.com", 7000, "USD")]
    rows = [dict(zip(("website", "Spend", "Currency"), row, strict=True)) for row in rows * 2]
    result = samefirm.dedupe(rows, out="out", sum="Spend")
    assert result.companies["website"].to_pylist() == ["quillfeather.com", "tarnwick.com", "velmora.com"]
    _, *rankings = Path("out/report.html").read_text("utf-8").split("The largest merges by Spend ")
    assert [(own[:3], "velmora" in own, "tarnwick" in own) for own in rankings] == [
        ("USD", False, True),
        ("JPY", True, False),
    ]


def test_the_largest_amounts_of_two_currencies_tie_for_survival():
    rows = [("1", "5", "USD", "2024-06-01"), ("2", "800", "USD", "2024-02-01"), ("3", "9000", "JPY", "2024-01-01")]
    rows = [dict(zip(("id", "Spend", "Currency", "Seen"), row, strict=True), website="tarnwick.com") for row in rows]
    result = samefirm.dedupe(rows, out="out", keep=["max:Spend", "latest:Seen"])
    assert result.companies["source_id"].to_pylist() == ["2"]


def test_a_question_is_ranked_by_its_share_of_its_own_currency():
    rows = [("brindle.com", "¥9000"), ("brindle.de", "¥1000"), ("velmora.com", "¥990000")]
    rows += [("torvexa.com", "€700"), ("torvxea.com", "€100")]
    result = samefirm.dedupe([{"website": site, "Spend": spend} for site, spend in rows], out="out", priority="Spend")
    asked = result.review.select(["priority EUR", "priority ¥"]).to_pylist()
    assert [tuple(line.values()) for line in asked] == [(800, 0), (0, 10000)]


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    ("cells", "total"),
    [
        ([2.375, "1.000,50", "20,25", 640], "1663.125"),
        (["4.100", "2.250", "1.000,00", 12.5, 0.25], "7362.75"),
        ([2.375, "1,000.50", "3,000"], "4002.875"),
    ],
)
def test_a_number_is_a_number_beside_text_in_any_notation(job, cells, total):
    input = sheet([("name", "Spend"), *(("Tarnwick Tools", cell) for cell in cells)])
    assert totals(job, input) == {"Spend": Decimal(total)}
    assert f"adds up to {Decimal(total):,}," in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize("kind", ["rows", "pandas"])
def test_a_number_in_memory_is_a_number_too(kind):
    rows = [{"name": "Tarnwick", "Spend": cell} for cell in (2.375, "1.000,50", "4.100", 0.5, 0.25)]
    input = rows if kind == "rows" else pytest.importorskip("pandas").DataFrame(rows)
    assert totals("dedupe", input) == {"Spend": Decimal("5103.625")}


@pytest.mark.parametrize("job", JOBS)
def test_a_vendor_merged_over_its_invoices_has_them_all_and_a_merged_amount_counts_once(job):
    rows = [("Vendor No", "Vendor", "Invoice", "Spend"), (7, "Tarnwick Tools", "A1", 100), (None, None, "A2", 20)]
    rows += [(None, None, "A3", None), (None, None, "Subtotal", 120), (8, "Velmora Glass", "A4", 3)]
    assert totals(job, sheet(rows, merged=["A2:A5", "B2:B5", "D3:D4"])) == {"Spend": 123}
    first = file("totals.csv" if job == "link" else "companies.csv")[0]
    assert (first["name"], first["Spend"], first.get("rows") or first["records"]) == ("Tarnwick Tools", "120", "3")


@pytest.fixture
def with_held_row():
    """One website under two registration numbers always goes to review."""
    header = "id,name,website,registration,country,Spend\n"
    store = Store("firms.db")
    store.ingest(text(header + "1,Okapi Freight Ltd,okapi.com,04512876,GB,10\n2,Velmora,velmora.de,,DE,1\n", "erp.csv"))
    store.ingest(text(header + "7,Okapi Shipping,okapi.com,09934121,GB,5000\n8,Velmora,velmora.de,,DE,2\n", "crm.csv"))
    return store


def test_held_money_has_a_line_of_its_own_in_every_file_of_totals(with_held_row):
    with_held_row.export("out", sum="Spend", xlsx=True, write_to="out.sqlite")
    book = openpyxl.load_workbook("out/results.xlsx")
    for name, id in [("companies", "company_id"), ("sites", "site_id"), ("groups", "group_id")]:
        *listed, held = file(f"{name}.csv")
        assert (held[id], held["name"], held["rows"], held["Spend"]) == ("", "(held for review)", "1", "5000")
        assert [(line["rows"], line["Spend"]) for line in listed] == [("1", "10"), ("2", "3")]
        header, *rows = book[name].iter_rows(values_only=True)
        assert [row[header.index("Spend")] for row in rows] == [10, 3, 5000]


def test_the_report_counts_what_the_files_hold(with_held_row):
    with_held_row.export("out", xlsx=True)
    summary = dict(openpyxl.load_workbook("out/results.xlsx")["summary"].iter_rows(max_col=2, values_only=True))
    assert "3 rows describe 2 companies, and 1 more is held for review" in summary
    files = {"Rows": "crosswalk", "Companies": "companies", "Sites": "sites", "Groups": "groups"}
    assert {name: summary[name] for name in files} == {name: len(file(f"{own}.csv")) for name, own in files.items()}
    assert summary["Rows held for review"] == sum(line["status"] == "review" for line in file("crosswalk.csv")) == 1


def test_a_company_whose_first_row_has_retired_reports_one_merge_fewer():
    rows, store = [{"id": id, "website": "tarnwick.com"} for id in "123"], Store("firms.db")
    store.ingest(rows, "erp")
    store.ingest(rows[1:], "erp", snapshot=True)
    store.export("out")
    words = " ".join(re.sub("<[^>]*>", " ", Path("out/report.html").read_text("utf-8")).split())
    assert "1 row is a duplicate" in words
    assert re.search(r"Why rows were merged \D*(\d+)", words)[1] == "1"


def spend_of(store, **options):
    exported = store.export("out", sum="Spend", **options)
    return {line["name"]: Decimal(line["Spend"]) for line in file("companies.csv")}, exported.notes


def test_a_stored_amount_keeps_the_notation_of_its_file():
    store = Store("firms.db")
    store.ingest(text("id;name;Spend\n1;Tarnwick;4.100\n2;Velmora;20,25\n"), "erp")
    store.ingest(text('id,name,Spend\n3,Quillfeather,"7,300"\n4,Ravensby,0.5\n5,Umbrello,1.25\n'), "erp")
    kept = {"Tarnwick": 4100, "Quillfeather": 7300, "Ravensby": 0.5, "Umbrello": 1.25}
    assert spend_of(store) == (kept | {"Velmora": 20.25}, [])
    store.erase(["erp:2"])  # It alone showed the first file's decimal comma.
    assert spend_of(store) == (kept, [])


def test_an_edited_amount_follows_the_unchanged_rows_of_its_file():
    store = Store("firms.db")
    for amount in ("5", "4.125"):
        store.ingest(text(f"id;name;Spend\n1;Tarnwick;{amount}\n2;Velmora;20,25\n"), "erp")
    assert spend_of(store, since=1) == ({"Tarnwick": 4125}, [])
    assert spend_of(store, since=2) == ({}, [])


def test_a_guess_at_a_stored_files_notation_is_named_though_another_file_shows_its_own():
    store = Store("firms.db")
    store.ingest(text("id;name;Spend\n1;Tarnwick;4.125\n"), "erp")
    store.ingest(text("id;name;Spend\n2;Velmora;20,25\n"), "erp")
    assert spend_of(store)[1] == ["erp: Spend does not show its decimal mark. 4.125 counts as 4.125."]


def test_a_guess_is_named_where_a_column_shows_both_decimal_marks():
    store = Store("firms.db")
    rows = "1;Tarnwick;22,458\n2;Velmora;1.020,25\n3;Okapi;1,020.25\n4;Brindle;7.50\n5;Marlpit;43.375\n"
    store.ingest(text(f"id;name;Spend\n{rows}"), "erp")
    assert spend_of(store)[1] == ["erp: Spend does not show its decimal mark. 43.375 counts as 43.375."]
