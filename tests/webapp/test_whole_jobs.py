"""Each job, from a dropped workbook to a downloaded one, in two browsers and without a terminal."""

import shutil
from io import BytesIO

import openpyxl
import pytest
from webapp.browsers import ENTER, ChromiumTab, firefox

PLANT, BRINDLE, TORVEXA, YARROW = "0000100874", "0000100231", "0000100052", "0000100955"
MACHINE_SHOPS = "0000100409", "0000100466"


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    if request.param == "chromium":
        yield ChromiumTab(request.getfixturevalue("chromium").new_page(viewport={"width": 1366, "height": 657}))
    elif program := shutil.which("firefox-esr") or shutil.which("firefox"):
        with firefox(program, tmp_path_factory.mktemp("firefox")) as tab:
            yield tab
    else:
        pytest.skip("Firefox is not installed")


@pytest.fixture
def tab(browser, app):
    browser.goto(app.address)
    return browser


def open_company(tab, words, name):
    tab.click("Companies", "#views a")
    tab.click("", "#search")
    tab.type(words)
    tab.on("h1", f"“{words}”")
    tab.click(name, "td a")
    tab.on("h1.lead", name)


def split(tab, words, name, row):
    open_company(tab, words, name)
    tab.click(row, "label.name")
    tab.click("Split off ticked")
    tab.on("#last", "Split")


def join(tab, words, name, other):
    open_company(tab, words, name)
    tab.click("Join with…")
    tab.on("#search:focus")
    tab.type(other)
    tab.on("#view", do=f"location.hash.includes({other!r}) && one.querySelectorAll('tbody tr').length === 1")
    tab.click("Join", "td button")
    tab.on("#last", "Joined")


def rename(tab, words, name, new):
    open_company(tab, words, name)
    tab.click("Rename")
    tab.on("dialog input:focus")
    tab.type(new + ENTER)
    tab.on("#last", "Renamed")


def download(tab, apply=True):
    tab.click("Results", "#views a")
    if apply:
        tab.click("Apply the answers")
        tab.on("h2", "Applied")
    tab.click("results.xlsx")
    book = openpyxl.load_workbook(BytesIO(tab.downloaded("results.xlsx")))
    sheets = {sheet.title: list(sheet.values) for sheet in book}
    return {name: [dict(zip(lines[0], line, strict=True)) for line in lines[1:]] for name, lines in sheets.items()}


def test_duplicates_are_found_and_the_workbook_obeys_a_split_a_join_and_a_rename(tab, workbook, vendors):
    tab.drop(workbook("Vendor master.xlsx", LFA1=vendors))
    tab.click("Use Spend")
    tab.click("Run")
    tab.click("Open the results")
    tab.on("h1.lead", "14 rows describe")
    split(tab, BRINDLE, "Brindle", "PLANT 2")
    join(tab, MACHINE_SHOPS[0], "Precision Machine", MACHINE_SHOPS[1])
    rename(tab, TORVEXA, "Torvexa", "Torvexa Group")
    book = download(tab)
    assert " from Vendor-master.xlsx (14 rows)." in str(book["summary"])
    rows = {row["LIFNR"]: row for row in book["rows"]}
    assert rows[PLANT]["company_id"] != rows[BRINDLE]["company_id"]
    assert rows[TORVEXA]["company_name"] == "Torvexa Group"
    assert set(MACHINE_SHOPS) in [{line["block_id"], line["keep_id"]} for line in book["to block"]]
    assert PLANT not in [line["block_id"] for line in book["to block"]]
    assert sum(line["Spend"] for line in book["companies"]) == 1202166.25


def test_a_list_is_matched_and_the_workbook_obeys_a_split_a_join_and_a_rename(tab, workbook, vendors):
    ours = [{"id": f"R{at}", "name": vendors[at]["NAME1"], "address": vendors[at]["STRAS"]} for at in (1, 3, 6)]
    ours.append({"id": "R9", "name": "Quenby Foods", "address": "77 Mill Road"})
    tab.click("Match against a reference")
    tab.drop(workbook("LFA1.xlsx", LFA1=vendors), workbook("Ours.xlsx", firms=ours))
    tab.on(".notice", "Say which file is the reference")
    tab.choose("This file is", "The reference", within='[id="file Ours.xlsx"]')
    tab.choose("Column of money", "Spend")
    tab.click("Run")
    tab.click("Open the results")
    tab.on("h1.lead", "of 14 records match")
    split(tab, "R3", "Torvexa", "TORVEXA PLASTICS")
    join(tab, YARROW, "Yarrow", "Quenby")
    rename(tab, "R6", "Okapi", "Okapi Group")
    book = download(tab)
    rows = {row["LIFNR"]: row for row in book["rows"]}
    assert [rows[id]["reference_id"] for id in (TORVEXA, "0000100640", YARROW)] == ["R3", None, "R9"]
    assert rows["0000100118"]["reference_name"] == "Okapi Group"
    assert {line["reference_id"]: line["Spend"] for line in book["totals"]}["R9"] == 840


def test_a_second_month_joins_the_store_and_keeps_the_first_months_corrections(tab, workbook, vendors):
    tab.click("Add to a store")
    tab.drop(workbook("January.xlsx", LFA1=vendors))
    tab.choose("Column of money", "Spend")
    tab.click("Run")
    tab.click("Open the results")
    split(tab, BRINDLE, "Brindle", "PLANT 2")
    rename(tab, TORVEXA, "Torvexa", "Torvexa Group")

    tab.click("samefirm", "#home a")
    tab.click("Add to a store", "label")
    again = vendors[3] | {"LIFNR": "0000100999", "Spend": "49.50"}
    tab.drop(workbook("February.xlsx", LFA1=[*vendors[:-1], again]))
    tab.choose("Store", "companies")
    tab.choose("These rows are", "A later month of January")
    tab.click("This file is the whole list")
    tab.click("Run")
    counts = tab.on(".figures", do="[...one.children].map((own) => own.textContent)")
    assert {"1 New rows", "1 Joined a company", "1 Retired"} <= set(counts)
    tab.click("Download the changed rows")
    changes = [line.split(",")[1:3] for line in tab.downloaded("changes.csv").decode().splitlines()]
    assert [["0000100999", "added"] in changes, [YARROW, "retired"] in changes] == [True, True]
    tab.click("Open the results")
    rows = {row["LIFNR"]: row for row in download(tab, apply=False)["rows"]}
    assert (rows["0000100999"]["company_name"], rows["0000100999"]["Spend"]) == ("Torvexa Group", 49.5)
    assert rows[PLANT]["company_id"] != rows[BRINDLE]["company_id"]
    assert YARROW not in rows
