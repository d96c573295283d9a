"""The index of a list that changes. It is made from the one before, and answers as one that is made afresh."""

from copy import copy
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from samefirm.arrays.kernels import Flags, Hashes, Ints
from samefirm.arrays.keys import combine
from samefirm.arrays.pairs import Pairs
from samefirm.arrays.row_cache import RowCache
from samefirm.arrays.threads import in_shares, once, side_by_side
from samefirm.columns import Records
from samefirm.columns.words import as_strings
from samefirm.config import Config
from samefirm.match.blocking.postings import Postings
from samefirm.match.index import Index

_MANY_SEARCHERS = 250_000  # For more, a table of all keys is made sooner than those of their own.


class GrowingIndex(Index):
    """It reads only the new rows and makes only their keys. The counts are always taken over the whole list."""

    _earlier: Postings | None = None

    @staticmethod
    def of(records: Records, config: Config, hidden: Flags) -> "GrowingIndex":
        return GrowingIndex(replace(records, cache=RowCache()), config, hidden=hidden)

    def changed(self, added: Records, order: Ints, hidden: Flags) -> "GrowingIndex":
        """Index the rows that `order` takes from these rows followed by the `added` ones."""
        sides = self.references.beside(added)
        added = Records(sides.records, as_strings(sides.text), sides.lexicon["sound"].copy(), added.coordinates)
        records, words = self.records.followed_by(added, order), self.references.described(sides.lexicon)
        later = GrowingIndex(records, self.config, hidden=hidden, words=words)
        lexicon = later.references.lexicon
        lexicon["sound"] *= lexicon["in_names"] > 0  # The only name that had a word may be gone.
        later._earlier = vars(self).get("table", self._earlier)
        return later

    @once
    def table(self) -> Postings:
        earlier, self._earlier = self._earlier, None
        return Postings.of(self.references, self.config.threads, self.effort, self.budget.types, self.listed, earlier)

    @once
    def veto_marks(self) -> Hashes:
        """Hash all that a row may veto by."""
        clues = copy(self.clues)  # The marks themselves need not be kept.
        return reduce(combine, (veto.signature for veto in clues.vetoes), np.zeros(len(self), np.uint64))

    def search_from(self, rows: Ints) -> Pairs:
        searched: Index = copy(self)
        searched.table = self._table_of_all_keys() if len(rows) > _MANY_SEARCHERS else self.table
        return Pairs.concat(in_shares(partial(Index.search_from, searched), rows, self.threads))

    def complete(self) -> None:
        """Make all the parts that need the whole list."""
        side_by_side(
            self.threads,
            lambda: self.table,
            lambda: self.lookalikes.complete(),
            lambda: (self._identifiers, self.veto_marks),
            lambda: (self.namesakes, self.columns),
        )
        vars(self.clues).pop("places", None)  # It is large, and has only helped to make them.
