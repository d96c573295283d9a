"""The choices that hold for a whole store, and that an ingest makes for all later commands."""

import json
from collections.abc import Iterable

from samefirm.config import ROLES, Config
from samefirm.config.settings import ID_ROLES
from samefirm.resolve.master import check_master
from samefirm.store.database import AMONG, Database, column, many, remember, remembered
from samefirm.tables import Source
from samefirm.tables.agreement import with_agreed_roles

MASTER = "(SELECT value FROM meta WHERE name = 'master')"
IS_MASTER = f"iif({MASTER} ISNULL, 0, (SELECT source FROM rows WHERE rows.id = row) = {MASTER})"  # for `members`


def master_companies(db: Database, companies: Iterable[int]) -> set[int]:
    """Return those of the companies that have an active row of the master list."""
    query = f"SELECT company FROM active WHERE company {AMONG} AND {IS_MASTER}"
    return set(column(db, query, many(companies))) if remembered(db, "master") else set()


def runs_with_ids(db: Database) -> list[int]:
    """List the runs whose files had a `master_id` or a `parent`."""
    return column(db, f"SELECT DISTINCT runs.id FROM runs, json_each(roles) WHERE key {AMONG}", many(ID_ROLES))


def adopt_master(db: Database, master: str | None, source: str) -> bool:
    """Remember the master list that an ingest of this source names, and say whether the choice is new."""
    check_master(master, list(dict.fromkeys([*column(db, "SELECT source FROM runs"), source])))
    if is_new := master not in (None, remembered(db, "master")):
        remember(db, "master", str(master))
    return is_new


def adopt(db: Database, config: Config, source: Source) -> Config:
    """Check and remember what an ingest chooses, and return its config as later commands will have it."""
    if config.must_agree:
        stored = [tuple(map(json.loads, line)) for line in db.execute("SELECT DISTINCT headers, roles FROM runs")]
        config = with_agreed_roles(config, [(source.headers, source.roles), *stored])
        remember(db, "must agree", json.dumps(config.must_agree))
    return config


def agreed_headers(db: Database, config: Config) -> list[str]:
    """List the columns that must agree and have no role."""
    return [name for name in config.must_agree or json.loads(remembered(db, "must agree") or "[]") if name not in ROLES]


def forget(db: Database) -> None:
    db.execute("DELETE FROM meta WHERE name IN ('rules', 'must agree', 'master', 'model') OR name LIKE 'columns of %'")
