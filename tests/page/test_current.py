"""In a real browser: no answer is saved that was not meant, and nothing old passes for current."""

import sqlite3
from contextlib import closing

import pyarrow as pa
import pytest
from playwright.sync_api import expect

import samefirm
from samefirm.page import stored
from samefirm.results.saved import load_saved
from samefirm.tables import read_table, write_table
from samefirm.workspace.lock import locked


def rows(text):
    header, *lines = (line.split("|") for line in text.split("\n"))
    return pa.Table.from_pylist([dict(zip(header, line, strict=True)) for line in lines])


def test_a_word_typed_after_the_slash_in_a_folders_queue_is_searched_and_not_saved(reviewing, target):
    with reviewing(folder := target("brands")) as tab:
        tab.page.keyboard.type("/sorvino dk1")
        expect(tab.view.locator("h1")).to_contain_text("“sorvino dk1”")
    assert not (folder / "decisions.csv").exists()


def test_an_answer_is_refused_if_an_ingest_has_changed_the_row_on_the_screen(reviewing, target):
    store = samefirm.Store(target("vendors", "store"))
    with reviewing(store.path) as tab:
        tab.skip_to("Okapi")
        store.ingest(rows("id|name|website|city\n8|Okapi|okapi.de|Ulm"), "erp")
        tab.press("s")
        expect(tab.page.get_by_role("alert")).to_contain_text("nothing was saved")
        expect(tab.view).to_contain_text("Ulm")
        expect(tab.view.locator(".reason")).to_contain_text("as judged when erp 8 had")
    assert not store.answers()


def test_an_undo_that_a_busy_store_refuses_is_still_the_next_undo(reviewing, target, monkeypatch):
    monkeypatch.setattr(stored, "WAIT_SECONDS", 0.05)
    store = samefirm.Store(target("brands", "store"))
    with reviewing(store.path) as tab:
        tab.press("s", "d")
        with closing(sqlite3.connect(store.path)) as ingest:
            ingest.execute("BEGIN IMMEDIATE")
            tab.press("u")
            expect(tab.page.get_by_role("alert")).to_contain_text("still in use")
        tab.press("u")
        tab.left(23)
    assert [answer.same for answer in store.answers()] == [True]


def test_a_long_lists_workbook_goes_with_an_apply_and_is_made_afresh_for_a_download(reviewing, tmp_path, monkeypatch):
    monkeypatch.setattr("samefirm.page.reruns.QUICK_ROWS", 1)
    samefirm.dedupe(rows("name|website\nOkapi|okapi.com\nOkapi|okapi.de"), out=(folder := tmp_path / "out"), xlsx=True)
    with reviewing(folder) as tab:
        tab.press("s")
        tab.click("Results")
        expect(tab.view.locator("li", has_text="results.xlsx")).to_contain_text("out of date")
        tab.press("a")
        expect(tab.view.locator("h2")).to_have_text("Applied", timeout=120_000)
        assert not (folder / "results.xlsx").exists()
        assert load_saved(folder).manifest.options["xlsx"]  # A rerun in a terminal writes it as before.
        assert len(read_table(f"{tab.download('results.xlsx', tmp_path)}#companies")) == 1


def test_a_record_never_gets_a_second_reference(reviewing, open_tab, tmp_path):
    ours = rows(
        "id|name|address\nA|Tarnwick Joinery Ltd|145 Mill Lane, Leeds\nB|Tarnwick Joinery Ltd|9 Ferris Road, York"
    )
    samefirm.link(ours, {"crm": rows("name|address\nTarnwick Joinery Ltd|")}, tmp_path)
    with reviewing(tmp_path) as tab:
        stale = open_tab(tab.address)
        tab.press("1")
        stale.press("2")
        expect(stale.page.get_by_role("alert")).to_contain_text("nothing was saved")
    assert len(read_table(tmp_path / "decisions.csv")) == 1


def test_an_applied_answer_that_is_taken_back_is_left_to_apply_and_the_download_says_so(reviewing, target, tmp_path):
    with reviewing(folder := target("brands")) as tab:
        tab.press("s")
        tab.click("Results (1 to apply)")
        with locked(folder / ".samefirm", folder):  # A run in a terminal has the folder.
            tab.press("a")
            expect(tab.view).to_contain_text("The run failed", timeout=120_000)
        samefirm.rerun(folder)
        tab.come_back()
        expect(tab.view).to_contain_text("These results follow all your answers")
        expect(tab.view).not_to_contain_text("The run failed")
        tab.press("u")
        expect(tab.page.locator("#views")).to_contain_text("Results (1 to apply)")
        expect(tab.view.locator("li", has_text="crosswalk.csv")).to_contain_text("out of date")
        tab.click("crosswalk.csv")
        expect(tab.page.get_by_role("dialog")).to_contain_text("from before your last 1 change")
        with tab.page.expect_download():
            tab.click("Download it anyway")


