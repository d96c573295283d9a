import math
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pytest

from samefirm.arrays.pairs import Pairs
from samefirm.columns import normalize
from samefirm.columns.lexicon import References
from samefirm.config import Blocking
from samefirm.match.blocking import Effort, Key, build_table, reference_cutoffs, search, shared_keys
from samefirm.match.blocking.keys import MAX_KEYS, TYPE_MASK, keys_of
from samefirm.match.blocking.search import (
    DECISIVE,
    FAR_BEHIND,
    FIRST_KEYS,
    SETTLED,
    SMALL_BLOCK,
    TYPE_WEIGHTS,
    WITH_ALL_KEYS,
)
from samefirm.synthetic import linking_set, random_style


def beside(reference, records):
    references, batch = References(normalize(reference)), normalize(records)
    return references, batch, references.beside(batch)


def key_lists(words, sides, points, effort=Effort.QUICK):
    return [
        keys.values[keys.offsets[at] : keys.offsets[at + 1]].tolist()
        for _, keys in keys_of(words, sides, points, np.arange(len(points), dtype=np.int32), effort)
        for at in range(len(keys.offsets) - 1)
    ]


def plain_scores(blocks, keys, max_block):
    def tally(keys, large, factor=1):
        scores = Counter()
        for key in keys:
            if len(block := blocks[key]) <= max_block and (len(block) > SMALL_BLOCK) == large:
                gain = TYPE_WEIGHTS[Key(key & TYPE_MASK)] / math.log2(2 + len(block))
                scores.update(dict.fromkeys(block, gain * factor))
        return scores

    first = [key for key in keys if key & TYPE_MASK in FIRST_KEYS]
    if max((scores := tally(first, False, WITH_ALL_KEYS)).values(), default=0) < SETTLED * WITH_ALL_KEYS:
        scores += tally(first, True, WITH_ALL_KEYS)
    if max(scores.values(), default=0) < SETTLED * WITH_ALL_KEYS:
        scores = tally(keys, False)
        if max(scores.values(), default=0) < DECISIVE:
            scores += tally(keys, True)
    return {other: score for other, score in scores.items() if score >= FAR_BEHIND * max(scores.values())}


@pytest.mark.parametrize("seed", range(5))
def test_the_search_agrees_with_dictionaries(seed):
    references, batch, sides = beside(*linking_set(400, seed, random_style(seed))[:2])
    settings = Blocking(max_block=25, per_record=4)
    blocks = defaultdict(set)
    for reference, keys in enumerate(key_lists(sides.references, sides, references.records.coordinates)):
        for key in keys:
            blocks[key].add(reference)
    pairs = search(build_table(references, settings.max_block, 2), sides, batch.coordinates, settings)
    assert len(pairs.score) > 50
    for record, keys in enumerate(key_lists(sides.records, sides, batch.coordinates)):
        expected, own = plain_scores(blocks, keys, settings.max_block), pairs.take(pairs.right == record)
        assert own.score.tolist() == pytest.approx(sorted(expected.values(), reverse=True)[:4], rel=1e-5)
        assert own.score.tolist() == pytest.approx([expected[other] for other in own.left], rel=1e-5)


@pytest.mark.parametrize(
    ("key", "ours", "theirs"),
    [
        (Key.WHOLE_NAME, {"name": "Team Air"}, {"name": "teamair.com"}),
        (Key.NAME_PAIR, {"name": "Harlow Dental"}, {"name": "Dental Harlow Group"}),
        (Key.PREFIX_PAIR, {"name": "Brindle Pharmaceuticals"}, {"name": "Brindel Pharmac"}),
        (Key.SOUND_WORD, {"name": "Consultancy"}, {"name": "कंसल्टेंसी"}),
        (Key.INITIALS, {"name": "Quarry Road Transport"}, {"name": "QRT"}),
        (Key.NUMBER_STREET, {"name": "A", "address": "12 Tarn St"}, {"name": "B", "address": "Tarn Street 012"}),
        (Key.PHONE, {"name": "A", "phone": "+1 937 555 2671"}, {"name": "B", "phone": "555-2671"}),
        (Key.DOMAIN, {"name": "A", "website": "www.okapi.com"}, {"name": "B", "email": "ap@okapi.com"}),
        (
            Key.MAP_CELL,
            {"name": "A", "lat": "39.7589", "lon": "-84.19"},
            {"name": "B", "lat": "39.759", "lon": "-84.19"},
        ),
    ],
)
def test_a_key_survives_the_change_that_it_is_for(key, ours, theirs):
    references, batch, sides = beside(pa.Table.from_pylist([ours]), pa.Table.from_pylist([theirs]))
    assert key in shared_keys(sides, (references.records.coordinates, batch.coordinates), 0, 0)


