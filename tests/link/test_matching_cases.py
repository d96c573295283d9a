"""What the shipped model must get right, on lists of a few rows."""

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


SAME = [
    ("name address", f"Q-R-T Company|{HERE}", f"QRT Company|{HERE}"),
    ("name address", f"Acme Manufacturing, Inc.|{HERE}", "ACME MFG INC|12 Main Street, Dayton, Ohio"),
    ("name address", f"Acme Manufacturing, Inc.|{HERE}", "Acme Mfg|Dayton OH"),
    ("name address", f"Harlow Dental|{HERE}", f"Torvexa f/k/a Harlow Dental|{HERE}"),
    ("name address", f"Tarnwick Fund II LP|{HERE}", f"Tarnwick Fund 2, L.P.|{HERE}"),
    ("name city region", "Precision Machine|Dayton|OH", "Precision Machine Inc|Dayton|Ohio"),
    ("name country", "Tarnwick Foods|Germany", "Tarnwick Foods GmbH|"),
    ("name", "Tarnwick Quarry Haulage Corp", "TQH"),
    ("name", "Harlow Dental Group", "Dental Group Harlow"),
    ("name", "Brindle Pharmaceuticals Inc", "BRINDLE PHARMACEUT"),
    ("name", "Tarnwick", "Tarn-Wick Stores Inc"),
    ("name", "Team Air", "teamair.com"),
    ("name", "北京青山科技有限公司", "北京青山科技"),
    ("name", "شركة النور للتجارة", "شركة النور التجارية"),
]
DIFFERENT = [
    ("name address", f"Q-R-T Company|{HERE}", f"Harbour Company|{HERE}"),
    ("name address", f"Alder Dental|{HERE}", f"Alder Legal|{HERE}"),
    ("name address", f"Tarnwick Fund II LP|{HERE}", f"Tarnwick Fund III LP|{HERE}"),
    ("name address", f"Brindle East LLC|{HERE}", f"Brindle West LLC|{HERE}"),
    ("name address", f"Brindle Holdings LLC|{HERE}", f"Brindle Properties LLC|{HERE}"),
    ("name address", f"Harlow Law Office|{HERE}", f"Jones Law Office|{HERE}"),
    ("name", "QRT Supply", "QRD Supply"),
    ("name address", f"Tarnwick Mill A|{HERE}", f"Tarnwick Mill B|{HERE}"),
    ("name address", f"Acme Manufacturing|{HERE}", "Acme Manufacturing|900 Lake Ave, Toledo, OH 43604"),
    ("name city region", "Precision Machine|Dayton|OH", "Precision Machine|Cleveland|Ohio"),
    ("name phone", "Brindle Foods|", "Okapi Tools|"),
    ("name phone", "Brindle Foods|000-000-0000", "Okapi Tools|000-000-0000"),
    ("name website", "Brindle Foods|brindle.wordpress.com", "Okapi Tools|okapi.wordpress.com"),
    ("name website", "Brindle Foods|facebook.com/brindle", "Okapi Tools|facebook.com/okapi"),
    ("name email", "Brindle Foods|brindle@gmail.com", "Okapi Tools|okapi@gmail.com"),
    ("name website registration", "Okapi France SAS|okapi.com|552100554", "Okapi Japan KK|okapi.com|4010401089"),
    ("name address registration", f"Okapi Tools|{HERE}|552100554", f"Okapi Tools|{HERE}|732829320"),
    ("name country registration", "Brindle Foods|FR|552100554", "Okapi Tools|NO|552100554"),
    ("name", "Delta", "Delta Roofing and Gutters"),
    ("name", "Delta Roofing and Gutters", "Delta"),
    ("name", "Bank of Norway", "Bank of Ireland"),
    ("name", "Studio 54", "Studio 55"),
]


@pytest.mark.parametrize(("headers", "reference", "record"), SAME)
def test_one_business_written_two_ways_matches(links, headers, reference, record):
    assert links(headers, [reference], [record])["match"] == [(reference, record)]


@pytest.mark.parametrize(("headers", "reference", "record"), DIFFERENT)
def test_two_businesses_never_match(links, headers, reference, record):
    assert links(headers, [reference], [record])["match"] == []


def test_a_near_copy_in_any_script_finds_its_own_business(links):
    reference, records = ["Ромашка", "青山商店", "शर्मा ट्रेडर्स"], ["ООО Рамашка", "青山商店本店", "शर्मा ट्रेडर प्रा. लि."]
    assert links("name", reference, records)["match"] == list(zip(reference, records, strict=True))


def test_a_bare_name_does_not_choose_between_two_practices(links):
    found = links("name address", [f"Alder Dental|{HERE}", f"Alder Legal|{HERE}"], [f"Alder|{HERE}"])
    assert not found["match"]
    assert found["review"]


def test_a_record_that_fits_two_references_equally_shows_the_tie(links):
    reference = [f"Tarnwick Foods|{HERE}", "Tarnwick Foods|900 Lake Ave, Toledo, OH 43604"]
    found = links("name address", reference, ["Tarnwick Foods|"])
    assert not found["match"]
    assert sorted(ours for ours, _ in found["review"]) == reference


def test_all_copies_of_a_record_link_whatever_the_caps(links):
    found = links("name address", [f"Tarnwick Foods|{HERE}", "Okapi Tools|"], [f"Tarnwick Foods Inc|{HERE}"] * 500)
    assert len(found["match"]) == 500
