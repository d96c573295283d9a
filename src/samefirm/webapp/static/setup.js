// The screen before a run: how each file is read, the job's choices, and each refusal beside what mends it.

import { PURPOSES, act, action, checkbox, command, field, fileChooser, goTo, openResults, select, send, textBox, upload } from "./forms.js";
import { byId, counted, element, request } from "./page/page.js";

const ROLES = {
  id: "Id or vendor number",
  name: "Name",
  name2: "Second line of the name",
  alias: "Another name",
  address: "Street address",
  region: "State or region",
  registration: "Tax or register number",
  lat: "Latitude",
  lon: "Longitude",
  bank: "Bank account",
  status: "Blocked or deleted",
  parent: "Parent company's id",
  master_id: "Id in the master or reference",
};
const USES = { list: "A list to work on", reference: "The reference", master: "The master list", register: "A public register" };
const USE_HINTS = { master: "It has each company once, and the other rows get its ids.", register: "It lends its names, ids and parents, and is not listed itself." };
const ENCODINGS = Object.entries({
  "": "Unicode (UTF-8)",
  cp1252: "Western European",
  cp1250: "Central European",
  cp1251: "Cyrillic",
  cp1254: "Turkish",
  "utf-16": "Unicode Text (UTF-16)",
  cp932: "Japanese (Shift JIS)",
  gb18030: "Chinese, simplified",
  big5: "Chinese, traditional",
  cp949: "Korean",
});
const roleName = (role) => ROLES[role] ?? role[0].toUpperCase() + role.slice(1);

// Gives a function that wraps a control with its refusals.
function refusalsOf(job, file) {
  return (control, ...content) => {
    const own = job.refusals.filter((one) => one.file === file && one.control === control);
    const plain = (text) => (file && text.startsWith(file) ? `This file${text.slice(file.length)}` : text);
    const notices = own.map(({ text }) => element("p", { className: "notice", role: "alert" }, plain(text)));
    return element("div", "control", element("div", "notices", notices), element("div", "fields", content));
  };
}

function columnsOf(job, { file, columns }) {
  const others = job.roles.map((role) => [role, roleName(role)]);
  const line = ({ header, role, values }) => {
    const change = (role) => send("set_role", { number: job.number, file, header, role });
    const roles = [["", header === job.money ? "Money, to add up" : "Not used"], ...others];
    const control = select(`role ${file} ${header}`, role, roles, change, { ariaLabel: `Role of ${header}` });
    const examples = values.length ? values.map((text) => element("span", { dir: "auto" }, text)) : element("i", "", "empty");
    const cells = [element("th", { scope: "row", dir: "auto" }, header), element("td", "", control), element("td", "", element("div", "values", examples))];
    return element("tr", "", cells);
  };
  const header = element("tr", "", ["Column", "What it holds", "For example"].map((text) => element("th", { scope: "col" }, text)));
  return columns.length > 0 && element("table", "columns", element("thead", "", header), element("tbody", "", columns.map(line)));
}

function sourceOf(job, { file, source, snapshot }, set) {
  const isNew = source && !job.sources.includes(source);
  const fresh = isNew ? source : unused(file.split(".")[0], job.sources);
  const choices = [["", "Choose…"], ...job.sources.map((name) => [name, `A later month of ${name}`]), [fresh, "A new source"]];
  return [
    job.sources.length > 0 && field("These rows are", select(`source ${file}`, source, choices, (source) => set({ source }))),
    isNew && field("Name of the source", textBox(`new source ${file}`, source, (source) => set({ source })), "Later months go under the same name."),
    source && !isNew && checkbox(`snapshot ${file}`, snapshot, "This file is the whole list: retire the rows that it lacks", (snapshot) => set({ snapshot })),
  ];
}

const unused = (name, taken) => (taken.includes(name) ? unused(`${name}-new`, taken) : name);

