"""The class that people use. Each method is one transaction."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import pyarrow as pa

from samefirm.answers import read_decisions
from samefirm.arrays.kernels import announce_compiling
from samefirm.config import Config, Grain, load_config
from samefirm.errors import SamefirmError
from samefirm.progress import Progress
from samefirm.report.text import counted
from samefirm.store import (
    answers,
    choices,
    companies,
    counts,
    erasure,
    history,
    lessons,
    lookup,
    pairs,
    queue,
    runs,
    search,
)
from samefirm.store.answers import Decided
from samefirm.store.arrivals import Arrival, ChosenColumns
from samefirm.store.database import FORMAT, Database, NotFound, compact, files_of_store, replies_beside, transaction
from samefirm.store.decisions import Decisions
from samefirm.store.engine import Engine, Engines, answers_to_learn_from
from samefirm.store.export import Exported, export
from samefirm.store.ids import as_text_value, entry_of_run, find_company
from samefirm.store.log import Change, last_entry
from samefirm.store.lookup import Match
from samefirm.store.migration import from_format_1, from_format_2
from samefirm.store.pairs import Pair
from samefirm.store.replay import derive_all
from samefirm.store.sightings import Sighting, read_sightings
from samefirm.store.undo import undo
from samefirm.tables import Input, local_path, open_sources

if TYPE_CHECKING:
    from samefirm.results.explanation import Explanation


class Store:
    """A store keeps sightings, the companies that they make up, and the log of how. The first ingest creates the file.

    A Store keeps no connection open, so threads and processes may share one. A writer waits up to `wait` seconds for
    another. `who` goes into the log, and is the user's login name by default.
    """

    def __init__(
        self,
        path: Path | str,
        config: Path | str | Config | None = None,
        *,
        model: Path | str | None = None,
        who: str | None = None,
        wait: float = 60,
        **settings: Any,
    ) -> None:
        self.path = local_path(path, "A store")
        self.config = load_config(config, **settings)
        self.who = who
        self.wait = wait
        self._engines = Engines(Path(model) if model else None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        """Nothing is open between calls."""

    def ingest(
        self,
        input: Input,
        source: str | None = None,
        *,
        snapshot: bool = False,
        force: bool = False,
        contacts: Mapping[str, str] | None = None,
        **settings: Any,
    ) -> runs.Ingested:
        """Keep each new or changed row as a sighting, and resolve it onto the companies.

        `source` is the file's stem by default. A `snapshot` is the whole source, so rows that it lacks are retired.
        A file that would retire or replace a large part of its source is refused without `force`.
        `contacts` maps contact roles to headers. `settings` are such as `columns` or `master`. All three are kept.
        """
        config, name, last = load_config(self.config, **settings), Arrival.name_of(input, source), ChosenColumns()
        agreed: Sequence[str] = config.must_agree
        with suppress(SamefirmError), self._open() as db:  # There may be no store yet.
            last, agreed = ChosenColumns.last(db, name), choices.agreed_headers(db, config)
        arrival = Arrival.of(input, name, config, contacts or {}, last, agreed)
        with Progress() as progress, announce_compiling(progress.note):
            progress.note(arrival.description)
            with progress.stage("ingest"), self._open(write=True, create=True) as db:
                arrival.privacy.apply(*files_of_store(self.path))
                self._engines.remember_model(db)
                engine = self._engines.for_writing(db, choices.adopt(db, config, arrival.source))
                done = runs.ingest(db, self.who, engine, arrival, snapshot, force, config.master)
                engine.keep_index(db)
        return done

    def lookup(self, name: str | None = None, **fields: Any) -> Match:
        """Find the company of one record, given by role, as in `lookup("Acme", city="Dayton")`. An `id` is echoed."""
        record = {"name": name} | fields
        if not any(as_text_value(record.get(role)).strip() for role in lookup.IDENTIFYING):
            lookup.own_fields(record, self.agreed_headers())  # A misspelt field is the likelier fault.
            raise SamefirmError("A lookup needs a name, website, email, phone, registration number or master_id.")
        return self.lookup_many([record])[0]

    def lookup_many(self, records: Iterable[Mapping[str, Any]]) -> list[Match]:
        """Look up many records, each given as a dict by role. They are not compared with each other."""
        with self._open() as db:
            return lookup.lookup_records(db, self._current(db), list(records))

    def agreed_headers(self) -> list[str]:
        """List the columns that must agree and have no role. A lookup takes them as fields."""
        with self._open() as db:
            return choices.agreed_headers(db, self.config)

    def lookup_file(self, input: Input, **settings: Any) -> pa.Table:
        """Look up each row of a file or a table, which is read as by `ingest`. Return a line for each business."""
        (opened,) = open_sources([input], load_config(self.config, **settings), lookup.IDENTIFYING)
        table = opened.read()
        with self._open() as db:
            return lookup.lookup_source(db, self._current(db), opened, table)

    def show(self, company: str) -> companies.Company:
        """Return a company with all its evidence. Name it by any id that it ever had, or by a row as `SOURCE:ID`."""
        with self._open() as db:
            return companies.show(db, find_company(db, company))

    def rows_of(self, company: str, limit: int) -> tuple[list[Sighting], int]:
        """Return the current sightings of a company's first rows, and the number of its rows."""
        with self._open() as db:
            members = companies.Members.of(db, "company = ? AND state = 'active'", find_company(db, company))
            return read_sightings(db, members.sighting[:limit].tolist()), len(members.row)

    def search(self, text: str, limit: int = 20) -> list[dict[str, Any]]:
        """Find companies by id or by parts of a name or host, as lines of companies.csv with a `status`."""
        text = as_text_value(text)[: search.LONGEST_TEXT]
        with self._open() as db:
            found = search.companies_with(db, text, limit)
            if not found and text.strip():
                found = lookup.named_alike(db, self._current(db), text)[:limit]
            with suppress(NotFound):
                found = list(dict.fromkeys([find_company(db, text), *found]))[:limit]
            return companies.lines_of(db, found)

    def explain(self, row: str, other: str, grain: Grain | None = None) -> "Explanation":
        """Say why two rows, each named as `SOURCE:ID`, are one company or are not.

        `grain` may ask of a site or a group.
        """
        from samefirm.store.explanation import explain

        load_config(grain=grain)
        with self._open() as db:
            return explain(db, self._current(db), row, other, grain or "company")

    def stats(self) -> counts.Stats:
        """Return the counts in all, for each source and for each run."""
        with self._open() as db:
            return counts.stats(db)

    def log(self, company: str | None = None, run: int | None = None, limit: int | None = None) -> history.Log:
        """Return the last `limit` entries of the log: of all, or of one company or run."""
        with self._open() as db:
            return history.read_log(db, find_company(db, company) if company else None, run, limit)

    def revision(self) -> int:
        """Return a number that grows with every change."""
        with self._open() as db:
            return last_entry(db)

    def pairs(
        self,
        limit: int | None = None,
        offset: int = 0,
        *,
        company: str | None = None,
        scores: tuple[float, float] | None = None,
    ) -> list[Pair]:
        """Return the open questions, likeliest first: all, or those on one company, or those within two scores."""
        with self._open() as db:
            return pairs.open_pairs(db, limit, offset, find_company(db, company) if company else None, scores)

    def pairs_left(self, scores: tuple[float, float] | None = None) -> int:
        with self._open() as db:
            return queue.pairs_left(db, scores)

    def open_scores(self) -> dict[int, tuple[float, str, str]]:
        """Return each open question's score and two companies, by its key, likeliest first."""
        with self._open() as db:
            return pairs.open_scores(db)

    def pair(self, key: int) -> Pair:
        """Return a question, an answer or a merge, by its log entry."""
        with self._open() as db:
            return pairs.one_pair(db, key)

    def answers(self, text: str = "", limit: int | None = None, offset: int = 0) -> list[Pair]:
        """List people's answers, newest first. `text` picks those with a name or an id that holds its words."""
        with self._open() as db:
            return pairs.answered_pairs(db, text, limit, offset)

    def merges(
        self,
        order: str = "weakest",
        limit: int | None = None,
        offset: int = 0,
        *,
        company: str | None = None,
        learned: bool = False,
    ) -> list[Pair]:
        """Return the automatic merges: the `weakest` first, or one for each company from the `largest`.

        `undo` parts one.
        """
        with self._open() as db:
            return pairs.merged_pairs(db, order, find_company(db, company) if company else None, learned, limit, offset)

    def decide(
        self, key: int | Sequence[int] | Mapping[int, bool], same: bool | None = None, reason: str = ""
    ) -> Change:
        """Answer the pair with this `key`, several alike, or each of a dict. An undo puts them back in the queue."""
        if isinstance(key, Mapping) == (same is not None):
            raise SamefirmError("Give keys and whether they are the same, as in decide(7, True), or a dict of both.")
        given = key if isinstance(key, Mapping) else dict.fromkeys(key if isinstance(key, Sequence) else [key], same)
        with self._decisions() as clerk:
            return clerk.decide({int(key): bool(same) for key, same in given.items()}, reason)

    def change_answer(self, key: int, same: bool) -> Change:
        """Take back one of the `answers`, and give this one in its place."""
        with self._decisions() as clerk:
            return clerk.change_answer(key, same)

    def apply_decisions(self, decisions: Input | Sequence[Input]) -> Decided:
        """Obey a filled-in review.csv, or any table of left_id, right_id and decision."""
        given = read_decisions(decisions, self.config)
        with self._decisions() as clerk:
            decided = answers.apply(clerk, given)
            if decided.entry and answers_to_learn_from(clerk.db, self.config):
                _, count = lessons.apply(
                    clerk.db, self.who, lessons.study(clerk.db, clerk.engine(), writing=True), decided.entry
                )
                return replace(decided, learned=count, pairs_left=queue.pairs_left(clerk.db))
            return decided

    def study(self) -> lessons.Lesson:
        """Do the slow half of `learn`, which writes nothing, so that others can answer meanwhile."""
        with self._open() as db:
            return lessons.study(db, self._current(db))

    def learn(self, lesson: lessons.Lesson | None = None) -> Change | None:
        """Settle the open questions that the answers so far have made clear, if there are any."""
        lesson = lesson or self.study()
        with self._open(write=True) as db:
            entry, count = lessons.apply(db, self.who, lesson)
        return Change(entry, f"Settled {counted(count, 'pair')} by learning from the answers.") if entry else None

    def merge(self, company: str, into: str) -> Change:
        """Merge one company into another, whose id and fields stay."""
        with self._decisions() as clerk:
            return clerk.merge(company, into)

    def split(self, *rows: str | Sequence[str]) -> Change:
        """Take rows, each named as `SOURCE:ID`, out of their company for good. Together they become a new one."""
        with self._decisions() as clerk:
            return clerk.split(_flat(rows))

    def erase(self, *rows: str | Sequence[str], contact: str | None = None) -> Change:
        """Remove all values of some rows from the file, for good.

        With `contact`, an email or a name, remove only that contact's. A name needs its company or a row of it.
        """
        named = _flat(rows)
        if not named and not contact:
            raise SamefirmError("Say what to erase: rows such as erp:1001, or a contact with --contact.")
        with self._decisions() as clerk:
            engine = clerk.engine()  # The search index must be this version's, to know what to take out of it.
            if contact:
                change = erasure.erase_contact(clerk.db, self.who, contact, named)
            else:
                change = erasure.erase_rows(clerk.db, self.who, named)
            engine.renormalize(clerk.db)
            engine.keep_index(clerk.db)
        replies_beside(self.path).unlink(missing_ok=True)  # A model's reason may quote what is erased.
        compact(self.path, self.wait)
        return change

    def undo(self, entry: int | None = None, *, run: int | None = None) -> Change:
        """Undo a log entry or a whole run. A merge that is undone stays rejected."""
        if (entry is None) == (run is None):
            raise SamefirmError("Say what to undo: either a log entry's number, or a run's with --run.")
        with self._decisions() as clerk:
            return undo(clerk.db, self.who, entry_of_run(clerk.db, run) if entry is None else entry, clerk.engine)

    def export(self, out: Path | str, *, since: int | None = None, **options: Any) -> Exported:
        """Write the files of `dedupe`, with its `options`, and contacts.csv and provenance.csv to a folder.

        With `since`, write only what changed after that run, and changes.csv.
        """
        with self._open() as db:
            return export(db, self.path, out, since, self._current(db), options)

    def rebuild(self, forget_rules: bool = False) -> str:
        """Derive companies and keys again from the sightings and the log. No merge is made or lost."""
        with self._open(write=True) as db:
            if forget_rules:
                choices.forget(db)
            self._engines.remember_model(db)
            derive_all(db)
            count = self._current(db).rebuild(db)
            self._current(db).keep_index(db)
        compact(self.path, self.wait)
        return f"Rebuilt the keys of {counted(count, 'sighting')}."

    def _open(self, write: bool = False, create: bool = False) -> AbstractContextManager[Database]:
        return transaction(self.path, self.wait, self._upgrade, write, create)

    @contextmanager
    def _decisions(self) -> Iterator[Decisions]:
        with self._open(write=True) as db:
            yield Decisions(db, self.who, lambda: self._engines.for_writing(db, self.config))

    def _upgrade(self, db: Database, found: int) -> None:
        Progress().note(f"{self.path} is brought to store format {FORMAT}, which older versions cannot read.")
        if found == 1:
            from_format_1(db)
            self._current(db).rebuild(db)
        else:
            from_format_2(db)

    def _current(self, db: Database) -> Engine:
        return self._engines.of(db, self.config)


def _flat(rows: Sequence[str | Sequence[str]]) -> list[str]:
    return [str(row) for own in rows for row in (own if isinstance(own, list | tuple) else [own])]
