import csv
import random
import shutil
import subprocess
from pathlib import Path
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile

import openpyxl
import pyarrow as pa
import pytest
from openpyxl.utils.escape import unescape

import samefirm
from samefirm import SamefirmError
from samefirm.results import output
from samefirm.results.workbook import write_workbook
from samefirm.tables import read_table

AWKWARD = [
    {"id": "000001", "name": "=1+1 Tools", "phone": "+44 20 7946 0958", "Spend": "1.234,50", "Note": "<b>&amp;"},
    {"id": "1E5", "name": "'t Hoekje", "phone": "", "Spend": "(300)", "Note": "@home"},
]


def rows_of(sheet):
    header, *rows = sheet.iter_rows(values_only=True)
    return [dict(zip(header, row, strict=True)) for row in rows]


def test_ids_keep_their_zeros_amounts_are_numbers_and_text_stays_text():
    samefirm.dedupe(AWKWARD, out="out", sum="Spend", xlsx=True)
    book = openpyxl.load_workbook("out/results.xlsx")
    assert book.sheetnames == ["summary", "rows", "companies", "sites", "groups", "to block", "review"]
    for name in ("rows", "companies"):
        first, second = rows_of(book[name])
        assert {key: first[key] for key in AWKWARD[0]} == AWKWARD[0] | {"Spend": 1234.5}
        assert (second["id"], second["name"], second["Spend"]) == ("1E5", "'t Hoekje", -300)
        assert (book[name].freeze_panes, book[name].auto_filter.ref) == ("A2", book[name].dimensions)
    assert not [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]
    assert book["summary"]["A1"].value == "2 rows describe 2 companies"


def test_the_summary_opens_with_the_largest_companies_and_groups_and_has_no_command(vendors):
    answers = [{"left_id": "0000100409", "right_id": "0000100790", "decision": "same", "grain": "group"}]
    samefirm.dedupe(vendors, out="out", sum="Spend", xlsx=True, decisions=answers)
    book = openpyxl.load_workbook("out/results.xlsx")
    lines = [line[:5] for line in book["summary"].iter_rows(values_only=True)]
    titles = [line[0] for line in lines if str(line[0]).startswith("The largest")]
    assert titles == ["The largest companies", "The largest groups", "The largest merges"]
    first = lines.index(("Company", "Part of the group", "Row that survives", "Rows", "Spend")) + 1
    assert (lines[first][0], *lines[first][3:]) == ("Brindle Company Inc", 3, 540705)
    assert ("Harlow Dental Supply Co", "Precision Machine") in [line[:2] for line in lines]
    assert "samefirm " not in str(lines)
    groups = {row["LIFNR"]: row["group_name"] for row in rows_of(book["rows"])}
    assert (groups["0000100790"], groups["0000100912"]) == ("Precision Machine", "Torvexa Plastics LLC")


def test_the_summary_names_unrelated_companies_that_share_an_account(vendors):
    accounts = {
        "0000100912": "DE89370400440532013000",  # a row of Torvexa that does not survive
        "0000100955": "DE89 3704 0044 0532 0130 00",
        **dict.fromkeys(["0000100118", "0000100733"], "GB29NWBK60161331926819"),  # both Okapi
    }
    rows = [row | {"IBAN": accounts.get(row["LIFNR"], "")} for row in read_table(vendors).to_pylist()]
    samefirm.dedupe({"erp": rows}, out="out", sum="Spend", xlsx=True)
    lines = openpyxl.load_workbook("out/results.xlsx")["summary"].iter_rows(max_col=5, values_only=True)
    ((first, second, *rest),) = [line for line in lines if "…" in str(line[2])]
    assert (first.split(",")[0], second.split(",")[0]) == ("Torvexa Plastcs", "Yarrow Bakery LLC")
    assert rest == ["…3000", 2, 338790.5]


def test_each_live_duplicate_is_blocked_in_favour_of_a_live_id_of_its_own_list():
    def row(id, spend, iban="", name="Okapi Ltd"):
        return {"id": id, "name": name, "website": "okapi.com", "IBAN": iban, "Spend": spend}

    erp = [
        row("dead", "9000", name="DO NOT USE Okapi Ltd"),
        row("main", "500", "DE89370400440532013000"),
        row("same", "20", "DE89 3704 0044 0532 0130 00"),
        *[row("twice", "30", "GB29NWBK60161331926819")] * 2,
        row("bare", "1"),
    ]
    samefirm.dedupe({"erp": erp, "crm": [row("only", "7")]}, out="out", sum="Spend", keep="max:Spend", xlsx=True)
    lines = rows_of(openpyxl.load_workbook("out/results.xlsx")["to block"])
    assert [tuple(map(line.get, ("source", "block_id", "keep_id", "Spend", "same_account"))) for line in lines] == [
        ("erp", "twice", "main", 60, "no"),
        ("erp", "same", "main", 20, "yes"),
        ("erp", "bare", "main", 1, None),
    ]


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("job", ["link", "dedupe"])
def test_only_the_end_of_an_account_is_shown_unless_wide(job, wide):
    row = {"name": "Okapi", "Pay": "31926819", "Old bank acct no 2": "55779911", "Note": "now DE89370400440532013000"}
    getattr(samefirm, job)([row], [row], out="out", xlsx=True, wide=wide, columns={"bank": "Pay"})
    book = openpyxl.load_workbook("out/results.xlsx")
    shown = [rows_of(book["rows"])[0][header] for header in list(row)[1:]]
    assert shown == (list(row.values())[1:] if wide else ["…6819", "…9911", "now …3000"])
    everything = str([list(sheet.values) for sheet in book])
    assert [part in everything for part in ("3192", "5577", "37040044")] == [wide] * 3


