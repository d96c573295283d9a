"""Keeps a store true to its master list and to its columns of ids, where that concerns rows that were placed before."""

from collections.abc import Callable, Collection, Mapping
from itertools import count

import numpy as np
import pyarrow as pa

from samefirm.arrays.components import DisjointSets
from samefirm.judge import Rule
from samefirm.results.bad_ids import bad_ids_table
from samefirm.store.choices import MASTER, master_companies, runs_with_ids
from samefirm.store.database import AMONG, Database, column, many, numbers, remembered
from samefirm.store.engine import Engine, Indexed, given_facts
from samefirm.store.ids import company_of
from samefirm.store.log import COMPANY, Command, Entry, next_number, touching
from samefirm.store.neighbourhood import without_master
from samefirm.store.placement import place
from samefirm.store.queue import HELD_ROWS
from samefirm.store.replay import advance, log_departures
from samefirm.store.sightings import current_sightings, read_rows

_OTHER_ID = "the row gives another id in the master list"


def follow_master(command: Command, engine: Engine, changed: Collection[int]) -> None:
    """Place again the stored rows that a change to the master list bears on. `changed` rows of it are new or edited."""
    db, parted = command.db, _part_masters(command)
    indexed = engine.indexed(db, writing=True)
    given, is_changed = given_facts(db, indexed), np.isin(indexed.rows, list(changed))
    assert given
    links = given.links(without_master(db, indexed, given.others), indexed.matcher)
    links = links.take(links.is_match | is_changed[links.left])  # The other doubts were raised before.
    named, matches = given.named.take(is_changed[given.named.left]), links.take(links.is_match)
    master_of = dict(zip(indexed.rows[matches.right].tolist(), matches.left.tolist(), strict=True))
    parted += _part_by_links(command, master_of, indexed.rows[matches.right[is_changed[matches.left]]].tolist())
    strays = _astray(db, indexed.rows[named.left].tolist(), indexed.rows[named.right].tolist())
    company = company_of(db, strays)
    taken = master_companies(db, company.values())
    _expel(command, [row for row in strays if company[row] in taken], Rule.MASTER_ID, _OTHER_ID)
    _place_again(command, engine, {*parted, *strays, *indexed.rows[links.right].tolist()})


def follow_ids(command: Command, engine: Engine, rows: Collection[int]) -> None:
    """Place again the rows whose `master_id` or `parent` was edited. One that names another company leaves its own."""
    indexed = engine.indexed(command.db, writing=True)
    if given := given_facts(command.db, indexed):
        named = given.named.take(np.isin(indexed.rows[given.named.right], list(rows)))
        strays = _astray(command.db, indexed.rows[named.left].tolist(), indexed.rows[named.right].tolist())
        _expel(command, strays, Rule.MASTER_ID, _OTHER_ID)
        _place_again(command, engine, rows)


def keep_masters_apart(command: Command, engine: Callable[[], Engine]) -> None:
    """Part any master rows that have come into one company, as when an undo brings one back."""
    if remembered(command.db, "master") and (parted := _part_masters(command)):
        _place_again(command, engine(), parted)


def bad_ids(db: Database, indexed: Callable[[], Indexed]) -> pa.Table | None:
    """List the active rows' bad ids, or return None if no file had a column of ids."""
    if not (runs_with_ids(db) and (given := given_facts(db, whole := indexed()))):
        return None
    is_active = np.isin(whole.rows, numbers(db, "SELECT row FROM active")[0])
    bad = [own if own.others is not None else own._replace(rows=own.rows[is_active[own.rows]]) for own in given.bad_ids]
    return bad_ids_table(bad, lambda at: read_rows(db, current_sightings(db, whole.rows[at].tolist())))


def _astray(db: Database, masters: list[int], rows: list[int]) -> list[int]:
    company = company_of(db, masters + rows)
    return [row for master, row in zip(masters, rows, strict=True) if company[master] != company[row]]


def _part_masters(command: Command) -> list[int]:
    """Leave each company with its first master id alone, and return the rows that had to go."""
    query = f"""
        SELECT row, company, iif(source = {MASTER}, source_id, NULL) FROM active CROSS JOIN rows ON id = row
        WHERE company IN (
            SELECT company FROM rows CROSS JOIN active ON row = id WHERE source = {MASTER}
            GROUP BY company HAVING min(source_id) != max(source_id))
        ORDER BY source != {MASTER}, rank, row"""
    members = command.db.execute(query).fetchall()
    ids = {row: id for row, _, id in members if id is not None}
    return _part(command, {row: company for row, company, _ in members}, ids, ids, Rule.TWO_MASTERS)


def _part_by_links(command: Command, master_of: Mapping[int, int], rows: Collection[int]) -> list[int]:
    """Part these rows' companies where only some of a company's rows are linked to one master row."""
    query = f"""
        SELECT row, company FROM active WHERE company IN (SELECT company FROM members WHERE row {AMONG})
        ORDER BY rank, row"""
    return _part(command, dict(command.db.execute(query, (many(rows),))), master_of, {}, Rule.NOT_LINKED)


def _part(
    command: Command, company: Mapping[int, int], side: Mapping[int, object], ids: Mapping[int, str], rule: Rule
) -> list[int]:
    """Take out the rows that are not on the `side` of their company's first row, and return them.

    A ledger's ids and people's answers then join them again, except where that would join two master `ids`.
    """
    first = {own: row for row, own in reversed(list(company.items()))}
    leaving = [row for row, own in company.items() if side.get(row) != side.get(first[own])]
    joined, again = DisjointSets(), []
    for row in (staying := company.keys() - leaving):
        joined.join(row, first[company[row]])
    for entry in touching(command.db, leaving):
        is_firm = entry.action == "same" or (entry.action, entry.rule) == ("merge", Rule.ID.label)
        if is_firm and entry.grain <= COMPANY and company.get(entry.ends[0], 0) == company.get(entry.ends[1]):
            # Of two sets, the one with a master id, or else with the company's first row, keeps its id.
            left, right = sorted(entry.ends, key=lambda end: (joined.find(end) in ids, joined.find(end) in staying))
            if (id := ids.get(joined.find(left))) is None or id == ids[joined.find(right)]:
                joined.join(left, right)
                again.append(entry._replace(left=left, right=right, target=None))
    _expel(command, leaving, rule, rule.words)
    advance(command.db, command.add(again))
    return leaving


def _expel(command: Command, rows: list[int], rule: Rule, reason: str) -> None:
    numbers = count(next_number(command.db))
    entries = [Entry("expel", row, row, subject=next(numbers), rule=rule.label, reason=reason) for row in rows]
    log_departures(command, entries)


def _place_again(command: Command, engine: Engine, rows: Collection[int]) -> None:
    query = f"SELECT row FROM active WHERE row {AMONG} AND row NOT IN {HELD_ROWS} ORDER BY row"
    if found := column(command.db, query, many(rows)):
        place(command, engine, found, settled=found)
