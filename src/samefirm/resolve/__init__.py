"""Decides which records are one site and one company, and which pairs a person should look at.

Start with `ladder.resolve`. It reads `evidence` from the rows, and takes the `rungs` in order. A rung joins rows
through `clustering`, which obeys the vetoes, or leaves the pair to `doubting`. `results` words the outcome.
"""

from samefirm.resolve.keys import ladder_keys
from samefirm.resolve.ladder import resolve
from samefirm.resolve.matching import review_limit
from samefirm.resolve.outcome import Known, Merges, Resolution, Rule
from samefirm.resolve.results.files import companies_table, crosswalk_table, sites_table
from samefirm.resolve.sites import one_site_if_same
from samefirm.tables.decisions import Judgement

__all__ = [
    "Judgement",
    "Known",
    "Merges",
    "Resolution",
    "Rule",
    "companies_table",
    "crosswalk_table",
    "ladder_keys",
    "one_site_if_same",
    "resolve",
    "review_limit",
    "sites_table",
]
