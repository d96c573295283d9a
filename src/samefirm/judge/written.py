"""Finds the rows that the user's written rules are about."""

from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.arrays.kernels import Hashes, Ints
from samefirm.arrays.keys import Keys
from samefirm.columns import Field, normalize
from samefirm.config.rules import Pair, Rows, Rules
from samefirm.errors import SamefirmError
from samefirm.judge import Clues
from samefirm.tables.text import hash_text

Sides = tuple[Rows, ...]


class Written(NamedTuple):
    """For each rule, the rows of each of its sides."""

    together: list[list[Ints]]
    apart: list[list[Ints]]
    notes: list[str]


def find_written(rules: Rules, origins: pa.Table, clues: Clues) -> Written:
    renamed = [tuple(Rows(name=name) for name in (now, *before)) for now, before in rules.former_names.items()]
    always, never = ([_sides(pair) for pair in pairs] for pairs in (rules.always, rules.never))
    if not (sides := tuple(side for rule in (*always, *never, *renamed) for side in rule)):
        return Written([], [], [])
    finder = _Finder(origins, clues)
    found = {side: finder.rows(side, key) for side, key in zip(sides, _keys(sides), strict=True)}
    # A present name need not be in the list yet, nor a former one still.
    notes = [
        f"rules.{setting} names {side}, which fits no row."
        for setting, pairs in (("always", always), ("never", never))
        for side in dict.fromkeys(side for pair in pairs for side in pair)
        if not len(found[side])
    ]
    together, apart = ([[found[side] for side in rule] for rule in some] for some in (always + renamed, never))
    return Written(together, apart, notes)


def _sides(pair: Pair) -> Sides:
    return tuple(Rows(id=side) if isinstance(side, str) else side for side in pair)


@lru_cache(maxsize=4)
def _keys(sides: Sides) -> Hashes:
    ids = hash_text(pa.array([side.id.strip() for side in sides], pa.string()))
    rows = pa.table({"name": [side.name for side in sides], "website": [side.domain for side in sides]})
    clues = Clues(normalize(rows))
    domains = clues.fields.keys(Field.DOMAIN).summed(len(sides))
    return ids + np.where([bool(side.name) for side in sides], clues.names, domains)


class _Finder:
    def __init__(self, origins: pa.Table, clues: Clues) -> None:
        self._origins, self._clues = origins, clues

    @cached_property
    def _sorted(self) -> dict[str, Keys]:
        ids = Keys.of(hash_text(self._origins["id"]))
        kinds = {"id": ids, "name": Keys.of(self._clues.names), "domain": self._clues.fields.keys(Field.DOMAIN)}
        return {kind: keys.take(np.argsort(keys.key, kind="stable")) for kind, keys in kinds.items()}

    def rows(self, side: Rows, key: np.uint64) -> Ints:
        keys = self._sorted["id" if side.id else "name" if side.name else "domain"]
        rows = keys.row[keys.key.searchsorted(key) : keys.key.searchsorted(key, side="right")]
        sources = self._origins["source"].take(rows)
        if side.source:
            return rows[pc.equal(sources, side.source).to_numpy(zero_copy_only=False)]
        if side.id and len(homes := sorted(sources.unique().to_pylist())) > 1:
            raise SamefirmError(
                f"The id {side.id} in the written rules is ambiguous, since it is in {' and '.join(homes)}. "
                f'Give its source too: {{ source = "{homes[0]}", id = "{side.id}" }}.'
            )
        return rows


def rule_keys(rules: list[list[Ints]]) -> Iterator[Keys]:
    """One key for all the rows of each rule."""
    for number, sides in enumerate(rules, 1):
        rows = np.concatenate(sides)
        yield Keys(rows, np.full(len(rows), number, np.uint64))
