"""Searches from each record towards the references."""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

import numpy as np

from samefirm.arrays.kernels import Floats, Hashes, Ints, Ragged, inner, kernel, prefetch, row
from samefirm.arrays.order import numbered
from samefirm.arrays.pairs import Pairs, pair_codes
from samefirm.columns.lexicon import Sides
from samefirm.config import Blocking
from samefirm.match.blocking.keys import TYPE_MASK, Effort, Key, keys_of
from samefirm.match.blocking.postings import Postings
from samefirm.match.blocking.table import SMALL_BLOCK, KeyTable, block_of, find_blocks

# Keys that repeat the evidence of another type weigh less, and those that identify a business weigh more.
TYPE_WEIGHTS = dict.fromkeys(Key, 1.0) | {
    Key.PREFIX_PAIR: 0.5,
    Key.SOUND_WORD: 0.5,
    Key.SOUND_PAIR: 0.5,
    Key.SOUND_NUMBER: 0.5,
    Key.INITIALS: 0.5,
    Key.LETTERS: 0.15,
    Key.WHOLE_NAME: 2.0,
    Key.NUMBER_STREET: 2.0,
    Key.DOMAIN: 3.0,
    Key.PHONE: 5.0,
    Key.IDENTIFIER: 8.0,
}
DECISIVE = 5.0  # a record with such a partner from its small blocks need not read its large ones
FAR_BEHIND = 0.35  # a partner with less than this share of the best one's score is dropped

# In long lists, a record first tries the few keys that say both who and where it is. If they give it a partner with
# this score, the search ends, and its scores are raised by what the other keys would usually have added.
FIRST_KEYS = (Key.NAME_ADDRESS, Key.WHOLE_NAME_PLACE, Key.PHONE, Key.DOMAIN, Key.IDENTIFIER)
SETTLED, WITH_ALL_KEYS = 0.9, 2.7

LOOK_AHEAD = 24  # keys, to hide the wait for memory
TABLE_SLOTS = 4096  # more than one record's small blocks can fill
_LINE = 16  # members in a line of the processor's cache


class _Limits(NamedTuple):
    partners: int
    decisive: float
    far_behind: float
    least_best: float = 0.0  # A record whose best partner scores less gets no pairs.


class _Tally(NamedTuple):
    """A hash table of one record's partners and their scores."""

    gains: Floats  # by type and block size
    partners: Ints  # -1 in an empty slot
    totals: Floats
    used: Ints  # the slots that are not empty
    waiting: Pairs  # room for a list of partners, on their way in or out


def search(
    table: KeyTable | Postings,
    sides: Sides,
    coordinates: Floats,
    settings: Blocking,
    types: Collection[Key] | None = None,
    own_rows: Ints | None = None,
) -> Pairs:
    """Each record's best references, best first. Each shared key adds `type weight / log2(2 + block size)`.

    With `types`, every record looks up all its keys of these types and no others.
    `own_rows` says which reference each record itself is, when a list is searched against itself.
    """
    limits = _Limits(settings.per_record, DECISIVE, FAR_BEHIND)
    if own_rows is not None:  # Within one list, a record's second-best partner is as true as its best.
        # Only a very long list goes without some types, so that it scores less, and its large blocks cost the most.
        limits = limits._replace(decisive=2 * DECISIVE if types is None else DECISIVE / 2, far_behind=FAR_BEHIND / 2)
    if table.effort == Effort.THOROUGH:
        limits = limits._replace(decisive=np.inf, far_behind=limits.far_behind / 2)
    rows = np.arange(len(coordinates), dtype=np.int32)
    searcher = _Searcher(table, sides, coordinates, settings, np.full_like(rows, -1) if own_rows is None else own_rows)
    if table.effort == Effort.THOROUGH:
        return _with_acronyms(searcher, rows, types, limits)
    if own_rows is None and types is None:
        return _settled_early(searcher, rows, limits)
    return searcher.look_up(rows, types, limits)


