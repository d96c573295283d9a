"""Every setting, with its default and its range."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, is_dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from samefirm.config.rules import Rules
from samefirm.config.schema import Between, Texts, checked, suggest
from samefirm.errors import SamefirmError

# Pair ids hash a role by its position, so a new role goes last.
ROLES = (
    *("id", "name", "address", "city", "region", "postcode", "country"),
    *("phone", "website", "email", "registration", "lat", "lon"),
    *("name2", "alias", "bank", "status"),
)
CURRENCY = "currency"  # This role describes a row's money and not its business, so matching never sees it.
ID_ROLES = ("master_id", "parent")  # These hold another row's id.
COLUMN_ROLES = (*ROLES, CURRENCY, *ID_ROLES)
COMPARE_KINDS = ("category", "identifier", "text", "number", "date")

# Two records can be one business at one place, one firm, or one corporate family. Each lies inside the next.
Grain = Literal["site", "company", "group"]
GRAINS: tuple[Grain, ...] = ("site", "company", "group")


def usable_cores() -> int:
    """Count the cores that this process may run on, which in a container can be fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class FileSettings:
    """These settings say how to read a file. `columns` maps a role to its headers, or to "none"."""

    columns: dict[str, Texts] = field(default_factory=dict)
    encoding: str | None = None
    sheet: str | int | None = None

    def __post_init__(self) -> None:
        for role, headers in self.columns.items():
            if role not in COLUMN_ROLES:
                raise SamefirmError(f"There is no column role {role}. {suggest(role, COLUMN_ROLES)}")
            if not headers or not all(headers):
                raise SamefirmError(f'The column role {role} needs a header, or "none" to go without.')
        try:
            "a".encode(self.encoding or "utf-8")
        except (LookupError, UnicodeError):
            raise SamefirmError(
                f"There is no encoding {self.encoding}. Usual ones are utf-8, cp1252, utf-16, shift_jis and gbk."
            ) from None


@dataclass(frozen=True)
class Blocking:
    """These settings limit how many candidates the search for shared keys may return."""

    max_block: Annotated[int, Between(1, 100_000)] = 200
    per_record: Annotated[int, Between(1, 100)] = 16
    per_reference: Annotated[int, Between(1, 10_000)] = 30


@dataclass(frozen=True)
class Pruning:
    """These settings limit how many candidates go on from the pruner to the matcher."""

    recall: Annotated[float, Between(0.5, 1)] = 0.998
    per_reference: Annotated[int, Between(1, 10_000)] = 10


@dataclass(frozen=True)
class Linking:
    """The length of the review queue, and the size of a unit of work."""

    review_limit: Annotated[int, Between(0)] = 10_000
    shard_rows: Annotated[int, Between(1, 5_000_000)] = 500_000
    bundle_rows: Annotated[int, Between(2)] = 125_000  # pairs of rows that are scored together within one list


@dataclass(frozen=True)
class Config(FileSettings):
    """All settings. `columns`, `encoding` and `sheet` hold for every file, unless `files` says otherwise."""

    files: dict[str, FileSettings] = field(default_factory=dict)
    threads: Annotated[int, Between(1, 1024)] = field(default_factory=usable_cores)
    scheduler: str | None = None
    grain: Grain = "site"  # of `link` and `train`
    threshold: Annotated[float, Between(0.01, 1)] | None = None  # by default, the model's
    compare: Texts = ()  # the user's own columns that count as evidence, each as HEADER or HEADER:KIND
    master: str | None = None  # for `dedupe` and the store: the source that has each company once
    must_agree: Texts = ()  # roles or headers. Rows that differ in one never match.
    carry: Texts = ()  # columns of the reference, master or register to put beside each result
    learn: bool = True  # from the answers that a run obeys
    revise: bool = True  # whether a store's new rows may undo a merge that only the matcher made
    blocking: Blocking = field(default_factory=Blocking)
    pruning: Pruning = field(default_factory=Pruning)
    linking: Linking = field(default_factory=Linking)
    rules: Rules = field(default_factory=Rules)
    # A config file serves many runs, so it may name files that this run does not read. Other names must be found.
    _saved_files: tuple[str, ...] = field(default=(), repr=False, compare=False)

    def compared_columns(self) -> list[tuple[str, str]]:
        """Return each entry of `compare` as a header and a kind, which is "" if none is given."""
        parts = (entry.rpartition(":") for entry in self.compare)
        return [
            (header, kind.strip().lower()) if header and kind.strip().lower() in COMPARE_KINDS else (entry, "")
            for entry, (header, _, kind) in zip(self.compare, parts, strict=True)
        ]

    def files_of_this_run(self) -> list[str]:
        """Return the keys of `files` that were given for this run alone."""
        return [name for name in self.files if name not in self._saved_files]


def load_config(config: Path | str | Config | None = None, **overrides: Any) -> Config:
    """Return the settings in a TOML file or a Config, with `overrides` on top. Overrides that are None are ignored.

    >>> load_config(columns={"name": "Vendor"}, blocking={"per_record": 4}).columns
    {'name': ('Vendor',)}
    """
    if isinstance(config, str | os.PathLike):
        base = _read(Path(config).expanduser())
    elif isinstance(config, Mapping):
        base = checked(Config, config)
    elif not isinstance(base := Config() if config is None else config, Config):
        raise SamefirmError(f"The setting config must be the path of a TOML file, not {config!r}.")
    changes = {name: value for name, value in overrides.items() if value is not None and not _leaves(base, name, value)}
    return checked(Config, _merged(base, changes)) if changes else base


def _leaves(config: Config, name: str, value: Any) -> bool:
    """Tell whether an override leaves its setting as it is, and so needs no check."""
    old = getattr(config, name, None)
    return type(value) is type(old) and value in (old, {})


def _merged(old: Any, new: Any) -> Any:
    """Lay `new` over `old`. A section or a table keeps whatever `new` leaves out."""
    old = vars(old) if is_dataclass(old) else old
    if isinstance(old, Mapping) and isinstance(new, Mapping):
        return {**old, **{name: _merged(old.get(name), value) for name, value in new.items()}}
    return new


def _read(path: Path) -> Config:
    try:
        config = checked(Config, tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise SamefirmError(f"Cannot read the config file {path}: {error.strerror}.") from None
    except (tomllib.TOMLDecodeError, UnicodeError) as error:
        raise SamefirmError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    except SamefirmError as error:
        raise SamefirmError(f"{path}: {error}") from None
    return replace(config, _saved_files=tuple(config.files))
