"""Times the company store on synthetic vendor lists.

    python scripts/benchmark_store.py arrivals              100,000 sightings from 27 sources
    python scripts/benchmark_store.py large [--keep FILE]   new rows, lookups and review with 1M sightings stored

With `--keep`, the large store is saved, and a later call with the same `--rows` measures on a copy of it.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from io import StringIO
from pathlib import Path
from statistics import median
from time import perf_counter, process_time

import pyarrow as pa

from samefirm import Store
from samefirm.config import ROLES
from samefirm.evaluation import score_clusters
from samefirm.synthetic import duplicated_list
from samefirm.tables import read_table, write_table

SEED = 2027
SOURCES = 27
NEW_ROWS = 1_000
SAMPLES = 200


@contextmanager
def timed(what: str) -> Iterator[None]:
    start, cpu = perf_counter(), process_time()
    with redirect_stderr(StringIO()):
        yield
    print(f"{what}: {perf_counter() - start:.1f} s ({process_time() - cpu:.1f} s of CPU in this process)", flush=True)


def time_each(what: str, action: Callable[[int], object], count: int = SAMPLES) -> None:
    times, cpu = [], process_time()
    for number in range(count):
        start = perf_counter()
        action(number)
        times.append(1000 * (perf_counter() - start))
    print(
        f"{what}: median {median(times):.1f} ms, 95th percentile {sorted(times)[count * 95 // 100]:.1f} ms "
        f"(mean CPU {1000 * (process_time() - cpu) / count:.1f} ms)"
    )


def write_sources(rows: pa.Table, folder: Path) -> list[Path]:
    size = -(-len(rows) // SOURCES)
    paths = [folder / f"source{number + 1}.csv" for number in range(SOURCES)]
    for number, path in enumerate(paths):
        write_table(path, rows.slice(number * size, size))
    return paths


def warm_up(folder: Path) -> None:
    """Numba compiles once per installation, which is no part of the store's speed."""
    rows, _ = duplicated_list(400, SEED + 1)
    with redirect_stderr(StringIO()):
        for number in range(2):
            Store(folder / "warm.db").ingest(rows.slice(200 * number, 200), "warm")


def describe(store: Store) -> None:
    with timed("stats"):
        stats = store.stats()
    print(str(stats).split("\n\n")[0], f"The file has {store.path.stat().st_size / 1e6:,.0f} MB.")


def arrivals(folder: Path, count: int) -> None:
    rows, truth = duplicated_list(count, SEED, rows_per_company=5)
    store, paths = Store(folder / "firms.db"), write_sources(rows, folder)
    with timed(f"ingest {count:,} rows from {SOURCES} sources"):
        for path in paths:
            store.ingest(path)
    describe(store)
    with timed("export"):
        store.export(folder / "out")
    found = read_table(folder / "out/crosswalk.csv")["company_id"]
    print(
        score_clusters(
            *(ids.combine_chunks().dictionary_encode().indices.to_numpy() for ids in (truth["company"], found))
        )
    )


def large(folder: Path, count: int, keep: Path | None) -> None:
    rows, _ = duplicated_list(count + 2 * NEW_ROWS + SAMPLES, SEED, rows_per_company=5)
    store = Store(folder / "firms.db")
    if keep and keep.exists():
        shutil.copyfile(keep, store.path)
        with timed("rebuild"):
            store.rebuild()
    else:
        paths = write_sources(rows[:count], folder)
        with timed(f"ingest {count:,} rows from {SOURCES} sources"):
            for path in paths:
                store.ingest(path)
        if keep:
            shutil.copyfile(store.path, keep)
    describe(store)

    write_table(new := folder / "new.csv", rows.slice(count, NEW_ROWS))
    with timed(f"ingest {NEW_ROWS:,} new rows as a whole command"):
        subprocess.run(
            [sys.executable, "-m", "samefirm", "store", "ingest", store.path, new], check=True, capture_output=True
        )
    with timed(f"ingest {NEW_ROWS:,} new rows from Python"):
        run = store.ingest(rows.slice(count + NEW_ROWS, NEW_ROWS), "newer").run
    with timed("undo that run"):
        store.undo(run=run)

    records = rows[-SAMPLES:].select([role for role in ROLES[1:] if role in rows.column_names]).to_pylist()
    time_each("lookup", lambda number: store.lookup(**records[number]))
    time_each("next review pair and the number left", lambda _: (store.pairs(1), store.pairs_left()))
    time_each("answer a pair", lambda _: store.decide(store.pairs(1)[0].key, True), min(store.pairs_left() // 4, 50))
    time_each("search", lambda number: store.search(records[number]["name"]), 20)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("case", choices=["arrivals", "large"])
    parser.add_argument("--rows", type=int, help="the number of sightings to store")
    parser.add_argument("--keep", type=Path, metavar="FILE", help="where the large store is kept between calls")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        warm_up(folder := Path(name))
        if options.case == "arrivals":
            arrivals(folder, options.rows or 100_000)
        else:
            large(folder, options.rows or 1_000_000, options.keep)


if __name__ == "__main__":
    main()
