"""Makes pairs of lists in which one site is written in two ways, mostly labelled by an official number.

usage: python scripts/convert_sites.py SOURCES SETS [--only SET ...]

The folders are those of convert_sets.py, and NOTICE.md credits the sources.
"""

import csv
import json
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from itertools import combinations
from pathlib import Path
from typing import Any

from set_sources import POSTAL, SEED, Row, Sources, convert_all, labelled, plain, write, write_lists

Site = dict[str, str]  # a row's cells by their roles

BRITISH = "name address city postcode"
WITHHELD = 0.2
UNCHANGED_KEPT = 0.15  # Rows that did not change teach little, and would swamp the others.
SHOP_LABELS, OTHER_SHOPS = Path(__file__).with_name("shop_labels.txt"), 6000
NEAR_NUMBERS = 20  # One large building may be numbered by either of its ends.
FILLER = re.compile(r"\b(the|inc|llc|ltd|limited|co|corp|corporation|company|srl|snc|sas|spa)\b| ")


def _alike(one: str, other: str) -> bool:
    """Tell whether most of the shorter text is found in the longer one."""
    one, other = plain(one), plain(other)
    runs = SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks()
    return sum(run.size for run in runs if run.size > 2) > 0.7 * min(len(one), len(other))


def _one_door(one: Site, other: Site) -> bool:
    """Tell whether the streets are alike and the house numbers, where both have some, are near."""
    own, others = ([int(digits) for digits in re.findall(r"\d+", site["address"])] for site in (one, other))
    gap = min((abs(number - another) for number in own for another in others), default=0)
    return gap <= NEAR_NUMBERS and _alike(one["address"], other["address"])


def _one_name(one: Site, other: Site) -> bool:
    """Tell whether one name holds the other, but for spaces and legal forms."""
    short, long = sorted((FILLER.sub("", plain(site["name"])) for site in (one, other)), key=len)
    return short in long


def _doubtful(old: dict[str, Site], new: dict[str, Site]) -> set[str]:
    """Return the numbers that cannot be trusted to stand for one business at one place.

    A number may follow its holder to another street. A site may hold two numbers, or get a new one with a new owner.
    """
    doubtful = {number for number in old.keys() & new if not _one_door(old[number], new[number])}
    districts = defaultdict(list)
    for number, site in (*old.items(), *new.items()):
        # A site's postcode may differ between its numbers, so its town and house number also bring them together.
        for place in (site["postcode"] or site["city"], site["city"] + re.sub(r"\D", "", site["address"])):
            districts[plain(place)].append((number, site))
    for neighbours in districts.values():
        for (first, one), (second, other) in combinations(neighbours, 2):
            succeeded = first not in new and second not in old
            if first != second and (succeeded or _one_name(one, other)) and _one_door(one, other):
                doubtful |= {first, second}
    return doubtful


def _sites(header: str, rows: Iterable[Row]) -> dict[str, Site]:
    return {number: dict(zip(header.split(), map(str.strip, cells), strict=True)) for number, cells in rows}


def _changed(old: dict[str, Site], new: dict[str, Site]) -> set[str]:
    return {
        number
        for number in old.keys() & new
        if any(plain(old[number][role]) != plain(new[number][role]) for role in ("name", "address"))
    }


def _write_editions(out: Path, header: str, earlier: Iterable[Row], later: Iterable[Row]) -> None:
    """Write a list's earlier edition as the references, and mostly the changed rows of its later one as the records."""
    old, new = _sites(header, earlier), _sites(header, later)
    doubtful, changed, dice = _doubtful(old, new), _changed(old, new), random.Random(SEED)
    left = [(number, [*site.values()]) for number, site in old.items() if number not in doubtful]
    right = [
        (number, [*site.values()])
        for number, site in new.items()
        if number not in doubtful and (number in changed or dice.random() < UNCHANGED_KEPT)
    ]
    write_lists(out, header, left, right, withheld=WITHHELD)


def _joined(lines: Sequence[str]) -> str:
    return ", ".join(line.strip() for line in lines if line.strip())


