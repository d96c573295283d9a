"""Gives each record to at most one business of the index, and sorts the rest into review and no match."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Floats, Ints
from samefirm.arrays.pairs import Pairs, pair_codes
from samefirm.judge import Edges, Finding, Rule, holds
from samefirm.match.model import Model
from samefirm.match.rivals import rivals_among
from samefirm.match.scores import Scores, as_score

# In the contest between a record's rows: the log-odds that a rule's match gains, and the most that others have.
_BY_RULE, _STOPPED = np.float32(10), np.float32(-0.5)
_BELOW_ONE = 0.9999  # the most that the matcher gives, so that a score of 1 shows that a rule has joined the pair


class Assignment(NamedTuple):
    """Both are in order of record."""

    links: Edges  # the matches, and the pairs for review of the records that have none
    learned: Edges  # the matches that learning made, and the pairs that it took out of the queue


def contest(scores: Scores, model: Model, owners: Ints | None = None) -> Edges:
    """Judge pairs at the model's grain, once a record's rivals share one probability with "none of them"."""
    limits = model.limits(model.grain)
    alone = scores.at(model.grain).clip(max=max(_BELOW_ONE, limits.match))
    edges = Edges.judged(Pairs(scores.left, scores.right, alone), scores.reason, model.grain, limits.match)
    slope, offset = model.calibration  # The calibration was fitted to what comes out of the contest.
    log_odds = (scores.log_odds[:, scores.column(model.grain)] - offset) / slope
    by_rule, stopped = edges.is_match & (edges.score > alone), edges.score < alone
    log_odds = np.where(by_rule, log_odds.clip(0) + _BY_RULE, np.where(stopped, log_odds.clip(max=_STOPPED), log_odds))
    odds = Pairs(edges.left, edges.right, np.exp(log_odds.clip(-30, 30)))
    rival, others, _ = odds.rivals() if owners is None else rivals_among(odds, owners)
    score: Floats = as_score(slope * (log_odds - np.log1p(others)) + offset)
    score = np.where(edges.is_match, score, np.where(edges.score > alone, edges.score, np.minimum(score, edges.score)))
    # Equal rivals share the probability, so a tie is shown if any one of them alone would have been.
    edges = edges.stopped((odds.score == rival) & (edges.score >= limits.review), Rule.TIE)
    lost = edges.is_match & ((odds.score < rival) | (score < limits.match))
    return edges.stopped(lost, Rule.RIVAL)._replace(score=score)


def assign(
    scores: Scores, revised: Scores | None, ruled: Edges, model: Model, owners: Ints | None = None
) -> Assignment:
    """Choose each record's match, where answers and written rules have not `ruled`.

    The `revised` scores hold what was learned, and never undo a match.
    """
    forced = ruled.take(ruled.is_match)
    if len(ruled.left):
        refused = np.isin(pair_codes(scores.left, scores.right), pair_codes(ruled.left, ruled.right))
        is_open = ~refused & ~np.isin(scores.right, forced.right)
        scores, revised = scores.take(is_open), revised and revised.take(is_open)
    links = matches_and_doubts(contest(scores, model, owners), model)
    if revised is None:
        return Assignment(_in_order_of_record([links, forced]), links.take(slice(0)))
    matches, doubts = links.take(links.is_match), links.take(~links.is_match)
    again = contest(revised.take(~np.isin(revised.right, matches.right)), model, owners)
    again = again._replace(reason=again.reason & ~Finding.LEARNED | again.is_match * np.int64(Finding.LEARNED))
    new = matches_and_doubts(again, model)
    gone = np.setdiff1d(pair_codes(doubts.left, doubts.right), pair_codes(new.left, new.right))
    learned = again.take(again.is_match | np.isin(pair_codes(again.left, again.right), gone))
    return Assignment(
        _in_order_of_record([matches, new, forced]), learned._replace(reason=learned.reason | Finding.LEARNED)
    )


def matches_and_doubts(edges: Edges, model: Model) -> Edges:
    """Keep the matches of a contest, and the pairs for review of the records that have none."""
    has_match = np.zeros(edges.right.max(initial=0) + 1, np.bool_)
    has_match[edges.right[edges.is_match]] = True
    doubtful = (edges.rule == Rule.TIE) | (edges.score >= model.limits(model.grain).review)
    return edges.take(edges.is_match | (doubtful & ~has_match[edges.right]))


def _in_order_of_record(parts: list[Edges]) -> Edges:
    edges = Edges.concat(parts)
    return edges.take(np.argsort(edges.right, kind="stable"))


def one_per_source(links: Edges, sources: NDArray[np.int16]) -> Edges:
    """A reference keeps only its best record of each source. The others go to review, and so do equally good ones.

    A person's match comes first, and one that learning made comes last, so that learning undoes no match.
    """
    matches = np.flatnonzero(links.is_match)
    group = pair_codes(links.left[matches], sources[links.right[matches]])
    is_ruled = (links.rule <= Rule.WRITTEN) & (links.rule != Rule.ASSISTANT)
    score = links.score[matches] + is_ruled[matches] - holds(links.reason[matches], Finding.LEARNED)
    order = np.lexsort((-score, group))
    group, score, matches = group[order], score[order], matches[order]
    is_best = np.diff(group, prepend=-1) != 0
    is_tied = np.append(~is_best[1:] & (score[1:] == score[:-1]), False)[: len(is_best)]
    crowded_out = np.zeros_like(links.is_match)
    crowded_out[matches] = (~is_best | is_tied) & ~is_ruled[matches]
    return links.stopped(crowded_out, Rule.CROWDED_OUT)
