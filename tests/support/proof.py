"""Run `migrate-responses verify` quickly: each run of the command is a fork, not a new Python."""

import importlib
import json
import os
import runpy
import signal
import subprocess
import sys
import traceback
import warnings
from collections.abc import Sequence
from pathlib import Path

from migrate_responses import cli
from migrate_responses.verify import runs
from migrate_responses.verify.model.ask import Json
from support import preload, warm
from support.cases import Files, write_files
from support.endpoint import skip_certificates
from support.program import forget_the_test_run, run_entry
from support.programs import ToolFailed, fork

SECONDS = 600  # after which a verification, with all its runs, counts as hung


def verify(
    files: Files,
    *arguments: str,
    entry: str = "main.py",
    env: Sequence[str] = (),
    by_hand: Files | None = None,
    on: tuple[str, str] | None = None,
) -> Json:
    """The JSON report on the pending migration, or on the files that `by_hand` replaces.

    `on` holds the Pythons of the old and the new program, if they need packages of their own.
    """
    preload.tool()
    preload.sdk()
    against = ["--against", "HEAD"] if by_hand else []
    if on:
        arguments += ("--old-venv", str(Path(on[0]).parents[1]))
        env = [*env, f"PATH={Path(on[1]).parent}{os.pathsep}{os.environ['PATH']}"]

    def work() -> int:
        signal.alarm(SECONDS)
        runs.start = warm.Starter() if on else _Fork
        kept = {name: os.environ[name] for name in ("PATH", "TMPDIR") if name in os.environ}
        os.environ.clear()
        os.environ.update(kept | dict(pair.split("=", 1) for pair in env))
        if by_hand:
            commit(Path.cwd())
            write_files(Path.cwd(), by_hand)
        return cli.main(["verify", "--format", "json", *against, *arguments, "--", "python", entry])

    status, printed, errors, after = fork(files, work)
    if status not in (0, 1) or not printed:
        raise ToolFailed(f"verify ended with {status}:\n{errors}\n{printed}")
    sources = {name: text for name, text in after.items() if not name.startswith(".git/")}
    assert sources == files | (by_hand or {}), "verify changed the project"
    report = json.loads(printed)
    assert report["passed"] == (status == 0)
    return report


def is_migrated_script(case):
    is_script = case.header.get("run", "main.py").endswith(".py")
    return is_script and case.header["expect"] == "migrate"


def commit(root: Path) -> None:
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com"]
    environment = {"PATH": os.environ["PATH"]}
    for words in (["init", "-q", "--template="], ["add", "-A"], ["commit", "-qm", "Before"]):
        subprocess.run([*git, *words], cwd=root, env=environment, check=True)


class _Fork:
    """Stands for the process that `runs.start` would make of `python ENTRY`."""

    def __init__(self, words, folder, environment, streams):
        self.status = None
        with warnings.catch_warnings(action="ignore"):  # about the relay's threads
            self.pid = os.fork()
        if self.pid:
            return
        status = 1
        try:
            os.setsid()
            os.chdir(folder)
            for number, stream in enumerate(streams):
                os.dup2(stream.fileno(), number)
            sys.stdout, sys.stderr = (os.fdopen(number, "w", encoding="utf-8") for number in (1, 2))
            for stream in (sys.stdout, sys.stderr):
                stream.reconfigure(line_buffering=True)
            status = _as_python(words[-1], environment)
        except SystemExit as stop:
            status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        except BaseException:
            traceback.print_exc()
        finally:
            sys.stdout.flush()
            os._exit(status)

    def poll(self, flags=os.WNOHANG):
        if self.status is None:
            ended, status = os.waitpid(self.pid, flags)
            self.status = os.waitstatus_to_exitcode(status) if ended else None
        return self.status

    def wait(self):
        return self.poll(0)


def _as_python(entry, environment):
    forget_the_test_run()
    skip_certificates()
    importlib.reload(warnings)  # pytest records them, where a program shows them
    os.environ.update(environment)
    site = environment["PYTHONPATH"].split(os.pathsep)[0]
    sys.path.insert(0, site)
    runpy.run_path(str(Path(site, "sitecustomize.py")))
    return run_entry(entry)
