"""Makes the overview of a results folder from its saved run."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samefirm.answers.questions import content_hashes
from samefirm.config import GRAINS, Grain
from samefirm.judge import Edges, Rule
from samefirm.page.catalog import Catalog
from samefirm.page.overview import Joins, Overview, Rows, Standing, first_rows
from samefirm.page.runs import QueueOnly, Run, merges_of
from samefirm.resolve.order import origin_hashes
from samefirm.results.cluster_ids import cluster_ids, row_hashes
from samefirm.results.lists import GivenList
from samefirm.results.saved import Saved
from samefirm.tables import read_table
from samefirm.tables.text import hash_text, one_chunk


def overview_of(run: Run, money: str) -> Overview:
    catalog = Catalog([], run.rows) if isinstance(run, QueueOnly) else _catalog(run)
    catalog.prepare(money)
    rows, merges = catalog.rows, merges_of(run)
    content, keys, blank = content_hashes(rows), np.arange(len(rows)), pa.repeat("", len(rows))
    labels: dict[Grain, Rows] = dict.fromkeys(GRAINS[1:], run.cluster)
    ids: dict[Grain, pa.Array] = dict.fromkeys(GRAINS[1:], blank)
    names, standing = dict(ids), np.zeros(len(rows), np.int8)
    if run.job == "link":
        standing[run.cluster >= run.references], standing[: run.references] = Standing.UNMATCHED, Standing.REFERENCE
    elif isinstance(run, Saved):
        found, hashes = run.resolution, row_hashes(content, origin_hashes(rows))
        labels["company"] = first_rows(found.company, np.argsort(found.rule != Rule.NEW, kind="stable"))
        labels["group"] = labels["company"][found.group]
        merges = Edges.concat([merges, found.merges.take(~found.merges.at("company"))])
        for grain, table in zip(GRAINS[1:], ("companies", "groups"), strict=True):
            ids[grain] = cluster_ids(grain[0], getattr(found, grain), hashes).cast(pa.string())
            names[grain] = _names(run.folder, table, f"{grain}_id", ids[grain])
    joins = Joins(
        merges.left,
        merges.right,
        merges.score,
        merges.reasons(),
        ~merges.at("company") & (run.job != "link"),
        np.isin(merges.rule, [Rule.DECISION, Rule.ASSISTANT]),
        lambda at: f"{merges.left[at]}-{merges.right[at]}",
    )
    return Overview(catalog, keys, content, standing, labels, ids, names, lambda: joins, run.job == "link")


def _catalog(run: Saved) -> Catalog:
    tables = run.lists.whole_lists()
    lists = [GivenList(part.name, table, part.roles, str) for part, table in zip(run.lists.parts, tables, strict=True)]
    return Catalog(lists, run.lists.all_rows(tables))


def _names(folder: Path, table: str, header: str, ids: pa.Array) -> pa.Array:
    """Look up each id's name in a result file, so that the page and the files agree. A blank stands for none."""
    for path in (folder / f"{table}.csv", folder / f"{table}.parquet"):
        if path.is_file() and {header, "name"} <= set((lines := read_table(path)).column_names):
            return one_chunk(lines["name"].take(pc.index_in(ids, one_chunk(lines[header]))).fill_null(""))
    return pa.repeat("", len(ids))


def ids_of(run: Saved) -> Rows:
    """Return a hash of each row's id, by which two runs are seen to have read the same rows."""
    return hash_text(run.lists.column("id"))
