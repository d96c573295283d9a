"""The app's folder: jobs/N holds a job's files, its choices and its results, and stores/ holds the stores."""

import shutil
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from samefirm.errors import SamefirmError
from samefirm.tables.files import atomic, writing_to
from samefirm.workspace.manifest import now

Purpose = Literal["dedupe", "link", "store"]
Use = Literal["list", "reference", "master", "register"]
CHOICES, LOG, RESULTS = "job.json", "log.txt", "results"
_VERSION = 1


class Upload(BaseModel):
    """An upload is a file that was dropped, with the choices on how to read it."""

    file: str  # our name for it, in the job's folder
    given: str  # the name that it came with, which is only ever shown
    use: Use = "list"
    sheet: str = ""
    encoding: str = ""
    roles: dict[str, str] = {}  # by header, as a person set them, oldest first; "" is none
    source: str = ""  # in a store
    snapshot: bool = False
    force: bool = False


class JobRefusal(BaseModel):
    """A refusal says why a job cannot run. `control` is what mends it, and `file` the upload that it concerns."""

    text: str
    control: str = ""
    file: str = ""


class AppJob(BaseModel):
    """This is all that the app knows of a job. It is saved after every change."""

    version: int = _VERSION
    number: int
    made: str = Field(default_factory=now)
    purpose: Purpose
    uploads: list[Upload] = []
    money: str = ""
    store: str = ""
    # A run is saved as stopped until it ends, so that this is true also if the machine goes down.
    state: Literal["draft", "stopped", "failed", "done"] = "draft"
    refusal: JobRefusal | None = None  # of a failed run
    command: str = ""  # of the last run, as one would type it
    summaries: list[dict[str, Any]] = []  # what each command printed with --json

    def upload(self, file: str) -> Upload:
        for upload in self.uploads:
            if upload.file == file:
                return upload
        raise SamefirmError("That file has been removed, perhaps in another tab.")

    def used_as(self, *uses: Use) -> list[Upload]:
        return [upload for upload in self.uploads if upload.use in uses]


class AppFolder:
    """One app at a time holds the folder, from now until `close`."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        if path.is_file():
            raise SamefirmError(f"{path} is a file. Give a folder for the app's jobs, and drop the file on its page.")
        with writing_to(path):
            path.mkdir(parents=True, exist_ok=True)
            for name in ("jobs", "stores"):  # A browser does not tell who may read a file, so nobody else may.
                (path / name).mkdir(mode=0o700, exist_ok=True)
        self._lock = FileLock(self.path / "jobs" / "lock", blocking=False, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise SamefirmError(f"Another samefirm app is using {path}. Use its page, or stop it first.") from None

    def close(self) -> None:
        self._lock.release()

    def of_job(self, number: int) -> Path:
        return self.path / "jobs" / str(number)

    def of_store(self, name: str) -> Path:
        return self.path / "stores" / f"{name}.db"

    def target(self, job: AppJob) -> Path:
        """Return the job's folder of results, or its store."""
        return self.of_store(job.store) if job.purpose == "store" else self.of_job(job.number) / RESULTS

    def stores(self) -> list[str]:
        return sorted(file.stem for file in self.path.glob("stores/*.db"))

    def numbers(self) -> list[int]:
        """List the jobs, the newest first."""
        folders = (file.parent.name for file in self.path.glob(f"jobs/*/{CHOICES}"))
        return sorted((int(name) for name in folders if name.isdecimal()), reverse=True)

    def new(self, purpose: Purpose) -> AppJob:
        taken = (int(folder.name) for folder in self.path.glob("jobs/*") if folder.name.isdecimal())
        self.save(job := AppJob(number=max(taken, default=0) + 1, purpose=purpose))
        return job

    def load(self, number: int) -> AppJob:
        try:
            job = AppJob.model_validate_json((self.of_job(number) / CHOICES).read_bytes())
        except FileNotFoundError:
            raise SamefirmError(f"There is no job {number}. It may have been deleted in another tab.") from None
        except ValidationError:
            raise SamefirmError(f"Job {number} is damaged, or was made by a newer samefirm.") from None
        if job.version > _VERSION:
            raise SamefirmError(f"Job {number} was made by a newer samefirm. Upgrade to open it.")
        return job.model_copy(update={"number": number})

    def save(self, job: AppJob) -> None:
        with atomic(self.of_job(job.number) / CHOICES) as temporary:
            temporary.write_text(job.model_dump_json(indent=1), encoding="utf-8")

    def delete(self, number: int) -> None:
        """Empty the job's folder. The folder stays, so that no later job takes the number from an open tab."""
        with writing_to(folder := self.of_job(number)):
            shutil.rmtree(folder)
            folder.mkdir()
