"""Turns plain values into nested frozen dataclasses, checking them against the fields' types.

A new setting needs only a field. Its type may be bool, int, float, str, Path, a Literal, a dataclass, or a tuple,
list, frozenset, dict or union of these. `Annotated[int, Between(1, 9)]` adds a range.
"""

from collections.abc import Iterable, Mapping
from dataclasses import MISSING, dataclass, fields, is_dataclass, replace
from difflib import get_close_matches
from math import inf
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

from samefirm.errors import SamefirmError

_SCALARS: dict[type, tuple[Any, str]] = {
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text in quotes"),
    Path: (str | PathLike, "a path in quotes"),
}


@dataclass(frozen=True)
class Between:
    """The range of a number, both ends included."""

    low: float
    high: float = inf

    def __str__(self) -> str:
        return f"at least {self.low}" if self.high == inf else f"between {self.low} and {self.high}"


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that points from a misspelt word to the right ones."""
    choices = list(known)
    close = get_close_matches(word.lower(), choices, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(choices)}."


def convert(kind: Any, value: Any, where: str = "", base: Any = None) -> Any:
    """`value` as a `kind`. Dataclasses and dicts keep whatever `base` has and `value` leaves out."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        number = convert(parts[0], value, where)
        _expect(parts[1].low <= number <= parts[1].high, where, str(parts[1]), value)
        return number
    if origin in (Union, UnionType):
        return _first_that_fits(parts, value, where, base)
    if origin is Literal:
        _expect(value in parts, where, " or ".join(map(repr, parts)), value)
        return value
    if origin in (tuple, list, frozenset):
        return origin(_items(origin, parts, value, where))
    if origin in (dict, Mapping):
        _expect(isinstance(value, Mapping), where, "a table of settings", value)
        old = dict(base or {})
        return old | {
            convert(parts[0], key, where): convert(parts[1], item, f"{where}.{key}", old.get(key))
            for key, item in value.items()
        }
    if isinstance(kind, type) and is_dataclass(kind):
        return value if isinstance(value, kind) else _section(kind, value, where, base)
    accepted, wanted = _SCALARS[kind]
    _expect(isinstance(value, accepted) and isinstance(value, bool) == (kind is bool), where, wanted, value)
    return kind(value)


def _expect(holds: bool, where: str, wanted: str, value: Any) -> None:
    if not holds:
        raise SamefirmError(f"The setting {where} must be {wanted}, not {value!r}.")


def _first_that_fits(kinds: tuple[Any, ...], value: Any, where: str, base: Any) -> Any:
    if value is None and NoneType in kinds:
        return None
    errors = []
    for kind in kinds:
        if kind is not NoneType:
            try:
                return convert(kind, value, where, base)
            except SamefirmError as error:
                errors.append(error)
    raise errors[0]


def _items(origin: type, kinds: tuple[Any, ...], value: Any, where: str) -> list[Any]:
    # One value stands for a list of one, so that `name = "Vendor"` needs no brackets.
    values = list(value) if isinstance(value, list | tuple | set | frozenset) else [value]
    if origin is not tuple or kinds[-1] is ...:
        kinds = kinds[:1] * len(values)
    _expect(len(kinds) == len(values), where, f"a list of {len(kinds)} values", value)
    return [
        convert(kind, item, f"{where}[{number}]" if len(values) > 1 else where)
        for number, (kind, item) in enumerate(zip(kinds, values, strict=True), 1)
    ]


def _section(kind: Any, values: Any, where: str, base: Any) -> Any:
    _expect(isinstance(values, Mapping), where, "a table of settings", values)
    prefix = f"{where}." if where else ""
    kinds = get_type_hints(kind, include_extras=True)
    given = {}
    for name, value in values.items():
        if name not in kinds:
            raise SamefirmError(f"There is no setting {prefix}{name}. {_suggest_setting(str(name), kinds)}")
        given[name] = convert(kinds[name], value, prefix + name, getattr(base, name, None))
    if base is not None:
        return replace(base, **given)
    for field in fields(kind):
        if field.name not in given and field.default is MISSING and field.default_factory is MISSING:
            raise SamefirmError(f"The setting {prefix}{field.name} is missing.")
    return kind(**given)


def _suggest_setting(name: str, kinds: dict[str, Any]) -> str:
    for section, kind in kinds.items():
        if is_dataclass(kind) and name in get_type_hints(kind):
            return f"Did you mean {section}.{name}?"
    return suggest(name, (known for known in kinds if not known.startswith("_")))
