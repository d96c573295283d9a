"""The last stage of `link`, over all shards."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from samefirm.answers import Constraint
from samefirm.arrays.kernels import Flags, Ints
from samefirm.arrays.pairs import Pairs, pair_codes
from samefirm.arrays.threads import in_threads
from samefirm.judge import Edges, Rule
from samefirm.judge.given_ids import BadIds
from samefirm.match.index import Query
from samefirm.match.learning import enough_answers, learning_notes
from samefirm.match.matcher import Matcher
from samefirm.match.scores import Scores
from samefirm.pipeline.assisted_links import with_assistant
from samefirm.pipeline.master_ids import named_references
from samefirm.pipeline.run import Run
from samefirm.pipeline.shards import Shard
from samefirm.pipeline.stage_files import load_arrays
from samefirm.pipeline.written_rules import with_written_rules
from samefirm.resolve.assignment import assign, one_per_source

_MANY_MORE = 0.1  # as a share of the matches


class Linked(NamedTuple):
    links: Edges  # in order of record
    learned: Edges  # the matches that learning made, and the pairs that it took out of the queue
    scored: Pairs  # all that the matcher scored, with their log-odds
    notes: list[str]
    bad_ids: list[BadIds]


def find_links(run: Run, answers: Sequence[Constraint], single: bool) -> Linked:
    """Assign the records of all shards.

    `answers` have the reference on the left. With `single`, a reference keeps one record of each source.
    """
    left, right, same = _said_by_people(answers)
    named, bad_ids = named_references(run)
    ruled, notes = with_written_rules(Edges.of(left, right, 1, 0, same, Rule.DECISION, run.grain), run, named)
    ruled, matcher = with_assistant(ruled, answers, run), adapted_matcher(run, answers)

    def of_shard(shard: Shard) -> tuple[Edges, Edges, Pairs]:
        scores, first = run.matched(shard), np.int32(shard.first)
        scored = Pairs(scores.left, scores.right + first, scores.log_odds[:, 0])
        own = ruled.take((ruled.right >= first) & (ruled.right < first + shard.size))
        revised = None
        if matcher:
            scores = matcher.weigh(records := run.normalized(shard), scores)
            revised = matcher.revise(matcher.index.beside(records), scores) if matcher.learned else None
        found = assign(scores, revised, own._replace(right=own.right - first), run.model)
        links, learned = (edges._replace(right=edges.right + first) for edges in found)
        return links, learned, scored

    shards, settled, scored = zip(*in_threads(of_shard, run.records.shards, run.config.threads), strict=True)
    links, learned = Edges.concat(shards), Edges.concat(settled)
    if single:
        links = one_per_source(links, run.records.source_codes())
        learned = learned.take(~learned.is_match | np.isin(learned.right, links.right[links.is_match]))
    notes += matcher.weights[run.grain].notes() if matcher and matcher.weights else []
    notes += learning_notes(learned) + run.distrust.notes() + _as_companies(run, int(links.is_match.sum()))
    return Linked(links, learned, Pairs.concat(scored), notes, bad_ids)


def _said_by_people(answers: Sequence[Constraint]) -> Ints:
    """Return the references, the records and the verdicts of the answers that no assistant gave."""
    return np.array([answer[:3] for answer in answers if not answer.assisted], np.int32).reshape(-1, 3).T.copy()


def adapted_matcher(run: Run, answers: Sequence[Constraint]) -> Matcher | None:
    """Return the matcher with what the own columns and the answers teach, or None if there is nothing to teach."""
    left, right, same = _said_by_people(answers)
    learning = run.config.learn and enough_answers(same > 0)
    if not (learning or run.config.compare):
        return None
    shards, codes = run.records.shards, pair_codes(left, right)
    matcher = run.matcher.with_weights(((run.normalized(shard), run.matched(shard)) for shard in shards), [run.grain])

    def answered() -> Iterator[tuple[Query, Scores, Flags]]:
        for shard in (shards[at] for at in np.unique(run.records.shard_numbers(right))):
            scores, records = run.matched(shard), run.normalized(shard)
            own = pair_codes(scores.left, scores.right + np.int32(shard.first))
            some = np.isin(own, codes)
            is_same = np.isin(own[some], codes[same > 0])
            yield matcher.index.beside(records), matcher.weigh(records, scores.take(some)), is_same

    return matcher.taught_by(answered(), run.grain) if learning else matcher


def copies_of(run: Run, shard: Shard) -> Pairs:
    """Load the references set aside as copies of a record's likeliest one. Records count from the shard's first."""
    return Pairs(*load_arrays(run.path("match", shard, "copies")))


def _as_companies(run: Run, matches: int) -> list[str]:
    if not run.may_suggest_companies:
        return []
    ((share,),) = load_arrays(run.path("match", run.records.shards[0], "companies"))
    more = round(float(share) * (len(run.records) - matches))
    note = f"About {more:,} more records would match as the same company at another place. Try --grain company."
    return [note] * (more >= max(3, _MANY_MORE * matches))
