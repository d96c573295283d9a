"""Resolves rows onto a store's companies, and turns the outcome into log entries."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import count

import numpy as np

from samefirm.arrays.components import DisjointSets, span
from samefirm.arrays.kernels import Flags
from samefirm.arrays.keys import either_way
from samefirm.arrays.order import numbered
from samefirm.judge import Edges, Rule
from samefirm.store.choices import master_companies
from samefirm.store.database import AMONG, Database, column, columns, many
from samefirm.store.engine import Engine
from samefirm.store.ids import company_of
from samefirm.store.log import COMPANY, GROUP, SITE, Command, Entry, ends_of, entries, next_number
from samefirm.store.neighbourhood import Neighbourhood, around, places_in_store
from samefirm.store.queue import held_among
from samefirm.store.replay import IN_GROUPS, advance, regroup
from samefirm.store.revisions import note_the_judge, take_out

_LABELS = {rule.value: rule.label for rule in Rule}


def place(
    command: Command,
    engine: Engine,
    rows: Sequence[int],
    edited: Collection[int] = (),
    settled: Collection[int] = (),
    arrived: Sequence[int] = (),
) -> list[int]:
    """Resolve stored rows onto the companies, and log the outcome. Return the other rows that left their company.

    `edited` and `settled` ones were placed before, and are not quarantined now. Only the latter may move other rows.
    Only those that have just `arrived` may show that an earlier merge was wrong.
    """
    db, indexed = command.db, engine.indexed(command.db, writing=True)
    note_the_judge(command, indexed.matcher)
    near = around(db, indexed, rows, arrived if engine.config.revise else ())
    found, is_new = near.found, near.leaves | near.is_new & ~np.isin(near.rows, list(edited))
    # An edit changes no other row's ids, so stored rows are joined or regrouped only where a new row has come.
    first, stored = numbered(near.places[GROUP])
    related = span(found.group, np.arange(len(stored), dtype=np.int32), first[stored])[0]
    may_regroup, may_merge = np.isin(related, related[is_new]), np.isin(found.company, found.company[is_new])
    if leaving := np.sort(near.rows[near.leaves]).tolist():
        settled = [*settled, *column(db, f"SELECT row FROM listed WHERE row {AMONG}", many(leaving))]
        take_out(command, leaving)
        near = near._replace(places=places_in_store(db, near.rows), is_new=near.is_new | near.leaves)
    if contradicted := _contradicted_groups(db, near, may_regroup & near.in_whole_group):
        command.cancel(contradicted)
        regroup(db, ends_of(contradicted))
        near = near._replace(places=places_in_store(db, near.rows))
    left, right = found.merges[:2]
    allowed = np.where(found.merges.grain == GROUP, may_regroup[left], may_merge[left])
    is_news = np.not_equal(*near.places[found.merges.grain, [left, right]])
    merges = found.merges.take(is_news & (allowed | near.is_new[left] | near.is_new[right]))
    ids = SurvivingIds(db, near, edited, settled)
    advance(db, command.add([*ids.merges(merges), *ids.doubts(found.questions)]))
    return leaving


def _contradicted_groups(db: Database, near: Neighbourhood, may_regroup: Flags) -> list[Entry]:
    """List the automatic merges of groups that no longer hold, now that the new rows are known too."""
    first, stored = numbered(near.places[GROUP])
    may_regroup = may_regroup & np.isin(stored, stored[near.found.group != near.found.group[first[stored]]])
    group_of = dict(
        zip(near.places[COMPANY, may_regroup].tolist(), near.found.group[may_regroup].tolist(), strict=True)
    )
    where = f"action = 'merge' AND grain = {GROUP} AND left_row IN (SELECT row FROM members WHERE company {AMONG})"
    merges = entries(db, where, many(group_of))
    company = company_of(db, ends_of(merges))
    return [merge for merge in merges if len({group_of.get(company[end]) for end in merge.ends} - {None}) == 2]


class SurvivingIds:
    """Chooses whose id survives a merge, and which company waits for the answer to a doubt.

    An edit changes the ids of no other row. So only a company or a site that is edited as a whole can give way to
    another, and otherwise a person is asked.
    """

    def __init__(
        self, db: Database, near: Neighbourhood, edited: Collection[int] = (), settled: Collection[int] = ()
    ) -> None:
        """Among the new rows, those that are `edited` or `settled` had their ids before."""
        self.row: list[int] = near.rows.tolist()
        self.site, self.company, self.group = near.places.tolist()
        self.sites, self.companies, self.groups = DisjointSets(), DisjointSets(), DisjointSets()
        is_edited = np.isin(near.rows, list(edited))
        self.is_edited, is_old = (
            is_edited.tolist(),
            np.isin(near.rows, [*edited, *settled]) | ~near.is_new,
        )
        self.old_sites, self.old_companies, self.old_groups = (set(own[is_old].tolist()) for own in near.places)
        self.held = held_among(db, self.old_companies)
        self.with_master = master_companies(db, self.old_companies)
        groups = many(np.unique(near.places[GROUP, is_edited]))
        query = f"SELECT site, company, grp FROM active WHERE ({IN_GROUPS}) AND row NOT {AMONG}"
        # Of those that hold an edited row, the ones that hold others too
        self.shared_sites, self.shared_companies, self.shared_groups = map(
            set, columns(db, query, groups, groups, many(edited))
        )
        self.numbers = count(next_number(db))

    def merges(self, merges: Edges) -> Iterator[Entry]:
        for left, right, rule, score, reason, grain in lines_of(_each_pair_once(merges)):
            by_edit = self.is_edited[left] or self.is_edited[right]
            labels = (self.groups, self.group, self.old_groups) if grain == GROUP else None
            older, kept, younger, joining = self._by_age(left, right, labels)
            both_old = younger in (self.old_groups if grain == GROUP else self.old_companies)
            if older != younger and both_old:
                ends = (kept, joining), (joining, kept)
                yielding = [grain != GROUP and self._gives_way(*pair, rule, by_edit) for pair in ends]
                if by_edit and not any(yielding):
                    if grain != GROUP:
                        yield Entry("doubt", self.row[kept], self.row[joining], grain, None, "", score, reason)
                    continue
                if yielding == [True, False]:
                    older, kept, younger, joining = younger, joining, older, kept
            if by_edit and grain == SITE and self._are_two_old_sites(kept, joining):
                if free := [end for end in (joining, kept) if self.is_edited[end] and self._has_its_site_alone(end)]:
                    yield self._renumbered(free[0])
                else:
                    grain = COMPANY
            if self._join(joining, kept, grain):
                yield Entry("merge", self.row[joining], self.row[kept], grain, None, _LABELS[rule], score, reason)

    def doubts(self, questions: Edges) -> Iterator[Entry]:
        """Of two new companies the smaller waits, as in `dedupe`, or else the later. One that was listed stays so."""
        size = Counter(map(self.companies.find, self.company))
        for left, right, _, score, reason, grain in lines_of(questions):
            staying, stays, waiting, waits = self._by_age(left, right)
            if staying not in self.old_companies and size[staying] < size[waiting]:
                stays, waiting, waits = waits, staying, stays
            held = None if waiting in self.old_companies or grain == GROUP else waiting
            yield Entry("doubt", self.row[stays], self.row[waits], grain, held, "", score, reason)

    def _by_age(
        self, left: int, right: int, of: tuple[DisjointSets, list[int], set[int]] | None = None
    ) -> tuple[int, int, int, int]:
        """Return the older company or group and its end of a pair, then the younger and its end."""
        joined, label, old = of or (self.companies, self.company, self.old_companies)
        ours, theirs = joined.find(label[left]), joined.find(label[right])
        in_order = (ours not in old, ours, left) < (theirs not in old, theirs, right)
        return (ours, left, theirs, right) if in_order else (theirs, right, ours, left)

    def _gives_way(self, end: int, other: int, rule: int, by_edit: bool) -> bool:
        """Say whether a row's company loses its id. No listed company follows another into quarantine."""
        ours, theirs = (self.companies.find(self.company[own]) for own in (end, other))
        if not by_edit:
            return ours in self.held
        group, their_group = (self.groups.find(self.group[own]) for own in (end, other))
        is_alone = ours not in self.shared_companies and (group == their_group or group not in self.shared_groups)
        is_own = self.is_edited[end] and ours == self.company[end] and group == self.group[end]
        is_firm = rule < Rule.SITE or theirs in self.with_master
        return is_own and is_alone and is_firm and (ours in self.held or theirs not in self.held)

    def _are_two_old_sites(self, *ends: int) -> bool:
        return len(self.old_sites.intersection(self.sites.find(self.site[end]) for end in ends)) == 2

    def _has_its_site_alone(self, end: int) -> bool:
        return self.site[end] in self.old_sites and self.site[end] not in self.shared_sites

    def _renumbered(self, end: int) -> Entry:
        """Give a row's site a new number.

        Of two sites the older id survives, so the row's is then the one to give way.
        """
        self.site[end] = next(self.numbers)
        return Entry("move", self.row[end], self.row[end], SITE, self.site[end], reason="joins a known site")

    def _join(self, joining: int, kept: int, grain: int) -> bool:
        """Return whether the two were apart until now."""
        in_two_groups = self.groups.join(self.group[joining], self.group[kept])
        if grain == GROUP:
            return in_two_groups
        in_two_companies = self.companies.join(self.company[joining], self.company[kept])
        sites = self.sites.find(self.site[joining]), self.sites.find(self.site[kept])
        return (grain == SITE and self.sites.join(max(sites), min(sites))) or in_two_companies


def lines_of(edges: Edges) -> Iterator[tuple[int, int, int, float, str, int]]:
    """Give each edge's rows, rule, score, reason and grain."""
    left, right, rule, grain = (own.tolist() for own in (edges.left, edges.right, edges.rule, edges.grain))
    reasons = edges.reasons()
    texts = map(reasons.dictionary.to_pylist().__getitem__, reasons.indices.to_numpy().tolist())
    return zip(left, right, rule, edges.score.astype(float).round(4).tolist(), texts, grain, strict=True)


def _each_pair_once(merges: Edges) -> Edges:
    """Keep one merge for each pair. One that a rung made a company and a later rung a site keeps the first rule."""
    first, pair = numbered(either_way(merges.left, merges.right))
    finest = merges.grain[first]
    np.minimum.at(finest, pair, merges.grain)
    return merges._replace(grain=finest[pair]).take(np.sort(first))
