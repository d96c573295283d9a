"""What the other records of the same source claim of a reference.

A source that has the reference under its own house number or name is unlikely to have it under another too, unless it
is a source that repeats its businesses.
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Floats, Ints, inner, kernel, prefetch
from samefirm.arrays.pairs import Pairs
from samefirm.columns.field_words import AHEAD, Field, look_ahead, words_of
from samefirm.columns.lexicon import Sides
from samefirm.match.features.alignment import all_of, found_in
from samefirm.match.features.rows import AGAINST, EITHER, FOR, Rows, as_columns, layout

FEATURES = {
    "claims_in_source": EITHER,
    "claims_with_same_number": EITHER,
    "claims_with_same_name": EITHER,
    "claim_margin": FOR,
    "claim_in_clean_source": AGAINST,
}
MOST = 4  # More claims say no more, and a record's many copies must not count against it.
STEPS = 16  # of a claim's strength, to each unit of log-odds
WIDEST_MARGIN = 4.0
# A source is clean if it seldom names a reference twice. A few claims say little, so some doubt is counted in.
CLEAN_SHARE, DOUBT = 0.25, 2

TALLY = np.dtype([(name, np.uint8) for name in ("claims", "same_number", "same_name", "strongest", "second")])
Tally = NDArray[Any]  # for each reference


class Claims(NamedTuple):
    """A record claims the reference that the pruner finds more likely than not, and than any other."""

    reference: Ints
    same_number: Flags
    same_name: Flags
    strength: NDArray[np.uint8]


def log_odds(probability: Floats) -> Floats:
    probability = probability.clip(1e-4, 1 - 1e-6)
    return np.log(probability / (1 - probability))


def _are_claims(pruned: Pairs, rival: Floats) -> Flags:
    return pruned.score > np.maximum(rival, 0.5)


def claims_of(sides: Sides, pruned: Pairs, rival: Floats) -> Claims:
    claiming = pruned.take(np.flatnonzero(_are_claims(pruned, rival)))
    strength = (log_odds(claiming.score) * STEPS).astype(np.uint8)
    same_number, same_name = np.zeros((2, len(strength)), np.bool_)
    claims = Claims(claiming.left, same_number, same_name, strength)
    _describe(sides, claiming.right, claims)
    return claims


def tally(shards: Iterable[Claims], references: int) -> Tally:
    counts = np.zeros(references, TALLY)
    for claims in shards:
        _count(claims, counts)
    return counts


class Claimed(NamedTuple):
    """The claims of one source."""

    counts: Tally
    is_clean: bool

    @staticmethod
    def of(counts: Tally) -> "Claimed":
        claimed, repeated = (int(np.count_nonzero(counts["claims"] > least)) for least in (0, 1))
        return Claimed(counts, repeated + DOUBT < CLEAN_SHARE * claimed)


def compare(sides: Sides, pruned: Pairs, rival: Floats, claimed: Claimed | None) -> dict[str, Floats]:
    if claimed is None:
        values = dict.fromkeys(FEATURES, 0.0) | {"claim_margin": WIDEST_MARGIN}
        return {name: np.full_like(rival, value) for name, value in values.items()}
    rows = np.zeros(len(rival), layout(FEATURES))
    _compare(sides, pruned._replace(score=log_odds(pruned.score)), _are_claims(pruned, rival), claimed, rows)
    return as_columns(rows)


@kernel
def _compare(sides: Sides, pairs: Pairs, is_claim: Flags, claimed: Claimed, rows: Rows) -> None:
    """Describe the claims on each pair's reference, less the pair's own. The pairs have log-odds as their scores."""
    for at in range(len(rows)):
        look_ahead(sides.references, pairs.left, at)
        prefetch(claimed.counts, pairs.left[min(at + AHEAD, len(rows) - 1)])
        counts, out, strength = claimed.counts[pairs.left[at]], rows[at], pairs.score[at]
        strongest, same_number, same_name = counts.strongest, False, False
        if is_claim[at]:
            same_number, same_name = _likeness(sides, pairs.left[at], pairs.right[at])
            strongest = counts.second if strongest == int(strength * STEPS) else strongest
        out.claims_in_source = _others(counts.claims, is_claim[at])
        out.claims_with_same_number = _others(counts.same_number, same_number)
        out.claims_with_same_name = _others(counts.same_name, same_name)
        ahead = max(-WIDEST_MARGIN, min(strength - np.float32(strongest / STEPS), WIDEST_MARGIN))
        out.claim_margin = ahead if out.claims_in_source else WIDEST_MARGIN
        out.claim_in_clean_source = (WIDEST_MARGIN - out.claim_margin) * claimed.is_clean


@inner
def _others(count: int, own: bool) -> int:
    return max(0, min(int(count) - own, MOST))


@kernel
def _count(claims: Claims, counts: Tally) -> None:
    for at in range(len(claims.reference)):
        own, strength = counts[claims.reference[at]], claims.strength[at]
        own.claims = min(own.claims + 1, MOST + 1)
        own.same_number = min(own.same_number + claims.same_number[at], MOST + 1)
        own.same_name = min(own.same_name + claims.same_name[at], MOST + 1)
        own.second, own.strongest = max(own.second, min(own.strongest, strength)), max(own.strongest, strength)


@kernel
def _describe(sides: Sides, records: Ints, claims: Claims) -> None:
    for at in range(len(records)):
        look_ahead(sides.references, claims.reference, at)
        claims.same_number[at], claims.same_name[at] = _likeness(sides, claims.reference[at], records[at])


@inner
def _likeness(sides: Sides, reference: int, record: int) -> tuple[bool, bool]:
    """Say whether the record has the reference's house number, and whether it has its name."""
    words = len(words_of(sides.references, reference, Field.NAME)), len(words_of(sides.records, record, Field.NAME))
    same_name = words[0] == words[1] and _is_kept(sides, reference, record, Field.NAME)
    return _is_kept(sides, reference, record, Field.NUMBER), same_name


@inner
def _is_kept(sides: Sides, reference: int, record: int, field: Field) -> bool:
    ours = words_of(sides.references, reference, field)
    return len(ours) > 0 and found_in(ours, words_of(sides.records, record, field)) == all_of(ours)
