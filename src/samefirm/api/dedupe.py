"""`dedupe`: from lists with duplicates to a crosswalk and a review queue."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from samefirm.answers import find_constraints
from samefirm.answers.questions import content_hashes
from samefirm.api.jobs import Request, working_on
from samefirm.arrays.kernels import Flags, Floats, Hashes
from samefirm.arrays.memory import freeing_large_arrays, give_back_memory
from samefirm.arrays.pairs import Pairs
from samefirm.arrays.pile import Pile
from samefirm.arrays.threads import in_background, in_threads
from samefirm.config import Config, Rules, load_config
from samefirm.errors import SamefirmError
from samefirm.judge import Rule
from samefirm.match.model import Model, load_model
from samefirm.pipeline.clusters import find_clusters, given_facts
from samefirm.pipeline.index_files import saving_index
from samefirm.pipeline.run import Run, release
from samefirm.pipeline.shards import Shard, Side
from samefirm.pipeline.stage_files import clear_outdated, saved
from samefirm.pipeline.stages import Runner, running
from samefirm.registers import (
    Registered,
    Registers,
    match_registers,
    named_registers,
    open_registers,
    without_registers,
)
from samefirm.report import Funnel, Histogram, Section, stage_times
from samefirm.resolve import Resolution
from samefirm.resolve.master import check_master
from samefirm.resolve.order import origin_hashes
from samefirm.results.amounts import Money
from samefirm.results.bad_ids import BAD_IDS, bad_ids_notes, bad_ids_table, gives_ids
from samefirm.results.cluster_ids import cluster_ids, row_hashes
from samefirm.results.cluster_summary import DedupeResult
from samefirm.results.clustered import Clustered, ClusterResults
from samefirm.results.group_reasons import GroupTies
from samefirm.results.lists import GivenList
from samefirm.results.output import CLUSTER_TABLES, Output
from samefirm.results.phrases import next_steps
from samefirm.results.queue import most_questions
from samefirm.results.saved import save_findings, save_register_labels, save_run
from samefirm.results.survivors import inactive_rows
from samefirm.results.traits import Traits
from samefirm.tables import Input, Source, open_sources
from samefirm.tables.agreement import with_agreed_roles
from samefirm.tables.inputs import several
from samefirm.tables.sources import check_carry


def dedupe(
    *inputs: Input | Sequence[Input] | Mapping[str, Input],
    out: Path | str | None = None,
    decisions: Input | Sequence[Input] | None = None,
    register: Input | Sequence[Input] | Mapping[str, Input] | None = None,
    model: Path | str | Model | None = None,
    config: Path | str | Config | None = None,
    command: str = "",
    **options: Any,
) -> DedupeResult:
    """Give every row of the inputs a site, a company and a group, and write the results to the folder `out`.

    `inputs` are files, database tables or tables in memory: several, a list, or a dict by source name. `decisions` are
    answered queues, or result folders that hold some. `options` are the output options (`wide`, `parquet`, `xlsx`,
    `sum`, `keep`, `priority`, `review_hours`, `write_to`) and the settings of the config file, such as `rules`.
    `register` is one or several lists of legal entities, which lend their names, ids and parents.
    Without `out`, the files go to a temporary folder that lasts as long as the result.
    """
    given = inputs if len(inputs) != 1 else inputs[0] if isinstance(inputs[0], Mapping) else several(inputs[0])
    if not given:
        raise SamefirmError("There is nothing to de-duplicate. Give at least one file or table.")
    output, settings = Output.split(options)
    config = load_config(config, **settings)
    request = Request("dedupe", given, out, output, config, model, decisions, command)
    return dedupe_as_requested(replace(request, registers=named_registers(register)))


def dedupe_as_requested(request: Request) -> DedupeResult:
    config, output, model = request.config, request.output, load_model(request.model)
    sources = open_sources(request.inputs, without_registers(config, request.registers), ("name", "website", "email"))
    registers = open_registers(request.registers, config)
    config = with_agreed_roles(config, [(source.headers, source.roles) for source in sources])
    request = replace(request, config=config)
    check_master(config.master, [source.name for source in sources])
    lenders = [*(source for source in sources if source.name == config.master), *registers.files]
    check_carry(config, {source.name: source.headers for source in lenders})
    tables = [*CLUSTER_TABLES, *[BAD_IDS] * gives_ids(source.roles for source in sources)]
    output.check(list(map(GivenList.of, sources)), tables, request.out, sources)
    files = output.files(tables)
    with running(config) as runner, working_on(request, sources, files) as job, freeing_large_arrays():
        run, progress = runner.read("dedupe", sources, job.folder.work, model), runner.progress
        side = run.records
        output.check_size(len(side), len({header for source in sources for header in source.headers}))
        money = Money.of(_lists(sources, side), output.sum, output.priority)
        answers = find_constraints(job.given.answers, ((shard.part, side.table(shard)) for shard in side.shards))
        names = job.given.names((shard.part, side.table(shard)) for shard in side.shards)
        registered = _matched(runner, run, registers)
        give_back_memory()
        with progress.stage("resolve"), saving_index(run.folder("mapped"), run.index, run.order):
            found = find_clusters(run, answers.constraints, registered.labels.facts(run.order))
            bad_ids, order = _bad_ids(run), run.order
        release()
        found = found.in_order_of(order, config.threads)
        del order
        give_back_memory()
        with progress.stage("write"), job.publish(answers.obeyed) as path_of:
            band = run.model.limits("company")[::-1]
            plain, scores = save_findings(path_of, **vars(found)), _histogram(found.compared.score, band)
            save_register_labels(path_of, registered.labels)
            # These are saved, and would take as much memory as all the rest.
            found = replace(found, compared=Pairs.blank(0))
            overruled = dict.fromkeys(answers.answers[at] for at in found.overruled)
            notes = [*(note for part in side.parts for note in part.notes), *job.notes, *answers.unfit]
            notes += [*_unknown_sources(sources, config.rules), *found.notes, *bad_ids_notes(bad_ids)]
            notes += [
                f"{one.place}: `same` is not obeyed, since it would join rows that are said to be different."
                for one in overruled
            ]
            clustered = replace(
                _clustered(_lists(sources, side), run, found, output), names=names, registered=registered
            )
            del found
            results = ClusterResults(clustered, output, config, *band, money=money)
            del clustered
            give_back_memory()
            result = replace(
                results.result,
                folder=job.folder.path,
                decisions=len(answers.obeyed) - len(overruled) if job.has_answers else None,
                notes=notes + results.result.notes,
                steps=next_steps(job.folder.path, results.queue.cost, output.xlsx),
                seconds=progress.seconds,
            )
            save_run(path_of, model, side.parts, answers.constraints, results.queue, **plain)
            results.write(
                result, path_of, {BAD_IDS: bad_ids} if BAD_IDS in tables else {}, _engine_sections(result, scores)
            )
        clear_outdated(run.work, {*run.current_folders(), *registered.folders})
    return job.hand_over(result)


def _matched(runner: Runner, run: Run, registers: Registers) -> Registered:
    """Score the list's own pairs, and link its rows to the registers."""
    if not registers.files:
        runner.complete_until("normalize", run)
        # Making the index leaves a thread idle.
        with in_background(partial(_as_written, run, shard) for shard in run.records.shards if run.config.threads > 1):
            runner.complete_until("match", run, first="block")
        return Registered()
    with runner.completing("match", run):
        return match_registers(registers, run, runner.progress)


