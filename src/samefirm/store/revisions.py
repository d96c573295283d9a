"""Takes a row out of a company that the matcher alone had put it in, once new rows show that it does not belong."""

from collections.abc import Collection, Sequence
from hashlib import sha256
from itertools import count

from samefirm.judge import Finding, Rule
from samefirm.match.matcher import Matcher
from samefirm.store.choices import IS_MASTER
from samefirm.store.database import AMONG, Database, column, many, remember, remembered
from samefirm.store.log import GROUP, NUMBERED, Command, Entry, ends_of, entries, next_number, touching
from samefirm.store.replay import advance, regroup

NO_LONGER_FITS = "later rows show that it is not of its company"
_BY_MATCHER = tuple(rule.label for rule in (Rule.SITE, Rule.NAME_REGION, Rule.NAME))


def note_the_judge(command: Command, matcher: Matcher) -> None:
    """Remember since when rows have been placed by this model, with these settings, and by as thorough a search.

    Only that judge's own merges are revised, so that neither an upgrade nor a forgotten option parts a company.
    """
    index, config = matcher.index, matcher.index.config
    settings = (
        config.revise,
        config.compare,
        config.must_agree,
        config.rules,
        config.blocking,
        index.effort,
        index.is_long,
    )
    judge = sha256(repr((matcher.model.fingerprint, matcher.limits("company"), settings)).encode()).hexdigest()
    if remembered(command.db, "judge") != judge:
        remember(command.db, "judge", judge)
        remember(command.db, "judged since", str(command.id))


def settled_companies(db: Database, companies: Collection[int]) -> set[int]:
    """Return those of the companies that rest on more than the matcher's view of their rows as they are now.

    Such a company has a row that was edited or has gone, a master row, a row that a person has spoken of, or a merge
    by an identifier, a rule, learning or another judge.
    """
    is_firm = f"""iif(action = 'merge',
        grain != {GROUP} AND (rule NOT IN {_BY_MATCHER} OR instr(reason, ?) OR coalesce(target, id) < ?),
        action != 'doubt' AND (action, reason) != ('expel', ?))"""
    query = f"""
        SELECT company FROM members WHERE company {AMONG} AND (sighting != row OR state != 'active' OR {IS_MASTER}
            OR EXISTS (SELECT 1 FROM live_log WHERE (left_row = row OR right_row = row) AND {is_firm}))"""
    since = int(remembered(db, "judged since") or 0)
    return set(column(db, query, many(companies), Finding.LEARNED.words, since, NO_LONGER_FITS))


def take_out(command: Command, rows: Sequence[int]) -> None:
    """Make each row a company of its own. One that an undone run had taken out gets the same number again."""
    db, numbers = command.db, count(next_number(command.db))
    if ties := [entry for entry in touching(db, rows) if entry.action == "merge" and entry.grain == GROUP]:
        command.cancel(ties)
        regroup(db, ends_of(ties))
    where = f"""action = 'expel' AND left_row {AMONG} AND reason = ?
        AND NOT EXISTS (SELECT 1 FROM live_log WHERE {NUMBERED} AND subject = log.subject)"""
    had = {entry.left: entry.subject for entry in entries(db, where, many(rows), NO_LONGER_FITS, undone_too=True)}
    parts = [Entry("expel", row, row, subject=had.get(row) or next(numbers), reason=NO_LONGER_FITS) for row in rows]
    advance(db, command.add(parts))
