// What every view needs. Text enters the page only as text nodes, never as markup.
// The app (webapp/static) imports from this file too, and uses review.css.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), typeof properties === "string" ? { className: properties } : properties);
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

export const counted = (number, noun, plural = `${noun}s`) => `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;

// An address is #TOKEN/view?name=value. What follows the # survives a reload, and is in no request's URL.
export function here() {
  const [, token, view, query] = location.hash.match(/^#?([^/]*)\/?([^?]*)\??(.*)/);
  return { token, view: view || "queue", query: Object.fromEntries(new URLSearchParams(query)) };
}

export function addressOf(view, query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#${here().token}/${view}${search && "?"}${search}`;
}

export const go = (view, query) => (location.hash = addressOf(view, query));
export const link = (text, view, query) => element("a", { href: addressOf(view, query) }, text);

export function tabs(view, choices, isCurrent) {
  const tab = ([text, query]) => Object.assign(link(text, view, query), { ariaCurrent: isCurrent(query) ? "page" : null });
  return element("nav", "", Object.entries(choices).map(tab));
}

export function button(text, action, { key, className = "", disabled = false } = {}) {
  function onclick(event) {
    // Neither a double click nor the space bar, pressed later to scroll, may answer the next pair.
    if (event.detail) made.blur();
    if (event.detail < 2 || key === "u") action();
  }
  const made = element("button", { className, disabled, onclick }, key && element("kbd", "", key.toUpperCase()), text);
  if (key) made.dataset.key = key;
  return made;
}

// Columns without a value are left out. A header that starts with # is that of numbers.
export function table(allHeaders, allRows) {
  const isFilled = (_, at) => allRows.some((row) => [row[at]].flat(Infinity).some(Boolean));
  const [header, ...rows] = [allHeaders, ...allRows].map((row) => row.filter(isFilled));
  const [kinds, texts] = [header.map((text) => (text.startsWith("#") ? "number" : "")), header.map((text) => text.replace(/^#/, ""))];
  function labelled(cell, at) {
    const made = element("td", kinds[at], [cell].flat(Infinity).some(Boolean) && element("div", "", cell));
    if (texts[at]) made.dataset.column = texts[at];
    return made;
  }
  return element(
    "table",
    "listing",
    element("thead", "", element("tr", "", texts.map((text, at) => element("th", kinds[at], text)))),
    element("tbody", "", rows.map((row) => element("tr", "", row.map(labelled)))),
  );
}

export const text = (words) => words && element("bdi", "", words);
export const soft = (...children) => children.flat().some(Boolean) && element("div", "soft", children);
export const tag = (words) => words && element("span", "tag", words);

// A row's source and id. The source is hidden where there is only one, and cut where it is long.
export const rowId = ({ source, id }) => [element("span", { className: "source", title: source }, source), " ", id];

export const onPhone = () => matchMedia("(max-width: 700px)").matches;

// The app serves each job's page under jobs/N/.
export const inApp = /\/jobs\/\d+\/$/.test(location.pathname);

// Says which part of a list is shown, so that none ends in silence.
export function pager({ first, size, total }) {
  if (total <= size) return null;
  const { view, query } = here();
  const [from, to, all] = [first + 1, Math.min(first + size, total), total].map((number) => number.toLocaleString("en"));
  const turn = (words, by) => link(words, view, { ...query, page: first / size + by });
  return element("nav", "pager", element("span", "soft", `${from} to ${to} of ${all}`), first > 0 && turn("← Previous", -1), first + size < total && turn("Next →", 1));
}

// Asks in a box over the page. Gives the answer, which is the text of any field, or null.
export function ask(question, consent, field) {
  return new Promise((resolve) => {
    const agree = () => dialog.close("yes");
    const buttons = [button("Cancel", () => dialog.close()), button(consent, agree, { className: "primary" })];
    const dialog = element("dialog", { ariaLabel: question }, element("p", "", question), field, element("div", "buttons", buttons));
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue ? (field?.value ?? true) : null);
    };
    if (field) field.onkeydown = (event) => void (event.key === "Enter" && !event.isComposing && (event.preventDefault(), agree()));
    document.body.append(dialog);
    dialog.showModal();
    field?.select();
  });
}

// What belongs to this tab alone: its skips, its pace, its ranking and what it can undo. The browser keeps it over a reload.
export const tab = history.state ?? { skipped: [], seconds: [], done: [] };
export const keep = (address = location.hash) => history.replaceState(tab, "", address);

let waiting = 0;
function wait(change) {
  waiting += change;
  document.body.ariaBusy = waiting > 0;
}

// A quiet request does not show the page as busy.
export async function request(name, body, quiet = false) {
  const headers = { "Content-Type": "application/json", "X-Token": here().token };
  wait(quiet ? 0 : 1);
  try {
    const response = await fetch(`api/${name}`, { method: "POST", headers, body: JSON.stringify(body) }).catch(() => {
      throw new Error("samefirm has stopped, so that was not saved. Earlier answers are. Start it again to go on.");
    });
    if (!response.ok) {
      const { error = response.statusText, ...details } = await response.json().catch(() => ({}));
      throw Object.assign(new Error(error), details);
    }
    return await (name === "download" ? response.blob() : response.json());
  } finally {
    wait(quiet ? 0 : -1);
  }
}

// A request that the server may want confirmed. Gives null if the person declines.
export async function confirmed(name, body) {
  try {
    return await request(name, body);
  } catch (error) {
    if (!error.consent) throw error;
    return (await ask(error.message, error.consent)) && request(name, { ...body, anyway: true });
  }
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function showError(message) {
  byId("error").textContent = message;
  byId("error").hidden = !message;
}

// main.js puts the function here that draws the current address.
export const page = { draw: null, acting: false };

// Does something, and draws the page again. Keys pressed meanwhile are dropped: they would judge an unseen pair.
export async function act(action) {
  if (page.acting) return;
  page.acting = true;
  let message = "";
  await action().catch((error) => (message = error.message));
  await page.draw(message);
  page.acting = false;
}

// A request that changes answers. Its reply names what would take it back.
export async function change(name, body, said, more = {}) {
  const { undo, summary } = await request(name, body);
  tab.done = [...tab.done.slice(-199), { undo, said: [said, summary].filter(Boolean).join(" · "), ...more }];
}

// Takes back a correction or a batch, which this tab then has no need to undo.
export async function takeBack(what) {
  await request("undo", { what });
  tab.done = tab.done.filter(({ undo }) => JSON.stringify(undo) !== JSON.stringify(what));
}
