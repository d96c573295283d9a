// Records side by side, and lists of pairs.

import { act, button, change, element, link, pager, rowId, tag } from "./page.js";

const SHORT_LINES = 4;
const VERDICTS = { true: "same", false: "different", null: "taken back" };

export const names = ({ left, right }) => `${left.name}  /  ${right.name}`;
export const judged = ({ score, reason }) => [score !== null && `score ${score.toFixed(2)}`, reason].filter(Boolean).join(" · ");

export function save(pairs, same, { audit = false, said = names(pairs[0]), ...more } = {}) {
  const body = { pairs: pairs.map(({ key, state }) => [key, state]), same, audit };
  return change("answer", body, `${same === null ? "Taken back" : `Saved as ${VERDICTS[same]}`}: ${said}`, more);
}

export function heading(row) {
  const [{ company, tag: standing }, text] = [row, rowId(row)];
  return [company ? Object.assign(link(text, "company", { id: company }), { title: "Open its company" }) : text, tag(standing)];
}

export const marks = (pieces) => pieces.map(([text, mark]) => (mark ? element("mark", mark, text) : text));

// On a phone the cells stand below each other, and their numbers tell them apart.
export function lineOf(title, cells, className = "") {
  function cell(content, at) {
    const made = element("td", { dir: "auto" }, content);
    made.dataset.number = at || "";
    return made;
  }
  return element("tr", className, element("th", "", title), cells.map(cell));
}

export function sideBySide(heads, lines) {
  const line = ({ column, cells, extra }) => lineOf(column, cells.map(marks), extra ? "extra" : "");
  return element(
    "table",
    heads.length > 2 ? "pair several" : "pair",
    element("thead", "", element("tr", "", element("th", ""), heads.map((head) => element("th", "", head)))),
    element("tbody", "", lines.map(line)),
  );
}

export function answerButton(pair, text, same, options) {
  const made = button(text, () => act(() => save([pair], same, options)), { className: String(VERDICTS[same]) });
  return Object.assign(made, { disabled: pair.same === same, ariaPressed: same === null ? null : pair.same === same });
}

export function card(pair, buttons, more) {
  const lines = pair.lines.map((line, at) => ({ ...line, extra: at >= SHORT_LINES }));
  const verdict = pair.same !== null && element("b", VERDICTS[pair.same], `${VERDICTS[pair.same]} ${pair.grain}`);
  const whole = button(`All ${lines.length} columns`, () => made.classList.add("whole"), { className: "more" });
  const made = element(
    "article",
    "",
    sideBySide([heading(pair.left), heading(pair.right)], lines),
    element(
      "div",
      "bar",
      element("span", "soft", verdict, verdict && " · ", [judged(pair), pair.size, pair.note].filter(Boolean).join(" · ")),
      lines.length > SHORT_LINES && whole,
      buttons,
    ),
    more,
  );
  return made;
}

export const pairList = (reply, cardOf, nothing) => [reply.total ? reply.pairs.map(cardOf) : element("p", "empty", nothing), pager(reply)];
