"""Company and tax numbers, as words `country:kind:number`.

All forms of one number give one `number`, so a firm's SIRET and VAT number both give its SIREN. The kind is
`unchecked` unless the number is sound: it passes its check digit, or is well formed for a kind that has none.
A number with its court or state has the kind `kind@court`.
"""

import re
from collections.abc import Iterator
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.arrays.kernels import Flags
from samefirm.columns.cells import join_items, per_distinct, plain, plain_numbers
from samefirm.columns.courts import local_number
from samefirm.columns.field_words import Field
from samefirm.columns.kinds import ColumnKind, Sheet
from samefirm.columns.records import Piece
from samefirm.columns.registers import ANYWHERE, registers_of
from samefirm.columns.wordlists import read_groups, read_list
from samefirm.columns.words import as_numpy, split

_SEPARATOR = re.compile(r"[;|]|, |(?<=\w{6}),(?=\w{4})| / ")
_JUNK = re.compile(
    r"[%$€£*•●]|##|xxx|^xx\W|\d[.,]\d+e\+?\d"  # a rate, money, a mask, or a rounded number
    r"|^-?[\d,. ]*\d[.,]\d\d?$(?<!\.\d{3}\.\d\d)(?<!\.\d{4}\.\d\d)"  # an amount, unless points also group it
    r"|(?<![\d./-])(?:\d\d?([./-])\d\d?\1(?:19|20)?\d\d|(?:19|20)\d\d([./-])\d\d\2\d\d)(?![\d./-])"  # a date
)
_DUMMY = re.compile(
    r"\D*0*(?:1234567|9876543|123123123|121212121|112233445|\d{0,2}(\d)\1{6})|abcde|aaaaa|x[ae]?xx|\d+xxx"
)
_NOTE = re.compile(r"\b[a-z]{5,}\b|\b(?:w-?[89]|see|fy|due|sent|tbd|none|exp)\b")
_LIKE_A_NUMBER = re.compile(r"(?=.{4,30}$)(?:\D*\d){4}")
_NOT_ALPHANUMERIC = re.compile(r"[^a-z0-9]+")
_PADDING = re.compile(r"^([a-z]{1,2})0+")
# Without a country, its punctuation may still show what a number is.
_PUNCTUATED = re.compile(
    r"(?P<us>\d\d-\d{7})|(?P<br>\w\w\.\w{3}\.\w{3}/\w{4}-\d\d|\d{3}\.\d{3}\.\d{3}-\d\d)|(?P<au>\d\d \d{3} \d{3} \d{3})"
    r"|(?P<fr>\d{3} \d{3} \d{3} \d{5})|(?P<be>[01]\d{3}\.\d{3}\.\d{3})|(?P<cl>\d\d?\.\d{3}\.\d{3}-[\dk])"
)
_DUNS = re.compile(r"\d\d-\d{3}-\d{4}")
_SOCIAL_SECURITY = re.compile(r"\d{3}-\d\d-\d{4}")
_LONGEST_NATIONAL = 15  # More digits than this are an LEI or a Chinese code.
_PREFIXES = {"el": "gr", "xi": "gb", "uk": "gb"}


def _read(sheet: Sheet) -> Iterator[Piece]:
    yield Piece.of(
        Field.REGISTRATION, split(registrations(sheet["registration"], sheet.countries, sheet["registration_kind"]))
    )


COLUMN = ColumnKind(("registration",), _read)


def registrations(values: pa.StringArray, countries: pa.StringArray, hints: pa.StringArray | None = None) -> pa.Array:
    """Return each cell's numbers. The country is the one that the number itself shows, else the row's, which may be "".

    Line i of a hint is what the header calls the number on line i of its cell, such as `duns`.
    """
    lines = pc.split_pattern(values, "\n")
    rows = pc.list_parent_indices(lines)
    hint = pa.repeat("", len(rows))
    if hints is not None and len(rows):
        # The padding gives every line a hint.
        given = pc.split_pattern(pc.binary_join_element_wise(hints, "", "\n"), "\n")
        line = np.arange(len(rows)) - lines.offsets.to_numpy()[rows]
        starts = given.offsets.to_numpy()
        hint = given.flatten().take(np.minimum(starts[rows] + line, starts[1:][rows] - 1))
    asked = pc.binary_join_element_wise(countries.take(rows), plain(hint), plain_numbers(lines.flatten()), "\n")
    words = per_distinct(asked, lambda some: pa.array(map(_words, some.to_pylist()), pa.string()))
    return join_items(words, rows, len(values))


def have_check_digits(words: pa.StringArray) -> Flags:
    """Say which registration words have passed a check digit, which few numbers do by chance."""
    return _are_of(words, _checked_kinds())


