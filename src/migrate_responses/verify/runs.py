"""Run the user's command once in the workspace, and gather what it did."""

import json
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from migrate_responses.files.writer import deferred_signals
from migrate_responses.verify import inside, leftovers
from migrate_responses.verify.conversation import Conversation, Exchange
from migrate_responses.verify.inside import bytecode
from migrate_responses.verify.inside.link import LIVING, NOTES, SETTINGS
from migrate_responses.verify.relay import Relay
from migrate_responses.verify.workspace import Version, Workspace

STREAMS = ("output", "error output")
INPUT = "input"  # the file in the scratch folder that each run gets as standard input
_PACKAGE = "_migrate_responses_inside"
_SITECUSTOMIZE = f"""\
import os

import {_PACKAGE}

{_PACKAGE}.start(os.path.dirname(__file__))
"""
_PLACEHOLDER_KEY = "simulated-key"


class CannotStart(Exception):
    pass


@dataclass
class Run:
    status: int | None  # None: it had to be stopped
    printed: dict[str, bytes]  # by the names in STREAMS
    files: dict[str, bytes | None]
    exchanges: list[Exchange]
    notes: dict[str, set[str]]  # what its processes told: python, sdk, refused, protected, warning
    ran_away: bool = False

    def text(self, stream: str) -> str:
        return self.printed[stream].decode("utf-8", "replace")


