"""Lets a split or a `different` hold for a lookup of the very rows that it was about.

The matcher had taken such rows for one company, so by itself it would lead a copy of them back across the cut.
"""

from typing import NamedTuple

import numpy as np

from samefirm.arrays.keys import among, varies, where
from samefirm.arrays.pairs import Pairs
from samefirm.columns import Records
from samefirm.judge import Edges
from samefirm.resolve.queries import Near, judged_alone
from samefirm.store.database import Database
from samefirm.store.engine import Indexed
from samefirm.store.ids import company_of
from samefirm.store.log import COMPANY, asked_about, ends_of
from samefirm.store.neighbourhood import places_in_store


class EqualRows(NamedTuple):
    """These are the records that equal a row of a company which an answer keeps apart from another."""

    links: Edges  # to that row
    torn: set[int]  # the records that equal rows of several companies


def equal_rows(db: Database, indexed: Indexed, records: Records, near: Near) -> EqualRows:
    """Find such records among those that name no row. A search finds the first of any equal rows."""
    index, blocked = indexed.index, near.blocked
    equal = blocked.take(index.references.fingerprints[blocked.left] == records.fingerprints()[blocked.right])
    equal = equal.take(~among(equal.right, near.named.right)) if len(near.named.right) else equal
    if not len(equal.left) or not len((equal := _of_answered_companies(db, indexed, equal)).left):
        return EqualRows(Edges.concat([]), set())
    links = judged_alone(indexed.matcher, equal.left, records, np.arange(len(equal.left), dtype=np.int32), equal.right)
    links = links._replace(left=equal.left).take(links.is_match)
    copies = where(np.isin(index.first_copy, links.left))
    is_torn = varies(index.first_copy[copies], places_in_store(db, indexed.rows[copies])[COMPANY], len(index))
    return EqualRows(links, set(links.right[is_torn[links.left]].tolist()))


def _of_answered_companies(db: Database, indexed: Indexed, pairs: Pairs) -> Pairs:
    rows = indexed.rows[pairs.left].tolist()
    company = company_of(db, rows)
    answers = asked_about(db, company.values(), f"action = 'different' AND grain = {COMPANY}")
    answered = set(company_of(db, ends_of(answers)).values()) if answers else set()
    return pairs.take(np.array([company[row] in answered for row in rows], np.bool_))