class _Searcher:
    """The room for searching some records at a time."""

    def __init__(
        self, table: KeyTable | Postings, sides: Sides, coordinates: Floats, settings: Blocking, own_rows: Ints
    ) -> None:
        self._table, self._sides, self._coordinates, self._own_rows = table, sides, coordinates, own_rows
        self._max_block = settings.max_block
        partners, used = np.full((2, TABLE_SLOTS), -1, np.int32)
        totals = np.zeros(TABLE_SLOTS, np.float32)
        self._tally = _Tally(_gains(settings.max_block), partners, totals, used, Pairs.blank(TABLE_SLOTS))

    def look_up(self, rows: Ints, types: Collection[Key] | None, limits: _Limits) -> Pairs:
        sides, count = self._sides, 0
        out = Pairs.blank(len(rows) * limits.partners)  # Memory that is never written costs nothing.
        for some, keys in keys_of(sides.records, sides, self._coordinates, rows, Effort(self._table.effort), types):
            table = self._table.for_keys(keys.values, self._max_block)
            find_blocks(table, keys.values)
            count = _search(table, some, keys, self._own_rows, limits, self._tally, out, count)
        return Pairs._make(column[:count].copy() for column in out)


@cache
def _gains(max_block: int) -> Floats:
    weights = np.array([TYPE_WEIGHTS[key] for key in Key])
    return (weights[:, None] / np.log2(2 + np.arange(max_block + 1))).astype(np.float32)


def _settled_early(searcher: _Searcher, rows: Ints, limits: _Limits) -> Pairs:
    settled = searcher.look_up(rows, FIRST_KEYS, limits._replace(least_best=SETTLED, decisive=SETTLED))
    rest = searcher.look_up(np.delete(rows, settled.right), None, limits)
    pairs = Pairs.concat([settled._replace(score=settled.score * np.float32(WITH_ALL_KEYS)), rest])
    return pairs.take(np.argsort(pairs.right, kind="stable"))


def _with_acronyms(searcher: _Searcher, rows: Ints, types: Collection[Key] | None, limits: _Limits) -> Pairs:
    """An acronym has nothing else in common with its name, so it is seldom among the best and has places of its own."""
    places, initials = limits.partners // 5, [Key.INITIALS] * (types is None or Key.INITIALS in types)
    best = searcher.look_up(rows, types, limits._replace(partners=limits.partners - places))
    pairs = Pairs.concat([best, searcher.look_up(rows, initials, limits._replace(partners=places))])
    pairs = pairs.take(np.sort(numbered(pair_codes(pairs.right, pairs.left)).first))
    return pairs.take(np.argsort(pairs.right, kind="stable"))


@kernel
def _search(
    table: KeyTable, rows: Ints, blocks: Ragged, own_rows: Ints, limits: _Limits, tally: _Tally, out: Pairs, filled: int
) -> int:
    """Add these rows' pairs to the `filled` ones, and return how many there are then."""
    ready = 0
    for index in range(len(rows)):
        own_blocks, own = row(blocks, index), own_rows[rows[index]]
        ready = _expect(table, blocks.values, ready, min(blocks.offsets[index + 1] + LOOK_AHEAD, len(blocks.values)))
        used, best = _add_small(table, own_blocks, own, tally)
        if best < limits.decisive:
            used, best = _add_large(table, own_blocks, own, tally, used, best)
        least = best * np.float32(limits.far_behind) if best >= limits.least_best else np.float32(np.inf)
        count = _keep_best(table, tally.waiting, _empty(tally, used, least), out, filled, limits.partners)
        for at in range(filled, filled + count):
            out.right[at] = rows[index]
        filled += count
    return filled


@inner
def _expect(table: KeyTable, blocks: Hashes, start: int, end: int) -> int:
    """Start loading the members of the small ones among some blocks."""
    for at in range(start, end):
        size, first = block_of(table, blocks[at])
        first *= (size > 1) & (size <= SMALL_BLOCK)
        prefetch(table.members, first)
        prefetch(table.members, first + SMALL_BLOCK - 1)
    return end


