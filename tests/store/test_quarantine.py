import pyarrow as pa
import pytest

from samefirm import SamefirmError, Store


def test_the_later_sighting_and_its_followers_are_only_in_the_queue_and_the_crosswalk(doubtful):
    doubtful.ingest("web", "name|registration|country|email\nOkapi Shipping|09934121|GB|omar@gmail.com")
    files, stats = doubtful.files(), doubtful.store.stats()
    assert [line["status"] for line in files["crosswalk"]] == ["resolved", "review", "review"]
    for name in ("companies", "sites", "provenance", "contacts"):
        assert {line["company_id"] for line in files[name]} <= {"C1"}
    assert (stats.companies, stats.quarantined, stats.sources["crm"].companies, stats.shared) == (1, 2, 0, 0)
    assert {line["company_id"]: line["status"] for line in doubtful.store.search("okapi")} == {
        "C1": "resolved",
        "C2": "review",
    }
    assert doubtful.store.lookup("Okapi Shipping", registration="09934121", country="GB").status == "review"
    (line,) = files["review"]
    assert (line["left_owner"], line["right_owner"], line["right_id"], line["decision"]) == ("Ines", "Omar", "7", "")


@pytest.mark.parametrize(
    ("same", "names"), [(True, ["Okapi Freight Ltd"]), (False, ["Okapi Freight Ltd", "Okapi Shipping Ltd"])]
)
def test_an_answer_ends_the_quarantine_and_undoing_it_asks_again(doubtful, same, names):
    store, before = doubtful.store, doubtful.files()
    (pair,) = store.pairs()
    assert (pair.left.raw["owner"], pair.right.source, pair.right_company) == ("Ines", "crm", "C2")
    answer = store.decide(pair.key, same)
    assert (doubtful.names(), store.pairs_left()) == (names, 0)
    with pytest.raises(SamefirmError, match="not in the queue"):
        store.decide(pair.key, same)
    store.undo(answer.entry)
    assert (store.pairs(), doubtful.files()) == ([pair], before)


def test_a_row_that_fits_two_companies_hides_neither(doubtful):
    store = doubtful.store
    store.decide(store.pairs()[0].key, False)
    assert {found.company_id for found in store.lookup("Okapi", website="okapi.com").candidates} == {"C1", "C2"}
    assert doubtful.ingest("web", "name|website\nOkapi|okapi.com").quarantined == 1
    store.decide(store.pairs()[0].key, True)
    assert (len(doubtful.names()), store.pairs_left()) == (2, 0)


def test_undoing_the_earlier_run_frees_the_later_sighting(doubtful):
    doubtful.store.undo(run=1)
    assert (doubtful.names(), doubtful.store.pairs_left()) == (["Okapi Shipping Ltd"], 0)


def test_a_filled_in_review_file_is_obeyed_once_and_undone_as_one(doubtful):
    (line,) = doubtful.files()["review"]
    answers = pa.Table.from_pylist([line | {"decision": "same", "right_id": "7.0"}])
    decided = doubtful.store.apply_decisions(answers)
    assert (decided.same, decided.pairs_left, doubtful.id_of("crm:7")) == (1, 0, "C1")
    again = doubtful.store.apply_decisions(answers)
    assert (again.entry, again.known) == (None, 1)
    doubtful.store.undo(decided.entry)
    assert doubtful.store.pairs_left() == 1


def answers(*lines):
    return pa.Table.from_pylist(
        [dict(zip(("left_id", "right_id", "decision"), line.split(), strict=True)) for line in lines]
    )


def test_a_decision_may_split_any_two_rows(shop):
    shop.ingest("erp", "name|website\n" + "Tarnwick Tools|tarnwick.com\n" * 3)
    before = shop.files()
    decided = shop.store.apply_decisions(answers("2 3 different", "1 9 same"))
    assert shop.id_of("2") != shop.id_of("3")
    assert ["fits no two rows" in sentence for sentence in decided.unfit] == [True]
    shop.store.undo(decided.entry)
    assert shop.files() == before


def test_answers_that_contradict_each_other_do_not_merge(shop):
    shop.ingest("erp", "name\nTarnwick Tools\nOkapi Freight\nZorvane Holdings")
    for _ in range(2):
        decided = shop.store.apply_decisions(answers("1 2 same", "2 3 same", "1 3 different"))
        assert shop.id_of("1") != shop.id_of("3")
        assert ["contradicts" in sentence for sentence in decided.unfit] == [True]


