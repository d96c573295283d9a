"""The little that the result files need to know of the normalised rows."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Hashes, Ragged, extend_hash, kernel, offsets_of, row
from samefirm.arrays.threads import in_threads
from samefirm.columns import Field, Records, normalize
from samefirm.columns.words import as_bytes
from samefirm.config import Rules
from samefirm.tables.text import CHUNK_ROWS

_NO_RULES = Rules()


class Traits(NamedTuple):
    name_words: NDArray[np.uint8]
    name_hash: Hashes  # of its words without spaces
    has_legal_form: Flags
    names_a_branch: Flags
    country: pa.ChunkedArray
    name: pa.ChunkedArray  # empty unless it was asked for

    @staticmethod
    def of(normalized: Callable[[Any], Records], shards: Sequence[Any], with_names: bool, threads: int) -> "Traits":
        """Read the traits from one shard of the rows at a time. There must be at least one shard."""

        def read(shard: Any) -> tuple[Any, ...]:
            records = normalized(shard)
            words, legal, branch = map(records.count, (Field.NAME, Field.LEGAL, Field.BRANCH))
            names = records.text(Field.NAME) if with_names else pa.array([], pa.string())
            counts = words.astype(np.uint8), name_openings(records)[1], legal > 0, branch > 0
            return *counts, records.text(Field.COUNTRY), names

        *counts, countries, names = zip(*in_threads(read, shards, threads), strict=True)
        return Traits._make([*map(np.concatenate, counts), pa.chunked_array(countries), pa.chunked_array(names)])

    @staticmethod
    def of_names(rows: pa.Table, with_names: bool = False, rules: Rules = _NO_RULES, threads: int = 1) -> "Traits":
        """Read the traits of rows that have not been normalised."""
        names = rows.select([role for role in ("id", "name", "name2", "country") if role in rows.column_names])

        def normalized(first: int) -> Records:
            return normalize(names[first : first + CHUNK_ROWS], {}, rules)

        return Traits.of(normalized, range(0, len(rows) or 1, CHUNK_ROWS), with_names, threads)


def name_openings(records: Records, field: Field = Field.NAME) -> tuple[Ragged, Hashes]:
    """Hash each name's first word, its first two and so on, without spaces. The second result has the whole names."""
    words = records.field(field)
    openings = Ragged(offsets_of(np.diff(words.offsets)), np.zeros(len(words.values), np.uint64))
    whole = np.zeros(len(records), np.uint64)
    _hash_openings(words, as_bytes(records.vocabulary), openings.values, whole)
    return openings, whole


@kernel
def _hash_openings(words: Ragged, text: Ragged, openings: Hashes, whole: Hashes) -> None:
    for name in range(len(whole)):
        for at in range(words.offsets[name], words.offsets[name + 1]):
            openings[at] = whole[name] = extend_hash(whole[name], row(text, words.values[at]))
