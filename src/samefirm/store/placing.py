"""Puts rows through the ladder together with their stored neighbours, and words the outcome as log entries."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa

from samefirm.config.rules import Rules
from samefirm.normalize import Records
from samefirm.resolve import Judgement, Known, Merges, Resolution, Rule, one_site_if_same, resolve
from samefirm.store import index
from samefirm.store.database import AMONG, Database, column, many, numbers
from samefirm.store.ids import company_of
from samefirm.store.index import Engine, Keyed
from samefirm.store.log import Command, Entry
from samefirm.store.queue import held_among
from samefirm.store.replay import Groups, advance
from samefirm.store.sightings import latest

_LABELS = [rule.label for rule in Rule]


def place(command: Command, engine: Engine, sightings: Sequence[int]) -> None:
    """Resolve stored sightings onto the companies, index them, and log the outcome."""
    if not sightings:
        return
    keyed = engine.keyed(*engine.read(command.db, sightings))
    found = propose(command.db, engine, sightings, keyed)
    merges = [entry for entry in found if entry.action == "merge"]
    doubts = _with_sites(command.db, engine, [entry for entry in found if entry.action == "doubt"])
    advance(command.db, command.add(merges + doubts))
    index.add(command.db, sightings, keyed)


def propose(db: Database, engine: Engine, new: Sequence[int], keyed: Keyed) -> list[Entry]:
    """The merges and doubts that the ladder finds for these sightings, which need not be stored."""
    near = [*index.neighbours(db, keyed), *_named_in(db, engine.config.rules), *_attached(db, new)]
    known = sorted(index.with_company_mates(db, near).difference(new))
    query = "SELECT site, company FROM json_each(?) CROSS JOIN members ON sighting = value"
    sites, companies = numbers(db, query, many(known)).astype(np.int32)
    sightings = [*known, *new]
    company = dict(zip(sightings, [*companies.tolist(), *new], strict=True)) | company_of(db, new)
    rows, records = keyed.rows, keyed.records
    if known:
        known_rows, known_records = engine.read(db, known)
        rows, records = pa.concat_tables([known_rows, rows]), Records.concat([known_records, records])
    resolution = resolve(
        records,
        Known(sites, companies),
        _judgements(db, [company[sighting] for sighting in sightings], len(known)),
        origins=rows,
        model=engine.model,
        config=engine.config,
    )
    standing = set(company.values()).difference(new)
    return _as_entries(resolution, sightings, company, standing, held_among(db, standing))


def _with_sites(db: Database, engine: Engine, doubts: list[Entry]) -> list[Entry]:
    """Mark the doubts where an answer of `same` also makes one site, so that answering needs no model."""
    if not doubts:
        return []
    _, records = engine.read(db, [end for doubt in doubts for end in doubt.ends])
    left = np.arange(0, len(records), 2, dtype=np.int32)
    one_site = one_site_if_same(records, engine.model, left, left + 1)
    return [doubt._replace(same_site=same) for doubt, same in zip(doubts, one_site.tolist(), strict=True)]


def _named_in(db: Database, rules: Rules) -> list[int]:
    """The sightings that written rules name by id. The index would give any one copy of them."""
    ids = [side if isinstance(side, str) else side.id for pair in (*rules.always, *rules.never) for side in pair]
    return column(db, f"SELECT sighting FROM ({latest(AMONG)})", many(ids)) if ids else []


def _attached(db: Database, new: Sequence[int]) -> list[int]:
    """Those of the sightings that are in a company with others already, as happens after a run is undone."""
    query = f"""
        SELECT sighting FROM members AS own WHERE sighting {AMONG}
        AND EXISTS (SELECT 1 FROM members WHERE company = own.company AND sighting != own.sighting)"""
    return column(db, query, many(new))


def _judgements(db: Database, companies: list[int], first_new: int) -> list[Judgement]:
    """What is settled about these rows. A judgement holds between whole companies, so any row can stand for one."""
    row_of: dict[int, int] = {}
    firsts = [row_of.setdefault(company, row) for row, company in enumerate(companies)]
    judgements = [Judgement(first, row, True) for row, first in enumerate(firsts) if row >= first_new and first != row]
    query = """
        SELECT ours.company, theirs.company FROM live_log
        CROSS JOIN members AS ours ON ours.sighting = left_sighting
        CROSS JOIN members AS theirs ON theirs.sighting = right_sighting WHERE action = 'different'"""
    bans = sorted({(row_of[a], row_of[b]) for a, b in db.execute(query) if a in row_of and b in row_of})
    return judgements + [Judgement(min(rows), max(rows), False) for rows in bans]


def _as_entries(
    resolution: Resolution,
    sightings: Sequence[int],
    company: Mapping[int, int],
    standing: Collection[int],
    held: Collection[int],
) -> list[Entry]:
    """`standing` are the companies that were there before, and `held` those of them that are quarantined."""
    groups, found = Groups(), []
    for left, right, rule, score, same_site in _each_pair_once(resolution.merges):
        if rule == Rule.DECISION and not same_site:  # The log has these already.
            continue
        ends = sorted((groups.find(company[end]), end) for end in (sightings[left], sightings[right]))
        (older, kept), (younger, joining) = ends
        # The older id survives, unless that would take a listed company into quarantine.
        if older in held and younger in standing and younger not in held:
            (younger, joining), (older, kept) = ends
        if groups.join(younger, older) or same_site:
            found.append(Entry("merge", joining, kept, same_site, None, _LABELS[rule], round(score, 4)))
    standing = set(map(groups.find, standing))
    for *rows, score, reason in zip(*(part.tolist() for part in resolution.doubts), strict=True):
        roots = [(groups.find(company[sightings[row]]), sightings[row]) for row in rows]
        (_, earlier), (later_company, later) = sorted(roots, key=lambda end: (end[0] not in standing, end))
        # A company that was listed before stays listed, even if one of its new rows raises a doubt.
        hold = None if later_company in standing else later_company
        found.append(Entry("doubt", earlier, later, False, hold, "", round(score, 4), reason))
    return found


def _each_pair_once(merges: Merges) -> Iterable[tuple[int, int, int, float, bool]]:
    """A pair that one rung made a company and a later one a site is one merge, under the first rule."""
    found: dict[tuple[int, int], tuple[int, int, int, float, bool]] = {}
    for left, right, rule, score, same_site in zip(*(part.tolist() for part in merges), strict=True):
        pair = min(left, right), max(left, right)
        found[pair] = (*found[pair][:4], True) if pair in found else (*pair, rule, score, same_site)
    return found.values()
