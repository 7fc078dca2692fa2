"""A Python with other packages that imports them once, and forks for each run of `verify`.

Importing a framework takes seconds, and a verification has a dozen runs. This file is both the
starter, in the process of `verify`, and the server, which gets the command's real environment.
"""

import ast
import atexit
import contextlib
import gc
import json
import os
import runpy
import select
import shutil
import subprocess
import sys
import traceback
from importlib import import_module
from pathlib import Path


class Starter:
    """Stands for `runs.start`, with a server for each Python. They end with this process."""

    def __init__(self):
        self._servers = {}

    def __call__(self, words, folder, environment, streams):
        python = shutil.which(words[0], path=environment["PATH"])
        if python not in self._servers:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
            command = [python, "-P", __file__]
            self._servers[python] = subprocess.Popen(command, cwd=folder, env=environment, **pipes)
        server = self._servers[python]
        order = [words[-1], [stream.name for stream in streams]]
        server.stdin.write(json.dumps(order).encode() + b"\n")
        return _Process(server.stdout)


class _Process:
    """The server writes a line with its process id, and at its end one with its status."""

    def __init__(self, lines):
        self._lines, self._status = lines, None
        self.pid = int(lines.readline())

    def poll(self, seconds=0):
        if self._status is None and select.select([self._lines], [], [], seconds)[0]:
            self._status = int(self._lines.readline())
        return self._status

    def wait(self):
        return self.poll(None)


def _serve():
    with os.fdopen(os.dup(1), "w", 1) as replies:
        os.dup2(2, 1)
        _import_all(_named_in_the_project())
        for line in sys.stdin:
            gc.freeze()
            reader, writer = os.pipe()
            if not (child := os.fork()):
                os.setsid()
                print(os.getpid(), file=replies)
                _run(*json.loads(line), loaded=os.fdopen(writer, "w"))
            os.close(writer)
            with os.fdopen(reader) as loaded:
                names = loaded.read().split()
            print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), file=replies)
            _import_all(names)


def _named_in_the_project():
    """Its own modules are among them, but cannot be imported: the project is not on the path."""
    for file in sorted(Path().rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                package = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from (package + alias.name for alias in node.names)


def _import_all(names):
    for name in names:
        with contextlib.suppress(ImportError):
            import_module(name)


def _run(entry, streams, loaded):
    """Run the script, and tell the server which modules of libraries it imported."""
    status, known = 1, set(sys.modules)
    try:
        for number, name in enumerate(streams):
            os.dup2(os.open(name, os.O_RDWR), number)
        sys.path.insert(0, str(Path(entry).resolve().parent))
        runpy.run_path(entry, run_name="__main__")
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        atexit._run_exitfuncs()
        for name, module in list(sys.modules.items()):
            if name not in known and "site-packages" in str(vars(module).get("__file__")):
                print(name, file=loaded, flush=True)
        os._exit(status)


if __name__ == "__main__":
    _serve()
