"""Registration numbers, domains and accounts, each with the trust that its row gives it."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.arrays.kernels import (
    Flags,
    Hashes,
    Ints,
    Ragged,
    extend_hash,
    inner,
    kernel,
    offsets_of,
    positions_in,
    row,
)
from samefirm.arrays.keys import Keys, combine
from samefirm.arrays.letters import Bytes, common_letters, common_start
from samefirm.arrays.order import order_of
from samefirm.columns import Field, have_check_digits, identifying_clues
from samefirm.columns.field_words import FieldWords, words_of
from samefirm.columns.lexicon import Lexicon
from samefirm.columns.registrations import may_be_of_groups
from samefirm.columns.words import as_bytes, as_numpy, hash_words
from samefirm.judge.fields import Fields
from samefirm.judge.findings import Finding, Reasons
from samefirm.tables.text import hash_text

Codes = NDArray[np.int8]
# Each German court counts from 1, so its numbers are sound only with its name, as in `hrb@ulm`.
_UNSURE_KINDS = pa.array(["unchecked", "hra", "hrb", "vr", "gnr"])
# A DUNS names a site. It stands under this in place of a country, and so equals no country's number.
DUNS = hash_text(pa.array(["duns"]))[0]
ALIAS = "alias:"
_SOURCES = as_bytes(pa.array(["mail:", "page:", "contact:"]))  # the clues that say where a domain was read
_POINT, _HYPHEN = b".-"
_WORD = 4  # letters that a name and a domain must share, to be more than chance
_ADDED = 6  # letters that a firm's domain may add to its name, as in getokapi or okapigroup


class IdentifierKind(IntEnum):
    NUMBER = 0
    DOMAIN = 1
    ACCOUNT = 2
    NAME = 3


class Trust(IntEnum):
    """A shared value joins unrelated names if it is one row's own, and the other row at least claims it."""

    WEAK = 0
    CLAIMED = 1  # a home page that does not read like the name, as a brand's
    OWN = 2  # a sound number, or a domain that reads like the name


# What a shared value shows: if it is weak, and if it is trusted.
_FINDINGS = np.array(
    [
        (Finding.UNCHECKED_NUMBER, Finding.SAME_REGISTRATION),
        (Finding.FOREIGN_HOST | Finding.SAME_WEBSITE, Finding.OWN_WEBSITE | Finding.SAME_WEBSITE),
        (Finding.SAME_ACCOUNT, Finding.SAME_ACCOUNT),
    ],
    np.int64,
)


class Identifiers(NamedTuple):
    """Any number of values for each row, in order of row."""

    row: Ints
    key: Hashes
    kind: Codes
    trust: Codes
    country: Hashes  # One number in two countries is two numbers. 0 for none.
    court: Hashes  # Likewise in two courts or states.
    register: Hashes  # a number's kind within its country, and 0 for other values
    checked: Flags  # whether it has a check digit, which fits
    of_one_firm: Flags  # whether it is a number that no tax group shares

    @staticmethod
    def of(rows: Ints, values: Hashes, kind: IdentifierKind, trust: Codes | int = Trust.WEAK) -> "Identifiers":
        kinds, trusts = (np.full(len(rows), codes, np.int8) for codes in (kind, trust))
        none = np.zeros(len(rows), np.uint64)
        return Identifiers(rows, combine(values, kind), kinds, trusts, none, none, none, none > 0, none > 0)

    @staticmethod
    def in_order(parts: Sequence["Identifiers"]) -> "Identifiers":
        if len(parts := [part for part in parts if len(part.row)]) < 2:
            return parts[0] if parts else _NONE
        found = Identifiers._make(map(np.concatenate, zip(*parts, strict=True)))
        return found.take(order_of(found.row))

    def take(self, which: NDArray[np.integer] | Flags) -> "Identifiers":
        return Identifiers._make([column[which] for column in self])

    def keys(self) -> Keys:
        return Keys(self.row, self.key)

    def with_courts(self) -> Hashes:
        """Return the keys, made different for each court that a number is known to be from."""
        return self.key + self.court

    def owned(self) -> Flags:
        """Say which are domains that read like their row's name."""
        return (self.kind == IdentifierKind.DOMAIN.value) & (self.trust == Trust.OWN.value)

    def by_row(self, rows: int) -> "ByRow":
        return ByRow(offsets_of(np.bincount(self.row, minlength=rows)), self)


_NONE = Identifiers.of(np.zeros(0, np.int32), np.zeros(0, np.uint64), IdentifierKind.ACCOUNT)


class Domains(NamedTuple):
    row: Ints
    text: pa.StringArray

    def labels(self) -> pa.StringArray:
        """Return `brand` of `brand.co.uk`, without hyphens."""
        return pc.replace_substring(pc.list_element(pc.split_pattern(self.text, ".", max_splits=1), 0), "-", "")


def read_identifiers(fields: Fields) -> Identifiers:
    parts, domains = _numbers(fields), fields.keys(Field.DOMAIN)
    if len(domains.row):
        trust, text = np.zeros(len(domains.row), np.int8), as_bytes(fields.records.vocabulary)
        room = np.empty((2, len(text.values)), np.uint8)
        _weigh_domains(fields.records.words, text, fields.lexicon, _SOURCES, room, trust)
        parts.append(Identifiers.of(*domains, IdentifierKind.DOMAIN, trust))
    for rows, words in (fields.clues(f"{kind}:") for kind in identifying_clues()):
        if len(rows):
            parts.append(Identifiers.of(rows, fields.lexicon["hash"][words], IdentifierKind.ACCOUNT))
    return Identifiers.in_order(parts)


