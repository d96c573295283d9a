"""The command line: a thin layer over the Python API."""

import atexit
import gc
import io
import sys
from typing import Annotated, NoReturn

import typer

from samefirm import __version__
from samefirm.cli import (
    assist,
    audit,
    dedupe,
    evaluate,
    explain,
    link,
    rerun,
    review,
    score,
    serve,
    store,
    train,
)
from samefirm.cli.app import open_app
from samefirm.errors import SamefirmError
from samefirm.passwords import without_password

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

# Commands, in the order that --help lists them.
app.command("app")(open_app)
for command in (train.demo, link.link, train.train, train.tune, explain.explain, dedupe.dedupe):
    app.command()(command)
app.command()(score.score)
app.command()(audit.audit)
app.command()(evaluate.evaluate)
app.command()(review.review)
app.command()(assist.assist)
app.command()(rerun.rerun)
app.command()(serve.serve)
app.add_typer(store.app, name="store")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"samefirm {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find which records describe the same business."""


def main() -> None:
    """Run a command. Whatever the user can mend ends in one message and exit status 2."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A name in any script must not crash a terminal that lacks it.
        sys.stdout.reconfigure(errors="backslashreplace")
    # Importing Numba makes many objects that all live on. Searching them for garbage costs a tenth of a small run.
    gc.set_threshold(1_000_000)
    atexit.register(gc.freeze)
    # A thread that comes back from a kernel waits this long for one that runs Python. By default that is 5 ms.
    sys.setswitchinterval(0.001)
    try:
        app(prog_name="samefirm")
    except SamefirmError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    except MemoryError:
        _fail("Out of memory. Try fewer --threads, or a smaller linking.shard_rows in the config file.")
    except KeyboardInterrupt:
        sys.exit(130)


def _fail(message: str) -> NoReturn:
    print(f"Error: {without_password(message)}", file=sys.stderr)
    sys.exit(2)
