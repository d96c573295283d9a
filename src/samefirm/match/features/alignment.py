"""Pairs off the words of two lists: equal, glued together, or misspelt. Sets of words are bit masks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Ints, count_bits, inner, position, row
from samefirm.arrays.letters import LONGEST, common_letters, common_start
from samefirm.columns.lexicon import Sides

NEAR = 0.6  # the least likeness of two spellings of one word
MOSTLY = 0.7


class Alignment(NamedTuple):
    left_equal: int
    right_equal: int
    left_near: int
    right_near: int
    likeness: float  # of the least alike near pair, whose words follow; 1 and -1 if there is none
    left_word: int
    right_word: int


class Weight(NamedTuple):
    total: float
    rarest: float


@inner
def all_of(words: Ints) -> int:
    return (1 << len(words)) - 1


@inner
def found_in(words: Ints, others: Ints) -> int:
    mask = 0
    for at in range(len(words)):
        mask |= (position(others, words[at]) >= 0) << at
    return mask


@inner
def found_in_each_other(left: Ints, right: Ints) -> tuple[int, int]:
    left_found, right_found = 0, 0
    for at in range(len(left)):
        equal = 0
        for other in range(len(right)):
            equal |= (left[at] == right[other]) << other
        left_found, right_found = left_found | (equal != 0) << at, right_found | equal
    return left_found, right_found


@inner
def weigh(words: Ints, mask: int, weights: NDArray[np.float32]) -> Weight:
    total, rarest = 0.0, 0.0
    for at in range(len(words)):
        weight = weights[np.uint32(words[at])] * np.float32(mask >> at & 1)  # A branch would often be guessed wrongly.
        total, rarest = total + weight, max(rarest, weight)
    return Weight(total, rarest)


@inner
def align(sides: Sides, left: Ints, right: Ints, are_names: bool) -> Alignment:
    left_equal, right_equal = found_in_each_other(left, right)
    left_near, right_near, least, left_word, right_word = 0, 0, 1.0, -1, -1
    if left_equal != all_of(left) and right_equal != all_of(right):
        glued, used, least = _unglue(sides, left, right, left_equal, right_equal)
        left_equal, right_equal = left_equal | glued, right_equal | used
        glued, used, share = _unglue(sides, right, left, right_equal, left_equal)
        left_equal, right_equal, least = left_equal | used, right_equal | glued, min(least, share)
        for at in range(len(left)):
            if left_equal >> at & 1:
                continue
            best, partner = NEAR - 1e-6, -1
            for other in range(len(right)):
                if not (right_equal | right_near) >> other & 1:
                    alike = likeness(sides, left[at], right[other], are_names)
                    if alike > best:
                        best, partner = alike, other
            if best == 1:
                left_equal, right_equal = left_equal | 1 << at, right_equal | 1 << partner
            elif partner >= 0:
                left_near, right_near = left_near | 1 << at, right_near | 1 << partner
                if best < least:
                    least, left_word, right_word = best, left[at], right[partner]
    return Alignment(left_equal, right_equal, left_near, right_near, least, left_word, right_word)


@inner
def _unglue(sides: Sides, wholes: Ints, pieces: Ints, wholes_done: int, pieces_done: int) -> tuple[int, int, float]:
    """Find the words that are mostly made of several words of the other list, in any order.

    Returns them, their pieces, and the least share of a word that its pieces cover.
    """
    glued, used, least = 0, 0, 1.0
    for at in range(len(wholes)):
        word, letters = sides.lexicon[wholes[at]], row(sides.text, wholes[at])[:LONGEST]
        if wholes_done >> at & 1 or word.length < 3:
            continue
        covered, found, cursor = 0, 0, 0
        for other in range(len(pieces)):
            if (pieces_done | used) >> other & 1 == 0 and sides.lexicon[pieces[other]].letters & ~word.letters == 0:
                piece = row(sides.text, pieces[other])
                span = (1 << min(len(piece), LONGEST)) - 1
                # A letter or two would be found anywhere, so they must follow the piece before them.
                first, last = (0, len(letters) - len(piece)) if len(piece) > 2 else (cursor, cursor)
                for start in range(first, last + 1):
                    if covered >> start & span == 0 and common_start(piece, letters[start:]) == len(piece):
                        covered, found, cursor = covered | span << start, found | 1 << other, start + len(piece)
                        break
        share = count_bits(covered) / len(letters)
        if count_bits(found) > 1 and share >= MOSTLY:
            glued, used, least = glued | 1 << at, used | found, min(least, share)
    return glued, used, least


@inner
def likeness(sides: Sides, left: int, right: int, are_names: bool) -> float:
    """From 0 to 1, for two unequal words. Numbers and Han characters are never misspellings of each other."""
    a, b = sides.lexicon[left], sides.lexicon[right]
    if a.plain == b.plain:
        return 1.0
    shorter = min(a.length, b.length)
    if a.number >= 0 or b.number >= 0 or shorter < 3 or count_bits(np.int64(a.letters & b.letters)) < 2:
        return 0.0
    # East is no slip for West, nor ABC for ABD.
    if (a.trade != b.trade and a.trade * b.trade > 0) or (a.length == b.length == 3 and a.letters != b.letters):
        return 0.0
    ours, theirs = row(sides.text, left), row(sides.text, right)
    if ours[0] > 127 or (ours[0] <= 57 and theirs[0] <= 57):
        return 0.0
    if ours[-1] != theirs[-1] and max(ours[-1], theirs[-1]) <= 57:  # HoldCo2 is no slip for HoldCo5.
        return 0.0
    common = common_letters(ours, theirs)
    ratio = 2 * common / (a.length + b.length)
    is_short_form = common == shorter and ours[0] == theirs[0] and shorter < 8
    sounds_alike = a.sound != 0 and a.sound == b.sound and ratio >= 0.4 and common > 2  # but not John and Jane
    # A word of an address may have its sound from another record's name, and no other record may bear on a pair.
    if is_short_form or (sounds_alike and (are_names or min(a.in_names, b.in_names) > 0)):
        return max(ratio, NEAR)
    return ratio
