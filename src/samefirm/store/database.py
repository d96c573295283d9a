"""The SQLite file: its format, its transactions, and its errors in plain words."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from importlib.resources import files
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from samefirm.errors import SamefirmError
from samefirm.tables.databases.sqlite_files import STORE_APPLICATION_ID, sqlite_uri

Database = sqlite3.Connection
Longs = NDArray[np.int64]

FORMAT = 3
EVIDENCE = ("entries", "reasons", "runs", "appearances", "rows", "sightings", "erased", "changes")
# Matches the values of one parameter made by `many`. Unlike a list of question marks, it has no limit.
AMONG = "IN (SELECT value FROM json_each(?))"
_LEAST_SQLITE = (3, 35)  # for DROP COLUMN
_CACHE_KIB = 500_000
_READERS_CACHE_KIB = 32_000  # A reader changes no page, and the system caches the file too.
_ROWS_IN_STATEMENT = 200


class NotFound(SamefirmError):
    """The store has no such company, row, run or log entry."""


def many(values: Iterable[Any]) -> str:
    """Encode values as the parameter for `AMONG`."""
    return json.dumps(values.tolist() if isinstance(values, np.ndarray) else list(values))


def column(db: Database, query: str, *parameters: Any) -> list[Any]:
    """Return the first value of each row of a query."""
    return [row[0] for row in db.execute(query, parameters)]


def columns(db: Database, query: str, *parameters: Any) -> list[Sequence[Any]]:
    cursor = db.execute(query, parameters)
    return list(zip(*cursor.fetchall(), strict=True)) or [()] * len(cursor.description)


def numbers(db: Database, query: str, *parameters: Any) -> Longs:
    """Return the columns of a query of integers, as the rows of an array."""
    cursor = db.execute(query, parameters)
    return np.fromiter(chain.from_iterable(cursor), np.int64).reshape(-1, len(cursor.description)).T


def integers(db: Database, fields: Sequence[str], rows: str, *parameters: Any) -> Longs:
    """Return some fields of many rows, in no set order. Each leaves SQLite as one text, which is quick."""
    query = f"SELECT {', '.join(f'group_concat({field})' for field in fields)} FROM {rows}"
    texts = filter(None, db.execute(query, parameters).fetchone())
    return np.fromstring(",".join(texts), np.int64, sep=",").reshape(len(fields), -1)


def remembered(db: Database, name: str) -> str | None:
    """Return a choice that an earlier command made for the whole store."""
    return next(iter(column(db, "SELECT value FROM meta WHERE name = ?", name)), None)


def remember(db: Database, name: str, value: str) -> None:
    db.execute("REPLACE INTO meta VALUES (?, ?)", (name, value))


def insert(db: Database, into: str, *values: Iterable[Any]) -> None:
    """Add rows to a table, given as its columns. `itertools.repeat` serves for a column with one value."""
    lists = (own.tolist() if hasattr(own, "tolist") else own for own in values)
    db.executemany(f"INSERT INTO {into} VALUES ({', '.join('?' * len(values))})", zip(*lists, strict=False))


def for_rows(db: Database, statement: str, rows: Iterable[Sequence[Any]]) -> None:
    """Run a statement in which {} stands for a list of rows.

    This pays for a table with triggers or partial indexes, whose conditions SQLite sets up again for each statement.
    """
    rows = iter(rows)
    while some := list(islice(rows, _ROWS_IN_STATEMENT)):
        marks = ", ".join([f"({', '.join('?' * len(some[0]))})"] * len(some))
        db.execute(statement.format(marks), list(chain.from_iterable(some)))


@contextmanager
def transaction(
    path: Path, wait: float, upgrade: Callable[[Database, int], None], write: bool = False, create: bool = False
) -> Iterator[Database]:
    """Open one consistent view of the store. Its changes happen together when the block succeeds, or not at all."""
    if not create and not path.exists():
        raise _no_store(path)
    with _connection(path, wait, create) as db:
        db.execute(f"PRAGMA cache_size = -{_CACHE_KIB if write else _READERS_CACHE_KIB}")
        db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        found = _format_of(db, path)
        if not found and not create:
            raise _no_store(path)
        if not found:
            lay_out(db)
        elif found < FORMAT:
            db.execute("ROLLBACK")
            db.execute("BEGIN IMMEDIATE")
            if (found := _format_of(db, path)) < FORMAT:  # Another command may have been quicker.
                upgrade(db, found)
            _commit(db)
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield db
        if write and db.in_transaction:
            _commit(db)


def files_of_store(path: Path) -> list[Path]:
    """Return the store's file and those that SQLite may keep beside it. It gives new ones the rights of the first."""
    return [Path(f"{path.resolve()}{end}") for end in ("", "-journal", "-wal", "-shm")]


