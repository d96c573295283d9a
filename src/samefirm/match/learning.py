"""Adapts the matcher to one list from people's answers, and says which questions are worth asking first.

What is learned is a shift of the matcher's log-odds: a Gaussian process over its features, so that an answer moves the
pairs that resemble it and leaves the others alone. It needs no random numbers and only NumPy.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Floats
from samefirm.judge import Edges
from samefirm.match.model.trees import sigmoid

Matrix = NDArray[np.float64]

LEAST_ANSWERS, MOST_ANSWERS = 10, 5000
LEAST_OF_A_KIND = 2  # Some people mark only the pairs that are the same, which must not teach that all pairs are.
MOST_CENTRES = 300  # answers that a pair is compared with. The others still weigh in the fit.
# How far log-odds are expected to be off: among similar pairs, for the whole list, and in proportion to themselves.
LOCAL_VARIANCE, OVERALL_VARIANCE, SLOPE_VARIANCE = 6.0, 0.3, 0.1
# The answers choose among these multiples of the variances, so that a matcher that was right is left nearly alone.
SCALES = (0.02, 0.3, 1.0)
REACH = 1.25  # of an answer, in mean squared distances between answers
SURE = 4.0  # log-odds above which a shift fades out, so that no answer undoes the plain matches
UNLIKELY = -1.5  # log-odds below which a `same` may have been searched for
FARTHEST = 9.0  # Pairs beyond these log-odds, either way, neither teach nor move.
# People choose what they answer, so a few answers, or nearly all of one kind, may be no fair sample. The largest shift
# is 0.3 after 28 `same` and 2 `different`, 0.6 after 15 of each, and 7 after 50 of each.
SUPPORT_PER_SHIFT = 700
PAIRS_AT_ONCE = 8192
GOLDEN_STEP = (5**0.5 - 1) / 2  # Each step of this length around a circle lands in one of the widest gaps so far.


@dataclass(frozen=True)
class Learned:
    """What the answers taught."""

    answered: dict[str, Floats]  # each feature's values among the answers, sorted
    centres: Matrix  # a row of `_points` for each
    reach: float
    weights: Matrix  # of the centres
    largest: float  # shift, either way

    def shift(self, features: Mapping[str, Floats], log_odds: Floats) -> Floats:
        """What to add to the log-odds of these pairs."""
        shifts, near = np.zeros(len(log_odds), np.float32), np.flatnonzero(np.abs(log_odds) < FARTHEST)
        for rows in np.split(near, range(PAIRS_AT_ONCE, len(near), PAIRS_AT_ONCE)):
            points = _points(self.answered, features, log_odds, rows)
            shifts[rows] = _fade(log_odds[rows]) * (self.likeness(points) @ self.weights)
        return shifts.clip(-self.largest, self.largest).round(4)

    def likeness(self, points: Matrix) -> Matrix:
        local = LOCAL_VARIANCE * np.exp(-_squared_distances(points, self.centres) / self.reach)
        return local + OVERALL_VARIANCE + SLOPE_VARIANCE * np.outer(points[:, 0], self.centres[:, 0])


def enough_answers(same: Flags) -> bool:
    return len(same) >= LEAST_ANSWERS and np.bincount(same, minlength=2).min() >= LEAST_OF_A_KIND


def learn(features: Mapping[str, Floats], log_odds: Floats, same: Flags, threshold: float) -> Learned | None:
    """Learn from the answered pairs, in any order. `log_odds` are the matcher's. None if the answers are too few."""
    rows = np.lexsort((same, *features.values(), log_odds))
    rows = rows[np.abs(log_odds[rows]) < FARTHEST]
    if not enough_answers(same[rows]):
        return None
    rows = rows[:: -(-len(rows) // MOST_ANSWERS)]
    answered = {name: np.sort(values[rows]) for name, values in features.items()}
    points, log_odds, same = _points(answered, features, log_odds, rows), log_odds[rows], same[rows]
    centres = np.unique(points[:: -(-len(rows) // MOST_CENTRES)], axis=0)
    reach = REACH * max(_squared_distances(centres, centres).mean(), 1.0)
    support = len(same) * float(np.sqrt(same.sum() * (~same).sum()))
    learned = Learned(answered, centres, reach, np.zeros(len(centres)), support / SUPPORT_PER_SHIFT)
    design = _fade(log_odds)[:, None] * learned.likeness(points)
    penalty = learned.likeness(centres) + 1e-4 * np.eye(len(centres))
    trust = _trust(log_odds, same, threshold)
    weights, likelihood = zip(*(_fit(design, penalty / scale, log_odds, same, trust) for scale in SCALES), strict=True)
    return replace(learned, weights=np.average(weights, 0, np.exp(np.array(likelihood) - max(likelihood))))


def question_order(score: Floats, threshold: float) -> NDArray[np.intp]:
    """Order questions so that the first few, however many, are spread evenly from the threshold to the farthest score.

    Near the threshold nearly every answer is `same`, which says little of how far down the matches go.
    """
    nearest = np.argsort(np.abs(score - np.float32(threshold)), kind="stable")
    return nearest[np.argsort(np.argsort(np.arange(len(score)) * GOLDEN_STEP % 1))]


def _points(
    answered: Mapping[str, Floats], features: Mapping[str, Floats], log_odds: Floats, rows: NDArray[np.intp]
) -> Matrix:
    """The log-odds, then each feature as its rank among the answers from -1 to 1, which makes its unit irrelevant."""
    columns = [log_odds[rows].clip(-6, 6) / 3]
    for name, known in answered.items():
        values = features[name][rows]
        columns.append((known.searchsorted(values) + known.searchsorted(values, "right")) / len(known) - 1)
    return np.stack(columns, axis=1, dtype=np.float64)


def _squared_distances(points: Matrix, centres: Matrix) -> Matrix:
    return np.square(points).sum(axis=1)[:, None] + np.square(centres).sum(axis=1) - 2 * points @ centres.T


def _fade(log_odds: Floats) -> Floats:
    return sigmoid(SURE - log_odds)


def _trust(log_odds: Floats, same: Flags, threshold: float) -> Matrix:
    """Weigh each answer. People correct the mistakes that they come across, and say nothing of what is right.

    Taken as a sample, twenty splits would teach that every match is wrong, and twenty missed matches that every
    unlikely pair is one. So among either kind of pair, all corrections together count no more than the confirmations.
    """
    trust = np.ones(len(same))
    for among, is_correction in ((sigmoid(log_odds) >= threshold, ~same), (log_odds < UNLIKELY, same)):
        confirmed, corrected = np.bincount(is_correction[among], minlength=2)
        trust[among & is_correction] = min(1.0, (1 + confirmed) / (1 + corrected))
    return trust


def _fit(design: Matrix, penalty: Matrix, log_odds: Floats, same: Flags, trust: Matrix) -> tuple[Matrix, float]:
    """Penalised logistic regression on top of the log-odds, by Newton's method.

    Gives the weights, and the logarithm of how likely the answers are under this penalty (Laplace's approximation).
    """
    weights = np.zeros(len(penalty))
    for _ in range(30):
        probability = 1 / (1 + np.exp(-log_odds - design @ weights))
        gradient, spread = (
            design.T @ (trust * (same - probability)) - penalty @ weights,
            probability * (1 - probability),
        )
        # The floor shortens the steps where the curve is flat, which keeps them from overshooting.
        step = np.linalg.solve((design.T * trust * np.maximum(spread, 0.05)) @ design + penalty, gradient)
        if np.abs(design @ step).max() < 0.01:
            break
        weights += step
    fit = trust @ np.log(np.where(same, probability, 1 - probability)) - weights @ penalty @ weights / 2
    curvature = (design.T * trust * spread) @ design + penalty
    return weights, fit - (np.linalg.slogdet(curvature)[1] - np.linalg.slogdet(penalty)[1]) / 2


def learning_notes(learned: Edges) -> list[str]:
    different, same = np.bincount(learned.is_match, minlength=2)
    note = f"Learning from the answers settled more pairs: {same:,} as the same, {different:,} as different."
    return [f"{note} --no-learn turns it off."] if len(learned.left) else []
