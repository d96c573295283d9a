"""Fits freshly derived clusters to those that a store has already.

Each stored cluster follows the derived one that holds most of its rows. Its other rows leave it if they may.
Otherwise they stay, but draw no further rows after them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Ints
from samefirm.arrays.keys import among, either_way, where
from samefirm.arrays.order import first_rows, numbered
from samefirm.arrays.pairs import pair_codes
from samefirm.arrays.pile import Pile
from samefirm.config import GRAINS, Grain
from samefirm.judge import Edges, Rule
from samefirm.resolve.clusters import Clusters
from samefirm.resolve.corrections import connecting
from samefirm.resolve.ladder import Ladder


class Known(NamedTuple):
    """Each row's stored site and company, as any labels, and whether the row is one of those to place."""

    site: NDArray[np.integer]
    company: NDArray[np.integer]
    is_new: Flags
    age: NDArray[np.integer] | None = None  # lower for older rows
    may_leave: Callable[[Ints], Flags] | None = None  # says which of some rows may; by default, none
    is_kept: Flags | None = None  # the rows of the companies that are not derived again

    def astray(self, company: Ints) -> Flags:
        """Say which rows these labels part from the larger, or else the older, part of their stored company."""
        return _home(first_rows(self.company), company, self.age) != company

    def has_new_row(self, edges: Edges) -> Flags:
        return self.is_new[edges.left] | self.is_new[edges.right]


def start_from_known(ladder: Ladder, known: Known) -> None:
    """Join the sites and companies that are kept as they are stored, so that only other rows are compared with them."""
    if known.is_kept is not None:
        rows = where(known.is_kept)
        for clusters, stored, grain in (
            (ladder.sites, known.site, "site"),
            (ladder.companies, known.company, "company"),
        ):
            clusters.join(Edges.of(first_rows(stored)[rows], rows, 1, 0, True, Rule.NAME, grain), [])


def follow_known(ladder: Ladder, groups: Clusters, known: Known) -> Clusters:
    """Replace the ladder's sites and companies by the stored ones with their new merges, and return the groups."""
    known = _without_misfits(ladder, known)
    sites, companies = Clusters(first_rows(known.site)), Clusters(first_rows(known.company))
    derived = Edges.concat(ladder.companies.merges)
    copies = ladder.pairs.index.first_copy
    # An identifier or an exact copy ties a new row even to a stored row that the rest of its company would not take.
    firm = known.has_new_row(derived) & ((derived.rule < Rule.SITE) | (copies[derived.left] == copies[derived.right]))
    followed = _followed(ladder, ladder.companies, derived, companies.labels, known.is_new, "company")
    ladder.join_by_rule(companies, Edges.concat([followed, derived.take(firm)]))

    # What made two rows one company comes first, so that no other tie outlives it when a run is undone.
    merges = Edges.concat([derived, *ladder.sites.merges])
    edges = _followed(ladder, ladder.sites, merges, sites.labels, known.is_new, "site")
    edges = _through_new_rows(edges, ladder.sites.labels, known)
    sites.join(edges.take(~companies.apart(edges.left, edges.right)), [ladder.forbidden["site"]], ties=False)

    everyone, merges = np.ones_like(known.is_new), Edges.concat([derived, *groups.merges])
    edges = _followed(ladder, groups, merges, companies.labels, everyone, "group")
    groups = Clusters(companies.labels)
    groups.join(edges, [ladder.forbidden["group"]], ties=False)
    ladder.sites, ladder.companies = sites, companies
    ladder.judged = Pile(_earlier_and_new([*ladder.judged, derived], companies, known))
    return groups


def _earlier_and_new(judged: list[Edges], companies: Clusters, known: Known) -> list[Edges]:
    """Keep the edges with a new row, and before them those of other pairs of companies.

    The earlier ones are not asked again. They use up their companies' questions, or each ingest would add as many.
    """
    edges = Edges.concat([own.take(companies.apart(own.left, own.right)) for own in judged])
    is_new, between = known.has_new_row(edges), either_way(companies.labels[edges.left], companies.labels[edges.right])
    return [edges.take(~among(between, between[is_new])), edges.take(is_new)]


def _without_misfits(ladder: Ladder, known: Known) -> Known:
    """Make new rows of those that leave their stored company."""
    if not (known.may_leave and len(rows := where(known.astray(ladder.companies.labels)))):
        return known
    leaves, alone = np.zeros_like(known.is_new), -1 - np.arange(len(known.is_new))
    leaves[rows] = known.may_leave(rows)
    return Known(np.where(leaves, alone, known.site), np.where(leaves, alone, known.company), known.is_new | leaves)


def _home(stored: Ints, derived: Ints, age: NDArray[np.integer] | None = None) -> Ints:
    """Give each row the derived cluster that holds most rows of its stored one, or of several the oldest row."""
    part = numbered(pair_codes(stored, derived)).number
    best_first = np.lexsort((part if age is None else age, -np.bincount(part)[part]))
    home = np.empty_like(stored)
    home[stored[best_first[::-1]]] = derived[best_first[::-1]]
    return home[stored]


def _followed(ladder: Ladder, derived: Clusters, merges: Edges, stored: Ints, is_new: Flags, grain: Grain) -> Edges:
    """Return edges that connect each derived cluster with a new row, but for the rows that belong elsewhere."""
    follows = (_home(stored, derived.labels) == derived.labels) & np.isin(derived.labels, derived.labels[is_new])
    labels = first_rows(np.where(follows, derived.labels, len(stored) + np.arange(len(stored))))
    edges = connecting(ladder.pairs, merges, labels, grain)
    return edges._replace(grain=np.full_like(edges.grain, GRAINS.index(grain)))


def _through_new_rows(edges: Edges, site: Ints, known: Known) -> Edges:
    """Let two stored sites meet only at a new row, so that they part again when that row's run is undone."""
    new_row = np.zeros_like(site)
    new_row[site[known.is_new]] = np.flatnonzero(known.is_new)
    old = edges.take(~known.has_new_row(edges) & (known.site[edges.left] != known.site[edges.right]))
    halves = (old._replace(left=end, right=new_row[site[end]]) for end in (old.left, old.right))
    return Edges.concat([edges.take(known.has_new_row(edges)), *halves])
