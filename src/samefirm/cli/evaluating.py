"""`samefirm evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import samefirm
from samefirm.cli.options import ConfigOption, EncodingOption, JsonOption, SheetOption, settings


def evaluate(
    folder: Annotated[Path, Argument(metavar="DIR", help="The results of `link` or `dedupe`.")],
    truth: Annotated[Path, Option(metavar="FILE", help="True or labelled pairs; for `dedupe`, each id's cluster.")],
    grain: Annotated[
        str, Option(metavar="company|site", help="For `dedupe`: what the true clusters stand for.")
    ] = "company",
    as_json: JsonOption = False,
    config: ConfigOption = None,
    encoding: EncodingOption = None,
    sheet: SheetOption = None,
) -> None:
    """Score a result against labels, and add its errors to report.html."""
    result = samefirm.evaluate(folder, truth, grain=grain, config=settings(config, None, encoding, sheet))
    print(json.dumps(result.as_dict(), indent=2) if as_json else result)
