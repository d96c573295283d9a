"""Marks where two cells differ, so that the eye goes there first."""

import re
from itertools import groupby
from typing import Literal

from rapidfuzz import process
from rapidfuzz.distance import Indel

Mark = Literal["", "word", "letter"]
Piece = tuple[str, Mark]

# Not \w+, which would cut Indian scripts at every vowel sign.
_WORD = re.compile(r"([^\s!-/:-@\[-`{-~]+)")
_NEAR_MISS = 0.65
_LONGEST = 2_000  # Longer cells are notes. Comparing every word with every other would stall the page.


def marked(text: str, other: str) -> list[Piece]:
    """`text` in pieces. A word that `other` lacks is marked, and in a near miss so are the letters that differ.

    Case, punctuation and word order are no difference, and neither is a blank.
    """
    ours, theirs = _WORD.findall(text.lower()), _WORD.findall(other.lower())
    if not theirs or ours == theirs or max(len(text), len(other)) > _LONGEST:
        return [(text, "")]
    rivals = [word for word in theirs if word not in ours]
    pieces: list[Piece] = []
    for position, part in enumerate(_WORD.split(text)):
        is_word = position % 2
        pieces += _word_pieces(part, rivals) if is_word and part.lower() not in theirs else [(part, "")]
    runs = groupby((piece for piece in pieces if piece[0]), key=lambda piece: piece[1])
    return [("".join(part for part, _ in run), mark) for mark, run in runs]


def _word_pieces(word: str, rivals: list[str]) -> list[Piece]:
    near = process.extractOne(word.lower(), rivals, scorer=Indel.normalized_similarity, score_cutoff=_NEAR_MISS)
    if near is None or len(word.lower()) != len(word):
        return [(word, "word")]
    edits = Indel.opcodes(word.lower(), near[0])
    return [(word[edit.src_start : edit.src_end], "word" if edit.tag == "equal" else "letter") for edit in edits]