function filePanel(job, own) {
  const { file, sheets } = own;
  const set = (values) => send("set_file", { number: job.number, file, ...values });
  const beside = refusalsOf(job, file);
  const isRefused = (control) => job.refusals.some((one) => one.file === file && one.control === control);
  const allSheets = [["", own.size ? "The one with the list" : "Choose…"], ...sheets.map((name) => [name, name]), ["*", "All sheets, as one list"]];
  const facts = [own.size, own.remark];
  const remove = Object.assign(action(`remove ${file}`, "Remove", () => send("remove_file", { number: job.number, file })), { ariaLabel: `Remove ${own.given}` });
  return element(
    "section",
    { className: "panel", id: `file ${file}` },
    element("div", "bar", element("div", "", element("h2", { dir: "auto" }, own.given), element("div", "soft", facts.filter(Boolean).join(" · "))), remove),
    beside(""),
    element(
      "div",
      "controls",
      beside("use", job.uses.length > 1 && field("This file is", select(`use ${file}`, own.use, job.uses.map((use) => [use, USES[use]]), (use) => set({ use })), USE_HINTS[own.use])),
      beside("sheet", sheets.length > 1 && field("Sheet", select(`sheet ${file}`, own.sheet, allSheets, (sheet) => set({ sheet })))),
      beside("encoding", (own.encoding || isRefused("encoding")) && field("Encoding", select(`encoding ${file}`, own.encoding, ENCODINGS, (encoding) => set({ encoding })))),
      beside("source", job.purpose === "store" && job.store && sourceOf(job, own, set)),
      beside("force", (own.force || isRefused("force")) && checkbox(`force ${file}`, own.force, "The file is right: accept this large change", (force) => set({ force }))),
    ),
    beside("columns", columnsOf(job, own)),
  );
}

function storeOf(job, set) {
  const isNew = job.store && !job.stores.includes(job.store);
  const choices = [["", "Choose…"], ...job.stores.map((name) => [name, name]), [isNew ? job.store : unused("companies", job.stores), "A new store"]];
  return [
    job.stores.length > 0 && field("Store", select("store", job.store, choices, (store) => set({ store }))),
    isNew && field("Name of the new store", textBox("new store", job.store, (store) => set({ store }))),
  ];
}

function moneyOf(job, set) {
  const likelyFirst = job.money_columns.toSorted((one, other) => other[1] - one[1]).map(([header]) => header);
  const headers = [...new Set([...likelyFirst, job.money])].filter(Boolean);
  const control = select("money", job.money, [["", "None"], ...headers.map((header) => [header, header])], (money) => set({ money }));
  const offer = (money) => action(`money ${money}`, `Use ${money}`, () => set({ money }).then(() => byId("money")?.focus()));
  return [field("Column of money", control, "It is added up, and the largest come first."), !job.money && job.likely_money && offer(job.likely_money)];
}

export function deleteButton({ number, purpose }) {
  const stays = purpose === "store" ? "its copy of your files? The store keeps its rows." : "its copy of your files, its results and your answers?";
  const onclick = () => confirm(`Delete job ${number}, with ${stays}`) && act(() => request("delete", { number }).then(() => goTo()));
  return action("delete", "Delete the job", onclick);
}

function showRefusal() {
  const control = document.querySelector(".control:has(.notice)");
  control?.querySelector(".notice").scrollIntoView({ block: "center" });
  control?.querySelector("select, input")?.focus({ preventScroll: true });
}

export function setup(job) {
  const { number } = job;
  const set = (values) => send("set_job", { number, ...values });
  const take = (files) => act(() => upload(number, files, job));
  const beside = refusalsOf(job, "");
  const purposes = Object.entries(PURPOSES).map(([value, [title]]) => [value, title]);
  const run = () => act(() => request("run", { number }).then(() => history.replaceState(null, "", location.hash.replace("&change=1", "")))).then(showRefusal);
  const choices = element(
    "section",
    "panel",
    element("h1", { id: "heading", tabIndex: -1 }, "Check how your files are read"),
    job.state === "stopped" && element("p", "soft", "The run was stopped before it finished. Run it again when you are ready."),
    beside(""),
    element(
      "div",
      "controls",
      beside("purpose", field("What for", select("purpose", job.purpose, purposes, (purpose) => set({ purpose })))),
      beside("store", job.purpose === "store" && storeOf(job, set)),
      beside("money", moneyOf(job, set)),
    ),
    beside("files", fileChooser("files", job.endings, take, element("span", "", "Drop another file here, or choose one"))),
  );
  const faults = job.refusals.length;
  return {
    key: `setup ${number}`,
    title: `Job ${number}`,
    take,
    focus: "heading",
    arrived: job.state === "failed" && showRefusal,
    status: faults ? `${counted(faults, "thing")} to settle before it can run.` : "Your choices are saved as you go.",
    body: [choices, job.uploads.map((own) => filePanel(job, own)), command(job)],
    actions: [action("run", "Run", run, "primary"), job.has_results && action("open", "Open the earlier results", () => openResults(number)), deleteButton(job)],
  };
}