def _as_written(run: Run, shard: Shard) -> list[NDArray[Any]]:
    """Return the hashes of the content and of the origin of each of a shard's rows, and which rows are inactive."""

    def read() -> tuple[Hashes, Hashes, Flags]:
        table = run.records.table(shard).append_column("source", pa.repeat(shard.part.name, shard.size))
        return content_hashes(table), origin_hashes(table), inactive_rows(table)

    return saved(run.path("normalize", shard, "written"), read)


def _bad_ids(run: Run) -> pa.Table:
    given = given_facts(run)
    return bad_ids_table(given.bad_ids if given else [], lambda rows: run.records.full_rows(run.order[rows]))


def _lists(sources: Sequence[Source], side: Side) -> list[GivenList]:
    return list(map(GivenList.of, sources, side.whole_lists()))


def _unknown_sources(sources: Sequence[Source], rules: Rules) -> list[str]:
    names = [source.name for source in sources]
    return [
        f"rules.account_per_contact names {name}, which is none of the sources ({', '.join(names)})."
        for name in rules.account_per_contact
        if name not in names
    ]


def _clustered(lists: Sequence[GivenList], run: Run, found: Resolution, output: Output) -> Clustered:
    side, threads = run.records, run.config.threads
    rows = side.all_rows([own.table for own in lists])
    written = zip(*in_threads(partial(_as_written, run), side.shards, threads), strict=True)
    content, origins, inactive = map(np.concatenate, written)
    hashes = row_hashes(content, origins)
    del written, origins
    grains, within = {"s": found.site, "c": found.company, "g": found.group}, found.merges.at("company")
    site_id, company_id, group_id = in_threads(
        lambda prefix: cluster_ids(prefix, grains[prefix], hashes), grains, threads
    )
    return Clustered(
        lists,
        rows,
        site_id=site_id,
        company_id=company_id,
        group_id=group_id,
        rule=pa.DictionaryArray.from_arrays(found.rule - np.int8(min(Rule)), [rule.label for rule in sorted(Rule)]),
        score=found.score,
        doubts=found.questions,
        ties=GroupTies.of(found.merges.take(~within), rows, company_id),
        # A company's fullest row is the one that no rule brought in.
        precedence=hashes >> np.uint64(1) | (found.rule != Rule.NEW).astype(np.uint64) << np.uint64(63),
        merges=Pile([found.merges.take(within)]),
        learned=found.learned,
        most_questions=most_questions(found.company, run.config.linking.review_limit)
        if output.review_hours is None
        else None,
        traits=Traits.of(run.normalized, side.shards, output.shows_names, threads),
        content=content,
        inactive=inactive,
    )


def _histogram(scores: Floats, band: tuple[float, float]) -> Histogram:
    found = pa.array(scores).value_counts()
    marks = dict(zip(("review", "match"), band, strict=True))
    return Histogram("Scores of the compared pairs", found.field(0).to_numpy(), marks, found.field(1).to_numpy())


def _engine_sections(result: DedupeResult, scores: Histogram) -> list[Section]:
    rows, companies = result.counts()["rows"], result.counts()["companies"]
    steps = {
        "All pairs of rows": rows * (rows - 1) // 2,
        "Pairs compared closely": int(np.asarray(scores.counts).sum()),
    }
    return [
        Funnel("From all pairs to merges", steps | {"Merges": rows - companies}),
        scores,
        stage_times(result.seconds),
    ]
