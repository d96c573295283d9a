"""Answers on some doubtful pairs settle others of their kind."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

import samefirm
from samefirm.api.preview import relearn
from samefirm.results.saved import need_saved
from samefirm.tables import read_table

STRICT = {"threshold": 0.95}  # so that many pairs are doubtful


@pytest.fixture(scope="module")
def files(synthetic_files):
    return synthetic_files(700, seed=8)


def is_same(line):
    """This user goes by the street alone."""
    return "same address" in line["reason"] or "same street" in line["reason"]


def answered(queue):
    """From all of the queue: at its top, a `yes` is what the scores expect already, and so teaches next to nothing.

    Each record is answered once, since `link` obeys only the first of two references for it.
    """
    lines = {line["right_id"]: line for line in queue[:: len(queue) // 60]}.values()
    return pa.Table.from_pylist([line | {"decision": "yes" if is_same(line) else "no"} for line in lines])


def test_answers_settle_other_pairs_of_their_kind_and_give_one_result_in_any_order(job, files):
    job.run(*files[:2], **STRICT)
    queue, (left, right, *_) = job.queue(), need_saved(job.out).questions
    answers = answered(queue)
    job.run(*files[:2], "obeyed", decisions=answers, learn=False, **STRICT)
    learned = job.run(*files[:2], "learned", decisions=answers, **STRICT)
    before, after = (need_saved(job.folder / name).cluster for name in ("obeyed", "learned"))
    wanted = [
        is_same(queue[at]) for at in np.flatnonzero((after[left] == after[right]) & (before[left] != before[right]))
    ]
    assert len(wanted) >= 3
    assert np.mean(wanted) > 0.8
    backwards = [table.take(np.arange(len(table))[::-1]) for table in (*map(read_table, files[:2]), answers)]
    in_pieces = {"threads": 1, "linking": {"shard_rows": 500}}
    assert job.run(*backwards[:2], "again", decisions=backwards[2], **in_pieces, **STRICT) == learned


def test_what_learning_matched_is_marked_and_explained(job, files):
    job.run(*files[:2], **STRICT)
    job.run(*files[:2], decisions=answered(job.queue()), **STRICT)
    saved = need_saved(job.out)
    marked = ["settled by learning" in reason for reason in saved.merges.reasons().to_pylist()]
    assert "Learning from the answers settled more pairs" in str(job.result)
    assert "match" in read_table(job.out / "learned.csv")["outcome"].to_pylist()
    first = saved.merges.take(np.array(marked) & saved.merges.at(saved.grain)).take(slice(1))
    rows = [f"{row['source']}:{row['id']}" for row in saved.take(np.concatenate(first[:2])).to_pylist()]
    explained = samefirm.explain(job.out, *rows)
    assert explained.adjustments["learned from the answers"] > 0
    assert "learned from the answers" in str(explained)


def test_the_page_is_told_what_a_rerun_will_settle(job, files):
    job.run(*files[:2], **STRICT)
    asked, answers = need_saved(job.out).questions, answered(job.queue())
    job.run(*files[:2], "rerun", decisions=answers, **STRICT)
    rerun = need_saved(job.out)
    _, settled = relearn(job.folder / "out", rerun.constraints)
    assert not settled[~asked.at(rerun.grain)].any()  # Questions on groups are not forecast.
    asked, settled = asked.take(asked.at(rerun.grain)), settled[asked.at(rerun.grain)]
    again = rerun.questions.take(rerun.questions.at(rerun.grain))
    assert ((settled == 1) == (rerun.cluster[asked.left] == rerun.cluster[asked.right])).all()
    still_asked = {frozenset(rerun.cluster[[left, right]]) for left, right in zip(*again[:2], strict=True)}
    is_open = [frozenset(rerun.cluster[[left, right]]) in still_asked for left, right in zip(*asked[:2], strict=True)]
    assert (settled[settled != 1] == 0).tolist() == np.array(is_open)[settled != 1].tolist()
    assert np.count_nonzero(settled) > len(answers)


@pytest.mark.parametrize("learn", [True, False])
def test_a_store_settles_open_pairs_of_the_answered_kind(files, tmp_path, learn):
    store = samefirm.Store(tmp_path / "firms.db", learn=learn, **STRICT)
    for file in files[:2]:
        store.ingest(file)
    # From all of the queue: answers on its top alone leave few pairs of their kind, and say nothing of the others.
    asked = store.pairs()[::5]
    store.decide({pair.key: is_same(vars(pair)) for pair in asked})
    store.learn()
    agreed = [pair.same == is_same(vars(pair)) for pair in store.merges(learned=True)]
    assert (len(agreed) >= 10 and np.mean(agreed) > 0.8) if learn else not agreed


def test_no_answers_teach_that_two_numbered_funds_are_one(job):
    names = [f"{start}{end}" for start in ("Tarn", "Quil", "Brin", "Oka", "Zeph") for end in ("wick", "dale", "mont")]

    def funds(side, numeral):
        addresses = [f"{number + 10} {name} Road, Leeds" for number, name in enumerate(names[::-1])]
        ids, funds = [f"{side}{at}" for at in range(15)], [f"{name} Fund {numeral} LP" for name in names]
        return pa.table({"id": ids, "name": funds, "address": addresses})

    said = [{"left_id": f"a{at}", "right_id": f"b{at}", "decision": "no" if at < 2 else "yes"} for at in range(14)]
    matched = job.run(funds("a", "II"), funds("b", "III"), decisions=pa.Table.from_pylist(said))
    assert matched == {(f"a{at}", f"b{at}") for at in range(2, 14)}


def test_learning_needs_no_lightgbm():
    script = "import sys, samefirm.api.preview; sys.exit('lightgbm' in sys.modules or 'sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
