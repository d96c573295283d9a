"""Opens an input with the reader and the settings that suit it."""

from collections.abc import Collection, Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa

from samefirm.config import Config, FileSettings
from samefirm.errors import SamefirmError
from samefirm.tables.delimited import DelimitedReader
from samefirm.tables.headers import header_key
from samefirm.tables.readers import ParquetReader, Reader, read_frame, read_workbook
from samefirm.tables.writing import unguarded

# A path, or an Arrow, pandas or Polars table. The last two are not dependencies, so their types cannot be named.
Input: TypeAlias = str | PathLike[str] | Any

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_COMPRESSED = (".gz", ".bz2", ".zst")
_OTHER_FORMATS = (".json", ".jsonl", ".ndjson", ".xml", ".zip", ".7z", ".xz", ".pdf", ".docx", ".numbers", ".sqlite")
# The headers of labels and decisions, which mark the header row as the usual ones do in a list of businesses.
_OWN_HEADERS = ("reference_id", "record_id", "left_id", "right_id", "source1_entity_id", "label", "pair", "decision")


def several(inputs: Input | Sequence[Input] | None) -> list[Input]:
    """An argument that takes none, one or a list of inputs, as a list."""
    return [] if inputs is None else list(inputs) if isinstance(inputs, list | tuple) else [inputs]


def answer_files(inputs: Iterable[Input]) -> list[Input]:
    """The inputs, with each folder of results replaced by its files that may hold answers, oldest first."""
    files: list[Input] = []
    for input in inputs:
        if (path := path_of(input)) and (path / "review.csv").is_file():
            kept = sorted(path.glob("review-answered-*.csv"), key=lambda file: (len(file.name), file.name))
            files += [*kept, path / "review.csv", *path.glob("decisions.csv")]
        else:
            files.append(input)
    return files


def path_of(input: Input) -> Path | None:
    """The file that an input names, or None for a table in memory."""
    return _path_and_sheet(input)[0] if isinstance(input, str | PathLike) else None


def _path_and_sheet(input: str | PathLike[str]) -> tuple[Path, str | None]:
    """`book.xlsx#Vendors` names one sheet, so that two sheets of a workbook can be two inputs."""
    path = Path(input).expanduser()
    book, _, sheet = str(path).rpartition("#")
    return (Path(book), sheet) if book.lower().endswith(_WORKBOOKS) and not path.exists() else (path, None)


def stem_of(input: str | PathLike[str]) -> str:
    """A file's name without its endings, and with the sheet if the input names one."""
    path, sheet = _path_and_sheet(input)
    stem = Path(path.stem).stem if path.suffix.lower() in _COMPRESSED else path.stem
    return f"{stem}#{sheet}" if sheet else stem


def is_named(key: str, input: Input, source: str) -> bool:
    """Whether a key of `Config.files` means this input: by its source, stem, file name or path."""
    path = path_of(input)
    if key == source or path is None:
        return key == source
    named = Path(key).expanduser()
    ends_alike = bool(named.parts) and path.absolute().parts[-len(named.parts) :] == named.parts
    return key in (stem_of(input), Path(input).name) or ends_alike or named.resolve() == path.resolve()


def own_settings(input: Input, source: str, config: Config) -> FileSettings:
    """The columns that were set for this input alone, and the encoding and sheet that hold for it."""
    columns: dict[str, tuple[str, ...]] = {}
    encoding, sheet = config.encoding, config.sheet
    for key, settings in config.files.items():
        if is_named(key, input, source):
            columns |= settings.columns
            encoding, sheet = settings.encoding or encoding, sheet if settings.sheet is None else settings.sheet
    return FileSettings(columns, encoding, sheet)


def open_reader(input: Input, label: str, settings: FileSettings, expected: Collection[str]) -> Reader:
    """A reader for any input. `label` names a table in memory, and `expected` headers help to find the header row."""
    if not isinstance(input, str | PathLike):
        return read_frame(label, input)
    path, sheet = _path_and_sheet(input)
    if not path.exists():
        raise SamefirmError(f"There is no file {path}. Check the name and the folder.")
    if not path.is_file():
        raise SamefirmError(f"{path} is a {'folder' if path.is_dir() else 'pipe or device'}. Give a file.")
    suffix, keys = path.suffix.lower(), {header_key(header) for header in expected} - {""}
    if suffix in _OTHER_FORMATS:
        raise SamefirmError(f"{path}: {suffix} files cannot be read. Give CSV, TSV (plain or .gz), Parquet or xlsx.")
    if suffix in _WORKBOOKS:
        return read_workbook(path, sheet or settings.sheet, keys)
    if suffix in (".parquet", ".pq"):
        return ParquetReader(path)
    return DelimitedReader(path, settings.encoding, keys)


def gather(headers: list[str], tables: Iterable[pa.Table]) -> pa.Table:
    """Pieces of a table as one, which has its columns even if there are no pieces."""
    schema = pa.schema([(header, pa.string()) for header in headers])
    return pa.Table.from_batches([batch for table in tables for batch in table.to_batches()], schema)


def open_table(input: Input, config: Config | None = None) -> Reader:
    """A reader for a table that is not a list of businesses, such as labels, decisions or our own results."""
    config = config or Config()
    # A sheet that is set for all files means the lists of businesses.
    settings = own_settings(input, "", Config(encoding=config.encoding, files=config.files))
    return open_reader(input, "The table", settings, _OWN_HEADERS)


def read_all(reader: Reader) -> pa.Table:
    """All of a reader's rows, without the apostrophes that keep a spreadsheet from running a cell."""
    if isinstance(reader, ParquetReader):  # No spreadsheet opens it, so it has none.
        return gather(reader.headers, reader.chunks())
    tables = (pa.table([unguarded(column) for column in table.columns], reader.headers) for table in reader.chunks())
    return gather(reader.headers, tables)


def read_table(input: Input, config: Config | None = None) -> pa.Table:
    """A whole table as text, with its headers as written."""
    return read_all(open_table(input, config)).combine_chunks()
