"""Writes a store as the files of `dedupe`, with contacts and provenance."""

import json
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.answers.renames import GivenName
from samefirm.arrays.keys import taken
from samefirm.arrays.memory import give_back_memory
from samefirm.config import GRAINS, Config, load_config
from samefirm.judge import Edges, Rule
from samefirm.report.text import aligned
from samefirm.results.bad_ids import BAD_IDS, bad_ids_notes
from samefirm.results.cluster_summary import DedupeResult
from samefirm.results.clustered import Clustered, ClusterResults
from samefirm.results.deferred import Deferred
from samefirm.results.group_reasons import GroupTies
from samefirm.results.lists import GivenList, columns_of, joined
from samefirm.results.output import CLUSTER_TABLES, RESULT_FILES, WORK_FILES, Output, Pieces, Tables
from samefirm.results.phrases import next_steps
from samefirm.store import changes, ids
from samefirm.store.companies import Members, provenance, source_counts
from samefirm.store.contacts import merge_contacts
from samefirm.store.database import AMONG, Database, Longs, columns, many, remembered
from samefirm.store.engine import Engine
from samefirm.store.log import COMPANY, GROUP, JOINS
from samefirm.store.master import bad_ids
from samefirm.store.names import given_names
from samefirm.store.notations import decimal_marks
from samefirm.store.pairs import shown_row
from samefirm.store.queue import QUESTIONS
from samefirm.store.sightings import Cells, SameLayout, as_table, dates_of, positions_of, read_cells, stacked
from samefirm.tables import spill
from samefirm.tables.roles import chain_roles
from samefirm.tables.sources import check_carry
from samefirm.tables.text import one_chunk, take_from_table
from samefirm.workspace import OutputFolder

_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Exported:
    """The folder, and the number of lines in each of its files."""

    folder: Path
    lines: dict[str, int]
    notes: list[str]

    def __str__(self) -> str:
        files = aligned(("file", "lines"), ((str(self.folder / name), count) for name, count in self.lines.items()))
        return "\n".join([files, *self.notes])


def export(
    db: Database, path: Path, out: Path | str, since: int | None, engine: Engine, options: Mapping[str, Any]
) -> Exported:
    output, more = Output(**{name: value for name, value in options.items() if name != "carry"}), {}
    config = load_config(engine.config, master=remembered(db, "master"), carry=options.get("carry"))
    if config.carry:
        check_carry(config, {own.name: own.table.column_names for own in _empty_lists(db) if own.name == config.master})
    output.check_folder(out)
    some = None
    if since is not None:
        more["changes"], some = changes.since(db, since, engine, output.sum)
    if (bad := bad_ids(db, lambda: engine.indexed(db))) is not None:
        more[BAD_IDS] = bad
    # A database's tables are replaced, so they get every company, also where the files get only some.
    apart = some is not None and bool(output.write_to)
    results, result, tables = _gathered(db, some, replace(output, write_to=None) if apart else output, config, more)
    whole = _gathered(db, None, output, config, more) if apart else None
    result = replace(result, notes=result.notes + (bad_ids_notes(bad) if bad else []))
    decide = shlex.join(["samefirm", "store", "decide", str(path), str(Path(out) / "review.csv")])
    steps = next_steps(path, results.queue.cost, output.xlsx, decide)
    with (
        OutputFolder(out, inputs=[path]) as folder,
        folder.publish([*folder.ours(RESULT_FILES), *WORK_FILES]) as path_of,
    ):
        written = results.write(replace(result, folder=folder.path, steps=steps), path_of, tables)
        if whole:
            output.fill_database(path_of, whole.results.tables(whole.result, whole.more), config.threads)
    return Exported(folder.path, written, result.notes)


class _Gathered(NamedTuple):
    results: ClusterResults
    result: DedupeResult
    more: dict[str, Tables]  # the tables that `dedupe` does not have


