"""Keeps bank accounts out of what is shown to a reviewer. A queue gets mailed around."""

import re
from collections.abc import Collection
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from samefirm.tables.headers import header_key, meaning_of
from samefirm.tables.roles import KIND_COLUMN
from samefirm.tables.text import one_chunk, replace_where

_IBAN = r"(?i)\b[a-z]{2}\d\d(?:[a-z\d]{11,30}|(?: [a-z\d]{4}){2,7}(?: [a-z\d]{1,3})?)\b"
_IBANS = re.compile(_IBAN)
_SHOWN = 4
# Finds the headers of an account and of all that goes with it, such as SAP's BANKL and its control key BKONT.
_BANK_DETAIL = re.compile(r"bank|banc[aoi]|banque|iban|swift|sortcode|routing|^(?:bic|blz|bsb|aba|ifsc|bkont)")
# Finds the unusual headers of accounts, such as Old bank acct no 2, but not that of an account's holder or type.
_ACCOUNT = re.compile(r"(?:iban|bank(?:acc(?:oun)?t?|konto))(?:no|nr|num|number|nummer|old|new|#|\d)*$")


def fit_to_show(rows: pa.Table) -> pa.Table:
    """Return a table of `full_rows` under plain headers, with only the end of each account."""
    columns = {}
    for name, header in shown_headers(rows.column_names).items():
        columns[header] = rows[name] if name == "id" else masked_column(header, one_chunk(rows[name]))
    return pa.table(columns)


def shown_headers(names: Collection[str]) -> dict[str, str]:
    """Return the header that people see for each column. A column of `--compare` goes by its own."""
    headers: dict[str, str] = {}
    for name in names:
        header = name.split(":", 2)[-1] if name.startswith("compare:") else name
        while header != name and (header in names or header in headers.values()):
            header += "_"
        if name != KIND_COLUMN:
            headers[name] = header
    return headers


@cache
def holds_accounts(header: str) -> bool:
    meaning = meaning_of(header)
    return header == "bank" or (meaning.kind == "bank" if meaning else bool(_ACCOUNT.search(header_key(header))))


def is_bank_detail(header: str) -> bool:
    """Say whether a column tells where to pay: an account, or its bank's code, name or country."""
    meaning = meaning_of(header)
    return meaning.kind == "bank" if meaning else bool(_BANK_DETAIL.search(header_key(header)))


def masked(header: str, text: str) -> str:
    """Return one cell's text with only the end of each account.

    >>> masked("bank", "DE89 3704 0044 0532 0130 00"), masked("Note", "pay to DE89370400440532013000")
    ('…3000', 'pay to …3000')
    """
    if holds_accounts(header):
        return "\n".join(map(_end_of, text.splitlines()))
    return _IBANS.sub(_end_if_iban, text)


def masked_column(header: str, values: pa.StringArray) -> pa.StringArray:
    """Return a column's cells with only the end of each account."""
    risky = pc.match_substring_regex(values, "." if holds_accounts(header) else _IBAN)
    cells = [masked(header, text) for text in values.filter(risky).to_pylist()]
    return replace_where(values, risky.to_numpy(zero_copy_only=False), pa.array(cells, pa.string()))


def _end_if_iban(found: re.Match[str]) -> str:
    from stdnum.iso7064 import mod_97_10

    words = found[0].upper().split(" ")
    for count in range(len(words), 0, -1):  # A short word may follow an IBAN that is written in groups.
        if mod_97_10.is_valid((number := "".join(words[:count]))[4:] + number[:4]):
            return " ".join([_end_of(number), *found[0].split(" ")[count:]])
    return found[0]


def _end_of(account: str) -> str:
    """Keep the end of an account. One that a queue's file has cut already stays as it is.

    >>> _end_of("12345678"), _end_of("…5678"), _end_of("…12345678")
    ('…5678', '…5678', '…5678')
    """
    if account.startswith("…") and len(account) <= 1 + _SHOWN:
        return account
    characters = "".join(filter(str.isalnum, account))
    return "…" + characters[len(characters) - min(_SHOWN, len(characters) // 2) :] if characters else account
