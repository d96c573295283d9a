"""Declares the `serve` command."""

import logging
import signal
from typing import Annotated

from typer import Option

from samefirm.cli.options import ConfigOption, ModelOption
from samefirm.cli.store import StoreArgument
from samefirm.config.settings import usable_cores


def serve(
    store: StoreArgument,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="The port to use. 0 is any free one.")] = 8765,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="The address to listen on. 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    workers: Annotated[
        int | None, Option(metavar="N", min=1, help="Processes that answer lookups. Default: one a core, up to 4.")
    ] = None,
    config: ConfigOption = None,
    model: ModelOption = None,
) -> None:
    """Answer other programs' lookups in a store, over HTTP. Clients send the token that SAMEFIRM_TOKEN holds."""
    from samefirm.service import serve
    from samefirm.service.monitoring import LOG

    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z")
    LOG.setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # A supervisor stops the service as Ctrl+C does.
    serve(store, port=port, host=host, workers=workers or min(usable_cores(), 4), config=config, model=model)
