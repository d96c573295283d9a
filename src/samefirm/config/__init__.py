"""Settings, from a TOML file, keyword arguments or the command line."""

from samefirm.config.rules import Rules
from samefirm.config.schema import Between
from samefirm.config.settings import ROLES, Blocking, Config, FileSettings, Linking, Pruning, load_config

__all__ = ["ROLES", "Between", "Blocking", "Config", "FileSettings", "Linking", "Pruning", "Rules", "load_config"]
