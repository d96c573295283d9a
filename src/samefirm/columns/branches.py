"""The last words of a name that only say which of a firm's sites is meant, or are a note."""

import re
from functools import cache

import numpy as np

from samefirm.arrays.kernels import Flags, Hashes
from samefirm.columns.field_words import Field
from samefirm.columns.kinds import Sheet
from samefirm.columns.name_parts import Codes, Use, core_names
from samefirm.columns.numerals import NUMERAL, are_numerals
from samefirm.columns.phrases import are_among, hashes_of, text_of
from samefirm.columns.wordlists import read_groups, read_list
from samefirm.columns.words import Words


def find_branches(names: Words, uses: Codes, cells: Words, sheet: Sheet) -> Words:
    """Find the words that only name a branch.

    `uses` stand beside the words of the `names`. `cells` has all the words of each row, with its legal forms.
    """
    (offsets, ids), in_branch = names.rows, uses == Use.NOTE.value
    if len(noted := np.flatnonzero(in_branch)):
        # A note has no numeral, since `Okapi LP - Series II` may be another firm.
        rows, has_numeral = names.rows_of(noted), np.zeros(len(sheet), np.bool_)
        has_numeral[rows[are_numerals(names.vocabulary.take(ids[noted]))]] = True
        in_branch[noted] = ~has_numeral[rows]
    is_marker = np.append(are_among(names.vocabulary, _marker_words()).take(ids), False)
    is_marker[offsets] = False  # A name's first word is its own.
    if len(marked := np.flatnonzero(is_marker)):
        marked = marked[uses[marked] != Use.BEFORE_FORM.value]  # `Okapi Building 2 LLC` is a firm of its own.
        rows = np.unique(names.rows_of(marked))
        towns = sheet.text(Field.PLACE, rows).to_pylist()
        for end, name, town in zip(offsets[rows + 1].tolist(), text_of(names, rows), towns, strict=True):
            if site := _site(name, town):
                in_branch[end - site.count(" ") : end] = True
    # A name holds each word once, so a word that stood earlier is not among its last.
    places = np.flatnonzero(in_branch)
    rows = names.rows_of(places)
    starts = offsets[rows]
    for back in range(1, (places - starts).max(initial=0) + 1):
        in_branch[places[(places - back >= starts) & (ids.take(places - back, mode="clip") == ids[places])]] = False
    if len(places):
        in_branch[places[_have_members(cells.take(rows))]] = False
    return names.where(in_branch)


def _have_members(cells: Words) -> Flags:
    """Say which names are of a kind whose parts are entities of their own, as a SICAV's funds are."""
    words = cells.vocabulary.take(cells.rows.values)
    found = cells.rows_of(np.flatnonzero(are_among(words, hashes_of(read_list("umbrella_words")))))
    return np.bincount(found, minlength=len(cells.rows.offsets) - 1) > 0


def _site(name: str, town: str) -> str:
    """Return the words that name a site, each after a space: ` plant 2`, or ` dayton plant` in Dayton."""
    if found := _pattern().search(name):
        return found[0]
    ending = name.rpartition(" ")[2]
    site = f" {town} {ending}"
    return site if town and name.endswith(site) and ending in _markers()["numbered"] else ""


@cache
def _markers() -> dict[str, list[str]]:
    return {kind: core_names(phrases) for kind, phrases in read_groups("site_markers").items()}


@cache
def _marker_words() -> Hashes:
    return hashes_of(phrase.split()[0] for phrases in _markers().values() for phrase in phrases)


@cache
def _pattern() -> re.Pattern[str]:
    numbered, alone = ("|".join(_markers()[kind]) for kind in ("numbered", "alone"))
    # More may follow a number, but not a letter, which is a word in `branch of a bank`.
    return re.compile(rf" (?:(?:{numbered}) (?:(?:no|nr|number) )?(?:{NUMERAL}|\d+ .*)|{alone})$")
