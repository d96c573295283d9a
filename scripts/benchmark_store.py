"""Times the company store on synthetic vendor lists.

    python scripts/benchmark_store.py arrivals              100,000 sightings from 27 sources
    python scripts/benchmark_store.py large [--keep DIR]    new rows, lookups and review with 1M sightings stored

With `--keep`, the large store stays in that folder. A later call finishes it if need be, and measures on a copy.
"""

import argparse
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from io import StringIO
from pathlib import Path
from statistics import median
from time import perf_counter, process_time

import measuring
import pyarrow as pa

from samefirm import Store
from samefirm.evaluation import score_clusters
from samefirm.review.sitting import Sitting
from samefirm.review.stored import StoreQueue
from samefirm.synthetic import duplicated_list
from samefirm.tables import read_table, write_table

SEED = 2027
SOURCES, LARGE_SOURCES = 27, 8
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


def write_sources(rows: pa.Table, folder: Path, count: int) -> list[Path]:
    size = -(-len(rows) // count)
    paths = [folder / f"source{number + 1}.csv" for number in range(count)]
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
    store, paths = Store(folder / "firms.db"), write_sources(rows, folder, SOURCES)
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


def fill(folder: Path, count: int) -> Store:
    """A large store, and `later.csv` with rows that it has not seen. What the folder has already is not made again."""
    store = Store(folder / "firms.db")
    if not (folder / "later.csv").exists():
        rows, _ = duplicated_list(count + 2 * NEW_ROWS + SAMPLES, SEED, rows_per_company=5)
        write_sources(rows[:count], folder, LARGE_SOURCES)
        write_table(folder / "later.csv", rows[count:])
    for path in sorted(folder.glob("source*.csv")):
        with timed(f"ingest {path.name}"):
            store.ingest(path)
        path.unlink()
    with timed("bring the keys up to date"):
        store.ingest(read_table(folder / "later.csv")[:0], "nothing")
    return store


def large(folder: Path, filled: Store) -> None:
    store = Store(shutil.copyfile(filled.path, folder / "copy.db"))
    rows = read_table(filled.path.with_name("later.csv"))
    describe(store)

    write_table(new := folder / "new.csv", rows[:NEW_ROWS])
    with timed(f"ingest {NEW_ROWS:,} new rows as a whole command"):
        measuring.samefirm("store", "ingest", store.path, new)
    with timed(f"ingest {NEW_ROWS:,} new rows from Python"):
        run = store.ingest(rows.slice(NEW_ROWS, NEW_ROWS), "newer").run
    with timed("undo that run"):
        store.undo(run=run)

    records = rows[-SAMPLES:].drop_columns("id").to_pylist()
    time_each("lookup", lambda number: store.lookup(**records[number]))
    sitting = Sitting(StoreQueue(store.path))
    views = [sitting.view()]

    def answer(number: int) -> None:
        sitting.act(views.pop()["question"]["pair"], "same" if number % 2 else "different")
        views.append(sitting.view())

    time_each("save an answer and show the next review pair", answer, min(store.pairs_left() // 4, SAMPLES))
    time_each("search", lambda number: store.search(records[number]["name"]), 20)
    time_each("show", lambda number: store.show(f"C{number + 1}"), 20)
    time_each("log", lambda _: store.log(limit=200), 20)
    listed = store.pairs(20)
    time_each("merge and undo", lambda at: store.undo(store.merge(listed[at].right_company, "C1").entry), len(listed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("case", choices=["arrivals", "large"])
    parser.add_argument("--rows", type=int, help="the number of sightings to store")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="where the large store is kept between calls")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        warm_up(folder := Path(name))
        if options.case == "arrivals":
            arrivals(folder, options.rows or 100_000)
        else:
            large(folder, fill(options.keep or folder, options.rows or 1_000_000))


if __name__ == "__main__":
    main()
