// A store's second view: search for companies, and read the evidence on one.

import { byId, call, element, showError } from "./page.js";

const TYPING_PAUSE_MS = 200;

let latest = 0;
let typing;

export const isSearching = () => document.body.classList.contains("searching");

export function offerSearch() {
  byId("search").hidden = false;
}

export function closeSearch() {
  latest += 1;
  clearTimeout(typing);
  byId("search").value = "";
  byId("search").blur();
  byId("companies").hidden = true;
  document.body.classList.remove("searching");
}

function link(text, action) {
  const made = element("button", "link", text);
  made.onclick = action;
  return made;
}

function listing({ title, header, rows }) {
  const line = (tag, cells) => element("tr", "", ...cells.map((cell) => element(tag, "", cell)));
  const body = element("tbody", "", ...rows.map((row) => line("td", row)));
  const table = element("table", "", element("thead", "", line("th", header)), body);
  return [element("h2", "", title), ...(rows.length ? [table] : [])];
}

// Replies may overtake each other, so only that to the latest request is shown.
async function show(path, body, draw) {
  const asked = ++latest;
  try {
    const reply = await call(path, body);
    if (asked !== latest) return;
    byId("companies").replaceChildren(link("← Back to the queue (Esc)", closeSearch), ...draw(reply));
    byId("companies").hidden = false;
    document.body.classList.add("searching");
    scrollTo(0, 0);
    showError("");
  } catch (error) {
    showError(error.message);
  }
}

export const companyLink = (text, id) => link(text, () => show("company", { id }, (found) => found.flatMap(listing)));

function search() {
  clearTimeout(typing);
  const text = byId("search").value.trim();
  if (!text) return;
  const linked = ([name, ...rest]) => [companyLink(name || rest.at(-1), rest.at(-1)), ...rest];
  show("search", { text }, (found) => listing({ ...found, rows: found.rows.map(linked) }));
}

byId("search").oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_PAUSE_MS);
};
byId("search").addEventListener("keydown", (event) => event.key === "Enter" && search());
