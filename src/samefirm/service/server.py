"""Starts the service."""

import os
import re
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from samefirm.config import Config
from samefirm.errors import SamefirmError
from samefirm.service.app import create_app
from samefirm.service.messages import MAX_BODY_BYTES, MAX_HEADER_BYTES
from samefirm.service.workers import Workers
from samefirm.store import Store
from samefirm.web import LOOPBACK, Server, new_token

_SIGNS = "-._~+/=!*@:$"  # OpenRefine passes these on in an address as they are.
_SHORTEST_PUBLIC_TOKEN = 16
_THREADS = 16
_SERVER_OPTIONS = {
    "max_request_header_size": MAX_HEADER_BYTES,
    # Past this, waitress hangs up without reading on, and a client may never see why. Below it, we say why.
    "max_request_body_size": 8 * MAX_BODY_BYTES,
    # Only the manifest reads a proxy's headers. Waitress's own reading refuses those of a chain of proxies.
    "clear_untrusted_proxy_headers": False,
}


class Service(Server):
    """A running service, with its workers."""

    def __init__(self, store: Store, token: str, port: int, host: str, workers: int) -> None:
        store.revision()  # An older store is upgraded once, and a missing one is refused at once.
        with ExitStack() as on_failure:
            app = create_app(store, token, on_failure.enter_context(closing(Workers(store, workers))))
            super().__init__(app, port, host, threads=max(_THREADS, 2 * workers), **_SERVER_OPTIONS)
            self._workers = on_failure.pop_all()

    def close(self) -> None:
        super().close()
        self._workers.close()


def serve(
    store: Store | Path | str,
    *,
    port: int = 8765,
    host: str = LOOPBACK,
    token: str | None = None,
    workers: int = 1,
    background: bool = False,
    config: Path | str | Config | None = None,
    model: Path | str | None = None,
    **settings: Any,
) -> Service:
    """Answer lookups in a store over HTTP, until Ctrl+C. Port 0 is any free one.

    The token is `token`, else SAMEFIRM_TOKEN, else a new one that is printed. With `background` the call returns at
    once, and gives a server with `url` and `close`. `config`, `model` and `settings` are those of `Store`.
    Several `workers` are processes of their own, so a script must then call this under `if __name__ == "__main__"`.
    """
    if not isinstance(store, Store):
        store = Store(store, config, model=model, **settings)
    elif config or model or settings:
        raise SamefirmError("A Store has its own config, model and settings. Give them to Store(), or serve a path.")
    given = os.environ.get("SAMEFIRM_TOKEN") if token is None else token
    token = _checked(given, host) if given else new_token()
    server = Service(store, token, port, host, workers)
    lines = [
        f"Serving {store.path} at {server.url}" + ("" if background else " until Ctrl+C"),
        f"The routes are described at {server.url}/openapi.json",
        f"In OpenRefine, add {server.url}/reconcile?token={'YOUR_TOKEN' if given else token}",
    ]
    if not given:
        lines.append(f"SAMEFIRM_TOKEN is not set, so the token of this run is {token}")
    print("\n".join(lines), flush=True)
    if not background:
        with server:
            server.wait()
    return server


def _checked(token: str, host: str) -> str:
    if not re.fullmatch(rf"[{re.escape(_SIGNS)}A-Za-z0-9]+", token):
        raise SamefirmError(f"The token may hold only letters from A to Z, digits and {_SIGNS}. Change SAMEFIRM_TOKEN.")
    if host not in (LOOPBACK, "::1", "localhost") and len(token) < _SHORTEST_PUBLIC_TOKEN:
        raise SamefirmError(
            f"Other machines could guess so short a token. Give SAMEFIRM_TOKEN {_SHORTEST_PUBLIC_TOKEN} or more "
            "random characters, or leave out --host."
        )
    return token
