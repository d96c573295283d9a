// What the result shows at a glance, and the bank accounts that deserve a look.

import { verdict } from "./accuracy.js";
import { amounts, clusterTable, named, rankedRequest, rankingChoice } from "./clusters.js";
import { counted, element, link, pager, request, soft, table, text } from "./page.js";

const SHARED_TITLE = "Unrelated companies that share a bank account";
const SHARED_NOTE = "A factoring company can explain this. So can a duplicate under another name, or fraud.";

function accountTable(lines, { money }) {
  const rows = lines.flatMap(({ account, holders, total }) => [
    ...holders.map((holder, at) => [!at && element("b", "", account), named(holder), text(holder.place), amounts(holder)]),
    ...(total > holders.length ? [["", soft(`and ${total - holders.length} more`)]] : []),
  ]);
  const made = table(["account", "company", "place", `#${money}`], rows.map((row) => [...row, "", ""].slice(0, 4)));
  made.classList.add("accounts");
  return made;
}

export async function findings() {
  const [{ about, title, figures, ranking, companies, groups, accounts }, audit] = await Promise.all([rankedRequest("findings", {}), request("accuracy", {})]);
  const part = (heading, { lines, total }, all, ...content) =>
    lines.length > 0 && [element("div", "bar part", element("h2", "", heading), total > lines.length && link(about.kind === "link" ? "All →" : `All ${total.toLocaleString("en")} →`, ...all)), content];
  const figure = ([value, words]) => element("div", "", element("b", "", value), words);
  return {
    about,
    body: [
      element("div", "bar", element("h1", "lead", title), rankingChoice(ranking)),
      element("div", "figures", figures.map(figure)),
      about.open > 0 && element("p", "", `${counted(about.open, "doubtful pair is", "doubtful pairs are")} kept apart until you decide. `, link("Go to the queue →", "queue")),
      accounts.total > 0 && element("p", "", `${counted(accounts.total, "bank account is", "bank accounts are")} shared by unrelated companies. `, link("See which →", "accounts")),
      about.kind !== "store" && audit.current && audit.findings.length > 0 && verdict(audit),
      part(about.kind === "link" ? "The largest references" : "The largest companies", companies, ["search"], clusterTable(companies.lines.map((line) => ({ ...line, tag: line.tag !== "reference" && line.tag })), ranking)),
      part("The largest groups", groups, ["search", { grain: "group" }], soft("Companies of one corporate family. They are added up here, and never merged."), clusterTable(groups.lines, ranking)),
      part(SHARED_TITLE, accounts, ["accounts"], soft(SHARED_NOTE), accountTable(accounts.lines, ranking)),
    ],
  };
}

export async function accounts({ page = 0 }) {
  const reply = await rankedRequest("accounts", { page: Number(page) });
  const head = element("div", "bar", element("h1", "", SHARED_TITLE), rankingChoice(reply.ranking));
  return { about: reply.about, body: [head, soft(SHARED_NOTE), accountTable(reply.lines, reply.ranking), pager(reply)] };
}
