"""Reads CSV and TSV. Arrow parses the rows; Python's csv module only finds the line that an error should name."""

import codecs
import csv
import io
import re
import shlex
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TextIO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from samefirm.errors import SamefirmError
from samefirm.tables.dialect import NO_SEPARATOR, find_dialect
from samefirm.tables.files import file_digest, open_bytes, writing_to
from samefirm.tables.headers import distinct_headers
from samefirm.tables.short_rows import ShortRows
from samefirm.tables.stray_quotes import swallowed_lines
from samefirm.tables.text import first_bytes, holds_any, lengths, one_chunk, replace_where, trimmed, without_empty_rows
from samefirm.tables.writers import unguarded
from samefirm.tables.zips import UNZIP_ERRORS, is_zip, open_member, unzipped

MAX_ROW_BYTES = 2**20
CHALLENGE_HEADERS = ["entity_id", "business_name", "business_address", "country"]
_TOP_CHARACTERS = 100_000
_BLOCKS_AT_ONCE = 32
_OPEN_QUOTE = re.compile(r'(^|\t)"([^"\t]|"")*(\t|$)')


class DelimitedReader:
    """A text file, plain or compressed, streamed."""

    def __init__(self, path: Path, encoding: str | None, expected: Collection[str], is_list: bool) -> None:
        self.is_list = is_list  # Other tables are mostly our own, in which any text may be quoted.
        self.path, self.label, self.encoding = path, str(path), encoding or "utf-8"
        with self._text() as text:
            # Our own results carry this mark, and come back as decisions in runs whose lists have another encoding.
            if encoding and text.buffer.read(3) == codecs.BOM_UTF8:
                self.encoding = "utf-8"
        with self._text() as text:
            top = text.read(_TOP_CHARACTERS).removeprefix("\ufeff")
            if text.read(1):
                top = top[: max(top.rfind("\n"), top.rfind("\r")) + 1] or top
        if "\0" in top[:8]:  # UTF-16 without its mark, or no text at all
            raise self._wrong_encoding()
        if not top.strip():
            raise SamefirmError(f"{path} is empty. It needs at least a row of headers.")
        self.separator, header, self.header_line, first, self.width = find_dialect(top, expected)
        if self.separator == NO_SEPARATOR and ".tsv" in path.name.lower():
            self.separator = "\t"
        self.headers = distinct_headers(header)
        lines = (
            f"lines {first} {'and' if self.header_line == first + 1 else 'to'}" if first < self.header_line else "line"
        )
        self.remark = f"headers on {lines} {self.header_line}" if self.header_line > 1 else ""
        # A quote in a TSV file is often just a character, and always so in the challenge layout. It encloses tabs
        # and line ends only in a file that makes no sense otherwise.
        self.verbatim = top.startswith("\t".join(CHALLENGE_HEADERS))
        self.quoted = self.separator != "\t"
        if not self.quoted and not self.verbatim:
            self.quoted = self._needs_quotes()

    def chunks(self, only: Collection[str] | None = None) -> Iterator[pa.Table]:
        """Yield the rows, with all their columns or `only` some. Those that are left out are not converted."""
        quotes_checked = not self.quoted
        headers = [header for header in self.headers if only is None or header in only]
        read = [at for at in range(self.width) if at >= len(self.headers) or only is None or self.headers[at] in only]
        try:
            blocks = self._parse(list(map(str, read)))
            for table in blocks if only is None else _several_at_once(blocks):
                if not quotes_checked and any(map(self._may_hold_rows, table.columns)):
                    quotes_checked = True
                    self._check_lines()
                if any(lengths(trimmed(surplus)).any() for surplus in table.columns[len(headers) :]):
                    raise pa.ArrowInvalid("a row has more fields than the header")
                columns = table.columns[: len(headers)]
                if self._arrow_separator != self.separator:  # It may also stand inside quotes.
                    columns = [pc.replace_substring(column, NO_SEPARATOR, self.separator) for column in columns]
                if not self.quoted and not self.verbatim:
                    columns = [_unquoted(one_chunk(column)) for column in columns]
                if not self.verbatim:  # The file may be one of our results.
                    columns = list(map(unguarded, columns))
                yield without_empty_rows(pa.table(columns, headers))
        except (pa.ArrowInvalid, UnicodeError, OSError) as error:
            self._check_lines()
            if next(self._rows(), None):  # Arrow takes a header with no line end for an error.
                raise SamefirmError(f"{self.label} cannot be read: {error}") from None

    def place(self, row: int) -> str:
        line, _ = next(islice(self._rows(), row, None))
        return f"line {line}"

    def digest(self) -> str:
        return f"{file_digest(self.path)} {self.encoding} {self.header_line} {self.separator}"

    def _parse(self, columns: list[str]) -> Iterator[pa.Table]:
        """Yield the rows as Arrow reads them, with the short ones filled up."""
        given = 0
        try:
            for table in self._blocks(None, columns):
                given += len(table)
                yield table
        except pa.ArrowInvalid:
            # Arrow prints a traceback if it shows a handler bytes that are not text, so these are ruled out first.
            with self._text() as text:
                while text.read(MAX_ROW_BYTES):
                    pass
            short = ShortRows(self.header_line, self.width, self._arrow_separator, self.quoted)
            for table in short.put_back(self._blocks(short.take)):
                yield table[given:].select(columns)
                given = max(given - len(table), 0)
            if (row := short.broken_row()) is not None:
                line, fields = next(islice(self._rows(also_blank=True), row, None))
                raise self._wrong_width(line, fields or []) from None

    def _blocks(
        self, on_ragged_row: Callable[[arrow_csv.InvalidRow], str] | None, only: Sequence[str] = ()
    ) -> Iterator[pa.Table]:
        names = [str(number) for number in range(self.width)]
        read = arrow_csv.ReadOptions(
            use_threads=False, block_size=MAX_ROW_BYTES, skip_rows=self.header_line, column_names=names
        )
        parse = arrow_csv.ParseOptions(
            delimiter=self._arrow_separator,
            quote_char=self.quoted and '"',
            newlines_in_values=self.quoted,
            invalid_row_handler=on_ragged_row,
        )
        convert = arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), include_columns=only)
        with self._in_utf8() as path, arrow_csv.open_csv(open_bytes(path), read, parse, convert) as batches:
            for batch in batches:
                yield pa.Table.from_batches([batch])

    @property
    def _arrow_separator(self) -> str:
        """Return the separator that Arrow is given.

        Arrow splits only at ASCII, so it reads a copy in which another separator is replaced.
        """
        return self.separator if self.separator.isascii() else NO_SEPARATOR

    @contextmanager
    def _in_utf8(self) -> Iterator[Path]:
        """Yield the file, or a copy in UTF-8.

        Arrow can recode, but on a thread that hangs Python's exit if we stop early.
        """
        if codecs.lookup(self.encoding).name == "utf-8" and self.separator.isascii():
            yield self._unzipped if is_zip(self.path) else self.path
            return
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = Path(folder, "copy")
            with self._text() as text, writing_to(path), path.open("w", encoding="utf-8", newline="") as copy:
                while piece := text.read(MAX_ROW_BYTES):
                    copy.write(piece.replace(self.separator, self._arrow_separator))
            yield path

    @cached_property
    def _unzipped(self) -> Path:
        return unzipped(self.path, owner=self)

    def _needs_quotes(self) -> bool:
        """Say whether some line lacks the header's width, and some quote encloses a tab or a line end."""
        try:
            for _ in self._blocks(None):
                pass
        except (pa.ArrowInvalid, UnicodeError, OSError):
            with self._text() as text:
                return any(map(_OPEN_QUOTE.search, text))
        return False

    def _may_hold_rows(self, column: pa.ChunkedArray) -> bool:
        """Say whether a value could be rows that an unclosed quote swallowed: a line end and a row's separators."""
        values = one_chunk(column)
        broken = values.filter(holds_any(values, b"\r\n"))
        return len(broken) > 0 and pc.max(pc.count_substring(broken, self._arrow_separator)).as_py() >= self.width // 2

    @contextmanager
    def _text(self) -> Iterator[TextIO]:
        try:
            with io.TextIOWrapper(
                open_member(self.path) if is_zip(self.path) else open_bytes(self.path), self.encoding, newline=""
            ) as text:
                yield text
        except UnicodeError:
            raise self._wrong_encoding() from None
        except UNZIP_ERRORS as error:
            raise SamefirmError(f"{self.label} cannot be read: {error}") from None

    def _wrong_encoding(self) -> SamefirmError:
        return SamefirmError(
            f"{self.label} is not {self.encoding.upper()} text. Save it as CSV UTF-8, or name its encoding, as in "
            f"--encoding {shlex.quote(str(self.path))}:cp1252 (Excel's plain CSV in the West) "
            "or utf-16 (Excel's Unicode Text)."
        )

    def _rows(self, also_blank: bool = False) -> Iterator[tuple[int, list[str] | None]]:
        """Yield the first line and the fields of each row that is not empty.

        Fields are None if text follows a quote.
        """
        csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
        with self._text() as text:
            quoting = csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE
            lines = self._lines(text)
            reader = csv.reader(lines, delimiter=self.separator, quoting=quoting, strict=True)  # type: ignore[arg-type]
            while True:
                line = self.header_line + reader.line_num + 1
                try:
                    fields = next(reader, None)
                except csv.Error as error:
                    if self.header_line + reader.line_num > line or "end of data" in str(error):
                        raise SamefirmError(
                            f"{self.label}, line {line}: a quote opens and is not closed, so it would swallow the "
                            f"rows up to line {self.header_line + reader.line_num}. Close it or remove it; a quote "
                            'inside a quoted field is written "".'
                        ) from None
                    yield line, None
                    continue
                if fields is None:
                    return
                if (also_blank and fields) or any(field.strip() not in ("", '""') for field in fields):
                    yield line, fields

    def _lines(self, text: TextIO) -> Iterator[str]:
        for number, line in enumerate(iter(lambda: text.readline(MAX_ROW_BYTES), ""), 1):
            if len(line.encode()) >= MAX_ROW_BYTES:
                raise SamefirmError(f"{self.label}, line {number}: the row is over the limit of 1 MB. Shorten it.")
            if number > self.header_line:
                yield line

    def _check_lines(self) -> None:
        """Raise an error for the first line that is at fault, if there is one."""
        for line, fields in self._rows():
            if fields and self.is_list and (swallowed := swallowed_lines(fields, self.separator, self.width)):
                raise SamefirmError(
                    f"{self.label}: a quote opens on line {line} and closes on line {line + swallowed}, so the rows "
                    'between would become one value. Remove the stray quote; one inside a quoted field is written "".'
                )
            if fields and (len(fields) > self.width or "".join(fields[len(self.headers) :]).strip()):
                raise self._wrong_width(line, fields)

    def _wrong_width(self, line: int, fields: list[str]) -> SamefirmError:
        advice = "If a value goes on in another line, put quotes around it. Otherwise add the missing fields."
        if len(fields) > len(self.headers):
            advice = (
                f"{'Take the tab out of' if self.verbatim else 'Put quotes around'} any value that holds the separator."
            )
        return SamefirmError(
            f"{self.label}, line {line}: the header has {len(self.headers)} fields, "
            f"but this row has {len(fields)}. {advice}"
        )


def _several_at_once(blocks: Iterator[pa.Table]) -> Iterator[pa.Table]:
    """Join blocks. One of a wide file has few rows, and each table costs its readers the same."""
    while some := list(islice(blocks, _BLOCKS_AT_ONCE)):
        yield pa.concat_tables(some).combine_chunks()


def _unquoted(values: pa.StringArray) -> pa.StringArray:
    """Take the quotes off values that are wholly and properly quoted."""
    quoted = first_bytes(values) == ord('"')
    if not quoted.any():
        return values
    quoted[quoted] = pc.match_substring_regex(values.filter(quoted), r'^"([^"]|"")*"$').to_numpy(zero_copy_only=False)
    inside = pc.utf8_slice_codeunits(values.filter(quoted), 1, -1)
    return replace_where(values, quoted, pc.replace_substring(inside, '""', '"'))
