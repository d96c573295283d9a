"""What the page needs from the thing under review: a results folder or a store."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from samefirm.answers.accounts import masked, shown_headers
from samefirm.answers.corrections import Correction
from samefirm.config import ROLES, Grain
from samefirm.errors import SamefirmError
from samefirm.evaluation.audits import Plan
from samefirm.page.overview import Overview

Order = Literal["weakest", "largest"]
MOST_CANDIDATES, MOST_MEMBERS = 9, 4


class OutOfDate(SamefirmError):
    """What the page showed is no longer so. Unlike other refusals, this one stands if it is tried again."""

    def __init__(self) -> None:
        super().__init__("That has changed since this page showed it, perhaps in another tab, so nothing was saved.")


class Unconfirmed(SamefirmError):
    """A request needs the person's consent. `consent` is the text of the button that gives it."""

    def __init__(self, message: str, consent: str) -> None:
        super().__init__(message)
        self.consent = consent


@dataclass(frozen=True)
class Undo:
    """An undo names what to take back. The page hands it in again as it is."""

    back: tuple[tuple[str, str, bool | None], ...] = ()  # each pair's key, its state now, and its answer before
    batch: str = ""  # of a folder's correction or rename
    entry: int = 0  # of a store's log
    audit: bool = False


class Record(NamedTuple):
    source: str
    id: str
    cells: dict[str, str]  # The page puts cells of the same name side by side.
    evidence: frozenset[str]  # the columns that samefirm compares
    company: str  # what `Overview.find` takes
    row: str  # its key in the overview, or "" in a store's pair
    tag: str = ""  # such as "retired"

    @staticmethod
    def of(line: Mapping[str, str], company: str = "", row: str = "") -> "Record":
        """Make a record from a line of `full_rows`, with its accounts masked."""
        headers = shown_headers(line)
        texts = {header: line[name].strip() for name, header in headers.items()}
        source, id = texts.pop("source"), texts.pop("id")
        shown = {header: masked(header, text) for header, text in texts.items() if text}
        evidence = frozenset(header for name, header in headers.items() if name in ROLES or name != header)
        return Record(source, id, shown, evidence, company, row)

    @property
    def name(self) -> str:
        return next(iter(self.cells.values()), self.id)


class ShownPair(NamedTuple):
    key: str
    state: str  # changes with the pair's rows and its answer, so that a stale page cannot act on it
    left: Record
    right: Record
    score: float | None
    reason: str
    grain: Grain
    same: bool | None = None  # the answer in force
    note: str = ""
    batch: Undo | None = None  # takes back all the answers that came with this one


class ClusterMates(NamedTuple):
    """The other rows of a record's cluster."""

    first: list[Record]
    total: int
    displaced: Sequence[Record] = ()  # those that would lose their match to the record in question


class ListedPair(NamedTuple):
    """A pair in a list that may be long: its key, the keys of its rows, and what was said or learned of it."""

    key: str
    left: int
    right: int
    same: bool
    by: str = ""


class FirstVerdict(NamedTuple):
    """What samefirm made of a pair before it had learned anything."""

    score: float
    reason: str


class ShownCorrection(NamedTuple):
    """A split, a join, a move or a rename that is in force."""

    kind: str
    grain: Grain
    rows: Sequence[int]  # the keys of rows that it is about, a moving one first
    moving: str  # the name of that one
    moved: int  # members
    other: str  # the name of what they left or joined, or the new name
    note: str
    undo: Undo
    fate: str = ""  # why the results do not show it, if they do not


class Listing(NamedTuple):
    """A titled table of text."""

    title: str
    header: list[str]
    rows: list[list[str]]


class Saving(NamedTuple):
    undo: Undo
    summary: str = ""


class Subject(Protocol):
    """The subject is the folder or store under review. Each call sees the answers as they are on disk."""

    @property
    def money(self) -> str:
        """Return the column of money that the job was given, or ""."""

    @property
    def path(self) -> Path: ...

    @property
    def audit_folder(self) -> Path: ...

    @property
    def learns(self) -> bool: ...

    def held(self, write: bool = True) -> AbstractContextManager[None]:
        """Let the block see one state. To `write`, keep other writers out, so that what it checks stays so."""

    def refresh(self) -> None:
        """Read again whatever has changed on disk. This is called before each request."""

    def about(self) -> dict[str, Any]:
        """Return what every view shows: at least `title`, `kind`, `revision`, `open` and `warnings`."""

    def question(self, skipped: Collection[str], at: str) -> list[ShownPair]:
        """Return the open pairs of the next record, which stands on their left. `at` asks for one pair's record."""

    def members(self, record: Record, beside: Record) -> ClusterMates: ...

    def pairs(self, keys: Sequence[str]) -> list[ShownPair]: ...

    def overview(self) -> Overview: ...

    def answers(self) -> list[ListedPair]:
        """Return the answers on pairs that are in force, newest first."""

    def corrections(self) -> list[ShownCorrection]:
        """Return the corrections that are in force, newest first."""

    def learned(self) -> list[ListedPair]: ...

    def first_verdicts(self, keys: Sequence[str]) -> Mapping[str, FirstVerdict]:
        """Return those that are known by now, of pairs that were answered or settled by learning."""

    def listings(self, company: int) -> list[Listing]:
        """Return what is known of a company beyond its rows. Here and below, rows are positions in the overview."""

    def save(self, pairs: Sequence[ShownPair], same: bool | None) -> Saving:
        """Answer the pairs, or with None take their answers back. All is on disk when this returns."""

    def correct(self, correction: Correction) -> Saving: ...

    def rename(self, row: int, grain: Grain, name: str) -> Saving: ...

    def undo(self, what: Undo) -> None: ...

    def files(self) -> dict[str, int | None]:
        """Return the names of the results that can be downloaded, with the size of each that is written already."""

    def file(self, name: str, money: str | None) -> Path: ...

    def was_sampled_by(self, plan: Plan) -> bool:
        """Tell whether an audit speaks of these results. A store's speaks of it as it was, and stays good."""

    def close(self) -> None: ...
