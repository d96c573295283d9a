"""Maps a function over items on this machine's threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from threading import Lock
from typing import Any, Generic, TypeVar

from numpy.typing import NDArray

Item = TypeVar("Item")
Result = TypeVar("Result")
Rows = NDArray[Any]
_LEAST_SHARE = 1500


def in_threads(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Yield the results in order.

    Few are made ahead, so that a slow reader does not fill the memory and an error stops soon.
    """
    if threads < 2 or (isinstance(items, Sized) and len(items) < 2):
        yield from map(function, items)
        return
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def in_shares(function: Callable[[Rows], Result], rows: Rows, threads: int) -> list[Result]:
    """Give each thread a share of an array, if that is worth it."""
    size = max(len(rows) // threads + 1, _LEAST_SHARE)
    return list(in_threads(function, [rows[at : at + size] for at in range(0, len(rows) or 1, size)], threads))


def side_by_side(threads: int, *jobs: Callable[[], Any]) -> list[Any]:
    """Run jobs that do not depend on each other, and return their results.

    NumPy and Arrow let other threads run meanwhile.
    """
    return list(in_threads(lambda job: job(), jobs, threads))


@contextmanager
def in_background(jobs: Iterable[Callable[[], object]]) -> Iterator[None]:
    """Do jobs on one more thread for as long as a block lasts.

    They must be work that is otherwise done on first use, since those that fail or are not reached go unnoticed.
    """
    pool = ThreadPoolExecutor(1)
    try:
        for job in jobs:
            pool.submit(job)
        yield
    finally:
        pool.shutdown(cancel_futures=True)


class once(Generic[Result]):
    """A property that is computed on first use. Other threads that ask the same object wait for it."""

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, owner: Any, _kind: type | None = None) -> Result:
        known, name = vars(owner), self._compute.__name__
        with known.setdefault(f"_lock_of_{name}", Lock()):
            if name not in known:
                known[name] = self._compute(owner)
            return known[name]
