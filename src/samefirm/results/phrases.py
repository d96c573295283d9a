"""What the summaries and reports of all jobs say in the same way."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa

from samefirm.answers.accounts import masked
from samefirm.report import Notes, Section, Step, Steps, Table
from samefirm.report.text import counted, printable
from samefirm.results.lists import GivenList
from samefirm.results.queue import Cost
from samefirm.workspace.folder import WORKBOOK
from samefirm.workspace.manifest import command_for, now

_NOTES_PRINTED = 10
LINES_SHOWN, ROWS_SHOWN = 20, 6  # of a table, and of one cluster in it


def list_names(lists: Sequence[GivenList]) -> str:
    *others, last = dict.fromkeys(own.name for own in lists) or ["no list"]
    return f"{', '.join(others)}{' and ' * bool(others)}{last}"


def inputs_sentence(lists: Sequence[GivenList]) -> str:
    rows: dict[str, int] = {}
    for own in lists:
        rows[own.label or own.name] = rows.get(own.label or own.name, 0) + len(own.table)
    # A rerun names its files by their whole paths, which are no business of those who are sent the results.
    names = (Path(name).name if Path(name).is_absolute() else name for name in rows)
    read = "; ".join(f"{name} ({counted(count, 'row')})" for name, count in zip(names, rows.values(), strict=True))
    return f"Made on {now()[:16]} from {read}."


def share(part: float | Decimal, whole: float | Decimal) -> str:
    """Write a share in brackets, or nothing if it would mean nothing.

    >>> share(1, 8), share(1, 5000), share(4999, 5000), share(5, 0)
    (' (12%)', ' (under 1%)', ' (over 99%)', '')
    """
    if not 0 < part < whole:
        return ""
    ratio = float(part) / float(whole)
    return " (under 1%)" if ratio < 0.01 else " (over 99%)" if ratio > 0.99 else f" ({ratio:.0%})"


def totals_as_text(totals: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    """Turn named tuples of money into text for JSON, whose numbers are not exact."""
    return {header: {name: f"{value:f}" for name, value in own._asdict().items()} for header, own in totals.items()}


def next_steps(folder: Path | str, queue: Cost, has_workbook: bool, apply: str = "") -> list[Step]:
    """List what the user can do next. `apply` is the command that obeys the answers, if it is not a rerun."""
    steps = []
    if queue.pairs:
        where = f"the sheet review of {WORKBOOK}" if has_workbook else "review.csv"
        steps.append(
            Step(f"Answer the doubtful pairs ({queue}) in {where}, or on a page:", command_for("review", folder))
        )
        steps.append(Step("Apply the answers:", apply or command_for("rerun", folder)))
    if not apply:
        steps.append(
            Step("To measure how accurate this result is, check a random sample:", command_for("audit", folder))
        )
    return steps


def printed(notes: Sequence[str], steps: Sequence[Step]) -> list[str]:
    """Return the end of a summary: as many notes as it has room for, and what to do next."""
    lines = [printable(note) for note in notes[:_NOTES_PRINTED]]
    if len(notes) > _NOTES_PRINTED:
        lines.append(f"report.html lists {len(notes) - _NOTES_PRINTED:,} more of these notes.")
    return ["", *lines] * bool(lines) + [""] * bool(steps) + [f"{advice}\n  {command}" for advice, command in steps]


def steps_and_notes(steps: Sequence[Step], notes: Sequence[str]) -> list[Section]:
    return [Steps("What to do next", steps)] * bool(steps) + [Notes("Worth knowing", notes)] * bool(notes)


def left_out_sentence(queue: Cost) -> str:
    return f"{counted(queue.left_out, 'more doubtful pair is', 'more doubtful pairs are')} kept apart and not asked."


def cost_table(costs: Sequence[Cost], found: str) -> Table:
    header = "Down to a score of", "Pairs to answer", "Hours", f"{found} to expect"
    rows = [(Decimal(f"{c.limit:.2f}"), c.pairs, Decimal(f"{c.hours:.2f}"), round(c.duplicates)) for c in costs]
    return Table("What a longer review would find", header, rows, note="--review-hours sets the length of the queue.")


def row_labels(rows: pa.Table) -> list[str]:
    """Label each of some `full_rows` as a person would know it."""
    labels = []
    for row in rows.to_pylist():
        name = next(filter(None, map(row.get, ("name", "website", "email"))), "no name")
        place = next(filter(None, map(row.get, ("city", "address", "region", "country"))), "")
        labels.append(
            f"{shortened(name, 100)}{', ' * bool(place)}{shortened(place, 50)} ({row['source']}\u00a0{row['id']})"
        )
    return labels


def shortened(text: str, most: int) -> str:
    text = masked("", text)  # An account that is cut would no longer be known for one.
    return text if len(text) <= most else f"{text[:most].rstrip()}…"
