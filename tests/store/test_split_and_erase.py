import re
import sqlite3
from contextlib import closing

import pytest

from samefirm import SamefirmError

PEOPLE = """id|Company|Website|Contact Name|Job Title|Email|Mobile|Notes
    1|Okapi Freight|okapi.com|Xiomara Quintrell|CFO|xquintrell@okapi.com|07700 900461|met Xiomara at the fair
    2|Okapi Freight|okapi.com|Omar Haddad|Buyer|omar@okapi.com||stands in for xquintrell@okapi.com
    3|Wendeline Vosskuhler Plumbing|vosskuhler.com|||wv@gmail.com|07700 900777"""


@pytest.fixture
def four(shop):
    shop.ingest("erp", "id|name|website\n" + "\n".join(f"{id}|Tarnwick Tools|tarnwick.com" for id in "abcd"))
    return shop


def found_in_files(shop, *values):
    """The checksums of exported files are passed over: they change with the time, and may hold any digits."""
    shop.files()
    files = [path for path in shop.folder.rglob("*") if path.is_file()]
    texts = [re.sub(rb'"[0-9a-f]{64}"', b"", path.read_bytes().lower()) for path in files]
    return [value for value in values if any(value.encode() in text for text in texts)]


@pytest.mark.parametrize("rows", ["a", "d", "bc", "abc"])
def test_the_named_rows_leave_together_and_the_others_keep_the_id(four, rows):
    before = four.files()
    split = four.store.split(*(f"erp:{id}" for id in rows))
    assert [four.id_of(f"erp:{id}") for id in "abcd"] == ["C5" if id in rows else "C1" for id in "abcd"]
    assert (four.id_of("C1"), four.id_of("C5")) == ("C1", "C5")
    after = four.files()
    undone = four.store.undo(split.entry)
    assert (four.files(), four.id_of("C5")) == (before, "C1")
    four.store.undo(undone.entry)
    assert four.files() == after


def test_a_split_holds_against_later_rows_and_yields_to_a_person(four):
    four.store.split("erp:a")
    four.store.split("erp:b")
    four.ingest("crm", "name|website\nTarnwick Tools|tarnwick.com")
    four.store.rebuild()
    assert len({four.id_of(f"erp:{id}") for id in "abc"}) == 3
    four.store.merge("C1", "erp:b")
    assert four.id_of("C1") == four.id_of("erp:b") != four.id_of("erp:a")


def test_a_split_that_cannot_be_made_says_why(four):
    four.ingest("crm", "name\nOkapi Freight")
    for rows, message in ((["erp:a", "crm:1"], "one company"), (["crm:1"], "no other row"), (["erp:z"], "no company")):
        with pytest.raises(SamefirmError, match=message):
            four.store.split(*rows)


@pytest.mark.parametrize("columns", [{}, {"id": "none"}])
def test_an_erased_row_is_gone_from_every_byte_and_stays_gone(shop, columns):
    values = "wendeline", "vosskuhler", "wv@gmail", "900777"
    shop.ingest("crm", PEOPLE, columns=columns)
    if not columns:
        shop.ingest("crm", PEOPLE.replace("Plumbing", "Heating"))
    assert found_in_files(shop, *values) == list(values)
    erased = shop.store.erase("crm:3")
    assert found_in_files(shop, *values) == []
    assert shop.ingest("crm", PEOPLE + "|a new note", columns=columns).erased == 1
    shop.store.rebuild()
    assert (found_in_files(shop, *values), shop.names()) == ([], ["Okapi Freight"])
    assert "erase" in [entry.action for entry in shop.store.log().entries]
    with pytest.raises(SamefirmError, match="cannot be undone"):
        shop.store.undo(erased.entry)


def test_a_company_keeps_its_id_and_its_other_rows_when_its_first_is_erased(four):
    four.store.erase("erp:a")
    assert {company for company, _ in four.places().values()} == {"C1"}
    assert [line["change"] for line in four.files(since=1)["changes"]] == ["erased"]


@pytest.mark.parametrize(("rows", "contact"), [((), "XQuintrell@okapi.com"), (("C1",), "Quintrell, Xiomara")])
def test_an_erased_contact_is_gone_from_every_row_and_the_companies_stay(shop, rows, contact):
    values = "xiomara", "quintrell", "900461"
    shop.ingest("crm", PEOPLE)
    shop.ingest("fair", "Company|Website|Contact Name\nOkapi Freight Ltd|okapi.com|XIOMARA QUINTRELL")
    before = shop.places()
    shop.store.erase(*rows, contact=contact)
    assert (found_in_files(shop, *values), shop.places()) == ([], before)
    assert shop.ingest("crm", PEOPLE).repeat
    shop.ingest("crm", PEOPLE.replace("CFO", "CEO"))
    shop.ingest("web", "Company|Contact Name|Email\nOkapi|X. Quintrell|xquintrell@okapi.com")
    assert found_in_files(shop, *values) == []
    assert [line["name"] for line in shop.files()["contacts"]] == ["Omar Haddad", ""]


