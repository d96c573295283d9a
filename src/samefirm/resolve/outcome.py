"""What `resolve` is told, and what it finds. Rows are positions in the records that it was given."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from samefirm.kernels import Flags, Floats, Ints


class Rule(IntEnum):
    """The rungs of the ladder, strictest first."""

    DECISION = 0
    WRITTEN = 1
    REGISTRATION = 2
    DOMAIN = 3
    SITE = 4
    NAME_REGION = 5
    NAME = 6
    NEW = 7

    @property
    def label(self) -> str:
        """As the crosswalk writes it."""
        return self.name.lower()


class Known(NamedTuple):
    """The clusters of the first rows, as any integer labels. They are never split."""

    site: Ints
    company: Ints


class Merges(NamedTuple):
    """The pairs of rows that gave the evidence, in the order in which they were used.

    Each joins two companies, two sites, or both. `same_site` pairs alone connect the sites; all connect the companies.
    """

    left: Ints
    right: Ints
    rule: NDArray[np.int8]
    score: Floats
    same_site: Flags


class Doubts(NamedTuple):
    """Questions for a person, likeliest first: one pair of rows for each doubtful pair of companies."""

    left: Ints
    right: Ints
    score: Floats
    reason: pa.StringArray

    def take(self, rows: NDArray[np.intp]) -> "Doubts":
        return Doubts._make(column.take(rows) for column in self)


class Scored(NamedTuple):
    left: Ints
    right: Ints
    score: Floats


@dataclass(frozen=True)
class Resolution:
    site: Ints  # for each row, a row that stands for its site
    company: Ints  # and one for its company
    rule: NDArray[np.int8]  # the Rule that brought the row into its company; NEW for its first row, and for known rows
    score: Floats  # the matcher's for that merge, and 1 for the other rules
    merges: Merges  # each holds a new row, unless a judgement made it
    doubts: Doubts  # each holds a new row
    compared: Scored  # every pair that the matcher or a rung looked at, merged or not
    overruled: list[int]  # positions of the `same` judgements that contradict a `different` one or a written rule
    notes: list[str]  # what the user should know, such as written rules that fit no row
