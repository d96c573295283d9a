"""Reads amounts as people write them, without losing a digit."""

from decimal import Context, Decimal
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.tables.currencies import is_currency
from samefirm.tables.text import replace_where, trimmed

MOST_DECIMALS, MOST_DIGITS = 12, 18  # so that a sum over any number of rows fits in 38 digits
_PLAIN = rf"^(?:-?\d{{1,{MOST_DIGITS}}}(?:\.(?:\d\d?|\d{{4,{MOST_DECIMALS}}}))?)?$"
_CURRENCY = r"[a-z]{0,3}\p{Sc}|[a-z]{3}|r|(?:rs|kr|fr|rp|rm|ft|tl|zł|kč|руб|грн)\.?|[円元원]"
_AMOUNT = (
    rf"^(?P<before>[-+(]?)(?P<currency>{_CURRENCY})?(?P<sign>[-+(]?)(?P<digits>[\d.,]*\d)(?:[.,]-+|\.)?"
    rf"(?P<power>e[-+]?\d\d?|k|m|bn?)?(?P<after>[-)]?)(?P<unit>{_CURRENCY})?(?P<last>[-)]?)$"
)
_SHORT_POWERS = {"": 0, "k": 3, "m": 6, "b": 9, "bn": 9}
_NEGATIVE, _POSITIVE = ("-", "()"), ("", "+")
_AMBIGUOUS = r"(?:^|[^\d.,]|\pL\.)[1-9]\d{0,2}[.,]\d{3}[.,]?(?:$|[^\d.,])"


class Notation(NamedTuple):
    """A notation holds what the cells of a column say about its decimal mark. Each field counts distinct cells."""

    points: int = 0  # can only be read with a decimal point
    commas: int = 0  # can only be read with a decimal comma
    dotted: int = 0  # can be read either way, as 1.125 can
    padded: int = 0  # are dotted and end in a zero
    whole: int = 0  # are short and have no mark

    @property
    def is_guess(self) -> bool:
        """Say whether 1.200 is in doubt, since the other cells show neither mark or both."""
        return bool(self.points and self.commas) or bool(self.dotted and not (self.points or self.commas))

    @property
    def decimal_comma(self) -> bool:
        # Whoever pads 1.200 to three decimals does not write 850 without any.
        return self.commas > self.points if self.points or self.commas else bool(self.padded and self.whole)

    def plus(self, other: "Notation") -> "Notation":
        return Notation(*(ours + theirs for ours, theirs in zip(self, other, strict=True)))


class Numbers(NamedTuple):
    text: pa.StringArray  # plain decimals; "" for a blank, and null for what is no amount
    currencies: pa.DictionaryArray  # what each cell writes beside its number, or ""
    notation: Notation


def plain_numbers(cells: pa.Array | pa.ChunkedArray, decimal_comma: bool | None = None) -> Numbers:
    """Write amounts as plain numbers.

    1.200 and 1,200 could each be either number. They follow `decimal_comma`, or else the rest of the column.

    >>> plain_numbers(pa.array(["$1,200.50", "1.234,50 EUR", "(300)", "75-", "2.5k", "", "high"])).text.to_pylist()
    ['1200.50', '1234.50', '-300', '-75', '2500', '', None]
    """
    encoded = trimmed(cells).dictionary_encode()
    values = encoded.dictionary
    is_plain = pc.match_substring_regex(values, _PLAIN)
    written = values.filter(pc.invert(is_plain))
    bare = pc.replace_substring_regex(pc.utf8_lower(pc.utf8_normalize(written, "NFKC")), r"[\s\pZ'’]", "")
    bare = pc.replace_substring_regex(bare, "[−–]", "-")
    bare = pc.replace_substring_regex(bare, r"^(\p{Sc}?)-(\p{Sc}?)$", r"\10\2")  # as accountants write a zero
    found = pc.extract_regex(bare, _AMOUNT)
    parts = {part.name: pc.struct_field(found, part.name) for part in found.type}
    digits, notation = _with_decimal_point(parts["digits"], values.filter(is_plain), decimal_comma)
    digits = _scaled(digits, parts["power"])
    signs = pc.binary_join_element_wise(parts["before"], parts["sign"], parts["after"], parts["last"], "")
    marks = pc.binary_join_element_wise(parts["currency"], parts["unit"], "")
    currencies = [mark for mark in marks.unique().to_pylist() if mark and is_currency(mark)]
    sound = pc.and_(pc.is_in(signs, pa.array(_NEGATIVE + _POSITIVE)), pc.is_in(marks, pa.array(["", *currencies])))
    signed = pc.binary_join_element_wise(pc.if_else(pc.is_in(signs, pa.array(_NEGATIVE)), "-", ""), digits, "")
    sound = pc.and_(sound, pc.match_substring_regex(digits, rf"^\d{{0,{MOST_DIGITS}}}(?:\.|$)"))
    is_written = ~is_plain.to_numpy(zero_copy_only=False)
    text = replace_where(values, is_written, pc.if_else(sound, signed, None))
    marks = replace_where(pa.repeat("", len(values)), is_written, pc.if_else(sound, marks, "").fill_null(""))
    return Numbers(text.take(encoded.indices), marks.dictionary_encode().take(encoded.indices), notation)


