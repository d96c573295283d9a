"""A folder's log knows which answer came later, whichever file each was given in."""

import json
import shutil
from pathlib import Path

import pyarrow as pa
import pytest

import samefirm
from samefirm import SamefirmError
from samefirm.config import Config
from samefirm.page.folder import Folder
from samefirm.tables import write_table
from samefirm.workspace import OutputFolder

BRINDLE, TORVEXA = ["007", "7"], ["10", "8"]
LOG = Path("out/.samefirm/answers.jsonl")


@pytest.fixture
def dedupe(websites, merged):
    write_table("sites.csv", pa.Table.from_pylist(websites))
    return lambda out="out", **options: merged(samefirm.dedupe("sites.csv", out=out, learn=False, **options))


def by_hand(*lines, name="answers.csv"):
    Path(name).write_text("\n".join(["left_id,right_id,decision", *lines]) + "\n")
    return name


def on_the_page(same):
    """Answer the pair of the first two rows."""
    page = Folder(Path("out"), Config())
    page.save(page.pairs(["0-1"]), same)


def shown_on_the_page():
    return Folder(Path("out"), Config()).pairs(["0-1"])[0].same


@pytest.fixture
def overruled(dedupe):
    """The page said same, and a later file says different."""
    dedupe()
    on_the_page(True)
    assert dedupe() == [BRINDLE, TORVEXA]
    assert dedupe(decisions=by_hand("007,7,different")) == [TORVEXA]


def test_the_page_shows_the_answer_that_the_run_obeyed(overruled):
    assert shown_on_the_page() is False


def test_another_folder_inherits_the_answer_that_the_run_obeyed(overruled, dedupe):
    assert dedupe("second", decisions="out") == dedupe("second") == [TORVEXA]


def test_an_answer_that_is_given_again_overrules_the_file_that_overruled_it(overruled, dedupe):
    on_the_page(True)
    assert dedupe() == dedupe(decisions="answers.csv") == [BRINDLE, TORVEXA]


def test_a_new_line_in_a_file_does_not_renew_its_old_lines(dedupe):
    dedupe(decisions=by_hand("007,7,same"))
    on_the_page(False)
    assert dedupe() == [TORVEXA]
    assert dedupe(decisions=by_hand("007,7,same", "8,10,different")) == []


def test_a_pair_that_was_taken_back_on_the_page_can_be_answered_in_the_queue(dedupe, answer):
    dedupe(decisions=by_hand("007,7,different"))
    on_the_page(None)
    dedupe()
    answer({"7": "same"})
    assert dedupe() == dedupe() == [BRINDLE, TORVEXA]


def test_an_unanswered_queue_given_under_the_old_name_takes_nothing_back(dedupe, answer):
    dedupe()
    dedupe(decisions=answer({"7": "same"}, to="returned.csv"))
    assert dedupe(decisions=shutil.copy("out/review.csv", "returned.csv")) == [BRINDLE, TORVEXA]


def test_a_file_of_ids_that_is_overwritten_takes_its_answers_back_and_says_how_to_keep_them(dedupe):
    assert dedupe(decisions=by_hand("007,7,same")) == [BRINDLE, TORVEXA]
    result = samefirm.rerun("out", decisions=by_hand("8,10,different"))
    assert result.decisions == 1
    assert "has lost 1 answer, now taken back. To keep earlier answers" in " ".join(str(result).split())


def test_blanking_the_only_answer_of_a_returned_queue_takes_it_back(dedupe, answer):
    dedupe()
    assert dedupe(decisions=answer({"7": "same"}, to="returned.csv")) == [BRINDLE, TORVEXA]
    Path("returned.csv").write_bytes(Path("returned.csv").read_bytes().replace(b";same\r", b";\r"))
    assert dedupe() == [TORVEXA]


def test_removing_the_later_answer_brings_back_the_earlier(dedupe):
    dedupe(decisions=by_hand("007,7,different", name="first.csv"))
    assert dedupe(decisions=by_hand("007,7,same")) == dedupe() == [BRINDLE, TORVEXA]
    by_hand()
    assert (dedupe(), shown_on_the_page()) == ([TORVEXA], False)


