"""Gives each record of one list a site, a company and a group."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from functools import partial
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from samefirm.answers import Constraint
from samefirm.arrays.components import reached_by
from samefirm.arrays.kernels import Flags, Floats, Ints
from samefirm.arrays.keys import Keys, combine, concatenated, either_way, repeated, where
from samefirm.arrays.order import highest_of_each, numbered
from samefirm.arrays.pairs import Pairs
from samefirm.arrays.pile import Pile
from samefirm.arrays.threads import in_threads, side_by_side
from samefirm.config import GRAINS
from samefirm.judge import Edges, Finding, Rule, holds
from samefirm.judge.facts import Facts, Together
from samefirm.judge.rules import STOPPED, overrides
from samefirm.judge.written import find_written, rule_keys
from samefirm.match.learning import learning_notes
from samefirm.match.matcher import Matcher
from samefirm.match.scores import Scores
from samefirm.resolve.assisted import obey_by_rank
from samefirm.resolve.clusters import Clusters
from samefirm.resolve.comparisons import Comparisons
from samefirm.resolve.corrections import as_veto, kept_apart
from samefirm.resolve.groups import join_groups
from samefirm.resolve.known import Known, follow_known, start_from_known
from samefirm.resolve.ladder import Ladder
from samefirm.resolve.order import inverse
from samefirm.resolve.questions import group_questions, open_questions
from samefirm.resolve.sites import gather_sites
from samefirm.tables.text import hash_text


@dataclass(frozen=True)
class Resolution:
    """The clusters of a list, how they came about, and the open questions."""

    site: Ints  # for each row, a row that stands for its site
    company: Ints  # and one for its company
    group: Ints  # and one for its group
    rule: NDArray[np.int8]  # the Rule that brought the row into its company; NEW for its first row
    score: Floats  # the matcher's for that merge, and 1 for the other rules
    merges: Edges  # in the order of their use. Those `at` a grain connect its clusters.
    questions: Edges  # likeliest first, for companies and then for groups. Its grain is that of a `same`.
    learned: Edges  # the merges that learning made, and the doubts that it settled as different
    compared: Pairs  # every pair that was judged, merged or not
    overruled: list[int]  # positions of the `same` constraints that contradict a `different` one or a written rule
    notes: list[str]  # what the user should know, such as written rules that fit no row

    def in_order_of(self, rows: Ints, threads: int = 1) -> "Resolution":
        """Renumber a resolution of a list whose rows were put in this order."""
        position, names = inverse(rows), [field.name for field in fields(self)]

        def renumbered(name: str) -> Any:
            found = getattr(self, name)
            if isinstance(found, Edges | Pairs):
                return found._replace(left=rows[found.left], right=rows[found.right])
            if isinstance(found, np.ndarray):
                return (rows[found] if name in GRAINS else found)[position]
            return found

        return Resolution(*in_threads(renumbered, names, threads))


def resolve(
    matcher: Matcher,
    likely: Scores,
    origins: pa.Table,
    answers: Sequence[Constraint] = (),
    known: Known | None = None,
    lowest: float | None = None,
    facts: Facts | None = None,
) -> Resolution:
    """Cluster the matcher's rows along their weighed `likely` pairs. Ties go by position, so order them by content.

    The `facts` and the matcher cluster first, as if nobody had answered. Then the answers correct that, and last, what
    was learned from them settles open pairs. So an answer never moves a row by changing what the ladder met first.

    `origins` holds each row's `source` and `id`. Questions that score below `lowest` are left out.
    """
    index, rows = matcher.index, len(matcher.index)
    written = find_written(index.config.rules, origins, index.clues)
    forbidden = {grain: as_veto(kept_apart((), written.apart, grain), rows) for grain in GRAINS}
    named = [Together(Rule.WRITTEN, Keys.concat(rule_keys(written.together)))]
    if not known:  # A store follows its rows' ids itself, since an id may pass to another business.
        named.append(Together(Rule.ID, _repeated_ids(origins)))
    del origins  # A long list needs the room.
    ladder = Ladder(Comparisons(matcher, likely), forbidden, (facts or Facts()).plus(named))
    del likely
    if known:
        start_from_known(ladder, known)
    ladder.join_what_is_known()
    ladder.climb()
    groups = Clusters(ladder.companies.labels)
    side_by_side(index.threads, partial(gather_sites, ladder), partial(join_groups, ladder, groups))
    if answers:
        obey_by_rank(ladder, groups, answers, written.apart)
        gather_sites(ladder)
    if matcher.learned:
        _climb_again(ladder, groups)
    if known:
        groups = follow_known(ladder, groups, known)
    groups = _fitted_to_facts(ladder, groups)
    _ask_as_link_would(ladder)
    ladder.make_room()

    lowest = matcher.limits("company").review if lowest is None else lowest
    questions = _questions(ladder, groups, known, lowest)
    ladder.make_room()
    compared, (rule, score) = side_by_side(index.threads, partial(_compared, ladder), partial(_rules, ladder))
    labels = {"site": ladder.sites.labels, "company": ladder.companies.labels, "group": groups.labels}
    merges = ladder.companies.merges, ladder.sites.merges, groups.merges
    learned = _learned(ladder, chain(*merges))
    learned = learned.take(learned.is_match | known.has_new_row(learned)) if known else learned
    del ladder
    on_columns = matcher.weights["company"].notes() if matcher.weights else []
    return Resolution(
        **labels,
        rule=rule,
        score=score,
        merges=Edges.concat(chain(*merges)),
        questions=questions,
        learned=learned,
        compared=compared,
        overruled=[
            at
            for at, (a, b, same, grain, assisted, *_) in enumerate(answers)
            if same and not assisted and labels[grain][a] != labels[grain][b]
        ],
        notes=written.notes + index.clues.distrust.notes() + on_columns + learning_notes(learned),
    )


def _repeated_ids(origins: pa.Table) -> Keys:
    ids = hash_text(origins["id"])
    return repeated(Keys.of(combine(ids, hash_text(origins["source"])) * (ids != 0)))


def _climb_again(ladder: Ladder, groups: Clusters) -> None:
    """Join what learning has brought to a match, and judge the open pairs afresh."""
    likely = ladder.pairs.likely
    ladder.pairs = Comparisons(ladder.pairs.matcher, likely.take(ladder.sites.apart(*likely[:2])), revised=True)
    ladder.judged = Pile(edges for edges in ladder.judged if (edges.rule == Rule.TWO_COMPANIES).any())
    ladder.join_links(learned=True)
    ladder.climb()
    gather_sites(ladder)
    groups.include(ladder.companies.labels)
    join_groups(ladder, groups)


def _fitted_to_facts(ladder: Ladder, groups: Clusters) -> Clusters:
    """Make the groups afresh from the facts on families, and keep those of their merges that the facts allow."""
    joins, vetoes = ladder.facts.joins("group"), ladder.facts.vetoes("group", len(groups.labels))
    if not (joins or vetoes):
        return groups
    fitted, merges = Clusters(ladder.companies.labels), Edges.concat(groups.merges)
    parts = [(Rule.DECISION, merges.take(merges.rule == Rule.DECISION))]
    parts += [(fact.rule, ladder.edges_of(fact, fitted)) for fact in joins]
    for rule, edges in (*parts, (Rule.NAME, merges)):
        obeyed = [veto for veto in vetoes if not overrides(rule, veto.rule)]
        fitted.join(edges, [ladder.forbidden["group"], *obeyed], ties=False)
    return fitted


def _ask_as_link_would(ladder: Ladder) -> None:
    """Leave it to the links which rows may be a master row's. Of the other rows in its company, only a match asks."""
    company, master, edges = ladder.companies.labels, ladder.facts.master, ladder.judged
    if len(master):
        found, has_master = Edges.concat(edges), np.isin(company, company[master])
        found = found.take(~np.isin(found.left, master) & ~np.isin(found.right, master))
        crosses = has_master[found.left] != has_master[found.right]
        stopped = found.take(crosses & found.is_match).stopped(True, Rule.NOT_LINKED)
        stopped = stopped._replace(score=stopped.score.clip(max=STOPPED))
        ladder.judged = Pile([found.take(~crosses), stopped, ladder.facts.links])
        ladder.closed = master[:0]  # A link's doubt keeps its own reason.


