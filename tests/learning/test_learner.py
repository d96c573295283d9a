"""The learner alone, on pairs whose truth depends on a feature that the matcher ignores."""

import numpy as np
import pytest

from samefirm.match.learning import learn

PAIRS = 3000


@pytest.fixture(params=range(3))
def pairs(request):
    random = np.random.default_rng(request.param)
    features = {f"noise {number}": random.lognormal(0, number, PAIRS).astype(np.float32) for number in range(6)}
    features["same_manager"] = random.choice(np.float32([-1, 1]), PAIRS)
    log_odds = random.normal(0, 3, PAIRS).astype(np.float32)
    return features, log_odds, log_odds + 2.5 * features["same_manager"] > 0


def learned_from(pairs, rows, same=None):
    features, log_odds, true = pairs
    answered = {name: values[rows] for name, values in features.items()}
    learned = learn(answered, log_odds[rows], true[rows] if same is None else same, 0.5)
    return log_odds + learned.shift(features, log_odds) if learned else log_odds


def errors(pairs, log_odds):
    return np.count_nonzero((log_odds > 0) != pairs[2])


def doubtful(pairs, count):
    return np.flatnonzero(np.abs(pairs[1]) < 2)[:count]


@pytest.mark.parametrize("wrong", [0, 5])
def test_answers_mend_the_pairs_that_nobody_saw_even_if_a_few_are_wrong(pairs, wrong):
    rows = doubtful(pairs, 100)
    after = learned_from(pairs, rows, pairs[2][rows] ^ (np.arange(100) < wrong))
    assert errors(pairs, after) < 0.4 * errors(pairs, pairs[1])


def test_the_order_of_the_answers_changes_nothing(pairs):
    rows = doubtful(pairs, 700)
    assert (learned_from(pairs, rows) == learned_from(pairs, rows[::-1])).all()


def test_nothing_is_learned_from_a_few_answers_or_from_one_kind(pairs):
    rows = doubtful(pairs, 100)
    for some in (rows[:9], rows[pairs[2][rows]], rows[~pairs[2][rows]]):
        assert (learned_from(pairs, some) == pairs[1]).all()


def test_splitting_matches_that_look_like_any_other_does_not_undo_the_others(pairs):
    log_odds = pairs[1]
    asked, split = np.flatnonzero((log_odds < 0) & (log_odds > -2))[:20], np.flatnonzero(log_odds > 3)[:30]
    after = learned_from(pairs, np.append(asked, split), np.append(pairs[2][asked], np.zeros(30, bool)))
    assert (after[log_odds > 3] > 0).mean() > 0.97


def test_answers_on_identical_pairs_may_contradict_each_other():
    alike = np.zeros(12, np.float32)
    learned = learn({"name": alike}, alike, np.arange(12) < 6, 0.7)
    assert learned.shift({"name": alike}, alike) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("same", [2, 15, 28])
def test_thirty_picked_answers_settle_only_pairs_near_the_threshold(pairs, same):
    _, log_odds, true = pairs
    missed, others = np.flatnonzero(true & (log_odds < -1))[:same], np.flatnonzero(~true)[: 30 - same]
    assert 0 < np.abs(learned_from(pairs, np.append(missed, others)) - log_odds).max() < 0.65


@pytest.mark.parametrize(("same", "different", "most"), [(28, 2, 0.33), (15, 15, 0.65), (2, 98, 2.01)])
def test_few_or_lopsided_answers_move_no_pair_far(pairs, same, different, most):
    rows = doubtful(pairs, same + different)
    after = learned_from(pairs, rows, np.arange(len(rows)) < same)
    assert 0 < np.abs(after - pairs[1]).max() <= most


def test_missed_matches_that_somebody_searched_for_do_not_merge_all_unlikely_pairs(pairs):
    log_odds = pairs[1]
    near, found = np.argsort(np.abs(log_odds))[:60], np.flatnonzero((log_odds < -3) & (log_odds > -6))[:30]
    rows, same = np.append(near, found), np.append(np.arange(60) % 2 == 0, np.ones(30, bool))
    assert (learned_from(pairs, rows, same)[log_odds < -3] > 0).mean() < 0.02
