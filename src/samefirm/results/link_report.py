"""The page on a run of `link`: first what a manager asks, then how it was found."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from samefirm.report import Figures, Funnel, Heading, Histogram, Lead, Section, Table, stage_times
from samefirm.report.text import counted
from samefirm.results.amounts import Amounts, first_column, titled
from samefirm.results.link_files import LinkTables
from samefirm.results.link_summary import LinkResult
from samefirm.results.lists import GivenList
from samefirm.results.phrases import LINES_SHOWN, ROWS_SHOWN, inputs_sentence, row_labels, share, steps_and_notes

_SAME = {
    "site": "the same business at the same place",
    "company": "the same company",
    "group": "of one corporate family",
}


def report_sections(result: LinkResult, tables: LinkTables, lists: Sequence[GivenList]) -> Iterator[Section]:
    run, links, money = tables.run, tables.links, first_column(tables.sums)
    records, matches = len(run.records), result.matches or 0
    sizes = np.bincount(tables.reference_of, minlength=result.references + 1)[:-1]
    waiting = len(np.unique(links.right[~links.is_match]))
    lines = [
        f"{counted(records - matches, 'record')}{share(records - matches, records)} found no match."
        + f" {waiting:,} of them may have one, and {'waits' if waiting == 1 else 'wait'} for a person." * bool(waiting),
        f"{np.count_nonzero(sizes):,} of the {counted(result.references, 'reference')} found a record. "
        f"A match means that both rows are {_SAME[run.grain]}.",
    ]
    title = f"{matches:,} of {counted(records, 'record')} matched a reference"
    yield Lead(title, [*lines, *result.money_sentences(), inputs_sentence(lists)])
    figures = {"references": result.references, "records": records, "matches": matches}
    yield Figures("In figures", figures | {"without a match": records - matches, "pairs to review": result.queued})
    cut = f"review.csv is cut: it holds {result.queued:,} of the {result.to_review:,} doubtful pairs in the links file."
    yield from steps_and_notes(result.steps, result.notes + [cut] * (result.queued < result.to_review))
    if matches and not money:
        yield _largest_matches(tables, np.flatnonzero(sizes), sizes, None)
    for amounts in money:
        matched, unmatched = np.flatnonzero(sizes), np.flatnonzero(tables.reference_of == result.references)
        if len(matched := amounts.among(matched, tables.reference_of)):
            yield _largest_matches(tables, matched, np.bincount(tables.reference_of, amounts.floats()), amounts)
        if len(unmatched := amounts.among(unmatched, np.arange(records))):
            yield _largest_unmatched(tables, unmatched, amounts)

    yield Heading("How it was found")
    steps = {"All pairs of rows": result.references * records, "Pairs with a rare key in common": result.blocked or 0}
    yield Funnel(
        "From all pairs to matches", steps | {"Pairs compared closely": result.pruned or 0, "Matches": matches}
    )
    match, review = run.model.limits(run.grain)
    yield Histogram("Scores of matches and doubtful pairs", links.score, {"review": review, "match": match})
    if len(result.countries) > 1:
        rows = [(code, size, round(size * (1 - empty))) for code, size, _, empty in result.countries[:LINES_SHOWN]]
        yield Table("By country", ("Country", "References", "With a match"), rows, len(result.countries))
    yield stage_times(result.seconds)


def _largest(weights: NDArray[np.number], candidates: NDArray[np.intp]) -> NDArray[np.intp]:
    return candidates[np.argsort(-np.abs(weights[candidates]), kind="stable")[:LINES_SHOWN]]


def _largest_matches(
    tables: LinkTables, matched: NDArray[np.intp], weights: NDArray[np.number], money: Amounts | None
) -> Table:
    run, references = tables.run, _largest(weights, matched)
    links = tables.matches.take(np.isin(tables.matches.left, references, kind="table"))
    own = [np.flatnonzero(links.left == reference) for reference in references]
    shown = links.take(np.concatenate([rows[:ROWS_SHOWN] for rows in own]))
    records = iter(zip(row_labels(run.records.full_rows(shown.right)), shown.reasons().to_pylist(), strict=True))
    lines = []
    for label, rows in zip(row_labels(run.reference.full_rows(references)), own, strict=True):
        names, reasons = zip(*(next(records) for _ in rows[:ROWS_SHOWN]), strict=True)
        names += (f"and {len(rows) - ROWS_SHOWN:,} more",) * (len(rows) > ROWS_SHOWN)
        total = [money.total(links.right[rows])] if money else []
        lines.append([(label,), names, reasons, len(rows), *total])
    header = ["Reference", "Matched by", "Why", "Records", *([money.header] if money else [])]
    note = "Check these first: a wrong match does most harm here."
    return Table(titled("The largest matches", money), header, lines, len(matched), note=note)


def _largest_unmatched(tables: LinkTables, unmatched: NDArray[np.intp], money: Amounts) -> Table:
    rows = _largest(money.floats(), unmatched)
    labels = row_labels(tables.run.records.full_rows(rows))
    lines = [(label, money.total(rows[at : at + 1])) for at, label in enumerate(labels)]
    return Table(titled("The largest records without a match", money), ("Record", money.header), lines, len(unmatched))
