"""Runs the stages of `link`, and writes its results."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from samefirm.answers import Constraint
from samefirm.answers.renames import GivenName, names_at
from samefirm.arrays.threads import side_by_side
from samefirm.config import Config
from samefirm.judge import Edges
from samefirm.match.model import Model
from samefirm.pipeline.links import Linked
from samefirm.pipeline.run import Run
from samefirm.pipeline.shards import Side
from samefirm.pipeline.stages import Runner
from samefirm.results import checkup
from samefirm.results.amounts import Money, amounts_of
from samefirm.results.bad_ids import BAD_IDS, bad_ids_notes, bad_ids_table
from samefirm.results.link_files import LinkTables
from samefirm.results.link_report import report_sections
from samefirm.results.link_summary import LinkResult, LinkTotals
from samefirm.results.lists import GivenList
from samefirm.results.output import Output, Pieces
from samefirm.results.phrases import list_names, next_steps
from samefirm.results.queue import Queue, ReviewBudget, learned_tables
from samefirm.results.saved import save_run
from samefirm.tables import Source


def run_stages(runner: Runner, run: Run, until: str, result: LinkResult) -> None:
    """Run the stages up to `until`, short of assignment, and count their pairs."""
    runner.complete_until(until, run)
    if until == "block":
        result.blocked = sum(len(run.survivors("block", shard).pairs.score) for shard in run.records.shards)
    elif until != "normalize":
        result.blocked = run.count("prune")
        survivors = (len(run.survivors("prune", shard).pairs.score) for shard in run.records.shards)
        result.pruned = sum(survivors) if until == "prune" else run.count("match")


class LinkResults:
    """This writes a link's results.

    It is made before the stages run, so that a column of money that cannot be read stops the run early.
    """

    def __init__(self, run: Run, sources: Sequence[Source], output: Output, config: Config) -> None:
        self._run, self._output, self._config = run, output, config
        self._challenge = all(source.challenge_layout for source in sources)
        self._both = both = Side(run.work, [*run.reference.parts, *run.records.parts])
        shards = [[both.originals(shard) for shard in both.shards if shard.source == at] for at in range(len(sources))]
        self._lists = lists = list(map(GivenList.of, sources, map(pa.concat_tables, shards)))
        rows = max(len(run.records), len(run.reference) + 1 if output.sum else 0)
        output.check_size(rows, sum(own.table.num_columns for own in lists))
        # Totals are those of the records, but the money that ranks a question may be on either side.
        sums, priority, notes = Money.of(lists[1:], output.sum, None)
        if output.priority is not None:
            priority = amounts_of(lists, output.priority, "--priority", notes, in_every_list=False)
        self._money = Money(sums, priority, list(dict.fromkeys(notes)))

    def write(
        self,
        linked: Linked,
        result: LinkResult,
        path_of: Callable[[str], Path],
        model: Model,
        obeyed: Sequence[Constraint],
        names: Sequence[GivenName],
    ) -> None:
        """Complete `result`, stage the files, and save the run with its rows numbered through both sides."""
        names_given = dict(names_at(names, "company"))
        tables = LinkTables(self._run, linked.links, self._lists[1:], self._money.sums, self._output.wide, names_given)
        side_by_side(
            self._config.threads,
            lambda: self._write_tables(tables, linked, result, path_of, model, obeyed),
            *[lambda: tables.write_challenge_files(linked.scored, path_of)] * self._challenge,
        )

    def _write_tables(
        self,
        tables: LinkTables,
        linked: Linked,
        result: LinkResult,
        path_of: Callable[[str], Path],
        model: Model,
        obeyed: Sequence[Constraint],
    ) -> None:
        run, output, config, links = self._run, self._output, self._config, linked.links
        budget = ReviewBudget(0, output.review_hours, config.rules.pairs_per_minute, config.linking.review_limit)
        queue = Queue(
            self._renumbered(links.take(~links.is_match)), None, budget, run.model.threshold, self._money.priority
        )
        self._complete(result, linked, tables, queue)

        learned, shards = self._renumbered(linked.learned), run.records.shards
        large = {"links": Pieces(tables.links_in, shards), "unmatched": Pieces(tables.unmatched_in, shards)}
        small = ({"totals": tables.totals} if output.sum else {}) | {"review": queue.table(self._both.full_rows)}
        if any("master_id" in part.roles for part in run.records.parts):
            small[BAD_IDS] = bad_ids_table(linked.bad_ids, self._both.full_rows)
            result.notes += bad_ids_notes(small[BAD_IDS])
        small |= learned_tables(learned, self._both.full_rows, run.grain)
        title = f"{list_names(self._lists[1:])} linked to {self._lists[0].name}"
        report = title, list(report_sections(result, tables, self._lists))
        obeyed = [constraint._replace(right=constraint.right + len(run.reference)) for constraint in obeyed]
        merges = self._renumbered(tables.matches)
        save_run(path_of, model, self._both.parts, obeyed, queue, merges=merges, learned=learned)
        output.write(
            path_of, large | small, lambda: {"rows": tables.record_sheet()} | small, self._lists, report, config.threads
        )

    def _complete(self, result: LinkResult, linked: Linked, tables: LinkTables, queue: Queue) -> None:
        run, links = self._run, linked.links
        result.matches, result.queued = len(tables.matches.score), queue.cost.pairs
        result.to_review = len(links.score) - result.matches
        unmatched = tables.reference_of == len(run.reference)
        result.totals = {own.header: LinkTotals(own.total(), own.total(unmatched)) for own in self._money.sums}
        result.countries = checkup.by_country(run, linked.scored, links)
        doubts = checkup.why_so_few(run, links) or checkup.drift(run, result.countries, len(linked.scored.right))
        result.notes = [*doubts, *result.notes, *self._money.notes, *linked.notes]
        result.steps = next_steps(result.folder, queue.cost, self._output.xlsx)

    def _renumbered(self, links: Edges) -> Edges:
        return links._replace(right=links.right + np.int32(len(self._run.reference)))
