"""A store as a service reads it: from one thread, and with all that lookups need made ahead."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from time import time

from samefirm.arrays.memory import collector_paused
from samefirm.errors import SamefirmError
from samefirm.store.database import Database, column
from samefirm.store.mates import labels_of
from samefirm.store.store import Store

_COMPANIES_AT_ONCE = 10_000
# A record that needs every part of the index, each of which is made on first use.
_EXAMPLE = {"name": "Example Trading", "website": "example-trading.com"}


class ServedStore(Store):
    """Calls that follow each other closely share a connection, which spares SQLite reading the schema each time.

    A connection ends with the clock's second, in all workers alike. SQLite empties its write-ahead log into the file
    only when none is open, and until then a copy of the file would lack the latest changes.
    """

    def __init__(self, store: Store) -> None:
        vars(self).update(vars(store))
        self._kept = ExitStack()
        self._connection: tuple[object, Database] | None = None  # with the second and the file that it is for
        self._followed: object = None

    def prepare(self) -> None:
        """Refuse an unfit store, and make what the first clients would otherwise wait for."""
        self._follow()
        with super()._open() as db, collector_paused():
            companies = column(db, "SELECT company FROM active GROUP BY company HAVING count(*) > 1")
            for start in range(0, len(companies), _COMPANIES_AT_ONCE):
                labels_of(db, self._current(db), companies[start : start + _COMPANIES_AT_ONCE])

    def rest(self) -> None:
        """Use a pause to catch up with a changed file. A fault is left for the next lookup to report."""
        self.close()
        if self._followed != self._file():
            with suppress(SamefirmError):
                self._follow()

    def close(self) -> None:
        self._connection = None
        self._kept.close()

    def _follow(self) -> None:
        self._followed = self._file()
        with self._open() as db:
            stored = column(db, "SELECT name FROM active CROSS JOIN sightings ON id = sighting LIMIT 1")
        self.lookup_many([_EXAMPLE, *({"name": name} for name in stored)])
        self.close()

    def _file(self) -> object:
        with suppress(OSError):
            found = self.path.stat()
            return found.st_ino, found.st_mtime_ns, found.st_size
        return None

    @contextmanager
    def _open(self, write: bool = False, create: bool = False) -> Iterator[Database]:
        now, kept, self._connection = (int(time()), self._file()), self._connection, None
        with self._kept as on_failure:
            if kept and kept[0] == now:
                db = kept[1]
                db.execute("BEGIN")
            else:
                on_failure.close()
                db = on_failure.enter_context(super()._open())
            yield db
            db.execute("ROLLBACK")
            self._connection, self._kept = (now, db), on_failure.pop_all()
