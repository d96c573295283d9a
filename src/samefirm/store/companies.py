"""Companies as their rows make them: fields, sites, and who said what."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.answers.accounts import masked
from samefirm.arrays.keys import rows_of
from samefirm.arrays.order import distinct
from samefirm.arrays.pairs import pair_codes
from samefirm.config import ROLES
from samefirm.report.text import aligned, counted, printable
from samefirm.results.cluster_files import companies_table, sites_table
from samefirm.results.deferred import with_values
from samefirm.results.lists import columns_of
from samefirm.results.shown_names import outvoted, with_whole_names
from samefirm.results.survivors import inactive_rows
from samefirm.store import ids
from samefirm.store.choices import IS_MASTER
from samefirm.store.contacts import Contact, merge_contacts
from samefirm.store.database import AMONG, Database, Longs, column, many, numbers, remembered
from samefirm.store.history import Log, read_log
from samefirm.store.log import COMPANY
from samefirm.store.names import given_names
from samefirm.store.sightings import Cells, Sighting, dates_of, read_rows, read_sightings
from samefirm.tables.text import one_chunk, trimmed

_FIELDS = [role for role in ROLES if role not in ("id", "status")]
_SITE_LINE = ("name", "address", "city", "region", "postcode", "country")


class Members(NamedTuple):
    """Some rows, each company's together and in order of precedence."""

    row: Longs
    sighting: Longs
    held: Longs
    site: Longs
    company: Longs
    group: Longs

    @staticmethod
    def of(db: Database, where: str, *parameters: Any) -> "Members":
        query = f"SELECT row, sighting, held, site, company, grp FROM members WHERE {where}"
        return Members(*numbers(db, f"{query} ORDER BY company, held, NOT {IS_MASTER}, rank, row", *parameters))


def provenance(members: Members, rows: pa.Table, dates: pa.Table, own: pa.Table) -> pa.Table:
    """Give a line for each value of these rows. `chosen` marks that of the line that each row's `own` company has."""
    rows, pieces = with_whole_names(rows), []
    origins = {"source": rows["source"], "source_id": rows["id"], "sighting": members.sighting} | columns_of(dates)
    for role in filter(rows.column_names.__contains__, _FIELDS):
        values = pc.replace_substring(trimmed(rows[role]), "\n", "; ")
        chosen = pc.if_else(pc.equal(values, pc.replace_substring(own[role], "\n", "; ")), "yes", "no")
        claims = {"company_id": own["company_id"], "field": pa.repeat(role, len(own)), "value": values}
        pieces.append(pa.table(claims | {"chosen": chosen} | origins))
    table = pa.concat_tables(pieces).take(np.arange(len(own) * len(pieces)).reshape(len(pieces), -1).T.ravel())
    return table.filter(pc.not_equal(table["value"], ""))


def source_counts(members: Members, rows: pa.Table) -> pa.Table:
    """Return each `company_id`'s number of independent `sources`."""
    source = one_chunk(rows["source"]).dictionary_encode().indices.to_numpy()
    companies, counts = np.unique(rows_of(distinct(pair_codes(members.company, source)))[0], return_counts=True)
    return pa.table({"company_id": ids.spelt("C", companies), "sources": counts})


class Claim(NamedTuple):
    """A value that some sources gave a field."""

    value: str
    sources: list[str]
    chosen: bool  # whether it is the company's value


class Former(NamedTuple):
    """A value that a source gave a field, and has since replaced or taken away."""

    field: str
    value: str
    source: str
    since: str
    until: str


@dataclass(frozen=True)
class Company:
    """A company and all its evidence."""

    id: str
    status: str  # resolved, review while it is quarantined, or retired once no source has it
    fields: dict[str, str]
    claims: dict[str, list[Claim]]  # for each field, the chosen value first
    sources: list[str]
    sites: list[dict[str, Any]]  # as lines of sites.csv
    contacts: list[Contact]
    sightings: list[Sighting]  # each row's current one
    log: Log
    group_id: str
    former: list[Former]  # the latest first

    def __str__(self) -> str:
        sizes = counted(len(self.sightings), "sighting"), counted(len(self.sites), "site")
        heading = f"{self.id}  {printable(self.fields.get('name', ''))}\n{sizes[0]}, {sizes[1]}, "
        heading += counted(len(self.sources), "independent source")
        heading += "\nIn quarantine until its doubts are answered." * (self.status == "review")
        heading += "\nRetired: no source has it any more." * (self.status == "retired")
        claims = [
            (role, "*" * claim.chosen, masked(role, claim.value), ", ".join(claim.sources))
            for role, own in self.claims.items()
            for claim in own
        ]
        sites = [
            (site["site_id"], site["rows"], ", ".join(filter(None, map(site.get, _SITE_LINE)))) for site in self.sites
        ]
        contacts = [(c.name, c.title, ", ".join(c.emails), ", ".join(c.phones), c.verification) for c in self.contacts]
        parts = [heading, aligned(("field", "", "value", "sources"), claims), aligned(("site", "sightings", ""), sites)]
        former = [(role, masked(role, value), source, a[:10], b[:10]) for role, value, source, a, b in self.former]
        parts += [aligned(("former", "value", "source", "since", "until"), former)] * bool(former)
        parts += [aligned(("contact", "title", "email", "phone", "verification"), contacts)] * bool(contacts)
        return "\n\n".join(parts + [str(self.log)] * bool(self.log.entries))


