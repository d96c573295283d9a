import numpy as np
import pytest

from samefirm.columns.field_words import FIELDS, MAX_WORDS, FieldWords


@pytest.mark.parametrize("seed", range(3))
def test_every_field_keeps_its_words_however_full_the_records_are(seed):
    random = np.random.default_rng(seed)
    lengths = random.choice(np.uint8([0, 0, 1, 3, MAX_WORDS]), (40, FIELDS))
    lengths[7], lengths[8] = MAX_WORDS, 0
    words = FieldWords.with_room(lengths.ravel())
    words.values[:] = np.arange(len(words.values))
    expected = np.split(np.arange(lengths.sum()), lengths.ravel().cumsum()[:-1])

    rows = random.permutation(len(lengths)).astype(np.int32)
    moved = FieldWords.concat([words.take(rows[:0]), words.take(rows[:15]), words.take(rows[15:])])
    for field in range(FIELDS):
        offsets, values = moved.gather(np.arange(len(rows), dtype=np.int32), field)
        found = [some.tolist() for some in np.split(values, offsets[1:-1])]
        assert found == [expected[row * FIELDS + field].tolist() for row in rows]
