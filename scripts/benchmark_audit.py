"""Simulates audits that are answered from a set's labels, and prints how often their intervals hold the true figures.

usage: python scripts/benchmark_audit.py SETS [--only SET ...] [--audits 200] [--size 200]

scripts/real_sets.py describes a set. Those that label only some pairs, or have no true pair, are left out.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from benchmark_learning import run
from real_sets import RealSet, real_sets

from samefirm.evaluation.audits import population_of
from samefirm.evaluation.samples import STRATA, draw, estimate


def simulate(real: RealSet, out: Path, audits: int, size: int) -> list[float]:
    saved = run(real, out)
    population = population_of(saved, real.grain)

    def answers(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return real.label(left, right - saved.references) == 1

    sizes = population.sizes()
    block = np.repeat(np.arange(len(sizes)), sizes)
    is_true = answers(*population.rows(block, np.arange(len(block)) - block.searchsorted(block)))
    is_match = population.is_match[block]
    true, found = np.array([is_true[is_match].mean(), is_match[is_true].mean()]), []
    for seed in range(audits):
        left, right, stratum, sizes = draw(population, size, seed)
        counts = (np.bincount(some, minlength=len(STRATA)) for some in (stratum, stratum[answers(left, right)]))
        found.append(estimate(sizes, *counts))
    _, low, high = np.transpose(found, (2, 0, 1))
    held, half = ((low <= true) & (true <= high)).mean(axis=0), (high - low) / 2
    return [true[0], held[0], half[:, 0].mean(), half[:, 0].max(), true[1], held[1], half[:, 1].mean()]


def has_true_pairs(real: RealSet) -> bool:
    return not real.is_one_list or real.clusters.max() + 1 < len(real.clusters)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path)
    parser.add_argument("--only", nargs="+")
    parser.add_argument("--audits", type=int, default=200)
    parser.add_argument("--size", type=int, default=200)
    arguments = parser.parse_args()
    print("| Set | Precision | Held | Mean ± | Widest ± | Recall | Held | Mean ± |\n" + "|---" * 8 + "|")
    for real in real_sets(arguments.sets):
        if real.is_sample or not has_true_pairs(real) or real.name not in (arguments.only or [real.name]):
            continue
        with tempfile.TemporaryDirectory() as out:
            figures = simulate(real, Path(out), arguments.audits, arguments.size)
        print(f"| {real.name} | {' | '.join(f'{value:.3f}' for value in figures)} |", flush=True)


if __name__ == "__main__":
    main()
