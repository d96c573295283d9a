"""Reads a header by its words, where it is none of the usual ones."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from itertools import filterfalse
from typing import NamedTuple

from samefirm.tables.headers import LONGEST_HEADER, Meaning, data_lines, header_key, meaning_of, translations

_NUMBERING = re.compile(r"^\W*\d+[.)]\s")
_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\D)(?=\d)|(?<=\d)(?=\D)")
_UNSPACED = re.compile("[\u1100-\u11ff\u3040-\u9fff]")  # Korean, Japanese and Chinese
_SHORTEST_ENDING = 7  # letters. A shorter word ends others by chance.
_AFTER_USUAL_OWNERS = 1_000


class NameHeader(NamedTuple):
    """What a header's words say for its column being the businesses' names. Of two, the lower is the better."""

    unknown_words: int
    is_no_partner: bool

    @property
    def is_sure(self) -> bool:
        return not self.unknown_words


@cache
def vocabulary(kind: str) -> frozenset[str]:
    """Return the words of one kind in header_words.txt."""
    return frozenset(key for meaning, keys in data_lines("header_words.txt") if meaning.kind == kind for key in keys)


@cache
def _unspaced_words() -> re.Pattern[str]:
    known = (word for kind in ("name", "partner", "firm", "filler", "other") for word in vocabulary(kind))
    return re.compile(f"({'|'.join(sorted(filter(_UNSPACED.match, known), key=len, reverse=True))})")


@cache
def _compound() -> re.Pattern[str]:
    endings = [word for word in vocabulary("partner") if len(word) >= _SHORTEST_ENDING]
    return re.compile(rf"(\w{{2,}}?)(name|naam|namn|navn|{'|'.join(endings)})")


def _parts(key: str) -> list[str]:
    """Split a word that is made of several, as `vendorname` and `Stödmottagare` are."""
    if key not in vocabulary("partner") and (found := _compound().fullmatch(key)):
        return [*_parts(found[1]), found[2]]
    return _unspaced_words().split(key)


@lru_cache(4096)
def words_of(header: str) -> tuple[str, ...]:
    """Split a header into the keys of its words.

    >>> words_of("4. RecipientOrg:NAME"), words_of("vendorname"), words_of("施設名称１")
    (('recipient', 'org', 'name'), ('vendor', 'name'), ('施設', '名称', '1'))
    """
    text = _NUMBERING.sub("", unicodedata.normalize("NFKC", header[:LONGEST_HEADER]))
    return tuple(word for key in map(header_key, _BREAK.split(text)) for word in _parts(key) if word)


def is_about_others(header: str) -> bool:
    """Say whether a header speaks of somebody or something else than the business, as Contact Name does."""
    words = words_of(header)
    return not vocabulary("other").isdisjoint(words) or not (is_partner(header) or vocabulary("deal").isdisjoint(words))


def is_partner(header: str) -> bool:
    """Say whether a header names the other side of a deal, as Supplier does and Organisation need not."""
    return not vocabulary("partner").isdisjoint(words_of(header))


def names_a_business(header: str) -> bool:
    return is_partner(header) or not vocabulary("firm").isdisjoint(words_of(header))


def says_name(header: str) -> bool:
    return not vocabulary("name").isdisjoint(words_of(header))


def name_header(header: str) -> NameHeader | None:
    """Return how well a header stands for the businesses' names, if it may."""
    words = [word for word in words_of(header) if word not in vocabulary("filler") and word != "1"]
    unknown = [word for word in words if not any(word in vocabulary(kind) for kind in ("name", "partner", "firm"))]
    # City Name and Vendor Phone have roles of their own.
    has_other_role = any(meaning.kind not in ("name", "alias") for meaning in map(meaning_of, unknown) if meaning)
    may_be_name = names_a_business(header) or says_name(header)
    if not words or has_other_role or is_about_others(header) or (unknown and not may_be_name):
        return None
    return NameHeader(len(unknown), not is_partner(header))


def meanings_beside(name: str, headers: Sequence[str]) -> dict[str, Meaning]:
    """Return what unusual headers stand for once the words that they share with the name's header are taken off.

    Beside Recipient Org:Name, Recipient Org:City is the city, and Funding Org:City is not.
    """
    subject = set(words_of(name)) - vocabulary("name") | vocabulary("filler")
    halves, found = translations(headers), {}
    for header in filterfalse(meaning_of, headers):
        rests = (rest for text in halves.get(header, [header]) for rest in _rests(text, subject))
        found[header] = next(filter(None, map(meaning_of, rests)), None)
    return {header: meaning._replace(owner=_AFTER_USUAL_OWNERS) for header, meaning in found.items() if meaning}


def _rests(header: str, subject: Collection[str]) -> list[str]:
    """List what is left of a header as ever more of the subject's words are taken off its ends."""
    words = words_of(header)
    first = next((at for at, word in enumerate(words) if word not in subject), len(words))
    last = next((at for at in range(len(words), first, -1) if words[at - 1] not in subject), first)
    return [" ".join(words[start:end]) for start in range(first + 1) for end in range(len(words), last - 1, -1)]
