"""Turns a master list and the columns of ids into facts on a list's rows, for `dedupe` and the store alike."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.arrays.kernels import Flags, Ints
from samefirm.arrays.keys import Keys, where
from samefirm.arrays.order import numbered
from samefirm.arrays.pairs import Pairs
from samefirm.arrays.threads import in_threads
from samefirm.config import Grain
from samefirm.errors import SamefirmError
from samefirm.judge import Edges, Rule
from samefirm.judge.facts import Facts, Separate, Together
from samefirm.judge.given_ids import BadIds, Families, follow_master_ids, has_parents
from samefirm.match.index import Index, Query
from samefirm.match.matcher import Matcher
from samefirm.match.rivals import score_rivals
from samefirm.match.scores import Scores
from samefirm.resolve.assignment import assign
from samefirm.resolve.queries import shortlist_among_owners
from samefirm.tables.text import hash_text, one_chunk


def check_master(master: str | None, sources: Sequence[str]) -> None:
    if master is not None and master not in sources:
        raise SamefirmError(f"There is no source {master} (found: {', '.join(sources)}). Check --master.")


class GivenFacts:
    """What the user's own columns say of the matcher's rows. `origins` has their `source`, `id` and columns of ids.

    The rows of the source `master` are each another company, unless they are hidden or share an id.
    """

    def __init__(self, matcher: Matcher, origins: pa.Table, master: str | None) -> None:
        self._matcher, self.origins, self._has_master = matcher, origins, bool(master)
        of_master: Flags = pc.equal(one_chunk(origins["source"]), master or "").to_numpy(zero_copy_only=False)
        self.master, self.others = (where(own & ~matcher.index.hidden) for own in (of_master, ~of_master))
        self._ids = one_chunk(origins["id"].take(self.master))
        self.families = Families.of(origins) if has_parents(origins) else None

    @cached_property
    def _named(self) -> tuple[Edges, list[BadIds]]:
        if not self._has_master or "master_id" not in self.origins.column_names:
            return Edges.concat([]), []
        matcher, master, others = self._matcher, self.master, self.others

        def judge(left: Ints, right: Ints) -> Edges:
            return matcher.judge(matcher.score_within(master[left], others[right]), "company")

        links, bad = follow_master_ids(self.origins.take(others), self._ids, judge)
        return links._replace(left=master[links.left], right=others[links.right]), [
            own._replace(rows=others[own.rows], others=None if own.others is None else master[own.others])
            for own in bad
        ]

    @property
    def named(self) -> Edges:
        """Pair master rows with the rows that give their id."""
        return self._named[0]

    @property
    def bad_ids(self) -> list[BadIds]:
        return self._named[1] + (self.families.bad if self.families else [])

    def facts(self, links: Edges) -> Facts:
        facts = Facts(master=self.master, links=links)
        if len(self.master):
            masters, rows = self.named[:2]
            named = Keys(np.append(masters, rows), np.append(masters, masters).astype(np.uint64))
            labels = Keys(self.master, hash_text(self._ids))
            facts = facts.plus([Together(Rule.MASTER_ID, named)], [Separate(Rule.TWO_MASTERS, labels)])
        return facts.plus(*self.families.as_facts()) if self.families else facts

    @cached_property
    def _index(self) -> tuple[Index, Ints]:
        """Index the master rows alone, and label each with the first that has its id."""
        whole, (first, number) = self._matcher.index, numbered(hash_text(self._ids))
        records = whole.records.take(self.master)
        index = Index(records, whole.config, len(self.others), hash_text(self._ids), lambda: whole.clues.distrust)
        index.clues.share_vetoes(first[number])
        return index, first[number]

    def links(self, rows: Ints, taught: Matcher) -> Edges:
        """Link to the master list, as `link` would, those of these rows that give no id of it.

        The result holds the matches, the doubts, and the doubts that the answers behind `taught` have dismissed.
        """
        rows = np.setdiff1d(np.intersect1d(rows, self.others), self.named.right) if len(self.master) else rows[:0]
        if not len(rows):
            return Edges.concat([])
        whole, config, (index, owners) = self._matcher.index, self._matcher.index.config, self._index
        matcher = Matcher(index, taught.model, learned=taught.learned)

        def score(some: Ints) -> tuple[Query, Scores]:
            query = index.beside(whole.records.take(some))
            blocked = _with_twins(index, index.search(query.records), owners)
            return query, score_rivals(
                matcher, query, shortlist_among_owners(matcher, query, blocked, owners), "company"
            )

        parts = np.array_split(rows, len(rows) // config.linking.shard_rows + 1)
        scored, found = list(in_threads(score, parts, config.threads)), []
        matcher = matcher.with_weights(((query.records, scores) for query, scores in scored), ["company"])
        for some, (query, scores) in zip(parts, scored, strict=True):
            scores = matcher.weigh(query.records, scores)
            revised = matcher.revise(query, scores) if matcher.learned else None
            links, learned = assign(scores, revised, Edges.concat([]), matcher.model.at("company"), owners)
            edges = Edges.concat([links, learned.take(~learned.is_match)])
            found.append(edges._replace(left=self.master[edges.left], right=some[edges.right]))
        return Edges.concat(found)

    def objection(self, pair: Ints, grain: Grain, taught: Matcher) -> str:
        """Say in a sentence what these facts have against two rows that are apart, if anything."""
        is_master, families = np.isin(pair, self.master), self.families
        if grain != "group" and is_master.all():
            return "They are two rows of the master list."
        if families and len({*families.label[pair]} - {0}) == 2 and len({*families.source[pair]}) == 1:
            return "Their parents put them in two families."
        if grain != "company" or not is_master.any():
            return ""
        (master,), (row,) = pair[is_master], pair[~is_master]
        links = Edges.concat([self.named.take(self.named.right == row), self.links(pair, taught)])
        for own in links.take(links.left == master).score[:1]:
            return f"Among all rows of the master list, this one scores {own:.4f}."
        for other in self.origins["id"].take(links.left[links.is_match]).to_pylist():
            return f"The row belongs to {other} in the master list."
        return "Among all rows of the master list, this one is neither a match nor worth a question."


def _with_twins(index: Index, blocked: Pairs, owners: Ints) -> Pairs:
    """A search finds one of equal rows. In a master list they are two companies, between which a person must choose."""
    twins = index.with_copies(blocked)
    pairs = Pairs.concat([blocked, twins.take(owners[twins.left] != owners[index.first_copy[twins.left]])])
    return pairs.take(np.argsort(pairs.right, kind="stable"))
