"""Run the tool in this process and a program in a fork of it, so that imports are paid once."""

import contextlib
import gc
import json
import os
import re
import signal
import sys
import tempfile
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import pytest  # noqa: F401  (imported once, before forking)
from click.testing import CliRunner

from migrate_responses.cli import main
from migrate_responses.verify.model.ask import Json
from support import preload
from support.cases import Files, changed, read_files, write_files
from support.packages import python_with
from support.program import TESTS, execute

SECONDS = 60  # after which a fork counts as hung
SOURCE = str(Path(TESTS).with_name("src"))


class Run(NamedTuple):
    status: int
    printed: str  # standard output, then the files that were written
    errors: str
    requests: list[Json]  # each has "endpoint", and "ask" or "refused"

    def chat_requests(self) -> int:
        return sum(request["endpoint"] == "chat" for request in self.requests)


class Migration(NamedTuple):
    files: Files  # all of them, changed or not
    report: Json

    def codes(self) -> set[str]:
        """Those of all findings, less the note that nearly every model's name gets."""
        return {finding["code"] for finding in self.report["findings"]} - {"model-shutdown"}


class ToolFailed(AssertionError):
    """The tool ended with an error."""


def run(
    files: Files, entry: str = "main.py", env: Sequence[str] = (), needs: Sequence[str] = ()
) -> Run:
    """Run a script, a notebook or `pytest`.

    `env` holds NAME=value pairs; `needs` holds requirements, or names of files that list them.
    """
    python = python_with([files.get(word, word) for word in needs]) if needs else None
    preload.sdk()

    def work() -> int:
        if python:
            os.dup2(sys.stdout.fileno(), 1)
            os.dup2(sys.stderr.fileno(), 2)
            command = [python, "-BP", "-m", "support.program", entry, str(log), *env]
            os.execve(
                python, command, {"PYTHONPATH": TESTS + os.pathsep + SOURCE, "PYTHONUTF8": "1"}
            )
        return execute(entry, env, log)

    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "requests")
        log.touch()
        status, printed, errors, after = fork(files, work)
        requests = [json.loads(line) for line in log.read_text("utf-8").splitlines()]
    if entry == "pytest":
        return Run(status, " ".join(re.findall(r"\d+ passed", printed)), printed + errors, requests)
    return Run(status, "\n".join([printed, *changed(files, after).values()]), errors, requests)


def migrate(files: Files, *arguments: str) -> Migration:
    """Run `migrate-responses --write --format json ARGUMENTS` in a project of these files."""
    preload.tool()
    # The tool keeps its trees from the collector until it exits, which here is too late.
    with _project(files) as root, contextlib.chdir(root), mock.patch("gc.freeze"):
        command = ["--write", "--format", "json", *arguments]
        done = CliRunner().invoke(main, command, catch_exceptions=False)
        if done.exit_code not in (0, 1) or not done.stdout:
            raise ToolFailed(f"the tool ended with {done.exit_code}:\n{done.output}")
        return Migration(read_files(root), json.loads(done.stdout))


@contextlib.contextmanager
def _project(files: Files) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "app")
        (root / ".git").mkdir(parents=True)
        write_files(root, files)
        yield root


def fork(files: Files, work: Callable[[], int]) -> tuple[int, str, str, Files]:
    """Do the work in a new project; give its status, its two outputs and the files afterwards."""
    with _project(files) as root:
        out, err = root.with_name("out"), root.with_name("err")
        with warnings.catch_warnings(action="ignore"):  # about the idle thread of pytest-xdist
            child = os.fork()
        if not child:
            status = 1
            try:
                gc.freeze()
                signal.alarm(SECONDS)
                sys.stdout, sys.stderr = out.open("w", 1, "utf-8"), err.open("w", 1, "utf-8")
                os.chdir(root)
                status = work()
            except SystemExit as stop:
                status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
            except BaseException:
                traceback.print_exc()
            finally:
                sys.stdout.flush()
                os._exit(status)
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        return status, out.read_text("utf-8"), err.read_text("utf-8"), read_files(root)
