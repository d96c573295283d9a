"""The words of each locale, and the dice that draw from them. `data/common.txt` describes the file format."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from random import Random
from typing import TypeVar

T = TypeVar("T")


class Locale(dict[str, list[str]]):
    """Each key's options, commonest first."""

    def one(self, key: str) -> str:
        return self[key][0]


@cache
def load_locale(name: str) -> Locale:
    own = Locale()
    for line in (files(__package__) / "data" / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            key, _, options = line.partition(":")
            own.setdefault(key, []).extend(options.strip().split("|"))
    return Locale(load_locale(own.one("like")) | own) if "like" in own else own


@cache
def replacements(key: str) -> dict[str, list[str]]:
    """A common list of `word/variant/variant` entries, as the variants of each word."""
    entries = (entry.split("/") for entry in load_locale("common")[key])
    return {word: variants for word, *variants in entries}


def weighted(weights: Mapping[T, int]) -> list[T]:
    """Each key repeated by its weight, so that an even pick is a weighted one."""
    return [key for key, weight in weights.items() for _ in range(weight)]


class Dice(Random):
    """Every draw rests on `random()`, which is the fastest and gives the same sequence in every Python version."""

    def below(self, limit: int) -> int:
        return int(self.random() * limit)

    def pick(self, options: Sequence[T]) -> T:
        return options[int(self.random() * len(options))]

    def favour(self, options: Sequence[T]) -> T:
        """A pick whose chance falls with rank by a power law, as the frequency of words does."""
        return options[int(self.random() ** 1.7 * len(options))]

    def digits(self, count: int) -> str:
        return str(int((1 + self.random()) * 10**count))[1:]

    def say(self, locale: Locale, key: str) -> str:
        """One option of the key, with its slots filled."""
        options = locale[key]
        text = options[int(self.random() ** 1.7 * len(options))]
        return self.fill(locale, text) if "{" in text or "#" in text else text

    def fill(self, locale: Locale, template: str) -> str:
        text, slots = _parse(template)
        for slot, rest in slots:
            text += (self.digits(len(slot)) if slot[0] == "#" else self.say(locale, slot)) + rest
        return text


@cache
def _parse(template: str) -> tuple[str, list[tuple[str, str]]]:
    """The text before the first slot, then each slot with the text after it."""
    first, *rest = re.split(r"(\{\w+\}|#+)", template)
    return first, [(slot.strip("{}"), text) for slot, text in zip(rest[::2], rest[1::2], strict=True)]
