"""Reads what users type for a database."""

import re
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from urllib.parse import unquote

from samefirm.errors import SamefirmError
from samefirm.passwords import PASSWORD_IN_URL, PASSWORD_OPTION, without_password

_ENGINES = {".duckdb": "duckdb", ".ddb": "duckdb", ".sqlite": "sqlite", ".sqlite3": "sqlite", ".db": "sqlite"}
# SQLAlchemy's postgresql+psycopg:// is what many have at hand.
_URL = re.compile(r"postgres(?:ql)?(?:\+\w+)?:(/+)", re.IGNORECASE)
# A Path has made one slash of a URL's two. One letter before a colon is a Windows drive.
_ANY_ADDRESS = re.compile(r"[a-z][\w+:]+:[/\\]|[^/\\:]+:[^/\\]+@", re.IGNORECASE)
_CONNECTION_STRING = re.compile(r"(?:^|[\s;])(?:password|pwd|dbname)\s*=", re.IGNORECASE)


def local_path(given: str | PathLike[str], what: str) -> Path:
    """Return the path of something that samefirm makes. An address would become folders named for its password."""
    if _ANY_ADDRESS.match(text := str(given)) or _CONNECTION_STRING.search(text):
        raise SamefirmError(
            f"{what} lies on a disk, so it needs a path, not the address of a database. "
            "To put results in a database, give its address to --write-to."
        )
    return Path(given).expanduser()


@dataclass(frozen=True)
class Database:
    """A database, and what followed the # of its address: a table to read, or the start of the names to write."""

    engine: str
    location: str = field(repr=False)  # a path, or a URL with its password
    table: str

    @property
    def path(self) -> Path | None:
        return None if self.engine == "postgresql" else Path(self.location)

    def __str__(self) -> str:
        return self.location if self.path else without_password(self.location)

    def censored(self, message: str) -> str:
        """Hide the password in a driver's message, which may quote any piece of the URL."""
        for pattern in () if self.path else (PASSWORD_IN_URL, PASSWORD_OPTION):
            for _, password in pattern.findall(self.location):
                for spelling in filter(None, (password, unquote(password))):
                    message = re.sub(rf"(?<!\w){re.escape(spelling)}(?!\w)", "***", message)
        return message


def database_of(input: str | PathLike[str]) -> Database | None:
    """Return the database that an input names, if it names one."""
    text = str(input)
    if scheme := _URL.match(text):
        return _server(text, scheme)
    if re.match(r"[a-z][\w+]+://", text, re.IGNORECASE):
        raise SamefirmError(
            f"{text.partition(':')[0]}:// cannot be opened. Give a file, FILE.duckdb#TABLE, FILE.sqlite#TABLE or "
            "postgresql://HOST/DATABASE#TABLE."
        )
    if _CONNECTION_STRING.search(text):
        raise SamefirmError(
            "A connection string of keywords cannot be opened. Write it as postgresql://USER@HOST/DATABASE#TABLE, "
            "and put the password in PGPASSWORD."
        )
    found = re.fullmatch(rf"(.*?({'|'.join(map(re.escape, _ENGINES))}))(?:#(.*))?", text, re.IGNORECASE | re.DOTALL)
    if not found:
        return None
    path, engine = Path(found[1]).expanduser(), _ENGINES[found[2].lower()]
    if path.is_file():
        with path.open("rb") as file:  # Both kinds go by .db.
            engine = "duckdb" if file.read(12).endswith(b"DUCK") else engine
    return Database(engine, str(path), found[3] or "")


def _server(text: str, scheme: re.Match[str]) -> Database:
    if len(scheme[1]) < 2:
        raise SamefirmError(
            "A database's URL starts with postgresql://. --decisions takes none: save that table as a file. "
            "In Python, give a URL as text, not as a Path."
        )
    login = PASSWORD_IN_URL.match(PASSWORD_OPTION.sub("", text))
    if login and re.search(r"[@/?#\s]|%(?![0-9a-f]{2})", login[2], re.IGNORECASE):
        raise SamefirmError(
            "The password in the database's URL has a character that must be percent-encoded, as in %40 for @. "
            "Encode it, or leave it out of the URL and set PGPASSWORD."
        )
    location, _, table = text[scheme.start(1) :].partition("#")
    if re.search(r"\s", location) or (PASSWORD_OPTION.search(location) and "#" in table):
        raise SamefirmError("The database's URL has a space or a second #. Write them as %20 and %23.")
    return Database("postgresql", f"postgresql:{location}", table)
