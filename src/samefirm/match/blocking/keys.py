"""A record's blocking keys: 64-bit hashes whose low bits tell the key's type."""

from collections import Counter
from collections.abc import Collection, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from samefirm.arrays.kernels import Floats, Hashes, Ints, Ragged, extend_hash, inner, kernel, mix, prefetch, row
from samefirm.columns.field_words import Field, FieldWords, address_of, words_between, words_of
from samefirm.columns.lexicon import Lexicon, Sides, followed_by, followed_by_start


class Key(IntEnum):
    NAME_WORD = 0
    NAME_PAIR = 1
    WHOLE_NAME = 2
    PREFIX_PAIR = 3
    NAME_NUMBER = 4
    NUMBER_STREET = 5
    NUMBER_PAIR = 6
    NAME_PREFIX_ADDRESS_PREFIX = 7
    SOUND_WORD = 8
    SOUND_PAIR = 9
    SOUND_NUMBER = 10
    NAME_ADDRESS = 11
    WHOLE_NAME_PLACE = 12
    ADDRESS_PAIR = 13
    INITIALS = 14
    PHONE = 15
    DOMAIN = 16
    IDENTIFIER = 17  # an email address or a registration number
    MAP_CELL = 18
    LETTERS = 19  # four in a row


class Effort(IntEnum):
    """Which keys a record gets."""

    QUICK = 1
    THOROUGH = 2  # for small lists


THOROUGH_ROWS = 50_000


def effort_for(rows: int) -> Effort:
    return Effort.THOROUGH if rows <= THOROUGH_ROWS else Effort.QUICK


TYPE_MASK = 31
MAX_KEYS = 320  # more than the loops below can give one record
CHUNK = 2**20  # keys that are made, and looked up, at once
NAME_WORDS, ADDRESS_WORDS, NUMBERS, PLACES = 4, 3, 2, 6  # how many of each take part in keys
GENERIC = 0.3  # an address word that weighs less than this, such as `st`, makes no key
LOCAL_DIGITS = 7  # of a phone number, which one list may give without its area code
MOST_GRAMS, MOST_INITIALS = 36, 6  # letters of a name, and words of it, that take part in the thorough keys
CELLS_PER_DEGREE = 500  # about 200 m
_AHEAD = 2  # records


class _Room(NamedTuple):
    """Where keys are written. The last slot counts them, which spares every function from passing the count on."""

    keys: Hashes
    types: int  # a bit for each type that is wanted


def _as_bits(types: Collection[Key]) -> int:
    return sum(1 << key for key in set(types))


_OF_ADDRESS = _as_bits([Key.NUMBER_STREET, Key.NUMBER_PAIR, Key.ADDRESS_PAIR])
_OF_WORDS = _as_bits([Key.NAME_WORD, Key.NAME_PAIR, Key.NAME_NUMBER])
_FUZZY = _as_bits([Key.PREFIX_PAIR, Key.SOUND_PAIR, Key.SOUND_WORD, Key.SOUND_NUMBER, Key.NAME_PREFIX_ADDRESS_PREFIX])


def keys_of(
    words: FieldWords,
    sides: Sides,
    coordinates: Floats,
    rows: Ints,
    effort: Effort = Effort.QUICK,
    types: Collection[Key] | None = None,
) -> Iterator[tuple[Ints, Ragged]]:
    """Yield each chunk of these rows with its keys, by default of all types. The next chunk overwrites them."""
    room = _Room(np.empty(min(CHUNK, len(rows) * MAX_KEYS), np.uint64), -1 if types is None else _as_bits(types))
    picked, offsets = np.empty(2 * NAME_WORDS, np.int32), np.zeros(len(rows) + 1, np.int32)
    while len(rows):
        count = _fill(words, sides.lexicon, sides.text, coordinates, rows, effort.value, picked, offsets, room)
        yield rows[:count], Ragged(offsets[: count + 1], room.keys[: offsets[count]])
        rows = rows[count:]


def shared_keys(
    sides: Sides, coordinates: tuple[Floats, Floats], reference: int, record: int, effort: Effort = Effort.QUICK
) -> Counter[Key]:
    """How many keys of each type the two have in common."""
    _, ours = next(keys_of(sides.references, sides, coordinates[0], np.array([reference], np.int32), effort))
    _, theirs = next(keys_of(sides.records, sides, coordinates[1], np.array([record], np.int32), effort))
    return Counter(Key(int(key) & TYPE_MASK) for key in np.intersect1d(ours.values, theirs.values))


def word_choices(sides: Sides) -> Hashes:
    """Hash for each reference all that the counts decide about its keys."""
    hashes = np.zeros(len(sides.references.starts) - 1, np.uint64)
    _hash_choices(sides.references, sides.lexicon, np.empty(NAME_WORDS, np.int32), hashes)
    return hashes


