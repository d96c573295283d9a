"""Follows a source's change to a row. The row keeps its company, but a person may be asked whether it should."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress, count, permutations

from samefirm.answers.edits import RowChange, change_between, traits_of
from samefirm.columns import Field
from samefirm.judge import Rule
from samefirm.store.choices import runs_with_ids
from samefirm.store.database import AMONG, Database, column, many, numbers
from samefirm.store.engine import Engine
from samefirm.store.log import ASKED, COMPANY, GROUP, SITE, Command, Entry, ends_of, entries, next_number, touching
from samefirm.store.neighbourhood import as_strangers
from samefirm.store.queue import HELD_ROWS, requeue
from samefirm.store.replay import advance, log_departures, places_of
from samefirm.store.sightings import current_sightings, differing, read_ids, read_rows

ANOTHER_BUSINESS = "the id may now stand for another business"
CLUE_WITHDRAWN = "an edit took away what joined the row to this company"
FORBIDDEN = "a written rule keeps the edited row from its company"
_CHANCE = 0.5  # that such a row still belongs: nothing but its id says so
_LOCATION = (Field.NUMBER, Field.STREET, Field.PLACE, Field.POSTCODE)


def follow(command: Command, engine: Engine, before: Mapping[int, int], of_master: bool) -> list[int]:
    """Ask what the edits of rows that had other sightings `before` call for.

    Return the rows to resolve again: those whose normalised record changed, and that are still the same business.
    A master list's row is whichever business its id now stands for.
    """
    db, rows = command.db, sorted(before)
    if not rows:
        return []
    old, new = (engine.records_of(db, own) for own in ([before[row] for row in rows], current_sightings(db, rows)))
    differs = old.fingerprints() != new.fingerprints()

    def changed_in(fields: Sequence[Field], from_blank: bool) -> set[int]:
        texts = (zip(rows, old.text(field).to_pylist(), new.text(field).to_pylist(), strict=True) for field in fields)
        return {row for own in texts for row, was, now in own if was != now and (was or from_blank)}

    edited = [row for row, changed in zip(rows, differs, strict=True) if changed]
    # An open question is asked afresh, about the version that nobody doubted.
    earlier = entries(db, f"{ASKED} AND action = 'changed' AND right_row {AMONG}", many(edited))
    command.cancel(earlier)
    requeue(db, {place.company for place in places_of(db, ends_of(earlier)).values()})
    trusted = {row: before[row] for row in edited} | {e.ends[1]: e.subject for e in earlier if e.subject}
    doubted = sorted(strangers(db, trusted))
    asked = (
        Entry("changed", row, row, subject=trusted[row], score=_CHANCE, reason=ANOTHER_BUSINESS) for row in doubted
    )
    advance(db, command.add(asked))
    edited = edited if of_master else sorted(set(edited).difference(doubted))
    moved, renamed = changed_in(_LOCATION, False), changed_in((Field.NAME, Field.DOMAIN), True)
    log_departures(command, list(_loosened(db, engine, edited, moved, renamed)))
    return edited


def with_other_ids(db: Database, before: Mapping[int, int]) -> list[int]:
    """Return those of the rows whose `master_id` or `parent` is not that of the sighting that they had `before`."""
    if not (before and runs_with_ids(db)):
        return []
    return list(compress(before, differing(read_ids(db, [*before.values(), *current_sightings(db, before)]))))


def strangers(db: Database, before: Mapping[int, int]) -> set[int]:
    """Return those of the rows that seem to be another business than the sighting that had their id `before`."""
    traits = traits_of(read_rows(db, [*before.values(), *current_sightings(db, before)]).to_pylist())
    changes = zip(before, map(change_between, traits, traits[len(before) :]), strict=True)
    return {row for row, change in changes if _is_another_business(change)}


def _is_another_business(change: RowChange) -> bool:
    if change.moved and change.other_registration:
        return True
    if change.same_name:
        return False
    if change.similar_name:
        return change.kept == 0 and change.changed >= 2
    return 2 * change.kept <= change.changed


def doubt_on_id(earlier: int, row: int, company: int) -> Entry:
    """Return the question that holds back the company of a ledger's new line, whose id was another business's."""
    return Entry("doubt", earlier, row, subject=company, score=_CHANCE, reason=ANOTHER_BUSINESS)


def _loosened(
    db: Database, engine: Engine, edited: Sequence[int], moved: set[int], renamed: set[int]
) -> Iterator[Entry]:
    """Let the judge see edited rows as strangers beside their companies, and note what it no longer joins.

    `moved` rows have another address, and `renamed` ones another name or domain.
    """
    query = f"""
        SELECT row FROM members AS own WHERE row {AMONG}
        AND EXISTS (SELECT 1 FROM active WHERE company = own.company AND row != own.row)"""
    if not (rows := column(db, query, many(edited))):
        return
    query = f"""
        SELECT row FROM active WHERE company IN (SELECT company FROM members WHERE row {AMONG})
        AND row NOT IN {HELD_ROWS} UNION SELECT value FROM json_each(?)"""
    indexed, fresh, is_edited = engine.indexed(db, writing=True), count(next_number(db)), set(rows).__contains__
    members, found = as_strangers(db, indexed, numbers(db, query, many(rows), many(rows))[0])
    stored = places_of(db, members.tolist())
    derived = dict(zip(members.tolist(), zip(found.site.tolist(), found.company.tolist(), strict=True), strict=True))
    # The unedited rows of a site or a company stand for it, or else its first row does.
    anchors: list[dict[int | None, list[int]]] = [{}, {}]
    for row in sorted(stored, key=lambda row: (is_edited(row), row)):
        for grain, own in enumerate(anchors):
            if not is_edited(row) or stored[row][grain] not in own:
                own.setdefault(stored[row][grain], []).append(row)

    def reaches(row: int, grain: int) -> bool:
        return any(derived[anchor][grain] == derived[row][grain] for anchor in anchors[grain][stored[row][grain]])

    by_people = [entry for entry in touching(db, rows) if entry.action == "same" and entry.grain != GROUP]
    settled, at_their_site = ends_of(by_people), ends_of(join for join in by_people if join.grain == SITE)
    never = [[set(indexed.rows[side].tolist()) & stored.keys() for side in rule] for rule in indexed.written.apart]
    # A row without an address can make two sites seem one, so a row that has come to another known site leaves too.
    sites_in = Counter(
        site for site, _ in {(derived[row][SITE], stored[row].site) for row in stored if not is_edited(row)}
    )
    for row in sorted(rows):
        company = stored[row].company
        if not reaches(row, COMPANY) and row not in settled:
            opposed = (
                other for sides in never for ours, theirs in permutations(sides) if row in ours for other in theirs
            )
            if row in renamed and any(stored[other].company == company for other in opposed):
                yield Entry("expel", row, row, subject=next(fresh), rule=Rule.WRITTEN.label, reason=FORBIDDEN)
                continue
            yield Entry("changed", anchors[COMPANY][company][0], row, score=_CHANCE, reason=CLUE_WITHDRAWN)
        stays = reaches(row, SITE) and (row in anchors[SITE][stored[row].site] or sites_in[derived[row][SITE]] < 2)
        if not stays and row in moved and row not in at_their_site:
            yield Entry("move", row, row, SITE, next(fresh), reason="a new address")
