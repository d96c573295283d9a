"""The Reconciliation Service API 0.2, through which OpenRefine and others use a store."""

import re
from contextlib import suppress
from json import dumps
from typing import Annotated, Any

from flask import abort, render_template, request
from pydantic import AfterValidator, Field, Json, RootModel, StrictBool

from samefirm import __version__
from samefirm.config.schema import suggest
from samefirm.service.companies import (
    CompanyId,
    CompanySummary,
    LookupReply,
    NearCompany,
    WholeCompany,
    check_records,
    search,
)
from samefirm.service.messages import MAX_COMPANIES, MAX_RECORDS, Cell, Message, SearchText
from samefirm.service.routes import FORM, Route
from samefirm.service.workers import Answering
from samefirm.store import FIELDS, NotFound, Store
from samefirm.store.lookup import ASKED
from samefirm.tables.roles import separator_of
from samefirm.tables.sources import MAX_FIELD_CHARACTERS

RECONCILE = "/reconcile"
_SUGGESTIONS = 10
_ROWS_IN_PREVIEW = 10
_EXTRA_PROPERTIES = ("company_id", "group_id", "rows")


class Named(Message):
    """A type or a property."""

    id: str
    name: str


class Suggestion(Named):
    description: str


_COMPANY = Named(id="company", name="Company")


class Entity(Message):
    """A cell that has been reconciled, with this service or another."""

    id: str
    name: Cell = ""


Value = Cell | StrictBool | Entity


class PropertyValues(Message):
    pid: str
    v: Value | list[Value]

    def texts(self) -> list[str]:
        """Return the values as a file would hold them."""
        values = self.v if isinstance(self.v, list) else [self.v]
        return [one.name if isinstance(one, Entity) else one if isinstance(one, str) else dumps(one) for one in values]


class ReconciliationQuery(Message):
    query: Cell = ""
    properties: list[PropertyValues] = Field(default_factory=list)
    limit: Annotated[int, Field(ge=1)] | None = None

    def record(self) -> dict[str, str]:
        """Turn the query into a record. Several values of one field are joined, as several columns of a file are."""
        values = {"name": [self.query]}
        for given in self.properties:
            values.setdefault(given.pid, []).extend(given.texts())
        return {role: separator_of(role).join(dict.fromkeys(filter(None, own))) for role, own in values.items()}


def _within_limit(query: ReconciliationQuery) -> ReconciliationQuery:
    if any(len(text) > MAX_FIELD_CHARACTERS for text in query.record().values()):
        raise ValueError(f"A field's values are together over the limit of {MAX_FIELD_CHARACTERS:,} characters.")
    return query


def _is_property(name: str) -> str:
    if name not in (known := (*FIELDS, *_EXTRA_PROPERTIES)):
        raise ValueError(f"There is no field {name}. {suggest(name, known)}")
    return name


class WantedProperty(Message):
    id: Annotated[str, AfterValidator(_is_property)]


class ExtensionQuery(Message):
    ids: Annotated[list[str], Field(max_length=MAX_COMPANIES)]
    properties: Annotated[list[WantedProperty], Field(max_length=len(FIELDS) + len(_EXTRA_PROPERTIES))]


Queries = Annotated[
    dict[str, Annotated[ReconciliationQuery, AfterValidator(_within_limit)]], Field(max_length=MAX_RECORDS)
]


class Reconcile(Message):
    queries: Json[Queries] | None = None
    extend: Json[ExtensionQuery] | None = None


class Feature(Message):
    id: str
    value: float


class Result(Suggestion):
    type: list[Named]
    score: float
    match: bool
    features: list[Feature]


class Results(Message):
    result: list[Result]


class Extension(Message):
    meta: list[Named]
    rows: dict[str, dict[str, list[dict[str, str]]]]


class Prefix(Message):
    prefix: SearchText = ""
    cursor: Annotated[int, Field(ge=0, le=MAX_COMPANIES)] = 0


class Suggestions(Message):
    result: list[Suggestion]


class PropertySuggestions(Message):
    result: list[Named]


class ProposedProperties(Message):
    type: str
    properties: list[Named]


class Manifest(RootModel[dict[str, Any]]):
    """The manifest says what the service offers, as the Reconciliation Service API 0.2 lays it out."""


