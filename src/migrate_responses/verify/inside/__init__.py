"""What `verify` loads into each Python process of the user's command.

This folder is copied beside a generated `sitecustomize.py`, which calls `start`. It runs on
Python 3.9 and later, uses the standard library alone, and imports little until a request is made.
"""

from __future__ import annotations

import importlib
import os
import sys
from typing import Any

from . import bytecode, callers, clients, guard, imports, noise
from .link import Link


def start(folder: str) -> None:
    """`folder` is the entry of PYTHONPATH that holds the settings and this package."""
    link = Link(folder)
    link.note("python", sys.executable)
    link.show_life()
    guard.install(link)
    bytecode.install(link)
    patches = {
        **clients.PATCHES,
        **callers.PATCHES,
        **noise.PATCHES,
        "openai": _note_sdk,
        "socket": _note_listeners,
        "subprocess": _follow_children,
    }
    imports.install(link, patches)
    _run_other_sitecustomize(folder)


def _note_sdk(openai: Any, link: Link) -> None:
    version = getattr(getattr(openai, "version", None), "VERSION", None)
    if version:
        link.note("sdk", f"{version} {sys.executable}")


def _note_listeners(socket: Any, link: Link) -> None:
    """A server that the command starts is part of the program, whatever its routes are called."""
    bind, listen = socket.socket.bind, socket.socket.listen

    def bind_again(self: Any, address: Any) -> None:
        if os.name == "posix" and self.type == socket.SOCK_STREAM:  # the last run had this port
            self.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bind(self, address)

    def noting_listen(self: Any, *arguments: Any) -> None:
        listen(self, *arguments)
        if self.family in (socket.AF_INET, socket.AF_INET6):
            link.note("port", str(self.getsockname()[1]))
            link.show_life()  # it may be a fork

    socket.socket.bind, socket.socket.listen = bind_again, noting_listen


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