@inner
def _add_small(table: KeyTable, blocks: Hashes, own: int, tally: _Tally) -> tuple[int, np.float32]:
    """Tally the small blocks. Their sizes cannot be foreseen, so they are first strung together without a branch."""
    count, waiting = np.uint64(0), tally.waiting
    for block in blocks:
        length, start = block_of(table, block)
        size = np.uint64(length * (length <= SMALL_BLOCK))
        gain, first = tally.gains[block & np.uint64(TYPE_MASK), size], np.uint64(start * (size > 1))
        for member in range(SMALL_BLOCK):
            waiting.left[count + np.uint64(member)] = table.members[first + np.uint64(member)]
            waiting.score[count + np.uint64(member)] = gain
        waiting.left[count] = start if size == 1 else table.members[first]
        count += size
    used, best = 0, np.float32(0)
    for at in range(np.int64(count)):
        if waiting.left[at] != own:
            used, total = _add(tally, used, waiting.left[at], waiting.score[at])
            best = max(best, total)
    return used, best


@inner
def _add_large(
    table: KeyTable, blocks: Hashes, own: int, tally: _Tally, used: int, best: np.float32
) -> tuple[int, np.float32]:
    for block in blocks:
        size, start = block_of(table, block)
        for member in range(start, start + (size + _LINE - 1) * (size > SMALL_BLOCK), _LINE):
            prefetch(table.members, member)
    for block in blocks:
        size, start = block_of(table, block)
        if size > SMALL_BLOCK and used + size < TABLE_SLOTS // 2:  # A fuller table would be slow.
            gain = tally.gains[block & np.uint64(TYPE_MASK), size]
            for reference in table.members[start : start + size]:
                if reference != own:
                    used, total = _add(tally, used, reference, gain)
                    best = max(best, total)
    return used, best


@inner
def _add(tally: _Tally, used: int, reference: int, gain: np.float32) -> tuple[int, np.float32]:
    """Returns how many partners there are then, and this one's score."""
    slot = np.uint64(reference * 40503 >> 4 & TABLE_SLOTS - 1)
    while (tally.partners[slot] != reference) & (tally.partners[slot] >= 0):
        slot = (slot + np.uint64(1)) & np.uint64(TABLE_SLOTS - 1)
    # Whether a partner is new cannot be foreseen, so that takes no branch.
    is_new, total = tally.partners[slot] < 0, tally.totals[slot] + gain
    tally.partners[slot], tally.totals[slot], tally.used[np.uint64(used)] = reference, total, slot
    return used + is_new, total


@inner
def _empty(tally: _Tally, used: int, least: np.float32) -> int:
    """Empty the tally, list the partners that score at least this as waiting, and return their number."""
    count = np.uint64(0)
    for slot in tally.used[:used]:
        score = tally.totals[slot]
        tally.waiting.left[count], tally.waiting.score[count] = tally.partners[slot], score
        tally.partners[slot], tally.totals[slot] = -1, 0
        count += np.uint64(score >= least)
    return int(np.int64(count))


@inner
def _keep_best(table: KeyTable, waiting: Pairs, count: int, out: Pairs, start: int, limit: int) -> int:
    """Insertion-sort the best waiting partners into the output, and return their number."""
    if count > limit > 0:  # Breaking a tie reads far-off memory, so those that cannot be kept go first.
        least, kept = _lowest_of_best(waiting.score[:count], out.score[start : start + limit]), 0
        for at in range(count):
            waiting.left[kept], waiting.score[kept] = waiting.left[at], waiting.score[at]
            kept += waiting.score[at] >= least
        count = kept
    for reference in waiting.left[: count * (count > 2)]:
        prefetch(table.tie_breaks, reference)
    end = start
    for index in range(count):
        reference, score, at = waiting.left[index], waiting.score[index], end
        while at > start and (
            score > out.score[at - 1]
            or (score == out.score[at - 1] and table.tie_breaks[reference] < table.tie_breaks[out.left[at - 1]])
        ):
            if at < start + limit:
                out.left[at], out.score[at] = out.left[at - 1], out.score[at - 1]
            at -= 1
        if at < start + limit:
            out.left[at], out.score[at] = reference, score
            end = min(end + 1, start + limit)
    return end - start


@inner
def _lowest_of_best(scores: Floats, best: Floats) -> np.float32:
    """Fill `best` with the highest scores, and return the last."""
    for at in range(len(best)):
        best[at] = 0
    for score in scores:
        if score > best[-1]:
            for at in range(len(best)):
                best[at], score = max(best[at], score), min(best[at], score)
    return best[-1]
