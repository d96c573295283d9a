"""Towns, streets and doors. Streets fill up unevenly, so unrelated businesses share them as they do in life."""

from dataclasses import dataclass, field
from typing import NamedTuple

from samefirm.synthetic.vocabulary import Dice, Locale


@dataclass(slots=True, eq=False)
class Town:
    locale: Locale
    name: str
    region: str
    region_code: str
    postcode: str  # A template, such as 454##.
    area_code: str
    metro: str
    lat: float
    lon: float
    districts: list[tuple[str, str]] = field(default_factory=list)  # (name, postcode)
    streets: list["Street"] = field(default_factory=list)


class Street(NamedTuple):
    town: Town
    name: str
    district: str
    postcode: str
    first_number: int
    length: int
    lat: float
    lon: float


class Door(NamedTuple):
    street: Street
    number: int
    unit: str = ""
    building: str = ""


def make_towns(dice: Dice, locale: Locale, count: int) -> list[Town]:
    """The locale's real cities, then invented towns around them."""
    cities = [entry.split("/") for entry in locale["cities"]]
    dice.shuffle(cities)
    centre_lat, centre_lon = map(float, locale["centre"])
    towns = []
    for rank in range(count):
        metro, region, code, postcode, area = cities[rank % len(cities)]
        name = metro
        if rank >= len(cities):
            name = dice.say(locale, "town")
            postcode = postcode if not postcode[2:3].isdigit() else postcode[:2] + dice.digits(1) + postcode[3:]
        lat, lon = centre_lat + dice.uniform(-3, 3), centre_lon + dice.uniform(-3, 3)
        towns.append(Town(locale, name, region, code, postcode, area, metro, lat, lon))
    return towns


def door_in(dice: Dice, town: Town) -> Door:
    if dice.random() * (len(town.streets) + 12) ** 0.5 < 3.5:
        town.streets.append(_new_street(dice, town))
        return door_on(dice, town.streets[-1])
    return door_on(dice, dice.favour(town.streets))


def door_on(dice: Dice, street: Street) -> Door:
    locale = street.town.locale
    unit = dice.say(locale, "unit") if dice.random() < 0.2 else ""
    building = dice.say(locale, "building") if dice.random() < float(locale["building_share"][0]) else ""
    return Door(street, street.first_number + dice.below(street.length), unit, building)


def door_near(dice: Dice, door: Door) -> Door:
    """Another door on the same street: most often close by, sometimes far along it."""
    step = 1 + int(dice.random() ** 3 * min(door.street.length, 300))
    number = door.number - step if door.number > step and dice.random() < 0.5 else door.number + step
    return door_on(dice, door.street)._replace(number=number)


def _new_street(dice: Dice, town: Town) -> Street:
    locale = town.locale
    if dice.random() * len(town.districts) < 1.5:
        town.districts.append((dice.say(locale, "district"), dice.fill(locale, town.postcode)))
    district, postcode = dice.pick(town.districts)
    longest = int(locale.one("highest_number"))
    first = 1 + (dice.below(longest) if longest > 1000 and dice.random() < 0.6 else 0)
    length = 15 + int(dice.random() ** 2 * min(longest, 2000))
    lat, lon = town.lat + dice.uniform(-0.05, 0.05), town.lon + dice.uniform(-0.05, 0.05)
    return Street(town, dice.say(locale, "street"), district, postcode, first, length, lat, lon)
