"""What the page can ask for. Each public method is one request, and names all that it acts on."""

from collections.abc import Sequence

import numpy as np

from samefirm.answers.types import ASSISTANT
from samefirm.config import Config
from samefirm.errors import SamefirmError
from samefirm.page.changes import changes_of
from samefirm.page.cluster_views import ClusterViews
from samefirm.page.layout import (
    PageNumber,
    Reply,
    correction_view,
    page_of,
    pair_card,
    pair_view,
    question_view,
    record_view,
)
from samefirm.page.lessons import most_alike, why_nothing
from samefirm.page.result_views import ResultViews
from samefirm.page.stored import Stored
from samefirm.page.subject import MOST_CANDIDATES, ListedPair, Order, OutOfDate, Record, Subject, Undo
from samefirm.report.text import counted


class Views(ClusterViews, ResultViews):
    def __init__(self, subject: Subject, config: Config) -> None:
        self._subject, self._config = subject, config

    def about(self) -> Reply:
        about = self._subject.about()
        about["contradictions"] = [list(map(pair_view, pairs)) for pairs in about.get("contradictions", ())]
        return about | {"applying": self._applying.state if self._applying else ""}

    def queue(self, skipped: tuple[str, ...] = (), at: str = "") -> Reply:
        with self._subject.held(write=False):
            if not (pairs := self._subject.question(set(skipped), at)):
                return {"question": None}
            shown, first = pairs[:MOST_CANDIDATES], pairs[0]
            members = [self._members(first.left, first.right), *(self._members(one.right, one.left) for one in shown)]
        return {"question": question_view(shown) | {"members": members, "unseen": len(pairs) - len(shown)}}

    def answer(self, pairs: tuple[tuple[str, str], ...], same: bool | None, audit: bool = False) -> Reply:
        """Answer the pairs. Each is a key with the state in which the page showed it."""
        subject = self._audit() if audit else self._subject
        with self._subject.held():
            now = subject.pairs([key for key, _ in pairs])
            if not pairs or [pair.state for pair in now] != [state for _, state in pairs]:
                raise OutOfDate
            return subject.save(now, same)._asdict()

    def undo(self, what: Undo) -> Reply:
        with self._subject.held():
            (self._audit() if what.audit else self._subject).undo(what)
        return {}

    def answers(self, text: str = "", page: PageNumber = 0, audit: bool = False) -> Reply:
        if audit:
            keys, place = page_of((drawn := self._audit()).answered[::-1], page)
            return {"pairs": list(map(pair_card, drawn.pairs(keys)))} | place
        listed, place = page_of(self._fitting(self._subject.answers(), text), page)
        return {"pairs": list(map(pair_card, self._subject.pairs([pair.key for pair in listed])))} | place

    def corrections(self, text: str = "", page: PageNumber = 0) -> Reply:
        fitting = self._keys_fitting(text)
        found = [one for one in self._subject.corrections() if fitting is None or not fitting.isdisjoint(one.rows)]
        shown, place = page_of(found, page)
        return {"corrections": list(map(correction_view, shown))} | place

    def merges(self, text: str = "", order: Order = "weakest", page: PageNumber = 0) -> Reply:
        view = self._subject.overview()
        joins, own, fits = view.joins(), view.joins_within("company"), view.matching(text)
        own = own[~joins.answered[own] & (fits[joins.left[own]] | fits[joins.right[own]])]
        company = view.labels["company"][joins.left]
        sizes = np.bincount(view.labels["company"])[company]
        if order == "largest":  # Each company once, by its weakest merge.
            own = own[np.unique(company[own], return_index=True)[1]]
            own = own[np.argsort(-sizes[own], kind="stable")]
        shown, place = page_of(own, page)
        pairs = zip(self._subject.pairs(list(map(joins.key, shown))), sizes[shown].tolist(), strict=True)
        return {"pairs": [pair_card(pair) | {"size": counted(size, "row")} for pair, size in pairs]} | place

    def learned(self, text: str = "", page: PageNumber = 0) -> Reply:
        subject = self._subject
        answers = [answer for answer in subject.answers() if not answer.by.startswith(ASSISTANT)]
        listed, place = page_of(self._fitting(settled := subject.learned(), text), page)
        first = subject.first_verdicts([pair.key for pair in (*listed, *answers)] if listed else [])
        alike = [most_alike(pair, answers, first) for pair in listed]
        answered = list(dict.fromkeys(key for own in alike for key in own))
        shown = dict(zip(answered, map(pair_view, subject.pairs(answered)), strict=True))
        cards = [
            pair_card(pair)
            | {"learned": one.same, "before": first[one.key].score if one.key in first else None}
            | {"alike": [shown[key] for key in keys]}
            for one, pair, keys in zip(listed, subject.pairs([one.key for one in listed]), alike, strict=True)
        ]
        return {"pairs": cards, "why": "" if settled else why_nothing(subject.learns, answers)} | place

    def changes(self, run: PageNumber = 0, kind: str = "", page: PageNumber = 0) -> Reply:
        if not isinstance(self._subject, Stored):
            raise SamefirmError("Only a store keeps what each file changed.")
        return changes_of(self._subject, run, kind, page)

    def _keys_fitting(self, text: str) -> set[int] | None:
        if not text.strip():
            return None
        view = self._subject.overview()
        return set(view.keys[view.matching(text)].tolist())

    def _fitting(self, pairs: Sequence[ListedPair], text: str) -> Sequence[ListedPair]:
        keys = self._keys_fitting(text)
        if keys is None:
            return pairs
        author = text.strip().casefold()
        return [pair for pair in pairs if pair.left in keys or pair.right in keys or author in pair.by.casefold()]

    def _members(self, record: Record, beside: Record) -> Reply:
        first, total, displaced = self._subject.members(record, beside)
        return {"first": list(map(record_view, first)), "total": total, "displaced": list(map(record_view, displaced))}
