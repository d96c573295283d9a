"""A folder of results as the assistant sees it. Its answers go to assistant.csv, which every later run obeys."""

from collections.abc import Sequence
from pathlib import Path
from secrets import token_hex

import numpy as np

from samefirm.answers import Answer, NamedRow, answers_table, find_constraints, read_decisions
from samefirm.answers.files import ASSISTED_ANSWERS, INHERITED, read_file
from samefirm.answers.log import now
from samefirm.answers.questions import pair_ids
from samefirm.api.rerun import rerun
from samefirm.arrays.kernels import Ints
from samefirm.arrays.pairs import Pairs
from samefirm.assistant.money import money_of
from samefirm.assistant.selection import LEAST, SURE
from samefirm.assistant.types import Advice, Situation
from samefirm.config import GRAINS, Grain
from samefirm.errors import SamefirmError
from samefirm.evaluation.audits import AUDIT
from samefirm.judge import Edges
from samefirm.match.scores import Candidates, Scores
from samefirm.pipeline.run import Run
from samefirm.results.lists import GivenList
from samefirm.results.saved import need_saved
from samefirm.tables import write_table
from samefirm.tables.inputs import open_table
from samefirm.workspace import OutputFolder
from samefirm.workspace.folder import WORK_FOLDER, keep_private

_WORTH_SCORING = 0.001  # by the pruner's probability. The matcher ranks such long shots better than the pruner does.


class AssistedFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.journal, self._saved = path, path / WORK_FOLDER / "assistant.jsonl", need_saved(path)
        self.notes = self._saved.outdated
        if (path / AUDIT).exists():
            self.notes.append(f"The results will change, so {AUDIT} will no longer tell how accurate they are.")

    def situation(self, grain: Grain | None, priority: str | None) -> Situation:
        saved, is_link = self._saved, self._saved.job == "link"
        if is_link and grain not in (None, saved.grain):
            raise SamefirmError(f"{self.path} was linked at the {saved.grain} grain. Leave --grain out, or link again.")
        grain, queue, merges = grain or saved.grain, saved.questions, saved.merges
        with saved.run() as run:
            compared = _beside_references(run, merges) if is_link else _within(run, grain)
        if not is_link:  # Rows that the matcher made one site are asked about as one company.
            company = np.int8(GRAINS.index("company"))
            queue, merges = queue._replace(grain=queue.grain.clip(company)), merges.take(merges.grain >= company)
        reference = saved.lists.names[0] * is_link
        answers = find_constraints(read_decisions(self.path, saved.config), saved.parts(), saved.grain, reference)
        group = saved.group
        money, options = np.zeros(len(group)), saved.manifest.options
        if header := priority or options.get("priority") or next(iter(options.get("sum") or ()), None):
            lists = zip(saved.lists.parts, saved.lists.whole_lists(), strict=True)
            money = money_of([GivenList(part.name, table, part.roles, str) for part, table in lists], header)
        return Situation(
            grain, is_link, queue, merges, compared, saved.cluster, group, money, answers.constraints, saved.take
        )

    def follow(self, advice: Sequence[Advice], who: str) -> None:
        file, reader = self.path / ASSISTED_ANSWERS, open_table(answers_table([]))
        time, batch = now(), f"b{token_hex(5)}"
        with OutputFolder(self.path):
            if need_saved(self.path).lists != self._saved.lists:
                raise SamefirmError(
                    f"Another run has read other rows into {self.path} meanwhile. "
                    "The replies are kept, and the same command goes on."
                )
            ends = np.array([one.answer[:2] for one in advice], np.int32).T
            left, right = map(self._saved.take, ends)
            sides = zip(*(map(NamedRow.of, rows.to_pylist()) for rows in (left, right)), strict=True)
            new = [
                Answer(pair, own, said.same, said.grain, reader, 0, time, batch, who, reason=reason)
                for pair, own, (said, reason) in zip(pair_ids(left, right).to_pylist(), sides, advice, strict=True)
            ]
            write_table(file, answers_table([*(read_file(file, None) if file.exists() else ()), *new]))
            keep_private(file)
        rerun(self.path)

    def take_back(self) -> int:
        count = 0
        with OutputFolder(self.path):
            for file in filter(Path.exists, (self.path / ASSISTED_ANSWERS, self.path / INHERITED)):
                answers = list(read_file(file, None))
                others = [answer for answer in answers if not answer.assisted]
                count += len(answers) - len(others)
                if not others:
                    file.unlink()
                elif len(others) < len(answers):
                    write_table(file, answers_table(others))
                    keep_private(file)
        if count or any(answer.assisted for answer in self._saved.constraints):
            rerun(self.path)
        return count

    def pairs_left(self) -> int:
        return len(need_saved(self.path).questions.left)


def _within(run: Run, grain: Grain) -> Pairs:
    likely = Scores.concat([run.matched(shard) for shard in run.records.shards])
    return Pairs(run.order[likely.left], run.order[likely.right], likely.at(grain))


def _beside_references(run: Run, merges: Edges) -> Pairs:
    """Score all that blocking found for the records without a sure match, also what the pruner dropped."""
    references, parts = len(run.reference), []
    sure: Ints = merges.right[merges.score >= SURE] - np.int32(references)
    for shard in run.records.shards:
        blocked = Candidates.among_rivals(run.scored("prune", shard))
        pairs, score = blocked.pairs, blocked.pairs.score.copy()
        wanted = (score >= _WORTH_SCORING) & ~np.isin(pairs.right + shard.first, sure)
        score[wanted] = run.matcher.score(run.query(shard), blocked.take(wanted), [run.grain]).at(run.grain)
        pairs = Pairs(pairs.left, pairs.right + np.int32(shard.first + references), score)
        parts.append(pairs.take((score >= LEAST) | (shard.number == 0)))  # One shard has enough decoys for the exam.
    return Pairs.concat(parts)
