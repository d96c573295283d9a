import logging

import pytest
from prometheus_client.parser import text_string_to_metric_families

SECRET = "Okapi"


def samples(client, name):
    families = text_string_to_metric_families(client.get("/metrics").text)
    found = (sample for family in families for sample in family.samples if sample.name == name)
    return {" ".join(value for _, value in sorted(one.labels.items())): one.value for one in found}


@pytest.fixture
def log(caplog):
    caplog.set_level(logging.INFO, "samefirm.service")
    return caplog


def test_anyone_may_ask_for_the_health_and_learns_nothing_else(stranger, store):
    assert stranger.get("/health").json == {"status": "ok"}
    assert stranger.get("/health", headers={"Authorization": "Bearer wrong"}).status_code == 401
    store.path.unlink()
    reply = stranger.get("/health")
    assert (reply.status_code, store.path.name in reply.text) == (503, False)


def test_the_metrics_count_requests_by_route_and_records_by_answer(client, stranger):
    client.post("/api/v1/lookup", json={"records": [{"website": "okapifreight.com"}, {"name": "Halvorsen"}, {}]})
    for id in ("C1", "erp:1003", "C999"):
        client.get(f"/api/v1/companies/{id}")
    stranger.get("/api/v1/companies/C1")
    assert samples(client, "samefirm_requests_total") == {
        "POST /api/v1/lookup 200": 1,
        "GET /api/v1/companies/{id} 200": 2,
        "GET /api/v1/companies/{id} 404": 1,
        "GET /api/v1/companies/{id} 401": 1,
    }
    assert samples(client, "samefirm_request_seconds_count")["GET /api/v1/companies/{id}"] == 4
    assert samples(client, "samefirm_lookups_total") == {"resolved": 1, "new": 2}


def test_each_request_is_logged_without_its_values(client, stranger, token, log):
    client.get("/api/v1/lookup", query_string={"name": SECRET})
    client.post("/api/v1/lookup", json={"records": [{SECRET: SECRET}]})
    stranger.get(f"/reconcile/preview/{SECRET}", query_string={"token": token})
    client.open(f"/{SECRET}", method=SECRET)
    assert [line.split(" ms=")[0] for line in log.messages] == [
        "method=GET route=/api/v1/lookup status=200",
        "method=POST route=/api/v1/lookup status=400",
        "method=GET route=/reconcile/preview/{id} status=404",
        "method=other route=other status=404",
    ]
    assert log.messages[0].endswith(" records=1")
    for text in (log.text, client.get("/metrics").text):
        assert SECRET.lower() not in text.lower()
        assert token not in text


def test_a_failure_is_logged_with_its_place_and_without_its_values(client, store, monkeypatch, log):
    monkeypatch.setattr(store, "show", {}.__getitem__)
    reply = client.get(f"/api/v1/companies/{SECRET}")
    assert (reply.status_code, list(reply.json)) == (500, ["error"])
    assert "KeyError in GET /api/v1/companies/{id}" in log.text
    assert "companies.py" in log.text
    assert SECRET not in log.text
