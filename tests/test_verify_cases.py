"""`verify` passes the tool's own migration of every script among the cases."""

import json

import pytest

from support.cases import case_name, case_paths, read_case
from support.packages import python_with
from support.programs import migrate
from support.proof import is_migrated_script, verify

SAMPLE = (
    "basics/system-message-becomes-instructions",
    "streams/async-for",
    "tools/agent-loop-on-finish-reason",
)

SCRIPTS = [
    pytest.param(path, marks=[] if case_name(path) in SAMPLE else pytest.mark.needs)
    for path in [*case_paths(needs=True), *case_paths()]
    if is_migrated_script(read_case(path))
]


def pythons_of(case):
    """Those with the packages that the case needs, before and after its migration."""
    if not (needs := case.words("needs")):
        return None
    migrated = migrate(case.files, *case.words("flags")).files
    return (
        python_with([case.files.get(word, word) for word in needs]),
        python_with([migrated.get(word, word) for word in case.words("needs-after") or needs]),
    )


@pytest.mark.parametrize("path", SCRIPTS, ids=case_name)
def test_the_tools_own_migration_passes(path):
    case = read_case(path)
    entry, env = case.header.get("run", "main.py"), case.words("env")
    report = verify(case.files, *case.words("flags"), entry=entry, env=env, on=pythons_of(case))
    assert report["passed"], json.dumps(report, indent=1)
