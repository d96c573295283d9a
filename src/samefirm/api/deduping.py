"""`dedupe`: from lists with duplicates to a crosswalk and a review queue."""

from collections.abc import Mapping, Sequence
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import feather

from samefirm.config import ROLES, Config, Rules, load_config
from samefirm.errors import SamefirmError
from samefirm.kernels import announce_compiling
from samefirm.model import Model, load_model
from samefirm.normalize import Records, normalize
from samefirm.pipeline.workers import in_threads
from samefirm.progress import Progress
from samefirm.resolve import Resolution, Rule, companies_table, crosswalk_table, resolve, review_limit, sites_table
from samefirm.resolve.doubting import queue
from samefirm.resolve.results.ids import cluster_ids, row_hashes
from samefirm.resolve.results.summary import DedupeResult, write_dedupe_report
from samefirm.tables import Input, OutputFolder, Source, open_sources, stack_roles, write_table
from samefirm.tables.decisions import find_judgements, full_rows, read_decisions, review_table
from samefirm.tables.inputs import several
from samefirm.tables.roles import find_columns

_RESULTS = ("crosswalk.csv", "companies.csv", "sites.csv", "review.csv", "report.html")


def dedupe(
    *inputs: Input | Sequence[Input] | Mapping[str, Input],
    out: Path | str,
    decisions: Input | Sequence[Input] | None = None,
    priority: str | None = None,
    review_hours: float | None = None,
    model: Path | str | Model | None = None,
    config: Path | str | Config | None = None,
    **settings: Any,
) -> DedupeResult:
    """Give every row of the inputs a site and a company, and write the results to the folder `out`.

    `inputs` are files or tables: several, a list, or a dict by source name. `decisions` are answered queues.
    `priority` names a column of money that ranks the queue, and `review_hours` sets its length.
    """
    config, model = load_config(config, **settings), load_model(model)
    if review_hours is not None and not (isfinite(review_hours) and review_hours >= 0):
        raise SamefirmError(f"--review-hours must be a number of hours from 0 up, not {review_hours}.")
    sources = _open(inputs, config, priority)
    answered = several(decisions)
    answers = read_decisions(answered, config)
    with Progress() as progress, announce_compiling(progress.note), OutputFolder(out, [*sources, *answered]) as folder:
        with progress.stage("read"):
            for source in sources:
                progress.note(source.describe())
            tables = [source.read() for source in sources]
            amounts, notes = _amounts(sources, tables, priority)
            parts = [full_rows(source.name, table, source.roles) for source, table in zip(sources, tables, strict=True)]
            found = find_judgements(answers, zip(sources, parts, strict=True))
            rows = stack_roles(parts)
            del tables, parts
        folder.retire(_RESULTS)
        notes += [*found.unfit, *folder.unused_answers(), *_unknown_sources(sources, config.rules)]
        with progress.stage("normalise"):
            records = _normalised(rows, model, config)
        with progress.stage("resolve"):
            resolution = resolve(
                records, None, found.judgements, origins=rows, model=model, config=config, lowest=queue.LOWEST
            )
        notes += resolution.notes + [
            f"{found.answers[at].place}: `same` is not obeyed, since it would join rows that are said to be different."
            for at in resolution.overruled
        ]
        with folder.publish() as stage:
            with progress.stage("write"):
                limit, asked, review = _queue(rows, resolution, amounts, model, config.rules, review_hours)
                results = _tables(rows, resolution, asked) | {"review": review}
                list(
                    in_threads(
                        lambda name: write_table(stage(f"{name}.csv"), results[name]), list(results), config.threads
                    )
                )
                _save_for_evaluation(folder.work, rows, resolution)
            scores, pace = resolution.doubts.score, config.rules.pairs_per_minute
            counts = np.bincount(resolution.rule, minlength=len(Rule)).tolist()
            result = DedupeResult(
                folder=folder.path,
                removed={rule.label: counts[rule] for rule in Rule if rule != Rule.NEW},
                queue=queue.cost(scores[asked], limit, pace),
                costs=queue.costs(scores, review_limit(model), pace),
                decisions=len(found.judgements) - len(resolution.overruled),
                notes=notes,
                seconds=progress.seconds,
                **results,
            )
            write_dedupe_report(stage("report.html"), result)
    return result


