"""An address becomes numbers, street words and place words, with unit, region and postcode set aside."""

from collections.abc import Iterator, Mapping
from enum import IntEnum
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Ints, Ragged, inner, kernel, offsets_of, row
from samefirm.columns.cells import matches, per_distinct, rewrite, update
from samefirm.columns.field_words import Field
from samefirm.columns.kinds import ColumnKind, Sheet
from samefirm.columns.phrases import Lookup, glue, joined
from samefirm.columns.postcodes import CUT_POSTCODE, cut_postcodes
from samefirm.columns.records import DROPPED, Piece
from samefirm.columns.wordlists import read_list
from samefirm.columns.words import Words, as_bytes, as_numpy, is_plain, split, tokenize, unpunctuated
from samefirm.tables.text import first_bytes, lengths, replace_where

Kinds = NDArray[np.int8]


class AddressWord(IntEnum):
    WORD = 0
    NOISE = 1
    COMMA = 2
    STREET_TYPE = 3
    UNIT_MARKER = 4
    POSTCODE = 5  # where one was cut out
    REGION = 6
    AGENT = 7  # such as c/o
    ORDINAL = 8
    LETTER = 9
    NUMBER = 10
    LONG_NUMBER = 11  # long enough for a postcode, with any leading zeros


_SPELLED = (AddressWord.NOISE, AddressWord.WORD, AddressWord.UNIT_MARKER, AddressWord.STREET_TYPE)
_OF_A_NAME = (AddressWord.WORD.value, AddressWord.NOISE.value, AddressWord.LETTER.value, AddressWord.STREET_TYPE.value)
# `LnSte 201`, where an export joined two lines without a space.
_GLUED_UNIT = (
    r"\b(st|rd|ave|blvd|dr|ln|ct|pl|way|hwy|pkwy|cir|street|road|avenue|drive|lane)(suite|ste|unit|apt|bldg)\b"
)
_SIGNS = (
    (r"^\W*(?:c/o|p/a|c\\o)\b|^%$", " attn "),
    # ZIP+4, a postcode saved as a decimal, and what stands for nothing.
    (r"^([0-9]{5})-[0-9]{4}$|^([0-9]{4,})\.0+$|^\W*(?:n/a|s/n)\W*$|['`?]", r"\1\2"),
    (r";", " , "),
)
_HAS_SIGN = "|".join(pattern for pattern, _ in _SIGNS)


def _read(sheet: Sheet) -> Iterator[Piece]:
    has_region = np.zeros(len(sheet), np.bool_)
    if "region" in sheet:
        regions = per_distinct(sheet["region"], lambda names: _region_codes(names, sheet.spellings))
        has_region = lengths(regions) > 0
        yield Piece.of(Field.REGION, split(regions))
    if not (roles := [role for role in ("address", "city") if role in sheet]):
        return
    # The two columns are read as one, since a few rows cost as much as one.
    count, cells = len(sheet), pa.concat_arrays([sheet[role] for role in roles])
    text, rows, found = cut_postcodes(cells, pa.concat_arrays([sheet.countries] * len(roles)))
    is_city = np.array([role == "city" for role in roles]).repeat(count)
    both = _split_addresses(text, sheet.spellings, np.concatenate([has_region] * len(roles)), is_city)
    for first in range(0, len(cells), count):
        yield both.of_rows(first, first + count)
        if (wanted := (rows >= first) & (rows < first + count)).any():
            wanted &= (lengths(sheet["postcode"])[rows % count] == 0) & (lengths(found) > 0)
            yield Piece.of(Field.POSTCODE, Words.of(found.filter(wanted), rows[wanted] - first, count))


COLUMN = ColumnKind(("address", "city", "region"), _read)


def _clean(tokens: pa.Array) -> pa.Array:
    tokens = update(tokens, pc.invert(is_plain(tokens)), _clean_odd)
    glued_type = rf"([a-z]{{3}})({'|'.join(read_list('street_endings'))})\b"
    is_glued = matches(tokens, f"{_GLUED_UNIT}|{glued_type}")
    return update(tokens, is_glued, lambda glued: rewrite(glued, (_GLUED_UNIT, r"\1 \2"), (glued_type, r"\1 \2")))


def _clean_odd(tokens: pa.Array) -> pa.Array:
    tokens = unpunctuated(update(tokens, matches(tokens, _HAS_SIGN), lambda some: rewrite(some, *_SIGNS)))
    apart = (r"([a-z])([0-9])", r"\1 \2"), (r"([0-9])([a-z])", r"\1 \2"), (r"([0-9]) +(st|nd|rd|th)\b", r"\1\2")
    return update(tokens, matches(tokens, "[a-z][0-9]|[0-9][a-z]"), lambda mixed: rewrite(mixed, *apart))


