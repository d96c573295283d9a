"""Runs a whole command for the benchmarks, and measures it."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from time import perf_counter
from typing import NamedTuple


class Measured(NamedTuple):
    seconds: float
    gigabytes: float  # the peak resident memory
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.gigabytes:.2f} GB"


def python(*arguments: object) -> Measured:
    """Linux only. A new process starts at its parent's peak, so measure before this one grows."""
    start = perf_counter()
    command = [sys.executable, *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed:\n{output}")
    return Measured(perf_counter() - start, usage.ru_maxrss * 1024 / 1e9, output)


def samefirm(*arguments: object) -> Measured:
    return python("-m", "samefirm", *arguments)


def copy_of_store(store: Path, folder: Path) -> Path:
    """Copy a store, with its index if it has one."""
    if (index := Path(f"{store}-index")).exists():
        shutil.copytree(index, folder / "copy.db-index")
    copy = shutil.copyfile(store, folder / "copy.db")
    os.sync()  # The first write to the copy would otherwise wait for all of it.
    return copy
