"""Finds the names that strangers plainly share, since a list has them at many doors and under many legal forms."""

import numpy as np

from samefirm.arrays.kernels import Flags, Hashes
from samefirm.arrays.keys import combine, where
from samefirm.arrays.order import as_they_come

_LEAST_DOORS, _LEAST_FORMS = 6, 3
_OF_ONE_FIRM = 0.7  # the least share of its doors at which one firm has its true legal form


def are_common(name: Hashes, form: Hashes, door: Hashes, counted: Flags) -> Flags:
    """Say which rows have such a name. A hash of 0 stands for none."""
    first, number = as_they_come(name)
    rows = where(counted & (name != 0) & (form != 0) & (door != 0))
    rows = rows[np.bincount(number[rows])[number[rows]] >= _LEAST_DOORS]
    firms = combine(name[rows], form[rows])
    at_doors = as_they_come(combine(firms, door[rows])).first
    one_of_each, firm = as_they_come(firms[at_doors])
    names, doors, most = number[rows[at_doors[one_of_each]]], np.bincount(firm), np.zeros(len(first), np.int64)
    np.maximum.at(most, names, doors)
    forms, total = (np.bincount(names, weights, len(first)) for weights in (None, doors))
    return ((total >= _LEAST_DOORS) & (forms >= _LEAST_FORMS) & (most < _OF_ONE_FIRM * total))[number]
