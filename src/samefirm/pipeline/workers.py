"""Maps a function over shards, on this machine's threads or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from samefirm.config import Config
from samefirm.errors import SamefirmError
from samefirm.pipeline.runs import Run, engine_version
from samefirm.pipeline.sides import Shard

Item = TypeVar("Item")
Result = TypeVar("Result")
Mapper = Callable[[Callable[[Run, Shard], Any], Run, Sequence[Shard]], Iterator[Any]]
CONNECT_SECONDS = 10


def in_threads(function: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Results in order. Few are made ahead, so that a slow reader does not fill the memory and an error stops soon."""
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


@contextmanager
def workers(config: Config) -> Iterator[Mapper]:
    """Give `map(function, run, shards)`."""
    if not config.scheduler:
        yield lambda function, run, shards: in_threads(lambda shard: function(run, shard), shards, config.threads)
        return
    try:
        from distributed import Client
    except ImportError:
        raise SamefirmError("--scheduler needs Dask. Install samefirm with its `dask` extra.") from None
    try:
        client = Client(config.scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SamefirmError(f"Cannot reach a Dask scheduler at {config.scheduler} ({error}).") from None

    def on_cluster(function: Callable[[Run, Shard], Any], run: Run, shards: Sequence[Shard]) -> Iterator[Any]:
        # As a task's result, the run is sent once, and made again if its worker dies.
        shared = client.submit(_checked, run, engine_version(), pure=False)
        futures = [client.submit(_call, function, shared, _Opaque(shard), pure=False) for shard in shards]
        return (future.result() for future in futures)

    with client:
        try:
            client.wait_for_workers(1, timeout=6 * CONNECT_SECONDS)
        except TimeoutError:
            raise SamefirmError(f"{config.scheduler} has no workers. Start one with `dask worker`.") from None
        yield on_cluster


class _Opaque:
    """Keeps Dask from taking a shard, which is a tuple, apart."""

    def __init__(self, shard: Shard) -> None:
        self.shard = shard


def _checked(run: Run, version: str) -> tuple[Run, str]:
    return run, version


def _call(function: Callable[[Run, Shard], Any], shared: tuple[Run, str], wrapped: _Opaque) -> Any:
    run, version = shared
    if version != engine_version():
        raise SamefirmError("A Dask worker has another version of samefirm. Install the same one everywhere.")
    if not run.work.exists():
        raise SamefirmError(f"A Dask worker cannot see {run.work.parent}. Mount it at the same path on every worker.")
    return function(run, wrapped.shard)
