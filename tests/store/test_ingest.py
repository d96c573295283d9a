import sqlite3
from contextlib import closing
from itertools import permutations

import numpy as np
import pytest

from samefirm import SamefirmError
from samefirm.columns import Field, normalize
from samefirm.match.model import load_model
from samefirm.store import records
from samefirm.store.sightings import read_rows

ACME = """
    id|name|city|region|postcode|website
    1|ACME MFG INC|Dayton|OH|45402
    2|Acme Manufacturing, Inc.|Dayton|Ohio|45402
    3|Acme Mfg - Plant 2|Springfield|OH|45501
    4|acme manufacturing||||acmemfg.com
    5|ACME MANUFACTURING CO.|Dayton|OH"""


def test_five_rows_that_arrive_one_by_one_are_one_company_with_a_separate_plant(shop):
    header, *rows = ACME.strip().splitlines()
    for number, row in enumerate(rows):
        shop.ingest(f"source{number}", f"{header}\n{row}")
    company = shop.store.show("C1")
    assert (len(company.sightings), len(company.sources), len(company.sites)) == (5, 5, 2)
    assert shop.store.stats().companies == 1


def test_a_sighting_keeps_the_whole_row_as_it_came(shop):
    shop.ingest("erp", 'id|name|Notes\n007|Élan Café|=1+1, "urgent"')
    (sighting,) = shop.store.show("erp:007").sightings
    assert sighting.raw == {"id": "007", "name": "Élan Café", "Notes": '=1+1, "urgent"'}
    assert (sighting.source, sighting.source_id, sighting.run) == ("erp", "007", 1)


def test_ingesting_a_file_again_writes_nothing(shop):
    shop.ingest("erp", ACME)
    shop.ingest("erp", "id|name\n9|Okapi Freight")
    before = shop.store.path.read_bytes()
    assert shop.ingest("erp", ACME).repeat
    assert shop.store.path.read_bytes() == before


def test_equal_rows_of_one_file_are_each_kept(shop):
    assert shop.ingest("erp", "name|website\n" + "Tarnwick Tools|tarnwick.com\n" * 500).new == 500
    shop.ingest("crm", "name|website\nTarnwick Tools|tarnwick.com")
    stats = shop.store.stats()
    assert (stats.sightings, stats.companies) == (501, 1)


def test_a_later_source_fills_blanks_and_overwrites_nothing(shop):
    shop.ingest("erp", "name|website\nTarnwick Tools|tarnwick.com")
    shop.ingest("crm", "name|website|phone\nTARNWICK TOOLS INC|tarnwick.com|937-555-2101")
    company = shop.store.show("C1")
    assert company.fields == {"name": "Tarnwick Tools", "website": "tarnwick.com", "phone": "937-555-2101"}
    assert company.claims["name"] == [("Tarnwick Tools", ["erp"], True), ("TARNWICK TOOLS INC", ["crm"], False)]
    assert company.claims["website"] == [("tarnwick.com", ["erp", "crm"], True)]
    names = [line for line in shop.files()["provenance"] if line["field"] == "name"]
    assert [(line["source"], line["chosen"]) for line in names] == [("erp", "yes"), ("crm", "no")]


def test_a_garbled_copy_is_no_other_company(shop):
    shop.ingest("erp", "name|address|city\nHarlow Dental|408 Third Street|Dayton")
    shop.ingest("scan", "name|address|city\nHar1ow Dental|408 3rd St|Dayton")
    assert shop.store.stats().companies == 1


def test_a_veto_comes_from_the_whole_company_not_just_the_neighbour(shop):
    header = "name|city|region|website|registration|country\n"
    shop.ingest(
        "a", header + "Quillfeather Bakery|Dayton|OH||31-4159267|US\nQuillfeather Holdings|||zorvane.com|31-4159267|US"
    )
    shop.ingest("b", header + "Quillfeather Bakery|Akron|OH|brindle.com")
    assert shop.id_of("a:1") == shop.id_of("a:2") != shop.id_of("b:1")


def test_a_branch_finds_its_chain_however_many_share_the_key(shop):
    branches = (f"Brindle Coffee|{number} High Street|Town{number}|brindle.com" for number in range(1, 120))
    shop.ingest("a", "name|address|city|website\n" + "\n".join(branches))
    shop.ingest("b", "website\nhttps://www.brindle.com/menu")
    assert shop.id_of("b:1") == "C1"


