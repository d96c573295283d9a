"""The page's web application. Only the person who started it can read or answer anything."""

import secrets
from typing import Any

from flask import Flask, Response, abort, request
from werkzeug.exceptions import HTTPException

from samefirm.errors import SamefirmError
from samefirm.review.questions import Companies
from samefirm.review.sitting import Action, Sitting

_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def create_app(sitting: Sitting, token: str, companies: Companies | None = None) -> Flask:
    """The application is not thread-safe: serve it from one thread."""
    app = Flask(__name__)
    app.config["MAX_CONTENT_LENGTH"] = 65_536

    @app.before_request
    def refuse_strangers() -> None:
        # A site that points its own name at this machine still sends that name as the host.
        if request.host.partition(":")[0] not in _LOOPBACK_NAMES or request.origin not in (None, request.host_url[:-1]):
            abort(403, "This page answers only itself, at the address that samefirm review printed.")
        given = request.headers.get("X-Token", "")
        if request.endpoint not in ("page", "static") and not secrets.compare_digest(given.encode(), token.encode()):
            abort(403, "Open the whole address that samefirm review printed, including the part after the #.")

    @app.after_request
    def protect(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if request.path.endswith(".js") and response.status_code == 200:
            response.mimetype = "text/javascript"  # Windows' registry may say text/plain, which browsers will not run.
        return response

    @app.errorhandler(HTTPException)
    def refusal(error: HTTPException) -> tuple[dict[str, Any], int]:
        return {"error": error.description}, error.code or 500

    @app.errorhandler(SamefirmError)
    def mistake(error: SamefirmError) -> tuple[dict[str, Any], int]:
        return {"error": str(error)}, 409

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.post("/api/view")
    def view() -> dict[str, Any]:
        return sitting.view() | {"searchable": companies is not None}

    @app.post("/api/<any(same, different, skip):action>")
    def act(action: Action) -> dict[str, Any]:
        sitting.act(_given("pair"), action)
        return view()

    @app.post("/api/undo")
    def undo() -> dict[str, Any]:
        sitting.undo()
        return view()

    @app.post("/api/revisit")
    def revisit() -> dict[str, Any]:
        sitting.revisit_skipped()
        return view()

    if companies is not None:

        @app.post("/api/search")
        def search() -> dict[str, Any]:
            return companies.search(_given("text"))._asdict()

        @app.post("/api/company")
        def company() -> list[dict[str, Any]]:
            return [listing._asdict() for listing in companies.evidence(_given("id"))]

    return app


def _given(name: str) -> str:
    value = request.json.get(name) if isinstance(request.json, dict) else None
    return value if isinstance(value, str) else abort(400, f"The request lacks {name}.")
