import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from samefirm import SamefirmError, Store

# Dies without any clean-up, as under `kill -9`, when a part of the run is in the file already.
KILLED_INGEST = """
import os, sys
import pyarrow as pa
from samefirm.store import Store, database, runs

database._CACHE_KIB = 1
runs.place = lambda *arguments, **named: os._exit(9)
Store(sys.argv[1]).ingest(pa.table({"name": [f"Firm {number}" for number in range(3000)]}), "big")
"""


def run_sql(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def test_a_kill_during_an_ingest_leaves_the_store_as_before(three):
    path, before = three.store.path, three.store.path.read_bytes()
    assert subprocess.run([sys.executable, "-c", KILLED_INGEST, path], capture_output=True).returncode == 9
    assert Path(f"{path}-wal").stat().st_size
    assert three.store.stats().sightings == 3
    assert path.read_bytes() == before


def test_a_failed_first_ingest_leaves_no_store_and_does_not_block_the_next(shop, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("samefirm.store.runs.place", lambda *arguments, **named: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            shop.ingest("erp", "name\nOkapi Freight")
    with pytest.raises(SamefirmError, match="There is no store"):
        shop.store.stats()
    assert shop.ingest("erp", "name\nOkapi Freight").run == 1


def test_a_second_writer_gets_a_clear_message_and_readers_go_on(three):
    with closing(sqlite3.connect(three.store.path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(SamefirmError, match="in use by another command"):
            Store(three.store.path, wait=0.05).merge("C1", "C2")
        assert three.store.stats().companies == 3


def test_writers_in_threads_wait_for_each_other(shop):
    with ThreadPoolExecutor(4) as pool:
        runs = pool.map(lambda source: shop.ingest(source, "name|website\nOkapi|okapi.com").run, "abcd")
        assert sorted(runs) == [1, 2, 3, 4]
    assert len(shop.store.show("C1").sources) == 4


@pytest.mark.parametrize("kind", ["text", "one byte", "other database", "newer"])
def test_a_file_that_we_cannot_read_is_refused_untouched(shop, kind):
    path = shop.store.path
    if kind == "newer":
        shop.ingest("erp", "name\nOkapi Freight")
        run_sql(path, "PRAGMA user_version = 4")
    elif kind == "other database":
        run_sql(path, "CREATE TABLE invoices (total)")
    else:
        path.write_text("name,city\nOkapi,Leeds\n" if kind == "text" else "\n")
    before = path.read_bytes()
    for attempt in (shop.store.stats, lambda: shop.ingest("crm", "name\nZorvane")):
        with pytest.raises(SamefirmError, match="format 4" if kind == "newer" else "not a samefirm store"):
            attempt()
    assert (path.read_bytes(), list(shop.folder.iterdir())) == (before, [path])


def test_reading_a_missing_store_or_a_bad_file_creates_nothing(shop):
    with pytest.raises(SamefirmError, match="There is no store"):
        shop.store.log()
    with pytest.raises(SamefirmError, match="the id 1 is on"):
        shop.ingest("erp", "id|name\n1|Okapi\n1|Zorvane")
    assert not list(shop.folder.iterdir())


@pytest.mark.parametrize("script", ["DELETE FROM sightings", "UPDATE sightings SET cells = ''", "DELETE FROM entries"])
def test_the_database_itself_refuses_to_change_evidence(three, script):
    with pytest.raises(sqlite3.IntegrityError, match="append-only"):
        run_sql(three.store.path, script)


def test_counts_that_disagree_are_reported_and_a_rebuild_mends_them(three):
    before = three.files()
    run_sql(three.store.path, "DELETE FROM members WHERE row = 2")
    with pytest.raises(SamefirmError, match="store rebuild"):
        three.store.stats()
    three.store.rebuild()
    assert three.files() == before


def test_a_reader_sees_an_ingest_only_once_it_is_done(three, monkeypatch):
    seen, reader = [], Store(three.store.path, wait=0)
    monkeypatch.setattr("samefirm.store.database._CACHE_KIB", 1)
    monkeypatch.setattr(
        "samefirm.store.runs.requeue", lambda *_: seen.append(reader.lookup(website="zorvane.com").status)
    )
    three.ingest("d", "name|website\nZorvane|zorvane.com")
    assert (seen, reader.lookup(website="zorvane.com").status) == (["new"], "resolved")
    assert list(three.folder.iterdir()) == [three.store.path]


def test_a_store_in_a_folder_that_cannot_be_written_is_read(three, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)
    assert three.store.lookup(website="tarnwick.com").company_id == "C1"
    with pytest.raises(SamefirmError, match="a file you may write"):
        three.store.merge("C1", "C2")
