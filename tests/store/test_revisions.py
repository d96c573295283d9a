"""New rows take back an early merge that only the matcher made."""

import shutil
import sqlite3
from collections import Counter
from contextlib import closing

import numpy as np
import pyarrow as pa
import pytest

import samefirm
from samefirm import Store
from samefirm.evaluation import score_clusters
from samefirm.match.matcher import Matcher
from samefirm.store import neighbourhood
from samefirm.store.log import GROUP
from samefirm.store.reviewed import ReviewedStore
from samefirm.synthetic import duplicated_list

HEADER = "id|name|address|city|country|website\n"
VAGUE = HEADER + "1|Tarnwick Quillfeather"
IN_LEEDS = "|Tarnwick Quillfeather|12 Elm St|Leeds|GB|\n"
NAMESAKE = HEADER + "1|Tarnwick Quillfeather|80 Lake Ave|Dayton|US|"


@pytest.fixture
def early(shop):
    """A bare name has joined the only company of that name."""
    shop.ingest("a", VAGUE)
    shop.ingest("b", f"{HEADER}1{IN_LEEDS}2{IN_LEEDS}")
    assert shop.id_of("a:1") == shop.id_of("b:1") == "C1"
    return shop


def state(store):
    with closing(sqlite3.connect(store.path)) as db:
        query = "SELECT row, company, site, grp, held FROM members WHERE state = 'active'"
        return {row: place for row, *place in db.execute(query)}


def test_a_bare_name_leaves_its_company_once_a_namesake_fits_it_as_well(early):
    ingested = early.ingest("c", NAMESAKE)
    assert ingested.parted == 1
    assert "1  of earlier runs left a company" in str(ingested)
    assert early.id_of("b:1") == early.id_of("b:2") == early.id_of("C1") == "C1"
    assert len({early.id_of(row) for row in ("a:1", "b:1", "c:1")}) == 3
    assert early.store.show("a:1").status == "resolved"
    assert early.store.pairs(company="a:1")
    assert [entry.left for entry in early.store.log(run=3).entries if entry.action == "expel"] == ["a:1"]
    changes = {line["source"]: line for line in early.files(since=2)["changes"]}
    assert (changes["a"]["change"], changes["a"]["previous_company_id"]) == ("regrouped", "C1")


def test_a_person_can_put_the_row_back_for_good(early):
    early.ingest("c", NAMESAKE)
    early.store.merge("a:1", "C1")
    assert early.ingest("d", HEADER + "1|Tarnwick Quillfeather|3 Rue Haute|Lyon|FR|").parted == 0
    assert early.id_of("a:1") == "C1"


@pytest.mark.parametrize("reason", ["edit", "retired", "answer", "threshold", "setting"])
def test_a_company_stays_whole_if_it_rests_on_more_than_this_matchers_view(early, reason):
    if reason == "edit":
        early.ingest("b", HEADER + "2|Tarnwick Quillfeather|12 Elm Street|Leeds|GB|")
    elif reason == "retired":
        early.ingest("b", f"{HEADER}1{IN_LEEDS}", snapshot=True)
    elif reason == "answer":
        early.ingest("d", HEADER + "1|Okapi Freight")
        early.store.merge("d:1", "a:1")
    settings = {"threshold": {"threshold": 0.61}, "setting": {"revise": False}}.get(reason, {})
    assert early.ingest("c", NAMESAKE, **settings).parted == 0
    assert early.id_of("a:1") == early.id_of("b:1")


@pytest.mark.parametrize("seed", range(2))
def test_a_list_in_parts_ends_as_dedupe_has_it_and_every_step_can_be_undone(seed, tmp_path):
    rows = duplicated_list(1500, seed, rows_per_company=6)[0].select(["id", "name", "city"])
    store, parted, before = Store(tmp_path / "firms.db", threads=1), 0, {}
    for number, part in enumerate(np.array_split(np.random.default_rng(seed).permutation(len(rows)), 4)):
        ingested = store.ingest(rows.take(part), f"part{number}")
        after, parted = state(store), parted + ingested.parted
        went_to = Counter((place[0], after[row][0]) for row, place in before.items())
        for company in {was for was, _ in went_to if sum(own == was for own, _ in went_to) > 1}:
            leads_to = int(store.show(f"C{company}").id[1:])
            assert went_to[company, leads_to] == max(rows for (was, _), rows in went_to.items() if was == company)
        if number == 3:
            copy = Store(shutil.copy(store.path, tmp_path / "copy.db"), threads=1)
            copy.rebuild()
            assert state(copy) == after
            copy.undo(run=ingested.run)
            assert state(copy) == before
            copy.ingest(rows.take(part), f"part{number}")
            assert state(copy) == after
        before = after
    assert parted
    whole = samefirm.dedupe(rows, out=tmp_path / "out", threads=1).crosswalk.sort_by("source_id")
    with closing(sqlite3.connect(store.path)) as db:
        stored = db.execute("SELECT company FROM members JOIN rows ON id = row ORDER BY source_id").fetchall()
    shared = score_clusters(
        *(np.unique(own, return_inverse=True)[1].ravel() for own in (whole["company_id"].to_pylist(), stored))
    )
    assert min(shared.pair_precision, shared.pair_recall) >= 0.95


def test_a_group_that_is_not_derived_again_stays_whole_and_still_grows(tmp_path, monkeypatch):
    monkeypatch.setattr("samefirm.store.unsettled._FEW_ROWS", 0)
    monkeypatch.setattr("samefirm.store.unsettled._GROWTH", 100)
    store, names = Store(tmp_path / "firms.db"), ["Zorvane Foods", "Quillfeather Bakery", "Okapi Freight"]
    store.ingest(pa.table({"name": names, "website": ["zorvane.com", "quillfeather.com", "okapi.com"]}), "erp")
    reviewed = ReviewedStore(store.path)
    for row in (2, 3):
        reviewed.correct("join", GROUP, [row], [], 1)
    seen, resolve = [], neighbourhood.resolve
    monkeypatch.setattr(
        neighbourhood, "resolve", lambda *given, **named: seen.append(given) or resolve(*given, **named)
    )
    store.ingest(pa.table({"name": ["Okapi Freight Ltd"], "website": ["okapi.com"]}), "crm")
    assert [len(matcher.index) for matcher, *_ in seen] == [2]
    assert len({store.show(row).group_id for row in ("erp:1", "erp:2", "erp:3", "crm:1")}) == 1


def test_a_company_that_a_new_row_plainly_fits_is_not_compared_with_itself_again(shop, monkeypatch):
    addresses = ["12 Elm St", "12 Elm Street, Unit 4", "80 Lake Ave", "80 Lake Avenue, Unit 9"]
    lines = [f"{at}|Tarnwick Quillfeather|{address}|Leeds|GB|tarnwick.com\n" for at, address in enumerate(addresses)]
    shop.ingest("a", HEADER + "".join(lines))
    before, compared, score_within = state(shop.store), [], Matcher.score_within

    def spy(matcher, left, right, *grains):
        compared.extend(matcher.index.clues.places.postcode[np.stack([left, right], 1)].any(axis=1))
        return score_within(matcher, left, right, *grains)

    monkeypatch.setattr(Matcher, "score_within", spy)
    shop.ingest(
        "b", "id|name|address|city|postcode|website\n1|Tarnwick Quillfeather|80 Lake Ave|Leeds|LS1 4AP|tarnwick.com"
    )
    assert compared and all(compared)  # Only the new row has a postcode.
    assert before[1] != before[3]
    assert state(shop.store) == before | {5: before[3]}
