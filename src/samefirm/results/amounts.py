"""The columns of money that --sum adds up and --priority ranks by. Each currency is kept apart."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.answers.accounts import masked
from samefirm.arrays.kernels import Flags, Ints
from samefirm.errors import SamefirmError
from samefirm.report.text import counted
from samefirm.results.deferred import Rows
from samefirm.results.lists import GivenList, header_in
from samefirm.results.row_currencies import row_currencies
from samefirm.tables.amounts import Numbers, ambiguous, as_decimals, plain_numbers
from samefirm.tables.text import filled, take_rows

_CELLS_NAMED = 3
_MOST_CURRENCIES = 200  # more than the world has


class Amounts(NamedTuple):
    """The amounts of a column that are in one currency. The other rows count as 0."""

    column: str  # the column's own header
    label: str  # names the currency if the column has several, as in " EUR"
    cells: pa.Decimal128Array  # the whole column; null for a blank, and for what is no amount
    currency_of_row: NDArray[np.uint8]
    currency: int

    @property
    def header(self) -> str:
        return self.column + self.label

    @property
    def values(self) -> pa.Decimal128Array:
        """Return each row's amount, or null if it has none in this currency."""
        return pc.if_else(self.currency_of_row == self.currency, self.cells, None) if self.label else self.cells

    def take(self, rows: Rows) -> "Amounts":
        return self._replace(cells=take_rows(self.cells, rows), currency_of_row=self.currency_of_row[rows])

    def among(self, clusters: NDArray[np.intp], cluster_of_row: NDArray[np.integer]) -> NDArray[np.intp]:
        """Keep the clusters that belong in a ranking of this currency: all of them, if it is the only one."""
        return clusters[np.isin(clusters, cluster_of_row[self.floats() != 0])] if self.label else clusters

    def floats(self) -> NDArray[np.float64]:
        """Return the amounts as floats, which are exact enough only for ranking."""
        return self.values.cast(pa.float64()).fill_null(0).to_numpy()

    def total(self, rows: Flags | NDArray[np.integer] | None = None) -> Decimal:
        some = self if rows is None else self.take(np.flatnonzero(rows) if rows.dtype == bool else np.asarray(rows))
        return pc.sum(some.values, min_count=0).as_py()

    def totals(self, cluster: Ints, count: int) -> pa.Decimal128Array:
        """Return the exact sum of each of `count` clusters."""
        sums = pa.table({"cluster": cluster, "value": self.values}).group_by("cluster").aggregate([("value", "sum")])
        at = np.full(count, -1, np.int32)
        at[sums["cluster"].to_numpy()] = np.arange(len(sums))
        return sums["value_sum"].combine_chunks().take(pa.array(at, mask=at < 0)).fill_null(Decimal(0))


def amounts_of(
    lists: Sequence[GivenList], wanted: str, option: str, notes: list[str], in_every_list: bool = True
) -> list[Amounts]:
    """Read a column over the rows of all lists, the commonest currency first, and add to the `notes`."""
    header, read = header_in(lists, wanted, option), [_numbers(own, wanted) for own in lists]
    for own, numbers in zip(lists, read, strict=True):
        if found := own.header(wanted):
            notes += _notes_on(own, found, numbers, option)
        elif in_every_list:
            notes.append(f"{own.name} has no column {header}, so its rows count as 0.")
    cells = as_decimals(pa.concat_arrays([numbers.text for numbers in read]))
    names, currency = row_currencies(lists, wanted, [numbers.currencies for numbers in read])
    # A zero is the same in every currency, so it opens no total.
    counts = np.bincount(currency[np.asarray(pc.not_equal(cells, 0).fill_null(False))], minlength=len(names))
    used = sorted(np.flatnonzero(counts).tolist(), key=lambda at: (not names[at], -counts[at], names[at]))
    named = [names[at] for at in used if names[at]]
    if len(named) < 2:
        if named and len(used) > 1:
            bare = counted(counts[used[-1]], "amount names no currency, and counts", "amounts name none, and count")
            notes.append(f"{header} is in {named[0]}. {bare} as {named[0]}.")
        return [Amounts(header, "", cells, np.zeros(len(cells), np.uint8), 0)]
    if len(named) > _MOST_CURRENCIES:
        raise SamefirmError(
            f"{header} seems to be in {len(named):,} currencies, such as {named[-1][:20]}. "
            "Name the right column with --column currency=HEADER, or use --column currency=none."
        )
    notes.append(f"{header} holds amounts in {', '.join(named)}. Each currency is counted by itself.")
    position = np.zeros(len(names), np.uint8)
    position[used] = np.arange(len(used))
    of_row = position[currency]
    labels = [_label(lists, header, names[at] or "(no currency)") for at in used]
    return [Amounts(header, label, cells, of_row, at) for at, label in enumerate(labels)]


