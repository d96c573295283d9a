import pyarrow as pa
import pytest

from samefirm import SamefirmError, Store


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


def test_a_store_of_another_normaliser_answers_at_once(three, monkeypatch):
    monkeypatch.setattr("samefirm.store.engine.code_version", lambda *_, **__: "improved")
    three.store = Store(three.store.path)
    assert three.store.lookup(website="tarnwick.com").company_id == "C1"
    three.ingest("d", "website\ntarnwick.com")
    assert three.id_of("d:1") == three.store.lookup(website="tarnwick.com").company_id == "C1"


@pytest.mark.parametrize(
    ("record", "company"),
    [
        ({"phone": "+1 (937) 555 2101"}, "C1"),
        ({"phone": "9375552101"}, "C1"),
        ({"email": "ap@tarnwick.com"}, "C1"),
        ({"website": "tarnwick.com"}, "C1"),
        ({"registration": "FR 56 492 718 531"}, "C3"),
        ({"phone": "212-555-2101"}, None),
    ],
)
def test_one_identifier_is_enough_for_a_lookup(three, record, company):
    assert three.store.lookup(**record).company_id == company


def test_a_phone_of_two_companies_names_both_and_chooses_neither(three):
    three.ingest("d", "name|phone\nZorvane Holdings|937-555-2101")
    match = three.store.lookup(phone="937-555-2101")
    assert (match.status, match.company_id) == ("review", None)
    assert {one.name for one in match.candidates} == {"Tarnwick Tools", "Zorvane Holdings"}


def test_a_known_firm_at_a_new_address_gives_the_company_and_no_site(three):
    match = three.store.lookup("Quillfeather Bakery", address="9 Elm St", city="Akron", region="OH")
    assert (match.status, match.company_id, match.site_id, match.name) == (
        "resolved",
        "C2",
        None,
        "Quillfeather Bakery",
    )
    assert match.candidates[0].company_id == "C2"


def test_an_unknown_firm_comes_with_its_nearest_companies(three):
    match = three.store.lookup("Quillfeather Marine Engines", city="Lyon", country="FR")
    assert match.company_id is None
    assert [one.name for one in match.candidates] == ["Quillfeather Bakery"]


def test_records_of_a_batch_do_not_lead_each_other_to_a_company(three):
    records = [
        {"name": "Tarnwick Tools", "website": "tarnwick.com", "registration": "31-4159267", "country": "US"},
        {"name": "Zorvane Holdings", "registration": "31-4159267", "country": "US"},
        {"name": "Tarnwick Tools", "website": "tarnwick.com", "registration": "27-1828182", "country": "US"},
        {"city": "Leeds"},
        {"name": "Quillfeather Bakery", "city": "Dayton", "region": "OH", "postcode": 45402.0},
    ]
    found = three.store.lookup_many(records)
    assert [match.company_id for match in found] == ["C1", None, "C1", None, "C2"]
    assert three.store.lookup_many([]) == []


@pytest.mark.parametrize("stored", ["Zorvane", "Barillo"])
def test_another_records_name_does_not_make_two_streets_sound_alike(shop, stored):
    shop.ingest("a", f"name|address\nOkapi Freight|4 Baruela Street\nBaruela Tools|\n{stored} Bakery|")
    record = {"name": "Okapi Freight", "address": "4 Barillo Street"}
    assert shop.store.lookup_many([record, {"name": "Barillo Optics"}])[:1] == shop.store.lookup_many([record])


def test_any_row_of_a_company_vetoes_a_match_with_it(shop):
    rows = "".join(f"\nOkapi Freight|okapi.com|{number} Elm St|Dayton" for number in range(1, 30))
    shop.ingest("a", f"name|website|address|city|registration{rows}\nZorvane|okapi.com|||FR56492718531")
    record = {"name": "Okapi Freight", "address": "1 Elm St", "city": "Dayton"}
    found = shop.store.lookup_many([record, record | {"registration": "FR40303265045"}])
    assert (shop.store.stats().companies, [match.company_id for match in found]) == (1, ["C1", None])


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("QUILLF bakery", ["C2"]),
        ("feather", ["C2"]),
        ("tarnwick.com", ["C1"]),
        ("c3", ["C3"]),
        ("a:1", ["C1"]),
        ("https://branch.axisbank.com/pune?x=1", ["C4"]),
        ("brindle.wordpress.com", ["C5"]),
        ("elan caf", ["C5"]),
        ("Zorvane Manufacturing Inc", ["C6"]),
        ("zorvane mf", ["C6"]),
        ("青山", ["C7"]),
        ('" OR * NEAR(', []),
        ("%", []),
        ("\ud800", []),
        ("", []),
    ],
)
def test_search_reads_names_hosts_and_ids_as_they_are_typed(three, text, found):
    rows = "Axis Pune|branch.axisbank.com\nÉlan Café|https://brindle.wordpress.com/menu\nZORVANE MFG\n青山商店"
    three.ingest("d", f"name|website\n{rows}")
    assert [company["company_id"] for company in three.store.search(text)] == found


def test_an_answer_has_the_companys_source_ids_and_the_records_own_id(three):
    three.ingest("d", "id|name|website\n8|Tarnwick Tools|tarnwick.com\n9|Tarnwick Tools Inc|tarnwick.com")
    known, unknown = three.store.lookup_many([{"id": 17, "website": "tarnwick.com"}, {"id": "x", "name": "Halvorsen"}])
    assert (known.id, known.source_ids) == ("17", {"a": ["1"], "d": ["8", "9"]})
    assert (unknown.id, unknown.source_ids) == ("x", {})


