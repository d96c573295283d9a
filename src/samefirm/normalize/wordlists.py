"""The word lists in data/.

A line is `canonical: variant, variant`, or `word, word` in a list without variants. `#` starts a comment.
"""

from functools import cache
from importlib.resources import files


@cache
def read_list(name: str) -> dict[str, str]:
    """Map each variant in data/NAME.txt to its canonical form, and that to itself. The first entry wins."""
    entries: dict[str, str] = {}
    for line in files("samefirm.normalize").joinpath(f"data/{name}.txt").read_text(encoding="utf-8").splitlines():
        canonical, _, variants = line.partition("#")[0].rpartition(":")
        for word in filter(None, map(str.strip, [canonical, *variants.split(",")])):
            entries.setdefault(word, canonical.strip() or word)
    return entries
