"""Says what became of one pair at each stage of a finished link."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from samefirm.answers import Constraint
from samefirm.judge import Edges, Finding, Rule, holds
from samefirm.match.matcher import Matcher
from samefirm.match.scores import Scores
from samefirm.pipeline.given_pairs import contests_of
from samefirm.pipeline.links import adapted_matcher, copies_of
from samefirm.pipeline.run import Run
from samefirm.pipeline.shards import Shard
from samefirm.resolve.assignment import contest
from samefirm.results.explanation import Explanation, Scoring, explain_pair
from samefirm.tables import stack_roles


def explain_link(
    run: Run,
    answers: Sequence[Constraint],
    matches: Edges,
    asked: Edges,
    reference: int,
    record: int,
    is_rescored: bool,
) -> Explanation:
    """Explain what a link made of a pair.

    `matches` holds the run's match for this record, and `asked` the queue's line for this pair, if there is one.
    If the pair `is_rescored`, another version made the link, and only those two tell what became of it.
    """
    shard = run.records.shards[run.records.shard_numbers(np.array([record]))[0]]
    matcher, query, own = adapted_matcher(run, answers) or run.matcher, run.query(shard), record - shard.first
    ends = np.array([reference], np.int32), np.array([own], np.int32)
    contests = contests_of(matcher, query, run.shortlist(query, shard).candidates, *ends)
    query, candidates, scores, at, (was_scored,) = contests
    rows = stack_roles([run.reference.rows(np.array([reference])), run.records.rows(np.array([record]))])
    found, alone = explain_pair(matcher, query, candidates.take(at), scores.take(at), run.grain, rows)
    weighed = matcher.weigh(query.records, scores.take(at))
    if reference in matches.left:
        is_learned = holds(matches.reason, Finding.LEARNED)[0]
        scoring = _scoring(matcher, matcher.revise(query, weighed) if is_learned else weighed, matches)
        changes = "" if is_rescored else scoring.changes()
        verdict = _why_match(matches, run.model.threshold, changes)
        return replace(found, verdict=verdict, lost_at=None, score=scoring.final)

    edge = contests.edges(matcher)
    # The queue's score also knows which rivals the answers took out.
    scoring = _scoring(matcher, matcher.revise(query, weighed), asked if len(asked.left) else edge)
    with_score = f" Its score is {scoring.final:.4f}.{scoring.changes()}"
    if is_rescored:
        lost_at, cause = _as_saved(asked, float(edge.score[0]))
    elif holds(edge.reason, Finding.DISAGREE)[0]:
        lost_at, cause = "match", f"the record {Finding.DISAGREE.words}."
    elif not was_scored:
        lost_at, cause = _why_not_scored(run, shard, reference, own, bool(found.shared_keys))
    elif edge.rule[0] == Rule.TIE:
        lost_at, cause = "assign", f"lost in assignment, since another reference fits equally well.{with_score}"
    elif alone.is_match[0]:
        winner = "a decision, a rule or --one-per-source" if edge.is_match[0] else "a rival reference"
        lost_at, cause = "assign", f"lost in assignment to {winner}.{with_score}"
    else:
        why = scoring.why_no_match(matcher.limits(run.grain), may_be_asked=not len(matches.left))
        lost_at, cause = "match", f"lost in matching. {why}"
    instead = "".join(f" The record matched {id}." for id in run.reference.rows(matches.left)["id"].to_pylist())
    return replace(found, verdict=f"No match: {cause}{instead}", lost_at=lost_at, score=scoring.final)


def _scoring(matcher: Matcher, scores: Scores, final: Edges) -> Scoring:
    score, unrivalled = (round(float(edge.score[0]), 4) for edge in (final, contest(scores, matcher.model)))
    return Scoring.alone(matcher, scores, matcher.model.grain)._replace(final=score, has_rivals=score != unrivalled)


def _as_saved(asked: Edges, score_now: float) -> tuple[str, str]:
    """Give the stage and the outcome of a pair that another version did not match."""
    now = f"This version gives it {score_now:.4f}."
    if not len(asked.left):
        return "match", f"the pair is not in the queue either. {now}"
    waits = f"the pair waits for review, with score {asked.score[0]:.4f}: {asked.reasons()[0]}. {now}"
    return "assign" if asked.rule[0] in (Rule.TIE, Rule.RIVAL, Rule.CROWDED_OUT) else "match", waits


def _why_match(match: Edges, threshold: float, changes: str) -> str:
    rule = Rule(match.rule[0])
    if rule == Rule.MASTER_ID:
        return "Match, since the record gives the reference's id."
    if rule <= Rule.WRITTEN:
        return "Match, by a written rule." if rule == Rule.WRITTEN else f"Match, {rule.words}."
    by_rule = "" if rule in (Rule.SITE, Rule.NAME) else f" The rule {rule.label} joins them."
    return f"Match, with score {match.score[0]:.4f} (the threshold is {threshold:g}).{by_rule}{changes}"


def _why_not_scored(run: Run, shard: Shard, reference: int, record: int, has_keys: bool) -> tuple[str, str]:
    copies, pruned = (
        pairs.take((pairs.left == reference) & (pairs.right == record))
        for pairs in (copies_of(run, shard), run.scored("prune", shard))
    )
    if len(copies.left) or not run.index.is_first_copy[reference]:
        return "assign", "lost in assignment, since the reference is a copy of one that fits as well or better."
    if not len(pruned.left):
        cause = "their shared keys are too common, or other pairs share more" if has_keys else "they share no key"
        return "block", f"lost in blocking, since {cause}."
    cause = f"its probability {pruned.score[0]:.2g} is below the cut-off {run.model.pruning_cutoff:.2g}"
    if pruned.score[0] >= run.model.pruning_cutoff:
        cause = f"the reference has {run.config.pruning.per_reference} better candidates"
    return "prune", f"lost in pruning, since {cause}."
