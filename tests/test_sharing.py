"""The module of shared helpers is extended by later runs, and only used where it will be found."""

import subprocess
import sys

import pytest

from support.cases import write_files
from support.programs import migrate

SHARED = "app/_responses_helpers.py"


def module(read, head="from .llm import client"):
    return f"""\
{head}


def ask():
    chat = [{{"role": "user", "content": "Hi"}}]
    reply = client.chat.completions.create(model="gpt-5", messages=chat)
    print(reply.choices[0].{read})
"""


CLIENT = "from openai import OpenAI\n\nclient = OpenAI()\n"
PACKAGE = {
    "app/__init__.py": "",
    "app/llm.py": CLIENT,
    "app/a.py": module("finish_reason"),
    "app/b.py": module("finish_reason"),
}


def test_a_later_run_adds_to_the_module_and_keeps_the_users_edits(tmp_path):
    first = migrate(PACKAGE).files
    first[SHARED] += "\n\ndef mine():\n    return 1\n"
    later = {"app/c.py": module("message.refusal"), "app/d.py": module("finish_reason")}
    second = migrate(first | later).files
    assert second[SHARED].count("def _finish_reason") == 1
    assert second[SHARED].index("def mine") < second[SHARED].index("def _refusal")
    assert "from ._responses_helpers import _refusal\n" in second["app/c.py"]
    assert "from ._responses_helpers import _finish_reason\n" in second["app/d.py"]
    write_files(tmp_path, second)
    for command in ("check --select=E,F,I", "format --diff"):
        ruff = [sys.executable, "-m", "ruff", *command.split(), "--isolated", "--no-cache"]
        done = subprocess.run(ruff, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout


FLAT = {"app/llm.py": CLIENT} | {
    f"app/{name}.py": module("finish_reason", "from llm import client") for name in "ab"
}


@pytest.mark.parametrize(
    ("files", "is_shared"),
    [
        (FLAT, True),
        (FLAT | {"Dockerfile": "COPY app/a.py app/b.py app/llm.py ./\n"}, False),
        (FLAT | {"app/setup.py": "setup(py_modules=['a', 'b', 'llm'])\n"}, False),
        ({f"app/{name}.py": module("finish_reason", CLIENT) for name in "ab"}, False),
    ],
    ids=["flat", "copied-one-by-one", "installed-one-by-one", "standalone-scripts"],
)
def test_modules_that_may_be_shipped_alone_keep_their_own_copy(files, is_shared):
    after = migrate(files).files
    assert (SHARED in after) == is_shared
    assert ("def _finish_reason" in after["app/a.py"]) != is_shared
