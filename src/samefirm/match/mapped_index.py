"""Writes an index so that a later command maps just the pages that it reads.

Each large array is a NumPy file, and a manifest says how they fit together.
"""

import io
import os
import pickle
import sys
from enum import Enum
from pathlib import Path
from threading import Lock
from typing import IO, Any
from weakref import WeakValueDictionary

import numpy as np
import pyarrow as pa

from samefirm.columns.words import as_bytes, as_strings
from samefirm.config import Config

PACKAGES = ("arrays", "columns", "judge", "match")  # whose code an index depends on
_LEAST_MAPPED = 2**16  # bytes of an array
_arrays: WeakValueDictionary[str, np.ndarray] = WeakValueDictionary()  # that have a file, by its name


class Writer(pickle.Pickler):
    """It leaves the large arrays out. The caller saves the `new` ones in the folder, each under its name."""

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


class Reader(pickle.Unpickler):
    """It calls no function, and makes only the classes that an index is made of, and those of `more` modules."""

    def __init__(self, file: IO[bytes], folder: Path, config: Config, *more: str) -> None:
        super().__init__(file)
        self._folder, self._config = folder, config
        self._modules = (*(f"samefirm.{package}." for package in PACKAGES), *more)

    def find_class(self, module: str, name: str) -> type:
        found = getattr(sys.modules.get(module), name, None)
        if not (isinstance(found, type) and found.__module__.startswith(self._modules)):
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
