"""The real command, in a real browser."""

import shutil
import subprocess
import sys
from contextlib import contextmanager

import pyarrow as pa
import pytest
from playwright.sync_api import expect, sync_playwright

import samefirm
from samefirm.tables import read_table

CHROMIUM = shutil.which("chromium")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@contextmanager
def reviewing(browser, target):
    command = [sys.executable, "-c", "from samefirm.cli import main; main()", "review", target, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, browser.new_page() as page:
        try:
            address = next(line for line in server.stdout if line.startswith("http://127.0.0.1:")).strip()
            faults = []
            page.on("pageerror", lambda error: faults.append(error))
            page.on("request", lambda sent: sent.url.startswith(address.partition("#")[0]) or faults.append(sent))
            page.goto(address)
            expect(page.locator("#question")).to_be_visible()
            yield page, server
            assert not faults
        finally:
            server.kill()


def press(page, key, then):
    page.keyboard.press(key)
    expect(page.locator("main section:visible")).to_contain_text(then)


def saved(folder):
    return read_table(folder / "decisions.csv")["decision"].to_pylist()


def test_a_queue_is_answered_by_keyboard(browser, folder):
    with reviewing(browser, folder) as (page, _):
        expect(page.locator("#left")).to_have_text("3 pairs left · about 1 min")
        expect(page.locator("#question")).to_contain_text("Priya")
        expect(page.locator("mark.letter")).to_have_text("c")

        press(page, "s", then="<img src=x onerror=alert(1)>")
        assert page.locator("img").count() == 0
        assert saved(folder) == ["same"]
        press(page, "u", then="Tarnwick")
        assert saved(folder) == []

        press(page, "D", then="शर्मा")
        press(page, "k", then="Okapi")
        page.reload()
        expect(page.locator("#question")).to_contain_text("Okapi")
        press(page, "s", then="Only 1 skipped pair left")
        page.get_by_text("Go through the skipped pairs").click()
        expect(page.locator("#question")).to_be_visible()
        page.get_by_role("button", name="Different").click()
        expect(page.locator("#done")).to_contain_text("Nothing is left to review")
        assert saved(folder) == ["different", "same", "different"]


def test_a_held_key_answers_once_and_a_stopped_server_is_noticed(browser, folder):
    with reviewing(browser, folder) as (page, server):
        page.keyboard.down("s")
        expect(page.locator("#left")).to_contain_text("2 pairs")
        page.keyboard.down("s")
        page.keyboard.up("s")
        page.keyboard.press("Control+d")
        press(page, "k", then="Okapi")
        server.kill()
        server.wait()
        page.keyboard.press("d")
        expect(page.get_by_role("alert")).to_contain_text("not saved")
        assert saved(folder) == ["same"]


def test_a_store_is_reviewed_and_searched(browser, tmp_path):
    store = samefirm.Store(tmp_path / "firms.db")
    store.ingest(pa.table({"name": ["Tarnwick <i>Sheds</i>"], "website": ["tarnwick.com"], "Owner": ["Priya"]}), "erp")
    store.ingest(pa.table({"Company": ["Tarnwick <i>Sheds</i>"], "URL": ["tarnwick.de"]}), "crm")
    with reviewing(browser, store.path) as (page, _):
        expect(page.locator("#pair tr", has_text="website").locator("td")).to_have_text(["tarnwick.com", "tarnwick.de"])
        press(page, "s", then="Nothing is left")
        assert store.pairs_left() == 0
        press(page, "u", then="tarnwick.de")

        page.get_by_role("button", name="C2").click()
        expect(page.locator("#companies")).to_contain_text("in quarantine")

        page.keyboard.press("/")
        page.keyboard.type("tarnwick sheds")
        page.get_by_role("button", name="Tarnwick <i>Sheds</i>").click()
        expect(page.locator("#companies")).to_contain_text("Owner: Priya")
        assert store.pairs_left() == 1, "typing s, d or k into the search box is no answer"
        press(page, "Escape", then="Are these the same company?")
