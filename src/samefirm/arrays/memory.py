"""Hands freed memory back to the system, and keeps Python's cycle collector out of the way."""

import ctypes
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa

_TRIM_THRESHOLD, _MMAP_THRESHOLD = -1, -3  # the options of glibc's `mallopt`
_LARGE, _GLIBC_MOST = 4 * 2**20, 32 * 2**20  # bytes


def give_back_memory() -> None:
    """Free memory between stages.

    Allocators keep what threads have freed, though the next stage's large arrays cannot use it.
    """
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


@contextmanager
def freeing_large_arrays() -> Iterator[None]:
    """Have each large array go back to the system as soon as it is freed.

    Left to itself, glibc soon serves arrays of up to 32 MB from its heap, and their holes add a sixth to the peak.
    """
    mallopt = getattr(ctypes.CDLL(None), "mallopt", None) if sys.platform == "linux" else None

    def map_from(size: int) -> None:
        if mallopt:
            mallopt(_MMAP_THRESHOLD, size)
            mallopt(_TRIM_THRESHOLD, 4 * size)

    map_from(_LARGE)
    try:
        yield
    finally:
        map_from(_GLIBC_MOST)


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
