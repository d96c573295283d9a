"""The questions of a run that its answers leave open, and the order in which they are asked."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samefirm.answers import Constraint
from samefirm.arrays.keys import among, either_way
from samefirm.judge import Edges
from samefirm.page.chains import Chains, Ends, as_array
from samefirm.page.learner import Forecast
from samefirm.page.runs import Run


class OpenPairs:
    def __init__(self, run: Run, merges: Edges, answers: Collection[Constraint]) -> None:
        self._run, self._asked, self._is_link = run, run.questions, run.job == "link"
        self._merges, self._codes = merges, either_way(self._asked.left, self._asked.right)
        self.constraints = frozenset(answers)
        answers = [one for one in answers if not one.assisted]  # What the run still asks of those was outranked.
        if self._is_link:  # `dedupe` may have asked about two records, or two references.
            answers = [one for one in answers if one.left < run.references <= one.right]
        same = as_array([one[:2] for one in answers if one.at(run.grain)])
        different = as_array([one[:2] for one in answers if one.at(run.grain) is False])
        self._same, self._rows = same, Chains(same, different)
        self._clusters = Chains(run.cluster[same], run.cluster[different])
        self._left, self._right = (self._clusters.roots(run.cluster[rows]) for rows in self._asked[:2])
        refused = among(self._codes, either_way(*different.T))
        if self._is_link:  # A record has one reference, and what it is not says nothing of other records.
            self._unanswered = ~np.isin(self._asked.right, same[:, 1]) & ~refused
        else:
            self._unanswered = ~self._clusters.settle(self._left, self._right)
        self._on_groups = ~self._asked.at(run.grain)
        if self._on_groups.any():
            self._unanswered[self._on_groups] = ~_settled_groups(run, self._asked.take(self._on_groups), answers)
        self.learn(None)

    def learn(self, lesson: Forecast | None) -> None:
        """Set aside what the lesson settles, and ask the rest in the order of the run's queue."""
        self._scores, order = self._asked.score, np.arange(len(self._codes))
        settled = np.zeros(len(order), np.int8)
        if lesson:
            self._scores, settled = lesson.scores, lesson.settled * self._unanswered
        order = order[np.argsort(self._on_groups[order], kind="stable")]
        self.order = order[(self._unanswered & (settled == 0))[order]]
        at = np.flatnonzero(settled)
        at = at[
            np.argsort(np.isnan(self._scores[at]), kind="stable")
        ]  # Those that merely follow from others come last.
        self.learned = dict(zip(self._ends(at), (settled[at] > 0).tolist(), strict=True))

    def question(self, skipped: Iterable[Ends], at: Ends) -> list[Ends]:
        """Return the open pairs of one record or cluster, likeliest first, with its row on the left."""
        waiting = self.order[~self._among(skipped)[self.order]]
        wanted = self.order[self._among([at])[self.order]]
        if not len(first := np.append(wanted, waiting)[:1]):
            return []
        waiting = waiting if first[0] in waiting else np.append(first, waiting)
        if self._on_groups[first[0]]:
            return self._ends(first)
        waiting = waiting[~self._on_groups[waiting]]
        if self._is_link:
            own = waiting[self._asked.right[waiting] == self._asked.right[first]]
            return [ends[::-1] for ends in self._ends(own[np.argsort(-self._scores[own], kind="stable")])]
        left, right = self._left[waiting], self._right[waiting]
        ends = self._left[first], self._right[first]
        cluster = max(ends, key=lambda end: np.count_nonzero((left == end) | (right == end)))
        own = waiting[(left == cluster) | (right == cluster)]
        own = own[np.argsort(-self._scores[own], kind="stable")]
        turned = self._right[own] == cluster
        by_other: dict[int, Ends] = {}
        for other, rows, turn in zip(
            np.where(turned, self._left[own], self._right[own]), self._ends(own), turned, strict=True
        ):
            by_other.setdefault(other, rows[::-1] if turn else rows)
        return list(by_other.values())

    def cluster_of(self, row: int) -> NDArray[Any]:
        """Return the rows that are joined to this row, by the last run or by answers since."""
        return np.flatnonzero(np.isin(self._run.cluster, self._clusters.joined_to(int(self._run.cluster[row]))))

    def judged(self, pairs: Sequence[Ends]) -> list[tuple[float | None, str]]:
        """Return the score and reason of each pair that the run merged or asked about."""
        wanted = either_way(*as_array(pairs).T)
        found: dict[int, tuple[float | None, str]] = {}
        for edges in (self._run.learned, self._merges, self._asked._replace(score=self._scores)):
            codes = either_way(edges.left, edges.right)
            own = edges.take(hits := among(codes, wanted))
            scores = [None if np.isnan(score) else score for score in own.score.tolist()]
            found |= zip(codes[hits].tolist(), zip(scores, own.reasons().to_pylist(), strict=True), strict=True)
        if self._run.stakes is not None:
            hits = among(self._codes, wanted)
            for code, stake in zip(self._codes[hits].tolist(), self._run.stakes[hits].tolist(), strict=True):
                found[code] = found[code][0], f"{found[code][1]}; priority {stake:,.0f}"
        return [found.get(code, (None, "")) for code in wanted.tolist()]

    def references_given(self, record: int) -> list[int]:
        """Return the references that answers give to a link's record."""
        return self._same[self._same[:, 1] == record, 0].tolist() if self._is_link else []

    def contradictions(self) -> Iterator[list[Ends]]:
        """Yield each set of answers that cannot all be right."""
        for chain in self._rows.contradictions():
            yield [*pairwise(chain), (chain[0], chain[-1])]
        owners: dict[int, int] = {}
        for left, right in self._same.tolist() if self._is_link else ():
            if owners.setdefault(right, left) != left:
                yield [(owners[right], right), (left, right)]

    def _among(self, pairs: Iterable[Ends]) -> NDArray[np.bool_]:
        return among(self._codes, either_way(*as_array(list(pairs)).T))

    def _ends(self, questions: NDArray[Any]) -> list[Ends]:
        return list(zip(self._asked.left[questions].tolist(), self._asked.right[questions].tolist(), strict=True))


def _settled_groups(run: Run, asked: Edges, answers: Collection[Constraint]) -> NDArray[np.bool_]:
    """Say which questions on groups the answers have settled."""
    chains = Chains(
        *(run.group[as_array([one[:2] for one in answers if one.at("group") is same])] for same in (True, False))
    )
    return chains.settle(chains.roots(run.group[asked.left]), chains.roots(run.group[asked.right]))
