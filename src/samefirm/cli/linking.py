"""The commands of the main job."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import samefirm
from samefirm.cli.options import (
    ColumnOption,
    ConfigOption,
    DecisionsOption,
    EncodingOption,
    ModelOption,
    OutOption,
    SchedulerOption,
    SheetOption,
    ThreadsOption,
    settings,
)

Reference = Annotated[Path, Argument(metavar="REFERENCE", help="A list without duplicates.")]
Records = Annotated[list[Path], Argument(metavar="RECORDS...", help="The lists to link to it.")]


def demo(folder: Annotated[Path, Argument(metavar="[DIR]", help="Where to put it all.")] = Path("demo")) -> None:
    """Make a small synthetic data set, then train, link and evaluate."""
    print(samefirm.demo(folder))


def link(
    reference: Reference,
    records: Records,
    out: OutOption,
    model: ModelOption = None,
    until: Annotated[str, Option(metavar="STAGE", help="Stop after normalize, block, prune or match.")] = "assign",
    decisions: DecisionsOption = None,
    one_per_source: Annotated[
        bool, Option("--one-per-source", help="Give a reference at most one record of each list.")
    ] = False,
    parquet: Annotated[bool, Option("--parquet", help="Write Parquet instead of CSV.")] = False,
    wide: Annotated[bool, Option("--wide", help="Put both sides' columns next to each link.")] = False,
    config: ConfigOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    threads: ThreadsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Find, for each record, the one reference that it belongs to."""
    chosen = settings(config, column, encoding, sheet, threads, scheduler)
    output = {"one_per_source": one_per_source, "parquet": parquet, "wide": wide}
    print(
        samefirm.link(reference, records, out, model=model, until=until, decisions=decisions, config=chosen, **output)
    )


def train(
    reference: Reference,
    records: Records,
    truth: Annotated[Path, Option(metavar="PATH", help="True or labelled pairs, or answers as for --decisions.")],
    out: Annotated[Path, Option(metavar="MODEL", help="The folder for the model.")],
    config: ConfigOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    threads: ThreadsOption = None,
    scheduler: SchedulerOption = None,
) -> None:
    """Learn a model from labelled pairs."""
    chosen = settings(config, column, encoding, sheet, threads, scheduler)
    print(samefirm.train(reference, records, truth, out, config=chosen))


def tune(
    model: Annotated[Path, Argument(metavar="MODEL", help="A folder that `train` made.")],
    pruning_recall: Annotated[
        float | None, Option(metavar="R", help="Set the share of true pairs that pruning keeps, such as 0.995.")
    ] = None,
) -> None:
    """Show or set the trade between pruning recall, candidates and macro F0.5."""
    print(samefirm.tune(model, pruning_recall))


def explain(
    folder: Annotated[Path, Argument(metavar="DIR", help="The results of `link`.")],
    reference_id: Annotated[str, Argument(metavar="REFERENCE_ID")],
    record_id: Annotated[str, Argument(metavar="RECORD_ID")],
    source: Annotated[str | None, Option(metavar="NAME", help="The record's list, if several have its id.")] = None,
) -> None:
    """Show why a pair did or did not match."""
    print(samefirm.explain(folder, reference_id, record_id, source))
