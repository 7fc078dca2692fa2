"""Refuse connections beyond loopback, and writes to the user's own files.

This guards against accidents. It is no sandbox: native code raises no audit events.
"""

from __future__ import annotations

import _socket
import errno
import os
import sys
from typing import Any

from .link import Link, is_loopback

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
_SENDING = ("socket.connect", "socket.sendto", "socket.sendmsg")
_RESOLVING = ("socket.getaddrinfo", "socket.gethostbyname")
# The events that change a file, each with the positions of the paths that change.
_CHANGING = {
    "os.chmod": (0,),
    "os.link": (1,),
    "os.mkdir": (0,),
    "os.remove": (0,),
    "os.rename": (0, 1),
    "os.rmdir": (0,),
    "os.symlink": (1,),
    "os.truncate": (0,),
    "shutil.rmtree": (0,),
    "sqlite3.connect": (0,),
}


def install(link: Link) -> None:
    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            if arguments[2] & _WRITING:
                _check_path(link, arguments[0])
        elif event in _CHANGING:
            for position in _CHANGING[event]:
                _check_path(link, arguments[position])
        elif link.offline and event in _SENDING:
            sender, address = arguments
            if address and sender.family in (_socket.AF_INET, _socket.AF_INET6):
                _check_host(link, address[0])
        elif link.offline and event in _RESOLVING and arguments[0] != _socket.gethostname():
            _check_host(link, arguments[0] or "")

    sys.addaudithook(audit)


def _check_host(link: Link, host: str | bytes) -> None:
    name = os.fsdecode(host)
    if not is_loopback(name):
        link.note("refused", name)
        raise ConnectionRefusedError(errno.ECONNREFUSED, f"verify refuses to connect to {name}")


def _check_path(link: Link, given: Any) -> None:
    if isinstance(given, int):
        return
    path = os.fsdecode(given)
    if link.is_original(os.path.realpath(path)):
        link.note("protected", path)
        raise PermissionError(errno.EACCES, "verify does not write to the project", path)
