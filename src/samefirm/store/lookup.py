"""Links records to a store's companies, as `link` would, without writing."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from samefirm.arrays.memory import collector_paused
from samefirm.columns import Records
from samefirm.columns.clues.agreed_columns import with_agreed
from samefirm.config import ROLES
from samefirm.config.schema import suggest
from samefirm.errors import SamefirmError
from samefirm.judge import LOWEST, Edges, Rule
from samefirm.judge.edges import reason_in_words
from samefirm.judge.given_ids import follow_master_ids, ids_in, spellings_of
from samefirm.match.scores import SCORE_DIGITS
from samefirm.progress import Progress
from samefirm.report.text import printable
from samefirm.resolve.queries import judged_alone, link_records, rows_near
from samefirm.store.choices import agreed_headers
from samefirm.store.database import AMONG, Database, columns, many, remembered
from samefirm.store.engine import Engine, Indexed
from samefirm.store.equal_rows import equal_rows
from samefirm.store.ids import as_text_value, company_id, company_of, group_id, site_id
from samefirm.store.log import COMPANY, SITE
from samefirm.store.mates import labels_of, with_mates
from samefirm.store.queue import HELD_ROWS, held_among
from samefirm.store.sightings import Cells
from samefirm.tables.roles import find_columns
from samefirm.tables.sources import MAX_FIELD_CHARACTERS, Source

FIELDS = ROLES[1:]
ASKED = (*FIELDS, "master_id")  # what a record may give
IDENTIFYING = ("name", "website", "email", "phone", "registration", "master_id")
MOST_CANDIDATES = 5
_ROWS_AT_ONCE = 5_000
_SHOWN = ("status", "company_id", "site_id", "group_id", "name", "rule", "score")


class Candidate(NamedTuple):
    """A company that the record may belong to."""

    company_id: str
    score: float
    reason: str
    name: str


class _Lead(NamedTuple):
    """A record's best pair with one company."""

    row: int
    score: float
    rule: int
    reason: int
    is_match: bool


@dataclass(frozen=True)
class Match:
    """A match is the answer to a lookup.

    `status` is `resolved`, `new`, or `review` if the record or its company is in doubt.
    """

    status: str = "new"
    company_id: str | None = None
    site_id: str | None = None  # None too for a new site of a known company
    rule: str = Rule.NEW.label
    score: float | None = None
    candidates: list[Candidate] = field(default_factory=list)  # the nearest companies, best first
    group_id: str | None = None
    name: str | None = None
    master_id: str | None = None
    id: str | None = None  # the record's own, if it gave one
    source_ids: dict[str, list[str]] = field(default_factory=dict)  # of the company's rows, by source

    @property
    def rows(self) -> str:
        """Name the company's rows as `SOURCE:ID`."""
        return "; ".join(f"{source}:{id}" for source, ids in self.source_ids.items() for id in ids)

    def __str__(self) -> str:
        found = f"{self.company_id} {self.name}, by {self.rule} ({self.score:.2f})" if self.company_id else "no company"
        others = (one for one in self.candidates if one.company_id != self.company_id)
        lines = [
            f"{self.id} is " * bool(self.id) + f"{self.status}: {found}",
            *[f"rows {self.rows}"] * bool(self.source_ids),
            *(f"near {id} {name} ({score:.2f}): {why}" for id, score, why, name in others),
        ]
        return "\n".join(map(printable, lines))


def own_fields(fields: Iterable[str], agreed: Sequence[str]) -> dict[str, str]:
    """Give each field that is no role the header that it means among those that must agree, and refuse any other."""
    own = {name: find_columns(name, agreed) for name in dict.fromkeys(fields) if name not in ("id", *ASKED)}
    for name, headers in own.items():
        if len(headers) != 1:
            raise SamefirmError(f"There is no field {name} to look up. {suggest(name, (*ASKED, *agreed))}")
    return {name: header for name, (header,) in own.items()}


def as_rows(records: Sequence[Mapping[str, Any]]) -> pa.Table:
    """Make a table of records, with a column for each field that any of them fills. None and NaN are blank."""
    blank = pa.repeat("", len(records))
    columns = {"id": blank, "source": blank, "name": blank}
    for role in [role for role in dict.fromkeys(chain.from_iterable(records)) if role != "id"]:
        values = [record.get(role, "") for record in records]
        values = [value if type(value) is str and value.isascii() else as_text_value(value) for value in values]
        if max(map(len, values)) > MAX_FIELD_CHARACTERS:
            raise SamefirmError(f"The {role} is over the limit of {MAX_FIELD_CHARACTERS:,} characters. Shorten it.")
        if any(values):
            columns[role] = pa.array(values, pa.string())
    return pa.table(columns)


def as_table(ids: pa.ChunkedArray, matches: Sequence[Match]) -> pa.Table:
    """Return a line for each match. Only the nearest candidate is given, which is the one to show for a `review`."""
    nearest = [match.candidates[0] if match.candidates else None for match in matches]
    columns = {name: [getattr(match, name) for match in matches] for name in _SHOWN}
    columns |= {f"nearest_{name}": [one and getattr(one, name) for one in nearest] for name in Candidate._fields}
    columns["source_ids"] = [match.rows for match in matches]
    columns["master_id"] = [match.master_id for match in matches]
    kinds = {name: pa.float64() if name.endswith("score") else pa.string() for name in columns}
    return pa.table({"id": ids} | {name: pa.array(values, kinds[name]) for name, values in columns.items()})


