"""Runs a folder's job again, with its answers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from samefirm.api.dedupe import dedupe_as_requested
from samefirm.api.jobs import Request
from samefirm.api.link import link_as_requested
from samefirm.config import ROLES, load_config
from samefirm.config.settings import COLUMN_ROLES
from samefirm.errors import SamefirmError
from samefirm.registers.files import named_registers, registers_again
from samefirm.results.cluster_summary import DedupeResult
from samefirm.results.link_summary import LinkResult
from samefirm.results.output import Output
from samefirm.results.saved import need_saved
from samefirm.tables import Input, check_database
from samefirm.workspace.folder import WORK_FOLDER
from samefirm.workspace.manifest import command_for


def rerun(
    folder: Path | str, *, decisions: Input | Sequence[Input] | None = None, skip_xlsx: bool = False, **changes: Any
) -> LinkResult | DedupeResult:
    """Run the folder's job again with its options, and obey all of the folder's answers and any further `decisions`.

    Files are read again. Tables that were in memory or on a server, and files that are gone, are taken from the
    folder's copy. `changes` are output options and settings that go on top of the saved ones. `skip_xlsx` leaves
    the workbook out this once, and the earlier one goes.
    """
    saved = need_saved(folder)
    inputs: dict[str, Input] = {}
    copies = {}
    for part in saved.lists.parts:
        if (file := saved.manifest.inputs[part.name]).is_there():
            inputs[part.name] = file.given
        else:
            inputs[part.name] = saved.original(part.name)
            roles = {role: headers for role, headers in part.roles.items() if role in COLUMN_ROLES}
            copies[part.name] = {"columns": dict.fromkeys(ROLES, "none") | roles}
    output, settings = Output.split(saved.manifest.options | changes)
    own_options = {"one_per_source": settings.pop("one_per_source")} if saved.job == "link" else {}
    if skip_xlsx:
        own_options["xlsx"], output.xlsx = output.xlsx, False
    registers = registers_again(saved.manifest.options.get("register", {}), saved.folder / WORK_FOLDER)
    settings.pop("register", None)
    registers = named_registers(changes["register"]) if "register" in changes else registers
    config = load_config(load_config(saved.config, files=copies), **settings)
    model = saved.model if saved.manifest.own_model else None
    notes = []
    if output.write_to and "write_to" not in changes:
        try:
            check_database(output.write_to, ())
        except SamefirmError as error:  # The folder keeps no password.
            own_options["write_to"], output.write_to = output.write_to, None
            command = command_for("rerun", folder, "--write-to", own_options["write_to"])
            notes.append(f"The database still holds the earlier results. {error} With the password, run: {command}")
    request = Request(
        saved.manifest.job,
        inputs,
        saved.folder,
        output,
        config,
        model,
        decisions,
        saved.command,
        own_options,
        notes,
        registers,
    )
    return link_as_requested(request) if saved.job == "link" else dedupe_as_requested(request)
