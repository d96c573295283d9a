"""A run's input rows, saved unchanged in shards. Rows are numbered through all the sources of a side."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from samefirm.answers.questions import full_rows
from samefirm.code_version import code_version
from samefirm.pipeline.stage_files import fingerprint, load_table, save_table
from samefirm.tables import Source, atomic, by_role, stack_roles
from samefirm.tables.roles import chain_roles
from samefirm.tables.row_ids import locate

# Large shards do each distinct word's work less often, and small ones keep all threads busy to the end of a stage.
_FIRST_ROWS = 170_000


@dataclass(frozen=True)
class Part:
    """One source, as it was read."""

    name: str
    folder: str
    roles: dict[str, list[str]]
    sizes: list[int]  # of its shards
    notes: list[str] = field(default_factory=list)  # what the user should know of the reading


class Shard(NamedTuple):
    part: Part
    source: int
    number: int  # within its source
    first: int  # row of the side

    @property
    def size(self) -> int:
        return self.part.sizes[self.number]


def read_source(source: Source, work: Path, shard_rows: int) -> Part:
    folder = fingerprint("read", source.digest(), shard_rows, code_version("tables"))
    described = work / folder / "part.json"
    if not described.exists():
        counts = []
        for number, batch in enumerate(source.batches(shard_rows, _FIRST_ROWS)):
            save_table(work / folder / f"{number}.arrow", batch.combine_chunks())
            counts.append(len(batch))
        with atomic(described) as temporary:
            temporary.write_text(json.dumps({"sizes": counts, "notes": source.notes()}))
    return Part(source.name, folder, source.roles, **json.loads(described.read_text()))


@dataclass(frozen=True)
class Side:
    """A side is all the references of a run, or all its records."""

    work: Path
    parts: Sequence[Part]

    def __len__(self) -> int:
        return sum(shard.size for shard in self.shards)

    @property
    def names(self) -> list[str]:
        return [part.name for part in self.parts]

    @cached_property
    def shards(self) -> list[Shard]:
        shards, first = [], 0
        for source, part in enumerate(self.parts):
            for number, size in enumerate(part.sizes):
                shards.append(Shard(part, source, number, first))
                first += size
        return shards

    def shard_numbers(self, rows: NDArray[Any]) -> NDArray[np.intp]:
        return np.searchsorted([shard.first for shard in self.shards], rows, side="right") - 1

    def source_codes(self) -> NDArray[np.int16]:
        return np.repeat(np.arange(len(self.parts), dtype=np.int16), [sum(part.sizes) for part in self.parts])

    def locate(
        self, ids: pa.Array, what: str, place: Callable[[int], str], sources: pa.Array | None = None
    ) -> NDArray[np.int64]:
        """Return the rows with these ids.

        An unknown or ambiguous id is refused, and `place` says where it was written.
        """
        known = self.column("id")
        return locate(
            ids, known, what, place, sources=sources, known_sources=self.source_codes(), source_names=self.names
        )

    def originals(self, shard: Shard) -> pa.Table:
        return load_table(self.work / shard.part.folder / f"{shard.number}.arrow")

    def table(self, shard: Shard, *only: str) -> pa.Table:
        """Return the shard's role table, with all its roles or only some."""
        roles = {role: headers for role, headers in shard.part.roles.items() if not only or role in ("id", *only)}
        return by_role(self.originals(shard), roles, sum(shard.part.sizes[: shard.number]))

    def whole_lists(self) -> list[pa.Table]:
        """Return each source with its own headers. Like `all_rows`, it stays on disk until it is read."""
        own = [[self.originals(shard) for shard in self.shards if shard.source == at] for at in range(len(self.parts))]
        return [pa.concat_tables(tables, promote_options="permissive") for tables in own]

    def all_rows(self, lists: Sequence[pa.Table]) -> pa.Table:
        """Return the `full_rows` of the `whole_lists`, with a chunk for each shard."""
        tables, sources = [], [pa.repeat(part.name, max(part.sizes)) for part in self.parts]
        for shard in self.shards:
            part, first = shard.part, sum(shard.part.sizes[: shard.number])
            table = full_rows(part.name, lists[shard.source].slice(first, shard.size), part.roles, first)
            at = table.column_names.index("source")
            tables.append(table.set_column(at, "source", sources[shard.source][: shard.size]))  # one copy for all
        return chain_roles(tables)

    def column(self, role: str) -> pa.ChunkedArray:
        tables = (self.table(shard, role) for shard in self.shards)
        return pa.chunked_array([t[role].chunk(0) if role in t.column_names else pa.repeat("", len(t)) for t in tables])

    def rows(self, rows: NDArray[Any]) -> pa.Table:
        """Return the role table of these rows, in this order."""
        return self._gather(rows, lambda shard, own: self.table(shard).take(own))

    def original_rows(self, rows: NDArray[Any]) -> pa.Table:
        """Return these rows with their own headers."""
        return self._gather(rows, lambda shard, own: self.originals(shard).take(own))

    def full_rows(self, rows: NDArray[Any]) -> pa.Table:
        """Return these rows with their source, their roles and all their other columns."""

        def take(shard: Shard, own: NDArray[np.int64]) -> pa.Table:
            table = full_rows(shard.part.name, self.originals(shard).take(own), shard.part.roles)
            if "id" in shard.part.roles:
                return table
            return table.set_column(0, "id", self.table(shard, "id")["id"].take(own))

        return self._gather(rows, take)

    def _gather(self, rows: NDArray[Any], take: Callable[[Shard, NDArray[np.int64]], pa.Table]) -> pa.Table:
        numbers = self.shard_numbers(rows)
        order = np.argsort(numbers, kind="stable")
        ends = np.searchsorted(numbers[order], np.arange(len(self.shards)), side="right")
        tables = [
            take(shard, wanted - shard.first)
            for shard, wanted in zip(self.shards, np.split(np.asarray(rows, np.int64)[order], ends[:-1]), strict=True)
            if len(wanted) or shard.number == 0  # Every source gives its columns.
        ]
        return stack_roles(tables).take(np.argsort(order))
