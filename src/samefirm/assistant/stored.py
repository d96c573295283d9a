"""A store as the assistant sees it. Its answers are entries of the log, with the rule `assistant`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from samefirm.answers import Constraint
from samefirm.arrays.components import span
from samefirm.arrays.kernels import Ints
from samefirm.arrays.order import first_rows
from samefirm.arrays.pairs import Pairs
from samefirm.assistant.money import money_of
from samefirm.assistant.types import Advice, Situation
from samefirm.config import GRAINS, Grain
from samefirm.judge import Edges, Rule
from samefirm.judge.rules import ASSISTED
from samefirm.resolve.clusters import Clusters
from samefirm.resolve.corrections import as_veto, kept_apart
from samefirm.results.lists import GivenList
from samefirm.store import Store
from samefirm.store.database import Database, Longs, column, numbers, replies_beside
from samefirm.store.decisions import Decisions
from samefirm.store.log import ANSWERED, COMPANY, GROUP, SITE, SPLIT, Command, Entry, entries
from samefirm.store.neighbourhood import places_in_store
from samefirm.store.notations import decimal_marks
from samefirm.store.queue import QUESTIONS
from samefirm.store.sightings import current_sightings, read_cells, read_rows
from samefirm.store.undo import undo

_RULE_OF = {rule.label: rule for rule in Rule}
_ON_PAIRS = f"{ANSWERED} AND action != 'split' AND (action = 'different' OR rule != '{SPLIT}')"
_ITS_OWN = f"{ANSWERED} AND rule = '{Rule.ASSISTANT.label}'"


class AssistedStore(Store):
    """The assistant names rows by their positions among those that the store had when it looked."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.journal, self.notes = replies_beside(self.path), list[str]()

    def situation(self, grain: Grain | None, priority: str | None) -> Situation:
        grain = grain or "company"
        with self._open() as db:
            indexed = self._current(db).indexed(db)
            matcher, rows = indexed.matcher, indexed.rows
            self._rows, self._sightings = rows, np.array(current_sightings(db, rows.tolist()), np.int64)
            is_shown = ~matcher.index.hidden
            likely = matcher.likely_within(matcher.index.search_from(np.flatnonzero(is_shown).astype(np.int32)))
            company, group = map(first_rows, places_in_store(db, rows)[COMPANY:])
            doubts = entries(db, f"action = 'doubt' AND id IN (SELECT entry FROM {QUESTIONS})")
            queue, merges = (_as_edges(own, rows[is_shown], rows) for own in (doubts, entries(db, "action = 'merge'")))
            at_grain = np.where(
                merges.grain == GROUP, *(own[merges.left] == own[merges.right] for own in (group, company))
            )
            said = _as_edges(entries(db, _ON_PAIRS), rows, rows, finest=SITE)
            money = self._money(db, priority) if priority else np.zeros(len(rows))
        answers = [
            Constraint(min(left, right), max(left, right), same, GRAINS[own], rule == Rule.ASSISTANT)
            for left, right, _, _, same, rule, own in zip(*(values.tolist() for values in said), strict=True)
        ]
        # The log gives a `same` on two companies the grain of a site, if the judge thought that it follows.
        answers = [one._replace(grain="company") if one.same and one.grain == "site" else one for one in answers]
        compared = Pairs(likely.left, likely.right, likely.at(grain))
        return Situation(
            grain, False, queue, merges.take(at_grain), compared, company, group, money, answers, self._take
        )

    def follow(self, advice: Sequence[Advice], who: str) -> None:
        """Log the answers as one batch, less those on rows that have changed since, and those that are outranked."""
        self.who = who
        with self._decisions() as clerk:
            db, indexed = clerk.db, clerk.engine().indexed(clerk.db, writing=True)
            is_current = np.isin(self._sightings, current_sightings(db, indexed.rows[~indexed.matcher.index.hidden]))
            judgements = [
                clerk.judgement(int(self._rows[left]), int(self._rows[right]), same, GRAINS.index(grain))._replace(
                    rule=Rule.ASSISTANT.label, score=ASSISTED * same, reason=reason
                )
                for (left, right, same, grain, *_), reason in advice
                if is_current[left] and is_current[right]
            ]
            batch = Command(db, who, Entry("decisions", reason="a language model's answers"))
            for cut in _unbound(db, [entry for entry in judgements if entry.action == "different"]):
                clerk.enforce(cut, batch.id)
            for join in _unvetoed(clerk, [entry for entry in judgements if entry.action == "same"]):
                is_edit = any(question.action == "changed" for question in clerk.questions_on(*join.ends))
                if not (is_edit or clerk.bans_against(join) or clerk.joins_masters(join)):
                    clerk.enforce(join, batch.id)

    def take_back(self) -> int:
        with self._decisions() as clerk:
            count = len(entries(clerk.db, _ITS_OWN))
            query = f"""SELECT id FROM live_log WHERE action = 'decisions'
                AND id IN (SELECT cause FROM live_log WHERE {_ITS_OWN}) ORDER BY id DESC"""
            for batch in column(clerk.db, query):
                undo(clerk.db, self.who, batch, clerk.engine)
            for entry in entries(clerk.db, _ITS_OWN):  # Undoing a person's answer puts back those that it overruled.
                undo(clerk.db, self.who, entry.id, clerk.engine)
            return count

    def _take(self, rows: Ints) -> pa.Table:
        with self._open() as db:
            return read_rows(db, self._sightings[rows])

    def _money(self, db: Database, header: str) -> NDArray[np.float64]:
        parts, money = read_cells(db, self._sightings), np.zeros(len(self._rows))
        lists = [
            GivenList(cells.source, cells.table, cells.company_roles, str, "", decimal_marks(db, self._sightings[own]))
            for own, _, cells in parts
        ]
        money[[at for part in parts for at in part.positions]] = money_of(lists, header)
        return money


