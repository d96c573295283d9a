"""Scores a crosswalk against true clusters, which may cover only a sample of its rows."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import feather

from samefirm.arrays.pairs import Pairs
from samefirm.config import ROLES, Config
from samefirm.errors import SamefirmError
from samefirm.evaluation import ClusterCurve, cluster_curve, reachable, score_clusters, strays
from samefirm.evaluation.answered import not_the_whole
from samefirm.evaluation.calibration import Calibration
from samefirm.evaluation.errors import examples, side_by_side, spread
from samefirm.evaluation.plain_words import in_plain_words
from samefirm.evaluation.truth import Mask, Rows
from samefirm.report import Curves, Figures, Notes, Section, Table
from samefirm.report.notebook import as_html
from samefirm.report.plots import TradeOff, plot_trade_off
from samefirm.report.sections import Value
from samefirm.report.text import aligned
from samefirm.results.saved import load_saved
from samefirm.tables import Input, read_table
from samefirm.tables.headers import header_key
from samefirm.tables.inputs import open_table, read_all
from samefirm.tables.row_ids import locate
from samefirm.tables.text import lengths, one_chunk, trimmed
from samefirm.workspace.folder import WORK_FOLDER

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CROSSWALK = "crosswalk.csv"
SIDES = ("left", "right")
NEARLY_ALL = 0.95


@dataclass
class ClusterEvaluation:
    """This holds the scores of a crosswalk.

    `str()` gives the summary. Blocking recall and the curve need a crosswalk as `dedupe` left it.
    """

    figures: dict[str, float]
    grain: str
    report: Path
    curve: ClusterCurve | None = field(repr=False)
    false_matches: pa.Table = field(repr=False)
    missed_matches: pa.Table = field(repr=False)
    calibration: Calibration | None = field(repr=False)
    caveat: str  # why the figures are not those of the whole result

    def as_dict(self) -> dict[str, Any]:
        """Return what `--json` prints."""
        return self.figures | {"grain": self.grain, "whole": not self.caveat, "scope": self.caveat or self._scope()}

    def _table(self) -> Table:
        rows: list[list[Value]] = [
            [name, *(self.figures[f"{kind}_{figure}"] for figure in ("precision", "recall", "f1"))]
            for name, kind in (("B-cubed", "bcubed"), ("pairwise", "pair"))
        ]
        return Table(
            "Precision and recall",
            ["labelled only" if self.caveat else "", "precision", "recall", "F1"],
            rows,
            note=f"{self._scope()}.",
        )

    def _scope(self) -> str:
        scope = "{rows:,} rows of {entities:,} true entities, found as {clusters:,} clusters of {grain}_id"
        return scope.format(**self.figures, grain=self.grain)

    def _meaning(self) -> list[str]:
        scope = "Among the labelled rows" * bool(self.caveat)
        return in_plain_words(self.figures["pair_precision"], self.figures["pair_recall"], "dedupe", scope)

    def __str__(self) -> str:
        table, figures = self._table(), self.figures
        lines = [self.caveat, ""] if self.caveat else []
        lines += [aligned(table.header, table.rows), "", *self._meaning(), "", f"Labels   {self._scope()}"]
        lines.append(
            f"Errors   entities wrongly fused: {figures['fused_entities']:,}; split: {figures['split_entities']:,}"
        )
        if "blocking_recall" in figures:
            lines.append(f"Blocking {figures['blocking_recall']:.4f} of the true pairs were within reach")
        return "\n".join([*lines, f"Report   {self.report}"])

    def plot(self) -> "Figure":
        """Draw the B-cubed precision against the recall that each threshold would give, with no veto."""
        if self.curve is None:
            raise SamefirmError("The crosswalk is not as `dedupe` left it, so there are no scores to draw.")
        return plot_trade_off(TradeOff(*self.curve), None, "B-cubed, on the labelled rows")

    def _repr_html_(self) -> str:
        return as_html(self, {"false_matches": self.false_matches, "missed_matches": self.missed_matches})

    def sections(self) -> list[Section]:
        headings = {
            "bcubed_f1": "B-cubed F1",
            "fused_entities": "entities wrongly fused",
            "split_entities": "entities split",
            "blocking_recall": "blocking recall",
        }
        headline = {heading: self.figures[name] for name, heading in headings.items() if name in self.figures}
        title = "On the labelled rows only" if self.caveat else "Against the labels"
        sections = [
            Figures(title, headline, note=self.caveat),
            Notes("What that means", self._meaning()),
            self._table(),
        ]
        if self.curve is not None:
            lines = {"B-cubed precision": self.curve.precision, "B-cubed recall": self.curve.recall}
            note = "If every pair with this score or more were merged, with no veto and no review."
            sections.append(Curves("Figures by threshold", "threshold", self.curve.threshold, lines, note=note))
        if self.calibration is not None:
            sections += self.calibration.sections()
        false = examples("Examples of wrong merges", self.false_matches, SIDES)
        return [*sections, false, examples("Examples of missed merges", self.missed_matches, SIDES)]


def evaluate_clusters(folder: Path, truth: Input, grain: str, config: Config, report: Path) -> ClusterEvaluation:
    crosswalk = read_table(folder / CROSSWALK)
    if missing := {"source", "source_id", f"{grain}_id", "rule", "status"}.difference(crosswalk.column_names):
        raise SamefirmError(f"{folder / CROSSWALK} lacks {', '.join(sorted(missing))}. Write it again.")
    rows, compared = _saved_run(folder)
    # A store's export has no saved run, and a crosswalk that was since sorted or cut no longer fits it.
    if rows is None or not rows["id"].equals(crosswalk["source_id"]):
        rows, compared = pa.table({"id": crosswalk["source_id"]}), None
    return score_crosswalk(crosswalk, rows, compared, truth, grain, config, report, folder)


def score_crosswalk(
    crosswalk: pa.Table,
    rows: pa.Table,
    compared: Pairs | None,
    truth: Input,
    grain: str,
    config: Config,
    report: Path,
    audited: Path,
) -> ClusterEvaluation:
    """`rows` is the crosswalk's role table, and `audited` the folder or store that an audit would be drawn from."""
    true, found = _true_clusters(truth, crosswalk, grain, config), _numbered(crosswalk[f"{grain}_id"])
    found = np.where(found < 0, len(found) + np.arange(len(found)), found)
    figures, curve, calibration = asdict(score_clusters(true, found)), None, None
    reached: Rows = np.zeros(len(true), np.int32)

    rows = rows.select([role for role in ROLES if role in rows.column_names])
    rows = rows.add_column(0, "source", crosswalk["source"])
    if compared is not None:
        left, right, score = compared
        labels = np.where(np.minimum(true[left], true[right]) < 0, -1, true[left] == true[right])
        calibration = Calibration.of(score, labels)
        curve, reached = cluster_curve(true, left, right, score), reachable(true, left, right)
        figures["blocking_recall"] = score_clusters(true, reached).pair_recall
    false = _wrong_merges(rows, crosswalk, grain, *_strays(found, true, true >= 0))
    missed = _missed_merges(rows, crosswalk, reached, *_strays(true, found, true >= 0))
    return ClusterEvaluation(figures, grain, report, curve, false, missed, calibration, _caveat(true, audited))


