"""Derives companies, sites and the queue from the log, for just the companies that a change can reach."""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

from samefirm.store.database import AMONG, Database, column, many
from samefirm.store.log import JOINS, Entry, touching


class Place(NamedTuple):
    """Where a sighting stands: its row of `members`."""

    company: int
    site: int
    rank: int
    entry: int | None


class Groups:
    """Disjoint sets in which the caller says whose name survives a union."""

    def __init__(self) -> None:
        self._parent: dict[int, int] = {}

    def find(self, item: int) -> int:
        root = item
        while root in self._parent:
            root = self._parent[root]
        while item != root:
            self._parent[item], item = root, self._parent[item]
        return root

    def join(self, item: int, survivor: int) -> bool:
        """Whether the two were apart until now."""
        item, survivor = self.find(item), self.find(survivor)
        if item != survivor:
            self._parent[item] = survivor
        return item != survivor


def replay(sightings: Iterable[int], joins: Sequence[Entry]) -> dict[int, Place]:
    """Apply joins in order. The survivor's sightings stay ahead, so that a merge only ever fills blank fields."""
    companies, sites = Groups(), Groups()
    lineups = {sighting: [sighting] for sighting in sightings}
    brought_by: dict[int, int] = {}
    for _, of_one_command in groupby(joins, key=lambda join: join.command):
        absorbed = {}
        for join in of_one_command:
            left, right = join.ends
            company = companies.find(left)
            if companies.join(company, right):
                absorbed[company] = join.id
            if join.same_site:
                sites.join(*sorted((sites.find(left), sites.find(right)), reverse=True))
        for company in sorted(absorbed):  # in the order of a file's rows
            lineups[companies.find(company)] += lineups.pop(company)
        brought_by |= absorbed
    return {
        sighting: Place(company, sites.find(sighting), rank, brought_by.get(sighting))
        for company, lineup in lineups.items()
        for rank, sighting in enumerate(lineup)
    }


def allowed(joins: Sequence[Entry], bans: Sequence[Entry]) -> list[Entry]:
    """The joins that put no banned pair in one company."""
    if not bans:
        return list(joins)
    groups, refused = Groups(), set()
    foes: dict[int, list[int]] = {}
    for left, right in (ban.ends for ban in bans):
        foes.setdefault(left, []).append(right)
        foes.setdefault(right, []).append(left)
    for join in sorted(joins, key=_firmness):
        left, right = map(groups.find, join.ends)
        if any(groups.find(foe) == right for foe in foes.get(left, ())):
            refused.add(join.id)
        elif groups.join(left, right) and left in foes:
            foes.setdefault(right, []).extend(foes.pop(left))
    return [join for join in joins if join.id not in refused]


def _firmness(join: Entry) -> tuple[bool, int, bool, float]:
    """People's joins hold best, then older ones, so that later rows cannot keep an undone merge together."""
    return join.action == "merge", join.command, not join.same_site, -(join.score or 0)


def regroup(db: Database, sightings: Iterable[int]) -> None:
    """Bring `members` and `queue` up to date after entries that name these sightings were added or undone."""
    before, entries = _reach(db, set(sightings))
    bans = [entry for entry in entries if entry.action == "different"]
    heirlooms = many(entry.held for entry in entries if entry.action == "inherit")
    returned = set(column(db, f"SELECT sighting FROM members WHERE sighting {AMONG} AND active", heirlooms))
    joins = [entry for entry in entries if entry.action in JOINS and entry.held not in returned]
    after = replay(before, allowed(joins, bans))
    db.executemany(
        "UPDATE members SET company = ?, site = ?, rank = ?, entry = ? WHERE sighting = ?",
        ((*after[sighting], sighting) for sighting in sorted(after) if after[sighting] != before[sighting]),
    )
    old = many({place.company for place in before.values()})
    db.execute(f"DELETE FROM queue WHERE left_company {AMONG} OR right_company {AMONG}", (old, old))
    _enqueue(db, [entry for entry in entries if entry.action == "doubt"], bans)


def derive_all(db: Database) -> None:
    """Make `members` and `queue` afresh from the evidence."""
    db.execute("DELETE FROM members")
    db.execute("DELETE FROM queue")
    db.execute("""
        INSERT INTO members SELECT id,
            id IN (SELECT sighting FROM appearances WHERE run IN (SELECT id FROM live_runs)), id, id, 0, NULL
        FROM sightings""")
    regroup(db, column(db, "SELECT id FROM sightings"))


def company_of(db: Database, sightings: Iterable[int]) -> dict[int, int]:
    return dict(db.execute(f"SELECT sighting, company FROM members WHERE sighting {AMONG}", (many(sightings),)))


def ends_of(entries: Iterable[Entry]) -> set[int]:
    """The sightings that these entries name."""
    return {end for entry in entries if entry.left is not None for end in entry.ends}


def _reach(db: Database, frontier: Collection[int]) -> tuple[dict[int, Place], list[Entry]]:
    """The whole companies of these sightings and of all that a join ties to them, and their entries."""
    places: dict[int, Place] = {}
    entries: dict[int, Entry] = {}
    while frontier:
        query = f"SELECT sighting, company, site, rank, entry FROM members WHERE company {AMONG}"
        rows = db.execute(query, (many(set(company_of(db, frontier).values())),))
        found = {row[0]: Place._make(row[1:]) for row in rows}
        places |= found
        named = touching(db, found)
        entries |= {entry.id: entry for entry in named}
        frontier = ends_of(entry for entry in named if entry.action in JOINS) - places.keys()
    return places, [entries[id] for id in sorted(entries)]


def _enqueue(db: Database, doubts: list[Entry], bans: list[Entry]) -> None:
    """A doubt is open until its two companies become one, or are judged different."""
    company = company_of(db, ends_of(doubts + bans))
    settled = {frozenset(map(company.get, ban.ends)) for ban in bans}
    questions: dict[frozenset[int], list[Entry]] = {}
    for doubt in doubts:
        pair = frozenset(company[end] for end in doubt.ends)
        if len(pair) == 2 and pair not in settled:
            questions.setdefault(pair, []).append(doubt)
    rows = []
    for pair, asked in questions.items():
        best = max(asked, key=lambda doubt: doubt.score or 0)
        held = next((doubt.held for doubt in asked if doubt.held in pair), None)
        rows.append((best.id, best.score or 0, *(company[end] for end in best.ends), held))
    db.executemany("INSERT INTO queue VALUES (?, ?, ?, ?, ?)", rows)
