"""Keeps a large store's index in a folder beside it, from which a command maps just the pages that it reads.

An array's file stays for as long as later indexes share it. The manifest is replaced last and in one step, and a folder
that cannot be read is as good as none.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import numpy as np

from samefirm.arrays.threads import in_threads
from samefirm.code_version import code_version
from samefirm.config import Config
from samefirm.errors import SamefirmError
from samefirm.match.mapped_index import PACKAGES, Reader, Writer
from samefirm.progress import Progress
from samefirm.store.database import Database
from samefirm.store.indexed_rows import IndexedRows
from samefirm.workspace.privacy import Privacy

LEAST_ROWS = 100_000  # A smaller store is indexed about as quickly as a command starts.
_WRITERS = 4  # threads, which mostly wait for the disk


def load(db: Database, config: Config) -> IndexedRows | None:
    folder = _folder(db)
    if folder.is_dir():
        with suppress(Exception), _manifest(folder).open("rb") as file:  # A damaged pickle may raise anything.
            return Reader(file, folder, config, IndexedRows.__module__).load()
    return None


def save(db: Database, indexed: IndexedRows) -> None:
    """Save the index while the store is locked for writing. If that fails, later commands only start more slowly."""
    folder, privacy = _folder(db), Privacy.of([_file(db)])
    indexed.index.complete()
    try:
        folder.mkdir(exist_ok=True)
        privacy.apply(folder)
        with _durable(draft := folder / "draft") as file:
            (writer := Writer(file, folder)).dump(indexed)
        list(in_threads(lambda name: _write(folder / name, writer.new[name]), writer.new, _WRITERS))
        draft.replace(manifest := _manifest(folder))
        for path in folder.iterdir():
            privacy.apply(path)
            if path != manifest and path.name not in writer.names.values():
                with suppress(PermissionError):  # Windows keeps a file that is mapped.
                    path.unlink()
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        Progress().note(f"The index could not be kept in {folder} ({error.strerror}), so each command builds it anew.")


def remove(db: Database) -> None:
    shutil.rmtree(folder := _folder(db), ignore_errors=True)
    if folder.exists():
        raise SamefirmError(
            f"{folder} holds the store's words, and cannot be removed. Nothing was changed. "
            "Stop the programs that use the store, or remove the folder yourself, and try again."
        )


def _file(db: Database) -> Path:
    return Path(db.execute("PRAGMA database_list").fetchone()[2])


def _folder(db: Database) -> Path:
    return Path(f"{_file(db).resolve()}-index")


def _manifest(folder: Path) -> Path:
    """Only the code that wrote an index reads it."""
    return folder / f"manifest-{code_version(*PACKAGES, 'store')}"


@contextmanager
def _durable(path: Path) -> Iterator[IO[bytes]]:
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _write(path: Path, array: np.ndarray) -> None:
    with _durable(path) as file:
        np.save(file, array)