def _caveat(true: Rows, folder: Path) -> str:
    """Warn if labels are few. A row whose duplicates have no label stands alone, and so counts as right."""
    if (labelled := np.count_nonzero(true >= 0)) >= NEARLY_ALL * len(true):
        return ""
    because = f"only {labelled:,} of {len(true):,} rows are labelled, and a mistake with any other row goes unseen"
    return not_the_whole(f"{because}, which can make the figures far too good", folder)


def _strays(group: Rows, kind: Rows, is_labelled: Mask) -> tuple[Rows, Rows]:
    labelled = np.flatnonzero(is_labelled)
    left, right = strays(group[labelled], kind[labelled])
    some = spread(len(left))
    return labelled[left[some]], labelled[right[some]]


def _wrong_merges(rows: pa.Table, crosswalk: pa.Table, grain: str, left: Rows, right: Rows) -> pa.Table:
    rules = zip(crosswalk["rule"].take(left).to_pylist(), crosswalk["rule"].take(right).to_pylist(), strict=True)
    # A cluster's first row has the rule "new", so the other row's tells how they came together.
    causes = [f"merged by the rule {ours if theirs == 'new' else theirs}" for ours, theirs in rules]
    if grain != "company":  # The crosswalk's rule tells only how a row joined its company.
        causes = [f"merged as one {grain}"] * len(left)
    return side_by_side({"left": rows.take(left), "right": rows.take(right)}, cause=pa.array(causes, pa.string()))


