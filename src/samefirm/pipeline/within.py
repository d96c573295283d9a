"""Scores one list against itself, in memory, for `dedupe` and the store."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from samefirm.blocking import Pairs, build_index, search
from samefirm.config import Config
from samefirm.features import Context, Features, Twins, matcher_features
from samefirm.kernels import Floats, Ints
from samefirm.model import Model
from samefirm.normalize import Records
from samefirm.normalize.lexicon import References, Sides
from samefirm.pipeline import steps
from samefirm.pipeline.steps import Candidates, Matched
from samefirm.pipeline.workers import in_threads

PAIRS_AT_ONCE = 200_000


class ScoredPairs(NamedTuple):
    left: Ints  # the earlier row
    right: Ints
    score: Floats
    reason: Ints


class OneList:
    """A list as both references and records. A pair is compared one way round, chosen by content."""

    def __init__(self, records: Records) -> None:
        self.references = References(records)
        self.sides = Sides(records.words, records.words, self.references.lexicon, self.references.text)
        self.twins = Twins(self.references)

    def block(self, rows: Ints, config: Config) -> Candidates:
        """The pairs that these rows find, each once."""
        records, rows_at_once = self.references.records, config.linking.shard_rows
        index = build_index(self.references, config.blocking.max_block, config.threads)

        def find(first: int) -> Pairs:
            own = rows[first : first + rows_at_once]
            batch = records.take(own)
            pairs = search(
                index, self.sides._replace(records=batch.words), batch.coordinates, config.blocking, own_rows=own
            )
            return pairs._replace(record=own[pairs.record])

        pairs = self.turned(
            Pairs.concat(list(in_threads(find, range(0, len(rows) or 1, rows_at_once), config.threads)))
        )
        # A pair that both of its rows found keeps the higher score.
        codes = pairs.record.astype(np.int64) << 32 | pairs.reference
        order = np.argsort(codes)
        starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
        score = np.maximum.reduceat(pairs.score[order], starts) if len(starts) else pairs.score
        return Candidates.alone(pairs.take(order[starts])._replace(score=score))

    def turned(self, pairs: Pairs) -> Pairs:
        fingerprints = self.references.fingerprints
        turn = fingerprints[pairs.reference] > fingerprints[pairs.record]
        return Pairs(*np.where(turn, (pairs.record, pairs.reference), (pairs.reference, pairs.record)), pairs.score)

    def features(self, pruned: Pairs) -> Iterator[Features]:
        points = self.references.records.coordinates
        return matcher_features(self.sides, *Candidates.alone(pruned), Context(self.twins, (points, points)))

    def score(self, blocked: Candidates, model: Model, least: float) -> Matched:
        pruned = steps.prune(self.sides, blocked, model.pruner)
        pruned = pruned.take(pruned.score >= least)
        return steps.match(pruned, self.features(pruned), model.matcher)


def score_within(records: Records, model: Model, config: Config, first_new: int = 0) -> ScoredPairs:
    """The likely pairs that hold a row from `first_new` on.

    Rows with equal content are scored once, and each copy is paired with the first of them only.
    """
    _, firsts, distinct = np.unique(records.fingerprints(), return_index=True, return_inverse=True)
    firsts, distinct = firsts.astype(np.int32), distinct.astype(np.int32)
    one_list = OneList(records.take(firsts))
    blocked = one_list.block(np.flatnonzero(firsts >= first_new).astype(np.int32), config)

    def score(first: int) -> Matched:
        some = blocked.take(np.arange(first, min(first + PAIRS_AT_ONCE, len(blocked.pairs.score))))
        return one_list.score(some, model, model.pruning_cutoff)

    starts = range(0, len(blocked.pairs.score) or 1, PAIRS_AT_ONCE)
    found = Matched.concat(list(in_threads(score, starts, config.threads)))
    found = found._replace(reference=firsts[found.reference], record=firsts[found.record])

    copies = np.flatnonzero(firsts[distinct] != np.arange(len(records))).astype(np.int32)
    copies = copies[copies >= first_new]
    copied, which = np.unique(distinct[copies], return_inverse=True)
    equal = _score_given(one_list, model, copied, copied).take(which)
    return _ordered(Matched.concat([found, equal._replace(reference=firsts[distinct[copies]], record=copies)]), model)


def score_listed(records: Records, model: Model, left: Ints, right: Ints) -> ScoredPairs:
    """Score just these pairs, in this order."""
    return _ordered(
        _score_given(OneList(records), model, np.asarray(left, np.int32), np.asarray(right, np.int32)), model
    )


def _score_given(one_list: OneList, model: Model, left: Ints, right: Ints) -> Matched:
    pairs = one_list.turned(Pairs(left, right, np.full(len(left), -1, np.float32)))
    return one_list.score(Candidates.alone(pairs), model, 0.0)


def _ordered(matched: Matched, model: Model) -> ScoredPairs:
    left, right = np.minimum(matched.reference, matched.record), np.maximum(matched.reference, matched.record)
    return ScoredPairs(left, right, steps.calibrated(matched.log_odds, model), matched.reason)
