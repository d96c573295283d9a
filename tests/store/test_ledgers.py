"""Sources that have several lines for one id."""

import pytest

from samefirm import SamefirmError

HEADER = "id|name|city|Invoice|Amount\n"
JANUARY = "1|Okapi Freight|Tampa|A1|100\n1|Okapi Freight|Tampa|A2|20\n2|Pellam Books|Bath|A3|5\n"
FEBRUARY = "1|Okapi Freight|Tampa|B1|3\n2|Pellam Books|Bath|B2|4\n"


def totals(shop):
    return {line["company_id"]: int(line["Amount"]) for line in shop.files(sum="Amount")["companies"]}


@pytest.fixture(params=[200_000, 2])
def ledger(shop, request, monkeypatch):
    monkeypatch.setattr("samefirm.store.arrivals.ROWS_AT_ONCE", request.param)
    shop.ingest("ap", HEADER + JANUARY)
    return shop


def test_a_later_month_adds_its_lines_to_every_id(ledger):
    ingested = ledger.ingest("ap", HEADER + FEBRUARY)
    assert (ingested.new, ingested.edited, ingested.retired) == (2, 0, 0)
    assert totals(ledger) == {"C1": 123, "C3": 9}
    ledger.store.rebuild()
    assert totals(ledger) == {"C1": 123, "C3": 9}


def test_a_line_that_comes_again_is_not_doubled(ledger):
    ledger.ingest("ap", HEADER + FEBRUARY)
    assert ledger.ingest("ap", HEADER + JANUARY).repeat
    backwards = "\n".join(reversed((JANUARY + FEBRUARY + "1|Okapi Freight|Tampa|C1|1000").splitlines()))
    assert ledger.ingest("ap", HEADER + backwards).new == 1
    assert totals(ledger) == {"C1": 1123, "C3": 9}


def test_equal_lines_of_one_file_count_each(ledger):
    for _ in range(2):
        ledger.ingest("ap", HEADER + "1|Okapi Freight|Tampa|A2|20\n" * 3)
        assert totals(ledger) == {"C1": 160, "C3": 5}


@pytest.mark.parametrize(
    ("text", "settings"),
    [
        (HEADER + JANUARY.replace("Tampa", "Miami").replace("Bath", "York"), {}),
        (HEADER.replace("\n", "|Paid\n") + JANUARY.replace("\n", "|yes\n"), {}),
        (HEADER + JANUARY, {"columns": {"city": "none"}}),
    ],
)
def test_a_line_is_known_again_with_a_new_address_column_or_role(ledger, text, settings):
    assert ledger.ingest("ap", text, **settings).edited == 3
    assert totals(ledger) == {"C1": 120, "C3": 5}


def test_only_a_snapshot_replaces_the_lines(ledger):
    run = ledger.ingest("ap", HEADER + FEBRUARY, snapshot=True).run
    assert totals(ledger) == {"C1": 3, "C3": 4}
    ledger.store.undo(run=run)
    assert totals(ledger) == {"C1": 120, "C3": 5}


def test_lines_that_a_snapshot_replaced_can_be_added_again(ledger):
    ledger.ingest("ap", HEADER + FEBRUARY, snapshot=True)
    ledger.ingest("ap", HEADER + JANUARY)
    assert totals(ledger) == {"C1": 123, "C3": 9}


@pytest.mark.parametrize(
    ("run", "text", "left"), [(1, JANUARY, {"C1": 3, "C3": 4}), (2, FEBRUARY, {"C1": 120, "C3": 5})]
)
def test_a_month_can_be_undone_and_ingested_again(ledger, run, text, left):
    ledger.ingest("ap", HEADER + FEBRUARY)
    ledger.store.undo(run=run)
    assert totals(ledger) == left
    ledger.ingest("ap", HEADER + text)
    assert totals(ledger) == {"C1": 123, "C3": 9}


def test_a_source_is_a_ledger_from_the_first_file_that_repeats_an_id(shop):
    shop.ingest("ap", HEADER + FEBRUARY)
    shop.ingest("ap", HEADER + JANUARY)
    assert totals(shop) == {"C1": 123, "C2": 9}


@pytest.mark.parametrize("first_repeats", [True, False])
@pytest.mark.parametrize(("choice", "total"), [({"snapshot": True}, 201), ({"force": True}, 401)])
def test_a_changed_amount_in_a_list_with_one_repeated_id_is_not_added_unasked(shop, first_repeats, choice, total):
    others = "".join(f"{id}|Firm {id}|Bath||1\n" for id in range(2, 20))
    repeat = "2|Firm 2|York||1\n"
    shop.ingest("erp", HEADER + "1|Okapi Freight|Tampa||200\n" + others + repeat * first_repeats)
    later = HEADER + "1|Okapi Freight|Tampa||201\n" + others + repeat
    with pytest.raises(SamefirmError, match="only 1 of its 19 ids, so it may be a list or a ledger"):
        shop.ingest("erp", later)
    assert totals(shop)["C1"] == 200
    shop.ingest("erp", later, **choice)
    assert totals(shop)["C1"] == total


def test_further_addresses_of_one_id_are_added(shop):
    shop.ingest("ap", "id|name|city|Note\n1|Okapi Freight|Tampa\n1|Okapi Freight|Miami\n2|Pellam Books|Bath")
    assert shop.ingest("ap", "id|name|city|Note\n1|Okapi Freight|Orlando\n2|Pellam Books|York").new == 2


def test_the_lines_of_another_business_under_a_known_id_wait_for_one_answer(ledger):
    ingested = ledger.ingest("ap", HEADER + "2|Zorvane Labs|Reno|B1|7\n2|Zorvane Labs|Reno|B2|8")
    (pair,) = ledger.store.pairs()
    assert (ingested.quarantined, pair.left.fields["name"], pair.held) == (2, "Pellam Books", "C4")
    ledger.store.decide(pair.key, False)
    ledger.ingest("ap", HEADER + "2|Zorvane Labs|Reno|C1|9")
    assert totals(ledger) == {"C1": 120, "C3": 5, "C4": 24}
