"""Pairs of rows with the judge's verdict."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Floats, Ints
from samefirm.arrays.keys import combine, concatenated, taken
from samefirm.arrays.pairs import Pairs
from samefirm.config import GRAINS, Grain
from samefirm.judge.findings import Finding, Reasons, in_words
from samefirm.judge.rules import Rule, apply_rules

# These would hide what the members of a group have in common.
_USUAL_IN_A_FAMILY = Finding.OTHER_REGISTRATION | Finding.OTHER_NUMERAL


class Edges(NamedTuple):
    """Pairs of rows with a score, a verdict, a rule and a reason. In a link, the reference is on the left."""

    left: Ints
    right: Ints
    score: Floats
    reason: Reasons  # `reasons()` puts it in words
    is_match: Flags
    rule: NDArray[np.int8]
    grain: NDArray[np.int8]  # the finest at which the edge holds, as a position in GRAINS

    @staticmethod
    def of(left: Ints, right: Ints, score: Any, reason: Any, is_match: Any, rule: Any, grain: Any) -> "Edges":
        """Make edges from columns, of which any after the rows may be one value for all pairs."""
        grain = GRAINS.index(grain) if isinstance(grain, str) else grain
        columns = (score, np.float32), (reason, np.int64), (is_match, np.bool_), (rule, np.int8), (grain, np.int8)
        return Edges._make([left, right, *(np.full(len(left), values, kind) for values, kind in columns)])

    @staticmethod
    def judged(pairs: Pairs, reason: Reasons, grain: Grain, threshold: float) -> "Edges":
        """Put scored pairs and their findings through the table of rules."""
        score, rule = apply_rules(pairs.score, reason, grain, threshold)
        grains = np.full(len(rule), GRAINS.index(grain), np.int8)
        return Edges(pairs.left, pairs.right, score, reason, rule < Rule.NEW, rule, grains)

    @staticmethod
    def concat(parts: Iterable["Edges"]) -> "Edges":
        filled = [part for part in parts if len(part.left)] or [_NONE]
        return filled[0] if len(filled) == 1 else concatenated(filled)

    def take(self, which: NDArray[Any] | slice) -> "Edges":
        return taken(self, which)

    def at(self, grain: Grain) -> Flags:
        """Say which edges hold at this grain."""
        return self.grain <= GRAINS.index(grain)

    def stopped(self, which: Flags | bool, rule: Any) -> "Edges":
        """Return the edges with some of them kept from matching by a rule."""
        rules = np.where(which, rule, self.rule).astype(np.int8)
        return self._replace(is_match=self.is_match & np.logical_not(which), rule=rules)

    def reasons(self) -> pa.DictionaryArray:
        """Put each edge's rule and findings in words."""
        reason = self.reason & ~((self.grain == GRAINS.index("group")) * np.int64(_USUAL_IN_A_FAMILY))
        kinds = pa.array(combine(reason.view(np.uint64), self.rule.astype(np.uint64))).dictionary_encode()
        example = np.empty(len(kinds.dictionary), np.intp)
        example[kinds.indices.to_numpy()] = np.arange(len(kinds))
        words = list(map(reason_in_words, self.rule[example].tolist(), reason[example].tolist()))
        return pa.DictionaryArray.from_arrays(kinds.indices, pa.array(words, pa.string()))


_NONE = Edges.of(*np.zeros((7, 0), np.int32))


@lru_cache(2**14)
def reason_in_words(rule: int, reason: int) -> str:
    """Put one edge's rule and findings in words."""
    findings, verdict = in_words(reason), Rule(rule).words
    return "; ".join([verdict] * (bool(verdict) and verdict not in findings) + findings)