def _unpadded(words: pa.Array) -> pa.Array:
    padded = first_bytes(words) == ord("0")
    return (
        replace_where(words, padded, rewrite(words.filter(padded), (r"^0+([0-9])", r"\1"))) if padded.any() else words
    )


@cache
def _lookup() -> Lookup:
    lists = {
        AddressWord.REGION: read_list("regions"),
        AddressWord.NOISE: read_list("address_noise"),
        AddressWord.WORD: read_list("address_words"),
        AddressWord.UNIT_MARKER: read_list("unit_markers"),
        AddressWord.STREET_TYPE: read_list("street_types"),
        AddressWord.AGENT: read_list("address_agents"),
        AddressWord.POSTCODE: {CUT_POSTCODE: CUT_POSTCODE},
    }
    return Lookup(lists, _clean)


def _region_codes(column: pa.Array, spellings: Mapping[str, str]) -> pa.Array:
    """Return each region's code, or its name as one word if it is not listed."""

    def codes(written: pa.StringArray) -> pa.StringArray:
        names = _unpadded(pc.replace_substring(joined(tokenize(written, spellings, _clean), ""), ",", ""))
        return _lookup().canonical(names, _lookup().find(as_bytes(names)), (AddressWord.REGION,))

    listed = [read_list("regions").get(name.lower()) for name in column.to_pylist()]
    unlisted = pa.array([code is None for code in listed], pa.bool_())
    return update(pa.array(listed, pa.string()), unlisted, lambda _: codes(column.filter(unlisted)))


def _split_addresses(column: pa.Array, spellings: Mapping[str, str], has_region: Flags, is_city: Flags) -> Piece:
    lookup = _lookup()
    rows, written = glue(tokenize(column, spellings, _clean), lookup.phrases)
    slots = lookup.find(as_bytes(written))
    vocabulary, kinds = (
        lookup.canonical(written, slots, _SPELLED),
        lookup.kinds(slots, (*_SPELLED, AddressWord.AGENT, AddressWord.POSTCODE)),
    )
    _mark_shapes(vocabulary, kinds)
    # A word that may be a region gets a second place in the vocabulary, for its code.
    is_region = lookup.kinds(slots, (AddressWord.REGION,)) > 0
    region = np.where(is_region, offsets_of(is_region)[:-1] + len(vocabulary), -1).astype(np.int32)
    codes = lookup.forms(slots[is_region], (AddressWord.REGION,))
    fields = np.empty(len(rows.values), np.int8)
    token_kinds, token_fields = Ragged(rows.offsets, kinds.take(rows.values)), Ragged(rows.offsets, fields)
    _assign_fields(rows, token_kinds, region, has_region, is_city, token_fields)
    return Piece(Words(rows, pa.concat_arrays([_unpadded(vocabulary), codes])), fields)


def _mark_shapes(vocabulary: pa.Array, kinds: Kinds) -> None:
    length, first = lengths(vocabulary), first_bytes(vocabulary)
    is_number = as_numpy(pc.ascii_is_decimal(vocabulary), np.bool_)
    kinds[(length == 1) & (kinds == AddressWord.WORD.value)] = AddressWord.LETTER
    kinds[(first >= ord("0")) & (first <= ord("9"))] = AddressWord.ORDINAL
    kinds[is_number] = AddressWord.NUMBER
    kinds[is_number & (length >= 5)] = AddressWord.LONG_NUMBER
    kinds[first == ord(",")] = AddressWord.COMMA


@kernel
def _assign_fields(
    rows: Ragged, all_kinds: Ragged, region: Ints, has_region: Flags, cities: Flags, out: Ragged
) -> None:
    for record in range(len(has_region)):
        words, kinds, fields = row(rows, record), row(all_kinds, record), row(out, record)
        is_city, region_at = cities[record], -1 if has_region[record] else _find_region(words, kinds, region)
        if is_city and region_at == 0:  # Berlin and New York are cities first.
            region_at = -1
        start, numbered = 0, is_city
        for end in range(len(kinds) + 1):
            if end < len(kinds) and kinds[end] == AddressWord.AGENT.value:
                _drop_agent(kinds, end)
            if end == len(kinds) or kinds[end] == AddressWord.COMMA.value:
                numbered = _assign_part(kinds[start:end], fields[start:end], region_at - start, numbered, is_city)
                if end < len(kinds):
                    fields[end] = DROPPED
                start = end + 1
        if region_at >= 0:
            words[region_at], fields[region_at] = region[words[region_at]], Field.REGION.value


