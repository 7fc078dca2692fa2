"""The command that a report answers."""

from pathlib import Path
from typing import NamedTuple

from migrate_responses.settings import Settings


class Run(NamedTuple):
    """What a report needs to know of the command that asked for it."""

    root: Path
    settings: Settings = Settings()
    arguments: tuple[str, ...] = ()  # those that preview the same run again
    written: bool = False
    check: bool = False
    verbose: bool = False
