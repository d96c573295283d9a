"""The last stage of `dedupe`, over the whole list."""

from collections.abc import Sequence

import pyarrow as pa

from samefirm.answers import Constraint
from samefirm.arrays.threads import in_threads
from samefirm.config.settings import ID_ROLES
from samefirm.judge import LOWEST
from samefirm.judge.facts import Facts
from samefirm.match.matcher import Matcher
from samefirm.match.scores import Scores
from samefirm.pipeline.run import Run, hold
from samefirm.pipeline.shards import Shard
from samefirm.pipeline.stage_files import load_between
from samefirm.resolve import Resolution, resolve
from samefirm.resolve.comparisons import in_order_of_rows, taught_within, weighed_within
from samefirm.resolve.master import GivenFacts
from samefirm.resolve.order import inverse
from samefirm.tables import stack_roles
from samefirm.tables.text import one_chunk


def given_facts(run: Run) -> GivenFacts | None:
    """Read what the master list and the columns of ids say of the rows of the index, if there are any."""
    has_ids = any(role in part.roles for part in run.records.parts for role in ID_ROLES)

    def read() -> GivenFacts:
        origins = run.origins()
        if has_ids:
            origins = stack_roles([run.records.table(shard, *ID_ROLES) for shard in run.records.shards])
            origins = origins.append_column("source", run.origins()["source"])
        return GivenFacts(run.matcher, origins.take(run.order), run.config.master)

    return hold("given facts", (run.folder("match"), run.config), read) if has_ids or run.config.master else None


def find_clusters(run: Run, answers: Sequence[Constraint], lent: Facts) -> Resolution:
    """Resolve the list. The answers number the rows as they were read, and the result as the index has them.

    `lent` holds what registers know of the rows of the index.
    """
    answers, (matcher, *likely) = in_index(run, answers), weighed_pairs(run)
    matcher, given = taught_within(matcher, answers), given_facts(run)
    facts = (given.facts(given.links(given.others, matcher)) if given else Facts()).plus(lent.together, lent.separate)
    # Nothing else holds the pairs, so that they can be freed before the end.
    return resolve(matcher, likely.pop(), _origins_in_index(run), answers, lowest=LOWEST, facts=facts)


def _origins_in_index(run: Run) -> pa.Table:
    """The ids stay where they are, since copying them in another order takes long."""
    source, id = map(one_chunk, run.origins().columns)
    return pa.table({"source": source.take(run.order), "id": pa.DictionaryArray.from_arrays(run.order, id)})


def in_index(run: Run, answers: Sequence[Constraint]) -> list[Constraint]:
    """Renumber answers by their rows' positions in the index."""
    position = inverse(run.order)
    return [pair._replace(left=int(position[pair.left]), right=int(position[pair.right])) for pair in answers]


def adapted_to_list(run: Run, answers: Sequence[Constraint]) -> Matcher:
    """Return the matcher with what the own columns and the answers teach."""
    matcher = weighed_pairs(run)[0] if run.config.compare else run.matcher
    return taught_within(matcher, answers)


def weighed_pairs(run: Run) -> tuple[Matcher, Scores]:
    """Return the matcher with what the own columns teach, and the likely pairs as it weighs them."""
    paths = [run.path("match", shard) for shard in run.records.shards]

    def from_rows_of(shard: Shard) -> Scores:
        return in_order_of_rows(Scores(*load_between(paths, shard.first, shard.first + shard.size)))

    likely = Scores.concat(list(in_threads(from_rows_of, run.records.shards, run.config.threads)))
    return weighed_within(run.matcher, likely)