def _label(lists: Sequence[GivenList], header: str, currency: str) -> str:
    """Name a currency's total, avoiding any column such as Spend EUR that a list has of its own."""
    is_taken = any(f"{header} {currency}" in own.table.column_names for own in lists)
    return _label(lists, header, f"{currency}_") if is_taken else f" {currency}"


def _numbers(own: GivenList, wanted: str) -> Numbers:
    """Read each cell of a list's column in the notation of its own file."""
    cells = own.column(header := own.header(wanted))
    if (marks := own.decimal_marks.get(header or "")) is None:
        return plain_numbers(cells)
    by_comma, by_point = plain_numbers(cells, decimal_comma=True), plain_numbers(cells, decimal_comma=False)
    return by_point._replace(text=pc.if_else(marks.is_comma, by_comma.text, by_point.text))


def _notes_on(own: GivenList, header: str, numbers: Numbers, option: str) -> Iterator[str]:
    cells, marks = own.column(header), own.decimal_marks.get(header)
    if np.any(is_guess := marks.is_guess if marks else numbers.notation.is_guess):
        rows = np.flatnonzero(ambiguous(cells) & np.asarray(numbers.text.is_valid()) & is_guess)
        # Money seldom has three decimals, so a cell that was read with them is the one to show.
        is_whole = pc.invert(pc.match_substring(numbers.text.take(rows), "."))
        for row in rows[np.argsort(is_whole, kind="stable")[:1]]:
            yield f"{own.name}: {header} does not show its decimal mark. {cells[row]} counts as {numbers.text[row]}."
    if len(odd := np.flatnonzero(numbers.text.is_null())):
        named = ", ".join(
            f"{own.place(row)} has {masked(header, cells[row].as_py())[:60]}" for row in odd[:_CELLS_NAMED].tolist()
        )
        if not pc.any(pc.not_equal(numbers.text, "")).as_py():
            raise SamefirmError(f"{own.name}: {header} holds no amounts ({named}). Check {option}.")
        what = counted(
            len(odd), f"cell of {header} is no amount, and counts", f"cells of {header} are no amounts, and count"
        )
        yield f"{own.name}: {what} as 0 ({named}{', and more' * (len(odd) > _CELLS_NAMED)})."


def first_column(sums: Sequence[Amounts]) -> list[Amounts]:
    """Return the currencies of the first column, by which files are sorted and of which a report speaks."""
    return [amounts for amounts in sums if amounts.column == sums[0].column]


def titled(title: str, amounts: Amounts | None) -> str:
    """Return a ranking's title, with its currency if there are several."""
    return f"{title} by {amounts.header}" if amounts and amounts.label else title


def largest_first(totals: Sequence[pa.Array]) -> NDArray[np.int64]:
    """Order lines by their total in the first currency, those that have none there by the second, and so on."""
    keys = {}
    for at, own in enumerate(totals):
        keys[str(at)] = own if at == len(totals) - 1 else pc.if_else(pc.equal(own, 0), None, own)  # Null comes last.
    return pc.sort_indices(pa.table(keys), [(name, "descending") for name in keys]).to_numpy().astype(np.int64)


def with_amounts(columns: dict[str, pa.ChunkedArray], sums: Sequence[Amounts]) -> dict[str, pa.ChunkedArray]:
    """Give the columns of money as numbers. One with a cell that is no amount stays too, so that nothing is lost."""
    shown: dict[str, pa.ChunkedArray] = {}
    for header, cells in columns.items():
        own = [amounts for amounts in sums if amounts.column == header]
        shown |= {amounts.header: amounts.values for amounts in own} or {header: cells}
        if own and filled(cells.filter(own[0].cells.is_null())).any():
            shown[f"{header} as written"] = cells
    return shown


class Money(NamedTuple):
    """This holds the amounts that the options ask for, with an entry for each currency of each column."""

    sums: list[Amounts]
    priority: list[Amounts]
    notes: list[str]

    @staticmethod
    def of(lists: Sequence[GivenList], sums: Sequence[str], priority: str | None) -> "Money":
        notes: list[str] = []
        headers = dict.fromkeys(header_in(lists, wanted, "--sum") for wanted in sums)
        read = {header: amounts_of(lists, header, "--sum", notes) for header in headers}
        ranked = []
        if priority is not None:
            header = header_in(lists, priority, "--priority")
            ranked = read.get(header) or amounts_of(lists, header, "--priority", notes)
        return Money([amounts for own in read.values() for amounts in own], ranked, list(dict.fromkeys(notes)))

    @property
    def shown(self) -> list[Amounts]:
        """Return the column that a report speaks of."""
        return first_column(self.sums) or self.priority

    def take(self, rows: Rows) -> "Money":
        sums, priority = ([amounts.take(rows) for amounts in own] for own in (self.sums, self.priority))
        return Money(sums, priority, self.notes)
