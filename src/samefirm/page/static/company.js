// One company or group, and the ways to mend it: split, join, move and rename.

import { amounts, named, rankedRequest } from "./clusters.js";
import { correctionList } from "./lists.js";
import { act, addressOf, ask, button, change, counted, element, go, here, keep, link, pager, rowId, soft, tab, table, tag, text } from "./page.js";
import { judged } from "./pairs.js";

const MAIN_COLUMNS = 4;

export const company = (query) => cluster("company", query);
export const group = (query) => cluster("group", query);

// The evidence gets columns of its own, and the other cells of a row fold out.
function rowTable(rows, label, money) {
  const filled = rows.flatMap(({ cells }) => cells.filter(([, , evidence]) => evidence).map(([column]) => column));
  const main = [...new Set(filled)].filter((column) => !["address", "city", "region", "postcode", "country", "website"].includes(column)).slice(1, MAIN_COLUMNS);
  function line(row) {
    const texts = new Map(row.cells);
    const cell = ([column, words]) => element("div", "", element("span", "soft", `${column} `), text(words));
    const all = element("details", "", element("summary", "soft", rowId(row)), row.cells.map(cell));
    return [[label(row, [text(row.name), tag(row.tag)]), all], text(row.place), ...main.map((column) => text(texts.get(column))), amounts(row)];
  }
  return table(["", "place", ...main, `#${money}`], rows.map(line));
}

async function cluster(grain, { id = "", page = 0 }) {
  const reply = await rankedRequest("cluster", { id, grain, page: Number(page) });
  const { about, head, group, alone, members, total, joins, corrections, listings, ranking } = reply;
  const isLink = about.kind === "link";
  const self = { grain, id: head.row, state: head.state };
  const some = (count) => (grain === "group" ? counted(count, "company", "companies") : counted(count, isLink ? "record" : "row"));

  // Ticks last from one page of the members to the next, and no longer than the cluster stays as it is.
  if (tab.ticks?.of !== grain + head.state) tab.ticks = { of: grain + head.state, rows: [] };
  const { ticks } = tab;
  function label(member, content) {
    if (total === 1 || member.tag === "reference") return element("div", "name", content);
    const tick = element("input", { type: "checkbox", checked: ticks.rows.includes(member.row), ariaLabel: grain === "group" ? member.name : `${member.source} ${member.id}` });
    tick.onchange = () => {
      ticks.rows = tick.checked ? [...ticks.rows, member.row] : ticks.rows.filter((row) => row !== member.row);
      for (const one of ofTicked) one.disabled = !ticks.rows.length;
    };
    return element("label", "name", tick, element("span", "", content));
  }
  const pick = (target, what, moving) => go("search", { grain: target.grain, text: head.name.split(" ").find((word) => word.length > 3), from: target.row, state: target.state, members: moving?.join(), what });
  async function split() {
    await change("correct", { ...self, members: ticks.rows }, `Split ${some(ticks.rows.length)} from ${head.name}`);
    const staying = members.find(({ row }) => !ticks.rows.includes(row));
    if (staying) keep(addressOf(grain, { id: staying.row }));
    ticks.rows = [];
  }
  async function rename() {
    const name = await ask(`What should ${head.name} be called in the results?`, "Rename", element("input", { value: head.name, ariaLabel: "New name", maxLength: 200 }));
    if (name !== null) await change("rename", { ...self, name }, `Renamed ${head.name} to ${name}`);
  }
  const leave = () => change("correct", { grain: "group", id: group.row, state: group.state, members: [head.row] }, `Took ${head.name} out of its group`);
  const ofTicked = [
    button("Split off ticked", () => act(split), { key: "x", className: "different", disabled: !ticks.rows.length }),
    button("Move ticked to…", () => pick(head, some(ticks.rows.length), ticks.rows), { key: "m", disabled: !ticks.rows.length }),
  ];

  const side = (row) => [text(row.name), tag(row.tag), soft(rowId(row))];
  const joinLine = (pair) => [side(pair.left), side(pair.right), [pair.same ? ["answered same", soft(pair.note)] : judged(pair), pair.same === false && tag("split")]];
  const listing = ({ title, header, rows }) => rows.length > 0 && [element("h2", "", title), table(header, rows)];
  const companyLine = (line) => [label(line, named(line)), text(line.place), line.size, amounts(line)];
  const small = (words, action, key) => button(words, action, { key, className: "small" });
  return {
    about,
    body: [
      element("div", "bar", element("h1", "lead", text(head.name), tag(head.tag)), head.tag !== "no match" && small("Rename", () => act(rename), "r")),
      soft([grain === "group" ? "Group" : !isLink && "Company", head.code, head.size, ...head.amounts.map((amount) => `${ranking.money} ${amount}`)].filter(Boolean).join(" · ")),
      group &&
        element(
          "div",
          "bar family",
          element("span", "", alone ? "In no group with other companies" : ["In the group ", link(text(group.name), "group", { id: group.row }), `, of ${group.size}`]),
          !alone && small("Take out of the group", () => act(leave), "o"),
          small("Move to a group…", () => pick(group, head.name, [head.row]), "g"),
        ),
      corrections.length > 0 && [element("h2", "", "Your corrections"), correctionList(corrections)],
      element("h2", "", grain === "group" ? "Companies" : "Rows"),
      grain === "group" ? table(["", "place", "#size", `#${ranking.money}`], members.map(companyLine)) : rowTable(members, label, ranking.money),
      pager(reply),
      listing({ title: "Why they are together", header: ["", "with", "why"], rows: joins.map(joinLine) }),
      soft(reply.all_joins > joins.length && `These are the weakest ${joins.length} of ${reply.all_joins.toLocaleString("en")}.`),
      listings.map(listing),
    ],
    actions: [total > 1 && ofTicked, button("Join with…", () => pick(head, head.name), { key: "j", className: "same" })],
    // A store's company may lose its id in a join, and a row never loses its key.
    shown: () => id.startsWith("C") && keep(addressOf(grain, { ...here().query, id: head.row })),
  };
}
