"""Runs the five stages of `link`, and publishes the results."""

from dataclasses import dataclass

import numpy as np

from samefirm.blocking import Pairs
from samefirm.pipeline import checkup
from samefirm.pipeline.assigning import Judged, Links, assign, one_per_source
from samefirm.pipeline.report import Histogram, write_report
from samefirm.pipeline.results import Results
from samefirm.pipeline.review_queue import write_queue
from samefirm.pipeline.runs import STAGES, Run, release
from samefirm.pipeline.sides import Shard
from samefirm.pipeline.stages import Runner
from samefirm.pipeline.summary import LinkResult
from samefirm.pipeline.work import save_arrays
from samefirm.tables import OutputFolder


@dataclass(frozen=True)
class Output:
    """What the user asked to have written."""

    one_per_source: bool
    ending: str
    wide: bool
    challenge: bool


def run_stages(runner: Runner, run: Run, until: str, result: LinkResult) -> None:
    """The stages up to `until`, short of assignment."""
    for stage in STAGES[: min(STAGES.index(until) + 1, len(STAGES) - 1)]:
        runner.complete(stage, run)
        release("index")
    if until == "block":
        result.blocked = sum(len(run.survivors("block", shard).pairs.score) for shard in run.records.shards)
    elif until != "normalize":
        result.blocked = run.count("prune")
        survivors = (len(run.survivors("prune", shard).pairs.score) for shard in run.records.shards)
        result.pruned = sum(survivors) if until == "prune" else run.count("match")
    release()


def publish_links(
    runner: Runner, run: Run, out: OutputFolder, judged: Judged, output: Output, result: LinkResult
) -> None:
    links, scored = _assign(runner, run, judged, output.one_per_source)
    with out.publish() as path_of:
        with runner.progress.stage("write"):
            results = Results(run, links, path_of)
            results.write_links(output.ending, output.wide)
            results.write_unmatched(output.ending)
            if output.challenge:
                results.write_challenge_files(scored)
            result.matches = int(links.is_match.sum())
            result.to_review = len(links.is_match) - result.matches
            result.queued = write_queue(path_of("review.csv"), run, links, runner.config.linking.review_limit)
            result.countries = checkup.by_country(run, scored, links)
            result.notes[:0] = checkup.why_so_few(run, links) or checkup.drift(
                run, result.countries, len(scored.record)
            )
            _save_matches(run, links)
        marks = {"review": run.model.review_threshold, "match": run.model.threshold}
        scores = Histogram("Scores of matches and pairs to review", links.score, marks)
        write_report(path_of("report.html"), "Link", [*result.sections(), scores])


def _assign(runner: Runner, run: Run, judged: Judged, single: bool) -> tuple[Links, Pairs]:
    """The links, and all the pairs that the matcher scored."""

    def of_shard(shard: Shard) -> tuple[Links, Pairs]:
        matched, first = run.matched(shard), np.int32(shard.first)
        links = assign(matched, shard.size, run.model, judged.within(shard.first, shard.size))
        scored = Pairs(matched.reference, matched.record + first, matched.log_odds)
        return links._replace(record=links.record + first), scored

    shards, scored = zip(*runner.here("assign", of_shard, run.records.shards), strict=True)
    links = Links.concat(shards)
    return one_per_source(links, run.records.source_codes()) if single else links, Pairs.concat(scored)


def _save_matches(run: Run, links: Links) -> None:
    save_arrays(run.folder("assign") / "matches.npy", (column[links.is_match] for column in links[:3]))
