"""Maps a function over shards, on this machine's threads or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from samefirm.config import Config
from samefirm.errors import SamefirmError
from samefirm.pipeline.runs import Run
from samefirm.pipeline.sides import Shard

Item = TypeVar("Item")
Result = TypeVar("Result")
Mapper = Callable[[Callable[[Run, Shard], Any], Run, Sequence[Shard]], Iterator[Any]]


def in_threads(function: Callable[[Item], Result], items: Sequence[Item], threads: int) -> Iterator[Result]:
    """Results in order. Few are made ahead, so that a slow reader does not fill the memory and an error stops soon."""
    if min(threads, len(items)) < 2:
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


def side_by_side(threads: int, *jobs: Callable[[], Any]) -> list[Any]:
    """The results of jobs that do not depend on each other. NumPy and Arrow let other threads run meanwhile."""
    return list(in_threads(lambda job: job(), jobs, threads))


@contextmanager
def workers(config: Config) -> Iterator[Mapper]:
    """Give `map(function, run, shards)`."""
    if not config.scheduler:
        yield lambda function, run, shards: in_threads(lambda shard: function(run, shard), shards, config.threads)
        return
    try:
        from samefirm.pipeline.cluster import on_cluster
    except ImportError:
        raise SamefirmError('--scheduler needs Dask. Install it with: pip install "dask[distributed]"') from None
    with on_cluster(config.scheduler) as mapper:
        yield mapper
