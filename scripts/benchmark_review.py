"""Times the review page in Chromium, on a synthetic list: each view, and from a key to the next pair on the screen.

python scripts/benchmark_review.py [--rows 100000] [--answers 40] [--store] [--keep DIR]

Making the results takes most of the time, so use --keep to time them more than once.
"""

import argparse
import shutil
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pyarrow as pa
from playwright.sync_api import sync_playwright

import samefirm
from samefirm.config import Config
from samefirm.page.server import Page
from samefirm.synthetic import duplicated_list

# Presses a key or goes to a view, and waits until the frame that shows the outcome has been painted.
TIME = """({ key, view }) => new Promise((done, fail) => {
  const start = performance.now(), shown = document.getElementById("view"), error = document.getElementById("error");
  const end = () => (error.hidden ? done(performance.now() - start) : fail(error.textContent));
  const observer = new MutationObserver(() => {
    if (!shown.firstChild && error.hidden) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(end));
  });
  [shown, error].forEach((part) => observer.observe(part, { childList: true }));
  if (key === "s" && !document.querySelector("[data-key=s]")) key = "1";
  if (key) document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  else location.hash = `${location.hash.split("/")[0]}/${view}`;
})"""
VIEWS = (
    *("findings", "accounts", "search", "search?text=bau", "search?grain=group", "company", "group", "merges"),
    *("merges?order=largest", "merges?text=bau", "answers", "corrections", "learned", "accuracy", "results", "queue"),
)


def time_page(target: Path, answers: int) -> None:
    started = process_time()
    with closing(Page(target, 0, Config())) as served, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, session = browser.new_page(), browser.new_browser_cdp_session()

        def cpu_times() -> np.ndarray:
            processes = session.send("SystemInfo.getProcessInfo")["processInfo"]
            return np.array([process_time(), sum(process["cpuTime"] for process in processes)])

        overview = served.subject.overview()
        print(f"CPU time to start, and to read all rows in the background: {process_time() - started:.1f} s")
        page.goto(served.address)
        page.evaluate("history.replaceState({ skipped: [], seconds: [], done: [], ranking: { money: 'Spend' } }, '')")
        page.reload()
        page.wait_for_selector("#question", timeout=120_000)
        print(page.inner_text("#left"))
        start = cpu_times()
        times = [page.evaluate(TIME, {"key": "sd"[number % 2]}) for number in range(answers)]
        server, chromium = (cpu_times() - start) / answers * 1000
        median, high, longest = np.percentile(times, [50, 95, 100])
        print(f"next pair: median {median:.0f} ms, 95% within {high:.0f} ms, longest {longest:.0f} ms")
        print(f"CPU time for an answer: {server:.0f} ms in the server, {chromium:.0f} ms in all of Chromium")

        largest = {grain: overview.keys[overview.totals(grain).argmax()] for grain in ("company", "group")}
        print(f"{'view, on its first visit':24} {'ms':>6} {'server CPU':>11} {'Chromium CPU':>13}")
        times = []

        def step(name: str, **what: str) -> None:
            start = cpu_times()
            times.append(page.evaluate(TIME, what))
            server, chromium = (cpu_times() - start) * 1000
            print(f"{name:24} {times[-1]:6.0f} {server:11.0f} {chromium:13.0f}")

        for view in (*VIEWS, *["changes"] * target.is_file()):
            step(view, view=f"{view}?id={largest[view]}" if view in largest else view)
        print(f"slowest view: {max(times):.0f} ms")
        step("company, again", view=f"company?id={largest['company']}")
        page.locator("#view [type=checkbox]").last.check()
        step("a split, saved and shown", key="x")
        step("findings after it", view="findings")


def vendor_list(rows: int) -> pa.Table:
    vendors, random = duplicated_list(rows, seed=1)[0], np.random.default_rng(1)
    accounts = random.integers(10**9, 10**9 + 50 * rows, len(vendors)).astype(str)
    spend = random.lognormal(8, 2, len(vendors)).round(2).astype(str)
    return vendors.append_column("IBAN", [accounts]).append_column("Spend", [spend])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--answers", type=int, default=40)
    parser.add_argument("--store", action="store_true", help="review a store, not a folder of results")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="make the results in DIR once, and time a copy")
    options = parser.parse_args()
    with TemporaryDirectory() as place:
        name = "firms.db" if options.store else "results"
        made = (options.keep or Path(place) / "made") / name
        if not made.exists() and options.store:
            samefirm.Store(made).ingest(vendor_list(options.rows), "erp")
        elif not made.exists():
            samefirm.dedupe(vendor_list(options.rows), out=made, sum="Spend")
        time_page(Path((shutil.copy if options.store else shutil.copytree)(made, Path(place) / name)), options.answers)


if __name__ == "__main__":
    main()
