"""Reruns a folder's job in another process, and tells what changed beyond what the answers said."""

import subprocess
import sys
from threading import Thread
from typing import Any

import numpy as np

from samefirm.arrays.keys import either_way
from samefirm.config import Config
from samefirm.errors import SamefirmError
from samefirm.judge import Rule
from samefirm.page.chains import as_array
from samefirm.page.folder import Folder
from samefirm.page.folder_overview import ids_of
from samefirm.page.layout import pair_card
from samefirm.page.runs import stamp_of
from samefirm.results.saved import Saved
from samefirm.results.workbook import QUICK_ROWS
from samefirm.workspace.manifest import MANIFEST

_MOST_CHANGES = 25  # of each kind, the weakest first


class Applying:
    """This is one rerun of the folder's job. It goes on if the page is closed."""

    def __init__(self, folder: Folder, config: Config, workbook: bool = False) -> None:
        if not isinstance(run := folder.run, Saved):
            raise SamefirmError(folder.advice())
        self._folder, self._lines, self._left_behind = folder, list[str](), stamp_of(folder.path / MANIFEST)
        # Copied, since the run's files are about to be replaced.
        self._ids, self._cluster, self._merges = ids_of(run), run.cluster.copy(), folder.run_merges
        encodings = [f"{file}:{own.encoding}" for file, own in config.files.items() if own.encoding]
        options = [f"--encoding={text}" for text in (config.encoding, *encodings) if text]
        options += ["--xlsx"] if workbook else ["--skip-xlsx"] * (len(run.cluster) > QUICK_ROWS)
        self._is_for_workbook = workbook and not folder.about()["unapplied"]
        command = [
            sys.executable,
            *["-P", "-u", "-X", "utf8", "-m", "samefirm", "rerun"],
            *options,
            "--",
            str(folder.path),
        ]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
        self._reader = Thread(target=self._read, daemon=True)
        self._reader.start()

    @property
    def running(self) -> bool:
        return self._reader.is_alive()

    @property
    def state(self) -> str:
        """Return running, failed or done, or "" once another run has replaced the results."""
        if self.running:
            return "running"
        is_latest = self._left_behind == stamp_of(self._folder.path / MANIFEST)
        return ("failed" if self._process.returncode else "done") * is_latest

    def view(self) -> dict[str, Any]:
        state = self.state
        view = {"state": state, "output": "".join(self._lines), "only_workbook": self._is_for_workbook}
        return view | (self._changes() if state == "done" else {})

    def _read(self) -> None:
        with self._process:
            for line in self._process.stdout or ():
                self._lines.append(line)
        if not self._process.returncode:
            self._left_behind = stamp_of(self._folder.path / MANIFEST)

    def _changes(self) -> dict[str, Any]:
        self._folder.refresh()
        run, merges = self._folder.run, self._folder.run_merges
        if not isinstance(run, Saved) or not np.array_equal(self._ids, ids_of(run)):
            return {"changed": None, "changes": []}  # Other rows were read, so no position means what it did.
        joined = merges.take(self._cluster[merges.left] != self._cluster[merges.right])
        parted = self._merges.take(run.cluster[self._merges.left] != run.cluster[self._merges.right])
        answered = either_way(*as_array([(pair.left, pair.right) for pair in self._folder.answers()]).T)
        corrected = [row for correction in self._folder.corrections() for row in correction.rows]
        changed, cards = {}, []
        for edges, now in ((joined, "together"), (parted, "apart")):
            others = edges.take((edges.rule != Rule.DECISION) & ~np.isin(either_way(*edges[:2]), answered))
            others = others.take(~np.isin(others.left, corrected) | ~np.isin(others.right, corrected))
            weakest = others.take(np.argsort(others.score, kind="stable")[:_MOST_CHANGES])
            pairs = self._folder.pairs([f"{left}-{right}" for left, right in zip(*weakest[:2], strict=True)])
            cards += [pair_card(pair._replace(note=f"now {now}")) for pair in pairs]
            changed[now] = len(others.score)
        return {"changed": changed, "changes": cards}
