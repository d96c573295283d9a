"""What the report of a run says, in a browser."""

import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import samefirm


@pytest.fixture(scope="module")
def page():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser.new_page()
        browser.close()


def text_of(page, folder="out"):
    page.goto(Path(folder, "report.html").resolve().as_uri())
    return page.inner_text("body")


def test_it_opens_with_the_finding_and_the_next_command_and_agrees_with_the_files(page, vendors, lines):
    samefirm.dedupe(vendors, out="out", sum="Spend")
    text, companies = text_of(page), lines("out/companies.csv")
    parts = [
        f"14 rows describe {len(companies)} companies",
        "Spend adds up to 1,202,166.25, of which",
        "vendors.csv (14 rows)",
        "samefirm review out",
        "The largest companies",
        "540,705.00",
        "The largest merges",
        "ZZZ DO NOT USE - Brindle Company, Dayton (vendors\u00a00000100017)",
        "same registration number",
        "How it was found",
    ]
    assert sorted(parts, key=text.index) == parts
    assert "name_region" not in text


def test_a_links_report_says_how_many_records_found_no_match(page, lists, lines):
    samefirm.link(*lists[:2], "out")
    text = text_of(page)
    assert f"{len(lines('out/unmatched.csv'))} records (" in text
    matched = {line["reference_id"] for line in lines("out/links.csv") if line["decision"] == "match"}
    assert f"This table is cut: it shows 20 of {len(matched)}." in text


def test_names_stay_text_and_no_whole_account_is_shown(page):
    account = "DE89 3704 0044 0532 0130 00"
    rows = [{"name": f"<b>Okapi</b> pay to {account}", "website": "okapi.com", "IBAN": account, "Spend": "1"}] * 2
    samefirm.dedupe([*rows, rows[0] | {"Spend": account}], out="out", sum="Spend")
    text = text_of(page)
    assert "<b>Okapi</b> pay to …3000" in text
    assert "0532" not in text