class Runner:
    def __init__(
        self, workspace: Workspace, relay: Relay, scratch: Path, *, offline: bool, seconds: float
    ) -> None:
        self._workspace, self._relay, self._scratch = workspace, relay, scratch
        self._offline, self._seconds = offline, seconds
        self._site = scratch / "site"
        source = Path(inside.__file__).parent
        shutil.copytree(source, self._site / _PACKAGE)
        for folder in (bytecode.FOLDER, LIVING):
            (self._site / folder).mkdir()
        (self._site / "sitecustomize.py").write_text(_SITECUSTOMIZE, "utf-8")
        settings = {
            "project": str(workspace.project),
            "copy": str(workspace.root),
            "shared": list(map(str, workspace.shared)),
            "offline": offline,
            "port": relay.port,
            "token": relay.token,
        }
        (self._site / SETTINGS).write_text(json.dumps(settings), "utf-8")

    def run(
        self, command: Sequence[str], version: Version, talk: Conversation, venv: Path | None = None
    ) -> Run:
        self._workspace.reset(version)
        (self._site / NOTES).write_bytes(b"")
        outputs = {stream: self._scratch / stream for stream in STREAMS}
        talk.printed = lambda: {stream: file.stat().st_size for stream, file in outputs.items()}
        self._relay.respond, self._relay.refused = talk.respond, set()
        folder = Path(self._in_copy(str(Path.cwd().resolve())))
        folder = folder if folder.is_relative_to(self._workspace.root) else self._workspace.root
        folder.mkdir(parents=True, exist_ok=True)
        words = [self._in_copy(word) for word in self._anchored(command)]
        # A PYTHONPATH that the command sets would displace ours.
        words = [
            word.replace("PYTHONPATH=", f"PYTHONPATH={self._site}{os.pathsep}") for word in words
        ]
        with (
            deferred_signals() as interrupts,  # one within `start` would leave the command running
            (self._scratch / INPUT).open("rb") as typed,
            outputs["output"].open("wb") as out,
            outputs["error output"].open("wb") as err,
        ):
            process = start(words, folder, self._environment(folder, venv), (typed, out, err))
            try:
                status = _wait(process, self._seconds, lambda: talk.runs_away or bool(interrupts))
                if status is not None:
                    leftovers.let_finish(self._site / LIVING, talk.printed)
            finally:
                leftovers.stop(process, self._site / LIVING)
        if interrupts:
            raise KeyboardInterrupt
        if self._relay.failure:
            raise self._relay.failure
        printed = {stream: file.read_bytes() for stream, file in outputs.items()}
        written = self._workspace.written()
        return Run(status, printed, written, list(talk.exchanges), self._notes(), talk.runs_away)

    def _notes(self) -> dict[str, set[str]]:
        notes = {"refused": set(self._relay.refused)}
        for line in (self._site / NOTES).read_bytes().splitlines():
            kind, text = json.loads(line)
            notes.setdefault(kind, set()).add(text)
        return notes

    def _anchored(self, command: Sequence[str]) -> Iterator[str]:
        """A relative path from or to a place outside the project means nothing in the copy."""
        here, project = Path.cwd().resolve(), self._workspace.project
        for position, word in enumerate(command):
            path = os.path.normpath(here / word)  # not resolved: an environment's Python is a link
            is_inside = here.is_relative_to(project) and Path(path).is_relative_to(project)
            is_looked_up = position == 0 and os.sep not in word  # on PATH
            is_path = bool(word) and not is_looked_up and os.path.lexists(path)
            yield path if is_path and not is_inside else word

    def _in_copy(self, text: str) -> str:
        """Respell the paths into the project, other than those into its environments."""
        project = str(self._workspace.project)
        kept = [str(self._scratch), *map(str, self._workspace.shared)]
        paths = "|".join(map(re.escape, [*kept, project]))
        copy = str(self._workspace.root)
        pattern = rf"(?<![\w.-])(?:{paths})(?![\w.-])"
        return re.sub(pattern, lambda found: copy if found[0] == project else found[0], text)

    def _environment(self, folder: Path, venv: Path | None) -> dict[str, str]:
        environment = {"PYTHONHASHSEED": "0"}
        for name, value in os.environ.items():
            is_proxy = name.lower() in ("http_proxy", "https_proxy", "all_proxy", "no_proxy")
            if not (is_proxy and self._offline):
                environment[name] = self._in_copy(value)
        path = filter(None, [str(self._site), environment.get("PYTHONPATH")])
        environment |= {
            "PYTHONPATH": os.pathsep.join(path),
            "PYTHONUNBUFFERED": "1",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHON_COLORS": "0",  # this and the next keep tracebacks plain, to be left out
            "_TYPER_STANDARD_TRACEBACK": "1",
            "PWD": str(folder),
            "UV_NO_SYNC": "1",  # `uv run` would install the copy into the user's environment
        }
        if venv:
            programs = venv / ("Scripts" if os.name == "nt" else "bin")
            environment["PATH"] = f"{programs}{os.pathsep}{environment.get('PATH', '')}"
            environment["VIRTUAL_ENV"] = str(venv)
        if self._offline:
            environment["OPENAI_API_KEY"] = _PLACEHOLDER_KEY
            # Programs that `inside` does not reach, such as curl, mostly heed these.
            proxies = dict.fromkeys(
                ["http_proxy", "https_proxy"], f"http://127.0.0.1:{self._relay.port}"
            )
            proxies["no_proxy"] = "localhost,127.0.0.1,0.0.0.0,::1"
            environment |= proxies | {name.upper(): value for name, value in proxies.items()}
        return environment


def start(
    words: list[str], folder: Path, environment: dict[str, str], streams: Sequence[BinaryIO]
) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            words,
            cwd=folder,
            env=environment,
            stdin=streams[0],
            stdout=streams[1],
            stderr=streams[2],
            start_new_session=True,
        )
    except OSError as error:
        problem = f"cannot run {words[0]}: {error.strerror}"
        if {" ", "="} & set(words[0]):
            problem += ". No shell reads COMMAND; for one, write: -- sh -c 'COMMAND'"
        raise CannotStart(problem) from error


def _wait(
    process: subprocess.Popen[bytes], seconds: float, is_hopeless: Callable[[], bool]
) -> int | None:
    deadline = time.monotonic() + seconds
    while (status := process.poll()) is None and time.monotonic() < deadline and not is_hopeless():
        time.sleep(0.01)
    return status
