// What the app's screens share: controls, changes, uploads, and drawing without losing the person's place.

import { addressOf, byId, element, here, request } from "./page/page.js";

export const PURPOSES = {
  dedupe: ["Find duplicates", "See how many companies a list really has, and which rows belong together."],
  link: ["Match against a reference", "Find each row of a list in another list that you trust."],
  store: ["Add to a store", "Keep lasting ids for lists that arrive again, month after month."],
};

// main.js puts the function here that draws the current address.
export const app = { draw: null };

// Changes are made one after another, and the screen is drawn when none is left.
let last = Promise.resolve();
let waiting = 0;
const failures = [];
export function act(action) {
  waiting += 1;
  last = last.then(async () => {
    await action().catch((error) => failures.push(error.message));
    if (--waiting === 0) await app.draw(failures.splice(0).join(" "));
  });
  return last;
}
export const isActing = () => waiting > 0;
export const send = (name, body) => act(() => request(name, body));

export const goTo = (number) => history.pushState(null, "", number ? addressOf("job", { number }) : addressOf("jobs"));

export function openResults(number, view = "findings") {
  request("open", { number }).then(
    ({ path }) => location.assign(`${path}#${here().token}/${view}`),
    ({ message }) => app.draw(message),
  );
}

export const sizeOf = (bytes) => (bytes < 1e9 ? `${bytes / 1e6} MB` : `${bytes / 1e9} GB`);

// Gives the reason for each file that was left out, and keeps the others.
export async function upload(number, files, { most_bytes }) {
  const refused = [];
  for (const file of files) {
    byId("last").textContent = `Reading ${file.name}…`;
    if (file.size > most_bytes) {
      refused.push(`${file.name} is over the limit of ${sizeOf(most_bytes)}. Save fewer columns, or use the command line.`);
      continue;
    }
    const address = `api/files/${number}?${new URLSearchParams({ name: file.name })}`;
    const response = await fetch(address, { method: "PUT", headers: { "X-Token": here().token }, body: file }).catch(() => null);
    if (!response) refused.push(`${file.name} could not be read. Drop files and not folders, and check that samefirm is still running.`);
    else if (!response.ok) refused.push((await response.json().catch(() => ({}))).error ?? response.statusText);
  }
  if (refused.length) throw Object.assign(new Error(refused.join(" ")), { all: refused.length === files.length });
}

export const action = (id, text, onclick, className = "") => element("button", { id, className, onclick, type: "button" }, text);

// Each choice is a value and its words.
export function select(id, value, choices, change, more = {}) {
  const options = choices.map(([own, text]) => element("option", { value: own }, text));
  return Object.assign(element("select", { id, onchange: (event) => change(event.target.value), ...more }, options), { value, wanted: value });
}

export const textBox = (id, value, change) => element("input", { id, value, wanted: value, maxLength: 40, onchange: (event) => change(event.target.value) });

export const field = (label, control, hint) => element("label", "field", element("span", "", label), control, hint && element("span", "soft", hint));

export function checkbox(id, checked, text, change) {
  return element("label", "check", element("input", { id, type: "checkbox", checked, onchange: (event) => change(event.target.checked) }), text);
}

export function fileChooser(id, endings, take, ...text) {
  function onchange({ target }) {
    take([...target.files]);
    target.value = "";
  }
  const accept = [...endings, ".gz", ".bz2", ".zst"].join();
  return element("label", "drop", element("input", { id, type: "file", multiple: true, accept, onchange }), text);
}

export function command(job) {
  return element("details", "command", element("summary", "", "The same, as a command"), element("pre", { id: "command" }, job.command));
}

// Replaces only what differs, so that focus, an open list and a click that has begun all survive. A control that stays
// keeps its handler, so its id must name all that the handler depends on.
export function redraw(parent, ...children) {
  const focused = document.activeElement?.id;
  update(parent, [...element("div", "", children).childNodes]);
  if (focused && document.activeElement?.id !== focused) byId(focused)?.focus({ preventScroll: true });
}

function update(parent, children) {
  const before = [...parent.childNodes];
  before.slice(children.length).forEach((node) => node.remove());
  children.forEach((child, at) => {
    const old = before[at];
    if (!old) return parent.append(child);
    if (old.nodeName === "DETAILS") child.open ||= old.open;
    if (!old.cloneNode().isEqualNode(child.cloneNode())) return old.replaceWith(child);
    update(old, [...child.childNodes]);
    const isBeingTyped = old.type === "text" && old === document.activeElement;
    if (old.type === "checkbox" || old.type === "radio") old.checked = child.checked;
    else if (old.nodeName === "SELECT" || (old.type === "text" && !isBeingTyped)) old.value = child.wanted;
  });
}