def test_the_fullest_record_has_room_for_its_keys():
    words = [f"{a}{b}ovak" for a in "bdfgklm" for b in "aeiou"]
    row = {
        "name": f"{' '.join(words[:12])} dba {' '.join(words[12:24])}",
        "address": f"12 34 56 {' '.join(words)} St",
        "phone": "937 555 2671; 937 555 2672; 937 555 2673; 937 555 2674",
        "email": "a@okapi.com; b@okapi.com; c@okapi.com; d@okapi.com",
    } | {"postcode": "45402", "registration": "552100554", "lat": "39.7", "lon": "-84.1"}
    _, batch, sides = beside(*[pa.Table.from_pylist([row])] * 2)
    assert 200 < len(key_lists(sides.records, sides, batch.coordinates, Effort.THOROUGH)[0]) < MAX_KEYS - 16


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("Brindlemoor Tooling", "Thebrindlemoortool"),
        ("Royal Harbour Pilots Guild of Tarn", "HPG"),
        ("Quarry Works", "QW"),
    ],
)
def test_a_small_list_is_searched_for_names_that_share_no_word(ours, theirs):
    references, batch, sides = beside(pa.table({"name": [ours]}), pa.table({"name": [theirs]}))
    found = [
        len(search(build_table(references, 200, 1, effort), sides, batch.coordinates, Blocking()).score)
        for effort in (Effort.QUICK, Effort.THOROUGH)
    ]
    assert found == [0, 1]


def test_a_key_that_too_many_share_is_purged():
    references, batch, sides = beside(pa.table({"name": ["Okapi"] * 6}), pa.table({"name": ["Okapi"]}))
    found = [
        len(search(build_table(references, most, 1), sides, batch.coordinates, Blocking(max_block=most)).score)
        for most in (5, 6)
    ]
    assert found == [0, 6]


def random_pairs(seed):
    dice = np.random.default_rng(seed)
    record = np.sort(dice.integers(0, 60, 300)).astype(np.int32)
    return Pairs(dice.integers(0, 25, 300).astype(np.int32), record, dice.integers(1, 20, 300).astype(np.float32))


@pytest.mark.parametrize("seed", range(3))
def test_a_pair_stands_among_the_other_pairs_of_its_record(seed):
    pairs = random_pairs(seed)
    for at, rivals in enumerate(zip(*pairs.rivals(), strict=True)):
        others = [pairs.score[o] for o in range(300) if o != at and pairs.right[o] == pairs.right[at]]
        assert rivals == (max(others, default=0), sum(others), sum(score > pairs.score[at] for score in others))


@pytest.mark.parametrize("seed", range(3))
def test_a_cutoff_is_the_first_score_beyond_the_cap(seed):
    pairs, cap = random_pairs(seed), 11
    cutoffs = reference_cutoffs([lambda: pairs.take(slice(100)), lambda: pairs.take(slice(100, None))], 25, cap)
    ranked = [[*sorted(pairs.score[pairs.left == reference], reverse=True), *[0] * 12] for reference in range(25)]
    assert cutoffs.tolist() == [scores[cap] for scores in ranked]


@pytest.mark.parametrize("acronym", ["TNB", "TNBC"])
def test_an_acronym_is_reached_past_many_names_that_are_spelt_more_like_it(acronym):
    names = [f"{acronym}ton {word}" for word in "abcdefghijklmnopqrstuvwxyz"] + ["Tarnwick National Bank Corp"]
    references, batch, sides = beside(pa.table({"name": names}), pa.table({"name": [acronym]}))
    pairs = search(build_table(references, 200, 1, Effort.THOROUGH), sides, batch.coordinates, Blocking())
    assert len(names) - 1 in pairs.left and len(pairs.left) <= Blocking().per_record
