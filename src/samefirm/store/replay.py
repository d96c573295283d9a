"""Derives companies and sites from the log, for just the companies that a change can reach."""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from samefirm.store.database import AMONG, Database, column, many
from samefirm.store.ids import company_of
from samefirm.store.log import JOINS, Entry, ends_of, touching
from samefirm.store.queue import requeue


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


def advance(db: Database, latest: Sequence[Entry]) -> None:
    """Apply the log's latest entries, which must part nothing and break no ban."""
    companies = set(company_of(db, ends_of(latest)).values())
    _join(db, [entry for entry in latest if entry.action in JOINS])
    requeue(db, companies)


def regroup(db: Database, sightings: Iterable[int]) -> None:
    """Take apart the companies of these sightings, and put them together again from the entries in force."""
    company, entries = _reach(db, set(sightings))
    heirlooms = many(entry.held for entry in entries if entry.action == "inherit")
    returned = set(column(db, f"SELECT sighting FROM members WHERE sighting {AMONG} AND active", heirlooms))
    joins = [entry for entry in entries if entry.action in JOINS and entry.held not in returned]
    query = f"UPDATE members SET company = sighting, site = sighting, rank = 0, entry = NULL WHERE sighting {AMONG}"
    db.execute(query, (many(sorted(company)),))
    bans = [entry for entry in entries if entry.action == "different"]
    for _, step in groupby(_allowed(joins, bans), key=_step):
        _join(db, list(step))
    requeue(db, {*company.values(), *company_of(db, company).values()})


def derive_all(db: Database) -> None:
    """Make `members` and `queue` afresh from the evidence."""
    db.execute("DELETE FROM members")
    db.execute("DELETE FROM queue")
    db.execute("""
        INSERT INTO members SELECT id,
            id IN (SELECT sighting FROM appearances WHERE run IN (SELECT id FROM live_runs)), id, id, 0, NULL
        FROM sightings""")
    regroup(db, column(db, "SELECT id FROM sightings"))


def _step(join: Entry) -> tuple[str, int]:
    """The same for joins that were first applied together. People's answers were applied one by one."""
    return join.action, join.id if join.action == "same" else join.command


def _join(db: Database, joins: Sequence[Entry]) -> None:
    """Apply one step's joins. The survivor's sightings stay ahead, so that a merge only ever fills blank fields."""
    query = f"SELECT sighting, company, site FROM members WHERE sighting {AMONG}"
    rows = db.execute(query, (many(ends_of(joins)),)).fetchall()
    company, site = ({row[0]: row[at] for row in rows} for at in (1, 2))
    companies, sites, absorbed_by = Groups(), Groups(), {}
    for join in joins:
        left, right = join.ends
        absorbed = companies.find(company[left])
        if companies.join(absorbed, company[right]):
            absorbed_by[absorbed] = join.id
        if join.same_site:
            sites.join(*sorted((sites.find(site[left]), sites.find(site[right])), reverse=True))
    db.executemany(
        "UPDATE members SET site = ? WHERE company = ? AND site = ?",
        sorted({(sites.find(old), owner, old) for _, owner, old in rows if sites.find(old) != old}, key=lambda p: p[1]),
    )
    db.executemany(
        """UPDATE members SET company = ?1, entry = CASE sighting WHEN ?2 THEN ?3 ELSE entry END,
            rank = rank + (SELECT max(rank) + 1 FROM members WHERE company = ?1) WHERE company = ?2""",
        # In the order of a file's rows.
        ((companies.find(absorbed), absorbed, entry) for absorbed, entry in sorted(absorbed_by.items())),
    )


def _allowed(joins: Sequence[Entry], bans: Sequence[Entry]) -> Sequence[Entry]:
    """The joins that put no banned pair in one company."""
    if not bans:
        return joins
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


def _reach(db: Database, frontier: Collection[int]) -> tuple[dict[int, int], list[Entry]]:
    """The company of each sighting that these are with, or that a join ties to them, and all their entries."""
    company: dict[int, int] = {}
    entries: dict[int, Entry] = {}
    while frontier:
        query = f"SELECT sighting, company FROM members WHERE company {AMONG}"
        found = dict(db.execute(query, (many(set(company_of(db, frontier).values())),)))
        company |= found
        named = touching(db, found)
        entries |= {entry.id: entry for entry in named}
        frontier = ends_of(entry for entry in named if entry.action in JOINS) - company.keys()
    return company, [entries[id] for id in sorted(entries)]
