"""Turns other scripts into Latin letters, and words into sound codes. Both run once per distinct word."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import Any

from jellyfish import metaphone
from unidecode import unidecode

from samefirm.columns.twin_letters import in_one_alphabet

NOT_LATIN = "[\u0370-\u1cff\u3040-\ud7af]"
# UTF-8 that was read as Windows-1252: a first byte, and then one that continues it.
GARBLED = "[\u00c2-\u00ef][\u0080-\u00bf\u0152-\u0192\u02c6\u02dc\u2013-\u203a\u20ac\u2122]"
# The Unicode blocks from U+0900 on, 128 code points each.
_INDIAN_SCRIPTS = ("devanagari", "bengali", "gurmukhi", "gujarati", "oriya", "tamil", "telugu", "kannada", "malayalam")
_SILENT_FINAL_A = _INDIAN_SCRIPTS[:5]
_HAN = "\u3400-\u9fff"
_PIECE = re.compile(
    f"(?P<han>[{_HAN}])"
    "|(?P<word>[\u0900-\u0963\u0970-\u0d7f\u200c\u200d]+|[\u3041-\u309f]+|[\u30a1-\u30fa\u30fc]+"
    "|[\u0370-\u052f\u05d0-\u05ea\u0620-\u065f\u066e-\u06d3\u0e01-\u0e4e\uac00-\ud7af]+)"
    "|[^\x00-\x7f]"
)
# These are often written without a space.
_JOINED_FORM = re.compile("주식회사|유한회사|유한책임회사|(?:カブシキ|ユウゲン|ゴウドウ)[ガカ]イシ[ヤャ]")
# Japanese banks write a long vowel as a hyphen, and a legal form as its first letters, with a bracket towards the name.
_LONG_VOWEL = re.compile("(?<=[\u30a1-\u30fa])[-\u2010-\u2015\u2212](?![a-z0-9])")
_BANK_FORMS = {
    "カ": "株式会社",
    "ユ": "有限会社",
    "ド": "合同会社",
    "シ": "合資会社",
    "メ": "合名会社",
    "イ": "医療法人",
}
_BANK_FORMS |= {
    "ザイ": "財団法人",
    "シヤ": "社団法人",
    "ガク": "学校法人",
    "フク": "社会福祉法人",
    "トクヒ": "特定非営利活動法人",
}
_BANK_FORM = re.compile(r"(?:^|\()({0})\)|\(({0})$".format("|".join(_BANK_FORMS)))
# The library leaves the vowel signs for English loanwords, and the nukta, as they are.
_LOAN_SIGNS = str.maketrans("ॉॅऑऍૉૅઑ", "ोेओएોેઓ", "़়਼઼଼\u200c\u200d")
_AS_ENGLISH = str.maketrans({"ṃ": "n", "ṁ": "n", "c": "ch", "ś": "sh", "ṣ": "sh", "ṛ": "ri"})
# Indian scripts spell a loanword with whichever of these sounds they have.
_ALIKE = str.maketrans("BFVDGJXZ0", "PPPTKSSST", "HWY")


def foreign_words(text: str) -> list[str]:
    """Return the words of the text that are transliterated."""
    return [piece["word"] for piece in _PIECE.finditer(_standard(text)) if piece["word"]]


def romanize(token: str, spellings: Mapping[str, str]) -> str:
    """Return the token in Latin letters, by a learned spelling if there is one.

    Each Han character stays, as a word of its own: too many of them share a reading.
    """

    def replace(piece: re.Match[str]) -> str:
        if piece["han"]:
            return f" {_simplified(piece[0])} "
        if piece["word"]:
            return f" {spellings.get(piece[0]) or transliterate(piece[0])} "
        return to_ascii(piece[0]).lower() if piece[0].isalnum() or piece[0] in "’‘`´–—" else " "

    return _PIECE.sub(replace, _standard(token))


@lru_cache(maxsize=200_000)
def _standard(token: str) -> str:
    token = _LONG_VOWEL.sub("ー", in_one_alphabet(unicodedata.normalize("NFKC", token)))
    return _JOINED_FORM.sub(r" \g<0> ", _BANK_FORM.sub(lambda form: _BANK_FORMS[form[1] or form[2]], token))


def ungarble(token: str) -> str:
    from ftfy import fix_encoding

    return fix_encoding(token)


@cache
def _simplified(character: str) -> str:
    """Simplify one Chinese character by itself, so that no neighbour changes the result."""
    return str(_to_simplified().convert(character))


@cache
def _to_simplified() -> Any:
    from opencc import OpenCC

    return OpenCC("t2s")


@lru_cache(maxsize=200_000)
def transliterate(word: str) -> str:
    block = (ord(word[0]) - 0x900) // 128
    if 0 <= block < len(_INDIAN_SCRIPTS):
        word = _from_indian(word, _INDIAN_SCRIPTS[block])
    return re.sub("[^a-z0-9]", "", to_ascii(word).lower())


def _from_indian(word: str, script: str) -> str:
    from indic_transliteration import sanscript

    latin = sanscript.transliterate(word.translate(_LOAN_SIGNS), script, sanscript.IAST)
    if script == "tamil":  # The library reads Tamil's one letter for k, kh, g and gh as the last of them.
        for aspirated, plain in (("gh", "k"), ("jh", "c"), ("ḍh", "t"), ("dh", "t"), ("bh", "p")):
            latin = latin.replace(aspirated, plain)
    if script in _SILENT_FINAL_A and len(latin) > 2:
        latin = latin.removesuffix("a")
    return re.sub("ṃ(?=[pbm]|$)", "m", latin).translate(_AS_ENGLISH)


def to_ascii(text: str) -> str:
    # unidecode is GPL, and this is the only call to it.
    return unidecode(text)


def sound_codes(words: Iterable[str]) -> list[str]:
    """Return a code that spellings of one sound share, or "" for a word without consonants."""
    return "\n".join([*map(metaphone, words), ""]).translate(_ALIKE).split("\n")[:-1]
