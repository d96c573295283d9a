"""Puts together the pruner's features and the matcher's."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property, partial
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from samefirm.arrays.kernels import Flags, Floats
from samefirm.arrays.pairs import Pairs, Rivals
from samefirm.columns.lexicon import Sides
from samefirm.match.blocking import Effort
from samefirm.match.features import (
    addresses,
    claims,
    contacts,
    first_words,
    grams,
    lookalikes,
    meanings,
    names,
    namesakes,
    overlap,
    strings,
    traps,
)
from samefirm.match.features.added_words import AddedWords
from samefirm.match.features.knowledge import knowledge
from samefirm.match.features.namesakes import Namesakes
from samefirm.match.features.rows import AGAINST, EITHER, FOR, as_columns, layout

# A model names the features that it reads. New ones leave the version alone; one whose meaning changes raises it.
VERSION = 1
EARTH_KILOMETRES = 6371
NO_DISTANCE = -1.0
PLAUSIBLE = 0.02  # the least probability of a rival

Columns = Mapping[str, Floats]


class Context(NamedTuple):
    """What the matcher knows beyond the two records' words."""

    namesakes: Namesakes
    lookalikes: lookalikes.Lookalikes
    points: tuple[Floats, Floats]  # the coordinates of the references, and of the records
    added: AddedWords = AddedWords.learn()
    claimed: claims.Claimed | None = None
    weights: tuple[Floats, Floats] | None = None  # the `word_weights` of the sides, if many batches will need them


def word_weights(sides: Sides) -> tuple[Floats, Floats]:
    """Copy each word's weight in a name and in an address out of the lexicon, so that more of them fit in the cache."""
    return sides.lexicon["name_weight"].copy(), sides.lexicon["address_weight"].copy()


class _Shared:
    """What all chunks of a batch have in common."""

    def __init__(self, sides: Sides, context: Any, groups: "Groups") -> None:
        self.sides, self.context, self.groups = sides, context, groups

    @cached_property
    def weights(self) -> tuple[Floats, Floats]:
        return (self.context and self.context.weights) or word_weights(self.sides)


class Features(Columns):
    """The features of some pairs. Each group of them is computed when it is first read."""

    def __init__(self, shared: _Shared, pairs: Pairs, rivals: Rivals) -> None:
        self.shared, self.sides, self.pairs, self.rivals = shared, shared.sides, pairs, rivals
        self.context: Context = shared.context
        self.texts: dict[str, strings.Texts] = {}
        self._known: dict[str, Floats] = {}

    def __getitem__(self, name: str) -> Floats:
        if name not in self._known:
            self._known |= self.shared.groups[name](self)
        return self._known[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.shared.groups)

    def __len__(self) -> int:
        return len(self.shared.groups)

    def take(self, rows: Any) -> "Features":
        taken = Features(self.shared, self.pairs.take(rows), Rivals(*(column[rows] for column in self.rivals)))
        taken._known = {name: column[rows] for name, column in self._known.items()}
        return taken

    def among(self, rivals: Rivals) -> "Features":
        """The same pairs among other rivals. Only the features that read those are computed again."""
        other = Features(self.shared, self.pairs, rivals)
        other._known = {name: column for name, column in self._known.items() if name not in _BY_RIVALS}
        return other

    def where(self, name: str, wanted: Flags) -> Floats:
        """A feature that need only be right for some pairs. It may be 0 for the others."""
        if name in self._known:
            return self[name]
        values, rows = np.zeros(len(wanted), np.float32), np.flatnonzero(wanted)
        if len(rows):
            values[rows] = self.take(rows)[name]
        return values

    def by_kernel(self, module: ModuleType, *more: Any) -> Columns:
        rows = np.zeros(len(self.pairs.right), _layout(module))
        module.compare(self.sides, self.pairs.left, self.pairs.right, *more, rows)
        return as_columns(rows)


@cache
def _layout(module: ModuleType) -> np.dtype[np.void]:
    return layout(module.FEATURES)


Compute = Callable[[Features], Columns]
Groups = dict[str, Compute]  # what computes each feature
_PRUNER: Groups = {}
_MATCHER: Groups = {}
DIRECTIONS: dict[str, int] = {"grain": FOR}


def _group(directions: Mapping[str, int], *readers: Groups) -> Callable[[Compute], Compute]:
    def register(compute: Compute) -> Compute:
        DIRECTIONS.update(directions)
        for groups in readers:
            groups.update(dict.fromkeys(directions, compute))
        return compute

    return register


@_group({"block_score": FOR, "block_rank": EITHER, "block_rival": EITHER, "block_rivals_total": EITHER}, _PRUNER)
def _blocking(of: Features) -> Columns:
    score, alone = of.pairs.score, of.rivals.rank < 0
    return {
        "block_score": score,
        "block_rank": of.rivals.rank,
        "block_rival": np.where(alone, -1, of.rivals.rival / score),
        "block_rivals_total": np.where(alone, -1, of.rivals.others / score),
    }


@_group(overlap.FEATURES, _PRUNER)
def _overlap(of: Features) -> Columns:
    return of.by_kernel(overlap, *of.shared.weights)


@_group(names.FEATURES, _MATCHER)
def _names(of: Features) -> Columns:
    return of.by_kernel(names, of.shared.weights[0], of.context.added, of.context.namesakes.list_size)


@_group(addresses.FEATURES, _MATCHER)
def _addresses(of: Features) -> Columns:
    return of.by_kernel(addresses, of.shared.weights[1])


