"""Our own API: lookups, companies and search."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from flask import abort
from pydantic import BaseModel, ConfigDict, Field, create_model, model_validator

from samefirm import store as stored
from samefirm.answers.accounts import masked
from samefirm.errors import SamefirmError
from samefirm.service.messages import (
    MAX_COMPANIES,
    MAX_RECORDS,
    Cell,
    Message,
    SearchText,
    Shown,
    ShownFields,
    ShownLists,
    StrictMessage,
)
from samefirm.service.routes import JSON, Route
from samefirm.service.workers import Answering
from samefirm.store import FIELDS, IDENTIFYING, Store
from samefirm.store.lookup import ASKED, own_fields
from samefirm.store.mates import MOST_IDS

_GIVEN = ("id", *ASKED)


def check_records(store: Store, records: Sequence[Mapping[str, str]]) -> None:
    """Refuse an unknown field here, since a worker would fail all the lookups that it has gathered with this one."""
    if others := [name for record in records for name in record if name not in _GIVEN]:
        agreed = store.agreed_headers()
        try:
            own_fields(others, agreed)
        except SamefirmError as error:
            abort(400, str(error))


class _Fields(BaseModel):
    """A record has fields by role, and may have the columns that must agree in the store."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Cell]


if TYPE_CHECKING:
    Record = BaseModel
else:
    Record = create_model("Record", __base__=_Fields, **dict.fromkeys(_GIVEN, (Cell, "")))


class RecordBatch(StrictMessage):
    records: Annotated[list[Record], Field(max_length=MAX_RECORDS)]


class NearCompany(Message):
    company_id: str
    name: Shown
    score: float
    reason: Shown


class LookupReply(Message):
    id: str | None = Field(description="The record's own id, if it gave one.")
    status: Literal["resolved", "review", "new"]
    company_id: str | None
    site_id: str | None = Field(description="Null also for a new site of a known company.")
    group_id: str | None
    name: Shown | None
    master_id: Shown | None = Field(description="The company's id in the master list, if the store has one.")
    source_ids: ShownLists = Field(description=f"The ids of the company's rows: {MOST_IDS} a source at most.")
    rule: str
    score: float | None
    candidates: list[NearCompany] = Field(description="The nearest companies, best first, whatever the status.")


class BatchReply(Message):
    matches: list[LookupReply]


class CompanyId(Message):
    id: Annotated[str, Field(min_length=1, description="A company id such as C12, or a row as SOURCE:ID.")]


class Row(Message):
    source: str
    source_id: Shown
    fields: ShownFields


class Site(Message):
    site_id: str
    fields: ShownFields


class FormerValue(Message):
    """A value that a source has since replaced."""

    field: str
    value: str
    source: str
    since: str
    until: str

    @model_validator(mode="after")
    def _shown(self) -> Self:
        self.value = masked(self.field, self.value)
        return self


class CompanySummary(Message):
    company_id: str
    status: Literal["resolved", "review", "retired"]
    fields: ShownFields


class WholeCompany(CompanySummary):
    group_id: str
    sites: list[Site]
    rows: list[Row]
    former: list[FormerValue]

    @classmethod
    def of(cls, company: stored.Company) -> Self:
        return cls.model_validate(
            {
                "company_id": company.id,
                "status": company.status,
                "fields": company.fields,
                "group_id": company.group_id,
                "sites": [_with_fields(site) for site in company.sites],
                "rows": company.sightings,
                "former": company.former,
            }
        )


class Search(StrictMessage):
    text: SearchText = Field(description="An id, or words or beginnings of words from a name or a domain.")
    limit: Annotated[int, Field(ge=1, le=MAX_COMPANIES)] = 20


class Found(Message):
    companies: list[CompanySummary]


def search(answering: Answering, text: str, limit: int) -> list[CompanySummary]:
    return [CompanySummary.model_validate(_with_fields(line)) for line in answering.search(text, limit)]


def _with_fields(line: Mapping[str, Any]) -> dict[str, Any]:
    """Return a line of companies.csv or sites.csv, with its fields set apart from its ids and counts."""
    return {**line, "fields": {role: line[role] for role in FIELDS if line.get(role) and role != "status"}}


class Companies:
    def __init__(self, store: Store, answering: Answering) -> None:
        self._store, self._answering = store, answering

    def routes(self) -> list[Route]:
        return [
            Route("/api/v1/lookup", self.lookup),
            Route("/api/v1/lookup", self.lookup_many, JSON),
            Route("/api/v1/companies/<path:id>", self.company),
            Route("/api/v1/search", self.search),
        ]

    def lookup(self, asked: Record) -> LookupReply:
        """Say whether the store knows a company.

        A name, phone, website, email, registration number or master_id alone is enough.
        """
        record = asked.model_dump(exclude_defaults=True)
        check_records(self._store, [record])
        if not any(record.get(role, "").strip() for role in IDENTIFYING):
            abort(400, f"A lookup needs one of {', '.join(IDENTIFYING)}, as in /api/v1/lookup?name=Acme.")
        return LookupReply.model_validate(self._answering.lookup_many([record])[0])

    def lookup_many(self, asked: RecordBatch) -> BatchReply:
        """Return a match for each record, in order.

        The records are not matched with each other, and a blank one is new.
        """
        records = [record.model_dump(exclude_defaults=True) for record in asked.records]
        check_records(self._store, records)
        return BatchReply.model_validate({"matches": self._answering.lookup_many(records)})

    def company(self, asked: CompanyId) -> WholeCompany:
        """Return a company with its sites and rows.

        An id that was merged away leads to the company that has its rows now.
        """
        return WholeCompany.of(self._store.show(asked.id))

    def search(self, asked: Search) -> Found:
        """Find companies for a person to choose from. To ask whether a record is known, use a lookup."""
        return Found(companies=search(self._answering, asked.text, asked.limit))
