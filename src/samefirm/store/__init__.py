"""A lasting store of companies that loses no evidence, in one SQLite file."""

from samefirm.store.answers import Decided
from samefirm.store.companies import Claim, Company
from samefirm.store.contacts import Contact
from samefirm.store.counts import Counts, Stats
from samefirm.store.export import Exported
from samefirm.store.history import Log, LogEntry
from samefirm.store.judging import Change
from samefirm.store.lookup import Candidate, Match
from samefirm.store.queue import Pair
from samefirm.store.runs import Ingested
from samefirm.store.sightings import Sighting
from samefirm.store.store import Store

__all__ = [
    "Candidate",
    "Change",
    "Claim",
    "Company",
    "Contact",
    "Counts",
    "Decided",
    "Exported",
    "Ingested",
    "Log",
    "LogEntry",
    "Match",
    "Pair",
    "Sighting",
    "Stats",
    "Store",
]