@kernel
def _hash_choices(words: FieldWords, lexicon: Lexicon, picked: Ints, hashes: Hashes) -> None:
    """The order of the picked words counts only where it leaves one out of some keys."""
    for record in range(len(hashes)):
        _look_ahead(words, lexicon, min(record + _AHEAD, len(hashes) - 1))
        address, total = address_of(words, record), np.uint64(0)
        for word in address:
            total = total * np.uint64(3) + np.uint64(lexicon[word].address_weight > GENERIC)
        if len(address) > ADDRESS_WORDS:
            for word in picked[: min(_rarest(address, lexicon, False, picked), ADDRESS_WORDS)]:
                total += mix(lexicon[word].hash)
        for field in (Field.NAME, Field.ALIAS):
            name, total = words_of(words, record, field), mix(total)
            for at in range(_rarest(name, lexicon, True, picked) if len(name) >= NAME_WORDS else 0):
                total += mix(lexicon[picked[at]].hash + np.uint64(at == NAME_WORDS - 1))
        hashes[record] = total


@kernel
def _fill(
    words: FieldWords,
    lexicon: Lexicon,
    text: Ragged,
    points: Floats,
    rows: Ints,
    effort: int,
    picked: Ints,
    offsets: Ints,
    room: _Room,
) -> int:
    """Make the keys of as many rows as there is room for, and return their number."""
    room.keys[-1] = 0
    for index in range(len(rows)):
        if offsets[index] + MAX_KEYS > len(room.keys):
            return index
        _look_ahead(words, lexicon, rows[min(index + _AHEAD, len(rows) - 1)])
        record = rows[index]
        numbers = words_of(words, record, Field.NUMBER)[:NUMBERS]
        address = picked[: min(_rarest(address_of(words, record), lexicon, False, picked), ADDRESS_WORDS)]
        if room.types & _OF_ADDRESS:
            _address_keys(room, lexicon, numbers, address)
        for field in (Field.NAME, Field.ALIAS):
            name = words_of(words, record, field)
            if len(name):
                rare = picked[NAME_WORDS : NAME_WORDS + _rarest(name, lexicon, True, picked[NAME_WORDS:])]
                _word_keys(room, lexicon, rare, numbers, address)
                if effort == Effort.THOROUGH.value:
                    _thorough_keys(room, lexicon, text, name)
                if room.types & _FUZZY:
                    _fuzzy_keys(room, lexicon, name, numbers, address)
                _whole_name_keys(room, lexicon, words, record, name)
        _contact_keys(room, lexicon, text, words, record)
        if not np.isnan(points[record, 0]):
            # Two grids, half a cell apart, so that a cell's edge seldom parts neighbours in both.
            for shift in (1e6, 2e6 + 0.5):
                north, east = points[record, 0] * CELLS_PER_DEGREE, points[record, 1] * CELLS_PER_DEGREE
                _add(room, Key.MAP_CELL, mix(np.uint64(north + shift)) + np.uint64(east + shift))
        offsets[index + 1] = room.keys[-1]
    return len(rows)


@inner
def _look_ahead(words: FieldWords, lexicon: Lexicon, record: int) -> None:
    for word in words_between(words, record, Field.NAME.value, Field.PLACE.value):
        prefetch(lexicon, word)


@inner
def _add(room: _Room, kind: Key, value: np.uint64) -> None:
    code, keys = np.uint64(kind.value), room.keys
    if room.types >> kind.value & 1:
        keys[keys[-1]] = mix(value + (code << np.uint64(58))) & ~np.uint64(TYPE_MASK) | code
        keys[-1] += np.uint64(1)


@inner
def _rarest(words: Ints, lexicon: Lexicon, in_name: bool, picked: Ints) -> int:
    """Pick the four rarest words that some reference has, rarest first, and return how many there are."""
    first, second, third, fourth, count = 0, 0, 0, 0, 0
    for at in range(len(words)):
        word = lexicon[words[at]]
        weight, holders = (word.name_weight, word.in_names) if in_name else (word.address_weight, word.in_others)
        is_usable = (holders > 0) & (weight > (0.0 if in_name else GENERIC))
        # Ranks sort as weights do, and then by position, so that picking takes no branch.
        rank, count = is_usable * (np.int64(np.float32(weight).view(np.int32)) << 8 | 255 - at), count + is_usable
        first, rank = max(first, rank), min(first, rank)
        second, rank = max(second, rank), min(second, rank)
        third, fourth = max(third, rank), max(fourth, min(third, rank))
    for at, rank in enumerate((first, second, third, fourth)):
        picked[at] = words[(255 - rank % 256) * (rank > 0)] if count else 0
    return min(count, NAME_WORDS)


@inner
def _address_keys(room: _Room, lexicon: Lexicon, numbers: Ints, address: Ints) -> None:
    for at in range(len(address)):
        word = mix(lexicon[address[at]].hash)
        for number in numbers:
            _add(room, Key.NUMBER_STREET, word + lexicon[number].hash)
        for other in address[:at]:
            _add(room, Key.ADDRESS_PAIR, word + mix(lexicon[other].hash))
    if len(numbers) > 1:
        _add(room, Key.NUMBER_PAIR, mix(lexicon[numbers[0]].hash) + lexicon[numbers[1]].hash)


