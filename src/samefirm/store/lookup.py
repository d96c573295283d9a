"""Matches one record against a store, as an ingest would, without writing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyarrow as pa

from samefirm.config.schema import suggest
from samefirm.errors import SamefirmError
from samefirm.resolve import Rule
from samefirm.store.database import Database, column
from samefirm.store.ids import company_id, company_of, site_id
from samefirm.store.index import Engine
from samefirm.store.log import ends_of
from samefirm.store.placing import Neighbourhood
from samefirm.store.queue import held_among
from samefirm.store.sightings import FIELDS
from samefirm.tables.sources import MAX_FIELD_CHARACTERS
from samefirm.tables.text import as_text

IDENTIFYING = ("name", "website", "email")
_UNSTORED = 2**62  # stands for the record, and is later than any sighting


class Candidate(NamedTuple):
    """A company that the record may belong to."""

    company_id: str
    score: float
    reason: str


@dataclass(frozen=True)
class Match:
    """`status` is `resolved`, `new`, or `review` if an ingest would quarantine the record."""

    status: str
    company_id: str | None
    site_id: str | None  # None too for a new site of a known company
    rule: str
    score: float | None
    candidates: list[Candidate]

    def __str__(self) -> str:
        found = f"{self.company_id} by {self.rule} ({self.score:.2f})" if self.company_id else "no company"
        doubts = (f"maybe {id} ({score:.2f}): {reason}" for id, score, reason in self.candidates)
        return "\n".join([f"{self.status}: {found}", *doubts])


def as_row(record: Mapping[str, Any]) -> pa.Table:
    """A role table of one row. None and NaN are blank."""
    values = dict.fromkeys(("source", "id", *FIELDS), "")
    for role, value in record.items():
        if role not in FIELDS:
            raise SamefirmError(f"There is no field {role} to look up. {suggest(role, FIELDS)}")
        values[role] = as_text(pa.array([value], from_pandas=True))[0].as_py()
        if len(values[role]) > MAX_FIELD_CHARACTERS:
            raise SamefirmError(f"The {role} is over the limit of {MAX_FIELD_CHARACTERS:,} characters. Shorten it.")
    if not any(values[role].strip() for role in IDENTIFYING):
        raise SamefirmError('A lookup needs a name, a website or an email, as in lookup(name="Acme").')
    return pa.Table.from_pylist([values])


def lookup(db: Database, engine: Engine, row: pa.Table) -> Match:
    found = Neighbourhood(db, engine, [_UNSTORED], engine.keyed(row)).propose()
    company = company_of(db, ends_of(found))
    merges = [entry for entry in found if entry.action == "merge"]
    other = {entry: min(entry.ends) for entry in found}
    candidates = [
        Candidate(company_id(company[other[e]]), e.score or 0, e.reason) for e in found if e.action == "doubt"
    ]
    if not merges:
        return Match("review" if candidates else "new", None, None, Rule.NEW.label, None, candidates)
    best = min(merges, key=lambda entry: (Rule[entry.rule.upper()], -(entry.score or 0)))
    home = company[other[best]]
    at_site = [other[entry] for entry in merges if entry.same_site and company[other[entry]] == home]
    sites = column(db, "SELECT site FROM members WHERE sighting = ?", at_site[0]) if at_site else []
    status = "review" if held_among(db, [home]) else "resolved"
    return Match(status, company_id(home), site_id(sites[0]) if sites else None, best.rule, best.score, candidates)
