"""The way from a process of the command to `verify`: its settings, notes and the relay."""

# ruff: noqa: PTH118, PTH120
from __future__ import annotations

import _socket
import contextlib
import io
import json
import os
from typing import Any

SETTINGS = "settings.json"
NOTES = "notes"
LIVING = "living"
HEADER = "X-Migrate-Responses"  # holds the real URL, the calling lines and the relay's token
MODEL_PATHS = ("/completions", "/responses", "/embeddings", "/moderations", "/images/generations")
# These are simulated too, but with real replies they go straight to the server.
_OFFLINE_PATHS = {
    "POST": ("/audio/speech", "/audio/transcriptions", "/audio/translations"),
    "GET": ("/v1/models", "/openai/models"),
}
# Of a test suite's own patches, none may see these.
_open, _Socket = io.open, _socket.socket


class Link:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        with _open(os.path.join(folder, SETTINGS), encoding="utf-8") as file:
            settings = json.load(file)
        self.project: str = settings["project"]
        self.copy: str = settings["copy"]
        self.shared: list[str] = settings["shared"]  # environments, which are not copied
        self.offline: bool = settings["offline"]
        self.port: int = settings["port"]
        self._token: str = settings["token"]

    def note(self, kind: str, text: str) -> None:
        with contextlib.suppress(OSError), _open(os.path.join(self.folder, NOTES), "ab", 0) as file:
            file.write(json.dumps([kind, text]).encode() + b"\n")

    def show_life(self) -> None:
        """Lock a file for as long as this process lives, so that `verify` can find and end it."""
        with contextlib.suppress(ImportError, OSError):
            import fcntl

            path = os.path.join(self.folder, LIVING, str(os.getpid()))
            fcntl.lockf(os.open(path, os.O_WRONLY | os.O_CREAT), fcntl.LOCK_EX | fcntl.LOCK_NB)

    def is_original(self, path: str) -> bool:
        """Whether an absolute path lies in the user's project and not in its copy."""
        return is_within(path, self.project) and not is_within(path, os.path.dirname(self.folder))

    def in_copy(self, path: str) -> str:
        """The copy's counterpart of a path in the project; any other path as it is."""
        real = os.path.realpath(path)
        if not self.is_original(real) or any(is_within(real, each) for each in self.shared):
            return path
        return self.copy + real[len(self.project) :]

    def is_for_the_model(self, method: str, url: str) -> bool:
        from urllib.parse import urlsplit

        address = urlsplit(url)
        paths: tuple[str, ...] = _OFFLINE_PATHS.get(method.upper(), ()) if self.offline else ()
        paths += MODEL_PATHS if method.upper() == "POST" else ()
        if not address.path.rstrip("/").endswith(paths):
            return False
        if not is_loopback(address.hostname or ""):
            return True
        with _open(os.path.join(self.folder, NOTES), "rb") as file:
            return json.dumps(["port", str(address.port)]).encode() not in file.read()

    def label(self, url: str, timeout: Any, origin: dict[str, Any]) -> str:
        """The value of HEADER."""
        seconds = timeout if isinstance(timeout, (int, float)) else None
        return json.dumps({"token": self._token, "url": url, "timeout": seconds, **origin})

    def post(self, label: str, headers: list[tuple[str, str]], body: bytes) -> Any:
        """Send a request to the relay. Gives an `http.client.HTTPResponse` that is all there."""
        from http.client import HTTPResponse

        framing = ("content-length", "transfer-encoding")
        lines = ["POST / HTTP/1.0", f"{HEADER}: {label}", f"Content-Length: {len(body)}"]
        lines += [f"{name}: {value}" for name, value in headers if name.lower() not in framing]
        connection = _Socket()
        try:
            connection.settimeout(None)
            connection.connect(("127.0.0.1", self.port))
            connection.sendall("\r\n".join([*lines, "", ""]).encode("latin-1", "replace") + body)
            received: Any = _Received(b"".join(iter(lambda: connection.recv(65536), b"")))
        finally:
            connection.close()
        response = HTTPResponse(received)
        response.begin()
        return response


class _Received(io.BytesIO):
    """Passes for the socket from which an HTTPResponse reads."""

    def makefile(self, _mode: str) -> io.BytesIO:
        return io.BytesIO(self.getvalue())


def is_within(path: str, folder: str) -> bool:
    return (path + os.sep).startswith(folder.rstrip(os.sep) + os.sep)


def is_loopback(host: str) -> bool:
    import ipaddress

    if host.lower() in ("", "localhost"):
        return True
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified
