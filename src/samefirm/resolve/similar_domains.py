"""Finds domains that may be one: a name under two suffixes, or one slip of the finger apart."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from samefirm.arrays.kernels import Flags, Floats, Ints
from samefirm.arrays.keys import Groups, Keys, combine, either_way, repeated, rows_of, shared, where
from samefirm.arrays.order import distinct, starts_run
from samefirm.arrays.pairs import Pairs
from samefirm.columns import Field
from samefirm.judge import Clues
from samefirm.judge.findings import Finding
from samefirm.judge.places import differ
from samefirm.tables.text import hash_text, raw_bytes

_SHORTEST = 4  # Among shorter names, nearly all are one edit from another.
_LONGEST = 63  # as in the DNS
_REACH = 10
_WEIGHTS = np.cumprod(np.full(_LONGEST, 0x9E3779B97F4A7C15, np.uint64))
_SIBLING_CHANCES = np.array([0.8, 0.3], np.float32)  # the second for rows in different places
_NAMES_ALIKE = 80


def deletion_keys(labels: pa.StringArray, edited: Flags | None = None) -> Keys:
    """A hash of each label, and of each `edited` one less each letter. Two labels one edit apart share one."""
    offsets, data = raw_bytes(labels)
    sizes, parts = np.diff(offsets), []
    for size in np.unique(sizes[sizes <= _LONGEST]).tolist():
        rows = where(sizes == size)
        letters = data[offsets[rows, None] + np.arange(size)].astype(np.uint64)
        before = np.cumsum(letters * _WEIGHTS[:size], axis=1)
        parts.append(Keys(rows, before[:, -1]))
        if size >= _SHORTEST:
            # Dropping a letter moves each later one to the weight before its own.
            moved = np.cumsum(letters[:, 1:] * _WEIGHTS[: size - 1], axis=1)
            dropped = np.column_stack([moved[:, -1], before[:, :-1] + moved[:, -1:] - moved])
            fresh = np.column_stack([np.ones(len(rows), bool), letters[:, 1:] != letters[:, :-1]])
            fresh &= True if edited is None else edited[rows, None]
            parts.append(Keys(np.repeat(rows, fresh.sum(axis=1)), dropped[fresh]))
    return Keys.concat(parts)


def similar_domains(clues: Clues, company: Ints) -> Iterator[tuple[Pairs, Finding]]:
    """Pairs of rows with the chance that they are one company, and the reason."""
    domains = clues.domains
    if len(domains.row) < 2 or not np.ptp(company[domains.row]):
        return
    # One entry for each domain of each company: that of its last row.
    identity = combine(hash_text(domains.text), company[domains.row].astype(np.uint64))
    order = np.lexsort((-domains.row, identity))
    order = order[starts_run(identity[order])]
    rows, text, labels = domains.row[order], domains.text.take(order), domains.labels().take(order)
    keys = shared(repeated(deletion_keys(labels)), company[rows])
    groups = Groups.of(*keys.take(np.lexsort((keys.row, keys.key))))
    first, second = rows_of(distinct(either_way(*(groups.row[side] for side in groups.neighbours(_REACH)))))
    left, right = rows[first], rows[second]
    wanted = company[left] != company[right]
    first, second, left, right = first[wanted], second[wanted], left[wanted], right[wanted]
    if not len(left):
        return
    edits, whole_edits = (_compare(OSA.distance, column, first, second) for column in (labels, text))
    unnamed = (clues.names[left] == 0) | (clues.names[right] == 0)
    alike = _compare(fuzz.partial_ratio, clues.records.take(rows).text(Field.NAME), first, second) >= _NAMES_ALIKE
    plausible = (whole_edits > 0) & (unnamed | alike)
    size = pc.utf8_length(labels).to_numpy()
    typo = _typo_chance(np.maximum(size[first], size[second]))
    # A slip is seldom made twice, and seldom lands where other names lie one key away as well.
    uses = np.bincount(company[domains.row], minlength=len(company))[company[rows]]
    typo[np.minimum(uses[first], uses[second]) > 1] /= 4
    slip = (edits == 1) & (whole_edits == 1)
    crowd = np.bincount(np.concatenate([first[slip], second[slip]]), minlength=len(rows))
    typo /= np.minimum(crowd[first], crowd[second]).clip(1)
    places = clues.places
    elsewhere = np.any([differ(area[left], area[right]) for area in (places.city, places.region, places.country)], 0)
    typo[elsewhere] /= 4
    for some, chance, reason in (
        (edits == 0, _SIBLING_CHANCES[elsewhere.astype(np.int8)], Finding.OTHER_ENDING),
        (slip, typo, Finding.DOMAIN_SLIP),
        ((edits == 1) & (whole_edits > 1), typo / 4, Finding.DOMAIN_SLIP),
    ):
        some &= plausible
        yield Pairs(left[some], right[some], chance[some]), reason


def _typo_chance(letters: Ints) -> Floats:
    """The longer a name, the less likely it is that another firm's differs from it by one key."""
    return np.interp(letters, (_SHORTEST, 6, 12), (0.1, 0.5, 0.75)).astype(np.float32)


def _compare(scorer: Any, text: pa.StringArray, left: Ints, right: Ints) -> Floats:
    return process.cpdist(text.take(left).to_pylist(), text.take(right).to_pylist(), scorer=scorer)
