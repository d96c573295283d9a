"""Pairs on their way through the matcher: as candidates, and with its log-odds."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Floats, Ints
from samefirm.arrays.keys import taken
from samefirm.arrays.pairs import Pairs, Rivals
from samefirm.config import GRAINS, Grain
from samefirm.judge.findings import Reasons
from samefirm.match.model.trees import sigmoid

SCORE_DIGITS = 4


class Candidates(NamedTuple):
    """Pairs, and how each stood among all its record's pairs before any were dropped."""

    pairs: Pairs
    rivals: Rivals

    @staticmethod
    def among_rivals(pairs: Pairs) -> "Candidates":
        return Candidates(pairs, pairs.rivals())

    @staticmethod
    def alone(pairs: Pairs) -> "Candidates":
        """Within one list a record has several true partners, so they are no rivals."""
        return Candidates(pairs, Rivals(*np.full((3, len(pairs.score)), -1, np.float32)))

    @staticmethod
    def unscored(left: Ints, right: Ints) -> "Candidates":
        """Make candidates of pairs that no pruner has seen, and that have no rivals."""
        return Candidates.alone(Pairs(left, right, np.full(len(left), -1, np.float32)))

    def take(self, which: NDArray[Any]) -> "Candidates":
        which = np.flatnonzero(which) if which.dtype == np.bool_ else which
        return Candidates(self.pairs.take(which), Rivals(*(column[which] for column in self.rivals)))

    def best(self) -> Pairs:
        """Return each record's best pair, if it has just one."""
        return self.pairs.take(np.flatnonzero(self.pairs.score > self.rivals.rival))

    def within_cap(self, cutoffs: Floats) -> Flags:
        """A record's best partner, and any tied with it, always stay."""
        return (self.pairs.score > cutoffs[self.pairs.left]) | (self.pairs.score >= self.rivals.rival)

    def capped(self, cutoffs: Floats, least: float = 0.0) -> "Candidates":
        return self.take(self.within_cap(cutoffs) & (self.pairs.score >= least))


class Scores(NamedTuple):
    """Pairs with the matcher's calibrated log-odds and all findings, before the judge has seen them."""

    left: Ints
    right: Ints
    log_odds: Floats  # a column for each grain, or just one for the grain that was asked about
    reason: Reasons

    @staticmethod
    def none(grains: int) -> "Scores":
        rows = np.zeros(0, np.int32)
        return Scores(rows, rows, np.zeros((0, grains), np.float32), np.zeros(0, np.int64))

    @staticmethod
    def concat(parts: Sequence["Scores"]) -> "Scores":
        return parts[0] if len(parts) == 1 else Scores(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, which: NDArray[Any] | slice) -> "Scores":
        return taken(self, which)

    def column(self, grain: Grain) -> int:
        return GRAINS.index(grain) if self.log_odds.shape[1] > 1 else 0

    def at(self, grain: Grain) -> Floats:
        """Return the scores at this grain."""
        return as_score(self.log_odds[:, self.column(grain)])

    def shifted(self, grain: Grain, shifts: Floats) -> "Scores":
        """Add to the log-odds at one grain. Where those of another would no longer nest, they give way."""
        log_odds, at = self.log_odds.copy(), self.column(grain)
        log_odds[:, at] += shifts
        np.minimum(log_odds[:, :at], log_odds[:, at, None], out=log_odds[:, :at])
        np.maximum(log_odds[:, at:], log_odds[:, at, None], out=log_odds[:, at:])
        return self._replace(log_odds=log_odds)


def as_score(log_odds: Floats) -> Floats:
    """Turn calibrated log-odds into the score that users see, and that thresholds apply to."""
    return sigmoid(log_odds).round(SCORE_DIGITS)


def log_odds_of(score: Any) -> Floats:
    """Scores are rounded, so 0 and 1 stand for nearly that."""
    score = np.clip(np.float32(score), 1e-5, 1 - 1e-5)
    return np.log(score / (1 - score))