def _with_zeros(rows: Iterable[Row]) -> list[Row]:
    """Restore the leading zeros that a spreadsheet took from numbers and US postcodes, which keep five digits."""
    return [(number.zfill(6), [*cells[:-1], cells[-1].split("-")[0].strip().zfill(5)]) for number, cells in rows]


def us_hospital_sites(sources: Sources, out: Path) -> None:
    """Medicare's hospitals in about 2012 and 2026, labelled by their certification number."""
    pin = "aakhedr/programming_in_r_week4", "1f62458a682de66f86981f9c458df3e6eb71c252"
    table = sources.table(*pin, "hospital-data.csv")
    earlier = labelled(table, "Provider Number", "Hospital Name", "Address 1", "City", "State", "ZIP Code")
    pin = "AliceDataLab/Hospital-Readmissions-Reduction-Program-dashboard", "8e6df4b5b035ea5b2b04eaf2112acc74ba1d5117"
    table = sources.table(*pin, "Hospital_General_Information.csv")
    later = labelled(table, "Facility ID", "Facility Name", "Address", "City/Town", "State", "ZIP Code")
    _write_editions(out, POSTAL, _with_zeros(earlier), _with_zeros(later))


def us_meat_sites(sources: Sources, out: Path) -> None:
    """Inspected meat, poultry and egg plants in 2017 and 2026, labelled by the first of their establishment numbers."""
    pin = "anthonydb/practical-sql", "5ba4cf652522f8013870abe0859dcaf562fbe079"
    table = sources.table(*pin, "Chapter_09/MPI_Directory_by_Establishment_Name.csv")
    old = labelled(table, "est_number", "company", "street", "city", "st", "zip")
    pin = "cjkootch/procur_dashboard", "d7b090777b752645f1dc776f882b6812577cd050"
    table = sources.table(*pin, "MPI_Directory_by_Establishment_Number.csv")
    new = labelled(table, "establishment_number", "establishment_name", "street", "city", "state", "zip")
    earlier, later = ([(numbers.split("+")[0].strip(), cells) for numbers, cells in rows] for rows in (old, new))
    _write_editions(out, POSTAL, _with_zeros(earlier), _with_zeros(later))


def us_library_sites(sources: Sources, out: Path) -> None:
    """The head offices of public libraries in 2009 and 2018, labelled by their federal survey key."""
    old = "anthonydb/practical-sql", "5ba4cf652522f8013870abe0859dcaf562fbe079", "Chapter_08/pls_fy2009_pupld09a.csv"
    new = "anthonydb/practical-sql-2", "d61b9a3d93bd0d9c390f7d77d0d1ce23a62e7890", "Chapter_09/pls_fy2018_libraries.csv"
    columns = "FSCSKEY", "LIBNAME", "ADDRESS", "CITY", "STABR", "ZIP"
    _write_editions(out, POSTAL, *(_with_zeros(labelled(sources.table(*pin), *columns)) for pin in (old, new)))


def it_fuel_sites(sources: Sources, out: Path) -> None:
    """Italy's filling stations in 2018 and 2025, labelled by their number.

    The provinces from A to P are kept. A station whose name is only a code is left out.
    """
    editions = []
    for pin in (
        ("cascafico/OSM-ItalyFuelStations", "ca7b7ddbc91dfaccff0b27f7d7ca69bfafbc76f5"),
        ("BlancoStudioDev/Fuel-Price-Italia", "984c3b45706d2b295caede312afef3b750332a9a"),
    ):
        lines = sources.lines(*pin, "anagrafica_impianti_attivi.csv").readlines()[2:]
        # The file quotes nothing, so a semicolon in a cell gives its row too many.
        stations = [row for row in csv.reader(lines, delimiter=";", quoting=csv.QUOTE_NONE) if len(row) == 10]
        editions.append(
            [
                (number, [name, address[1], town, province, address[2]])
                for number, _, _, _, name, street, town, province, _, _ in stations
                if (address := re.fullmatch(r"(.*?)\s*(\d{5}|)[\s-]*", street))
                and "A" <= province < "R"
                and re.search("[a-z]{3}", plain(name))
            ]
        )
    _write_editions(out, POSTAL, *editions)


