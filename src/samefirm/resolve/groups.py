"""Gathers companies into corporate families. That is for totals, and never a reason to merge rows."""

import numpy as np

from samefirm.arrays.keys import Keys
from samefirm.judge import Rule
from samefirm.judge.names import read_brands
from samefirm.resolve.clusters import Clusters
from samefirm.resolve.ladder import Ladder


def join_groups(ladder: Ladder, groups: Clusters) -> None:
    """Join the companies that share an identifier, and then those that match as whole groups.

    Blocking finds only a row's likeliest partners, so names that start with one rare word are compared too, unless
    many strangers do.
    """
    forbidden, clues, least = [ladder.forbidden["group"]], ladder.clues, ladder.pairs.matcher.limits("group").match
    brands = Keys.of(read_brands(clues.fields).first_word * (ladder.pairs.index.lookalikes.common.weight == 0))
    sure = ladder.pairs.likely_where(lambda some: (some.at("group") >= least) & groups.apart(some.left, some.right))
    pairs = np.append(ladder.sharing([clues.identifiers.values.keys(), brands]), sure)
    del brands, sure  # A long list needs the room.
    edges = ladder.pairs.edges(pairs, "group", ladder.joinable)
    del pairs
    groups.join(edges.take(edges.rule < Rule.SITE), forbidden, ties=False)
    groups.join(ladder.cohesive(edges, groups, "group", ties=False), [*forbidden, ladder.namesakes()], ties=False)
    ladder.unjoined_groups = edges.take(groups.apart(edges.left, edges.right))
