// The screens of a job that is running, and of one that has finished.

import { assistant } from "./assistant.js";
import { PURPOSES, act, action, command, openResults, send } from "./forms.js";
import { addressOf, counted, element, request, save } from "./page/page.js";
import { deleteButton } from "./setup.js";

const filesOf = (job) => element("p", "soft", `${PURPOSES[job.purpose][0]} · ${job.uploads.map((own) => own.given).join(", ")}`);
const duration = (seconds) => (seconds < 60 ? `${seconds} s` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`);

export function running(job) {
  const { steps, at, percent, seconds, compiling } = job.progress;
  const step = (text, own) =>
    element("li", { className: own < at ? "past" : "", ariaCurrent: own === at ? "step" : null }, text, own === at && percent !== null && ` (${percent}%)`);
  const share = steps.length > 1 ? { max: steps.length, value: at + (percent ?? 0) / 100 } : {};
  return {
    key: `running ${job.number}`,
    title: `Job ${job.number}`,
    focus: "heading",
    again: true,
    status: "You can close this tab. The job goes on, and All jobs will list it.",
    body: element(
      "section",
      "panel",
      element("h1", { id: "heading", tabIndex: -1 }, "Running"),
      filesOf(job),
      element("progress", { ariaLabel: "Progress", ...share }),
      element("ol", "steps", steps.map(step)),
      element("p", "soft", `${duration(seconds)} so far.`, compiling && " The first run on a computer takes longer."),
    ),
    actions: action("stop", "Stop", () => send("stop", { number: job.number })),
  };
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

function added({ source, rows, repeat, new: fresh, edited, restored, retired, founded, merged, quarantined, questioned, erased }) {
  const figures = {
    "New rows": fresh,
    "New companies": founded,
    "Joined a company": sum(Object.values(merged)),
    Edited: edited,
    Retired: retired,
    ...(restored && { "Came back": restored }),
    ...(erased && { "Erased, so left out": erased }),
    "Waiting for you": quarantined + questioned,
  };
  const figure = ([text, number]) => element("li", "", element("b", "", number.toLocaleString("en")), " ", text);
  return [
    element("h2", "", `${counted(rows, "row")} of the source “${source}”`),
    repeat ? element("p", "", "The store had just these rows already, so nothing was added.") : element("ul", "figures", Object.entries(figures).map(figure)),
  ];
}

// A folder's figures change with each answer, so they stand only on the page of its results.
export function finished(job) {
  const { number, summaries } = job;
  const isStore = job.purpose === "store";
  const notes = summaries.flatMap((summary) => summary.notes);
  const runs = summaries.filter((summary) => !summary.repeat).map((summary) => summary.run);
  const changes = () => act(async () => save(await request("download", { number }), "changes.csv"));
  return {
    key: `finished ${number}`,
    title: `Job ${number}`,
    focus: "open",
    status: `It is all saved in ${job.folder}`,
    body: [
      element(
        "section",
        "panel",
        element("h1", "", isStore ? `Added to the store “${job.store}”` : "The results are ready"),
        filesOf(job),
        isStore ? summaries.map(added) : element("p", "", "Open them to read the findings, mend what is wrong, and download the workbook."),
        isStore && runs.length > 0 && runs[0] > 1 && element("p", "fields", action("see", "See what changed", () => openResults(number, "changes")), action("changes", "Download the changed rows", changes)),
        notes.length > 0 && [element("h2", "", "Worth knowing"), element("ul", "notes", notes.map((text) => element("li", "", text)))],
      ),
      assistant(job),
      command(job),
    ],
    actions: [
      action("open", "Open the results", () => openResults(number), "primary"),
      !isStore && action("change", "Change and run again", () => (location.hash = addressOf("job", { number, change: 1 }))),
      deleteButton(job),
    ],
  };
}
