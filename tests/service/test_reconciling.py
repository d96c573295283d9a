"""The Reconciliation Service API, asked as OpenRefine asks it."""

import json
from dataclasses import replace

import pytest

from samefirm.store import Match


def reconcile(client, *queries):
    reply = client.post("/reconcile", data={"queries": json.dumps(dict(enumerate(queries)))})
    return [reply.json[str(number)]["result"] for number in range(len(queries))]


def extend(client, ids, names):
    query = {"ids": ids, "properties": [{"id": name} for name in names]}
    return client.post("/reconcile", data={"extend": json.dumps(query)}).json


def test_only_a_resolved_company_is_a_match(client, id_of):
    sure = {"query": "Okapi", "type": "company", "properties": [{"pid": "website", "v": "okapifreight.com"}]}
    doubtful = {"query": "Okapi Freight Canada", "properties": [{"pid": "registration", "v": "91-9934121"}]}
    (best, *_), near, blank = reconcile(client, sure, doubtful, {"query": ""})
    assert (best["id"], best["name"], best["match"], best["score"]) == (id_of("1003"), "Okapi Freight Inc", True, 100)
    assert [(own["id"], own["match"]) for own in near] == [(id_of("1003"), False)]
    assert blank == []


def test_the_match_comes_first_even_if_another_company_scores_higher(client, store, monkeypatch):
    match = store.lookup(website="okapifreight.com")
    matched = match.candidates[0]._replace(score=0.2)
    rival = matched._replace(company_id="C99", score=1.0)
    monkeypatch.setattr(store, "lookup_many", lambda records: [replace(match, candidates=[rival, matched])] * 2)
    both, limited = reconcile(client, {"query": "Okapi"}, {"query": "Okapi", "limit": 1})
    assert [(own["id"], own["match"], own["score"]) for own in both] == [
        (match.company_id, True, 100),
        ("C99", False, 99.9),
    ]
    assert limited == both[:1]


def test_a_property_may_be_a_number_a_boolean_a_reconciled_cell_or_several(client, store, monkeypatch):
    asked = []
    monkeypatch.setattr(store, "lookup_many", lambda records: asked.extend(records) or [Match()])
    given = {"postcode": 45402.0, "city": {"id": "Q34739", "name": "Dayton"}, "phone": ["111", 222], "status": False}
    properties = [{"pid": pid, "v": v} for pid, v in (*given.items(), ("address", "Unit 4"), ("address", "9 Elm St"))]
    reconcile(client, {"query": "Acme", "properties": properties})
    record = {"name": "Acme", "postcode": "45402", "city": "Dayton", "phone": "111\n222", "address": "Unit 4, 9 Elm St"}
    assert asked == [record | {"status": "false"}]


