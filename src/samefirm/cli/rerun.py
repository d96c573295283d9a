"""Declares the `rerun` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import samefirm
from samefirm.cli import options


def rerun(
    folder: Annotated[Path, Argument(metavar="DIR", help="The --out folder of `link` or `dedupe`.")],
    decisions: options.DecisionsOption = None,
    encoding: options.EncodingOption = None,
    write_to: options.WriteToOption = None,
    xlsx: options.XlsxOption = False,
    skip_xlsx: Annotated[bool, Option("--skip-xlsx", help="Leave the slow workbook out this once.")] = False,
    as_json: options.JsonOption = False,
) -> None:
    """Run a folder's job again with the same options, and obey its answers."""
    changes = options.file_settings(None, encoding, None) | ({"write_to": write_to} if write_to else {})
    changes |= {"xlsx": True} if xlsx else {}
    options.print_result(samefirm.rerun(folder, decisions=decisions, skip_xlsx=skip_xlsx, **changes), as_json)
