import json
import os
import shlex
import subprocess
import sys

import pytest
from click.testing import CliRunner
from shell import (
    COMMAND,
    DUMP,
    FAULT,
    KEPT,
    KEY,
    PLAIN,
    REWRITTEN,
    SEEDED,
    blocker,
    git,
    lay_out,
    manual,
    outcome_of,
    run,
    snapshot,
)

from migrate_responses import cli
from migrate_responses.outcome import Outcome
from migrate_responses.settings import ASSUMPTIONS, Settings

TABLE = "[tool.migrate-responses]\n"


@pytest.fixture
def root(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path


class Engine:
    """Stands in for the analysis, to test what lies around it."""

    outcome = Outcome()

    def __call__(self, project, settings, progress):
        self.project, self.settings = project, settings
        if isinstance(self.outcome, BaseException):
            raise self.outcome
        return self.outcome


@pytest.fixture
def engine(root, monkeypatch):
    monkeypatch.setattr(cli, "migrate", Engine())
    return cli.migrate


def invoke(arguments=""):
    return CliRunner().invoke(cli.main, arguments)


def test_options_add_to_the_configuration(root, engine):
    table = 'allow = ["adapters"]\ndrop = ["stop"]\nstore = true\nonly = "tools"\nexclude = ["a"]'
    lay_out(root, {"pyproject.toml": TABLE + table})
    invoke(
        "--allow closed-world,stale-tests --allow text-history --drop seed --exclude b "
        "--allow-host https://me:pw@OpenRouter.ai/api/v1,localhost:1234 --whole-units"
    )
    assert engine.settings == Settings(
        allow=frozenset({"adapters", "closed-world", "stale-tests", "text-history"}),
        allow_host=frozenset({"openrouter.ai", "localhost:1234"}),
        drop=frozenset({"seed", "stop"}),
        only="tools",
        store=True,
        whole_units=True,
        exclude=("a", "b"),
        lists_tools=False,
    )


def test_allow_all_names_every_assumption(engine):
    invoke("--allow all")
    assert engine.settings.allow == set(ASSUMPTIONS)


def test_patterns_hold_from_where_they_are_written(root, engine, monkeypatch):
    files = dict.fromkeys(["[p]/old/a.py", "[p]/gen/a.py", "[p]/a.py", "old/a.py", "b.py"], "")
    lay_out(root, files | {"[p]/pyproject.toml": TABLE + 'exclude = ["gen/*.py"]'})
    monkeypatch.chdir(root / "[p]")
    invoke("--exclude ./old/ --exclude ../b.py")
    assert engine.project.sources == ["[p]/a.py", "old/a.py"]


@pytest.mark.parametrize(
    ("arguments", "table", "message"),
    [
        ("--allow adapter", "", "stale-tests, all. Did you mean 'adapters'?"),
        ("--drop model", "", "not one of seed, stop"),
        ("--allow-host 'a b'", "", "not a host name"),
        ("--mark", "", "--mark needs --write"),
        ("--explain nope", "", "token-limit"),
        ("missing.py", "", "does not exist"),
        ("", "write = true", "not one of allow, allow-host, ignore-host, drop, exclude"),
        ("", 'allow = "all"', "list of strings"),
        ("", 'store = "yes"', "true or false"),
        ("", 'only = "streams"', "not one of tools"),
        ("", "allow = [", "pyproject.toml"),
    ],
)
def test_wrong_usage_says_what_is_valid(root, arguments, table, message):
    lay_out(root, {"pyproject.toml": TABLE + table})
    result = invoke(arguments)
    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize(
    ("outcome", "statuses"),
    [
        pytest.param(Outcome(), [0, 0, 0], id="nothing"),
        pytest.param(outcome_of(REWRITTEN, changed=True), [0, 1, 0], id="pending"),
        pytest.param(outcome_of(manual(1, DUMP)), [0, 1, 1], id="manual"),
        pytest.param(outcome_of(loose=(KEPT,)), [0, 0, 0], id="note"),
        pytest.param(outcome_of(loose=(FAULT,)), [0, 1, 1], id="fault"),
        pytest.param(outcome_of(loose=(blocker("not-analysed"),)), [0, 1, 1], id="unread"),
        pytest.param(
            outcome_of(loose=(blocker("internal-error"),), changed=True), [2] * 3, id="bug"
        ),
    ],
)
def test_exit_status(root, engine, outcome, statuses):
    lay_out(root, {"app/calls.py": "old\n"})
    engine.outcome = outcome
    assert [invoke(flags).exit_code for flags in ("", "--check", "--check --write")] == statuses
    assert snapshot(root) == {"app/calls.py": b"new\n" if outcome.changes else b"old\n"}


def test_a_failed_write_is_an_error_and_claims_nothing(root, engine):
    lay_out(root, {"app/calls.py": "edited meanwhile\n"})
    engine.outcome = outcome_of(REWRITTEN, changed=True)
    result = invoke("--write --format json")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "cannot write app/calls.py" in result.stderr


@pytest.mark.parametrize("error", [RuntimeError(KEY), KeyboardInterrupt()])
def test_a_crash_is_not_mistaken_for_a_failed_check(engine, error):
    engine.outcome = error
    result = invoke("--check")
    assert result.exit_code == 2
    assert KEY not in result.stderr


def test_explain_and_version(root):
    assert "max_output_tokens=16" in run(root, "--explain", "token-limit").stdout
    command = [sys.executable, "-m", "migrate_responses", "--version"]
    assert subprocess.check_output(command, text=True).startswith("migrate-responses 0.")


def test_an_unrelated_file_costs_no_heavy_import(root):
    lay_out(root, {"a.py": "x = 1\n", ".gitignore": "*.log\n", "pyproject.toml": "[project]\n"})
    result = run(root, "--check", "--whole-units", "a.py", PYTHONPROFILEIMPORTTIME="1")
    assert result.returncode == 0
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"libcst", "rich", "tomllib", "pathspec", "json", "difflib"}


