"""Cleans the distinct tokens of names: punctuation goes, or becomes the word that it stands for."""

import re
from functools import cache, lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from samefirm.columns.cells import matches, patch, rewrite, update
from samefirm.columns.wordlists import read_list
from samefirm.columns.words import PUNCTUATION, is_plain

NEXT_LINE = "\x1e"  # stands between a name and its second line, and becomes the word `nextline`

_AS_LETTERS = [str.maketrans("013456789", f"o{one}easgtbg") for one in "li"]
_MIXED = r"^(?:, )?[a-z0-9]*(?:[a-z][0-9]|[0-9][a-z])[a-z0-9]*(?: ,)?$"
# These digits are meant: 7Eleven, Door2Door, Cash4Gold, L3Harris, K9s.
_MEANT = re.compile(r"^[1-9]|\d$|2|\d{3}|^.[3479]\D{5}|\D{3}4\D{3}|4(?:u|you|me|all)$|^\D?\d+\D$|\d\D\d")
_ONE_BETWEEN_CONSONANTS = re.compile("[^aeiou]1[^aeiouy]")


def clean(tokens: pa.Array) -> pa.Array:
    return update(tokens, pc.invert(pc.and_not(is_plain(tokens), pc.starts_with(tokens, "zzz"))), _clean_odd)


def _clean_odd(tokens: pa.Array) -> pa.Array:
    tokens = patch(tokens, matches(tokens, r"^(?:[a-z]\.){1,3}[a-z]\.?$"), _undotted)
    tokens = update(tokens, matches(tokens, r"\.[a-z]{2}|[/(:\x1e]|^zzz|^e\.u"), lambda some: rewrite(some, *_signs()))
    tokens = rewrite(
        tokens,
        # A question mark is a letter that an export lost, and XXXX4417 is a card.
        (r"['`?]|^\d*x{4,}\d{4}$", ""),
        (r"(?:^| )-|-(?: |$)|[()\[\]*:;|]", " , "),
        (rf"{PUNCTUATION}+", " "),
    )
    tokens = pc.ascii_trim_whitespace(tokens)
    return update(tokens, matches(tokens, "[0-9]"), _clean_digits)


def _undotted(token: str) -> str:
    """Make one word of a legal form with points, so that the numeral in `Fund I L.P.` is not glued to it."""
    letters = token.replace(".", "")
    return letters if letters in read_list("legal_forms") and letters != "eu" else token


@cache
def _signs() -> tuple[tuple[str, str], ...]:
    endings = "|".join(read_list("website_endings"))
    bare = rf"([a-z0-9-]{{3,}})\.(?:(?:com?|org|net)\.[a-z]{{2}}|{endings})(?:/.*|\W*)$"
    return (
        # A website is an alias, which becomes the name if there is no other.
        (r"^\W*(?:https?://(?:www\.)?|www\.)([a-z0-9-]+)\..*$", r"dba \1"),
        (rf"^\W+{bare}", r"dba \1"),
        (f"^{bare}", r"nextline \1"),  # but `Just Eat.co.uk Ltd` is one name
        (r"^\W*(?:t/as?|o/a)\b", "dba"),
        (r"\bc/o\b|^\W*(?:attention:|p/a\W*$)", " attn "),
        # Without their signs, these forms would be initials or words.
        (r"^e\.u\.?$", "eingetragener unternehmer"),
        (r"^p/l\.?$", "pty ltd"),
        (r"^a/s$", "aktieselskab"),
        (r"^k/s$", "kommanditselskab"),
        (r"^i/s$", "interessentskab"),
        (r"^p/s$", "partnerselskab"),
        (r"^\W*m/s\b|^\W*\(p\)\W*$", ""),
        (r"^z{3,}", "zzz "),
        (NEXT_LINE, "nextline"),
    )


def _clean_digits(tokens: pa.Array) -> pa.Array:
    tokens = patch(tokens, matches(tokens, _MIXED), _respelled)
    return rewrite(tokens, (r"([a-z]{3})([0-9]{2})", r"\1 \2"), (r"\b0+([0-9]+)\b", r"\1"))


@lru_cache(maxsize=200_000)
def _respelled(token: str) -> str:
    """Return the token with letters for the digits that stand for them.

    >>> [_respelled(token) for token in ("t3ch", "st4rs", "5ervices", "pr1me", "har1ow", "3m", "b2b", "cash4gold")]
    ['tech', 'stars', 'services', 'prime', 'harlow', '3m', 'b2b', 'cash4gold']
    """
    word = token.strip(", ")
    if len(word) < 4:
        return token
    with_l, with_i = (word.translate(letters) for letters in _AS_LETTERS)
    if with_l in _known_words() or with_i in _known_words():
        return token.replace(word, with_l if with_l in _known_words() else with_i)
    if _MEANT.search(word) or sum(map(str.isalpha, word)) < 3:
        return token
    return token.replace(word, with_i if _ONE_BETWEEN_CONSONANTS.search(word) else with_l)


@cache
def _known_words() -> frozenset[str]:
    lists = map(read_list, ("common_name_words", "name_words", "trades", "legal_forms"))
    return frozenset(word for words in lists for word in words if word.isalpha())
