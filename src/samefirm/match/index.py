"""A list of records with its keys and its counts, which is what records are matched against."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from samefirm.arrays.kernels import Flags, Floats, Hashes, Ints, kernel, positions_in
from samefirm.arrays.keys import Groups, Keys, combine, rows_of, where
from samefirm.arrays.order import as_they_come, distinct, numbered, order_of
from samefirm.arrays.pairs import Pairs, pair_codes
from samefirm.arrays.threads import once, side_by_side
from samefirm.columns import Field, Records
from samefirm.columns.field_words import FieldWords, words_of
from samefirm.columns.lexicon import Described, Lexicon, References, Sides
from samefirm.columns.words import as_bytes, as_strings
from samefirm.config import Config
from samefirm.judge import Clues
from samefirm.judge.names import read_stems
from samefirm.judge.trust import Distrust, find_distrust
from samefirm.match.blocking import Key, KeyTable, build_table, effort_for, search
from samefirm.match.blocking.budget import Budget, key_budget
from samefirm.match.blocking.postings import Postings
from samefirm.match.features import AddedWords, Context, Namesakes, count_changes
from samefirm.match.features.lookalikes import Lookalikes
from samefirm.match.features.sets import word_weights
from samefirm.match.own_columns import OwnColumns

LONG_RECORDS = 250_000  # A longer list does less for each record when it is searched against itself.
_ADDED_WORDS_FROM = 2_000_000  # rows at most
_WORTH_THREADS = 5000  # rows
_PER_IDENTIFIER = 4  # rows, for one number, domain or account of a record


@dataclass(frozen=True)
class Query:
    """Records that are asked about, with their words numbered like the index's."""

    records: Records
    sides: Sides
    clues: Clues
    context: Context


