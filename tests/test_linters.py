"""Added imports and the added module satisfy the project's own settings for Ruff."""

import subprocess
import sys

import pytest
from shell import lay_out, run

APP = """\
import json
import sys

import openai
import yaml
from openai import AzureOpenAI, OpenAI

client = OpenAI()


def ask(question):
    messages = [{"role": "user", "content": question}]
    for chunk in client.chat.completions.create(
        model="gpt-5", messages=messages, stream=True
    ):
        print(chunk.choices[0].delta.content, chunk.choices[0].finish_reason)


print(ask(input()), openai, yaml, AzureOpenAI)
print(client.chat.completions.create(**json.load(sys.stdin)))
"""


def ruff(root, *arguments):
    command = [sys.executable, "-m", "ruff", *arguments, "--no-cache"]
    done = subprocess.run(command, cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    "settings",
    [
        "force-single-line = true\nlines-after-imports = 2",
        "force-sort-within-sections = true\nsplit-on-trailing-comma = false",
    ],
)
def test_a_sorted_project_stays_sorted(tmp_path, settings):
    table = f'[tool.ruff.lint]\nselect = ["I", "F"]\n\n[tool.ruff.lint.isort]\n{settings}\n'
    lay_out(tmp_path, {"app.py": APP, "pyproject.toml": table})
    ruff(tmp_path, "check", "--fix")
    ruff(tmp_path, "format")
    assert "2 rewritten" in run(tmp_path, "--write", "--allow", "adapters").stderr
    assert (tmp_path / "responses_adapter.py").exists()
    ruff(tmp_path, "check", "--diff")
    ruff(tmp_path, "format", "--diff")


def test_the_adapter_is_exempt_from_just_the_tastes_that_the_project_selects(tmp_path):
    groups = '"E", "C90", "EM", "PL", "RUF", "SLF", "TRY"'
    lay_out(
        tmp_path, {"app.py": APP, "ruff.toml": f'lint.select = [{groups}]\nlint.ignore = ["TRY0"]'}
    )
    run(tmp_path, "--write", "--allow", "adapters")
    ruff(tmp_path, "check")
    first = (tmp_path / "responses_adapter.py").read_text().partition("\n")[0]
    assert "SLF001" in first and "TRY003" not in first and "ANN401" not in first
    lay_out(tmp_path, {"more.py": APP.replace("completions.create(**", "completions.parse(**")})
    assert "2 rewritten" in run(tmp_path, "--write", "--allow", "adapters").stderr
    assert (tmp_path / "responses_adapter.py").read_text().startswith(first)
