"""The tables of companies, sites and groups. `rows` are the `full_rows` of the lists."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Ints
from samefirm.arrays.keys import where
from samefirm.config.settings import CURRENCY, ROLES
from samefirm.judge.given_ids import Families, has_parents
from samefirm.results.amounts import Amounts, first_column, largest_first
from samefirm.results.deferred import Deferred, Picked, cells
from samefirm.results.group_reasons import GroupTies
from samefirm.results.lists import GivenList, free_headers, own_columns
from samefirm.results.shown_names import family_heads, with_whole_names
from samefirm.results.survivors import ColumnToMerge, RankedClusters
from samefirm.tables.currencies import currency_header
from samefirm.tables.spill import filtered
from samefirm.tables.text import holds_any, trimmed

_FIELDS = tuple(role for role in ROLES if role not in ("id", "status"))


def statuses(waiting: Flags) -> Picked:
    return Picked(pa.array(["resolved", "review"]), np.asarray(waiting, np.int8))


def rounded(scores: pa.Array) -> pa.Array:
    return pa.array(np.round(scores.to_numpy().astype(np.float64), 4))


def role_fields(rows: pa.Table) -> dict[str, ColumnToMerge]:
    rows = with_whole_names(rows)
    return {role: ColumnToMerge.of(rows[role], role) for role in _FIELDS if role in rows.column_names}


def sites_table(rows: pa.Table, company_id: pa.Array, site_id: pa.Array) -> pa.Table:
    """Make a table of the sites' role fields alone, from rows in order of precedence."""
    sites = RankedClusters(site_id, np.arange(len(rows), dtype=np.int32))
    ids = {"site_id": sites.ids, "company_id": Picked(company_id, sites.survivor)}
    return _table(ids | sites.merged(role_fields(rows), sites) | {"rows": sites.count()})


def companies_table(rows: pa.Table, company_id: pa.Array, site_id: pa.Array) -> pa.Table:
    """Make a table of the companies' role fields alone, from rows in order of precedence."""
    companies, sites = (RankedClusters(ids, np.arange(len(rows), dtype=np.int32)) for ids in (company_id, site_id))
    counts = {"sites": companies.count(sites.survivor), "rows": companies.count()}
    return _table({"company_id": companies.ids} | companies.merged(role_fields(rows), sites) | counts)


def _table(columns: dict[str, Any]) -> pa.Table:
    return pa.table({name: cells(column, slice(None)) for name, column in columns.items()})


def _on_one_line(values: pa.Array) -> pa.Array:
    values = trimmed(values)
    return pc.replace_substring(values, "\n", "; ") if holds_any(values, b"\n").any() else values


