"""The top of the queue holds the questions whose answers teach and settle most."""

import numpy as np
import pytest

from samefirm.judge import Edges, Rule
from samefirm.match.learning import question_order
from samefirm.results.queue import Queue, ReviewBudget

BUDGET = ReviewBudget(0.2, None, 3)


def doubts(left, right, score):
    return Edges.of(np.int32(left), np.int32(right), np.float32(score), 0, False, Rule.NEW, "company")


@pytest.mark.parametrize("count", [0, 1, 2, 7, 1000])
def test_each_question_is_asked_once_and_the_nearest_to_the_threshold_first(count):
    score = np.random.default_rng(0).uniform(0.2, 0.6, count).astype(np.float32)
    order = question_order(score, 0.6)
    assert sorted(order) == list(range(count))
    assert order[:1].tolist() == np.argsort(-score)[:1].tolist()


@pytest.mark.parametrize("answered", [12, 20, 100])
def test_the_top_of_the_queue_is_spread_over_all_its_scores(answered):
    score = np.linspace(0.2, 0.6, 1000, dtype=np.float32)
    in_each_quarter, _ = np.histogram(score[question_order(score, 0.6)[:answered]], 4, (0.2, 0.6))
    assert np.abs(in_each_quarter - answered / 4).max() <= 2


def test_one_question_for_each_two_groups_comes_before_the_others():
    group = np.int32([0, 0, 0, 3, 3, 5])
    within, across, across_again, elsewhere = (0, 1), (0, 3), (4, 2), (4, 5)
    found = doubts(*zip(within, across, across_again, elsewhere, strict=True), [0.59, 0.5, 0.4, 0.3])
    asked = Queue(found, np.arange(6, dtype=np.int32), BUDGET, 0.6, [], group).asked
    pairs = list(zip(asked.left.tolist(), asked.right.tolist(), strict=True))
    assert len(pairs) == 4
    assert set(pairs[:2]) in ({across, elsewhere}, {across_again, elsewhere})
