// Lays out a question: a few candidates side by side, or many below each other. The evidence comes first.

import { button, counted, element, rowId, soft, text } from "./page.js";
import { heading, judged, lineOf, marks, sideBySide } from "./pairs.js";

const PLACE = ["address", "city", "region", "postcode", "country"];
const OTHERS_SHOWN = 4;

const mate = (row) => element("li", { dir: "auto" }, row.name, element("span", "soft", ` ${row.place} · `, rowId(row)));
const displacing = ({ displaced }) => displaced.length > 0 && element("div", "displaced", "Same would displace:", element("ul", "", displaced.map(mate)));
const together = ({ first, total }) =>
  first.length > 0 && element("ul", "", first.map(mate), total > first.length && element("li", "soft", `and ${total - first.length} more`));

// Of the columns that samefirm does not compare, only a few that differ are shown at first.
export function inColumns({ pairs, lines, members }, pick, whole = false) {
  const evidence = lines.filter((line, at) => line.evidence || !at).length;
  const shown = lines.map((line, at) => ({ ...line, extra: !whole && at >= evidence && (!line.differs || at >= evidence + OTHERS_SHOWN) }));
  const candidate = (pair, at) => [pick(pair, at), element("div", "", heading(pair.right)), pairs.length > 1 && element("div", "", judged(pair))];
  const table = sideBySide([heading(pairs[0].left), ...pairs.map(candidate)], shown);
  if (members?.some(({ first, displaced }) => first.length + displaced.length)) {
    table.tBodies[0].rows[evidence - 1].after(lineOf("together with", members.map((own) => [together(own), displacing(own)]), "members"));
  }
  const more = button(`All ${lines.length} columns`, () => made.classList.add("whole"), { key: "c", className: "more" });
  const made = element("div", "folded", table, shown.some(({ extra }) => extra) && more);
  return made;
}

export function inRows(question, pick) {
  const { pairs, lines, members } = question;
  const [name, ...rest] = lines;
  const place = PLACE.flatMap((role) => rest.filter(({ column }) => column === role));
  const others = rest.filter((line) => line.evidence && !place.includes(line));
  const filled = (some, at) => some.filter(({ cells }) => cells[at].length && cells[at][0][0]);
  const joined = (some, at, between) => filled(some, at).map(({ column, cells }, n) => [n > 0 && between, Object.assign(text([column === "bank" && element("span", "soft", "bank "), marks(cells[at])]), { title: column })]);
  const row = (record, pair, at) =>
    element(
      "tr",
      pair ? "" : "asked",
      element("td", "", pair ? pick(pair, at - 1) : soft("This one")),
      element("td", "", element("b", "", text(marks(name.cells[at]))), " ", element("span", "soft id", heading(record), members[at].total > 0 && ` with ${counted(members[at].total, "more row")}`), displacing(members[at])),
      element("td", "", joined(place, at, ", ")),
      element("td", "", joined(others, at, " · ")),
      element("td", { className: "soft", title: pair ? judged(pair) : "" }, pair && element("div", "two-lines", judged(pair))),
    );
  const table = element("table", "candidates", element("tbody", "", row(pairs[0].left, null, 0), pairs.map((pair, at) => row(pair.right, pair, at + 1))));
  const showAll = () => more.replaceWith(element("div", { className: "sideways", tabIndex: 0 }, inColumns(question, (_, at) => element("kbd", "", String(at + 1)), true)));
  const more = button(`All ${lines.length} columns`, showAll, { key: "c", className: "more" });
  return [table, more];
}