def _questions(ladder: Ladder, groups: Clusters, known: Known | None, lowest: float) -> Edges:
    asked = open_questions(ladder, lowest)
    asked = asked.take(known.has_new_row(asked)) if known else asked
    return Edges.concat([asked, group_questions(ladder, groups, asked, known.is_new if known else None)])


def _learned(ladder: Ladder, made: Iterable[Edges]) -> Edges:
    """List the merges that learning made, and a pair for each two companies that it took out of the queue."""
    if not ladder.pairs.revised:
        return Edges.concat([])
    company, edges = ladder.companies.labels, Edges.concat(ladder.judged)
    edges = edges.take(ladder.companies.apart(edges.left, edges.right))
    between = either_way(company[edges.left], company[edges.right])
    still_open = np.isin(between, between[edges.score >= ladder.pairs.matcher.limits("company").review])
    dismissed = where(holds(edges.reason, Finding.LEARNED) & ~still_open)
    merges = Edges.concat([some.take(holds(some.reason, Finding.LEARNED)) for some in made])
    merges = merges.take(np.sort(numbered(either_way(merges.left, merges.right)).first))
    return Edges.concat([merges, edges.take(np.sort(dismissed[numbered(between[dismissed]).first]))])


def _compared(ladder: Ladder) -> Pairs:
    """List each pair once, with its highest score as one company."""
    likely, others = ladder.pairs.likely, [Pairs.blank(0)]
    score = likely.at("company")
    for edges in chain(ladder.judged, ladder.companies.merges):
        at = ladder.pairs.find(edges.left, edges.right)
        np.maximum.at(score, at[at >= 0], edges.score[at >= 0])
        others.append(Pairs(*edges[:3]).take(at < 0))
    pairs = concatenated(others)
    first, highest = highest_of_each(either_way(pairs.left, pairs.right), pairs.score)
    return Pairs.concat(
        [Pairs(likely.left, likely.right, score), Pairs(pairs.left[first], pairs.right[first], highest)]
    )


def _rules(ladder: Ladder) -> tuple[NDArray[np.int8], Floats]:
    """Find the rule and score that brought each row to its company's master row, or else its fullest located one."""
    company = ladder.companies.labels
    rank = ladder.clues.places.located.astype(np.int8) << 5 | ladder.detail
    rank[ladder.facts.master] = np.iinfo(np.int8).max
    # The last merge stands for the first rows, which none reaches.
    none = Edges.of(company[:1], company[:1], 1, 0, False, Rule.NEW, "company")
    merges = ((own.left, own.right, own.rule, own.score) for own in chain(ladder.companies.merges, [none]))
    left, right, rule, score = map(np.concatenate, zip(*merges, strict=True))
    pair = reached_by(_first_of_highest(company, rank), left, right)
    return rule[pair], score[pair]


def _first_of_highest(cluster: Ints, rank: NDArray[np.int8]) -> Flags:
    """Mark in each cluster the first of the rows that rank highest."""
    highest, first = np.zeros_like(rank), np.full_like(cluster, len(cluster))
    np.maximum.at(highest, cluster, rank)
    rows = where(rank == highest[cluster])
    np.minimum.at(first, cluster[rows], rows)
    return first[cluster] == np.arange(len(cluster), dtype=np.int32)
