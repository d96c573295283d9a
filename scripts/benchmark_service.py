"""Times `samefirm serve` on a copy of an existing store, such as the one that `benchmark_store.py large --keep` leaves.

The wait for the new index, after the ingest, shows as the slowest answer of one of the last two loads.
Half of the lookups are rows of the store, and half are synthetic rows that it has not seen. Linux only.
"""

import argparse
import json
import os
import random
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from time import perf_counter
from urllib.parse import urlencode

import measuring

from samefirm import Store
from samefirm.store import FIELDS, NotFound
from samefirm.synthetic import duplicated_list
from samefirm.tables import write_table
from samefirm.web import LOOPBACK, new_token

SEED = 2028
RECORDS = 1_000
LOOKUP = "/api/v1/lookup"
SAMEFIRM = [sys.executable, "-m", "samefirm"]


def records_to_ask(store: Store) -> list[dict[str, str]]:
    records = duplicated_list(RECORDS // 2, SEED)[0].drop_columns("id").to_pylist()
    sightings = store.stats().sightings
    while len(records) < RECORDS:
        with suppress(NotFound):
            row = random.choice(store.show(f"C{random.randint(1, sightings)}").sightings)
            records.append({role: text for role, text in row.fields.items() if role in FIELDS})
    return random.sample(records, RECORDS)


class Load:
    """Clients that each keep one connection, and ask again as soon as they have an answer."""

    def __init__(self, server: subprocess.Popen[str], token: str) -> None:
        start = perf_counter()
        address = re.search(rf"{LOOPBACK}:(\d+)", server.stdout.readline()) or sys.exit("The service did not start.")
        self.pid, self.port = server.pid, int(address[1])
        self.headers = {"Authorization": f"Bearer {token}"}
        print(f"start: {perf_counter() - start:.1f} s ({self._cpu_seconds():.1f} s of CPU)")

    def time(self, what: str, clients: int, calls: list[tuple[str, str | None]], goes_on: Callable[[], bool]) -> None:
        start, cpu = perf_counter(), self._cpu_seconds()
        with ThreadPoolExecutor(clients) as pool:
            replies = [own for each in pool.map(lambda _: self._ask(calls, goes_on), range(clients)) for own in each]
        seconds, cpu = perf_counter() - start, self._cpu_seconds() - cpu
        times = sorted(1000 * taken for taken, _ in replies)
        print(
            f"{what}: {len(times) / seconds:,.1f} answers a second for {seconds:.0f} s, "
            f"{sum(status != 200 for _, status in replies)} errors in {len(times):,}, "
            f"median {times[len(times) // 2]:.1f} ms, slowest {times[-1]:.0f} ms, "
            f"{1000 * cpu / len(times):.1f} ms of the server's CPU each",
            flush=True,
        )

    def _ask(self, calls: list[tuple[str, str | None]], goes_on: Callable[[], bool]) -> list[tuple[float, int]]:
        replies = []
        with closing(HTTPConnection(LOOPBACK, self.port)) as connection:
            while not replies or goes_on():
                (address, body), start = random.choice(calls), perf_counter()
                connection.request("POST" if body else "GET", address, body, self.headers)
                with connection.getresponse() as reply:
                    reply.read()
                replies.append((perf_counter() - start, reply.status))
        return replies

    def _processes(self) -> list[Path]:
        lists = Path(f"/proc/{self.pid}/task").glob("*/children")
        return [Path(f"/proc/{pid}") for pid in (self.pid, *(pid for own in lists for pid in own.read_text().split()))]

    def _cpu_seconds(self) -> float:
        stats = ((process / "stat").read_text().rpartition(")")[2].split() for process in self._processes())
        return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")

    def tell_memory(self) -> None:
        for what, field in (("memory", "VmRSS"), ("at most", "VmHWM")):
            sizes = (re.search(rf"{field}:\s*(\d+)", (own / "status").read_text())[1] for own in self._processes())
            print(f"{what}: {' + '.join(f'{int(size) / 1e3:,.0f}' for size in sizes)} MB, by process", flush=True)


def for_seconds(seconds: float) -> Callable[[], bool]:
    end = perf_counter() + seconds
    return lambda: perf_counter() < end


def measure(load: Load, store: Store, ingested_rows: int) -> None:
    records = records_to_ask(store)
    singles = [(f"{LOOKUP}?{urlencode(record)}", None) for record in records]
    load.time("1 client", 1, singles, for_seconds(5))
    load.time("8 clients", 8, singles, for_seconds(10))
    load.time(f"batches of {RECORDS:,}", 1, [(LOOKUP, json.dumps({"records": records}))], for_seconds(5))
    load.tell_memory()
    write_table(more := store.path.with_name("more.csv"), duplicated_list(ingested_rows, SEED + 1)[0])
    with subprocess.Popen([*SAMEFIRM, "store", "ingest", store.path, more], stdout=subprocess.DEVNULL) as ingest:
        load.time(f"8 clients while {ingested_rows:,} rows are ingested", 8, singles, lambda: ingest.poll() is None)
    if ingest.returncode:
        sys.exit("The ingest failed.")
    load.time("8 clients just after it", 8, singles, for_seconds(20))
    load.tell_memory()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path, help="a store that no command is writing to")
    parser.add_argument("--rows", type=int, default=30_000, help="the number of rows to ingest meanwhile")
    options = parser.parse_args()
    random.seed(SEED)
    with tempfile.TemporaryDirectory() as folder:
        store, token = Store(measuring.copy_of_store(options.store, Path(folder))), new_token()
        command, variables = [*SAMEFIRM, "serve", store.path, "--port", "0"], os.environ | {"SAMEFIRM_TOKEN": token}
        with (
            Path(folder, "requests.log").open("w") as log,
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True, env=variables) as server,
        ):
            try:
                measure(Load(server, token), store, options.rows)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
