"""What a run leaves in its work folder for `explain`, `review`, `audit` and `evaluate`, and how they read it."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, get_type_hints

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from samefirm.answers import Constraint
from samefirm.arrays.kernels import Ints
from samefirm.arrays.pairs import Pairs
from samefirm.code_version import code_version
from samefirm.config import Config, Grain
from samefirm.errors import SamefirmError
from samefirm.judge import Edges, Rule
from samefirm.match.model import Model, load_model, save_model
from samefirm.pipeline.run import RUN_FILE, Run, engine_version
from samefirm.pipeline.shards import Part, Side
from samefirm.pipeline.stage_files import load_arrays, save_arrays
from samefirm.pipeline.stages import running
from samefirm.registers.labels import RegisterLabels
from samefirm.resolve import Resolution
from samefirm.results.queue import Queue
from samefirm.workspace.folder import WORK_FOLDER
from samefirm.workspace.manifest import RunManifest, read_manifest, why_outdated

SAVED = f"{WORK_FOLDER}/saved"
_ARRAY_TUPLES = (Edges, Pairs)
_FORMAT = 3
_REGISTER_LABELS = "registers.npy"
# Before format 3, these bits of an edge's findings told what its rule tells now.
_RULE_OF_BIT = {5: Rule.TIE, 7: Rule.CROWDED_OUT, 8: Rule.TWO_COMPANIES, 50: Rule.SHARED_ACCOUNT}
_FORMER_BITS = sum(1 << bit for bit in (0, 1, 2, 3, 57, *_RULE_OF_BIT))


def save_run(
    path_of: Callable[[str], Path],
    model: Model,
    parts: Sequence[Part],
    constraints: Sequence[Constraint],
    queue: Queue,
    **found: Any,
) -> None:
    """Stage a run's model, sources and findings. Each finding is an array, a tuple of arrays, or fit for JSON."""
    (folder := path_of(SAVED)).mkdir(exist_ok=True)
    save_model(model, folder.joinpath)
    described: dict[str, Any] = {"format": _FORMAT, "code": _judging_code()}
    described |= {"parts": [asdict(part) for part in parts], "constraints": list(constraints)}
    plain = save_findings(path_of, **found, queue=queue.asked, stakes=queue.stakes)
    (folder / "run.json").write_text(json.dumps(described | plain, default=np.generic.item))


def _judging_code() -> str:
    return engine_version() + code_version("resolve")


def save_findings(path_of: Callable[[str], Path], **found: Any) -> dict[str, Any]:
    """Stage the arrays now, so that they need not be held. Return the other findings, for `save_run`."""
    (folder := path_of(SAVED)).mkdir(exist_ok=True)
    plain = {}
    for name, value in found.items():
        if isinstance(value, (np.ndarray, *_ARRAY_TUPLES)):
            save_arrays(folder / f"{name}.npy", [value] if isinstance(value, np.ndarray) else value)
        else:
            plain[name] = value
    return plain


def save_register_labels(path_of: Callable[[str], Path], labels: RegisterLabels) -> None:
    if labels.families.size:
        save_arrays(path_of(SAVED) / _REGISTER_LABELS, labels)


