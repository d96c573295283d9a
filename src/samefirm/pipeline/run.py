"""A run: its inputs, settings and model, and where each stage's files are. It is all that a worker is sent."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.arrays.kernels import Floats, Ints
from samefirm.arrays.pairs import Pairs
from samefirm.arrays.threads import side_by_side
from samefirm.code_version import code_version
from samefirm.columns import Records, places
from samefirm.config import GRAINS, Config, Grain
from samefirm.judge import Clues
from samefirm.judge.trust import Distrust, find_distrust
from samefirm.match.blocking import Effort, effort_for, reference_cutoffs
from samefirm.match.features import AddedWords, ChangeCounts, claims
from samefirm.match.index import Index, Query
from samefirm.match.matcher import Matcher
from samefirm.match.model import Model, save_model
from samefirm.match.rivals import Shortlist, shortlist
from samefirm.match.scores import Candidates, Scores
from samefirm.pipeline.index_files import load_index
from samefirm.pipeline.shards import Part, Shard, Side
from samefirm.pipeline.stage_files import fingerprint, load_arrays, load_records, saved
from samefirm.resolve.assignment import contest
from samefirm.resolve.order import content_order, origin_hashes
from samefirm.tables import atomic
from samefirm.tables.text import hash_text

STAGES = ("normalize", "block", "prune", "match", "assign")
RUN_FILE = "link.json"

Value = TypeVar("Value")
_held: dict[str, tuple[object, Any]] = {}
_locks: dict[str, Lock] = {}


def hold(name: str, version: object, make: Callable[[], Value]) -> Value:
    """Keep one copy in a process of what all shards need, such as the index."""
    with _lock(name):
        if name not in _held or _held[name][0] != version:
            _held.pop(name, None)
            _held[name] = version, make()
        return _held[name][1]


def _lock(name: str) -> Lock:
    return _locks.setdefault(name, Lock())


def engine_version() -> str:
    return code_version("arrays", "columns", "judge", "match", "pipeline")


def release() -> None:
    """Free all that is held."""
    for name in list(_held):
        with _lock(name):
            _held.pop(name, None)


def forget_table() -> None:
    """Free the keys of the index, if this process has made one."""
    if "index" in _held:
        _held["index"][1][0].forget_table()


@dataclass(frozen=True)
class Run:
    """A run holds a job's inputs, model and settings.

    For `dedupe`, the reference and the records are both all the lists, and pairs name rows by their `order`.
    """

    work: Path
    reference: Side
    records: Side
    model: Model
    config: Config

    @staticmethod
    def of(job: str, work: Path, parts: list[Part], model: Model, config: Config) -> "Run":
        """Make a run of `link`, whose reference is the first part, or of `dedupe`."""
        model = model.at(config.grain if job == "link" else model.grain).with_threshold(config.threshold)
        if job == "link":
            return Run(work, Side(work, parts[:1]), Side(work, parts[1:]), model, config)
        return Run(work, lists := Side(work, parts), lists, model, config)

    @property
    def is_one_list(self) -> bool:
        return self.reference is self.records

    @property
    def grain(self) -> Grain:
        return self.model.grain

    @property
    def may_suggest_companies(self) -> bool:
        """Say whether the company grain may serve better. Whoever trained a model for sites alone has chosen."""
        return self.grain == "site" and "company" in self.model.grains

    @property
    def effort(self) -> Effort:
        return effort_for(len(self.reference) + len(self.records))

    @property
    def all_shards(self) -> list[Shard]:
        return [*self.reference.shards, *(() if self.is_one_list else self.records.shards)]

    # Where the files are

    @cached_property
    def folders(self) -> dict[tuple[str, str], str]:
        """Name the folder of each stage for each source."""
        config, rules, sources = self.config, self.config.rules, self.records.parts
        words = code_version("columns"), sorted(self.model.spellings.items()), rules.hosts, rules.distributors
        folders = {
            ("normalize", part.name): fingerprint(
                "normalize", part.folder, words, config.must_agree, part.name in rules.account_per_contact
            )
            for part in (*self.reference.parts, *sources)
        }
        index = [folders["normalize", part.name] for part in self.reference.parts], engine_version(), config.blocking
        for part in sources:
            own = (self.records.names, part.name) if self.is_one_list else folders["normalize", part.name]
            folders["block", part.name] = fingerprint("block", index, self.effort, own)
        counted = [folders["block", part.name] for part in sources], rules.names_per_domain
        models = [*map(self.model.within, GRAINS)] if self.is_one_list else [self.model]
        pruning = counted, [model.pruner.digest for model in models]
        scoring = [model.fingerprint for model in models], config.pruning.per_reference
        for part in sources:
            folders["index", part.name] = fingerprint("index", counted)
            folders["mapped", part.name] = fingerprint("mapped", counted)
            folders["prune", part.name] = fingerprint("prune", part.name, pruning)
            folders["match", part.name] = fingerprint("match", part.name, pruning, scoring)
        return folders

    def folder(self, stage: str) -> Path:
        """Return the folder for what concerns all shards."""
        return self.work / self.folders[stage, self.records.parts[0].name]

    def path(self, stage: str, shard: Shard, kind: str = "") -> Path:
        return self.work / self.folders[stage, shard.part.name] / f"{kind}{shard.number}.npy"

    def current_folders(self) -> set[str]:
        return {*self.folders.values(), *(shard.part.folder for shard in self.all_shards)}

    # What all shards share

    @property
    def matcher(self) -> Matcher:
        return Matcher(self.index, self.model)

    @property
    def index(self) -> Index:
        return self._indexed()[0]

    @property
    def order(self) -> Ints:
        """For `dedupe`, give the input row at each position of the index."""
        return self._indexed()[1]

    def _indexed(self) -> tuple[Index, Ints]:
        def make() -> tuple[Index, Ints]:
            if self.is_one_list and (mapped := load_index(self.folder("mapped"), self.config)):
                return mapped
            records, ids = side_by_side(
                self.config.threads if len(self.reference.shards) > 1 else 1,
                lambda: Records.concat([self.normalized(shard) for shard in self.reference.shards]),
                # These break ties, so that the order of the rows does not.
                lambda: origin_hashes(self.origins()) if self.is_one_list else hash_text(self.reference.column("id")),
            )
            if not self.is_one_list:
                return Index(records, self.config, len(self.records), ids, lambda: self.distrust), np.zeros(0, np.int32)
            records = records.take(order := content_order(records, ids))
            return Index(records, self.config), order

        return hold("index", (self.folder("index"), self.config), make)

    def origins(self) -> pa.Table:
        """Return each record's `source` and `id`."""
        sources = pa.DictionaryArray.from_arrays(self.records.source_codes(), self.records.names)
        return pa.table({"source": sources, "id": self.records.column("id")})

    @property
    def distrust(self) -> Distrust:
        """Find the values that the references and the records together show to be no identifiers."""

        def find() -> Distrust:
            roles = {"registration", "website", "email", "alias"}
            uses = [
                Clues(self.normalized(shard)).uses() for shard in self.all_shards if roles & shard.part.roles.keys()
            ]
            return find_distrust(uses, self.config.rules.names_per_domain)

        path = self.folder("index") / "distrust.npy"
        return hold("distrust", path, lambda: Distrust(*saved(path, find)))

    @property
    def added_words(self) -> AddedWords:
        def learn() -> AddedWords:
            paths = (self.path("prune", shard, "changes") for shard in self.records.shards)
            return AddedWords.learn([ChangeCounts(*load_arrays(path)) for path in paths])

        path = self.folder("prune") / "added.npy"
        return hold("added words", path, lambda: AddedWords(*saved(path, learn)))

    def _claimed(self, part: Part) -> claims.Claimed | None:
        """Count how many of a list's records claim each reference, at the site grain only.

        A list seldom has one site twice, but often one company.
        """
        if self.grain != "site":
            return None
        paths = [self.path("prune", shard, "claims") for shard in self.records.shards if shard.part == part]
        shards = (claims.Claims(*load_arrays(path)) for path in paths)
        with _lock("claims"):
            (counts,) = saved(paths[0].with_name("claimed.npy"), lambda: [claims.tally(shards, len(self.reference))])
        return claims.Claimed.of(counts)

    def cutoffs(self, stage: str, least: float = 0.0) -> Floats:
        """For each reference, find the score that keeps it within the stage's cap. It holds for scores from `least`."""
        cap = (self.config.blocking if stage == "block" else self.config.pruning).per_reference
        sources = [self.folders[stage, part.name] for part in self.records.parts]
        path = self.folder(stage) / f"{fingerprint('cutoffs', sources, cap, least)}.npy"

        def likely(shard: Shard) -> Pairs:
            pairs = self.scored(stage, shard)
            return pairs.take(np.flatnonzero(pairs.score >= least)) if least else pairs

        def find() -> list[Floats]:
            shards = [partial(likely, shard) for shard in self.records.shards]
            return [reference_cutoffs(shards, len(self.reference), cap, self.config.threads)]

        return hold(stage, path, lambda: saved(path, find)[0])

    # One shard of a link, whose records are numbered from 0

    def normalized(self, shard: Shard) -> Records:
        return load_records(self.path("normalize", shard))

    def query(self, shard: Shard) -> Query:
        """Put a shard's records beside the index, with what pruning has shown of their whole list."""
        query = self.index.beside(self.normalized(shard))
        return replace(query, context=query.context._replace(added=self.added_words, claimed=self._claimed(shard.part)))

    def scored(self, stage: str, shard: Shard) -> Pairs:
        return Pairs(*load_arrays(self.path(stage, shard)))

    def survivors(self, stage: str, shard: Shard) -> Candidates:
        """Return the pairs that `block` or `prune` passes on."""
        least = self.model.pruning_cutoff if stage == "prune" else 0.0
        return Candidates.among_rivals(self.scored(stage, shard)).capped(self.cutoffs(stage, least), least)

    def shortlist(self, query: Query, shard: Shard) -> Shortlist:
        caps = self.cutoffs("prune", self.model.pruning_cutoff)
        return shortlist(self.matcher, query, self.scored("prune", shard), self.grain, caps)

    def matched(self, shard: Shard) -> Scores:
        return Scores(*load_arrays(self.path("match", shard)))

    # All shards

    def has(self, stage: str) -> bool:
        return all(self.path(stage, shard).exists() for shard in self.records.shards)

    def count(self, stage: str) -> int:
        """Count the pairs that `prune` or `match` scored."""
        return sum(len(np.load(self.path(stage, shard), mmap_mode="r")) for shard in self.records.shards)

    def pairs(self, stage: str) -> Pairs | None:
        """Return the pairs that `block` or `prune` passed on, or that `match` scored, if the run got so far."""
        if not self.has(stage):
            return None
        parts = []
        for shard in self.records.shards:
            found = contest(self.matched(shard), self.model) if stage == "match" else self.survivors(stage, shard).pairs
            parts.append(Pairs(found.left, found.right + np.int32(shard.first), found.score))
        return Pairs.concat(parts)

    def countries(self) -> pa.Array:
        """Return each reference's country code, or ""."""
        return pc.ascii_upper(places.countries(self.reference.column("country").combine_chunks()))

    def save(self, work: Path, until: str) -> None:
        """Note a run of `link` for `evaluate`, which also scores one that stopped early."""
        (work / "model").mkdir(exist_ok=True)
        save_model(self.model, (work / "model").joinpath)
        sides = {name: [asdict(part) for part in getattr(self, name).parts] for name in ("reference", "records")}
        with atomic(work / RUN_FILE) as temporary:
            temporary.write_text(json.dumps(sides | {"until": until}))
