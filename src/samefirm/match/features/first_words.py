"""What a whole list shows of each name's first words: whether they are a family's brand, or a place or a trade."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Hashes, Ints, kernel, mix
from samefirm.arrays.keys import where
from samefirm.arrays.order import as_they_come
from samefirm.columns.field_words import Field, FieldWords, words_of
from samefirm.columns.lexicon import Lexicon, References
from samefirm.match.features.knowledge import Kind, Knowledge, knowledge, slot_of
from samefirm.match.features.rows import AGAINST, FOR

FEATURES = {
    "first_word_alone": FOR,  # the names that have nothing more, but for words such as Group or Canada
    "first_word_elsewhere": AGAINST,  # the tenths of its uses that are later in a name
    "first_word_civic": AGAINST,  # the tenths of the names that it starts that are a club's or a public body's
    "list_civic": AGAINST,  # and the quarters of the whole list
}
# A word that starts few names is taken to be like the rest of the list, and a short list to hold only firms.
FEW_NAMES, FEW_ROWS = 4, 300


class _Names(NamedTuple):
    """Each array has a value for each row."""

    whole: Hashes
    first_word: Ints  # -1 for none
    is_civic: Flags
    says_more: Flags


def count(references: References, counted: Flags) -> NDArray[np.int8]:
    """Return each of `FEATURES` for the names that start with each word of the lexicon, and last for no name."""
    names = _Names._make(np.zeros(len(counted), kind) for kind in (np.uint64, np.int32, np.bool_, np.bool_))
    _read(references.records.words, references.lexicon, knowledge(), names)
    named = counted & (names.first_word >= 0)

    def starting(rows: NDArray[Any]) -> NDArray[np.intp]:
        return np.bincount(names.first_word[rows], minlength=len(references.lexicon))

    plain, leading, civic = where(named & ~names.says_more), starting(named), starting(named & names.is_civic)
    anywhere, usual = references.lexicon["in_names"], civic.sum() / (counted.sum() + FEW_ROWS)
    of_word = np.zeros((len(FEATURES), len(anywhere) + 1), np.int8)
    of_word[0, :-1] = starting(plain[as_they_come(names.whole[plain]).first]).clip(0, FEW_NAMES)
    of_word[1, :-1] = 10 * (anywhere - leading.clip(1)).clip(0) // (anywhere + 1)
    of_word[2, :-1] = 10 * (civic + FEW_NAMES * usual) // (leading + FEW_NAMES)
    of_word[3] = int(4 * usual)
    return of_word


def of_rows(words: FieldWords, rows: Ints) -> Ints:
    """Return the first word of some rows' names, or -1."""
    (offsets, values), first = words.gather(rows, Field.NAME), np.full(len(rows), -1, np.int32)
    is_named = offsets[1:] > offsets[:-1]
    first[is_named] = values[offsets[:-1][is_named]]
    return first


@kernel
def _read(words: FieldWords, lexicon: Lexicon, known: Knowledge, names: _Names) -> None:
    for record in range(len(names.whole)):
        name = words_of(words, record, Field.NAME)
        names.first_word[record] = name[0] if len(name) else -1
        for at in range(len(name)):
            word = lexicon[name[at]].hash
            entry = known[slot_of(known, word)]
            names.whole[record] = mix(names.whole[record] + word)
            names.is_civic[record] |= entry.civic > 0
            names.says_more[record] |= at > 0 and entry.kind != Kind.VAGUE.value and entry.kind != Kind.NATION.value
