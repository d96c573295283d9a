"""The run report: describe it as a list of sections, and `write_report` makes one self-contained page of them."""

from samefirm.pipeline.report.page import write_evaluation, write_report
from samefirm.pipeline.report.plots import plot_curves
from samefirm.pipeline.report.sections import (
    Bars,
    Curves,
    Example,
    Examples,
    Figures,
    Funnel,
    Histogram,
    Notes,
    Section,
    Table,
    stage_times,
    threshold_curves,
)

__all__ = [
    "Bars",
    "Curves",
    "Example",
    "Examples",
    "Figures",
    "Funnel",
    "Histogram",
    "Notes",
    "Section",
    "Table",
    "plot_curves",
    "stage_times",
    "threshold_curves",
    "write_evaluation",
    "write_report",
]
