"""second_release holds two folders that samefirm 0.2 wrote. That of dedupe lacks most stage files.

Each has answers from a --decisions file that is gone since, from a spreadsheet, from the page and its Band view, and an
audit. Row o7 of ours.csv and row t7 of theirs.csv have one name and two domains, and so have the others up to 26.
"""

import csv
import shutil
from pathlib import Path

import pytest

import samefirm
from samefirm.pipeline.run import Run

RELEASED = Path(__file__).with_name("second_release")
FROM_A_FILE = {("o27", "t27"): False, ("o28", "t28"): True}
FROM_A_SPREADSHEET = {("o25", "t25"): True, ("o26", "t26"): False}


def read(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


@pytest.fixture(params=["dedupe", "link"])
def job(request):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    return request.param


def run_again(job, **options):
    if job == "dedupe":
        return samefirm.dedupe("ours.csv", "theirs.csv", out=job, **options)
    return samefirm.link("ours.csv", "theirs.csv", job, **options)


def outcomes(job, pairs):
    """Whether the folder's results now join each pair."""
    if job == "dedupe":
        company = {line["source_id"]: line["company_id"] for line in read("dedupe/crosswalk.csv")}
        return {(left, right): company[left] == company[right] for left, right in pairs}
    links = {
        (line["reference_id"], line["record_id"]) for line in read("link/links.csv") if line["decision"] == "match"
    }
    return {pair: pair in links for pair in pairs}


def answers_in(path):
    return {(line["left_id"], line["right_id"]): line["decision"] == "same" for line in read(path)}


@pytest.mark.parametrize("how", [run_again, samefirm.rerun])
def test_the_next_run_obeys_every_answer_and_asks_none_again(job, how):
    assert sum(bool(line["band"]) for line in read(f"{job}/decisions.csv")) >= 3
    given = FROM_A_FILE | FROM_A_SPREADSHEET | answers_in(f"{job}/decisions.csv")
    for _ in range(2):
        assert how(job).decisions == len(given)
        assert outcomes(job, given) == given
        asked = [{line["left_id"], line["right_id"]} for line in read(f"{job}/review.csv")]
        assert [pair for pair in given if set(pair) in asked] == []


def test_the_audit_still_gives_its_figures(job):
    figures = samefirm.evaluate(job).figures
    assert (figures["answered"], figures["precision"]) == (len(read(f"{job}/audit.csv")), 1)
    assert figures["recall"] == pytest.approx(0.07, abs=0.005)


def test_the_audit_serves_as_answers(job):
    audited = answers_in(shutil.move(f"{job}/audit.csv", "audit.csv"))
    shutil.rmtree(job)
    run_again(job, decisions="audit.csv")
    assert outcomes(job, audited) == audited


def test_the_audit_is_refused_once_a_run_has_changed_the_matches(job):
    run_again(job)
    with pytest.raises(samefirm.SamefirmError, match="drawn from earlier results"):
        samefirm.evaluate(job)


def test_the_audit_of_a_link_holds_though_this_version_would_compare_other_pairs(monkeypatch):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    monkeypatch.setattr(Run, "pairs", lambda run, stage, pairs=Run.pairs: pairs(run, stage).take(slice(1, None)))
    assert samefirm.evaluate("link").figures["precision"] == 1


def test_explain_quotes_the_saved_outcome_until_the_job_is_run_again(job):
    asked = read(f"{job}/review.csv")[0]
    found = samefirm.explain(job, asked["left_id"], asked["right_id"])
    assert f"for review, with score {float(asked['score']):.4f}: {asked['reason']}." in found.verdict
    assert "lost in" not in found.verdict and "clash" not in found.verdict
    assert f"Another version of samefirm wrote {job}" in str(found) and f"samefirm rerun {job}" in str(found)
    samefirm.rerun(job)
    assert samefirm.explain(job, asked["left_id"], asked["right_id"]).notes == ()
