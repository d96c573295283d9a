"""Turns written rules and answers into the links that they force or forbid."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import permutations
from typing import NamedTuple

import numpy as np

from samefirm.arrays.kernels import Flags, Ints
from samefirm.arrays.pairs import pair_codes
from samefirm.config import Grain
from samefirm.judge import Edges, Rule

Sides = list[list[Ints]]  # for each rule, the rows of each of its sides


class Ruled(NamedTuple):
    """The index is on the left."""

    edges: Edges  # a match is forced, and any other is forbidden
    disputed: list[int]  # records that the rules give to several businesses, and so leave to the matcher
    overruled: list[int]  # records whose forced match is also said to be different


def ruled_links(
    answered: Edges,
    together: tuple[Sides, Sides],
    apart: tuple[Sides, Sides],
    scored: tuple[Ints, Ints],
    grain: Grain,
    owners: Ints | None = None,
) -> Ruled:
    """`never` comes first, then the answers, then `always`. Each kind of rule names rows of the index, and records.

    A rule on a name may cover millions of pairs, so only the `scored` ones are forbidden.
    """
    always: dict[int, dict[int, int]] = defaultdict(dict)
    for ours, theirs in _directions(*together):
        first = ours[np.unique(ours if owners is None else owners[ours], return_index=True)[1][:2]]
        for record in theirs.tolist():
            always[record] |= {row if owners is None else int(owners[row]): row for row in first.tolist()}
    forced = {record: min(rows.values()) for record, rows in always.items() if len(rows) == 1}
    same, different = answered.take(answered.is_match), answered.take(~answered.is_match)
    forced |= dict(zip(same.right.tolist(), same.left.tolist(), strict=True))

    wanted = np.array([list(forced.values()), list(forced)], np.int32)
    left, right = np.concatenate([wanted, scored], axis=1)
    is_forced = np.arange(len(left)) < len(forced)
    refused = is_forced & _among(left, right, different)
    for ours, theirs in _directions(*apart):
        named = np.isin(left, ours) if owners is None else np.isin(owners[left], owners[ours])
        refused |= named & np.isin(right, theirs)
    rule = np.where(_among(left, right, answered), Rule.DECISION, Rule.WRITTEN)
    edges = Edges.of(left, right, 1, 0, ~refused, rule, grain).take(refused | is_forced)
    return Ruled(
        Edges.concat([different, edges]), sorted(always.keys() - forced.keys()), right[is_forced & refused].tolist()
    )


def with_named(ruled: Edges, named: Edges) -> Edges:
    """Add the links that records have named by id, where the rules and answers say nothing else."""
    is_open = ~_among(named.left, named.right, ruled) & ~np.isin(named.right, ruled.right[ruled.is_match])
    return Edges.concat([ruled, named.take(is_open)])


def _among(left: Ints, right: Ints, edges: Edges) -> Flags:
    return np.isin(pair_codes(left, right), pair_codes(edges.left, edges.right))


def _directions(in_index: Sides, in_records: Sides) -> Iterator[tuple[Ints, Ints]]:
    """Give the rows that one side of a rule names, with the records that another side names."""
    for rows, records in zip(in_index, in_records, strict=True):
        for ours, theirs in permutations(range(len(rows)), 2):
            if len(rows[ours]) and len(records[theirs]):
                yield rows[ours], records[theirs]
