"""Keeps arrays that are seldom read in a temporary file, so that a very long list has room for its work."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from tempfile import TemporaryFile
from threading import Lock
from typing import IO, Any, Generic
from weakref import finalize

from samefirm.arrays.kernels import Flags
from samefirm.arrays.keys import Columns, taken

IN_MEMORY, PART_ROWS = 250_000, 2**20  # entries


class Pile(Generic[Columns]):
    """A pile lists named tuples of arrays. A long one waits in parts, in a private file without a name."""

    def __init__(self, parts: Iterable[Columns] = ()) -> None:
        self._readers: list[Callable[[], Columns]] = []
        self._lock = Lock()
        for part in parts:
            self.append(part)

    def __iter__(self) -> Iterator[Columns]:
        for read in self._readers:  # This holds on to the pile, whose files close with it.
            yield read()

    def where(self, test: Callable[[Columns], Flags]) -> Iterator[Columns]:
        """Yield the entries of each part that pass a test."""
        return (taken(part, test(part)) for part in self)

    def append(self, columns: Columns) -> None:
        self._readers += (len(columns[0]) > IN_MEMORY and self._put_away(columns)) or [lambda: columns]

    def _put_away(self, columns: Columns) -> list[Callable[[], Columns]]:
        """Write the parts and return their readers, or none if the disk has no room for them."""
        with suppress(OSError), ExitStack() as on_failure:
            file, starts = on_failure.enter_context(TemporaryFile()), []
            for first in range(0, len(columns[0]), PART_ROWS):
                starts.append(file.tell())
                pickle.dump(taken(columns, slice(first, first + PART_ROWS)), file, pickle.HIGHEST_PROTOCOL)
            file.flush()
            finalize(self, on_failure.pop_all().close)
            return [partial(_read, file, start, self._lock) for start in starts]
        return []


def _read(file: IO[bytes], start: int, lock: Lock) -> Any:
    with lock:
        file.seek(start)
        return pickle.load(file)
