"""The columns in which two rows must agree, as words `agree:NAME:value`."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.columns.clues.user_columns import values_of
from samefirm.columns.field_words import Field
from samefirm.columns.kinds import ColumnKind, Sheet, clues
from samefirm.columns.records import Piece
from samefirm.columns.words import split
from samefirm.config import ROLES
from samefirm.tables.roles import find_columns

AGREE = "agree:"
# These roles are compared as they are normalised, so that Ohio is OH. Of several phones, any one may agree.
_PLACES = {"region": Field.REGION, "country": Field.COUNTRY, "postcode": Field.POSTCODE}
_LISTS = {"phone": Field.PHONE, "website": Field.DOMAIN, "email": Field.EMAIL, "registration": Field.REGISTRATION}
_FIELDS = _PLACES | _LISTS


def with_agreed(rows: pa.Table, originals: pa.Table, must_agree: Sequence[str]) -> pa.Table:
    """Add to a role table a column for each role or header that must agree. `originals` has the rows' own headers."""
    for name in dict.fromkeys(must_agree):
        if name in _FIELDS:  # Another column may hold it, as an address does a region.
            rows = rows.append_column(AGREE + name, pa.repeat(name, len(rows)))
        elif found := find_columns(name, (table := rows if name in ROLES else originals).column_names):
            rows = rows.append_column(AGREE + name, table[found[0]])
    return rows


def _read(sheet: Sheet) -> Iterator[Piece]:
    for column in sorted(column for column in sheet if column.startswith(AGREE)):
        name = column.removeprefix(AGREE)
        if name in _FIELDS:
            text = sheet.text(_FIELDS[name], np.arange(len(sheet)))
            words = split(pc.replace_substring(text, " ", "") if name in _PLACES else text)
        else:
            words = values_of(sheet[column], "identifier", sheet)
        yield clues(AGREE + re.sub(r"[\s:]", "_", name), words)


COLUMN = ColumnKind(("agree",), _read)
