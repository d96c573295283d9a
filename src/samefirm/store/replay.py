"""Derives sites, companies and groups from the log, for just the groups that a change can reach."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from samefirm.arrays.components import DisjointSets
from samefirm.judge import Rule
from samefirm.store import versions
from samefirm.store.database import AMONG, Database, column, for_rows, many
from samefirm.store.log import (
    ANSWERED,
    COMPANY,
    GROUP,
    JOINS,
    LEAVING,
    SITE,
    SPLIT,
    Command,
    Entry,
    asked_about,
    ends_of,
    entries,
    in_turn,
    note_asked,
    touching,
)
from samefirm.store.queue import requeue

# Takes the groups twice. Most rows are of the company that gave their group its number, and only the rest are indexed.
IN_GROUPS = f"company {AMONG} AND grp = company OR grp != company AND grp {AMONG}"


class Place(NamedTuple):
    """A place is the site, company and group where the log puts a row. A grain is an index into it."""

    site: int
    company: int
    group: int
    rank: int = 0
    entry: int | None = None

    @staticmethod
    def alone(number: int) -> "Place":
        return Place(number, number, number)


def places_of(db: Database, rows: Iterable[int]) -> dict[int, Place]:
    return _places(db, f"row {AMONG}", many(rows))


def _places(db: Database, where: str, *parameters: str) -> dict[int, Place]:
    query = f"SELECT row, site, company, grp, rank, entry FROM members WHERE {where}"
    return {line[0]: Place._make(line[1:]) for line in db.execute(query, parameters)}


def _in_groups(db: Database, groups: Iterable[int]) -> dict[int, Place]:
    wanted = many(groups)
    return _places(db, IN_GROUPS, wanted, wanted)


def advance(db: Database, latest: Sequence[Entry]) -> None:
    """Apply the log's latest entries, which must cancel none."""
    ends = places_of(db, ends_of(latest))
    replay = _Replay(ends, latest)
    before = _places(db, f"company {AMONG}", many({place.company for place in ends.values() if replay.affects(place)}))
    after = _save(db, before, replay)
    # The other rows of a group that gives up its number change in nothing else, and they may be thousands.
    renamed = {place.group: new for place in ends.values() if (new := replay.group(place.group)) != place.group}
    for own in ("company = column1 AND grp = company", "grp = column1 AND grp != company"):
        for_rows(db, f"UPDATE members SET grp = column2 FROM (VALUES {{}}) WHERE {own}", renamed.items())
    # Most rows join a company that nobody has asked about, and then the queue stays as it is.
    query = f"SELECT row FROM members WHERE row {AMONG} AND asked OR row {AMONG} AND (held OR state != 'active')"
    rows = {*column(db, query, many(after), many(ends)), *ends_of(e for e in latest if e.action not in JOINS)}
    starts = {row: before.get(row) or ends[row] for row in rows}
    companies = {own.company for row, start in starts.items() for own in (start, replay.place(row, start))}
    asked = asked_about(db, companies)
    bans = [entry for entry in asked if entry.action == "different"]
    bans += entries(db, f"{ANSWERED} AND action = 'different' AND grain = {GROUP}") if renamed else []
    places = places_of(db, ends_of(bans))
    requeue(db, companies, asked)
    if any(places[ban.ends[0]][ban.grain] == places[ban.ends[1]][ban.grain] for ban in bans):
        regroup(db, [*ends, *before])


def regroup(db: Database, rows: Iterable[int]) -> list[Entry]:
    """Put these rows' groups together afresh from the entries in force. Gives the joins that `different` overrules."""
    before, found = _reach(db, set(rows))
    tied = many(entry.subject for entry in found if entry.action == "inherit")
    returned = set(column(db, f"SELECT row FROM members WHERE row {AMONG} AND state != 'withdrawn'", tied))
    found = [entry for entry in found if entry.action != "inherit" or entry.subject not in returned]
    overruled: list[Entry] = []
    for grain in (GROUP, COMPANY, SITE):
        refused = _refused(found, grain)
        if grain == SITE:
            found = [entry._replace(grain=COMPANY) if entry in refused else entry for entry in found]
        else:
            found, overruled = [entry for entry in found if entry not in refused], [*overruled, *refused]
    alone = {row: Place.alone(row) for row in before}
    after = _save(db, before, _Replay(alone, found), alone)
    requeue(db, {place.company for place in (*before.values(), *after.values())})
    return sorted(overruled, key=lambda join: join.id)


def log_departures(command: Command, latest: Sequence[Entry]) -> None:
    """Log and apply entries of which some may expel a row.

    The joins that its `different` answers overrule are cancelled, or they would come into force once it has left.
    """
    db, rows = command.db, ends_of(entry for entry in latest if entry.action == "expel")
    if asked_about(db, {place.company for place in places_of(db, rows).values()}, "action = 'different'"):
        command.cancel(regroup(db, rows))
    advance(db, command.add(latest))


def derive_all(db: Database) -> None:
    """Make the versions, the members and the queue afresh from the evidence."""
    db.execute("DELETE FROM members")
    db.execute("DELETE FROM queue")
    versions.add_members(db, 0)
    note_asked(db, 0)
    versions.derive_since(db, 0)
    versions.update_members(db, rows := column(db, "SELECT id FROM rows"))
    regroup(db, rows)


