"""The review queue of every job: sized in hours, and ranked by money."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from samefirm.answers import review_table
from samefirm.answers.questions import distinct_pair_ids
from samefirm.arrays.components import span
from samefirm.arrays.kernels import Flags, Hashes, Ints
from samefirm.arrays.keys import either_way
from samefirm.arrays.order import numbered
from samefirm.config import GRAINS, Grain
from samefirm.judge import LOWEST, Edges
from samefirm.match.learning import question_order
from samefirm.report.text import counted
from samefirm.results.amounts import Amounts
from samefirm.results.deferred import Deferred, whole
from samefirm.tables.text import take_rows

_LIMITS = (0.9, 0.7, 0.5, 0.3, 0.1, LOWEST)
# A list in which few rows merge has few duplicates left to find, however many of its pairs look alike.
_PER_MERGE, _IN_ANY_LIST = 2, 500


class Cost(NamedTuple):
    """A cost says what it takes to answer every question down to a score, and how many duplicates that should find."""

    limit: float
    pairs: int
    hours: float
    duplicates: float
    on_groups: int = 0  # how many of the pairs ask only whether two groups are one
    left_out: int = 0  # how many more doubtful pairs there are, for which the queue has no room

    def __str__(self) -> str:
        time = f"{self.hours:,.1f} hours" if self.hours >= 1 else counted(max(round(self.hours * 60), 1), "minute")
        return f"{pairs_in_words(self.pairs, self.on_groups)}, about {time}"


def pairs_in_words(pairs: int, on_groups: int) -> str:
    """Count the pairs of a queue, with those on groups apart.

    >>> pairs_in_words(5, 2)
    '3 pairs, and 2 pairs of groups'
    """
    of_groups = [f"{counted(on_groups, 'pair')} of groups"] * bool(on_groups)
    return ", and ".join([counted(pairs - on_groups, "pair")] * (pairs > on_groups or not pairs) + of_groups)


class ReviewBudget(NamedTuple):
    """A budget says how much to ask: all down to `limit`, or what fits in `hours`, and never more than `most`."""

    limit: float
    hours: float | None
    pairs_per_minute: float
    most: int | None = None


def most_questions(company: Ints, limit: int) -> int:
    """Say how many questions of each kind a list is worth. `company` labels each row with a row of its company."""
    return min(limit, max(_IN_ANY_LIST, _PER_MERGE * int(np.count_nonzero(company != np.arange(len(company))))))


class Queue:
    """The doubts that are worth asking about, in the order to ask them.

    `cluster` labels each row with a row of its company. A link has none, since its questions are about single rows.
    In one list, `group` labels the rows too. Questions on groups come last, and only where the hours leave room.
    """

    def __init__(
        self,
        doubts: Edges,
        cluster: Ints | None,
        budget: ReviewBudget,
        threshold: float,
        money: Sequence[Amounts],
        group: Ints | None = None,
    ) -> None:
        self._cluster, self._pace = cluster, budget.pairs_per_minute
        at_stake = {f"priority{amounts.label}": _stakes(doubts, cluster, amounts) for amounts in money}
        stakes = np.zeros(len(doubts.score))
        for amounts, own in zip(money, at_stake.values(), strict=True):
            # Currencies have no common unit, so each amount counts as a percentage of all money in its own.
            stakes += 100 * own / np.abs(amounts.floats()).sum() if amounts.label else own
        order, on_groups = np.lexsort((-stakes, -doubts.score)), ~doubts.at("company") & (cluster is not None)
        order, last = order[~on_groups[order]], order[on_groups[order]]
        self._scores = self._gains = doubts.score[order]
        if cluster is not None:  # A question finds no duplicate if likelier ones have joined its companies already.
            self._gains = self._scores * span(cluster, doubts.left[order], doubts.right[order])[1]
        by_length = {cost.pairs: cost for cost in map(self._down_to, sorted({*_LIMITS, budget.limit})) if cost.pairs}
        self.costs = list(by_length.values())[::-1]

        self.cost = self._down_to(budget.limit)
        left_out = self.cost.pairs
        is_timed = budget.hours is not None
        room = len(stakes) if budget.hours is None else budget.hours * 60 * self._pace + 1e-6
        room = int(min(room, len(stakes) if budget.most is None else budget.most))
        count = min(room, len(order) if is_timed else self.cost.pairs)
        chosen = np.arange(count)
        if count != self.cost.pairs:  # Time is short or to spare, so it goes where most money is likely to move.
            chosen = np.argsort(-self._scores * stakes[order], kind="stable")[:count]
            self.cost = self._cost_of(chosen, float(self._scores[chosen].min(initial=1)))
        asked, left_out = order[chosen], left_out - int(np.count_nonzero(chosen < left_out))
        asked = asked[question_order(doubts.score[asked], threshold)]
        if group is not None:
            asked = asked[_across_groups_first(group[doubts.left[asked]], group[doubts.right[asked]])]
        self._positions = asked[np.argsort(-stakes[asked], kind="stable")]
        if cluster is not None and len(last):
            companies = either_way(cluster[doubts.left], cluster[doubts.right])
            last = last[~np.isin(companies[last], companies[asked])]
            last, room = last[np.argsort(-doubts.score[last] * stakes[last], kind="stable")], room - count * is_timed
            last, left_out = last[:room], left_out + len(last[room:])
            self._positions, pairs = np.append(self._positions, last), count + len(last)
            self.cost = self.cost._replace(pairs=pairs, hours=pairs / self._pace / 60, on_groups=len(last))
        self.cost = self.cost._replace(left_out=left_out)
        self.asked, self.stakes = doubts.take(self._positions), stakes[self._positions] if money else None
        self._at_stake = {header: own[self._positions] for header, own in at_stake.items()}

    def _down_to(self, limit: float) -> Cost:
        return self._cost_of(np.flatnonzero(self._scores >= np.float32(limit)), limit)

    def _cost_of(self, chosen: NDArray[np.intp], limit: float) -> Cost:
        return Cost(limit, len(chosen), len(chosen) / self._pace / 60, float(self._gains[chosen].sum(dtype=np.float64)))

    def table(self, full_rows: Callable[[Ints], pa.Table], reasons: pa.Array | None = None) -> pa.Table:
        """Make the table of review.csv. `reasons` stand beside all the doubts, if their own findings do not tell."""
        return whole(self.deferred(full_rows, max(1, len(self._positions)), reasons))

    def deferred(
        self,
        full_rows: Callable[[Ints], pa.Table],
        piece_rows: int,
        reasons: pa.Array | None = None,
        digests: Hashes | None = None,
    ) -> Deferred:
        """Make the queue's table in pieces. Unless one piece holds it all, that takes the `digests` of all rows."""
        asked = self.asked
        words = asked.reasons() if reasons is None else reasons.take(self._positions)
        pairs = None if digests is None else distinct_pair_ids(digests[asked.left], digests[asked.right])

        def make(some: slice) -> pa.Table:
            own = asked.take(some)
            finest = 0 if self._cluster is None else GRAINS.index("company")
            grains = [GRAINS[grain] for grain in own.grain.clip(finest).tolist()]
            ends, ids = (full_rows(own.left), full_rows(own.right)), None if pairs is None else pairs[some]
            table = review_table(*ends, own.score, take_rows(words, some), grains, ids)
            for header, money in self._at_stake.items():
                table = table.add_column(table.column_names.index("score"), header, pa.array(money[some]))
            return table

        return Deferred(make, len(asked.left), piece_rows)


