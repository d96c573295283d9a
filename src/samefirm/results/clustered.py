"""Makes all results from rows with their sites, companies and groups, for `dedupe` and the store's export alike."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samefirm.answers.questions import content_hashes, digests_of
from samefirm.answers.renames import GivenName, names_at
from samefirm.arrays.kernels import Flags, Floats, Hashes
from samefirm.arrays.threads import in_threads, side_by_side
from samefirm.config import Config
from samefirm.judge import Edges, Rule
from samefirm.judge.rules import JOINING_RULES
from samefirm.registers.matches import Registered
from samefirm.report import Section
from samefirm.resolve.order import inverse
from samefirm.results.amounts import Money, with_amounts
from samefirm.results.carried import Lent, from_master
from samefirm.results.cluster_files import Grains, role_fields, rounded, statuses
from samefirm.results.cluster_report import by_country, group_names, report_sections
from samefirm.results.cluster_summary import DedupeResult, DedupeTotals, Held
from samefirm.results.deferred import Deferred, Picked, cells, whole
from samefirm.results.group_reasons import GroupTies
from samefirm.results.lists import GivenList, free_headers, in_front, own_columns
from samefirm.results.master_ids import MasterIds
from samefirm.results.output import Output, Tables
from samefirm.results.phrases import inputs_sentence, list_names
from samefirm.results.queue import Queue, ReviewBudget, learned_tables, waiting_rows
from samefirm.results.shown_names import outvoted, with_whole_names
from samefirm.results.survivors import RankedClusters, inactive_rows, name_flaws, survival_order
from samefirm.results.to_block import to_block
from samefirm.results.traits import Traits
from samefirm.tables.text import hash_text, one_chunk, piece_rows, take_from_table, take_rows

_TABLES_OF_TOTALS = ("companies", "sites", "groups")


@dataclass(frozen=True)
class Clustered:
    """This holds what a job has found. Each array has a value for each row of the lists, in their order."""

    lists: Sequence[GivenList]
    rows: pa.Table  # their `full_rows`
    site_id: pa.Array
    company_id: pa.Array
    group_id: pa.Array
    rule: pa.Array  # as text, which like the ids may be dictionary-encoded
    score: Floats
    doubts: Edges  # all open pairs
    ties: GroupTies
    precedence: NDArray[Any]  # among rows that are equally fit to survive, the lowest does
    strict_precedence: bool = False  # whether a better name, such as a legal one, does not come before it
    doubt_reasons: pa.Array | None = None  # by default, those of the doubts' findings
    most_questions: int | None = None  # on companies, and as many on groups
    waiting: Flags | None = None  # by default, the rows that an answer would move
    held: Flags | None = None  # the rows that belong to no listed company, site or group yet
    merges: Iterable[Edges] | None = None  # for the report's reasons
    learned: Edges | None = None
    names: Sequence[GivenName] = ()
    registered: Registered = field(default_factory=Registered)
    traits: Traits | None = field(default=None, repr=False)  # if the rows have been normalised already
    content: Hashes | None = field(default=None, repr=False)  # their `content_hashes`, if those are known
    inactive: Flags | None = field(default=None, repr=False)  # and likewise their `inactive_rows`


class ClusterResults:
    """Use `result`, perhaps changed, to `write`. `limit` and `threshold` are the scores of the review band."""

    def __init__(
        self,
        found: Clustered,
        output: Output,
        config: Config,
        limit: float = 0,
        threshold: float = 0.5,
        money: Money | None = None,
    ):
        self._output, self._threads = output, config.threads
        rows, lists = found.rows, found.lists
        output.check_size(len(rows), len(own_columns(lists)))
        self._traits = found.traits or Traits.of_names(rows, output.shows_names, config.rules, config.threads)
        self._inactive = inactive_rows(rows, config.threads) if found.inactive is None else found.inactive
        self._money = money or Money.of(lists, output.sum, output.priority)
        named, owner = with_whole_names(rows), one_chunk(found.company_id).dictionary_encode().indices.to_numpy()
        flaws, fields = side_by_side(
            config.threads,
            lambda: [] if found.strict_precedence else name_flaws(lists, self._traits, named, owner, config.threads),
            lambda: role_fields(named),
        )
        keep = [*[("source", config.master or "")] * bool(config.master), *output.keep_rules()]
        order, self._notes = survival_order(lists, keep, [self._inactive, *flaws], found.precedence, found.company_id)
        self._held = np.zeros(len(rows), bool) if found.held is None else found.held
        order = np.concatenate([order[~self._held[order]], order[self._held[order]]])
        all_ids = found.site_id, found.company_id, found.group_id
        sites, companies, groups = in_threads(
            partial(RankedClusters, order=order, rank=inverse(order)), all_ids, config.threads
        )
        companies.names, groups.names = names_at(found.names, "company"), names_at(found.names, "group")
        if found.strict_precedence and not output.keep_rules():
            voted = outvoted(named, owner, order, self._inactive | self._held)
            companies.names = [*voted.items(), *companies.names]
        company = companies.survivor[companies.of_row]
        self._lent = Lent(found.registered.found, companies)
        self._tops = found.registered.tops
        budget = ReviewBudget(limit, output.review_hours, config.rules.pairs_per_minute, found.most_questions)
        self.queue = Queue(found.doubts, company, budget, threshold, self._money.priority, groups.of_row)
        self._master = MasterIds.of(rows, company, config.master)
        self._carried = from_master(lists, config, np.where(self._master.has_one, company, np.int32(-1)))
        waiting = found.waiting
        self._waiting = waiting_rows(self.queue.asked, company, self._master.has_one) if waiting is None else waiting
        digests = digests_of(content_hashes(rows) if found.content is None else found.content)
        size = piece_rows(rows)
        self._review = self.queue.deferred(partial(take_from_table, rows), size // 2 + 1, found.doubt_reasons, digests)
        self._grains = Grains(sites, companies, groups, lists, rows, fields, self._money.sums, size, found.ties)
        self._listed_rows = np.flatnonzero(~self._held) if self._held.any() else slice(None)
        self._listed = self._grains.without(self._held, order)
        # The rest of what was found is not held, so that its memory is free for writing.
        self._traits = self._traits._replace(name_hash=np.zeros(0, np.uint64))
        self._rule, self._score, self._merges, self._learned = found.rule, found.score, found.merges, found.learned

    @cached_property
    def result(self) -> DedupeResult:
        listed, wide, rows = self._listed, self._output.wide, self._listed_rows
        lent = self._lent.of_companies()
        makers = {
            "crosswalk": lambda: self._crosswalk(*(self._names(), own_columns(self._grains.lists)) if wide else ()),
            "companies": lambda: listed.company_table(self._waiting[rows], self._inactive[rows], wide, lent),
            "sites": lambda: listed.site_table(wide),
            "groups": lambda: listed.group_table(self._traits.name_words[rows], self._inactive[rows], self._tops),
            "review": lambda: self._review,
        }
        tables = in_threads(lambda make: make().if_long(), makers.values(), self._threads)
        counts = {line["values"]: line["counts"] for line in self._merging_rules().value_counts().to_pylist()}
        rules = dict.fromkeys([*(rule.label for rule in JOINING_RULES), *counts])
        money = self._money.sums or self._money.shown
        return DedupeResult(
            tables=dict(zip(makers, tables, strict=True)),
            removed={rule: counts.get(rule, 0) for rule in rules if rule != Rule.NEW.label},
            queue=self.queue.cost,
            costs=self.queue.costs,
            totals={
                own.header: DedupeTotals(own.total(), own.total(self._is_duplicate() & ~self._held)) for own in money
            },
            held=Held(int(self._held.sum()), {own.header: own.total(self._held) for own in money}),
            notes=list(dict.fromkeys(self._money.notes + self._notes + self._lent.notes())),
        )

    def tables(self, result: DedupeResult, more: Mapping[str, Tables]) -> dict[str, Tables]:
        """Return the tables as they are written, in files and in a database."""
        totals = {name: self._with_held_line(result.tables[name], result.held) for name in _TABLES_OF_TOTALS}
        return {**result.tables, **more, **totals}

    def write(
        self,
        result: DedupeResult,
        path_of: Callable[[str], Path],
        more_tables: Mapping[str, Tables] | None = None,
        more_sections: Sequence[Section] = (),
    ) -> dict[str, int]:
        """Stage the files, fill any database, and return the number of lines in each file."""
        grains, countries = self._grains, self._traits.country
        tables = self.tables(result, more_tables or {})
        tables |= learned_tables(self._learned, partial(take_from_table, grains.rows), "company")
        sections = report_sections(
            result,
            self._listed,
            self._money.take(self._listed_rows).shown,
            self._merges,
            take_rows(self._rule, self._listed_rows),
            inputs_sentence(grains.lists),
            by_country(countries, self._listed_rows, self._listed.companies.survivor, self._waiting),
        )
        report = f"Duplicates in {list_names(grains.lists)}", chain(sections, more_sections)
        return self._output.write(path_of, tables, lambda: self._sheets(result), grains.lists, report, self._threads)

    def _merging_rules(self) -> pa.Array:
        """Return the rules of the listed rows. Where a company's founder has left a store, its survivor stands in."""
        rule, companies = take_rows(self._rule, self._listed_rows), self._listed.companies
        founders = np.flatnonzero(pc.equal(rule, Rule.NEW.label)).astype(np.int32)
        return rule.take(np.delete(np.arange(len(rule)), companies.survivor[companies.count(founders) == 0]))

    def _with_held_line(self, table: pa.Table | Deferred, held: Held) -> pa.Table | Deferred:
        """End a table of totals with a line for the held rows, so that it adds up to the input."""
        if not (held.rows and self._money.sums):
            return table
        table = whole(table)
        # A total whose header was taken has gained underscores, and only totals are decimals.
        headers = [field.name for field in table.schema if pa.types.is_decimal(field.type)]
        name = next(filter(table.column_names.__contains__, ("name", *self._grains.lists[0].roles.get("name", ()))), "")
        line: dict[str, Any] = {field.name: "" for field in table.schema if not pa.types.is_integer(field.type)}
        line |= {name: "(held for review)", "rows": held.rows, "status": "review"}
        line |= dict(zip(headers, held.money.values(), strict=True))
        return pa.concat_tables([table, pa.Table.from_pylist([line], table.schema)])

    def _crosswalk(self, *more: Mapping[str, Any]) -> Deferred:
        (sites, companies, groups), rows = self._grains[:3], self._grains.rows
        columns = {
            "source": rows["source"],
            "source_id": rows["id"],
            "company_id": Picked(companies.ids, companies.of_row),
            "site_id": Picked(sites.ids, sites.of_row),
            "rule": self._rule,
            "score": Picked(self._score, None, rounded),
            "status": statuses(self._waiting),
            "group_id": Picked(groups.ids, groups.of_row),
        }
        more = (*more, self._carried | self._lent.of_rows(only_carried=not more))
        return Deferred.of(free_headers(columns, self._master.column, *more), len(rows), self._grains.piece_rows)

    def _is_survivor(self) -> Flags:
        survives = np.zeros(len(self._grains.rows), bool)
        survives[self._grains.companies.survivor] = True
        return survives

    def _is_duplicate(self) -> Flags:
        """Say which rows are duplicates. A ledger's other lines under the survivor's own id are not."""
        rows, companies = self._grains.rows, self._grains.companies
        survivor = companies.survivor[companies.of_row]
        source, id = hash_text(rows["source"]), hash_text(rows["id"])
        return (source != source[survivor]) | (id != id[survivor])

    def _names(self) -> dict[str, Any]:
        """Return the columns that help a person to read a row's ids."""
        companies, fields = self._grains.companies, self._grains.fields
        names = {"normalized_name": self._traits.name}
        if "name" in fields:
            names["company_name"] = Picked(
                companies.merged({"name": fields["name"]}, companies)["name"], companies.of_row
            )
        return names | {"survivor": Picked(pa.array(["no", "yes"]), self._is_survivor().view(np.int8))}

    def _sheets(self, result: DedupeResult) -> dict[str, pa.Table]:
        """Arrange the tables for a workbook: names and totals first, and a company under its list's own headers."""
        lists, money = self._grains.lists, self._money
        own = with_amounts(own_columns(lists), [*money.sums, *money.priority])
        all_groups = self._grains.groups
        group_name = Picked(group_names(result.groups, cells(all_groups.ids, slice(None))), all_groups.of_row)
        rows = whole(self._crosswalk(self._names() | {"group_name": group_name}, own))
        companies, listed = result.companies, self._listed_rows
        if len({tuple(one.table.column_names) for one in lists}) == 1:
            waiting, inactive = self._waiting[listed], self._inactive[listed]
            companies = whole(
                self._listed.company_table(waiting, inactive, True, self._lent.of_companies(), with_roles=False)
            )
        companies, sites, groups = (
            whole(self._with_held_line(table, result.held)) for table in (companies, result.sites, result.groups)
        )
        first = ["name", *lists[0].roles.get("name", ()), *(amounts.header for amounts in money.sums), "sites", "rows"]
        return {
            "rows": in_front(
                rows,
                [
                    "company_id",
                    "company_name",
                    "group_name",
                    "survivor",
                    *rows.column_names[-len(own) - len(self._carried | self._lent.of_companies()) :],
                ],
            ),
            "companies": in_front(companies, ["company_id", *first, "status", *own]),
            "sites": in_front(sites, ["site_id", *first]),
            "groups": groups,
            "to block": to_block(self._listed, self._inactive[listed]),
            "review": result.review,
        }
