"""Draws the scores of a finished run."""

from pathlib import Path
from typing import TYPE_CHECKING

from samefirm.report.plots import plot_spread
from samefirm.results.saved import need_saved

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def plot_saved_scores(folder: Path) -> "Figure":
    saved = need_saved(folder)
    if saved.job == "dedupe":
        compared = saved.compared
    else:
        with saved.run() as run:
            scored = run.pairs("match")
        assert scored
        compared = scored
    limits = saved.model.with_threshold(saved.config.threshold).limits(saved.grain)
    return plot_spread(compared.score, limits._asdict())
