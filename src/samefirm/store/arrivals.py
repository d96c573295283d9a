"""Opens the file of an ingest. The columns that were chosen for its source before hold until others are."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import pyarrow as pa

from samefirm.config import Config
from samefirm.errors import SamefirmError
from samefirm.store.contacts import with_contact_roles
from samefirm.store.database import Database, column, remember
from samefirm.store.records import ROWS_AT_ONCE
from samefirm.tables import Input, Source, open_sources
from samefirm.tables.headers import header_key
from samefirm.tables.inputs import own_settings, path_of
from samefirm.tables.roles import Roles, find_columns
from samefirm.tables.sources import source_names
from samefirm.workspace.privacy import Privacy


class ChosenColumns(NamedTuple):
    """The headers that a user has named, by role. They belong to a run, so that its undo takes them back too."""

    company: Mapping[str, Sequence[str]] = {}
    contact: Mapping[str, str] = {}

    @staticmethod
    def last(db: Database, source: str) -> "ChosenColumns":
        query = """
            SELECT coalesce((SELECT value FROM meta WHERE name = 'columns of ' || id), '[]') FROM live_runs
            WHERE source = ? ORDER BY id DESC LIMIT 1"""
        return ChosenColumns(*(own for text in column(db, query, source) for own in json.loads(text)))

    def keep(self, db: Database, run: int) -> None:
        if any(self):
            remember(db, f"columns of {run}", json.dumps(self))


class Arrival(NamedTuple):
    source: Source
    roles: Roles  # the contact columns' too
    batches: Iterator[pa.Table]
    chosen: ChosenColumns
    privacy: Privacy
    description: str

    @staticmethod
    def name_of(input: Input, source: str | None) -> str:
        if not (source.strip() if source is not None else isinstance(input, str) or path_of(input)):
            raise SamefirmError('The rows need the name of their source, as in --source erp or source="erp".')
        return source.strip() if source else source_names([input])[0]

    @staticmethod
    def of(
        input: Input, name: str, config: Config, contacts: Mapping[str, str], last: ChosenColumns, agreed: Sequence[str]
    ) -> "Arrival":
        given = config.columns | own_settings(input, name, config).columns
        taken = {header_key(header) for headers in given.values() for header in headers} - {"none"}
        usual = {role: own for role, own in last.company.items() if taken.isdisjoint(map(header_key, own))}
        (source,) = open_sources({name: input}, config, ("name", "website", "email"), usual)
        chosen = ChosenColumns(usual | given, {**last.contact, **contacts})

        def is_here(header: str) -> bool:
            return header.lower() == "none" or bool(find_columns(header, source.headers))

        of_contacts = {role: header for role, header in last.contact.items() if is_here(header)}
        kept = [role for role, headers in usual.items() if role not in given and any(map(is_here, headers))]
        source, roles = with_contact_roles(source, of_contacts | dict(contacts), "name" in (*kept, *given))
        roles, batches = source.roles | roles, source.batches(ROWS_AT_ONCE)
        batches = chain([next(batches)], batches)  # A small file with a fault is refused before a store is made.
        description = replace(source, roles=roles).describe(agreed)
        if kept := [*kept, *(role for role in of_contacts if role not in contacts)]:
            description += f"\n{name}: {', '.join(kept)} as chosen in its last ingest"
        # A database behind a login has no file whose rights could tell.
        is_server = isinstance(input, str) and not source.path
        privacy = Privacy(False, None) if is_server else Privacy.of(filter(None, [source.path]))
        return Arrival(source, roles, batches, chosen, privacy, description)
