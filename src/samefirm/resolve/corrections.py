"""Applies answers to finished clusters. A `same` only ever joins, and a `different` cuts where least is lost."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from samefirm.answers import Constraint
from samefirm.arrays.components import span
from samefirm.arrays.kernels import Flags, Floats, Ints
from samefirm.arrays.keys import either_way, rows_of, varies, where
from samefirm.arrays.order import distinct, first_rows, highest_first, numbered
from samefirm.arrays.pairs import pair_codes
from samefirm.arrays.pile import Pile
from samefirm.config import GRAINS, Grain
from samefirm.judge import Edges, Finding, Rule, holds
from samefirm.judge.rules import ASSISTED
from samefirm.judge.vetoes import Veto
from samefirm.match.scores import Scores
from samefirm.resolve.clusters import Clusters
from samefirm.resolve.comparisons import Comparisons
from samefirm.resolve.ladder import Ladder

Apart = list[tuple[Ints, Ints]]  # pairs of sets of rows that no cluster may span
_SLIGHT = np.float32(0.01)  # the weight of what only breaks ties between cuts
_COMPARED_WITH = 100  # rows of a cluster, which stand for all when it is cut


def kept_apart(answers: Sequence[Constraint], never: list[list[Ints]], grain: Grain) -> Apart:
    """List what answers and written rules keep apart. Two companies may be of one group, but they share no site."""
    pairs = sorted(sorted(answer[:2]) for answer in answers if answer.at(grain) is False)
    return [*map(tuple, np.array(pairs, np.int32).reshape(-1, 2, 1)), *map(tuple, never * (grain != "group"))]


def are_kept_apart(pair: Ints, apart: Apart) -> bool:
    return any(pair[0] in ours and pair[1] in theirs for sides in apart for ours, theirs in (sides, sides[::-1]))


def as_veto(apart: Apart, rows: int) -> Veto:
    return Veto.between([side for sides in apart for side in sides], rows)


def obey(ladder: Ladder, groups: Clusters, answers: Sequence[Constraint], never: list[list[Ints]]) -> None:
    """Correct the companies, and then the sites within them and the groups around them."""
    apart = {grain: kept_apart(answers, never, grain) for grain in GRAINS}
    ladder.forbidden = {grain: as_veto(apart[grain], len(ladder.clues)) for grain in GRAINS}
    same = {grain: answered_same(answers, grain) for grain in GRAINS}
    named = Edges.concat(ladder.companies.merges)
    firm = Edges.concat([same["company"], named.take(named.rule <= Rule.ID)])
    _correct(ladder, ladder.companies, firm, apart["company"], "company")

    # A person who says `same` of a pair that may be one site has settled that too.
    at_one_site = same["company"].take(ladder.pairs.may_be_one_site(same["company"]))
    firm = Edges.concat([same["site"], at_one_site._replace(grain=np.zeros_like(at_one_site.grain))])
    ladder.sites.labels = first_rows(pair_codes(ladder.sites.labels, ladder.companies.labels))
    _correct(ladder, ladder.sites, firm.take(~ladder.companies.apart(firm.left, firm.right)), apart["site"], "site")
    _correct(ladder, groups, Edges.concat([*ladder.companies.merges, same["group"]]), apart["group"], "group")


def answered_same(answers: Sequence[Constraint], grain: Grain) -> Edges:
    parts = []
    for assisted, rule, score in ((False, Rule.DECISION, 1.0), (True, Rule.ASSISTANT, ASSISTED)):
        pairs = np.array([one[:2] for one in answers if one.at(grain) and one.assisted == assisted], np.int32)
        parts.append(Edges.of(*rows_of(distinct(either_way(*pairs.reshape(-1, 2).T))), score, 0, True, rule, grain))
    return Edges.concat(parts)


def _correct(ladder: Ladder, clusters: Clusters, firm: Edges, apart: Apart, grain: Grain) -> None:
    """Join along the `firm` edges that do not contradict what is kept `apart`, then cut the clusters that do."""
    units = Clusters(np.arange(len(clusters.labels), dtype=np.int32))
    vetoes = ladder.vetoes(Rule.DECISION) if grain == "company" else [ladder.forbidden[grain]]
    firm = firm.take(units.join(firm, vetoes, ties=False).allowed)
    labels = span(clusters.labels, firm.left, firm.right)[0]
    for ours, theirs in [*(sides for veto in vetoes[1:] for sides in _clashes(veto, labels)), *apart]:
        for label in np.intersect1d(labels[ours], labels[theirs]):
            rows = where(labels == label)
            leaves = leaving(
                ladder.pairs,
                rows,
                units.labels[rows],
                np.isin(rows, ours),
                np.isin(rows, theirs),
                ladder.forbidden[grain],
                grain,
            )
            for side in (rows[leaves], rows[~leaves]):
                labels[side] = side[:1]
    if apart and len(firm.left):  # Two clusters that met only through rows that are now cut off part again.
        labels = span(first_rows(pair_codes(labels, clusters.labels)), firm.left, firm.right)[0]
    merges = connecting(ladder.pairs, Edges.concat([firm, *clusters.merges]), labels, grain)
    clusters.labels, clusters.merges = labels, Pile([merges.take(merges.grain == GRAINS.index(grain))])


def _clashes(veto: Veto, labels: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Yield the rows of each two of a veto's marks that answers have brought into one cluster."""
    rows, marks = veto.marks
    for label in where(varies(labels[rows], marks, len(labels))):
        here = labels[rows] == label
        yield from combinations([rows[here & (marks == mark)] for mark in np.unique(marks[here])], 2)


