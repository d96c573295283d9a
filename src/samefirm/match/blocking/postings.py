"""The keys of a list that changes: most in a frozen part, and those of the rows that have changed since in another."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from samefirm.arrays.kernels import Flags, Hashes, Ints, inner, kernel
from samefirm.arrays.keys import combine
from samefirm.arrays.order import as_they_come, distinct
from samefirm.columns.lexicon import References
from samefirm.columns.phrases import find_sorted
from samefirm.match.blocking.keys import Effort, Key, word_choices
from samefirm.match.blocking.table import KeyTable, reference_bits, sorted_entries, table_of

_MOST_RECENT = 1 / 8  # of the rows. With more, all are frozen afresh.


class Postings(NamedTuple):
    """A search finds just what it would in the table of all keys.

    Which words make a row's keys depends on the counts, so a frozen row holds only while its choice of words does.
    """

    frozen: Hashes  # entries, sorted by key
    marks: Hashes  # of each frozen row's content and its choice of words, or 0 if it was not listed
    rows: Ints  # where each frozen row stands now, or -1
    recent: Hashes
    tie_breaks: Hashes
    effort: int
    types: tuple[int, ...]

    @staticmethod
    def of(
        references: References,
        threads: int,
        effort: Effort,
        types: Collection[Key] | None,
        listed: Flags,
        earlier: "Postings | None",
    ) -> "Postings":
        marks = combine(references.fingerprints, word_choices(references.beside_itself())) * listed
        now = references.fingerprints, int(effort), tuple(map(int, types or Key))
        if earlier and earlier[-2:] == now[1:] and reference_bits(len(earlier.marks)) == reference_bits(len(marks)):
            first, number = as_they_come(np.append(marks, earlier.marks))
            rows = first[number[len(marks) :]]
            rows[(rows >= len(marks)) | (earlier.marks == 0)] = -1
            is_recent = listed.copy()
            is_recent[rows[rows >= 0]] = False
            if is_recent.sum() <= _MOST_RECENT * len(marks):
                recent = sorted_entries(references, threads, effort, types, is_recent)
                return Postings(earlier.frozen, earlier.marks, rows, recent, *now)
        entries = sorted_entries(references, threads, effort, types, listed)
        return Postings(entries, marks, np.arange(len(marks), dtype=np.int32), np.zeros(0, np.uint64), *now)

    def for_keys(self, keys: Hashes, max_block: int) -> KeyTable:
        """Make the table of just these keys."""
        bits = reference_bits(len(self.tie_breaks))
        keys = distinct(keys >> bits << bits)
        entries = np.empty(min(len(keys) * (max_block + 1), len(self.frozen) + len(self.recent)), np.uint64)
        frozen, recent = (find_sorted(own, keys - np.uint64(1), or_less=True) for own in (self.frozen, self.recent))
        count = _collect(keys, bits, max_block, self.frozen, frozen, self.rows, self.recent, recent, entries)
        entries.resize(count, refcheck=False)
        return table_of(entries, max_block, self.tie_breaks, self.effort)


@kernel
def _collect(
    keys: Hashes,
    bits: np.uint64,
    max_block: int,
    frozen: Hashes,
    before_frozen: Ints,
    rows: Ints,
    recent: Hashes,
    before_recent: Ints,
    entries: Hashes,
) -> int:
    """Write the entries of the keys that few enough rows have, and return their number."""
    filled = 0
    for at in range(len(keys)):
        most = filled + max_block
        end = _copy_block(keys[at], bits, frozen[before_frozen[at] + 1 :], rows, entries, filled, most)
        end = _copy_block(keys[at], bits, recent[before_recent[at] + 1 :], rows[:0], entries, end, most)
        filled = end if end <= most else filled
    return filled


@inner
def _copy_block(
    key: np.uint64, bits: np.uint64, given: Hashes, rows: Ints, entries: Hashes, end: int, most: int
) -> int:
    """Copy the first entries while they have the key, with their rows renumbered if `rows` has any."""
    for at in range(len(given)):
        if given[at] >> bits != key >> bits or end > most:
            break
        row = rows[given[at] - key] if len(rows) else np.int64(given[at] - key)
        if row >= 0 and (at == 0 or given[at] != given[at - 1]):
            entries[end] = key | np.uint64(row)
            end += 1
    return end
