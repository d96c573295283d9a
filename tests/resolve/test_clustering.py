"""The fast paths against plain versions, on random input."""

import random
from itertools import combinations

import numpy as np
import pyarrow as pa
import pytest
from rapidfuzz.distance import OSA

from samefirm.arrays.keys import Keys
from samefirm.judge import Edges, Rule
from samefirm.judge.vetoes import Veto
from samefirm.resolve.clusters import Agreement, Clusters
from samefirm.resolve.rings import Means, Rings, one_by_one
from samefirm.resolve.similar_domains import deletion_keys


def plain_clusters(rows, pairs, marks=None):
    """Take the pairs in order. Two clusters clash if both have marks and none is common."""
    clusters, used = [{row} for row in range(rows)], []
    for pair in pairs:
        ours, theirs = (next(cluster for cluster in clusters if row in cluster) for row in pair)
        first, second = ({mark for row in side for mark in (marks or {}).get(row, ())} for side in (ours, theirs))
        if ours is not theirs and (not first or not second or first & second):
            clusters.remove(theirs)
            ours |= theirs
            used.append(pair)
    return sorted(map(sorted, clusters)), used


def grouped(labels):
    return sorted(np.flatnonzero(labels == label).tolist() for label in set(labels.tolist()))


@pytest.mark.parametrize("seed", range(60))
def test_guarded_joining_agrees_with_a_plain_version(seed):
    rng = random.Random(seed)
    rows = rng.randint(2, 80)
    pairs = [tuple(rng.sample(range(rows), 2)) for _ in range(rng.randint(1, 2 * rows))]
    marks = {
        row: rng.sample(range(1, 6), rng.randint(1, 2)) for row in rng.sample(range(rows), rng.randint(0, rows // 2))
    }
    flat = np.array([(row, mark**9) for row, own in marks.items() for mark in own], np.int64).reshape(-1, 2)
    veto = Veto.of(Rule.TWO_WEBSITES, Keys(flat[:, 0].astype(np.int32), flat[:, 1].astype(np.uint64)), rows)
    clusters = Clusters(np.arange(rows))
    for part in np.array_split(np.array(pairs, np.int32), 3):
        clusters.join(Edges.of(*part.T, 1, 0, True, Rule.DOMAIN, "company"), [veto], ties=False)
    merges = Edges.concat(clusters.merges)
    used = list(zip(merges.left.tolist(), merges.right.tolist(), strict=True))
    assert (grouped(clusters.labels), used) == plain_clusters(rows, pairs, marks)


@pytest.mark.parametrize("seed", range(60))
def test_joining_by_mean_scores_agrees_with_a_plain_version(seed):
    rng = random.Random(seed)
    rows = rng.randint(2, 40)
    scored = [(*rng.sample(range(rows), 2), rng.randint(-4, 3)) for _ in range(3 * rows)]
    pairs = [rng.sample(range(rows), 2) for _ in range(2 * rows)]
    cluster, allowed = list(range(rows)), []
    for first, second in pairs:
        both = {cluster[first], cluster[second]}
        between = sum(surplus for left, right, surplus in scored if {cluster[left], cluster[right]} == both)
        allowed.append(len(both) == 1 or between >= 0)
        if allowed[-1]:
            cluster = [min(both) if own in both else own for own in cluster]
    left, right, surplus = np.array(scored, np.int32).T
    guard = Rings.of(rows, means=Means.of(rows, left, right, surplus.astype(np.float32)))
    assert one_by_one(*np.array(pairs, np.int32).T.copy(), guard, None).allowed.tolist() == allowed


def random_case(rng):
    choices = {
        "name": ["Okapi", "Okapi Tools", "Okapi Plant 2", "Brindle", "Precision Machine", ""],
        "address": ["12 Mill Road", "9 Dock Street", "", ""],
        "region": ["OH", "TX", "", ""],
        "website": ["okapi.com", "okapi.de", "brindle.com", "", "", ""],
        "registration": ["314455667", "527788990", "", "", "", ""],
    }
    rows = [{role: rng.choice(values) for role, values in choices.items()} for _ in range(rng.randint(4, 25))]
    rows = [row | {"id": f"r{at}", "country": "US"} for at, row in enumerate(rows)]
    distinct = list({str({**row, "id": ""}): at for at, row in enumerate(rows)}.values())
    scores = {pair: rng.choice([0.3, 0.8, 0.95]) for pair in combinations(distinct, 2) if rng.random() < 0.3}
    return rows, scores, [tuple(rng.sample(range(len(rows)), 2)) for _ in range(rng.randint(0, 3))]


@pytest.mark.parametrize("seed", range(40))
def test_the_ladder_keeps_its_promises_on_random_lists(ladder, seed):
    rows, scores, different = random_case(random.Random(seed))
    found = ladder(rows, scores, different=different)
    company, merges = found.resolution.company, found.resolution.merges
    assert all(company[left] != company[right] for left, right in different)
    assert all(len({rows[row]["registration"] for row in own} - {""}) <= 1 for own in found.companies)
    for own in found.companies:
        if len({rows[row]["website"] for row in own} - {""}) > 1:
            assert any(rows[row]["registration"] or rows[row]["address"] for row in own)
    assert all(len({company[row] for row in own}) == 1 for own in found.sites)
    assert len(found.rules) + len(found.companies) == len(rows)
    pairs = np.column_stack([merges.left, merges.right])
    assert plain_clusters(len(rows), pairs[merges.at("company")].tolist())[0] == found.companies
    assert plain_clusters(len(rows), pairs[merges.at("site")].tolist())[0] == found.sites
    questions = [frozenset(company[list(pair)]) for pair in found.questions]
    assert len(set(questions)) == len(questions)
    assert all(len(question) == 2 for question in questions)


@pytest.mark.parametrize("seed", range(25))
def test_row_order_changes_nothing(ladder, seed):
    rng = random.Random(seed)
    rows, scores, different = random_case(rng)
    order = rng.sample(range(len(rows)), len(rows))
    found = ladder(rows, scores, different=different)
    moved = {(order.index(left), order.index(right)): score for (left, right), score in scores.items()}
    again = ladder([rows[row] for row in order], moved, different=[tuple(map(order.index, pair)) for pair in different])
    for grain in ("companies", "sites"):
        assert sorted(sorted(order[row] for row in own) for own in getattr(again, grain)) == getattr(found, grain)
    assert {
        tuple(sorted(order[row] for row in pair)): reason for pair, reason in again.questions.items()
    } == found.questions
    assert again.resolution.rule.tolist() == found.resolution.rule[order].tolist()


def test_labels_one_edit_apart_share_a_deletion_key():
    rng = random.Random(0)
    labels = list({"".join(rng.choices("abc", k=rng.randint(4, 6))) for _ in range(300)})
    keys = [set() for _ in labels]
    for row, key in zip(*deletion_keys(pa.array(labels)), strict=True):
        keys[row].add(key)
    for first, second in combinations(range(len(labels)), 2):
        edits = OSA.distance(labels[first], labels[second])
        assert edits == 2 or bool(keys[first] & keys[second]) == (edits == 1)


@pytest.mark.parametrize(("sparing", "count"), [(False, 1), (True, 2)])
def test_a_small_sample_joins_two_large_clusters_only_if_several_pairs_speak_for_it(sparing, count):
    left, right = np.array([(row, row + 1) for row in (*range(7), *range(8, 15), 7)], np.int32).T.copy()
    edges, clusters = Edges.of(left, right, 0.9, 0, True, Rule.NAME, "group"), Clusters(np.arange(16))
    content, at_random = np.zeros(16, np.uint64), 1 if sparing else 4
    agreement = Agreement(lambda ours, _: np.full(len(ours), 0.3, np.float32), sparing, content, at_random, 16, 1)
    clusters.join(edges.take(clusters.cohesive(edges, [], agreement, False).allowed), [])
    assert len(set(clusters.labels)) == count
