"""`verify` passes the tool's own migration of every script among the cases."""

import json

import pytest

from support.cases import case_name, case_paths, read_case
from support.proof import is_migrated_script, verify

SAMPLE = (
    "basics/system-message-becomes-instructions",
    "streams/async-for",
    "tools/agent-loop-on-finish-reason",
)

SCRIPTS = [
    pytest.param(path, marks=[] if case_name(path) in SAMPLE else pytest.mark.needs)
    for path in case_paths()
    if is_migrated_script(read_case(path))
]


@pytest.mark.parametrize("path", SCRIPTS, ids=case_name)
def test_the_tools_own_migration_passes(path):
    case = read_case(path)
    entry = case.header.get("run", "main.py")
    report = verify(case.files, *case.words("flags"), entry=entry, env=case.words("env"))
    assert report["passed"], json.dumps(report, indent=1)
