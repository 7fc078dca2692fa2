"""The one place that sends a request to a real server, for `probe` and `verify --live`."""

import http.client
import json
import time
import urllib.error
import urllib.request
from collections.abc import Iterator
from typing import Any

from migrate_responses.verify.model.ask import Json
from migrate_responses.verify.model.service import Reply

_MOST_BYTES = 64 * 2**20
_PIECE = 8  # so many characters of a key are too many to show
_MOST_SHOWN = 10_000  # characters of a server's text


class Unreachable(Exception):
    """No reply came."""


class TimedOut(Unreachable):
    pass


class _NoRedirect(urllib.request.HTTPRedirectHandler):
    """A redirect would take the key to a host that the user did not name."""

    def redirect_request(self, *_: Any, **__: Any) -> None:
        return None


def post(url: str, headers: dict[str, str], body: Json, seconds: float) -> Reply:
    sent = {"content-type": "application/json", "user-agent": "migrate-responses"} | headers
    deadline = time.monotonic() + seconds
    try:
        request = urllib.request.Request(url, json.dumps(body).encode(), sent)
        try:
            response = urllib.request.build_opener(_NoRedirect).open(request, timeout=seconds)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            content = bytearray()
            while len(content) < _MOST_BYTES and (part := response.read1(65536)):
                content += part
                if time.monotonic() > deadline:
                    raise TimeoutError
            return Reply(response.status, response.headers.get("content-type", ""), bytes(content))
    except ValueError as error:  # its text may quote a header, and so the key
        raise Unreachable("the URL or a header is not valid") from error
    except (OSError, http.client.HTTPException) as error:
        reason = getattr(error, "reason", error)
        if isinstance(reason, TimeoutError):
            raise TimedOut(f"no reply within {seconds:g} seconds") from error
        raise Unreachable(str(reason)) from error


def json_of(content: bytes) -> Json:
    """The object in a body, or an empty one."""
    try:
        value = json.loads(content)
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def events_of(reply: Reply) -> Iterator[Json]:
    for line in reply.content.splitlines():
        if line.startswith(b"data:") and (event := json_of(line[5:])):
            yield event


def complaint(reply: Reply) -> str | None:
    """The server's words for an error: in the status, in the body or within a stream."""
    for body in (json_of(reply.content), *events_of(reply)):
        inner = body.get("response")
        found = body.get("error") or (isinstance(inner, dict) and inner.get("error"))
        if found or body.get("type") == "error":
            found = found or body
            return str(found.get("message") or found if isinstance(found, dict) else found)
    if reply.status != 200:
        return reply.content[:2000].decode("utf-8", "replace").strip() or "no explanation"
    return None


def without(secret: str, text: str) -> str:
    """A server may repeat the key that it was sent, or part of it."""
    size = min(len(secret), _PIECE)
    pieces = {secret[start : start + size] for start in range(len(secret) - size + 1)}
    shown, hidden_until = [], -1
    for index, character in enumerate(text[:_MOST_SHOWN]):
        if size and text[index : index + size] in pieces:
            shown.append("***" if index > hidden_until else "")
            hidden_until = index + size
        elif index >= hidden_until:
            shown.append(character)
    return "".join(shown)
