from itertools import combinations
from statistics import mean

import numpy as np
import pytest

from samefirm.evaluation import cluster_curve, reachable, score_clusters, strays

ROWS = 40


def plain_scores(true, found):
    rows = [row for row in range(ROWS) if true[row] >= 0]
    entity = {row: {other for other in rows if true[other] == true[row]} for row in rows}
    cluster = {row: {other for other in rows if found[other] == found[row]} for row in rows}
    wanted = {(a, b) for a, b in combinations(rows, 2) if b in entity[a]}
    given = {(a, b) for a, b in combinations(rows, 2) if b in cluster[a]}
    return {
        "bcubed_precision": mean(len(entity[row] & cluster[row]) / len(cluster[row]) for row in rows),
        "bcubed_recall": mean(len(entity[row] & cluster[row]) / len(entity[row]) for row in rows),
        "pair_precision": len(wanted & given) / len(given) if given else 1,
        "pair_recall": len(wanted & given) / len(wanted),
        "fused_entities": len({true[row] for row in rows if cluster[row] - entity[row]}),
        "split_entities": len({true[row] for row in rows if entity[row] - cluster[row]}),
    }


def plain_components(pairs):
    found = list(range(ROWS))
    for left, right in pairs:
        found = [found[left] if cluster == found[right] else cluster for cluster in found]
    return found


@pytest.mark.parametrize("seed", range(10))
def test_cluster_scores_agree_with_plain_sets(seed):
    random = np.random.default_rng(seed)
    true, found = random.integers(-1, 8, ROWS), random.integers(0, 5 + 10 * seed, ROWS)
    figures, expected = score_clusters(true, found), plain_scores(true, found)
    assert {name: getattr(figures, name) for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(10))
def test_blocking_recall_and_curve_follow_chains_of_pairs(seed):
    random = np.random.default_rng(seed)
    true, pairs, score = random.integers(-1, 4, ROWS), random.integers(0, ROWS, (60, 2)), random.random(60)

    within_reach = plain_components((a, b) for a, b in pairs if true[a] == true[b])
    recall = score_clusters(true, reachable(true, *pairs.T)).pair_recall
    assert recall == pytest.approx(plain_scores(true, within_reach)["pair_recall"])

    curve = cluster_curve(true, *pairs.T, score)
    for step in (0, 24, 40, 48):
        expected = plain_scores(true, plain_components(pairs[score >= curve.threshold[step]]))
        assert curve.precision[step] == pytest.approx(expected["bcubed_precision"])
        assert curve.recall[step] == pytest.approx(expected["bcubed_recall"])


def test_each_minority_in_a_group_is_paired_with_the_majority():
    majority, minority = strays(np.array([0, 0, 0, 0, 1, 1]), np.array([4, 5, 5, 6, 4, 4]))
    assert (majority.tolist(), minority.tolist()) == ([1, 1], [0, 3])
