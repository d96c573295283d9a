"""Keeps the overview of a store up to date. The cells are read again only when an ingest has changed some."""

from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.arrays.kernels import Flags
from samefirm.config import GRAINS, Grain
from samefirm.judge.given_ids import Families, has_parents
from samefirm.page.catalog import Ahead, Catalog
from samefirm.page.overview import Joins, Overview, Rows, Standing, first_rows
from samefirm.results.deferred import Picked, with_values
from samefirm.results.shown_names import family_heads, outvoted, with_whole_names
from samefirm.results.survivors import inactive_rows
from samefirm.store.ids import spelt
from samefirm.store.log import GROUP
from samefirm.store.reviewed import LoggedJoins, ReviewedStore, Roster

_MOST_SHOWN_AHEAD = 1_000  # rows of a company


class _Content(NamedTuple):
    """What follows from the cells alone."""

    version: tuple[bytes, int]
    catalog: Catalog
    order: Rows  # where each row of the catalog stands in the roster
    named: pa.Table  # each row's source and whole name
    is_other: Flags  # than the master list's
    is_top: Flags  # of a family of given parents
    inactive: Flags


class _Reading(NamedTuple):
    revision: int
    content: _Content
    roster: Roster  # in the order of the rows' numbers
    joins: LoggedJoins
    overview: Overview


class StoreOverviews:
    def __init__(self, path: Path, rows: int, money: str) -> None:
        self._first = Ahead(partial(_first_reading, path, money), rows)
        self._latest: _Reading | None = None

    def current(self, store: ReviewedStore) -> Overview:
        """Return the overview as of this moment, or of the transaction that the store holds."""
        self._latest = self._latest or self._first.get()
        if self._latest.revision != store.revision():
            self._latest = _read(store, self._latest)
        return self._latest.overview

    def close(self) -> None:
        self._first.wait()


def _first_reading(path: Path, money: str) -> _Reading:
    store = ReviewedStore(path)
    with store.held(write=False):
        reading = _read(store, None)
        sizes = reading.overview.totals("company")
        for row in np.argsort(sizes * (sizes <= _MOST_SHOWN_AHEAD))[-1:]:  # This loads word lists and phone plans.
            store.show(reading.overview.ids["company"][row].as_py())
    reading.overview.catalog.prepare(money)
    return reading


def _read(store: ReviewedStore, last: _Reading | None) -> _Reading:
    with store.held(write=False):
        last = last if last and last.revision < store.revision() else None  # An older copy may have been put back.
        roster = store.roster(last.roster, last.revision) if last else store.roster()
        joins = store.joins(last.joins, last.revision) if last else store.joins()
        version = roster.sighting.tobytes(), store.last_erasure()
        last = last if last and last.content.version == version else None
        content = last.content if last else _content(store, roster, version)
        return _Reading(store.revision(), content, roster, joins, _overview(store, roster, joins, content, last))


def _content(store: ReviewedStore, roster: Roster, version: tuple[bytes, int]) -> _Content:
    lists, rows, order = store.lists(roster.sighting)
    names = store.former_names()
    former = {at: names[row] for at, row in enumerate(roster.row[order].tolist()) if row in names}
    named = with_whole_names(rows).select(["source", "name"]).combine_chunks()
    is_other = pc.not_equal(rows["source"], store.master()).to_numpy()
    is_top = Families.of(rows).is_top if has_parents(rows) else np.zeros(len(rows), bool)
    return _Content(version, Catalog(lists, rows, former), order, named, is_other, is_top, inactive_rows(rows))


def _overview(
    store: ReviewedStore, by_number: Roster, logged: LoggedJoins, content: _Content, last: _Reading | None
) -> Overview:
    """Label each company and group by its fittest row. Only the groups that differ from the `last` are named afresh."""
    roster = Roster._make(column[content.order] for column in by_number)
    standing = np.select([roster.retired > 0, roster.held > 0], [Standing.RETIRED, Standing.HELD]).astype(np.int8)
    unfit = standing * 4 + content.is_other * 2 + content.inactive
    order = np.lexsort((roster.row, roster.rank, unfit))
    numbers: dict[Grain, Rows] = {"company": roster.company, "group": roster.group}
    labels = {grain: first_rows(own, order) for grain, own in numbers.items()}
    given = {
        (grain, int(label)): name
        for grain, own in numbers.items()
        for number, name in store.given_names(GRAINS.index(grain)).items()
        for label in labels[grain][own == number][:1]
    }
    names = dict.fromkeys(numbers, pa.repeat("", len(order)))
    is_due: Flags = np.ones(len(order), bool)
    if last:
        differences = np.count_nonzero(np.not_equal(by_number, last.roster), axis=0)
        names, is_due = dict(last.overview.names), differences[content.order] > 0
        is_due[[label for (_, label), _ in given.items() ^ last.overview.given.items()]] = True
        for group in (last.roster.group[content.order], roster.group):
            is_due = np.isin(group, group[is_due], kind="table")
    for grain, own in _names(content, labels, order[is_due[order]], standing, given).items():
        names[grain] = with_values(names[grain], own)

    ids = {grain: spelt(grain[0].upper(), own) for grain, own in numbers.items()}
    joins = cache(lambda: _joins(store, view, logged, roster.entry))
    view = Overview(content.catalog, roster.row, roster.sighting, standing, labels, ids, names, joins, False, given)
    return view


def _names(
    content: _Content, labels: dict[Grain, Rows], rows: Rows, standing: Rows, given: dict[tuple[Grain, int], str]
) -> dict[Grain, dict[int, str]]:
    """Name the clusters of these rows by their labels, as an export does. The rows are whole groups, fittest first."""
    if not len(rows):
        return {}
    heads, company = np.unique(labels["company"][rows], return_inverse=True)
    names = dict(zip(heads.tolist(), content.named["name"].take(heads).to_pylist(), strict=True))
    is_active = standing[rows] != Standing.RETIRED
    voters, unfit = rows[is_active], content.inactive[rows] | (standing[rows] == Standing.HELD)
    voted = outvoted(
        content.named.take(voters), company[is_active], np.arange(len(voters), dtype=np.int32), unfit[is_active]
    )
    names |= {int(labels["company"][voters[at]]): name for at, name in voted.items()}
    names |= {label: name for (grain, label), name in given.items() if grain == "company" and label in names}
    texts = pa.array(names.values(), pa.string())
    words, sizes = pc.list_value_length(pc.utf8_split_whitespace(texts)).to_numpy(), np.bincount(company)
    flaws = [standing[heads], np.bincount(company, content.is_top[rows]) == 0, content.inactive[heads]]
    cells = content.catalog.rows
    countries = Picked(cells["country"], heads) if "country" in cells.column_names else None
    parents = heads[family_heads(texts, countries, labels["group"][heads], sizes, words, flaws)]
    groups = zip(labels["group"][parents].tolist(), map(names.__getitem__, parents.tolist()), strict=True)
    return {"company": names, "group": dict(groups)}


def _joins(store: ReviewedStore, view: Overview, logged: LoggedJoins, of_rows: Rows) -> Joins:
    """Keep the joins that brought rows into companies, and companies into groups."""
    left, right, of_groups = view.positions(logged.left), view.positions(logged.right), logged.grain == GROUP
    at = np.flatnonzero((np.minimum(left, right) >= 0) & (of_groups | np.isin(logged.entry, of_rows, kind="table")))
    keys, score, reason = logged.entry[at], logged.score[at] / 10_000, store.reasons(logged.reason[at])
    return Joins(left[at], right[at], score, reason, of_groups[at], logged.answered[at] > 0, lambda n: str(keys[n]))
