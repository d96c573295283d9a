"""Takes back a merge, an answer or a whole run."""

from collections.abc import Callable, Collection

from samefirm.arrays.components import DisjointSets
from samefirm.errors import SamefirmError
from samefirm.judge import Rule
from samefirm.report.text import counted
from samefirm.store import versions
from samefirm.store.database import AMONG, Database, NotFound, column, many
from samefirm.store.engine import Engine
from samefirm.store.ids import company_id, company_of
from samefirm.store.log import (
    AUTOMATIC,
    COMPANY,
    GROUP,
    MANUAL,
    SPLIT,
    Change,
    Command,
    Entry,
    end_of_command,
    ends_of,
    entries,
    in_turn,
    touching,
)
from samefirm.store.master import keep_masters_apart
from samefirm.store.placement import place
from samefirm.store.queue import HELD_ROWS
from samefirm.store.replay import regroup
from samefirm.store.revisions import NO_LONGER_FITS


def undo(db: Database, who: str | None, id: int, engine: Callable[[], Engine], rejects: bool = True) -> Change:
    """Cancel an entry with its parts. A person's merge stays rejected too, unless that is merely taken back."""
    entry = _undoable(db, id)
    command = Command(db, who, Entry("undo", target=id))
    if entry.action == "ingest":
        summary = _undo_run(command, entry, engine)
        keep_masters_apart(command, engine)
        return Change(command.id, summary)
    parts = _with_parts(db, entry)
    parts += _made_again(db, entry)
    command.cancel(part for part in parts[1:] if part.action != "undo")
    targets = many(part.target for part in parts if part.action == "undo")
    again = _restored(db, entries(db, f"id {AMONG}", targets, undone_too=True))
    # To undo an undo is to decide anew, about the companies that the rows are in now.
    command.add(own._replace(target=None) if entry.action == "undo" else own for own in again)
    rejected = entry.action == "merge" or (entry.rule == MANUAL and rejects)
    if rejected:
        # A merge that only made two sites of a company one is rejected only as that.
        grain = entry.grain if entry.grain == GROUP or not _brought_a_row(db, entry) else COMPANY
        command.add([Entry("different", *entry.ends, grain, None, Rule.DECISION.label, 0.0, "a rejected merge")])
    regroup(db, ends_of(parts + again))
    keep_masters_apart(command, engine)
    company = company_of(db, ends_of([entry]))
    if rejected and len(set(company.values())) == 2:
        parted = " and ".join(company_id(company[end]) for end in entry.ends)
        return Change(command.id, f"Undid merge {id}: {parted} are two companies, and will stay so.")
    return Change(command.id, f"Undid entry {id}.")


def _brought_a_row(db: Database, merge: Entry) -> bool:
    query = "SELECT 1 FROM members WHERE entry = ? AND company = (SELECT company FROM members WHERE row = ?)"
    return bool(column(db, query, merge.id, merge.left))


def _with_parts(db: Database, whole: Entry) -> list[Entry]:
    """Return an entry, and all that is in force of its parts and theirs."""
    ids = {whole.id}
    query = "SELECT id, cause FROM entries WHERE id > ? AND id <= ? ORDER BY id"
    for id, cause in db.execute(query, (whole.id, end_of_command(db, whole.id))):
        if cause in ids:
            ids.add(id)
    return [whole, *entries(db, f"id {AMONG}", many(ids - {whole.id}))]


def _made_again(db: Database, whole: Entry) -> list[Entry]:
    """Return the copies of a correction's parts, made when a later one that had cancelled them was undone."""
    if whole.action not in ("regroup", "split"):
        return []
    end = end_of_command(db, whole.id)
    parts = {
        part[:8] for part in entries(db, "id > ? AND id <= ? AND action != 'undo'", whole.id, end, undone_too=True)
    }
    by_undo = "id > ? AND (SELECT action FROM entries WHERE id = live_log.cause) = 'undo'"
    return [copy for copy in entries(db, by_undo, end) if copy[:8] in parts]


def _restored(db: Database, cancelled: Collection[Entry]) -> list[Entry]:
    """Make the entries that restore cancelled ones. What the judge found holds only as long as its evidence does."""
    query = f"SELECT row FROM members WHERE row {AMONG} AND state = 'withdrawn'"
    withdrawn = set(column(db, query, many(ends_of(cancelled))))
    return [
        entry._replace(target=entry.turn)
        for entry in cancelled
        if entry.left is not None and (entry.action not in AUTOMATIC or withdrawn.isdisjoint(entry.ends))
    ]


def _undoable(db: Database, id: int) -> Entry:
    found = entries(db, "id = ?", id, undone_too=True) if 0 < id < 2**63 else []
    if not found:
        raise NotFound(f"The log has no entry {id}. See the entries with: samefirm store log")
    (entry,) = found
    for later in column(db, "SELECT coalesce(cause, id) FROM log WHERE target = ?", id):
        raise SamefirmError(f"Entry {id} was undone already, by entry {later}.")
    if entry.action in ("doubt", "changed"):
        raise SamefirmError(f"Entry {id} is a question, not a merge. Answer it with: samefirm review")
    if entry.action == "erase":
        raise SamefirmError(f"Entry {id} is an erasure, which cannot be undone.")
    if entry.cause and (entry.action in ("inherit", "undo", "move", "expel") or entry.rule == SPLIT):
        raise SamefirmError(f"Entry {id} is a part of entry {entry.cause}, and cannot be undone alone.")
    if column(db, "SELECT 1 FROM runs WHERE entry = ?", entry.target):
        raise SamefirmError(f"Entry {id} undid a run. To bring the run back, ingest its file again.")
    return entry


