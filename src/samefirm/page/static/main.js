// Draws the view that the address names, and hands keys to its buttons.

import { accuracy, audit } from "./accuracy.js";
import { changes } from "./changes.js";
import { company, group } from "./company.js";
import { accounts, findings } from "./findings.js";
import { answers, corrections, learned, merges } from "./lists.js";
import { act, addressOf, button, byId, counted, element, go, here, inApp, keep, link, page, request, showError, tab } from "./page.js";
import { answerButton, names } from "./pairs.js";
import { queue } from "./queue.js";
import { apply, results } from "./results.js";
import { box, offerSearch, search } from "./search.js";

const VIEWS = { findings, accounts, search, company, group, queue, merges, answers, corrections, learned, changes, audit, accuracy, results };
const SHOWN_UNDER = { accounts: "findings", company: "search", group: "search", corrections: "answers", accuracy: "audit" };
const OF_THE_RESULTS = ["findings", "accounts", "search", "company", "group", "merges", "corrections"];
const USUAL_SECONDS = 10;
const POLL_MS = 250;

const fill = (id, ...children) => byId(id).replaceChildren(...element("div", "", children).childNodes);

// Starts at six pairs a minute and moves to this person's pace.
function timeLeft(pairs) {
  const recent = [...Array(5).fill(USUAL_SECONDS), ...tab.seconds].slice(-30);
  const minutes = Math.ceil((pairs * recent.reduce((sum, seconds) => sum + seconds)) / recent.length / 60);
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

function contradiction(pairs) {
  const line = (pair) => element("li", "", `${pair.same ? "Same" : "Different"}: ${names(pair)} `, answerButton(pair, "Take back", null));
  return element("div", "notice", "These answers contradict each other. Take one back.", element("ul", "", pairs.map(line)));
}

// Says that a view shows results which lag behind the answers, and offers to catch up.
function lag({ unapplied, applying }) {
  if (!OF_THE_RESULTS.includes(here().view)) return null;
  if (applying === "running") return element("p", "notice calm", "The result files are being written again…");
  const failed = applying === "failed" && [" ", link("The last try failed.", "results")];
  const words = element("span", "", `The result files do not yet follow ${counted(unapplied ?? 0, "answer")}.`, failed);
  return unapplied > 0 && element("div", "notice calm bar", words, button("Apply", () => apply(), { key: "a", className: "same" }));
}

function drawFrame(about) {
  const { title, kind, sources, open, answered = tab.done.length, settled, learning, unapplied, warnings, contradictions } = about;
  const isWhole = kind !== "queue";
  const offered = {
    findings: isWhole && "Findings",
    changes: kind === "store" && "Changes",
    search: isWhole && "Companies",
    queue: "Queue",
    merges: isWhole && "Merges",
    answers: "Answers",
    learned: isWhole && `Learned${settled ? ` (${settled})` : ""}${learning ? "…" : ""}`,
    audit: isWhole && "Accuracy",
    results: `Results${unapplied ? ` (${unapplied} to apply)` : ""}`,
  };
  const current = SHOWN_UNDER[here().view] ?? here().view;
  const entry = ([view, text]) => text && Object.assign(link(text, view), { ariaCurrent: view === current ? "page" : null });
  fill("views", Object.entries(offered).map(entry));
  const name = inApp && kind !== "store" ? sources.join(", ") : title.split(/[\\/]/).at(-1);
  fill("title", name);
  document.title = `${name} · samefirm`;
  document.body.classList.toggle("one-source", sources.length === 1);
  byId("title").title = title;
  fill("left", `${counted(open, "pair")} left`, open > 0 && element("span", "", ` · about ${timeLeft(open)}`));
  fill("warnings", contradictions.map(contradiction), warnings.map((text) => element("p", "notice", text)), lag(about));
  byId("progress").value = open ? answered / (answered + open) : 1;
  offerSearch(kind);
}

// A step that cannot be undone any more, because another tab has changed its pair, is dropped. Any other refusal leaves it.
async function undo() {
  const { undo: what, skipped = [], askedAt } = tab.done.at(-1);
  try {
    if (what) await request("undo", { what });
  } catch (error) {
    if (error.outOfDate) tab.done.pop();
    throw error;
  }
  tab.done.pop();
  tab.skipped = tab.skipped.filter((key) => !skipped.includes(key));
  if (askedAt?.view === here().view) keep(addressOf(askedAt.view, { at: askedAt.at }));
}

// What the view was drawn from. A view that waits for a rerun or for learning is drawn again when that has ended.
const stateOf = ({ revision, applying, learning }) => JSON.stringify([revision, applying, here().view === "learned" && learning]);
const isWaiting = ({ applying, learning }) => applying === "running" || (here().view === "learned" && learning);
let drawnFrom;

async function catchUp() {
  const asked = latest;
  const { about } = await request("about", {}, true).catch(() => ({}));
  if (asked !== latest || !about) return;
  if (stateOf(about) !== drawnFrom && !page.acting) act(async () => {});
  else if (isWaiting(about)) setTimeout(() => asked === latest && catchUp(), POLL_MS);
}

// Replies may overtake each other, so only that to the latest request is drawn.
let latest = 0;
page.draw = async (message = "") => {
  const asked = ++latest;
  const { view, query } = here();
  try {
    const { about, body, actions, shown } = await (Object.hasOwn(VIEWS, view) ? VIEWS[view] : queue)(query);
    if (asked !== latest) return;
    drawFrame(about);
    fill("view", body);
    fill("actions", actions, button("Undo", () => act(undo), { key: "u", disabled: !tab.done.length }));
    fill("last", tab.done.at(-1)?.said ?? "Each answer is saved at once.");
    if (byId("question") || about.contradictions.length || message) scrollTo(0, 0);
    if (document.activeElement === document.body) byId("view").focus({ preventScroll: true });
    drawnFrom = stateOf(about);
    if (isWaiting(about)) setTimeout(() => asked === latest && catchUp(), POLL_MS);
    keep();
    shown?.();
  } catch (error) {
    if (asked !== latest) return;
    message ||= error.message;
  }
  showError(message);
};

// A key goes by its letter on a Latin layout, and by its place on any other.
function keyOf({ key, code }) {
  if (/^[a-z0-9/]$/i.test(key)) return key.toLowerCase();
  const [, place = ""] = code.match(/^(?:Key|Digit)(.)$/) ?? [];
  return code === "Slash" ? "/" : place.toLowerCase();
}

addEventListener("keydown", (event) => {
  if (document.querySelector("dialog")) return;
  if (event.key === "Escape") {
    box.blur();
    return go("queue");
  }
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("select, input:not([type=checkbox])")) return;
  const key = keyOf(event);
  const pressed = key && key !== "/" && document.querySelector(`button[data-key="${key}"]`);
  if (key === "/" || pressed) event.preventDefault(); // The key may open a field, and is not to be typed into it.
  if (pressed) pressed.click();
  if (key !== "/") return;
  box.focus();
  box.select();
});

addEventListener("hashchange", () => {
  fill("actions");
  fill("view");
  page.draw();
});
if (inApp) fill("home", element("a", { href: `../../#${here().token}`, title: "All jobs" }, "← samefirm"));
addEventListener("focus", catchUp);
addEventListener("visibilitychange", () => document.hidden || catchUp());
page.draw();
