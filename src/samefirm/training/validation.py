"""The held-out pairs that a model keeps, and choosing its cut-off, calibration and threshold on them.

The held-out references are two folds: one is tuned on, and the other gives the figures. Their pairs come with every
rival pair of the same records. Only row numbers and scores are kept, no names.
"""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Floats, Ints
from samefirm.arrays.pairs import Pairs
from samefirm.errors import SamefirmError
from samefirm.evaluation import LinkFigures, ThresholdCurve, Truth, recall_of, score_links, threshold_curve
from samefirm.judge import LOWEST
from samefirm.judge.findings import Reasons
from samefirm.match.model import Model
from samefirm.match.scores import Scores, log_odds_of
from samefirm.resolve.assignment import contest

FILE = "validation.npz"
FIT, TUNE, CHECK = range(3)
# A threshold that is tuned on links says nothing of the forest for one list. An offset makes that one match from here.
_ONE_LIST_THRESHOLD = 0.8
LOWEST_THRESHOLD = 0.5  # A pair that is more likely wrong than right is never a match.
AS_GOOD = 0.0002  # a difference in macro F0.5 that is noise
HIGHEST_RAISE = 0.85  # Easy validation data is flat all the way up, which is no reason to go there.


class Point(NamedTuple):
    """What a model does to the check fold."""

    model: Model
    figures: LinkFigures
    candidate_recall: float
    candidates_per_reference: float
    left_empty: float  # the share of references without a match
    curve: ThresholdCurve


class Validation(NamedTuple):
    fold: NDArray[np.int8]  # of each reference
    reference: Ints
    record: Ints
    probability: Floats  # the pruner's, or -1 for a pair that is beyond its reference's cap
    log_odds: Floats  # the matcher's
    owner: Ints  # the rest is a Truth
    refused: NDArray[np.int64]
    partial: Flags
    key_recall: Floats  # by key type: alone, and what is lost without it
    reason: Reasons  # of each pair

    @property
    def truth(self) -> Truth:
        return Truth(self.owner, self.refused, bool(self.partial), len(self.fold))

    def blocking_recall(self) -> float:
        return recall_of(self.truth, self.reference, self.record, self.fold == CHECK)

    def cutoff(self, recall: float) -> float:
        """The pruner's cut-off that keeps this share of the true pairs that blocking reached."""
        true = (self.owner[self.record] == self.reference) & (self.fold[self.reference] == TUNE)
        ordered = np.sort(self.probability[true])
        return max(0.0, float(ordered[int((1 - recall) * len(ordered))])) if recall < 1 else 0.0

    def scores(self, model: Model) -> Scores:
        """Return the pairs that pass the model's cut-off, under its calibration."""
        slope, offset = model.calibration
        found = Scores(self.reference, self.record, (slope * self.log_odds + offset)[:, None], self.reason)
        return found.take(self.probability >= model.pruning_cutoff)

    def winners(self, model: Model) -> Pairs:
        """Return the pairs that the judge and the contest would let match, whatever the threshold."""
        edges = contest(self.scores(model), replace(model, threshold=LOWEST))
        return Pairs(*edges.take(edges.is_match)[:3])

    def tuned(self, model: Model, recall: float) -> Point:
        model = replace(model, pruning_recall=recall, pruning_cutoff=self.cutoff(recall))
        truth, check, (reference, record, score) = self.truth, self.fold == CHECK, self.winners(model)
        threshold = _safest_best(threshold_curve(truth, reference, record, score, self.fold == TUNE))
        kept, matches = self.probability >= model.pruning_cutoff, score >= threshold
        offset = round(float(log_odds_of(threshold) - log_odds_of(_ONE_LIST_THRESHOLD)), 4)
        return Point(
            replace(model, threshold=threshold, one_list_offset=offset),
            score_links(truth, reference[matches], record[matches], check),
            recall_of(truth, self.reference[kept], self.record[kept], check),
            np.count_nonzero(check[self.reference[kept]]) / np.count_nonzero(check),
            1 - np.count_nonzero(check[np.unique(reference[matches])]) / np.count_nonzero(check),
            threshold_curve(truth, reference, record, score, check),
        )

    def save(self, path: Path) -> None:
        np.savez(path, **self._asdict())


def _safest_best(curve: ThresholdCurve) -> float:
    """The curve is flat at its top, and a wrong merge costs more than a missed one, so take the top's upper end."""
    top = curve.threshold[curve.macro_f05 >= curve.macro_f05.max() - AS_GOOD].max()
    return float(np.clip(top, LOWEST_THRESHOLD, max(curve.best(), HIGHEST_RAISE)))


def load_validation(folder: Path) -> Validation:
    try:
        with (folder / FILE).open("rb") as file, np.load(file) as arrays:
            return Validation(**{"reason": np.zeros(len(arrays["record"]), np.int64), **arrays})  # Format 2 has none.
    except FileNotFoundError:
        raise SamefirmError(
            f"{folder} has no {FILE}, so it cannot be tuned. `train` saves one if its labels suffice for a new model."
        ) from None
    except (KeyError, ValueError, TypeError, EOFError, BadZipFile):
        raise SamefirmError(f"{folder / FILE} is damaged. Copy it again, or train the model again.") from None
