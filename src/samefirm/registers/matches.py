"""Links a list's rows to registers with the one matcher, and turns what those know into facts for the resolver."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.arrays.kernels import Hashes, Ints
from samefirm.arrays.keys import where
from samefirm.arrays.memory import give_back_memory
from samefirm.arrays.order import numbered
from samefirm.arrays.threads import in_threads
from samefirm.columns import Field, Records
from samefirm.judge.given_ids import Families, has_parents
from samefirm.judge.rules import are_copies
from samefirm.judge.written import Written
from samefirm.match.matcher import Matcher
from samefirm.match.model import Model
from samefirm.pipeline.run import Run
from samefirm.progress import Progress
from samefirm.registers.entries import CARRIED
from samefirm.registers.files import Registers, keep_copies
from samefirm.registers.labels import RegisterLabels
from samefirm.registers.numbers import by_numbers
from samefirm.registers.prepared import Prepared, prepare
from samefirm.registers.relationships import read_relationships
from samefirm.resolve.queries import link_records, rows_near
from samefirm.tables.text import hash_text, one_chunk, take_from_table

_RECORDS_AT_ONCE = 5_000
_NO_RULES = Written([], [], [])


class Registered(NamedTuple):
    """What the registers say of a list's rows, which are numbered as they were read."""

    labels: RegisterLabels = RegisterLabels()
    found: Sequence[pa.Table] = ()  # each register's matches: `row`, and the columns to show
    folders: Sequence[str] = ()  # those in the work folder that later runs need
    tops: Sequence[Ints] = ()  # the rows that are the top parents of their families


def match_registers(registers: Registers, run: Run, progress: Progress) -> Registered:
    """Find the entry that each of the run's rows surely matches in each register, and the entries' families."""
    for source in registers.files:
        progress.note(source.describe())
    with progress.stage("register"):
        return _registered(registers, run)


def _registered(registers: Registers, run: Run) -> Registered:
    folders, related = keep_copies(registers, run.work), read_relationships(registers.relationships)
    records = Records.concat([run.normalized(shard) for shard in run.records.shards])
    first, copy_of = numbered(records.fingerprints())
    records, numbers = records.take(first), one_chunk(run.records.column("registration")).take(first)
    model = run.model
    ids = np.zeros((len(registers.lists), len(copy_of)), np.uint64)
    leis = _own_leis(records)[copy_of]
    families, tops, shown = [related.labels_of(leis)], [where(np.isin(leis, related.tops))], []
    for register, own_ids in zip(registers.lists, ids, strict=True):
        prepared = prepare(register, run.work, model, run.config)
        entry = _by_text(prepared, model, records)
        prepared.index.forget_table()
        give_back_memory()
        entry = by_numbers(prepared, model, records, numbers, entry)[copy_of]
        rows, entries = where(entry >= 0), prepared.entries
        found = take_from_table(entries, entry[rows])
        own_ids[rows] = hash_text(found["id"])
        families[0] = np.where(families[0] != 0, families[0], related.labels_of(own_ids))
        tops.append(where(np.isin(own_ids, related.tops)))
        if has_parents(entries):
            own = Families.of(entries.append_column("source", pa.repeat("", len(entries))))
            families.append(np.append(own.label, np.uint64(0))[entry])
            tops.append(rows[own.is_top[entry[rows]]])
        shown.append(_shown(register.name, rows, found, len(registers.lists) > 1))
        folders.append(prepared.folder.name)
        del prepared
        give_back_memory()
    return Registered(RegisterLabels(ids, np.array(families)), shown, folders, tops)


def _own_leis(records: Records) -> Hashes:
    """Hash the LEI that each record gives. Its family is then known without a register of entries."""
    found = pc.extract_regex(records.text(Field.REGISTRATION), r":lei:(?P<lei>\w+)").flatten()[0].fill_null("")
    return hash_text(pc.ascii_upper(pc.utf8_lpad(found, 20, "0")))


def _by_text(register: Prepared, model: Model, records: Records) -> Ints:
    """Return the entry that each record matches by all but its numbers, or -1."""
    matcher, entry_of = Matcher(register.index, model), register.entry_of
    found, threads = np.full(len(records), -1, np.int32), register.index.config.threads
    if not len(entry_of):
        return found

    def link(some: Ints) -> None:
        near = rows_near(matcher, records.take(some).without_unused_words()[0], pa.table({}), _NO_RULES)
        if len(near.rows):
            leads = link_records(matcher, near, near.rows, None, entry_of[near.rows]).leads
            # Most firms are in no register, while a sister with a longer name at the same address often is.
            matches = leads.take(leads.is_match & are_copies(leads.rule, leads.reason, "company"))
            found[some[matches.right]] = entry_of[near.rows[matches.left]]

    everyone = np.arange(len(records), dtype=np.int32)
    list(in_threads(link, [everyone[at : at + _RECORDS_AT_ONCE] for at in everyone[::_RECORDS_AT_ONCE]], threads))
    return found


def _shown(register: str, rows: Ints, entries: pa.Table, is_one_of_several: bool) -> pa.Table:
    columns = {"row": pa.array(rows)} | ({"register": pa.repeat(register, len(rows))} if is_one_of_several else {})
    columns |= {f"register_{role}": entries[role] for role in ("id", "name", "status")}
    return pa.table(columns | {name: entries[name] for name in entries.column_names if name.startswith(CARRIED)})
