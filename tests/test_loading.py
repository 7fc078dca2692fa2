"""What a run imports. Each test takes a new process, as this one has imported everything."""

import subprocess
import sys

import libcst as cst
from shell import PLAIN, SEEDED, lay_out, run

LEAN_PARSE = """\
import dataclasses, sys
from migrate_responses.syntax.loading import import_libcst

before = dataclasses.dataclass
import_libcst()
import libcst as cst

assert dataclasses.dataclass is before
one, other = cst.Name("a"), cst.Name("a")
assert len({one, other}) == 2 and one != other and one.deep_equals(other)
assert not cst.Name.__dataclass_params__.frozen
print(repr(cst.parse_module(sys.stdin.read())))
"""


def imported(root, code):
    done = run(lay_out(root, {"app.py": code}), PYTHONPROFILEIMPORTTIME="1")
    assert done.returncode == 0
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_the_lean_import_of_libcst_gives_the_same_tree():
    command = [sys.executable, "-c", LEAN_PARSE]
    done = subprocess.run(command, input=SEEDED, capture_output=True, text=True, check=True)
    assert done.stdout == f"{cst.parse_module(SEEDED)!r}\n"


def test_the_code_that_writes_is_loaded_only_for_a_change(tmp_path):
    writing = {"migrate_responses.rewrite.files", "migrate_responses.pins"}
    assert writing <= imported(tmp_path, PLAIN)
    assert writing.isdisjoint(imported(tmp_path, SEEDED))
