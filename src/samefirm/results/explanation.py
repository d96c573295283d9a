"""All that is known of one pair, and the judge's verdict on it in words, after any job."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from samefirm.answers.accounts import fit_to_show
from samefirm.arrays.components import reached_by
from samefirm.arrays.kernels import Ints
from samefirm.arrays.pairs import Pairs
from samefirm.columns import Field, Records
from samefirm.config import Grain
from samefirm.judge import Edges, Rule
from samefirm.judge.rules import Limits
from samefirm.match.blocking import shared_keys
from samefirm.match.index import Query
from samefirm.match.matcher import Matcher
from samefirm.match.model.fit import contributions
from samefirm.match.scores import Candidates, Scores
from samefirm.report.text import printable

FEATURES_SHOWN = 12


@dataclass(frozen=True)
class Explanation:
    """An explanation says why two rows are the same or are not. `str()` gives it in words."""

    verdict: str
    lost_at: str | None  # the stage, or None for a match
    score: float
    reason: str
    originals: tuple[dict[str, str], dict[str, str]]
    normalized: tuple[dict[str, str], dict[str, str]]
    shared_keys: dict[str, int]
    features: dict[str, float]
    contributions: dict[str, float]  # to the matcher's log-odds, largest effect first
    adjustments: dict[str, float]  # what the compared columns and learning add to that
    titles: tuple[str, str] = ("Reference", "Record")
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        lines = [*self.notes, *map(printable, self.verdict.splitlines()), f"Evidence: {self.reason}"]
        for title, original, normalized in zip(self.titles, self.originals, self.normalized, strict=True):
            lines += ["", f"{title}: {printable(' | '.join(filter(None, original.values())))}"]
            lines += [f"  {field:<13}{printable(words)}" for field, words in normalized.items()]
        keys = ", ".join(f"{name} ×{count}" for name, count in self.shared_keys.items())
        lines += ["", f"Shared keys: {keys or 'none'}", "", f"{'Feature':<30}{'Value':>9}{'Log-odds':>10}"]
        shares = list(self.contributions.items())
        lines += [f"{name:<30}{self.features[name]:>9.3g}{share:>+10.2f}" for name, share in shares[:FEATURES_SHOWN]]
        rest = shares[FEATURES_SHOWN:]
        more = {f"{len(rest)} others": sum(share for _, share in rest)} | self.adjustments
        return "\n".join([*lines, *(f"{printable(name):<39}{share:>+10.2f}" for name, share in more.items())])


class Scoring(NamedTuple):
    """This holds a pair's score after each step that may change it."""

    own: float  # the matcher's
    judged: float  # after the table of rules
    final: float  # as the results give it
    rule: Rule
    has_rivals: bool = False  # that changed the score

    @staticmethod
    def alone(matcher: Matcher, scores: Scores, grain: Grain) -> "Scoring":
        edge = matcher.judge(scores, grain)
        own, judged = round(float(scores.at(grain)[0]), 4), round(float(edge.score[0]), 4)
        return Scoring(own, judged, judged, Rule(edge.rule[0]))

    def changes(self) -> str:
        """Give the matcher's own score and what changed it, unless it is the final one."""
        causes = [f"the rule {self.rule.label}"] * (self.judged != self.own) + ["rival references"] * self.has_rivals
        if not causes or self.final == self.own:
            return ""
        return f" The matcher's own score is {self.own:.4f}, which {' and '.join(causes)} changed."

    def why_no_match(self, limits: Limits, may_be_asked: bool = True) -> str:
        band = "goes to review" if may_be_asked and self.final >= limits.review else "is below the threshold"
        said = f"Its score {self.final:.4f} {band}; a match needs {limits.match:g}.{self.changes()}"
        is_stopped = self.own >= limits.match and self.rule > Rule.NEW
        return said + f" Only a person or a stricter rule may join them: {self.rule.words}." * is_stopped


