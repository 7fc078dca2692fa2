"""Read the report of pytest or unittest, if the command is a test suite."""

import re
from typing import NamedTuple

from migrate_responses.verify.runs import Run

_PYTEST_TEST = re.compile(r"^(?:FAILED|ERROR) (\S+\.py\b.*?)(?: - .*)?$", re.MULTILINE)
_PYTEST_REASON = re.compile(r"^E +(\S.*)", re.MULTILINE)
_UNITTEST_TEST = re.compile(r"^={70}\n(?:FAIL|ERROR): (.*)", re.MULTILINE)
_UNITTEST_REASON = re.compile(r"^ .*\n(\S.*)", re.MULTILINE)  # the line after a traceback


class Failures(NamedTuple):
    tests: list[str]
    reasons: list[str]


def failures(run: Run) -> Failures | None:
    errors, output = run.text("error output"), run.text("output")
    if first := _UNITTEST_TEST.search(errors):
        reasons = _UNITTEST_REASON.findall(errors, first.start())
        return Failures(_UNITTEST_TEST.findall(errors), reasons)
    reasons = _PYTEST_REASON.findall(output)
    return Failures(_PYTEST_TEST.findall(output), reasons) if run.status and reasons else None


def new_failures(new: Run, *old: Run) -> list[str]:
    """The tests that only the new program fails, and the reasons that only it gives."""
    found, known = failures(new), list(filter(None, map(failures, old)))
    if found is None:
        return []
    tests = [test for test in found.tests if all(test not in each.tests for each in known)]
    reasons = [why for why in found.reasons if all(why not in each.reasons for each in known)]
    return [*tests[:3], *dict.fromkeys(reasons)] if tests else []
