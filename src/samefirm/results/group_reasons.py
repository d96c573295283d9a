"""Why each company is in its group."""

from itertools import product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.arrays.components import reached_by, span
from samefirm.arrays.kernels import Hashes
from samefirm.arrays.keys import where
from samefirm.columns import Field
from samefirm.columns.words import as_numpy
from samefirm.judge import Edges
from samefirm.judge.findings import Finding as F
from samefirm.results.deferred import Picked
from samefirm.results.shown_names import normalized_names
from samefirm.results.traits import name_openings
from samefirm.tables.text import CHUNK_ROWS, take_rows, trimmed

_SAME_START = "names start with the same word"
_UNLIKE_NAMES = {own.words for own in (F.MORE_WORDS, F.OTHER_TRADE, F.SIMILAR_NAME, F.OTHER_NAME)}
# These are words and no bits, since a store keeps its reasons as text.
_USUAL_IN_A_FAMILY = {
    own.words: ""
    for own in (
        *(F.OTHER_NAME, F.OTHER_TRADE, F.OTHER_LEGAL_FORM, F.OTHER_STREET, F.OTHER_PLACE, F.OTHER_REGION),
        *(F.OTHER_COUNTRY, F.FAR, F.OTHER_PHONE, F.OTHER_WEBSITE, F.OTHER_UNCHECKED),
    )
} | {F.OTHER_NUMBER.words: F.SAME_STREET.words}


class GroupTies(NamedTuple):
    """The merges that hold groups together: each one's companies, the names on its two rows, and its reason."""

    left: pa.Array
    right: pa.Array
    left_name: pa.Array
    right_name: pa.Array
    reason: pa.Array

    @staticmethod
    def of(merges: Edges, rows: pa.Table, company_id: pa.Array) -> "GroupTies":
        names = rows[next(role for role in ("name", "website", "email") if role in rows.column_names)]
        ends = (take_rows(values, end) for values in (company_id, names) for end in (merges.left, merges.right))
        return GroupTies._make([*ends, merges.reasons().cast(pa.string())])

    def reasons(self, company_id: pa.Array) -> Picked:
        """Say what ties each of these companies to its group, so that every merge is told at least once.

        The ties make a tree from the company with the lowest id, and that one gives its first tie.
        """
        ids = pa.concat_arrays([self.left, self.right]).unique().sort()
        left, right = (as_numpy(pc.index_in(end, ids), np.int32) for end in (self.left, self.right))
        root, used = span(np.arange(len(ids), dtype=np.int32), left, right)
        ties, is_root = where(used), root == np.arange(len(ids))
        tie = np.append(ties, np.int32(-1))[reached_by(is_root, left[ties], right[ties])]
        for end in (left[ties], right[ties]):
            tie[end[is_root[end]][::-1]] = ties[is_root[end]][::-1]
        own, tie = where(tie >= 0), tie[tie >= 0]
        other = pc.if_else(left[tie] == own, self.right_name.take(tie), self.left_name.take(tie))
        words = pc.binary_join_element_wise("with ", trimmed(other), ": ", self._in_common().take(tie), "")
        rows = as_numpy(pc.index_in(company_id, ids.take(own)).fill_null(-1), np.int32)
        return Picked(pa.concat_arrays([words, pa.array([""])]), rows)

    def _in_common(self) -> pa.Array:
        """Word each tie by what its two rows share."""
        kinds = self.reason.dictionary_encode()
        kind, parts = kinds.indices.to_numpy(), [own.split("; ") for own in kinds.dictionary.to_pylist()]
        start_alike = np.array([not _UNLIKE_NAMES.isdisjoint(own) for own in parts], np.bool_)[kind]
        unlike = where(start_alike)
        for some in (unlike[at : at + CHUNK_ROWS] for at in range(0, len(unlike), CHUNK_ROWS)):
            starts = product(*(_starts(names.take(some)) for names in (self.left_name, self.right_name)))
            start_alike[some] = np.any([(ours == theirs) & (ours != 0) for ours, theirs in starts], axis=0)
        words = [_without_differences([*lead, *own]) for own in parts for lead in ([], [_SAME_START])]
        return pa.array(words, pa.string()).take(2 * kind + start_alike)


def _starts(names: pa.Array) -> list[Hashes]:
    """Hash each name's first word, its first two as one, and its alias's first. What a name lacks is 0."""
    records = normalized_names(names)
    own, alias = (name_openings(records, field)[0] for field in (Field.NAME, Field.ALIAS))
    return [
        np.append(openings, np.uint64(0))[np.where(np.diff(offsets) > more, offsets[:-1] + more, -1)]
        for (offsets, openings), more in ((own, 0), (own, 1), (alias, 0))
    ]


def _without_differences(parts: list[str]) -> str:
    """Join the parts of a reason without the differences that are usual in a family, unless it has nothing else."""
    return "; ".join(filter(None, (_USUAL_IN_A_FAMILY.get(part, part) for part in parts))) or "; ".join(parts)
