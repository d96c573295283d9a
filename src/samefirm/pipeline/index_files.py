"""Keeps the index of a long list among the stage files, so that `explain` and a later run need not make it again."""

import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from samefirm.arrays.kernels import Ints
from samefirm.arrays.threads import in_background
from samefirm.config import Config
from samefirm.match.index import Index
from samefirm.match.mapped_index import Reader, Writer
from samefirm.pipeline.stage_files import save_arrays
from samefirm.tables import atomic

_MANIFEST = "manifest"


def load_index(folder: Path, config: Config) -> tuple[Index, Ints] | None:
    """Map the index and the order of its rows. A folder that cannot be read is as good as none."""
    with suppress(Exception), (folder / _MANIFEST).open("rb") as file:  # A damaged pickle may raise anything.
        return Reader(file, folder, config).load()
    return None


@contextmanager
def saving_index(folder: Path, index: Index, order: Ints) -> Iterator[None]:
    """Save the index while a block runs. If that fails, later commands only start more slowly."""
    if not index.is_long or (folder / _MANIFEST).exists():
        yield
        return
    index.count_all()
    (writer := Writer(manifest := io.BytesIO(), folder)).dump((index, order))

    def save() -> None:
        try:
            for name, array in writer.new.items():
                save_arrays(folder / name, [array])
            with atomic(folder / _MANIFEST) as temporary:
                temporary.write_bytes(manifest.getvalue())
        except Exception:  # The results may need the room.
            for name in writer.new:
                (folder / name).unlink(missing_ok=True)

    with in_background([save]):
        yield