class Index:
    """Records, their keys, and the counts of the whole list. A query never changes the counts.

    The matcher weighs a word, name, address or phone by how many businesses have it. A firm's own duplicates would
    make all of its details look common, so only one row of each rough group is counted.

    `others` is the number of records that will be asked about, and `precedence` says which of equal rows stands for
    them all: by default the first. `distrust` tells which values are no identifiers, if more than this list shows that.
    `hidden` rows can be compared, but they are neither counted nor found.
    """

    def __init__(
        self,
        records: Records,
        config: Config,
        others: int = 0,
        precedence: Hashes | None = None,
        distrust: Callable[[], Distrust] | None = None,
        hidden: Flags | None = None,
        words: Described | None = None,
    ) -> None:
        self.config, self.hidden = config, np.zeros(len(records), np.bool_) if hidden is None else hidden
        self.references = References(records, partial(_one_of_each_business, hidden=self.hidden), words)
        self._precedence, self._distrust = precedence, distrust
        self._whole: Index | None = None
        self.lookalikes = Lookalikes(self.references, ~self.hidden)
        self._find_copies()
        count = int(self.listed.sum())
        self.effort, self.is_long = effort_for(count + others), count > LONG_RECORDS
        self.budget = key_budget(self.references) if self.is_long and not others else Budget()

    def _find_copies(self) -> None:
        first, number = as_they_come(self.references.fingerprints + self.hidden)
        if len(first) < len(number) and self._precedence is not None:
            order = order_of(self._precedence)
            first = order[numbered(number[order]).first]
        self.first_copy: Ints = first[number]
        self.is_first_copy = self.first_copy == np.arange(len(number))
        self.listed = self.is_first_copy & ~self.hidden  # the rows that a search can find

    def __len__(self) -> int:
        return len(self.references)

    @property
    def records(self) -> Records:
        return self.references.records

    @property
    def threads(self) -> int:
        """Return how many threads are worth starting for jobs on all the rows."""
        return self.config.threads if len(self) >= _WORTH_THREADS else 1

    def precedence(self, rows: Ints) -> Hashes:
        """Rank rows, so that the lowest of equal ones stands for them all."""
        return rows.astype(np.uint64) if self._precedence is None else self._precedence[rows]

    def take(self, rows: Ints) -> "Index":
        """Return an index of some of the rows, which keeps the counts of them all."""
        some = copy(self)
        clues = vars(some).get("clues")  # Once these are there, the lexicon has its fillers marked.
        for name in ("table", "clues", "itself", "_identifiers", "_later_copies"):
            vars(some).pop(name, None)
        some.references, some._precedence = self.references.take(rows), self.precedence(rows)
        some.namesakes, some.columns = self.namesakes.take(rows), self.columns.take(rows, some.records)
        some.hidden, some._distrust = self.hidden[rows], lambda: self.clues.distrust
        some.lookalikes, some._whole = self.lookalikes.take(rows), self._whole or self
        if clues:
            some.clues = clues.take(rows, some.records, some.references.lexicon)
        some._find_copies()
        return some

    @once
    def namesakes(self) -> Namesakes:
        return Namesakes(self.references)

    @once
    def columns(self) -> OwnColumns:
        return OwnColumns(self.records)

    @once
    def clues(self) -> Clues:
        clues = Clues(self.records, self.references.lexicon)
        limit = self.config.rules.names_per_domain
        clues.distrust = self._distrust() if self._distrust else find_distrust([clues.uses()], limit)
        clues.mark_fillers()
        return clues

    @once
    def itself(self) -> Query:
        """Return the list as a query, to compare its own rows."""
        sides, context = self.references.beside_itself(), self._context(self.records.coordinates)
        return Query(self.records, sides, self.clues, context._replace(weights=word_weights(sides)))

    def count_all(self) -> None:
        """Take the counts that comparing the list's own rows needs, which are otherwise taken on first use."""
        alike = self.lookalikes
        side_by_side(self.threads, lambda: alike.common, lambda: (self.itself.clues.vetoes, alike.complete()))

    def beside(self, records: Records, known: Clues | None = None) -> Query:
        """Make a query of some records. `known` holds their clues, if those were read with these counts."""
        distrust = self.clues.distrust  # This comes first, since it marks the lexicon that is then copied.
        sides, points = self.references.beside(records, known.fields.lexicon if known else None), records.coordinates
        renumbered = Records(sides.records, as_strings(sides.text), sides.lexicon["sound"], points)
        clues = Clues(renumbered, sides.lexicon, distrust)
        if known:
            clues.identifiers, clues.names = known.identifiers, known.names
        clues.mark_fillers()
        return Query(records, sides, clues, self._context(points))

    def _context(self, points: Floats) -> Context:
        return Context(self.namesakes, self.lookalikes, (self.records.coordinates, points))

    @once
    def table(self) -> KeyTable | Postings:
        return self._table_of_all_keys()

    def _table_of_all_keys(self) -> KeyTable:
        settings = self.config.blocking.max_block, self.config.threads, self.effort, self.budget.types
        return build_table(self.references, *settings, self.listed)

    def forget_table(self) -> None:
        """Free the keys, which take most of the memory and which only searching needs."""
        vars(self).pop("table", None)

    def search(self, records: Records, types: set[Key] | None = None, lexicon: Lexicon | None = None) -> Pairs:
        """Find each record's likeliest rows by the rare keys that they share. Of equal rows only one is found."""
        lexicon = self.references.describe(records.vocabulary, records.sounds) if lexicon is None else lexicon
        sides = Sides(self.records.words, records.words, lexicon, as_bytes(records.vocabulary))
        return search(self.table, sides, records.coordinates, self.config.blocking, types or self.budget.types)

    def search_from(self, rows: Ints) -> Pairs:
        """Do the same for some of the list's own rows. Each pair comes `turned`."""
        rows, settings = rows[self.is_first_copy[rows]], self.config.blocking
        batch = self.records.take(rows)
        if self.is_long:
            settings = replace(settings, per_record=(settings.per_record + 1) // 2)
        sides = self.references.beside_itself()._replace(records=batch.words)
        pairs = search(self.table, sides, batch.coordinates, settings, self.budget.types, rows)
        return self.turned(Pairs(pairs.left, rows[pairs.right], pairs.score * np.float32(self.budget.gain)))

    def turned(self, pairs: Pairs) -> Pairs:
        """Put pairs of the list's own rows the way round that their content decides, so that they get one score."""
        return _turned(pairs, self.references.fingerprints[pairs.left] > self.references.fingerprints[pairs.right])

    def longer_right(self, pairs: Pairs) -> Pairs:
        """Turn pairs so that the words which only one name has are mostly added words."""
        ours, theirs = (self.records.words.lengths(rows, Field.NAME) for rows in pairs[:2])
        return _turned(pairs, ours > theirs)

    @once
    def added_words(self) -> AddedWords:
        """Learn what added words mean in this list, from rows in one street whose names start alike."""
        if self._whole:
            return self._whole.added_words
        street = self.clues.places.street
        is_sampled = street % np.uint64(len(self) // _ADDED_WORDS_FROM + 1) == 0
        rows = where(self.listed & (street != 0) & (self.clues.names != 0) & is_sampled)
        rows = rows[order_of(self.references.fingerprints[rows])]
        order = order_of(keys := combine(street[rows], read_stems(self.clues.fields, rows)))
        left, right = (rows[order[at]] for at in Groups.of(order, keys[order]).neighbours(2))
        pairs = self.longer_right(Pairs(left, right, np.zeros(len(left), np.float32)))
        return AddedWords.learn([count_changes(self.references.beside_itself(), pairs)])

    @once
    def _later_copies(self) -> Ints:
        rows = where(~self.is_first_copy)
        return rows[np.lexsort((self.precedence(rows), self.first_copy[rows]))]

    def with_copies(self, pairs: Pairs) -> Pairs:
        """Pair each record with some of the rows that are equal to its own, and that no search finds."""
        firsts = self.first_copy[self._later_copies]
        starts = firsts.searchsorted(pairs.left)
        counts = np.minimum(firsts.searchsorted(pairs.left, "right") - starts, self.config.blocking.per_record)
        rows = self._later_copies[positions_in(starts, counts)]
        return Pairs(rows, pairs.right.repeat(counts), pairs.score.repeat(counts))

    @once
    def _identifiers(self) -> Keys:
        keys = self.clues.identifiers.values.keys()
        keys = keys.take(self.listed[keys.row])
        return keys.take(np.lexsort((self.precedence(keys.row), keys.key)))

    def sharing_identifiers(self, clues: Clues) -> tuple[Ints, Ints]:
        """Pair rows with the records that have one of their numbers, domains or accounts, in order of record."""
        theirs = clues.identifiers.values
        if not len(theirs.row):
            return theirs.row, theirs.row
        rows, keys = self._identifiers
        starts = keys.searchsorted(theirs.key)
        counts = np.minimum(keys.searchsorted(theirs.key, side="right") - starts, _PER_IDENTIFIER)
        return rows_of(distinct(pair_codes(np.repeat(theirs.row, counts), rows[positions_in(starts, counts)])))[::-1]


def _turned(pairs: Pairs, turn: Flags) -> Pairs:
    return Pairs(np.where(turn, pairs.right, pairs.left), np.where(turn, pairs.left, pairs.right), pairs.score)


def _one_of_each_business(references: References, hidden: Flags) -> Ints:
    by_content = order_of(references.fingerprints)
    by_content = by_content[~hidden[by_content]]
    groups = references.records.by_row("businesses", partial(_rough_groups, references.lexicon))
    return by_content[as_they_come(groups[by_content]).first]


def _rough_groups(lexicon: Lexicon, records: Records) -> Hashes:
    groups = np.zeros(len(records), np.uint64)
    _read_rough_groups(records.words, lexicon, groups)
    return combine(groups, 0)


@kernel
def _read_rough_groups(words: FieldWords, lexicon: Lexicon, groups: Hashes) -> None:
    """Most of a site's duplicates share how the name starts, and the house number or else the town."""
    for record in range(len(groups)):
        name, numbers = words_of(words, record, Field.NAME), words_of(words, record, Field.NUMBER)
        for word in name[:1]:
            groups[record] = lexicon[word].prefix
        if len(numbers):
            groups[record] += lexicon[numbers[0]].hash
            continue
        for word in name[1:2]:
            groups[record] += np.uint64(lexicon[word].prefix) << np.uint64(32)
        for word in words_of(words, record, Field.PLACE)[:1]:
            groups[record] += lexicon[word].hash
