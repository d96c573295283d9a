"""What keeps two clusters apart.

A veto gives rows marks, each a kind and a value. Two clusters clash if both have marks of one kind, but none in common.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from samefirm.kernels import Flags, Hashes, Ints
from samefirm.resolve.arrays import Keys, combine, varies
from samefirm.resolve.evidence import Evidence
from samefirm.tables.decisions import Judgement


class Veto(NamedTuple):
    reason: str
    marks: Keys
    kind: Hashes  # of each mark
    signatures: Keys  # one for each marked row; rows with equal ones cannot clash

    @staticmethod
    def of(reason: str, marks: Keys, rows: int) -> "Veto":
        """A veto with one kind of mark."""
        return Veto(reason, marks, np.zeros(len(marks.row), np.uint64), Keys.of(marks.summed(rows)))


def forbidden(evidence: Evidence, judgements: Sequence[Judgement]) -> Veto:
    """Each `different` judgement and each `never` rule is a kind of its own, whose values are its two sides."""
    judged = np.array([(left, right) for left, right, same in judgements if not same], np.int32).ravel()
    sides = [side for rule in evidence.written.apart for side in rule]
    sizes = np.concatenate([np.ones(len(judged), np.int64), np.array([len(side) for side in sides], np.int64)])
    numbers = np.repeat(np.arange(len(sizes), dtype=np.uint64), sizes)
    marks = Keys(np.concatenate([judged, *sides]), combine(numbers, 1))
    return Veto("forbidden", marks, numbers // np.uint64(2), Keys.of(marks.summed(len(evidence.records))))


def registered(evidence: Evidence) -> Veto:
    """Numbers of one kind must be equal. Numbers of two kinds may be one firm's, if something else says so."""
    rows, country, kind, number, _ = evidence.registrations
    name, placed = evidence.names.hash[rows], country != 0
    by_country, by_holder = np.ones_like(kind), np.zeros_like(kind)
    parts = [
        (Keys(rows, number), kind),
        # Firms that are registered in different countries are different legal entities.
        *((Keys(rows, value).take(placed), by_country[placed]) for value in (country, number)),
        # Without a country, the two numbers of one firm look like those of two, and only the name can tell.
        *((Keys(rows, value).take(value != 0), by_holder[value != 0]) for value in (country, number, name)),
    ]
    signatures = Keys.of(Keys(rows, combine(kind, number)).summed(len(evidence.records)))
    marks, kinds = Keys.concat(marks for marks, _ in parts), np.concatenate([kinds for _, kinds in parts])
    return Veto("different registration numbers", marks, kinds, signatures)


def may_clash(vetoes: Sequence[Veto], labels: Ints, members: Ints, groups: Ints) -> Flags:
    """Which of these clusters are in a group where some two might clash. A cheap test that errs towards yes."""
    found = np.zeros(len(labels) + len(groups), bool)
    for _, _, _, (rows, signatures) in vetoes:
        if len(rows) and len(members):
            any_one = np.zeros(len(labels), np.uint64)
            any_one[labels[rows]] = signatures
            marked = any_one[members] != 0
            suspect = varies(groups[marked], any_one[members[marked]], len(found))
            suspect[groups[varies(labels[rows], signatures, len(labels))[members]]] = True
            found |= suspect & (np.bincount(groups[marked], minlength=len(found)) > 1)
    return found[groups]


class Marks:
    """The marks of some clusters, as a guard."""

    def __init__(self, vetoes: Sequence[Veto], labels: Ints, *clusters: Ints) -> None:
        self._reasons = [veto.reason for veto in vetoes]
        self._of: dict[int, dict[tuple[int, int], set[int]]] = defaultdict(dict)
        wanted = np.zeros(len(labels), bool)
        wanted[np.concatenate(clusters)] = True
        for number, (_, marks, kinds, _) in enumerate(vetoes):
            some = wanted[labels[marks.row]]
            columns = labels[marks.row[some]].tolist(), kinds[some].tolist(), marks.key[some].tolist()
            for cluster, kind, value in zip(*columns, strict=True):
                self._of[cluster].setdefault((number, kind), set()).add(value)

    def clash(self, ours: int, theirs: int) -> str:
        """The reason of the first veto that keeps them apart, or ""."""
        first, second = self._of.get(ours), self._of.get(theirs)
        if not first or not second:
            return ""
        if len(first) > len(second):
            first, second = second, first
        strictest = len(self._reasons)
        for kind, values in first.items():
            if kind[0] < strictest and kind in second and values.isdisjoint(second[kind]):
                strictest = kind[0]
        return self._reasons[strictest] if strictest < len(self._reasons) else ""

    def absorb(self, ours: int, theirs: int) -> None:
        marks = self._of[ours]
        for kind, values in self._of.pop(theirs, {}).items():
            marks.setdefault(kind, set()).update(values)


def clashes(vetoes: Sequence[Veto], labels: Ints, left: Ints, right: Ints) -> list[tuple[int, str]]:
    """The position and the reason of each pair of rows whose clusters clash."""
    pairs = np.arange(len(left), dtype=np.int32)
    ours, theirs = labels[left], labels[right]
    pairs = pairs[may_clash(vetoes, labels, np.concatenate([ours, theirs]), np.tile(pairs, 2))[: len(pairs)]]
    if not len(pairs):
        return []
    marks = Marks(vetoes, labels, ours[pairs], theirs[pairs])
    reasons = map(marks.clash, ours[pairs].tolist(), theirs[pairs].tolist())
    return [(pair, reason) for pair, reason in zip(pairs.tolist(), reasons, strict=True) if reason]