class _Replay:
    """A replay applies some entries to the places that their rows `start` from, and so to all other rows there."""

    def __init__(self, start: dict[int, Place], log: Sequence[Entry]) -> None:
        self._sites, self._companies, self._groups = DisjointSets(), DisjointSets(), DisjointSets()
        self._absorbed: dict[int, tuple[int, Entry]] = {}
        # A row that leaves takes a new number, so that what it held together stays so.
        self._left: dict[int, Place] = {}
        self._touched: set[int] = set()
        for entry in log:
            if entry.action in JOINS:
                self._join(entry, *[self._left.get(end) or start[end] for end in entry.ends])
            elif entry.subject and entry.action in (*LEAVING, "move"):
                place = self._left.get(row := entry.ends[0]) or start[row]
                alone = Place.alone(entry.subject)._replace(entry=entry.id if entry.rule else None)
                self._left[row] = alone if entry.action in LEAVING else place._replace(site=entry.subject)
                self._touched.add(place.company)
        # Rows rank by when they came to their company, so that a merge only ever fills blank fields.
        self._ranks: dict[int, int] = {}
        for company, (survivor, entry) in reversed(self._absorbed.items()):
            self._ranks[company] = self._ranks.get(survivor, entry.turn if entry.action == "same" else entry.command)

    def _join(self, entry: Entry, left: Place, right: Place) -> None:
        self._groups.join(left.group, right.group)
        if entry.grain <= COMPANY:
            company, survivor = self._companies.find(left.company), self._companies.find(right.company)
            if self._companies.join(company, survivor):
                self._absorbed[company] = survivor, entry
        if entry.grain == SITE:
            sites = self._sites.find(left.site), self._sites.find(right.site)
            self._sites.join(max(sites), min(sites))

    def affects(self, place: Place) -> bool:
        """Say whether more than its group may change for the rows of this place's company."""
        is_moved = place.company in self._absorbed or place.company in self._touched
        return is_moved or self._sites.find(place.site) != place.site

    def group(self, number: int) -> int:
        return self._groups.find(number)

    def place(self, row: int, start: Place) -> Place:
        site, company, group, rank, entry = self._left.get(row, start)
        if entry is None and company in self._absorbed:
            entry = self._absorbed[company][1].id
        found = self._sites.find(site), self._companies.find(company), self._groups.find(group)
        return Place(*found, self._ranks.get(company, rank), entry)


def _save(
    db: Database, before: dict[int, Place], replay: _Replay, start: dict[int, Place] | None = None
) -> dict[int, Place]:
    """Save the replayed places, and return those that have changed."""
    after = ((row, replay.place(row, place)) for row, place in sorted((start or before).items()))
    changed = {row: place for row, place in after if place != before[row]}
    query = """
        UPDATE members SET site = column1, company = column2, grp = column3, rank = column4, entry = column5
        FROM (VALUES {}) WHERE row = column6"""
    for_rows(db, query, ((*place, row) for row, place in changed.items()))
    return changed


def _refused(log: Sequence[Entry], grain: int) -> set[Entry]:
    """Find the least firm joins that would put two rows together at a grain at which they are said to differ."""
    if not (bans := [entry for entry in log if entry.action == "different" and entry.grain == grain]):
        return set()
    number: dict[int, int] = {}
    joins: list[tuple[Entry, list[int]]] = []
    for entry in log:
        if entry.subject and (entry.action in LEAVING or (entry.action, grain) == ("move", SITE)):
            number[entry.ends[0]] = entry.subject
        elif entry.action in JOINS and entry.grain <= grain:
            joins.append((entry, [number.get(end, end) for end in entry.ends]))
    banned: dict[int, list[int]] = {}
    for ban in bans:
        left, right = (number.get(end, end) for end in ban.ends)
        banned.setdefault(left, []).append(right)
        banned.setdefault(right, []).append(left)
    joined, refused = DisjointSets(), set()
    for join, ends in sorted(joins, key=lambda join: _firmest_first(join[0])):
        left, right = map(joined.find, ends)
        if any(joined.find(other) == right for other in banned.get(left, ())):
            refused.add(join)
        elif joined.join(left, right) and left in banned:
            banned.setdefault(right, []).extend(banned.pop(left))
    return refused


def _firmest_first(join: Entry) -> tuple[bool, bool, int, int, float]:
    """Give the key that sorts joins.

    A company holds better than a group. Then people's hold best, and then older ones, so that later rows cannot keep an
    undone merge together. Of those that hold together the companies that left a group, the latest holds best.
    """
    return (
        join.grain == GROUP,
        join.action == "merge" or join.rule == Rule.ASSISTANT.label,
        -join.command if (join.grain, join.rule) == (GROUP, SPLIT) else join.command,
        join.grain,
        -(join.score or 0),
    )


def _reach(db: Database, frontier: Collection[int]) -> tuple[dict[int, Place], list[Entry]]:
    """Return the place of each row that these are with, or that a join ties to them, and all their entries."""
    places: dict[int, Place] = {}
    found: dict[int, Entry] = {}
    while frontier:
        places |= (more := _in_groups(db, {place.group for place in places_of(db, frontier).values()}))
        named = touching(db, more)
        found |= {entry.id: entry for entry in named}
        frontier = ends_of(entry for entry in named if entry.action in JOINS) - places.keys()
    return places, in_turn(db, found.values())
