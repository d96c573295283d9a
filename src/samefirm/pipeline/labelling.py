"""Turns labels and people's decisions into rows of a run."""

from collections.abc import Sequence

import numpy as np

from samefirm.config import Config
from samefirm.errors import SamefirmError
from samefirm.evaluation import Truth
from samefirm.pipeline.assigning import Judged
from samefirm.pipeline.runs import Run
from samefirm.tables import Input
from samefirm.tables.decisions import Answer, find_judgements, read_decisions
from samefirm.tables.headers import header_key
from samefirm.tables.inputs import answer_files, open_table
from samefirm.tables.labels import read_labels


def truth_of(input: Input, run: Run, config: Config) -> Truth:
    """From a truth file, labelled pairs, an answered review queue, or a folder of results that holds answers."""
    sizes = {"references": len(run.reference), "records": len(run.records)}
    if {"pair", "decision"} <= set(map(header_key, open_table(answer_files([input])[0], config).headers)):
        judged, unfit = judged_of(read_decisions(input, config), run)
        if unfit:
            raise SamefirmError(f"{unfit[0]} Check that the files belong together, or remove that line.")
        return Truth.from_pairs(judged.reference, judged.record, judged.same, **sizes)
    labels = read_labels(input, config)
    pairs = labels.table
    run.reference.locate(labels.listed_references, "reference", labels.reference_place)
    reference = run.reference.locate(pairs["reference_id"], "reference", labels.place)
    record = run.records.locate(pairs["record_id"], "record", labels.place, pairs["source"])
    return Truth.from_pairs(reference, record, pairs["same"].to_numpy() if labels.partial else None, **sizes)


def judged_of(answers: Sequence[Answer], run: Run) -> tuple[Judged, list[str]]:
    """The answers on a reference and a record, and a sentence on each of the others."""
    answers = [_with_sources(answer, run) for answer in answers]
    parts = ((shard.part, side.table(shard)) for side in (run.reference, run.records) for shard in side.shards)
    found, references = find_judgements(answers, parts), len(run.reference)
    rows, unfit = [], list(found.unfit)
    owners: dict[int, Answer] = {}
    for (left, right, same), answer in zip(found.judgements, found.answers, strict=True):
        if not left < references <= right:
            unfit.append(f"{answer.place}: the answer is not on a reference and a record.")
        elif same and (other := owners.setdefault(right, answer)) is not answer:
            raise SamefirmError(
                f"{other.place} and {answer.place} give one record two references. Change one to different."
            )
        else:
            rows.append((left, right - references, same))
    reference, record, is_same = np.array(rows, np.int32).reshape(-1, 3).T.copy()
    return Judged(reference, record, is_same.astype(np.bool_)), unfit


def _with_sources(answer: Answer, run: Run) -> Answer:
    """An id without a source is the reference's on the left and a record's on the right: both may count from 1."""
    left, right = answer.sides
    only_source = run.records.names[0] if len(run.records.names) == 1 and not left.source else ""
    sides = (
        left._replace(source=left.source or run.reference.names[0]),
        right._replace(source=right.source or only_source),
    )
    return answer._replace(sides=sides)