@inner
def _drop_agent(kinds: Kinds, at: int) -> None:
    """Make noise of a marker such as c/o and of the name after it.

    Where the name runs on into a street or a town, as in `c/o Okapi Hauptstr 5`, its words stay.
    """
    end, is_placed = at + 1, False
    while end < len(kinds) and kinds[end] in _OF_A_NAME:
        end += 1
    for other in range(len(kinds)):
        is_placed |= not at <= other <= end and kinds[other] in (
            AddressWord.NUMBER.value,
            AddressWord.UNIT_MARKER.value,
        )
    if end == len(kinds) or kinds[end] == AddressWord.COMMA.value:
        end = end if is_placed else at
    elif kinds[end] != AddressWord.UNIT_MARKER.value and not _opens_street(kinds[end:]):
        end = at
    for word in range(at, max(end, at + 1)):
        kinds[word] = AddressWord.NOISE.value


@inner
def _opens_street(kinds: Kinds) -> bool:
    """Say whether these words start with a house number that stands before its street."""
    if kinds[0] < AddressWord.NUMBER.value:
        return False
    for kind in kinds:
        if kind in (AddressWord.COMMA.value, AddressWord.STREET_TYPE.value):
            return bool(kind == AddressWord.STREET_TYPE.value)
    return False


@inner
def _find_region(words: Ints, kinds: Kinds, region: Ints) -> int:
    """Return the last region that stands alone between commas, before a postcode, or at the very end."""
    for at in range(len(words) - 1, -1, -1):
        if region[words[at]] < 0:
            continue
        is_last = at + 1 == len(words)
        opens = at == 0 or kinds[at - 1] == AddressWord.COMMA.value
        if opens and (is_last or kinds[at + 1] == AddressWord.COMMA.value):
            return at
        if is_last and kinds[at] == AddressWord.WORD.value and kinds[at - 1] == AddressWord.WORD.value:
            return at
        if not is_last and kinds[at + 1] in (AddressWord.LONG_NUMBER.value, AddressWord.POSTCODE.value):
            return at
        # A postcode of four digits, or one whose leading zero a spreadsheet dropped.
        if (
            at + 2 == len(words)
            and kinds[at + 1] == AddressWord.NUMBER.value
            and opens
            and kinds[at] == AddressWord.WORD.value
        ):
            return at
    return -1


@inner
def _assign_part(kinds: Kinds, fields: Kinds, region_at: int, numbered: bool, is_city: bool) -> bool:
    """Assign the words between two commas, and say whether the address has a house number by now."""
    is_street, in_unit = False, False
    for at in range(len(kinds)):
        kind = kinds[at]
        after_number = at > 0 and kinds[at - 1] >= AddressWord.NUMBER.value
        fields[at] = Field.PLACE.value
        if kind >= AddressWord.NUMBER.value and at > 0 and at - 1 == region_at:
            fields[at] = Field.POSTCODE.value
        elif kind in (AddressWord.NOISE.value, AddressWord.UNIT_MARKER.value, AddressWord.POSTCODE.value):
            fields[at] = DROPPED
        elif in_unit and kind >= AddressWord.LETTER.value:
            fields[at] = Field.UNIT.value
        elif kind == AddressWord.LONG_NUMBER.value and numbered and not after_number:
            fields[at] = Field.POSTCODE.value
        elif kind >= AddressWord.NUMBER.value:
            fields[at] = Field.UNIT.value if is_city else Field.NUMBER.value
            is_street = numbered = True
        elif (
            kind == AddressWord.ORDINAL.value and at + 1 < len(kinds) and kinds[at + 1] == AddressWord.UNIT_MARKER.value
        ):
            fields[at] = Field.UNIT.value
        elif kind == AddressWord.STREET_TYPE.value:
            is_street = True
        # The number belongs to the unit in `9 Oak St Suite J 2`, but not in `3rd Floor 9 Oak St`.
        is_marker = kind == AddressWord.UNIT_MARKER.value and not (
            at > 0 and kinds[at - 1] == AddressWord.ORDINAL.value and not numbered
        )
        in_unit = is_marker or (
            in_unit and (kind == AddressWord.NOISE.value or (kind == AddressWord.LETTER.value and numbered))
        )
    if is_street and not is_city:
        for at in range(len(kinds)):
            if fields[at] == Field.PLACE.value:
                fields[at] = Field.STREET.value
    return numbered
