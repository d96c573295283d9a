"""The `samefirm store` commands."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from samefirm.cli.options import (
    ColumnOption,
    ConfigOption,
    EncodingOption,
    JsonOption,
    ModelOption,
    OutOption,
    SheetOption,
    ThreadsOption,
    settings,
)
from samefirm.errors import SamefirmError

if TYPE_CHECKING:
    from samefirm.store import Store

app = Typer(no_args_is_help=True, help="Keep a lasting store of companies, for sources that keep arriving.")

StoreArgument = Annotated[Path, Argument(metavar="STORE", help="The store's file, such as firms.db.")]
WhoOption = Annotated[str | None, Option("--who", metavar="NAME", help="Who the log names. Default: your login.")]
_COMPANY_HELP = "A company id such as C12, or one of its rows as SOURCE:ID."


def _store(path: Path, *config: Any, **options: Any) -> "Store":
    from samefirm.store import Store

    return Store(path, *config, **options)


def _print(result: Any, as_json: bool) -> None:
    print(json.dumps(asdict(result), indent=1) if as_json else result)


@app.command()
def ingest(
    store: StoreArgument,
    file: Annotated[Path, Argument(metavar="FILE", help="A list of companies or of contacts.")],
    source: Annotated[str | None, Option(metavar="NAME", help="Where the rows come from. Default: the stem.")] = None,
    contact: Annotated[
        list[str] | None,
        Option(metavar="ROLE=HEADER", help="Name a contact column, as in person=Buyer. May be repeated."),
    ] = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    config: ConfigOption = None,
    model: ModelOption = None,
    threads: ThreadsOption = None,
    who: WhoOption = None,
) -> None:
    """Add a file's rows, and resolve them onto the known companies. Creates the store if need be."""
    contacts = {}
    for text in contact or ():
        role, _, header = text.partition("=")
        if not role or not header:
            raise SamefirmError(f"--contact {text} must look like person=Buyer.")
        contacts[role.strip().lower()] = header
    opened = _store(store, settings(config, column, encoding, sheet, threads), model=model, who=who)
    print(opened.ingest(file, source, contacts=contacts))


@app.command()
def decide(
    store: StoreArgument,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="A review.csv with its decision column filled in.")],
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    who: WhoOption = None,
) -> None:
    """Obey the answers in a decisions file."""
    print(_store(store, settings(None, None, encoding, sheet), who=who).apply_decisions(files))


@app.command()
def show(
    store: StoreArgument,
    company: Annotated[str, Argument(metavar="COMPANY", help=_COMPANY_HELP)],
    as_json: JsonOption = False,
) -> None:
    """Show a company, with every source behind each field."""
    _print(_store(store).show(company), as_json)


@app.command()
def stats(store: StoreArgument, as_json: JsonOption = False) -> None:
    """Count rows, sightings and companies, for each source and run."""
    _print(_store(store).stats(), as_json)


@app.command()
def merge(
    store: StoreArgument,
    company: Annotated[str, Argument(metavar="COMPANY", help=_COMPANY_HELP)],
    into: Annotated[str, Argument(metavar="INTO", help="The company whose id and fields stay.")],
    who: WhoOption = None,
) -> None:
    """Merge one company into another."""
    print(_store(store, who=who).merge(company, into))


@app.command()
def undo(
    store: StoreArgument,
    entry: Annotated[int | None, Argument(metavar="[ENTRY]", help="An entry's number in `store log`.")] = None,
    run: Annotated[int | None, Option(metavar="N", help="Undo this whole run.")] = None,
    model: ModelOption = None,
    who: WhoOption = None,
) -> None:
    """Undo a merge, a decision or a run."""
    print(_store(store, model=model, who=who).undo(entry, run=run))


@app.command()
def log(
    store: StoreArgument,
    company: Annotated[str | None, Option("--company", metavar="COMPANY", help=_COMPANY_HELP)] = None,
    run: Annotated[int | None, Option(metavar="N", help="Only this run's entries.")] = None,
    limit: Annotated[int, Option(metavar="N", min=0, max=10**9, help="Show the last N entries; 0 shows all.")] = 200,
    as_json: JsonOption = False,
) -> None:
    """Show who merged what, when, and by which rule and score."""
    _print(_store(store).log(company, run, limit or None), as_json)


@app.command()
def export(store: StoreArgument, out: OutOption) -> None:
    """Write the crosswalk, companies, sites, review queue, contacts and provenance as CSV."""
    print(_store(store).export(out))


@app.command()
def rebuild(
    store: StoreArgument,
    config: ConfigOption = None,
    model: ModelOption = None,
    forget_rules: Annotated[bool, Option("--forget-rules", help="Drop the written rules of earlier runs.")] = False,
) -> None:
    """Derive the keys and companies again from the evidence, as after an upgrade."""
    print(_store(store, config, model=model).rebuild(forget_rules))
