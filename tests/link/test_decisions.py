"""People's answers and written rules come before the matcher."""

from pathlib import Path

import pytest

import samefirm
from samefirm import SamefirmError


def link(**options):
    return samefirm.link("ours.csv", "theirs.csv", "out", **options)


def answer(reference):
    """Write `same` in the queue's last column for one reference, as in a spreadsheet."""
    lines = Path("out/review.csv").read_text().splitlines()
    Path("out/review.csv").write_text("\n".join(line + "same" * (f",{reference}," in line) for line in lines))


def decided(*rows):
    Path("decided.csv").write_text("\n".join(["reference_id,record_id,decision", *rows]))
    return "decided.csv"


def test_an_answered_queue_settles_a_tie_and_is_kept(here, command_line, lines, matched):
    link()
    answer("D")
    answered = (here / "out/review.csv").read_bytes()
    _, summary, _ = command_line("link", "ours.csv", "theirs.csv", "--out", "out", "--decisions", "out/review.csv")
    assert matched() == {"1": "A", "2": "B", "3": "D"}
    assert "Obeyed   1 decision\n" in summary
    assert "not used" not in summary
    assert (lines("out/links.csv")[-1]["reason"], lines("out/review.csv")) == ("decided by a person", [])
    assert (here / "out/review-answered-1.csv").read_bytes() == answered


def test_the_results_folder_as_decisions_keeps_the_answers_of_every_round(here, matched):
    link()
    answer("C")
    for _ in range(2):
        assert link(decisions="out").notes == []
        assert matched()["3"] == "C"


def test_a_run_that_stops_early_leaves_the_queue_that_it_reads_and_no_other(here, matched):
    link()
    answer("C")
    link(decisions="out/review.csv", until="block")
    link(decisions="out/review.csv")
    assert matched()["3"] == "C"
    link(decisions=decided("A,1,same"), until="block")
    assert not (here / "out/review.csv").exists()


def test_answers_follow_their_rows_when_a_list_without_ids_is_sorted(here, matched):
    link(files={"theirs.csv": {"columns": {"id": "none"}}})
    answer("D")
    header, *rows = (here / "theirs.csv").read_text().splitlines()
    (here / "theirs.csv").write_text("\n".join([header, *reversed(rows)]))
    link(files={"theirs.csv": {"columns": {"id": "none"}}}, decisions="out/review.csv")
    assert matched() == {"2": "D", "3": "B", "4": "A"}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (["A,1,different"], {"2": "B"}),
        (["A,4,same", "A,2,same"], {"1": "A", "2": "A", "4": "A"}),
    ],
)
def test_a_decision_overrules_the_matcher(here, matched, rows, expected):
    link(decisions=decided(*rows), linking={"shard_rows": 2})
    assert matched() == expected


def test_a_pair_that_is_said_to_be_different_is_not_asked_again(here, lines):
    link(decisions=decided("C,3,different"))
    assert "C" not in [line["left_id"] for line in lines("out/review.csv")]
    link(rules={"never": [["3", "C"], ["3", "D"]]})
    assert lines("out/review.csv") == []


def test_a_decision_outranks_a_better_record_under_one_per_source(here, matched):
    link(decisions=decided("A,4,same"), one_per_source=True)
    assert matched() == {"2": "B", "4": "A"}


def test_two_references_for_one_record_are_refused(here):
    with pytest.raises(SamefirmError, match=r"line 2 and decided\.csv, line 3 give one record two references"):
        link(decisions=decided("C,3,same", "D,3,same"))


def test_of_two_references_in_an_answered_queue_the_first_holds(here, lines, matched):
    link()
    first = lines("out/review.csv")[0]["left_id"]
    answer("C")
    answer("D")
    assert "gives the record a second reference" in str(link())
    assert matched()["3"] == first


def test_answers_that_fit_no_rows_are_reported_without_flooding_the_summary(here):
    result = link(decisions=decided(*(f"A,{id},same" for id in range(100, 200))))
    assert (len(result.notes), result.decisions) == (100, 0)
    assert "decided.csv, line 2: the answer on A and 100 fits no two rows." in str(result)
    assert len(str(result).splitlines()) < 30


@pytest.mark.parametrize(
    ("rules", "expected", "note"),
    [
        ({"always": [["4", "B"]]}, {"1": "A", "2": "B", "4": "B"}, None),
        (
            {"always": [[{"name": "Harlow Dental Group"}, {"name": "YARROW BAKERY"}]]},
            {"1": "A", "2": "B", "4": "B"},
            None,
        ),
        ({"never": [["A", {"source": "theirs", "id": "1"}]]}, {"2": "B"}, None),
        ({"never": [[{"name": "Okapi Software"}, "3"], [{"name": "Brindle Mfg"}, "A"]]}, {"2": "B"}, None),
        ({"always": [[{"name": "Okapi Software"}, "4"]]}, {"1": "A", "2": "B"}, "several references to 4 in theirs"),
        ({"always": [["A", "4"]], "never": [["4", "A"]]}, {"1": "A", "2": "B"}, "not obeyed for 4 in theirs"),
        ({"never": [["A", "99"]]}, {"1": "A", "2": "B"}, "rules.never names 99, which fits no row"),
    ],
)
def test_written_rules_hold(here, matched, rules, expected, note):
    result = link(rules=rules, linking={"shard_rows": 3})
    assert matched() == expected
    assert [note in text for text in result.notes] == [True] * bool(note)


def test_a_rule_may_name_a_domain(here, matched):
    (here / "theirs.csv").write_text("id,name,website\n1,Torvexa,https://www.torvexa.com/a\n2,Yarrow,yarrow.com\n")
    link(rules={"always": [[{"domain": "torvexa.com"}, "B"]]})
    assert matched() == {"1": "B"}


def test_different_beats_same_and_an_answer_beats_always(here, matched):
    rules = {"always": [["C", "3"], ["A", "4"]], "never": [["A", "2"]]}
    result = link(rules=rules, decisions=decided("D,3,same", "A,4,different", "A,2,same"))
    assert matched() == {"1": "A", "2": "B", "3": "D"}
    assert "and 1 more" in result.notes[0]


def test_a_rule_on_an_id_that_two_lists_have_is_refused(here):
    with pytest.raises(SamefirmError, match="The id 1 in the written rules is ambiguous"):
        link(rules={"never": [["1", "2"]]}, columns={"id": "none"})