def _as_edges(some: Sequence[Entry], among: Longs, rows: Longs, finest: int = COMPANY) -> Edges:
    """Make edges between positions in `rows`, of the entries whose two rows are `among` some of them."""
    ends = np.array([entry.ends for entry in some], np.int64).reshape(-1, 2)
    left, right = rows.searchsorted(ends.T).astype(np.int32)
    edges = Edges.of(
        left,
        right,
        [entry.score or 0 for entry in some],
        0,
        [entry.action in ("merge", "same") for entry in some],
        [_RULE_OF.get(entry.rule, Rule.DECISION) for entry in some],
        [max(entry.grain, finest) for entry in some],
    )
    return edges.take(np.isin(ends, among).all(axis=1) & (ends[:, 0] != ends[:, 1]))


def _unbound(db: Database, cuts: list[Entry]) -> list[Entry]:
    """Keep the answers of `different` whose rows no person, written rule or identifier holds together."""
    (rows,) = numbers(db, "SELECT row FROM members ORDER BY row")
    joins = _as_edges(entries(db, "action IN ('merge', 'same')"), rows, rows)
    is_firm, units = (joins.rule < Rule.SITE) & (joins.rule != Rule.ASSISTANT), {}
    for grain in (COMPANY, GROUP):
        firm = joins.take((joins.grain < grain) | (is_firm & (joins.grain == grain)))
        units[grain] = span(np.arange(len(rows), dtype=np.int32), firm.left, firm.right)[0]
    return [cut for cut in cuts if len({*units[cut.grain][rows.searchsorted(cut.ends)]}) == 2]


def _unvetoed(clerk: Decisions, joins: list[Entry]) -> list[Entry]:
    """Keep the answers of `same` whose whole companies neither a veto nor a written rule keeps apart."""
    indexed = clerk.engine().indexed(clerk.db, writing=True)
    rows, edges = indexed.rows, _as_edges(joins, indexed.rows, indexed.rows)
    vetoes = [as_veto(kept_apart((), indexed.written.apart, "company"), len(rows)), *indexed.matcher.index.clues.vetoes]
    allowed = edges.grain == GROUP  # A family holds many numbers and websites.
    companies = Clusters(first_rows(places_in_store(clerk.db, rows)[COMPANY]))
    allowed[~allowed] = companies.join(edges.take(~allowed), vetoes, ties=False).allowed
    return [join for join, is_allowed in zip(joins, allowed, strict=True) if is_allowed]
