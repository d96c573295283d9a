"""Finds the domains that stand for a row: its websites', its emails', and a website that is written as its name."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.arrays.kernels import Flags
from samefirm.arrays.keys import combine
from samefirm.columns.cells import matches
from samefirm.columns.field_words import Field
from samefirm.columns.kinds import ColumnKind, Sheet, clues
from samefirm.columns.phrases import find_sorted
from samefirm.columns.records import Piece
from samefirm.columns.web import Hosts, find_hosts
from samefirm.columns.wordlists import read_list
from samefirm.columns.words import Words, as_bytes, as_numpy, hash_words
from samefirm.tables.text import holds_any, lengths

_STEM = 3  # A domain and a name that share this many first letters start alike.


def _read(sheet: Sheet) -> Iterator[Piece]:
    """Read each row's domains from its websites, or else from its emails.

    Beside a website, an email may be an accountant's or an agency's, so its domain counts only if it starts like the
    name. In a source with one account per contact, it replaces the website's, and counts as the row's own.
    """
    count = len(sheet)
    hosts = find_hosts(pa.concat_arrays([sheet["website"], sheet["email"]]), sheet.rules.hosts).own()
    is_mail = hosts.row >= count
    hosts = hosts._replace(row=hosts.row % count)
    has_site, has_mail, kept = np.zeros(count, np.bool_), np.zeros(count, np.bool_), np.ones(len(is_mail), np.bool_)
    has_site[hosts.row[~is_mail]] = has_mail[hosts.row[is_mail]] = True
    if sheet.rules.account_per_contact:
        of_contact = as_numpy(pc.is_in(sheet["source"], pa.array(sheet.rules.account_per_contact)), np.bool_)
        has_site &= ~(has_mail & of_contact)
        kept = is_mail | has_site[hosts.row]
        own = kept & of_contact[hosts.row]
        yield clues("contact", Words.of(hosts.domain.filter(own), hosts.row[own], count))
    kept &= ~is_mail | _only(is_mail | ~kept, hosts)
    if (beside := kept & is_mail & has_site[hosts.row]).any():
        names = pc.replace_substring(sheet.text(Field.NAME, hosts.row[beside]), " ", "")
        stems = (pc.utf8_slice_codeunits(text, 0, _STEM) for text in (names, hosts.domain.filter(beside)))
        kept[beside] = as_numpy(pc.equal(*stems), np.bool_)
    yield from _pieces(hosts, is_mail, kept, count)


COLUMN = ColumnKind(("website", "email"), _read)


def read_websites_as_names(names: pa.StringArray, shared_hosts: tuple[str, ...]) -> tuple[pa.Array, list[Piece]]:
    """Return the names, and the domains of those that are websites.

    Such a name is left out unless it spells its own domain.
    """
    if not len(rows := np.flatnonzero(holds_any(names, b"."))):
        return names, []
    endings = "|".join(read_list("website_endings"))
    bare = rf"[\w.-]{{3,}}\.(?:(?:com?|org|net)\.[a-z]{{2}}|{endings})(?:[/?]\S*)?"
    is_website = matches(names.take(rows), rf"(?i)^\s*(?:(?:https?://|www\.)\S+|{bare})\s*$")
    if not len(rows := rows[as_numpy(is_website, np.bool_)]):
        return names, []
    sites = find_hosts(names.take(rows), shared_hosts)
    sites = sites._replace(row=rows[sites.row])
    # Booking.com is a name, and booking.com/hotel/okapi is not.
    unnamed = np.zeros(len(names), np.bool_)
    unnamed[sites.row[sites.is_subdomain | (sites.has_path & (lengths(sites.domain) == 0))]] = True
    sites = sites.own()
    every = np.ones(len(sites.row), np.bool_)
    return pc.if_else(unnamed, "", names) if unnamed.any() else names, [*_pieces(sites, ~every, every, len(names))]


def _pieces(hosts: Hosts, is_mail: Flags, kept: Flags, count: int) -> Iterator[Piece]:
    words = Words.of(hosts.domain, hosts.row, count)
    order = words.rows.values
    yield Piece.of(Field.DOMAIN, words.where(kept[order]))
    is_page = ~is_mail & (hosts.is_subdomain | hosts.has_path)
    for kind, of_kind in (("mail", is_mail), ("page", is_page)):
        if (of_kind & kept).any():
            only = _only(of_kind | ~kept, hosts) & kept
            yield clues(kind, Words.of(hosts.domain.filter(only), hosts.row[only], count))


def _only(marked: Flags, hosts: Hosts) -> Flags:
    """Say which marked entries have a domain that their row gets from no unmarked entry."""
    keys = combine(hash_words(as_bytes(hosts.domain)), hosts.row.astype(np.uint64))
    return marked & (find_sorted(np.sort(keys[~marked]), keys) < 0)
