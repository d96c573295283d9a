"""Reads a folder of labelled sets. Each is a folder with `left.csv`, `right.csv`, and `matches.csv` or `pairs.csv`."""

from pathlib import Path


def two_table_sets(folder: Path) -> dict[str, tuple[Path, Path, Path]]:
    """By name: the reference, the records and the labels."""
    return {
        left.parent.name: (left, left.with_name("right.csv"), next(filter(Path.exists, _labels(left.parent))))
        for left in sorted(folder.glob("*/left.csv"))
    }


def _labels(folder: Path) -> list[Path]:
    return [folder / "matches.csv", folder / "pairs.csv"]
