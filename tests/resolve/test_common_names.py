"""What a list shows of the names that strangers share. The matcher's scores are stated."""

from itertools import combinations

import pytest

from samefirm.match.features import common_names

TRADES = ["Bakery", "Plumbing", "Dental", "Asphalt", "Motors", "Florist", "Optical", "Insurance", "Catering", "Nursery"]
TRADES += ["Fitness", "Lumber", "Welding", "Jewelry"]
STREETS = ["Mill", "Dock", "Castle", "Quarry", "Station", "Harbour", "Orchard", "Bridge", "Union", "Locust", "Viking"]
STREETS += ["Foundry", "Zephyr", "Academy", "Juniper", "Windsor"]


def at(name, street):
    return {"name": name, "address": f"{3 + street} {STREETS[street]} Road", "city": "Dayton", "region": "OH"}


def groups_of(ladder, rows):
    return len(ladder(rows, dict.fromkeys(combinations(range(len(rows)), 2), (0, 0, 0.95))).groups)


@pytest.mark.parametrize("start", ["Torvexa", "Lege Ferrat"])
def test_a_start_with_many_names_at_many_doors_makes_no_group(ladder, start):
    assert groups_of(ladder, [at(f"{start} {trade}", door) for door, trade in enumerate(TRADES)]) == len(TRADES)


def test_a_family_has_few_doors_and_a_chain_few_names(ladder):
    towns = ["Akron", "Toledo", "Boston", "Denver", "Tulsa", "Omaha", "Fresno", "Tampa", "Boise", "Reno", "Miami"]
    towns += ["Seattle", "Tucson", "Wichita"]
    assert groups_of(ladder, [at(f"Torvexa {trade}", door % 3) for door, trade in enumerate(TRADES)]) == 1
    assert groups_of(ladder, [at(f"Torvexa {town}", door) for door, town in enumerate(towns)]) == 1


def test_a_few_such_names_are_a_family_unless_the_list_is_long(ladder, monkeypatch):
    rows = [at(f"Torvexa {trade}", door) for door, trade in enumerate(TRADES[:5])]
    assert groups_of(ladder, rows) == 1
    monkeypatch.setattr(common_names, "_LONG_ROWS", 1)
    assert groups_of(ladder, rows) == 5


def test_a_name_that_chance_repeats_is_two_firms_that_no_slip_bridges_but_a_chain_is_one(ladder, monkeypatch):
    monkeypatch.setattr(common_names, "_LONG_ROWS", 1)
    strangers = [
        at(f"{owner} {trade}", (door + shift) % len(STREETS))
        for shift, owner in enumerate(("Brindle", "Okonski", "Pellworth", "Quenby"))
        for door, trade in enumerate(TRADES)
    ]
    rows = [at("Torvexa Bakery", 14), at("Torvexa Bakery", 15), at("Torvexa Bakkery", 14), at("Torvexa Bakerry", 15)]
    scores = {(0, 1): (0, 0.9, 0.9), (2, 3): (0, 0.9, 0.9), (0, 2): 0.99, (1, 3): 0.99}
    scores |= {(0, 3): (0, 0.9, 0.9), (1, 2): (0, 0.9, 0.9)}
    namesakes = [at(f"Torvexa {trade}", door) for door, trade in enumerate(TRADES[1:])]
    chain = [at("Torvexa Quillfeather", door) for door in range(2)]
    assert ladder(rows + strangers, scores).companies[0] == [0, 1, 2, 3]
    found = ladder(rows + chain + namesakes + strangers, scores)
    assert found.companies[:3] == found.groups[:3] == [[0, 2], [1, 3], [4, 5]]


@pytest.mark.parametrize(("count", "is_asked"), [(2, True), (6, False)])
def test_a_rare_word_at_one_door_raises_a_question_unless_many_names_start_with_it(ladder, count, is_asked):
    rows = [at(f"Torvexa {trade}", 0) for trade in TRADES[:count]]
    assert bool(ladder(rows, dict.fromkeys(combinations(range(count), 2), 0.01)).questions) == is_asked


def test_words_of_another_script_meet_by_chance_among_themselves(ladder, monkeypatch):
    monkeypatch.setattr(common_names, "_LONG_ROWS", 1)
    trades = ["Пекарня", "Аптека", "Мебель", "Цветы", "Оптика", "Обувь", "Ткани", "Книги", "Краски", "Посуда", "Рыба"]
    twins = [at("Заря Пекарня", 14), at("Заря Пекарня", 15)]
    owners = ("Заря", "Восход", "Радуга", "Берёзка")
    others = [at(f"{owner} {trade}", door) for owner in owners for door, trade in enumerate(trades)][1:]
    in_latin = [
        at(f"{street}ton {trade}", door) for street in STREETS for door, trade in enumerate([*TRADES, *STREETS[:2]])
    ]
    assert ladder(twins + others + in_latin, {(0, 1): (0, 0.9, 0.9)}).companies[:2] == [[0], [1]]
