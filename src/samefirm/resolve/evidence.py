"""All that the ladder knows about each row."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from samefirm.config import Rules
from samefirm.normalize import Field, Records
from samefirm.resolve import identifiers
from samefirm.resolve.fields import Fields, without
from samefirm.resolve.identifiers import Domains, Registrations
from samefirm.resolve.locations import Locations
from samefirm.resolve.names import Names, read_names, without_false_names
from samefirm.resolve.written import Written, find_written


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
    fields = Fields(without_false_names(records, rules.distributors.names))
    names = read_names(fields)
    domains = identifiers.read_domains(fields, names, origins["source"], rules)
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
