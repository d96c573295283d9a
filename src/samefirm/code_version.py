"""A digest of the code that made something, so that what is cached is made again when that code changes."""

import hashlib
import re
from functools import cache
from importlib import import_module
from pathlib import Path

_STRING = "|".join(rf"{quote}(?:\\.|[^\\])*?{quote}" for quote in ('"""', "'''", '"', "'"))
_REMARKS = {
    # A docstring opens a file or a block.
    ".py": re.compile(rf'(?:\A|(?<=:\n)) *""".*?"""|(?P<kept>{_STRING})|#[^\n]*', re.DOTALL),
    ".txt": re.compile(r"^#(?P<kept>).*", re.MULTILINE),
}


@cache
def code_version(*packages: str, without: str = "", remarks: bool = True) -> str:
    """Return a digest of these packages' code and word lists, but for a file named `without`.

    Leaving out their `remarks` takes time, which is well spent where a new version means much work.
    """
    digest = hashlib.sha256()
    for package in packages:
        for path in sorted(Path(import_module(f"samefirm.{package}").__path__[0]).rglob("*")):
            if path.suffix in _REMARKS and path.name != without:
                text = path.read_bytes()
                digest.update(text if remarks else without_remarks(text.decode(), path.suffix).encode())
    return digest.hexdigest()[:12]


def without_remarks(text: str, suffix: str) -> str:
    """Drop a file's comments, docstrings and blank lines. Python's own parser would slow every command's start."""
    lines = _REMARKS[suffix].sub(lambda found: found["kept"] or "", text).split("\n")
    return "\n".join(filter(None, map(str.rstrip, lines)))