def _missed_merges(rows: pa.Table, crosswalk: pa.Table, reached: Rows, left: Rows, right: Rows) -> pa.Table:
    waits = pc.equal(crosswalk["status"], "review").to_numpy()
    tests = [reached[left] != reached[right], waits[left] & waits[right]]
    cause = pa.array(["lost in blocking", "both rows in review", "kept apart"]).take(np.select(tests, [0, 1], 2))
    return side_by_side({"left": rows.take(left), "right": rows.take(right)}, cause=cause)


def _true_clusters(truth: Input, crosswalk: pa.Table, grain: str, config: Config) -> Rows:
    """Return each crosswalk row's true cluster, or -1."""
    reader = open_table(truth, config)
    table, by_key = read_all(reader), {header_key(header): header for header in reader.headers}

    def column(*spellings: str) -> pa.Array | None:
        return next((trimmed(table[by_key[key]]) for key in map(header_key, spellings) if key in by_key), None)

    def place(row: int) -> str:
        return f"{reader.label}, {reader.place(row)}"

    ids = column("id", "source_id", "record_id")
    clusters = column("cluster", "cluster_id", grain, f"{grain}_id")
    if ids is None or clusters is None:
        raise SamefirmError(f"{reader.label} needs the columns id and cluster (found: {', '.join(reader.headers)}).")
    sources = one_chunk(crosswalk["source"]).dictionary_encode()
    known = {"known_sources": sources.indices.to_numpy(), "source_names": sources.dictionary.to_pylist()}
    rows = locate(ids, crosswalk["source_id"], "row", place, sources=column("source"), **known)
    true, numbers = np.full(len(crosswalk), -1, np.int32), _numbered(clusters)
    np.maximum.at(true, rows, numbers)
    for clash in np.flatnonzero((true[rows] != numbers) & (numbers >= 0))[:1].tolist():
        raise SamefirmError(f"{place(clash)}: the id {ids[clash]} is given two clusters. Keep one of its lines.")
    if not (true >= 0).any():
        raise SamefirmError(f"{reader.label} gives no row a cluster, so there is nothing to score.")
    return true


def _numbered(labels: pa.Array | pa.ChunkedArray) -> Rows:
    """Return a number for each distinct label, and -1 for a blank."""
    labels = one_chunk(labels)
    return np.where(lengths(labels) > 0, labels.dictionary_encode().indices.to_numpy(), np.int32(-1))


def _saved_run(folder: Path) -> tuple[pa.Table, Pairs] | tuple[None, None]:
    """Return the rows that `dedupe` read, and the pairs that it compared."""
    if (saved := load_saved(folder)) and saved.job == "dedupe":
        return saved.take(np.arange(len(saved.lists))), saved.compared
    if not (rows := folder / WORK_FOLDER / "rows.arrow").exists():  # Folders without a manifest have these two files.
        return None, None
    with np.load(rows.with_name("pairs.npz")) as pairs:
        return feather.read_table(rows), Pairs(*map(pairs.get, Pairs._fields))
