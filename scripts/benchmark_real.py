"""Links each labelled two-table set in a folder with default settings, and prints precision, recall and F1.

usage: python scripts/benchmark_real.py FOLDER [--model MODEL]

A set is a folder with `left.csv`, `right.csv`, and `matches.csv` (all true pairs) or `pairs.csv` (labelled pairs).
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import samefirm


def figures(folder: Path, model: Path | None) -> tuple[float, float, float]:
    labels = folder / "matches.csv" if (folder / "matches.csv").exists() else folder / "pairs.csv"
    with tempfile.TemporaryDirectory() as out:
        samefirm.link(folder / "left.csv", folder / "right.csv", out, model=model)
        found = samefirm.evaluate(out, labels).figures
    return found["precision"], found["recall"], found["f1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    sets = sorted(left.parent for left in arguments.folder.glob("*/left.csv"))
    rows = {folder.name: figures(folder, arguments.model) for folder in sets}
    print("| Set | Precision | Recall | F1 |\n|---|---|---|---|")
    for name, row in {**rows, "Mean": np.mean(list(rows.values()), axis=0)}.items():
        print(f"| {name} | {' | '.join(f'{value:.3f}' for value in row)} |")


if __name__ == "__main__":
    main()
