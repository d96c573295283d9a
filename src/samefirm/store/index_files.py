"""Keeps a large store's index in a folder beside it, from which a command maps just the pages that it reads.

Each large array is a NumPy file, and stays for as long as later indexes share it. The manifest says how they fit
together. It is replaced last and in one step, and a folder that cannot be read is as good as none.
"""

import io
import os
import pickle
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from pathlib import Path
from threading import Lock
from typing import IO, Any
from weakref import WeakValueDictionary

import numpy as np
import pyarrow as pa

from samefirm.arrays.threads import in_threads
from samefirm.code_version import code_version
from samefirm.columns.words import as_bytes, as_strings
from samefirm.config import Config
from samefirm.errors import SamefirmError
from samefirm.progress import Progress
from samefirm.store.database import Database
from samefirm.store.indexed_rows import IndexedRows
from samefirm.workspace.privacy import Privacy

LEAST_ROWS = 100_000  # A smaller store is indexed about as quickly as a command starts.
_LEAST_MAPPED = 2**16  # bytes of an array
_WRITERS = 4  # threads, which mostly wait for the disk
_PACKAGES = ("arrays", "columns", "judge", "match")
_MODULES = (*(f"samefirm.{package}." for package in _PACKAGES), IndexedRows.__module__)
_arrays: WeakValueDictionary[str, np.ndarray] = WeakValueDictionary()  # that have a file, by its name


def load(db: Database, config: Config) -> IndexedRows | None:
    folder = _folder(db)
    if folder.is_dir():
        with suppress(Exception), _manifest(folder).open("rb") as file:  # A damaged pickle may raise anything.
            return _Reader(file, folder, config).load()
    return None


def save(db: Database, indexed: IndexedRows) -> None:
    """Save the index while the store is locked for writing. If that fails, later commands only start more slowly."""
    folder, privacy = _folder(db), Privacy.of([_file(db)])
    indexed.index.complete()
    try:
        folder.mkdir(exist_ok=True)
        privacy.apply(folder)
        with _durable(draft := folder / "draft") as file:
            (writer := _Writer(file, folder)).dump(indexed)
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
    return folder / f"manifest-{code_version(*_PACKAGES, 'store')}"


@contextmanager
def _durable(path: Path) -> Iterator[IO[bytes]]:
    with path.open("wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def _write(path: Path, array: np.ndarray) -> None:
    with _durable(path) as file:
        np.save(file, array)


class _Writer(pickle.Pickler):
    def __init__(self, file: IO[bytes], folder: Path) -> None:
        super().__init__(file)
        self._kept = list(_arrays.items())  # While an array lives, no other has its id.
        self._saved = {id(array): name for name, array in self._kept if (folder / name).exists()}
        self.names: dict[int, str] = {}  # of the files that this index needs
        self.new: dict[str, np.ndarray] = {}  # the arrays that have none yet

    def reducer_override(self, thing: Any) -> Any:
        """Some versions of Python would save the member of an enum as a call of a function."""
        return (type(thing), (thing.value,)) if isinstance(thing, Enum) else NotImplemented

    def persistent_id(self, thing: Any) -> tuple[str, Any] | None:
        if isinstance(thing, Config | type(Lock())):
            return "config" if isinstance(thing, Config) else "lock", None
        if isinstance(thing, pa.Array):
            return "strings", as_bytes(thing)
        if not isinstance(thing, np.ndarray | np.generic):
            return None
        if thing.nbytes < _LEAST_MAPPED:
            np.save(content := io.BytesIO(), thing)
            return "bytes", content.getvalue()
        if id(thing) not in self._saved:
            self._saved[id(thing)] = name = f"{os.urandom(8).hex()}.npy"
            self.new[name] = _arrays[name] = np.asarray(thing)
        return "file", self.names.setdefault(id(thing), self._saved[id(thing)])


class _Reader(pickle.Unpickler):
    """It calls no function, and makes only the classes that an index is made of."""

    def __init__(self, file: IO[bytes], folder: Path, config: Config) -> None:
        super().__init__(file)
        self._folder, self._config = folder, config

    def find_class(self, module: str, name: str) -> type:
        found = getattr(sys.modules.get(module), name, None)
        if not (isinstance(found, type) and found.__module__.startswith(_MODULES)):
            raise pickle.UnpicklingError(name)
        return found

    def persistent_load(self, id: tuple[str, Any]) -> Any:
        match id:
            case "strings", text:
                return as_strings(text)
            case "bytes", content:
                array = np.load(io.BytesIO(content))
                return array if array.ndim else array[()]
            case "file", name:
                # The pages are private, since Numba would compile each kernel again for memory that is read-only.
                return _arrays.setdefault(name, np.asarray(np.load(self._folder / Path(name).name, mmap_mode="c")))
        return self._config if id[0] == "config" else Lock()
