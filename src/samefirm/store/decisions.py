"""Applies what people say of a store's rows: that they are the same, or different, or must leave their company."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

from samefirm.errors import SamefirmError
from samefirm.judge import Rule
from samefirm.report.text import counted
from samefirm.store.choices import master_companies
from samefirm.store.database import AMONG, Database, NotFound, column, many
from samefirm.store.engine import Engine
from samefirm.store.ids import company_id, company_of, find_company, find_rows
from samefirm.store.log import (
    ANSWERED,
    ASKED,
    COMPANY,
    GROUP,
    MANUAL,
    SITE,
    SPLIT,
    Change,
    Command,
    Entry,
    asked_about,
    ends_of,
    entries,
    next_number,
)
from samefirm.store.neighbourhood import rows_to_part
from samefirm.store.placement import place
from samefirm.store.queue import held_among, open_among
from samefirm.store.replay import Place, advance, places_of, regroup
from samefirm.store.undo import undo

# Rows that part are kept from this many of the other side each, so that a later split of those leaves them apart too.
_KEPT_FROM = 10
TWO_MASTERS = (
    "Both companies have a row of the master list, so they stay two. To move another row from one to the other, "
    "split it off first. If the master list has one firm twice, mend the list and ingest it with --snapshot."
)


@dataclass(frozen=True)
class Decisions:
    """One person at work on a store, within a transaction."""

    db: Database
    who: str | None
    engine: Callable[[], Engine]  # Few answers need one.

    def merge(self, absorbed: str, survivor: str) -> Change:
        left, right = find_company(self.db, absorbed), find_company(self.db, survivor)
        if left == right:
            raise SamefirmError(f"{absorbed} and {survivor} are one company already: {company_id(left)}.")
        rows = self._row_meant(absorbed, left), self._row_meant(survivor, right)
        return self.enforce(Entry("same", *rows, rule=MANUAL, score=1.0))

    def _row_meant(self, name: str, company: int) -> int:
        """Choose the row that a merge names.

        It is the one that the person named, so that the merge follows it if its company parts later.
        """
        rows = self._rows_of(company)
        with suppress(NotFound):
            return next((row for row in find_rows(self.db, name) if row in rows), rows[0])
        return rows[0]

    def decide(self, answers: Mapping[int, bool], reason: str = "") -> Change:
        """Answer open questions, given by their keys."""
        asked = entries(self.db, f"id {AMONG}", many(open_among(self.db, answers)))
        for key in answers.keys() - {question.id for question in asked}:
            raise SamefirmError(f"The pair {key} is not in the queue. It may have been settled meanwhile.")
        if not asked:
            raise SamefirmError("There is no answer to give.")
        if len(asked) == 1 and not reason:
            return self.enforce(self.judgement(*asked[0].ends, answers[asked[0].id], max(asked[0].grain, COMPANY)))
        batch, contradicted = Command(self.db, self.who, Entry("decisions", reason=reason)), 0
        for question in sorted(asked, key=lambda question: (answers[question.id], -(question.score or 0))):
            judgement = self.judgement(*question.ends, answers[question.id], max(question.grain, COMPANY))
            if judgement.action == "same" and (self.bans_against(judgement) or self.joins_masters(judgement)):
                contradicted += 1
            else:
                self.enforce(judgement, batch.id)
        left_out = f" {contradicted:,} would contradict other answers, and were left out." * bool(contradicted)
        return Change(batch.id, f"Gave {counted(len(asked) - contradicted, 'answer')}.{left_out}")

    def change_answer(self, key: int, same: bool) -> Change:
        for answer in entries(self.db, f"{ANSWERED} AND id = ?", key):
            undo(self.db, self.who, key, self.engine, rejects=False)
            return self.enforce(self.judgement(*answer.ends, same, answer.grain if answer.grain > COMPANY else COMPANY))
        raise SamefirmError(f"Entry {key} is no answer that is in force. It may have been changed meanwhile.")

    def judgement(self, one: int, other: int, same: bool, grain: int = COMPANY) -> Entry:
        """Make the entry for an answer on two rows.

        If they merge, a listed company outlives a quarantined or a later one.
        """
        company = company_of(self.db, (one, other))
        held = held_among(self.db, company.values())
        right, left = sorted((one, other), key=lambda row: (company[row] in held, company[row]))
        if same and grain == COMPANY:  # The judge said whether such a pair would be one site too.
            grain = min([COMPANY, *(doubt.grain for doubt in self.questions_on(one, other))])
        return Entry("same" if same else "different", left, right, grain, None, Rule.DECISION.label, float(same))

    def questions_on(self, *rows: int) -> list[Entry]:
        where = f"{ASKED} AND action != 'different' AND left_row {AMONG} AND right_row {AMONG}"
        return [entry for entry in entries(self.db, where, many(rows), many(rows)) if {*entry.ends} == {*rows}]

    def bans_against(self, judgement: Entry) -> list[Entry]:
        """List the `different` entries that would be broken if the two rows were the same."""
        ours, theirs = map(places_of(self.db, judgement.ends).__getitem__, judgement.ends)
        mates = column(self.db, "SELECT company FROM members WHERE grp != company AND grp = ?", ours.group)
        bans = [
            entry for entry in asked_about(self.db, {ours.company, ours.group, *mates}) if entry.action == "different"
        ]
        places = places_of(self.db, ends_of(bans))
        return [
            ban
            for ban in bans
            if ban.grain >= judgement.grain
            and {places[end][ban.grain] for end in ban.ends} == {ours[ban.grain], theirs[ban.grain]}
        ]

    def joins_masters(self, judgement: Entry) -> bool:
        """Say whether a judgement would put two rows of the master list in one company."""
        companies = company_of(self.db, judgement.ends).values()
        return judgement.action == "same" and judgement.grain != GROUP and len(master_companies(self.db, companies)) > 1

    def enforce(self, judgement: Entry, cause: int | None = None) -> Change:
        """Log and apply a judgement. `same` lifts the bans against it, and `different` may part a company."""
        db = self.db
        if self.joins_masters(judgement):
            raise SamefirmError(TWO_MASTERS)
        edits = [question for question in self.questions_on(*judgement.ends) if question.action == "changed"]
        left, right = map(company_of(db, judgement.ends).__getitem__, judgement.ends)
        if edits and left == right and judgement.action == "different" and judgement.grain == COMPANY:
            command, change = self.part([edits[0].ends[1]], cause)
            place(command, self.engine(), [edits[0].ends[1]])
            return change
        if judgement.action == "different" and judgement.left == judgement.right:
            raise SamefirmError("A row cannot be different from itself.")
        parts_a_company = judgement.action == "different" and left == right and judgement.grain >= COMPANY
        places = places_of(db, self._rows_of(left)) if parts_a_company else {}
        leaving = rows_to_part(db, self.engine().indexed(db, writing=True), *judgement.ends) if len(places) > 2 else []
        command = Command(db, self.who, judgement, cause)
        bans = self.bans_against(judgement) if judgement.action == "same" else []
        if judgement.action == "same" and (overruled := bans + edits):
            command.cancel(overruled)
            regroup(db, ends_of([judgement, *overruled]))
        else:
            advance(db, [command.entry])
        ours, theirs = company_id(left), company_id(right)
        if judgement.action == "different":
            summary = f"{ours} and {theirs} stay apart." if left != right else f"Parted rows of {ours}."
            broken = regroup(db, judgement.ends) if left == right else []
            now = company_of(db, places)
            if leaving and {row for row in places if now[row] == now[leaving[0]]} != set(leaving):
                # Cutting the weakest merge took along rows that had merely joined through these.
                command.add(_departure(db, {row: places[row] for row in leaving}))
                regroup(db, places)
            if judgement.grain == COMPANY and (merges := [join for join in broken if join.action == "merge"]):
                # Two companies may still be of one group, so the merge that made them one holds at that grain.
                weaker = merges[0]
                tie = Entry("merge", *judgement.ends, GROUP, None, weaker.rule, weaker.score, weaker.reason)
                advance(db, command.add([tie]))
            contradicted = [join for join in broken if join.action == "same"]
        else:
            summary = f"Merged {ours} into {theirs}." if left != right else f"The row stays in {ours}."
            contradicted = bans
        if earlier := sorted({entry.command if entry.rule == SPLIT else entry.id for entry in contradicted}):
            summary += f" That overrules what was said in log entry {' and '.join(map(str, earlier))}."
        return Change(command.id, summary)

    def split(self, named: Sequence[str]) -> Change:
        rows = list(dict.fromkeys(row for name in named for row in find_rows(self.db, name)))
        companies = sorted(set(company_of(self.db, rows).values()))
        if len(companies) != 1:
            found = " and ".join(map(company_id, companies)) or "none"
            raise SamefirmError(f"Name rows of one company, as in erp:1001. These are of {found}.")
        if not set(self._rows_of(companies[0], "IN ('active', 'retired')")).difference(rows):
            raise SamefirmError(f"{company_id(companies[0])} has no other row, so there is nothing to split from.")
        return self.part(rows)[1]

    def part(self, rows: list[int], cause: int | None = None) -> tuple[Command, Change]:
        """Take rows out of their company together. The others stay together, and keep the id."""
        db, places = self.db, places_of(self.db, rows)
        company, first = places[rows[0]].company, next_number(db)
        staying = [row for row in self._rows_of(company) if row not in places]
        header = Entry("split", (staying or rows)[0], rows[0], subject=company, rule=Rule.DECISION.label, score=0.0)
        # The joins that these rows' answers overrule would otherwise come into force once the rows have left.
        overruled = regroup(db, rows)
        command = Command(db, self.who, header, cause)
        edits = [entry for entry in asked_about(db, [company]) if entry.action == "changed" and entry.right in places]
        command.cancel(overruled + edits)
        parts = _departure(db, {row: places[row] for row in rows})
        apart = {(row, other) for row in rows for other in staying[:_KEPT_FROM]}
        apart |= {(row, other) for row in rows[:_KEPT_FROM] for other in staying}
        command.add(parts + [Entry("different", *pair, rule=SPLIT) for pair in sorted(apart)])
        regroup(db, [*rows, *staying])
        summary = f"Took {counted(len(rows), 'row')} out of {company_id(company)}, as {company_id(first)}."
        return command, Change(command.id, summary)

    def _rows_of(self, company: int, state: str = "IS NOT NULL") -> list[int]:
        query = f"SELECT row FROM members WHERE company = ? AND state {state} ORDER BY state != 'active', rank, row"
        return column(self.db, query, company)


def _departure(db: Database, places: Mapping[int, Place]) -> list[Entry]:
    """Make the entries by which rows start a company of their own, with the sites that they have."""
    rows = list(places)
    parts = [Entry("leave", row, row, subject=number, rule=SPLIT) for row, number in zip(rows, count(next_number(db)))]
    at_site: dict[int, int] = {}
    for row in rows:
        if (mate := at_site.setdefault(places[row].site, row)) != row:
            parts.append(Entry("same", row, mate, SITE, rule=SPLIT))
        elif row != rows[0]:
            parts.append(Entry("same", row, rows[0], rule=SPLIT))
    return parts
