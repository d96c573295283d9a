"""Find which records describe the same business."""

from importlib import import_module
from typing import TYPE_CHECKING

from samefirm.errors import SamefirmError

__version__ = "0.3.0"

# Imported on first use, so that `samefirm --help` does not wait for Arrow and Numba.
_HOMES = {
    "Store": "store",
    "app": "webapp",
    "assist": "assistant",
    "audit": "api.audit",
    "dedupe": "api.dedupe",
    "demo": "api.demo",
    "evaluate": "api.evaluate",
    "explain": "api.explain",
    "link": "api.link",
    "normalize": "api.score",
    "plot_scores": "report.plots",
    "rerun": "api.rerun",
    "review": "page",
    "score": "api.score",
    "serve": "service",
    "take_back": "assistant",
    "train": "api.train",
    "tune": "api.train",
}
__all__ = [
    "SamefirmError",
    "Store",
    "app",
    "assist",
    "audit",
    "dedupe",
    "demo",
    "evaluate",
    "explain",
    "link",
    "normalize",
    "plot_scores",
    "rerun",
    "review",
    "score",
    "serve",
    "take_back",
    "train",
    "tune",
]

if TYPE_CHECKING:
    from samefirm.api.audit import audit
    from samefirm.api.dedupe import dedupe
    from samefirm.api.demo import demo
    from samefirm.api.evaluate import evaluate
    from samefirm.api.explain import explain
    from samefirm.api.link import link
    from samefirm.api.rerun import rerun
    from samefirm.api.score import normalize, score
    from samefirm.api.train import train, tune
    from samefirm.assistant import assist, take_back
    from samefirm.page import review
    from samefirm.report.plots import plot_scores
    from samefirm.service import serve
    from samefirm.store import Store
    from samefirm.webapp import app
else:  # A type checker that saw this would let any misspelt name pass.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'samefirm' has no attribute {name!r}")
        return getattr(import_module(f"samefirm.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
