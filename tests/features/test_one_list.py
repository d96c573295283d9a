"""What a list teaches of itself."""

import numpy as np
import pyarrow as pa

from samefirm.columns import normalize
from samefirm.config import load_config
from samefirm.match.features import matcher_features
from samefirm.match.index import Index
from samefirm.match.scores import Candidates


def test_a_list_shows_which_added_words_come_with_another_door():
    names = [f"{start}{end}" for start in ("Oka", "Zor", "Bri", "Tar") for end in ("vex", "mund", "plo")]
    rows = [
        {"name": f"{name} {word}", "address": f"{number} {name[::-1]} Road, Dayton"}
        for name in names
        for word, number in (("", 12), ("Services", 12), ("Exports", 18))
    ]
    index = Index(normalize(pa.Table.from_pylist(rows)), load_config())
    for own in (index, index.take(np.arange(3, dtype=np.int32))):
        turned = own.longer_right(Candidates.unscored(*np.array([[1, 0], [0, 2]], np.int32)).pairs)
        context = own.itself.context._replace(added=own.added_words)
        services, exports = next(matcher_features(own.itself.sides, *Candidates.alone(turned), context))[
            "added_word_moves"
        ]
        assert services < 0 < exports
