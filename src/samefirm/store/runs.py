"""Takes a file in as a run."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.arrays.memory import collector_paused
from samefirm.errors import SamefirmError
from samefirm.judge import Rule
from samefirm.report.text import counted
from samefirm.results.bad_ids import bad_ids_notes
from samefirm.results.queue import pairs_in_words
from samefirm.store import choices, edits, erasure, ledgers, master, records, search, versions
from samefirm.store.arrivals import Arrival
from samefirm.store.database import AMONG, Database, Longs, column, insert, many, numbers, remembered
from samefirm.store.engine import Engine
from samefirm.store.ids import company_of
from samefirm.store.log import Command, Entry, next_number
from samefirm.store.notations import FileNotation
from samefirm.store.placement import place
from samefirm.store.queue import group_questions, pairs_left, requeue
from samefirm.store.replay import advance, regroup
from samefirm.store.sightings import Cells, current_sightings, to_json
from samefirm.tables import Source
from samefirm.tables.roles import Roles

# A file that retires or replaces more than both of these is more likely cut or wrong than right.
_MOST_SHARE, _MOST_ROWS = 0.2, 20


@dataclass(frozen=True)
class Ingested:
    """This says what an ingest did. `rows` is the sum of `new`, `edited`, `restored`, `erased` and `unchanged`."""

    run: int
    source: str
    rows: int
    new: int = 0
    edited: int = 0  # rows that now have another sighting
    restored: int = 0  # rows that had been retired, or whose run had been undone
    erased: int = 0  # rows that were left out, since they had been erased
    retired: int = 0  # rows that the source no longer has
    repeat: bool = False  # whether `run` is an earlier run of the same rows, and nothing was written
    merged: dict[str, int] = field(default_factory=dict)  # how many new and restored rows each rule put in a company
    founded: int = 0  # how many began a listed company
    quarantined: int = 0  # and how many wait for a decision
    questioned: int = 0  # edited rows that may no longer belong to their company
    pairs_left: int = 0
    group_pairs_left: int = 0  # those of them that are questions on groups
    notes: list[str] = field(default_factory=list)
    parted: int = 0  # earlier rows that the new ones showed not to be of their company

    @property
    def unchanged(self) -> int:
        return self.rows - self.new - self.edited - self.restored - self.erased

    def __str__(self) -> str:
        if self.repeat:
            return f"Nothing added: run {self.run} brought these {counted(self.rows, 'row')} from {self.source}."
        kinds = {"edited": self.edited, "brought back": self.restored, "erased earlier and left out": self.erased}
        others = "".join(f"{count:,} {kind}, " for kind, count in kinds.items() if count)
        outcomes = {f"joined a company by {rule}": count for rule, count in self.merged.items()}
        outcomes |= {"began a company": self.founded, "in quarantine": self.quarantined}
        outcomes |= {"changed so much that you are asked": self.questioned, "retired": self.retired}
        outcomes |= {"of earlier runs left a company that they no longer match": self.parted}
        return "\n".join(
            [
                f"Run {self.run}: {counted(self.rows, 'row')} from {self.source}. "
                f"{counted(self.new, 'new sighting')}, {others}{self.unchanged:,} already known.",
                *(f"{count:>10,}  {outcome}" for outcome, count in outcomes.items() if count),
                *[f"{pairs_in_words(self.pairs_left, self.group_pairs_left)} to review."] * bool(self.pairs_left),
                *self.notes,
            ]
        )


@collector_paused()
def ingest(
    db: Database,
    who: str | None,
    engine: Engine,
    arrival: Arrival,
    snapshot: bool,
    force: bool,
    chosen_master: str | None,
) -> Ingested:
    db.execute("SAVEPOINT run")
    source, roles = arrival.source, arrival.roles
    label = f"{source.reader.label} as {source.name}" if source.path else source.name
    command = Command(db, who, Entry("ingest", reason=label))
    if is_chosen := choices.adopt_master(db, chosen_master, source.name):
        requeue(db, column(db, "SELECT left_company FROM queue"))
    run = _Run(command, engine, source, roles, snapshot)
    arrival.chosen.keep(db, run.id)
    query = "SELECT count(*) FROM rows CROSS JOIN active ON row = id WHERE source = ?"
    (rows_before,) = column(db, query, source.name)
    notation = FileNotation()
    for table in arrival.batches:
        run.add(cells := Cells(source.name, table, roles))
        notation.add(cells)
    arrived = sorted(set(run.to_place).difference(run.placed_before))
    parted = place(command, engine, run.to_place, run.placed_before, arrived=arrived) if run.to_place else []
    held = run.sightings
    if snapshot and not run.rows:
        raise SamefirmError(
            f"{source.reader.label} has no rows, so as a snapshot it would retire all of {source.name}."
        )
    db.execute("INSERT INTO appearances VALUES (?, ?, ?)", (run.id, versions.packed(held), notation.as_json()))
    # Only now, so that a business that comes back under another id has found its company.
    retired = versions.retire(db, run.id)
    if not force:
        _refuse_a_large_loss(command, source, rows_before, len(retired))
        if run.is_ledger and run.new and not snapshot:
            ledgers.refuse_a_doubtful_ledger(db, source, run.new, held)
    versions.update_members(db, retired)
    requeue(db, set(company_of(db, retired).values()))
    has_changed = is_chosen or run.new or run.edited or run.restored or retired
    if is_chosen:
        master.follow_master(command, engine, column(db, f"SELECT row FROM active WHERE {choices.IS_MASTER}"))
    elif run.is_master and has_changed:
        master.follow_master(command, engine, run.to_place)
    if run.with_other_ids:
        master.follow_ids(command, engine, run.with_other_ids)
    if not has_changed and (earlier := _run_like(db, run.id)):
        db.execute("ROLLBACK TO run")
        arrival.chosen.keep(db, earlier)
        return Ingested(
            earlier, source.name, run.rows, erased=run.rows - len(held), repeat=True, pairs_left=pairs_left(db)
        )
    query = f"""
        SELECT iif(held, '', coalesce(rule, 'new')), count(*) FROM members LEFT JOIN log ON log.id = entry
        WHERE row {AMONG} GROUP BY 1 ORDER BY 2 DESC"""
    asked = "SELECT count(*) FROM queue CROSS JOIN log ON id = entry WHERE entry > ? AND action = 'changed'"
    merged = Counter(dict(db.execute(query, (many(run.restored + run.new),))))
    return Ingested(
        *(
            run.id,
            source.name,
            run.rows,
            len(run.new),
            run.edited,
            len(run.restored),
            run.rows - len(held),
            len(retired),
        ),
        founded=merged.pop("new", 0),
        quarantined=merged.pop("", 0),
        merged=dict(merged),
        questioned=column(db, asked, command.id)[0],
        parted=len(parted),
        pairs_left=(on_groups := len(group_questions(db))) + column(db, "SELECT count(*) FROM queue")[0],
        group_pairs_left=on_groups,
        notes=source.notes() + _notes_on_ids(command, engine, source.name),
    )


def _notes_on_ids(command: Command, engine: Engine, source: str) -> list[str]:
    """Tell of the source's bad ids, and of the master rows that had been merged."""
    query = "SELECT count(*) FROM log WHERE id > ? AND rule = ?"
    (parted,) = column(command.db, query, command.id, Rule.TWO_MASTERS.label)
    notes = [f"{counted(parted, 'row')} left a company with several master rows, and were placed again."] * bool(parted)
    bad = master.bad_ids(command.db, lambda: engine.indexed(command.db, writing=True))
    return notes + (bad_ids_notes(bad.filter(pc.equal(bad["source"], source))) if bad else [])