class Reconciling:
    def __init__(self, store: Store, answering: Answering) -> None:
        self._store, self._answering = store, answering

    def routes(self) -> list[Route]:
        return [
            Route(RECONCILE, self.reconcile),
            Route(RECONCILE, self.reconcile, FORM),
            Route(f"{RECONCILE}/suggest/entity", self.suggest_entity),
            Route(f"{RECONCILE}/suggest/property", self.suggest_property),
            Route(f"{RECONCILE}/properties", self.propose_properties),
            Route(f"{RECONCILE}/preview/<path:id>", self.preview),
        ]

    def reconcile(self, asked: Reconcile) -> dict[str, Results] | Extension | Manifest:
        """Return candidates for the `queries`, or the values that `extend` asks for. A bare GET gives the manifest."""
        if asked.queries is not None:
            records = [query.record() for query in asked.queries.values()]
            check_records(self._store, records)
            matches = self._answering.lookup_many(records)
            return {
                key: Results(result=self._results(query, LookupReply.model_validate(match))[: query.limit])
                for (key, query), match in zip(asked.queries.items(), matches, strict=True)
            }
        if asked.extend is not None:
            return self._extension(asked.extend)
        return abort(400, "A POST needs the form field queries or extend.") if request.method == "POST" else _manifest()

    def suggest_entity(self, asked: Prefix) -> Suggestions:
        """Return companies for a half-typed name."""
        found = search(self._answering, asked.prefix, asked.cursor + _SUGGESTIONS)[asked.cursor :]
        return Suggestions(
            result=[
                Suggestion(id=own.company_id, name=own.fields.get("name", own.company_id), description=_brief(own))
                for own in found
            ]
        )

    def suggest_property(self, asked: Prefix) -> PropertySuggestions:
        """Return the fields that a query may give beside the name."""
        names = [role for role in ASKED if role.startswith(asked.prefix.strip().lower())]
        return PropertySuggestions(result=[Named(id=name, name=name) for name in names[asked.cursor :]])

    def propose_properties(self) -> ProposedProperties:
        """Return the values that `extend` can fetch."""
        names = (*FIELDS, *_EXTRA_PROPERTIES)
        return ProposedProperties(type=_COMPANY.id, properties=[Named(id=name, name=name) for name in names])

    def preview(self, asked: CompanyId) -> str:
        """Return a small page about one company."""
        company = WholeCompany.of(self._store.show(asked.id))
        return render_template("preview.html", company=company, most_rows=_ROWS_IN_PREVIEW)

    def _results(self, query: ReconciliationQuery, match: LookupReply) -> list[Result]:
        results = {own.company_id: _result(own) for own in match.candidates if own.score}
        # The specification expects an id to find its company. It is no sure match, since C3 is also a firm's name.
        if re.fullmatch(r"C\d+", query.query) and (company := self._company(query.query)):
            id, name = company.company_id, company.fields.get("name", "")
            results[id] = _result(NearCompany(company_id=id, name=name, score=1, reason="has this id"))
        if match.status == "resolved" and match.company_id:
            id, name = match.company_id, match.name or ""
            matched = NearCompany(company_id=id, name=name, score=match.score or 0, reason=f"by {match.rule}")
            results[id] = _result(matched, is_match=True)
        return sorted(results.values(), key=lambda result: -result.score)

    def _extension(self, query: ExtensionQuery) -> Extension:
        names = [wanted.id for wanted in query.properties]
        rows = {}
        for id in query.ids:
            values = _values(company) if (company := self._company(id)) else {}
            rows[id] = {name: [{"str": values[name]}] if name in values else [] for name in names}
        return Extension(meta=[Named(id=name, name=name) for name in names], rows=rows)

    def _company(self, id: str) -> WholeCompany | None:
        with suppress(NotFound):
            return WholeCompany.of(self._store.show(id))
        return None


def token_in_address() -> str | None:
    """Read the token from the address.

    OpenRefine can send no header. It leaves a + as it is, and no token has the space that a + stands for.
    """
    token = request.args.get("token")
    return token and token.replace(" ", "+")


def _public_root() -> str:
    """Return the service's address as the client knows it. In a chain of proxies, the first is the one that it called.

    The headers shape only what their own sender gets, so anyone may send them.
    """
    scheme, host = (request.headers.get(f"X-Forwarded-{part}", "").split(",")[0].strip() for part in ("Proto", "Host"))
    return f"{'https' if scheme.lower() == 'https' else request.scheme}://{host or request.host}"


def _manifest() -> Manifest:
    """Make the service's manifest.

    It has no `view`, whose addresses OpenRefine would write into cells, token and all.
    """
    root, token = _public_root(), token_in_address()
    url = root + RECONCILE
    # OpenRefine appends its own ?type=… to one of these addresses, and the & keeps that apart from the token.
    query = f"?token={token}&" if token else ""
    return Manifest(
        {
            "versions": ["0.2"],
            "name": "samefirm",
            "serviceVersion": __version__,
            "identifierSpace": f"{root}/api/v1/companies/",
            "schemaSpace": "https://schema.org/Organization",
            "defaultTypes": [_COMPANY],
            "batchSize": MAX_RECORDS,
            "authentication": {"type": "apiKey", "in": "query", "name": "token"},
            "preview": {"url": f"{url}/preview/{{{{id}}}}{query}", "width": 430, "height": 260},
            "suggest": {
                kind: {"service_url": url, "service_path": f"/suggest/{kind}{query}"} for kind in ("entity", "property")
            },
            "extend": {"propose_properties": {"service_url": url, "service_path": f"/properties{query}"}},
        }
    )


def _result(candidate: NearCompany, is_match: bool = False) -> Result:
    return Result(
        id=candidate.company_id,
        name=candidate.name or candidate.company_id,
        description=candidate.reason,
        type=[_COMPANY],
        # OpenRefine accepts a match only if it scores highest, and a match by an identifier may have a low score.
        score=100 if is_match else min(round(100 * candidate.score, 1), 99.9),
        match=is_match,
        features=[Feature(id="score", value=candidate.score)],
    )


def _brief(company: CompanySummary) -> str:
    parts = [company.fields.get(role) for role in ("city", "region", "country", "website")]
    return ", ".join(filter(None, [*parts, "in quarantine" * (company.status == "review")]))


def _values(company: WholeCompany) -> dict[str, str]:
    """Give each property one value, since OpenRefine adds a row to the user's table for every further one."""
    rows = "; ".join(f"{row.source}:{row.source_id}" for row in company.rows)
    return company.fields | {"company_id": company.company_id, "group_id": company.group_id, "rows": rows}
