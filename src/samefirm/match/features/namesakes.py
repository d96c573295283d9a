"""How many references share a name or an address."""

from copy import copy

import numpy as np
from numpy.typing import NDArray

from samefirm.arrays.kernels import Floats, Hashes, Ints, kernel, mix, take_records
from samefirm.arrays.order import as_they_come, numbered
from samefirm.arrays.pairs import Pairs
from samefirm.columns.field_words import Field, FieldWords, words_between
from samefirm.columns.lexicon import Lexicon, References, Sides
from samefirm.columns.phrases import find_sorted

FEATURES = ("references_with_name", "references_with_record_name", "references_with_address")
_NAME, _ADDRESS = (Field.NAME.value, Field.NAME.value), (Field.NUMBER.value, Field.STREET.value)  # first and last field
# One read of memory gives these. The name is the low bits of its signature.
_ROW = np.dtype([("name", np.uint32), ("of_name", np.uint16), ("of_address", np.uint16)])
_MOST = 2**16 - 1
USUAL_CROWDING, FEW_REFERENCES = 0.3, 300  # what a list is taken to be like, and with what weight


class Namesakes:
    """How many other counted references have the same name, in any order, or the same address."""

    def __init__(self, references: References) -> None:
        rows, counted = np.arange(len(references), dtype=np.int32), references.counted
        self.list_size = len(counted)
        self._rows, words, lexicon = np.zeros(len(rows), _ROW), references.records.words, references.lexicon
        signatures, addresses = (_signatures(words, lexicon, rows, fields) for fields in (_NAME, _ADDRESS))
        (first, names), (_, places) = numbered(signatures), as_they_come(addresses)
        self._names, self._name_counts = signatures[first], _holders(names[counted], len(first))
        holders = _holders(places[counted], len(places))
        of_address = (holders[places] - 1) * (addresses != 0)
        self._rows["name"], self._rows["of_name"] = signatures.astype(np.uint32), self._name_counts[names] - 1
        self._rows["of_address"] = of_address
        # About the share of references that have their address in common with another.
        shared, placed = np.count_nonzero(of_address[counted]), np.count_nonzero(addresses[counted])
        self.crowding = round((shared + USUAL_CROWDING * FEW_REFERENCES) / (placed + FEW_REFERENCES), 2)

    def take(self, rows: Ints) -> "Namesakes":
        """Return the same counts for some of the references."""
        taken = copy(self)
        taken._rows = take_records(self._rows, rows)
        return taken

    def compare(self, sides: Sides, pairs: Pairs) -> dict[str, Floats]:
        """Count the other references that have the reference's name, exactly the record's name, and its address."""
        ours = take_records(self._rows, pairs.left)
        signatures = _signatures(sides.records, sides.lexicon, pairs.right, _NAME)
        of_name, of_address = (ours[count].astype(np.float32) for count in ("of_name", "of_address"))
        of_record_name, differ = of_name.copy(), np.flatnonzero(signatures.astype(np.uint32) != ours["name"])
        found = find_sorted(self._names, signatures[differ])
        of_record_name[differ] = self._name_counts[found] * (found >= 0)
        return dict(zip(FEATURES, (of_name, of_record_name, of_address), strict=True))


def _holders(numbers: Ints, count: int) -> NDArray[np.uint16]:
    return np.bincount(numbers, minlength=count).clip(1, _MOST).astype(np.uint16)


def _signatures(words: FieldWords, lexicon: Lexicon, records: Ints, fields: tuple[int, int]) -> Hashes:
    signatures = np.zeros(len(records), np.uint64)
    _sign(words, lexicon, records, *fields, signatures)
    return signatures


@kernel
def _sign(words: FieldWords, lexicon: Lexicon, records: Ints, first: int, last: int, signatures: Hashes) -> None:
    for at in range(len(records)):
        for word in words_between(words, records[at], first, last):
            signatures[at] += mix(lexicon[word].hash)
