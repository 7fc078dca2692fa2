"""The loopback server to which the command's processes hand their model requests."""

import email
import hashlib
import json
import secrets
import socketserver
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from migrate_responses.verify.inside.link import HEADER
from migrate_responses.verify.model.service import TIMEOUT, Reply, Request, error


class Frame(NamedTuple):
    path: str
    line: int
    function: str


class Origin(NamedTuple):
    frames: tuple[Frame, ...]  # the project's calling lines, innermost first
    worker: str  # tells processes, threads and tasks apart
    packages: frozenset[str]  # of all the calling code


class Relay(socketserver.ThreadingTCPServer):
    """It is also the command's proxy, and as that refuses everything."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.port = self.server_address[1]
        self.token = secrets.token_hex(16)  # other users of this machine can reach the port too
        self.respond: Callable[[Request, Origin], Reply] = lambda *_: error(503, "No run is on.")
        self.refused: set[str] = set()
        self.failure: Exception | None = None  # a bug of ours, for the main thread to raise

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, *_: object) -> None:
        """A client that hangs up, or is stopped, is no news."""


class _Handler(BaseHTTPRequestHandler):
    server: Relay

    def do_POST(self) -> None:
        label = json.loads(self.headers.get(HEADER, "{}"))
        if not secrets.compare_digest(label.get("token", ""), self.server.token):
            self._refuse()
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        del headers[HEADER.lower()]
        if label["timeout"] is not None:
            headers.setdefault(TIMEOUT, str(label["timeout"]))
        frames = tuple(Frame(*frame) for frame in label["frames"])
        origin = Origin(frames, label["worker"], frozenset(label["packages"]))
        self._send(self._reply(label["url"], headers, self._content(), origin))

    def _reply(self, url: str, headers: dict[str, str], content: bytes, origin: Origin) -> Reply:
        body = _fields(headers.get("content-type", ""), content)
        if not isinstance(body, dict):
            return error(400, "The body is not a JSON object.")
        try:
            return self.server.respond(Request(url, headers, body), origin)
        except Exception as failure:
            self.server.failure = failure
            return error(400, "The simulation failed.")

    def _content(self) -> bytes:
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        parts = []
        while size := int(self.rfile.readline(), 16):
            parts.append(self.rfile.read(size + 2)[:-2])
        return b"".join(parts)

    def _refuse(self) -> None:
        target = self.path if "://" in self.path else f"//{self.path}"
        if host := urlsplit(target).hostname:
            self.server.refused.add(host)
        if self.command == "CONNECT":
            self._send(error(403, "verify refuses connections beyond loopback."))

    do_GET = do_POST
    do_CONNECT = do_HEAD = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = _refuse

    def _send(self, reply: Reply) -> None:
        self.send_response_only(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(reply.content)))
        self.send_header("Retry-After-Ms", "1")  # the SDK then retries without its usual wait
        self.end_headers()
        self.wfile.write(reply.content)

    def log_message(self, *_: object, **__: object) -> None:
        pass


def _fields(content_type: str, content: bytes) -> object:
    """The body as JSON. Of an upload, each part's digest stands for the part."""
    if content_type.startswith("multipart/"):
        form = email.message_from_bytes(f"Content-Type: {content_type}\n\n".encode() + content)
        parts = (repr(part.get_payload(decode=True)).encode() for part in form.walk())
        return {"upload": [hashlib.sha256(part).hexdigest()[:8] for part in parts]}
    try:
        return json.loads(content or b"{}")
    except ValueError:
        return None
