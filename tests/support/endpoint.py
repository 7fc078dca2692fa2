"""Serve both endpoints inside the process, under the real HTTP clients. No socket is opened."""

import io
import json
import socket
import ssl
from collections.abc import Callable
from typing import Any, NoReturn
from urllib.parse import parse_qs, urlsplit

import httpx
import httpx2
import openai
import requests
import urllib3

from support import wire
from support.answer import answer
from support.ask import Json, Refused, read_chat, read_responses, require

# Stands for a gateway that the user has vouched for; no other custom host serves /responses.
VOUCHED_HOST = "responses-gateway.example"
FIRST_AZURE_VERSION = "2025-03-01"
CHAT_ONLY_MODELS = ("search-preview", "search-api", "audio")

Reply = tuple[int, str, bytes]  # status, content type, body


def install(record: Callable[[Json], None]) -> None:
    """Answer every HTTP request of this process, and pass a note of each to `record`."""

    def serve(request: Any, content: bytes) -> Reply:
        return _serve(str(request.url), dict(request.headers), json.loads(content), record)

    for library in (httpx, httpx2):
        _patch_httpx(library, serve)

    def send(adapter: Any, request: Any, **_: Any) -> Any:
        status, kind, payload = serve(request, request.body)
        headers = {"content-type": kind}
        raw = urllib3.HTTPResponse(io.BytesIO(payload), headers, status, preload_content=False)
        return adapter.build_response(request, raw)

    requests.adapters.HTTPAdapter.send = send
    socket.socket.connect = socket.getaddrinfo = _no_network
    # Loading certificates is most of the cost of making a client.
    ssl.SSLContext.load_verify_locations = ssl.SSLContext.load_default_certs = lambda *_, **__: None


def simulated_client(record: Callable[[Json], None]) -> openai.OpenAI:
    """A real client of the simulation, which leaves the rest of the process alone."""

    def handle(request: httpx2.Request) -> httpx2.Response:
        body = json.loads(request.read())
        status, kind, payload = _serve(str(request.url), dict(request.headers), body, record)
        return httpx2.Response(status, headers={"content-type": kind}, content=payload)

    transport = httpx2.Client(transport=httpx2.MockTransport(handle), trust_env=False)
    return openai.OpenAI(api_key="key", base_url="https://api.openai.com/v1", http_client=transport)


def _patch_httpx(library: Any, serve: Callable[[Any, bytes], Reply]) -> None:
    def handle(_: Any, request: Any) -> Any:
        status, kind, payload = serve(request, request.read())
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
    note: Json = {"endpoint": "chat" if chat else "responses"}
    try:
        if not chat:
            _check_route(host, address.path, address.query, body)
        ask = read_chat(body) if chat else read_responses(body)
    except Refused as refusal:
        record(note | {"refused": str(refusal)})
        error = {"error": {"message": str(refusal), "type": "invalid_request_error"}}
        return 400, "application/json", json.dumps(error).encode()
    compared = ("x-app", "x-stainless-read-timeout")
    custom = {k.lower(): v for k, v in headers.items() if k.lower().startswith(compared)}
    record(note | {"ask": ask | {"host": host, "headers": custom}})
    reply = answer(ask)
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