def show(db: Database, company: int) -> Company:
    members = Members.of(db, "company = ? AND state = 'active'", company)
    if is_retired := not len(members.row):
        members = Members.of(db, "company = ? AND state = 'retired'", company)
    rows = read_rows(db, members.sighting, Cells.with_contacts).append_column("company", pa.array(members.company))
    lines = _lines(db, members, rows)
    (line,) = lines.to_pylist()
    fields = {role: line[role].replace("\n", "; ") for role in _FIELDS if line.get(role)}
    said: dict[str, dict[str, dict[str, None]]] = {role: {value: {}} for role, value in fields.items()}
    for claim in provenance(members, rows, dates_of(db, members.sighting), lines.take([0] * len(rows))).to_pylist():
        said.setdefault(claim["field"], {}).setdefault(claim["value"], {})[claim["source"]] = None
    return Company(
        id=line["company_id"],
        status="retired" if is_retired else line["status"],
        fields=fields,
        claims={
            role: [Claim(value, list(sources), value == fields.get(role)) for value, sources in values.items()]
            for role, values in said.items()
        },
        sources=rows["source"].unique().to_pylist(),
        sites=sites_table(rows, ids.spelt("C", members.company), ids.spelt("S", members.site)).to_pylist(),
        contacts=list(merge_contacts(rows)),
        sightings=read_sightings(db, members.sighting.tolist()),
        log=read_log(db, company),
        group_id=ids.group_id(members.group[0]),
        former=_former(db, company),
    )


def lines_of(db: Database, companies: list[int]) -> list[dict[str, Any]]:
    """Return the lines of companies.csv for those of the companies that have active rows, in the order given."""
    members = Members.of(db, f"company {AMONG} AND state = 'active'", many(companies))
    by_id = {line["company_id"]: line for line in _lines(db, members, read_rows(db, members.sighting)).to_pylist()}
    return [by_id[id] for id in map(ids.company_id, companies) if id in by_id]


def _lines(db: Database, members: Members, rows: pa.Table) -> pa.Table:
    order, chosen = _in_order(db, members, rows := with_whole_names(rows))
    chosen |= given_names(db, COMPANY)
    lines = companies_table(rows.take(order), ids.spelt("C", members.company), ids.spelt("S", members.site[order]))
    numbers, first = np.unique(members.company, return_index=True)
    held = members.held[first]
    names = with_values(lines["name"], {at: chosen[own] for at, own in enumerate(numbers.tolist()) if own in chosen})
    lines = lines.set_column(lines.column_names.index("name"), "name", names)
    lines = lines.append_column("sources", source_counts(members, rows)["sources"])
    return lines.append_column("status", pa.array(["resolved", "review"]).take(held))


def _in_order(db: Database, members: Members, rows: pa.Table) -> tuple[Longs, dict[int, str]]:
    """Return the rows in order of precedence, and by company the names that replace those of the first rows."""
    inactive, company = inactive_rows(rows), np.unique(members.company, return_inverse=True)[1].astype(np.int32)
    is_other = pc.not_equal(rows["source"], remembered(db, "master") or "").to_numpy()
    order = np.lexsort((inactive, is_other, members.company))
    voted = outvoted(rows, company, order.astype(np.int32), inactive | (members.held > 0))
    return order, {int(members.company[row]): name for row, name in voted.items()}


def voted_names(db: Database, members: Members, rows: pa.Table) -> dict[int, str]:
    """Return the name that each company gets from its members, whose `source` and `name` are the `rows`.

    Other cells are read only if they bear on it.
    """
    if column(db, "SELECT 1 FROM runs, json_each(roles) WHERE key IN ('name2', 'status') LIMIT 1"):
        rows = with_whole_names(read_rows(db, members.sighting, _naming))
    owners, written = members.company.tolist(), trimmed(rows["name"]).to_pylist()
    names = dict(zip(owners, written, strict=True))
    if len(set(zip(owners, written, strict=True))) == len(names):
        return names
    order, voted = _in_order(db, members, rows)
    return names | {owners[at]: written[at] for at in order[::-1].tolist() if written[at]} | voted


def _naming(cells: Cells) -> pa.Table:
    """Return just the columns that bear on a company's name."""
    roles = {role: own for role, own in cells.roles.items() if role in ("id", "name", "name2", "alias", "status")}
    return cells._replace(roles=roles).by_role()


def _former(db: Database, company: int) -> list[Former]:
    """Return each value that a row had for a time, unless the row's source still gives the company that value."""
    query = """
        SELECT row, versions.sighting, time FROM members CROSS JOIN versions USING (row)
        CROSS JOIN runs ON runs.id = run CROSS JOIN log ON log.id = runs.entry WHERE company = ? ORDER BY row, run"""
    history = db.execute(query, (company,)).fetchall()
    sightings = {one.id: one for one in read_sightings(db, [sighting for _, sighting, _ in history if sighting])}
    spans: dict[tuple[str, str, str], list[str]] = {}
    current = set()
    for (row, sighting, since), (next_row, _, until) in pairwise([*history, (0, 0, "")]):
        for role, value in sightings[sighting].fields.items() if sighting else ():
            span = spans.setdefault(said := (role, value.strip(), sightings[sighting].source), [since, since])
            if next_row == row:
                span[:] = min(span[0], since), max(span[1], until)
            else:
                current.add(said)
    former = [Former(*said, *span) for said, span in spans.items() if said not in current]
    return sorted(former, key=lambda one: one.until, reverse=True)