def test_earlier_answers_are_listed_searched_and_changed(doubtful):
    store, (pair,) = doubtful.store, doubtful.store.pairs()
    store.decide(pair.key, False)
    (answer,) = store.answers("okapi SHIP")
    assert (answer.same, answer.who, answer.asked, store.answers("zorvane")) == (False, "ana", pair.key, [])
    store.change_answer(answer.key, True)
    assert ([one.same for one in store.answers()], doubtful.id_of("crm:7")) == ([True], "C1")
    store.change_answer(store.answers()[0].key, False)
    assert ([one.same for one in store.answers()], doubtful.id_of("crm:7")) == ([False], "C2")


def test_answers_given_at_once_are_undone_as_one_or_singly(doubtful):
    store, header = doubtful.store, "id|name|website|registration|country\n"
    doubtful.ingest("a", header + "1|Marrow Glass Ltd|marrow.com|07712345|GB\n2|Marrow Glazing|marrow.com|08854321|GB")
    assert store.pairs_left() == len(store.open_scores()) == 2
    assert [pair.held for pair in store.pairs(company="crm:7")] == ["C2"]
    batch = store.decide(list(store.open_scores()), True, "a band")
    assert {(one.batch, one.batch_reason) for one in store.answers()} == {(batch.entry, "a band")}
    store.undo(store.answers()[0].key)
    assert store.pairs_left() == 1
    store.undo(batch.entry)
    assert (store.pairs_left(), store.answers()) == (2, [])


def test_an_answer_holds_at_its_grain(shop):
    shop.ingest("erp", "name|address|city\n" + "Tarnwick Tools|12 Elm St|Dayton\n" * 2 + "Okapi Freight")
    lines = answers("1 2 different", "1 3 same").append_column("grain", pa.array(["site", "group"]))
    assert shop.store.apply_decisions(lines).unfit == []
    found = [(line["site_id"], line["company_id"], line["group_id"]) for line in shop.files()["crosswalk"]]
    assert found == [("S1", "C1", "G1"), ("S2", "C1", "G1"), ("S3", "C3", "G1")]
    assert [(line["group_id"], line["companies"]) for line in shop.files()["groups"]] == [("G1", "2")]
    assert shop.store.apply_decisions(lines).known == 2


def test_an_answer_that_contradicts_earlier_ones_says_which_it_overrules(three):
    assert "overrules" not in three.store.merge("b:1", "a:1").summary
    merge = three.store.merge("c:1", "a:1")
    apart = three.store.change_answer(merge.entry, False)
    joined = three.store.merge("c:1", "b:1")
    assert "overrules what was said in log entry" in joined.summary
    assert joined.summary.endswith(f" {apart.entry}.")


def test_a_list_in_parts_raises_no_more_questions_than_at_once(tmp_path):
    """Numbered funds with one door and one phone are all in doubt with each other."""
    names = [f"Tarnwick Quillfeather Fund {number} LP" for number in range(1, 41)]
    rows = pa.table(
        {"name": names, "address": ["12 Elm St"] * 40, "city": ["Leeds"] * 40, "phone": ["0113 496 0123"] * 40}
    )
    at_once, in_parts = Store(tmp_path / "at_once.db"), Store(tmp_path / "in_parts.db")
    at_once.ingest(rows, "erp")
    for first in range(0, 40, 4):
        in_parts.ingest(rows.slice(first, 4), f"part{first}")
    assert 39 <= in_parts.pairs_left() <= 1.2 * at_once.pairs_left()


@pytest.mark.parametrize("first", [True, False])
def test_of_two_companies_in_one_file_the_smaller_waits_wherever_it_stands(shop, first):
    stray = ["0|Okapi Shipping Ltd|okapi.com|09934121|GB"]
    others = [f"{id}|Okapi Freight Ltd|okapi.com|04512876|GB" for id in "123"]
    shop.ingest(
        "a", "\n".join(["id|name|website|registration|country", *(stray + others if first else others + stray)])
    )
    assert [line["source_id"] for line in shop.files()["crosswalk"] if line["status"] == "review"] == ["0"]
    large = shop.id_of("a:1")
    shop.store.decide(shop.store.pairs()[0].key, True)
    assert shop.id_of("a:0") == large
