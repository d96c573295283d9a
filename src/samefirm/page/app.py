"""The page's web application. Only the person who started it can read or answer anything."""

import json
from collections.abc import Callable
from functools import cache, partial
from inspect import signature
from pathlib import Path
from types import MethodType
from typing import Any, get_type_hints

from flask import Flask, Response, abort, request, send_file
from pydantic import TypeAdapter, ValidationError

from samefirm.config import Config
from samefirm.page.subject import OutOfDate, Subject, Unconfirmed
from samefirm.page.views import Views
from samefirm.web import is_token, json_app

_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; require-trusted-types-for 'script'"
)


def guarded_app(package: str, token: str, framed: bool = False, proxied: bool = False) -> Flask:
    """Build an application that gives anybody on this machine the package's static page, and the rest for the token.

    A `framed` page may stand inside a notebook. A `proxied` one is reached under a name that we cannot know.
    """
    app = json_app(package, 1 << 20, mistake_status=409)
    policy = _POLICY if framed else f"{_POLICY}; frame-ancestors 'none'"

    @app.before_request
    def refuse_strangers() -> None:
        # A site that points its own name at this machine still sends that name as the host.
        is_local = request.host.partition(":")[0] in _LOOPBACK_NAMES
        foreign = not is_local or request.origin not in (None, request.host_url[:-1])
        is_call = request.endpoint not in ("page", "static", "shared.static")
        if (is_call and request.headers.get("Sec-Fetch-Site") == "cross-site") or (foreign and not proxied):
            abort(403, "This page answers only itself, at the address that samefirm printed.")
        if is_call and not is_token(request.headers.get("X-Token", ""), token):
            abort(403, "Open the whole address that samefirm printed last, including the part after the #.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        if request.endpoint != "page":
            response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        if request.path.endswith(".js") and response.status_code == 200:
            response.mimetype = "text/javascript"  # Windows' registry may say text/plain, which browsers will not run.
        return response

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    return app


def create_app(subject: Subject, token: str, config: Config, framed: bool = False, proxied: bool = False) -> Flask:
    """Build the page's application. It is not thread-safe, so serve it from one thread."""
    app, views = guarded_app(__name__, token, framed, proxied), Views(subject, config)

    @app.errorhandler(OutOfDate)
    def out_of_date(error: OutOfDate) -> tuple[dict[str, Any], int]:
        return {"error": str(error), "outOfDate": True}, 409

    @app.errorhandler(Unconfirmed)
    def unconfirmed(error: Unconfirmed) -> tuple[dict[str, Any], int]:
        return {"error": str(error), "consent": error.consent}, 409

    @app.post("/api/<name>")
    def call(name: str) -> Any:
        method = requested(views, name)
        subject.refresh()
        reply = method()
        if isinstance(reply, Path):
            return send_file(reply, "application/octet-stream", as_attachment=True)
        return reply | {"about": views.about()}

    return app


def requested(views: object, name: str) -> Callable[[], Any]:
    """Return the public method of this name, bound to the request's values."""
    if name.startswith("_") or not hasattr(views, name):
        abort(404, "There is no such request.")
    method = getattr(views, name)
    return partial(method, **_arguments(method))


@cache
def _kinds(function: Callable[..., Any]) -> dict[str, TypeAdapter[Any]]:
    hints = get_type_hints(function, include_extras=True)
    return {name: TypeAdapter(kind) for name, kind in hints.items() if name != "return"}


def _arguments(method: MethodType) -> dict[str, Any]:
    """Return the request's values, checked against the method's types."""
    kinds = _kinds(method.__func__)
    try:
        signature(method).bind(**(given := request.json))
        return {name: kinds[name].validate_json(json.dumps(value), strict=True) for name, value in given.items()}
    except (TypeError, RecursionError, ValidationError) as error:
        abort(400, f"The request is malformed: {error}")
