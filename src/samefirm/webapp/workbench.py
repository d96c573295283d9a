"""What a running app holds: its folder, the runs under way, and the pages of results."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from samefirm.errors import SamefirmError
from samefirm.results.saved import SAVED
from samefirm.store import Store
from samefirm.webapp.assistance import Assistance
from samefirm.webapp.jobs import AppFolder, AppJob
from samefirm.webapp.mounts import ResultPages
from samefirm.webapp.plans import JobPlan
from samefirm.webapp.refusals import refusal_of
from samefirm.webapp.runs import CommandRun
from samefirm.webapp.uploads import stem_of


class Workbench:
    """A job is changed only through the workbench, and never while it runs."""

    def __init__(self, home: AppFolder, pages: ResultPages) -> None:
        self.home, self.pages = home, pages
        self.runs: dict[int, CommandRun] = {}
        self._assistance: dict[int, Assistance] = {}

    def close(self) -> None:
        for run in self.runs.values():
            run.stop()
        self.pages.close()
        self.home.close()

    def run_of(self, number: int) -> CommandRun | None:
        """Return the job's run, if one is under way."""
        return run if (run := self.runs.get(number)) and run.running else None

    def start(self, job: AppJob, plan: JobPlan) -> None:
        commands, job.command = plan.commands(), plan.as_typed()

        def save(run: CommandRun) -> None:
            job.summaries, job.refusal = run.summaries, refusal_of(run.fault, job.uploads) if run.fault else None
            job.state = "failed" if run.fault else "done" if len(run.summaries) == len(commands) else "stopped"
            self.home.save(job)

        self._assistance.pop(job.number, None)
        self.home.save(job.model_copy(update={"state": "stopped", "refusal": None, "summaries": []}))
        self.runs[job.number] = CommandRun(plan.folder, commands, plan.steps(), save)

    def forget(self, number: int) -> None:
        """Let go of all that was made from the job's results."""
        self.pages.unmount(number)
        self._assistance.pop(number, None)

    def assistance(self, number: int) -> Assistance:
        if (job := self.idle(number)).state != "done":
            raise SamefirmError("This job has changed. Run it first.")
        return self._assistance.setdefault(number, Assistance(self.home.of_job(number), self.home.target(job)))

    def idle(self, number: int) -> AppJob:
        if self.run_of(number):
            raise SamefirmError("This job is running. Stop it first.")
        return self.home.load(number)

    @contextmanager
    def changing(self, number: int) -> Iterator[AppJob]:
        """Give a job to be changed, and save it as one that has not run like this."""
        job = self.idle(number)
        if job.purpose == "store" and job.state == "done":
            raise SamefirmError("These rows are in the store already. Start a new job to add others.")
        target = self.home.target(job)
        yield job
        # With nothing to add to, there is no doubt where the rows go.
        if job.purpose == "store" and not self.home.stores():
            job.store = job.store or "companies"
        if job.store and job.store not in self.home.stores():
            for upload in job.uploads:
                upload.source = upload.source or stem_of(upload.file)
        if job.purpose == "store" or self.home.target(job) != target:
            self.forget(number)
        job.state, job.refusal, job.summaries = "draft", None, []
        self.home.save(job)

    def readable_jobs(self) -> Iterator[AppJob]:
        for number in self.home.numbers():
            with suppress(SamefirmError):
                yield self.home.load(number)

    def sources_of(self, store: str) -> list[str]:
        with suppress(SamefirmError):  # There is no such store yet, or the run will say what is wrong with it.
            return _sources(path := self.home.of_store(store), Store(path).revision())
        return []

    def has_results(self, job: AppJob) -> bool:
        return bool(job.summaries) if job.purpose == "store" else (self.home.target(job) / SAVED).exists()


@lru_cache(maxsize=8)
def _sources(store: Path, _revision: int) -> list[str]:
    return list(Store(store).stats().sources)
