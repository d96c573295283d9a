"""The layouts in which GLEIF, Companies House and INSEE publish their registers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from samefirm.tables.roles import Roles

Column = Callable[[str], pa.Array]  # gives the cells under a header, which are blank if the file lacks it


@dataclass(frozen=True)
class Layout:
    """A layout says which of a published file's columns are read, and what they mean."""

    register: str  # Files of one register are matched as one list.
    marks: tuple[str, ...]  # A file with all these headers has the layout.
    published: str  # a pattern for the publisher's headers, which are read only if they are needed
    roles: Roles
    derived: Mapping[str, Callable[[Column], pa.Array]] = field(default_factory=dict)  # further columns, by header
    entry: str = ""  # the header of the legal entity's id, if the rows are its sites
    second_place: Roles = field(default_factory=dict)  # another address at which an entry may be known
    also_needed: tuple[str, ...] = ()


def _among(cells: pa.Array, *values: str) -> pa.Array:
    return pc.is_in(cells, pa.array(values))


def _constant(text: str, beside: str) -> Callable[[Column], pa.Array]:
    """A footer has no number `beside`, and must stay a row of one cell."""
    return lambda column: pc.if_else(pc.equal(column(beside), ""), "", text)


def _words(column: Column, *headers: str) -> pa.Array:
    text = pc.binary_join_element_wise(*map(column, headers), " ")
    return pc.utf8_trim_whitespace(pc.replace_substring(text, "  ", " "))


# GLEIF's golden copy (LEI-CDF) and its relationship records (RR-CDF)

_HEAD_OFFICE, _SEAT = "Entity.HeadquartersAddress", "Entity.LegalAddress"
_AUTHORITY = "Entity.RegistrationAuthority.RegistrationAuthority"
_COMPANIES_HOUSE = ("RA000585", "RA000586", "RA000587")
VOID = ("annulled", "duplicate")  # An entry with such a status is a mistake that the register keeps on file.
CHILD, PARENT = "Relationship.StartNode.NodeID", "Relationship.EndNode.NodeID"
RELATION, RELATION_STATUS = "Relationship.RelationshipType", "Relationship.RelationshipStatus"
RECORD_STATUS = "Registration.RegistrationStatus"


def _gleif_place(address: str) -> Roles:
    lines = ["FirstAddressLine", *(f"AdditionalAddressLine.{number}" for number in (1, 2, 3))]
    parts = {"address": lines, "city": ["City"], "postcode": ["PostalCode"], "country": ["Country"]}
    return {role: [f"{address}.{part}" for part in own] for role, own in parts.items()}


def _gleif_state(column: Column) -> pa.Array:
    """Only in these countries do people write a region as its ISO code."""
    region = column(f"{_HEAD_OFFICE}.Region")
    has_code = _among(pc.utf8_slice_codeunits(region, 0, 3), "US-", "CA-", "AU-", "BR-")
    return pc.if_else(has_code, pc.utf8_slice_codeunits(region, 3), "")


def _gleif_number(column: Column) -> pa.Array:
    """Return the number in the national register, where it cannot be taken for another.

    A number is read by the row's country. A fund may give its manager's, and in Britain a charity's or a regulator's
    number looks like a company's.
    """
    country, head_office = column(f"{_SEAT}.Country"), column(f"{_HEAD_OFFICE}.Country")
    at_home = pc.or_(pc.equal(country, head_office), pc.equal(head_office, ""))
    is_company = pc.or_(pc.not_equal(country, "GB"), _among(column(f"{_AUTHORITY}ID"), *_COMPANIES_HOUSE))
    is_own = pc.invert(_among(column("Entity.EntityCategory"), "FUND", "BRANCH"))
    return pc.if_else(pc.and_(pc.and_(at_home, is_company), is_own), column(f"{_AUTHORITY}EntityID"), "")


def _gleif_status(column: Column) -> pa.Array:
    record, entity = (pc.ascii_lower(column(header)) for header in (RECORD_STATUS, "Entity.EntityStatus"))
    return pc.if_else(_among(record, *VOID), record, pc.if_else(pc.equal(entity, "null"), "", entity))


