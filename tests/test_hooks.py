import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pre_commit.clientlib import load_manifest
from shell import PLAIN, SEEDED, git, lay_out, run, without_git

REPOSITORY = Path(__file__).parents[1]
HOOKS = {hook["id"]: hook for hook in load_manifest(str(REPOSITORY / ".pre-commit-hooks.yaml"))}
SPLIT = {
    "llm.py": """\
from openai import OpenAI

def ask(text):
    return OpenAI().chat.completions.create(
        model="gpt-4o", messages=[{"role": "user", "content": text}]
    )
""",
    "main.py": 'from llm import ask\n\nprint(ask("Hi").choices[0].message.content)\n',
}


def hook(root, name, *arguments):
    return run(root, *shlex.split(HOOKS[name]["entry"])[1:], *arguments)


@pytest.mark.parametrize("name", ["migrate-responses-check", "migrate-responses"])
def test_hooks_take_python_and_notebooks_serially(name):
    assert HOOKS[name]["types_or"] == ["python", "jupyter"]
    assert HOOKS[name]["require_serial"]


def test_end_to_end_some_files_get_the_verdict_of_a_full_run(tmp_path):
    lay_out(tmp_path, SPLIT)
    some = hook(tmp_path, "migrate-responses-check", "--format", "json", "llm.py")
    full = run(tmp_path, "--format", "json")
    assert some.returncode == 1
    assert json.loads(some.stdout)["sites"] == json.loads(full.stdout)["sites"]


def test_end_to_end_the_writing_hook_never_splits_a_unit(tmp_path):
    lay_out(tmp_path, SPLIT | {"other.py": PLAIN})
    assert hook(tmp_path, "migrate-responses", "llm.py").returncode == 0
    assert "output_text" in (tmp_path / "main.py").read_text()
    assert (tmp_path / "other.py").read_text() == PLAIN


def test_end_to_end_marking_lets_the_check_pass(tmp_path):
    lay_out(tmp_path, {"a.py": SEEDED})
    assert hook(tmp_path, "migrate-responses-check", "a.py").returncode == 1
    run(tmp_path, "--write", "--mark")
    assert "# migrate-responses: keep (unsupported-parameter)" in (tmp_path / "a.py").read_text()
    assert hook(tmp_path, "migrate-responses-check", "a.py").returncode == 0


@pytest.mark.needs
def test_end_to_end_pre_commit_installs_and_runs_both_hooks(tmp_path):
    """pre-commit builds an environment, so this one needs a package index."""
    source, project = tmp_path / "source", tmp_path / "project"
    shutil.copytree(REPOSITORY / "src", source / "src", ignore=shutil.ignore_patterns("*.pyc"))
    for pattern in ("pyproject.toml", "README.md", "LICENSE*", ".pre-commit-hooks.yaml"):
        for file in REPOSITORY.glob(pattern):
            shutil.copy(file, source)
    lay_out(project, {"plain.py": PLAIN, "seeded.py": SEEDED})
    for folder in (source, project):
        git(folder, "init", "-q")
        git(folder, "add", ".")
        git(folder, "commit", "-qm", "Start")
    result = subprocess.run(
        [sys.executable, "-m", "pre_commit", "try-repo", str(source), "--all-files"],
        cwd=project,
        env=without_git() | {"PRE_COMMIT_HOME": str(tmp_path / "home")},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1, result.stdout
    for name in HOOKS:
        assert f"- hook id: {name}\n" in result.stdout
    assert "--drop seed" in result.stdout
    assert "responses.create" in (project / "plain.py").read_text()
    assert (project / "seeded.py").read_text() == SEEDED
