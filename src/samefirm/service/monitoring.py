"""What those who run the service see of it: its health, its metrics, and a line for each request.

None of them holds a value that a client sent or the store has, so a request is named by its route and not its address.
"""

import logging
from http import HTTPMethod
from time import perf_counter
from traceback import format_tb
from typing import Any, Literal

from flask import Flask, Response, abort, g, request
from prometheus_client import CollectorRegistry, Counter, Histogram, ProcessCollector, generate_latest

from samefirm.errors import SamefirmError
from samefirm.service.messages import Message
from samefirm.service.routes import Route, path_of
from samefirm.service.workers import Answering
from samefirm.store import Match, Store

HEALTH = "/health"
LOG = logging.getLogger("samefirm.service")


class Health(Message):
    status: Literal["ok"] = "ok"


class Monitor:
    """Counts, times and logs an application's requests. It must come before any hook that may refuse one."""

    def __init__(self, app: Flask, store: Store, answering: Answering) -> None:
        self._store, self._answering = store, answering
        own = self._registry = CollectorRegistry()  # One process may run several services.
        labels = ["method", "route"]
        self._requests = Counter("samefirm_requests", "Requests answered.", [*labels, "status"], registry=own)
        self._seconds = Histogram("samefirm_request_seconds", "The time that an answer took.", labels, registry=own)
        self._lookups = Counter("samefirm_lookups", "Records looked up, by their answer.", ["status"], registry=own)
        ProcessCollector(registry=own)
        app.before_request(self._begin)
        app.after_request(self._end)
        app.register_error_handler(Exception, _failed)

    def routes(self) -> list[Route]:
        return [Route(HEALTH, self.health), Route("/metrics", self.metrics, text="text/plain")]

    def health(self) -> Health:
        """Say whether the store can be read. This needs no token, so a refusal does not say why."""
        try:
            self._store.revision()
        except SamefirmError:
            abort(503, "The store cannot be read now. A lookup says why.")
        return Health()

    def metrics(self) -> str:
        """Return the counts and times of requests since the start, in the text format of Prometheus."""
        return generate_latest(self._registry).decode()

    def lookup_many(self, records: list[dict[str, str]]) -> list[Match]:
        g.records, matches = len(records), self._answering.lookup_many(records)
        for match in matches:
            self._lookups.labels(match.status).inc()
        return matches

    def search(self, text: str, limit: int) -> list[dict[str, Any]]:
        return self._answering.search(text, limit)

    def _begin(self) -> None:
        g.start, g.records = perf_counter(), 0

    def _end(self, response: Response) -> Response:
        (method, route), seconds, status = _named(), perf_counter() - g.start, response.status_code
        self._requests.labels(method, route, status).inc()
        self._seconds.labels(method, route).observe(seconds)
        LOG.info("method=%s route=%s status=%d ms=%.1f records=%d", method, route, status, 1000 * seconds, g.records)
        return response


def _named() -> tuple[str, str]:
    """Return the request's method and route, in words that are ours."""
    method = request.method if request.method in HTTPMethod.__members__ else "other"
    return method, path_of(request.url_rule.rule) if request.url_rule else "other"


def _failed(error: Exception) -> tuple[dict[str, str], int]:
    """Flask would log the address and the error's message, and either may hold a value."""
    stack = [*format_tb(error.__traceback__), *getattr(error, "__notes__", ())]  # A worker notes its own part.
    LOG.error("%s in %s %s\n%s", type(error).__name__, *_named(), "".join(stack))
    return {"error": "The service failed on this request. Its log says where."}, 500
