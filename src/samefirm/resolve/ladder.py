"""The rungs of the ladder, strictest first. Each joins what the judge matches, unless the clusters clash."""

from collections.abc import Iterable
from functools import partial
from itertools import chain

import numpy as np

from samefirm.arrays.components import span
from samefirm.arrays.kernels import Flags, Tags
from samefirm.arrays.keys import Groups, Keys, combine, either_way, rows_of, shared, where
from samefirm.arrays.memory import give_back_memory
from samefirm.arrays.order import distinct, highest_first, numbered, order_of, starts_run
from samefirm.arrays.pairs import PairCodes
from samefirm.arrays.pile import Pile
from samefirm.arrays.threads import in_threads
from samefirm.config import GRAINS, Grain
from samefirm.judge import LOWEST, Edges, Finding, Rule, holds
from samefirm.judge.facts import Facts, Together
from samefirm.judge.identifiers import IdentifierKind
from samefirm.judge.rules import ANYONES_NAME, ONE_NAME, STRICTEST_FIRST, TOGETHER, has_new_website, overrides
from samefirm.judge.vetoes import Veto
from samefirm.match.scores import SCORE_DIGITS, Scores
from samefirm.resolve.clusters import Clusters
from samefirm.resolve.comparisons import Comparisons

_REACH = 4  # Of many companies with one key, each is compared with this many others, and with the fullest.
# In a long list, it is compared with one other and with the fullest.
_FEW_NAMES = 4
# Findings that can make a pair a match or worth a question, however low it scores.
_HINTING = Finding.SAME_ADDRESS | Finding.SAME_NAME | Finding.SPELT_DIFFERENTLY
_RULE_OF = {
    IdentifierKind.NUMBER: Rule.REGISTRATION,
    IdentifierKind.DOMAIN: Rule.DOMAIN,
    IdentifierKind.ACCOUNT: Rule.IDENTIFIER,
}


def _worth_judging(scores: Scores) -> Flags:
    """Say which pairs may be one company, or worth a question."""
    return (scores.at("company") >= LOWEST) | holds(scores.reason, _HINTING | Finding.LEARNED)


