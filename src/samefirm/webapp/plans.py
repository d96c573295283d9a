"""A job's plan: how its files read, what stands in its way, and the commands that do it."""

import os
import re
import shlex
from collections.abc import Iterator

from samefirm.results.workbook import QUICK_ROWS
from samefirm.tables.currencies import currency_in_header
from samefirm.webapp.jobs import RESULTS, AppFolder, AppJob, JobRefusal, Upload
from samefirm.webapp.previews import preview
from samefirm.webapp.refusals import refusal_of
from samefirm.webapp.runs import Steps
from samefirm.webapp.uploads import stem_of

_MONEY = r"(?i)spend|amount|revenue|turnover|sales|balance|paid|umsatz|betrag|montant|importe"
_STEPS = (
    ("Reading the files", ("read",)),
    ("Tidying names and addresses", ("normalize",)),
    ("Finding likely pairs", ("block",)),
    ("Comparing them", ("prune", "match")),
    ("Looking them up in the register", ("register",)),
    ("Deciding what is the same", ("resolve", "assign")),
    ("Writing the results", ("write", "workbook")),
)


class JobPlan:
    """The commands run in the job's `folder`. The app shows the very ones that it runs."""

    def __init__(self, job: AppJob, home: AppFolder) -> None:
        self._job, self.folder = job, home.of_job(job.number)
        self._store = os.path.relpath(home.of_store(job.store or "STORE"), self.folder)
        need = ("name",) if job.purpose == "link" else ("name", "website", "email")
        self.previews = {upload.file: preview(self.folder, upload, need) for upload in job.uploads}

    def refusals(self) -> Iterator[JobRefusal]:
        job = self._job
        lists = job.used_as("list", "master")
        if job.purpose == "store" and not job.store:
            yield JobRefusal(text="Choose a store, or name a new one.", control="store")
        if job.purpose == "link" and len(job.uploads) < 2:
            yield JobRefusal(text="Matching takes two files: your reference, and the list to match.", control="files")
        elif job.purpose == "link" and not job.used_as("reference"):
            text = "Say which file is the reference: the list that you trust."
            yield JobRefusal(text=text, control="use", file=job.uploads[0].file)
        elif not lists:
            yield JobRefusal(text="Add a list of businesses.", control="files")
        for upload in job.uploads:
            if fault := self.previews[upload.file].fault:
                yield refusal_of(fault, [upload]).model_copy(update={"file": upload.file})
            if job.purpose == "store" and job.store and upload in lists and not upload.source:
                text = "Say where these rows come from. A later month of a list must go to the same source."
                yield JobRefusal(text=text, control="source", file=upload.file)
        if job.money and job.money not in self.money_columns() and not any(own.fault for own in self.previews.values()):
            yield JobRefusal(text=f"There is no column {job.money} now. Choose another, or none.", control="money")

    def money_columns(self) -> dict[str, bool]:
        """Return the headers that could be added up, and whether each seems to hold amounts."""
        headers: dict[str, bool] = {}
        for upload in self._job.used_as("list", "master"):
            for column in self.previews[upload.file].columns:
                headers[column.header] = column.has_amounts or headers.get(column.header, False)
        return headers

    def likely_money(self) -> str:
        """Return the first column of amounts whose header speaks of money, or ""."""
        headers = (header for header, has_amounts in self.money_columns().items() if has_amounts)
        return next((header for header in headers if re.search(_MONEY, header) or currency_in_header(header)), "")

    def commands(self) -> list[list[str]]:
        job = self._job
        lists = self._lists()
        if job.purpose == "store":
            return [self._ingest(upload) for upload in lists]
        money = [f"--sum={job.money}", f"--priority={job.money}"] * bool(job.money)
        reading = [option for upload in job.uploads for option in self._reading(upload)]
        known = [f"--master={stem_of(upload.file)}" for upload in job.used_as("master")]
        known += [f"--register={upload.file}" for upload in job.used_as("register")]
        files = (upload.file for upload in lists)
        return [[job.purpose, *files, f"--out={RESULTS}", *known, *money, *["--xlsx"] * self._is_short(), *reading]]

    def steps(self) -> Steps:
        if self._job.purpose == "store":
            return [(f"Adding {upload.given}", ()) for upload in self._lists()]
        return [step for step in _STEPS if "register" not in step[1] or self._job.used_as("register")]

    def as_typed(self) -> str:
        money = [f"--sum={self._job.money}"] * bool(self._job.money)
        commands = self.commands()  # The last command is what a download of the workbook does.
        if self._job.purpose == "store":
            commands.append(["store", "export", self._store, f"--out={RESULTS}", *money, "--xlsx"])
        elif not self._is_short():
            commands.append(["rerun", RESULTS, "--xlsx"])
        return "\n".join(map(shlex.join, [["cd", str(self.folder)], *(["samefirm", *own] for own in commands)]))

    def _is_short(self) -> bool:
        return sum(self.previews[upload.file].top.rows for upload in self._lists()) <= QUICK_ROWS

    def _lists(self) -> list[Upload]:
        """Return the lists to work on, the trusted one first."""
        return self._job.used_as("reference", "master") + self._job.used_as("list")

    def _ingest(self, upload: Upload) -> list[str]:
        flags = ["--snapshot"] * upload.snapshot + ["--force"] * upload.force
        source = upload.source or "SOURCE"
        flags += [f"--master={source}"] * (upload.use == "master")
        return ["store", "ingest", self._store, upload.file, f"--source={source}", *flags, *self._reading(upload)]

    def _reading(self, upload: Upload) -> Iterator[str]:
        for option, value in (("sheet", upload.sheet), ("encoding", upload.encoding)):
            yield from [f"--{option}={upload.file}:{value}"] * bool(value)
        for role, headers in self.previews[upload.file].chosen.items():
            yield from (f"--column={upload.file}:{role}={header}" for header in headers or ["none"])
