"""Hands freed memory back to the system, and keeps Python's cycle collector out of the way."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa


def give_back_memory() -> None:
    """Free memory between stages.

    Allocators keep what threads have freed, though the next stage's large arrays cannot use it.
    """
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector.

    Rows from SQLite and a workbook's cells form no cycles, yet so many of them make Python search all its objects
    again and again.
    """
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