def read_aliases(fields: Fields) -> Identifiers:
    rows, words = fields.clues(ALIAS)
    if not len(rows):
        return _NONE
    names = as_bytes(pc.utf8_slice_codeunits(fields.records.vocabulary.take(words), len(ALIAS)))
    hashes = hash_words(names)  # These stay as they are, to be compared with whole names.
    return Identifiers.of(rows, hashes, IdentifierKind.NAME)._replace(key=hashes)


def _numbers(fields: Fields) -> list[Identifiers]:
    rows, words = fields.texts(Field.REGISTRATION)
    if not len(rows):
        return []
    parts = pc.split_pattern(words, ":", max_splits=2)
    country, register, number = (pc.list_element(parts, at) for at in range(3))
    trust = as_numpy(pc.invert(pc.is_in(register, _UNSURE_KINDS)), np.int8) * np.int8(Trust.OWN)
    found = Identifiers.of(rows, hash_text(number), IdentifierKind.NUMBER, trust)
    return [
        found._replace(
            country=np.where(hash_text(register) == DUNS, DUNS, hash_text(country)),
            court=hash_text(register) * as_numpy(pc.match_substring(register, "@"), np.bool_),
            register=combine(hash_text(country), hash_text(register)),
            checked=have_check_digits(words),
            of_one_firm=~may_be_of_groups(words),
        )
    ]


@kernel
def _weigh_domains(
    words: FieldWords, text: Ragged, lexicon: Lexicon, sources: Ragged, room: Bytes, trust: Codes
) -> None:
    """Give each domain its trust. `room` has a line each for a name without spaces, and a label without hyphens."""
    at = 0
    for record in range(len(words.starts) - 1):
        clues = words_of(words, record, Field.CLUE)
        for word in words_of(words, record, Field.DOMAIN):
            domain, name_end, label_end = row(text, word), 0, 0
            for part in words_of(words, record, Field.NAME):
                for letter in row(text, part):
                    room[0, name_end], name_end = letter, name_end + 1
            for letter in domain:
                if letter == _POINT:
                    break
                room[1, label_end], label_end = letter, label_end + (letter != _HYPHEN)
            by_mail = _has_clue(clues, lexicon, row(sources, 0), domain)
            by_page = _has_clue(clues, lexicon, row(sources, 1), domain)
            trust[at] = _trust_in(room[0, :name_end], room[1, :label_end], by_mail, by_page)
            if _has_clue(clues, lexicon, row(sources, 2), domain):
                trust[at] = Trust.OWN.value
            at += 1


@inner
def _has_clue(clues: Ints, lexicon: Lexicon, kind: Bytes, value: Bytes) -> bool:
    wanted, found = extend_hash(extend_hash(np.uint64(0), kind), value), False
    for word in clues:
        found |= lexicon[word].hash == wanted
    return found


@inner
def _trust_in(name: Bytes, label: Bytes, by_mail: bool, by_page: bool) -> int:
    """An email may be at a bookkeeper, and a page at a directory, so they must read more like the name."""
    start, common = common_start(name, label), common_letters(name, label)
    spells_name = common == len(name) and len(label) <= len(name) + _ADDED * (len(name) >= _WORD)
    made_of_name = start == len(label) or (start >= _WORD and common == len(label))
    if spells_name or len(name) == 0 or (made_of_name and not by_page):
        return Trust.OWN.value
    if by_mail or by_page:
        return Trust.CLAIMED.value if made_of_name else Trust.WEAK.value
    return Trust.OWN.value if start >= _WORD or common == len(label) > _WORD + 1 else Trust.CLAIMED.value


class ByRow(NamedTuple):
    starts: Ints
    values: Identifiers

    def take(self, rows: Ints) -> "ByRow":
        counts = self.starts[rows + 1] - self.starts[rows]
        values = self.values.take(positions_in(self.starts[rows], counts))
        return ByRow(offsets_of(counts), values._replace(row=np.arange(len(rows), dtype=np.int32).repeat(counts)))


def shared_findings(ours: ByRow, theirs: ByRow, left: Ints, right: Ints) -> Reasons:
    """Find what the values that each pair shares show."""
    reasons = np.zeros(len(left), np.int64)
    if len(ours.values.row) and len(theirs.values.row):
        _find_shared(ours, theirs, left, right, _FINDINGS, reasons)
    return reasons


@kernel
def _find_shared(ours: ByRow, theirs: ByRow, left: Ints, right: Ints, findings: Reasons, reasons: Reasons) -> None:
    a, b = ours.values, theirs.values
    for pair in range(len(reasons)):
        for i in range(ours.starts[left[pair]], ours.starts[left[pair] + 1]):
            for j in range(theirs.starts[right[pair]], theirs.starts[right[pair] + 1]):
                if a.key[i] == b.key[j] and _fit(a.country[i], b.country[j]) and _fit(a.court[i], b.court[j]):
                    is_trusted = a.trust[i] + b.trust[j] > Trust.OWN.value
                    reasons[pair] |= findings[a.kind[i], int(is_trusted)]
                    if is_trusted and (a.of_one_firm[i] or b.of_one_firm[j]):
                        reasons[pair] |= Finding.OWN_NUMBER.value


@inner
def _fit(ours: np.uint64, theirs: np.uint64) -> bool:
    return bool(ours == theirs or not ours or not theirs)