def _open(inputs: tuple[Any, ...], config: Config, priority: str | None) -> list[Source]:
    given = inputs[0] if len(inputs) == 1 and isinstance(inputs[0], list | tuple | Mapping) else inputs
    if not given:
        raise SamefirmError("There is nothing to de-duplicate. Give at least one file or table.")
    sources = open_sources(given, config, need=("name", "website", "email"))
    if priority is not None and not any(find_columns(priority, source.headers) for source in sources):
        found = "; ".join(f"{source.name} has {', '.join(source.headers)}" for source in sources)
        raise SamefirmError(f"There is no column {priority} to rank the queue by: {found}. Check --priority.")
    return sources


def _amounts(
    sources: Sequence[Source], tables: Sequence[pa.Table], priority: str | None
) -> tuple[NDArray[np.float64] | None, list[str]]:
    """Each row's money, and a note on each source with cells that are no amount."""
    if priority is None:
        return None, []
    parts, notes = [], []
    for source, table in zip(sources, tables, strict=True):
        headers = find_columns(priority, source.headers)
        amounts = queue.read_amounts(table[headers[0]]) if headers else np.zeros(len(table))
        if len(odd := np.flatnonzero(np.isnan(amounts))):
            example = f"{source.reader.place(int(odd[0]))} has {table[headers[0]][odd[0]]}"
            if not np.nansum(amounts):
                raise SamefirmError(
                    f"{source.reader.label}: {priority} holds no amounts ({example}). Check --priority."
                )
            notes.append(f"{source.name}: cells of {priority} that are no amount count as 0: {len(odd):,} ({example}).")
        parts.append(np.nan_to_num(amounts))
    return np.concatenate(parts), notes


def _unknown_sources(sources: Sequence[Source], rules: Rules) -> list[str]:
    names = [source.name for source in sources]
    return [
        f"rules.account_per_contact names {name}, which is none of the sources ({', '.join(names)})."
        for name in rules.account_per_contact
        if name not in names
    ]


def _role_columns(rows: pa.Table) -> pa.Table:
    return rows.select([role for role in ROLES if role in rows.column_names])


def _normalised(rows: pa.Table, model: Model, config: Config) -> Records:
    roles, size = _role_columns(rows), config.linking.shard_rows

    def shard(first: int) -> Records:
        return normalize(roles[first : first + size], model.spellings, config.rules.hosts)

    return Records.concat(list(in_threads(shard, range(0, len(rows) or 1, size), config.threads)))


def _queue(
    rows: pa.Table,
    resolution: Resolution,
    amounts: NDArray[np.float64] | None,
    model: Model,
    rules: Rules,
    hours: float | None,
) -> tuple[float, NDArray[np.int32], pa.Table]:
    """The score limit, the doubts that it lets in, and their table."""
    left, right, score, reason = doubts = resolution.doubts
    limit = review_limit(model)
    count = int((score >= np.float32(limit)).sum() if hours is None else hours * 60 * rules.pairs_per_minute + 1e-6)
    stakes = np.zeros(len(score)) if amounts is None else queue.stakes_of(doubts, resolution.company, amounts)
    asked = queue.choose(doubts, stakes, min(count, len(score)))
    table = review_table(rows.take(left[asked]), rows.take(right[asked]), score[asked], reason.take(asked))
    if amounts is not None:
        table = table.add_column(table.column_names.index("score"), "priority", pa.array(stakes[asked]))
    return limit if hours is None else float(score[asked].min(initial=1)), asked, table


def _tables(rows: pa.Table, resolution: Resolution, asked: NDArray[np.int32]) -> dict[str, pa.Table]:
    hashes = row_hashes(rows)
    company_id, site_id = cluster_ids("c", resolution.company, hashes), cluster_ids("s", resolution.site, hashes)
    rule = pa.array([rule.label for rule in Rule]).take(resolution.rule)
    waiting = queue.in_review(resolution.company, resolution.doubts.left[asked], resolution.doubts.right[asked])
    # A company's fields come from its fullest row first.
    order = np.argsort(hashes >> np.uint64(8) | (resolution.rule != Rule.NEW).astype(np.uint64) << np.uint64(63))
    ranked = _role_columns(rows).take(order), company_id.take(order), site_id.take(order)
    return {
        "crosswalk": crosswalk_table(rows, company_id, site_id, rule, resolution.score, waiting),
        "companies": companies_table(*ranked),
        "sites": sites_table(*ranked),
    }


def _save_for_evaluation(work: Path, rows: pa.Table, resolution: Resolution) -> None:
    both = resolution.compared, resolution.merges
    left, right, score = (
        np.concatenate([getattr(pairs, name) for pairs in both]) for name in ("left", "right", "score")
    )
    np.savez(work / "pairs.npz", left=left, right=right, score=score)
    feather.write_feather(_role_columns(rows), work / "rows.arrow", compression="lz4")
