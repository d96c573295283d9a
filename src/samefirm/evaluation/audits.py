"""An audit: a random sample of a result's pairs for a person to answer, and the accuracy that the answers show."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from samefirm.answers import review_table
from samefirm.answers.files import read_answers
from samefirm.answers.questions import pair_ids
from samefirm.arrays.pairs import Pairs, pair_codes
from samefirm.config import Config, Grain
from samefirm.errors import SamefirmError
from samefirm.evaluation.errors import examples, side_by_side
from samefirm.evaluation.plain_words import in_plain_words
from samefirm.evaluation.ratios import f1
from samefirm.evaluation.samples import IS_MATCH, STRATA, Estimate, Population, draw, estimate, size_to_halve_recall
from samefirm.report import Figures, Lead, Section, Table
from samefirm.report.notebook import as_html
from samefirm.report.sections import Value
from samefirm.report.text import aligned, counted
from samefirm.results.saved import Saved
from samefirm.tables import Input, read_table
from samefirm.tables.headers import header_key
from samefirm.tables.inputs import open_table
from samefirm.tables.readers import Reader
from samefirm.tables.text import lengths, trimmed
from samefirm.workspace.folder import WORK_FOLDER
from samefirm.workspace.manifest import command_for

AUDIT, PLANS = "audit.csv", f"{WORK_FOLDER}/audits.json"
FORMAT = 1
LEAST_ANSWERS = 20
PLANS_KEPT = 20
WIDE = 0.15  # Of a recall interval that is wider, the summary says what would narrow it.
SIDES = ("left", "right")
Take = Callable[[np.ndarray], pa.Table]  # gives the `full_rows` of some rows


@dataclass(frozen=True)
class Plan:
    """A plan says how a sample was drawn. It is kept out of audit.csv, which must not show what the run decided."""

    grain: Grain
    result: str  # a digest of the results that it was drawn from, or a store's last log entry
    sizes: list[int]  # of the strata
    pairs: dict[str, list[int]]  # by pair id: the stratum and the two rows


@dataclass
class AuditEvaluation:
    """This holds the accuracy that an audit shows. `str()` gives the summary."""

    precision: Estimate
    recall: Estimate
    grain: Grain
    sampled: int
    strata: list[list[Value]] = field(repr=False)
    answered: int
    report: Path
    false_matches: pa.Table = field(repr=False)
    missed_matches: pa.Table = field(repr=False)
    size_to_halve: int | None = None  # of an audit that would halve recall's interval, if that is wide
    job: str = field(default="dedupe", repr=False)

    @property
    def figures(self) -> dict[str, Any]:
        return {
            "precision": self.precision.value,
            "recall": self.recall.value,
            "f1": f1(self.precision.value, self.recall.value),
            "precision_interval": list(self.precision[1:]),
            "recall_interval": list(self.recall[1:]),
            "sampled": self.sampled,
            "answered": self.answered,
            "size_to_halve": self.size_to_halve,
        }

    def as_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return self.figures | {"grain": self.grain, "whole": True, "scope": self._scope()}

    def _scope(self) -> str:
        scope = (
            f"Estimated from {counted(self.answered, 'answer')} on a random sample of pairs, at the {self.grain} grain."
            " Recall covers only the pairs that were compared: a true pair that was no candidate is not counted."
        )
        if blank := self.sampled - self.answered:
            scope += f" Left blank: {counted(blank, 'pair')}. If those were the hard ones, the figures are too good."
        if (size := self.size_to_halve) and size <= self.sampled:
            scope += f" About {counted(size - self.answered, 'more answer')} would halve recall's interval."
        elif size:
            scope += f" A new audit with --size {size} would about halve recall's interval."
        return scope

    def _rows(self) -> list[list[Value]]:
        return [
            [name, f"{figure.value:.3f}", f"{figure.low:.3f} to {figure.high:.3f}"]
            for name, figure in (("precision", self.precision), ("recall", self.recall))
        ]

    def __str__(self) -> str:
        table = aligned(["", "estimate", "95% interval"], self._rows())
        return "\n".join(
            [
                *in_plain_words(self.precision, self.recall, self.job),
                "",
                table,
                "",
                self._scope(),
                f"Report   {self.report}",
            ]
        )

    def _repr_html_(self) -> str:
        return as_html(self, {"false_matches": self.false_matches, "missed_matches": self.missed_matches})

    def sections(self) -> list[Section]:
        headline = {f"{name} (95% interval: {interval})": value for name, value, interval in self._rows()}
        header = ["the run said", "score", "pairs", "answered", "answered same"]
        meaning, *more = in_plain_words(self.precision, self.recall, self.job)
        return [
            Lead(meaning, more),
            Figures("Accuracy, from the audit", headline, note=self._scope()),
            Table("The sample", header, self.strata, note="Each line's answers stand for all of its pairs."),
            examples("Wrong matches in the sample", self.false_matches, SIDES),
            examples("Missed matches in the sample", self.missed_matches, SIDES),
        ]


def draw_audit(population: Population, take: Take, grain: Grain, size: int, seed: int | None) -> tuple[pa.Table, Plan]:
    """Draw a sample, and return the lines of audit.csv with their plan."""
    left, right, stratum, sizes = draw(population, size, seed)
    if not len(left):
        raise SamefirmError("No pair of rows was compared, so there is nothing to audit.")
    ours, theirs, blank = take(left), take(right), pa.repeat("", len(left))
    table = review_table(ours, theirs, np.zeros(len(left)), blank, grain)
    pairs = dict(zip(table["pair"].to_pylist(), np.stack([stratum, left, right], axis=1).tolist(), strict=True))
    plan = Plan(grain, _digest(population, ours, theirs), sizes.tolist(), pairs)
    return table.set_column(table.column_names.index("score"), "score", blank), plan


def population_of(saved: Saved, grain: Grain) -> Population:
    if saved.job == "dedupe":
        merges, compared = Pairs(*saved.merges[:3]).take(saved.merges.at(grain)), saved.compared
        if saved.config.master and grain != "group":  # Two master rows are known to be two companies.
            is_master = saved.lists.source_codes() == saved.lists.names.index(saved.config.master)
            compared = compared.take(~(is_master[compared.left] & is_master[compared.right]))
        return Population.of_clusters(saved.labels(grain), merges, compared)
    with saved.run() as run:
        scored = run.pairs("match")
    assert scored
    scored = scored._replace(right=scored.right + np.int32(saved.references))
    return Population.of_links(Pairs(*saved.merges[:3]), scored)


def _digest(population: Population, ours: pa.Table, theirs: pa.Table) -> str:
    """Return a digest of the pairs that are compared and matched.

    Scores are left out, so a sample stays good for as long as those pairs stay.
    """
    digest = sha256(repr(pair_ids(ours, theirs).to_pylist()).encode())
    for array in (*population.blocks[:2], population.is_match, population.cluster):
        digest.update(b"" if array is None else np.ascontiguousarray(array).data)
    return digest.hexdigest()


def read_plans(folder: Path) -> list[Plan]:
    """Read the plans of the folder's audits, newest first."""
    try:
        content = json.loads((folder / PLANS).read_bytes())
        if content["format"] > FORMAT:
            raise SamefirmError(f"{folder} was audited by a newer samefirm. Upgrade it.")
        return [Plan(**plan) for plan in content["plans"]]
    except FileNotFoundError:
        return []
    except (ValueError, KeyError, TypeError):
        raise SamefirmError(f"{folder / PLANS} is damaged. Remove it, and draw a new audit.") from None


