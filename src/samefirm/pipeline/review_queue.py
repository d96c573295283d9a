"""The review queue of `link`, and the answers that come back."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from samefirm.pipeline.assigning import Links
from samefirm.pipeline.results import in_words
from samefirm.pipeline.runs import Run
from samefirm.tables import write_table
from samefirm.tables.questions import review_table


def write_queue(path: Path, run: Run, links: Links, limit: int) -> int:
    """Returns how many pairs it holds. The likeliest come first, since they add the most matches for the time spent."""
    doubtful = links.take(np.flatnonzero(~links.is_match))
    queue = doubtful.take(np.argsort(-doubtful.score, kind="stable")[:limit])
    left, right = run.reference.full_rows(queue.reference), run.records.full_rows(queue.record)
    write_table(path, review_table(left, right, queue.score, in_words(queue.reason).cast(pa.string())))
    return len(queue.score)
