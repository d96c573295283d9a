"""A store under review. Each answer is an entry in its log, and applies at once."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from samefirm import store
from samefirm.answers.accounts import masked
from samefirm.answers.corrections import Correction
from samefirm.config import GRAINS, Grain
from samefirm.evaluation.audits import AUDIT, Plan
from samefirm.page.overview import Overview
from samefirm.page.runs import stamp_of
from samefirm.page.store_overview import StoreOverviews
from samefirm.page.store_pairs import minute, record_of, shown_pairs
from samefirm.page.subject import (
    MOST_MEMBERS,
    ClusterMates,
    FirstVerdict,
    ListedPair,
    Listing,
    OutOfDate,
    Record,
    Saving,
    ShownCorrection,
    ShownPair,
    Undo,
)
from samefirm.page.worker import ANSWERS_BETWEEN_LESSONS, STOPPED, Worker
from samefirm.results.output import CLUSTER_TABLES
from samefirm.store.reviewed import ReviewedStore
from samefirm.workspace.folder import WORKBOOK

WAIT_SECONDS = 5  # for another writer; a page that hangs for longer looks broken
_SETTLED_AT_ONCE = 20  # of each kind after one answer, since writing more would hold up the next pair
_MOST_LINES = 100
_PLACE = ("address", "city", "region", "postcode", "country")
_FILES = (WORKBOOK, "report.html", *(f"{name}.csv" for name in (*CLUSTER_TABLES, "contacts", "provenance", "review")))


class Stored:
    """A store has no column of `money` of its own, so whoever opens it may name one."""

    def __init__(self, path: Path, money: str = "") -> None:
        self.store, self.money = ReviewedStore(path, wait=WAIT_SECONDS), money
        self.path, self.audit_folder = self.store.path, self.store.folder
        self._overviews = StoreOverviews(path, self.store.size(), money)  # A file that is no store is refused.
        self._exports = TemporaryDirectory(prefix="samefirm-")
        self._exported: object = None
        self._learner, self._unstudied = Worker(), 0

    @property
    def learns(self) -> bool:
        return self.store.config.learn

    def held(self, write: bool = True) -> AbstractContextManager[None]:
        return self.store.held(write)

    def refresh(self) -> None:
        """Start the next lesson if it is due, now that the last answer is in the file for the learner to see."""
        if self._unstudied >= ANSWERS_BETWEEN_LESSONS and self._learner.start(_study, self.store.path):
            self._unstudied = 0

    def close(self) -> None:
        self._learner.close()
        self._overviews.close()
        self._exports.cleanup()

    def about(self) -> dict[str, Any]:
        advice = "The answers are in the store's log, and already apply."
        about = {"title": str(self.store.path), "kind": "store", "advice": advice, "learning": self._learner.busy}
        with self.store.held(write=False):
            revision = f"{self.store.revision()} {hash(stamp_of(self.audit_folder / AUDIT))}"
            counts = {"revision": revision, "open": self.store.count_open(), "sources": self.store.source_names()}
        return about | counts | {"warnings": [STOPPED] * self._learner.failed}

    def question(self, skipped: Collection[str], at: str) -> list[ShownPair]:
        passed = set(_entries(skipped))
        with self.store.held(write=False):
            wanted = [pair for pair in self.store.pairs_of(_entries([at])) if pair.is_open]
            waiting = wanted or self.store.pairs_of(self.store.next_question(passed))
            if not waiting or (first := waiting[0]).left_company == first.right_company or first.grain == "group":
                return shown_pairs(self.store, waiting)  # An edited row or two groups are asked about alone.
            lists = [
                [key for key in keys if key == first.key or key not in passed]
                for keys in self.store.questions_beside(first.key)
            ]
            side = len(lists[1]) > len(lists[0])
            company = first.right_company if side else first.left_company
            shown = shown_pairs(self.store, self.store.pairs_of(lists[side]))
        return [one if one.left.company == company else one._replace(left=one.right, right=one.left) for one in shown]

    def members(self, record: Record, beside: Record) -> ClusterMates:
        first, total = self.store.rows_of(record.company, MOST_MEMBERS + 1)
        others = [record_of(one, record.company) for one in first if (one.source, one.source_id) != record[:2]]
        return ClusterMates(others[:MOST_MEMBERS], total - 1)

    def pairs(self, keys: Sequence[str]) -> list[ShownPair]:
        with self.store.held(write=False):
            if len(found := self.store.pairs_of(_entries(keys))) < len(keys):
                raise OutOfDate
            return shown_pairs(self.store, found)

    def overview(self) -> Overview:
        return self._overviews.current(self.store)

    def answers(self) -> list[ListedPair]:
        return [
            ListedPair(str(key), left, right, bool(same), by)
            for key, left, right, same, by in self.store.answers_on_pairs()
        ]

    def learned(self) -> list[ListedPair]:
        settled = self.store.settled_by_learning()
        return [ListedPair(str(key), left, right, bool(same)) for key, left, right, same in settled]

    def first_verdicts(self, keys: Sequence[str]) -> Mapping[str, FirstVerdict]:
        return {str(key): FirstVerdict(*said) for key, said in self.store.first_asked(list(map(int, keys))).items()}

    def corrections(self) -> list[ShownCorrection]:
        logged = self.store.corrections()
        names = self.store.names_of([row for one in logged for row in (one.left, one.right)])
        return [
            ShownCorrection(
                *(one.kind, GRAINS[one.grain], [one.left, one.right], names[one.left], one.moved),
                *(one.name or names[one.right], f"{one.who} · {minute(one.time)} UTC", Undo(entry=one.entry)),
            )
            for one in logged
        ]

    def listings(self, company: int) -> list[Listing]:
        found = self.store.show(self.overview().ids["company"][company].as_py())
        claims = [
            [field * (at == 0), masked(field, claim.value), ", ".join(claim.sources)]
            for field, own in found.claims.items()
            for at, claim in enumerate(own)
        ]
        former = [[f.field, masked(f.field, f.value), f.source, f.since[:10], f.until[:10]] for f in found.former]
        sites = [[site.get("name", ""), _place(site), site["rows"], site["site_id"]] for site in found.sites]
        contacts = [[c.name, c.title, ", ".join(c.emails), ", ".join(c.phones), c.verification] for c in found.contacts]
        log = [[e.id, minute(e.time), e.who, e.deed, e.rule, e.what] for e in reversed(found.log.entries)]
        return [
            _listing("Current values", "field, value, asserted by", claims),
            _listing("Former values", "field, value, source, from, until", former),
            _listing("Sites", "name, place, rows, id", sites),
            _listing("Contacts", "name, title, email, phone, verification", contacts),
            _listing("Log", "entry, time (UTC), who, action, rule, what", log),
        ]

    def save(self, pairs: Sequence[ShownPair], same: bool | None) -> Saving:
        kinds, entries = tuple(pair.state.split()[0] for pair in pairs), [int(pair.key) for pair in pairs]
        if set(kinds) == {"open"} and same is not None:
            change = self.store.decide(entries, same)
            self._learn(len(entries))
        elif kinds == ("answer",) and same is not None:
            change = self.store.change_answer(entries[0], same)
            (now,) = self.pairs([str(change.entry)])
            return Saving(Undo(back=((now.key, now.state, pairs[0].same),)), change.summary)
        elif (kinds, same) in ((("answer",), None), (("dismissal",), None), (("merge",), False)):
            change = self.store.take_back(entries[0])
        else:
            raise OutOfDate
        return Saving(Undo(entry=change.entry), change.summary)

    def correct(self, correction: Correction) -> Saving:
        keys, (grain, moving, staying, target, all_moving) = self.overview().keys, correction
        moving = moving if grain == "group" else all_moving
        rows = keys[list(moving)].tolist(), keys[list(staying)].tolist(), None if target is None else int(keys[target])
        return Saving(Undo(entry=self.store.correct(correction.kind, GRAINS.index(grain), *rows)))

    def rename(self, row: int, grain: Grain, name: str) -> Saving:
        return Saving(Undo(entry=self.store.rename(int(self.overview().keys[row]), GRAINS.index(grain), name)))

    def undo(self, what: Undo) -> None:
        for key, _, same in what.back:
            self.save(self.pairs([key]), same)
        if not what.back:
            if not self.store.is_in_force(what.entry):
                raise OutOfDate
            self.store.take_back(what.entry)

    def files(self) -> dict[str, int | None]:
        return dict.fromkeys(_FILES)

    def file(self, name: str, money: str | None) -> Path:
        """Export the store as it is now, unless the last export has this file."""
        path, money = Path(self._exports.name) / name, self.money if money is None else money
        if self._exported != (wanted := (self.store.revision(), money)) or not path.exists():
            self.store.export(path.parent, sum=[money] * bool(money), xlsx=name == WORKBOOK)
            self._exported = wanted
        return path

    def was_sampled_by(self, plan: Plan) -> bool:
        return self.store.has_rows_of(plan)

    def _learn(self, answers: int) -> None:
        """Apply part of the last lesson. Just after an answer, no pair is on the screen."""
        if (lesson := self._learner.result) and (lesson.merges or lesson.dismissals):
            part = lesson._replace(
                merges=lesson.merges[:_SETTLED_AT_ONCE], dismissals=lesson.dismissals[:_SETTLED_AT_ONCE]
            )
            del lesson.merges[:_SETTLED_AT_ONCE], lesson.dismissals[:_SETTLED_AT_ONCE]
            self.store.learn(part)
        self._unstudied += answers


def _entries(keys: Iterable[str]) -> list[int]:
    """Return the log entries that these keys name. Any other text names none."""
    return [int(key) for key in keys if key.isdecimal() and len(key) < 19]


def _study(path: Path) -> object:
    return store.Store(path).study()


def _place(line: dict[str, Any]) -> str:
    return ", ".join(filter(None, map(line.get, _PLACE)))


def _listing(title: str, header: str, rows: list[list[Any]]) -> Listing:
    if len(rows) > _MOST_LINES:
        title += f" (the first {_MOST_LINES} of {len(rows):,})"
    return Listing(title, header.split(", "), [[str(cell) for cell in row] for row in rows[:_MOST_LINES]])