def test_an_id_finds_its_company_but_is_no_match(client, id_of):
    (found,), unknown = reconcile(client, {"query": id_of("1004")}, {"query": "C999"})
    assert (found["name"], found["match"], unknown) == ("Quillfeather Bakery", False, [])


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"query": "Acme"}, "needs the form field queries"),
        ({"queries": '{"q": {"properties": [{"pid": "city", "v": {}}]}}'}, "queries.q.properties.0.v: "),
        ({"queries": "{"}, "Invalid JSON"),
        ({"queries": '{"q": {"properties": [{"pid": "citty", "v": "Dayton"}]}}'}, "Did you mean city?"),
        ({"queries": json.dumps({"q": {"properties": [{"pid": "city", "v": ["a" * 9000, "b" * 9000]}]}})}, "10,000"),
        ({"queries": json.dumps(dict.fromkeys(range(1001), {"query": "Acme"}))}, "at most 1000"),  # noqa: RUF024
        ({"extend": json.dumps({"ids": ["C1"] * 101, "properties": []})}, "at most 100"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_query_is_refused_with_its_cause(client, form, message):
    reply = client.post("/reconcile", data=form)
    assert reply.status_code == 400
    assert message in reply.json["error"]


def test_values_are_fetched_for_reconciled_cells_without_adding_rows(client, store, id_of):
    store.merge("erp:1005", into="erp:1003")
    assert extend(client, [id_of("1003"), "C999"], ["city", "phone", "rows"])["rows"] == {
        id_of("1003"): {"city": [{"str": "Tacoma"}], "phone": [], "rows": [{"str": "erp:1003; erp:1005"}]},
        "C999": {"city": [], "phone": [], "rows": []},
    }


def test_a_token_in_the_address_reaches_every_address_of_the_manifest(stranger, token, id_of):
    """The addresses are put together here as OpenRefine's pages do it."""
    manifest = stranger.get(f"/reconcile?token={token}").json
    entity, field, propose = (
        part["service_url"] + part["service_path"]
        for part in (*manifest["suggest"].values(), manifest["extend"]["propose_properties"])
    )
    assert stranger.get(f"{entity}&prefix=tarnw&type=company").json["result"] == [
        {"id": id_of("1002"), "name": "Tarnwick Joinery LLC", "description": "Albany, NY, tarnwickjoinery.com"}
    ]
    assert stranger.get(f"{entity}&prefix=tarnw&cursor=1").json["result"] == []
    assert [own["id"] for own in stranger.get(f"{field}&prefix=Post").json["result"]] == ["postcode"]
    assert {"id": "rows", "name": "rows"} in stranger.get(f"{propose}?type=company").json["properties"]
    assert "145 Mill Lane" in stranger.get(manifest["preview"]["url"].replace("{{id}}", id_of("1002"))).text


def test_the_manifest_is_public_and_gives_no_token_away(stranger, client, token):
    assert stranger.get("/reconcile").json["authentication"] == {"type": "apiKey", "in": "query", "name": "token"}
    assert token not in stranger.get("/reconcile").text
    assert stranger.get("/reconcile?token=wrong").status_code == 401
    assert client.get("/reconcile?token=wrong").status_code == 401


def test_pages_elsewhere_may_call_only_the_reconciliation_routes(stranger, client):
    for reply in (stranger.options("/reconcile"), stranger.post("/reconcile"), client.get("/reconcile/properties")):
        assert reply.headers["Access-Control-Allow-Origin"] == "*"
    assert "Access-Control-Allow-Origin" not in client.get("/api/v1/companies/C1").headers


def has(value, **kinds):
    """Whether a JSON object has each of these members, with a value of that type."""
    return all(isinstance(value.get(name), kind) for name, kind in kinds.items())


def all_named(items):
    return bool(items) and all(has(item, id=str, name=str) for item in items)


def test_replies_have_what_version_0_2_of_the_specification_requires(client, id_of):
    manifest = client.get("/reconcile").json
    assert has(manifest, name=str, identifierSpace=str, schemaSpace=str) and "0.2" in manifest["versions"]
    assert all_named(manifest["defaultTypes"])
    assert has(manifest["preview"], width=int, height=int) and "{{id}}" in manifest["preview"]["url"]

    found, nobody = reconcile(client, {"query": "Okapi Freight Inc"}, {"query": "Nobody"})
    assert all_named(found) and nobody == []
    assert all(has(one, score=int | float, match=bool) and all_named(one["type"]) for one in found)

    for path in ("entity?prefix=oka", "property?prefix=c"):
        assert all_named(client.get(f"/reconcile/suggest/{path}").json["result"])
    proposed = client.get("/reconcile/properties?type=company").json["properties"]
    assert all_named(proposed)

    extended = extend(client, [id_of("1004"), "C999"], [one["id"] for one in proposed])
    assert all_named(extended["meta"])
    cells = [cell for row in extended["rows"].values() for cells in row.values() for cell in cells]
    kinds = {tuple((name, type(value)) for name, value in cell.items()) for cell in cells}
    assert kinds and kinds <= {(("str", str),), (("int", int),), (("float", float),)}
