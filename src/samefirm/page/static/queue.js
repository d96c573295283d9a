// One question at a time: a record and all its candidates. An audit is asked in the same way.

import { act, addressOf, button, counted, element, keep, link, onPhone, request, tab } from "./page.js";
import { judged, names, save } from "./pairs.js";
import { inColumns, inRows } from "./question.js";

const BREAK_SECONDS = 120;
const mostInColumns = () => (onPhone() ? 1 : 2);

export function ask(question, view) {
  const { pairs, asks, unseen } = question;
  const [first] = pairs;
  const shownAt = performance.now();
  const askedAt = { view, at: first.key };
  // Candidates that an answer leaves open are asked next.
  const step = (chosen, action) => () => {
    const next = addressOf(view, { at: pairs.find((pair) => !chosen.includes(pair))?.key });
    act(() => action().finally(() => next === location.hash || keep(next))); // A change of address is slow.
  };
  const answer = (chosen, same, said) =>
    step(chosen, async () => {
      const seconds = (performance.now() - shownAt) / 1000;
      await save(chosen, same, { audit: view === "audit", said, askedAt });
      if (seconds < BREAK_SECONDS) tab.seconds = [...tab.seconds.slice(-29), seconds / chosen.length];
    });
  const skip = step(pairs, async () => {
    const keys = pairs.map(({ key }) => key);
    tab.skipped.push(...keys);
    tab.done.push({ skipped: keys, said: `Skipped: ${names(first)}`, askedAt });
  });
  const single = pairs.length === 1;
  const pick = (pair, at) => !single && button("Same", answer([pair], true), { key: String(at + 1), className: "same" });
  const reason = single ? judged(first) : unseen > 0 && `It has ${counted(unseen, "less likely candidate")} too.`;
  return {
    body: [
      element("h1", "", single ? `Are these ${asks}?` : `Which of these is ${asks} as ${first.left.name}?`),
      (single || reason) && element("p", "soft reason", reason),
      first.grain === "group" && element("p", "soft", "They stay two companies. Same only adds them up under one parent."),
      element("div", { id: "question" }, (pairs.length > mostInColumns() ? inRows : inColumns)(question, pick)),
    ],
    actions: [
      single && button("Same", answer(pairs, true), { key: "s", className: "same" }),
      button(single ? "Different" : "None of these", answer(pairs, false, single ? undefined : `${first.left.name} and all its candidates`), { key: "d", className: "different" }),
      button("Skip", skip, { key: "k" }),
    ],
  };
}

export function finished(open, next) {
  const revisit = async () => {
    tab.skipped = [];
    tab.done = tab.done.filter(({ skipped }) => !skipped);
  };
  return {
    body: element(
      "div",
      "done",
      element("h1", "", open ? `Only ${counted(open, "skipped pair")} left` : "Nothing is left to review"),
      element("p", "soft", next),
      open > 0 && button("Go through the skipped pairs", () => act(revisit)),
    ),
  };
}

export async function queue({ at = "" }) {
  const { question, about } = await request("queue", { skipped: tab.skipped, at });
  const next = about.kind === "dedupe" || about.kind === "link" ? link("Apply the answers, and download the results", "results") : about.advice;
  return { about, ...(question ? ask(question, "queue") : finished(about.open, next)) };
}
