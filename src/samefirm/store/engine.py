"""Puts a store's rows in the one matcher's index, and keeps that in memory while they stay the same."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, partial
from hashlib import sha256
from itertools import compress
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.answers import Constraint
from samefirm.arrays.kernels import Ints, code_version
from samefirm.columns import Records, normalize
from samefirm.columns.clues.agreed_columns import with_agreed
from samefirm.config import Config, Rules, load_config
from samefirm.judge import Rule
from samefirm.judge.written import Written, find_written
from samefirm.match.index import Index
from samefirm.match.learning import enough_answers
from samefirm.match.matcher import Matcher
from samefirm.match.model import Model, load_model
from samefirm.progress import Progress
from samefirm.resolve.comparisons import taught_within
from samefirm.resolve.master import GivenFacts
from samefirm.store import records, search
from samefirm.store.choices import runs_with_ids
from samefirm.store.database import AMONG, Database, Longs, column, columns, many, numbers, remembered
from samefirm.store.log import ANSWERED, COMPANY, SITE, Entry, entries, last_entry
from samefirm.store.queue import HELD_ROWS
from samefirm.store.sightings import Cells, read_ids, read_rows

_MOST_ANSWERS = 500
INDEXED = "state IN ('active', 'retired')"
# With the saved records, which an erasure changes, these decide which rows are indexed and which are hidden.
_BEHIND_THE_ROWS = "SELECT id FROM live_runs ORDER BY id", f"SELECT * FROM {HELD_ROWS} ORDER BY 1"


@dataclass(frozen=True)
class Indexed:
    """A store's active and retired rows, in the order of their numbers, with their matcher."""

    rows: Longs
    matcher: Matcher
    written: Written  # the rows that the written rules name
    given: dict[str | None, GivenFacts] = field(
        default_factory=dict
    )  # by master list, once `given_facts` has read them

    def positions(self, rows: Longs | list[int]) -> Ints:
        return self.rows.searchsorted(rows).astype(np.int32)


class Engine:
    """The model and the settings that a store's rows are resolved with."""

    def __init__(self, model: Model, config: Config) -> None:
        self.model, self.config = model.with_threshold(config.threshold), config
        self._lock = Lock()
        self._held: Indexed | None = None
        self._keys: dict[str, object] = {}  # what `_held` was made from
        self.labels: dict[int, tuple[int, str, str]] = {}  # kept by `Mates.describe`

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
            revision = None if writing else (last_entry(db), records.batches(db))
            if writing or self._keys.get("revision") != revision:
                # Answers and corrections move rows between companies, which the index does not know of.
                runs = revision and (revision[1], *(column(db, query) for query in _BEHIND_THE_ROWS))
                if writing or self._keys.get("runs") != runs:
                    self._follow_rows(db, writing)
                self._follow_answers(db)
                self._keys |= {"revision": revision, "runs": runs}
            assert self._held
            return self._held

    def _follow_rows(self, db: Database, writing: bool) -> None:
        query = (
            f"SELECT row, sighting, state != 'active' OR row IN {HELD_ROWS} FROM members WHERE {INDEXED} ORDER BY row"
        )
        rows, sightings, hidden = members = numbers(db, query)
        digest = sha256(members.tobytes()).digest()
        if self._keys.get("rows") != (digest, records.batches(db)):
            self._held, self._keys = None, {}
            found = records.read(db, self.version, sightings, partial(self.records_of, db), keep=writing)
            index, rules = Index(found, self.config, hidden=hidden > 0), self.config.rules
            has_rules = rules.always or rules.never or rules.former_names
            written = find_written(rules, origins_of(db, rows), index.clues) if has_rules else Written([], [], [])
            self._held = Indexed(np.ascontiguousarray(rows), Matcher(index, self.model), written)
            self._keys = {"rows": (digest, records.batches(db)), "answers": []}

    def _follow_answers(self, db: Database) -> None:
        assert self._held
        answers = answers_to_learn_from(db, self.config)
        ends = np.array([answer.ends for answer in answers], np.int64).reshape(-1, 2)
        are_indexed = np.isin(ends, self._held.rows).sum(axis=1) == 2
        if (answers := list(compress(answers, are_indexed))) != self._keys["answers"]:
            pairs = zip(self._held.positions(ends[are_indexed]).tolist(), answers, strict=True)
            said = [Constraint(left, right, answer.action == "same") for (left, right), answer in pairs]
            self._held = replace(self._held, matcher=taught_within(replace(self._held.matcher, learned={}), said))
            self._keys["answers"] = answers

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
        with self._lock:
            self._held, self._keys, self.labels = None, {}, {}
        return len(records.read(db, self.version, sightings, partial(self.records_of, db), keep=True))


class Engines:
    """Makes each engine of a store once. The model is loaded when it is first needed."""

    def __init__(self, model: Path | None) -> None:
        self._model_path = model
        self._last: tuple[object, Engine] | None = None  # with what it was made from

    def __reduce__(self) -> tuple[type, tuple[Path | None]]:
        """Another process makes its own engines."""
        return Engines, (self._model_path,)

    def of(self, db: Database, config: Config) -> Engine:
        """Return the engine for a config.

        One without rules or `must_agree` gets the store's last ones, so that a forgotten option does no harm.
        """
        asked = config, remembered(db, "rules"), remembered(db, "must agree")
        if (last := self._last) and last[0] == asked:
            return last[1]
        _, rules, must_agree = asked
        config = load_config(config, rules=json.loads(rules)) if rules and config.rules == Rules() else config
        config = replace(config, must_agree=config.must_agree or tuple(json.loads(must_agree or "[]")))
        config = replace(config, **_OF_ONE_INGEST)
        engine = last[1] if last and repr(last[1].config) == repr(config) else Engine(self._model, config)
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

    @cached_property
    def _model(self) -> Model:
        return load_model(self._model_path)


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
