"""Company and site ids as people see them, and the company that a user means by one."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from samefirm.errors import SamefirmError
from samefirm.store.database import AMONG, Database, column, many

COMPANY, SITE = "C", "S"


def company_id(number: int) -> str:
    return f"{COMPANY}{number}"


def site_id(number: int) -> str:
    return f"{SITE}{number}"


def spelt(prefix: str, numbers: ArrayLike) -> pa.StringArray:
    """Many ids at once."""
    return pc.binary_join_element_wise(prefix, pa.array(np.asarray(numbers, np.int64)).cast(pa.string()), "")


def company_of(db: Database, sightings: Iterable[int]) -> dict[int, int]:
    return dict(db.execute(f"SELECT sighting, company FROM members WHERE sighting {AMONG}", (many(sightings),)))


def find_company(db: Database, wanted: str) -> int:
    """The company that a company id leads to now, or that holds a row named as `SOURCE:ID` or by its id alone."""
    wanted = str(wanted).strip()
    if found := re.fullmatch(rf"{COMPANY}(\d{{1,18}})", wanted, re.IGNORECASE):
        sighting = int(found[1])
    else:
        sighting = _find_row(db, wanted)
    for company in column(db, "SELECT company FROM members WHERE sighting = ?", sighting):
        if column(db, "SELECT 1 FROM members WHERE company = ? AND active LIMIT 1", company):
            return company
        raise SamefirmError(f"{wanted} came from a run that was undone. Ingest its file again to bring it back.")
    raise SamefirmError(f"There is no company {wanted}. If that is a row's id, write it as SOURCE:{wanted}.")


def _find_row(db: Database, wanted: str) -> int:
    # Sources and ids may both hold colons, so each colon is tried as the divide.
    readings = [(wanted[:at], wanted[at + 1 :]) for at, letter in enumerate(wanted) if letter == ":"]
    latest: dict[str, int] = {}
    for named, id in [*readings, (None, wanted)]:
        query = "SELECT source, sighting FROM appearances JOIN live_runs ON id = run WHERE source_id = ? ORDER BY run"
        latest |= {
            f"{source}:{id}": sighting for source, sighting in db.execute(query, (id,)) if named in (None, source)
        }
    if len(latest) > 1:
        raise SamefirmError(f"The id {wanted} is ambiguous. Write {' or '.join(latest)}.")
    if not latest:
        raise SamefirmError(f"There is no company or row {wanted}. Give a company id such as C12, or SOURCE:ID.")
    return latest.popitem()[1]
