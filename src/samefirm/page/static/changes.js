// What one file changed in a store.

import { element, go, link, pager, request, rowId, soft, table, tag, text } from "./page.js";
import { marks } from "./pairs.js";

export async function changes({ run = 0, kind = "", page = 0 }) {
  const reply = await request("changes", { run: Number(run), kind, page: Number(page) });
  const option = ({ id, source, file, time }) => element("option", { value: id, selected: id === reply.run }, `${file.split(/[\\/]/).at(-1)} · ${source} · ${time.slice(0, 10)} (run ${id})`);
  const runs = element("select", { ariaLabel: "File", onchange: () => go("changes", { run: runs.value }) }, reply.runs.map(option));
  const figure = ([name, count]) => Object.assign(link([element("b", "", count.toLocaleString("en")), name], "changes", { run: reply.run, kind: name }), { ariaCurrent: name === reply.kind ? "page" : null });
  const value = (pieces) => (pieces[0]?.[0] ? text(marks(pieces)) : "(blank)");
  const edit = ({ column, cells: [was, now] }) => element("div", "", element("span", "soft", `${column} `), value(was), " → ", value(now));
  const row = (line) => [[element("div", "name", text(line.name), tag(line.tag)), soft(rowId(line))], line.edits ? line.edits.map(edit) : text(line.place), link(text(line.company_name), "company", { id: line.row })];
  return {
    about: reply.about,
    body: [
      element("div", "bar", element("h1", "", "What this file changed"), runs),
      element("div", "figures", reply.kinds.map(figure)),
      reply.total ? table(["", reply.kind === "edited" ? "edits" : "place", "company"], reply.lines.map(row)) : element("p", "empty", "There are none."),
      pager(reply),
    ],
  };
}
