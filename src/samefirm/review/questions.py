"""What the page asks, and what it needs from a queue."""

from collections.abc import Collection
from typing import NamedTuple, Protocol

SAME_COMPANY = "Are these the same company?"
SAME_SITE = "Are these the same business at the same place?"


class Record(NamedTuple):
    source: str
    id: str
    cells: dict[str, str]
    """Its columns. The page puts cells of the same name side by side."""
    company: str = ""
    """The id of its company, if the page can show one."""


class Question(NamedTuple):
    pair: str
    left: Record
    right: Record
    score: str
    reason: str


class Queue(Protocol):
    title: str
    asks: str
    advice: str
    """Where the answers are, and what to do next."""

    def __len__(self) -> int:
        """The number of questions without an answer."""

    def first(self, passing_over: Collection[str]) -> Question | None:
        """The first open question that is not one of these pairs."""

    def answer(self, pair: str, same: bool) -> None:
        """Save an answer before returning."""

    def undo(self, pair: str) -> None:
        """Take back an answer given through this object."""


class Listing(NamedTuple):
    """A titled table of text."""

    title: str
    header: list[str]
    rows: list[list[str]]


class Companies(Protocol):
    def search(self, text: str) -> Listing:
        """The companies that fit, each with its id in the last column."""

    def evidence(self, company_id: str) -> list[Listing]:
        """All that is known of a company."""
