"""Times the company store.

    python scripts/benchmark_store.py arrivals              100,000 synthetic rows from 27 sources
    python scripts/benchmark_store.py large [--keep DIR]    lookups, search and new rows with 1M synthetic sightings
    python scripts/benchmark_store.py snapshots --list CSV  twelve monthly snapshots of a list, each with 3% edited
    python scripts/benchmark_store.py agreement --list CSV  a list shuffled into six ingests, against `dedupe` of it

With `--keep`, the large store stays in that folder. A later call finishes it if need be, and measures on a copy.
"""

import argparse
import random
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr
from io import StringIO
from pathlib import Path
from statistics import median
from time import perf_counter, process_time

import measuring
import numpy as np
import pyarrow as pa

from samefirm import Store, dedupe
from samefirm.evaluation import score_clusters
from samefirm.synthetic import duplicated_list
from samefirm.tables import read_table, write_table

SEED = 2027
SOURCES = 27
NEW_ROWS = 1_000
SAMPLES = 200
BATCH = 5_000
MONTHS, EDITED = 12, 0.03
SHUFFLES = 10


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
        rows, _ = duplicated_list(count + 2 * NEW_ROWS + BATCH, SEED, rows_per_company=5)
        write_sources(rows[:count], folder, 1)
        write_table(folder / "later.csv", rows[count:])
    for path in sorted(folder.glob("source*.csv")):
        with timed(f"ingest {path.name}"):
            store.ingest(path)
        path.unlink()
    with timed("normalise and index the rows again, if the code has changed"), store._open(write=True) as db:
        store._engines.for_writing(db, store.config).keep_index(db)
    return store


def large(folder: Path, filled: Store) -> None:
    store = Store(measuring.copy_of_store(filled.path, folder))
    rows = read_table(filled.path.with_name("later.csv"))
    describe(store)

    with timed("the first lookup, as a whole command"):
        measuring.samefirm("store", "lookup", store.path, "--name", rows["name"][0].as_py())
    write_table(new := folder / "new.csv", rows[:NEW_ROWS])
    with timed(f"ingest {NEW_ROWS:,} new rows as a whole command"):
        measuring.samefirm("store", "ingest", store.path, new)
    with timed(f"ingest {NEW_ROWS:,} new rows from Python"):
        run = store.ingest(rows.slice(NEW_ROWS, NEW_ROWS), "newer").run
    with timed("undo that run"):
        store.undo(run=run)

    records = rows[-BATCH:].drop_columns("id").to_pylist()
    with timed("the first lookup after it, which mends the index"):
        store.lookup_many(records[-SAMPLES:])
    time_each("lookup", lambda number: store.lookup_many([records[number]]))
    start = perf_counter()
    store.lookup_many(records)
    print(f"a batch of {BATCH:,} lookups: {BATCH / (perf_counter() - start):,.0f} rows a second")
    time_each("search for a name", lambda number: store.search(records[number]["name"]), 50)
    time_each("search for its first three letters", lambda number: store.search(records[number]["name"][:3]), 50)
    time_each("show", lambda number: store.show(f"C{number + 1}"), 20)
    time_each("log", lambda _: store.log(limit=200), 20)
    time_each("answer a pair and read the next", lambda at: store.decide(store.pairs(1)[0].key, at % 2 == 0), 20)


def edited(row: dict[str, str], other: dict[str, str], rng: random.Random) -> dict[str, str]:
    """A slip in the name, a word added to it, a move to another row's address, or a cell that is cleared."""
    name, at = row["name"], rng.randrange(len(row["name"]) or 1)
    place = {role: other[role] for role in ("address", "city", "region", "postcode") if role in row}
    changes = [
        {"name": name[:at] + name[at + 1 :]},
        {"name": f"{name} Group"},
        place,
        dict.fromkeys(list(place)[-1:], ""),
    ]
    return row | rng.choice(changes)


def snapshots(folder: Path, given: pa.Table) -> None:
    """`given` has roles as its headers."""
    rows, rng, store = given.to_pylist(), random.Random(SEED), Store(folder / "firms.db")
    before: dict[str, tuple[str, ...]] = {}
    for month in range(1, MONTHS + 1):
        chosen = rng.sample(range(len(rows)), int(EDITED * len(rows))) if before else []
        for at in chosen:
            rows[at] = edited(rows[at], rng.choice(rows), rng)
        with redirect_stderr(StringIO()):
            start, size = process_time(), store.path.stat().st_size if before else 0
            done = store.ingest(pa.Table.from_pylist(rows), "erp", snapshot=True)
            seconds = process_time() - start
            lines = read_table(store.export(folder / "out").folder / "crosswalk.csv").to_pylist()
        now = {line["source_id"]: (line["company_id"], line["site_id"], line["group_id"]) for line in lines}
        ids = {rows[at]["id"] for at in chosen}
        print(
            f"month {month}: {done.edited:,} edited, {done.questioned} asked about, {done.pairs_left:,} pairs open; "
            f"new ids for {sum(now[id] != was for id, was in before.items() if id not in ids)} unedited rows, "
            f"a new company for {sum(now[id][0] != before[id][0] for id in ids)} edited ones; "
            f"{(store.path.stat().st_size - size) / 1e3:,.0f} kB more, {seconds:.1f} s of CPU"
        )
        before = now


def agreement(folder: Path, rows: pa.Table) -> None:
    def labels(crosswalk: pa.Table, grain: str) -> np.ndarray:
        return crosswalk.sort_by("source_id")[f"{grain}_id"].combine_chunks().dictionary_encode().indices.to_numpy()

    with redirect_stderr(StringIO()):
        whole = dedupe(rows, out=folder / "dedupe").crosswalk
    for seed in range(SHUFFLES):
        store = Store(folder / f"shuffled{seed}.db")
        with redirect_stderr(StringIO()):
            for number, part in enumerate(np.array_split(np.random.default_rng(seed).permutation(len(rows)), 6)):
                store.ingest(rows.take(part), f"part{number}")
            stored = read_table(store.export(folder / "out").folder / "crosswalk.csv")
        for grain in ("company", "group"):
            shared = score_clusters(labels(whole, grain), labels(stored, grain))
            print(f"{grain} pairs: {shared.pair_recall:.3f} of dedupe's, {shared.pair_precision:.3f} of the store's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("case", choices=["arrivals", "large", "snapshots", "agreement"])
    parser.add_argument("--rows", type=int, help="the number of synthetic rows to store")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="where the large store is kept between calls")
    parser.add_argument("--list", type=Path, metavar="CSV", help="the list to ingest. Default: a synthetic one")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        warm_up(folder := Path(name))
        if options.case == "arrivals":
            arrivals(folder, options.rows or 100_000)
        elif options.case == "large":
            large(folder, fill(options.keep or folder, options.rows or 1_000_000))
        else:
            rows = read_table(options.list) if options.list else duplicated_list(options.rows or 20_000, SEED)[0]
            (snapshots if options.case == "snapshots" else agreement)(folder, rows)


if __name__ == "__main__":
    main()