def test_a_cell_that_editing_could_turn_into_a_number_or_formula_is_formatted_as_text():
    columns = {"id": ["007"], "name": ["=1+1"], "month": ["Mar 24"], "city": ["Łódź"]}
    write_workbook(Path("book.xlsx"), [], {"rows": pa.table(columns)})
    formats = [cell.number_format for cell in openpyxl.load_workbook("book.xlsx")["rows"][2]]
    assert formats == ["@", "@", "@", "General"]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_shows_the_same(here):
    samefirm.dedupe(AWKWARD, out="out", sum="Spend", xlsx=True)
    as_shown = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,true,false,false,2"
    command = [
        "soffice",
        f"-env:UserInstallation={(here / 'profile').as_uri()}",
        "--headless",
        "--convert-to",
        as_shown,
    ]
    subprocess.run([*command, "out/results.xlsx"], check=True, capture_output=True, timeout=300)
    with Path("results-rows.csv").open(encoding="utf-8", newline="") as file:
        shown = [{key: row[key].rstrip() for key in AWKWARD[0]} for row in csv.DictReader(file)]
    assert shown == [AWKWARD[0] | {"Spend": "1,234.50"}, AWKWARD[1] | {"Spend": "-300.00"}]


@pytest.fixture(params=["held in memory", "written row by row"])
def either_way(request, monkeypatch):
    if request.param == "written row by row":
        monkeypatch.setattr("samefirm.results.workbook._MOST_CELLS_HELD", 0)


def test_any_text_survives(either_way):
    draw = random.Random(3)
    pieces = [*"a é<>&\"'\n\r\t\x00\x1b\uffff😀=_", "_x000D_", "]]>"]
    values = ["".join(draw.choices(pieces, k=draw.randrange(1, 6))) for _ in range(400)]
    write_workbook(Path("book.xlsx"), [], {"rows": pa.table({"text": [*values, "😀" * 20_000]})})
    with ZipFile("book.xlsx") as book:  # openpyxl undoes only some escapes, and only in shared strings.
        shared = [fromstring(book.read(name)) for name in book.namelist() if name == "xl/sharedStrings.xml"]
        found = fromstring(book.read("xl/worksheets/sheet2.xml")).iterfind(".//{*}c")
    texts = (shared[0][int(cell[0].text)] if cell.get("t") == "s" else cell for cell in found)
    _, *cells, cut = (unescape("".join(text.itertext())) for text in texts)
    assert cells == values
    assert cut == "😀" * 16_383 + "…"


def test_text_that_looks_like_a_workbooks_own_markup_stays_text(either_way):
    values = ["<r><t>Okapi</t></r>", "<r></is></c><c><f>1+1</f></r>", "{=1+1}", "https://okapi.example"]
    write_workbook(Path("book.xlsx"), [], {"rows": pa.table({"<r>&</r>": values})})
    assert rows_of(openpyxl.load_workbook("book.xlsx")["rows"]) == [{"<r>&</r>": value} for value in values]
    assert [file.name for file in Path().iterdir()] == ["book.xlsx"]


@pytest.mark.parametrize("saved_as", ["out/results.xlsx", "returned.xlsx"])
def test_answers_from_the_drop_down_are_read_back_and_kept(websites, merged, saved_as):
    samefirm.dedupe(websites, out="out", xlsx=True, priority="spend")
    book = openpyxl.load_workbook("out/results.xlsx")
    (choices,), answers = book["review"].data_validations.dataValidation, book["review"]["A"]
    assert (choices.formula1, answers[0].value, answers[2].coordinate in choices) == (
        '"same,different"',
        "decision",
        True,
    )
    answers[2].value = "same"
    book.save(saved_as)
    for decisions in (saved_as, saved_as, None):
        assert ["007", "7"] in merged(samefirm.rerun("out", decisions=decisions))


def test_a_workbook_that_was_only_marked_up_is_kept_and_does_not_stop_a_rerun(websites):
    samefirm.dedupe(websites, out="out", xlsx=True)
    book = openpyxl.load_workbook("out/results.xlsx")
    book["summary"]["D1"] = "for Monday"
    book.save("out/results.xlsx")
    samefirm.rerun("out")
    assert openpyxl.load_workbook("out/results-edited-1.xlsx")["summary"]["D1"].value == "for Monday"


def test_a_links_workbook_has_every_record_and_totals_that_add_up(vendors, lines):
    ours = read_table(vendors).take([1, 3])
    samefirm.link(
        {"id": ours["LIFNR"], "name": ours["NAME1"], "address": ours["STRAS"]}, vendors, "out", sum="Spend", xlsx=True
    )
    book = openpyxl.load_workbook("out/results.xlsx")
    rows, totals = rows_of(book["rows"]), rows_of(book["totals"])
    assert [row["LIFNR"] for row in rows] == read_table(vendors)["LIFNR"].to_pylist()
    assert (rows[4]["decision"], rows[4]["reference_name"], rows[-1]["decision"]) == (
        "match",
        "Torvexa Plastics LLC",
        "no match",
    )
    assert sum(row["Spend"] for row in totals) == sum(row["Spend"] for row in rows) == 1202166.25
    assert totals[-1]["records"] == len(lines("out/unmatched.csv"))


@pytest.mark.parametrize("job", ["link", "dedupe"])
def test_too_many_rows_for_a_workbook_are_refused_before_the_work(vendors, monkeypatch, here, job):
    monkeypatch.setattr(output, "MOST_ROWS", 13)
    with pytest.raises(SamefirmError, match="A workbook can take 13 rows"):
        getattr(samefirm, job)(vendors, read_table(vendors), out="out", xlsx=True)
    assert not list(here.glob("out/.samefirm/columns-*"))