def _gathered(
    db: Database, companies: list[int] | None, output: Output, config: Config, more: Mapping[str, Tables]
) -> _Gathered:
    """Make the tables of these companies, or of all."""
    if companies is None:
        members = Members.of(db, "state = 'active'")
    else:
        members = Members.of(db, f"state = 'active' AND company {AMONG}", many(companies))
    # Rows with one layout make one list, and within it they come as they arrived.
    by_row = np.argsort(members.row)
    parts = read_cells(db, members.sighting[by_row], on_disk=len(by_row) > spill.ROWS_IN_MEMORY)
    rank = by_row[positions_of(parts)]
    lists = [as_list(db, part, members.sighting[by_row[part.positions]]) for part in parts] or _empty_lists(db)
    output.check(lists, [*CLUSTER_TABLES, "contacts", "provenance", *more])
    rows = _in_full(parts)
    results = ClusterResults(_clustered(db, taken(members, rank), lists, rows, rank), output, config)

    is_listed = members.held == 0
    listed, order = taken(members, is_listed), np.argsort(rank)[is_listed]
    result = _with_sources(results.result, listed, take_from_table(rows.select(["source"]), order))
    dates, chosen = dates_of(db, listed.sighting), result.companies
    line = pc.index_in(ids.spelt("C", listed.company), one_chunk(chosen["company_id"])).to_numpy()
    give_back_memory()
    # A piece ends where a company does.
    starts = np.unique(listed.company.searchsorted(listed.company[_ROWS_AT_ONCE::_ROWS_AT_ONCE]))
    pieces = [slice(*ends) for ends in pairwise([0, *starts.tolist(), len(order)])]

    def piece(some: slice) -> tuple[Members, pa.Table]:
        return Members._make(own[some] for own in listed), _with_contacts(parts, order[some])

    own: dict[str, Tables] = {
        "contacts": Pieces(lambda some: _contacts(*piece(some)), pieces),
        "provenance": Pieces(
            lambda some: provenance(*piece(some), dates[some], take_from_table(chosen, line[some])), pieces
        ),
    }
    return _Gathered(results, result, {**own, **more})


def _in_full(parts: list[SameLayout]) -> pa.Table:
    """Return the `full_rows` of all parts."""

    def piece(at: int, some: slice) -> pa.Table:
        _, row_ids, cells = parts[at]
        return cells._replace(table=cells.table[some]).in_full().set_column(0, "id", row_ids[some])

    return chain_roles([Cells.nothing().in_full(), *spill.made_in_pieces([len(part.ids) for part in parts], piece)])


def _with_contacts(parts: list[SameLayout], wanted: Longs) -> pa.Table:
    """Return some rows, numbered through all parts, as a role table with their contacts."""
    some, start = [], 0
    for positions, row_ids, cells in parts:
        own = np.flatnonzero((wanted >= start) & (wanted < start + len(positions)))
        table = take_from_table(cells.table.add_column(0, "", row_ids), wanted[own] - start)
        some.append(SameLayout(own, table.column(0), cells._replace(table=table.remove_column(0))))
        start += len(positions)
    return stacked(some, Cells.with_contacts).take(np.argsort(positions_of(some)))


def as_list(db: Database, part: SameLayout, sightings: Longs) -> GivenList:
    _, row_ids, cells = part
    own = GivenList(cells.source, cells.table, cells.company_roles, lambda row: f"the row with the id {row_ids[row]}")
    return own._replace(decimal_marks=decimal_marks(db, sightings))


def _empty_lists(db: Database) -> list[GivenList]:
    """Make lists without rows, so that an empty export still has the columns that its options name."""
    layouts = db.execute("SELECT DISTINCT source, headers, roles FROM runs")
    empty = (Cells(source, as_table(json.loads(headers), []), json.loads(roles)) for source, headers, roles in layouts)
    return [GivenList(own.source, own.table, own.company_roles, str) for own in list(empty) or [Cells.nothing()]]


def _clustered(db: Database, members: Members, lists: list[GivenList], rows: pa.Table, rank: Any) -> Clustered:
    query = """
        SELECT coalesce(nullif(rule, ''), ?), coalesce(score, 1) FROM json_each(?) AS wanted
        CROSS JOIN members ON row = wanted.value LEFT JOIN log ON log.id = entry"""
    rules, scores = [], []
    for rows_at_once in np.split(members.row, range(_ROWS_AT_ONCE, len(members.row), _ROWS_AT_ONCE)):
        rule, score = columns(db, query, Rule.NEW.label, many(rows_at_once))
        rules.append(pa.array(rule, pa.string()))
        scores.append(np.array(score, np.float32))
    doubts, reasons = _doubts(db, members)
    return Clustered(
        *(lists, rows, ids.spelt("S", members.site), ids.spelt("C", members.company), ids.spelt("G", members.group)),
        rule=pa.concat_arrays(rules),
        score=np.concatenate(scores),
        doubts=doubts,
        ties=_ties(db),
        doubt_reasons=reasons,
        precedence=rank,
        strict_precedence=True,
        waiting=members.held > 0,
        held=members.held > 0,
        names=list(_names(db, members)),
    )


