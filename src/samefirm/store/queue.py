"""The open questions, and the quarantine that they cause."""

from collections.abc import Collection

from samefirm.store.choices import IS_MASTER, master_companies
from samefirm.store.database import AMONG, Database, column, insert, many
from samefirm.store.log import ANSWERED, GROUP, SITE, Entry, asked_about, ends_of

HELD_ROWS = "(SELECT held_row FROM queue WHERE held_row IS NOT NULL)"
_ENDS = "live_log AS log CROSS JOIN members AS l ON l.row = left_row CROSS JOIN members AS r ON r.row = right_row"
_GROUPS = "min(l.grp, r.grp), max(l.grp, r.grp)"
# The open questions on groups hold nothing back, so they need no table. Each pair of groups has its likeliest doubt.
_ON_GROUPS = f"""
    SELECT log.id AS entry, max(score) AS score, l.company AS left_company, r.company AS right_company FROM {_ENDS}
    WHERE action = 'doubt' AND grain = {GROUP} AND l.grp != r.grp
        AND EXISTS (SELECT 1 FROM listed WHERE company = l.company)
        AND EXISTS (SELECT 1 FROM listed WHERE company = r.company)
        AND NOT EXISTS (SELECT 1 FROM queue WHERE left_company IN (l.company, r.company)
            AND left_company + right_company = l.company + r.company)
        AND ({_GROUPS}) NOT IN (SELECT {_GROUPS} FROM {_ENDS}
            WHERE {ANSWERED} AND action = 'different' AND grain = {GROUP})
    GROUP BY {_GROUPS}"""
QUESTIONS = f"""(SELECT entry, score, left_company, right_company, 0 AS on_groups FROM queue
    UNION ALL SELECT *, 1 FROM ({_ON_GROUPS}))"""


def requeue(db: Database, companies: Collection[int], asked: list[Entry] | None = None) -> None:
    """Bring the queue up to date for companies that changed, named by both their old and their new ids.

    A doubt is open until its two companies become one or are judged different, while both have rows. A company with
    a master row is never held, nor asked about beside another such.
    """
    changed, ours = many(companies), f"left_company {AMONG} OR right_company {AMONG}"
    were_held = column(db, f"SELECT held_company FROM queue WHERE {ours}", changed, changed)
    db.execute(f"DELETE FROM queue WHERE {ours}", (changed, changed))
    lines = _open(db, asked_about(db, companies) if asked is None else asked)
    if lines:
        insert(db, "queue", *zip(*lines, strict=True))
    held = f"(EXISTS (SELECT 1 FROM queue WHERE held_company = company) OR row IN {HELD_ROWS})"
    db.execute(
        f"UPDATE members SET held = 0 WHERE held AND company {AMONG} AND NOT {held}", (many({*companies, *were_held}),)
    )
    now_held = many({line[4] or line[2] for line in lines if any(line[4:])})
    db.execute(f"UPDATE members SET held = 1 WHERE company {AMONG} AND NOT held AND {held}", (now_held,))


def _open(db: Database, asked: list[Entry]) -> list[tuple[int, float, int, int, int | None, int | None]]:
    query = f"""
        SELECT row, company, state = 'active',
            iif(state = 'active', 1, EXISTS (SELECT 1 FROM active WHERE company = members.company))
        FROM members WHERE row {AMONG}"""
    found = db.execute(query, (many(ends_of(asked)),)).fetchall()
    company = {row: own for row, own, _, _ in found}
    active, with_rows = {row for row, _, is_active, _ in found if is_active}, {own for _, own, _, has in found if has}
    with_master = master_companies(db, with_rows)
    masters = set(column(db, f"SELECT row FROM members WHERE row {AMONG} AND {IS_MASTER}", many(active)))
    lines: list[tuple[int, float, int, int, int | None, int | None]] = []
    by_pair: dict[frozenset[int], list[Entry]] = {}
    for entry in asked:
        left, right = entry.ends
        if entry.action == "changed":
            if company[left] == company[right] and active.issuperset(entry.ends) and {left, right} - masters:
                held = right if left == right else None
                lines.append((entry.id, entry.score or 0, company[left], company[right], None, held))
        elif entry.grain != (GROUP if entry.action == "doubt" else SITE):
            by_pair.setdefault(frozenset((company[left], company[right])), []).append(entry)
    for pair, own in by_pair.items():
        if len(pair & with_rows) == 2 and pair - with_master and all(entry.action == "doubt" for entry in own):
            best = max(own, key=lambda doubt: doubt.score or 0)
            held = next((doubt.subject for doubt in own if doubt.subject in pair - with_master), None)
            lines.append((best.id, best.score or 0, company[best.ends[0]], company[best.ends[1]], held, None))
    return lines


def held_among(db: Database, companies: Collection[int]) -> set[int]:
    """Return those of the companies that are in quarantine."""
    return set(column(db, f"SELECT held_company FROM queue WHERE held_company {AMONG}", many(companies)))


def pairs_left(db: Database, scores: tuple[float, float] | None = None) -> int:
    where = " WHERE score BETWEEN ? AND ?" * bool(scores)
    return column(db, f"SELECT count(*) FROM {QUESTIONS}{where}", *scores or ())[0]


def group_questions(db: Database) -> list[int]:
    """Return the entries of the open questions on groups, likeliest first."""
    return column(db, f"SELECT entry FROM ({_ON_GROUPS}) ORDER BY score DESC, entry")


def open_among(db: Database, keys: Collection[int]) -> set[int]:
    """Return those of the entries that are open questions. The slower ones, on groups, are listed only if need be."""
    found = set(column(db, f"SELECT entry FROM queue WHERE entry {AMONG}", many(keys)))
    return found if found.issuperset(keys) else found.union(set(keys).intersection(group_questions(db)))
