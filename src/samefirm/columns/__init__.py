"""Turns names, addresses and contact details into comparable words."""

from samefirm.columns.clues.bank import masked
from samefirm.columns.field_words import Field
from samefirm.columns.fields import identifying_clues, normalize, plain_names
from samefirm.columns.names import has_status
from samefirm.columns.records import Records
from samefirm.columns.registrations import have_check_digits

__all__ = [
    "Field",
    "Records",
    "has_status",
    "have_check_digits",
    "identifying_clues",
    "masked",
    "normalize",
    "plain_names",
]