def write_plans(path: Path, plans: list[Plan]) -> None:
    path.write_text(json.dumps({"format": FORMAT, "plans": [asdict(plan) for plan in plans[:PLANS_KEPT]]}))


def plan_behind(answers: Input, folder: Path, config: Config) -> Plan | None:
    """Return the plan, if this table is one of the folder's audits.

    A queue has the same columns, but it shows its scores.
    """
    headers = {header_key(header): header for header in open_table(answers, config).headers}
    if not {"pair", "score"} <= headers.keys():
        return None
    table = read_table(answers, config)
    pairs = set(trimmed(table[headers["pair"]]).to_pylist()) - {""}
    if lengths(trimmed(table[headers["score"]])).any():
        return None
    return next((plan for plan in read_plans(folder) if pairs <= plan.pairs.keys()), None)


def was_drawn_from(saved: Saved, plan: Plan) -> bool:
    stratum, left, right = np.array(list(plan.pairs.values())).T
    if max(left.max(), right.max()) >= len(saved.lists) or (saved.job == "link" and saved.grain != plan.grain):
        return False
    ours, theirs = saved.take(left), saved.take(right)
    if saved.job == "dedupe" or not saved.is_of_another_version:
        with suppress(SamefirmError):  # A link's stage files may be gone for good.
            return _digest(population_of(saved, plan.grain), ours, theirs) == plan.result
    # The pairs that this link compared cannot be found again. Its rows and matches still tell.
    is_match = np.isin(pair_codes(left, right), pair_codes(*saved.merges[:2]))
    return (
        pair_ids(ours, theirs).to_pylist() == list(plan.pairs)
        and np.array_equal(is_match, IS_MATCH[stratum])
        and np.array(plan.sizes)[IS_MATCH].sum() == len(saved.merges.left)
    )


