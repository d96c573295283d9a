"""The manual keeps up with the code."""

from dataclasses import asdict
from pathlib import Path

from typer.main import get_command

from samefirm.cli import app
from samefirm.config import Config

REFERENCE = (Path(__file__).parents[2] / "docs" / "reference.md").read_text(encoding="utf-8")


def test_every_command_and_option_is_listed():
    commands = get_command(app).commands
    options = {option for command in commands.values() for given in command.params for option in given.opts}
    assert [name for name in commands if f"| `{name} " not in REFERENCE] == []
    assert [option for option in options if option.startswith("--") and option not in REFERENCE] == []


def test_every_setting_is_listed_with_its_default():
    config = asdict(Config())
    lines = [f"`{name}`" for name in config if name not in ("blocking", "pruning", "linking", "_saved_files")]
    for section in ("blocking", "pruning", "linking"):
        lines += [f"| `{section}.{name}` | {value:,} |" for name, value in config[section].items()]
    assert [line for line in lines if line not in REFERENCE] == []
