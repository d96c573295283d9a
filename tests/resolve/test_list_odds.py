"""What the rest of a list does to the odds of two of its rows."""

import pyarrow as pa

import samefirm
from samefirm.match import matcher
from samefirm.synthetic import duplicated_list


def test_a_pair_scores_lower_in_a_list_that_never_repeats_a_name(tmp_path):
    firms = list(dict.fromkeys(duplicated_list(3000, 1, rows_per_company=1)[0]["name"].to_pylist()))
    pair = ["Quorvane Freight Lines", "Quorvane Freight"]
    clean = [f"{name} {at}" for at, name in enumerate(firms)]

    def explained(names):
        samefirm.dedupe(pa.table({"id": range(len(names)), "name": names}), out=tmp_path)
        return samefirm.explain(tmp_path, "0", "1", grain="company")

    in_register, in_ledger = explained(pair + clean), explained(pair + clean + clean[:1000])
    cause = "how often the list repeats a name"
    assert in_register.adjustments[cause] < -2 < 0 < in_ledger.adjustments[cause]
    assert in_register.score < in_ledger.score


def test_in_such_a_list_a_pair_scores_lower_the_more_names_are_like_it(tmp_path):
    def cost(classes):
        names = [f"Quorvane Income Fund Class A{letter}" for letter in classes] + [f"Okapi {at}" for at in range(3000)]
        samefirm.dedupe(pa.table({"id": range(len(names)), "name": names}), out=tmp_path)
        return samefirm.explain(tmp_path, "0", "1", grain="company").adjustments.get("other names like these", 0)

    assert cost("FHJKLMNQRUV") < cost("FHJ") < cost("FH") == 0


def test_peoples_names_make_no_group():
    names = [f"{given} Pellworth" for given in ("Susan", "Martin", "Helen")] + [
        "Susan Okonski",
        "Pellworth Freight Ltd",
    ]
    rows = pa.table({"name": names, "address": ["12 Main St, Dayton, OH"] * len(names)})
    assert len(samefirm.dedupe(rows).groups) == len(names)


def test_a_town_makes_no_group_of_its_clubs_and_a_brand_makes_one_of_its_firms():
    bodies = ("Opera Guild", "Soccer Club", "Garden Society", "Youth Orchestra", "Quilters", "Animal Rescue", "Rowing")
    towns = [f"{town} {body}" for town in ("Santa Fe", "Wenlock Falls") for body in bodies]
    family = [f"Quorvane {rest}" for rest in ("Ltd", "Canada Inc", "Finance Ltd", "Aerospace GmbH", "Marine Ltd")]
    names = towns + family
    rows = pa.table({"name": names, "address": [f"{7 * at + 3} Main St, Dayton, OH" for at in range(len(names))]})
    groups = samefirm.dedupe(rows).crosswalk["group_id"].to_pylist()
    assert len(set(groups[: len(towns)])) == len(towns)
    assert len(set(groups[len(towns) :])) == 1


def test_a_shared_first_word_says_less_of_a_group_in_a_long_list(tmp_path, monkeypatch):
    def explained():
        samefirm.dedupe(pa.table({"id": range(len(names)), "name": names}), out=tmp_path / str(matcher._USUAL_ROWS))
        return samefirm.explain(tmp_path / str(matcher._USUAL_ROWS), "0", "1", grain="group")

    names = ["KBT Freight ApS", "KBT Bedding GmbH", *(f"Okapi {at}" for at in range(98))]
    in_short = explained()
    monkeypatch.setattr(matcher, "_USUAL_ROWS", 1)
    in_long = explained()
    assert in_long.adjustments["the length of the list"] == -2.3
    assert not in_short.adjustments
    assert in_long.score < in_short.score


def test_in_a_long_list_a_name_says_less_in_two_places_and_least_if_it_has_everyday_words_only(tmp_path, monkeypatch):
    monkeypatch.setattr(matcher, "_USUAL_ROWS", 1)
    here, there = "12 Main St, Dayton", "870 Lake Ave, Toledo"
    rows = [(name, at) for name in ("Quorvane Ltd", "Family Health Center Ltd") for at in (here, f"{here} OH", there)]
    names, addresses = zip(*rows, *((f"Okapi {at}", "") for at in range(94)), strict=True)
    samefirm.dedupe(pa.table({"id": range(len(names)), "name": names, "address": addresses}), out=tmp_path)

    def cost(left, right, grain):
        return samefirm.explain(tmp_path, left, right, grain=grain).adjustments.get("the length of the list", 0)

    assert [cost("0", "1", "company"), cost("0", "2", "company"), cost("3", "5", "company")] == [0, -2.3, -4.6]
    assert [cost("3", "4", "group"), cost("3", "5", "group"), cost("3", "5", "site")] == [-2.3, -4.6, 0]