def evaluate_audit(saved: Saved, plan: Plan, answers: Input, config: Config, report: Path) -> AuditEvaluation:
    reader = open_table(answers, config)
    if not was_drawn_from(saved, plan):
        raise SamefirmError(
            f"{reader.label} was drawn from earlier results, so it does not tell how accurate these are. "
            f"Draw a new one: {command_for('audit', saved.folder)}"
        )
    other_way = f", or answer on the page: {command_for('review', saved.folder)}"
    return replace(score_audit(saved.take, plan, reader, report, other_way), job=saved.job)


def tally(plan: Plan, said: Mapping[str, bool | None]) -> list[np.ndarray]:
    """Count each stratum's pairs, its answers, and those of them that say `same`. Answers are given by pair id."""
    stratum, given = np.array([own[0] for own in plan.pairs.values()]), list(map(said.get, plan.pairs))
    chosen = [verdict is not None for verdict in given], [verdict is True for verdict in given]
    return [np.array(plan.sizes), *(np.bincount(stratum[which], minlength=len(STRATA)) for which in chosen)]


def score_audit(take: Take, plan: Plan, reader: Reader, report: Path, other_way: str = ".") -> AuditEvaluation:
    """Estimate the accuracy from an audit's answers. `other_way` ends the advice on how to give them."""
    stratum, left, right = np.array(list(plan.pairs.values())).T
    said = {answer.pair: answer.same for answer in read_answers(reader)}
    same, different = (np.array([said.get(pair) is verdict for pair in plan.pairs]) for verdict in (True, False))
    if (count := int((same | different).sum())) < min(LEAST_ANSWERS, len(same)):
        raise SamefirmError(
            f"{reader.label} has answers on {count} of its {len(same)} pairs, which is too few. Write same or different"
            f" in its column decision, from the top{other_way}"
        )
    sizes, answered, true = tally(plan, said)
    strata: list[list[Value]] = [
        ["match" if is_match else "no match", f"{low:g} to {high:g}", *counts]
        for (is_match, low, high), *counts in zip(STRATA, plan.sizes, answered.tolist(), true.tolist(), strict=True)
        if counts[0]
    ]

    def errors(which: np.ndarray, cause: str) -> pa.Table:
        sides = {"left": take(left[which]), "right": take(right[which])}
        return side_by_side(sides, cause=pa.repeat(cause, int(which.sum())))

    false = errors(IS_MATCH[stratum] & different, "matched, but answered different")
    missed = errors(~IS_MATCH[stratum] & same, "not matched, but answered same")
    planned = np.bincount(stratum, minlength=len(STRATA))
    precision, recall = estimate(sizes, answered, true)
    size = size_to_halve_recall(sizes, planned, answered, true) if recall.high - recall.low > WIDE else None
    return AuditEvaluation(precision, recall, plan.grain, len(same), strata[::-1], count, report, false, missed, size)
