"""Every case behaves on the real SDK after its migration as it did before."""

from dataclasses import replace

import pytest

from support.cases import case_name, case_paths, changed, read_case, write_case
from support.judge import judge

OWN_PACKAGES = [pytest.param(path, marks=pytest.mark.needs) for path in case_paths(needs=True)]


def test_every_keep_case_names_its_codes():
    cases = {case_name(path): read_case(path) for path in case_paths() + case_paths(needs=True)}
    kept = {name: case for name, case in cases.items() if case.header["expect"] == "keep"}
    assert [name for name, case in kept.items() if not case.words("codes")] == []


@pytest.mark.parametrize("path", [*case_paths(), *OWN_PACKAGES], ids=case_name)
def test_case(path, pytestconfig):
    case = read_case(path)
    verdict = judge(case)
    result = changed(case.files, verdict.migration.files)
    if verdict.problems:
        shown = [f"-- {name} --\n{text}" for name, text in result.items()]
        pytest.fail("\n".join([*verdict.problems, *shown]), pytrace=False)
    if pytestconfig.getoption("--update-snapshots") and result != case.expected:
        write_case(path, replace(case, expected=result))
        case = read_case(path)
    hint = "if this is intended, run pytest --update-snapshots and review the diff"
    assert sorted(result) == sorted(case.expected), hint
    for name, text in result.items():
        assert text == case.expected[name], f"{name}: {hint}"
