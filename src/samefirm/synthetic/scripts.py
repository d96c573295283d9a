"""Names written by sound in Indian scripts."""

import re
from functools import lru_cache

from samefirm.synthetic.vocabulary import replacements

# English spelling to ITRANS, applied in order.
_SOUNDS = [
    (re.compile(spelling), sound)
    for spelling, sound in (
        ("[ts]ion", "shan"),
        ("ture", "char"),
        ("igh", "Ai"),
        ("i(?=[^aeiou]es?$)", "Ai"),
        ("a(?=[^aeiou]es?$)", "e"),
        ("u(?=[lmn][^aeiou]|n$)", "a"),
        ("ck|q|c(?![ehiy])", "k"),
        ("c(?!h)", "s"),
        ("x", "ks"),
        ("w", "v"),
        ("f", "ph"),
        ("z", "j"),
        ("ee|ea|ie|(?<![aeiou])y$|i$", "I"),
        ("oo", "U"),
        ("(?<![aeiou])y(?![aeiou])", "i"),
        ("(?<=..[^aeiou])e(?=s?$)", ""),
        ("er(?=s?$)", "ar"),
        (r"([^aeiou])\1", r"\1"),
        ("t(?![hIiaA])", "T"),
        ("a$", "A"),
        ("(?<=[aeiou])n(?=[dgkjT])", "M"),
    )
]
_ACRONYM = re.compile(r"\b[A-Z]{2,4}\b")
_VIRAMA = "\u094d"
_SILENT_LAST_VOWEL = ("devanagari", "bengali", "gujarati", "gurmukhi")


def in_script(text: str, script: str) -> str:
    spelt_out = _ACRONYM.sub(lambda found: " ".join(found[0]), text)
    return " ".join([_word_in_script(word.strip(".()").lower(), script) for word in spelt_out.split()])


@lru_cache(maxsize=50_000)
def _word_in_script(word: str, script: str) -> str:
    from indic_transliteration.sanscript import transliterate

    if not word.isalpha():
        return word
    if known := replacements("devanagari").get(word):
        written = known[0]
    else:
        for spelling, sound in _SOUNDS:
            word = spelling.sub(sound, word)
        written = transliterate(word, "itrans", "devanagari")
    if script in _SILENT_LAST_VOWEL:
        written = written.removesuffix(_VIRAMA)
    elif "\u0915" <= written[-1:] <= "\u0939":
        written += _VIRAMA
    if script == "devanagari":
        return written
    # Everyday Tamil has one letter for voiced and aspirated sounds alike, and no marks to tell them apart.
    return re.sub("[²³⁴]", "", transliterate(written.replace("ॉ", "ा"), "devanagari", script))