def _undo_run(command: Command, ingest: Entry, engine: Callable[[], Engine]) -> str:
    """Give each row the version that the other runs leave it, and resolve again what was merged through a lost one."""
    db = command.db
    run, source = db.execute("SELECT id, source FROM runs WHERE entry = ?", (ingest.id,)).fetchone()
    brought = set(column(db, "SELECT row FROM versions WHERE run = ? AND sighting", run))
    rows = versions.derive_since(db, run, source)
    query = f"SELECT row, sighting, state FROM members WHERE row {AMONG}"
    before = set(db.execute(query, (many(rows),)))
    versions.update_members(db, rows)
    after = set(db.execute(query, (many(rows),)))
    gone = {row for row, _, state in after - before if state == "withdrawn"}
    reverted = {
        row for row, _ in {line[:2] for line in after if line[2] in ("active", "retired")} - {b[:2] for b in before}
    }

    during, ends = "BETWEEN ?1 AND ?2", (ingest.id, end_of_command(db, ingest.id))
    made = in_turn(db, entries(db, f"(id {during} OR target {during}) AND action IN ('merge', 'expel')", *ends))
    returning = ends_of(entry for entry in made if entry.reason == NO_LONGER_FITS)

    query = f"SELECT row, state != 'withdrawn' FROM members WHERE company {AMONG} ORDER BY company, rank, row"
    changed = company_of(db, returning.union(row for row, _, _ in after - before))
    stays = dict(db.execute(query, (many(set(changed.values())),)))
    found = in_turn(db, touching(db, stays))
    automatic = [entry for entry in found if entry.action in AUTOMATIC]
    as_before = reverted | returning
    lost = [e for e in automatic if gone.intersection(e.ends) or (e.turn > ingest.id and as_before & {*e.ends})]
    # What the run merely met, and did not bring, goes back to how it was before the run.
    met = ends_of(entry for entry in lost if entry.cause == ingest.id) - (brought - reverted)
    relied_on = [entry for entry in found if entry.cause != ingest.id or met.isdisjoint(entry.ends)]
    _hand_on(command, gone, stays, relied_on, found, ingest.id)
    regrouped = [e for e in made if e.cause == ingest.id and (e.grain == GROUP or brought.isdisjoint(e.ends))]
    command.cancel(dict.fromkeys(lost + regrouped))
    # The run's edits closed questions on the versions that are now back, and its new rows parted groups.
    by_run = f"id IN (SELECT target FROM entries WHERE id {during} AND action = 'undo')"
    closed = entries(db, by_run, *ends, undone_too=True)
    again = command.add(entry for entry in _restored(db, closed) if entry.right in reverted or entry.grain == GROUP)
    regroup(db, {*stays, *ends_of(lost + regrouped + again)})
    query = f"SELECT row FROM active WHERE row {AMONG} AND row NOT IN {HELD_ROWS}"
    if loose := column(db, query, many(ends_of(set(lost).intersection(relied_on)))):
        place(command, engine(), loose)
    back = f", {counted(len(reverted), 'row')} as before its edits" * bool(reverted)
    return f"Undid run {run}: {counted(len(gone), 'sighting')} set aside{back}."


def _hand_on(
    command: Command, gone: set[int], stays: dict[int, bool], relied_on: list[Entry], found: list[Entry], since: int
) -> None:
    """Tie each withdrawn row that gave a company its id, or that a person judged, to one that it was merged with.

    `stays` holds the rows of whole companies, in order of rank.
    """
    company = company_of(command.db, stays)
    judged = [entry for entry in found if entry.action not in AUTOMATIC]
    successors = _successors(ends_of(entry for entry in judged if entry.turn > since), found, company, stays)
    successors |= _successors({*company.values(), *ends_of(judged)}, relied_on, company, stays)
    earlier = {entry.subject: entry for entry in found if entry.action == "inherit"}
    rank = {row: position for position, row in enumerate(stays)}
    for row in sorted(gone.intersection(successors)):
        if tie := earlier.get(row):
            if any(map(stays.get, tie.ends)):
                continue
            command.cancel([tie])
        survivor, joining = sorted((row, successors[row]), key=rank.__getitem__)
        command.add([Entry("inherit", joining, survivor, subject=row, reason="an undone row's id and decisions")])


def _successors(wanted: set[int], log: list[Entry], company: dict[int, int], stays: dict[int, bool]) -> dict[int, int]:
    """Give each row the first row that stays and that these entries' merges connect it with, if there is one."""
    joined = DisjointSets()
    for entry in log:
        if entry.action == "merge" and company.get(entry.ends[0]) == company.get(entry.ends[1]):
            joined.join(*entry.ends)
    first = {joined.find(row): row for row in reversed(stays) if stays[row]}
    return {row: first[joined.find(row)] for row in wanted if joined.find(row) in first}