def test_counts_are_of_companies_and_sources_not_of_rows(shop):
    shop.ingest("erp", "name|website\n" + "Tarnwick Tools|tarnwick.com\n" * 5 + "Okapi Freight|okapi.com")
    shop.ingest("crm", "name|website\nOkapi Freight|okapi.com\nQuillfeather Bakery")
    shop.ingest("crm", "name|website\nOkapi Freight|okapi.com")
    stats = shop.store.stats()

    def numbers(counts):
        return counts.rows, counts.sightings, counts.companies, counts.shared, counts.only

    assert numbers(stats.sources["erp"]) == (6, 6, 2, 1, 1)
    assert numbers(stats.sources["crm"]) == (3, 2, 2, 1, 1)
    assert numbers(stats.runs[3]) == (1, 1, 1, 1, 0)
    assert (stats.companies, stats.shared, shop.store.show("C1").sources) == (3, 1, ["erp"])


def test_a_file_with_only_a_header_gives_an_empty_store(shop):
    assert shop.ingest("erp", "name").rows == 0
    assert not any(shop.files().values())
    assert "0 companies" in str(shop.store.stats())


def test_written_rules_are_remembered_until_they_are_dropped(shop):
    rules = {"always": [[{"source": "a", "id": "2"}, {"source": "b", "id": "1"}]], "shared_hosts": ["hub.com"]}
    shop.ingest("a", "id|name|website\n1|Okapi Freight|hub.com\n2|Tarnwick Tools", rules=rules)
    shop.ingest("b", "id|name|website\n1|Zorvane Holdings\n2|Quillfeather Bakery|hub.com")
    assert [shop.id_of(row) for row in ("b:1", "b:2")] == ["C2", "C4"]
    assert shop.store.lookup(website="hub.com").status == "new"
    shop.store.rebuild(forget_rules=True)
    assert shop.store.lookup(website="hub.com").status != "new"


def test_an_ambiguous_or_unknown_id_is_refused(three):
    with pytest.raises(SamefirmError, match="Write a:1 or b:1 or c:1"):
        three.store.show("1")
    with pytest.raises(SamefirmError, match="no company C99"):
        three.store.show("C99")


def test_a_stored_record_reads_back_as_the_normaliser_made_it(shop):
    rows = "Torvexa f/k/a Élan Café Ltd|408 3rd St|51.5|-0.1|okapi.com\n-|||\nशर्मा ट्रेडर्स\n青山商店|2-2-15"
    shop.ingest("a", f"name|address|lat|lon|website\n{rows}")
    with closing(sqlite3.connect(shop.store.path)) as db:
        made = normalize(read_rows(db, [1, 2, 3, 4]), load_model().spellings)
        (version,) = db.execute("SELECT version FROM normalized").fetchone()
        read = records.read(db, version, np.array([1, 2, 3, 4]), lambda missing: pytest.fail("not saved"), keep=False)
    assert read.fingerprints().tolist() == made.fingerprints().tolist()
    ours, theirs = (own.sounds[own.field(Field.NAME).values].tolist() for own in (read, made))
    assert ours == theirs


def test_a_file_that_comes_in_batches_gives_the_same_companies(shop, monkeypatch):
    monkeypatch.setattr("samefirm.store.arrivals.ROWS_AT_ONCE", 2)
    text = "name|website\n" + "Tarnwick Tools|tarnwick.com\nOkapi Freight|okapi.com\nZorvane\n" * 2 + "Okapi|okapi.com"
    assert shop.ingest("erp", text).new == 7
    assert [shop.id_of(f"erp:{row}") for row in (4, 5, 7)] == ["C1", "C2", "C2"]
    assert shop.ingest("erp", text).repeat


@pytest.mark.parametrize("order", list(permutations(range(4)))[::3])
def test_a_never_rule_holds_in_any_order_of_arrival(shop, order):
    names = ["Alder Dental", "Brindle Legal", "Corvane Travel", "Brindel Legal"]
    rules = {"never": [[{"name": names[0]}, {"name": names[3]}]], "names_per_domain": 5}
    for number in order:
        shop.ingest(f"s{number}", f"id|name|website\n1|{names[number]}|okapi.com", rules=rules)
    assert shop.id_of("s0:1") != shop.id_of("s3:1")


def test_a_ledgers_lines_with_one_id_are_one_company_and_add_up(shop):
    shop.ingest("ap", "id|name|city|Spend\n7|Delta|Leeds|10\n8|Okapi Freight||1\n7|Delta|York|5")
    assert [(line["rows"], line["Spend"]) for line in shop.files(sum="Spend")["companies"]] == [("2", "15"), ("1", "1")]
    assert shop.ingest("ap", "id|name|city|Spend\n7|Delta|Leeds|20", snapshot=True).retired == 3
    assert [line["Spend"] for line in shop.files(sum="Spend")["companies"]] == ["20"]


def test_a_column_of_a_later_role_is_kept_and_used(shop):
    shop.ingest("erp", "name|IBAN\nTarnwick Tools|DE89370400440532013000")
    shop.ingest("bank", "name|city|IBAN\nTarnwick Tools Europe|Bremen|DE89 3704 0044 0532 0130 00")
    assert shop.id_of("bank:1") == "C1"
    assert "0532" not in str(shop.store.show("C1"))
