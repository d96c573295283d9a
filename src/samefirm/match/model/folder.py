"""A model and its folder: `model.json`, and the forests in LightGBM's text format."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property, lru_cache, reduce
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from samefirm.arrays.kernels import Floats
from samefirm.config import GRAINS, Grain
from samefirm.errors import SamefirmError
from samefirm.judge.rules import ASKED, Limits
from samefirm.match import features
from samefirm.match.model.trees import Forest

FORMAT = 3
_ONE_LIST = ("one_list_pruner", "one_list_matcher")
FILES = ("model.json", *(f"{name}.txt" for name in ("pruner", "matcher", *GRAINS[1:], *_ONE_LIST)))


@dataclass(frozen=True)
class Model:
    """It scores at one `grain`, and `at` turns it to another."""

    pruner: Forest
    matcher: Forest
    pruning_recall: float = 1.0
    pruning_cutoff: float = 0.0
    calibration: tuple[float, float] = (1.0, 0.0)  # slope and offset of the matcher's log-odds
    threshold: float = 0.5
    review_threshold: float = 0.2
    spellings: dict[str, str] = field(default_factory=dict)  # of words in other scripts
    profile: dict[str, Any] = field(default_factory=dict)  # of a run on the training data
    grain: Grain = "site"
    grains: tuple[Grain, ...] = ("site",)  # that its forests have learned
    wider: dict[Grain, Forest] = field(default_factory=dict)  # the matchers of its grains after the first
    extras: dict[Grain, Forest] = field(default_factory=dict)  # small forests that add to the matcher's log-odds
    user_threshold: float | None = None
    other_thresholds: dict[Grain, float] = field(default_factory=dict)  # of grains that do not go by the first one's
    one_list: tuple[Forest, ...] = ()  # a trained model's pruner and matcher for two rows of one list
    one_list_offset: float = 0.0  # of that matcher's log-odds

    def __post_init__(self) -> None:
        object.__setattr__(self, "pruner", self.pruner.given(grain=GRAINS.index(self.grain)))

    def at(self, grain: Grain) -> "Model":
        """Turn the model to another grain. One that it has not learned is the shipped model's."""
        if grain != self.grain and grain not in self._turned:
            self._turned[grain] = self._turn(grain)
        return self._turned.get(grain, self)

    @cached_property
    def _turned(self) -> dict[Grain, "Model"]:
        return {}

    def _turn(self, grain: Grain) -> "Model":
        if grain in self.grains:
            known = self.other_thresholds | {self.grain: self.threshold}
            threshold = known.get(grain, known.get(self.grains[0], self.threshold))
            return replace(self, grain=grain, threshold=threshold, other_thresholds=known)
        shipped = replace(load_model().at(grain), spellings=self.spellings, extras=self.extras)
        return shipped.with_threshold(self.user_threshold)

    def within(self, grain: Grain) -> "Model":
        """Turn the model to a grain, and to pairs of one list's rows.

        Such pairs have no rivals, on which forests lean that have learned only from links. The shipped ones know both.
        """
        model = self.at(grain)
        if model.grains == GRAINS:
            return model
        if not model.one_list:
            return load_model().at(grain)
        pruner, matcher = model.one_list
        return Model(pruner, matcher, calibration=(1.0, model.one_list_offset), grain=grain, grains=model.grains)

    def with_threshold(self, threshold: float | None) -> "Model":
        """The user's threshold holds at every grain."""
        if threshold is None:
            return self
        review = min(self.review_threshold, threshold)
        return replace(
            self, threshold=threshold, review_threshold=review, user_threshold=threshold, other_thresholds={}
        )

    def with_extra(self, forest: Forest) -> "Model":
        """The same with this extra forest at its grain, in place of any other."""
        return replace(self, extras=self.extras | {self.grain: forest})

    def limits(self, grain: Grain) -> Limits:
        """Whatever the model, the doubts of the rules themselves reach the queue."""
        model = self.at(grain)
        return Limits(model.threshold, min(model.review_threshold, ASKED))

    @property
    def fingerprint(self) -> tuple[object, ...]:
        """Return all that decides which pairs are scored at its grain, and their log-odds."""
        forests = self.matcher, *self.wider.values(), *self.forests, *self.one_list
        return self.grain, self.pruning_cutoff, self.calibration, [forest.digest for forest in forests]

    @property
    def forests(self) -> list[Forest]:
        """Those whose log-odds add up to a pair's."""
        extra = [self.extras[self.grain]] if self.grain in self.extras else []
        return [self.wider.get(self.grain, self.matcher), *extra]

    def log_odds(self, pairs: Mapping[str, Floats], known: dict[Forest, Floats] | None = None) -> Floats:
        """One site is as surely one company, and that as surely one group. `known` remembers what each forest gave."""
        known = {} if known is None else known
        nested = [self.wider.get(grain, self.matcher) for grain in self.grains[: self.grains.index(self.grain) + 1]]
        for forest in {*nested, *self.forests} - known.keys():
            known[forest] = forest.log_odds(pairs)
        return sum((known[extra] for extra in self.forests[1:]), reduce(np.maximum, map(known.__getitem__, nested)))

    def importance(self) -> dict[str, float]:
        return self.forests[0].importance()