def connecting(pairs: Comparisons, merges: Edges, labels: Ints, grain: Grain) -> Edges:
    """Choose the merges that connect each cluster. A row that has lost its tie gets the best other one."""
    merges = merges.take(labels[merges.left] == labels[merges.right])
    parts, used = span(np.arange(len(labels), dtype=np.int32), merges.left, merges.right)
    if not len(loose := where(parts != labels)):
        return merges.take(used)
    likely = pairs.likely.take(labels[pairs.likely.left] == labels[pairs.likely.right])
    likely = likely.take(parts[likely.left] != parts[likely.right])
    edges = pairs.judge(Scores.concat([likely, pairs.score(labels[loose], loose)]), grain)
    edges = edges.take(highest_first(edges.score))
    edges = edges.take(span(parts, edges.left, edges.right)[1])
    edges = edges._replace(is_match=np.ones_like(edges.is_match), rule=edges.rule.clip(max=Rule.NAME))
    return Edges.concat([merges.take(used), edges])


def leaving(
    pairs: Comparisons, rows: Ints, units: Ints, ours: Flags, theirs: Flags, forbidden: Veto, grain: Grain
) -> Flags:
    """Cut a cluster in two between `ours` and `theirs`, and say which rows go with ours. No unit is cut.

    The rows are ranked by how much better they fit ours than theirs. The cut falls where it parts the fewest
    matching pairs, so a stray row leaves alone, and two firms that were taken for one part whole. Parting rows that do
    not match earns nothing, or an answer on a stray row would halve a large, loose family.
    """

    def agreement(left: Ints, right: Ints) -> Floats:
        edges = pairs.judge(pairs.score(left, right), grain)
        amounts = (edges.score - np.float32(0.5)).clip(0) + _SLIGHT * (
            edges.score + holds(edges.reason, Finding.SAME_NAME)
        )
        amounts[forbidden.parts(forbidden, left, right)] = -len(rows)
        return amounts

    first, unit = numbered(units)
    surplus = [agreement(rows, np.full_like(rows, rows[side][0])) for side in (ours, theirs)]
    leaning = np.bincount(unit, surplus[1] - surplus[0]) / np.bincount(unit)
    leaning[unit[ours]], leaning[unit[theirs]] = -np.inf, np.inf
    rank = np.argsort(np.argsort(leaning, kind="stable"))[unit]
    sample = np.arange(len(rows))[:: len(rows) // _COMPARED_WITH + 1]
    left, right = np.repeat(np.arange(len(rows)), len(sample)), np.tile(sample, len(rows))
    amounts, size = agreement(rows[left], rows[right]), len(first)
    low, high = np.minimum(rank[left], rank[right]), np.maximum(rank[left], rank[right])
    across = np.cumsum(np.bincount(low, amounts, size) - np.bincount(high, amounts, size))  # a cut after each rank
    earliest, latest = rank[ours].max(), rank[theirs].min()
    return rank <= earliest + across[earliest : max(latest, earliest + 1)].argmin()
