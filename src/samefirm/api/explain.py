"""Says why two rows of a result or a store are, or are not, the same."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from samefirm.arrays.keys import either_way, where
from samefirm.columns import normalize
from samefirm.columns.clues.agreed_columns import with_agreed
from samefirm.config import Grain, load_config
from samefirm.errors import SamefirmError
from samefirm.judge import Rule
from samefirm.judge.written import find_written
from samefirm.match.index import Index
from samefirm.match.matcher import Matcher
from samefirm.pipeline.clusters import adapted_to_list, given_facts, in_index
from samefirm.pipeline.run import Run
from samefirm.pipeline.shards import Side
from samefirm.resolve.corrections import are_kept_apart, kept_apart
from samefirm.resolve.order import inverse
from samefirm.results.explanation import Clustering, Explanation, chain_of_merges, explain_rows
from samefirm.results.link_verdicts import explain_link
from samefirm.results.saved import Saved, load_saved
from samefirm.workspace.manifest import command_for


def explain(
    folder: Path | str, reference_id: str, record_id: str, source: str | None = None, *, grain: Grain | None = None
) -> Explanation:
    """Say why two rows of a folder of results, or of a store, are the same or are not.

    A row is its id, or `SOURCE:ID`. `source` names the second row's list. `grain` is by default the job's own.
    """
    folder, ids = Path(folder).expanduser(), (str(reference_id), f"{source}:{record_id}" if source else str(record_id))
    load_config(grain=grain)
    if folder.is_file():
        from samefirm.store import Store

        return Store(folder).explain(*ids, grain)
    if not (saved := load_saved(folder)):
        raise SamefirmError(
            f"{folder} holds no finished run. Run `samefirm link` or `samefirm dedupe` with --out {folder}, "
            "and without --until."
        )
    with saved.run() as run:
        explained = (_after_link if saved.job == "link" else _after_dedupe)(saved, run, ids, grain or saved.grain)
    rescored = (
        f"Another version of samefirm wrote {folder}. The outcome is the saved one, but the evidence and features are "
        f"this version's. To bring the results up to date: {command_for('rerun', folder)}"
    )
    return replace(explained, notes=(*saved.outdated, *[rescored] * saved.is_of_another_version))


def _after_link(saved: Saved, run: Run, ids: tuple[str, str], grain: Grain) -> Explanation:
    left, right = _row(saved, ids[0], run.reference, "reference"), _row(saved, ids[1], run.records, "record")
    (left, right), references = sorted((left, right)), saved.references
    if left < references <= right and grain == saved.grain:
        answers = [answer._replace(right=answer.right - references) for answer in saved.constraints]
        matches, asked = saved.merges.take(saved.merges.right == right), saved.questions
        asked = asked.take((asked.left == left) & (asked.right == right))
        return explain_link(run, answers, matches, asked, left, right - references, saved.is_of_another_version)
    # The first references show how common each word is.
    others = np.setdiff1d(np.arange(run.reference.shards[0].size), [left, right])
    rows = saved.take(np.concatenate([[left, right], others]))
    agreed = with_agreed(rows, rows, run.config.must_agree)
    index = Index(normalize(agreed, run.model.spellings, run.config.rules), run.config)
    return explain_rows(Matcher(index, run.model), 0, 1, grain, rows[:2], None)


def _after_dedupe(saved: Saved, run: Run, ids: tuple[str, str], grain: Grain) -> Explanation:
    pair = np.array([_row(saved, id, saved.lists, "row") for id in ids], np.int32)
    (left, right), labels, merges = pair, saved.labels(grain), saved.merges
    merges = merges.take(merges.at(grain) & (labels[merges.left] == labels[left]))
    merges = merges.take(np.array(chain_of_merges(merges.left, merges.right, left, right), np.int32))
    steps = [
        f"  {_named(saved, ours)} and {_named(saved, theirs)}: {Rule(rule).label}, {score:.2f} ({reason})"
        for ours, theirs, score, rule, reason in zip(
            *merges[:3], merges.rule, merges.reasons().to_pylist(), strict=True
        )
    ]
    asked = saved.questions.take(saved.questions.at("group" if grain == "group" else "company"))
    wide = saved.group if grain == "group" else saved.cluster
    asked = asked.take(either_way(wide[asked.left], wide[asked.right]) == either_way(*wide[pair]))
    answers, ends, rules = in_index(run, saved.constraints), inverse(run.order)[pair], run.config.rules
    never = find_written(rules, run.origins().take(run.order), run.index.clues).apart if rules.never else []
    matcher, given, (ours, theirs, _) = adapted_to_list(run, answers), given_facts(run), saved.compared
    registered = saved.register_labels.objection(where(wide == wide[left]), where(wide == wide[right]), grain)
    outcome = Clustering(
        same=labels[left] == labels[right],
        steps=steps,
        compared=(((ours == left) & (theirs == right)) | ((ours == right) & (theirs == left))).any(),
        question=next(zip(asked.score.tolist(), asked.reasons().to_pylist(), strict=True), None),
        forbidden=are_kept_apart(ends, kept_apart(answers, never, grain)),
        known=(given and given.objection(ends, grain, matcher)) or registered,
        is_rescored=saved.is_of_another_version,
    )
    return explain_rows(matcher.take(ends), 0, 1, grain, saved.take(pair), outcome)


def _row(saved: Saved, wanted: str, usual: Side, what: str) -> int:
    """Find the row with an id, numbered through all sources. A bare id is looked for on its `usual` side."""
    source = next((name for name in saved.lists.names if wanted.startswith(f"{name}:")), "")
    if source:
        usual, wanted = saved.lists, wanted[len(source) + 1 :]
    (row,) = usual.locate(pa.array([wanted]), what, lambda _: str(saved.folder), pa.array([source]))
    return int(row) + saved.references * (usual.names[0] != saved.lists.names[0])


def _named(saved: Saved, row: int) -> str:
    (cells,) = saved.take(np.array([row])).to_pylist()
    return f"{cells['source']}:{cells['id']} {cells.get('name', '')}".strip()
