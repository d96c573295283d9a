"""Brings a store of an earlier format to the present one, within the transaction that it is given."""

import json
from collections import Counter
from itertools import repeat

from samefirm.config.settings import CURRENCY
from samefirm.store import versions
from samefirm.store.database import Database, columns, insert, lay_out, numbers, overwrite
from samefirm.store.log import COMPANY, SITE
from samefirm.store.notations import FileNotation
from samefirm.store.replay import derive_all
from samefirm.store.runs import numbered_in
from samefirm.store.sightings import Cells, as_table, lasting_hashes, read_cells, to_json
from samefirm.tables.headers import meanings_of
from samefirm.tables.roles import assign_roles

_KEPT = ("log", "runs", "sightings", "appearances", "meta")
_WITHOUT_POSTINGS = """
    DROP TABLE records; DROP TABLE segments; DROP TABLE keys; DROP INDEX members_record;
    ALTER TABLE members DROP COLUMN record; ALTER TABLE members DROP COLUMN marks;
    CREATE INDEX log_group_doubts ON entries (id) WHERE action = 'doubt' AND grain = 2;
    CREATE INDEX log_names ON entries (id) WHERE action = 'rename';
    CREATE INDEX members_changed ON members (row) WHERE sighting != row OR state != 'active';
    CREATE TABLE normalized (id INTEGER PRIMARY KEY, version TEXT NOT NULL, content BLOB NOT NULL)"""


def from_format_2(db: Database) -> None:
    """Upgrade format 2.

    Each run keeps the effect that it had, so a ledger's lines that a later file replaced stay retired.
    """
    db.execute("ALTER TABLE runs ADD COLUMN replaces_lines INTEGER NOT NULL DEFAULT 0")
    overwrite(db, "runs", "replaces_lines = 1", db.execute("SELECT id FROM runs").fetchall())
    db.execute("ALTER TABLE appearances ADD COLUMN decimal_marks TEXT NOT NULL DEFAULT '{}'")
    _describe_money(db)
    for statement in _WITHOUT_POSTINGS.split(";"):
        db.execute(statement)
    db.execute("PRAGMA user_version = 3")


def _describe_money(db: Database) -> None:
    """Give each run the decimal marks and the currency column that an ingest would now find in its file."""
    query = "SELECT id, headers, roles FROM runs WHERE id IN (SELECT run FROM sightings)"
    for run, headers, before in db.execute(query).fetchall():
        notation, roles = FileNotation(), json.loads(before)
        for part in read_cells(db, versions.sightings_of(db, run)):
            notation.add(part.cells)
        overwrite(db, "appearances", "decimal_marks = ?", [(notation.as_json(), run)])
        meanings = meanings_of([header for header in json.loads(headers) if [header] not in roles.values()])
        if found := assign_roles("", meanings, {"name": []}).get(CURRENCY):
            after = to_json(roles | {CURRENCY: found})
            overwrite(db, "runs", "roles = ?", [(after, run)])
            # A digest covers the roles, and must be the one that the same file would now give.
            old, new = lasting_hashes([to_json(roles), after]).tolist()
            digests = db.execute("SELECT digest, id FROM sightings WHERE run = ? AND cells NOTNULL", (run,)).fetchall()
            overwrite(db, "sightings", "digest = ?", [(digest ^ old ^ new, id) for digest, id in digests])


def from_format_1(db: Database) -> None:
    """Upgrade format 1.

    Format 1 took an edited row for a stranger, and its log names sightings. So each sighting becomes a row.

    Every id and every entry then means what it meant, and of the rows that share an id only the latest is active.
    """
    query = "SELECT type, name FROM sqlite_schema WHERE sql NOTNULL AND name NOT LIKE 'sqlite%' ORDER BY type = 'table'"
    for kind, name in db.execute(query).fetchall():
        keep = kind == "table" and name in _KEPT
        db.execute(f"ALTER TABLE {name} RENAME TO old_{name}" if keep else f'DROP {kind} "{name}"')
    lay_out(db)
    db.execute("INSERT INTO reasons (text) SELECT DISTINCT reason FROM old_log WHERE reason != ''")
    db.execute(f"""
        INSERT INTO entries SELECT id, cause, iif(cause, NULL, time), iif(cause, NULL, who), action,
            left_sighting, right_sighting, iif(same_site, {SITE}, {COMPANY}), held, rule, score,
            (SELECT id FROM reasons WHERE text = reason), target FROM old_log""")
    db.execute("INSERT INTO meta SELECT * FROM old_meta WHERE name = 'rules'")
    db.execute("INSERT INTO meta SELECT 'changes since', max(id) FROM old_runs")
    db.execute("CREATE INDEX old_sightings_run ON old_sightings (run)")
    found: list[tuple[int, str, str, str, int]] = []
    for run, entry, source, file, roles in db.execute("SELECT id, entry, source, file, roles FROM old_runs").fetchall():
        ids, source_ids, names, raw = columns(
            db, "SELECT id, source_id, name, raw FROM old_sightings WHERE run = ?", run
        )
        headers, lines = list(json.loads(raw[0])) if raw else [], [list(json.loads(text).values()) for text in raw]
        db.execute(
            "INSERT INTO runs (id, entry, source, file, headers, roles, snapshot, replaces_lines) "
            "VALUES (?, ?, ?, ?, ?, ?, 0, 1)",
            (run, entry, source, file, to_json(headers), roles),
        )
        (held,) = numbers(db, "SELECT sighting FROM old_appearances WHERE run = ?", run)
        db.execute("INSERT INTO appearances (run, sightings) VALUES (?, ?)", (run, versions.packed(held)))
        if ids:
            cells = Cells(source, as_table(headers, lines), json.loads(roles))
            identities, digests = cells.identify()
            insert(db, "sightings", ids, ids, repeat(run), digests, names, map(to_json, lines))
            prefix = "" if "id" in cells.roles else numbered_in(run)
            found += zip(ids, repeat(source), repeat(prefix), source_ids, identities.tolist())
    _add_rows(db, found)
    for name in _KEPT:
        db.execute(f"DROP TABLE old_{name}")
    _describe_money(db)
    derive_all(db)


def _add_rows(db: Database, found: list[tuple[int, str, str, str, int]]) -> None:
    """Fill the table of rows.

    Those of format 1's crosswalk keep their ids, and are the ones that later files are compared with.
    """
    query = """
        SELECT sighting, source_id, max(run) FROM old_appearances JOIN live_runs ON id = run
        GROUP BY source, source_id ORDER BY 3"""
    listed = {sighting: source_id for sighting, source_id, _ in db.execute(query)}
    copies: Counter[int] = Counter()
    rows = []
    for id, source, prefix, source_id, identity in sorted(found, key=lambda row: (row[0] not in listed, row[0])):
        rows.append((id, source, listed.get(id, prefix + source_id), identity, copies[identity]))
        copies[identity] += 1
    db.executemany("INSERT INTO rows VALUES (?, ?, ?, ?, ?)", sorted(rows))
