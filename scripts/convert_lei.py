"""Makes clean registers, a list of head offices and lists of corporate families out of GLEIF's records.

usage: python scripts/convert_lei.py SOURCES SETS

The arguments are those of scripts/convert_sets.py. The source has streets and postcodes, but no towns.
"""

import argparse
import ast
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from set_sources import SEED, Row, Sources, folded, plain, write_list, write_lists

REPOSITORY, COMMIT = "ShinYingChua/GLEIF-Data-Extraction", "ea6b58fddab28d6a28ea711782a148010ceffebd"
HEADER = "name address postcode country"
FIRMS = (
    "US",
    "GB",
    "DE",
    "IN",
    "SE",
    "DK",
    "CA",
    "CN",
    "NO",
    "AT",
    "PL",
    "CZ",
    "LU",
    "BE",
    "CH",
    "AU",
    "ES",
    "FR",
    "NL",
)
FUNDS = ("US", "LU", "KY", "IE", "DE")
FAMILIES = ("US", "DE AT CH", "IN", "SE DK NO", "PL CZ HU", "FR BE NL IT ES PT MX", "CA AU SG IE ZA")
RUN, LONGEST_RUN, FAMILY_ROWS, LARGEST_FAMILY = 2000, 10, 5000, 40


class Entity(NamedTuple):
    lei: str
    parent: str
    category: str
    number: tuple[str, str]  # its register, and its number there
    name: str
    lines: str
    postcode: str
    country: str
    head_office: list[str]  # its lines, postcode and country

    def at_head_office(self) -> "Entity":
        return self._replace(lines=self.head_office[0], postcode=self.head_office[1], country=self.head_office[2])

    def row(self, label: str) -> Row:
        return label, [self.name, ", ".join(ast.literal_eval(self.lines)), self.postcode, self.country]


def entities(sources: Sources) -> Iterator[Entity]:
    """Read the active entities. The column `Legal City` holds the country."""
    for path in sources.git(REPOSITORY, "ls-tree", "-r", "--name-only", COMMIT).decode().splitlines():
        for row in sources.table(REPOSITORY, COMMIT, path) if path.endswith(".csv") else ():
            row = {header: "" if cell == "N/A" else cell for header, cell in row.items()}
            if row["Entity Status"] == "ACTIVE":
                number = row["Registration ID"], row["Registered As"] or row["LEI"]
                place = row["Legal Address"] or "[]", row["Legal Postal Code"], row["Legal City"]
                office = [row["HQ Address"] or "[]", row["HQ Postal Code"], row["HQ City"]]
                yield Entity(row["LEI"], row["Parent LEI"], row["Category"], number, row["Legal Name"], *place, office)


def register(found: Sequence[Entity]) -> list[Row]:
    """Take a run of the alphabet and a run of postcodes, so that sisters and neighbours stay together."""
    # An entity may have been given two identifiers.
    found = list({(folded(entity.name), entity.postcode): entity for entity in found}.values())
    found = list({entity.number: entity for entity in found}.values())
    chosen: dict[str, Entity] = {}
    for key in (lambda entity: folded(entity.name), lambda entity: (entity.postcode, folded(entity.name))):
        first = random.Random(SEED).randrange(max(len(found) - RUN, 1))
        chosen |= {entity.lei: entity for entity in sorted(found, key=key)[first : first + RUN]}
    return [entity.row(lei) for lei, entity in chosen.items()]


def lookalikes(found: Iterable[Entity]) -> list[Row]:
    """Take names that start alike and whose head offices have one postcode: an umbrella's funds, or a firm's arms."""
    alike = defaultdict[tuple[str, ...], dict[str, Entity]](dict)
    for entity in sorted({entity.number: entity for entity in found}.values()):
        if (head := entity.at_head_office()).postcode and len(words := plain(entity.name).split()) > 1:
            for shared in [words[:4], [words[0], *words[-3:]]] if len(words) > 3 else [words[:1]]:
                alike[head.postcode, *shared]["".join(words)] = head
    runs = [[*names.values()][:LONGEST_RUN] for _, names in sorted(alike.items()) if len(names) > 1]
    chosen = {entity.lei: entity for run in random.Random(SEED).sample(runs, 2 * RUN) for entity in run}
    return [entity.row(lei) for lei, entity in chosen.items()]


def families(every: dict[str, Entity], countries: list[str]) -> list[Row]:
    """Label firms by the top of their chain of parents. A firm of which no parent and no child is known is left out."""

    def top(lei: str) -> str | None:
        seen = set()
        while lei in every and lei not in seen and every[lei].category == "GENERAL":
            if not every[lei].parent:
                return lei
            seen.add(lei)
            lei = every[lei].parent
        return None

    members = defaultdict(list)
    tops = {lei: top(lei) for lei, entity in every.items() if entity.parent}
    for lei, label in sorted((tops | {lei: lei for lei in tops.values() if lei}).items()):
        if label and every[lei].country in countries:
            members[label].append(every[lei].row(label))
    dice, labels = random.Random(SEED), sorted(members)
    dice.shuffle(labels)
    return [row for label in labels for row in members[label][:LARGEST_FAMILY]][:FAMILY_ROWS]


def offices(every: Iterable[Entity]) -> tuple[list[Row], list[Row]]:
    """Take the firms whose head office is not at their legal address, at each of the two."""
    moved = [firm for firm in every if firm.head_office[1] != firm.postcode and firm.head_office[2] == firm.country]
    chosen = random.Random(SEED).sample(sorted(firm for firm in moved if firm.category == "GENERAL"), RUN)
    return [firm.row(firm.lei) for firm in chosen], [firm.at_head_office().row(firm.lei) for firm in chosen]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sources", type=Path)
    parser.add_argument("sets", type=Path)
    arguments = parser.parse_args()
    every = {entity.lei: entity for entity in entities(Sources(arguments.sources))}
    for kind, category, countries in (("firms", "GENERAL", FIRMS), ("funds", "FUND", FUNDS)):
        for country in countries:
            found = [entity for entity in every.values() if (entity.country, entity.category) == (country, category)]
            write_list(arguments.sets / f"lei_{country.lower()}_{kind}", HEADER, register(found))
    write_list(arguments.sets / "lei_lookalikes", HEADER, lookalikes(every.values()))
    write_lists(arguments.sets / "lei_offices", HEADER, *offices(every.values()))
    for countries in FAMILIES:
        write_list(arguments.sets / f"lei_{countries[:2].lower()}_groups", HEADER, families(every, countries.split()))


if __name__ == "__main__":
    main()
