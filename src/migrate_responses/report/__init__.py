"""Shows an outcome. Each renderer is imported when it is needed, to keep start-up short."""

import sys
from pathlib import Path

from migrate_responses.outcome import Outcome
from migrate_responses.report.console import emit
from migrate_responses.report.run import Run as Run
from migrate_responses.report.words import NOTHING_FOUND as NOTHING_FOUND
from migrate_responses.report.words import all_clear

FORMATS = ("text", "json", "markdown", "github", "sarif")


def show(outcome: Outcome, run: Run, form: str) -> None:
    if form != "text":
        emit(sys.stdout, render(outcome, run, form).encode("utf-8", "backslashreplace"))
    elif not (outcome.sites or outcome.findings or outcome.changes or outcome.skipped_links):
        emit(sys.stderr, all_clear(outcome) + "\n")
    else:
        from migrate_responses.report import terminal

        terminal.show(outcome, run)


def render(outcome: Outcome, run: Run, form: str) -> str:
    """The report in one of the formats that go to standard output."""
    from migrate_responses.report.prepare import prepare

    if form == "json":
        from migrate_responses.report import json_format

        return json_format.render(prepare(outcome, run.root, Path.cwd()), run)
    if form == "markdown":
        from migrate_responses.report import markdown

        return markdown.render(prepare(outcome, run.root, Path.cwd()), run)
    from migrate_responses.report import annotations

    # A code host looks paths up from the root of the repository.
    renderer = annotations.github if form == "github" else annotations.sarif
    return renderer(prepare(outcome, run.root, run.root), run)
