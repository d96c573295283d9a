"""`dedupe` gives the same bytes however it is run."""

import gc
import os
import signal
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

import samefirm
from samefirm.arrays import pile
from samefirm.evaluation import score_clusters
from samefirm.match import index
from samefirm.match.blocking import budget, keys
from samefirm.pipeline import stages
from samefirm.synthetic import duplicated_list
from samefirm.tables import read_table, text, write_table

PIECES = {"linking": {"shard_rows": 200, "bundle_rows": 250}}
KILLED = """
import os, signal, sys, pathlib, samefirm
rename = pathlib.Path.replace
def die_or_rename(path, target):
    if target.parent.name.startswith(sys.argv[3]) and target.name == sys.argv[4]:
        os.kill(os.getpid(), signal.SIGKILL)
    return rename(path, target)
pathlib.Path.replace = die_or_rename
samefirm.dedupe(sys.argv[1], out=sys.argv[2], linking={"shard_rows": 200, "bundle_rows": 250}, threads=1)
"""


@pytest.fixture(scope="module")
def vendors(tmp_path_factory):
    write_table(path := tmp_path_factory.mktemp("list") / "vendors.csv", duplicated_list(900, 3)[0])
    return path


@pytest.fixture(scope="module")
def expected(vendors, tmp_path_factory, contents):
    samefirm.dedupe(vendors, out=(folder := tmp_path_factory.mktemp("expected")), **PIECES)
    return contents(folder)


def labels(result, grain="company"):
    return result.crosswalk[f"{grain}_id"].combine_chunks().dictionary_encode().indices.to_numpy()


@pytest.mark.parametrize(
    ("stage", "file", "kept"),
    [("match", "2.npy", "match: 2 of"), ("block", "1.npy", "block: 1 of")],
)
def test_a_killed_run_goes_on_from_its_last_shard(vendors, tmp_path, contents, expected, capsys, stage, file, kept):
    command = [sys.executable, "-c", KILLED, vendors, tmp_path, stage, file]
    killed = subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": "7"}, capture_output=True)
    assert (killed.returncode, contents(tmp_path)) == (-signal.SIGKILL, {})
    samefirm.dedupe(vendors, out=tmp_path, **PIECES)
    assert kept in capsys.readouterr().err
    assert contents(tmp_path) == expected
    assert not list(tmp_path.rglob(".samefirm-tmp*"))


@pytest.mark.parametrize(("threads", "rows"), [(1, 5000), (5, 77)])
def test_threads_and_shards_change_nothing(vendors, tmp_path, contents, expected, threads, rows):
    samefirm.dedupe(vendors, out=tmp_path, threads=threads, linking={"shard_rows": rows, "bundle_rows": rows})
    assert contents(tmp_path) == expected


def test_shuffled_rows_get_the_same_ids(vendors, tmp_path, expected):
    rows = read_table(vendors)
    samefirm.dedupe({"vendors": rows.take(np.random.default_rng(1).permutation(len(rows)))}, out=tmp_path, **PIECES)
    found = (tmp_path / "crosswalk.csv").read_bytes()
    assert sorted(found.splitlines()) == sorted(expected["crosswalk.csv"].splitlines())


def test_tables_that_are_written_in_pieces_are_the_same(vendors, tmp_path, contents, monkeypatch):
    rows = read_table(vendors)
    rows = rows.append_column("Spend", pa.array(np.arange(len(rows)) % 7).cast(pa.string()))
    at_once = samefirm.dedupe(rows, out=tmp_path / "whole", wide=True, sum="Spend")
    monkeypatch.setattr(text, "CHUNK_ROWS", 16)
    in_pieces = samefirm.dedupe(rows, out=tmp_path / "pieces", wide=True, sum="Spend", linking={"shard_rows": 200})
    assert contents(tmp_path / "pieces") == contents(tmp_path / "whole")
    assert all(getattr(in_pieces, name) == getattr(at_once, name) for name in at_once.tables)


