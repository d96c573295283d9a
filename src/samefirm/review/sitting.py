"""One person's way through a queue: what is on screen, what was skipped, and what can be undone."""

from typing import Any, Literal, NamedTuple

from samefirm.config import ROLES
from samefirm.errors import SamefirmError
from samefirm.review.differences import marked
from samefirm.review.questions import Question, Queue

Action = Literal["same", "different", "skip"]


class Step(NamedTuple):
    question: Question
    action: Action


class Sitting:
    def __init__(self, queue: Queue) -> None:
        self.queue = queue
        self._steps: list[Step] = []
        self._shown: Question | None = None

    @property
    def answered(self) -> int:
        return sum(step.action != "skip" for step in self._steps)

    def act(self, pair: str, action: Action) -> None:
        # The page names its pair, so that a second tab cannot answer one that it never showed.
        if self._shown is None or self._shown.pair != pair:
            raise SamefirmError("This page was out of date, so nothing was saved. Here is the current pair.")
        question, self._shown = self._shown, None
        if action != "skip":
            self.queue.answer(pair, action == "same")
        self._steps.append(Step(question, action))

    def undo(self) -> None:
        if not self._steps:
            return
        question, action = self._steps[-1]
        if action != "skip":
            self.queue.undo(question.pair)
        self._steps.pop()
        self._shown = question

    def revisit_skipped(self) -> None:
        self._steps = [step for step in self._steps if step.action != "skip"]

    def view(self) -> dict[str, Any]:
        """All that the page shows."""
        skipped = {step.question.pair for step in self._steps if step.action == "skip"}
        self._shown = self._shown or self.queue.first(skipped)
        last = self._steps[-1] if self._steps else None
        return {
            "title": self.queue.title,
            "asks": self.queue.asks,
            "advice": self.queue.advice,
            "open": len(self.queue),
            "answered": self.answered,
            "question": self._shown and _side_by_side(self._shown),
            "last": last and {"action": last.action, "names": _names(last.question)},
        }


def _side_by_side(question: Question) -> dict[str, Any]:
    left, right = question.left, question.right
    rows = []
    # Roles come first and in one order, so that each field stays in its place from pair to pair.
    for column in dict.fromkeys([*ROLES, *left.cells, *right.cells]):
        ours, theirs = left.cells.get(column, ""), right.cells.get(column, "")
        if ours or theirs:
            rows.append({"column": column, "cells": [marked(ours, theirs), marked(theirs, ours)]})
    return {
        "pair": question.pair,
        "score": question.score,
        "reason": question.reason,
        "records": [{"source": record.source, "id": record.id, "company": record.company} for record in (left, right)],
        "rows": rows,
    }


def _names(question: Question) -> list[str]:
    return [next(filter(None, record.cells.values()), record.id) for record in (question.left, question.right)]
