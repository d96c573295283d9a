"""The name columns: a firm's own name, its aliases and agents, the words that name a site, and what names nobody."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.arrays.kernels import Flags, Ints, Ragged, offsets_of
from samefirm.columns.branches import find_branches
from samefirm.columns.cells import matches, update
from samefirm.columns.domains import read_websites_as_names
from samefirm.columns.false_names import in_distributors, in_placeholders
from samefirm.columns.field_words import Field
from samefirm.columns.kinds import ColumnKind, Sheet, clues
from samefirm.columns.name_parts import Parts, Use, plain_parts, split_parts
from samefirm.columns.name_tokens import NEXT_LINE
from samefirm.columns.numerals import with_repeats_doubled
from samefirm.columns.phrases import joined
from samefirm.columns.records import Piece
from samefirm.columns.scripts import NOT_LATIN
from samefirm.columns.statements import payees
from samefirm.columns.twin_letters import MAY_BE_CYRILLIC, as_cyrillic
from samefirm.columns.words import Words, as_numpy
from samefirm.tables.text import one_chunk, replace_where

_FOREIGN = pa.array(["foreign"])


def _read(sheet: Sheet) -> Iterator[Piece]:
    names, websites = read_websites_as_names(sheet["name"], sheet.rules.hosts)
    yield from websites
    countries = sheet.countries
    if len(foreign := _foreign_rows(names)):
        script = Words.of(_FOREIGN.take(np.zeros(len(foreign), np.int32)), foreign, len(sheet))
        yield Piece.of(Field.SCRIPT, script)
        countries = pc.if_else(np.diff(script.rows.offsets) > 0, "foreign", countries)
        names = _with_cyrillic_readings(names, foreign)
    parts = split_parts(_one_cell(payees(names), sheet), sheet.spellings, countries)
    first_parts = offsets_of(np.bincount(parts.record, minlength=len(sheet)))

    def by_record(words: Words) -> Words:
        return Words(Ragged(words.rows.offsets.take(first_parts), words.rows.values), words.vocabulary)

    kept, is_name, is_agent = _true_names(parts, sheet.rules.distributors.names)
    lengths = np.diff(parts.words.rows.offsets)
    in_name = kept & np.repeat(is_name, lengths)
    own = with_repeats_doubled(by_record(parts.words.where(in_name)))
    yield Piece.of(Field.NAME, own)
    yield Piece.of(Field.BRANCH, find_branches(own, parts.uses[in_name], by_record(parts.words), sheet))
    is_form = parts.uses == Use.LEGAL.value
    if (kept := kept & ~in_name).any():
        in_agent = np.repeat(is_agent, lengths)
        is_form &= ~in_agent
        for kind, of_kind in (("alias", kept & ~in_agent), ("agent", kept & in_agent)):
            words = parts.words.where(of_kind)
            some = np.flatnonzero(np.diff(words.rows.offsets))
            yield clues(kind, Words.of(joined(words.take(some), ""), parts.record[some], len(sheet)))
        yield Piece.of(Field.ALIAS, by_record(parts.words.where(kept & ~in_agent)))
    yield Piece.of(Field.LEGAL, by_record(_legal_forms(parts, is_form)))


COLUMN = ColumnKind(("name", "name2", "alias"), _read)


def has_status(names: pa.Array | pa.ChunkedArray) -> Flags:
    """Say which names carry a status, such as DO NOT USE or (old)."""
    parts = plain_parts(one_chunk(names))
    marked = np.zeros(len(names), np.bool_)
    marked[parts.record[parts.words.rows_of(np.flatnonzero(parts.uses == Use.STATUS))]] = True
    return marked


def _true_names(parts: Parts, distributors: tuple[str, ...]) -> tuple[Flags, Flags, Flags]:
    """Mark the words that name somebody, the part that is each record's name, and the agents.

    The name is a trust, or else the first part that has such words and is no agent.
    """
    kept, is_agent = parts.uses >= Use.NAME.value, parts.is_agent
    words = parts.words.where(kept)
    resold = in_distributors(words, distributors)
    if (false := resold | in_placeholders(words, parts)).any():
        kept[kept] = ~false
        # In `Distributor c/o Okapi`, Okapi is the customer.
        is_agent = is_agent & ~np.isin(parts.record, parts.record[words.rows_of(np.flatnonzero(resold))])
        words = words.where(~false)
    is_name = (np.diff(words.rows.offsets) > 0) & ~is_agent
    if (trusts := is_name & parts.is_trust).any():
        is_name &= trusts | ~np.isin(parts.record, parts.record[trusts])
    is_name[is_name] = np.diff(parts.record[is_name], prepend=-1) > 0
    return kept, is_name, parts.is_agent & ~is_name


def _foreign_rows(names: pa.StringArray) -> Ints:
    rows = np.flatnonzero(~as_numpy(pc.string_is_ascii(names), np.bool_)).astype(np.int32)
    return rows[as_numpy(matches(names.take(rows), NOT_LATIN), np.bool_)] if len(rows) else rows


def _with_cyrillic_readings(names: pa.StringArray, foreign: Ints) -> pa.StringArray:
    """Give `ООО Hepxoc` the alias Нерхос. It keeps its name too, since `ООО Apex` may mean what it says."""
    mixed = np.zeros(len(names), np.bool_)
    mixed[foreign] = as_numpy(matches(names.take(foreign), MAY_BE_CYRILLIC), np.bool_)
    written = names.filter(mixed).to_pylist()
    return replace_where(names, mixed, pa.array([f"{name} dba {as_cyrillic(name)}" for name in written], pa.string()))


def _one_cell(names: pa.StringArray, sheet: Sheet) -> pa.StringArray:
    """Join the name, its second line and its aliases, as if they had been written in one cell."""
    for role, marker in (("name2", f" {NEXT_LINE} "), ("alias", " dba ")):
        if role in sheet:
            more = pc.ascii_trim_whitespace(sheet[role])
            is_new = pc.and_(pc.not_equal(more, ""), pc.not_equal(more, names))
            more = pc.replace_substring(more.filter(is_new), "\n", marker)
            names = update(names, is_new, lambda some: pc.binary_join_element_wise(some, more, marker))  # noqa: B023
    return names


def _legal_forms(parts: Parts, is_form: Flags) -> Words:
    offsets, ids = parts.words.where(is_form).rows
    is_used = np.zeros(len(parts.legal_forms), np.bool_)
    is_used[ids] = True
    return Words(Ragged(offsets, offsets_of(is_used)[ids]), parts.legal_forms.filter(is_used))
