"""The payee in a line of a card or bank statement, without the wording, dates and card numbers round it."""

import re
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.arrays.kernels import Flags, Ints
from samefirm.columns.cells import matches, patch, per_distinct, rewrite, update
from samefirm.columns.wordlists import read_groups, read_list
from samefirm.columns.words import without_accents
from samefirm.tables.text import holds_any, raw_bytes

_DATE = (
    r"\d\d?[./-]\d\d?[./-]\d{2,4}|\d\d[./-]\d\d|\d{4}-\d\d-\d\d(?:t[\d:]+)?"
    r"|\d\d(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\d*"
)
_CARD = r"\d*(?:x{3,}|\*{2,})[x* -]*\d{4}|(?:cb|card|carte|karte|visa) ?[*x#]+ ?\d{4}|card ending(?: in)? \d{4}"
_FIGURE = rf"{_DATE}|{_CARD}|\d\d?:\d\d(?::\d\d)?|[a-z#x*]?\d{{4,}}|\d+[.,]\d\d(?: ?(?:eur|usd|gbp|chf))?"
_GAP = r"[\s,:;./-]"
_START = 3  # bytes
_LONGEST = 300  # characters of a line that are read


def payees(names: pa.StringArray) -> pa.StringArray:
    """Return the names, with only the payee of each that is a statement's line."""
    marked = holds_any(names, b"*:") | _openings()[_starts(names)]
    return update(names, pa.array(marked), lambda some: per_distinct(some, _payees))


def _payees(names: pa.StringArray) -> pa.StringArray:
    processors = "|".join(read_list("card_processors"))
    # `SQ *OKAPI` is Okapi. There are more processors than any list has, and most go by two or three letters.
    prefix = rf"(?i)^ *(?:(?:{processors}) *[*:]|[a-z]{{2,3}} ?\*) *([^\s*])"
    opening, beside = _either("opening"), _either("beside")
    is_line = rf"^(?:{opening})(?:{_GAP}|$)|^(?:(?:{beside}){_GAP}+)+(?:{_DATE})\s|(?:^|\s)(?:{_CARD})\b"
    names = update(names, pa.array(holds_any(names, b":")), _without_fields)
    plain = without_accents(names)
    lines = matches(plain, is_line)
    return rewrite(patch(pc.if_else(lines, plain, names), lines, _payee), (prefix, r"\1"))


def _without_fields(names: pa.StringArray) -> pa.StringArray:
    """Keep only the payee of each line of labelled fields, such as `ORIG CO NAME:OKAPI ORIG ID:1234`."""
    field, originator, wire, party, later = map(_either, ("field", "originator", "wire", "party", "later"))
    lead = rf"\b(?:{originator}|(?:{wire})\b.*\b(?:{party})):"
    rules = (rf"(?is)^.*{lead} *(?:/\S* +)?", ""), (rf"(?is)\s+(?:{field}|{later}):.*", "")
    return update(names, matches(names, rf"(?i){lead}|\s(?:{field}):"), lambda some: rewrite(some, *rules))


def _payee(line: str) -> str:
    before, after = _wording()
    return after.sub("", before.sub("", line[:_LONGEST]))


@cache
def _wording() -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Return patterns for what opens a line, and for all from the first date or long number after the payee."""
    opening, beside, link = map(_either, ("opening", "beside", "link"))
    before = rf"^(?>(?:{opening}|{beside}|{_FIGURE})(?:{_GAP}+|$)(?:(?:{link}) )?)+"
    figure = rf"{_DATE}|{_CARD}|(?:{beside}) \d{{4}}|[a-z]?\d{{6,}}"
    after = rf"{_GAP}(?:(?:{beside}|{link}){_GAP}+)*(?:{figure})(?:{_GAP}.*)?$"
    return re.compile(before), re.compile(after, re.DOTALL)


@cache
def _either(kind: str) -> str:
    phrases = without_accents(pa.array(read_groups("statement_words")[kind])).to_pylist()
    return "|".join(phrase.replace(" ", "[ .-]+") for phrase in sorted(phrases, key=len, reverse=True))


@cache
def _openings() -> Flags:
    """Say which `_starts` a line may have. This spares most names a regular expression."""
    groups, found = read_groups("statement_words"), np.zeros(32**_START, np.bool_)
    written = pa.array([f"{phrase} " for phrase in groups["opening"] + groups["beside"]])
    for phrases in (written, without_accents(written)):
        for case in (pc.utf8_lower, pc.utf8_upper, pc.utf8_capitalize):
            found[_starts(case(phrases))] = True
    return found


def _starts(names: pa.StringArray) -> Ints:
    """Make a number of the low bits of each name's first bytes, which are the same in both cases of a letter."""
    offsets, data = raw_bytes(names)
    starts = np.zeros(len(names), np.int32)
    for at in range(_START if len(data) else 0):
        starts = starts << 5 | data.take(offsets[:-1] + at, mode="clip") & 31
    return starts
