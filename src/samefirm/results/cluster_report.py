"""The page on a list's duplicates: first what a manager asks, then how it was found."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Ints
from samefirm.judge import Edges
from samefirm.report import Bars, Figures, Heading, Lead, Section, Table
from samefirm.report.sections import Value
from samefirm.report.text import counted
from samefirm.results.amounts import Amounts, first_column, titled
from samefirm.results.cluster_files import Grains
from samefirm.results.cluster_summary import DedupeResult
from samefirm.results.deferred import Deferred, Rows, cells, whole
from samefirm.results.phrases import (
    LINES_SHOWN,
    ROWS_SHOWN,
    cost_table,
    left_out_sentence,
    row_labels,
    share,
    shortened,
    steps_and_notes,
)
from samefirm.results.shared_accounts import SharedAccounts
from samefirm.tables.text import one_chunk, take_from_table, take_rows

_RULES = {
    "decision": "a person's answer",
    "assistant": "a language model's answer",
    "id": "the same id",
    "written": "a written rule",
    "master_id": "its id in the master list",
    "register": "one entry of the register",
    "registration": "the same tax or registration number",
    "domain": "the same website or email domain",
    "identifier": "the same account or other identifier",
    "site": "the same business at the same place",
    "name_region": "the same name in the same area",
    "name": "the same distinctive name",
}


def report_sections(
    result: DedupeResult,
    grains: Grains,
    money: Sequence[Amounts],
    merges: Iterable[Edges] | None,
    rule: pa.Array,
    inputs: str,
    countries: Table,
) -> Iterator[Section]:
    """Make the report's sections.

    `grains`, `money` and `rule` are those of the rows that are not held. `inputs` says what was read.
    """
    yield _lead(result, grains, inputs)
    figures = result.counts() | {"pairs to review": len(result.tables["review"])}
    figures |= {"rows held for review": result.held.rows} if result.held.rows else {}
    yield Figures("In figures", figures | {f"{header} in all": own.all for header, own in result.totals.items()})
    yield from steps_and_notes(result.steps, result.notes)
    for total in first_column(grains.sums):
        if len(ranked := total.among(np.arange(len(grains.companies)), grains.companies.of_row)):
            yield _largest_companies(result, grains, ranked, total)
    families = np.flatnonzero(grains.groups.count(grains.companies.survivor) > 1)
    for amounts in first_column(grains.sums) or (None,):
        if len(ranked := amounts.among(families, grains.groups.of_row) if amounts else families):
            yield _largest_groups(result.tables["groups"], grains, ranked, amounts)
    if "bank" in grains.fields and (shared := _shared_accounts(grains, next(iter(money), None))).rows:
        yield shared
    merged = np.flatnonzero(grains.companies.count() > 1)
    for amounts in money or (None,):
        if len(ranked := amounts.among(merged, grains.companies.of_row) if amounts else merged):
            yield _largest_merges(grains, ranked, rule, amounts, merges)
    yield Heading("How it was found")
    yield Bars(
        "Why rows were merged", {_RULES.get(rule, rule): count for rule, count in result.removed.items() if count}
    )
    if result.costs:
        yield cost_table(result.costs, "Duplicates")
    if countries.total > 1:
        yield countries


def _lead(result: DedupeResult, grains: Grains, inputs: str) -> Lead:
    rows, companies, repeats = len(grains.rows), len(grains.companies), result.removed.get("id", 0)
    lines = [f"{counted(repeats, 'row repeats', 'rows repeat')} an id, as the lines of a ledger do."] * bool(repeats)
    if extra := rows - repeats - companies:
        noun = "id" if repeats else "row"
        duplicates = counted(extra, f"{noun} is a duplicate", f"{noun}s are duplicates") + share(extra, rows - repeats)
        merged = counted(int((grains.companies.count() > 1).sum()), "company is", "companies are")
        lines.append(f"{duplicates}." if repeats else f"{duplicates}: {merged} listed more than once.")
    lines += ["No duplicate is certain."] * (not extra) + result.money_sentences()
    if pairs := result.queue.pairs - result.queue.on_groups:
        more = f" Answering should find about {result.queue.duplicates:,.0f} more." * (result.queue.duplicates >= 1)
        lines.append(
            f"{counted(pairs, 'doubtful pair is', 'doubtful pairs are')} kept apart until a person decides.{more}"
        )
    if pairs := result.queue.on_groups:
        lines.append(f"The queue asks of {counted(pairs, 'pair')} of groups whether each is one family.")
    lines += [left_out_sentence(result.queue)] * bool(result.queue.left_out)
    title = f"{counted(rows, 'row describes', 'rows describe')} {counted(companies, 'company', 'companies')}"
    if held := result.held.rows:
        title += f", and {counted(held, 'more is', 'more are')} held for review"
    return Lead(title, [*lines, inputs])


def group_names(groups: pa.Table, ids: pa.Array) -> pa.Array:
    """Look up the names of these groups in the table of groups."""
    names = next((groups[role] for role in ("name", "website") if role in groups.column_names), groups["group_id"])
    return one_chunk(names.take(pc.index_in(ids, groups["group_id"])).fill_null(""))


def _largest_companies(result: DedupeResult, grains: Grains, ranked: NDArray[np.intp], money: Amounts) -> Table:
    companies, groups = grains.companies, grains.groups
    shown = ranked[np.argsort(-np.bincount(companies.of_row, money.floats())[ranked], kind="stable")[:LINES_SHOWN]]
    role = next(role for role in ("name", "website", "email") if role in grains.fields)
    names = cells(companies.merged({role: grains.fields[role]}, companies)[role], shown).to_pylist()
    group = groups.of_row[companies.survivor[shown]]
    families = [""] * len(shown)
    if (has_others := groups.count(companies.survivor)[group] > 1).any():
        named = group_names(whole(result.tables["groups"]), cells(groups.ids, group))
        families = pc.if_else(has_others, named, "").to_pylist()
    survivors = take_from_table(grains.rows.select(["source", "id"]), companies.survivor[shown]).to_pylist()
    lines: list[list[Value]] = []
    for company, name, family, row in zip(shown.tolist(), names, families, survivors, strict=True):
        is_own = companies.of_row == company
        kept = f"{row['source']}\u00a0" * (len(grains.lists) > 1) + row["id"]
        lines.append([shortened(name, 100), shortened(family, 100), kept, int(is_own.sum()), money.total(is_own)])
    header = ["Company", "Part of the group", "Row that survives", "Rows", money.header]
    note = "Each with the money of all its rows."
    return Table(titled("The largest companies", money), header, lines, len(ranked), note=note)


def _shared_accounts(grains: Grains, money: Amounts | None) -> Table:
    company = grains.companies.of_row
    weight = np.abs(np.bincount(company, money.floats())) if money else grains.companies.count()
    accounts = SharedAccounts.of(grains.rows["bank"]).across(grains.groups.of_row, company, weight)
    lines: list[list[Value]] = []
    for end, rows in accounts[:LINES_SHOWN]:
        rows = rows[np.argsort(-weight[company[rows]], kind="stable")]
        first, *others = row_labels(take_from_table(grains.rows, rows[: ROWS_SHOWN + 1]))
        others += [f"and {len(rows) - 1 - len(others):,} more"] * (len(rows) - 1 > len(others))
        total = [money.total(np.isin(company, company[rows]))] if money else []
        lines.append([(first,), tuple(others), end, len(rows), *total])
    header = ["Account of", "Also the account of", "Account", "Companies", *([money.header] if money else [])]
    note = "They are not known to be of one group. It may be a payment agent, a mistake or a fraud."
    return Table("Unrelated companies that share a bank account", header, lines, len(accounts), note=note)


def _largest_merges(
    grains: Grains, merged: NDArray[np.intp], rule: pa.Array, money: Amounts | None, merges: Iterable[Edges] | None
) -> Table:
    companies, sizes = grains.companies, grains.companies.count()
    weight = np.abs(np.bincount(companies.of_row, money.floats())) if money else sizes
    lines: list[list[Value]] = []
    shown = merged[np.argsort(-weight[merged], kind="stable")[:LINES_SHOWN]]
    is_shown = np.isin(companies.of_row, shown)
    theirs = Edges.concat(some.take(is_shown[some.left]) for some in merges or ())
    for company in shown.tolist():
        is_own = companies.of_row == company
        survivor, own = companies.survivor[company], np.flatnonzero(is_own)
        kept, *others = row_labels(take_from_table(grains.rows, np.append(survivor, own[own != survivor][:ROWS_SHOWN])))
        others += [f"and {len(own) - 1 - len(others):,} more"] * (len(own) - 1 > len(others))
        if merges is None:
            reasons = [_RULES[label] for label in take_rows(rule, own).unique().to_pylist() if label in _RULES]
        else:
            inside = theirs.take(is_own[theirs.left] & is_own[theirs.right])
            reasons = list(dict.fromkeys(inside.take(slice(3 * ROWS_SHOWN)).reasons().to_pylist()))
        reasons[ROWS_SHOWN:] = ["and others"] * (len(reasons) > ROWS_SHOWN)
        why = (" / ".join(reasons),)  # On lines of their own, they would seem to belong to the rows beside them.
        lines.append([(kept,), tuple(others), why, len(own), *([money.total(is_own)] if money else [])])
    header = ["Row that survives", "Also listed as", "Why", "Rows", *([money.header] if money else [])]
    note = "Check these first: a wrong merge does most harm here."
    return Table(titled("The largest merges", money), header, lines, len(merged), note=note)


def _largest_groups(
    table: pa.Table | Deferred, grains: Grains, ranked: NDArray[np.intp], money: Amounts | None
) -> Table:
    weight = np.bincount(grains.groups.of_row, money.floats() if money else None)[ranked]
    ids = cells(grains.groups.ids, ranked[np.argsort(-weight, kind="stable")[:LINES_SHOWN]])
    pieces = table.tables() if isinstance(table, Deferred) else [table]
    groups = pa.concat_tables(piece.filter(pc.is_in(piece["group_id"], ids)) for piece in pieces)
    sums = [field.name for field in groups.schema if pa.types.is_decimal(field.type)]
    groups = groups.sort_by([(sums[money.currency] if money else "rows", "descending")])
    names = [name for name in ("name", "companies", "sites", "rows", *sums) if name in groups.column_names]
    lines = [list(line.values()) for line in groups.select(names)[:LINES_SHOWN].to_pylist()]
    header = [name if name in sums else name.capitalize() for name in names]
    note = "Companies that seem to be of one corporate family. They are added up here, and never merged."
    return Table(titled("The largest groups", money), header, lines, len(ranked), note=note)


def by_country(given: pa.ChunkedArray, listed: Rows, survivors: Ints, waiting: Flags) -> Table:
    """Count all rows by country. `survivors` are positions among the `listed` rows."""
    countries = one_chunk(given).dictionary_encode()
    country = countries.indices.to_numpy()
    rows, companies, asked = (
        np.bincount(some, minlength=len(countries.dictionary)).tolist()
        for some in (country, country[listed][survivors], country[waiting])
    )
    codes = [code.upper() or "not given" for code in countries.dictionary.to_pylist()]
    lines = sorted(zip(codes, rows, companies, asked, strict=True), key=lambda line: (-line[1], line[0]))
    return Table("By country", ("Country", "Rows", "Companies", "Rows in review"), lines[:LINES_SHOWN], len(lines))
