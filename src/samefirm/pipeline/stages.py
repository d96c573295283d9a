"""The stages as functions of one shard, and running those that are not done yet."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np
import pyarrow as pa

from samefirm.arrays.kernels import announce_compiling
from samefirm.arrays.keys import where
from samefirm.arrays.memory import give_back_memory
from samefirm.arrays.order import distinct, order_of
from samefirm.arrays.pairs import Pairs
from samefirm.arrays.threads import in_background, in_threads
from samefirm.columns import normalize
from samefirm.columns.clues.agreed_columns import with_agreed
from samefirm.config import Config
from samefirm.judge import Finding
from samefirm.match.features import count_changes
from samefirm.match.features.claims import claims_of
from samefirm.match.index import Query
from samefirm.match.model import Model
from samefirm.match.rivals import score_rivals
from samefirm.match.scores import Candidates, Scores
from samefirm.pipeline.run import STAGES, Run, forget_table, release
from samefirm.pipeline.shards import Shard, read_source
from samefirm.pipeline.stage_files import load_between, save_arrays, save_records
from samefirm.pipeline.workers import Mapper, workers
from samefirm.progress import Progress
from samefirm.tables import Source

Result = TypeVar("Result")
_SAMPLE = 300


def normalize_shard(run: Run, shard: Shard) -> None:
    table = run.records.table(shard).append_column("source", pa.repeat(shard.part.name, shard.size))
    table = with_agreed(table, run.records.originals(shard), run.config.must_agree)
    save_records(run.path("normalize", shard), normalize(table, run.model.spellings, run.config.rules))


def block_shard(run: Run, shard: Shard) -> None:
    if run.is_one_list:  # A pair belongs to the shard of its right row, whichever of the two found it.
        left, right, score = run.index.search_from(np.arange(shard.first, shard.first + shard.size, dtype=np.int32))
        order = order_of(right)
        save_arrays(run.path("block", shard), (right[order], left[order], score[order]))
    else:
        save_arrays(run.path("block", shard), run.index.search(run.normalized(shard)))


def prune_shard(run: Run, shard: Shard) -> None:
    """Save every pair's probability, so that another cut-off does not redo this."""
    query, blocked = run.index.beside(run.normalized(shard)), run.survivors("block", shard)
    pruned = run.matcher.prune(query, blocked, run.grain)
    save_arrays(run.path("prune", shard, "changes"), count_changes(query.sides, blocked.best()))
    save_arrays(run.path("prune", shard, "claims"), claims_of(query.sides, pruned, pruned.rivals().rival))
    save_arrays(run.path("prune", shard), pruned)


def match_shard(run: Run, shard: Shard) -> None:
    if run.is_one_list:  # Without rivals or caps, pruning needs no stage of its own.
        run.index.count_all()
        paths = [run.path("block", other) for other in run.records.shards]
        right, left, score = load_between(paths, shard.first, shard.first + shard.size)
        threads = run.config.threads if len(paths) == 1 else 1
        likely = run.matcher.likely_within(Pairs(left, right, score), threads)
        save_arrays(run.path("match", shard), likely.take(order_of(likely.left)))
        return
    query = run.query(shard)
    candidates, copies = run.shortlist(query, shard)
    scores = score_rivals(run.matcher, query, candidates, run.grain)
    if len(copies.left):
        scores.reason[np.isin(scores.right, copies.right) & (candidates.rivals.rank == 0)] |= Finding.COPIES
    save_arrays(run.path("match", shard, "copies"), copies)
    if shard == run.records.shards[0] and run.may_suggest_companies:
        save_arrays(run.path("match", shard, "companies"), [np.array([_share_as_companies(run, shard, query, scores)])])
    save_arrays(run.path("match", shard), scores)