class Grains(NamedTuple):
    """The rows' clusters at each grain, and what their tables are made of."""

    sites: RankedClusters
    companies: RankedClusters
    groups: RankedClusters
    lists: Sequence[GivenList]
    rows: pa.Table
    fields: dict[str, ColumnToMerge]
    sums: Sequence[Amounts]
    piece_rows: int
    ties: GroupTies

    def without(self, held: Flags, order: Ints) -> "Grains":
        """Leave out the held rows. `order` has all rows, the fittest to survive first."""
        if not held.any():
            return self
        kept = np.flatnonzero(~held)
        order = kept.searchsorted(order[~held[order]]).astype(np.int32)
        sites, companies, groups = (RankedClusters(cells(own.ids, own.of_row[kept]), order) for own in self[:3])
        for new, old in ((companies, self.companies), (groups, self.groups)):
            new.names = [(int(kept.searchsorted(row)), name) for row, name in old.names if not held[row]]
        flags = np.split(~held, np.cumsum([len(own.table) for own in self.lists])[:-1])
        rows, *tables = filtered([self.rows, *(own.table for own in self.lists)], [~held, *flags])
        lists = [own._replace(table=table) for own, table in zip(self.lists, tables, strict=True)]
        sums = [amounts.take(kept) for amounts in self.sums]
        return Grains(sites, companies, groups, lists, rows, role_fields(rows), sums, self.piece_rows, self.ties)

    def site_table(self, wide: bool) -> Deferred:
        sites = self.sites
        ids = {"site_id": sites.ids, "company_id": Picked(self.companies.ids, self.companies.of_row[sites.survivor])}
        own = self._merged(sites, self._own_columns(beside_roles=True, wide=True)) if wide else {}
        fields = ids | self._merged(sites, self.fields) | {"rows": sites.count()} | self._survivors(sites)
        return self._largest_first(sites, fields, own)

    def company_table(
        self, waiting: Flags, inactive: Flags, wide: bool, lent: dict[str, Picked], with_roles: bool = True
    ) -> Deferred:
        """Make the table of companies. Without roles, every column stands under its own header."""
        companies, survivor = self.companies, self.companies.survivor
        fields = {"company_id": companies.ids} | (self._merged(companies, self.fields) if with_roles else {})
        facts: dict[str, Any] = {
            "sites": companies.count(self.sites.survivor),
            "rows": companies.count(),
        } | self._survivors(companies)
        facts["status"] = statuses(companies.count(np.flatnonzero(waiting).astype(np.int32)) > 0)
        facts["inactive"] = Picked(pa.array(["", "yes"]), inactive[survivor].view(np.int8))
        facts["group_reason"] = self.ties.reasons(cells(companies.ids, slice(None)))
        own = self._merged(companies, self._own_columns(with_roles, wide))
        return self._largest_first(companies, fields | facts, own, lent)

    def group_table(self, name_words: NDArray[np.uint8], inactive: Flags, registered_tops: Sequence[Ints]) -> Deferred:
        """Make the table of groups. Each goes by its top parent, or else by the live company with most votes."""
        groups, rows = self.groups, self.companies.survivor
        tops = where(Families.of(self.rows).is_top) if has_parents(self.rows) else rows[:0]
        named = self._merged(
            self.companies, {role: self.fields[role] for role in ("name", "website") if role in self.fields}
        )
        flaws = [*(self.companies.count(top) == 0 for top in (tops, *registered_tops[::-1])), inactive[rows]]
        countries = Picked(self.rows["country"], rows) if "country" in self.rows.column_names else None
        sizes = self.companies.count()
        parent = family_heads(named.get("name"), countries, groups.of_row[rows], sizes, name_words[rows], flaws)
        counts = {"companies": groups.count(rows), "sites": groups.count(self.sites.survivor), "rows": groups.count()}
        fields: dict[str, Any] = (
            {"group_id": groups.ids} | {role: Picked(values, parent) for role, values in named.items()} | counts
        )
        fields |= {"name": groups.renamed(fields["name"])} if "name" in named else {}
        return self._largest_first(groups, fields, {})

    def _survivors(self, clusters: RankedClusters) -> dict[str, Picked]:
        rows = clusters.survivor
        origins = {"source": Picked(self.rows["source"], rows), "source_id": Picked(self.rows["id"], rows)}
        return {"group_id": Picked(self.groups.ids, self.groups.of_row[rows])} | origins

    def _merged(self, clusters: RankedClusters, columns: dict[str, ColumnToMerge]) -> dict[str, Picked]:
        merged = clusters.merged(columns, self.sites)
        for name, values in merged.items():  # A role of several columns has a line for each.
            if name == columns[name].role:
                merged[name] = values._replace(tidy=_on_one_line)
        return merged

    def _own_columns(self, beside_roles: bool, wide: bool) -> dict[str, ColumnToMerge]:
        """Return the lists' own columns. Beside the role fields, these are only the columns that those do not show."""
        roles = {
            header: role
            for own in self.lists
            for role, headers in own.roles.items()
            for header in headers
            if role in ROLES
        }
        shown = {
            headers[0]
            for own in self.lists
            for role, headers in own.roles.items()
            if role in (*_FIELDS, "id")
            and len(headers) == 1
            and beside_roles
            and (not wide or headers[0].lower() == role)
        }
        summed = {own.header(amounts.column) for own in self.lists for amounts in self.sums}
        # One row's currency would mislead beside totals in several.
        for own, amounts in product(self.lists, (amounts for amounts in self.sums if amounts.label)):
            summed |= {*own.roles.get(CURRENCY, ()), own.header(currency_header(amounts.column))}
        return {
            header: ColumnToMerge.of(values, roles.get(header, ""))
            for header, values in own_columns(self.lists).items()
            if header not in shown | summed
        }

    def _largest_first(self, clusters: RankedClusters, fields: dict[str, Any], *own: dict[str, Picked]) -> Deferred:
        totals = {amounts.header: amounts.totals(clusters.of_row, len(clusters)) for amounts in self.sums}
        order = largest_first([totals[amounts.header] for amounts in first_column(self.sums)]) if totals else None
        return Deferred.of(free_headers(fields, totals, *own), len(clusters), self.piece_rows, order)
