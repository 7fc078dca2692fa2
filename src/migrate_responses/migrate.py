"""The pipeline as a library call: a project and settings in, an outcome out."""

from collections.abc import Callable

from migrate_responses.outcome import Outcome
from migrate_responses.project import Project
from migrate_responses.settings import Settings

Progress = Callable[[int, int], None]  # calls analysed, calls in all


def migrate(project: Project, settings: Settings, progress: Progress | None = None) -> Outcome:
    return Outcome()
