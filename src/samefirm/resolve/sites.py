"""Once the companies are settled, joins the sites within each that the matcher had no reason to join."""

from functools import reduce

import numpy as np

from samefirm.arrays.kernels import Flags, Tags
from samefirm.arrays.keys import Groups, Keys, combine, shared, varies, where
from samefirm.arrays.order import highest_first
from samefirm.columns import Field
from samefirm.judge import Edges, Rule
from samefirm.judge.findings import Finding, holds
from samefirm.match.scores import Scores
from samefirm.resolve.ladder import Ladder


def gather_sites(ladder: Ladder) -> None:
    """Rows of one name at one address are one site. A vaguer row goes to the only site that it can mean."""
    places, company = ladder.clues.places, ladder.companies.labels
    has_street, has_town = places.street != 0, (places.city != 0) | (places.postcode != 0)
    town, everyone = np.where(places.city != 0, places.city, places.postcode), np.ones(len(company), bool)
    branch = ladder.clues.fields.whole(Field.BRANCH)

    def gather(vague: Flags, usable: Flags, *fields: Tags, check_names: bool = True) -> None:
        edges = _ties(ladder, _sharing(ladder, vague, usable, branch, *fields), ~vague, check_names)
        ladder.sites.join(edges, [ladder.forbidden["site"]], ties=False)

    gather(everyone, has_street, places.street, places.number, town)
    gather(everyone, has_street & (places.postcode != 0), places.street, places.number, places.postcode)
    gather(~has_town, has_street, places.street, places.number, check_names=False)
    gather(~has_street, has_town, town, places.region)
    gather(~places.local, places.region != 0, places.region, check_names=False)
    _place_by_name(ladder)
    gather(~places.located, places.country != 0, places.country, check_names=False)
    gather(~places.located & (places.country == 0), everyone, check_names=False)


def _place_by_name(ladder: Ladder) -> None:
    """Put each row without a location at the site of its company that it matches, unless another fits as well."""
    pairs, sites, companies, located = ladder.pairs, ladder.sites, ladder.companies, ladder.clues.places.located
    least = pairs.matcher.limits("site").match

    def may_place(some: Scores) -> Flags:
        wanted = (located[some.left] != located[some.right]) & (some.at("site") >= least)
        return wanted & sites.apart(some.left, some.right) & ~companies.apart(some.left, some.right)

    edges = pairs.edges(pairs.likely_where(may_place), "site")
    if edges.is_match.any():
        first, rows = pairs.index.first_copy, where(~located & ~pairs.index.is_first_copy)
        copies = Edges.of(first[rows], rows, 1, Finding.SAME_NAME, True, Rule.SITE, "site")
        edges = Edges.concat([copies.take(~companies.apart(first[rows], rows)), edges.take(edges.is_match)])
        sites.join(edges.take(highest_first(edges.score)), [ladder.forbidden["site"], ladder.located(sites)])


def _sharing(ladder: Ladder, vague: Flags, usable: Flags, *fields: Tags) -> Groups:
    """Group the usable rows that agree in some fields but not in their site, within companies that have a vague one."""
    company, site = ladder.companies.labels, ladder.sites.labels
    wanted = np.zeros(len(company), bool)
    wanted[company[usable & vague]] = True
    rows = where(usable & (wanted & varies(company, site, len(company)))[company])
    keys = reduce(combine, (field[rows] for field in fields), company[rows].astype(np.uint64))
    return Groups.of(*shared(Keys(rows, keys), site))


def _ties(ladder: Ladder, sharing: Groups, precise: Flags, check_names: bool) -> Edges:
    """Tie together the vague sites of each group, and to them its precise site, if it has just one."""
    site, (rows, group) = ladder.sites.labels, sharing
    if not len(rows):
        return Edges.concat([])
    is_precise = np.zeros(len(site), bool)
    is_precise[site[precise]] = True
    held = is_precise[site[rows]]
    several = varies(group[held], site[rows[held]], len(rows))[group]
    left, right = Groups(rows, group).take(~(held & several)).stars()
    order = np.argsort(left)
    order = order[ladder.sites.apart(left[order], right[order])]
    edges = Edges.of(left[order], right[order], 1, Finding.SAME_PLACE, True, Rule.SITE, "site")
    if check_names and len(order):  # A hospital and its pharmacy may be one company by their website, but two sites.
        pairs = ladder.pairs.score(edges.left, edges.right)
        judged = ladder.pairs.judge(pairs, "site")
        plausible = judged.is_match | (pairs.at("site") >= ladder.pairs.matcher.limits("site").review)
        if ladder.pairs.index.is_long:
            # Its companies are checked less, so being one overturns no verdict on two sites of several rows.
            has_several = np.zeros(len(site), bool)
            has_several[site[site != np.arange(len(site), dtype=np.int32)]] = True
            plausible &= ~(has_several[site[edges.left]] & has_several[site[edges.right]]) | (judged.rule < Rule.SITE)
        edges = edges.take(plausible | holds(pairs.reason, Finding.SAME_NAME | Finding.NO_NAME))
    return edges
