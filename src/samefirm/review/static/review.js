import { closeSearch, companyLink, isSearching, offerSearch } from "./companies.js";
import { byId, call, counted, element, showError } from "./page.js";

const KEYS = { s: "same", d: "different", k: "skip", u: "undo" };
const SAID = { same: "Saved as same", different: "Saved as different", skip: "Skipped" };
const USUAL_SECONDS = 10;
const BREAK_SECONDS = 120;

let view = null;
let busy = false;
let shownAt = 0;
const secondsTaken = [];

// Starts at six pairs a minute and moves to this person's pace.
function timeLeft(pairs) {
  const recent = [...Array(5).fill(USUAL_SECONDS), ...secondsTaken].slice(-30);
  const minutes = Math.ceil((pairs * recent.reduce((sum, seconds) => sum + seconds)) / recent.length / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function cell(pieces) {
  const made = element("td", "", ...pieces.map(([text, mark]) => (mark ? element("mark", mark, text) : text)));
  made.dir = "auto";
  return made;
}

function showQuestion({ score, reason, records, rows }) {
  byId("score").textContent = score && `score ${score}`;
  byId("reason").textContent = reason;
  const heads = records.map(({ source, id, company }) =>
    element("th", "", element("b", "", source), " ", id, ...(company ? [" · ", companyLink(company, company)] : [])),
  );
  byId("pair").replaceChildren(
    element("thead", "", element("tr", "", element("th"), ...heads)),
    element("tbody", "", ...rows.map((row) => element("tr", "", element("th", "", row.column), ...row.cells.map(cell)))),
  );
}

function show(next) {
  view = next;
  shownAt = performance.now();
  const { title, open, answered, question, last } = view;
  byId("title").textContent = title;
  byId("asks").textContent = view.asks;
  byId("left").textContent = `${counted(open, "pair")} left` + (open ? ` · about ${timeLeft(open)}` : "");
  byId("progress").value = open ? answered / (answered + open) : 1;
  byId("question").hidden = !question;
  byId("done").hidden = Boolean(question);
  byId("done-title").textContent = open ? `Only ${counted(open, "skipped pair")} left` : "Nothing is left to review";
  byId("done-text").textContent = view.advice;
  byId("revisit").hidden = !open;
  for (const action of Object.keys(SAID)) byId(action).disabled = !question;
  byId("undo").disabled = !last;
  byId("last").className = last?.action ?? "";
  byId("last").replaceChildren(
    ...(last ? [element("b", "", SAID[last.action]), `: ${last.names.join("  /  ")}`] : ["Each answer is saved at once."]),
  );
  if (view.searchable) offerSearch();
  if (question) showQuestion(question);
  scrollTo(0, 0);
}

// Keys pressed while an answer is on its way are dropped: they would judge a pair that nobody has seen.
async function send(path, body) {
  if (busy) return;
  busy = true;
  try {
    show(await call(path, body));
    showError("");
  } catch (error) {
    await call("view").then(show, () => {});
    showError(error.message);
  } finally {
    busy = false;
  }
}

function act(action) {
  if (busy || !view || byId(action).disabled) return;
  if (action === "undo") return send("undo");
  const seconds = (performance.now() - shownAt) / 1000;
  if (action !== "skip" && seconds < BREAK_SECONDS) secondsTaken.push(seconds);
  send(action, { pair: view.question.pair });
}

for (const action of Object.values(KEYS)) {
  byId(action).addEventListener("click", (event) => {
    // Neither a double click nor the space bar, pressed later to scroll, may answer the next pair.
    if (event.detail) byId(action).blur();
    if (event.detail < 2 || action === "undo") act(action);
  });
}
byId("revisit").onclick = () => send("revisit");

addEventListener("keydown", (event) => {
  if (event.key === "Escape") return closeSearch();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target === byId("search")) return;
  if (event.key === "/" && view?.searchable) {
    event.preventDefault();
    byId("search").select();
  }
  const action = KEYS[event.key.toLowerCase()];
  if (action && !isSearching()) act(action);
});
addEventListener("hashchange", () => send("view"));

send("view");
