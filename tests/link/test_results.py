"""What `link` writes and says."""

import json

import pyarrow as pa
import pytest
from pyarrow import parquet

import samefirm
from samefirm import SamefirmError
from samefirm.results.saved import load_saved
from samefirm.tables import read_table

LINK = "link", "ours.csv", "theirs.csv", "--out", "out"


def test_every_record_is_matched_or_unmatched_and_a_tie_goes_to_review(here, command_line, lines):
    status, summary, progress = command_line(*LINK)
    assert status == 0
    assert "theirs: id=id, name=name, address=address, phone=phone; not used: spend" in progress
    assert "Matched  2 records; 2 without a match\nReview   2 pairs\n" in summary
    links = lines("out/links.csv")
    assert list(links[0]) == ["reference_id", "source", "record_id", "score", "decision", "reason", "copies"]
    found = [(link["reference_id"], link["record_id"], link["decision"]) for link in links]
    assert found == [("A", "1", "match"), ("B", "2", "match"), ("C", "3", "review"), ("D", "3", "review")]
    assert links[0]["reason"] == "same name; same address; same phone"
    assert links[2]["reason"].startswith("tied with another reference; ")
    assert lines("out/unmatched.csv") == [{"source": "theirs", "record_id": id} for id in "34"]
    queue = [(x["left_id"], x["right_id"], x["right_spend"], x["decision"]) for x in lines("out/review.csv")]
    assert queue == [("C", "3", "9", ""), ("D", "3", "9", "")]
    assert "From all pairs to matches" in (here / "out/report.html").read_text()


def test_a_full_queue_holds_the_likeliest_pairs_and_counts_the_rest(lists, tmp_path, lines):
    result = samefirm.link(*lists[:2], tmp_path, linking={"review_limit": 3})
    doubtful = sorted(float(x["score"]) for x in lines(tmp_path / "links.csv") if x["decision"] == "review")
    third, second, likeliest = doubtful[-3:]
    assert [float(x["score"]) for x in lines(tmp_path / "review.csv")] == [likeliest, third, second]
    assert f"holds 3 and leaves out {len(doubtful) - 3}" in str(result)


def test_wide_links_carry_both_sides_own_columns(here, command_line, lines):
    (here / "web.csv").write_text("Company,Tel\nHarlow Dental Group,614 555 0117\n")
    command_line(*LINK, "web.csv", "--wide")
    first, *_, last = lines("out/links.csv")
    assert (first["reference: name"], first["record: name"]) == ("Brindle Manufacturing Inc", "BRINDLE MFG INC")
    assert (first["record: spend"], first["record: Company"]) == ("120", "")
    assert (last["source"], last["record: Company"], last["record: spend"]) == ("web", "Harlow Dental Group", "")


def test_parquet_holds_what_csv_does_and_replaces_it(here):
    as_csv = samefirm.link("ours.csv", "theirs.csv", "out", wide=True).links()
    assert samefirm.link("ours.csv", "theirs.csv", "out", wide=True, parquet=True).links() == as_csv
    assert parquet.read_table("out/unmatched.parquet")["record_id"].to_pylist() == ["3", "4"]
    assert [path.name for path in here.glob("out/*.csv")] == ["review.csv"]


def test_one_per_source_sends_a_second_record_to_review_and_says_why(here, command_line, lines, matched):
    with (here / "theirs.csv").open("a") as file:
        file.write('5,Brindle Manufactring,"Third St, Dayton",,0\n')
    (here / "web.csv").write_text("id,name,phone\nw,Brindle Manufacturing,937-555-0142\n")
    command_line(*LINK, "web.csv")
    assert matched() == {"1": "A", "2": "B", "5": "A", "w": "A"}
    command_line(*LINK, "web.csv", "--one-per-source")
    assert matched() == {"1": "A", "2": "B", "w": "A"}
    (asked,) = (line for line in lines("out/review.csv") if line["right_id"] == "5")
    assert asked["reason"].startswith("another record fits as well or better; ")


def test_one_per_source_does_not_choose_between_equal_records(here, matched):
    theirs = read_table("theirs.csv").drop_columns("id").take([0, 0, 1])
    samefirm.link("ours.csv", theirs, "out", one_per_source=True)
    assert matched() == {"3": "B"}


def test_a_formula_stays_text_in_every_csv_file(here, lines):
    name = '=HYPERLINK("x") Harlow Dental'
    ours = pa.table({"id": ["=1+1", "+2"], "name": [name] * 2, "city": ["Austin", "Denver"]})
    result = samefirm.link(ours, {"@crm": pa.table({"id": ["-A1+1"], "name": [name]})}, "out", wide=True)
    for file in ("links", "unmatched", "review"):
        cells = [cell for line in lines(f"out/{file}.csv") for cell in line.values()]
        assert {"'-A1+1", "'@crm"} <= set(cells)
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    assert result.links()["record: name"].to_pylist() == [name] * 2


