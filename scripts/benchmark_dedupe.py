"""Measures `dedupe`.

python scripts/benchmark_dedupe.py vendors            the synthetic list of bare websites
python scripts/benchmark_dedupe.py scaling [ROWS...]  synthetic lists of growing size, beside `link`
python scripts/benchmark_dedupe.py real FOLDER        each subfolder with records.csv and clusters.csv (id, cluster)
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import measuring
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz, process

import samefirm
from samefirm.columns.web import domains
from samefirm.evaluation import score_clusters
from samefirm.results.cluster_summary import DedupeResult
from samefirm.synthetic import duplicated_list, vendor_list
from samefirm.tables import read_table, write_table


def numbered(column: pa.ChunkedArray) -> np.ndarray:
    return column.combine_chunks().dictionary_encode().indices.to_numpy()


def figures(true: pa.ChunkedArray, found: pa.ChunkedArray) -> str:
    scored = score_clusters(numbered(true), numbered(found))
    return f"precision {scored.bcubed_precision:.4f}, recall {scored.bcubed_recall:.4f}, F1 {scored.bcubed_f1:.4f}"


def answers(result: DedupeResult, ids: pa.ChunkedArray, true: pa.ChunkedArray) -> pa.Table:
    """The queue, answered from the labels."""
    cluster = dict(zip(ids.to_pylist(), true.to_pylist(), strict=True))
    pairs = zip(result.review["left_id"].to_pylist(), result.review["right_id"].to_pylist(), strict=True)
    decisions = ["same" if cluster[left] == cluster[right] else "different" for left, right in pairs]
    return result.review.drop_columns("decision").append_column("decision", pa.array(decisions, pa.string()))


def seconds(*arguments: object) -> float:
    return measuring.samefirm(*arguments).seconds


def vendors(work: Path, seed: int) -> None:
    rows, truth = vendor_list(seed)
    result = samefirm.dedupe(rows, out=work / "first")
    true, found = numbered(truth["company"]), numbered(result.crosswalk["company_id"])
    kinds = np.array(truth["kind"].to_pylist())
    home = np.full(true.max() + 1, -1)
    home[true[kinds == "brand"]] = found[kinds == "brand"]
    collapsible = np.isin(kinds, ["spelling", "subdomain"])
    answered = samefirm.dedupe(rows, out=work / "second", decisions=answers(result, truth["id"], truth["company"]))
    remaining = len(result.companies) - (true.max() + 1)
    labels = [domain.split(".")[0] for domain in domains(rows["website"].combine_chunks()).unique().to_pylist()]
    alike = process.cdist(labels, labels, scorer=fuzz.ratio, score_cutoff=88, dtype=np.uint8)
    write_table(work / "vendors.csv", rows)
    print(f"{len(rows):,} synthetic rows, {true.max() + 1:,} vendors, seed {seed}")
    print(f"wrong automatic merges: {len(set(zip(true, found, strict=True))) - len(result.companies)}")
    print(f"spellings and subdomains collapsed: {(found == home[true])[collapsible].sum():,} of {collapsible.sum():,}")
    print(f"remaining duplicates in the queue: {len(result.companies) - len(answered.companies):,} of {remaining:,}")
    print(f"queue: {len(result.review):,} pairs; plain ratio of 88 or more: {np.count_nonzero(np.triu(alike, 1)):,}")
    print(f"whole command: {seconds('dedupe', work / 'vendors.csv', '--out', work / 'timed'):.1f} s")


def scaling(work: Path, seed: int, sizes: list[int]) -> None:
    for size in sizes:
        rows, truth = duplicated_list(size, seed)
        # `link` gets the same rows, with the first of each site as the reference.
        first = np.zeros(size, bool)
        first[np.unique(numbered(truth["site"]), return_index=True)[1]] = True
        for name, table in (("list", rows), ("reference", rows.filter(first)), ("records", rows.filter(~first))):
            write_table(work / f"{name}.csv", table)
        deduping = seconds("dedupe", work / "list.csv", "--out", work / f"dedupe{size}")
        linking = seconds("link", work / "reference.csv", work / "records.csv", "--out", work / f"link{size}")
        crosswalk = read_table(work / f"dedupe{size}" / "crosswalk.csv")
        print(f"{size:,} synthetic rows: dedupe {deduping:.1f} s, link {linking:.1f} s, {deduping / linking:.1f} times")
        for grain in ("site", "company"):
            print(f"  {grain}: {figures(truth[grain], crosswalk[f'{grain}_id'])}")


def real(work: Path, folder: Path) -> None:
    for path in sorted(folder.glob("*/clusters.csv")):
        records, labels = path.with_name("records.csv"), read_table(path)
        first = samefirm.dedupe(records, out=work / path.parent.name)
        decisions = answers(first, labels["id"], labels["cluster"])
        second = samefirm.dedupe(records, out=work / path.parent.name, decisions=decisions)
        true = labels["cluster"].take(pc.index_in(first.crosswalk["source_id"], labels["id"]))
        print(f"{path.parent.name}: {len(first.crosswalk):,} rows, {len(first.review):,} pairs in the queue")
        for when, result in (("without labels", first), ("queue answered", second)):
            for column in ("site_id", "company_id"):
                print(f"  {when}, {column}: {figures(true, result.crosswalk[column])}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=1)
    commands = parser.add_subparsers(required=True)
    commands.add_parser("vendors").set_defaults(run=lambda work, given: vendors(work, given.seed))
    sizes = commands.add_parser("scaling")
    sizes.add_argument("rows", type=int, nargs="*", default=[100_000, 300_000, 1_000_000])
    sizes.set_defaults(run=lambda work, given: scaling(work, given.seed, given.rows))
    sets = commands.add_parser("real")
    sets.add_argument("folder", type=Path)
    sets.set_defaults(run=lambda work, given: real(work, given.folder))
    given = parser.parse_args()
    with TemporaryDirectory() as work:
        given.run(Path(work), given)


if __name__ == "__main__":
    main()
