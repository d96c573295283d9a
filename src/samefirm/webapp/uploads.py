"""Keeps dropped files, under names that are safe in any folder, command and message."""

import re
import shutil
import unicodedata
from collections.abc import Collection
from itertools import count
from pathlib import Path
from textwrap import wrap
from typing import IO

from samefirm.errors import SamefirmError
from samefirm.tables import parquet, workbooks
from samefirm.tables.files import COMPRESSIONS, atomic
from samefirm.webapp.jobs import CHOICES, LOG, RESULTS, AppJob, Upload

MOST_BYTES, MOST_FILES = 1_000_000_000, 20  # of one file, and of one job
ENDINGS = (".csv", ".tsv", ".txt", *workbooks.ENDINGS, *parquet.ENDINGS, ".jsonl", ".ndjson", ".json", ".zip")
_LONGEST_NAME = 40
_WINDOWS_DEVICES = ("con", "prn", "aux", "nul", *(f"{kind}{n}" for kind in ("com", "lpt") for n in range(10)))


def plain_name(text: str, taken: Collection[str] = ()) -> str:
    """Make a short name of letters, digits and dashes, which differs in more than case from those taken.

    >>> plain_name("../Vendors (März).v2"), plain_name("?"), plain_name("ERP", ["erp"]), plain_name("nul")
    ('Vendors-März-v2', 'list', 'ERP-2', 'nul-2')
    """
    kept = (
        letter if unicodedata.category(letter)[0] in "LMN" else " " for letter in unicodedata.normalize("NFKC", text)
    )
    name = next(iter(wrap(" ".join("".join(kept).split()), _LONGEST_NAME)), "list").replace(" ", "-")
    used = {other.casefold() for other in (*taken, *_WINDOWS_DEVICES)}
    return next(own for own in (f"{name}-{n}" if n > 1 else name for n in count(1)) if own.casefold() not in used)


def stem_of(file: str) -> str:
    return file.partition(".")[0]


def keep_upload(job: AppJob, folder: Path, given: str, content: IO[bytes]) -> Upload:
    """Write a dropped file to the job's folder."""
    if len(job.uploads) >= MOST_FILES:
        raise SamefirmError(f"A job takes up to {MOST_FILES} files, so {given} was left out.")
    endings, packings = ("|".join(map(re.escape, own)) for own in (ENDINGS, (*COMPRESSIONS, ".zip")))
    if not (ending := re.search(rf"(?ai)({endings})({packings})?\Z", given)):
        raise SamefirmError(f"{given} is no kind of file that samefirm reads. Save it as .xlsx or .csv, and drop that.")
    taken = map(stem_of, (CHOICES, LOG, RESULTS, *(upload.file for upload in job.uploads)))
    file = plain_name(given[: ending.start()], list(taken)) + ending[0].lower()
    with atomic(folder / file) as temporary, temporary.open("wb") as out:
        shutil.copyfileobj(content, out)
    return Upload(file=file, given=given[-200:])
