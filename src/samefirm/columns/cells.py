"""What the normalisers of identifiers share: undoing how a cell was typed or saved, and cells with several items."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.arrays.kernels import Flags
from samefirm.columns.wordlists import read_list
from samefirm.tables.text import first_bytes, lengths, raw_bytes

# A whole number as spreadsheets save it: 10009.0, 1,234,567 or 2.125551234e9.
_SAVED_NUMBER = r"\d+\.(?:00?|0{4,})|\d{1,3}(?:,\d{3})+|\d\.\d+e\+?\d\d?"
_NOTHING = pa.scalar("")
_FEW_VALUES, _FEW_CHARACTERS = 24, 300
_FOREIGN_DIGIT = re.compile(r"(?![0-9])\d")
_DASH = re.compile("[\u2010-\u2015\u2212]")
_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff]")


def per_distinct(values: pa.StringArray, convert: Callable[[pa.StringArray], pa.Array]) -> pa.Array:
    """Apply a function of whole arrays to the distinct values only."""
    if len(values) < 2:
        return convert(values)
    encoded = values.dictionary_encode()
    return convert(encoded.dictionary).take(encoded.indices)


def update(values: pa.Array, where: pa.BooleanArray, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    """Apply a costly change to just the values that need it."""
    if not where.true_count:
        return values
    if not where.false_count:
        return change(values)
    changed = change(some := values.filter(where))
    return values if changed.equals(some) else pc.replace_with_mask(values, where, changed)


def patch(values: pa.StringArray, where: pa.BooleanArray, convert: Callable[[str], str]) -> pa.StringArray:
    """Apply a Python function to the few values that Arrow's kernels cannot handle."""
    return update(values, where, lambda some: pa.array(map(convert, some.to_pylist()), pa.string()))


def rewrite(values: pa.StringArray, *rules: tuple[str, str]) -> pa.StringArray:
    """Apply each (regular expression, replacement) in turn."""
    if (few := _few(values)) is None:
        for pattern, replacement in rules:
            values = pc.replace_substring_regex(values, pattern, replacement)
        return values
    for pattern, replacement in rules:
        few = [_compiled(pattern).sub(replacement, value) for value in few]
    return pa.array(few, pa.string())


def matches(values: pa.StringArray, pattern: str) -> pa.BooleanArray:
    if (few := _few(values)) is None:
        return pc.match_substring_regex(values, pattern)
    return pa.array(np.fromiter(map(_compiled(pattern).search, few), np.bool_))


def _few(values: pa.StringArray) -> list[str] | None:
    """Return the values as a list, if Python can search them sooner than Arrow can compile a pattern.

    Arrow does that on every call.

    So a pattern must mean the same to both. Python's may backtrack, which the limit on characters keeps harmless.
    """
    if len(values) > _FEW_VALUES:
        return None
    few = values.to_pylist()
    return few if sum(map(len, few)) <= _FEW_CHARACTERS else None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    # Python's `$` would also match before a last line break.
    return re.compile(re.sub(r"(\\.|\[\^?.[^]]*\])|\$", lambda found: found[1] or r"\Z", pattern), re.ASCII)


def blank(values: pa.StringArray, where: pa.BooleanArray) -> pa.StringArray:
    return pc.if_else(where, _NOTHING, values)


def without_errors(values: pa.Array) -> pa.Array:
    """Blank the cells that hold a spreadsheet's error value, such as `#REF!` or `Err:502`, or only number signs."""
    if values.type != pa.string() or not (suspect := _may_be_error(values)).any():
        return values
    error = rf"^#(?:[^\s\d][^\s]*[!?]|#*|n/a .*|{'|'.join(read_list('error_values'))})\s*$"
    error += rf"|^(?:{'|'.join(read_list('error_words'))})(?: |\xa0)?:5\d\d$"
    return update(values, pa.array(suspect), lambda some: blank(some, matches(pc.utf8_lower(some), error)))


def _may_be_error(values: pa.StringArray) -> Flags:
    """Say which cells start with a number sign, or have a colon before their last three bytes."""
    offsets, data = raw_bytes(values)
    signed: Flags = first_bytes(values) == ord("#")
    return signed | (data.take(offsets[1:] - 4, mode="clip") == ord(":")) if len(data) else signed


def plain(values: pa.StringArray) -> pa.StringArray:
    """Trim values and put them in lower case, with ASCII digits, dashes and spaces, and nothing invisible."""
    values = patch(values, pc.invert(pc.string_is_ascii(values)), _plain)
    return pc.ascii_trim_whitespace(pc.ascii_lower(values))


def plain_numbers(values: pa.StringArray) -> pa.StringArray:
    """Clean values as `plain` does, and undo a spreadsheet's number formats.

    A number that the format cut short is blank.
    """
    values = plain(values)
    is_saved = matches(values, rf"(?:^|\n)(?:{_SAVED_NUMBER})(?:\n|$)")
    return patch(values, is_saved, lambda cell: "\n".join(map(_whole_number, cell.split("\n"))))


def split_items(values: pa.StringArray, separator: str) -> tuple[pa.StringArray, pa.Int64Array]:
    """Return the items of all cells, and the row that each came from. `separator` is a regular expression."""
    # Replacing and then splitting at a fixed character is faster than Arrow's split by regular expression.
    items = pc.split_pattern(rewrite(values, (separator, ";")), ";")
    return items.flatten(), pc.list_parent_indices(items)


def join_items(tokens: pa.StringArray, rows: pa.Int64Array, length: int) -> pa.StringArray:
    """Join the distinct non-empty tokens of each of `length` rows by spaces, in their order."""
    owners = rows.to_numpy()
    if np.array_equal(owners, np.arange(length)):
        return tokens
    filled = lengths(tokens) > 0
    counts = np.bincount(owners[filled], minlength=length)
    offsets = np.concatenate([[0], np.cumsum(counts)]).astype(np.int32)
    joined = pc.binary_join(pa.ListArray.from_arrays(offsets, tokens.filter(filled)), " ")
    return patch(joined, pa.array(counts > 1), lambda cell: " ".join(dict.fromkeys(cell.split())))


def _plain(text: str) -> str:
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text).lower())
    return _FOREIGN_DIGIT.sub(lambda digit: str(int(digit[0])), _DASH.sub("-", text))


def _whole_number(text: str) -> str:
    if not _compiled(_SAVED_NUMBER).fullmatch(text):
        return text
    mantissa, _, exponent = text.partition("e")
    if not exponent:
        return text.partition(".")[0].replace(",", "")
    digits = mantissa.replace(".", "")
    return digits if len(digits) == int(exponent) + 1 else ""
