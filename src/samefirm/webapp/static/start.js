// The first screen: what to do, the place to drop files, and the earlier jobs.

import { PURPOSES, act, action, fileChooser, goTo, openResults, sizeOf, upload } from "./forms.js";
import { element, link, request } from "./page/page.js";

const STATES = { draft: "Not run yet", running: "Running…", stopped: "Stopped", failed: "Needs a change", done: "Finished", unreadable: "" };
let purpose = "dedupe";

function choice([value, [title, about]]) {
  const input = element("input", { id: `purpose-${value}`, type: "radio", name: "purpose", checked: value === purpose, onchange: () => (purpose = value) });
  return element("label", "purpose", input, element("b", "", title), element("span", "soft", about));
}

function earlier({ number, made = "", purpose, store, state, files }) {
  const what = purpose === "store" && store ? `Add to the store “${store}”` : PURPOSES[purpose]?.[0];
  const names = files.join(", ") || "No files";
  return element(
    "li",
    "",
    element("div", "", purpose ? link(names, "job", { number }) : names, element("div", "soft", [`Job ${number}`, what, made.slice(0, 16)].filter(Boolean).join(" · "))),
    element("span", state === "failed" ? "different" : "soft", STATES[state]),
    state === "done" && Object.assign(action(`open-${number}`, "Results", () => openResults(number)), { ariaLabel: `Results of job ${number}` }),
  );
}

export function start(about) {
  const take = (files) =>
    act(async () => {
      const { number } = await request("create", { purpose });
      const error = await upload(number, files, about).catch((error) => error);
      if (error?.all) await request("delete", { number });
      else goTo(number);
      if (error) throw error;
    });
  const zone = fileChooser(
    "files",
    about.endings,
    take,
    element("b", "", "Drop your files here, or choose them"),
    element("span", "soft", `Excel, CSV (also zipped), Parquet or JSON Lines, up to ${sizeOf(about.most_bytes)} each`),
  );
  return {
    key: "start",
    take,
    again: about.jobs.some((job) => job.state === "running"),
    status: `Your files stay on this computer, in ${about.folder}`,
    body: [
      element(
        "section",
        "panel",
        element("h1", { id: "ask" }, "What would you like to do?"),
        element("div", { className: "purposes", role: "radiogroup", ariaLabel: "What would you like to do?" }, Object.entries(PURPOSES).map(choice)),
        zone,
      ),
      about.jobs.length > 0 && element("section", "panel", element("h2", "", "Earlier jobs"), element("ul", { id: "jobs" }, about.jobs.map(earlier))),
    ],
  };
}
