"""Prepares a register for matching, and keeps that on disk while its files stay the same."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from filelock import FileLock
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Hashes, Ints
from samefirm.arrays.keys import where
from samefirm.arrays.memory import give_back_memory
from samefirm.arrays.order import numbered
from samefirm.arrays.threads import in_threads, side_by_side
from samefirm.code_version import code_version
from samefirm.columns import Field, Records, normalize
from samefirm.config import Config
from samefirm.judge import Clues
from samefirm.judge.trust import Distrust, Uses, find_distrust
from samefirm.match.blocking import KeyTable
from samefirm.match.index import Index
from samefirm.match.model import Model
from samefirm.pipeline import stage_files
from samefirm.pipeline.run import engine_version
from samefirm.registers.entries import Batch, LegalNames, batches_of
from samefirm.registers.files import Register
from samefirm.tables.files import writing_to
from samefirm.tables.headers import header_key
from samefirm.tables.roles import chain_roles
from samefirm.tables.text import hash_text


@dataclass(frozen=True)
class Prepared:
    """A register's entries, as `Batch` has them, and the index of their rows."""

    entries: pa.Table
    first_lines: Ints  # An entry may have several lines, as in a file of sites, and its first stands for it.
    index: Index
    entry_of: Ints  # for each row of the index
    folder: Path


def prepare(register: Register, work: Path, model: Model, config: Config) -> Prepared:
    """Load the register as an earlier run prepared it, or else prepare it.

    A public register is kept in the user's cache, in its latest version only. Any other list may be private, so it
    stays in the `work` folder of the results.
    """
    # The written rules name rows of the lists, and never entries.
    rules = replace(config.rules, always=(), never=(), former_names={})
    config = Config(threads=config.threads, blocking=config.blocking, rules=rules, carry=config.carry)
    reads = [file.digest() for file in register.files], sorted(model.spellings.items()), config.blocking
    code = engine_version(), code_version("tables", "registers")
    name = stage_files.fingerprint(
        "register", reads, rules.hosts, rules.distributors, rules.names_per_domain, config.carry, code
    )
    if not register.is_for_cache:
        return _load(register, work / name, model, config)
    cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    home = Path(cache, "samefirm", "registers", header_key(register.name))
    with writing_to(home):
        home.mkdir(0o700, parents=True, exist_ok=True)
    with FileLock(home / "lock"):
        stage_files.clear_outdated(home, [name])
        return _load(register, home / name, model, config)


def _load(register: Register, folder: Path, model: Model, config: Config) -> Prepared:
    if not (folder / "rows.npy").exists():
        _save(register, folder, model, config)
        give_back_memory()
    first_lines, entry_of, hidden, *distrusted = stage_files.load_arrays(folder / "rows.npy")
    records = stage_files.load_records(folder / "records.npy")
    # Any number of `others` gives the keys for a search from outside, so the lists' size changes nothing.
    index = Index(records, config, others=1, distrust=lambda: Distrust(*distrusted), hidden=hidden)
    # Left to the first search, these would be counted on one thread, and with the keys in memory beside them.
    side_by_side(config.threads, lambda: index.lookalikes.log_odds, lambda: (index.namesakes, index.clues.identifiers))
    give_back_memory()
    paths = [folder / f"{part}.npy" for part in ("slots", "members", "shifts")]
    if not paths[-1].exists():
        table = index.table
        assert isinstance(table, KeyTable)
        shifts = np.array([table.reference_bits, table.key_shift, table.size_shift])
        parts: list[NDArray[Any]] = [table.slots, table.members, shifts]
        for path, array in zip(paths, parts, strict=True):
            stage_files.save_arrays(path, [array])
    else:
        slots, members, (bits, key_shift, size_shift) = (np.asarray(np.load(path, mmap_mode="c")) for path in paths)
        index.table = KeyTable(slots, members, bits, key_shift, size_shift, index.references.fingerprints, index.effort)
    give_back_memory()
    tables = map(stage_files.load_table, sorted(folder.glob("[0-9]*.arrow")))
    return Prepared(chain_roles(list(tables)), first_lines, index, entry_of, folder)


def _uses(records: Records) -> Uses:
    """Read only the few rows that have a website or an alias. None has a number."""
    some = where(records.count(Field.DOMAIN) + records.count(Field.CLUE) > 0)
    return Clues(records.take(some).without_unused_words()[0]).uses()


def _save(register: Register, folder: Path, model: Model, config: Config) -> None:
    """Save the entries and their normalised rows. `rows.npy` comes last, and so marks the work as done."""
    entries: list[pa.Table] = []

    def batches() -> Iterator[Batch]:
        for file in register.files:
            legal_names = LegalNames(entries) if file.layout and file.layout.entry else None
            for batch in batches_of(file, config.carry, legal_names):
                stage_files.save_table(path := folder / f"{len(entries):06}.arrow", batch.entries)
                entries.append(stage_files.load_table(path))
                yield batch

    def normalized(batch: Batch) -> tuple[Records, Uses, Hashes, Hashes, Flags]:
        records = normalize(batch.rows, model.spellings, config.rules)
        return records, _uses(records), hash_text(batch.rows["id"]), batch.names_at_places(), batch.is_other_name

    records, uses, *columns = zip(*in_threads(normalized, batches(), config.threads), strict=True)
    give_back_memory()
    stage_files.save_records(folder / "records.npy", Records.concat(records))
    ids, names, is_other_name = map(np.concatenate, columns)
    own_ids = np.concatenate([hash_text(table["id"]) for table in entries])
    first, number = numbered(np.concatenate([own_ids, ids]))
    # Sister firms swap names. The name then belongs to the one that has it now.
    hidden = is_other_name.copy()
    hidden[is_other_name] = np.isin(names[is_other_name], names[~is_other_name])
    distrust = find_distrust(uses, config.rules.names_per_domain)
    stage_files.save_arrays(folder / "rows.npy", [*np.split(first[number], [len(own_ids)]), hidden, *distrust])
