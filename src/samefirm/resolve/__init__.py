"""Decides which records are one site and one company, and which pairs a person should look at."""

from samefirm.resolve.files import companies_table, crosswalk_table, sites_table
from samefirm.resolve.keys import ladder_keys
from samefirm.resolve.ladder import resolve
from samefirm.resolve.outcome import Doubts, Known, Merges, Resolution, Rule
from samefirm.tables.decisions import Judgement

__all__ = [
    "Doubts",
    "Judgement",
    "Known",
    "Merges",
    "Resolution",
    "Rule",
    "companies_table",
    "crosswalk_table",
    "ladder_keys",
    "resolve",
    "sites_table",
]
