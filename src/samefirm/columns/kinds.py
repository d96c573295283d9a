"""How a kind of column is declared, and what its reader may consult."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.arrays.kernels import Ragged
from samefirm.columns import places
from samefirm.columns.cells import without_errors
from samefirm.columns.field_words import Field
from samefirm.columns.phrases import joined
from samefirm.columns.records import Piece
from samefirm.columns.words import Words, gather, split
from samefirm.config import Rules
from samefirm.tables.text import one_chunk, raw_bytes

# From a column's cells and each row's country (alpha-2, or ""), each cell's words with spaces between them.
Clean = Callable[[pa.StringArray, pa.StringArray], pa.StringArray]


class Sheet:
    """A role table while it is read. A column without any text counts as absent, and an absent one as blank."""

    def __init__(self, table: pa.Table, spellings: Mapping[str, str], rules: Rules) -> None:
        self.spellings, self.rules = spellings, rules
        self.pieces: list[Piece] = []  # what the earlier columns gave
        self._count = len(table)
        columns = {role: without_errors(one_chunk(table[role])) for role in table.column_names if role != "id"}
        self._columns = {
            role: cells for role, cells in columns.items() if cells.type != pa.string() or len(raw_bytes(cells)[1])
        }
        if "name" in self._columns and (moved := places.countries_from_names(self["name"], self["country"])):
            self._columns["name"], self._columns["country"] = moved

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __getitem__(self, role: str) -> pa.StringArray:
        return self._columns[role] if role in self._columns else pa.repeat("", len(self))

    @cached_property
    def countries(self) -> pa.StringArray:
        return places.countries(self["country"]) if "country" in self else self["country"]

    def text(self, field: Field, rows: NDArray[Any]) -> pa.StringArray:
        """Return the words that the earlier columns gave some rows in a field."""
        parts, rows = [pa.repeat("", len(rows))], rows.astype(np.int32)
        for (words, vocabulary), fields in self.pieces:
            in_field = gather(Ragged(words.offsets, fields), rows).values == field
            if in_field.any():
                parts.append(joined(Words(words, vocabulary).take(rows).where(in_field), " "))
        return pc.ascii_trim_whitespace(pc.binary_join_element_wise(*parts, " "))


class ColumnKind(NamedTuple):
    """A kind of column. It is read if the table has one of its roles."""

    roles: tuple[str, ...]
    read: Callable[[Sheet], Iterable[Piece]]
    identifies: bool = False  # whether two rows that share one of its clues are most likely one firm


def simple_column(role: str, field: Field, clean: Clean) -> ColumnKind:
    return ColumnKind((role,), lambda sheet: [Piece.of(field, split(clean(sheet[role], sheet.countries)))])


def clue_column(role: str, clean: Clean, *, identifies: bool) -> ColumnKind:
    """Make a kind of column whose words go to `Field.CLUE`, as `role:word`."""
    return ColumnKind((role,), lambda sheet: [clues(role, split(clean(sheet[role], sheet.countries)))], identifies)


def clues(kind: str, words: Words) -> Piece:
    return Piece.of(Field.CLUE, Words(words.rows, pc.binary_join_element_wise(kind, words.vocabulary, ":")))