def _refuse_a_large_loss(command: Command, source: Source, rows_before: int, retired: int) -> None:
    query = "SELECT count(*) FROM log WHERE id > ? AND reason = ?"
    (replaced,) = column(command.db, query, command.id, edits.ANOTHER_BUSINESS)
    if retired + replaced > max(_MOST_ROWS, _MOST_SHARE * rows_before):
        effects = [f"retire {retired:,}"] * bool(retired)
        effects += [f"give the ids of {replaced:,} to other businesses"] * bool(replaced)
        raise SamefirmError(
            f"Of the {counted(rows_before, 'row')} of {source.name}, {source.reader.label} would "
            f"{' and '.join(effects)}. Nothing was changed. Check that the file is whole, that it is of this source, "
            "and that its ids stand beside the right rows. If so, add --force, or force=True in Python."
        )


def _run_like(db: Database, run: int) -> int | None:
    """Return the latest earlier run with just these sightings."""
    query = """
        SELECT max(old.id) FROM live_runs AS old, runs AS new WHERE new.id = ? AND old.id < new.id
        AND old.source = new.source AND old.snapshot >= new.snapshot
        AND (SELECT sightings FROM appearances WHERE run = old.id)
            = (SELECT sightings FROM appearances WHERE run = new.id)"""
    return column(db, query, run)[0]


