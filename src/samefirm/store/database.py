"""The SQLite file: its format, its transactions, and its errors in plain words."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from importlib.resources import files
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from samefirm.errors import SamefirmError

Database = sqlite3.Connection

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"SFRM")
EVIDENCE = ("log", "runs", "sightings", "appearances")
# Matches the values of one parameter made by `many`. Unlike a list of question marks, it has no limit.
AMONG = "IN (SELECT value FROM json_each(?))"
_CACHE_KIB = 500_000
_ROWS_AT_ONCE = 20_000


def many(values: Iterable[Any]) -> str:
    """The parameter for `AMONG`."""
    return json.dumps(list(values))


def column(db: Database, query: str, *parameters: Any) -> list[Any]:
    """The first value of each row of a query."""
    return [row[0] for row in db.execute(query, parameters)]


def table(db: Database, query: str, *parameters: Any) -> pa.Table:
    """The rows of a query without NULLs. If there are none, every column is text."""
    cursor = db.execute(query, parameters)
    names = [description[0] for description in cursor.description]
    pieces = []
    while rows := cursor.fetchmany(_ROWS_AT_ONCE):
        pieces.append(pa.table(list(map(pa.array, zip(*rows, strict=True))), names))
    if not pieces:
        return pa.schema([(name, pa.string()) for name in names]).empty_table()
    return pa.concat_tables(pieces).combine_chunks()


def numbers(db: Database, query: str, *parameters: Any) -> NDArray[np.int64]:
    """The columns of a query of integers, as the rows of an array."""
    cursor = db.execute(query, parameters)
    return np.fromiter(chain.from_iterable(cursor), np.int64).reshape(-1, len(cursor.description)).T


@contextmanager
def transaction(path: Path, wait: float, write: bool = False, create: bool = False) -> Iterator[Database]:
    """One consistent view of the store. Its changes happen together when the block succeeds, or not at all."""
    if not create and not path.exists():
        raise _no_store(path)
    try:
        if create:
            path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=wait, isolation_level=None)) as db:
            # Changes stay in this cache until the commit, and for so long readers are not locked out.
            db.execute(f"PRAGMA cache_size = -{_CACHE_KIB}")
            db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            if _is_blank(db, path):
                if not create:
                    raise _no_store(path)
                _lay_out(db)
            yield db
            db.execute("COMMIT")
    except sqlite3.DatabaseError as error:
        raise _explained(error, path, wait) from None


def _is_blank(db: Database, path: Path) -> bool:
    """True for a database with nothing in it, False for a store that we can read, and an error for all else."""
    (application,), (version,) = column(db, "PRAGMA application_id"), column(db, "PRAGMA user_version")
    if application != APPLICATION_ID:
        if path.stat().st_size:
            raise _not_a_store(path)
        return True
    if version > FORMAT:
        raise SamefirmError(f"{path} has store format {version}, and this samefirm reads {FORMAT}. Upgrade samefirm.")
    return False


def _lay_out(db: Database) -> None:
    # `executescript` would commit, and a store must appear together with its first run.
    for statement in files(__package__).joinpath("schema.sql").read_text("utf-8").split(";\n"):
        db.execute(statement)
    for name in EVIDENCE:
        for change in ("UPDATE", "DELETE"):
            db.execute(
                f"CREATE TRIGGER {name}_no_{change.lower()} BEFORE {change} ON {name} "
                f"BEGIN SELECT RAISE(ABORT, 'the table {name} is append-only'); END"
            )
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute(f"PRAGMA user_version = {FORMAT}")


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
