"""Reads the columns that hold another row's id: `master_id`, and `parent`."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.arrays.components import span
from samefirm.arrays.kernels import Flags, Hashes, Ints
from samefirm.arrays.keys import Groups, Keys, where
from samefirm.arrays.order import order_of
from samefirm.judge.edges import Edges
from samefirm.judge.facts import Separate, Together
from samefirm.judge.findings import Finding, holds
from samefirm.judge.rules import IDENTIFIERS, LOWEST, ONE_DOOR, Rule
from samefirm.tables.roles import FAMILY_COLUMN
from samefirm.tables.text import hash_text, lengths, one_chunk, trimmed

_NO_ID = r"(?i)^(?:[0.]+|0+AAA|-1|[-?]+|#?n/a|none|null|nan|unknown|tbd)$"  # Salesforce's blank id is zeros and AAA.
# Another system's numbers often fall among the master's by chance. Then nearly all of them point to strangers.
_STRANGERS, _ENOUGH_TO_TELL = 0.9, 20
_WIDEST_ID = 20  # digits, with the leading zeros


class BadIds(NamedTuple):
    """Rows whose cell in a column of ids has this problem, and the row that each points to, if that says more."""

    role: str
    problem: str
    rows: Ints
    others: Ints | None = None


def ids_in(rows: pa.Table, role: str) -> pa.StringArray:
    """Return a column of ids, with a blank for each way of writing that there is none."""
    if role not in rows.column_names:
        return pa.repeat("", len(rows))
    cells = trimmed(rows[role])
    return pc.if_else(pc.match_substring_regex(cells, _NO_ID), "", cells)


def find_ids(wanted: pa.StringArray, ids: pa.StringArray) -> Ints:
    """Return the first position of each wanted id, or -1. A spreadsheet's 17.0 finds 0017, if it fits no other id."""
    found = pc.index_in(wanted, ids).fill_null(-1).to_numpy().copy()
    if len(lost := where((found < 0) & (lengths(wanted) > 0))):
        distinct = ids.unique()
        plain = _as_numbers(distinct).dictionary_encode()
        is_sole = np.bincount(plain.indices)[plain.indices] == 1
        at = pc.index_in(_as_numbers(wanted.take(lost)), plain.filter(is_sole).dictionary_decode())
        found[lost] = pc.index_in(distinct.filter(is_sole).take(at), ids).fill_null(-1)
    return np.where(lengths(wanted) > 0, found, np.int32(-1))


def spellings_of(ids: pa.StringArray) -> set[str]:
    """Return the ids among which `find_ids` would choose for these, for a list too long to be read whole."""
    numbers = filter(str.isdecimal, _as_numbers(ids).to_pylist())
    padded = (number.zfill(width) for number in numbers for width in range(len(number), _WIDEST_ID + 1))
    return {*ids.to_pylist(), *(number + end for number in padded for end in ("", ".0", ".00"))}


def _as_numbers(ids: pa.StringArray) -> pa.StringArray:
    return pc.replace_substring_regex(ids, r"^0*(\d+)(?:\.0+)?$", r"\1")


def follow_master_ids(
    rows: pa.Table, master_ids: pa.StringArray, judge: Callable[[Ints, Ints], Edges]
) -> tuple[Edges, list[BadIds]]:
    """Link rows to the positions in `master_ids` that they name. `judge` says how alike such pairs are as companies."""
    wanted = ids_in(rows, "master_id")
    found = find_ids(wanted, master_ids)
    records = where(found >= 0)
    edges = judge(found[records], records)
    is_stranger = holds(edges.reason, Finding.OTHER_NAME) & (edges.score < LOWEST)
    is_stranger &= ~holds(edges.reason, ONE_DOOR | IDENTIFIERS)  # Such a firm has more likely changed its name.
    is_stranger |= holds(edges.reason, Finding.OTHER_REGISTRATION)
    source = one_chunk(rows["source"]).dictionary_encode().indices.to_numpy()[records]
    named, strangers = np.bincount(source)[source], np.bincount(source, is_stranger)[source]
    is_chance = (named >= _ENOUGH_TO_TELL) & (strangers > _STRANGERS * named)
    links = Edges.of(found[records], records, 1, edges.reason, True, Rule.MASTER_ID, "company")
    ignored, doubted = links.take(is_chance), links.take(is_stranger & ~is_chance)
    return links.take(~is_chance), [
        BadIds("master_id", "not obeyed, as nearly all of the column points to other firms", *ignored[1::-1]),
        BadIds("master_id", "obeyed, but points to a firm that seems to be another", *doubted[1::-1]),
        BadIds("master_id", "no row of the master list has this id", where((found < 0) & (lengths(wanted) > 0))),
    ]