def learned_tables(learned: Edges | None, full_rows: Callable[[Ints], pa.Table], grain: Grain) -> dict[str, pa.Table]:
    """Lay out any pairs that learning has settled in the shape of a queue, so that they can be overruled."""
    if learned is None or not len(learned.score):
        return {}
    left, right = full_rows(learned.left), full_rows(learned.right)
    table = review_table(left, right, learned.score, learned.reasons().cast(pa.string()), grain)
    outcome = pa.array(["no match", "match"]).take(learned.is_match.view(np.int8))
    return {"learned": table.add_column(table.num_columns - 1, "outcome", outcome)}


def waiting_rows(asked: Edges, company: Ints, stays: Flags) -> Flags:
    """Mark the rows that an answer would move: those of each question's smaller company, or of both if equal.

    A company with a master row `stays`, whatever its size.
    """
    asked = asked.take(asked.at("company"))
    left, right = company[asked.left], company[asked.right]
    sizes, waiting = np.bincount(company, minlength=len(company)), np.zeros(len(company), bool)
    for ours, theirs in ((left, right), (right, left)):
        waiting[ours[~stays[ours] & (stays[theirs] | (sizes[ours] <= sizes[theirs]))]] = True
    return waiting[company]


def _across_groups_first(left: Ints, right: Ints) -> NDArray[np.intp]:
    """Bring forward one question for each two groups, since its answer settles both the companies and the groups."""
    leads = np.zeros(len(left), np.bool_)
    leads[numbered(either_way(left, right)).first] = True
    return np.argsort(~leads | (left == right), kind="stable")


def _stakes(doubts: Edges, cluster: Ints | None, money: Amounts) -> NDArray[np.float64]:
    """Return the money on both sides of each question. A credit counts as much as a debit."""
    amounts = np.abs(money.floats())
    if cluster is not None:
        amounts = np.bincount(cluster, amounts, len(cluster))[cluster]
    return np.round(amounts[doubts.left] + amounts[doubts.right], 2)
