"""The decorators that hand a function to Numba, and the choice of where its machine code is cached."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from tempfile import gettempdir
from threading import Lock
from typing import Any, TypeVar, cast

from numba import config, njit
from numba.extending import overload

from samefirm.arrays.kernel_versions import version_of

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts, with which they take 1.8 times as long.
# Numba describes `_nrt` under `numba.extending.register_jitable`.
# A call hands over seven values for each array in a named tuple, so inlining every call saves up to half of the time.
_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False, "forceinline": True}
_ONE_THREAD = Lock()
uncached: set[str] = set()  # the kernels for which no folder could be written


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls. It releases the GIL and is cached on disk."""

    compiled = None

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        nonlocal compiled
        if compiled is None:
            with _ONE_THREAD:
                compiled = dispatcher_of(function)
        return compiled(*arguments, **named)

    return cast(Function, _implemented_by(call, function))


def inner(function: Function) -> Function:
    """Compile a function that only kernels call."""
    return _implemented_by(function, function)


def view(function: Function) -> Function:
    """Compile a function that returns a slice to a kernel. Without reference counts, only an inlined one may."""
    return cast(Function, njit(inline="always")(function))


def _implemented_by(called: Function, function: Callable[..., Any]) -> Function:
    overload(called, jit_options=_OPTIONS, strict=False)(lambda *_arguments, **_named: function)
    return called


@cache
def dispatcher_of(function: Callable[..., Any]) -> Any:
    """Return Numba's object for a kernel. It is made at the first call, once all that the kernel calls is defined."""
    # Numba's cache misses a change in any file but the kernel's own, so the cache's name carries a version.
    function.__qualname__ += "_" + version_of(function, _OPTIONS)
    compile_with = njit(nogil=True, cache=True, **_OPTIONS)
    with suppress(RuntimeError):  # Neither the installation nor the home folder is writable.
        return compile_with(function)
    if folder := _private_folder():
        usual, config.CACHE_DIR = config.CACHE_DIR, str(folder)
        try:
            with suppress(RuntimeError):
                return compile_with(function)
        finally:
            config.CACHE_DIR = usual
    uncached.add(function.__qualname__)
    return njit(nogil=True, **_OPTIONS)(function)


def _private_folder() -> Path | None:
    """Return a temporary folder that only this user can enter. The cache holds code, so no other will do."""
    if os.name == "posix":
        with suppress(OSError):
            folder = Path(gettempdir(), f"samefirm-kernels-{os.getuid()}")
            folder.mkdir(mode=0o700, exist_ok=True)
            found = folder.lstat()
            if stat.S_ISDIR(found.st_mode) and found.st_uid == os.getuid() and not found.st_mode & 0o077:
                return folder
    return None