def explain_pair(
    matcher: Matcher, query: Query, pair: Candidates, scores: Scores, grain: Grain, rows: pa.Table
) -> tuple[Explanation, Edges]:
    """Explain one pair by itself, and give its edge. The verdict says why it is no match, and is blank for one.

    `scores` are the matcher's own, and `rows` holds the two rows as they were read.
    """
    weighed, at = matcher.weigh(query.records, scores), scores.column(grain)
    revised = matcher.revise(query, weighed)
    adjustments: dict[str, float] = {}
    if query is matcher.index.itself:
        adjustments["how often the list repeats a name"] = matcher.odds_of_list(grain)
        adjustments["the length of the list"] = round(float(matcher.odds_of_length(grain, scores.reason)[0]), 1)
        adjustments["other names like these"] = round(float(matcher.odds_of_sisters(grain, scores)[0]), 1)
        adjustments = {cause: amount for cause, amount in adjustments.items() if amount}
    if matcher.weights:
        adjustments |= matcher.weights[grain].explain(matcher.index.columns.levels(query.records, *scores[:2])[0])
    if grain in matcher.learned:
        adjustments["learned from the answers"] = float(revised.log_odds[0, at] - weighed.log_odds[0, at])
    if not (edge := matcher.judge(weighed, grain)).is_match[0]:  # Learning undoes no match.
        edge, weighed = matcher.judge(revised, grain), revised

    features = next(matcher.features(query, pair))
    keys = shared_keys(query.sides, query.context.points, int(scores.left[0]), int(scores.right[0]))
    shares: dict[str, float] = {}
    for forest in matcher.model_for(query, grain).forests:
        for name, share in contributions(forest, features).items():
            shares[name] = shares.get(name, 0) + share
    ours, theirs = fit_to_show(rows).to_pylist()
    explanation = Explanation(
        "" if edge.is_match[0] else Scoring.alone(matcher, weighed, grain).why_no_match(matcher.limits(grain)),
        None if edge.is_match[0] else "match",
        round(float(edge.score[0]), 4),
        edge.reasons()[0].as_py(),
        (ours, theirs),
        (_fields(matcher.index.records.take(scores.left)), _fields(query.records.take(scores.right))),
        {key.name.lower().replace("_", " "): count for key, count in sorted(keys.items())},
        {name: float(values[0]) for name, values in features.items()},
        dict(sorted(shares.items(), key=lambda item: -abs(item[1]))),
        adjustments,
    )
    return explanation, edge


def _fields(record: Records) -> dict[str, str]:
    texts = {field.name.lower(): record.text(field)[0].as_py() for field in Field}
    texts["clue"] = " ".join("bank" if word.startswith("bank:") else word for word in texts["clue"].split())
    return {field: text for field, text in texts.items() if text}


class Clustering(NamedTuple):
    """This says what `dedupe` or a store made of two rows."""

    same: bool
    steps: Sequence[str]  # the merges that lead from one to the other
    compared: bool
    question: tuple[float, str] | None  # the score and reason of the open question on their companies
    forbidden: bool  # by an answer or a written rule
    known: str = ""  # what a master list, the parents or a register have to say against the pair
    is_rescored: bool = False  # Another version made this outcome, so today's score does not tell why.


def explain_rows(
    matcher: Matcher, left: int, right: int, grain: Grain, rows: pa.Table, outcome: Clustering | None
) -> Explanation:
    """Explain two rows of the matcher's own list. Without an outcome, no job has asked about them at this grain."""
    pair = Pairs(np.array([left], np.int32), np.array([right], np.int32), np.full(1, -1, np.float32))
    scores = matcher.score_within(pair.left, pair.right)
    found, edge = explain_pair(matcher, matcher.index.itself, Candidates.alone(pair), scores, grain, rows)
    found = replace(found, titles=("Left", "Right"))
    if outcome and outcome.same:
        return replace(found, verdict="\n".join([f"One {grain}.", *outcome.steps]), lost_at=None)
    if outcome and outcome.forbidden:
        lost_at, cause = "assign", "An answer or a written rule says that they are different."
    elif outcome and outcome.known:
        lost_at, cause = "assign", outcome.known
    elif outcome and outcome.is_rescored:
        lost_at = "match" if outcome.compared else "block"
        cause = f"This version gives the pair by itself {found.score:.4f}."
    elif not edge.is_match[0]:
        lost_at, cause = "match", found.verdict
    elif outcome is None:
        verdict = f"The run did not ask this. By themselves they would be one {grain}, with score {found.score:.4f}."
        return replace(found, verdict=verdict)
    elif not outcome.compared:
        lost_at, cause = "block", "They were not compared, since other rows share more keys with them."
    else:
        alone = f"The pair alone would match, with score {found.score:.4f}"
        lost_at, cause = "assign", f"{alone}, but the rows already joined to them clash or tie."
    question = outcome and outcome.question
    waiting = f" Their companies wait for review, with score {question[0]:.4f}: {question[1]}." if question else ""
    return replace(found, verdict=f"Not one {grain}. {cause}{waiting}", lost_at=lost_at)


def chain_of_merges(left: Ints, right: Ints, start: int, end: int) -> list[int]:
    """Return the positions of the fewest merges that lead from one row to another."""
    rows, numbers = np.unique(np.concatenate([[start, end], left, right]), return_inverse=True)
    left, right = np.split(numbers[2:].astype(np.int32), 2)
    pair_of, row, chain = reached_by(np.arange(len(rows)) == numbers[1], left, right), numbers[0], []
    while (pair := int(pair_of[row])) >= 0:
        chain.append(pair)
        row = left[pair] + right[pair] - row
    return chain