@inner
def _word_keys(room: _Room, lexicon: Lexicon, name: Ints, numbers: Ints, address: Ints) -> None:
    for at in range(len(name)):
        word = mix(lexicon[name[at]].hash)
        if room.types & _OF_WORDS:
            _add(room, Key.NAME_WORD, word)
            for other in name[:at]:
                _add(room, Key.NAME_PAIR, word + mix(lexicon[other].hash))
            for number in numbers[: NUMBERS * (at < NAME_WORDS - 1)]:
                _add(room, Key.NAME_NUMBER, word + lexicon[number].hash)
        if at < NAME_WORDS - 1:
            for other in address:
                _add(room, Key.NAME_ADDRESS, word + lexicon[other].hash)


@inner
def _fuzzy_keys(room: _Room, lexicon: Lexicon, name: Ints, numbers: Ints, address: Ints) -> None:
    """Keys that survive a misspelling, from the name's first words."""
    for at in range(min(len(name), NAME_WORDS - 1)):
        word = lexicon[name[at]]
        for other in name[:at]:
            _add(room, Key.PREFIX_PAIR, mix(np.uint64(word.prefix)) + mix(np.uint64(lexicon[other].prefix)))
            if word.sound and lexicon[other].sound:
                _add(room, Key.SOUND_PAIR, mix(word.sound) + mix(lexicon[other].sound))
        if word.sound:
            _add(room, Key.SOUND_WORD, word.sound)
            if len(numbers):
                _add(room, Key.SOUND_NUMBER, mix(word.sound) + lexicon[numbers[0]].hash)
    start = np.uint64(lexicon[name[0]].prefix) << np.uint64(32)
    for other in address:
        _add(room, Key.NAME_PREFIX_ADDRESS_PREFIX, start + np.uint64(lexicon[other].prefix))


@inner
def _whole_name_keys(room: _Room, lexicon: Lexicon, words: FieldWords, record: int, name: Ints) -> None:
    glued, any_order, initials = np.uint64(0), np.uint64(0), np.uint64(0)
    for word in name:
        glued, initials = followed_by(glued, lexicon[word]), followed_by_start(initials, lexicon[word], 1)
        any_order += mix(lexicon[word].hash)
    _add(room, Key.WHOLE_NAME, glued)
    if len(name) > 2:
        _add(room, Key.WHOLE_NAME, any_order)
        _add(room, Key.INITIALS, initials)
    elif lexicon[name[0]].length <= 5:
        _add(room, Key.INITIALS, lexicon[name[0]].hash)
    _place_keys(room, lexicon, words, record, glued)
    if len(name) > 2:  # Names are added to and cut short at their end.
        start = followed_by(lexicon[name[0]].hash, lexicon[name[1]])
        _place_keys(room, lexicon, words, record, start)
        _add(room, Key.NAME_WORD, mix(start))  # Tarn Wick Stores meets Tarnwick.


@inner
def _thorough_keys(room: _Room, lexicon: Lexicon, text: Ragged, name: Ints) -> None:
    """Keys for names that share no whole word: cut, run together, much misspelt, or partly initials."""
    gram, letters = 0, 0
    for word in name:
        for letter in row(text, word):
            gram, letters = (gram << 8 | letter) & 0xFFFFFFFF, letters + 1
            if 2 < letters <= MOST_GRAMS:
                _add(room, Key.LETTERS, np.uint64(gram))
    if len(name) == 1 and 3 < letters <= MOST_INITIALS + 1:  # An acronym may end in its legal form's initial.
        _add(room, Key.INITIALS, extend_hash(np.uint64(0), row(text, name[0])[:-1]))
    words = name[:MOST_INITIALS]
    for first in range(len(words)):
        if 2 <= lexicon[words[first]].length <= MOST_INITIALS:
            _add(room, Key.INITIALS, lexicon[words[first]].hash)
        initials = np.uint64(0)
        for last in range(first, len(words)):
            initials = extend_hash(initials, row(text, words[last])[:1])
            if last - first >= 2 or len(name) == 2 * (last - first):
                _add(room, Key.INITIALS, initials)


@inner
def _place_keys(room: _Room, lexicon: Lexicon, words: FieldWords, record: int, name: np.uint64) -> None:
    for word in address_of(words, record)[-PLACES:]:
        if lexicon[word].address_weight > GENERIC:
            _add(room, Key.WHOLE_NAME_PLACE, mix(name) + lexicon[word].hash)
    for field in (Field.NUMBER, Field.POSTCODE):
        for word in words_of(words, record, field)[:1]:
            _add(room, Key.WHOLE_NAME_PLACE, mix(name) + lexicon[word].hash)


@inner
def _contact_keys(room: _Room, lexicon: Lexicon, text: Ragged, words: FieldWords, record: int) -> None:
    for word in words_of(words, record, Field.PHONE)[:3]:
        _add(room, Key.PHONE, extend_hash(np.uint64(0), row(text, word)[-LOCAL_DIGITS:]))
    for word in words_of(words, record, Field.DOMAIN)[:3]:
        _add(room, Key.DOMAIN, lexicon[word].hash)
    for field in (Field.EMAIL, Field.REGISTRATION):
        for word in words_of(words, record, field)[:3]:
            _add(room, Key.IDENTIFIER, lexicon[word].hash)
