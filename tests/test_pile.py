import errno
import gc

import numpy as np
import pytest

from samefirm.arrays import pile
from samefirm.arrays.pairs import Pairs
from samefirm.arrays.pile import Pile


@pytest.fixture
def parts(monkeypatch):
    monkeypatch.setattr(pile, "IN_MEMORY", 10)
    monkeypatch.setattr(pile, "PART_ROWS", 16)
    random = np.random.default_rng(4)
    sizes = [0, 10, 11, 16, 17, *random.integers(0, 100, 20)]
    return [Pairs(*random.integers(0, 99, (2, size), np.int32), random.random(size, np.float32)) for size in sizes]


def as_lists(parts):
    return [column.tolist() for column in Pairs.concat(list(parts))]


def test_a_pile_gives_back_all_entries_in_order_as_often_as_it_is_read(parts):
    piled = Pile(parts)
    assert max(len(part.left) for part in piled) == 16
    assert as_lists(piled) == as_lists(piled) == as_lists(parts)
    assert as_lists(piled.where(lambda some: some.left < 30)) == as_lists(own.take(own.left < 30) for own in parts)


def test_a_pile_can_be_read_after_its_last_name_is_gone(parts):
    reading = iter(Pile(parts))
    gc.collect()
    assert as_lists(reading) == as_lists(parts)


def test_a_pile_stays_in_memory_if_the_disk_is_full(parts, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pile.pickle, "dump", refuse)
    assert as_lists(Pile(parts)) == as_lists(parts)
