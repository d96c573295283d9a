import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event
from time import sleep

import pytest

from samefirm import SamefirmError, Store
from samefirm.service.workers import MOST_GATHERED, Workers, _InThread
from samefirm.store import engine
from samefirm.store.served import ServedStore

OKAPI = {"website": "okapifreight.com"}


@pytest.fixture
def workers(store):
    with closing(Workers(store, 1)) as workers:
        yield workers


def test_lookups_that_wait_share_a_call_and_each_gets_its_own_answer(workers, monkeypatch):
    sizes, started, go_on = [], Event(), Event()

    def slow(_store, records):
        sizes.append(len(records))
        started.set()
        go_on.wait()
        return [record["name"].upper() for record in records]

    monkeypatch.setattr(ServedStore, "lookup_many", slow)
    monkeypatch.setattr(ServedStore, "rest", lambda _store: None)
    names = list("abcdefghijk")
    asked = [workers._ask("lookup_many", [{"name": names[0]}])]
    started.wait()
    asked += [workers._ask("lookup_many", [{"name": name}]) for name in names[1:]]
    go_on.set()
    assert [one.result() for one in asked] == [[name.upper()] for name in names]
    assert sizes == [1, MOST_GATHERED, len(names) - 1 - MOST_GATHERED]


def test_a_store_that_is_gone_is_reported_and_its_successor_is_read(workers, store, vendors, tmp_path):
    assert workers.lookup_many([OKAPI])[0].name == "Okapi Freight Inc"
    other = Store(tmp_path / "other.db")
    other.ingest(vendors([("1", "Okapi Freight Lines", "", "", "", "", "okapifreight.com")]), "erp")
    store.path.unlink()
    with pytest.raises(SamefirmError, match="no store"):
        workers.lookup_many([OKAPI])
    shutil.copyfile(other.path, store.path)
    assert workers.lookup_many([OKAPI])[0].name == "Okapi Freight Lines"


def test_a_pause_builds_the_index_that_the_next_lookup_needs(store, vendors, monkeypatch):
    with closing(ServedStore(Store(store.path))) as served:
        served.prepare()
        served.lookup_many([OKAPI])
        store.ingest(vendors([("7", "Halvorsen Optics", "", "", "", "", "halvorsenoptics.com")]), "crm")
        served.rest()
        assert [path.name for path in store.path.parent.iterdir()] == [store.path.name]
        monkeypatch.setattr(engine, "IndexedRows", None)
        assert served.lookup(website="halvorsenoptics.com").name == "Halvorsen Optics"


def test_lookups_are_answered_while_the_keys_are_rebuilt(workers, store, monkeypatch):
    before, during, renormalize = workers.lookup_many([OKAPI]), [], engine.Engine.renormalize

    def halfway(*arguments):
        count = renormalize(*arguments)
        with ThreadPoolExecutor(1) as client:
            during.append(client.submit(workers.lookup_many, [OKAPI]).result())
        return count

    monkeypatch.setattr(engine.Engine, "renormalize", halfway)
    monkeypatch.setattr(engine, "code_version", lambda *_, **__: "improved")
    Store(store.path).rebuild()
    assert during == [before] == [workers.lookup_many([OKAPI])]


def test_the_worker_that_was_busy_last_takes_the_next_lookup(store, monkeypatch):
    monkeypatch.setattr("samefirm.service.workers._PAUSE", 600)
    monkeypatch.setattr("samefirm.service.workers._InProcess", _InThread)
    monkeypatch.setattr(ServedStore, "prepare", lambda _store: None)
    monkeypatch.setattr(ServedStore, "lookup_many", lambda own, _records: [id(own)])
    with closing(Workers(store, 2)) as workers:
        answered_by = set()
        for _ in range(4):
            while len(workers._idle) < 2:
                sleep(0.001)
            answered_by.update(workers.lookup_many([OKAPI]))
    assert len(answered_by) == 1
