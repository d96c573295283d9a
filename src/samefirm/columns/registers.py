"""The kinds of company and tax number that each country has, from data/registers.txt."""

import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import NamedTuple

from samefirm.columns.wordlists import read_lines

ANYWHERE = "*"
# By whether there is a check digit, which already stops nine in ten of a counter's numbers.
_COUNTER = {False: re.compile(r"[1-9]000\d{1,6}"), True: re.compile(r"[1-9]0{4,6}\d{1,3}")}


class NumberScheme(NamedTuple):
    country: str
    kind: str
    width: int
    module: str
    shape: re.Pattern[str]

    @property
    def has_check_digit(self) -> bool:
        return self.module[0] not in "-("

    def is_sound(self, found: re.Match[str], written: str) -> bool:
        """Say whether a number is sound.

        It may be a system's own counter if it starts like one or, with no check digit, has another width.
        """
        if _COUNTER[self.has_check_digit].fullmatch(found[0]):
            return False
        if self.module == "-":
            return not self.width or 0 <= self.width - len(written) <= 1
        return _validator(self.module)(found[1].zfill(self.width))


@cache
def registers_of(country: str) -> list[NumberScheme]:
    return [
        NumberScheme(home.lstrip(ANYWHERE), kind, int(width), module, re.compile(shape))
        for home, kind, width, module, shape in map(str.split, read_lines("registers"))
        if home.startswith(country)
    ]


@cache
def _validator(module: str) -> Callable[[str], bool]:
    return import_module(f"stdnum.{module.strip('()')}").is_valid
