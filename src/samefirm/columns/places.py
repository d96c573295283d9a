"""Countries and coordinates."""

import re
import unicodedata
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.columns.cells import matches, patch, per_distinct, plain
from samefirm.columns.wordlists import read_list
from samefirm.tables.text import raw_bytes, replace_where

_BRACKETED = re.compile(r"[(\[][^()\[\]]*[)\]]")
_NOT_APPLICABLE = re.compile(r"\W*n\W+a\W*|#na", re.IGNORECASE)
_WORD = re.compile(r"[^\W_]+")
_SAME_WORD = {"the": "", "saint": "st"}
# In a name's brackets, other short codes are more often a state, a currency or initials.
_PLAIN_CODES = ("uk", "us", "usa", "uae", "nz", "hk", "prc")
_ALSO_REGIONS = ("georgia", "america")

_DECIMAL = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d\d?)?$"
_PART = r"(\d{1,3}(?:\.\d+)?)"
_SEXAGESIMAL = re.compile(rf"([nsew+-]?) ?{_PART}(?:[^\w.]+{_PART})?(?:[^\w.]+{_PART})?[^\w.]*([nsew]?)")


def countries(values: pa.StringArray) -> pa.StringArray:
    """Turn codes or names into lower-case ISO 3166 alpha-2 codes. `NA` is Namibia; anything unrecognised is blank."""
    return per_distinct(values, lambda names: pa.array(map(_country, names.to_pylist()), pa.string()))


def countries_from_names(names: pa.StringArray, cells: pa.StringArray) -> tuple[pa.StringArray, pa.StringArray] | None:
    """Move the country of `Okapi (Germany)` to the country cell, unless that has another. Return None if none moves.

    The whole stays as an alias, since the firm may be Okapi (Germany) GmbH.
    """
    offsets, data = raw_bytes(names)
    moved = (data.take(offsets[1:] - 1, mode="clip") == ord(")")) & (offsets[1:] > offsets[:-1])
    if not moved.any():
        return None
    parts = pc.extract_regex(names.filter(moved), r"^(?P<name>.*\S)\s*\((?P<note>[^()0-9]+)\)$")
    notes = pc.fill_null(pc.struct_field(parts, "note"), "")
    noted = per_distinct(notes, lambda some: pa.array(map(_noted_country, some.to_pylist()), pa.string()))
    given = countries(cells.filter(moved))
    fits = pc.and_(pc.not_equal(noted, ""), pc.or_(pc.equal(given, ""), pc.equal(given, noted)))
    if not fits.true_count:
        return None
    moved[moved] = fits.to_numpy(zero_copy_only=False)
    short = pc.struct_field(parts, "name").filter(fits)
    rest = pc.binary_join_element_wise(short, "dba", short, notes.filter(fits), " ")
    return replace_where(names, moved, rest), replace_where(cells, moved, noted.filter(fits))


def _noted_country(note: str) -> str:
    key = _country_key(note)
    return _country_codes().get(key, "") if key in _PLAIN_CODES or (len(key) > 3 and key not in _ALSO_REGIONS) else ""


def coordinates(lat: pa.StringArray, lon: pa.StringArray) -> NDArray[np.float32]:
    """Return degrees in the shape (n, 2).

    Both are NaN if either is missing or out of range, and at 0,0, which is a failed geocode.
    """
    points = np.column_stack([_degrees(lat), _degrees(lon)])
    points[~((np.abs(points) <= (90, 180)).all(axis=1) & points.any(axis=1))] = np.nan
    return points.astype(np.float32)


def _country(name: str) -> str:
    if _NOT_APPLICABLE.fullmatch(name):
        return ""
    # Brackets may hold part of the name, as in Korea (Republic of), or a mere note.
    codes = _country_codes()
    return codes.get(_country_key(name)) or codes.get(_country_key(_BRACKETED.sub("", name)), "")


@cache
def _country_codes() -> dict[str, str]:
    return {_country_key(name): code for name, code in read_list("countries").items()}


def _country_key(name: str) -> str:
    """Return the name without case, accents, spaces or punctuation."""
    words = _WORD.findall(unicodedata.normalize("NFKD", name.replace("&", " and ")).casefold())
    return "".join(_SAME_WORD.get(word, word) for word in words)


def _degrees(values: pa.StringArray) -> NDArray[np.float64]:
    values = pc.replace_substring(plain(values), ",", ".")
    unread = pc.and_not(pc.not_equal(values, ""), matches(values, _DECIMAL))
    values = patch(values, unread, _from_sexagesimal)
    return pc.cast(pc.if_else(pc.equal(values, ""), "nan", values), pa.float64()).to_numpy()


def _from_sexagesimal(text: str) -> str:
    """Read decimal degrees from `39°45'32"n` or `84.19 w`."""
    match = _SEXAGESIMAL.fullmatch(text.replace("o", "°"))  # Folding turns the look-alike º into o.
    if not match:
        return ""
    before, *parts, after = match.groups()
    degrees = sum(float(part or 0) / 60**place for place, part in enumerate(parts))
    return str(-degrees if {before, after} & {"-", "s", "w"} else degrees)