@dataclass(frozen=True)
class Saved:
    """A finished run. Rows are numbered through all its sources, with the reference of a link first."""

    folder: Path
    manifest: RunManifest

    @property
    def job(self) -> str:
        return self.manifest.job

    @property
    def command(self) -> str:
        return self.manifest.command

    @cached_property
    def config(self) -> Config:
        return self.manifest.config

    @cached_property
    def model(self) -> Model:
        """Load the model as the run was given it, before any threshold or learning."""
        return load_model(self.folder / SAVED)

    @property
    def grain(self) -> Grain:
        return self.config.grain if self.job == "link" else "company"

    @property
    def learn(self) -> bool:
        return self.config.learn

    @property
    def one_per_source(self) -> bool:
        return bool(self.manifest.options.get("one_per_source"))

    @property
    def outdated(self) -> list[str]:
        """Return sentences to show beside anything that is said of these results."""
        return why_outdated(self.folder)

    @property
    def is_of_another_version(self) -> bool:
        """Say whether other code judged the pairs. If so, `run` may find other pairs and scores than the run did."""
        return self._plain.get("code") != _judging_code()

    @cached_property
    def lists(self) -> Side:
        return Side(self.folder / WORK_FOLDER, [Part(**part) for part in self._plain["parts"]])

    def run(self) -> AbstractContextManager[Run]:
        """Open the run with its stage files."""
        return _reopened(self.job, self.folder, list(self.lists.parts), self.model, self.config, "match")

    @property
    def references(self) -> int:
        return sum(self.lists.parts[0].sizes) if self.job == "link" else 0

    def take(self, rows: NDArray[Any]) -> pa.Table:
        """Return the `full_rows` at these positions."""
        return self.lists.full_rows(rows)

    def parts(self) -> Iterator[tuple[Part, pa.Table]]:
        """Yield each source with its rows, as `find_constraints` takes them."""
        return ((shard.part, self.lists.table(shard)) for shard in self.lists.shards)

    def original(self, source: str) -> pa.Table:
        """Return one list as it was read."""
        shards = (shard for shard in self.lists.shards if shard.part.name == source)
        return pa.concat_tables(map(self.lists.originals, shards), promote_options="permissive")

    @property
    def constraints(self) -> list[Constraint]:
        """Return the answers that the run obeyed."""
        return [Constraint(*constraint) for constraint in self._plain["constraints"]]

    @cached_property
    def register_labels(self) -> RegisterLabels:
        path = self.folder / SAVED / _REGISTER_LABELS
        return RegisterLabels(*load_arrays(path)) if path.exists() else RegisterLabels()

    @cached_property
    def merges(self) -> Edges:
        """Return the merges of `dedupe`, or the matches of `link`."""
        return self._load("merges", Edges)

    @cached_property
    def questions(self) -> Edges:
        """Return the questions of review.csv, in its order."""
        return self._load("queue", Edges)

    @cached_property
    def learned(self) -> Edges:
        """Return the pairs that learning from the answers has settled."""
        return self._load("learned", Edges)

    @property
    def stakes(self) -> NDArray[np.float64] | None:
        """Return the money behind each question, if the queue is ranked by it."""
        return self._load("stakes", np.ndarray)

    @cached_property
    def cluster(self) -> Ints:
        """Return each row's company.

        After a link, each matched record has its reference's row, and other rows their own.
        """
        if self.job == "dedupe":
            return self._load("company", np.ndarray)
        labels = np.arange(len(self.lists), dtype=np.int32)
        labels[self.merges.right] = self.merges.left
        return labels

    @cached_property
    def group(self) -> Ints:
        """Return each row's group, or after a link its `cluster`."""
        return self._load("group", np.ndarray) if self.job == "dedupe" else self.cluster

    def labels(self, grain: Grain) -> Ints:
        """Return each row's cluster after `dedupe`."""
        return self._load(grain, np.ndarray)

    @cached_property
    def compared(self) -> Pairs:
        """Return the pairs that `dedupe` judged."""
        return self._load("compared", Pairs)

    @cached_property
    def resolution(self) -> Resolution:
        """Return the resolution, which only a run of `dedupe` has."""
        kinds = get_type_hints(Resolution)
        return Resolution(**{field.name: self._load(field.name, kinds[field.name]) for field in fields(Resolution)})

    @cached_property
    def _plain(self) -> dict[str, Any]:
        return json.loads((self.folder / SAVED / "run.json").read_bytes())

    def _load(self, name: str, kind: Any) -> Any:
        if name in self._plain:
            return self._plain[name]
        arrays = load_arrays(self.folder / SAVED / f"{name}.npy")
        if kind is Edges and "format" not in self._plain:
            return _upgraded(Edges(*arrays))
        return kind(*arrays) if kind in _ARRAY_TUPLES else arrays[0]


def _upgraded(edges: Edges) -> Edges:
    for bit, rule in _RULE_OF_BIT.items():
        edges = edges.stopped(~edges.is_match & (edges.reason >> bit & 1 == 1), rule)
    return edges._replace(reason=edges.reason & ~_FORMER_BITS)


@contextmanager
def _reopened(job: str, folder: Path, parts: list[Part], model: Model, config: Config, until: str) -> Iterator[Run]:
    """Open a saved run.

    Stage files that are gone, or that another version wrote, are made again from the folder's copy of the rows.
    """
    run = Run.of(job, folder / WORK_FOLDER, parts, model, config)
    with running(config, quiet=True) as runner:
        runner.complete_until(until, run)
        yield run


def open_link(folder: Path) -> AbstractContextManager[Run]:
    """Open the folder's last run of `link`, which may have stopped early."""
    work, manifest = folder / WORK_FOLDER, read_manifest(folder)
    if not manifest or not (work / RUN_FILE).is_file():
        raise SamefirmError(f"{folder} holds no finished run of `samefirm link`. Run it with --out {folder}.")
    described = json.loads((work / RUN_FILE).read_text())
    parts = [Part(**part) for part in (*described["reference"], *described["records"])]
    return _reopened(
        "link", folder, parts, load_model(work / "model"), manifest.config, described.get("until", "match")
    )


def load_saved(folder: Path | str) -> Saved | None:
    """Load a folder's run.

    Return None if it holds no finished `link` or `dedupe`, or one from before runs were saved.
    """
    folder = Path(folder).expanduser()
    manifest = read_manifest(folder)
    return Saved(folder, manifest) if manifest and (folder / SAVED).is_dir() else None


def need_saved(folder: Path | str) -> Saved:
    if saved := load_saved(folder):
        return saved
    raise SamefirmError(f"{folder} holds no saved run. Run `samefirm link` or `samefirm dedupe` with --out {folder}.")
