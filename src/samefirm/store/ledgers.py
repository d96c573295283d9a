"""Says which stored row each line of a file is, where a source may have several lines for one id.

A source with several lines for one id is a ledger. A line that a ledger already has is known again, and any other is
added. In all other sources a line is the next version of the row with its id.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from samefirm.arrays.order import distinct
from samefirm.errors import SamefirmError
from samefirm.store.database import AMONG, Database, Longs, column, many, numbers
from samefirm.store.sightings import Cells, read_cells
from samefirm.tables import Source

_FEW_IDS = 0.1  # as a share of a source's
Key = tuple[int, int]  # the identity of a line's id, and a hash of some of its cells


class StoredLine(NamedTuple):
    identity: int
    copy: int
    sighting: int
    digest: int
    is_active: bool


def is_ledger(db: Database, source: str) -> bool:
    query = """
        SELECT 1 FROM rows CROSS JOIN active ON active.row = rows.id JOIN sightings ON sightings.id = sighting
        WHERE identity IN (SELECT identity FROM rows WHERE source = ? AND copy > 0)
        AND run IN (SELECT id FROM runs WHERE json_type(roles, '$.id') NOTNULL)
        GROUP BY identity HAVING count(*) > 1 LIMIT 1"""
    return bool(column(db, query, source))


def refuse_a_doubtful_ledger(db: Database, source: Source, new: Sequence[int], given: Longs) -> None:
    """Refuse `new` lines that may as well replace stored ones, where hardly any id of the source has several.

    `given` holds the sightings of the file's lines.
    """
    query = "SELECT identity, row, sighting FROM rows CROSS JOIN active ON row = id WHERE source = ?"
    identity, row, sighting = numbers(db, query, source.name)
    is_new, is_given = np.isin(row, new), np.isin(sighting, given)
    changed, ids = np.intersect1d(identity[is_new], identity[~is_given]), len(distinct(identity))
    repeated = np.union1d(*(_repeated(identity[lines]) for lines in (~is_new, is_given)))
    if len(changed) and len(repeated) < _FEW_IDS * ids:
        raise SamefirmError(
            f"{source.name} has several lines for only {len(repeated):,} of its {ids:,} ids, so it may be a list or a "
            f"ledger, and {source.reader.label} has other lines for {len(changed):,} of them. Nothing was changed. "
            "If the file is the whole list, ingest it as a snapshot. Otherwise check that its lines add to the stored "
            "ones. If so, add --force, or force=True in Python."
        )


def _repeated(values: Longs) -> Longs:
    values, counts = np.unique(values, return_counts=True)
    return values[counts > 1]


def copies_in_list(db: Database, source: str, identity: Longs) -> Longs:
    """Return the `copy` of the row that has each id. It is 0 unless the source once had several lines for the id."""
    query = "SELECT identity, copy FROM rows CROSS JOIN active ON row = id WHERE source = ? AND copy > 0"
    later = dict(db.execute(query, (source,)))
    return np.array([later.get(own, 0) for own in identity.tolist()], np.int64)


def copies_in_ledger(db: Database, cells: Cells, identity: Longs, digest: Longs, taken: Longs, snapshot: bool) -> Longs:
    """Return the `copy` of the stored row that each line is, and an unused one for each new line.

    The sightings that earlier lines of the same file have `taken` are not found again, so equal lines count each.
    """
    query = f"""
        SELECT identity, copy, sighting, digest, state = 'active' FROM rows CROSS JOIN members ON members.row = rows.id
        CROSS JOIN sightings ON sightings.id = sighting WHERE identity {AMONG} ORDER BY state, copy"""
    stored = list(map(StoredLine._make, db.execute(query, (many(np.unique(identity)),))))
    ids, used = identity.tolist(), set(taken.tolist())
    found: dict[int, StoredLine] = {}

    def unused(lines: Iterable[StoredLine]) -> list[StoredLine]:
        return [line for line in lines if line.sighting not in used]

    def adopt(pairs: Iterable[tuple[int, StoredLine]]) -> None:
        for at, line in pairs:
            if at not in found and line.sighting not in used:
                found[at] = line
                used.add(line.sighting)

    adopt(_equal_lines(list(zip(ids, digest.tolist(), strict=True)), unused(stored)))
    if len(found) < len(ids):
        adopt(_edited_lines(db, cells, ids, unused(stored)))
    if snapshot:
        active = [line for line in stored if line.is_active]
        adopt(_only_ones([(id, 0) for id in ids], [(line.identity, 0) for line in active], active))
    free = defaultdict(count, {id: count(lines) for id, lines in Counter(line.identity for line in stored).items()})
    return np.array([found[at].copy if at in found else next(free[id]) for at, id in enumerate(ids)], np.int64)


def _equal_lines(keys: Sequence[Key], stored: Sequence[StoredLine]) -> Iterator[tuple[int, StoredLine]]:
    waiting = defaultdict(list)
    for line in reversed(stored):
        waiting[line.identity, line.digest].append(line)
    return ((at, waiting[key].pop()) for at, key in enumerate(keys) if waiting.get(key))


def _edited_lines(
    db: Database, cells: Cells, ids: Sequence[int], stored: Sequence[StoredLine]
) -> Iterator[tuple[int, StoredLine]]:
    """Yield the lines that are stored already, though with a column more or less or with the vendor's former details.

    The cells that do not describe the business, such as an invoice's number and amount, are what makes a line.
    """
    for positions, _, old in read_cells(db, [line.sighting for line in stored]):
        fewer, more = sorted((set(own.table.column_names) for own in (old, cells)), key=len)
        if not fewer <= more:
            continue
        roles = [*old.company_roles.items(), *cells.company_roles.items()]
        of_business = {header for role, headers in roles if role != "currency" for header in headers}
        lines = [stored[at] for at in positions]
        whole = list(zip(ids, cells.hashes(fewer).tolist(), strict=True))
        by_cells = [line._replace(digest=hash) for line, hash in zip(lines, old.hashes(fewer).tolist(), strict=True)]
        yield from _equal_lines(whole, by_cells)
        blank = cells.hashes([])[0]
        ours = list(zip(ids, cells.hashes(fewer - of_business).tolist(), strict=True))
        theirs = list(zip((line.identity for line in lines), old.hashes(fewer - of_business).tolist(), strict=True))
        yield from ((at, line) for at, line in _only_ones(ours, theirs, lines) if ours[at][1] != blank)


def _only_ones(ours: Sequence[Key], theirs: Sequence[Key], lines: Sequence[StoredLine]) -> list[tuple[int, StoredLine]]:
    """Pair the arriving and the stored lines that alone have a key on their side."""
    arriving, stored, line_of = Counter(ours), Counter(theirs), dict(zip(theirs, lines, strict=True))
    return [(at, line_of[key]) for at, key in enumerate(ours) if arriving[key] == stored[key] == 1]
