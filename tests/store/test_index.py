"""An index that has grown, or that was read from its files, answers as one that is made afresh."""

import pickle
import shutil
import stat

import numpy as np
import pyarrow as pa
import pytest

from samefirm import SamefirmError, Store
from samefirm.columns import normalize
from samefirm.config import Blocking, Config
from samefirm.match.growing_index import GrowingIndex
from samefirm.match.index import Index
from samefirm.match.matcher import Matcher
from samefirm.match.model import load_model
from samefirm.synthetic import duplicated_list


def findings(index, asked):
    """Return all that searching and scoring give."""
    rows = np.arange(len(index), dtype=np.int32)
    within = index.search_from(rows[~index.hidden])
    scores = Matcher(index, load_model()).score_within(within.left, within.right)
    return [own.tolist() for own in (*within, *scores, *index.search(asked), index.first_copy)]


@pytest.mark.parametrize("thorough_rows", [0, 10**6])
def test_an_index_that_has_changed_finds_and_scores_as_a_new_one(thorough_rows, monkeypatch):
    monkeypatch.setattr("samefirm.match.blocking.keys.THOROUGH_ROWS", thorough_rows)
    monkeypatch.setattr("samefirm.match.growing_index._MANY_SEARCHERS", 1450)  # The last steps have more.
    table, random = duplicated_list(1400, 3, rows_per_company=4)[0], np.random.default_rng(0)
    config, asked = Config(threads=1, blocking=Blocking(max_block=8)), normalize(table[-100:])
    rows, kept_frozen = np.arange(1100), 0
    index = GrowingIndex.of(normalize(table.take(rows)), config, np.zeros(len(rows), bool))
    for step in range(6):
        index.complete()
        frozen, added = index.table.frozen, random.choice(np.arange(1050, 1400), 70)  # Some are copies.
        order = np.arange(len(rows) + len(added), dtype=np.int32)
        order = random.permutation(order)[10:] if step % 2 else order
        rows, hidden = np.append(rows, added)[order], random.random(len(order)) < 0.01
        index = index.changed(normalize(table.take(added)), order, hidden)
        assert findings(index, asked) == findings(Index(normalize(table.take(rows)), config, hidden=hidden), asked)
        kept_frozen += index.table.frozen is frozen
    assert 0 < kept_frozen < 6


@pytest.fixture
def large(shop, monkeypatch):
    """A store that counts as large, so that it keeps its index."""
    monkeypatch.setattr("samefirm.store.index_files.LEAST_ROWS", 0)
    monkeypatch.setattr("samefirm.match.mapped_index._LEAST_MAPPED", 5000)
    shop.rows, shop.index = duplicated_list(500, 1, rows_per_company=3)[0], shop.folder / "firms.db-index"
    shop.records = shop.rows[350:].drop_columns("id").to_pylist()
    shop.store.ingest(shop.rows[:400], "erp")
    return shop


def answers_without_files(shop):
    (folder := shop.folder / "bare").mkdir(exist_ok=True)
    return Store(shutil.copyfile(shop.store.path, folder / "firms.db")).lookup_many(shop.records)


def test_the_kept_index_follows_every_kind_of_change(large):
    reader, path, rows = Store(large.store.path), large.store.path, large.rows
    edited = rows[350:400].set_column(1, "name", pa.array([f"{name} Group" for name in rows["name"][350:400]]))
    for change in (
        lambda store: store.ingest(rows[400:430], "crm"),
        lambda store: store.ingest(edited, "erp"),
        lambda store: store.ingest(rows[410:450], "crm", snapshot=True),
        lambda store: store.undo(run=3),
        lambda store: store.erase(f"crm:{rows['id'][420]}"),
        lambda store: store.undo(run=4),
    ):
        before = reader.lookup_many(large.records)
        change(Store(path))
        assert Store(path).lookup_many(large.records) == reader.lookup_many(large.records) != before
        assert reader.lookup_many(large.records) == answers_without_files(large)


def test_a_lookup_after_an_ingest_reads_no_saved_record(large, monkeypatch):
    large.store.ingest(large.rows[400:], "crm")
    expected = answers_without_files(large)
    monkeypatch.setattr("samefirm.store.records.read", lambda *_: pytest.fail("built again"))
    assert Store(large.store.path).lookup_many(large.records) == expected


def test_an_erased_row_leaves_the_index(large):
    def has_the_word():
        return any(b"zorvanequill" in path.read_bytes().lower() for path in large.index.iterdir())

    large.ingest("crm", "id|name\n1|Zorvanequill Freight")
    other = Store(large.store.path)
    other.lookup("Okapi")
    assert has_the_word()
    large.store.erase("crm:1")
    assert not has_the_word()
    other.ingest(large.rows[400:410], "crm")  # It had the word in memory.
    assert not has_the_word()


@pytest.mark.parametrize("fault", ["cut", "missing", "other store", "code", "refused ingest"])
def test_files_that_do_not_fit_are_passed_over(large, fault):
    (manifest,), array = large.index.glob("manifest*"), max(large.index.glob("*.npy"), key=lambda p: p.stat().st_size)
    if fault == "cut":
        array.write_bytes(array.read_bytes()[:200])
    elif fault == "missing":
        array.unlink()
    elif fault == "code":
        manifest.write_bytes(pickle.dumps(type("Remover", (), {"__reduce__": lambda _: (shutil.rmtree, ("-",))})()))
    elif fault == "other store":
        Store(large.folder / "other.db").ingest(large.rows[100:], "erp")
        shutil.copyfile(large.folder / "other.db", large.store.path)
    else:
        with pytest.raises(SamefirmError, match="would retire"):
            large.store.ingest(large.rows[400:], "erp", snapshot=True)
    assert Store(large.store.path).lookup_many(large.records) == answers_without_files(large)
    large.store.ingest(large.rows[:100], "crm")
    assert Store(large.store.path).lookup_many(large.records) == answers_without_files(large)


def test_the_index_is_no_more_readable_than_its_store(large):
    large.store.path.chmod(0o600)
    large.store.ingest(large.rows[400:410], "crm")
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (large.index, *large.index.iterdir())} == {0}
