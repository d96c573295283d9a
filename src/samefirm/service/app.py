"""The web application: its routes, and who may call them."""

from typing import Any

from flask import Flask, Response, request
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import RequestEntityTooLarge, Unauthorized

from samefirm.service import openapi
from samefirm.service.companies import Companies
from samefirm.service.messages import MAX_BODY_BYTES
from samefirm.service.monitoring import HEALTH, Monitor
from samefirm.service.reconciliation import RECONCILE, Reconciling, token_in_address
from samefirm.service.workers import Answering
from samefirm.store import NotFound, Store
from samefirm.web import is_token, json_app

_DOCUMENT = "/openapi.json"
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; sandbox"
# The Reconciliation Service API demands these. They give a strange page nothing, as no browser adds the token itself.
_CROSS_ORIGIN = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Headers": "Authorization"}


def create_app(store: Store, token: str, answering: Answering) -> Flask:
    """Make the web application. Lookups and searches go to `answering`, which is the store or the workers."""
    app = json_app(__name__, MAX_BODY_BYTES, mistake_status=503)
    app.url_map.merge_slashes = False  # A source's id may be an address.
    monitor = Monitor(app, store, answering)
    parts = Companies(store, monitor), Reconciling(store, monitor), monitor
    routes = [route for part in parts for route in part.routes()]
    for route in routes:
        app.add_url_rule(route.rule, route.name, route.answer, methods=[route.method])
    document = openapi.document((route, _security(route.method, route.path)) for route in routes)
    app.add_url_rule(_DOCUMENT, "openapi", lambda: document)

    @app.before_request
    def refuse_strangers() -> None:
        given = _given_tokens()
        if not (all(is_token(own, token) for own in given) if given else _is_public()):
            how = f"Send the header Authorization: Bearer TOKEN, or in OpenRefine add {RECONCILE}?token=TOKEN."
            raise Unauthorized(f"The token is missing or wrong. {how}", www_authenticate=WWWAuthenticate("bearer"))

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = _POLICY
        if request.path.startswith(RECONCILE):
            response.headers.update(_CROSS_ORIGIN)
        return response

    @app.errorhandler(NotFound)
    def not_found(error: NotFound) -> tuple[dict[str, Any], int]:
        return {"error": str(error)}, 404

    @app.errorhandler(RequestEntityTooLarge)
    def too_large(error: RequestEntityTooLarge) -> tuple[dict[str, Any], int]:
        return {"error": f"The body is over the limit of {MAX_BODY_BYTES:,} bytes. Send fewer records at once."}, 413

    return app


def _given_tokens() -> list[str]:
    scheme, _, in_header = request.headers.get("Authorization", "").partition(" ")
    given = [in_header.strip()] if scheme.lower() == "bearer" else []
    if request.path.startswith(RECONCILE) and (in_address := token_in_address()):
        given.append(in_address)
    return given


def _is_public() -> bool:
    """Say whether the request only asks what the service can do, which tells nothing that the store holds."""
    is_manifest = request.path == RECONCILE and request.method != "POST" and not request.args
    return is_manifest or request.path in (_DOCUMENT, HEALTH) or request.method == "OPTIONS"


def _security(method: str, path: str) -> list[dict[str, list[str]]]:
    ways: list[dict[str, list[str]]] = [{"bearer": []}]
    if path.startswith(RECONCILE):
        ways.append({"query": []})
    return [*ways, {}] if (method, path) in (("GET", RECONCILE), ("GET", HEALTH)) else ways
