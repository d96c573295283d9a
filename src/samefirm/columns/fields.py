"""Normalises a table of role columns into records."""

from collections.abc import Mapping
from functools import lru_cache
from importlib import import_module
from pkgutil import iter_modules
from types import MappingProxyType

import numpy as np
import pyarrow as pa

from samefirm.columns import addresses, clues, domains, names, phones, places, registrations, web
from samefirm.columns.field_words import Field
from samefirm.columns.kinds import ColumnKind, Sheet, simple_column
from samefirm.columns.postcodes import postcodes
from samefirm.columns.records import Records, lay_out
from samefirm.columns.scripts import sound_codes
from samefirm.columns.words import as_bytes, hash_words
from samefirm.config import Rules

# In the order of reading: a name may end in the row's town, and an email's domain may start like the name.
COLUMNS: list[ColumnKind] = [
    simple_column("country", Field.COUNTRY, lambda _, countries: countries),
    addresses.COLUMN,
    simple_column("postcode", Field.POSTCODE, lambda cells, _: postcodes(cells)),
    names.COLUMN,
    domains.COLUMN,
    simple_column("email", Field.EMAIL, lambda cells, _: web.emails(cells)),
    simple_column("phone", Field.PHONE, phones.phones),
    registrations.COLUMN,
    *(import_module(f"{clues.__name__}.{module.name}").COLUMN for module in iter_modules(clues.__path__)),
]
_NO_RULES = Rules()


def normalize(
    table: pa.Table, spellings: Mapping[str, str] = MappingProxyType({}), rules: Rules = _NO_RULES
) -> Records:
    """Turn a role table into records. `spellings` holds learned Latin forms of words in other scripts."""
    sheet = Sheet(table, spellings, rules)
    roles = {header.partition(":")[0] for header in sheet}
    for column in COLUMNS:
        if roles.intersection(column.roles):
            sheet.pieces += column.read(sheet)
    words, vocabulary = lay_out(sheet.pieces, len(table))
    coordinates = np.full((len(table), 2), np.nan, np.float32)
    if "lat" in roles and "lon" in roles:
        coordinates[:] = places.coordinates(sheet["lat"], sheet["lon"])
    records = Records(words, vocabulary, np.zeros(len(vocabulary), np.uint64), coordinates)
    _add_sounds(records)
    return records


@lru_cache(maxsize=32)
def plain_names(written: tuple[str, ...]) -> tuple[str, ...]:
    """Clean names from a list or the config file, as a record's `Field.NAME` would hold them."""
    return tuple(normalize(pa.table({"name": pa.array(written, pa.string())})).text(Field.NAME).to_pylist())


def identifying_clues() -> tuple[str, ...]:
    """Return the kinds of clue, such as `bank`, whose shared value points to one firm."""
    return tuple(role for column in COLUMNS if column.identifies for role in column.roles)


def _add_sounds(records: Records) -> None:
    in_names = np.zeros(len(records.vocabulary), np.bool_)
    for field in (Field.NAME, Field.ALIAS):
        in_names[records.field(field).values] = True
    codes = pa.array(sound_codes(records.vocabulary.filter(in_names).to_pylist()), pa.string())
    records.sounds[in_names] = hash_words(as_bytes(codes))
