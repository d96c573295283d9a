"""Brings the answers of other files and folders into a folder's log, and keeps a copy of them in inherited.csv.

The copy follows later edits of its origin, so that removing an answer in either place takes it back.
"""

import shutil
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import pyarrow as pa

from samefirm.answers import Answer, answers_table, read_decisions
from samefirm.answers.files import INHERITED, QUEUE, answer_files, is_results_folder, pairs_asked
from samefirm.answers.log import LOG, AnswerLog, LoggedAnswer, keyed
from samefirm.answers.obeyed import OBEYED, mark_of, marks_of, write_obeyed
from samefirm.answers.renames import RENAMES, GivenName, find_renames, read_renames, write_renames
from samefirm.answers.rows import Origin
from samefirm.config import Config
from samefirm.errors import SamefirmError
from samefirm.report.text import counted
from samefirm.tables import Input, atomic, read_table, write_table
from samefirm.tables.inputs import path_of
from samefirm.workspace.folder import ANSWERED_IN_PLACE, WORK_FOLDER, OutputFolder, keep_private

_NO_LINE = "none"  # the key of a line that its origin does not have


class FolderAnswers:
    """The answers that a run obeys. `before_the_log` is what samefirm 0.2 noted of them in the folder's manifest."""

    def __init__(self, folder: OutputFolder, given: Sequence[Input], before_the_log: dict[str, Any], config: Config):
        self.notes: list[str] = []
        self._config, self._log = config, AnswerLog(folder.path, config, folder.is_untouched)
        own = {path.resolve() for path in (folder.path, folder.path / QUEUE, *answer_files(folder.path))}
        inputs = {
            str(Path(input).expanduser().resolve()) if path else f"table {number} of decisions": input
            for number, input in enumerate(given, 1)
            if not ((path := path_of(input)) and path.resolve() in own)
        }
        if before_the_log and not (folder.path / LOG).exists():
            _upgrade(self._log.entries, before_the_log, inputs, config)
        for origin in dict.fromkeys(entry.origin for entry in self._log.entries if entry.origin_line):
            if origin not in inputs and _is_followed(Path(origin)):
                with suppress(SamefirmError):  # It is something else by now, and the copy stands.
                    self._inherit(origin, origin, is_given=False)
        for origin, input in inputs.items():
            self._inherit(origin, input, is_given=True)
        self.answers = self._log.answers
        self._inherit_renames(folder.path, [Path(name) for name, input in inputs.items() if is_results_folder(input)])
        self._renames = read_renames(folder.path, config)

    def names(self, parts: Iterable[tuple[Origin, pa.Table]]) -> list[GivenName]:
        """Find the rows of the folder's renames, and add a note on each that has none."""
        found, unfit = find_renames(self._renames, parts)
        self.notes += unfit
        return list(found.values())

    def _inherit_renames(self, folder: Path, origins: Sequence[Path]) -> None:
        """Copy the renames that other folders have and this one lacks. The folder's own come later, and so win."""
        own = read_renames(folder, self._config)
        known = {mark_of(answer, name) for name, answer in own}
        theirs = (rename for origin in origins for rename in read_renames(origin, self._config))
        if new := [rename for rename in theirs if mark_of(rename.answer, rename.name) not in known]:
            write_renames(folder, [*new, *own])
            keep_private(folder / RENAMES)

    def _inherit(self, origin: str, input: Input, is_given: bool) -> None:
        """Log the lines that the origin has gained, and take back those that it has lost."""
        answers, asked = read_decisions([input], self._config), pairs_asked(input, self._config)
        earlier = [entry for entry in self._log.entries if entry.origin == origin and entry.origin_line]
        # The next queue under the old name is no edit of the last, and nor is a table on other pairs.
        pairs = asked | {answer.subject for answer in answers if answer.pair or not path_of(input)}
        is_another = bool(pairs) and pairs.isdisjoint(entry.pair for entry in earlier)
        if is_another and not is_given:
            return
        lines, lost = keyed(("", answer) for answer in answers), 0
        for entry in earlier:
            if answer := lines.pop(entry.origin_line, None):
                entry.answer = entry.answer or (answer if is_given else None)  # The copy knows the rows better.
            elif is_another:
                entry.origin_line = ""
            else:
                lost += entry.answer is not None
                entry.origin_line, entry.answer = _NO_LINE, None
        self._log.entries += [replace(LoggedAnswer.of(one, origin), origin_line=line) for line, one in lines.items()]
        advice = " To keep earlier answers, leave their lines in the file, or give new answers under another name."
        note = f"{origin} has lost {counted(lost, 'answer')}, now taken back.{advice * bool(lines)}"
        self.notes += [note] * bool(lost)

    def write(self, obeyed: Sequence[Answer], path_of: Callable[[str], Path]) -> None:
        """Stage the log and inherited.csv. Answers that fit no rows now stay, since their rows may come back."""
        found, copies = {(id(answer.reader), answer.row): answer for answer in obeyed}, {}
        for entry in self._log.entries:
            if entry.origin:
                entry.line = ""
                answer = entry.answer and found.get((id(entry.answer.reader), entry.answer.row), entry.answer)
                # Ids alone, which fitted no rows, may mean strangers in the next list.
                if answer and (answer.pair or answer.same is None):
                    copies[entry] = replace(answer, time=entry.time, origin=entry.origin)
        for entry, line in zip(copies, keyed((INHERITED, answer) for answer in copies.values()), strict=True):
            entry.line = line
        if copies:
            write_table(path_of(INHERITED), answers_table(copies.values()))
        for file in {entry.answer.reader.label for entry in self._log.entries if entry.answer and not entry.origin}:
            self._save_as_utf8(Path(file))
        if self._log.entries:
            self._log.write(path_of(LOG))
        write_obeyed(path_of(OBEYED), marks_of(obeyed, self._renames))

    def _save_as_utf8(self, file: Path) -> None:
        """Save a file of answers as UTF-8, since later runs read it under another name and without its encoding."""
        if file.suffix == ".csv":
            try:
                file.read_bytes().decode()
            except UnicodeDecodeError:
                with atomic(file) as temporary:
                    write_table(temporary, read_table(file, self._config))
                    shutil.copymode(file, temporary)


