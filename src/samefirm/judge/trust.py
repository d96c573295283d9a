"""A shared value is only as good as its source. This looks at how whole lists use their identifiers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from samefirm.arrays.kernels import Flags, Hashes
from samefirm.arrays.keys import distinct_values, where
from samefirm.arrays.order import distinct, numbered
from samefirm.columns.phrases import find_sorted
from samefirm.judge.identifiers import Codes, IdentifierKind, Identifiers

_NAMES_PER_NUMBER = 3  # Under more unrelated names, a number is a clerk's placeholder, the buyer's or an agent's.
_LEAST_SHARED = 3  # numbers that rows share, before anything can be said of their column
_MOSTLY = 0.75
_NONE = np.zeros(0, np.uint64)


class Uses(NamedTuple):
    """One entry for each number, alias or domain on a row that has a name, but for a domain that is plainly its own."""

    key: Hashes
    kind: Codes
    register: Hashes  # 0 for all but numbers
    checked: Flags  # whether it has a check digit, which fits
    name: Hashes  # how the row's name starts, or for an alias the whole name
    door: Hashes


class Distrust(NamedTuple):
    crowded: Hashes = _NONE  # values that too many unrelated names share, sorted
    contested: Hashes = _NONE  # values that two or more do, sorted
    registers: Hashes = _NONE  # kinds of number that are no identifier in these lists

    def spares(self, found: Identifiers) -> Flags:
        """Say which values still count. A domain that is plainly a row's own always does."""
        spared = found.owned() | (find_sorted(self.crowded, found.with_courts()) < 0)
        return spared & ~np.isin(found.register, self.registers) if len(self.registers) else spared

    def notes(self) -> list[str]:
        note = (
            "Rows that share a value in a registration column mostly have unrelated names and addresses, so those "
            "values were not used as identifiers. --column registration=HEADER chooses another column."
        )
        return [note] * bool(len(self.registers))


def find_distrust(parts: Sequence[Uses], names_per_domain: int) -> Distrust:
    if sum(len(part.key) for part in parts) < 2:
        return Distrust()
    uses = Uses._make(map(np.concatenate, zip(*parts, strict=True)))
    everyone = np.ones(len(uses.key), np.bool_)
    names = distinct_values(uses.key, uses.name, everyone)
    # An alias that goes with several names is a franchise's.
    kinds = [uses.kind == IdentifierKind.NUMBER, uses.kind == IdentifierKind.DOMAIN]
    crowded = names > np.select(kinds, [_NAMES_PER_NUMBER, names_per_domain], 1)
    numbers = where(uses.register != 0)
    registers = _false_registers(Uses._make(column[numbers] for column in uses), names[numbers] > 1)
    return Distrust(distinct(uses.key[crowded]), distinct(uses.key[names > 1]), registers)


def _false_registers(numbers: Uses, under_other_names: Flags) -> Hashes:
    """Find the kinds of number whose shared values mostly stand on unrelated rows."""
    if len(numbers.key) <= _LEAST_SHARED:
        return numbers.key[:0]
    doors = np.where(numbers.door == 0, numbers.name, numbers.door)
    unrelated = under_other_names & (distinct_values(numbers.key, doors, np.ones(len(doors), np.bool_)) > 1)
    (first, register), (first_use, value) = numbered(numbers.register), numbered(numbers.key)
    shared = first_use[np.bincount(value) > 1]
    count, strangers = (np.bincount(register[shared], weights, len(first)) for weights in (None, unrelated[shared]))
    # Chance passes few check digits. Where most numbers have passed one, they may well join brands to their owners.
    proven = numbers.checked[first] & (numbers.checked.mean() > 1 - _MOSTLY)
    return numbers.register[first[(count >= _LEAST_SHARED) & (strangers > _MOSTLY * count) & ~proven]]