class _Run:
    """A run while its rows arrive, batch by batch."""

    def __init__(self, command: Command, engine: Engine, source: Source, roles: Roles, snapshot: bool) -> None:
        self.command, self.engine, self.db = command, engine, command.db
        is_first = not column(self.db, "SELECT 1 FROM runs WHERE source = ?", source.name)
        (self.id,) = column(self.db, "SELECT count(*) + 1 FROM runs")
        line = self.id, command.id, source.name, source.reader.label, to_json(source.headers), to_json(roles), snapshot
        query = "INSERT INTO runs (id, entry, source, file, headers, roles, snapshot) VALUES (?, ?, ?, ?, ?, ?, ?)"
        self.db.execute(query, line)
        self.snapshot, self.is_ledger = snapshot, ledgers.is_ledger(self.db, source.name)
        self.is_master = source.name == remembered(self.db, "master")
        self.sightings = np.zeros(0, np.int64)  # of the rows so far
        self.id_prefix = "" if is_first else numbered_in(self.id)
        self.rows = self.edited = 0
        self.new: list[int] = []
        self.restored: list[int] = []
        self.to_place: list[int] = []
        self.placed_before: list[int] = []  # those of them that were edited or retired
        self.with_other_ids: list[int] = []  # the rows whose `master_id` or `parent` was edited
        self._identities = np.zeros(0, np.int64)  # of the rows so far, sorted

    def add(self, cells: Cells) -> None:
        """Store a batch, and follow its edits."""
        db, (identity, digest) = self.db, cells.identify()
        copy, line = self._copies(identity), np.arange(len(identity)) + self.rows + 1
        self.rows += len(identity)
        cells, kept = erasure.screen(db, cells, identity)
        identity, digest, copy, line = identity[kept], digest[kept], copy[kept], line[kept]
        if "id" in cells.roles:
            self.is_ledger |= bool(copy.any())
            if self.is_ledger:
                copy = ledgers.copies_in_ledger(db, cells, identity, digest, self.sightings, self.snapshot)
            else:
                copy = ledgers.copies_in_list(db, cells.source, identity)
        row, sighting, current = _known(db, identity, copy, digest)

        first, fresh = next_number(db), np.flatnonzero(sighting == 0)
        sighting[fresh] = np.arange(len(fresh)) + first
        new = np.flatnonzero(row == 0)
        row[new] = sighting[new]
        table = self.engine.view(cells)
        if "id" not in cells.roles:
            table = table.set_column(0, "id", pa.array([f"{self.id_prefix}{at}" for at in line.tolist()], pa.string()))
        insert(db, "rows", row[new], repeat(cells.source), table["id"].take(new).to_pylist(), identity[new], copy[new])
        names = table["name"].take(fresh).to_pylist() if "name" in table.column_names else repeat("")
        texts = map(to_json, cells._replace(table=cells.table.take(fresh)).lines())
        insert(db, "sightings", sighting[fresh], row[fresh], repeat(self.id), digest[fresh], names, texts)
        search.add(db, sighting[fresh], table.take(fresh))
        versions.adopt(db, self.id, sighting[sighting != current])
        versions.add_members(db, first)
        changed = row[(sighting != current) & (row < first)].tolist()
        records.save(db, self.engine.version, sighting[fresh], self.engine.normalize(table.take(fresh)))
        self._follow(row[new].tolist(), changed, has_ids="id" in cells.roles)
        self.sightings = np.append(self.sightings, sighting)

    def _copies(self, identity: Longs) -> Longs:
        """Count, for each row, the earlier rows of the file that have its identity."""
        order, copy = np.argsort(identity, kind="stable"), np.empty_like(identity)
        ordered = identity[order]
        earlier = self._identities.searchsorted(ordered, "right") - self._identities.searchsorted(ordered)
        copy[order] = earlier + np.arange(len(order)) - ordered.searchsorted(ordered)
        self._identities = np.sort(np.append(self._identities, ordered), kind="stable")
        return copy

    def _join_repeated_ids(self, rows: list[int]) -> None:
        """Make a ledger's lines with one id one company, unless the id seems to have passed to another business."""
        db, arriving, lines = self.db, set(rows), []
        query = f"""
            SELECT identity, id FROM rows CROSS JOIN members ON row = id WHERE state IN ('active', 'retired')
            AND identity IN (SELECT identity FROM rows WHERE id {AMONG}) ORDER BY id"""
        first: dict[int, int] = {}  # by id, among these rows
        latest: dict[int, int] = {}  # among the others
        for identity, row in db.execute(query, (many(rows),)).fetchall():
            if row not in arriving:
                latest[identity] = row
            elif first.setdefault(identity, row) != row:
                lines.append((row, first[identity]))
        earlier = {row: latest[identity] for identity, row in first.items() if identity in latest}
        strangers = edits.strangers(db, dict(zip(earlier, current_sightings(db, earlier.values()), strict=True)))
        lines += [pair for pair in earlier.items() if pair[0] not in strangers]
        company = company_of(db, {*rows, *earlier.values()})
        # The older company keeps its id.
        ends = (sorted(pair, key=company.__getitem__, reverse=True) for pair in lines)
        found = [Entry("merge", row, to, rule=Rule.ID.label, score=1.0, reason="same id") for row, to in ends]
        found += [edits.doubt_on_id(earlier[row], row, company[row]) for row in sorted(strangers)]
        if found:
            advance(db, self.command.add(found))

    def _follow(self, new: list[int], changed: list[int], has_ids: bool) -> None:
        db, engine = self.db, self.engine
        before = db.execute(f"SELECT row, sighting, state FROM members WHERE row {AMONG}", (many(changed),)).fetchall()
        versions.update_members(db, changed)
        withdrawn, retired = ([row for row, _, was in before if was == state] for state in ("withdrawn", "retired"))
        if back := withdrawn + retired:
            regroup(db, back)
        if has_ids and self.is_ledger:
            self._join_repeated_ids(withdrawn + new)
        earlier = {row: old for row, old, was in before if was != "withdrawn"}
        edited = edits.follow(self.command, engine, earlier, self.is_master)
        self.with_other_ids += edits.with_other_ids(db, earlier)
        # While a row was retired, others may have come that it would have met.
        doubted = set(column(db, "SELECT held_row FROM queue WHERE held_row IS NOT NULL"))
        edited = sorted({*edited, *retired} - doubted)
        self.to_place += withdrawn + edited + new
        self.placed_before += edited
        self.new += new
        self.restored += back
        self.edited += len(before) - len(back)


