"""Makes one question of each pair of companies that the ladder doubted, and of each doubtful pair of groups."""

import numpy as np

from samefirm.arrays.kernels import Flags, Ints
from samefirm.arrays.keys import among, either_way, positions, where
from samefirm.arrays.order import highest_first, numbered, order_of, starts_run
from samefirm.config import GRAINS
from samefirm.judge import Edges, Finding, Rule, holds
from samefirm.judge.rules import ONE_NAME, SETTLED, STOPPED
from samefirm.judge.vetoes import objections
from samefirm.resolve.clusters import Clusters
from samefirm.resolve.ladder import Ladder
from samefirm.resolve.similar_domains import similar_domains

# A pair is asked only if it is among this many best of one of its companies. Other answers will mostly settle the rest.
_PER_COMPANY = 3
# A wrong company costs more than a missed group, so groups add at most this share to the queue, or these few questions.
_GROUP_SHARE, _LEAST_ON_GROUPS = 0.25, 20
# What is true of two companies, whichever of their rows are shown.
_OF_COMPANIES = Finding.OTHER_ENDING | Finding.DOMAIN_SLIP


def open_questions(ladder: Ladder, lowest: float) -> Edges:
    """List the questions, likeliest first, down to the score `lowest`."""
    company = ladder.companies.labels
    parts = list(ladder.judged.where(lambda edges: (edges.score >= lowest) & ladder.companies.apart(*edges[:2])))
    for pairs, finding in similar_domains(ladder.clues, company):
        pairs = pairs.take(pairs.score >= lowest)
        edges = ladder.pairs.judge(ladder.pairs.score(pairs.left, pairs.right), "company")
        parts.append(edges._replace(score=pairs.score, reason=edges.reason | finding))
    edges = Edges.concat(parts)
    del parts  # A long list needs the room.
    edges = edges.take(~_in_a_tax_group(edges))
    if not len(edges.left):
        return edges
    edges = edges._replace(score=np.where(edges.is_match, edges.score.clip(max=STOPPED), edges.score))
    edges = edges.take(highest_first(edges.score))
    best, question = numbered(either_way(company[edges.left], company[edges.right]))
    remarks, tied = np.zeros(len(best), np.int64), np.zeros(len(best), np.bool_)
    np.bitwise_or.at(remarks, question, edges.reason & _OF_COMPANIES)
    tied[question[edges.rule == Rule.TWO_COMPANIES]] = True

    order = np.argsort(best)
    edges, remarks, tied = edges.take(best[order]), remarks[order], tied[order]
    # A match that is still open was stopped by what the whole clusters say.
    objection = objections(ladder.vetoes(Rule.NAME), company, edges.left, edges.right)
    edges = edges._replace(reason=edges.reason | remarks).stopped(edges.is_match, Rule.CLUSTERS_DIFFER)
    edges = edges.stopped((objection != Rule.NEW) & (remarks == 0), objection).stopped(tied, Rule.TWO_COMPANIES)
    edges = edges.take(~np.isin(objection, SETTLED))
    edges = edges.take(_among_best(company[edges.left], company[edges.right]))
    grain = np.where(ladder.pairs.may_be_one_site(edges), GRAINS.index("site"), GRAINS.index("company"))
    return edges._replace(grain=grain.astype(np.int8))


def group_questions(ladder: Ladder, groups: Clusters, asked: Edges, is_new: Flags | None = None) -> Edges:
    """List the questions on two groups, likeliest first. Only a pair with a row that `is_new` is asked, if given.

    Two groups wait while a question on their companies is `asked`, since a `same` there would join them.
    """
    limits, group = ladder.pairs.matcher.limits, groups.labels
    least = limits("group").review
    likely = ladder.pairs.likely_where(lambda some: (some.at("group") >= least) & groups.apart(some.left, some.right))
    edges = Edges.concat([ladder.pairs.edges(likely, "group"), ladder.unjoined_groups])
    edges = edges.take(groups.apart(edges.left, edges.right) & (edges.rule != Rule.NO_NAME))
    if is_new is not None:
        edges = edges.take(is_new[edges.left] | is_new[edges.right])
    edges = edges._replace(score=np.where(edges.is_match, edges.score.clip(max=STOPPED), edges.score))
    edges = edges.take(highest_first(edges.score))
    asked = asked.take(asked.score >= limits("company").review)
    between = either_way(group[edges.left], group[edges.right])
    best = np.sort(numbered(between).first)
    edges = edges.take(best[~among(between[best], either_way(group[asked.left], group[asked.right]))])
    if not len(edges.left):
        return edges
    vetoes = [ladder.forbidden["group"], *ladder.facts.vetoes("group", len(group))]
    edges = edges.take(objections(vetoes, group, edges.left, edges.right) == Rule.NEW)
    edges = edges.take(_among_best(group[edges.left], group[edges.right]))
    edges = edges.take(slice(max(_LEAST_ON_GROUPS, int(_GROUP_SHARE * len(asked.left)))))
    return edges.stopped(edges.is_match, Rule.CLUSTERS_DIFFER)


def _in_a_tax_group(edges: Edges) -> Flags:
    """Two names with their own numbers under one VAT number leave nothing to ask."""
    is_shared = holds(edges.reason, Finding.SAME_REGISTRATION) & ~holds(edges.reason, Finding.OWN_NUMBER | ONE_NAME)
    return is_shared & holds(edges.reason, Finding.OTHER_REGISTRATION)


def _among_best(left: Ints, right: Ints) -> Ints:
    companies = np.column_stack([left, right]).ravel()
    order = order_of(companies)
    rank = np.empty(len(order), np.int32)
    rank[order] = positions(np.cumsum(starts_run(companies[order]), dtype=np.int32))
    return where(rank.reshape(-1, 2).min(axis=1) < _PER_COMPANY)
