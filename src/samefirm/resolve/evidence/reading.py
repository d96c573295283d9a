"""All that the ladder knows about each row."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from samefirm.config import Rules
from samefirm.normalize import Field, Records
from samefirm.resolve.evidence import identifiers
from samefirm.resolve.evidence.fields import Fields, without
from samefirm.resolve.evidence.identifiers import Domains, Registrations
from samefirm.resolve.evidence.locations import Locations
from samefirm.resolve.evidence.names import Names, read_names, without_false_names, without_notes
from samefirm.resolve.evidence.wording import websites_as_names
from samefirm.resolve.evidence.written import Written, find_written
from samefirm.tables.text import one_chunk


@dataclass(frozen=True)
class Evidence:
    records: Records  # what the matcher may see
    names: Names
    locations: Locations
    domains: Domains
    registrations: Registrations
    written: Written


def read_evidence(records: Records, origins: pa.Table, rules: Rules) -> Evidence:
    """What each row says by itself."""
    spelt = one_chunk(origins["name"]) if "name" in origins.column_names else pa.repeat("", len(origins))
    records, notes = without_notes(records, spelt)
    named_sites = Domains.of(*websites_as_names(spelt, rules.hosts))
    fields = Fields(without_false_names(records, rules.distributors.names, named_sites.row, named_sites.labels()))
    names = read_names(fields, notes)
    domains = identifiers.read_domains(fields, names, origins["source"], rules).or_else(named_sites)
    written = find_written(rules, origins, names, domains)
    return Evidence(fields.records, names, Locations(fields), domains, identifiers.read_registrations(fields), written)


def without_crowded(evidence: Evidence, rules: Rules) -> Evidence:
    """The evidence less the domains and numbers that many unrelated names share."""
    records, domains, names = evidence.records, evidence.domains, evidence.names
    if len(domains.row) > rules.names_per_domain:
        crowded = identifiers.is_crowded(domains, names, rules.names_per_domain)
        if crowded.any():
            rows, _ = Fields(records).words(Field.DOMAIN)
            records = without(records, Field.DOMAIN, rows, np.isin(rows, domains.row[crowded]))
            domains = domains.take(~crowded)
    numbers = identifiers.without_placeholders(evidence.registrations, names)
    return Evidence(records, names, evidence.locations, domains, numbers, evidence.written)
