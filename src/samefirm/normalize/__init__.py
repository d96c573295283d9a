"""Turns names, addresses and contact details into comparable words."""

from samefirm.normalize.fields import normalize
from samefirm.normalize.records import Field, Records

__all__ = ["Field", "Records", "normalize"]