def _is_followed(origin: Path) -> bool:
    """Tell whether each run reads this origin again. Another folder's queue is written anew by that folder's runs."""
    return origin.is_file() and not (origin.name in ANSWERED_IN_PLACE and origin.with_name(WORK_FOLDER).exists())


def _upgrade(entries: list[LoggedAnswer], noted: dict[str, Any], given: dict[str, Input], config: Config) -> None:
    """Order the entries as samefirm 0.2 did, and tie each copy to its line in the origin.

    It noted a digest of each origin, and of each of the folder's own answers that a copy had overruled.
    """

    def digest(answers: Sequence[Answer]) -> str:
        said = [(answer.pair, [side[:2] for side in answer.sides], answer.same) for answer in answers]
        return sha256(repr(said).encode()).hexdigest()[:20]

    entries.sort(key=lambda one: not (one.answer and not one.batch and digest([one.answer]) in noted["overruled"]))
    for origin, last_read in noted["origins"].items():
        copies, answers = [entry for entry in entries if entry.origin == origin and entry.answer], []
        with suppress(SamefirmError):
            answers = read_decisions([given.get(origin, origin)], config)
        if digest(answers) != last_read:
            for copy in copies:
                copy.origin_line = _NO_LINE
            continue
        by_subject = {key: copy for copy in copies if copy.answer for key in (copy.pair, copy.answer.bare_ids)}
        for line, answer in keyed(("", answer) for answer in answers).items():
            if not (entry := by_subject.pop(answer.subject, None)) or entry.origin_line:
                # Its copy was removed or overruled, so it comes back only if it is given, and then as the oldest.
                entries.insert(0, entry := replace(LoggedAnswer.of(answer, origin), answer=None))
            entry.pair, entry.origin_line = answer.subject, line
