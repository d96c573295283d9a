"""Trains and links with samefirm, links the same files with Splink 5, and prints time, peak memory and macro F0.5.

usage: python scripts/benchmark_link.py FOLDER [--no-splink] [--dedupe]

FOLDER has `train_source1.tsv` (the reference), further `train_source*.tsv` and `train_ground_truth.tsv` in the
challenge layout, and the same for `test_`, at any depth. A folder made by `samefirm demo` will do too. Splink needs the
`bench` extra, and gets the threshold that is best in hindsight.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import measuring


def files(folder: Path, split: str) -> tuple[list[Path], Path]:
    """The lists, reference first, and the truth."""
    sources = sorted(folder.rglob(f"{split}_source*.tsv"))
    demo = [folder / f"{split}_{side}.csv" for side in ("reference", "records")]
    return sources or demo, next(folder.rglob(f"{split}_*truth.?sv"))


def stage_times(run: measuring.Measured) -> str:
    return next(line for line in run.output.splitlines() if line.startswith("Time")).partition("(")[2].rstrip(")")


def best_macro_f05(pairs: Path, results: Path, labels: Path) -> float:
    import pyarrow.parquet as pq

    from samefirm.config import Config
    from samefirm.evaluation import threshold_curve
    from samefirm.evaluation.labels import truth_of
    from samefirm.results.saved import open_link

    with open_link(results) as run:
        truth = truth_of(labels, run, Config())
    return threshold_curve(truth, *(column.to_numpy() for column in pq.read_table(pairs).columns)).macro_f05.max()


def site_pairs(results: Path, labels: Path) -> str:
    """Score the references and their records. Of a record without one, the truth says only that it is none of these."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.compute as pc

    from samefirm.tables import read_table

    def pairs(clusters: np.ndarray) -> int:
        sizes = np.unique(clusters, return_counts=True)[1]
        return int((sizes * (sizes - 1) // 2).sum())

    references, matched = (column.combine_chunks() for column in read_table(labels).columns)
    records, crosswalk = pc.split_pattern(matched, ","), read_table(results / "crosswalk.csv")
    owner = references.dictionary_encode().indices.to_numpy().astype(np.int64)
    at = pc.index_in(crosswalk["source_id"], pa.concat_arrays([references, records.flatten()]))
    true, known = np.append(owner, owner[pc.list_parent_indices(records)])[at.drop_null()], at.is_valid().to_numpy()
    site = crosswalk["site_id"].combine_chunks().dictionary_encode().indices.to_numpy()
    right = pairs(true << 32 | site[known])
    return (
        f"precision {right / pairs(site[known]):.4f}, recall {right / pairs(true):.4f}; "
        f"precision {right / (pairs(site) - pairs(site[~known])):.4f} with the records that have no reference"
    )


def benchmark(folder: Path, work: Path, with_splink: bool, with_dedupe: bool) -> None:
    (training, labels), (lists, truth) = files(folder, "train"), files(folder, "test")
    measuring.samefirm("demo", work / "warm")  # Numba compiles once per installation.
    trained = measuring.samefirm("train", *training, "--truth", labels, "--out", work / "model")
    print(f"samefirm train: {trained}\n  seconds: {stage_times(trained)}", flush=True)
    linked = measuring.samefirm("link", *lists, "--model", work / "model", "--out", work / "results")
    print(f"samefirm link: {linked}\n  seconds: {stage_times(linked)}", flush=True)
    figures = json.loads(measuring.samefirm("evaluate", work / "results", "--truth", truth, "--json").output)
    print("  " + ", ".join(f"{name} {value:.4f}" for name, value in figures.items() if isinstance(value, float)))
    if with_dedupe:
        for name, model in (("shipped", ()), ("trained", ("--model", work / "model"))):
            deduped = measuring.samefirm("dedupe", *lists, *model, "--out", work / name)
            print(f"samefirm dedupe, {name} model: {deduped}, {deduped.seconds / linked.seconds:.1f} times as long")
            print(f"  pairs of one site: {site_pairs(work / name, truth)}", flush=True)
    if with_splink:
        splink = measuring.python(Path(__file__).with_name("splink_recipe.py"), work / "splink.parquet", *lists)
        print(f"Splink: {splink}, {splink.seconds / linked.seconds:.1f} times as long")
        print(f"  macro_f05 {best_macro_f05(work / 'splink.parquet', work / 'results', truth):.4f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--splink", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--dedupe", action="store_true", help="also de-duplicate the test lists")
    arguments = parser.parse_args()
    with TemporaryDirectory() as work:
        benchmark(arguments.folder, Path(work), arguments.splink, arguments.dedupe)


if __name__ == "__main__":
    main()
