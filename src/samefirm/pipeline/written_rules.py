"""Applies the written `always` and `never` pairs to a run of `link`."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from samefirm.arrays.kernels import Flags
from samefirm.arrays.pairs import Pairs, pair_codes
from samefirm.columns import Records
from samefirm.config import Rules
from samefirm.judge import Clues, Edges
from samefirm.judge.written import Written, find_written
from samefirm.pipeline.run import Run
from samefirm.resolve.written_links import ruled_links, with_named
from samefirm.tables import stack_roles


def with_written_rules(answered: Edges, run: Run, named: Edges | None = None) -> tuple[Edges, list[str]]:
    """Return the links that answers and written rules force or forbid, and notes on what is not obeyed.

    The links that records have `named` by id hold where those say nothing else.
    """
    named = Edges.concat([]) if named is None else named
    ruled, notes = _ruled(answered, run, Pairs(*named[:3]))
    return with_named(ruled, named), notes


def are_forbidden(pairs: Pairs, run: Run) -> Flags:
    """Say which pairs a `never` rule forbids, whether or not the run scored them."""
    ruled, _ = _ruled(Edges.concat([]), run, pairs)
    return np.isin(pair_codes(*pairs[:2]), pair_codes(*ruled.take(~ruled.is_match)[:2]))


def _ruled(answered: Edges, run: Run, also_scored: Pairs) -> tuple[Edges, list[str]]:
    # A former name tells whose a row is, but not at which site.
    rules = replace(run.config.rules, former_names={}) if run.grain == "site" else run.config.rules
    if not (rules.always or rules.never or rules.former_names):
        return answered, []
    written, first, scored = _find(run, rules), len(run.reference), run.pairs("match")
    assert scored is not None
    scored = Pairs.concat([scored, also_scored])
    together, apart = (
        (
            [[own[own < first] for own in rule] for rule in some],
            [[own[own >= first] - first for own in rule] for rule in some],
        )
        for some in (written.together, written.apart)
    )
    named = np.concatenate([np.empty(0, np.int32), *(own for rule in apart[1] for own in rule)])
    ruled = ruled_links(answered, together, apart, scored.take(np.isin(scored.right, named))[:2], run.grain)
    notes = list(written.notes)
    if ruled.disputed:
        notes.append(f"rules.always gives several references to {_named(run, ruled.disputed)}, so the matcher decides.")
    if ruled.overruled:
        about = _named(run, ruled.overruled)
        notes.append(f"`same` or rules.always is not obeyed for {about}: it is said to be different.")
    return ruled.edges, notes


def _find(run: Run, rules: Rules) -> Written:
    """Find the rows that the rules name, numbered through both sides.

    Each shard gives its own, which are then read as one list.
    """
    rows, records, tables = [], [], []
    for side, offset in ((run.reference, 0), (run.records, len(run.reference))):
        for shard in side.shards:
            batch = run.normalized(shard)
            table = side.table(shard).append_column("source", pa.repeat(shard.part.name, shard.size))
            together, apart, _ = find_written(rules, table, Clues(batch))
            named = np.unique(np.concatenate([own for rule in together + apart for own in rule]))
            rows.append(named + offset + shard.first)
            records.append(batch.take(named))
            tables.append(table.take(named))
    found, row = find_written(rules, stack_roles(tables), Clues(Records.concat(records))), np.concatenate(rows)
    together, apart = ([[row[own] for own in rule] for rule in some] for some in found[:2])
    return Written(together, apart, found.notes)


def _named(run: Run, records: list[int]) -> str:
    first = run.records.full_rows(np.array(records[:1])).to_pylist()[0]
    return f"{first['id']} in {first['source']}" + (f" and {len(records) - 1:,} more" if len(records) > 1 else "")
