"""Puts a store's rows in the one matcher's index, and keeps that in step with the log."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from hashlib import sha256
from itertools import compress
from pathlib import Path
from threading import Lock
from typing import Any, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.answers import Constraint
from samefirm.arrays.kernels import Ints
from samefirm.arrays.keys import where
from samefirm.code_version import code_version
from samefirm.columns import Records, normalize
from samefirm.columns.clues.agreed_columns import with_agreed
from samefirm.config import Config, Rules, load_config
from samefirm.errors import SamefirmError
from samefirm.judge import Rule
from samefirm.judge.written import Written, find_written
from samefirm.match.growing_index import GrowingIndex
from samefirm.match.learning import enough_answers
from samefirm.match.matcher import Matcher
from samefirm.match.model import Model, load_model
from samefirm.progress import Progress
from samefirm.resolve.comparisons import taught_within, weighed_within
from samefirm.resolve.master import GivenFacts
from samefirm.store import index_files, records, search
from samefirm.store.choices import runs_with_ids
from samefirm.store.database import AMONG, Database, Longs, column, columns, many, numbers, remember, remembered
from samefirm.store.indexed_rows import INDEXED, IndexedRows, Stamp
from samefirm.store.log import ANSWERED, COMPANY, SITE, Entry, entries, last_entry, next_number
from samefirm.store.sightings import Cells, read_ids, read_rows

_MOST_ANSWERS = 500
_SAMPLE = 50_000  # rows


@dataclass(frozen=True)
class Indexed:
    """A store's active and retired rows, in the order of their numbers, with their matcher."""

    rows: Longs
    sightings: Longs  # that the rows have now
    matcher: Matcher
    written: Written  # the rows that the written rules name
    given: dict[str | None, GivenFacts] = field(
        default_factory=dict
    )  # by master list, once `given_facts` has read them

    @property
    def index(self) -> GrowingIndex:
        return cast(GrowingIndex, self.matcher.index)

    def positions(self, rows: Longs | list[int]) -> Ints:
        return self.rows.searchsorted(rows).astype(np.int32)

    def weighed_matcher(self) -> Matcher:
        """Return the matcher with the weights of any own columns, which come from a sample of the whole store."""
        if not self.index.config.compare:
            return self.matcher
        sample = where(~self.index.hidden)[:: len(self.rows) // _SAMPLE + 1]
        return weighed_within(self.matcher, self.matcher.likely_within(self.index.search_from(sample)))[0]


class Engine:
    """The model and the settings that a store's rows are resolved with."""

    def __init__(self, model: Model, config: Config) -> None:
        self.model, self.config = model.with_threshold(config.threshold), config
        self._lock = Lock()
        self._held: Indexed | None = None
        self._rows: IndexedRows | None = None  # what `_held` was made from,
        self._answers: list[Entry] = []  # with these answers,
        self._revision: object = None  # when the store was last seen to be so
        self.labels: dict[int, tuple[int, int, str, str]] = {}  # kept by `labels_of`

    @cached_property
    def rules(self) -> str:
        """Return the rules that the user wrote. The others follow each release's defaults."""
        given, defaults = asdict(self.config.rules), asdict(Rules())
        return json.dumps({name: value for name, value in given.items() if value != defaults[name]}, sort_keys=True)

    @cached_property
    def version(self) -> str:
        """Return a text that changes whenever a row's normalised record may."""
        rules = self.config.rules
        code = code_version("columns", without="lexicon.py", remarks=False)  # That file acts only on indexing.
        reads = code, rules.hosts, rules.distributors, rules.account_per_contact
        return sha256(repr((reads, self.config.must_agree, sorted(self.model.spellings.items()))).encode()).hexdigest()

    def normalize(self, rows: pa.Table) -> Records:
        return normalize(rows, self.model.spellings, self.config.rules)

    def view(self, cells: Cells) -> pa.Table:
        """Return the columns that are normalised."""
        return with_agreed(cells.by_role(), cells.table, self.config.must_agree)

    def records_of(self, db: Database, sightings: Longs | list[int]) -> Records:
        return self.normalize(read_rows(db, sightings, self.view))

    def indexed(self, db: Database, writing: bool = False) -> Indexed:
        """Index the rows as they are now. Only while a command is `writing` do they change between log entries."""
        with self._lock:
            revision = None if writing else (last_entry(db), column(db, "SELECT id FROM normalized"))
            if writing or self._revision != revision:
                self._follow_rows(db, writing)
                self._follow_answers(db)
                self._revision = revision
            assert self._held
            return self._held

    def _follow_rows(self, db: Database, writing: bool) -> None:
        """Answers and corrections move rows between companies, which the index does not know of."""
        stamp, found = Stamp.of(db, self.version, self.config, is_final=not writing), self._rows
        if not (found and found.stamp.is_same(stamp)):
            known = [own for own in (found, index_files.load(db, self.config)) if own and own.stamp.leads_to(stamp)]
            found = max(known, key=lambda own: (own.stamp.is_same(stamp), len(own.stamp.batches)), default=None)
        if found is None:
            self._held, self._rows, self._revision = None, None, None  # to make room
        if not (found and found.stamp.is_same(stamp)):
            found = IndexedRows.of(db, stamp, self.config, partial(self.records_of, db), found)
        if not self._held or self._held.index is not found.index:
            rules, written = self.config.rules, Written([], [], [])
            if rules.always or rules.never or rules.former_names:
                written = find_written(rules, origins_of(db, found.rows), found.index.clues)
            self._held, self._answers = (
                Indexed(found.rows, found.sightings, Matcher(found.index, self.model), written),
                [],
            )
        self._rows = found

    def keep_index(self, db: Database) -> None:
        """Save a large store's index for the next command. The rows must not change after this."""
        if next_number(db) > index_files.LEAST_ROWS:
            stamp, saved = Stamp.of(db, self.version, self.config), index_files.load(db, self.config)
            if not (saved and saved.stamp.is_same(stamp)):
                self.indexed(db, writing=True)
                with self._lock:
                    assert self._rows
                    index_files.save(db, self._rows._replace(stamp=Stamp.of(db, self.version, self.config)))

    def _follow_answers(self, db: Database) -> None:
        assert self._held
        answers = answers_to_learn_from(db, self.config)
        ends = np.array([answer.ends for answer in answers], np.int64).reshape(-1, 2)
        are_indexed = np.isin(ends, self._held.rows).sum(axis=1) == 2
        if (answers := list(compress(answers, are_indexed))) != self._answers:
            pairs = zip(self._held.positions(ends[are_indexed]).tolist(), answers, strict=True)
            said = [Constraint(left, right, answer.action == "same") for (left, right), answer in pairs]
            self._held = replace(self._held, matcher=taught_within(replace(self._held.matcher, learned={}), said))
            self._answers = answers

    def rebuild(self, db: Database) -> int:
        """Normalise every row afresh, and index its words for searching. Return the number of rows."""
        db.execute("INSERT INTO search (search) VALUES ('delete-all')")
        (sightings,) = numbers(db, "SELECT id FROM sightings WHERE cells NOTNULL")
        for start in range(0, len(sightings), records.ROWS_AT_ONCE):
            search.add(db, some := sightings[start : start + records.ROWS_AT_ONCE], read_rows(db, some))
        db.execute("REPLACE INTO meta VALUES ('keys', ?), ('rules', ?)", (self.version, self.rules))
        return self.renormalize(db)

    def renormalize(self, db: Database) -> int:
        """Replace all saved records by those of the rows as they are now, so that none holds an erased word."""
        records.forget(db)
        (sightings,) = numbers(db, f"SELECT sighting FROM members WHERE {INDEXED}")
        index_files.remove(db)
        with self._lock:
            self._held, self._rows, self._revision, self.labels = None, None, None, {}
        return len(records.read(db, self.version, sightings, partial(self.records_of, db), keep=True))


class Engines:
    """Makes each engine of a store once. The model is loaded when it is first needed."""

    def __init__(self, model: Path | None) -> None:
        self._model_path = model
        self._last: tuple[tuple[Any, ...], Engine] | None = None  # with what it was made from

    def __reduce__(self) -> tuple[type, tuple[Path | None]]:
        """Another process makes its own engines."""
        return Engines, (self._model_path,)

    def of(self, db: Database, config: Config) -> Engine:
        """Return the engine for a config.

        Without rules, `must_agree` or a model, it gets the store's last ones, so that a forgotten option does no harm.
        """
        rules, must_agree, path = db.execute(f"SELECT {_REMEMBERED}").fetchone()
        asked = config, rules, must_agree, path
        if (last := self._last) and last[0] == asked:
            return last[1]
        config = load_config(config, rules=json.loads(rules)) if rules and config.rules == Rules() else config
        config = replace(config, must_agree=config.must_agree or tuple(json.loads(must_agree or "[]")))
        config = replace(config, **_OF_ONE_INGEST)
        is_same = last and repr(last[1].config) == repr(config) and (self._model_path or last[0][-1] == path)
        engine = last[1] if last and is_same else Engine(self._model(path), config)
        self._last = asked, engine  # Each holds an index, so only one is kept.
        return engine

    def for_writing(self, db: Database, config: Config) -> Engine:
        engine = self.of(db, config)
        if column(db, "SELECT value FROM meta WHERE name = 'keys'") != [engine.version]:
            if column(db, "SELECT 1 FROM sightings LIMIT 1"):
                Progress().note("The normaliser or the rules have changed, so the store's keys are rebuilt first.")
            engine.rebuild(db)
        db.execute("UPDATE meta SET value = ?1 WHERE name = 'rules' AND value != ?1", (engine.rules,))
        return engine

    def remember_model(self, db: Database) -> None:
        if self._model_path and remembered(db, "model") != (path := str(self._model_path.expanduser().absolute())):
            remember(db, "model", path)

    def _model(self, remembered: str | None) -> Model:
        if remembered and not self._model_path and not Path(remembered).is_dir():
            raise SamefirmError(
                f"The store's rows were placed by the model in {remembered}, which is gone. Name its new place with "
                "--model, or go back to the shipped model with: samefirm store rebuild --forget-rules"
            )
        return load_model(self._model_path or remembered)


_REMEMBERED = ", ".join(f"(SELECT value FROM meta WHERE name = '{name}')" for name in ("rules", "must agree", "model"))
# No engine needs these.
_OF_ONE_INGEST: dict[str, Any] = {"columns": {}, "encoding": None, "sheet": None, "files": {}, "master": None}


def origins_of(db: Database, rows: Longs) -> pa.Table:
    """Read the `source` and `id` of these rows."""
    query = "SELECT source, source_id FROM json_each(?) AS wanted CROSS JOIN rows ON rows.id = wanted.value"
    return pa.table([pa.array(own, pa.string()) for own in columns(db, query, many(rows))], ["source", "id"])


def given_facts(db: Database, indexed: Indexed) -> GivenFacts | None:
    """Read what the master list and the columns of ids say of the indexed rows, if the store has either."""
    master, runs = remembered(db, "master"), runs_with_ids(db)
    if (master or runs) and master not in indexed.given:
        origins = origins_of(db, indexed.rows)
        query = f"""
            SELECT members.row, sighting FROM members CROSS JOIN sightings ON id = sighting
            WHERE {INDEXED} AND run {AMONG} ORDER BY 1"""
        rows, sightings = numbers(db, query, many(runs))
        cells, at = read_ids(db, sightings), pc.index_in(pa.array(indexed.rows), pa.array(rows))
        for role in set(cells.column_names) - {"id", "source", "name"}:
            origins = origins.append_column(role, cells[role].take(at).fill_null(""))
        indexed.given[master] = GivenFacts(indexed.matcher, origins, master)
    return indexed.given.get(master)


def answers_to_learn_from(db: Database, config: Config) -> list[Entry]:
    """List the latest answers on whether two companies are one, or none if they are too few."""
    where = f"""id IN (SELECT id FROM live_log WHERE {ANSWERED} AND action != 'split' AND rule = ? AND reason = ''
        AND left_row != right_row AND grain IN ({COMPANY}, iif(action = 'same', {SITE}, {COMPANY}))
        ORDER BY id DESC LIMIT {_MOST_ANSWERS})"""
    answers = entries(db, where, Rule.DECISION.label) if config.learn else []
    return answers if enough_answers(np.array([answer.action == "same" for answer in answers], np.bool_)) else []
