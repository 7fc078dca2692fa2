"""What `verify` loads into each Python process of the user's command.

This folder is copied beside a generated `sitecustomize.py`, which calls `start`. It runs on
Python 3.9 and later, uses the standard library alone, and imports little until a request is made.
"""

from __future__ import annotations

import importlib
import os
import sys
from typing import Any

from . import bytecode, callers, clients, guard, imports
from .link import Link


def start(folder: str) -> None:
    """`folder` is the entry of PYTHONPATH that holds the settings and this package."""
    link = Link(folder)
    link.note("python", sys.executable)
    guard.install(link)
    bytecode.install(link)
    patches = {
        **clients.PATCHES,
        **callers.PATCHES,
        "openai": _note_sdk,
        "socket": _note_listeners,
        "subprocess": _follow_children,
        "warnings": _note_warnings,
    }
    imports.install(link, patches)
    _run_other_sitecustomize(folder)


def _note_sdk(openai: Any, link: Link) -> None:
    version = getattr(getattr(openai, "version", None), "VERSION", None)
    if version:
        link.note("sdk", f"{version} {sys.executable}")


def _note_listeners(socket: Any, link: Link) -> None:
    """A server that the command starts is part of the program, whatever its routes are called."""
    listen = socket.socket.listen

    def noting_listen(self: Any, *arguments: Any) -> None:
        listen(self, *arguments)
        if self.family in (socket.AF_INET, socket.AF_INET6):
            link.note("port", str(self.getsockname()[1]))

    socket.socket.listen = noting_listen


def _note_warnings(warnings: Any, link: Link) -> None:
    """Tell a library's warnings from the project's. The compiler's would come in one run only."""
    show = warnings.showwarning

    def show_and_note(message: Any, category: Any, *arguments: Any, **options: Any) -> None:
        frame: Any = sys._getframe(1)
        while frame.f_back and frame.f_globals.get("__name__") in ("warnings", "_py_warnings"):
            frame = frame.f_back
        if frame.f_code.co_name == "_call_with_frames_removed":
            return
        if not callers.is_the_projects(frame.f_code.co_filename, link):
            link.note("warning", f"{category.__name__}: {message}")
        show(message, category, *arguments, **options)

    warnings.showwarning = show_and_note


def _follow_children(subprocess: Any, link: Link) -> None:
    """A child that is given an environment of its own loads this package too."""
    initialise = subprocess.Popen.__init__

    def initialise_with_path(self: Any, *arguments: Any, **options: Any) -> None:
        given = options.get("env")
        environment = os.environ if given is None else given
        entries = os.fsdecode(environment.get("PYTHONPATH", "")).split(os.pathsep)
        if entries[0] != link.folder:
            path = os.pathsep.join([link.folder, *filter(None, entries)])
            options["env"] = {**environment, "PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}
        initialise(self, *arguments, **options)

    initialise_with_path.__wrapped__ = initialise  # type: ignore[attr-defined]
    subprocess.Popen.__init__ = initialise_with_path


def _run_other_sitecustomize(folder: str) -> None:
    """Python imports only the first module of that name, which is ours."""
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    ours = sys.modules.pop("sitecustomize", None)
    try:
        importlib.import_module("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        if ours is not None:
            sys.modules.setdefault("sitecustomize", ours)
