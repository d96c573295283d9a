"""Trains a new pruner and matcher on a run's labels."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Floats, Hashes
from samefirm.arrays.order import distinct
from samefirm.arrays.pairs import Pairs
from samefirm.columns import Records
from samefirm.evaluation import Truth
from samefirm.evaluation.link_results import Outcome
from samefirm.judge import holds
from samefirm.judge.rules import IDENTIFIERS
from samefirm.match.blocking import Key
from samefirm.match.features import MATCHER_FEATURES, PRUNER_FEATURES, affordable, pruner_features
from samefirm.match.features.added_words import blur
from samefirm.match.model import Forest, Model
from samefirm.match.model.fit import TrainingPairs, fit_calibration, fit_forest
from samefirm.match.model.trees import sigmoid
from samefirm.match.rivals import score_rivals, shortlist
from samefirm.match.scores import Candidates, log_odds_of
from samefirm.pipeline.run import Run, engine_version, forget_table
from samefirm.pipeline.shards import Shard
from samefirm.pipeline.stage_files import fingerprint, saved
from samefirm.pipeline.stages import Runner
from samefirm.tables import atomic
from samefirm.tables.text import hash_text
from samefirm.training.one_list import fit_one_list
from samefirm.training.spellings import learn_spellings
from samefirm.training.validation import CHECK, FIT, TUNE, Validation

HELD_OUT_SHARE, MOST_HELD_OUT = 0.1, 60_000  # references in each of the two folds
LEARNING_RATE, FAST_RATE = 0.18, 0.3
PRUNER_TREES, PRUNER_RECORDS = 50, 300_000
MATCHER_TREES, MATCHER_RECORDS = 280, 8_000_000
LEAST_PROBABILITY = 1e-4  # of a pair that the matcher learns from
# Easy pairs teach little. With plenty of true pairs, a quick pilot model finds the easy ones, and a pair's chance to be
# used grows with the pilot's error on it.
PLENTY = 100_000
PILOT_TREES, PILOT_RECORDS = 50, 150_000
CHANCE_PER_ERROR, LEAST_CHANCE = 10, 0.03
# Plenty of hard pairs pay for more trees. Each sees half of the features, which holds up better on unlike lists.
PAIRS_PER_TREE, MOST_TREES = 2500, 520
WITH_PLENTY = {"learning_rate": FAST_RATE, "feature_fraction": 0.5, "monotone_constraints_method": "intermediate"}
KEY_SAMPLE = 4000


class Trainer:
    """Every step saves its work under a fingerprint of the run and the labels, so training resumes too."""

    def __init__(self, runner: Runner, run: Run, truth: Truth) -> None:
        self.runner, self.run, self.truth = runner, run, truth
        self.folders: set[str] = set()
        draw = _uniform(hash_text(run.reference.column("id")))
        held_out = min(HELD_OUT_SHARE, MOST_HELD_OUT / np.count_nonzero(truth.judged()))
        self.fold = np.select([draw > 1 - held_out, draw > 1 - 2 * held_out], [CHECK, TUNE], FIT).astype(np.int8)
        self.draw = np.where(self.fold == FIT, draw, np.inf).astype(np.float32)
        digests = [sha256(array.data).hexdigest() for array in (truth.owner, truth.refused, self.fold)]
        self.labels = fingerprint("labels", truth.partial, digests)

    def train(self) -> tuple[Run, Validation]:
        reference, record = self.truth.pairs()
        fitted = self.fold[reference] == FIT
        self._change(
            grains=(self.run.grain,),
            wider={},
            other_thresholds={},
            calibration=(1.0, 0.0),
            user_threshold=None,
        )
        with self.runner.progress.stage("learn spellings"):
            self._change(
                spellings=learn_spellings(self.run.reference, self.run.records, reference[fitted], record[fitted])
            )
        self.runner.complete("normalize", self.run)
        self.runner.complete("block", self.run)
        with self.runner.progress.stage("weigh key types"):
            (key_recall,) = saved(self._folder("keys", "block") / "recall.npy", lambda: [self._key_recall()])
        forget_table()
        self._change(pruner=self._fit("pruner", "block", _pruner_examples, PRUNER_RECORDS, PRUNER_TREES))
        self.runner.complete("prune", self.run)
        examples, settings = _matcher_examples, dict[str, Any]()
        if len(record) > PLENTY:
            pilot = self._fit("pilot", "prune", examples, PILOT_RECORDS, PILOT_TREES, learning_rate=FAST_RATE)
            examples, settings = partial(_matcher_examples, pilot=pilot), WITH_PLENTY | {"most_trees": MOST_TREES}
        self._change(matcher=self._fit("matcher", "prune", examples, MATCHER_RECORDS, MATCHER_TREES, **settings))
        self._change(one_list=self._fit_one_list())
        validation = self._validate(key_recall)
        reference, record, score = validation.winners(replace(self.run.model, pruning_cutoff=0.0))
        labels = validation.truth.label(reference, record)
        usable = (labels >= 0) & (validation.fold[reference] == TUNE)
        if 0 < labels[usable].mean() < 1:
            self._change(calibration=fit_calibration(log_odds_of(score[usable]), labels[usable] == 1))
        return self.run, validation

    def outcome(self, validation: Validation, model: Model) -> Outcome:
        """What the tuned model does to the check fold."""
        records, scores = self._held_out_records, validation.scores(model)
        blocked = Pairs(validation.reference, records[validation.record], validation.probability)
        return Outcome.in_training(blocked, scores._replace(right=records[scores.right]), model, self.fold == CHECK)

    def _change(self, **changes: Any) -> None:
        self.run = replace(self.run, model=replace(self.run.model, **changes))

    def _folder(self, name: str, after: str) -> Path:
        inputs = [self.run.folders[after, part.name] for part in self.run.records.parts]
        folder = fingerprint(name, self.labels, inputs, engine_version(), self.run.config.pruning.per_reference)
        self.folders.add(folder)
        return self.run.work / folder

    def _fit(
        self,
        name: str,
        after: str,
        examples_of: Callable[..., TrainingPairs],
        records: int,
        trees: int,
        most_trees: int = 0,
        **settings: Any,
    ) -> Forest:
        """Learn from the pairs of about this many records. Partial labels are few in any case, so all are used."""
        path = self._folder(name, after) / "forest.txt"
        if not path.exists():
            run, progress = self.run, self.runner.progress
            share = 1 if self.truth.partial else records / len(run.records)
            # The labels stay here, so this runs on this machine's threads even when there is a cluster.
            make = partial(examples_of, run, self.truth, self.draw < share)
            examples = TrainingPairs.concat(self.runner.here(f"{name} examples", make, run.records.shards))
            trees = max(trees, min(len(examples.same) // PAIRS_PER_TREE, most_trees))
            settings.setdefault("learning_rate", LEARNING_RATE)
            with progress.stage(f"fit {name}", total=trees) as advance, atomic(path) as temporary:
                forest = fit_forest(examples, trees, run.config.threads, advance=advance, **settings)
                temporary.write_bytes(forest.text.encode())
        return Forest(path.read_text(encoding="utf-8"))

    def _fit_one_list(self) -> tuple[Forest, ...]:
        paths = [self._folder("one_list", "prune") / f"{name}.txt" for name in ("pruner", "matcher")]
        if not all(path.exists() for path in paths):
            with self.runner.progress.stage("fit for one list"):
                forests = fit_one_list(self.run, self.truth, self.draw)
            for path, forest in zip(paths, forests, strict=True):
                with atomic(path) as temporary:
                    temporary.write_bytes(forest.text.encode())
        return tuple(Forest(path.read_text(encoding="utf-8")) for path in paths)

    def _key_recall(self) -> Floats:
        """On a sample of true pairs, the recall of each key type alone, and what is lost without it."""
        run, samples, owners = self.run, [], []
        shards = run.records.shards[:: len(run.records.shards) // 4 + 1]
        for shard in shards:
            owner = self.truth.owner[shard.first : shard.first + shard.size]
            rows = np.flatnonzero(owner >= 0)
            rows = rows[:: len(rows) * len(shards) // KEY_SAMPLE + 1]
            samples.append(run.normalized(shard).take(rows))
            owners.append(owner[rows])
        batch, owner = Records.concat(samples), np.concatenate(owners)

        def recall(types: set[Key]) -> float:
            pairs = run.index.search(batch, types)
            return np.count_nonzero(owner[pairs.right] == pairs.left) / max(1, len(owner))

        every = recall(set(Key))
        return np.array([[recall({key}), every - recall(set(Key) - {key})] for key in Key], np.float32).T.copy()

    def _validate(self, key_recall: Floats) -> Validation:
        run, truth, held_out = self.run, self.truth, self.fold != FIT
        folder = self._folder("validate", "prune")

        def score(shard: Shard) -> list[NDArray[Any]]:
            return saved(folder / f"{shard.source}-{shard.number}.npy", lambda: _held_out_pairs(run, held_out, shard))

        parts = self.runner.here("validate", score, run.records.shards)
        reference, record, probability, log_odds, reason = map(np.concatenate, zip(*parts, strict=True))
        # Keep only the records that matter, numbered anew.
        refused = truth.refused[held_out[truth.refused >> 32]]
        owned = np.flatnonzero((truth.owner >= 0) & held_out[truth.owner])
        kept = self._held_out_records = distinct(np.concatenate([record, owned, refused & 0xFFFFFFFF]))
        refused = refused >> 32 << 32 | np.searchsorted(kept, refused & 0xFFFFFFFF)
        record = np.searchsorted(kept, record).astype(np.int32)
        labels = truth.owner[kept], refused, np.array(truth.partial)
        return Validation(self.fold, reference, record, probability, log_odds, *labels, key_recall, reason)


def _labelled(candidates: Candidates, truth: Truth, shard: Shard) -> tuple[Candidates, NDArray[np.int8]]:
    labels = truth.label(candidates.pairs.left, candidates.pairs.right + shard.first)
    return candidates.take(labels >= 0), labels[labels >= 0]


def _pruner_examples(run: Run, truth: Truth, used: NDArray[np.bool_], shard: Shard) -> TrainingPairs:
    blocked = run.survivors("block", shard)
    blocked, labels = _labelled(blocked.take(used[blocked.pairs.left]), truth, shard)
    return TrainingPairs.of(
        pruner_features(run.index.references.beside(run.normalized(shard)), *blocked),
        labels == 1,
        affordable(run.effort, PRUNER_FEATURES),
    )


def _matcher_examples(
    run: Run, truth: Truth, used: NDArray[np.bool_], shard: Shard, pilot: Forest | None = None
) -> TrainingPairs:
    pruned = Candidates.among_rivals(run.scored("prune", shard)).capped(run.cutoffs("prune"), LEAST_PROBABILITY)
    pruned, labels = _labelled(pruned.take(used[pruned.pairs.left]), truth, shard)
    query = run.query(shard)
    examples = TrainingPairs.of(
        run.matcher.features(query, pruned), labels == 1, affordable(run.effort, MATCHER_FEATURES)
    )
    seeds = query.records.fingerprints()[pruned.pairs.right]
    blur(examples.columns(), seeds)
    if pilot is None:
        return examples
    error = np.abs(examples.same - sigmoid(pilot.log_odds(examples.columns())))
    chance = np.clip(CHANCE_PER_ERROR * error, LEAST_CHANCE, 1)
    return examples._replace(weight=1 / chance).take(_uniform(seeds) < chance)


def _uniform(hashes: Hashes) -> NDArray[np.float64]:
    """Numbers from 0 to 1 that follow from content, so that the order of the rows changes no draw."""
    return (hashes >> np.uint64(40)) / 2**24


def _held_out_pairs(run: Run, held_out: NDArray[np.bool_], shard: Shard) -> list[NDArray[Any]]:
    """Score all pairs of the records that have a held-out candidate, as `link` would with no cut-off."""
    pruned, involved, query = run.scored("prune", shard), np.zeros(shard.size, np.bool_), run.query(shard)
    involved[pruned.right[held_out[pruned.left]]] = True
    matcher = replace(run.matcher, model=replace(run.model, pruning_cutoff=0.0))
    found = shortlist(matcher, query, pruned.take(involved[pruned.right]), run.grain).candidates
    left, right, log_odds, reason = score_rivals(matcher, query, found, run.grain)
    probability = np.where(found.within_cap(run.cutoffs("prune")), found.pairs.score, np.float32(-1))
    probability[holds(reason, IDENTIFIERS)] = 1  # No cut-off drops these.
    return [left, right + np.int32(shard.first), probability, log_odds[:, 0], reason]
