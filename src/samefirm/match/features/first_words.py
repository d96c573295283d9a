"""What a whole list shows of each name's first words: whether they are a family's brand, or a place or a trade."""

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Flags, Hashes, kernel
from samefirm.arrays.keys import distinct_values
from samefirm.columns.field_words import Field, FieldWords, start_of, words_of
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


def count(references: References, counted: Flags, name: Hashes, start: Hashes) -> NDArray[np.int8]:
    """Return each of `FEATURES` for each row, given the hashes of its name and of its first word."""
    words, found = references.records.words, np.zeros((len(FEATURES), len(name)), np.int8)
    is_civic, says_more = np.zeros_like(counted), np.zeros_like(counted)
    _read(words, references.lexicon, knowledge(), is_civic, says_more)
    found[0] = distinct_values(start, name, counted & ~says_more).clip(0, FEW_NAMES)
    rows = np.flatnonzero(name)
    first = words.values[start_of(words, rows, Field.NAME)]
    leading, civic = (np.bincount(first, some[rows])[first] for some in (counted, counted & is_civic))
    anywhere, usual = references.lexicon["in_names"][first], np.sum(counted & is_civic) / (counted.sum() + FEW_ROWS)
    found[1, rows] = 10 * (anywhere - leading.clip(1)).clip(0) // (anywhere + 1)
    found[2, rows] = 10 * (civic + FEW_NAMES * usual) // (leading + FEW_NAMES)
    found[3] = int(4 * usual)
    return found


@kernel
def _read(words: FieldWords, lexicon: Lexicon, known: Knowledge, is_civic: Flags, says_more: Flags) -> None:
    for record in range(len(is_civic)):
        name = words_of(words, record, Field.NAME)
        for at in range(len(name)):
            entry = known[slot_of(known, lexicon[name[at]].hash)]
            is_civic[record] |= entry.civic > 0
            says_more[record] |= at > 0 and entry.kind != Kind.VAGUE.value and entry.kind != Kind.NATION.value
