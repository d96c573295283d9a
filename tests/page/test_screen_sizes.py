"""What fits a laptop's screen and a phone's, in a real browser."""

import pyarrow as pa

from samefirm.tables import write_table

TOWNS = {"com": "Leeds", "de": "Hamburg", "fr": "Lyon", "nl": "Utrecht", "es": "Seville"}
TOWNS |= {"it": "Bologna", "pl": "Gdansk", "se": "Uppsala", "no": "Bergen", "dk": "Odense"}
# Gives the words that a line's end has cut in two.
BROKEN_WORDS = """() => {
  const walker = document.createTreeWalker(document.getElementById("question"), NodeFilter.SHOW_TEXT), broken = [];
  while (walker.nextNode())
    for (const word of walker.currentNode.data.matchAll(/[a-z]+/gi)) {
      const range = new Range();
      range.setStart(walker.currentNode, word.index);
      range.setEnd(walker.currentNode, word.index + word[0].length);
      if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) broken.push(word[0]);
    }
  return broken;
}"""


def test_nine_candidates_show_their_addresses_on_a_laptop_and_the_report_fits_a_phone(reviewing, originals, tmp_path):
    name, notes = "Tarnwick Precision Engineering Services", {f"Note {number}": "x" for number in range(25)}
    rows = [
        {"id": f"00001000{n}", "name": name, "address": f"{n + 11} Wolverhampton Industrial Estate", "city": town}
        | {"website": f"tarnwick.{end}", "Spend": "1,234,567.89", "bank": f"…300{n}"}
        | notes
        for n, (end, town) in enumerate(TOWNS.items())
    ]
    left, *rights = (
        {f"{side}_{name}": text for name, text in (row | {"source": "Vendor-master-of-all-company-codes-2026"}).items()}
        for side, row in zip(["left"] + ["right"] * 9, rows, strict=True)
    )
    judged = {"score": "0.5", "reason": "same name; different street; different place; other website", "decision": ""}
    write_table(
        tmp_path / "review.csv", pa.Table.from_pylist([{"pair": "p"} | left | right | judged for right in rights])
    )
    with reviewing(tmp_path) as tab:
        tab.page.set_viewport_size({"width": 1366, "height": 657})
        places = tab.view.locator("td", has_text="Wolverhampton")
        last = places.last.bounding_box()
        assert places.count() == 10
        assert "bank …3009" in tab.view.inner_text()
        assert last["y"] + last["height"] <= tab.page.locator("footer").bounding_box()["y"]
        assert tab.page.evaluate(BROKEN_WORDS) == []
        tab.page.set_viewport_size({"width": 360, "height": 700})
        assert tab.fits_the_screen()
        assert tab.page.evaluate(BROKEN_WORDS) == []

        tab.page.goto("about:blank")
        tab.page.set_content((originals("firms", "folder") / "report.html").read_text("utf-8"))
        assert tab.page.locator(".wide td").count()
        assert tab.page.evaluate(
            "[...document.querySelectorAll('section')].every((s) => s.scrollWidth <= s.clientWidth)"
        )
