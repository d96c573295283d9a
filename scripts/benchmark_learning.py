"""Answers the top of each set's review queue from its labels, round by round, and prints what that does to F1.

usage: python scripts/benchmark_learning.py SETS [--folds FOLDER] [--only SET ...] [--plot FILE.png | --lopsided]

scripts/real_sets.py describes a set. FOLDER is what `scripts/build_model.py --folds` wrote: a set whose family has a
model there is scored by that model, which has not seen it.

--lopsided prints instead how F1 changes after 30 true answers from one end of the queue's scores. Answers of one kind
are only obeyed, so each pick is also tried with just enough of the other kind to start learning. Last, the picks are
added up one by one, and the worst of those steps is shown.
"""

import argparse
import tempfile
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from real_sets import UNKNOWN, RealSet, real_sets

import samefirm
from samefirm.match.learning import LEAST_OF_A_KIND
from samefirm.report import Curves, plot_curves
from samefirm.results.saved import Saved, need_saved
from samefirm.tables import read_table

ROUNDS, PER_ROUND = 5, 20
WAYS = {"obeyed": (False, 0), "learned": (True, 0), "learned, 5% wrong": (True, 1)}  # and the wrong answers a round
PICKED = 30
PICKS = ("highest same", "lowest same", "highest different", "lowest different")

Line = dict[str, Any]  # of review.csv


def run(real: RealSet, out: Path, **options: Any) -> Saved:
    if real.is_one_list:
        samefirm.dedupe(*real.files, out=out, **options)
    else:
        samefirm.link(*real.files, out, grain=real.grain, **options)
    return need_saved(out)


def f1_of(real: RealSet, out: Path) -> float:
    """Over pairs for two lists, and B-cubed for one."""
    labels = "clusters.csv" if real.is_one_list else "pairs.csv" if real.is_sample else "matches.csv"
    return samefirm.evaluate(out, real.folder / labels, grain=real.grain).figures["bcubed_" * real.is_one_list + "f1"]


def labelled_queue(real: RealSet, saved: Saved) -> list[tuple[Line, bool]]:
    """List the questions whose true answer is known, in the queue's order."""
    labels = real.label(saved.questions.left, saved.questions.right - saved.references)
    queue = zip(read_table(saved.folder / "review.csv").to_pylist(), labels, strict=True)
    return [(line, bool(same)) for line, same in queue if same != UNKNOWN]


def answer(real: RealSet, line: Line, same: bool) -> Line:
    return line | {"decision": "yes" if same else "no", "grain": real.grain}


def f1_by_round(real: RealSet, wrong: int, **options: Any) -> list[float]:
    random, answers, scores = np.random.default_rng(0), {}, []
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(ROUNDS + 1):
            decisions = pa.Table.from_pylist(list(answers.values())) if answers else None
            saved = run(real, Path(folder), decisions=decisions, **options)
            scores.append(f1_of(real, saved.folder))
            asked = [(line, same) for line, same in labelled_queue(real, saved) if line["pair"] not in answers]
            for (line, same), is_wrong in zip(asked, random.permutation(PER_ROUND) < wrong, strict=False):
                answers[line["pair"]] = answer(real, line, same != is_wrong)
    return scores


def lopsided_changes(real: RealSet, model: Path | None) -> list[float]:
    """Return the change in F1 after each of the `PICKS`, after the worst mixed one, and at the worst of their sums."""

    def outcome(answers: list[Line]) -> tuple[float, list[tuple[Line, bool]]]:
        decisions = pa.Table.from_pylist(list({line["pair"]: line for line in answers}.values())) if answers else None
        with tempfile.TemporaryDirectory() as folder:
            saved = run(real, Path(folder), decisions=decisions, model=model)
            return f1_of(real, saved.folder), labelled_queue(real, saved)

    before, queue = outcome([])
    queue.sort(key=lambda asked: (-float(asked[0]["score"]), asked[0]["pair"]))
    kinds = [[answer(real, line, same) for line, same in queue if same == kind] for kind in (True, False)]
    picks = [lines[::step][:PICKED] for lines in kinds for step in (1, -1)]
    mixed = [
        ours[: PICKED - LEAST_OF_A_KIND] + theirs[:LEAST_OF_A_KIND]
        for ours, theirs in zip(picks, picks[::-1], strict=True)
    ]
    sums = list(accumulate(picks))[1:]
    return [min(outcome(answers)[0] for answers in tries) - before for tries in (*zip(picks), mixed, sums)]


def show_lopsided(sets: list[tuple[RealSet, Path | None]]) -> None:
    def show(name: str, changes: Iterable[float]) -> None:
        print(f"| {name} | {' | '.join(f'{change:+.4f}' for change in changes)} |", flush=True)

    print(f"| Set | {' | '.join(PICKS)} | mixed | added up |\n" + "|---" * 7 + "|")
    found = []
    for real, model in sets:
        found.append(lopsided_changes(real, model))
        show(real.name, found[-1])
    show("Worst", np.min(found, axis=0))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--folds", type=Path)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--lopsided", action="store_true")
    arguments = parser.parse_args()
    sets = [
        (real, next(arguments.folds.glob(real.family), None) if arguments.folds else None)
        for real in real_sets(arguments.sets)
        if real.name in (arguments.only or [real.name])
    ]
    if arguments.lopsided:
        show_lopsided(sets)
        return

    def show(name: str, f1: np.ndarray) -> None:
        print(f"| {name} | {' | '.join(f'{value:.3f}' for value in (f1[0, 0], *f1[:, -1]))} |", flush=True)

    print(f"| Set | no answers | {' | '.join(WAYS)} |\n" + "|---" * 5 + "|")
    found = []
    for real, model in sets:
        found.append([f1_by_round(real, wrong, learn=learn, model=model) for learn, wrong in WAYS.values()])
        show(real.name, np.array(found[-1]))
    show("Mean", mean := np.mean(found, axis=0))
    show("Share of the error left", (1 - mean) / (1 - mean[0, 0]))
    if arguments.plot:
        lines = dict(zip(WAYS, mean, strict=True))
        plot_curves(Curves("Mean F1", "answers", np.arange(ROUNDS + 1) * PER_ROUND, lines)).savefig(arguments.plot)


if __name__ == "__main__":
    main()