def _names(db: Database, members: Members) -> Iterator[GivenName]:
    """Yield each name that a person gave, with a row of its cluster that is not held, if there is one."""
    for grain, clusters in ((COMPANY, members.company), (GROUP, members.group)):
        for number, name in given_names(db, grain).items():
            if len(rows := np.flatnonzero(clusters == number)):
                yield GivenName(int(rows[members.held[rows].argmin()]), GRAINS[grain], name)


def _ties(db: Database) -> GroupTies:
    """Return the joins in force between two companies of one group."""
    query = f"""
        SELECT l.company, r.company, (SELECT name FROM sightings WHERE id = l.sighting),
            (SELECT name FROM sightings WHERE id = r.sighting), iif(action = 'merge', reason, ?)
        FROM live_log AS log CROSS JOIN members AS l ON l.row = left_row CROSS JOIN members AS r ON r.row = right_row
        WHERE grain = {GROUP} AND action IN {JOINS} AND l.grp = r.grp AND l.company != r.company ORDER BY log.id"""
    left, right, *texts = columns(db, query, Rule.DECISION.words)
    ends = (ids.spelt("C", np.array(end, np.int64)) for end in (left, right))
    return GroupTies._make([*ends, *(pa.array(own, pa.string()) for own in texts)])


def _doubts(db: Database, members: Members) -> tuple[Edges, pa.Array]:
    """Return the open questions on these rows. One on a row's own past shows the row twice, and names what it was."""
    query = f"""
        SELECT {shown_row("left_row")}, {shown_row("right_row")}, queue.score, max(grain, {COMPANY}),
            reason || iif(entry IN (SELECT entry FROM queue WHERE held_row),
                ': it was ' || (SELECT name FROM sightings WHERE id = subject), '')
        FROM {QUESTIONS} AS queue CROSS JOIN log ON log.id = entry ORDER BY entry"""
    left, right, score, grain, reasons = columns(db, query)
    rows = pa.array(members.row)
    left, right = (pc.index_in(pa.array(end, pa.int64()), rows).fill_null(-1).to_numpy() for end in (left, right))
    doubts, here = Edges.of(left, right, score, 0, False, Rule.NEW, grain), (left >= 0) & (right >= 0)
    return doubts.take(here), pa.array(reasons, pa.string()).filter(here)


def _with_sources(result: DedupeResult, listed: Members, rows: pa.Table) -> DedupeResult:
    """Count each company's sources."""
    table, counts = result.tables["companies"], source_counts(listed, rows)
    make = table.make if isinstance(table, Deferred) else table.__getitem__
    (companies,) = spill.made_in_pieces([len(table)], lambda _, some: make(some))
    sources = counts["sources"].take(pc.index_in(companies["company_id"], counts["company_id"]))
    given, at = list(columns_of(companies).items()), companies.column_names.index("rows") + 1
    companies = joined(dict(given[:at]), {"sources": sources}, dict(given[at:]))
    return replace(result, tables={**result.tables, "companies": companies})


def _contacts(members: Members, rows: pa.Table) -> pa.Table:
    headers = ("company_id", "name", "title", "email", "other_emails", "phone", "verification", "sources")
    lines = [
        (
            *(ids.company_id(contact.company), contact.name, contact.title),
            *("".join(contact.emails[:1]), "; ".join(contact.emails[1:]), "; ".join(contact.phones)),
            *(contact.verification, "; ".join(contact.sources)),
        )
        for contact in merge_contacts(rows.append_column("company", pa.array(members.company)))
    ]
    return pa.table({name: pa.array([line[at] for line in lines], pa.string()) for at, name in enumerate(headers)})
