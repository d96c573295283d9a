"""Where rows are."""

from collections.abc import Iterator

import numpy as np

from samefirm.arrays.kernels import Flags, Hashes, Ints, Tags
from samefirm.arrays.keys import Keys
from samefirm.columns import Field
from samefirm.judge.fields import Fields

_REGION_DEGREES = 2.5  # from the middle to the edge of a region the size of Ohio


class Places:
    """Each field is a tag for each row, 0 where the row has no such field."""

    def __init__(self, fields: Fields) -> None:
        self.street = fields.rarest_of_street()  # so that W Erie is Erie St
        self.number = fields.whole(Field.NUMBER)
        self.city = fields.whole(Field.PLACE)
        self.postcode = fields.whole(Field.POSTCODE)
        self.region = fields.whole(Field.REGION)
        self.country = fields.whole(Field.COUNTRY)
        self.points = fields.records.coordinates
        self.local: Flags = ((self.street | self.city | self.postcode) != 0) | ~np.isnan(self.points[:, 0])
        self.located: Flags = self.local | (self.region != 0)

    def in_areas(self, names: Keys) -> Iterator[Keys]:
        """Each name within its region, and within whatever stands for one where a list has no regions."""
        return (names.paired_with(area) for area in (self.region, self.city, self.postcode))


def in_one_area(ours: Places, theirs: Places, left: Ints, right: Ints) -> Flags:
    """A city, a postcode or nearby coordinates can stand for the region."""
    near = (np.abs(ours.points[left] - theirs.points[right]) < _REGION_DEGREES).all(axis=1)
    for area in ("region", "city", "postcode"):
        near |= agree(getattr(ours, area)[left], getattr(theirs, area)[right])
    for area in ("region", "country"):
        near &= ~differ(getattr(ours, area)[left], getattr(theirs, area)[right])
    return near


def agree(ours: Hashes | Tags, theirs: Hashes | Tags) -> Flags:
    return (ours != 0) & (ours == theirs)


def differ(ours: Hashes | Tags, theirs: Hashes | Tags) -> Flags:
    return (ours != 0) & (theirs != 0) & (ours != theirs)