def named_alike(db: Database, engine: Engine, name: str) -> list[int]:
    """Find the companies whose keys are nearest to a name's, as for a misspelling or a word that they abbreviate."""
    indexed = engine.indexed(db)
    rows = indexed.rows[indexed.matcher.index.search(engine.normalize(as_rows([{"name": name}]))).left].tolist()
    return list(dict.fromkeys(map(company_of(db, rows).__getitem__, rows)))


def lookup_records(db: Database, engine: Engine, records: Sequence[Mapping[str, Any]]) -> list[Match]:
    """Look up records by role. A record's id is only echoed, since no written rule can mean a row without a source."""
    ids = [as_text_value(record.get("id", "")) or None for record in records]
    if own := own_fields(chain.from_iterable(records), agreed_headers(db, engine.config)):
        records = [{own.get(name, name): value for name, value in record.items()} for record in records]
    rows = as_rows([{role: record[role] for role in ASKED if role in record} for record in records] if own else records)
    return lookup(db, engine, rows, as_rows(records) if own else rows, ids)


def lookup_source(db: Database, engine: Engine, source: Source, table: pa.Table) -> pa.Table:
    """Look up the `table` that was read from a source, and tell the user how it was read and which rows get no line."""
    notes = [source.describe(engine.config.must_agree), *source.notes()]
    if "id" not in source.roles:
        notes.append(
            f"{source.name}: the ids count the businesses from 1, and skip no number for a row that is empty or set "
            "aside. To join the answers to the list, give it an id column."
        )
    Progress().note("\n".join(notes))
    rows = Cells(source.name, table, source.roles).by_role()
    return as_table(rows["id"], lookup(db, engine, rows, table))


def lookup(
    db: Database, engine: Engine, rows: pa.Table, originals: pa.Table, ids: Sequence[str | None] | None = None
) -> list[Match]:
    """Look up the rows of a role table. `originals` has them under their own headers, and `ids` are to be echoed."""
    rows, ids = with_agreed(rows, originals, engine.config.must_agree), ids or [None] * len(rows)
    parts = (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(rows), _ROWS_AT_ONCE))
    return [match for part in parts for match in _look_up(db, engine, rows[part], ids[part])]


@collector_paused()
def _look_up(db: Database, engine: Engine, table: pa.Table, ids: Sequence[str | None]) -> list[Match]:
    indexed, records, master = engine.indexed(db), engine.normalize(table), remembered(db, "master")
    near = rows_near(indexed.matcher, records, table, indexed.written, _named(db, indexed, table, records, master))
    if not len(near.rows):
        return [Match(id=id) for id in ids]
    equal = equal_rows(db, indexed, records, near)
    near = near._replace(named=Edges.concat([near.named, equal.links]))
    mates, places = with_mates(db, indexed, near.rows)
    found = link_records(indexed.matcher, near, mates, places[SITE], places[COMPANY])
    site, company, group = places.tolist()

    nearest: list[dict[int, _Lead]] = [{} for _ in ids]
    rows, asked, scores, reasons, are_matches, rules, _ = found.leads
    leads = asked, rows, scores.astype(float).round(SCORE_DIGITS), rules, reasons, are_matches
    for record, *lead in zip(*(own.tolist() for own in leads), strict=True):
        own, (row, score) = nearest[record], lead[:2]
        if company[row] not in own and len(own) < MOST_CANDIDATES and (score >= LOWEST or not own):
            own[company[row]] = _Lead._make(lead)
    labels = labels_of(db, engine, {one for own in nearest for one in own})
    held = held_among(db, labels)
    sites = dict(zip(found.sites.right.tolist(), found.sites.left.tolist(), strict=True))

    def match(record: int) -> Match:
        candidates = [
            Candidate(company_id(one), lead.score, reason_in_words(lead.rule, lead.reason), labels[one].name)
            for one, lead in nearest[record].items()
        ]
        if not candidates or not (best := next(iter(nearest[record].values()))).is_match:
            return Match("review" if record in found.doubted else "new", candidates=candidates, id=ids[record])
        one = company[best.row]
        source_ids = labels[one].source_ids()
        own = site_id(site[sites[record]]) if record in sites and company[sites[record]] == one else None
        return Match(
            status="review" if one in held or record in equal.torn else "resolved",
            company_id=candidates[0].company_id,
            site_id=own,
            rule=found.held_by.get(record) or Rule(min(best.rule, Rule.SITE) if own else best.rule).label,
            score=best.score,
            candidates=candidates,
            group_id=group_id(group[best.row]),
            name=labels[one].name,
            master_id=source_ids.get(master or "", [None])[0],
            id=ids[record],
            source_ids=source_ids,
        )

    return list(map(match, range(len(records))))


def _named(db: Database, indexed: Indexed, table: pa.Table, records: Records, master: str | None) -> Edges:
    """Link records to the master rows whose ids they give."""
    if not master or "master_id" not in table.column_names:
        return Edges.concat([])
    query = f"""
        SELECT row, source_id FROM rows CROSS JOIN active ON row = id
        WHERE source_id {AMONG} AND +source = ? AND row NOT IN {HELD_ROWS} ORDER BY row"""
    rows, ids = columns(db, query, many(spellings_of(ids_in(table, "master_id"))), master)
    at = indexed.positions(list(rows))
    judge = partial(judged_alone, indexed.matcher, at, records)
    # Only a file's ids can be judged as a column. Any other record is a source of its own.
    sources = table["source"] if table["source"][0].as_py() else np.arange(len(table))
    given = pa.table({"source": sources, "master_id": table["master_id"]})
    links, (ignored, *_) = follow_master_ids(given, pa.array(ids, pa.string()), judge)
    if len(ignored.rows):
        Progress().note(f"The master_id of {len(ignored.rows):,} rows is {ignored.problem}.")
    return links._replace(left=at[links.left])