_GLEIF_HEADERS = r"(Entity|Registration|Relationship)\..*|ConformityFlag"
GLEIF = Layout(
    "GLEIF",
    marks=("LEI", "Entity.LegalName"),
    published=_GLEIF_HEADERS,
    roles={
        "id": ["LEI"],
        "name": ["Entity.LegalName"],
        **_gleif_place(_HEAD_OFFICE),
        "region": ["state"],
        "registration": ["LEI", "company number"],
        "alias": [
            f"Entity.{kind}EntityNames.{kind}EntityName.{number}"
            for kind in ("Other", "TransliteratedOther")
            for number in range(1, 6)
        ],
        "status": ["status"],
    },
    derived={"state": _gleif_state, "company number": _gleif_number, "status": _gleif_status},
    second_place=_gleif_place(_SEAT),
)
RELATIONSHIPS = Layout(
    "GLEIF relationships",
    marks=(CHILD, PARENT, RELATION),
    published=_GLEIF_HEADERS,
    roles={},
    also_needed=(RELATION_STATUS, RECORD_STATUS),
)

# Companies House's basic company data

COMPANIES_HOUSE = Layout(
    "Companies House",
    marks=("CompanyName", "CompanyNumber", "RegAddress.PostCode"),
    published=r"(RegAddress|Accounts|Returns|Mortgages|SICCode|LimitedPartnerships|PreviousName_\d+)\..*|ConfStmt.*|URI",
    roles={
        "id": ["CompanyNumber"],
        "name": ["CompanyName"],
        "address": ["RegAddress.AddressLine1", "RegAddress.AddressLine2"],
        "city": ["RegAddress.PostTown"],
        "postcode": ["RegAddress.PostCode"],
        "country": ["country"],
        "registration": ["CompanyNumber"],
        "alias": [f"PreviousName_{number}.CompanyName" for number in range(1, 11)],
        "status": ["CompanyStatus"],
    },
    derived={"country": _constant("GB", "CompanyNumber")},
)

# INSEE's SIRENE: the stocks of legal units and of establishments

WITHHELD = "[ND]"  # stands in the cells of those who have opted out of publication
_SIRENE_HEADERS = r".*(UniteLegale|Etablissement)|dateDebut|(annee)?[cC]ategorieEntreprise"
_USUAL_NAMES = [*(f"denominationUsuelle{number}UniteLegale" for number in (1, 2, 3)), "sigleUniteLegale"]


def _sirene_name(column: Column) -> pa.Array:
    """A sole trader has a person's name in place of a firm's."""
    firm = column("denominationUniteLegale")
    return pc.if_else(pc.equal(firm, ""), _words(column, "prenom1UniteLegale", "nomUniteLegale"), firm)


def _sirene_status(header: str) -> Callable[[Column], pa.Array]:
    def status(column: Column) -> pa.Array:
        return pa.array(["active", "closed", "closed"]).take(pc.index_in(column(header), pa.array("ACF"))).fill_null("")

    return status


def _sirene_street(column: Column) -> pa.Array:
    return _words(column, *(f"{part}VoieEtablissement" for part in ("numero", "type", "libelle")))


SIRENE_UNITS = Layout(
    "SIRENE",
    marks=("siren", "denominationUniteLegale"),
    published=_SIRENE_HEADERS,
    roles={
        "id": ["siren"],
        "name": ["name"],
        "country": ["country"],
        "registration": ["siren"],
        "alias": _USUAL_NAMES,
        "status": ["status"],
    },
    derived={
        "name": _sirene_name,
        "country": _constant("FR", "siren"),
        "status": _sirene_status("etatAdministratifUniteLegale"),
    },
)
SIRENE_SITES = Layout(
    "SIRENE",
    marks=("siren", "siret", "libelleVoieEtablissement"),
    published=_SIRENE_HEADERS,
    roles=SIRENE_UNITS.roles
    | {
        "id": ["siret"],
        "address": ["street"],
        "city": ["libelleCommuneEtablissement"],
        "postcode": ["codePostalEtablissement"],
        "registration": ["siret"],
        "alias": ["denominationUsuelleEtablissement", *(f"enseigne{n}Etablissement" for n in (1, 2, 3)), *_USUAL_NAMES],
    },
    derived={
        **SIRENE_UNITS.derived,
        "street": _sirene_street,
        "status": _sirene_status("etatAdministratifEtablissement"),
        "unit status": SIRENE_UNITS.derived["status"],
    },
    entry="siren",
)

LAYOUTS = (GLEIF, RELATIONSHIPS, COMPANIES_HOUSE, SIRENE_SITES, SIRENE_UNITS)
