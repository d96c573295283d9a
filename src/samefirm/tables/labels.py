"""Reads labelled pairs, and finds the records that they name."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.config import Config
from samefirm.errors import SamefirmError
from samefirm.tables.headers import header_key
from samefirm.tables.inputs import Input, open_table, read_all
from samefirm.tables.text import hash_text, lengths, one_chunk, trimmed

_HEADERS = {
    "reference_id": ("reference_id", "left_id", "source1_entity_id"),
    "record_id": ("record_id", "right_id"),
    "record_ids": ("matched_entity_ids",),
    "source": ("source", "record_source", "right_source"),
    "label": ("label", "decision", "is_match", "match", "same"),
}
_SAME = ("1", "1.0", "true", "t", "same", "match", "yes", "y")
_DIFFERENT = ("0", "0.0", "false", "f", "different", "no match", "no", "n")
_ODD = np.uint64(0xD6E8FEB86659FD93)


@dataclass(frozen=True)
class Labels:
    """Pairs that are known to be the same business, or known not to be."""

    table: pa.Table  # reference_id, source ("" if not given), record_id, same; each pair once
    partial: bool  # whether a pair that is not listed is unknown, rather than different
    listed_references: pa.StringArray  # each reference that the file names, even with no record; each once
    place: Callable[[int], str] = field(repr=False)  # where a row of `table` is, as in "truth.tsv, line 12"
    reference_place: Callable[[int], str] = field(repr=False)  # the same for `listed_references`


def read_labels(input: Input, config: Config | None = None) -> Labels:
    """Read the challenge's truth file, or pairs as `reference_id, record_id` with an optional `source` and `label`."""
    reader = open_table(input, config)
    by_key = {header_key(header): header for header in reader.headers}
    table = read_all(reader)
    columns = {
        name: trimmed(table[found[0]])
        for name, spellings in _HEADERS.items()
        if (found := [by_key[key] for key in map(header_key, spellings) if key in by_key])
    }
    if "reference_id" not in columns or not columns.keys() & {"record_id", "record_ids"}:
        raise SamefirmError(
            f"{reader.label} needs the columns reference_id and record_id, or source1_entity_id and "
            f"matched_entity_ids (found: {', '.join(reader.headers)})."
        )
    if "label" not in columns:
        _refuse_unnamed_labels(reader.label, table)

    def place(row: int) -> str:
        return f"{reader.label}, {reader.place(int(row))}"

    references = columns["reference_id"]
    if not (sizes := lengths(references)).all():
        raise SamefirmError(f"{place(int(sizes.argmin()))}: the reference's id is missing. Add it or remove the row.")
    if "record_id" in columns:
        records, rows = columns["record_id"], np.arange(len(table))
    else:
        lists = pc.split_pattern(columns["record_ids"], ",")
        records, rows = trimmed(lists.flatten()), pc.list_parent_indices(lists).to_numpy()
    same, known = _verdicts(columns["label"], place) if "label" in columns else (np.ones(len(table), bool),) * 2
    wanted = (lengths(records) > 0) & known[rows]
    records, rows = records.filter(wanted), rows[wanted]
    sources = columns["source"].take(rows) if "source" in columns else pa.repeat("", len(rows))
    pairs = pa.table({"reference_id": references.take(rows), "source": sources, "record_id": records})
    reference_hashes = hash_text(references)
    first = _first_alike((reference_hashes[rows] * _ODD + hash_text(sources)) * _ODD + hash_text(records), pairs)
    for clash in np.flatnonzero(same[rows] != same[rows[first]])[:1]:
        raise SamefirmError(
            f"{place(rows[first[clash]])} and {reader.place(int(rows[clash]))} give opposite labels to "
            f"{references[rows[clash]]} and {records[clash]}. Remove one of them."
        )
    pairs = pairs.append_column("same", pa.array(same[rows]))
    if not (once := first == np.arange(len(rows))).all():
        pairs, rows = pairs.filter(once), rows[once]
    listed = np.flatnonzero(_first_alike(reference_hashes, pa.table({"id": references})) == np.arange(len(references)))
    return Labels(
        pairs, "label" in columns, references.take(listed), lambda row: place(rows[row]), lambda row: place(listed[row])
    )


def _refuse_unnamed_labels(label: str, table: pa.Table) -> None:
    """Labels under a header that we do not know would be ignored, and every pair taken for a match."""
    known = {header_key(spelling) for spellings in _HEADERS.values() for spelling in spellings}
    for header in table.column_names:
        if header_key(header) not in known:
            values = pc.unique(pc.utf8_lower(trimmed(table[header])))[:20].to_pylist()
            if {*_SAME, *_DIFFERENT, ""}.issuperset(values) and not set(values).isdisjoint(_DIFFERENT):
                raise SamefirmError(
                    f"{label}: the column {header} looks like labels. Rename it to label, or remove it."
                )