def ambiguous(cells: pa.Array | pa.ChunkedArray) -> NDArray[np.bool_]:
    """Say which cells may hold a number such as 1.200, whose value depends on the decimal mark."""
    return np.asarray(pc.match_substring_regex(cells, _AMBIGUOUS))


def in_one_notation(cells: pa.StringArray, is_number: NDArray[np.bool_]) -> tuple[pa.StringArray, Notation]:
    """Write a column's true numbers with the decimal mark of the amounts that it holds as text, and return that too.

    The numbers then keep their value when the column is read, and cannot outvote the text.

    >>> in_one_notation(pa.array(["1.125", "300,25"]), np.array([True, False]))[0].to_pylist()
    ['1,125', '300,25']
    """
    fractions = is_number & np.asarray(pc.match_substring(cells, "."))
    notation = plain_numbers(cells.filter(~fractions)).notation
    if notation.decimal_comma:
        cells = replace_where(cells, fractions, pc.replace_substring(cells.filter(fractions), ".", ","))
    return cells, notation


def _with_decimal_point(
    digits: pa.StringArray, plain: pa.StringArray, decimal_comma: bool | None
) -> tuple[pa.StringArray, Notation]:
    by_point, by_comma = (
        pc.match_substring_regex(
            digits, rf"^(?:\d*|[1-9]\d{{0,2}}(?:(?:[{group}]\d{{2,3}})*[{group}]\d{{3}}))(?:[{mark}]\d+)?$"
        )
        for mark, group in (".,", ",.")
    )
    either = digits.filter(pc.and_(pc.and_(by_point, by_comma), pc.match_substring_regex(digits, "[.,]")))
    dotted = either.filter(pc.match_substring(either, "."))
    notation = Notation(
        points=pc.and_not(by_point, by_comma).true_count + pc.match_substring(plain, ".").true_count,
        commas=pc.and_not(by_comma, by_point).true_count,
        dotted=len(dotted),
        padded=pc.ends_with(dotted, "0").true_count,
        whole=pc.match_substring_regex(pa.concat_arrays([plain, digits]), r"^-?[1-9]\d{0,2}$").true_count,
    )
    prefer_comma = notation.decimal_comma if decimal_comma is None else decimal_comma
    with_comma = pc.and_(by_comma, pc.or_(prefer_comma, pc.invert(by_point)))
    swapped = pc.replace_substring(pc.replace_substring(digits, ".", ""), ",", ".")
    return pc.if_else(with_comma, swapped, pc.if_else(by_point, pc.replace_substring(digits, ",", ""), None)), notation


def _scaled(digits: pa.StringArray, powers: pa.StringArray) -> pa.StringArray:
    """Write out any exponent, and round off the noise of a binary fraction. Such cells are few."""
    special = pc.or_(pc.not_equal(powers, ""), pc.match_substring_regex(digits, rf"\.\d{{{MOST_DECIMALS + 1}}}"))
    rows, exact = special.fill_null(False).to_numpy(zero_copy_only=False), Context(prec=200)
    numbers = (
        Decimal(number[:60]).scaleb(_SHORT_POWERS[power] if power in _SHORT_POWERS else int(power[1:]), exact)
        for number, power in zip(digits.filter(rows).to_pylist(), powers.filter(rows).to_pylist(), strict=True)
    )
    rounded = (number.quantize(Decimal(10) ** -MOST_DECIMALS, context=exact).normalize(exact) for number in numbers)
    return replace_where(digits, rows, pa.array([f"{number:f}" for number in rounded], pa.string()))


def as_decimals(text: pa.StringArray) -> pa.Decimal128Array:
    """Turn plain numbers into decimals, with as many places as the longest has, and cents at least if any.

    The rest become null.
    """
    point, length = pc.find_substring(text, "."), pc.binary_length(text)
    decimals = pc.max(pc.subtract(length, point).filter(pc.greater_equal(point, 0))).as_py() or 0
    return pc.if_else(pc.equal(text, ""), None, text).cast(pa.decimal128(38, decimals and max(decimals - 1, 2)))
