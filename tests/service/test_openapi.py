"""The OpenAPI document is true to the routes."""

import json
import re

import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate

QUERIES = json.dumps({"q0": {"query": "Okapi Freight"}})
EXTEND = json.dumps({"ids": ["C1"], "properties": [{"id": "city"}]})
CALLS = [
    ("get", "/api/v1/lookup", {"query_string": {"name": "Okapi Freight", "website": "okapifreight.com"}}),
    ("post", "/api/v1/lookup", {"json": {"records": [{"name": "Okapi Freight"}, {}]}}),
    ("get", "/api/v1/companies/{id}", {}),
    ("get", "/api/v1/search", {"query_string": {"text": "okapi"}}),
    ("get", "/reconcile", {"query_string": {"queries": QUERIES}}),
    ("post", "/reconcile", {"data": {"queries": QUERIES}}),
    ("post", "/reconcile", {"data": {"extend": EXTEND}}),
    ("get", "/reconcile/suggest/entity", {"query_string": {"prefix": "oka"}}),
    ("get", "/reconcile/suggest/property", {}),
    ("get", "/reconcile/properties", {}),
    ("get", "/reconcile/preview/{id}", {}),
    ("get", "/metrics", {}),
    ("get", "/health", {}),
]


@pytest.fixture
def document(stranger):
    return stranger.get("/openapi.json").json


def test_the_document_is_valid_and_lists_exactly_the_routes(document, stranger):
    validate(document)
    routes = {
        (method.lower(), re.sub(r"<path:(\w+)>", r"{\1}", rule.rule))
        for rule in stranger.application.url_map.iter_rules()
        for method in rule.methods - {"HEAD", "OPTIONS"}
        if rule.endpoint not in ("static", "openapi")
    }
    documented = {(method, path) for path, methods in document["paths"].items() for method in methods}
    assert documented == routes == {call[:2] for call in CALLS}


@pytest.mark.parametrize(("method", "path", "given"), CALLS)
def test_a_reply_fits_its_schema(document, client, method, path, given):
    reply = client.open(path.format(id="C1"), method=method, **given)
    content = document["paths"][path][method]["responses"]["200"]["content"]
    assert (reply.status_code, [reply.mimetype]) == (200, list(content))
    if reply.is_json:
        Draft202012Validator(document | content[reply.mimetype]["schema"]).validate(reply.json)


@pytest.mark.parametrize(("method", "path", "given"), [call for call in CALLS if call[1] != "/health"])
def test_every_route_but_the_health_needs_the_token(stranger, token, method, path, given):
    for header in ("", "Bearer", "Bearer wrong", "Bearer é", f"Basic {token}", f"Bearer {token}x"):
        reply = stranger.open(path.format(id="C1"), method=method, headers={"Authorization": header}, **given)
        assert (reply.status_code, reply.headers["WWW-Authenticate"], list(reply.json)) == (401, "Bearer", ["error"])


def test_our_own_routes_take_no_token_from_the_address(stranger, token):
    assert stranger.get("/api/v1/companies/C1", query_string={"token": token}).status_code == 401
