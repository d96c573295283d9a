"""Says what a header means."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

LONGEST_HEADER = 100
_HEADERS_SHOWN = 30
_LAST_PLACE = 1_000
_IN_TWO_LANGUAGES = re.compile(r"(.+?)(?: ?[/|] ?| [-–] )(.+)")


class Meaning(NamedTuple):
    """A meaning is what a header stands for. Of two columns of one kind, the lower (rank, owner) wins."""

    kind: str
    rank: int
    owner: int = 0
    place: int = 0
    owner_word: str = ""
    hint: str = ""  # see headers.txt
    gaps: float = 0  # how far its column falls short of being half filled


def header_key(header: str) -> str:
    """Return what is left of a header without case, accents, spaces and punctuation.

    >>> header_key(" Código_Postal* ")
    'codigopostal'
    """
    letters = unicodedata.normalize("NFKD", header[:LONGEST_HEADER].casefold())
    return "".join(letter for letter in letters if letter.isalnum() or letter == "#")


def data_lines(file: str) -> Iterator[tuple[Meaning, list[str]]]:
    """Yield what each line of a data file stands for, and the keys of its spellings."""
    rank = 0
    for line in files(__package__).joinpath(file).read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            rank += not line.startswith("+")
            title, _, spellings = line.removeprefix("+").partition(": ")
            kind, _, hint = title.partition(" ")
            keys = ["*" * spelling.startswith("*") + header_key(spelling) for spelling in spellings.split(", ")]
            yield Meaning(kind, rank, hint=hint), keys


@cache
def _spellings() -> tuple[dict[str, Meaning], list[str], list[str]]:
    meanings: dict[str, Meaning] = {}
    qualifiers: dict[str, list[str]] = {"owner": [""], "place": [""]}
    for meaning, keys in data_lines("headers.txt"):
        if meaning.kind in qualifiers:
            qualifiers[meaning.kind] += keys
        else:
            meanings = dict.fromkeys(keys, meaning) | meanings
    return meanings, qualifiers["owner"], qualifiers["place"]


@cache
def _systems() -> list[tuple[set[str], dict[str, Meaning]]]:
    """Return the keys that mark each system's exports, and the meanings that hold there."""
    systems: list[tuple[set[str], dict[str, Meaning]]] = []
    for meaning, keys in data_lines("systems.txt"):
        if meaning.kind == "beside":
            systems.append((set(keys), {}))
        else:
            place = _LAST_PLACE if meaning.hint == "other" else 0
            systems[-1][1].update(dict.fromkeys(keys, meaning._replace(rank=meaning.rank - 1_000, place=place)))
    return systems


def _without(key: str, qualifiers: list[str]) -> list[tuple[int, str]]:
    """List each way to take one qualifier off either end of `key`, with its number. Number 0 takes nothing off."""
    found = [(number, key.removeprefix(word)) for number, word in enumerate(qualifiers) if key.startswith(word)]
    return found + [(n, key.removesuffix(word)) for n, word in enumerate(qualifiers) if word and key.endswith(word)]


@lru_cache(4096)
def meaning_of(header: str) -> Meaning | None:
    """Return what a header usually stands for, if anything."""
    meanings, owners, places = _spellings()
    key = header_key(header)
    if key in meanings:
        return meanings[key]
    for owner, rest in _without(key, owners):
        for place, word in _without(rest, places):
            found = meanings.get(word) or (meanings.get(f"*{word}") if owner else None)
            # Billing Name is usually a person, and Address ID is not the record's id.
            if not found or (place and found.kind in ("name", "name2", "alias", "id", "status")):
                continue
            # Vendor Legal Name is a name, but Vendor Account and Branch Name are not the firm's.
            if found.kind != "name" or (word.endswith("name") and word != "name"):
                return found._replace(owner=owner, place=place, owner_word=owners[owner])
    return None


def meanings_of(headers: Sequence[str]) -> dict[str, Meaning]:
    """Return what each of a table's headers stands for, beside the others.

    Those that stand for nothing are left out.
    """
    keys = list(map(header_key, headers))
    seen = {*keys, *(f"*{key}" for header, key in zip(headers, keys, strict=True) if header.startswith("*"))}
    special = {key: meaning for marks, own in _systems() if marks & seen for key, meaning in own.items()}
    found = {header: special.get(key) or meaning_of(header) for header, key in zip(headers, keys, strict=True)}
    for header, halves in translations(headers).items():
        found[header] = found[header] or next(filter(None, map(meaning_of, halves)), None)
    return {header: meaning for header, meaning in found.items() if meaning and meaning.kind != "none"}


def translations(headers: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Cut the headers of a table that gives most of them in two languages, as in `Pays / Country`.

    A half that recurs is no translation: it says whose column this is, as in `Buyer - City`.
    """
    cut = {header: found.groups() for header in headers if (found := _IN_TWO_LANGUAGES.fullmatch(header[:200]))}
    recurs = any(len(set(halves)) < len(cut) for halves in zip(*cut.values(), strict=True))
    return cut if len(cut) >= max(len(headers) / 2, 4) and not recurs else {}


def hint_of(header: str) -> str:
    """Return what a header says beyond its role, such as "duns" or "legal"."""
    meaning = meaning_of(header)
    return meaning.hint if meaning else ""


def distinct_headers(cells: Sequence[str]) -> list[str]:
    """Give each column a name of its own.

    >>> distinct_headers(["", " Phone", "Phone"])
    ['column 1', 'Phone', 'Phone (2)']
    """
    headers: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        header = written = " ".join(cell.split()) or f"column {position}"
        copies = 1
        while header in headers:
            copies += 1
            header = f"{written} ({copies})"
        headers[header] = None
    return list(headers)


def listed(names: Sequence[str]) -> str:
    """List headers or other names for a message, cut short if there are many."""
    more = f" and {len(names) - _HEADERS_SHOWN} more" if len(names) > _HEADERS_SHOWN else ""
    return ", ".join(name[:60] for name in names[:_HEADERS_SHOWN]) + more
