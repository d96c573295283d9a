// Applies the answers, shows what else changed, and hands out the files.

import { act, button, confirmed, counted, element, inApp, request, save, showError, soft, tab, tag } from "./page.js";
import { answerButton, card } from "./pairs.js";

const WORKBOOK = "results.xlsx";
const CONTENTS = {
  results: "The workbook: the findings, and every row with what was found for it",
  report: "The findings as one page, to send on",
  crosswalk: "Each row with its company, site and group",
  companies: "A line for each company",
  sites: "A line for each place of business",
  groups: "A line for each corporate family",
  links: "Each record with its reference",
  unmatched: "The records without a match",
  totals: "The money of each reference",
  contacts: "The people at each company",
  provenance: "Which source gave which value",
  review: "The pairs that are still open",
  learned: "The pairs that learning settled",
  decisions: "Your answers",
  assistant: "The language model's answers",
  renames: "The names that you gave",
  audit: "The sample, with your answers",
};
const ANSWERS = ["decisions", "assistant", "renames", "audit"];
const stem = (name) => name.split(".")[0];
const size = (bytes) => (bytes < 1e6 ? `${Math.ceil(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`);
const place = (name) => Object.keys(CONTENTS).indexOf(stem(name)) >>> 0;

export const apply = () => act(() => confirmed("apply", {}));

async function download(name) {
  const file = await confirmed("download", { name, money: tab.ranking?.money }).catch(({ message }) => showError(message));
  if (file) save(file, name);
}

// A workbook that had to be made first is handed over as soon as this view shows it.
let isWanted = false;
const makeWorkbook = () => act(async () => (isWanted = Boolean(await confirmed("apply", { workbook: true }))));

// What a run came to stands above the files, and its details below them.
function outcome({ state, output, changed, changes, only_workbook }) {
  if (state === "running") {
    const title = isWanted || only_workbook ? "Making the workbook…" : "Applying…";
    return [[element("h2", "", title), element("progress", { ariaLabel: title }), soft(isWanted && "The download starts when it is ready. A long list takes a while.")]];
  }
  if (state === "failed") return [element("div", "notice", element("h2", "", "The run failed, and the earlier results stand"), element("pre", "", output))];
  const isUnchanged = changed && !changed.together && !changed.apart;
  if (only_workbook && isUnchanged) return [];
  const others = () => {
    if (!changed) return "The lists have other rows now, so the changes cannot be listed.";
    if (isUnchanged) return "Nothing changed but what you answered.";
    const shown = changes.length < changed.together + changed.apart ? `${changes.length} of them are` : "They are";
    return `Besides those that you answered, ${counted(changed.together, "pair")} came together and ${changed.apart.toLocaleString("en")} apart. ${shown} listed below the files.`;
  };
  const buttons = (pair) => [answerButton(pair, "Same", true), answerButton(pair, "Different", false)];
  return [
    element("div", "notice calm", element("h2", "", "Applied"), others()),
    [changes.map((pair) => card(pair, buttons(pair))), element("details", "", element("summary", "soft", "What the run said"), element("pre", "", output))],
  ];
}

export async function results() {
  const { about, run, files, can_make_workbook } = await request("results", {});
  const [running, reruns] = [run?.state === "running", about.kind === "dedupe" || about.kind === "link"];
  const line = (action, ...about) => element("li", "", action, element("span", "", about));
  const isOld = (name) => about.unapplied > 0 && !ANSWERS.includes(stem(name)) && !(name === WORKBOOK && can_make_workbook);
  const file = ([name, bytes]) =>
    line(
      button(name, name === WORKBOOK && can_make_workbook ? makeWorkbook : () => download(name), { className: name === WORKBOOK && !isOld(name) ? "primary" : "" }),
      CONTENTS[stem(name)],
      reruns && element("span", "soft", bytes === null ? " (made when you ask for it)" : ` ${size(bytes)}`),
      tag(isOld(name) && "out of date"),
    );
  const [above, below] = run ? outcome(run) : [];
  if (can_make_workbook) files.push([WORKBOOK, null]);
  return {
    about,
    body: [
      element("h1", "", "Results"),
      element("p", "soft", about.kind === "store" ? "Each file is made when you ask for it, from the store as it is then." : about.unapplied ? `These results do not yet follow ${counted(about.unapplied, "answer")}.` : reruns ? "These results follow all your answers." : about.advice),
      above,
      !running && element("ul", "downloads", files.toSorted(([a], [b]) => place(a) - place(b)).map(file)),
      below,
      soft(reruns && !running && !inApp && about.advice),
    ],
    actions: reruns && button("Apply the answers", () => apply(), { key: "a", className: "same", disabled: running }),
    shown() {
      if (isWanted && run?.state === "done") download(WORKBOOK);
      isWanted &&= running;
    },
  };
}