class Families(NamedTuple):
    """The families that the role `parent` makes, each within its own source."""

    label: Hashes  # of each row's family, or 0
    source: Hashes
    is_top: Flags
    bad: list[BadIds]

    @staticmethod
    def of(rows: pa.Table) -> "Families":
        """`rows` has each row's `source` and `id`. A value that is no row's id is a key that a family shares."""
        count, ids = len(rows), one_chunk(rows["id"])
        source, values, keys = hash_text(rows["source"]), ids_in(rows, "parent"), ids_in(rows, FAMILY_COLUMN)
        parent, is_unknown = np.full(count, -1, np.int32), np.zeros(count, np.bool_)
        for own in _by_source(source, lengths(values) > 0):
            found = find_ids(values.take(own), ids.take(own))
            parent[own] = np.where(found < 0, -1, own[found])
            # A column that holds no id at all may hold the parents' names, which are sound keys.
            is_id = pc.match_substring_regex(values.take(own), "." if (found >= 0).any() else r"^\S*\d\S*$")
            is_unknown[own] = (found < 0) & is_id.to_numpy(zero_copy_only=False)
        shared = Keys.of(hash_text(_as_numbers(pc.if_else(parent >= 0, "", values))) + hash_text(_as_numbers(keys)))
        shared = shared.paired_with(source)
        shared = shared.take(order_of(shared.key))
        # Some systems make a firm without a parent its own.
        parent[hash_text(ids)[parent] == hash_text(ids)] = -1
        children = where(parent >= 0)
        left, right = map(np.append, (children, parent[children]), Groups.of(*shared).stars())
        family = span(np.arange(count, dtype=np.int32), left, right)[0]
        is_member = np.zeros(count, np.bool_)
        is_member[np.concatenate([left, right, shared.row])] = True
        is_top = np.isin(np.arange(count), parent) & (parent < 0)
        is_top |= (lengths(keys) > 0) & (hash_text(_as_numbers(keys)) == hash_text(_as_numbers(ids)))
        bad = [
            BadIds("parent", "the row is among its own parents", _in_cycles(parent)),
            BadIds("parent", "no row of the list has this id", where(is_unknown)),
        ]
        return Families((family + 1).astype(np.uint64) * is_member, source, is_top, bad)

    def as_facts(self) -> tuple[list[Together], list[Separate]]:
        """Two sources may describe one family, so only the families of one source are kept apart."""
        keys = Keys.of(self.label)
        return [Together(Rule.PARENT, keys, "group")], [
            Separate(Rule.TWO_PARENTS, keys, "group", self.source[keys.row])
        ]


def has_parents(rows: pa.Table) -> bool:
    return not {"parent", FAMILY_COLUMN}.isdisjoint(rows.column_names)


def _by_source(source: Hashes, wanted: Flags) -> Iterator[Ints]:
    """Yield the rows of each source that has a wanted one."""
    return (where(source == one) for one in np.unique(source[wanted]))


def _in_cycles(parent: Ints) -> Ints:
    """Climb further than any chain is long. Whoever still has a parent then is going round."""
    above = np.where(parent < 0, np.arange(len(parent), dtype=np.int32), parent)
    for _ in range(len(parent).bit_length()):
        above = above[above]
    return np.unique(above[parent[above] >= 0])