class Ladder:
    """The clusters of one list as they grow. `judged` collects the edges that may become questions.

    `forbidden` holds, for each grain, what answers and written rules keep apart.
    """

    def __init__(self, pairs: Comparisons, forbidden: dict[Grain, Veto], facts: Facts) -> None:
        self.pairs, self.clues, self.forbidden = pairs, pairs.index.clues, forbidden
        self.sites, self.companies = (Clusters(np.arange(len(self.clues), dtype=np.int32)) for _ in range(2))
        self.judged = Pile[Edges]()
        self.unjoined_groups = Edges.concat([])  # matches at the group grain that joined nothing
        rows = len(self.clues)
        self.facts, self._known_apart, self.closed = facts, facts.vetoes("company", rows), facts.master[:0]
        # A row that fits both of two such names, as a bare one does, must not bridge them.
        two = pairs.likely_where(lambda some: holds(some.reason, Finding.TWO_ENTITIES))
        self._known_apart.append(Veto.on_pairs(Rule.TWO_ENTITIES, *rows_of(two), rows))
        self._tied = np.zeros(rows, bool)  # rows whose identifier fits two companies

        # How much a row says, so that the fullest can stand for its company.
        places, found = self.clues.places, self.clues.identifiers.values
        self.detail = (self.clues.names != 0) + places.located.astype(np.int8) + (places.street != 0)
        for kind in (IdentifierKind.NUMBER, IdentifierKind.DOMAIN):
            trust = np.zeros(rows, np.int8)
            np.maximum.at(trust, found.row[found.kind == kind], found.trust[found.kind == kind])
            self.detail += 2 * trust

    def make_room(self) -> None:
        """Between the steps of a long list, give back what the last one has freed."""
        if self.pairs.index.is_long:
            give_back_memory()

    def join_what_is_known(self) -> None:
        """Join the rows that the facts put in one company, and then those that are linked to the master list."""
        for fact in self.facts.joins("company"):
            self.companies.join(self.edges_of(fact, self.companies), self.vetoes(fact.rule), ties=False)
        self.join_links(learned=False)

    def join_links(self, learned: bool) -> None:
        """Open the master rows' companies to the links that learning made, or to the others, and close them again."""
        links, self.closed = self.facts.links, self.facts.master[:0]
        links = links.take(links.is_match & (holds(links.reason, Finding.LEARNED) == learned))
        self.join_by_rule(self.companies, links.take(highest_first(links.score)))
        self.closed = self.facts.master

    def edges_of(self, fact: Together, clusters: Clusters) -> Edges:
        return Edges.of(*clusters.sharing(fact.keys, self.detail).stars(), 1, 0, True, fact.rule, fact.grain)

    def climb(self) -> None:
        for rung in (self._by_identifiers, self._by_site, self._by_name):
            rung()
            self.make_room()

    def vetoes(self, rule: Rule) -> list[Veto]:
        """List the vetoes that a rule must obey, strictest first."""
        found = [self.forbidden["company"], *self._known_apart, *self.clues.vetoes]
        if len(self.closed):
            has_master = np.isin(self.companies.labels, self.companies.labels[self.closed])
            found.append(Veto.of(Rule.NOT_LINKED, Keys.of(has_master + np.uint64(1)), len(has_master)))
        found.sort(key=lambda veto: STRICTEST_FIRST.index(veto.rule))
        return [veto for veto in found if not overrides(rule, veto.rule)]

    def join_by_rule(self, companies: Clusters, edges: Edges) -> None:
        """Join other clusters along edges of any rules, each under the vetoes that it must obey."""
        moved = has_new_website(partial(holds, edges.reason)) & (edges.rule == Rule.SITE)
        for rule in map(Rule, np.unique(edges.rule)):
            companies.join(edges.take((edges.rule == rule) & ~moved), self.vetoes(rule), ties=False)
        companies.join(edges.take(moved), self._vetoes_but_websites(), ties=False)

    def _vetoes_but_websites(self) -> list[Veto]:
        return [veto for veto in self.vetoes(Rule.SITE) if veto.rule != Rule.TWO_WEBSITES]

    def joinable(self, edges: Edges) -> Edges:
        """Keep the matches. When the ladder is climbed again after learning, only those that it made count."""
        return edges.take(edges.is_match & (holds(edges.reason, Finding.LEARNED) | (not self.pairs.revised)))

    def _by_identifiers(self) -> None:
        found = self.clues.identifiers.values
        for kind, rule in _RULE_OF.items():
            if (found.kind == kind).any():
                edges = self.joinable(self._judge(self.sharing([found.keys().take(where(found.kind == kind))])))
                # Where a veto divides those with one value, a row's name may show which side it is on.
                same_name = holds(edges.reason, Finding.SAME_NAME)
                for some in (same_name, ~same_name):
                    tied = self._join(edges.take(some & (edges.rule <= rule)), self.vetoes(rule))
                    self._tied[tied.left] = self._tied[tied.right] = True

    def _by_site(self) -> None:
        """Join copies, and the pairs that the matcher is sure of and that have more than a name in common."""
        edges, forbidden = Pile([self.joinable(self._copies())]), self.forbidden["site"]
        edges.append(self.cohesive(self._at_one_site(), self.sites, "site"))

        def allowed(moved: bool, some: Edges) -> Flags:
            found = has_new_website(partial(holds, some.reason)) == moved
            found[forbidden.parts(forbidden, some.left, some.right)] = False
            return found

        self._join(Edges.concat(edges.where(partial(allowed, False))), self.vetoes(Rule.SITE))
        self._join(Edges.concat(edges.where(partial(allowed, True))), self._vetoes_but_websites())
        within = edges.where(lambda some: ~self.companies.apart(some.left, some.right))
        self.sites.join(Edges.concat(within), [forbidden], ties=False)

    def _at_one_site(self) -> Edges:
        def matches(edges: Edges) -> Edges:
            edges = self.joinable(edges.stopped(edges.rule > Rule.SITE, Rule.NEW))
            return edges._replace(rule=np.full_like(edges.rule, Rule.SITE))

        least = self.pairs.matcher.limits("site").match
        return self.pairs.edges(self.pairs.likely_where(lambda some: some.at("site") >= least), "site", matches)

    def _copies(self) -> Edges:
        """Pair the rows that are equal in every field, and say where they are."""
        first, places = self.pairs.index.first_copy, self.clues.places
        located = (places.street != 0) | (places.local & (self.clues.names != 0))
        rows = where(located & ~self.pairs.index.is_first_copy)
        return Edges.of(first[rows], rows, 1, Finding.SAME_NAME | Finding.SAME_PLACE, True, Rule.SITE, "site")

    def _by_name(self) -> None:
        """Join one distinctive name in one area, and then whatever the matcher is sure is one company."""
        clues, places = self.clues, self.clues.places
        names = clues.all_names()
        names = names.take(~self.pairs.index.lookalikes.common.name[names.row])  # Blocking finds those at one door.
        names = shared(names, self.companies.labels)
        worth = self.pairs.likely_where(lambda some: _worth_judging(some) & self.companies.apart(*some[:2]))
        edges = self.joinable(self._judge(self.sharing(chain([names], places.in_areas(names)), worth)))
        del names, worth  # A long list needs the room.
        tied = np.zeros(len(clues), bool)
        tied[self.companies.labels[self._tied]] = True
        edges = edges.take(~tied[self.companies.labels[edges.left]] & ~tied[self.companies.labels[edges.right]])
        if not len(edges.left):
            return
        vetoes, nearby = [*self.vetoes(Rule.NAME), self.namesakes()], edges.take(edges.rule == Rule.NAME_REGION)
        self._join(nearby, [*vetoes, self._by_area(places.region, nearby), self._by_area(places.country, nearby)])
        edges = edges.take(self.companies.apart(edges.left, edges.right) & (edges.rule == Rule.NAME))
        located = self._located_clusters(self.companies)[self.companies.labels]
        both, companies = located[edges.left] & located[edges.right], self.companies
        # Equal names need not agree with the other rows at their sites, and they never tie.
        same_name = edges.take(both & holds(edges.reason, Finding.SAME_NAME))
        self._join(self.cohesive(same_name, companies, "company", ties=False), vetoes)
        self._join(self._cohesive_companies(edges.take(both)), vetoes)
        # A row without a location must not become a bridge between two companies that have one.
        one_name = holds(edges.reason, Finding.UNPLACED) & ~holds(edges.reason, ANYONES_NAME)
        unplaced = edges.take(~both & one_name)
        self._join(unplaced, [*vetoes, self.located(self.companies), self._by_area(places.country, unplaced)])
        self._join(self._cohesive_companies(edges.take(~both & ~one_name)), [*vetoes, self.located(self.companies)])

    def _cohesive_companies(self, edges: Edges) -> Edges:
        """In a thicket of alike names, chance would decide which join. There two names need a place in common."""
        edges = edges.take(self.companies.apart(edges.left, edges.right))
        thicket, _ = span(self.companies.labels, edges.left, edges.right)
        is_linked = np.zeros(len(thicket), np.bool_)
        is_linked[thicket[edges.left]] = True
        rows = where(is_linked[thicket])
        names = numbered(combine(self.clues.names[rows], thicket[rows].astype(np.uint64))).first
        is_plain = np.bincount(thicket[rows[names]], minlength=len(thicket))[thicket[edges.left]] <= _FEW_NAMES
        edges = edges.take(is_plain | holds(edges.reason, ONE_NAME | Finding.INITIALS | TOGETHER))
        return self.cohesive(edges, self.companies, "company", self.sites.merges)

    def namesakes(self) -> Veto:
        """Make a veto that keeps a common name's rows in two streets apart, so that no misspelt row bridges them."""
        streets = self.clues.places.street * self.pairs.index.lookalikes.common.name
        return Veto.of(Rule.NAMESAKE, Keys.of(streets), len(streets))

    def located(self, clusters: Clusters) -> Veto:
        """Make a veto that keeps apart any two of these clusters that say where they are."""
        rows = where(self._located_clusters(clusters))
        return Veto.of(Rule.NAMESAKE, Keys(rows, rows.astype(np.uint64) + np.uint64(1)), len(self.clues))

    def _located_clusters(self, clusters: Clusters) -> Flags:
        is_located = np.zeros(len(self.clues), np.bool_)
        is_located[clusters.labels[self.clues.places.located]] = True
        return is_located

    def _by_area(self, area: Tags, edges: Edges) -> Veto:
        """Make a veto that keeps apart the companies at the ends of these edges, if they have no area in common."""
        labels, is_wanted = self.companies.labels, np.zeros(len(area), np.bool_)
        is_wanted[labels[edges.left]] = is_wanted[labels[edges.right]] = True
        # Most rows would only repeat the mark of their company's first row.
        is_wanted |= is_wanted[labels] & (area != area[labels])
        return Veto.of(Rule.NAMESAKE, Keys.of(area * is_wanted), len(area))

    def sharing(self, kinds: Iterable[Keys], *also: PairCodes) -> PairCodes:
        """List the pairs of rows of different companies that share a key, and `also` these."""
        codes = in_threads(
            self._pairs_sharing, kinds, self.pairs.index.config.threads if self.pairs.index.is_long else 1
        )
        return distinct(np.concatenate([*codes, *also]))

    def _pairs_sharing(self, keys: Keys) -> PairCodes:
        rows, group = self.companies.sharing(keys, self.detail)
        rows = rows[np.lexsort((self.clues.places.region[rows], self.clues.names[rows], group))]
        first, second = Groups(rows, group).neighbours(1 if self.pairs.index.is_long else _REACH)
        rank = self.detail[rows].astype(np.int64) << 32 | rows
        fullest = np.maximum.reduceat(rank, where(starts_run(group))).astype(np.int32)[group] if len(rows) else rows
        return np.append(either_way(rows[first], rows[second]), either_way(rows, fullest)[rows != fullest])

    def _judge(self, pairs: PairCodes) -> Edges:
        self.judged.append(edges := self.pairs.edges(pairs, "company"))
        return edges

    def cohesive(
        self, edges: Edges, clusters: Clusters, grain: Grain, mates: Iterable[Edges] = (), ties: bool = True
    ) -> Edges:
        """Keep the edges whose two clusters also match on average, so that one vague row cannot chain two firms.

        Of those that are connected, the best come first.
        """
        order = where(clusters.apart(edges.left, edges.right))
        # Only edges that are connected bear on each other. Keeping those together keeps their rows close in memory.
        component = span((clusters if grain == "group" else self.companies).labels, edges.left, edges.right)[0]
        doubt = np.rint((1 - edges.score[order]) * 10**SCORE_DIGITS).astype(np.int16)
        order = order[order_of(component[edges.left[order]] * np.int64(10**SCORE_DIGITS + 1) + doubt)]
        del component, doubt
        if grain != "site":  # The best edge between two clusters speaks for all.
            order = order[
                np.sort(numbered(either_way(*clusters.labels[[edges.left[order], edges.right[order]]])).first)
            ]
        edges = edges.take(order)
        del order
        firm, tied = clusters.cohesive(edges, mates, self.pairs.agreement(grain), ties)
        self.make_room()
        self._note_ties(edges.take(tied))
        return edges.take(firm)

    def _join(self, edges: Edges, vetoes: list[Veto]) -> Edges:
        """Join companies, and return the edges that were left because they tie."""
        company = edges._replace(grain=np.full_like(edges.grain, GRAINS.index("company")))
        return self._note_ties(edges.take(self.companies.join(company, vetoes).tied))

    def _note_ties(self, edges: Edges) -> Edges:
        if len(edges.left):
            self.judged.append(edges._replace(rule=np.full_like(edges.rule, Rule.TWO_COMPANIES)))
        return edges