def test_a_sample_is_drawn_and_told_in_plain_words_and_apply_asks_before_voiding_it(reviewing, target):
    with reviewing(folder := target("firms")) as tab:
        tab.click("Accuracy")
        tab.click("Draw 50 pairs")
        expect(tab.page.locator("#question")).to_be_visible()
        sample = read_table(folder / "audit.csv")
        brindles = [name == "Brindle Ltd" for name in sample["right_name"].to_pylist()]
        said = ["same" if one else "different" for one in brindles]
        said[brindles.index(True)] = "different"
        write_table(folder / "audit.csv", sample.drop_columns("decision").append_column("decision", [said]))
        tab.come_back()
        sentence = tab.view.locator(".verdict b").inner_text()
        assert sentence.startswith("About 9") and " in 100 merges are right, probably between " in sentence
        assert sentence in str(samefirm.evaluate(folder))
        assert sentence in (folder / "report.html").read_text("utf-8")

        tab.open("yarrow bakery")
        tab.press("j")
        tab.pick("Zephrix Cranes")
        tab.press("a")
        expect(tab.page.get_by_role("dialog")).to_contain_text("no longer tells how accurate")
        tab.press("Escape")
        expect(tab.page.locator("#warnings")).to_contain_text("do not yet follow 1 answer")
        samefirm.rerun(folder)
        tab.click("Accuracy")
        expect(tab.view).to_contain_text("drawn from earlier results")


def test_learned_says_why_it_is_empty_after_answers_of_nearly_one_kind(reviewing, target):
    store = samefirm.Store(target("brands", "store"))
    odd, *others = store.open_scores()
    store.decide({odd: False} | dict.fromkeys(others, True))
    with reviewing(store.path) as tab:
        tab.click("Learned")
        expect(tab.view).to_contain_text("at least 2 must be same and 2 different")
        expect(tab.view).to_contain_text("there are 23 of same and 1 of different")


@pytest.fixture
def two_months(tmp_path):
    store, header = samefirm.Store(tmp_path / "firms.db"), "id|name|website|city\n"
    january = "1001|Torvexa|torvexa.com|Leeds\n1002|Torvexa Ltd|torvexa.com|Leeds\n1003|Quillon|quillon.com|Ulm"
    february = (
        "1001|Torvexa|torvexa.com|York\n1003|Quillon|quillon.com|Ulm\n1004|Quillon AG|quillon.com|Ulm\n1005|Okapi||"
    )
    for month in (january, february):
        store.ingest(rows(header + month), "erp", snapshot=True, force=True)
    return store


def test_a_store_shows_what_a_month_changed_and_its_retired_row_as_it_was(reviewing, two_months):
    with reviewing(two_months.path) as tab:
        tab.click("Changes")
        expect(tab.view.locator(".figures b")).to_have_text(["1", "1", "0", "1", "1", "0"])
        tab.click("edited")
        expect(tab.view.locator("tbody")).to_contain_text("city Leeds → York")
        tab.search("1002")
        tab.click("Torvexa")
        expect(tab.view.locator("tr", has=tab.page.get_by_label("erp 1002"))).to_contain_text("retired")
        merge = tab.view.locator("h2:text('Why they are together') + table")
        for words in ("erp 1001", "erp 1002", "as judged when erp 1001 had the city Leeds"):
            expect(merge).to_contain_text(words)


def test_a_merge_that_was_split_is_no_longer_listed(reviewing, target):
    store = samefirm.Store(target("vendors", "store"))
    hub = store.merges()[0].right.source_id
    store.split(f"erp:{hub}")
    with reviewing(store.path) as tab:
        tab.click("Merges")
        expect(tab.view.locator("h1")).to_contain_text("automatic merge")
        expect(tab.view).not_to_contain_text(f"erp {hub}")
    assert all(merge.left_company == merge.right_company for merge in store.merges())


def test_taking_back_a_merge_by_hand_says_nothing_against_it(reviewing, target):
    store = samefirm.Store(target("vendors", "store"))
    store.merge("erp:8", "erp:007")
    with reviewing(store.path) as tab:
        tab.left(3)
        tab.go("corrections")
        tab.click("Take back")
        tab.left(4)
    assert not store.answers()
