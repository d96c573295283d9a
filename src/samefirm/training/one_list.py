"""Trains the forests that `dedupe` and the store use, on the pairs that they would compare."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Floats, Ints
from samefirm.arrays.keys import where
from samefirm.arrays.order import order_of
from samefirm.columns import Records
from samefirm.evaluation import Truth
from samefirm.match.features import MATCHER_FEATURES, PRUNER_FEATURES, affordable, pruner_features
from samefirm.match.features.added_words import blur
from samefirm.match.index import Index
from samefirm.match.matcher import Matcher, each_once
from samefirm.match.model import Forest
from samefirm.match.model.fit import TrainingPairs, fit_forest
from samefirm.match.model.trees import sigmoid
from samefirm.match.scores import Candidates
from samefirm.pipeline.run import Run

MOST_ROWS = MOST_PAIRS = 300_000
PRUNER_TREES, MATCHER_TREES, LEARNING_RATE = 40, 200, 0.2
LEAST_PROBABILITY = 0.005  # of a pair that the matcher learns from
FALSE_PAIRS_PER_TREE = 200  # More trees would learn the false pairs by heart.


def fit_one_list(run: Run, truth: Truth, draw: Floats) -> tuple[Forest, Forest]:
    """Put references and their records in one list, and fit a pruner and a matcher to its labelled pairs.

    `draw` holds a number from 0 to 1 for each reference that may be used.
    """
    rows, references, records = _sample(run, truth, draw < MOST_ROWS / (len(run.reference) + len(run.records)))
    order = order_of(rows.fingerprints())  # so that the order of the input changes no forest
    index = Index(rows.take(order), run.config)
    index.effort = run.effort
    blocked = each_once(index.search_from(np.arange(len(index), dtype=np.int32)))
    labels = _labels(truth, references, records, order[blocked.left], order[blocked.right])
    blocked, same = blocked.take(where(labels >= 0)), labels[labels >= 0] == 1

    chunks = pruner_features(index.itself.sides, *Candidates.alone(blocked))
    every = TrainingPairs.of(chunks, same, affordable(run.effort, PRUNER_FEATURES))
    threads = run.config.threads
    pruner = fit_forest(
        every.take(_spread(np.arange(len(same), dtype=np.int32))), PRUNER_TREES, threads, learning_rate=LEARNING_RATE
    )
    likely = _spread(where(sigmoid(pruner.log_odds(every.columns())) >= LEAST_PROBABILITY))
    left, right, _ = blocked.take(likely)
    matcher = Matcher(index, replace(run.model, one_list=(pruner, pruner)))
    chunks = matcher.features(index.itself, Candidates.unscored(left, right))
    examples = TrainingPairs.of(chunks, same[likely], affordable(run.effort, MATCHER_FEATURES))
    trees = int(np.clip(np.sum(~examples.same) // FALSE_PAIRS_PER_TREE, PRUNER_TREES, MATCHER_TREES))
    # Few false pairs show few of the ways to be wrong, and one wrong pair joins two whole clusters.
    examples.weight[~examples.same] = np.sqrt(MATCHER_TREES / trees)
    blur(examples.columns(), index.references.fingerprints[right])
    odds = np.full(len(left), matcher.odds_of_list(run.grain), np.float32)  # which every run adds for its own list
    return pruner, fit_forest(examples, trees, threads, odds, learning_rate=LEARNING_RATE, lambda_l2=50)


def _sample(run: Run, truth: Truth, used: NDArray[np.bool_]) -> tuple[Records, Ints, Ints]:
    """Gather these references, their records, and the records without a reference that look most like them."""
    parts = [run.index.records.take(references := where(used))]
    records = []
    for shard in run.records.shards:
        best = Candidates.among_rivals(run.scored("prune", shard)).best()
        nearest, owner = np.full(shard.size, -1, np.int32), truth.owner[shard.first : shard.first + shard.size]
        nearest[best.right] = best.left
        home = np.where(owner >= 0, owner, nearest)
        parts.append(run.normalized(shard).take(rows := where((home >= 0) & used[home])))
        records.append(rows + np.int32(shard.first))
    return Records.concat(parts), references, np.concatenate(records)


def _labels(truth: Truth, references: Ints, records: Ints, left: Ints, right: Ints) -> NDArray[np.int8]:
    """Label pairs of the sample's rows: a row stands for its reference. Two records that have none stay unknown."""
    owner = np.concatenate([references, truth.owner[records]])
    record = np.concatenate([np.full(len(references), -1), records])
    left, right = np.where(owner[left] >= 0, (left, right), (right, left))
    labels = np.where(owner[left] >= 0, owner[left] == owner[right], -1).astype(np.int8)
    open_ = where((owner[left] >= 0) & (owner[right] < 0))
    labels[open_] = truth.label(owner[left[open_]], record[right[open_]])
    return labels


def _spread(rows: Ints) -> Ints:
    return rows[:: len(rows) // MOST_PAIRS + 1]