def _verdicts(labels: pa.StringArray, place: Callable[[int], str]) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which rows say "same", and which say anything: a blank label is a pair that nobody has judged yet."""
    meaning = pc.index_in(pc.utf8_lower(labels), pa.array([*_SAME, *_DIFFERENT, ""]))
    if meaning.null_count:
        row = pc.index(meaning.is_null(), True).as_py()
        raise SamefirmError(f"{place(row)}: the label {labels[row]} is unknown. Use 1 or 0, or same or different.")
    return meaning.to_numpy() < len(_SAME), lengths(labels) > 0


def _first_alike(hashes: NDArray[np.uint64], table: pa.Table) -> NDArray[np.int64]:
    """For each row, the first row that equals it. Only rows whose hash repeats are compared."""
    first = np.arange(len(hashes))
    ordered = np.sort(hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if len(repeated):
        rows = np.flatnonzero(pc.is_in(pa.array(hashes), pa.array(repeated)).to_numpy(zero_copy_only=False))
        text = one_chunk(pc.binary_join_element_wise(*table.take(rows).columns, "\0"))
        first[rows] = rows[pc.index_in(text, text).to_numpy()]
    return first


def locate(
    ids: pa.Array | pa.ChunkedArray,
    known_ids: pa.Array | pa.ChunkedArray,
    what: str = "record",
    place: Callable[[int], str] = lambda row: f"Row {row + 1}",
    *,
    sources: pa.Array | pa.ChunkedArray | None = None,
    known_sources: NDArray[np.integer] | None = None,
    source_names: Sequence[str] = (),
) -> NDArray[np.int64]:
    """The row of `known_ids` that each of `ids` names. An id that fits no row, or several, is refused.

    `known_sources` holds each known row's index into `source_names`. `sources` may name a source for each id, or
    hold "". `what` says what the ids stand for, and `place` where one of them was written.
    """
    ids, known_ids = one_chunk(ids), one_chunk(known_ids)
    codes = np.zeros(len(known_ids), np.int8) if known_sources is None else np.asarray(known_sources)
    wanted = np.full(len(ids), -1, np.int32)
    if sources is not None and known_sources is not None:
        found = pc.index_in(one_chunk(sources), pa.array(["", *source_names]))
        if found.null_count:
            row = pc.index(found.is_null(), True).as_py()
            raise SamefirmError(
                f"{place(row)}: there is no source {sources[row]}. The sources are {', '.join(source_names)}."
            )
        wanted = found.to_numpy() - 1
    asked, known = _equal_pairs(ids, known_ids)
    fits = (wanted[asked] < 0) | (wanted[asked] == codes[known])
    asked, known = asked[fits], known[fits]
    for row in np.flatnonzero(np.bincount(asked, minlength=len(ids)) != 1)[:1].tolist():
        if len(holders := known[asked == row]):
            homes = " and ".join(source_names[code] for code in sorted(codes[holders])) if source_names else "two rows"
            raise SamefirmError(
                f"{place(row)}: the {what} id {ids[row]} is ambiguous, since it is in {homes}. Give its source too."
            )
        within = f" in {source_names[wanted[row]]}" if wanted[row] >= 0 else ""
        raise SamefirmError(
            f"{place(row)}: there is no {what} with the id {ids[row]}{within}. Check that the files belong together, "
            "and that no spreadsheet has changed the id."
        )
    rows = np.empty(len(ids), np.int64)
    rows[asked] = known
    return rows


def _equal_pairs(left: pa.StringArray, right: pa.StringArray) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every (i, j) with left[i] == right[j], by merging sorted hashes: faster and smaller than a table of strings."""
    bits = np.uint64(max(len(left), len(right)).bit_length())
    row_mask = (np.uint64(1) << bits) - np.uint64(1)
    # The row rides in the low bits of its hash, so that a plain sort does the work of an argsort.
    lefts, rights = (
        np.sort(hash_text(pa.chunked_array(_slices(side), pa.string())) << bits | np.arange(len(side), dtype=np.uint64))
        for side in (left, right)
    )
    starts = rights.searchsorted(lefts & ~row_mask)
    counts = rights.searchsorted(lefts | row_mask, side="right") - starts
    positions = np.repeat(starts - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
    i, j = (np.repeat(lefts, counts) & row_mask).view(np.int64), (rights[positions] & row_mask).view(np.int64)
    equal = pc.equal(left.take(i), right.take(j)).to_numpy(zero_copy_only=False)
    return i[equal], j[equal]


def _slices(values: pa.Array) -> list[pa.Array]:
    return [values[start : start + 65_536] for start in range(0, len(values), 65_536)]
