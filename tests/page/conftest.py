import re
import shutil
from contextlib import closing, contextmanager
from functools import cache
from urllib.parse import quote

import pyarrow as pa
import pytest
from playwright.sync_api import expect, sync_playwright

import samefirm
from samefirm.config import Config
from samefirm.page.server import Page

CHROMIUM = shutil.which("chromium")
expect.set_options(timeout=20_000)

# Ends as soon as the page is idle. Playwright's own waits look ever more seldom.
IDLE = """() => new Promise((done, fail) => {
  const isIdle = () => document.body.ariaBusy === "false";
  const look = () => isIdle() && setTimeout(() => isIdle() && done());
  new MutationObserver(look).observe(document.body, { attributeFilter: ["aria-busy"] });
  setTimeout(() => fail("The page stayed busy."), 60_000);
  look();
})"""
# Goes to another view without loading the page again.
VISIT = """(view) => new Promise((done) => {
  addEventListener("hashchange", done, { once: true });
  location.hash = `${location.hash.split("/")[0]}/${view}`;
}).then(() => null)"""

BRANDS = """Brindle Quillon Marrowby Dovetrim Fenwold Galvorn Hestrel Ixworth Jorvane Kelmsby Lorrimar Nuvello Ostrava
Pellucor Ravensby Sorvino Thalwyn Umbrello Vantrix Wexcombe Yarrowin Zephrix Ambervale Corvenna"""
SCRIPTS = "Łożyska Wrocław,Ørsted Havvind,Işık Matbaa,Đông Hải,Pâtisseriecafé Noël,山田ガスサービス株式会社"


def table(*rows):
    return pa.table({name: [row.get(name, "") for row in rows] for name in {name: 0 for row in rows for name in row}})


def vendors():
    """Tarnwick under three domains, Okapi under two, and Torvexa's three rows merged by their one domain."""
    columns = {f"Note {number}": "alike" for number in range(30)}
    return table(
        *({"id": end, "name": "Tarnwick", "website": f"tarnwick.{end}"} for end in ("com", "de", "fr")),
        {"id": "007", "name": "Okapi", "website": "okapi.com", "IBAN": "DE89370400440532013000"}
        | columns
        | {"Balance": "-500", "Remark": "<img src=x onerror=alert(1)>", "Trade": "Freight"},
        {"id": "8", "name": "Okapi", "website": "okapi.de"} | columns | {"Balance": "500", "Trade": "Freight"},
        *({"id": f"t{n}", "name": "Torvexa", "website": f"torvexa.com{'/' * (n == 1)}"} for n in (1, 2, 3)),
    )


def brand_splits():
    return table(
        *({"name": name, "website": f"{name.lower()}.{end}"} for name in BRANDS.split() for end in ("com", "de"))
    )


def firms():
    """Brindle on 60 rows, a family of three Okapis, two firms with one bank account, and names in several scripts."""
    okapi = {"website": "okapi.com", "country": "GB"}
    rows = [
        *({"id": f"b{n}", "name": "Brindle Ltd", "website": "brindle.com", "Spend": "10"} for n in range(60)),
        {"id": "o1", "name": "Okapi Ltd", "registration": "04512876", "Spend": "5,000.50"} | okapi,
        {"id": "o2", "name": "Okapi Shipping Ltd", "registration": "09934121", "Spend": "400"} | okapi,
        {"id": "o3", "name": "Okapi Rail Ltd", "registration": "07731904", "Spend": "300"} | okapi,
        {"id": "y", "name": "Yarrow Bakery", "city": "Leeds", "IBAN": "DE89370400440532013000", "Spend": "70"},
        {"id": "z", "name": "Zephrix Cranes", "city": "Oslo", "IBAN": "DE89 3704 0044 0532 0130 00", "Spend": "80"},
        *({"id": f"s{n}", "name": name, "Spend": "1"} for n, name in enumerate(SCRIPTS.split(","))),
        *({"id": f"n{n}", "name": f"{name} Foundry", "Spend": "2"} for n, name in enumerate(BRANDS.split()[1:])),
    ]
    return table(*rows)


LISTS = {"vendors": vendors, "brands": brand_splits, "firms": firms}


@pytest.fixture(scope="session")
def originals(tmp_path_factory):
    place = tmp_path_factory.mktemp("reviewing")

    @cache
    def original(rows, kind):
        options = {"learn": False, "compare": ["Trade"] * (rows == "vendors")}
        if kind == "folder":
            samefirm.dedupe({"erp": LISTS[rows]()}, out=place / rows, sum=["Spend"] * (rows == "firms"), **options)
            return place / rows
        samefirm.Store(place / f"{rows}.db", **options).ingest(LISTS[rows](), "erp")
        return place / f"{rows}.db"

    return original


@pytest.fixture
def target(originals, tmp_path):
    """Gives a fresh folder or store of `vendors`, `brands` or `firms`."""

    def target(rows, kind="folder"):
        original = originals(rows, kind)
        return (shutil.copytree if kind == "folder" else shutil.copy)(original, tmp_path / original.name)

    return target


class Tab:
    def __init__(self, page, address):
        self.page, self.address, self.view = page, address, page.locator("#view")
        page.goto(address)
        self.wait()

    def wait(self):
        self.page.evaluate(IDLE)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.wait()

    def click(self, name, within=None):
        (within or self.page).locator("a, button").filter(has_text=name).first.click()
        self.wait()

    def go(self, view):
        self.page.goto("about:blank")
        self.page.goto(f"{self.address}/{view}")
        self.wait()

    def come_back(self):
        """Return to the tab from another window."""
        self.page.evaluate("dispatchEvent(new Event('focus'))")

    def search(self, text):
        self.press("/")
        self.page.keyboard.type(text)
        expect(self.view.locator("h1")).to_contain_text(f"“{text}”")

    def open(self, name, grain="company"):
        self.page.evaluate(VISIT, f"search?text={quote(name)}&grain={grain}")
        self.wait()
        self.view.locator("td a").first.click()
        expect(self.view.locator("h1.lead")).to_be_visible()

    def pick(self, name):
        """Choose what to join, in the list that a join or a move has opened."""
        expect(self.view.locator("h1")).to_contain_text("belong to?")
        self.page.keyboard.type(name)
        expect(self.view.locator("tbody tr").first).to_contain_text(name)
        self.press("Enter")
        self.view.locator("td button").first.press("Enter")
        expect(self.view.locator(".corrections")).to_be_visible()

    def rename(self, name):
        self.press("r")
        self.page.keyboard.type(name)
        self.press("Enter")
        expect(self.view.locator("h1")).to_contain_text(name)

    def download(self, name, to):
        with self.page.expect_download(timeout=120_000) as download:
            self.click(name, self.view)
        download.value.save_as(to / name)
        return to / name

    def skip_to(self, name):
        while name not in self.view.inner_text():
            expect(self.page.locator("#question")).to_be_visible()
            self.press("k")

    def left(self, pairs):
        expect(self.page.locator("#left")).to_have_text(re.compile(f"^{pairs} pair"))

    def fits_the_screen(self):
        return self.page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def open_tab(browser):
    faults = []
    with browser.new_context() as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("request", lambda sent: "http://127.0.0.1:" in sent.url or faults.append(sent.url))
        yield lambda address: Tab(context.new_page(), address)
    assert not faults


@pytest.fixture
def reviewing(open_tab):
    @contextmanager
    def reviewing(target):
        with closing(Page(target, 0, Config())) as served:
            yield open_tab(served.address)

    return reviewing
