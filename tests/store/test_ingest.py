import pytest

from samefirm import SamefirmError, Store
from samefirm.normalize import Field, normalize
from samefirm.store import normalised
from samefirm.store.database import transaction
from samefirm.store.sightings import role_rows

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


def test_a_resorted_file_without_ids_adds_no_sighting_and_the_crosswalk_follows_its_rows(shop):
    shop.ingest("erp", "name|city\nTarnwick Tools|Dayton\nOkapi Freight|Leeds")
    again = shop.ingest("erp", "city|name\nLeeds|Okapi Freight\nDayton|Tarnwick Tools")
    assert (again.new, again.unchanged) == (0, 2)
    assert [(line["source_id"], line["company_id"]) for line in shop.files()["crosswalk"]] == [("1", "C2"), ("2", "C1")]


def test_equal_rows_of_one_file_are_each_kept(shop):
    assert shop.ingest("erp", "name|website\n" + "Tarnwick Tools|tarnwick.com\n" * 500).new == 500
    shop.ingest("crm", "name|website\nTarnwick Tools|tarnwick.com")
    stats = shop.store.stats()
    assert (stats.sightings, stats.companies) == (501, 1)


def test_any_changed_cell_makes_a_new_sighting(shop):
    shop.ingest("erp", "id|name|website|spend\n1|Tarnwick Tools|tarnwick.com|10")
    shop.ingest("erp", "id|name|website|spend\n1|Tarnwick Tools|tarnwick.com|25")
    assert [sighting.raw["spend"] for sighting in shop.store.show("C1").sightings] == ["10", "25"]
    assert len(shop.files()["crosswalk"]) == 1


def test_the_crosswalk_shows_an_ids_latest_row_even_when_it_changes_back(shop):
    for name, company in (("Tarnwick Tools", "C1"), ("Okapi Freight", "C2"), ("Tarnwick Tools", "C1")):
        shop.ingest("erp", f"id|name\n1|{name}")
        assert [line["company_id"] for line in shop.files()["crosswalk"]] == [company]
    assert shop.store.stats().sightings == 2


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
        "a", header + "Quillfeather Bakery|Dayton|OH||31-4159265|US\nZorvane Holdings|||zorvane.com|31-4159265|US"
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


def test_a_lookup_finds_the_company_and_writes_nothing(three):
    before = three.store.path.read_bytes()
    match = three.store.lookup("Tarnwick", website="https://shop.tarnwick.com", postcode=None)
    assert (match.status, match.company_id, match.rule) == ("resolved", "C1", "domain")
    assert three.store.lookup("Quillfeather Bakery LLC", city="Dayton", region="Ohio").site_id == "S2"
    assert three.store.lookup("Zorvane Holdings").status == "new"
    assert three.store.path.read_bytes() == before


@pytest.mark.parametrize(
    ("record", "message"),
    [({"nmae": "A"}, "no field nmae"), ({"city": "Leeds"}, "needs a name"), ({"name": "a" * 10_001}, "over the limit")],
)
def test_a_bad_lookup_says_why(three, record, message):
    with pytest.raises(SamefirmError, match=message):
        three.store.lookup(**record)


def test_keys_of_another_normaliser_are_rebuilt_by_the_next_ingest(three, monkeypatch):
    monkeypatch.setattr("samefirm.store.index.code_version", lambda *packages: "improved")
    three.store = Store(three.store.path)
    with pytest.raises(SamefirmError, match="store rebuild"):
        three.store.lookup("Tarnwick Tools")
    three.ingest("d", "website\ntarnwick.com")
    assert three.id_of("d:1") == three.store.lookup(website="tarnwick.com").company_id == "C1"


def test_search_reads_names_domains_and_ids(three):
    for text, found in (("QUILLF bakery", ["C2"]), ("tarnwick.com", ["C1"]), ("c3", ["C3"]), ("%", []), ("", [])):
        assert [company["company_id"] for company in three.store.search(text)] == found


def test_an_ambiguous_or_unknown_id_is_refused(three):
    with pytest.raises(SamefirmError, match="Write a:1 or b:1 or c:1"):
        three.store.show("1")
    with pytest.raises(SamefirmError, match="no company C99"):
        three.store.show("C99")


def test_a_stored_record_reads_back_as_the_normaliser_made_it(shop):
    rows = "Torvexa f/k/a Élan Café Ltd|408 3rd St|51.5|-0.1|okapi.com\n|||\nशर्मा ट्रेडर्स\n青山商店|2-2-15"
    shop.ingest("a", f"name|address|lat|lon|website\n{rows}")
    with transaction(shop.store.path, 0) as db:
        made = normalize(role_rows(db, [4, 2, 1, 3]).drop_columns("source"))
        _, read = normalised.load(db, [4, 2, 1, 3])
    assert read.fingerprints().tolist() == made.fingerprints().tolist()
    ours, theirs = (records.sounds[records.field(Field.NAME).values].tolist() for records in (read, made))
    assert ours == theirs
