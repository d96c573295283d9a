"""Progress on stderr: a live bar on a terminal, and plain lines in a log or a notebook."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Lock
from time import monotonic
from typing import Self

# A log gets a line this often at most.
_SECONDS_BETWEEN_LINES = 5.0


def duration(seconds: float) -> str:
    """A time as people say it.

    >>> duration(2.34), duration(135)
    ('2.3 s', '2 min 15 s')
    """
    return f"{seconds:.1f} s" if seconds < 60 else "{} min {} s".format(*divmod(round(seconds), 60))


class Progress:
    """Reports stages as they run, and keeps the time that each took in `seconds`."""

    def __init__(self, quiet: bool = False) -> None:
        self.quiet = quiet
        self.seconds: dict[str, float] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        sys.stderr.flush()

    def note(self, text: str) -> None:
        """Say something on a line of its own."""
        if not self.quiet:
            print(text, file=sys.stderr, flush=True)

    @contextmanager
    def stage(self, name: str, total: int | None = None) -> Iterator[Callable[..., None]]:
        """Time a stage of `total` steps. Any thread may call the `advance(steps=1)` that this gives."""
        start = monotonic()
        display = _bar if sys.stderr.isatty() and not self.quiet else self._lines
        with display(name, total) as advance:
            yield advance
        took = monotonic() - start
        self.seconds[name] = self.seconds.get(name, 0.0) + took
        if took >= 1:
            self.note(f"{name}: done in {duration(took)}")

    @contextmanager
    def _lines(self, name: str, total: int | None) -> Iterator[Callable[..., None]]:
        start = last_line = monotonic()
        done, lock = 0, Lock()

        def advance(steps: int = 1) -> None:
            nonlocal done, last_line
            with lock:
                done += steps
                now = monotonic()
                if now - last_line < _SECONDS_BETWEEN_LINES or done in (0, total):
                    return
                last_line = now
                if total and done < total:
                    left = (now - start) * (total - done) / done
                    self.note(f"{name}: {done / total:.0%}, about {duration(left)} left")
                else:
                    self.note(f"{name}: {done:,} done")

        yield advance


@contextmanager
def _bar(name: str, total: int | None) -> Iterator[Callable[..., None]]:
    from rich import progress
    from rich.console import Console

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task(name, total=total)
        yield lambda steps=1: bar.advance(task, steps)
