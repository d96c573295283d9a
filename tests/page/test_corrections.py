"""Reading the findings and mending them, in a real browser."""

import pyarrow as pa
import pytest
from playwright.sync_api import expect

import samefirm
from samefirm.tables import read_table

both_kinds = pytest.mark.parametrize("kind", ["folder", "store"])
BRINDLES = [f"b{n}" for n in range(60)]


def outcome(place):
    """Run the job again or export the store, and give the companies and the groups by their rows' ids."""
    if place.is_dir():
        samefirm.rerun(folder := place)
    else:
        samefirm.Store(place).export(folder := place.with_name("export"))
    found = []
    for table, header in (("companies", "company_id"), ("groups", "group_id")):
        names = {line[header]: line["name"] for line in read_table(folder / f"{table}.csv").to_pylist()}
        members = {}
        for line in read_table(folder / "crosswalk.csv").to_pylist():
            members.setdefault(line[header], set()).add(line["source_id"])
        found.append({frozenset(rows): names.get(id) for id, rows in members.items()})
    return found


@both_kinds
def test_the_findings_rank_by_money_and_name_unrelated_firms_with_one_account(reviewing, target, kind):
    with reviewing(target("firms", kind)) as tab:
        tab.click("Findings")
        if kind == "store":
            tab.view.get_by_label("Rank by").select_option("Spend")
        first, second = (tab.view.locator(".clusters").first.locator("tbody tr").nth(at) for at in (0, 1))
        expect(first).to_contain_text("5,000.50")
        expect(second).to_contain_text("Brindle Ltd (60)")
        expect(second).to_contain_text("same")
        expect(tab.view.locator("h1")).to_contain_text("rows describe")
        tab.page.set_viewport_size({"width": 360, "height": 700})
        assert tab.fits_the_screen()
        tab.click("See which")
        expect(tab.view.locator("h1")).to_contain_text("share a bank account")
        assert sorted(tab.view.locator("td a").all_inner_texts()) == ["Yarrow Bakery", "Zephrix Cranes"]
        expect(tab.view).to_contain_text("…3000")
        assert "0532013000" not in tab.page.content()


@both_kinds
def test_search_takes_plain_letters_and_parts_of_words_and_no_list_ends_in_silence(reviewing, target, kind):
    with reviewing(place := target("firms", kind)) as tab:
        typed = {
            "lozyska": "Łożyska",
            "orsted": "Ørsted",
            "isik": "Işık",
            "dong": "Đông",
            "cafe": "Noël",
            "ガス": "山田",
        }
        for text, name in typed.items():
            tab.search(text)
            expect(tab.view.locator("td a")).to_contain_text([name])
            tab.page.locator("#search").blur()
        tab.go("search")
        expect(tab.view.locator(".pager")).to_contain_text("1 to 25 of 35")
        tab.click("Merges")
        expect(tab.view.locator(".pager")).to_contain_text("1 to 25 of 59")
        tab.search("erp:b37")
        expect(tab.view.locator("article").first).to_contain_text("erp b37")
    assert not (place / "decisions.csv").exists()


@both_kinds
def test_seven_rows_leave_sixty_as_one_answer_that_is_taken_back_whole(reviewing, target, kind):
    with reviewing(place := target("firms", kind)) as tab:
        tab.open("brindle")
        expect(tab.view.locator(".pager")).to_contain_text("1 to 50 of 60")
        leaving = set()
        for ticks in (4, 3):
            for tick in tab.view.get_by_role("checkbox").all()[:ticks]:
                tick.press("Space")
                leaving.add(tick.get_attribute("aria-label").removeprefix("erp "))
            tab.click("Next" if ticks == 4 else "Split off")
        expect(tab.view.locator(".corrections li")).to_contain_text([") and 6 other rows from Brindle Ltd"])
        if kind == "folder":
            expect(tab.page.locator("#views")).to_contain_text("Results (1 to apply)")
        expect(tab.view).to_contain_text("53 rows")
        assert {frozenset(leaving), frozenset(BRINDLES) - leaving} <= outcome(place)[0].keys()
        tab.click("Answers")
        expect(tab.view).to_contain_text("no answers on pairs")
        tab.click("Splits, joins and names")
        tab.click("Take back")
        expect(tab.view).to_contain_text("None yet")
    assert frozenset(BRINDLES) in outcome(place)[0]


@both_kinds
def test_a_join_a_move_and_two_names_last_and_can_be_taken_back(reviewing, target, kind):
    place = target("firms", kind)
    if kind == "store":  # Okapi's arms wait in quarantine until they are said to be other companies.
        store = samefirm.Store(place)
        store.decide(list(store.open_scores()), False)
    before = outcome(place)
    with reviewing(place) as tab:
        tab.open("yarrow bakery")
        tab.press("j")
        tab.pick("Zephrix Cranes")
        tab.rename("=Bread & <Cranes>")
        tab.open("okapi ltd erp:o1")
        tab.press("g")
        tab.pick("Brindle")
        tab.rename("Brindle Holding")
        companies, groups = outcome(place)
        assert companies[frozenset("yz")] == "=Bread & <Cranes>"
        assert groups[frozenset([*BRINDLES, "o1"])] == "Brindle Holding"
        assert frozenset(["o2", "o3"]) in groups
        tab.go("search?text=bread")
        expect(tab.view.locator("td a")).to_have_text(["=Bread & <Cranes>"])
        tab.go("corrections")
        for left in (3, 2, 1, 0):
            tab.click("Take back")
            expect(tab.view.locator(".corrections li")).to_have_count(left)
    assert outcome(place) == before


def test_a_links_records_are_split_off_and_joined_and_its_reference_is_renamed(reviewing, tmp_path):
    names, sites = ["Brindle Ltd", "Okapi Freight", "Yarrow Bakery"], ["brindle.com", "okapi.com", "yarrow.com"]
    ours = pa.table({"id": list("ABC"), "name": names, "website": sites})
    theirs = pa.table({"name": [*names[:2], "Quillon"], "website": [*sites[:2], ""], "Spend": ["1", "20", "300"]})
    samefirm.link(ours, {"crm": theirs}, folder := tmp_path / "out", sum="Spend", grain="company")
    with reviewing(folder) as tab:
        tab.click("Findings")
        expect(tab.view.locator("h1")).to_have_text("2 of 3 records match a reference")
        tab.open("brindle")
        tab.view.get_by_label("crm 1").check()
        tab.press("x")
        tab.open("quillon")
        tab.press("j")
        tab.pick("Okapi")
        tab.rename("Okapi Group")
        tab.click("Results")
        rows = read_table(f"{tab.download('results.xlsx', tmp_path)}#rows")  # This makes it, with all the answers.
        expect(tab.view).to_contain_text("These results follow all your answers")
        expect(tab.view).to_contain_text("Applied")
        assert rows["reference_name"].to_pylist() == ["", "Okapi Group", "Okapi Group"]
        assert read_table(tab.download("totals.csv", tmp_path))["Spend"].to_pylist()[0] == "320"

        samefirm.rerun(folder, decisions=pa.table({"left_id": ["C"], "right_id": ["1"], "decision": ["same"]}))
        tab.come_back()
        expect(tab.view).not_to_contain_text("Applied")  # That run's figures are no longer those of the results.