def numbered_in(run: int) -> str:
    """Return what stands before a row's number in its id, if the source's plain numbers are taken."""
    return f"run{run}-"


def _known(db: Database, identity: Longs, copy: Longs, digest: Longs) -> Longs:
    """Find each given row's stored row, its stored sighting, and its sighting in force if it is active.

    0 stands for none.
    """
    query = """
        SELECT wanted.key, copy, rows.id, digest, sightings.id, iif(state = 'active', sighting, 0)
        FROM json_each(?) AS wanted CROSS JOIN rows ON identity = wanted.value
        CROSS JOIN members ON members.row = rows.id CROSS JOIN sightings ON sightings.row = rows.id"""
    wanted, first = np.unique(identity, return_inverse=True)
    which, stored_copy, row, stored_digest, sighting, current = numbers(db, query, many(wanted))
    found = np.zeros((3, len(identity)), np.int64)
    if len(row):
        codes = first << 32 | copy
        order, stored = np.argsort(codes), which << 32 | stored_copy
        at = order[codes[order].searchsorted(stored).clip(max=len(order) - 1)]
        same_row = codes[at] == stored
        same_cells = same_row & (digest[at] == stored_digest)
        found[0, at[same_row]], found[2, at[same_row]] = row[same_row], current[same_row]
        found[1, at[same_cells]] = sighting[same_cells]
    return found
