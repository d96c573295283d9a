"""Sizes the review queue in hours, and ranks it by money."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.kernels import Flags, Floats, Ints
from samefirm.resolve.outcome import Doubts
from samefirm.tables.text import lengths, trimmed

LOWEST = 0.05  # Below this, twenty answers find less than one duplicate.
_LIMITS = (0.9, 0.7, 0.5, 0.3, 0.1, LOWEST)


class Cost(NamedTuple):
    """What it takes to answer every question down to a score."""

    limit: float
    pairs: int
    hours: float
    duplicates: float  # the sum of the scores


def cost(scores: Floats, limit: float, pairs_per_minute: float) -> Cost:
    return Cost(limit, len(scores), len(scores) / pairs_per_minute / 60, float(scores.sum(dtype=np.float64)))


def costs(scores: Floats, also: float, pairs_per_minute: float) -> list[Cost]:
    """The cost of each limit that adds a question."""
    found = [cost(scores[scores >= np.float32(limit)], limit, pairs_per_minute) for limit in sorted({*_LIMITS, also})]
    return list({each.pairs: each for each in found if each.pairs}.values())[::-1]


def choose(doubts: Doubts, stakes: NDArray[np.float64], count: int) -> Ints:
    """The `count` likeliest questions, with the highest stakes first."""
    likeliest = np.lexsort((-stakes, -doubts.score))[:count]
    return likeliest[np.argsort(-stakes[likeliest], kind="stable")].astype(np.int32)


def stakes_of(doubts: Doubts, company: Ints, amounts: NDArray[np.float64]) -> NDArray[np.float64]:
    """The money in both companies of each question. A credit counts as much as a debit."""
    totals = np.bincount(company, np.abs(amounts), len(company))
    return np.round(totals[company[doubts.left]] + totals[company[doubts.right]], 2)


def in_review(company: Ints, left: Ints, right: Ints) -> Flags:
    """The rows that an answer would move: those of each question's smaller company, or of both if they are equal."""
    sizes, waiting = np.bincount(company, minlength=len(company)), np.zeros(len(company), bool)
    for ours, theirs in ((company[left], company[right]), (company[right], company[left])):
        waiting[ours[sizes[ours] <= sizes[theirs]]] = True
    return waiting[company]


def read_amounts(cells: pa.Array | pa.ChunkedArray) -> NDArray[np.float64]:
    """Sums of money as people write them, without their sign. A blank is 0, and anything else NaN.

    >>> read_amounts(pa.array(["$1,200.50", "1.200,50 EUR", "(300)", "1.5E+3", "2.5k", "", "high"])).tolist()
    [1200.5, 1200.5, 300.0, 1500.0, 2500.0, 0.0, nan]
    """
    encoded = pc.utf8_lower(trimmed(cells)).dictionary_encode()
    text = encoded.dictionary
    rewrites: Sequence[tuple[str, str]] = (
        (r"^rs\.|[\s\x{a0}\x{202f}'’]", ""),
        (r"^[^\d.,]+", ""),
        (r"(\d)k\b", r"\1e3"),
        (r"(\d)m\b", r"\1e6"),
        (r"(\d)bn?\b", r"\1e9"),
        (r"\D+$", ""),
        # A comma before one or two last digits is the decimal mark, and of several points none is.
        (r"^([\d.]*),(\d{1,2}(?:e\d)?)$", r"\1d\2"),
        (r"^(\d+)\.(\d{3})((?:\.\d{3})*d|(?:\.\d{3})+$)", r"\1\2_\3"),
        (r"_\.?(\d{3})?\.?(\d{3})?\.?(\d{3})?", r"\1\2\3"),
        (",", ""),
        ("d", "."),
    )
    for pattern, replacement in rewrites:
        text = pc.replace_substring_regex(text, pattern, replacement)
    is_number = pc.match_substring_regex(text, r"^\d*\.?\d+(?:e[-+]?\d{1,2})?$")
    amounts = pc.if_else(is_number, text, "nan").cast(pa.float64()).to_numpy()
    return np.where(lengths(encoded.dictionary) > 0, amounts, 0)[encoded.indices.to_numpy()]
