"""Hand each HTTP client's model requests to the relay.

Each patch sits as low as it can, so that hooks, retries and a test's own mocks above it still work.
"""

from __future__ import annotations

import io
from typing import Any

from .callers import origin
from .link import HEADER, Link


def _post(link: Link, url: str, timeout: Any, headers: Any, body: Any) -> Any:
    if body is None or isinstance(body, (str, bytes)):
        body = [body or b""]
    content = b"".join(part.encode() if isinstance(part, str) else part for part in body)
    pairs = [(_text(name), _text(value)) for name, value in headers]
    return link.post(link.label(url, timeout, origin(link)), pairs, content)


def _text(value: str | bytes) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else value


def _patch_httpcore(httpcore: Any, link: Link) -> None:
    """httpx and httpx2 send through this."""
    handle = httpcore.ConnectionPool.handle_request

    def is_for_the_model(request: Any) -> bool:
        return link.is_for_the_model(request.method.decode(), bytes(request.url).decode())

    def relay(request: Any, body: Any) -> Any:
        timeout = request.extensions.get("timeout", {}).get("read")
        return _post(link, bytes(request.url).decode(), timeout, request.headers, body)

    def handle_request(pool: Any, request: Any) -> Any:
        if not is_for_the_model(request):
            return handle(pool, request)
        reply = relay(request, request.stream)
        return httpcore.Response(reply.status, headers=reply.getheaders(), content=reply.read())

    httpcore.ConnectionPool.handle_request = handle_request
    if not hasattr(httpcore.AsyncConnectionPool, "handle_async_request"):
        return
    handle_async = httpcore.AsyncConnectionPool.handle_async_request

    async def handle_async_request(pool: Any, request: Any) -> Any:
        if not is_for_the_model(request):
            return await handle_async(pool, request)
        reply = relay(request, [part async for part in request.stream])
        return httpcore.Response(reply.status, headers=reply.getheaders(), content=reply.read())

    httpcore.AsyncConnectionPool.handle_async_request = handle_async_request


def _patch_requests(adapters: Any, link: Link) -> None:
    send = adapters.HTTPAdapter.send

    def send_or_relay(adapter: Any, request: Any, *arguments: Any, **options: Any) -> Any:
        if not link.is_for_the_model(request.method, request.url):
            return send(adapter, request, *arguments, **options)
        from urllib3 import HTTPResponse  # type: ignore[import-not-found,unused-ignore]

        timeout = options.get("timeout")
        timeout = timeout[1] if isinstance(timeout, tuple) else timeout
        reply = _post(link, request.url, timeout, request.headers.items(), request.body)
        body, headers = io.BytesIO(reply.read()), dict(reply.getheaders())
        raw = HTTPResponse(body, headers, reply.status, reason=reply.reason, preload_content=False)
        return adapter.build_response(request, raw)

    adapters.HTTPAdapter.send = send_or_relay


def _patch_urllib(module: Any, link: Link) -> None:
    do_open = module.AbstractHTTPHandler.do_open

    def open_or_relay(handler: Any, connection: Any, request: Any, **options: Any) -> Any:
        if not link.is_for_the_model(request.get_method(), request.full_url):
            return do_open(handler, connection, request, **options)
        reply = _post(link, request.full_url, request.timeout, request.header_items(), request.data)
        reply.url, reply.msg = request.full_url, reply.reason
        return reply

    module.AbstractHTTPHandler.do_open = open_or_relay


def _patch_aiohttp(client: Any, link: Link) -> None:
    """aiohttp makes a response only from a connection, so it is sent to the relay itself."""
    send = client.ClientSession._request

    async def send_or_relay(session: Any, method: str, str_or_url: Any, **options: Any) -> Any:
        url = str(getattr(session, "_build_url", str)(str_or_url))
        if not link.is_for_the_model(method, url):
            return await send(session, method, str_or_url, **options)
        url = str(client.URL(url).update_query(options.pop("params", None) or {}))
        timeout = options.get("timeout")
        label = link.label(url, getattr(timeout, "total", timeout), origin(link))
        options["headers"] = {**dict(options.get("headers") or {}), HEADER: label}
        options["proxy"] = None
        relay = client.URL(f"http://127.0.0.1:{link.port}/")
        return await send(session, method, relay, **options)

    build_url: Any = getattr(client.ClientSession, "_build_url", None)

    def build_any_url(session: Any, url: Any) -> Any:
        """In older versions, a session with a base URL takes no absolute one."""
        return url if getattr(url, "port", None) == link.port else build_url(session, url)

    if build_url:
        client.ClientSession._build_url = build_any_url
    client.ClientSession._request = send_or_relay


PATCHES = {
    "httpcore": _patch_httpcore,
    "httpcore2": _patch_httpcore,
    "requests.adapters": _patch_requests,
    "urllib.request": _patch_urllib,
    "aiohttp.client": _patch_aiohttp,
}
