"""Brings a register's numbers to bear on the rows that have any.

Checking millions of numbers would take longer than all else. So a register is indexed without them, and only the
entries that a row's number may mean, and those that its name has led to, are read in full and judged.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.arrays.kernels import Ints, Ragged, offsets_of, positions_in
from samefirm.arrays.keys import Keys, rows_of, where
from samefirm.arrays.order import distinct, numbered, order_of
from samefirm.arrays.pairs import pair_codes
from samefirm.columns import Field, Records, normalize
from samefirm.columns.words import as_strings
from samefirm.judge import Clues, Finding, Rule, holds
from samefirm.judge.trust import find_distrust
from samefirm.match.index import Index
from samefirm.match.matcher import Matcher
from samefirm.match.model import Model
from samefirm.match.scores import Candidates
from samefirm.registers.entries import NUMBERED
from samefirm.registers.prepared import Prepared
from samefirm.tables.text import hash_text, one_chunk, raw_bytes, take_from_table

_PER_NUMBER = 200  # entries. Each German court numbers its own register, so one number means many.
_TELLING = np.isin(np.arange(256), list(b"123456789abcdefghijklmnopqrstuvwxyz"))


def by_numbers(register: Prepared, model: Model, records: Records, written: pa.Array, found: Ints) -> Ints:
    """Correct the entry that was `found` for each record, or -1, by its numbers, whose cells are `written`.

    A record takes the one entry that has its number, and loses an entry whose number is another.
    """
    rows = where(records.count(Field.REGISTRATION) > 0)
    if not len(rows) or "registration" not in register.entries.column_names:
        return found
    records, named = records.take(rows), found[rows]
    meant = _meant(register.entries["registration"], records, written.take(rows))
    right, entry = rows_of(distinct(np.append(meant, pair_codes(where(named >= 0), named[named >= 0]))))
    if not len(entry):
        return found
    first, left = numbered(entry)
    roles = [role for role in NUMBERED if role in register.entries.column_names]
    entries = normalize(take_from_table(register.entries.select(roles), entry[first]), model.spellings)
    config = register.index.config
    distrust = find_distrust([Clues(entries).uses(), Clues(records).uses()], config.rules.names_per_domain)
    matcher = Matcher(Index(entries, config, len(records), distrust=lambda: distrust), model)
    scores = matcher.score(matcher.index.beside(records), Candidates.unscored(left, right), ["company"])
    entry = register.first_lines[entry]
    is_named, has_number = entry == named[right], matcher.judge(scores, "company").rule == Rule.REGISTRATION
    named[right[is_named & holds(scores.reason, Finding.OTHER_REGISTRATION)]] = -1
    holders = rows_of(distinct(pair_codes(right[has_number], entry[has_number])))
    # Where several entries have the number, the name must have chosen one of them.
    named[np.setdiff1d(holders[0], right[has_number & is_named])] = -1
    is_alone = np.bincount(holders[0], minlength=len(rows))[holders[0]] == 1
    named[holders[0][is_alone]] = holders[1][is_alone]
    corrected = found.copy()
    corrected[rows] = named
    return corrected


def _meant(cells: pa.ChunkedArray, records: Records, written: pa.Array) -> NDArray[np.int64]:
    """Pair each record with the entries whose number resembles one of its own, as written or as normalised."""
    cleaned = pc.replace_substring_regex(records.text(Field.REGISTRATION), r"(^| )\w*:\w*:", "\n")
    asked = Keys.concat([_rough_keys(written, 0), _rough_keys(cleaned, 0)])
    starts = np.cumsum([0, *map(len, cells.chunks)])
    keys = Keys.concat(map(_rough_keys, cells.chunks, starts))
    keys = keys.take(order_of(keys.key))
    first = keys.key.searchsorted(asked.key)
    counts = np.minimum(keys.key.searchsorted(asked.key, "right") - first, _PER_NUMBER)
    return pair_codes(asked.row.repeat(counts), keys.row[positions_in(first, counts)])


def _rough_keys(cells: pa.Array, first_row: int) -> Keys:
    """Hash the letters and digits of each line, without the zeros, since numbers are padded in many ways."""
    lines = pc.split_pattern(one_chunk(cells), "\n")
    offsets, letters = raw_bytes(pc.ascii_lower(lines.flatten()))
    kept = _TELLING[letters]
    hashes = hash_text(as_strings(Ragged(offsets_of(kept)[offsets], letters[kept])))
    rows = (pc.list_parent_indices(lines).to_numpy() + first_row).astype(np.int32)
    return Keys(rows, hashes).take(hashes != 0)