@_group(contacts.FEATURES, _MATCHER)
def _contacts(of: Features) -> Columns:
    return of.by_kernel(contacts)


@_group(grams.FEATURES, _PRUNER, _MATCHER)
def _grams(of: Features) -> Columns:
    return of.by_kernel(grams, of.shared.weights[0], grams.blank_marks())


@_group(meanings.FEATURES, _MATCHER)
def _wording(of: Features) -> Columns:
    return of.by_kernel(meanings, of.shared.weights[0], knowledge())


@_group(dict.fromkeys(traps.FEATURES, AGAINST), _MATCHER)
def _traps(of: Features) -> Columns:
    return traps.compare(of)


@_group(dict.fromkeys(traps.LIKENESSES, FOR), _MATCHER)
def _likenesses(of: Features) -> Columns:
    return traps.likenesses(of)


@_group(claims.FEATURES, _MATCHER)
def _claims(of: Features) -> Columns:
    return claims.compare(of.sides, of.pairs, of.rivals.rival, of.context.claimed)


@_group({"distance": EITHER}, _MATCHER)
def _distance(of: Features) -> Columns:
    """In kilometres on a flat map, which is exact enough at the distances that matter."""
    points, pairs = of.context.points, of.pairs
    distance = np.full(len(pairs.right), NO_DISTANCE, np.float32)
    if not len(given := np.flatnonzero(~np.isnan(points[1][pairs.right, 0]))):
        return {"distance": distance}
    ours, theirs = np.radians(points[0][pairs.left[given]]), np.radians(points[1][pairs.right[given]])
    north, east = (ours - theirs).T
    distance[given] = np.nan_to_num(EARTH_KILOMETRES * np.hypot(north, east * np.cos(ours[:, 0])), nan=NO_DISTANCE)
    return {"distance": distance}


@_group(dict.fromkeys(namesakes.FEATURES, AGAINST), _MATCHER)
def _namesakes(of: Features) -> Columns:
    return of.context.namesakes.compare(of.sides, of.pairs)


@_group(dict.fromkeys(lookalikes.FEATURES, AGAINST), _MATCHER)
def _lookalikes(of: Features) -> Columns:
    return of.context.lookalikes.compare(of, of.pairs.left)


@_group(first_words.FEATURES, _MATCHER)
def _first_words(of: Features) -> Columns:
    return of.context.lookalikes.compare_first_words(of, of.pairs.left)


@_group({"address_crowding": AGAINST}, _MATCHER)
def _crowding(of: Features) -> Columns:
    """One address says more in a list of plants than in a list of registered offices."""
    one_door = traps.at_one_door(of)
    return {"address_crowding": np.where(one_door, np.float32(of.context.namesakes.crowding), np.float32(1))}


@_group({"rival_probability": EITHER, "rivals_total": EITHER, "rival_margin": FOR}, _MATCHER)
def _rivals(of: Features) -> Columns:
    # The pair's own probability is left out: the matcher would inherit the pruner's mistakes on new data.
    rival, others, _ = of.rivals
    margin = np.zeros_like(rival)
    some = np.flatnonzero(rival > PLAUSIBLE)
    margin[some] = claims.log_odds(of.pairs.score[some]) - claims.log_odds(rival[some])
    margin[(rival >= 0) & (rival <= PLAUSIBLE)] = claims.WIDEST_MARGIN
    return {"rival_probability": rival, "rivals_total": others, "rival_margin": margin.clip(max=claims.WIDEST_MARGIN)}


def _string_score(feature: str, of: Features) -> Columns:
    text = strings.SCORERS[feature][0]
    if text not in of.texts:
        of.texts[text] = strings.texts(text, of.sides, of.pairs, of)
    return {feature: strings.score(feature, of.texts[text])}


for _feature, (_text, *_) in strings.SCORERS.items():
    _group({_feature: FOR if _text == "name" else EITHER}, _MATCHER)(partial(_string_score, _feature))

_BY_RIVALS = {name for name, group in _MATCHER.items() if group in (_claims, _rivals)}
PRUNER_FEATURES, MATCHER_FEATURES = tuple(_PRUNER), tuple(_MATCHER)
COSTLY_FEATURES = (
    *grams.FEATURES,
    *meanings.FEATURES,
    *lookalikes.FEATURES,
    *first_words.FEATURES,
    *traps.FEATURES,
    *traps.LIKENESSES,
    *strings.SCORERS,
)


def affordable(effort: Effort, features: tuple[str, ...]) -> list[str]:
    """A model for long lists has so many labels that it does without the features that take longest."""
    return [name for name in features if effort == Effort.THOROUGH or name not in COSTLY_FEATURES]


def _chunks(shared: _Shared, pairs: Pairs, rivals: Rivals, size: int) -> Iterator[Features]:
    """Few enough pairs that their features stay in the cache. There is always one chunk."""
    every = Features(shared, pairs, rivals)
    return (every.take(slice(first, first + size)) for first in range(0, len(pairs.score) or 1, size))


def pruner_features(sides: Sides, pairs: Pairs, rivals: Rivals, context: Context | None = None) -> Iterator[Features]:
    """The features of the pairs that blocking gave, a chunk at a time."""
    return _chunks(_Shared(sides, context, _PRUNER), pairs, rivals, 65536)


def matcher_features(sides: Sides, pairs: Pairs, rivals: Rivals, context: Context) -> Iterator[Features]:
    """The features of the pairs that the pruner scored, a chunk at a time."""
    return _chunks(_Shared(sides, context, _MATCHER), pairs, rivals, 32768)
