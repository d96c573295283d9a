"""What the app's page can ask for. Each public method is one request."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from samefirm.config.settings import COLUMN_ROLES
from samefirm.errors import SamefirmError
from samefirm.report.text import counted
from samefirm.store import Store
from samefirm.webapp.jobs import AppJob, Purpose, Upload, Use
from samefirm.webapp.plans import JobPlan
from samefirm.webapp.previews import MOST_COUNTED
from samefirm.webapp.uploads import ENDINGS, MOST_BYTES, plain_name
from samefirm.webapp.workbench import Workbench

Reply = dict[str, Any]
Number = Annotated[int, Field(ge=1, le=10**9)]
Text = Annotated[str, Field(max_length=1_000, pattern=r"^[^\x00]*$")]  # It may go into a command.
Encoding = Literal["", "cp1252", "cp1250", "cp1251", "cp1254", "utf-16", "cp932", "gb18030", "big5", "cp949"]
_USES: dict[Purpose, tuple[Use, ...]] = {
    "dedupe": ("list", "master", "register"),
    "link": ("list", "reference"),
    "store": ("list", "master"),
}


class AppViews:
    def __init__(self, bench: Workbench) -> None:
        self._bench, self._home = bench, bench.home

    def jobs(self) -> Reply:
        return {"jobs": list(map(self._line, self._home.numbers())), **self._about()}

    def create(self, purpose: Purpose) -> Reply:
        return {"number": self._home.new(purpose).number}

    def job(self, number: Number, change: bool = False) -> Reply:
        """Show a job. One that is done has its files read again only to `change` it."""
        run = self._bench.run_of(number)  # Asked first, since a run saves its job just before it ends.
        job = self._home.load(number)
        reply = job.model_dump() | self._about() | {"has_results": self._bench.has_results(job)}
        if run:
            return reply | {"state": "running", "progress": run.progress()}
        if job.state == "done" and not change:
            return reply | {"assistance": self._bench.assistance(number).view()}
        plan = JobPlan(job, self._home)
        refusals = [job.refusal] if job.refusal else list(plan.refusals())
        return reply | {
            "uploads": [_shown(upload, plan) for upload in job.uploads],
            "refusals": [refusal.model_dump() for refusal in refusals],
            "roles": COLUMN_ROLES,
            "uses": _USES[job.purpose],
            "money_columns": list(plan.money_columns().items()),
            "likely_money": plan.likely_money(),
            "stores": self._home.stores(),
            "sources": self._bench.sources_of(job.store) if job.purpose == "store" else [],
            "command": plan.as_typed(),
        }

    def set_job(
        self,
        number: Number,
        purpose: Purpose | None = None,
        money: Text | None = None,
        store: Text | None = None,
    ) -> Reply:
        with self._bench.changing(number) as job:
            if store:
                known = {name.casefold(): name for name in self._home.stores()}
                store = known.get(store.casefold()) or known.get(plain_name(store).casefold(), plain_name(store))
            _update(job, purpose=purpose, money=money, store=store)
            for upload in job.uploads:
                upload.use = upload.use if upload.use in _USES[job.purpose] else "list"
                if store is not None:
                    upload.source, upload.snapshot, upload.force = "", False, False
        return {}

    def set_file(
        self,
        number: Number,
        file: Text,
        use: Use | None = None,
        sheet: Text | None = None,
        encoding: Encoding | None = None,
        source: Text | None = None,
        snapshot: bool | None = None,
        force: bool = False,
    ) -> Reply:
        """Change how a file is read or used. Any other change takes back the consent to `force` it."""
        with self._bench.changing(number) as job:
            if use not in (None, *_USES[job.purpose]):
                raise SamefirmError(f"This kind of job has no {use}.")
            for other in job.used_as(use) if use in ("reference", "master") else ():
                other.use = "list"
            upload, source = job.upload(file), source and source.strip()
            _update(upload, use=use, sheet=sheet, encoding=encoding, source=source, snapshot=snapshot, force=force)
            if source:
                self._recall(job, upload)
        return {}

    def set_role(self, number: Number, file: Text, header: Text, role: Text) -> Reply:
        if role and role not in COLUMN_ROLES:
            raise SamefirmError(f"There is no role {role}.")
        with self._bench.changing(number) as job:
            upload = job.upload(file)
            upload.roles = {other: own for other, own in upload.roles.items() if other != header} | {header: role}
            upload.force = False
        return {}

    def remove_file(self, number: Number, file: Text) -> Reply:
        with self._bench.changing(number) as job:
            job.uploads.remove(upload := job.upload(file))
            (self._home.of_job(number) / upload.file).unlink(missing_ok=True)
        return {}

    def run(self, number: Number) -> Reply:
        """Start the job, unless it runs already or its view has a refusal to show."""
        if not self._bench.run_of(number):
            plan = JobPlan(job := self._home.load(number), self._home)
            if not any(plan.refusals()) and not (job.purpose == "store" and job.state == "done"):
                self._bench.start(job, plan)
        return {}

    def stop(self, number: Number) -> Reply:
        if run := self._bench.run_of(number):
            run.stop()
        return {}

    def delete(self, number: Number) -> Reply:
        if number in self._home.numbers():
            self.stop(number)
            self._bench.forget(number)
            self._home.delete(number)
        return {}

    def open(self, number: Number) -> Reply:
        """Return where the page of the job's results is."""
        job = self._bench.idle(number)
        if not self._bench.has_results(job):
            raise SamefirmError("This job has no results yet. Run it first.")
        return {"path": self._bench.pages.mount(job, self._home.target(job))}

    def download(self, number: Number) -> Path:
        """Return a file of the rows that have changed in the store since just before this job."""
        job = self._bench.idle(number)
        runs = [summary["run"] for summary in job.summaries if job.purpose == "store" and not summary["repeat"]]
        if min(runs, default=1) == 1:
            raise SamefirmError("This job added to no earlier rows, so there are no changes to list.")
        out = self._home.of_job(number) / "changes"
        return Store(self._home.target(job)).export(out, since=min(runs) - 1).folder / "changes.csv"

    def preview(self, number: Number, url: Text, llm: Text) -> Reply:
        self._bench.assistance(number).look(url, llm)
        return {}

    def assist(self, number: Number, url: Text, llm: Text, key: Text = "") -> Reply:
        self._bench.runs[number] = self._bench.assistance(number).send(url, llm, key)
        return {}

    def take_back(self, number: Number) -> Reply:
        self._bench.runs[number] = self._bench.assistance(number).take_back()
        return {}

    def _about(self) -> Reply:
        return {"folder": str(self._home.path), "most_bytes": MOST_BYTES, "endings": ENDINGS}

    def _line(self, number: int) -> Reply:
        running = self._bench.run_of(number)
        try:
            job = self._home.load(number)
        except SamefirmError as error:
            return {"number": number, "state": "unreadable", "files": [str(error)]}
        line = job.model_dump(include={"number", "made", "purpose", "store", "state"})
        return line | {"files": [upload.given for upload in job.uploads]} | ({"state": "running"} if running else {})

    def _recall(self, job: AppJob, upload: Upload) -> None:
        """Start from the roles and the money of the source's last month."""
        for earlier in self._bench.readable_jobs():
            if (earlier.purpose, earlier.store, earlier.state) == ("store", job.store, "done"):
                for other in earlier.uploads:
                    if other.source == upload.source:
                        upload.roles, job.money = other.roles | upload.roles, job.money or earlier.money
                        return


def _update(target: AppJob | Upload, **values: object) -> None:
    for name, value in values.items():
        if value is not None:
            setattr(target, name, value)


def _shown(upload: Upload, plan: JobPlan) -> Reply:
    top, columns, *_ = plan.previews[upload.file]
    size = f"Over {MOST_COUNTED:,} rows" if top.rows > MOST_COUNTED else counted(top.rows, "row")
    about = {
        "size": "" if top.fault else f"{size} · {counted(top.table.num_columns, 'column')}",
        "sheets": top.sheets,
        "remark": top.remark,
    }
    return upload.model_dump() | about | {"columns": [column._asdict() for column in columns]}