CHANGES = {
    "nothing": ({}, set()),
    "threads and output": ({"threads": 1, "wide": True}, set()),
    "a rule": ({"rules": {"former_names": {"Okapi": ["Yarrow"]}}}, set()),
    "the threshold": ({"threshold": 0.99}, set()),
    "blocking": ({"blocking": {"max_block": 3}}, {"block", "match"}),
    "a role": ({"columns": {"phone": "none"}}, {"normalize", "block", "match"}),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_redoes_only_the_stages_that_it_affects(vendors, tmp_path, contents, monkeypatch, change):
    (options, redone), seen = CHANGES[change], set()
    samefirm.dedupe(vendors, out=tmp_path / "out", **PIECES)
    for name, function in stages._FUNCTIONS.items():
        monkeypatch.setitem(stages._FUNCTIONS, name, lambda *a, name=name, f=function: seen.add(name) or f(*a))
    samefirm.dedupe(vendors, out=tmp_path / "out", **PIECES, **options)
    assert seen == redone
    samefirm.dedupe(vendors, out=tmp_path / "fresh", **PIECES, **options)
    assert contents(tmp_path / "out") == contents(tmp_path / "fresh")
    out, fresh = ({path.name for path in tmp_path.glob(f"{name}/.samefirm/*")} for name in ("out", "fresh"))
    assert out == fresh


def test_answers_rules_and_ids_join_rows_that_are_in_different_shards():
    names = [
        "Okapi Software",
        "Yarrow Bakery",
        "Brindle Tools",
        "Harlow Dental",
        "Quince Farms",
        "Quince Farms West Haulage",
    ]
    rows = pa.table({"id": ["1", "2", "3", "4", "5", "5", "6", "7"], "name": [*names, "Vesper Inn", "Zorvane Labs"]})
    answers = pa.table({"left_id": ["1"], "right_id": ["2"], "decision": ["same"]})
    rules = {"always": [["3", "4"], ["6", "99"]]}
    result = samefirm.dedupe(rows, decisions=answers, rules=rules, linking={"shard_rows": 3, "bundle_rows": 2})
    assert labels(result).tolist() == [0, 0, 1, 1, 2, 2, 3, 4]
    assert [note for note in result.notes if "fits no row" in note] == ["rules.always names 99, which fits no row."]


def test_a_placeholder_number_is_distrusted_in_every_shard():
    names = ["Okapi Software", "Yarrow Bakery", "Brindle Tools", "Harlow Dental", "Quince Farms", "Tarn Logistics"]
    rows = pa.table({"name": names, "vat": ["DE136695976"] * len(names)})
    assert len(samefirm.dedupe(rows, linking={"shard_rows": 2}).companies) == len(names)


def test_all_shards_weigh_an_own_column_and_learn_alike(tmp_path):
    rows, truth = duplicated_list(1500, 3)
    rows = rows.append_column("Buyer", truth["company"].cast(pa.string()))
    first = samefirm.dedupe(rows, compare=["Buyer:category"])
    company = dict(zip(rows["id"].to_pylist(), truth["company"].to_pylist(), strict=True))
    said = [company[line["left_id"]] == company[line["right_id"]] for line in first.review.to_pylist()]
    answers = first.review.drop_columns("decision").append_column("decision", [np.where(said, "same", "different")])
    whole, sharded = (
        samefirm.dedupe(rows, compare=["Buyer:category"], decisions=answers, linking={"shard_rows": size})
        for size in (5000, 600)
    )
    assert sum("The column Buyer agrees" in note for note in sharded.notes) == 1
    assert sharded.decisions == whole.decisions
    assert sharded.crosswalk == whole.crosswalk


@pytest.mark.parametrize("with_answers", [False, True])
def test_merges_that_wait_on_disk_change_nothing(tmp_path, contents, monkeypatch, with_answers):
    rows, truth = duplicated_list(1500, 3)
    company = dict(zip(rows["id"].to_pylist(), truth["company"].to_pylist(), strict=True))
    asked = samefirm.dedupe(rows).review
    said = [company[line["left_id"]] == company[line["right_id"]] for line in asked.to_pylist()]
    answers = asked.drop_columns("decision").append_column("decision", [np.where(said, "same", "different")])
    samefirm.dedupe(rows, out=tmp_path / "memory", decisions=answers if with_answers else None)
    monkeypatch.setattr(pile, "IN_MEMORY", 20)
    monkeypatch.setattr(pile, "PART_ROWS", 70)
    samefirm.dedupe(rows, out=tmp_path / "disk", decisions=answers if with_answers else None)
    timed = {"inherited.csv": None}  # It says when each answer was read.
    assert contents(tmp_path / "disk") | timed == contents(tmp_path / "memory") | timed


def test_no_size_of_bundle_divides_a_company():
    streets = ["4 Quince Way", "77 Wexford Avenue", "18 Alder Court", "620 Ferris Boulevard"]
    rows = pa.table({"name": ["Zorvane Plastics Inc"] * 4, "address": [f"{street}, Dayton, OH" for street in streets]})
    result = samefirm.dedupe(rows, linking={"bundle_rows": 2})
    assert (len(result.companies), result.notes) == (1, [])


def test_the_economies_of_a_very_long_list_cost_little_accuracy(monkeypatch, tmp_path, contents):
    rows, truth = duplicated_list(3000, 3)
    monkeypatch.setattr(keys, "THOROUGH_ROWS", 0)
    usual = samefirm.dedupe(rows)
    monkeypatch.setattr(index, "LONG_RECORDS", 0)
    monkeypatch.setattr(budget, "MOST_KEYS", 0)
    sparing = samefirm.dedupe(rows, out=tmp_path / "first")
    for grain in ("site", "company"):
        true = truth[grain].combine_chunks().dictionary_encode().indices.to_numpy()
        before, after = (score_clusters(true, labels(result, grain)).bcubed_f1 for result in (usual, sparing))
        assert after > before - 0.01
    samefirm.dedupe(rows, out=tmp_path / "second", linking={"shard_rows": 700, "bundle_rows": 333})
    assert contents(tmp_path / "first") == contents(tmp_path / "second")


@pytest.mark.parametrize("damage", [None, "manifest", "*.npy"])
def test_a_long_list_is_explained_and_run_again_from_its_saved_index(vendors, tmp_path, contents, monkeypatch, damage):
    monkeypatch.setattr(index, "LONG_RECORDS", 0)
    monkeypatch.setattr("samefirm.match.mapped_index._LEAST_MAPPED", 1000)
    ids = samefirm.dedupe(vendors, out=tmp_path).crosswalk.sort_by("company_id")["source_id"].to_pylist()[:4]
    first, (folder,) = contents(tmp_path), tmp_path.glob(".samefirm/mapped-*")

    def explanations():
        return [samefirm.explain(tmp_path, ids[0], other) for other in ids[1:]]

    folder.rename(aside := tmp_path / ".samefirm" / "aside")
    afresh = explanations()
    aside.rename(folder)
    if damage:
        next(folder.glob(damage)).write_bytes(b"cut short")
    else:
        monkeypatch.delattr(index.Index, "__init__")
    gc.collect()
    assert explanations() == afresh
    samefirm.dedupe(vendors, out=tmp_path)
    assert contents(tmp_path) == first


def test_a_column_that_is_too_long_for_narrow_offsets_changes_nothing(vendors, tmp_path, contents, monkeypatch):
    rows = read_table(vendors)
    rows = rows.append_column("Remarks", pa.array([f"{row} " * 100 for row in range(len(rows))]))
    samefirm.dedupe(rows, out=tmp_path / "narrow", wide=True, parquet=True)
    monkeypatch.setattr(text, "MAX_TEXT_BYTES", 150_000)
    samefirm.dedupe(rows, out=tmp_path / "wide", wide=True, parquet=True, linking={"shard_rows": 700})
    for name in contents(tmp_path / "narrow"):
        assert read_table(tmp_path / "wide" / name) == read_table(tmp_path / "narrow" / name)


@pytest.mark.parametrize(
    ("rows", "companies"),
    [
        ({"website": ["okapi.com", "yarrow.org", "www.okapi.com", "tarn.io", "http://tarn.io"]}, 3),
        ({"name": ["Zorvane Plastics Inc"] * 5}, 1),
    ],
)
def test_clusters_need_no_pairs_from_the_matcher(rows, companies):
    assert len(samefirm.dedupe(pa.table(rows), linking={"shard_rows": 2, "bundle_rows": 2}).companies) == companies


def test_the_index_is_freed_without_the_garbage_collector(vendors):
    gc.collect()
    gc.disable()
    try:
        samefirm.dedupe(vendors, **PIECES)
        assert not [held for held in gc.get_objects() if type(held) is index.Index]
    finally:
        gc.enable()
