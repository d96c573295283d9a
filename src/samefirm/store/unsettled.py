"""Says which stored companies and groups an ingest derives again, so that its work follows the new rows.

Most new rows plainly fit one company, and show nothing new about its other rows. That company is kept as it is stored.
"""

import numpy as np

from samefirm.arrays.components import span
from samefirm.arrays.kernels import Flags, Ints
from samefirm.arrays.keys import rows_of, varies
from samefirm.arrays.order import distinct, numbered
from samefirm.arrays.pairs import pair_codes
from samefirm.judge import Edges
from samefirm.store.database import Longs

_ENOUGH_MATCHES = 4  # with a company's rows, where those are not most of them
# A group of more rows than this is derived again only each time that it grows by this factor.
_FEW_ROWS, _GROWTH = 100, 1.1


def unsettled_companies(company: Longs, is_new: Flags, is_listed: Flags, close: Edges) -> Flags:
    """Say which rows are of a company that holds a new row, or that the `close` pairs call into question.

    They do so if they tie it to another stored company, if one of them is no match, or if a new row matches few of its
    rows. Only the rows that are `is_listed` count, since a search finds no other.
    """
    first, number = numbered(company)
    tied, count = span(first[number], close.left, close.right)[0], len(company)
    is_doubtful = np.bincount(tied[first[~is_new[first]]], minlength=count) > 1
    is_doubtful[tied[close.left[~close.is_match]]] = True
    matches = np.bincount(_meetings(is_new, close)[0], minlength=count)
    size = np.bincount(tied[is_listed & ~is_new], minlength=count)[tied]
    is_doubtful[tied[(matches > 0) & (matches < _ENOUGH_MATCHES) & (2 * matches <= size)]] = True
    return is_doubtful[tied] | np.isin(number, number[is_new])


def due_groups(group: Longs, company: Longs, is_new: Flags, is_unsettled: Flags, close: Edges) -> Flags:
    """Say which rows' groups are derived again: those with several companies or an unsettled one.

    A large group waits until the new rows may bring it past a step.
    """
    number, (new, met) = numbered(group).number, _meetings(is_new, close)
    size, met_groups = np.bincount(number), rows_of(distinct(pair_codes(number[met], new)))[0]
    before, after = np.log([size, size + np.bincount(met_groups, minlength=len(size))]) // np.log(_GROWTH)
    is_open = varies(number, company, len(size))
    is_open[number[is_unsettled]] = True
    return (is_open & ((size <= _FEW_ROWS) | (after > before)))[number]


def _meetings(is_new: Flags, close: Edges) -> tuple[Ints, Ints]:
    """Pair each new row with the stored rows that it is close to."""
    left, right = is_new[close.left], is_new[close.right]
    new, met = (np.where(left, *ends)[left != right] for ends in (close[:2], close[1::-1]))
    return new, met