def may_be_of_groups(words: pa.StringArray) -> Flags:
    """Say which registration words are VAT numbers that the members of a tax group may share."""
    return _are_of(words, pa.array([f"{country}:vat" for country in read_list("vat_groups")]))


def _are_of(words: pa.StringArray, kinds: pa.StringArray) -> Flags:
    own = pc.binary_join(pc.list_slice(pc.split_pattern(words, ":", max_splits=2), 0, 2), ":")
    return as_numpy(pc.is_in(own, kinds), np.bool_)


@cache
def _checked_kinds() -> pa.StringArray:
    return pa.array({f"{one.country}:{one.kind}" for one in registers_of("") if one.has_check_digit})


def _words(asked: str) -> str:
    country, hint, line = asked.split("\n", 2)
    if not line.isalnum() and (word := local_number(line, country)):
        return word
    items = [line] if line.isalnum() else _SEPARATOR.split(line)
    words = [word for item in items for word in _read_item(item.strip(), country, hint)]
    if hint in ("tax", "company"):  # An Italian firm's own tax code has the form of a VAT number, and may equal it.
        words += [word.replace(":vat:", ":company:") for word in words if word.startswith("it:vat:")]
    return " ".join(dict.fromkeys(words))


def _read_item(text: str, country: str, hint: str) -> list[str]:
    if not (written := text.replace("-", "")).isdigit() or not text.isascii() or len(written) <= len("yyyymmdd"):
        if labels := _labels().findall(text):
            hint = next((label for label in labels if label in _homes() or label == "duns"), hint)
            text = _labels().sub(" ", text).strip(" :.#-")
        if not text.isalnum() and _JUNK.search(text):
            return []
        written = _NOT_ALPHANUMERIC.sub("", text)
    number = written.lstrip("0")
    if _DUMMY.match(number) or number.endswith("000000"):
        return []
    if (len(written) > _LONGEST_NATIONAL or not written.isdigit()) and (words := _by_own_signs(written, country)):
        return words
    if not _LIKE_A_NUMBER.match(number):
        return []
    if hint == "duns" or (country in ("us", "") and _DUNS.fullmatch(text)):
        return [f":{'duns' if number.isdigit() and 7 <= len(number) <= 9 else 'unchecked'}:{number}"]
    shown = None if text.isdigit() else _PUNCTUATED.fullmatch(text)
    if not country:
        country = str(shown.lastgroup) if shown else _homes().get(hint, "")
    # A US firm's number in its state's register, and a sole trader's own, look like an EIN without its dash.
    is_other = country == "us" and ((hint == "company" and not shown) or _SOCIAL_SECURITY.fullmatch(text))
    if country and not is_other and (words := _by_shape(written, country)):
        return words
    return [] if _NOTE.search(text) else [f"{country}:unchecked:{_unpadded(number)}"]


def _by_own_signs(written: str, country: str) -> list[str]:
    """Return the words of a number that shows its country, by a prefix or by its shape."""
    prefix = _PREFIXES.get(written[:2], written[:2])
    has_prefix = prefix.isalpha() and (prefix == country or len(written) > len("sc045791"))
    return (has_prefix and _by_shape(written[2:], prefix)) or _by_shape(written, ANYWHERE)


def _by_shape(written: str, country: str) -> list[str]:
    """Return a word for each kind in which the number is sound, or else one for the first whose shape it has."""
    number, sound, unchecked = written if country == ANYWHERE else written.lstrip("0"), [], []
    for register in registers_of(country):
        if found := register.shape.fullmatch(number):
            firm = _unpadded(found[register.shape.groups])
            if register.is_sound(found, written):
                sound.append(f"{register.country}:{register.kind}:{firm}")
            else:
                unchecked.append(f"{register.country}:unchecked:{firm}")
    return sound or unchecked[:1]


def _unpadded(number: str) -> str:
    return number.lstrip("0") if number[0] <= "9" else _PADDING.sub(r"\1", number)


@cache
def _homes() -> dict[str, str]:
    """Return the country of each label that only one country uses."""
    groups = read_groups("registration_labels")
    return {label: country for country, labels in groups.items() for label in labels if country != "any"}


@cache
def _labels() -> re.Pattern[str]:
    labels = sorted((label for some in read_groups("registration_labels").values() for label in some), key=len)
    # `NO 923 609 017` is Norwegian.
    return re.compile(
        rf"\b(rcs [a-z]{{3,}}|{'|'.join(reversed(labels))}|no(?!(?: ?\d{{3}}){{3}}(?: ?mva)?$))(?![a-z])(?!\w+[a-z])"
    )