def calibrated_log_odds(models: Sequence[Model], pairs: Mapping[str, Floats]) -> Floats:
    """Return a column for each of these models, which may share forests."""
    known: dict[Forest, Floats] = {}
    columns = [model.calibration[0] * model.log_odds(pairs, known) + model.calibration[1] for model in models]
    return np.stack(columns, axis=1)


def save_model(model: Model, path_of: Callable[[str], Path]) -> None:
    content = {item.name: getattr(model, item.name) for item in fields(model)}
    content["extras"] = {grain: forest.text for grain, forest in model.extras.items()}
    content["features"] = {"version": features.VERSION}
    others = content.pop("wider") | dict(zip(_ONE_LIST, content.pop("one_list"), strict=False))
    for name, forest in {"pruner": model.pruner, "matcher": model.matcher, **others}.items():
        path_of(f"{name}.txt").write_bytes(forest.text.encode())
        content[name], content["features"][name] = _checksum(forest.text), " ".join(forest.features)
    described = json.dumps({"format": FORMAT, **content}, indent=1, ensure_ascii=False)
    path_of("model.json").write_text(described + "\n", encoding="utf-8")


def shipped_folder() -> Path:
    """In a wheel it stands beside this file; in a checkout, at the top."""
    here = Path(__file__).parent
    return here / "shipped" if (here / "shipped").exists() else here.parents[3] / "models" / "default"


def load_model(folder: Path | str | Model | None = None) -> Model:
    """The model in this folder, or the shipped one."""
    if isinstance(folder, Model):
        return folder
    folder = Path(folder or shipped_folder()).expanduser()
    try:
        present = [name for name in FILES if name not in FILES[3:] or (folder / name).exists()]
        return _parse(**{Path(name).stem: (folder / name).read_text(encoding="utf-8") for name in present})
    except (FileNotFoundError, NotADirectoryError) as error:
        name = Path(error.filename).name
        raise SamefirmError(f"{folder} is not a model folder: it has no {name}. `samefirm train` makes one.") from None
    except _OtherVersion as error:
        raise SamefirmError(f"{folder} {error}") from None
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SamefirmError(f"The model in {folder} is damaged ({error}). Copy it again, or train it again.") from None


class _OtherVersion(Exception):
    pass


def _checksum(text: str) -> str:
    return sha256(text.encode()).hexdigest()


@lru_cache(maxsize=4)
def _parse(model: str, **texts: str) -> Model:
    try:
        content: dict[str, Any] = json.loads(model)
    except ValueError:
        raise ValueError("model.json is not valid JSON") from None
    if (version := content.pop("format")) > FORMAT:
        raise _OtherVersion(f"has model format {version}, and this samefirm reads {FORMAT}. Upgrade it.")
    # Format 1 had the features of version 1 and the site grain, which are the defaults.
    if (version := content.pop("features", {"version": 1})["version"]) != features.VERSION:
        raise _OtherVersion(
            f"reads features of version {version}, and this samefirm has {features.VERSION}. {_RETRAIN}"
        )
    grains = content["grains"] = tuple(content.get("grains", ["site"]))
    one_list = [name for name in _ONE_LIST if name in content]
    for name in ("pruner", "matcher", *grains[1:], *one_list):
        if _checksum(texts.get(name, "")) != content[name]:
            raise ValueError(f"{name}.txt does not match its checksum")
        content[name] = _forest(
            texts[name], features.PRUNER_FEATURES if name.endswith("pruner") else features.MATCHER_FEATURES
        )
    content["wider"] = {grain: content.pop(grain) for grain in grains[1:]}
    content["one_list"] = tuple(map(content.pop, one_list))
    extras = content.get("extras", {})
    content["extras"] = {grain: _forest(text, features.MATCHER_FEATURES) for grain, text in extras.items()}
    for name in ("pruning_recall", "pruning_cutoff", "threshold", "review_threshold"):
        if not 0 <= content[name] <= 1:
            raise ValueError(f"{name} in model.json is not between 0 and 1")
    slope, offset = map(float, content["calibration"])
    content["calibration"], content["one_list_offset"] = (slope, offset), float(content.get("one_list_offset", 0))
    return Model(**content)


_RETRAIN = "Train it again, or use the samefirm that trained it."


def _forest(text: str, known: tuple[str, ...]) -> Forest:
    forest = Forest(text)
    if lacking := sorted({*forest.features} - {*known, "grain"}):
        raise _OtherVersion(f"reads features that this samefirm does not have: {', '.join(lacking)}. {_RETRAIN}")
    return forest