def test_the_challenge_layout_gets_a_row_for_every_reference(here):
    header = "entity_id\tbusiness_name\tbusiness_address\tcountry\n"
    cafe = '"Élan Café\t15 Larch Street, Portland, OR\tUS\n'
    (here / "s1.tsv").write_text(f"{header}S1-1\tOkapi Tools\t\tJP\nS1-2\t{cafe}", encoding="utf-8")
    for source in ("2", "3"):
        (here / f"s{source}.tsv").write_text(f"{header}S{source}-1\t{cafe}", encoding="utf-8")
    samefirm.link("s1.tsv", ["s2.tsv", "s3.tsv"], "out")
    for name, column in (("matching_results", "matched"), ("candidate_pairs", "candidate")):
        expected = f"source1_entity_id\t{column}_entity_ids\nS1-1\t\nS1-2\tS2-1,S3-1\n"
        assert (here / f"out/{name}.tsv").read_bytes() == expected.encode()


@pytest.mark.parametrize("stage", ["normalize", "block", "prune", "match"])
def test_a_run_that_stops_early_leaves_no_results_and_can_go_on(here, contents, stage):
    whole = samefirm.link("ours.csv", "theirs.csv", "whole")
    samefirm.link("ours.csv", "theirs.csv", "out", blocking={"per_record": 1})
    result = samefirm.link("ours.csv", "theirs.csv", "out", until=stage)
    assert not list(here.glob("out/[!.]*"))
    assert result.blocked == (None if stage == "normalize" else whole.blocked)
    assert result.pruned == (whole.pruned if stage in ("prune", "match") else None)
    assert "without --until" in str(result)
    for unfinished in (result.links, lambda: samefirm.explain("out", "A", "1")):
        with pytest.raises(SamefirmError, match=r"without .{1,2}until"):
            unfinished()
    samefirm.link("ours.csv", "theirs.csv", "out")
    assert contents(here / "out") == contents(here / "whole")


def test_the_wrong_name_column_is_named_as_the_cause_of_no_matches(lists, tmp_path):
    names = read_table(lists.reference)["name"]
    records = pa.table({"name": [f"PO{row}" for row in range(70000, 70300)], "payee": names})
    (note,) = samefirm.link(lists.reference, {"orders": records}, tmp_path, columns={"name": "name"}).notes
    assert note.startswith("Almost nothing matched.")
    assert "name in orders); --column name=HEADER" in note


def test_a_link_names_the_other_copies_of_its_reference(here, lines):
    with (here / "ours.csv").open("a") as file:
        file.writelines(
            f'{id},Harlow Dental Group,"77 Wexford Avenue, Columbus, OH 43215",614-555-0117\n' for id in "EF"
        )
    samefirm.link("ours.csv", "theirs.csv", "out")
    first, second, *_ = lines("out/links.csv")
    assert (first["copies"], second["decision"]) == ("", "match")
    assert sorted([second["reference_id"], *second["copies"].split("; ")]) == ["B", "E", "F"]


def test_an_ordinary_run_has_no_notes(lists, tmp_path):
    assert samefirm.link(*lists[:2], tmp_path).notes == []


def test_a_folder_may_be_named_from_home(here, monkeypatch):
    monkeypatch.setenv("HOME", str(here))
    assert len(samefirm.link("~/ours.csv", "~/theirs.csv", "~/out").links()) == 4
    assert samefirm.explain("~/out", "A", "1").lost_at is None


@pytest.mark.parametrize("empty", ["ours.csv", "theirs.csv"])
def test_a_list_without_rows_gives_all_files(here, command_line, lines, empty):
    (here / empty).write_text("id,name,spend\n")
    options = "--sum", "spend", "--priority", "spend", "--xlsx", "--wide", "--write-to", "out/links.sqlite", "--json"
    status, summary, _ = command_line(*LINK, *options)
    assert (status, json.loads(summary)["matches"], lines("out/links.csv")) == (0, 0, [])
    assert lines("out/totals.csv")[-1]["spend"] == ("207" if empty == "ours.csv" else "0")


def test_a_threshold_and_a_grain_reach_the_run(here, command_line, lines):
    with (here / "theirs.csv").open("a") as theirs:
        theirs.write("5,Brindel Manufacturing,,,1\n")
    command_line(*LINK, "--grain", "company", "--threshold", "1", "--no-learn")
    saved = load_saved("out")
    assert (saved.grain, saved.config.threshold, saved.learn) == ("company", 1, False)
    assert {line["grain"] for line in lines("out/review.csv")} == {"company"}
