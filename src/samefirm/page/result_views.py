"""The requests that check a result's accuracy, apply the answers and hand out the files."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from samefirm.api.audit import audit as draw_sample
from samefirm.config import Config
from samefirm.errors import SamefirmError
from samefirm.evaluation.audits import AUDIT, LEAST_ANSWERS
from samefirm.page.audit import Audit
from samefirm.page.folder import Folder
from samefirm.page.layout import Reply, question_view
from samefirm.page.reruns import Applying
from samefirm.page.subject import Subject, Unconfirmed
from samefirm.report.text import counted


class ResultViews:
    """A request that would lose or mislead is refused at first, and done when it is sent again with `anyway`."""

    _subject: Subject
    _config: Config
    _applying: Applying | None = None

    def audit(self, skipped: tuple[str, ...] = (), at: str = "") -> Reply:
        if not self._is_drawn():
            return {"question": None, "drawn": False}
        audit = self._audit()
        pairs = audit.question(set(skipped), at) if audit.is_current else []
        return {"question": question_view(pairs) if pairs else None} | self._progress(audit, not pairs)

    def accuracy(self) -> Reply:
        """Return what the audit shows so far, if there is one."""
        return self._progress(self._audit(), True) if self._is_drawn() else {"drawn": False}

    def sample(self, size: Annotated[int, Field(ge=LEAST_ANSWERS, le=1000)], anyway: bool = False) -> Reply:
        self._ask_before_voiding("A new sample replaces it.", anyway)
        draw_sample(self._subject.path, size)
        return {}

    def apply(self, anyway: bool = False, workbook: bool = False) -> Reply:
        if not (self._applying and self._applying.running):
            unapplied = self._folder().about()["unapplied"]
            self._ask_before_voiding(
                "If the results change, it no longer tells how accurate they are.", anyway or not unapplied
            )
            self._applying = Applying(self._folder(), self._config, workbook)
        return {}

    def results(self) -> Reply:
        run = self._applying.view() if self._applying and self._applying.state else None
        can_make = isinstance(self._subject, Folder) and self._subject.can_make_workbook()
        return {"run": run, "files": list(self._subject.files().items()), "can_make_workbook": can_make}

    def download(self, name: str, money: str | None = None, anyway: bool = False) -> Path:
        if name not in self._subject.files():
            raise SamefirmError(f"There is no result {name}.")
        if not anyway and name not in Folder.ANSWER_FILES and (unapplied := self._subject.about().get("unapplied")):
            raise Unconfirmed(
                f"{name} is from before your last {counted(unapplied, 'change')} to the answers.", "Download it anyway"
            )
        return self._subject.file(name, money).absolute()

    def _ask_before_voiding(self, effect: str, anyway: bool) -> None:
        if not anyway and self._is_drawn() and (audit := self._audit()).answered and audit.is_current:
            raise Unconfirmed(
                f"You have answered {counted(len(audit.answered), 'pair')} of a sample. {effect}", "Go on"
            )

    def _progress(self, audit: Audit, with_findings: bool) -> Reply:
        counts = {"open": len(audit.open), "answered": len(audit.answered), "least": audit.least_answers}
        return counts | {
            "drawn": True,
            "current": audit.is_current,
            "findings": audit.findings() if with_findings else [],
        }

    def _is_drawn(self) -> bool:
        return (self._subject.audit_folder / AUDIT).is_file()

    def _audit(self) -> Audit:
        return Audit(self._subject, self._config)

    def _folder(self) -> Folder:
        if not isinstance(self._subject, Folder):
            raise SamefirmError("A store applies each answer at once.")
        return self._subject
