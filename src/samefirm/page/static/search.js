// Finds companies and groups: to open one, or to pick the one that another is to join.

import { clusterTable, rankedRequest, rankingChoice } from "./clusters.js";
import { act, addressOf, button, byId, change, counted, element, go, here, keep, link, onPhone, page, pager, tabs } from "./page.js";

const TYPING_PAUSE_MS = 150;
const FILTERED = { answers: "Search answers", corrections: "Search corrections", merges: "Search merges", learned: "Search learned pairs" };

// The box stands outside the view that is drawn again, so that no keystroke is lost to a reply.
export const box = byId("search");
let typing;
let elsewhere = "search"; // the view that lists what is typed in one that has no list
box.oninput = () => {
  const { view, query } = here();
  if (view === "search" || Object.hasOwn(FILTERED, view)) keep(addressOf(view, { ...query, text: box.value, page: 0 }));
  else go(elsewhere, { text: box.value });
  clearTimeout(typing);
  typing = setTimeout(() => page.draw(), TYPING_PAUSE_MS);
};
box.onkeydown = (event) => {
  if (event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
  event.preventDefault();
  document.querySelector("#view :is(td button, td a, article a)")?.focus();
};

export function offerSearch(kind) {
  const { view, query } = here();
  elsewhere = kind === "queue" ? "answers" : "search";
  box.ariaLabel = Object.hasOwn(FILTERED, view) ? FILTERED[view] : (FILTERED[elsewhere] ?? "Search companies");
  box.placeholder = onPhone() ? "Search" : box.ariaLabel;
  if (box.value !== (query.text ?? "")) box.value = query.text ?? "";
}

// `from` and the values after it say which cluster, or which of its members, look for another to join.
export async function search(query) {
  const { text = "", grain = "company", page = 0, from, state, members, what } = query;
  const reply = await rankedRequest("search", { text, grain, page: Number(page) });
  const { about, ranking, total } = reply;
  const lines = reply.lines.filter((line) => !from || line.state !== state);
  async function join(line) {
    const body = { grain, id: from, state, members: members?.split(",") ?? [], into: [line.row, line.state] };
    await change("correct", body, `${members ? "Moved" : "Joined"} ${what} ${members ? "to" : "with"} ${line.name}`);
    go(grain, { id: line.row });
  }
  const pick = (line) => from && button(members ? "Move here" : "Join", () => act(() => join(line)), { className: "same" });
  const found = grain === "group" ? counted(total, "group") : about.kind === "link" ? counted(total, "result") : counted(total, "company", "companies");
  const title = from ? `Which ${about.kind === "link" ? "reference" : grain} does ${what} belong to?` : text ? `${found} for “${text}”` : found + (grain === "group" ? " of several companies" : "");
  const grains = { Companies: { text }, Groups: { text, grain: "group" } };
  return {
    about,
    body: [
      element(
        "div",
        "bar",
        element("h1", "", title),
        from ? link("Cancel", grain, { id: from }) : about.kind !== "link" && tabs("search", grains, (own) => (own.grain ?? "company") === grain),
        !from && rankingChoice(ranking),
      ),
      from && element("p", "soft", "Type in the search box to find it."),
      lines.length ? clusterTable(lines, ranking, pick) : element("p", "empty", `Nothing ${total ? "else " : ""}fits. Try part of a name, a place, a domain or an id.`),
      pager(reply),
    ],
    shown() {
      if (!from || document.activeElement === box) return;
      box.focus();
      box.select();
    },
  };
}