def test_a_store_that_is_kept_open_answers_as_a_new_one_after_every_kind_of_change(three):
    reader, store = Store(three.store.path), three.store
    records = [{"website": "tarnwick.com"}, {"name": "Quillfeather Bakery", "city": "Dayton"}, {"name": "Zorvane"}]
    rows = "id|name|website\n" + "".join(f"{id}|Tarnwick Tooling|tarnwick.com\n" for id in range(3))
    changes = [
        lambda: three.ingest("a", f"{rows}9|Zorvane|zorvane.io".replace("\n1|", "\n5|")),
        lambda: store.split("a:0", "a:2"),
        lambda: store.merge("a:9", "a:1"),
        lambda: three.ingest("a", "id|name|website\n9|Halvorsen Optics|halvorsen.no"),
        lambda: store.undo(run=max(store.stats().runs)),
        lambda: store.erase("a:9"),
    ]
    answers = [reader.lookup_many(records)]
    for change in changes:
        change()
        answers.append(reader.lookup_many(records))
        assert answers[-1] == Store(store.path).lookup_many(records) != answers[-2]


@pytest.fixture
def mastered(tmp_path):
    rows = {"id": ["0017", "18", "V9"], "name": ["Tarnwick Tools", "Okapi Freight", "Quillfeather Bakery"]}
    store = Store(tmp_path / "firms.db")
    store.ingest(pa.table(rows), "erp", master="erp")
    store.ingest(pa.table({"id": ["44"], "name": ["Zorvane Holdings"]}), "crm")
    return store


@pytest.mark.parametrize(
    ("record", "master_id", "rule"),
    [
        ({"name": "Okapi Freight", "master_id": "V9"}, "V9", "master_id"),
        ({"master_id": " 18"}, "18", "master_id"),
        ({"master_id": 17.0}, "0017", "master_id"),
        ({"name": "Okapi Freight", "master_id": "44"}, "18", "site"),
        ({"name": "Okapi Freight", "master_id": "#N/A"}, "18", "site"),
        ({"master_id": "99"}, None, "new"),
    ],
)
def test_a_lookup_obeys_a_master_id(mastered, record, master_id, rule):
    match = mastered.lookup(**record)
    assert (match.master_id, match.rule) == (master_id, rule)
    assert mastered.lookup_many([record] * 25) == [match] * 25


def test_a_written_rule_comes_before_a_master_id(mastered):
    never = {"never": [[{"name": "Okapi Freight"}, {"name": "Quillfeather Bakery"}]]}
    assert Store(mastered.path, rules=never).lookup("Okapi Freight", master_id="V9").master_id == "18"


def test_a_files_master_ids_are_obeyed_unless_nearly_all_point_to_strangers(mastered, capsys):
    rows = pa.table({"name": ["Okapi Freight"] * 25, "master_id": ["V9"] * 25})
    assert set(mastered.lookup_file(rows[:5])["master_id"].to_pylist()) == {"V9"}
    assert set(mastered.lookup_file(rows)["master_id"].to_pylist()) == {"18"}
    assert "The master_id of 25 rows is not obeyed" in capsys.readouterr().err


def test_a_lookup_of_a_file_says_which_rows_get_no_line(tmp_path, command_line):
    (store := Store(tmp_path / "firms.db")).ingest([{"name": "Brindle Mfg", "city": "Dayton"}], "erp")
    (tmp_path / "asked.csv").write_text("name,city\nOkapi Freight,\nSubtotal,\n,\nname,city\nBrindle Mfg,Dayton\n")
    _, printed, notes = command_line("store", "lookup", store.path, "--file", tmp_path / "asked.csv")
    assert [line.split(",")[:2] for line in printed.splitlines()[1:]] == [["1", "new"], ["2", "resolved"]]
    assert 'set aside 2 rows that are no business: total "Subtotal"; repeated header "name, city"' in notes
    assert "empty or set aside" in notes


DOOR = "12 Mill Lane|Dayton|OH"


def lookup_at_door(shop, name):
    return shop.store.lookup(name, address="12 Mill Lane", city="Dayton", region="OH")


def test_after_a_split_each_row_looks_up_to_its_own_side(shop):
    names = ["Tarnwick Tools", "Tarnwick Tools Inc", "Tarnwick Tool", "Tarnwik Tools"]
    shop.ingest(
        "a", "\n".join(["id|name|address|city|region", *(f"{at}|{own}|{DOOR}" for at, own in enumerate(names))])
    )
    assert len({shop.id_of(f"a:{at}") for at in range(len(names))}) == 1
    split = shop.store.split("a:1")
    for at, name in enumerate(names):
        match = lookup_at_door(shop, name)
        assert (match.status, match.company_id) == ("resolved", shop.id_of(f"a:{at}"))
    shop.store.undo(split.entry)
    assert lookup_at_door(shop, names[1]).company_id == shop.id_of("a:0")


@pytest.mark.parametrize("parted", ["a:1", "a:3"])
def test_a_record_that_equals_rows_on_both_sides_of_a_split_goes_to_review(shop, parted):
    shop.ingest("a", "\n".join(["id|name|address|city|region", *(f"{id}|Tarnwick Tools|{DOOR}" for id in "123")]))
    assert lookup_at_door(shop, "Tarnwick Tools").status == "resolved"
    shop.store.split(parted)
    assert lookup_at_door(shop, "Tarnwick Tools").status == "review"
