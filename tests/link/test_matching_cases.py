"""What only `link` must get right: rivals, ties and copies among the references."""

import pyarrow as pa
import pytest

import samefirm

HERE = "12 Main St, Dayton, OH 45402"


@pytest.fixture
def links(tmp_path):
    def link(headers, reference, records):
        """Each row is its cells joined by |. Gives, by decision, each record's references, as they were written."""
        tables = (
            pa.Table.from_pylist([dict(zip(headers.split(), row.split("|"), strict=True)) for row in rows])
            for rows in (reference, records)
        )
        found = {"match": [], "review": []}
        for link in samefirm.link(*tables, tmp_path).links().to_pylist():
            found[link["decision"]].append(
                (reference[int(link["reference_id"]) - 1], records[int(link["record_id"]) - 1])
            )
        return found

    return link


def test_a_near_copy_in_any_script_finds_its_own_business(links):
    reference, records = ["Ромашка", "青山商店", "शर्मा ट्रेडर्स"], ["ООО Рамашка", "青山商店本店", "शर्मा ट्रेडर प्रा. लि."]
    assert links("name", reference, records)["match"] == list(zip(reference, records, strict=True))


def test_a_bare_name_does_not_choose_between_two_practices(links):
    found = links("name address", [f"Alder Dental|{HERE}", f"Alder Legal|{HERE}"], [f"Alder|{HERE}"])
    assert not found["match"]
    assert found["review"]


@pytest.mark.parametrize("trade", ["Senior Living LLC", "Dental Group", "Property Management Inc", "Logistics"])
def test_two_firms_of_one_trade_at_one_door_do_not_match(links, trade):
    assert not links("name address", [f"Kestrel {trade}|{HERE}"], [f"Oakhurst {trade}|{HERE}"])["match"]


@pytest.mark.parametrize("name", ["Tarnwick Foods", "Toho Joinery"])
@pytest.mark.parametrize(
    "places", [(HERE, "900 Lake Ave, Toledo, OH 43604"), ("145 Mill Lane, Leeds", "9 Ferris Road")]
)
def test_a_record_that_fits_two_references_equally_shows_the_tie(links, name, places):
    reference = [f"{name}|{place}" for place in places]
    found = links("name address", reference, [f"{name}|"])
    assert not found["match"]
    assert sorted(ours for ours, _ in found["review"]) == reference


def test_a_tie_is_not_broken_by_another_record_that_names_one_of_the_two(links):
    reference = [f"Tarnwick Fund {numeral} LP|{HERE}" for numeral in ("II", "III")]
    found = links("name address", reference, [f"Tarnwick Fund|{HERE}", f"Tarnwick Fund III|{HERE}"])
    assert [ours for ours, _ in found["match"]] == reference[1:]
    assert sorted(ours for ours, _ in found["review"]) == reference


def test_all_copies_of_a_record_link_whatever_the_caps(links):
    found = links("name address", [f"Tarnwick Foods|{HERE}", "Okapi Tools|"], [f"Tarnwick Foods Inc|{HERE}"] * 500)
    assert len(found["match"]) == 500


@pytest.mark.parametrize("copies", [2, 8])
def test_copies_of_a_reference_are_no_rivals(links, copies):
    spellings = ["Tarnwick Foods", "Tarnwick Foods Inc", "TARNWICK FOODS LLC", "Tarnwick Foods Co"]
    reference = [f"{spellings[at % 4]}|{HERE}" for at in range(copies)]
    found = links("name address", reference, ["Tarnwick Foods|12 Main Street, Dayton"])
    assert (len(found["match"]), found["review"]) == (1, [])


def test_the_summary_says_when_many_more_would_match_as_companies(tmp_path):
    names = [f"{first}{second} Biomedical Inc" for first in ("Zelv", "Torv", "Quint") for second in ("antis", "exia")]
    ours, theirs = (
        pa.table({"name": names, "address": [f"{at + 1}{place}" for at in range(len(names))]})
        for place in ("4 Ferry Road, Dayton, OH", "81 Mesa Dr, Tucson, AZ")
    )
    assert "Try --grain company" in str(samefirm.link(ours, theirs, tmp_path))
    assert samefirm.link(ours, theirs, tmp_path, grain="company").matches == len(names)
