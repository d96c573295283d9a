"""Settings for the ladder of rules."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rules:
    """Which records count as one company."""
