"""Declares the `store` commands."""

import json
import sys
from dataclasses import asdict
from inspect import Parameter, Signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from samefirm.cli.options import (
    CarryOption,
    ColumnOption,
    CompareOption,
    ConfigOption,
    EncodingOption,
    JsonOption,
    KeepOption,
    MasterOption,
    ModelOption,
    MustAgreeOption,
    NoLearnOption,
    OutOption,
    ParquetOption,
    PriorityOption,
    ReviewHoursOption,
    SheetOption,
    SumOption,
    ThreadsOption,
    ThresholdOption,
    WideOption,
    WriteToOption,
    XlsxOption,
    settings,
)
from samefirm.config import ROLES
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
    print(json.dumps(asdict(result), indent=1, default=str) if as_json else result)


@app.command()
def ingest(
    store: StoreArgument,
    file: Annotated[str, Argument(metavar="FILE", help="A list of companies or of contacts.")],
    source: Annotated[str | None, Option(metavar="NAME", help="Where the rows come from. Default: the stem.")] = None,
    snapshot: Annotated[
        bool, Option("--snapshot", help="The file is the whole source: retire the rows that it lacks.")
    ] = False,
    force: Annotated[
        bool, Option("--force", help="Accept a file that would retire or replace a large part of its source.")
    ] = False,
    master: MasterOption = None,
    carry: Annotated[
        list[str] | None, Option(metavar="HEADER", help="Also keep this column of a public register, for exports.")
    ] = None,
    contact: Annotated[
        list[str] | None,
        Option(metavar="ROLE=HEADER", help="Name a contact column, as in person=Buyer. May be repeated."),
    ] = None,
    column: ColumnOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    config: ConfigOption = None,
    model: ModelOption = None,
    threshold: ThresholdOption = None,
    compare: CompareOption = None,
    must_agree: MustAgreeOption = None,
    no_learn: NoLearnOption = False,
    threads: ThreadsOption = None,
    who: WhoOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a file's rows, and resolve them onto the known companies. Creates the store if need be."""
    contacts = {}
    for text in contact or ():
        role, _, header = text.partition("=")
        if not role or not header:
            raise SamefirmError(f"--contact {text} must look like person=Buyer.")
        contacts[role.strip().lower()] = header
    more: dict[str, Any] = {"threshold": threshold, "compare": compare or None, "learn": False if no_learn else None}
    more |= {"must_agree": must_agree or None, "master": master, "carry": carry or None}
    opened = _store(store, settings(config, column, encoding, sheet, threads, None, **more), model=model, who=who)
    _print(opened.ingest(file, source, snapshot=snapshot, force=force, contacts=contacts), as_json)


def lookup(store: Path, file: str | None, model: Path | None, as_json: bool, **options: Any) -> None:
    """Say whether a business is known, and which companies are nearest. Nothing is written."""
    from samefirm.report.text import escaped
    from samefirm.tables import csv_bytes

    opened = _store(store, settings(*map(options.pop, ("config", "column", "encoding", "sheet"))), model=model)
    given = {role: value for role, value in options.items() if value}
    if file is None:
        _print(opened.lookup(**given), as_json)
        return
    if given:
        raise SamefirmError(f"Give either --file or one record's fields, such as --{min(given)}.")
    table = opened.lookup_file(file)
    text = json.dumps(table.to_pylist(), indent=1) if as_json else str(csv_bytes(table, header=True), "utf-8")
    print(escaped(text).rstrip())


def _option(name: str, kind: Any, default: Any = None) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, annotation=kind, default=default)


# An option for each role, so that a new role needs no line here.
_FIELDS = (*ROLES, "master_id")
_OPTIONS = [
    _option("store", StoreArgument, Parameter.empty),
    *(_option(role, Annotated[str | None, Option(metavar="TEXT", help=f"Its {role}.")]) for role in _FIELDS),
    _option("file", Annotated[str | None, Option("--file", metavar="FILE", help="Look up each row, and print CSV.")]),
    *(_option("column", ColumnOption), _option("encoding", EncodingOption), _option("sheet", SheetOption)),
    *(_option("config", ConfigOption), _option("model", ModelOption), _option("as_json", JsonOption, False)),
]
lookup.__signature__ = Signature(_OPTIONS)  # type: ignore[attr-defined]
lookup.__annotations__ = {option.name: option.annotation for option in _OPTIONS}
app.command()(lookup)


