"""A results folder under review. What is kept in memory is only a copy, and is read again when the files change."""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from samefirm.answers.corrections import Correction
from samefirm.answers.files import ASSISTED_ANSWERS, DECISIONS, QUEUE
from samefirm.answers.obeyed import count_unapplied, read_obeyed
from samefirm.answers.renames import RENAMES
from samefirm.arrays.keys import among, either_way
from samefirm.config import Config, Grain
from samefirm.evaluation.audits import AUDIT, Plan, was_drawn_from
from samefirm.judge import Edges, Rule
from samefirm.page.catalog import Ahead
from samefirm.page.chains import Ends, as_array
from samefirm.page.folder_corrections import shown_corrections, verdicts_for
from samefirm.page.folder_overview import overview_of
from samefirm.page.foresight import as_corrected
from samefirm.page.given import GivenAnswers
from samefirm.page.given_names import GivenNames
from samefirm.page.learner import Hindsight, Learner
from samefirm.page.open_pairs import OpenPairs
from samefirm.page.overview import Overview
from samefirm.page.runs import QueueOnly, RowCache, merges_of, open_run, stamp_of
from samefirm.page.subject import (
    MOST_CANDIDATES,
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
from samefirm.page.worker import STOPPED
from samefirm.results.output import RESULT_FILES
from samefirm.results.saved import Saved
from samefirm.results.workbook import MOST_ROWS
from samefirm.workspace.folder import WORK_FOLDER, WORKBOOK
from samefirm.workspace.lock import locked
from samefirm.workspace.manifest import MANIFEST, command_for


class Folder:
    ANSWER_FILES = (DECISIONS, ASSISTED_ANSWERS, RENAMES, AUDIT)

    def __init__(self, path: Path, config: Config) -> None:
        self.path, self.audit_folder, self._config = path, path, config
        self._stamp: object = None
        self._learner: Learner | None = None
        self._hindsight: Hindsight | None = None
        self._overview: Ahead[Overview] | None = None
        self.refresh()

    @property
    def money(self) -> str:
        options = self.run.manifest.options if isinstance(self.run, Saved) else {}
        return next(iter(options.get("sum") or ()), options.get("priority") or "")

    @property
    def learns(self) -> bool:
        return self.run.learn

    @contextmanager
    def held(self, write: bool = True) -> Iterator[None]:
        if not write:  # All that is read is in memory.
            yield
            return
        # A lock of its own, so that a rerun need not wait for the page.
        (lock := self.path / WORK_FOLDER / "review").mkdir(parents=True, exist_ok=True)
        with locked(lock, self.path / DECISIONS):
            self.refresh()
            yield

    def refresh(self) -> None:
        stamp = stamp_of(self.path / (MANIFEST if (self.path / MANIFEST).exists() else QUEUE))
        if is_new := stamp != self._stamp:
            self.close()
            self.run = open_run(self.path, self._config)
            self.run_merges, self._rows = merges_of(self.run), RowCache(self.run)
            self._obeyed, self._sampled = read_obeyed(self.path), dict[str, bool]()
        if is_new or not self._names.is_current():
            self._names: GivenNames = GivenNames(self.path, self.run, self._rows, self._config)
        if is_new or not self._given.is_current():
            self._given: GivenAnswers = GivenAnswers(self.path, self.run, self._rows, self._config)
            self._open = OpenPairs(self.run, self.run_merges, self._given.in_force)
        if is_new:
            self._overview = Ahead(partial(overview_of, self.run, self.money), len(self.run.cluster))
            if self.run.learn:
                self._learner = Learner(self.path, () if self._unapplied() else self._open.constraints)
        self._stamp = stamp
        self._open.learn(self._learner.lesson(self._open.constraints) if self._learner else None)

    def close(self) -> None:
        for worker in filter(None, (self._learner, self._hindsight)):
            worker.close()
        if self._overview:
            self._overview.wait()
        self._learner = self._hindsight = None

    def about(self) -> dict[str, Any]:
        workers = list(filter(None, (self._learner, self._hindsight)))
        stamps = self._stamp, self._given.stamp, self._names.stamp, stamp_of(self.path / AUDIT)
        return {
            "title": str(self.path),
            "sources": [part.name for part in self.run.lists.parts] if isinstance(self.run, Saved) else [],
            "kind": self.run.job if isinstance(self.run, Saved) else "queue",
            "revision": str(hash(repr(stamps))),
            "open": len(self._open.order),
            "answered": len(self._given.latest),
            "unapplied": self._unapplied() if isinstance(self.run, Saved) else 0,
            "settled": len(self._open.learned),
            "learning": any(worker.busy for worker in workers),
            "warnings": [*self.run.outdated, *[STOPPED] * any(worker.failed for worker in workers)],
            "unfit": [*self._given.unfit, *self._names.unfit][:20],
            "contradictions": [self._pairs(pairs) for pairs in islice(self._open.contradictions(), 3)],
            "advice": self.advice(),
        }

    def advice(self) -> str:
        if isinstance(self.run, Saved):
            return f"To apply the answers in a terminal, run: {command_for('rerun', self.path)}"
        folder = shlex.quote(str(self.path))
        if (self.path / "provenance.csv").exists():  # a store's export
            return f"To apply the answers, run: samefirm store decide STORE {folder}"
        return f"To apply the answers, run samefirm {self.run.job} again with --decisions {folder}"

    def question(self, skipped: Collection[str], at: str) -> list[ShownPair]:
        ends = self._open.question(map(_parsed, skipped), _parsed(at))
        shown = {row for pair in ends[:MOST_CANDIDATES] for row in pair}
        # All in one read, which takes hardly longer than that of one row.
        self._rows.lines(
            [*shown, *(row for one in shown for row in self._open.cluster_of(one)[: MOST_MEMBERS + 1].tolist())]
        )
        return self._pairs(ends)

    def members(self, record: Record, beside: Record) -> ClusterMates:
        rows = self._open.cluster_of(int(record.row))
        others = rows[rows != int(record.row)]
        displaced = []
        if self.run.one_per_source:  # A match that a person made is never displaced.
            matches = self.run_merges.take(
                (self.run_merges.left == int(record.row)) & (self.run_merges.rule > Rule.WRITTEN)
            )
            rivals = [right for left, right in _ends_of(matches) if (left, right) not in self._given.latest]
            displaced = [rival for rival in self._records(rivals) if rival.source == beside.source]
            others = others[~np.isin(others, [int(rival.row) for rival in displaced])]
        return ClusterMates(self._records(others[:MOST_MEMBERS].tolist()), len(others), displaced)

    def pairs(self, keys: Sequence[str]) -> list[ShownPair]:
        return self._pairs([self._ends(key) for key in keys])

    def overview(self) -> Overview:
        assert self._overview
        given = self._given
        waiting = [one for one in given.in_force.items() if one[0].derived and given.mark(*one) not in self._obeyed]
        view = as_corrected(self._overview.get(), given.in_force, [given.as_written(*one) for one in waiting])
        names = self._names.found.values()
        return replace(view, given={(grain, int(view.labels[grain][row])): name for row, grain, name in names})

    def answers(self) -> list[ListedPair]:
        newest = reversed(self._given.latest.items())
        return [
            ListedPair(_key(ends), *ends, one.same, answer.by)
            for ends, (one, answer) in newest
            if not answer.correction
        ]

    def corrections(self) -> list[ShownCorrection]:
        return shown_corrections(self._given, self._names, self._obeyed, self.overview())

    def learned(self) -> list[ListedPair]:
        applied = zip(_ends_of(self.run.learned), self.run.learned.is_match.tolist(), strict=True)
        return [ListedPair(_key(ends), *ends, same) for ends, same in (*self._open.learned.items(), *applied)]

    def first_verdicts(self, keys: Sequence[str]) -> Mapping[str, FirstVerdict]:
        known = [self.run.questions]
        if keys and self._obeyed and self.run.learn:  # Then the run's own scores may hold what it learned.
            pairs = [*_ends_of(self.run.learned), *_ends_of(self.run.questions), *self._given.latest]
            self._hindsight = self._hindsight or Hindsight(self.path, pairs)
            known = [self._hindsight.result] * bool(self._hindsight.result)
        edges = Edges.concat(known)
        edges = edges.take(
            among(either_way(edges.left, edges.right), either_way(*as_array(list(map(_parsed, keys))).T))
        )
        verdicts = map(FirstVerdict, edges.score.tolist(), edges.reasons().to_pylist())
        return dict(zip(map(_key, _ends_of(edges)), verdicts, strict=True))

    def listings(self, company: int) -> list[Listing]:
        return []

    def save(self, pairs: Sequence[ShownPair], same: bool | None) -> Saving:
        verdicts: dict[Ends, bool | None] = {}
        for left, right in (_sorted(self._ends(pair.key)) for pair in pairs):
            # A link's record has one reference, so the answer takes the place of any that gave it another.
            verdicts |= {(other, right): None for other in self._open.references_given(right) if same}
            verdicts[left, right] = same
        before = self._pairs(list(verdicts))
        self._given.save(verdicts)
        self._follow_answers()
        after = self._pairs(list(verdicts))
        return Saving(Undo(tuple((new.key, new.state, old.same) for old, new in zip(before, after, strict=True))))

    def correct(self, correction: Correction) -> Saving:
        verdicts = verdicts_for(correction, self.overview(), self._given.in_force, self.run.grain)
        batch = self._given.add(correction.kind, verdicts)
        self._follow_answers()
        return Saving(Undo(batch=batch))

    def rename(self, row: int, grain: Grain, name: str) -> Saving:
        return Saving(Undo(batch=self._names.add(row, grain, name)))

    def undo(self, what: Undo) -> None:
        if what.back:
            verdicts = {_sorted(self._ends(key)): same for key, _, same in what.back}
            if [pair.state for pair in self._pairs(list(verdicts))] != [state for _, state, _ in what.back]:
                raise OutOfDate
            self._given.save(verdicts)
        elif not (what.batch and (self._names.take_back(what.batch) or self._given.take_back(what.batch))):
            raise OutOfDate
        self._follow_answers()

    def files(self) -> dict[str, int | None]:
        paths = (self.path / name for name in (*RESULT_FILES, *self.ANSWER_FILES))
        return {path.name: path.stat().st_size for path in paths if path.is_file()}

    def can_make_workbook(self) -> bool:
        """Tell whether the folder lacks a workbook that a rerun could write."""
        fits = isinstance(self.run, Saved) and len(self.run.cluster) - self.run.references <= MOST_ROWS
        return fits and not (self.path / WORKBOOK).exists()

    def file(self, name: str, money: str | None) -> Path:
        return self.path / name

    def was_sampled_by(self, plan: Plan) -> bool:
        if plan.result not in self._sampled:
            self._sampled[plan.result] = isinstance(self.run, Saved) and was_drawn_from(self.run, plan)
        return self._sampled[plan.result]

    def _unapplied(self) -> int:
        return count_unapplied(self._obeyed, self._given.marks | self._names.marks)

    def _follow_answers(self) -> None:
        self._open = OpenPairs(self.run, self.run_merges, self._given.in_force)
        self.refresh()

    def _ends(self, key: str) -> Ends:
        if not 0 < max(ends := _parsed(key)) < len(self.run.cluster):
            raise OutOfDate
        return ends

    def _records(self, rows: Sequence[int]) -> list[Record]:
        has_pages = isinstance(self.run, Saved)
        lines = zip(map(str, rows), self._rows.lines(rows), strict=True)
        return [Record.of(line, row * has_pages, row) for row, line in lines]

    def _pairs(self, pairs: Sequence[Ends]) -> list[ShownPair]:
        records, ordered = self._records([row for ends in pairs for row in ends]), list(map(_sorted, pairs))
        judged, found = self._open.judged(ordered), []
        for ends, left, right, (score, reason) in zip(ordered, records[::2], records[1::2], judged, strict=True):
            if isinstance(self.run, QueueOnly):
                reason = self.run.lines.get(ends, {}).get("reason", "")
            state = f"{self._rows.pair_id(ends)} {self._open.references_given(ends[1])}"
            pair = ShownPair(_key(ends), state, left, right, score, reason, self._given.grain_of(ends))
            if given := self._given.latest.get(ends):
                answer = given.answer
                pair = pair._replace(
                    state=f"{pair.state} {answer.same}",
                    same=answer.same,
                    grain=given.constraint.grain,
                    note=" · ".join(filter(None, (answer.by, answer.reason, answer.time, self._given.file_of(answer)))),
                )
            found.append(pair)
        return found


def _parsed(key: str) -> Ends:
    """Return the two rows in a pair's key. Any other text gives (0, 0), which is no pair."""
    found = re.fullmatch(r"(\d{1,9})-(\d{1,9})", key)
    return (int(found[1]), int(found[2])) if found else (0, 0)


def _key(ends: Ends) -> str:
    return f"{min(ends)}-{max(ends)}"


def _sorted(ends: Ends) -> Ends:
    return min(ends), max(ends)


def _ends_of(edges: Edges) -> list[Ends]:
    return list(zip(edges.left.tolist(), edges.right.tolist(), strict=True))
