"""What keeps two rows or clusters apart. A veto gives rows marks, each a kind and a value, which `Marks` compares."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.components import Touched
from samefirm.arrays.kernels import Flags, Hashes, Ints, Tags, offsets_of, positions_in
from samefirm.arrays.keys import Keys, combine, varies, where
from samefirm.arrays.order import distinct, numbered, order_of
from samefirm.arrays.threads import once
from samefirm.judge.marks import VETO_SHIFT, Marks
from samefirm.judge.rules import Rule


@dataclass(frozen=True)
class Veto:
    rule: Rule
    marks: Keys
    kind: Hashes  # of each mark
    rows: int

    @staticmethod
    def of(rule: Rule, marks: Keys, rows: int, kinds: Hashes | None = None) -> "Veto":
        return Veto(rule, marks, np.zeros(len(marks.row), np.uint64) if kinds is None else kinds, rows)

    @once
    def signature(self) -> Tags:
        """Give a tag of each row's marks, 0 for none. Rows with equal ones cannot clash."""
        return self._signed()

    @once
    def signature_by_mark(self) -> Tags:
        """Give each mark the signature of its row. Most vetoes on whole clusters need no more than that."""
        return self._signed()[self.marks.row]

    def _signed(self) -> Tags:
        signature = np.zeros(self.rows, np.uint32)
        if len(self.kind):
            tags = (combine(self.marks.key, self.kind) >> np.uint64(32)).astype(np.uint32)
            np.add.at(signature, self.marks.row, tags.clip(1))
        return signature

    @staticmethod
    def between(sides: Sequence[Ints], rows: int) -> "Veto":
        """Keep the rows of the first side from those of the second, the third's from the fourth's, and so on."""
        if not sides:
            return Veto.of(Rule.FORBIDDEN, Keys.of(np.zeros(0, np.uint64)), rows)
        numbers = np.repeat(np.arange(len(sides), dtype=np.uint64), [len(side) for side in sides])
        marks = Keys(np.concatenate(sides, dtype=np.int32), combine(numbers, 1))
        return Veto.of(Rule.FORBIDDEN, marks, rows, numbers // np.uint64(2))

    @staticmethod
    def on_pairs(rule: Rule, left: Ints, right: Ints, rows: int) -> "Veto":
        """Keep apart the two rows of each pair."""
        numbers = np.arange(2 * len(left), dtype=np.uint64)
        marks = Keys(np.column_stack([left, right]).ravel(), combine(numbers, 1))
        return Veto.of(rule, marks, rows, numbers // np.uint64(2))

    def shared_within(self, labels: Ints) -> "Veto":
        """Give each row all the marks of its cluster."""
        if not len(self.kind):
            return self
        owner = labels[self.marks.row]
        own = numbered(combine(combine(self.marks.key, self.kind), owner.astype(np.uint64))).first
        own = own[order_of(owner[own])]
        counts = np.bincount(owner[own], minlength=len(labels))
        marks = own[positions_in(offsets_of(counts)[labels], counts[labels])]
        rows = np.arange(len(labels), dtype=np.int32).repeat(counts[labels])
        return Veto.of(self.rule, Keys(rows, self.marks.key[marks]), len(labels), self.kind[marks])

    def parts(self, theirs: "Veto", left: Ints, right: Ints) -> Ints:
        """Return the pairs of one of our rows and one of theirs that this veto keeps apart."""
        if not len(self.kind) or not len(theirs.kind):
            return left[:0]
        pairs = where(theirs.signature[right] != 0)
        ours = self.signature[left[pairs]]
        if not len(pairs := pairs[(ours != 0) & (ours != theirs.signature[right[pairs]])]):
            return pairs
        owners, marks, count = [], [], 0
        for veto, rows in ((self, left[pairs]), (theirs, right[pairs])):
            wanted = distinct(rows)
            own = where(np.isin(veto.marks.row, wanted, kind="table"))
            owners.append(wanted.searchsorted(rows).astype(np.int32) + np.int32(count))
            marks.append(
                (wanted.searchsorted(veto.marks.row[own]) + count, _kinds(1, veto.kind[own]), veto.marks.key[own])
            )
            count += len(wanted)
        owner, kind, value = map(np.concatenate, zip(*marks, strict=True))
        return pairs[Marks.of(count, owner.astype(np.int32), kind, value).objections(*owners) > 0]


def may_clash(vetoes: Sequence[Veto], touched: Touched, groups: Ints) -> Flags:
    """Say which clusters are in a group where some two might clash. The test is cheap, and errs towards yes."""
    found = np.zeros(len(groups), bool)
    for veto in vetoes:
        if len(some := where(touched.of_row[veto.marks.row] >= 0)):
            clusters, is_marked = touched.of_row[veto.marks.row[some]], np.zeros_like(found)
            is_marked[clusters] = True
            several = np.bincount(groups[is_marked], minlength=len(groups)) > 1
            found |= several & varies(groups[clusters], veto.signature_by_mark[some], len(groups))
    return found[groups]


def marks_of(vetoes: Sequence[Veto], touched: Touched) -> Marks:
    """Gather the marks of just these clusters."""
    parts = []
    for number, veto in enumerate(vetoes, 1):
        some = where((owners := touched.of_row[veto.marks.row]) >= 0)
        parts.append((owners[some], _kinds(number, veto.kind[some]), veto.marks.key[some]))
    return Marks.of(len(touched.labels), *map(np.concatenate, zip(*parts, strict=True)))


def objections(vetoes: Sequence[Veto], labels: Ints, left: Ints, right: Ints) -> NDArray[np.int8]:
    """Return the rule of the first veto that keeps each pair's clusters apart, or else `Rule.NEW`."""
    if not len(left):
        return np.zeros(0, np.int8)
    touched = Touched.by(labels, left, right)
    found = marks_of(vetoes, touched).objections(touched.left, touched.right)
    return np.array([Rule.NEW, *(veto.rule for veto in vetoes)], np.int8)[found]


def _kinds(veto: int, kinds: Hashes) -> Hashes:
    return np.uint64(veto) << VETO_SHIFT | kinds % (np.uint64(1) << VETO_SHIFT)