@app.command()
def search(
    store: StoreArgument,
    text: Annotated[str, Argument(metavar="TEXT", help="Words of a name, a host, or an id.")],
    limit: Annotated[int, Option(metavar="N", min=1, max=1000, help="Show at most N companies.")] = 20,
    as_json: JsonOption = False,
) -> None:
    """Find companies by name, host or id."""
    from samefirm.report.text import aligned

    found, shown = _store(store).search(text, limit), ("company_id", "name", "city", "website", "rows", "status")
    table = aligned(shown, ([line.get(name, "") for name in shown] for line in found)) if found else "No company fits."
    print(json.dumps(found, indent=1) if as_json else table)


@app.command()
def decide(
    store: StoreArgument,
    files: Annotated[list[Path], Argument(metavar="FILE...", help="A review.csv with its decision column filled in.")],
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
    model: ModelOption = None,
    no_learn: NoLearnOption = False,
    who: WhoOption = None,
) -> None:
    """Obey the answers in a decisions file."""
    chosen = settings(None, None, encoding, sheet, learn=False if no_learn else None)
    print(_store(store, chosen, model=model, who=who).apply_decisions(files))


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
def split(
    store: StoreArgument,
    rows: Annotated[list[str], Argument(metavar="ROW...", help="Rows of one company, as in erp:1001.")],
    who: WhoOption = None,
) -> None:
    """Take rows out of their company for good. Together they become a new one."""
    print(_store(store, who=who).split(rows))


@app.command()
def erase(
    store: StoreArgument,
    rows: Annotated[list[str] | None, Argument(metavar="[ROW]...", help="Rows, as in erp:1001.")] = None,
    contact: Annotated[
        str | None,
        Option(metavar="EMAIL|NAME", help="Erase only this contact, from all rows. A name needs a ROW of its company."),
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask for confirmation.")] = False,
    model: ModelOption = None,
    who: WhoOption = None,
) -> None:
    """Remove the values of rows or of a contact from the file, and keep later ingests from bringing them back."""
    what = f"the contact {contact}" if contact else ", ".join(rows or ())
    if what and not yes:
        print(f"Erase {what} from {store} for good? This cannot be undone. [y/N] ", end="", flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise SamefirmError("Nothing was erased. Answer y, or add --yes.")
    print(_store(store, model=model, who=who).erase(rows or [], contact=contact))


@app.command()
def undo(
    store: StoreArgument,
    entry: Annotated[int | None, Argument(metavar="[ENTRY]", help="An entry's number in `store log`.")] = None,
    run: Annotated[int | None, Option(metavar="N", help="Undo this whole run.")] = None,
    model: ModelOption = None,
    who: WhoOption = None,
) -> None:
    """Undo a merge, an answer, a split or a run."""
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
def export(
    store: StoreArgument,
    out: OutOption,
    since: Annotated[int | None, Option(metavar="RUN", help="Write only what has changed after this run.")] = None,
    wide: WideOption = False,
    carry: CarryOption = None,
    parquet: ParquetOption = False,
    xlsx: XlsxOption = False,
    sum: SumOption = None,
    keep: KeepOption = None,
    priority: PriorityOption = None,
    review_hours: ReviewHoursOption = None,
    write_to: WriteToOption = None,
    as_json: JsonOption = False,
) -> None:
    """Write the crosswalk, companies, sites, groups, review queue, contacts and provenance."""
    files = {"wide": wide, "parquet": parquet, "xlsx": xlsx, "write_to": write_to}
    content = {"sum": sum, "keep": keep, "priority": priority, "review_hours": review_hours}
    _print(_store(store).export(out, since=since, carry=carry or None, **files, **content), as_json)


@app.command()
def rebuild(
    store: StoreArgument,
    config: ConfigOption = None,
    model: ModelOption = None,
    forget_rules: Annotated[bool, Option("--forget-rules", help="Drop what earlier runs chose.")] = False,
) -> None:
    """Derive the keys and companies again from the evidence, as after an upgrade."""
    print(_store(store, config, model=model).rebuild(forget_rules))