def test_a_verdict_that_is_changed_in_the_copy_stays_changed(dedupe):
    dedupe(decisions=by_hand("007,7,same"))
    copy = Path("out/inherited.csv")
    copy.write_bytes(copy.read_bytes().replace(b",same,", b",different,"))
    assert dedupe() == dedupe() == dedupe(decisions="answers.csv") == [TORVEXA]


def test_the_log_only_grows_and_holds_no_cells(dedupe):
    Path("answers.csv").write_text("left_id,right_id,decision,answered_by\n007,7,same,Ana\n")
    dedupe(decisions="answers.csv")
    before = LOG.read_text()
    dedupe()
    assert LOG.read_text() == before and "brindle" not in before
    by_hand()
    dedupe()
    header, given, taken_back = map(json.loads, LOG.read_text().splitlines())
    assert LOG.read_text().startswith(before) and header == {"version": 1}
    assert (given["by"], given["decision"], Path(given["origin"]).name) == ("Ana", "same", "answers.csv")
    assert (taken_back["entry"], bool(given["line"]), taken_back["line"]) == (given["entry"], True, "")


def test_the_log_and_the_copy_are_as_private_as_the_list(dedupe):
    Path("sites.csv").chmod(0o600)
    dedupe(decisions=by_hand("007,7,same"))
    assert [path.stat().st_mode & 0o077 for path in (LOG, Path("out/inherited.csv"))] == [0, 0]


@pytest.mark.parametrize(("text", "message"), [('{"version": 2}', "newer samefirm"), ("", "damaged"), ("{", "damaged")])
def test_a_log_that_cannot_be_read_is_refused_and_the_files_still_hold_the_answers(dedupe, text, message):
    dedupe(decisions=by_hand("007,7,same"))
    LOG.write_text(text)
    with pytest.raises(SamefirmError, match=message):
        dedupe()
    LOG.unlink()
    assert dedupe() == [BRINDLE, TORVEXA]


@pytest.fixture
def folder_of_0_2(dedupe):
    """As samefirm 0.2 left it: answers.csv overruled the first line of decisions.csv, and lost to the second."""
    dedupe()
    origin = Path(by_hand("007,7,different", "8,9,same", "8,10,different")).resolve()
    Path("out/decisions.csv").write_text(
        "left_source,right_source,left_id,right_id,decision\nsites,sites,007,7,same\nsites,sites,8,10,same\n"
    )
    Path("out/inherited.csv").write_text(
        "pair,left_source,left_id,right_source,right_id,decision,grain,format,left_website,right_website,from\n"
        f"p57683jk2hkj650v9abm0,sites,007,sites,7,different,company,2,brindle.com,brindle.de,{origin}\n"
        f"pf570qjt8ybhza1shy9gf,sites,8,sites,9,same,company,2,torvexa.com,torvxea.com,{origin}\n"
    )
    OutputFolder("out").adopt(["inherited.csv"])
    noted = {"origins": {str(origin): "2c434943a4ea349eddb0"}, "overruled": ["9e0ad4c23865ad060e7a"]}
    manifest = Path("out/.samefirm/manifest.json")
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"answers": noted}))


@pytest.mark.parametrize("decisions", [None, "answers.csv"])
def test_a_folder_of_0_2_keeps_the_order_of_its_answers_and_follows_their_origin(folder_of_0_2, dedupe, decisions):
    assert dedupe(decisions=decisions) == dedupe(decisions="answers.csv") == [["10", "8", "9"]]
    by_hand("8,9,same", "8,10,different")
    assert dedupe() == [BRINDLE, ["10", "8", "9"]]


def test_an_answer_that_left_its_origin_before_the_upgrade_is_taken_back(folder_of_0_2, dedupe):
    by_hand("007,7,different")
    assert dedupe() == [TORVEXA]
