"""Links each labelled two-table set in a folder with default settings, and prints precision, recall and F1.

usage: python scripts/benchmark_real.py FOLDER [--shipped]

The shipped model has seen these sets, so each is linked by a model that is built in the same way without it. That
takes about a minute a set. `--shipped` uses the shipped model as it is, for sets that it has not seen.
"""

import argparse
import tempfile
from pathlib import Path

import build_model
import numpy as np
from labelled_sets import two_table_sets

import samefirm
from samefirm.model import Model


def figures(files: tuple[Path, Path, Path], model: Model | None) -> tuple[float, float, float]:
    with tempfile.TemporaryDirectory() as folder:
        samefirm.link(files[0], files[1], folder, model=model)
        found = samefirm.evaluate(folder, files[2]).figures
    return found["precision"], found["recall"], found["f1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--shipped", action="store_true")
    arguments = parser.parse_args()
    cases = [] if arguments.shipped else [*build_model.synthetic_cases(), *build_model.real_cases(arguments.folder)]
    rows = {
        name: figures(files, build_model.build([case for case in cases if case.name != name]) if cases else None)
        for name, files in two_table_sets(arguments.folder).items()
    }
    print("| Set | Precision | Recall | F1 |\n|---|---|---|---|")
    for name, row in {**rows, "Mean": np.mean(list(rows.values()), axis=0)}.items():
        print(f"| {name} | {' | '.join(f'{value:.3f}' for value in row)} |")


if __name__ == "__main__":
    main()
