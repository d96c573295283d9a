from dataclasses import replace

import pytest

import samefirm
from samefirm import SamefirmError
from samefirm.match.model import load_model


def test_a_match_is_traced_from_the_words_to_the_features(here, command_line, lines):
    samefirm.link("ours.csv", "theirs.csv", "out")
    status, text, _ = command_line("explain", "out", "A", "1")
    assert status == 0
    assert text.startswith(f"Match, with score {float(lines('out/links.csv')[0]['score']):.4f}")
    assert "Record: 1 | BRINDLE MFG INC" in text
    found = samefirm.explain("out", "A", 1)
    assert [side["name"] for side in found.normalized] == ["brindle manufacturing"] * 2
    assert found.shared_keys["phone"] == 1
    assert found.contributions["phone"] > 0


@pytest.mark.parametrize(
    ("changes", "pair", "stage", "words"),
    [
        ({}, "A4", "block", "they share no key"),
        ({}, "A2", "block", "The record matched B"),
        ({"pruning_cutoff": 1.0}, "C3", "prune", "below the cut-off 1"),
        ({"threshold": 1.0, "calibration": (0.1, 0.0)}, "A1", "match", "goes to review"),
        ({}, "C3", "assign", "another reference fits equally well"),
    ],
)
def test_the_stage_that_lost_a_pair_is_named(here, changes, pair, stage, words):
    samefirm.link("ours.csv", "theirs.csv", "out", model=replace(load_model(), **changes), linking={"shard_rows": 2})
    found = samefirm.explain("out", *pair)
    assert found.lost_at == stage
    assert words in found.verdict


def test_a_persons_decision_is_not_passed_off_as_the_matchers(here):
    (here / "decided.csv").write_text("reference_id,record_id,decision\nA,1,different\nB,4,same\n")
    samefirm.link("ours.csv", "theirs.csv", "out", decisions="decided.csv")
    assert "a decision" in samefirm.explain("out", "A", "1").verdict
    assert samefirm.explain("out", "B", "4").verdict == "Match, decided by a person."


def test_explanations_agree_with_the_links_of_a_run_in_many_shards(lists, tmp_path):
    links = samefirm.link(*lists[:2], tmp_path, linking={"shard_rows": 200}).links().sort_by("score").to_pylist()
    for link in links[:40:8] + links[40::200]:
        found = samefirm.explain(tmp_path, link["reference_id"], link["record_id"])
        assert (found.lost_at is None) == (link["decision"] == "match")
        assert link["reason"].endswith(found.reason)
        assert f"{link['score']:.4f}" in found.verdict.partition("The matcher's own")[0]


def test_a_score_that_a_rule_or_rivals_changed_is_given_beside_the_matchers_own(here):
    (here / "ours.csv").write_text(
        "id,name,address,city,IBAN\nA,Quillfeather Bakery,4 Orchard Way,Salem,DE89370400440532013000\n"
        "B,Tarnwick Joinery,145 Mill Lane,Albany,\nC,Tarnwick Roofing,145 Mill Lane,Albany,\n"
    )
    (here / "theirs.csv").write_text(
        "id,name,address,city,IBAN\n1,Okapi Freight,4 Orchard Way,Salem,DE89370400440532013000\n"
        "2,Tarnwick,145 Mill Lane,Albany,\n"
    )
    links = samefirm.link("ours.csv", "theirs.csv", "out", grain="company").links().to_pylist()
    scores = {(link["reference_id"], link["record_id"]): link["score"] for link in links}
    for pair, cause in {("A", "1"): "the rule shared_account", ("B", "2"): "rival references"}.items():
        final, _, own = samefirm.explain("out", *pair).verdict.partition("The matcher's own score")
        assert f"{scores[pair]:.4f}" in final and f"{cause} changed" in own


def test_an_unknown_or_ambiguous_id_is_refused(here):
    with pytest.raises(SamefirmError, match="holds no finished run"):
        samefirm.explain("out", "A", "1")
    samefirm.link("ours.csv", {"erp": "theirs.csv", "crm": "theirs.csv"}, "out")
    with pytest.raises(SamefirmError, match="no reference with the id Z"):
        samefirm.explain("out", "Z", "1")
    with pytest.raises(SamefirmError, match="ambiguous, since it is in erp and crm"):
        samefirm.explain("out", "A", "1")
    assert samefirm.explain("out", "A", "1", source="crm").lost_at is None


ROWS = """id,name,address,city,region,country,EIN
1,Torvexa Plastics Inc,12 Mill Road,Dayton,OH,US,31-4728190
2,TVX Holdings,9 Dock Street,Toledo,OH,US,31-4728190
3,TVX Holdings LLC,9 Dock St,Toledo,OH,US,
4,Tarnwick Fund II,1 Quarry Plaza,Boston,MA,US,
5,Tarnwick Fund III,1 Quarry Plaza,Boston,MA,US,
"""


@pytest.mark.parametrize("job", ["dedupe", "store"])
def test_any_two_rows_are_explained_after_any_job(here, command_line, job):
    (here / "erp.csv").write_text(ROWS)
    samefirm.dedupe("erp.csv", out="out") if job == "dedupe" else samefirm.Store("out").ingest("erp.csv")
    status, text, _ = command_line("explain", "out", "erp:1", "3")
    assert (status, text.splitlines()[0]) == (0, "One company.")
    assert "registration" in text.splitlines()[1]
    assert samefirm.explain("out", "1", "3", grain="site").verdict.startswith("Not one site.")
    assert "names differ in a number or letter" in samefirm.explain("out", "4", "5").reason


def test_two_records_of_a_link_are_explained_though_the_run_did_not_ask(here):
    samefirm.link("ours.csv", "theirs.csv", "out")
    assert samefirm.explain("out", "theirs:1", "theirs:2").verdict.startswith("Not one site.")
    assert "would be one company" in samefirm.explain("out", "A", "1", grain="company").verdict
