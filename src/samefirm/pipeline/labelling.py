"""Turns a file of labels into rows of a run."""

from samefirm.config import Config
from samefirm.evaluation import Truth
from samefirm.pipeline.runs import Run
from samefirm.tables import Input
from samefirm.tables.labels import read_labels


def truth_of(input: Input, run: Run, config: Config) -> Truth:
    labels = read_labels(input, config)
    pairs = labels.table
    run.reference.locate(labels.listed_references, "reference", labels.reference_place)
    reference = run.reference.locate(pairs["reference_id"], "reference", labels.place)
    record = run.records.locate(pairs["record_id"], "record", labels.place, pairs["source"])
    same = pairs["same"].to_numpy() if labels.partial else None
    return Truth.from_pairs(reference, record, same, references=len(run.reference), records=len(run.records))
