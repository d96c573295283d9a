import json

import pytest

import samefirm
from samefirm.service.app import create_app
from samefirm.tables import write_table

OURS = """
    id | name                    | city   | State | Division
    a1 | Quillfeather Bakery Inc | Dayton | Ohio  | North
    a2 | Quillfeather Bakery Inc | Austin | TX    | South
    a3 | Tarnwick Tools          | Dayton | OH    | North
"""
THEIRS = """
    id | name                | Province | Division
    b1 | Quillfeather Bakery | Texas    | south
    b2 | Tarnwick Tools      | Nevada   | South
    b3 | Tarnwick Tools      | OH       |
"""


@pytest.mark.parametrize("column", ["region", "State", "Division"])
def test_a_link_takes_the_reference_that_agrees_and_asks_about_no_other(table, column):
    result = samefirm.link(table(OURS), table(THEIRS), grain="company", must_agree=column)
    links = result.links().to_pydict()
    assert dict(zip(links["record_id"], links["reference_id"], strict=True)) == {"b1": "a2", "b3": "a3"}
    assert result.to_review == 0


def test_rows_that_differ_are_two_companies_and_a_blank_is_no_bridge(job):
    rows = "id|name|website|region\n1|Okapi Freight|okapi.com|Ohio\n2|Okapi Freight|okapi.com|OH\n"
    later = "id|name|website|address\n3|Okapi Freight|okapi.com|9 Elm St, Austin, TX 78701\n4|Okapi Freight|okapi.com|"
    found = job({"a": rows, "b": later}, must_agree="region")
    company = found.column("company_id")
    assert company["1"] == company["2"] != company["3"]
    assert not {("1", "3"), ("2", "3")} & found.asked.keys()


def test_a_store_applies_a_header_to_its_earlier_rows_and_to_lookups(store, table):
    store.ingest(table("id|name|website|Division\n1|Okapi Freight|okapi.com|North"), "a")
    later = "id|name|website|Division\n7|Okapi Freight|okapi.com|South"
    assert store.ingest(table(later), "b", must_agree="Division").founded == 1
    found = samefirm.Store(store.path).lookup_file(table(later + "\n8|Okapi Freight|okapi.com|West")).to_pydict()
    assert (found["status"], found["source_ids"]) == (["resolved", "new"], ["b:7", ""])
    store.rebuild(forget_rules=True)
    assert store.lookup_file(table("name|website|Division\nOkapi Freight|okapi.com|West"))["status"][0].as_py() != "new"


def test_a_record_gets_one_answer_from_a_file_from_python_and_over_http(store, table, capsys):
    store.ingest(table("name|website|Sales Org\nZorvane|zorvane.io|US2"), "erp", must_agree="Sales Org")
    store, statuses = samefirm.Store(store.path), ["resolved", "new", "resolved"]
    records = [{"name": "Zorvane", "website": "zorvane.io", "Sales Org": org} for org in ("US2", "US1", "")]
    assert store.lookup_file(records)["status"].to_pylist() == statuses
    assert capsys.readouterr().err.count("website=website; must agree: Sales Org\n") == 2
    assert [match.status for match in store.lookup_many(records)] == statuses
    assert store.lookup("Zorvane", website="zorvane.io", sales_org="US1").status == "new"
    with pytest.raises(samefirm.SamefirmError, match="Did you mean Sales Org"):
        store.lookup("Zorvane", **{"Sales Ogr": "US1"})

    client, url = create_app(store, "token", store).test_client(), "/api/v1/lookup"
    client.environ_base["HTTP_AUTHORIZATION"] = "Bearer token"
    assert [client.get(url, query_string=record).json["status"] for record in records] == statuses
    assert [match["status"] for match in client.post(url, json={"records": records}).json["matches"]] == statuses
    for bad in ({"Sales Ogr": "US1"}, {"Sales Org": ["US1"]}):
        assert client.post(url, json={"records": [records[0] | bad]}).status_code == 400
    queries = {org: {"query": "Zorvane", "properties": [{"pid": "Sales Org", "v": org}]} for org in ("US2", "US1")}
    found = client.post("/reconcile", data={"queries": json.dumps(queries)}).json
    assert [any(one["match"] for one in found[org]["result"]) for org in queries] == [True, False]


def test_explain_names_the_cause(table):
    result = samefirm.link(table(OURS), table(THEIRS), grain="company", must_agree="region")
    assert "must agree" in samefirm.explain(result.folder, "a3", "b2").verdict
    assert "must agree" in samefirm.explain(result.folder, "a1", "table1:a2").reason


def test_a_given_pair_that_differs_is_no_match(table, tmp_path, command_line):
    for name, text in {"ours": OURS, "theirs": THEIRS, "pairs": "left_id|right_id\na3|b2"}.items():
        write_table(tmp_path / f"{name}.csv", table(text))
    ours, theirs, pairs = (tmp_path / f"{name}.csv" for name in ("ours", "theirs", "pairs"))
    _, printed, _ = command_line("score", ours, theirs, "--pairs", pairs, "--must-agree", "region")
    assert ",no match," in printed
    assert "differs in a column that must agree" in printed


def test_a_column_that_could_keep_nothing_apart_is_refused(table):
    with pytest.raises(samefirm.SamefirmError, match="Only one list has a column city"):
        samefirm.link(table(OURS), table(THEIRS), must_agree="city")
    with pytest.raises(samefirm.SamefirmError, match="There is no column Segment"):
        samefirm.dedupe(table(OURS), must_agree="Segment")
