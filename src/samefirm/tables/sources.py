"""A source is one list of businesses: a name, the roles of its columns, and its checked rows."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from samefirm.config import Config
from samefirm.config.settings import COMPARE_KINDS
from samefirm.errors import SamefirmError
from samefirm.tables.businesses import MAX_FIELD_CHARACTERS, BusinessReader
from samefirm.tables.delimited import CHALLENGE_HEADERS
from samefirm.tables.false_headers import find_roles, first_cells
from samefirm.tables.headers import listed, meaning_of
from samefirm.tables.inputs import Input, gather, is_named, open_reader, own_settings, path_of, stem_of
from samefirm.tables.layouts import RELATIONSHIPS, Layout
from samefirm.tables.name_column import Cells, firms_column, likeliest_name, name_note
from samefirm.tables.published import PublishedReader, as_published
from samefirm.tables.readers import Reader
from samefirm.tables.roles import COMPARED, Roles, find_columns, option
from samefirm.tables.set_aside import SetAside
from samefirm.tables.text import widened

__all__ = ["MAX_FIELD_CHARACTERS", "Source", "open_sources"]

_ROWS_NAMED = 5


@dataclass(frozen=True)
class Source:
    """One input. `path` is None for a table in memory or on a server."""

    name: str
    roles: Roles
    reader: BusinessReader
    path: Path | None
    name_note: str = ""

    @property
    def headers(self) -> list[str]:
        return self.reader.headers

    @property
    def layout(self) -> Layout | None:
        """Return the publisher's layout, if the list is a known register."""
        return self.reader.table.layout if isinstance(self.reader.table, PublishedReader) else None

    @property
    def challenge_layout(self) -> bool:
        return set(self.headers) >= set(CHALLENGE_HEADERS) and self.roles.get("id") == ["entity_id"]

    def describe(self, must_agree: Sequence[str] = ()) -> str:
        """Say which column took which role, and which of the others must agree."""
        if isinstance(table := self.reader.table, PublishedReader) and self.roles == table.roles:
            return f"{self.name}: {table.remark}, as published"
        roles = {"id": ["row number"]} | self.roles
        text = f"{self.name} ({self.reader.remark}): " if self.reader.remark else f"{self.name}: "
        text += ", ".join(f"{role.partition(':')[0]}={' + '.join(headers)}" for role, headers in roles.items())
        agreed = [header for name in must_agree for header in find_columns(name, self.unused)]
        unused = [header for header in self.unused if header not in agreed]
        others = {"must agree": agreed, "not used": unused}
        return text + "".join(f"; {use}: {listed(headers)}" for use, headers in others.items() if headers)

    @property
    def unused(self) -> list[str]:
        used = {header for headers in self.roles.values() for header in headers}
        return [header for header in self.headers if header not in used]

    def unused_cells(self) -> Cells:
        """Return the first rows of the columns that have no role."""
        cells = first_cells(self.reader.table)
        return {header: cells[header] for header in self.unused}

    def digest(self) -> str:
        """Return a text that changes whenever the rows, their roles or the source's name do."""
        return sha256(repr((self.reader.digest(), self.name, self.headers, self.roles)).encode()).hexdigest()

    def read(self) -> pa.Table:
        """Read all rows."""
        return _widened(gather(self.headers, self.reader.chunks()))

    def batches(self, rows: int, first: int | None = None) -> Iterator[pa.Table]:
        """Yield tables of exactly `rows` rows, but for the last. There is at least one.

        With `first`, they start that small, and grow to a third of all before them.
        """
        waiting, given = gather(self.headers, []), 0
        for chunk in self.reader.chunks():
            waiting = gather(self.headers, [waiting, chunk])
            # Holding the last rows back lets a misused id stop a small file before any work is done on it.
            while len(waiting) > (size := min(rows, max(first or rows, given // 3))):
                yield _widened(waiting[:size])
                waiting, given = waiting[size:], given + size
        if len(waiting) or not given:
            yield _widened(waiting)

    def first_of_each_id(self) -> "Source":
        """Return the list with only the first of the rows that share an id."""
        return replace(self, reader=replace(self.reader, only_first=True))

    @property
    def set_aside(self) -> list[SetAside]:
        """Return the rows that are no business, once all is read."""
        return list(self.reader.set_aside.values())

    @property
    def repeats(self) -> NDArray[np.int64]:
        """Pair each row whose id an earlier row has with the first row that has it, once all is read."""
        return self.reader.repeats[: 0 if self.reader.only_first else None]

    def notes(self) -> list[str]:
        """Tell the user of a doubtful name, and of the rows that were set aside or repeat an id, once all is read."""
        notes = [f"{self.name}: {self.name_note}"] if self.name_note else []
        if "name" not in self.roles and (header := firms_column(self.unused_cells())):
            notes.append(f"{self.name}: no column is the name. If {header} is, give --column {option('name', header)}.")
        if rows := self.set_aside:
            named = "; ".join(f'{row.kind} "{row.text}"' for row in rows[:_ROWS_NAMED])
            more = f"; and {len(rows) - _ROWS_NAMED:,} more" if len(rows) > _ROWS_NAMED else ""
            counted = "1 row that is" if len(rows) == 1 else f"{len(rows):,} rows that are"
            notes.append(f"{self.name}: set aside {counted} no business: {named}{more}.")
        if count := len(self.reader.repeats):
            repeat = "1 row repeats" if count == 1 else f"{count:,} rows repeat"
            meaning = (
                "Only the first row of an id is used" if self.reader.only_first else "Rows with one id are one company"
            )
            notes.append(f"{self.name}: {repeat} an earlier row's id. {meaning}.")
        return notes


def _widened(table: pa.Table) -> pa.Table:
    return pa.table(list(map(widened, table.columns)), table.column_names)


def open_sources(
    inputs: Sequence[Input] | Mapping[str, Input],
    config: Config,
    need: Sequence[str] = ("name",),
    usual: Mapping[str, Sequence[str]] | None = None,
) -> list[Source]:
    """Open all the lists of a run. Each must have a column for at least one of the roles in `need`.

    The `usual` columns count as chosen, where a list has them.
    """
    named = dict(inputs) if isinstance(inputs, Mapping) else dict(zip(source_names(inputs), inputs, strict=True))
    for key in config.files_of_this_run():
        # An existing file may be one of the run's other inputs, such as its labels.
        if not any(is_named(key, input, name) for name, input in named.items()) and not Path(key).is_file():
            raise SamefirmError(f"There are settings for {key}, which is none of the inputs ({', '.join(named)}).")
    sources = [_open_source(name, input, config, usual or {}) for name, input in named.items()]
    # A column that is set for all files need only be in one, since two lists seldom share their headers.
    for role, wanted in config.columns.items():
        for header in wanted:
            if not _is_none(header) and not any(find_columns(header, source.headers) for source in sources):
                raise _no_such_column(header, role, [source.reader for source in sources])
    for header, _ in config.compared_columns():
        holders = [source for source in sources if find_columns(header, source.headers)]
        if len(holders) == 1 < len(sources):
            raise not_comparable(header, holders[0], [source for source in sources if source is not holders[0]])
        if not holders:
            raise SamefirmError(
                f"There is no column {header} to compare: {_found_in([source.reader for source in sources])}. "
                f"Write --compare HEADER or HEADER:KIND, where KIND is one of {', '.join(COMPARE_KINDS)}."
            )
    for source in sources:
        need_roles(source, need)
    return sources


def need_roles(source: Source, need: Sequence[str], file: str = "") -> None:
    """Refuse a list that has none of these roles. `file` names it in the advice, where the option must."""
    if need and source.layout is RELATIONSHIPS:
        raise SamefirmError(f"{source.reader.label} holds GLEIF's parents and no names. Give it to dedupe --register.")
    if need and not any(role in source.roles for role in need):
        proposed = option(need[0], likeliest_name(source.unused_cells()) or "HEADER")
        raise SamefirmError(
            f"{source.reader.label} has no {' or '.join(need)} column (found: {listed(source.headers)}). "
            f"Name it with --column {file}{':' * bool(file)}{proposed}."
        )


def _open_source(name: str, input: Input, config: Config, usual: Mapping[str, Sequence[str]]) -> Source:
    own = own_settings(input, name, config)
    columns = {**usual, **config.columns, **own.columns}
    expected = [part for headers in columns.values() for header in headers for part in (header, *header.split(","))]
    expected = [*RELATIONSHIPS.marks, *(header for header in expected if not _is_none(header))]
    reader = open_reader(input, name, own, expected, is_list=True)
    compared = [header for header, _ in config.compared_columns()]
    reader = as_published(reader, [*expected, *compared, *config.carry])
    chosen: Roles = {}
    for role, wanted in columns.items():
        if all(map(_is_none, wanted)):
            chosen[role] = []
            continue
        for header in wanted:
            if found := find_columns(header, reader.headers):
                chosen[role] = list(dict.fromkeys(chosen.get(role, []) + found))
            elif role in own.columns:
                raise _no_such_column(header, role, [reader])
        # An address of Street and City was meant for another file if this one has only the City.
        partial = 0 < len(chosen.get(role, ())) < len(wanted)
        if partial and all((meaning := meaning_of(header)) and meaning.kind != role for header in chosen[role]):
            del chosen[role]
    note = ""
    if isinstance(reader, PublishedReader):  # Its rows are not needed yet, and may have to be unzipped.
        roles = find_roles(reader.label, dict.fromkeys(reader.headers, ()), reader.roles | chosen)
    else:
        roles = find_roles(reader.label, cells := first_cells(reader), chosen)
        note = name_note(roles["name"][0], cells) if "name" in roles and "name" not in chosen else ""
    for header, kind in config.compared_columns():
        if found := find_columns(header, reader.headers):
            roles[f"{COMPARED}{kind}:{header}"] = found
    return Source(name, roles, BusinessReader(reader, roles), path_of(input), note)


def _is_none(header: str) -> bool:
    return header.lower() == "none"


def _no_such_column(header: str, role: str, readers: list[Reader]) -> SamefirmError:
    found = _found_in(readers)
    return SamefirmError(f"There is no column {header} to use as {role}: {found}. Check --column {role}=HEADER.")


def check_carry(config: Config, lenders: Mapping[str, Sequence[str]]) -> None:
    """Refuse a column of `--carry` that is not among the headers of the lists that could lend it."""
    for header in config.carry:
        if not lenders:
            raise SamefirmError(f"--carry {header} names a column of a master list or register, and there is none.")
        if not any(len(find_columns(header, headers)) == 1 for headers in lenders.values()):
            found = "; ".join(f"{name} has {listed(headers)}" for name, headers in lenders.items())
            raise SamefirmError(f"There is no column {header}: {found}. Check --carry.")


def not_comparable(header: str, holder: Source, others: Sequence[Source]) -> SamefirmError:
    return SamefirmError(
        f"The column {header} of {holder.reader.label} has nothing to be compared with: "
        f"{_found_in([other.reader for other in others])}. Give it the same header in both, or leave out --compare."
    )


def _found_in(readers: list[Reader]) -> str:
    return "; ".join(f"{reader.label} has {listed(reader.headers)}" for reader in readers)


def source_names(inputs: Sequence[Input], unnamed: str = "table") -> list[str]:
    """Return each file's stem. Equal stems get their folder, or else their ending, or else a number."""
    choices = []
    for number, input in enumerate(inputs, 1):
        path = path_of(input)
        stem = stem_of(input) if isinstance(input, str | PathLike) else f"{unnamed}{number}"
        longer = [f"{path.resolve().parent.name}/{stem}", path.name] if path else [stem, stem]
        choices.append([stem, *longer, f"{stem}-{number}"])
    counts = [Counter(names) for names in zip(*choices, strict=True)]
    names = [next(name for name, count in zip(own, counts, strict=True) if count[name] == 1) for own in choices]
    return names if len(set(names)) == len(names) else [own[-1] for own in choices]
