"""Keeps long tables in a temporary file, so that the system need not hold them in memory."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice, pairwise
from mmap import ACCESS_READ, mmap
from tempfile import TemporaryFile

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

ROWS_IN_MEMORY = 50_000


def through_a_file(tables: Iterable[pa.Table]) -> list[pa.Table]:
    """Write tables to a private file without a name, and return views of it."""
    with TemporaryFile() as file:
        ends = [0]
        for table in tables:
            with pa.ipc.new_stream(file, table.schema) as writer:
                writer.write_table(table)
            ends.append(file.tell())
        file.flush()
        content = pa.py_buffer(mmap(file.fileno(), 0, access=ACCESS_READ) if ends[-1] else b"")
    return [pa.ipc.open_stream(content[start:end]).read_all() for start, end in pairwise(ends)]


def made_in_pieces(lengths: Sequence[int], make: Callable[[int, slice], pa.Table]) -> list[pa.Table]:
    """Make a table from each of some with these lengths. `make` takes a table's number, and a range of its rows.

    If there are many rows in all, the results lie in a file.
    """
    starts = [range(0, length or 1, ROWS_IN_MEMORY) for length in lengths]
    pieces = (make(at, slice(start, start + ROWS_IN_MEMORY)) for at, own in enumerate(starts) for start in own)
    made = iter(through_a_file(pieces) if sum(lengths) > ROWS_IN_MEMORY else pieces)
    return [pa.concat_tables(islice(made, len(own))) for own in starts]


def filtered(tables: Sequence[pa.Table], kept: Sequence[NDArray[np.bool_]]) -> list[pa.Table]:
    """Return the rows of each table that are `kept`."""
    return made_in_pieces(list(map(len, tables)), lambda at, some: tables[at][some].filter(kept[at][some]))
