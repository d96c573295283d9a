from statistics import mean

import numpy as np
import pytest

from samefirm.evaluation import Truth, recall_of, score_links, threshold_curve

REFERENCES, RECORDS = 12, 20


def columns(pairs):
    return np.array(list(pairs), np.int32).reshape(-1, 2).T


def some_pairs(random, count):
    return list({(int(random.integers(REFERENCES)), int(random.integers(RECORDS))) for _ in range(count)})


def plain_scores(labels, partial, found, among):
    judged = {r for r in range(REFERENCES) if among[r] and (not partial or any(r == pair[0] for pair in labels))}
    true = {pair for pair, same in labels.items() if same and pair[0] in judged}
    found = {pair for pair in found if pair[0] in judged and (pair in labels or not partial)}
    each, empty = [], []
    for reference in judged:
        wanted, given = ({pair for pair in pairs if pair[0] == reference} for pairs in (true, found))
        each.append(1.25 * len(wanted & given) / (0.25 * len(wanted) + len(given)) if wanted or given else 1)
        if not wanted:
            empty.append(not given)
    return {
        "macro_f05": mean(each or [1]),
        "precision": len(true & found) / len(found) if found else 1,
        "recall": len(true & found) / len(true) if true else 1,
        "left_empty": mean(empty or [1]),
    }


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize("seed", range(15))
def test_scores_and_curve_agree_with_plain_sets(seed, partial):
    random = np.random.default_rng(seed)
    labels = {pair: not partial or random.random() < 0.6 for pair in some_pairs(random, 2 * seed)}
    same = np.array(list(labels.values()), bool) if partial else None
    truth = Truth.from_pairs(*columns(labels), same, references=REFERENCES, records=RECORDS)
    found = list({pair for pair in labels if random.random() < 0.7} | set(some_pairs(random, seed)))
    score = (random.integers(0, 21, len(found)) / 20).astype(np.float32)
    among = random.random(REFERENCES) < 0.8

    figures = score_links(truth, *columns(found), among)
    expected = plain_scores(labels, partial, found, among)
    assert {name: getattr(figures, name) for name in expected} == pytest.approx(expected)
    assert recall_of(truth, *columns(found), among) == pytest.approx(expected["recall"])

    curve = threshold_curve(truth, *columns(found), score, among)
    for step in (0, 9, 59, 60, 139, 198):
        kept = [pair for pair, passes in zip(found, score >= float(curve.threshold[step]), strict=True) if passes]
        expected = plain_scores(labels, partial, kept, among)
        for name in ("macro_f05", "precision", "recall"):
            assert getattr(curve, name)[step] == pytest.approx(expected[name])


def test_a_record_may_be_true_for_two_references_and_a_label_may_repeat():
    truth = Truth.from_pairs(*columns([(0, 0), (1, 0), (0, 0)]), None, references=3, records=1)
    assert truth.label(*columns([(0, 0), (1, 0), (2, 0)])).tolist() == [1, 1, 0]
    assert recall_of(truth, *columns([(1, 0)])) == 0.5


def test_a_pair_without_a_partial_label_is_unknown():
    truth = Truth.from_pairs(*columns([(0, 0), (1, 1)]), np.array([True, False]), references=2, records=2)
    assert truth.label(*columns([(0, 0), (1, 1), (0, 1)])).tolist() == [1, 0, -1]


def test_the_best_threshold_lies_midway_between_false_and_true_scores():
    truth = Truth.from_pairs(*columns([(0, 0)]), None, references=2, records=2)
    curve = threshold_curve(truth, *columns([(0, 0), (1, 1)]), np.array([0.9, 0.3], np.float32))
    assert curve.best() == pytest.approx(0.6, abs=0.01)
