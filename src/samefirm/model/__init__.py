"""The trained pruner and matcher: their files, and fast evaluation of their trees."""

from samefirm.model.folder import Model, load_model, save_model
from samefirm.model.forest import Forest

__all__ = ["Forest", "Model", "load_model", "save_model"]
