"""Serves the page on this machine alone, until Ctrl+C."""

import logging
import secrets
import socket
import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Thread

import waitress

from samefirm.config import Config
from samefirm.errors import SamefirmError
from samefirm.review.app import create_app
from samefirm.review.folder import open_folder
from samefirm.review.sitting import Sitting

LOOPBACK = "127.0.0.1"


def serve(target: Path, port: int, browser: bool, config: Config) -> str:
    """Serve the queue of a results folder or a store, and in the end say what was done. Port 0 is any free one."""
    token = secrets.token_urlsafe(16)
    with ExitStack() as stack:
        if target.is_dir():
            sitting, companies = Sitting(stack.enter_context(open_folder(target, config))), None
        elif target.exists() and target.suffix.lower() != ".csv":
            from samefirm.review.stored import StoreQueue  # It loads the ladder, which a folder has no use for.

            sitting = Sitting(companies := StoreQueue(target))
        else:
            raise SamefirmError(
                f"{target} is no results folder or store. Give a run's --out folder, or a store's file."
            )
        waiting = len(sitting.queue)
        listener = stack.enter_context(_listen(port))
        server = waitress.create_server(create_app(sitting, token, companies), sockets=[listener], threads=1)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # Requests are meant to wait their turn.
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/#{token}"
        with suppress(KeyboardInterrupt):
            print(f"Pairs to review: {waiting:,}. Open this address, and press Ctrl+C here to stop.")
            print(address, flush=True)
            if browser:
                Thread(target=webbrowser.open, args=(address,), daemon=True).start()
            server.run()
        return f"\nAnswered {sitting.answered:,}, with {len(sitting.queue):,} left.\n{sitting.queue.advice}"


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError:
        raise SamefirmError(f"Port {port} is in use or not allowed. Choose another --port, or leave it out.") from None
