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
from urllib.parse import parse_qs, urlsplit

from support import wire
from support.answer import answer
from support.ask import Json, Refused, read_chat, read_responses, require

# Stands for a gateway that the user has vouched for; no other custom host serves /responses.
VOUCHED_HOST = "responses-gateway.example"
FIRST_AZURE_VERSION = "2025-03-01"
CHAT_ONLY_MODELS = ("search-preview", "search-api", "audio")
# The SDK states its time limit in this header since 1.0; for other clients it is filled in.
TIMEOUT = "x-stainless-read-timeout"
CLIENTS = [import_module(n) for n in ("httpx", "httpx2", "requests", "aiohttp") if find_spec(n)]

Reply = tuple[int, str, bytes]  # status, content type, body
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
    # Loading certificates is most of the cost of making a client.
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
    address = urlsplit(url)
    host, chat = address.hostname or "", address.path.endswith("/chat/completions")
    azure = host.endswith(".azure.com")
    if "/deployments/" in address.path:
        body["model"] = address.path.split("/deployments/")[1].split("/")[0]
    compared = ("x-app", TIMEOUT, "openai-organization")
    custom = {name: value for name, value in headers.items() if name.startswith(compared)}
    key = headers.get("api-key") or headers.get("authorization", "").removeprefix("Bearer ")
    sender = {"host": host, "headers": custom, "key": key}
    if not chat and (other := wire.other_body(address.path, body)):
        body.pop("encoding_format", None)  # the SDK's own choice, which it undoes
        record({"endpoint": "other", "ask": body | sender})
        return 200, "application/json", json.dumps(other).encode()
    note: Json = {"endpoint": "chat" if chat else "responses"}
    try:
        if not chat:
            _check_route(host, address.path, address.query, body)
        ask = read_chat(body) if chat else read_responses(body)
    except Refused as refusal:
        record(note | {"refused": str(refusal)})
        return _error(400, str(refusal))
    record(note | {"ask": ask | sender})
    reply = answer(ask)
    if host == "api.openai.com" and not chat:  # other hosts must be asked for it
        body["include"] = [*(body.get("include") or []), "reasoning.encrypted_content"]
    if reply.status != 200:
        return _error(reply.status, "The request was turned away.")
    if not ask["stream"]:
        whole = wire.chat_body(body, reply) if chat else wire.responses_body(body, reply)
        return 200, "application/json", json.dumps(whole).encode()
    if chat:
        frames = [f"data: {json.dumps(e)}" for e in wire.chat_events(body, reply, azure)]
        frames.append("data: [DONE]")
    else:
        events = wire.responses_events(body, reply)
        frames = [f"event: {e['type']}\ndata: {json.dumps(e)}" for e in events]
    return 200, "text/event-stream", "".join(f"{frame}\n\n" for frame in frames).encode()


def _error(status: int, message: str) -> Reply:
    error = {"error": {"message": message, "type": "invalid_request_error"}}
    return status, "application/json", json.dumps(error).encode()


def _check_route(host: str, path: str, query: str, body: Json) -> None:
    missing = f"{host}{path} is not served."
    require(path.endswith("/responses") and "/deployments/" not in path, missing)
    if host.endswith(".azure.com"):
        version = parse_qs(query).get("api-version", [""])[0]
        require("/openai/v1/" in path or version >= FIRST_AZURE_VERSION, "api-version too old.")
    else:
        require(host in ("api.openai.com", VOUCHED_HOST), missing)
    model = str(body.get("model"))
    require(not any(word in model for word in CHAT_ONLY_MODELS), f"{model} is not supported.")
