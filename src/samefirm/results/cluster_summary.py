"""What a run of `dedupe` found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from samefirm.report import Step
from samefirm.report.notebook import as_html
from samefirm.report.text import aligned, shown
from samefirm.results.deferred import Deferred, whole
from samefirm.results.phrases import cost_table, left_out_sentence, printed, share, totals_as_text
from samefirm.results.queue import Cost
from samefirm.results.score_plot import plot_saved_scores

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class DedupeTotals(NamedTuple):
    """The exact sums of a column of money."""

    all: Decimal
    on_duplicates: Decimal  # under the ids that do not survive


class Held(NamedTuple):
    """The rows that a store holds back until a person decides, and their money under the header of each total."""

    rows: int
    money: dict[str, Decimal]


@dataclass(frozen=True)
class DedupeResult:
    """This is what `dedupe` returns. The tables are those of the files. `removed` counts the duplicates by rule.

    A long table is made when it is first read.
    """

    tables: Mapping[str, pa.Table | Deferred] = field(repr=False)
    removed: dict[str, int]
    queue: Cost
    costs: list[Cost] = field(repr=False)
    totals: dict[str, DedupeTotals]
    held: Held = field(repr=False)
    notes: list[str] = field(repr=False)
    folder: Path = Path()
    decisions: int | None = None  # how many were obeyed, if there were any to obey
    steps: list[Step] = field(default_factory=list, repr=False)
    seconds: dict[str, float] = field(default_factory=dict, repr=False)

    @cached_property
    def crosswalk(self) -> pa.Table:
        return whole(self.tables["crosswalk"])

    @cached_property
    def companies(self) -> pa.Table:
        return whole(self.tables["companies"])

    @cached_property
    def sites(self) -> pa.Table:
        return whole(self.tables["sites"])

    @cached_property
    def groups(self) -> pa.Table:
        return whole(self.tables["groups"])

    @cached_property
    def review(self) -> pa.Table:
        return whole(self.tables["review"])

    def plot(self) -> "Figure":
        """Draw how the scores of the compared pairs are spread."""
        return plot_saved_scores(self.folder)

    def _repr_html_(self) -> str:
        table = self.tables["companies"]
        return as_html(self, {"companies": next(table.tables()) if isinstance(table, Deferred) else table})

    def counts(self) -> dict[str, int]:
        tables = {"rows": "crosswalk", "companies": "companies", "sites": "sites", "groups": "groups"}
        return {name: len(self.tables[table]) for name, table in tables.items()}

    def as_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        queue = {"to_review": self.queue.pairs, "review_hours": self.queue.hours, "decisions": self.decisions}
        queue |= {"to_review_as_groups": self.queue.on_groups, "left_out_of_review": self.queue.left_out}
        rest = {"notes": self.notes, "seconds": self.seconds, "folder": str(self.folder)}
        return self.counts() | {"removed": self.removed, "totals": totals_as_text(self.totals)} | queue | rest

    def money_sentences(self) -> list[str]:
        return [
            f"{header} adds up to {shown(total)}, of which {shown(part)}{share(part, total)} sat on duplicate rows."
            + f" Held rows have {shown(self.held.money[header])}." * bool(self.held.rows)
            for header, (total, part) in self.totals.items()
        ]

    def __str__(self) -> str:
        counts = [
            ("Rows read", len(self.tables["crosswalk"])),
            *((f"  duplicates by {rule}", count) for rule, count in self.removed.items() if count),
            ("Companies", len(self.tables["companies"])),
            ("Sites", len(self.tables["sites"])),
            ("Groups", len(self.tables["groups"])),
        ]
        lines = [*(f"{label:<30}{count:>11,}" for label, count in counts), "", *self.money_sentences()]
        if self.decisions is not None:
            lines.append(f"Decisions obeyed: {self.decisions:,}")
        lines.append(f"To review: {self.queue}." if self.queue.pairs else "The review queue is empty.")
        lines[-1] += f" {left_out_sentence(self.queue)}" * bool(self.queue.left_out)
        if len(self.costs) > 1 or (self.costs and self.queue.left_out):
            costs = cost_table(self.costs, "Duplicates")
            lines[-1] += f" {costs.note}\n{aligned(costs.header, costs.rows)}"
        return "\n".join([*lines, f"Results are in {self.folder}", *printed(self.notes, self.steps)])
