// Tables of companies and groups, and the choice of what ranks them.

import { element, keep, link, page, request, soft, tab, table, tag, text } from "./page.js";

export const rankedRequest = (name, body) => request(name, { ...body, ...tab.ranking });
export const named = (line) => [link(text(line.name), line.grain, { id: line.row }), tag(line.tag)];
export const amounts = (line) => line.amounts.map((amount) => element("div", "", amount));

export function rankingChoice({ money, columns, currency, currencies }) {
  function choice(label, options, value, chosen) {
    const option = ([own, words]) => element("option", { value: own, selected: String(own) === String(value) }, words);
    const select = element("select", { id: label.replace(" ", "-") }, options.map(option));
    select.onchange = async () => {
      tab.ranking = chosen(select.value);
      keep();
      await page.draw();
      document.getElementById(select.id)?.focus();
    };
    return element("label", "soft", `${label} `, select);
  }
  return [
    columns.length > 0 && choice("Rank by", [["", "number of rows"], ...columns.map((column) => [column, column])], money, (column) => ({ money: column })),
    currencies.length > 1 && choice("in", [...currencies.entries()], currency, (at) => ({ money, currency: Number(at) })),
  ];
}

export function clusterTable(lines, { money }, action = () => null) {
  const isGroups = lines[0]?.grain === "group";
  const members = ({ members = [], more }) => [members.map((name) => element("div", "hanging", text(name))), more > 0 && soft(`and ${more.toLocaleString("en")} more`)];
  const row = (line) => [
    [element("div", "name", named(line)), soft(text(!isGroups && line.place))],
    members(line),
    line.reasons?.map((reason) => soft(reason)),
    line.size,
    amounts(line),
    action(line),
  ];
  const made = table(["", isGroups ? "companies" : "listed as", "why", "#size", `#${money}`, "#"], lines.map(row));
  made.classList.add("clusters");
  return made;
}
