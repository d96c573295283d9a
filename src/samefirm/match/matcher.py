"""The one matcher. Every job's pairs are pruned, scored and judged here."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from samefirm.arrays.kernels import Flags, Floats, Ints
from samefirm.arrays.keys import where
from samefirm.arrays.order import distinct, highest_first, highest_of_each, order_of
from samefirm.arrays.pairs import Pairs, pair_codes
from samefirm.arrays.threads import in_threads
from samefirm.columns import Records
from samefirm.config import GRAINS, Grain
from samefirm.judge import Edges, Finding, Limits, holds
from samefirm.judge.findings import Reasons
from samefirm.judge.rules import IDENTIFIERS, TOGETHER
from samefirm.match.blocking import Effort
from samefirm.match.features import Features, matcher_features, pruner_features
from samefirm.match.features.findings import read_findings
from samefirm.match.index import Index, Query
from samefirm.match.learning import FARTHEST, Learned, learn
from samefirm.match.model import Model
from samefirm.match.model.fit import TrainingPairs
from samefirm.match.model.folder import calibrated_log_odds
from samefirm.match.model.trees import sigmoid
from samefirm.match.own_columns import Weights
from samefirm.match.scores import Candidates, Scores, log_odds_of

# Without rivals the pruner is seldom sure of a no. Duplicates also meet through each other, so a lost pair is cheap.
_LEAST_WITHIN = {Effort.THOROUGH: (0.02, 0.02, 0.02), Effort.QUICK: (0.04, 0.15, 0.3)}  # at each grain
_LEAST_IF_LONG = (0.15, 0.15, 0.3)
_SURE = 3.0  # log-odds
_PER_RECORD = 2  # pairs, up to which a row of a long list is compared with other sites
_WORTH_A_THREAD = 5000  # pairs
_CLEAN_ODDS = -3.0, -1.5  # of a list that is a clean register, and of one that may be part of a ledger
_USUAL_ROWS = 20_000  # The shipped model has seen no longer real list.


@dataclass(frozen=True)
class Matcher:
    """An index, a model, and what the list's own columns and its answers have taught, by grain."""

    index: Index
    model: Model
    weights: Mapping[Grain, Weights] = field(default_factory=dict)
    learned: Mapping[Grain, Learned] = field(default_factory=dict)

    def take(self, rows: Ints) -> "Matcher":
        """Return the matcher of some of the rows, which scores them as this one does."""
        return replace(self, index=self.index.take(rows))

    def limits(self, grain: Grain) -> Limits:
        return self.model.limits(grain)

    def model_for(self, query: Query, grain: Grain) -> Model:
        return self.model.within(grain) if query is self.index.itself else self.model.at(grain)

    def prune(self, query: Query, blocked: Candidates, grain: Grain) -> Pairs:
        """Give pairs the pruner's probability as their score."""
        pruner = self.model.at(grain).pruner
        log_odds = [pruner.log_odds(chunk) for chunk in pruner_features(query.sides, *blocked)]
        return blocked.pairs._replace(score=sigmoid(np.concatenate(log_odds)))

    def features(self, query: Query, candidates: Candidates) -> Iterator[Features]:
        context = query.context
        if query is self.index.itself:
            candidates = candidates._replace(pairs=self.index.turned(candidates.pairs))
            if self.model.one_list:  # Only these forests have learned what added words mean within one list.
                candidates = candidates._replace(pairs=self.index.longer_right(candidates.pairs))
                context = context._replace(added=self.index.added_words)
        return matcher_features(query.sides, *candidates, context)

    def score(
        self, query: Query, candidates: Candidates, grains: Sequence[Grain] = GRAINS, features: Sequence[Features] = ()
    ) -> Scores:
        """Score pairs of a row and a record of the query, at one grain or at all, by their `features` if given."""
        models, log_odds, found = [self.model_for(query, grain) for grain in grains], [], []
        for chunk in features or self.features(query, candidates):
            found.append(read_findings(chunk, meanings=[*grains] != ["site"]))
            log_odds.append(_log_odds(models, chunk))
        left, right, _ = candidates.pairs
        reason = self.index.clues.compare(query.clues, left, right, np.concatenate(found), [*grains] == ["site"])
        return Scores(left, right, np.concatenate(log_odds), reason)

    def judge(self, scores: Scores, grain: Grain) -> Edges:
        pairs = Pairs(scores.left, scores.right, scores.at(grain))
        return Edges.judged(pairs, scores.reason, grain, self.limits(grain).match)

    # The list against itself

    def score_within(self, left: Ints, right: Ints, grains: Sequence[Grain] = GRAINS) -> Scores:
        """Score any pairs of the list's own rows. One site is as surely one company, and that as surely one group."""

        def score(some: slice) -> Scores:
            return self.score(self.index.itself, Candidates.unscored(left[some], right[some]), grains)

        size = self.index.config.linking.bundle_rows
        parts = [slice(first, first + size) for first in range(0, len(left) or 1, size)]
        found = Scores.concat(list(in_threads(score, parts, self.index.config.threads)))
        log_odds = found.log_odds + np.array([self.odds_of_list(grain) for grain in grains], np.float32)
        for at, grain in enumerate(grains):
            log_odds[:, at] += self.odds_of_length(grain, found.reason) + self.odds_of_sisters(grain, found)
        return found._replace(log_odds=np.maximum.accumulate(log_odds, axis=1))

    def odds_of_list(self, grain: Grain) -> float:
        """Return what to add to the log-odds of two rows, for how often their list repeats a name."""
        return 0.0 if grain == "group" else self.index.lookalikes.log_odds  # That says nothing of families.

    def odds_of_sisters(self, grain: Grain, pairs: Scores) -> Floats:
        """In a list that seldom repeats a name, a row has one duplicate at most. Its look-alikes share that chance."""
        cleanness = float(np.interp(self.odds_of_list(grain), _CLEAN_ODDS, (1, 0)))
        if not cleanness or (self.model.one_list and grain == self.model.grain):
            return np.zeros(len(pairs.left), np.float32)
        others = np.maximum(*map(self.index.lookalikes.sisters, pairs[:2])).clip(2).astype(np.float32) - 1
        differ = ~holds(pairs.reason, Finding.SAME_NAME) | holds(pairs.reason, Finding.OTHER_LEGAL_FORM)
        return (-cleanness * np.log(others) * differ).astype(np.float32)

    def odds_of_length(self, grain: Grain, reason: Reasons) -> Floats:
        """The longer a list, the more strangers start with one word, or have one name in two places.

        Among names without a distinctive word, their number grows as fast as the list.
        """
        step = round(float(np.log(_USUAL_ROWS / max(self.index.namesakes.list_size, _USUAL_ROWS))) / 2, 1)
        if not step or grain == "site" or (self.model.one_list and grain == self.model.grain):
            return np.zeros(len(reason), np.float32)
        apart = ~holds(reason, TOGETHER | IDENTIFIERS)
        return np.float32(step) * (apart | (grain == "group")) * (1 + (apart & holds(reason, Finding.NO_BRAND)))

    def likely_within(self, blocked: Pairs, threads: int = 1) -> Scores:
        """Prune and score what `Index.search_from` found. Each pair comes once, with its earlier row on the left."""
        blocked = each_once(blocked)

        def prune_and_score(some: slice) -> Scores:
            left, right, _ = blocked.take(some).take(where(self._survive_within(blocked.take(some))))
            return self.score_within(np.minimum(left, right), np.maximum(left, right))

        size = min(self.index.config.linking.bundle_rows, max(len(blocked.left) // threads + 1, _WORTH_A_THREAD))
        starts = distinct(blocked.right.searchsorted(blocked.right[size::size]))  # A row's pairs stay together.
        parts = [slice(*ends) for ends in pairwise([0, *starts.tolist(), None])]
        return Scores.concat(list(in_threads(prune_and_score, parts, threads)))

    def _survive_within(self, blocked: Pairs) -> Flags:
        """A long list keeps all that may be one site, and others for a row with few such, to connect its company."""
        least = _LEAST_IF_LONG if self.index.is_long else _LEAST_WITHIN[self.index.effort]
        models, parts = [self.model.within(grain) for grain in GRAINS], []
        for chunk in pruner_features(self.index.itself.sides, *Candidates.alone(blocked), self.index.itself.context):
            likely, rows = np.zeros((len(GRAINS), len(chunk.pairs.left)), np.bool_), None
            for at, model in reversed(list(enumerate(models))):
                # One pruner never scores a pair higher at a finer grain.
                rows = rows if model.pruner.text == models[-1].pruner.text else None
                probability = sigmoid(model.pruner.log_odds(chunk, rows))
                scored = np.arange(likely.shape[1]) if rows is None else rows
                likely[at, scored] = probability >= max(least[at], model.pruning_cutoff)
                rows = scored[probability >= least[0]]
            parts.append(likely)
        likely = np.concatenate(parts, axis=1)
        survives: Flags = np.logical_or.reduce(likely)
        if not self.index.is_long:
            return survives
        kept, wide = likely[0], where(survives & ~likely[0])
        wide = wide[highest_first(blocked.score[wide])]
        wide = wide[order_of(blocked.right[wide])]
        right, sites = blocked.right[wide], blocked.right[kept]
        before = np.arange(len(wide)) - right.searchsorted(right) + sites.searchsorted(right, "right")
        kept[wide[before - sites.searchsorted(right) < _PER_RECORD]] = True
        return kept

    # What the list teaches

    def with_weights(self, scored: Iterable[tuple[Records, Scores]], grains: Sequence[Grain]) -> "Matcher":
        """Weigh the user's own columns by how they agree among these scored pairs."""
        if not self.index.config.compare:
            return self
        columns = self.index.columns
        parts = [(columns.levels(records, scores.left, scores.right), scores.log_odds) for records, scores in scored]
        levels, log_odds = map(np.concatenate, zip(*parts, strict=True))
        return replace(self, weights={grain: columns.weigh(levels, log_odds[:, at]) for at, grain in enumerate(grains)})

    def weigh(self, records: Records, scores: Scores) -> Scores:
        """Add what the own columns say of pairs of a row and one of these records."""
        if not self.weights:
            return scores
        levels, before = self.index.columns.levels(records, scores.left, scores.right), scores
        for grain in _company_last(self.weights):
            weights, at = self.weights[grain], scores.column(grain)
            after = before.log_odds[:, at] + weights.shift(levels)
            # Neighbours often share a trade or a manager, so a column brings unrelated names to review at most.
            ceiling = np.maximum(log_odds_of(0.9 * self.limits(grain).match), before.log_odds[:, at])
            after = np.where(holds(scores.reason, Finding.OTHER_NAME), np.minimum(after, ceiling), after)
            scores = scores.shifted(grain, after - scores.log_odds[:, at])
            scores = scores._replace(reason=scores.reason | weights.reasons(levels))
        return scores

    def taught_by(self, answered: Iterable[tuple[Query, Scores, Flags]], grain: Grain) -> "Matcher":
        """Learn from weighed pairs, each with whether a person called it the same at this grain."""
        examples, log_odds = [], []
        for query, scores, same in answered:
            examples.append(
                TrainingPairs.of(self.features(query, Candidates.unscored(scores.left, scores.right)), same)
            )
            log_odds.append(scores.log_odds[:, scores.column(grain)])
        if not examples:
            return self
        every = TrainingPairs.concat(examples)
        learned = learn(every.columns(), np.concatenate(log_odds), every.same, self.limits(grain).match)
        return replace(self, learned={**self.learned, grain: learned}) if learned else self

    def revise(self, query: Query, scores: Scores) -> Scores:
        """Add what the answers have taught, and mark the pairs that this brings to a match or out of the queue."""
        before = scores
        for grain in _company_last(self.learned):
            log_odds = before.log_odds[:, before.column(grain)]
            after = log_odds + self._learned_shifts(query, before, grain)
            scores = scores.shifted(grain, after - scores.log_odds[:, scores.column(grain)])
            was, now, (match, review) = before.at(grain), scores.at(grain), self.limits(grain)
            settled = ((was < match) & (now >= match)) | ((was >= review) & (now < review))
            scores = scores._replace(reason=scores.reason | settled * np.int64(Finding.LEARNED))
        return scores

    def _learned_shifts(self, query: Query, scores: Scores, grain: Grain) -> Floats:
        log_odds = scores.log_odds[:, scores.column(grain)]
        shifts, rows = np.zeros_like(log_odds), where(np.abs(log_odds) < FARTHEST)
        for chunk in self.features(query, Candidates.unscored(scores.left[rows], scores.right[rows])):
            own, rows = np.split(rows, [len(chunk.pairs.left)])
            shifts[own] = self.learned[grain].shift(chunk, log_odds[own])
        return shifts


def _log_odds(models: Sequence[Model], chunk: Features) -> Floats:
    """Where a trained model is sure of one site, the shipped one is not asked about the wider grains."""
    if len(models) < 2 or models[0].grains != ("site",):
        return calibrated_log_odds(models, chunk)
    log_odds = calibrated_log_odds(models[:1], chunk).repeat(len(models), axis=1)
    if len(unsure := np.flatnonzero(log_odds[:, 0] < _SURE)):
        log_odds[unsure, 1:] = calibrated_log_odds(models[1:], chunk.take(unsure))
    return log_odds


def each_once(pairs: Pairs) -> Pairs:
    """Order pairs by their right rows. A pair that both of its rows found keeps the higher score."""
    first, score = highest_of_each(pair_codes(pairs.right, pairs.left), pairs.score)
    return pairs.take(first)._replace(score=score)


def _company_last(grains: Iterable[Grain]) -> list[Grain]:
    """Scores must nest, and where two grains' shifts clash, that of the company holds."""
    return sorted(grains, key=lambda grain: grain == "company")
