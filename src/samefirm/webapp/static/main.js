// Draws the screen that the address names, and takes the files that are dropped anywhere on it.

import { app, isActing, redraw } from "./forms.js";
import { byId, here, link, request, showError } from "./page/page.js";
import { finished, running } from "./run.js";
import { setup } from "./setup.js";
import { start } from "./start.js";

const POLL_MS = 250;

async function screenAt({ view, query }) {
  if (view !== "job") return start(await request("jobs", {}));
  const job = await request("job", { number: Number(query.number), change: Boolean(query.change) });
  if (job.state === "running") return running(job);
  return job.state === "done" && !query.change ? finished(job) : setup(job);
}

// Replies may overtake each other, so only that to the latest request is drawn.
let latest = 0;
let shown = {};
app.draw = async (message = "") => {
  const asked = ++latest;
  fillPlaces();
  try {
    const screen = await screenAt(here());
    if (asked !== latest || isActing()) return;
    const isNew = screen.key !== shown.key;
    if (isNew) for (const id of ["screen", "actions"]) byId(id).replaceChildren();
    shown = screen;
    redraw(byId("screen"), screen.body);
    redraw(byId("actions"), screen.actions);
    byId("title").textContent = screen.title ?? "";
    byId("last").textContent = screen.status;
    document.title = screen.title ? `${screen.title} · samefirm` : "samefirm";
    if (isNew) {
      scrollTo(0, 0);
      byId(screen.focus)?.focus();
      if (screen.arrived) screen.arrived();
    }
    if (screen.again) setTimeout(() => asked === latest && app.draw(message), POLL_MS);
  } catch (error) {
    if (asked !== latest) return;
    message ||= error.message;
  }
  if (message && message !== byId("error").textContent) scrollTo(0, 0);
  showError(message);
};

function fillPlaces() {
  redraw(byId("places"), Object.assign(link("All jobs", "jobs"), { ariaCurrent: here().view === "job" ? null : "page" }));
}

// Without this, the browser would leave the page to show the file.
addEventListener("dragover", (event) => {
  event.preventDefault();
  event.dataTransfer.dropEffect = shown.take ? "copy" : "none";
  document.body.classList.toggle("dragging", Boolean(shown.take));
});
addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  if (event.dataTransfer.files.length) shown.take?.([...event.dataTransfer.files]);
});

addEventListener("hashchange", () => app.draw());
addEventListener("pageshow", (event) => event.persisted && app.draw());
document.addEventListener("visibilitychange", () => document.hidden || app.draw(byId("error").textContent));
app.draw();
