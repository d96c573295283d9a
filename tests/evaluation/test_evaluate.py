import json

import pyarrow as pa
import pytest
from typer.testing import CliRunner

import samefirm
from samefirm import SamefirmError
from samefirm.cli import app

REFERENCE = """id,name,address,country
a,Tarnwick Joinery,12 Mill Lane Leeds,GB
b,Okapi <b>Freight</b>,400 Harbor Blvd Tampa,US
c,Brindle Dental,77 Elm Street Dayton,US
d,Quillon Books,9 Canal Road Bristol,GB
"""
RECORDS = """id,name,address,country
1,Tarnwick Joinery,12 Mill Lane Leeds,GB
2,Okapi <b>Freight</b>,400 Harbor Blvd Tampa,US
3,Zephyr Orthodontics,5100 Prairie Way Omaha,US
"""
# Record 1 is found, record 2 is linked but has no label, and record 3 is like nothing.
TRUTH = pa.table({"reference_id": ["a", "c"], "record_id": ["1", "3"]})
VENDORS = """id,name,website
1,Tarnwick Joinery,tarnwick.com
2,Tarnwick Joinery Ltd,www.tarnwick.com
3,Okapi Freight,okapifreight.com
4,Okapi Freight Inc,okapifreight.com
5,Zephyr Orthodontics,zephyrortho.com
"""
CLUSTERS = pa.table({"id": ["1", "2", "3", "4", "5"], "cluster": ["t", "t", "o", "x", "t"]})


def link(folder, **options):
    (folder / "reference.csv").write_text(REFERENCE)
    (folder / "records.csv").write_text(RECORDS)
    samefirm.link(folder / "reference.csv", folder / "records.csv", folder / "out", **options)
    return folder / "out"


@pytest.fixture
def linked(tmp_path):
    return link(tmp_path)


@pytest.fixture
def deduped(tmp_path):
    (tmp_path / "vendors.csv").write_text(VENDORS)
    samefirm.dedupe(tmp_path / "vendors.csv", out=tmp_path / "out")
    return tmp_path / "out"


def test_links_are_scored_overall_and_by_country(linked):
    result = samefirm.evaluate(linked, TRUTH)
    halves = ("macro_f05", "precision", "recall", "left_empty", "blocking_recall", "pruning_recall")
    assert {name: result.figures[name] for name in halves} == dict.fromkeys(halves, 0.5)
    assert {country: figures["macro_f05"] for country, figures in result.by_country.items()} == {"GB": 1, "US": 0}


def test_errors_come_with_their_cause(linked):
    result = samefirm.evaluate(linked, TRUTH)
    columns = ["reference_id", "record_name", "cause"]
    (false,), (missed,) = (table.select(columns).to_pylist() for table in (result.false_matches, result.missed_matches))
    assert list(false.values()) == ["b", "Okapi <b>Freight</b>", "belongs to no reference"]
    assert list(missed.values()) == ["c", "Zephyr Orthodontics", "lost in blocking"]


def test_partial_labels_judge_only_labelled_pairs(linked):
    figures = samefirm.evaluate(linked, TRUTH.append_column("label", pa.array(["1", "0"]))).figures
    assert (figures["references"], figures["precision"], figures["macro_f05"]) == (2, 1, 1)


def test_the_report_keeps_the_runs_sections_and_only_the_last_evaluation(linked):
    samefirm.evaluate(linked, TRUTH[:1])
    samefirm.evaluate(linked, TRUTH)
    report = (linked / "report.html").read_text(encoding="utf-8")
    assert report.count("Time per stage") == report.count("Feature importance") == 1
    assert "Okapi &lt;b&gt;Freight" in report


def test_a_run_that_stopped_after_blocking_has_only_a_ceiling(tmp_path):
    result = samefirm.evaluate(link(tmp_path, until="block"), TRUTH)
    assert result.figures == {"references": 4, "true_pairs": 2, "blocking_recall": 0.5}
    assert "after blocking" in str(result)


def test_the_command_prints_json(linked, tmp_path):
    (truth := tmp_path / "truth.tsv").write_text("source1_entity_id\tmatched_entity_ids\na\t1\nb\t2\nc\t\nd\t\n")
    printed = CliRunner().invoke(app, ["evaluate", str(linked), "--truth", str(truth), "--json"])
    assert json.loads(printed.stdout)["macro_f05"] == 1


def test_an_unknown_id_or_an_empty_truth_is_refused(linked):
    with pytest.raises(SamefirmError, match="no record with the id 99"):
        samefirm.evaluate(linked, pa.table({"reference_id": ["a"], "record_id": ["99"]}))
    with pytest.raises(SamefirmError, match="nothing to score"):
        samefirm.evaluate(linked, TRUTH[:0])


def test_a_folder_without_a_run_is_refused_and_not_made(tmp_path):
    with pytest.raises(SamefirmError, match="holds no finished run"):
        samefirm.evaluate(tmp_path / "typo", TRUTH)
    assert not (tmp_path / "typo").exists()


def test_a_crosswalk_is_scored_against_true_clusters(deduped):
    result = samefirm.evaluate(deduped, CLUSTERS)
    expected = {"pair_precision": 1 / 2, "pair_recall": 1 / 3, "fused_entities": 2, "blocking_recall": 1 / 3}
    assert {name: result.figures[name] for name in expected} == pytest.approx(expected)
    assert result.false_matches["cause"].to_pylist() == ["merged by the rule domain"]
    assert result.missed_matches.select(["right_name", "cause"]).to_pylist() == [
        {"right_name": "Zephyr Orthodontics", "cause": "lost in blocking"}
    ]
    assert "wrongly fused: 2" in str(result)


def test_a_labelled_sample_is_scored_alone(deduped):
    figures = samefirm.evaluate(deduped, CLUSTERS[:3]).figures
    assert (figures["rows"], figures["bcubed_f1"], figures["fused_entities"]) == (3, 1, 0)


def test_a_sorted_crosswalk_has_the_same_scores(deduped):
    before = samefirm.evaluate(deduped, CLUSTERS).figures
    header, *lines = (deduped / "crosswalk.csv").read_text().splitlines()
    (deduped / "crosswalk.csv").write_text("\n".join([header, *reversed(lines)]))
    del before["blocking_recall"]
    assert samefirm.evaluate(deduped, CLUSTERS).figures == pytest.approx(before)


@pytest.mark.parametrize(
    ("truth", "message"),
    [
        (TRUTH, "needs the columns id and cluster"),
        (pa.table({"id": ["1", "1"], "cluster": ["a", "b"]}), "given two clusters"),
        (pa.table({"id": ["1"], "cluster": [""]}), "nothing to score"),
    ],
)
def test_unfit_clusters_are_refused(deduped, truth, message):
    with pytest.raises(SamefirmError, match=message):
        samefirm.evaluate(deduped, truth)
