"""Serve both endpoints inside the process, under the real HTTP clients. No socket is opened."""

import io
import json
import socket
import ssl
from collections.abc import AsyncIterator, Callable
from importlib import import_module
from importlib.util import find_spec
from types import SimpleNamespace
from typing import Any, NoReturn

from migrate_responses.verify.model import service, wire
from migrate_responses.verify.model.answer import answer
from migrate_responses.verify.model.ask import Json, Refused
from migrate_responses.verify.model.service import TIMEOUT, Reply, Request

# Stands for a gateway that the user has vouched for; no other custom host serves /responses.
VOUCHED_HOST = "responses-gateway.example"
CLIENTS = [import_module(n) for n in ("httpx", "httpx2", "requests", "aiohttp") if find_spec(n)]

Serve = Callable[[Any, Json, bytes], Reply]  # from URL, headers and body


def install(record: Callable[[Json], None]) -> None:
    """Answer every HTTP request of this process, and pass a note of each to `record`."""

    def serve(url: Any, headers: Json, content: bytes) -> Reply:
        headers = {name.lower(): value for name, value in headers.items()}
        return _serve(str(url), headers, json.loads(content), record)

    patches = {"requests": _patch_requests, "aiohttp": _patch_aiohttp}
    for library in CLIENTS:
        patches.get(library.__name__, _patch_httpx)(library, serve)
    socket.socket.connect = socket.getaddrinfo = _no_network
    skip_certificates()


def skip_certificates() -> None:
    """Loading them is most of the cost of making a client."""
    ssl.SSLContext.load_verify_locations = ssl.SSLContext.load_default_certs = lambda *_, **__: None


def simulated_client(record: Callable[[Json], None]) -> Any:
    """A real client of the simulation, which leaves the rest of the process alone."""
    import httpx2
    import openai

    def handle(request: httpx2.Request) -> httpx2.Response:
        headers, body = dict(request.headers), json.loads(request.read())
        status, kind, payload = _serve(str(request.url), headers, body, record)
        return httpx2.Response(status, headers={"content-type": kind}, content=payload)

    transport = httpx2.Client(transport=httpx2.MockTransport(handle), trust_env=False)
    return openai.OpenAI(api_key="key", base_url="https://api.openai.com/v1", http_client=transport)


def _patch_requests(library: Any, serve: Serve) -> None:
    def send(adapter: Any, request: Any, timeout: Any = None, **_: Any) -> Any:
        sent = {TIMEOUT: str(timeout[1] if isinstance(timeout, tuple) else timeout)}
        status, kind, payload = serve(request.url, sent | dict(request.headers), request.body)
        headers, response = {"content-type": kind}, import_module("urllib3").HTTPResponse
        raw = response(io.BytesIO(payload), headers, status, preload_content=False)
        return adapter.build_response(request, raw)

    library.adapters.HTTPAdapter.send = send


def _patch_aiohttp(library: Any, serve: Serve) -> None:
    """Reply with as much of a response as the SDK before 1.0 reads."""

    async def request(_: Any, method: str, url: str, **sent: Any) -> Any:
        headers = {TIMEOUT: str(sent["timeout"].total)} | sent["headers"]
        status, kind, payload = serve(url, headers, sent["data"])

        async def read() -> bytes:
            return payload

        async def lines() -> AsyncIterator[bytes]:
            for line in payload.splitlines(keepends=True):
                yield line

        head = {"status": status, "headers": {"Content-Type": kind}}
        return SimpleNamespace(**head, read=read, content=lines(), release=lambda: None)

    library.ClientSession._request = request


def _patch_httpx(library: Any, serve: Serve) -> None:
    def handle(_: Any, request: Any) -> Any:
        sent = {TIMEOUT: str(request.extensions.get("timeout", {}).get("read"))}
        status, kind, payload = serve(request.url, sent | dict(request.headers), request.read())
        stream = library.ByteStream(payload)
        return library.Response(status, headers={"content-type": kind}, stream=stream)

    async def handle_async(transport: Any, request: Any) -> Any:
        return handle(transport, request)

    library.HTTPTransport.handle_request = handle
    library.AsyncHTTPTransport.handle_async_request = handle_async


def _no_network(*_: Any, **__: Any) -> NoReturn:
    raise OSError("test programs have no network")


def _serve(url: str, headers: Json, body: Json, record: Callable[[Json], None]) -> Reply:
    request = Request(url, headers, body)
    note: Json = {"endpoint": request.endpoint}
    try:
        ask = service.read(request, request.host == VOUCHED_HOST)
    except Refused as refusal:
        record(note | {"refused": str(refusal)})
        return service.error(400, str(refusal))
    compared = ("x-app", "openai-organization")
    custom = {name: value for name, value in headers.items() if name.startswith(compared)}
    sender = {"host": request.host, "key": request.key, "timeout": request.timeout}
    record(note | {"ask": ask | sender | {"headers": custom}})
    if request.endpoint == "other":
        return service.whole(wire.other_body(request.path, body))
    return service.render(request, answer(ask))