def test_end_to_end_the_preview_is_the_patch_that_write_applies(tmp_path):
    files = {"a.py": PLAIN.replace("Hi", "Hé 🙂").replace("\n", "\r\n"), "é.py": SEEDED}
    patched, written = (lay_out(tmp_path / name, files) for name in ("patched", "written"))
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii", "LC_ALL": "C"}
    preview = subprocess.run(
        [COMMAND], cwd=patched, env=ascii_only, capture_output=True, check=True
    )
    assert snapshot(patched) == snapshot(written)
    assert b"1 to rewrite, 1 manual" in preview.stderr
    git(patched, "apply", given=preview.stdout)
    assert run(written, "--write").returncode == 0
    assert snapshot(patched) == snapshot(written)
    assert b"responses.create" in snapshot(written)["a.py"]


def test_end_to_end_the_suggested_command_frees_the_call(root):
    lay_out(root, {"a.py": SEEDED})
    report = json.loads(run(root, "--format", "json").stdout)
    assert report["sites"][0]["status"] == "manual"
    assert report["findings"][0]["flag"] == "--drop seed"
    lines = run(root, "a.py").stderr.splitlines()
    _, *arguments = shlex.split(next(line for line in lines if "  migrate-responses" in line))
    assert arguments == ["a.py", "--drop", "seed"]
    result = run(root, *arguments, "--write", "--check")
    assert result.returncode == 0
    assert "Assumptions used" in result.stderr
    assert "seed" not in (root / "a.py").read_text()


@pytest.mark.parametrize("form", ["text", "json", "markdown", "github", "sarif"])
def test_end_to_end_each_format_reports_and_survives_a_closed_pipe(root, form):
    lay_out(root, {"a.py": SEEDED, "b.py": PLAIN})
    result = run(root, "--format", form)
    assert "--drop seed" in (result.stderr if form == "text" else result.stdout)
    reader, writer = os.pipe()
    os.close(reader)
    closed = subprocess.run([COMMAND, "--format", form], stdout=writer, stderr=writer)
    os.close(writer)
    assert closed.returncode == 0


def test_an_old_azure_version_names_its_other_places(root):
    call = 'chat.completions.create(model="m", messages=[{"role": "user", "content": "Hi"}])'
    app = f'from openai import AzureOpenAI\nAzureOpenAI(api_version="2024-10-21").{call}\n'
    lay_out(root, {"app.py": app, ".env.example": "AZURE_VERSION=2024-10-21\n"})
    assert "also stands in .env.example" in run(root, "--format", "json").stdout


def test_a_finished_project_is_told_from_an_empty_folder(root, tmp_path_factory):
    assert invoke().stderr.startswith("No Python file or notebook was read.")
    lay_out(root, {"a.py": PLAIN + "# client.responses.create()\n", "b.py": "x = 1\n"})
    invoke("--write")
    assert invoke().stderr == "1 Responses call, no Chat Completions left to migrate, in 2 files.\n"
    if os.name != "nt":
        (root / "shared").symlink_to(lay_out(tmp_path_factory.mktemp("far"), {"c.py": PLAIN}))
        assert "leaves the project: shared" in invoke().stderr


def test_the_plan_looks_behind_a_client_that_cannot_be_traced(root):
    stored = """\
from flask import g
def connect():
    g.llm = OpenAI(base_url="https://llm.example/v1")
client = g.llm"""
    lay_out(root, {"a.py": PLAIN.replace("client = OpenAI()", stored)})
    (gain,) = json.loads(invoke("--format json").stdout)["unlocks"]
    assert gain["flags"] == ["--allow unknown-client", "--allow-host llm.example"]
    assert invoke(" ".join([*gain["flags"], "--write", "--check"])).exit_code == 0


def test_marking_under_strict_keeps_calls_to_other_hosts(root):
    lay_out(root, {"a.py": PLAIN.replace("OpenAI()", 'OpenAI(base_url="https://llm.example")')})
    assert invoke("--write --mark --check").exit_code == 0
    assert invoke("--check --strict").exit_code == 1
    invoke("--write --mark --strict")
    assert "# migrate-responses: keep (other-host)" in (root / "a.py").read_text()
    assert invoke("--check --strict").exit_code == 0


def test_a_small_limit_gets_a_note_only_where_the_model_reasons(root):
    given = {
        "noted.py": '"o3", max_completion_tokens=200',
        "effort.py": '"gpt-5.2", reasoning_effort="low", max_completion_tokens=200',
        "ample.py": '"o3", max_completion_tokens=4000',
        "plain.py": '"gpt-4o", max_tokens=200',
        "idle.py": '"gpt-5.2", max_completion_tokens=200',
    }
    lay_out(root, {name: PLAIN.replace('"gpt-4o"', text) for name, text in given.items()})
    findings = json.loads(invoke("--format json").stdout)["findings"]
    noted = [each["path"] for each in findings if each["code"] == "limit-with-reasoning"]
    assert noted == ["effort.py", "noted.py"]
