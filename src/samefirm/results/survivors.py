"""Chooses which row of a cluster survives, and which rows fill its blanks."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.answers.accounts import is_bank_detail
from samefirm.arrays.kernels import Flags, Ints
from samefirm.arrays.order import order_of
from samefirm.arrays.threads import in_threads
from samefirm.columns import has_status
from samefirm.errors import SamefirmError
from samefirm.resolve.order import inverse
from samefirm.results.amounts import Amounts, amounts_of
from samefirm.results.deferred import Picked, cells, with_values
from samefirm.results.lists import GivenList
from samefirm.results.shown_names import votes_behind, words_behind
from samefirm.results.traits import Traits
from samefirm.tables.dates import read_dates
from samefirm.tables.headers import hint_of
from samefirm.tables.text import CHUNK_ROWS, filled, lengths, one_chunk, trimmed

LOCATION = ("address", "city", "region", "postcode", "country", "lat", "lon")
# The first three would be false of the surviving row, and a borrowed account would redirect its payments.
_NEVER_BORROWED = ("id", "name2", "status", "bank")


def inactive_rows(rows: pa.Table, threads: int = 1) -> Flags:
    """Mark the rows that a column or the name itself calls deleted, blocked or not to be used."""

    def among(first: int) -> Flags:
        some = rows[first : first + CHUNK_ROWS]
        inactive = np.zeros(len(some), bool)
        for role in {"name", "name2"}.intersection(rows.column_names):
            inactive |= has_status(one_chunk(some[role]))
        return inactive | (lengths(one_chunk(some["status"])) > 0) if "status" in rows.column_names else inactive

    return np.concatenate(list(in_threads(among, range(0, len(rows) or 1, CHUNK_ROWS), threads)))


def name_flaws(
    lists: Sequence[GivenList], traits: Traits, rows: pa.Table, company: Ints, threads: int
) -> list[NDArray[Any]]:
    """List the flaws that make a row's name unfit to stand for its company, the worst first."""
    is_legal = np.concatenate([_gives_legal_name(own) for own in lists]) | traits.has_legal_form
    if "name" not in rows.column_names:
        return []
    name, spelling = map(_short, votes_behind(rows["name"], traits, company, threads))
    words = _short(words_behind(rows["name"], traits, company, name == 0, threads))
    return [traits.name_words == 0, name, ~is_legal, traits.names_a_branch, words, spelling]


def _short(votes: Ints) -> NDArray[np.uint16]:
    return votes.clip(max=2**16 - 1).astype(np.uint16)


def survival_order(
    lists: Sequence[GivenList],
    keep: Sequence[tuple[str, str]],
    flaws: Sequence[NDArray[Any]],
    precedence: NDArray[Any],
    company_id: pa.Array,
) -> tuple[Ints, list[str]]:
    """Return all rows, the fittest to survive first, and notes on the columns that `keep` reads."""
    order = order_of(precedence)
    notes: list[str] = []
    for key in (*reversed(flaws), *(_kept_first(lists, *rule, company_id, notes) for rule in reversed(keep))):
        order = order[np.argsort(key[order], kind="stable")] if key.any() else order
    return order, notes


def _gives_legal_name(own: GivenList) -> Flags:
    headers = [header for role in ("name", "alias") for header in own.roles.get(role, ()) if hint_of(header) == "legal"]
    return filled(own.column(headers[0])) if headers else np.zeros(len(own.table), bool)


def _kept_first(
    lists: Sequence[GivenList], kind: str, what: str, company_id: pa.Array, notes: list[str]
) -> NDArray[Any]:
    """Give the lowest keys to the rows that one rule of --keep prefers. A row without a value comes last."""
    if kind == "source":
        return np.repeat([own.name != what for own in lists], [len(own.table) for own in lists])
    if kind == "max":
        return _places_by_amount(amounts_of(lists, what, "--keep", notes)[0], company_id)
    moments = pa.concat_arrays(list(_moments(lists, what, notes)))
    return pc.rank(moments, sort_keys="descending", tiebreaker="min").to_numpy()


def _places_by_amount(amounts: Amounts, company_id: pa.Array) -> NDArray[np.float64]:
    """Rank each row among those of its company and currency, so that the highest amounts of two currencies tie."""
    values = amounts.cells.cast(pa.float64()).fill_null(-np.inf).to_numpy()
    if not amounts.label:
        return -values
    company = one_chunk(company_id).dictionary_encode().indices.to_numpy()
    order = np.lexsort((-values, amounts.currency_of_row, company))
    starts, lower = np.ones(len(order), bool), np.ones(len(order), bool)
    starts[1:] = (np.diff(company[order]) != 0) | (np.diff(amounts.currency_of_row[order]) != 0)
    lower[1:] = values[order][1:] != values[order][:-1]
    steps, places = np.cumsum(lower), np.empty(len(order))
    places[order] = steps - np.maximum.accumulate(steps * starts)
    return np.where(np.isinf(values), np.inf, places)


