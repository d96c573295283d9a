"""The workers, which hold the store's index and answer all that needs it."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import closing, suppress
from multiprocessing.connection import Connection
from threading import Condition, Thread, current_thread
from time import monotonic
from traceback import format_tb
from typing import Any, NamedTuple, Protocol

from samefirm.arrays.kernels import announce_compiling
from samefirm.errors import SamefirmError
from samefirm.progress import Progress
from samefirm.store import Match, Store
from samefirm.store.served import ServedStore

# A record's answer is the same in any batch, and most of a batch's cost comes once. These limits leave some of a long
# line of single lookups to the other workers, and share a large batch among them.
MOST_GATHERED, LEAST_SHARED = 8, 100
_PAUSE = 0.2  # seconds without a task, after which a worker rests
# A busy service waits for one more single lookup for this share of the time that the last few took. So on a loaded
# machine, where they come more slowly, it still gathers them.
_GAP, _LONGEST_GAP = 0.3, 0.03  # The latter is in seconds.

Call = Callable[..., Any]  # takes the name of a method of `ServedStore`, and its arguments


class Answering(Protocol):
    """This is what a `Store` and `Workers` both do."""

    def lookup_many(self, records: list[dict[str, str]]) -> list[Match]: ...

    def search(self, text: str, limit: int) -> list[dict[str, Any]]: ...


class _Task(NamedTuple):
    method: str
    arguments: tuple[Any, ...]
    answer: Future[Any]

    @property
    def is_single(self) -> bool:
        return self.method == "lookup_many" and len(self.arguments[0]) == 1


class Workers:
    """One worker is a thread. Several are processes, since one process can use only one core for lookups."""

    def __init__(self, store: Store, count: int) -> None:
        self._waiting, self._changed, self._is_open = deque[_Task](), Condition(), True
        self._idle, self._is_gathering, self._gap = list[Thread](), False, 0.0
        workers = [_InProcess(store, at == 0) for at in range(count)] if count > 1 else [_InThread(store, True)]
        starts = [_Task("prepare", (), Future()) for _ in workers]
        self._threads = [Thread(target=self._work, args=own, daemon=True) for own in zip(workers, starts, strict=True)]
        for thread in self._threads:
            thread.start()
        try:
            for start in starts:
                start.answer.result()
        except Exception:
            self.close()
            raise

    def lookup_many(self, records: list[dict[str, str]]) -> list[Match]:
        size = max(LEAST_SHARED, -(-len(records) // len(self._threads)))
        parts = [self._ask("lookup_many", records[at : at + size]) for at in range(0, len(records), size)]
        return [match for part in parts for match in part.result()]

    def search(self, text: str, limit: int) -> list[dict[str, Any]]:
        return list(self._ask("search", text, limit).result())

    def close(self) -> None:
        with self._changed:
            self._is_open = False
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()

    def _ask(self, method: str, *arguments: Any) -> Future[Any]:
        with self._changed:
            self._waiting.append(task := _Task(method, arguments, Future()))
            self._changed.notify_all()
        return task.answer

    def _work(self, worker: "_InThread | _InProcess", start: _Task) -> None:
        with closing(worker):
            _do([start], worker.call)
            while self._is_open or self._waiting:
                tasks, began = self._next(), monotonic()
                _do(tasks or [_Task("rest", (), Future())], worker.call)
                if len(tasks) > 1:
                    self._gap = min(_GAP * (monotonic() - began), _LONGEST_GAP)

    def _next(self) -> list[_Task]:
        """Take the next task, or several single lookups, or nothing after a pause."""
        with self._changed:
            if not self._has_a_turn():
                return []
            tasks, self._is_gathering = [self._waiting.popleft()], True
            # Clients that were answered together ask again together. One that is alone never waits.
            while tasks[0].is_single and len(tasks) < MOST_GATHERED:
                if not (self._has_more(self._gap) and self._waiting[0].is_single):
                    break
                tasks.append(self._waiting.popleft())
            self._gap *= len(tasks) > 1
            self._is_gathering = False
            self._changed.notify_all()
            return tasks

    def _has_a_turn(self) -> bool:
        """Wait for a task. The worker that was busy last takes it, since the processor still has its memory at hand."""

        def is_next() -> bool:
            return bool(self._waiting) and self._idle[-1] is own and not self._is_gathering

        self._idle.append(own := current_thread())
        self._changed.wait_for(lambda: is_next() or not (self._is_open or self._waiting), _PAUSE)
        found = is_next()
        self._idle.remove(own)
        return found

    def _has_more(self, seconds: float) -> bool:
        self._changed.wait_for(lambda: self._waiting or not self._is_open, seconds)
        return bool(self._waiting)


def _do(tasks: list[_Task], call: Call) -> None:
    try:
        if len(tasks) == 1:
            answers = [call(tasks[0].method, *tasks[0].arguments)]
        else:
            answers = [[match] for match in call("lookup_many", [task.arguments[0][0] for task in tasks])]
    except Exception as error:
        for task in tasks:
            task.answer.set_exception(error)
    else:
        for task, answer in zip(tasks, answers, strict=True):
            task.answer.set_result(answer)


class _InThread:
    def __init__(self, store: Store, announces: bool) -> None:
        self._store, self._progress = ServedStore(store), Progress(quiet=not announces)

    def call(self, method: str, *arguments: Any) -> Any:
        if method != "prepare":
            return getattr(self._store, method)(*arguments)
        with announce_compiling(self._progress.note):
            return self._store.prepare()

    def close(self) -> None:
        self._store.close()


class _InProcess:
    """The process ends with `close`, or when this one does. If it is killed, another takes its place."""

    def __init__(self, store: Store, announces: bool) -> None:
        self._store = store
        self._start(announces)

    def call(self, *call: Any) -> Any:
        with suppress(EOFError, OSError):
            return self._send(call)
        self.close()
        self._start(announces=False)
        try:
            self._send(("prepare",))
            return self._send(call)
        except (EOFError, OSError):
            raise SamefirmError("A worker was killed twice, perhaps for lack of memory. Ask again.") from None

    def close(self) -> None:
        self._pipe.close()
        self._process.join()

    def _start(self, announces: bool) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_answer, args=(self._store, announces, theirs), daemon=True)
        with theirs:
            self._process.start()

    def _send(self, call: tuple[Any, ...]) -> Any:
        self._pipe.send(call)
        answer = self._pipe.recv()
        if isinstance(answer, Exception):
            raise answer
        return answer


def _answer(store: Store, announces: bool, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches every process, and the server ends its workers.
    with closing(_InThread(store, announces)) as worker, suppress(EOFError, OSError):
        while call := pipe.recv():
            try:
                answer = worker.call(*call)
            except Exception as error:
                answer, error.__notes__ = error, format_tb(error.__traceback__)  # A pickle has no traceback.
            pipe.send(answer)
