"""Migrated code has no kind of lint or type error that its original lacks.

The snapshots stand for the migrated code; test_programs.py keeps them true.
"""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.cases import GENERATED, case_name, case_paths, read_case, write_files
from support.programs import migrate

# One mistake may go by either name, depending on which overloads the SDK has.
SAME_MISTAKE = dict.fromkeys(
    ("call-overload", "list-item", "typeddict-item", "dict-item", "misc"), "arg-type"
) | {"union-attr": "attr-defined"}


def as_package(package, files):
    """The sources with their imports moved under one package, so that cases can share a run."""
    sources = {n.removeprefix("src/"): text for n, text in files.items() if n.endswith(".py")}
    own = "|".join({re.split(r"[/.]", name)[0] for name in sources})
    rewrites = {
        rf"from ((?:{own})\b[\w.]*) import": rf"\1from {package}.\2 import",
        rf"import ((?:{own})\b[\w.]*) as": rf"\1import {package}.\2 as",
        rf"import ({own})\b([\w.]*)": rf"\1from {package} import \2; import {package}.\2\3",
    }
    for old, new in rewrites.items():
        sources = {name: re.sub(rf"(?m)^( *){old}", new, text) for name, text in sources.items()}
    return {f"{package}/{name}": text for name, text in ({"__init__.py": ""} | sources).items()}


@pytest.fixture(scope="module")
def programs():
    """Each case that a migration changes, under `before_NAME` and `after_NAME`."""
    found = {}
    for path in case_paths():
        case, name = read_case(path), re.sub(r"\W", "_", case_name(path))
        if any(file.endswith(".py") for file in case.expected):
            after = case.files | case.expected
            if GENERATED in after.values():
                after = migrate(case.files, *case.words("flags")).files
            found |= {f"before_{name}": case.files, f"after_{name}": after}
    assert found, "no case has a snapshot"
    return found


def check(root, *command):
    command = [sys.executable, "-m", *command, "."]
    done = subprocess.run(command, cwd=root, capture_output=True, encoding="utf-8")
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return done.stdout


def gained(errors):
    """Among (path, line, code, message), those whose code is new to their file."""
    known = {(path, code) for path, _, code, _ in errors}
    return [
        f"{path}:{line}: {code}: {message}"
        for path, line, code, message in errors
        if path.startswith("after_") and (path.replace("after_", "before_", 1), code) not in known
    ]


def test_no_new_lint_errors(programs, tmp_path):
    for folder, files in programs.items():
        write_files(tmp_path / folder, files)
    options = ["--isolated", "--no-cache", "--select=E9,F", "--ignore=F841", "--output-format=json"]
    errors = []
    for found in json.loads(check(tmp_path, "ruff", "check", *options)):
        path = Path(found["filename"]).relative_to(tmp_path).as_posix()
        errors.append((path, found["location"]["row"], found["code"], found["message"]))
    assert not (new := gained(errors)), "\n".join(new)


@pytest.mark.needs
def test_no_new_type_errors(programs, tmp_path, pytestconfig):
    for package, files in programs.items():
        write_files(tmp_path, as_package(package, files))
    cache = pytestconfig.rootpath / ".mypy_cache" / "fixtures"
    options = ["--config-file=", "--explicit-package-bases", "--ignore-missing-imports"]
    output = check(tmp_path, "mypy", *options, f"--cache-dir={cache}")
    errors = [
        (path, line, SAME_MISTAKE.get(code, code), message[:300])
        for path, line, message, code in re.findall(r"(.+?):(\d+): error: (.*)  \[(.+)\]", output)
    ]
    assert not (new := gained(errors)), "\n".join(new)