def test_a_namesake_at_another_company_is_not_erased(shop):
    shop.ingest("crm", "Company|Contact Name\nOkapi Freight|Omar Haddad\nZorvane Holdings|Omar Haddad")
    with pytest.raises(SamefirmError, match="name a company"):
        shop.store.erase(contact="Omar Haddad")
    shop.store.erase("crm:1", contact="Omar Haddad")
    assert [line["company_id"] for line in shop.files()["contacts"]] == ["C2"]
    with pytest.raises(SamefirmError, match="no contact"):
        shop.store.erase(contact="nobody@okapi.com")


def test_an_erasure_leaves_nothing_in_the_log_that_a_reader_keeps_open(shop):
    shop.ingest("erp", "name\nOkapi Freight")
    with closing(sqlite3.connect(shop.store.path)) as reader:
        reader.execute("SELECT * FROM rows").fetchall()
        shop.ingest("crm", PEOPLE)
        shop.store.erase("crm:3")
        assert found_in_files(shop, "vosskuhler") == []


def test_a_snapshot_does_not_count_an_erased_row_as_retired(shop):
    rows = "id|name\n1|Tarnwick Tools\n2|Ines Ruiz Consulting"
    shop.ingest("erp", rows, snapshot=True)
    shop.store.erase("erp:2")
    again = shop.ingest("erp", rows, snapshot=True)
    assert (again.erased, again.retired) == (1, 0)


@pytest.mark.parametrize("typed", ["Élodie@okapi.com", "élodie@OKAPI.com", "E\u0301lodie@okapi.com"])
def test_an_address_is_erased_whatever_the_case_of_its_accented_letters(shop, typed):
    text = """Email|Company|Contact Name|Notes
        Élodie@okapi.com|Okapi Freight|Élodie Vantrix
        omar@zorvane.io|Zorvane Labs|Omar Haddad|copy ÉLODIE@OKAPI.COM in"""
    shop.ingest("crm", text, columns={"id": "Email", "email": "Email"})
    shop.store.erase(contact=typed)
    assert found_in_files(shop, "lodie", "vantrix", "haddad") == ["haddad"]


NOTES = """id|Company|Address|Contact Name|Email|Notes
    1|Okapi Freight|4 Quay Rd|Bo Xu|bx@okapi.com|Bo leaves soon
    2|Okapi Freight|Attn: Bo Xu, 4 Quay Rd|Omar Haddad|omar@okapi.com|his aide is XU, BO on 07700 900461
    3|Okapi Freight|4 Quay Rd|Ana Xu|ana@okapi.com|ask Bo's view
    4|Zorvane Labs|1 Elm St|Di Ruiz|di@zorvane.io|sent by bo xu
    5|Zorvane Labs|1 Elm St|Ed Ruiz|ed@zorvane.io|knows Bo Lindqvist"""


def cells_of(shop, source, header):
    sightings = {
        one.source_id: one for id in "14" for one in shop.store.show(f"{source}:{id}").sightings if one.source == source
    }
    return [sightings[id].raw[header] for id in sorted(sightings)]


def test_an_erased_name_goes_from_the_notes_of_other_rows_now_and_later(shop):
    shop.ingest("crm", NOTES)
    shop.store.erase(contact="bx@okapi.com")
    assert shop.ingest("crm", NOTES).repeat
    shop.ingest("copy", NOTES)
    for source in ("crm", "copy"):
        assert cells_of(shop, source, "Notes") == ["", "", "ask 's view", "", "knows Bo Lindqvist"]
    assert found_in_files(shop, "bo xu", "xu, bo", "900461", "ana xu") == ["ana xu"]


def test_the_notes_of_other_companies_stay_if_they_may_be_about_a_namesake(shop):
    shop.ingest("crm", NOTES.replace("Di Ruiz", "Bo Xu").replace("Bo Lindqvist", "Bo Xu"))
    shop.store.erase(contact="bx@okapi.com")
    assert cells_of(shop, "crm", "Notes")[1:] == ["", "ask 's view", "sent by bo xu", "knows Bo Xu"]


@pytest.mark.parametrize(
    ("columns", "later"), [({}, {}), ({"id": "none"}, {"id": "none"}), ({}, {"id": "none", "website": "none"})]
)
def test_an_erased_row_stays_out_under_another_source(shop, columns, later):
    shop.ingest("crm", PEOPLE, columns=columns)
    shop.store.erase("crm:3")
    assert shop.ingest("crm_2024", PEOPLE, columns=later).erased == 1
    assert shop.ingest("crm_2025", PEOPLE + "|a new note", columns=columns).erased == 1
    assert found_in_files(shop, "vosskuhler") == []
    assert shop.ingest("erp", "id|name\n3|Zorvane Labs").new == 1


def test_a_row_stays_out_under_another_source_if_its_contact_was_erased_first(shop):
    shop.ingest("crm", PEOPLE)
    shop.store.erase(contact="omar@okapi.com")
    shop.store.erase("crm:2")
    assert shop.ingest("copy", PEOPLE).erased == 1


def test_an_equal_row_that_another_source_had_already_is_not_retired_by_an_erasure(shop):
    for source in "ab":
        shop.ingest(source, PEOPLE, snapshot=True)
    shop.store.erase("a:3")
    assert shop.ingest("b", PEOPLE, snapshot=True).repeat
