"""What more answers would make of a folder's open questions. It runs the job's last stage again, and saves nothing."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.answers import Constraint
from samefirm.arrays.kernels import Floats, Ints
from samefirm.arrays.keys import either_way
from samefirm.judge import Edges
from samefirm.pipeline.clusters import find_clusters, weighed_pairs
from samefirm.pipeline.links import find_links
from samefirm.resolve.assignment import contest
from samefirm.resolve.comparisons import Comparisons
from samefirm.resolve.order import inverse
from samefirm.results.saved import need_saved


class Relearned(NamedTuple):
    """Each array has a value for each pair of review.csv."""

    scores: Floats  # NaN for a pair that is settled through others
    settled: NDArray[np.int8]  # 1 if it would match, -1 if it would leave the queue unmatched, else 0


def relearn(folder: Path | str, constraints: Sequence[Constraint]) -> Relearned:
    """Predict what a rerun would make of the open questions.

    `constraints` are all the answers, with rows numbered through all sources.
    """
    saved = need_saved(folder)
    asked, first = saved.questions, saved.references
    with saved.run() as run:
        if saved.job == "dedupe":
            found = find_clusters(run, constraints, saved.register_labels.facts(run.order)).in_order_of(run.order)
            # Questions on groups are left as they are.
            on_companies, questions = asked.at("company"), found.questions.take(found.questions.at("company"))
            same = on_companies & (found.company[asked.left] == found.company[asked.right])
            scores = np.where(on_companies, _scores_of(asked, questions, found.company), asked.score)
            learned = np.where(on_companies, _scores_of(asked, found.learned, saved.cluster), np.nan)
        else:
            answers = [
                pair._replace(right=pair.right - first, same=said, grain=saved.grain)
                for pair in constraints
                if pair.left < first <= pair.right and (said := pair.at(saved.grain)) is not None
            ]
            links = (linked := find_links(run, answers, saved.one_per_source)).links
            links, rows = links._replace(right=links.right + first), np.arange(len(saved.lists), dtype=np.int32)
            same, scores = (
                ~np.isnan(_scores_of(asked, links.take(links.is_match), rows)),
                _scores_of(asked, links, rows),
            )
            learned = _scores_of(asked, linked.learned._replace(right=linked.learned.right + first), rows)
    limit = run.model.limits(saved.grain).review if saved.job == "dedupe" else 0  # A link keeps its ties at any score.
    # A queue that was sized in hours holds pairs that were below the limit to begin with.
    dropped = np.isnan(scores) | ((scores < limit) & (asked.score >= limit))
    return Relearned(np.where(np.isnan(scores), learned, scores), np.select([same, dropped], [1, -1]).astype(np.int8))


def first_verdicts(folder: Path | str, left: Ints, right: Ints) -> Edges:
    """Judge pairs as the run did before it learned from any answer. Of a link, only those that it scored are given."""
    saved = need_saved(folder)
    with saved.run() as run:
        if saved.job == "dedupe":
            pairs, position = Comparisons(*weighed_pairs(run)), inverse(run.order)
            edges = pairs.judge(pairs.score(position[left], position[right]), "company")
            return edges._replace(left=left, right=right)
        parts = []
        for shard in run.records.shards:
            edges = contest(run.matched(shard), run.model)
            edges = edges._replace(right=edges.right + np.int32(shard.first + saved.references))
            parts.append(edges.take(np.isin(either_way(edges.left, edges.right), either_way(left, right))))
        return Edges.concat(parts)


def _scores_of(asked: Edges, edges: Edges, cluster: Ints) -> Floats:
    """Return the score of the edge between the same two clusters, or NaN."""
    wanted, held = (either_way(cluster[some.left], cluster[some.right]) for some in (asked, edges))
    near = np.isin(held, wanted)
    scores = dict(zip(held[near].tolist(), edges.score[near].tolist(), strict=True))
    return np.array([scores.get(code, np.nan) for code in wanted.tolist()], np.float32)