def _share_as_companies(run: Run, shard: Shard, query: Query, scores: Scores) -> float:
    """Of a sample of the records that are at no reference's site, find the share that is a reference's company."""
    unmatched = np.ones(shard.size, np.bool_)
    unmatched[scores.right[scores.log_odds[:, 0] > 0]] = False
    rows = where(unmatched)[:: int(unmatched.sum()) // _SAMPLE + 1]
    if len(rows) < 3:
        return 0.0
    matcher, blocked, model = run.matcher, run.survivors("block", shard), run.model.at("company")
    pruned = Candidates.among_rivals(matcher.prune(query, blocked.take(np.isin(blocked.pairs.right, rows)), "company"))
    likely = pruned.take(pruned.pairs.score >= model.pruning_cutoff)
    scores = matcher.score(query, likely, ["company"])
    return len(distinct(scores.right[scores.at("company") >= model.threshold])) / len(rows)


_FUNCTIONS = {"normalize": normalize_shard, "block": block_shard, "prune": prune_shard, "match": match_shard}
# What all shards of a later stage share takes mostly one thread to make, so that is done while others have work.
_AHEAD: dict[str, Callable[[Run], object]] = {
    "normalize": lambda run: run.is_one_list or run.has("block") or run.index.table,
    "block": lambda run: run.is_one_list or run.index.itself.clues.vetoes,
}


@dataclass(frozen=True)
class Runner:
    """Runs the stages of any job, on threads or on a cluster."""

    config: Config
    progress: Progress
    mapper: Mapper

    def read(self, job: str, sources: Sequence[Source], work: Path, model: Model) -> Run:
        for source in sources:
            self.progress.note(source.describe(self.config.must_agree))
        with self.progress.stage("read"):
            read = partial(read_source, work=work.resolve(), shard_rows=self.config.linking.shard_rows)
            return Run.of(job, work.resolve(), list(in_threads(read, sources, len(sources))), model, self.config)

    def here(self, name: str, function: Callable[[Shard], Result], shards: Sequence[Shard]) -> list[Result]:
        """Map over shards on this machine's threads."""
        return self._follow(name, shards, in_threads(function, shards, self.config.threads))

    def _follow(self, name: str, shards: Sequence[Shard], results: Iterator[Result]) -> list[Result]:
        done = []
        with self.progress.stage(name, total=sum(shard.size for shard in shards)) as advance:
            for shard, result in zip(shards, results, strict=True):
                done.append(result)
                advance(shard.size)
        return done

    def complete_until(self, until: str, run: Run, first: str = STAGES[0]) -> None:
        """Run the stages up to this one, short of the last, which saves nothing to resume from."""
        for stage in STAGES[STAGES.index(first) : STAGES.index(until) + 1]:
            if stage in _FUNCTIONS and not (stage == "prune" and run.is_one_list):
                self.complete(stage, run, is_last=stage == until)
            if stage == "block":
                forget_table()
            if stage == "block" or run.is_one_list:
                give_back_memory()

    @contextmanager
    def completing(self, until: str, run: Run) -> Iterator[None]:
        """Run the stages up to this one, for a block that needs only the normalised rows.

        A list of one shard leaves threads idle, so its later stages run quietly beside the block.
        """
        if len(run.all_shards) > 1 or self.config.threads < 2 or self.config.scheduler:
            self.complete_until(until, run)
            yield
            return
        self.complete("normalize", run, is_last=True)
        quiet = replace(self, progress=Progress(quiet=True))
        with ThreadPoolExecutor(1) as pool:
            stages = pool.submit(quiet.complete_until, until, run)
            yield
            with self.progress.stage(until):
                stages.result()

    def complete(self, stage: str, run: Run, is_last: bool = False) -> None:
        """Run the stage on the shards that have no file yet."""
        shards = run.all_shards if stage == "normalize" else run.records.shards
        waiting = [shard for shard in shards if not run.path(stage, shard).exists()]
        if len(waiting) < len(shards):
            self.progress.note(f"{stage}: {len(shards) - len(waiting)} of {len(shards)} shards are done already")
        # The references go first, and then the largest, so that no thread is left alone with one at the end.
        references = [] if run.is_one_list else run.reference.shards
        waiting.sort(key=lambda shard: (shard not in references, -shard.size))
        results = self.mapper(_FUNCTIONS[stage], run, waiting)
        if stage in _AHEAD and not (is_last or self.config.scheduler) and 1 < self.config.threads < len(waiting):
            results = _meanwhile(results, sum(shard in references for shard in waiting), partial(_AHEAD[stage], run))
        self._follow(stage, waiting, results)


def _meanwhile(results: Iterator[Result], after: int, job: Callable[[], object]) -> Iterator[Result]:
    """Do a job beside all but the first results."""
    yield from islice(results, after)
    with in_background([job]):
        yield from results


@contextmanager
def running(config: Config, quiet: bool = False) -> Iterator[Runner]:
    with Progress(quiet=quiet) as progress, announce_compiling(progress.note), workers(config) as mapper:
        try:
            yield Runner(config, progress, mapper)
        finally:
            release()