def uk_surgery_sites(sources: Sources, out: Path) -> None:
    """The open general practices (setting 4) of England and Wales in 2018 and 2026, labelled by their NHS code."""
    old = "paladium/GPServices", "79613ac02da912a578d05dfde2f0cfc1d444a649", "epraccur.csv"
    new = "benstanbury/antibiotic-prescribing-analysis", "c01d121fa88b267130fa8faf44a42c55130fff95"
    earlier = [
        (code, [name, _joined(lines), town, postcode])
        for code, name, *lines, town, _, _, postcode, status, _, _, setting in csv.reader(sources.lines(*old))
        if (status, setting) == ("A", "4")
    ]
    later = [
        (row[0], [row[1], _joined(row[4:7]), row[7], row[9]])
        for row in csv.reader(sources.lines(*new, "data/raw/epraccur.csv"))
        if row[12] in ("A", "ACTIVE") and (row[25] == "4" or "RO76" in row[25])
    ]
    _write_editions(out, BRITISH, earlier, later)


def _food_businesses(businesses: Iterable[dict[str, Any]]) -> list[Row]:
    """Leave out those without an address, which is withheld where it is a home. The borough stands for the city."""
    return [
        (str(business["FHRSID"]), [business["BusinessName"], address, business["LocalAuthorityName"], postcode])
        for business in businesses
        if (address := _joined([business.get(f"AddressLine{line}", "") for line in (1, 2, 3, 4)]))
        and (postcode := business.get("PostCode", "").strip())
    ]


def _food_businesses_in_2022(sources: Sources) -> list[Row]:
    pin = "hskingr/London-Food-Hygiene-Ratings-Map", "ace8a503c4b28bd123247010ad5c5434f720158f"
    paths = (f"data/authorityData/{authority}.json" for authority in range(88, 120))  # Every borough but Westminster.
    return [row for path in paths for row in _food_businesses(json.load(sources.lines(*pin, path))["establishments"])]


def uk_food_sites(sources: Sources, out: Path) -> None:
    """London's restaurants, shops and canteens in 2020 and 2022, labelled by their hygiene rating's number.

    Only the postcodes in which some business changed are kept, each with all its businesses.
    """
    earlier, later = list[Row](), _food_businesses_in_2022(sources)
    pin = "Code-Institute-Submissions/tgc07-project02", "1acb7b32703368ac9f2a3cbf86aa785d1ab90596"
    for path in sources.git(pin[0], "ls-tree", "--name-only", pin[1], "data/").decode().split():
        borough = json.load(sources.lines(*pin, path))["FHRSEstablishment"]["EstablishmentCollection"]
        earlier += _food_businesses(borough["EstablishmentDetail"])
    old, new = _sites(BRITISH, earlier), _sites(BRITISH, later)
    postcodes = {edition[number]["postcode"] for number in _changed(old, new) for edition in (old, new)}
    _write_editions(out, BRITISH, *([row for row in rows if row[1][-1] in postcodes] for rows in (earlier, later)))


def uk_shop_sites(sources: Sources, out: Path) -> None:
    """Model-labelled pairs of London's food businesses in 2022. Other references show which are chains."""
    lines = [line for line in SHOP_LABELS.read_text().splitlines() if not line.startswith("#")]
    pairs = [(left, right, int(sign == "=")) for left, sign, right in re.findall(r"(\d+)([=|])(\d+)", " ".join(lines))]
    every, records = dict(_food_businesses_in_2022(sources)), {right for _, right, _ in pairs}
    references = {left for left, _, _ in pairs} | {*random.Random(SEED).sample(sorted(every), OTHER_SHOPS)} - records
    for file, numbers in (("left.csv", references), ("right.csv", records)):
        write(out / file, f"id {BRITISH}", [(number, *every[number]) for number in sorted(numbers)])
    write(out / "pairs.csv", "left_id right_id label", pairs)


CONVERTERS = (
    *(it_fuel_sites, uk_food_sites, uk_shop_sites, uk_surgery_sites),
    *(us_hospital_sites, us_library_sites, us_meat_sites),
)

if __name__ == "__main__":
    convert_all(CONVERTERS, __doc__)
