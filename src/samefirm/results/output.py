"""The output options that all jobs share, and the one writer that obeys them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from math import isfinite
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa

from samefirm.arrays.threads import in_threads, side_by_side
from samefirm.errors import SamefirmError
from samefirm.pipeline.run import RUN_FILE
from samefirm.report import Section, write_report
from samefirm.results.deferred import Deferred
from samefirm.results.lists import GivenList, header_in
from samefirm.results.saved import SAVED
from samefirm.results.workbook import MOST_COLUMNS, MOST_ROWS, without_accounts, write_workbook
from samefirm.tables import Source, check_database, inputs, without_password, write_tables
from samefirm.tables.text import small_pieces
from samefirm.tables.writers import csv_bytes, write_csv, write_table
from samefirm.workspace.folder import WORK_FOLDER, WORKBOOK
from samefirm.workspace.manifest import MANIFEST, UNFINISHED
from samefirm.workspace.privacy import Privacy

LINK_TABLES, CLUSTER_TABLES = ("links", "unmatched", "totals"), ("crosswalk", "companies", "sites", "groups")
CHALLENGE_FILES = ("matching_results.tsv", "candidate_pairs.tsv")
_TABLES = (*LINK_TABLES, *CLUSTER_TABLES, "bad_ids", "changes", "contacts", "provenance")
# All that any job may leave in a folder, and so all that the next one replaces
RESULT_FILES = (
    *(f"{table}.{ending}" for table in _TABLES for ending in ("csv", "parquet")),
    *("review.csv", "learned.csv", "report.html", WORKBOOK, *CHALLENGE_FILES),
)
WORK_FILES = (MANIFEST, UNFINISHED, SAVED, *(f"{WORK_FOLDER}/{name}" for name in (RUN_FILE, "rows.arrow", "pairs.npz")))
_FOR_ANSWERS = ("review", "learned")  # always CSV, for a spreadsheet
_KEEP_KINDS = ("max", "latest", "source")
_FILE_ENDINGS = (".xlsx", ".xls", ".csv", ".parquet", ".duckdb", ".sqlite")


@dataclass
class Output:
    """These are the output options. `sum` and `keep` take one value or several."""

    wide: bool = False
    parquet: bool = False
    xlsx: bool = False
    sum: Sequence[str] = ()
    keep: Sequence[str] = ()
    priority: str | None = None
    review_hours: float | None = None
    write_to: Path | str | None = None

    def __post_init__(self) -> None:
        self.sum, self.keep = (
            [texts] if isinstance(texts, str) else list(texts or ()) for texts in (self.sum, self.keep)
        )
        if (hours := self.review_hours) is not None and not (isfinite(hours) and hours >= 0):
            raise SamefirmError(f"--review-hours must be a number of hours from 0 up, not {hours}.")
        for text, (kind, what) in zip(self.keep, self.keep_rules(), strict=True):
            if kind not in _KEEP_KINDS or not what:
                raise SamefirmError(f"--keep {text} must look like max:HEADER, latest:HEADER or source:NAME.")

    @staticmethod
    def split(options: Mapping[str, Any]) -> tuple["Output", dict[str, Any]]:
        """Split keywords into the output options and the others."""
        own = {field.name for field in fields(Output)}.intersection(options)
        return Output(**{name: options[name] for name in own}), {name: options[name] for name in options.keys() - own}

    @property
    def shows_names(self) -> bool:
        """Say whether each row is written with its normalised name."""
        return self.wide or self.xlsx

    def keep_rules(self) -> list[tuple[str, str]]:
        return [(kind.strip().lower(), what) for kind, _, what in (text.partition(":") for text in self.keep)]

    def saved(self) -> dict[str, Any]:
        """Return the options as a results folder keeps them: valid from any working folder, and without a password."""
        database = self.write_to and str(self.write_to)
        if database:
            database = without_password(database) if "://" in database else str(Path(database).expanduser().absolute())
        return asdict(self) | {"write_to": database}

    def files(self, tables: Iterable[str]) -> list[str]:
        """List the file names that must be free. A table in the other format would pass for one of these results."""
        names = [f"{table}.{ending}" for table in tables for ending in ("csv", "parquet")]
        return [*names, "review.csv", "report.html", *[WORKBOOK] * self.xlsx]

    def _file(self, table: str) -> str:
        return f"{table}.{'parquet' if self.parquet and table not in _FOR_ANSWERS else 'csv'}"

    def check_folder(self, out: Path | str) -> None:
        if (ending := Path(out).suffix.lower()) in _FILE_ENDINGS and not Path(out).expanduser().is_dir():
            option = {".xlsx": " --xlsx", ".xls": " --xlsx", ".parquet": " --parquet", ".csv": ""}
            advice = f"--out {Path(out).with_suffix('')}{option.get(ending, f' --write-to {out}')}"
            raise SamefirmError(
                f"--out names a folder, which gets several files, and {out} looks like one file. Use {advice}."
            )

    def check(
        self,
        lists: Sequence[GivenList],
        tables: Iterable[str],
        out: Path | str | None = None,
        sources: Sequence[Source] = (),
    ) -> None:
        """Refuse before the work what would fail after it. The headers of the lists are enough."""
        for header in self.sum:
            header_in(lists, header, "--sum")
        if self.priority is not None:
            header_in(lists, self.priority, "--priority")
        names = list(dict.fromkeys(own.name for own in lists))
        for kind, what in self.keep_rules():
            if kind != "source":
                header_in(lists, what, "--keep")
            elif what not in names:
                raise SamefirmError(f"There is no source {what} (found: {', '.join(names)}). Check --keep.")
        file = inputs.path_of(self.write_to)
        in_new_folder = out and file and not file.exists() and file.parent.resolve() == Path(out).expanduser().resolve()
        if self.write_to and not in_new_folder:
            check_database(self.write_to, [*tables, "review"], [source.reader.table for source in sources])

    def check_size(self, rows: int, columns: int) -> None:
        # The queue shows each column twice.
        for count, most, what in ((rows, MOST_ROWS, "rows"), (columns, MOST_COLUMNS // 2 - 50, "columns")):
            if self.xlsx and count > most:
                raise SamefirmError(f"A workbook can take {most:,} {what}, and there are {count:,}. Leave out --xlsx.")

    def write(
        self,
        path_of: Callable[[str], Path],
        tables: Mapping[str, "Tables"],
        sheets: Callable[[], Mapping[str, pa.Table]],
        lists: Sequence[GivenList],
        report: tuple[str, Iterable[Section]],
        threads: int,
    ) -> dict[str, int]:
        """Stage the files, then fill the database, and return the number of lines in each file.

        `report` is a title and sections.
        """
        pieces = {name: Pieces.of(table) for name, table in tables.items()}

        def for_people() -> None:
            title, sections = report[0], list(report[1])
            write_report(path_of("report.html"), title, sections)
            if self.xlsx:
                write_workbook(
                    path_of(WORKBOOK), sections, sheets() if self.wide else without_accounts(sheets(), lists)
                )

        lines, _ = side_by_side(
            threads,
            lambda: {self._file(name): own.write(path_of(self._file(name)), threads) for name, own in pieces.items()},
            for_people,
        )
        self.fill_database(path_of, {name: own for name, own in pieces.items() if name != "learned"}, threads)
        return lines

    def fill_database(self, path_of: Callable[[str], Path], tables: Mapping[str, "Tables"], threads: int) -> None:
        """Write the tables to the database of `write_to`, if there is one, once the files have been staged."""
        if self.write_to:
            file = inputs.path_of(self.write_to)
            new = [file] if file and not file.exists() else []
            write_tables(self.write_to, {name: Pieces.of(own).tables(threads) for name, own in tables.items()})
            Privacy.of([path_of("report.html")]).apply(*new)  # which lies in the work folder, and has its rights


class Pieces(NamedTuple):
    """A table that is made a piece at a time, one of each item, so that it need never be in memory as a whole."""

    make: Callable[[Any], pa.Table]
    items: Sequence[Any]

    @staticmethod
    def of(table: "Tables") -> "Pieces":
        if isinstance(table, Deferred):
            return Pieces(table.make, table.pieces())
        if isinstance(table, pa.Table):
            table = list(small_pieces(table)) or [table]
        return table if isinstance(table, Pieces) else Pieces(lambda piece: piece, table)

    def tables(self, threads: int) -> Iterator[pa.Table]:
        return in_threads(lambda item: _without_dictionaries(self.make(item)), self.items, threads)

    def write(self, path: Path, threads: int) -> int:
        sizes = []

        def piece(number: int) -> pa.Table | pa.Buffer:
            sizes.append(len(table := self.make(self.items[number])))
            return csv_bytes(table, header=number == 0) if path.suffix == ".csv" else _without_dictionaries(table)

        (write_csv if path.suffix == ".csv" else write_table)(path, in_threads(piece, range(len(self.items)), threads))
        return sum(sizes)


Tables: TypeAlias = pa.Table | Sequence[pa.Table] | Deferred | Pieces


def _without_dictionaries(table: pa.Table) -> pa.Table:
    columns = [values.cast(pa.string()) if pa.types.is_dictionary(values.type) else values for values in table.columns]
    return pa.table(columns, table.column_names)
