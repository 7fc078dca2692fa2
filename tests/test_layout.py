"""Layout never changes what a migration means, and tidy code stays tidy."""

import ast
import json
import re
import subprocess
import sys

import pytest
from layouts import COMMENT, plain, shuffled

from support.cases import case_name, case_paths, read_case, read_files, write_files
from support.programs import migrate

FOLDERS = ("basics", "layout", "results", "streams", "tools")
CASES = {
    case_name(path): case
    for path in case_paths()
    if path.parent.name in FOLDERS and (case := read_case(path)).header["expect"] == "migrate"
}
MOST_CASES = 24
# Whether a `parse` call is checked by a helper or on the next line depends on its comments.
STEADY = [name for name, case in CASES.items() if ".parse(" not in "".join(case.files.values())]
SAMPLE = sorted(STEADY)[:: len(STEADY) // MOST_CASES + 1]
FORMATTED = """
    basics/async-reasoning-effort basics/json-schema-is-flattened basics/flat-tools-and-named-choice
    streams/streamlit-write-stream basics/no-op-parameters-are-removed
    layout/aligned-continuations layout/configured-width layout/parentheses
    layout/type-checking-block results/annotations-follow-the-values results/parsed-or-refusal
    streams/async-for streams/delta-or-empty streams/finish-reason-in-the-loop
    tools/agent-loop-on-finish-reason tools/legacy-functions tools/tools-from-a-builder
""".split()  # noqa: SIM905
HELPER = re.compile(r"(@dataclass\n)?(async def|def|class) _")


class WithoutIdleGuards(ast.NodeTransformer):
    """A loop over bare text keeps a test for text only where a comment speaks of it."""

    names = ()

    def visit_For(self, node):
        outer = self.names
        if ast.unparse(node.iter).startswith("_stream_text"):
            self.names = (*outer, ast.unparse(node.target))
        self.generic_visit(node)
        self.names = outer
        return node

    visit_AsyncFor = visit_For

    def visit_If(self, node):
        self.generic_visit(node)
        test = ast.unparse(node.test)
        if node.orelse or test.removeprefix("not ") not in self.names:
            return node
        return None if test.startswith("not ") else node.body


def meaning(code):
    """The statements. A helper goes above a paragraph, so its place depends on blank lines."""
    statements = [ast.unparse(node) for node in WithoutIdleGuards().visit(ast.parse(code)).body]
    return [s for s in statements if not HELPER.match(s)], sorted(filter(HELPER.match, statements))


@pytest.mark.parametrize("name", SAMPLE)
def test_any_layout_migrates_alike_and_keeps_its_comments(name):
    case = CASES[name]
    sources = {path: plain(text) for path, text in case.files.items() if path.endswith(".py")}
    expected = migrate(case.files | sources, *case.words("flags")).files
    for seed in range(2):
        given = {path: shuffled(text, f"{name} {seed}") for path, text in sources.items()}
        result = migrate(case.files | given, *case.words("flags")).files
        for path, text in given.items():
            assert meaning(result[path]) == meaning(expected[path]), text
            assert sorted(COMMENT.findall(result[path])) == sorted(COMMENT.findall(text)), text


def ruff(folder, *arguments):
    command = [sys.executable, "-m", "ruff", *arguments, "--no-cache"]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8").stdout


def complaints(folder):
    found = json.loads(ruff(folder, "check", "--output-format", "json"))
    return {(each["filename"], each["code"]) for each in found}


@pytest.mark.parametrize(
    "settings",
    ["", 'line-length = 100\nindent-width = 2\nformat.quote-style = "single"\n'],
    ids=["default", "custom"],
)
def test_code_that_ruff_accepts_stays_so(tmp_path, settings):
    config = settings + 'target-version = "py311"\nlint.select = ["E", "F", "I", "W", "UP"]\n'
    for name in FORMATTED:
        sources = {path: text for path, text in CASES[name].files.items() if path.endswith(".py")}
        write_files(tmp_path / name, sources | {"ruff.toml": config})
    ruff(tmp_path, "check", "--fix")
    ruff(tmp_path, "format")
    before = complaints(tmp_path)
    for name in FORMATTED:
        result = migrate(read_files(tmp_path / name), *CASES[name].words("flags"))
        write_files(tmp_path / name, result.files)
    assert ".responses.create(" in "".join(read_files(tmp_path).values())
    assert ruff(tmp_path, "format", "--diff") == ""
    assert complaints(tmp_path) - before == set()