def _moments(lists: Sequence[GivenList], wanted: str, notes: list[str]) -> Iterator[pa.StringArray]:
    """Yield dates as text that sorts. Those written from the year down keep their time of day."""
    for own in lists:
        texts = trimmed(own.column(own.header(wanted)))
        dates = read_dates(texts)
        # Business systems write zeros where there is no date.
        odd = np.flatnonzero((lengths(dates) == 0) & np.asarray(pc.match_substring_regex(texts, r"[^0\PN]|\pL")))
        if len(odd):
            example = f"{own.place(int(odd[0]))} has {texts[odd[0]].as_py()[:60]}"
            if not lengths(dates).any():
                raise SamefirmError(f"{own.name}: {wanted} holds no dates ({example}). Check --keep.")
            notes.append(
                f"{own.name}: cells of {wanted} that are no date count as the oldest: {len(odd):,} ({example})."
            )
        is_iso = pc.and_(pc.equal(pc.utf8_slice_codeunits(texts, 0, 10), dates), pc.not_equal(dates, ""))
        yield pc.if_else(is_iso, pc.replace_substring(texts, "T", " "), dates)


class ColumnToMerge(NamedTuple):
    """A column to merge, and its role, if it has one."""

    values: pa.Array | pa.ChunkedArray
    filled: Flags
    role: str

    @staticmethod
    def of(values: pa.Array | pa.ChunkedArray, role: str) -> "ColumnToMerge":
        return ColumnToMerge(values, filled(values), role)


class RankedClusters:
    """The rows' clusters at one grain, numbered in the order of their survivors."""

    def __init__(self, ids: pa.Array | pa.ChunkedArray, order: Ints, rank: Ints | None = None) -> None:
        """`rank` is where each row stands in the `order` of survival."""
        encoded = one_chunk(ids).dictionary_encode()
        given, self.order = encoded.indices.to_numpy(), order
        self._rank = inverse(order) if rank is None else rank
        first = np.full(len(encoded.dictionary), len(order), np.int32)
        np.minimum.at(first, given, self._rank)
        first.sort()
        self.survivor: Ints = order[first]
        self.ids = Picked(encoded.dictionary, numbers := given[self.survivor])
        self.of_row: Ints = inverse(numbers)[given]
        self.names: Sequence[
            tuple[int, str]
        ] = ()  # that replace the survivors', each with a row of its cluster, oldest first

    def __len__(self) -> int:
        return len(self.survivor)

    def count(self, rows: Ints | slice = slice(None)) -> NDArray[np.int64]:
        """Count these rows in each cluster."""
        return np.bincount(self.of_row[rows], minlength=len(self))

    def first(self, usable: Flags) -> Ints:
        """Return each cluster's fittest usable row, or -1."""
        first = np.full(len(self), len(usable), np.int32)
        np.minimum.at(first, self.of_row[usable], self._rank[usable])
        return np.where(first < len(usable), self.order.take(first, mode="clip"), np.int32(-1))

    def merged(self, columns: dict[str, ColumnToMerge], sites: "RankedClusters") -> dict[str, Picked]:
        """Return each cluster's first value that is not blank.

        All of a location is one site's, so no street changes city.
        """
        located = np.zeros(len(self.order), bool)
        for column in columns.values():
            if column.role in LOCATION and column.role != "country":
                located |= column.filled
        main_site = np.append(sites.of_row, np.int32(-1))[self.first(located)][self.of_row]
        at_main_site = (sites.of_row == main_site) | (main_site < 0)
        merged = {}
        for name, (values, has_value, role) in columns.items():
            usable = has_value & at_main_site if role in LOCATION else has_value
            is_own = role in _NEVER_BORROWED or (not role and is_bank_detail(name))
            rows = self.survivor if is_own or usable.all() else self.first(usable)
            merged[name] = Picked(values, rows, trimmed)
        named = [name for name, column in columns.items() if column.role == "name"]
        return merged | {name: self.renamed(merged[name]) for name in named[:1]}

    def renamed(self, names: Picked) -> Picked:
        """Return each cluster's name: the last that a person gave it, or else its own among `names`."""
        given = {int(self.of_row[row]): name for row, name in self.names}
        return Picked(with_values(cells(names, slice(None)), given), None) if given else names