def replies_beside(path: Path) -> Path:
    """Return the file in which `assist` keeps the replies that were paid for."""
    return Path(f"{path.resolve()}-assistant.jsonl")


def _commit(db: Database) -> None:
    db.execute("COMMIT")
    # With a write-ahead log no writer blocks a reader. A new store gets it only now, so that a failed first run leaves
    # an empty file. If the file is busy, the next commit tries again.
    with suppress(sqlite3.OperationalError):
        db.execute("PRAGMA journal_mode = WAL")


def compact(path: Path, wait: float) -> None:
    """Write the file afresh and empty its write-ahead log, so that neither holds a byte of anything deleted."""
    with _connection(path, wait) as db:
        try:
            db.execute("VACUUM")
            busy = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        except sqlite3.OperationalError:
            busy = True
    if busy:
        raise SamefirmError(
            f"The change is made, but {path} could not be written afresh, so old bytes may remain in it. "
            f"Let other commands end, see that the disk has room, and run: samefirm store rebuild {path}"
        )


@contextmanager
def _connection(path: Path, wait: float, create: bool = False) -> Iterator[Database]:
    if sqlite3.sqlite_version_info < _LEAST_SQLITE:
        raise SamefirmError(
            f"A store needs SQLite {'.'.join(map(str, _LEAST_SQLITE))} or later, and this Python has "
            f"{sqlite3.sqlite_version}. Use a Python with a newer one, such as python.org's."
        )
    if create:
        path.parent.mkdir(parents=True, exist_ok=True)
    # In a folder that cannot be written, SQLite could not make the files through which readers see writers.
    frozen = not os.access(path.parent, os.W_OK) and not any(
        Path(f"{path}-{end}").exists() for end in ("wal", "journal")
    )
    address = sqlite_uri(path.absolute()) + "?immutable=1" * frozen
    try:
        with closing(sqlite3.connect(address, timeout=wait, isolation_level=None, uri=True)) as db:
            yield db
    except sqlite3.DatabaseError as error:
        raise _explained(error, path, wait) from None


def _format_of(db: Database, path: Path) -> int:
    """Return the store's format, or 0 for an empty file. Raise an error for anything but a store that we can read."""
    (application,), (version,) = column(db, "PRAGMA application_id"), column(db, "PRAGMA user_version")
    if application != STORE_APPLICATION_ID and path.stat().st_size:
        raise _not_a_store(path)
    if version > FORMAT:
        raise SamefirmError(f"{path} has store format {version}, and this samefirm reads {FORMAT}. Upgrade samefirm.")
    return version


def lay_out(db: Database) -> None:
    # `executescript` would commit, and a store must appear together with its first run.
    for statement in files(__package__).joinpath("schema.sql").read_text("utf-8").split(";\n"):
        db.execute(statement)
    for name in EVIDENCE:
        _forbid(db, name, "UPDATE")
        _forbid(db, name, "DELETE")
    db.execute(f"PRAGMA application_id = {STORE_APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT}")


def _forbid(db: Database, name: str, change: str) -> None:
    db.execute(
        f"CREATE TRIGGER {name}_no_{change.lower()} BEFORE {change} ON {name} "
        f"BEGIN SELECT RAISE(ABORT, 'the table {name} is append-only'); END"
    )


def overwrite(db: Database, name: str, assignments: str, parameters: Iterable[Sequence[Any]]) -> None:
    """Change rows of an evidence table, as only an erasure or a migration may. A row's last parameter is its id."""
    db.execute(f"DROP TRIGGER {name}_no_update")
    db.executemany(f"UPDATE {name} SET {assignments} WHERE rowid = ?", parameters)
    _forbid(db, name, "UPDATE")


def _explained(error: sqlite3.DatabaseError, path: Path, wait: float) -> Exception:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_BUSY:
            return SamefirmError(
                f"{path} is still in use by another command after {wait:g} s. "
                "Nothing was changed. Try again when that one is done."
            )
        case sqlite3.SQLITE_NOTADB:
            return _not_a_store(path)
        case sqlite3.SQLITE_CORRUPT:
            return SamefirmError(f"{path} is damaged ({error}). Restore it from a copy.")
        case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR | sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN:
            return SamefirmError(
                f"Cannot use {path}: {error}. Nothing was changed. "
                "Check that it is a file you may write, and that the disk has room."
            )
    return error


def _no_store(path: Path) -> SamefirmError:
    return SamefirmError(f"There is no store at {path}. Start one with: samefirm store ingest {path} FILE")


def _not_a_store(path: Path) -> SamefirmError:
    return SamefirmError(f"{path} is not a samefirm store, and was left as it is. Give a store, or a new file name.")
