"""The text format: the diff on standard output and the report on standard error."""

import sys

from migrate_responses.outcome import Outcome
from migrate_responses.report import Run
from migrate_responses.report.tally import totals
from migrate_responses.streams import emit


def show(outcome: Outcome, run: Run) -> None:
    emit(sys.stderr, f"{totals(outcome)}\n")
