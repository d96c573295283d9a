"""Scores clusters against people's answers on pairs. That tells of those pairs, and never of the whole result."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from samefirm.answers import Answer, Constraint, find_constraints
from samefirm.config import Grain
from samefirm.errors import SamefirmError
from samefirm.evaluation.audits import Take
from samefirm.evaluation.errors import examples, side_by_side
from samefirm.evaluation.plain_words import in_plain_words
from samefirm.evaluation.ratios import f1, share
from samefirm.report import Figures, Notes, Section
from samefirm.report.notebook import as_html
from samefirm.report.sections import Value
from samefirm.report.text import aligned, counted
from samefirm.results.saved import Saved
from samefirm.workspace.manifest import command_for

SIDES = ("left", "right")
Verdicts = dict[tuple[int, int], bool]  # whether each pair of rows is the same


def not_the_whole(because: str, folder: Path) -> str:
    return f"This is not the accuracy of the whole result: {because}. For that, run {command_for('audit', folder)}"


def scope_of_answers(pairs: set[tuple[int, int]], saved: Saved | None, folder: Path) -> str:
    """Say what the answers cover. `pairs` are the answered ones, with rows numbered through all sources."""
    because = f"it covers only {counted(len(pairs), 'answered pair')}, and those are no random sample"
    if obeyed := len(pairs.intersection(constraint[:2] for constraint in (saved.constraints if saved else ()))):
        because += f". The run obeyed answers on {obeyed:,} of them, so it was bound to agree there"
    return not_the_whole(because, folder)


@dataclass
class AnswerEvaluation:
    """This holds the scores against people's answers. `str()` gives the summary."""

    figures: dict[str, float]
    grain: Grain
    scope: str
    report: Path
    false_matches: pa.Table = field(repr=False)
    missed_matches: pa.Table = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return self.figures | {"grain": self.grain, "whole": False, "scope": self.scope}

    def _meaning(self) -> list[str]:
        return in_plain_words(self.figures["precision"], self.figures["recall"], "dedupe", "Among the answered pairs")

    def __str__(self) -> str:
        row: list[Value] = ["answered pairs only", self.figures["precision"], self.figures["recall"]]
        table = aligned(["", "precision", "recall"], [row])
        return "\n".join([self.scope, "", table, "", *self._meaning(), f"Report   {self.report}"])

    def _repr_html_(self) -> str:
        return as_html(self, {"false_matches": self.false_matches, "missed_matches": self.missed_matches})

    def sections(self) -> list[Section]:
        headline = {f"{name}, on the answered pairs only": self.figures[name] for name in ("precision", "recall")}
        return [
            Figures("Against the answers", headline, note=self.scope),
            Notes("What that means", self._meaning()),
            examples("Examples of wrong merges", self.false_matches, SIDES),
            examples("Examples of missed merges", self.missed_matches, SIDES),
        ]


def evaluate_answers(saved: Saved, answers: list[Answer], grain: Grain, report: Path) -> AnswerEvaluation:
    found = find_constraints(answers, saved.parts(), grain)
    # An answer on an id that a ledger repeats has a constraint for each line, and counts once.
    once: dict[Answer, Constraint] = dict(zip(found.answers[::-1], found.constraints[::-1], strict=True))
    verdicts = verdicts_of(once.values(), found.unfit, grain)
    scope = scope_of_answers(set(verdicts), saved, saved.folder)
    return score_answers(verdicts, saved.labels(grain), saved.take, grain, scope, report)


def verdicts_of(constraints: Iterable[Constraint], unfit: list[str], grain: Grain) -> Verdicts:
    verdicts = {one[:2]: same for one in constraints if (same := one.at(grain)) is not None}
    if not verdicts:
        why = unfit[0] if unfit else "Check --truth and --grain."
        raise SamefirmError(f"No answer says whether two of these rows are one {grain}. {why}")
    return verdicts


def score_answers(
    verdicts: Verdicts, cluster: np.ndarray, take: Take, grain: Grain, scope: str, report: Path
) -> AnswerEvaluation:
    (left, right), same = np.array(list(verdicts)).T, np.array(list(verdicts.values()))
    merged = cluster[left] == cluster[right]
    counts = {"answered": len(same), "true_pairs": same.sum(), "predicted": merged.sum()}
    correct = int((same & merged).sum())
    precision, recall = float(share(correct, merged.sum())), float(share(correct, same.sum()))
    figures = {"precision": precision, "recall": recall, "f1": f1(precision, recall), "correct": correct}

    def errors(which: np.ndarray, cause: str) -> pa.Table:
        sides = {"left": take(left[which]), "right": take(right[which])}
        return side_by_side(sides, cause=pa.repeat(cause, int(which.sum())))

    return AnswerEvaluation(
        figures | {name: int(count) for name, count in counts.items()},
        grain,
        scope,
        report,
        errors(merged & ~same, "merged, but answered different"),
        errors(same & ~merged, "kept apart, but answered same"),
    )
