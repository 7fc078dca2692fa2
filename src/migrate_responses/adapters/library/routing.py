"""Each request goes to Responses if its client and contents allow, and else to chat."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from functools import partial
from types import SimpleNamespace
from typing import Any

from .calls import _raw, _request, _then, _whole, _whole_or_chunks
from .parsing import _manager, _parsed, _with_schema

# The hosts that get requests through Responses. Azure goes by its version.
_HOSTS: tuple[str, ...] = ()

# Exceptions to the patterns above.
_CHAT_HOSTS: tuple[str, ...] = ()

# The models that only chat serves.
_CHAT_MODELS: tuple[str, ...] = ()


def route_create(client: Any, /, **options: Any) -> Any:
    """`chat.completions.create`, through Responses wherever that can be."""
    responses, request = _route(client, options)
    if responses is None:
        return client.chat.completions.create(**options)
    return _whole(responses.create(**request), options)


def route_create_stream(client: Any, /, **options: Any) -> Any:
    """`chat.completions.create`, streamed or not, through either API."""
    responses, request = _route(client, options)
    if responses is None:
        return client.chat.completions.create(**options)
    return _whole_or_chunks(responses.create(**request), options)


def route_parse(client: Any, /, **options: Any) -> Any:
    """`chat.completions.parse`, through Responses wherever that can be."""
    responses, request = _route(client, options, "parse", _with_schema)
    if responses is None:
        return client.chat.completions.parse(**options)
    return _then(responses.parse(**request), partial(_parsed, options))


def route_events(client: Any, /, **options: Any) -> Any:
    """`chat.completions.stream`, through Responses wherever that can be."""
    responses, request = _route(client, options, "stream", _with_schema)
    if responses is None:
        return client.chat.completions.stream(**options)
    return _manager(partial(responses.create, **request, stream=True), options)


def route_raw(client: Any, /, **options: Any) -> Any:
    """`chat.completions.with_raw_response.create`, through either API."""
    raw = client.chat.completions.with_raw_response
    responses, request = _route(client, options)
    if responses is None or not _is_of_the_sdk(raw.create):
        return raw.create(**options)
    return _raw(responses.with_raw_response.create(**request), options)


def client_with(completions: Any) -> Any:
    """A client for the functions above, where only this part is at hand."""
    return SimpleNamespace(chat=SimpleNamespace(completions=completions))


def _route(
    client: Any,
    options: dict[str, Any],
    method: str = "create",
    prepare: Callable[[dict[str, Any]], dict[str, Any]] = dict,
) -> tuple[Any, dict[str, Any]]:
    """The `responses` to call and its keywords, or None to stay on chat."""
    completions = client.chat.completions
    methods = (getattr(completions, name) for name in (method, "create"))
    if not all(map(_is_of_the_sdk, methods)):
        return None, {}
    sdk = completions._client  # `client` may be the module `openai`
    if not _serves_responses(sdk, options.get("extra_query") or {}):
        return None, {}
    for name, value in options.items():
        if isinstance(value, Iterator):
            options[name] = list(value)  # chat may still need it
    try:
        request = _request(prepare(options))
    except (ValueError, TypeError, KeyError):
        return None, {}
    if not _is_paired(request.get("input", [])):
        return None, {}
    if _marks_a_cache(options) and sdk.base_url.host != "api.openai.com":
        return None, {}
    root, _, deployment = str(sdk.base_url).partition("/deployments/")
    if deployment:  # Azure's Responses takes it as the model
        request["model"] = deployment.strip("/")
        sdk = sdk.with_options(base_url=root)
    is_chat_only = _matches(str(request.get("model")), _CHAT_MODELS)
    if is_chat_only or "/deployments/" in str(sdk.base_url):
        return None, {}
    return sdk.responses, request


def _is_of_the_sdk(method: Any) -> bool:
    """False for another vendor's method, and for a patch."""
    home: str = getattr(method, "__globals__", {}).get("__name__", "")
    return home.startswith("openai.")


def _is_paired(items: list[Any]) -> bool:
    """A gateway's chat may take a tool's call or result without the other."""
    calls = {item["call_id"] for item in items if "name" in item}
    return calls == {item["call_id"] for item in items if "output" in item}


def _marks_a_cache(options: dict[str, Any]) -> bool:
    """OpenAI ignores `cache_control`, but a gateway may act on it."""
    messages = [m for m in options.get("messages", ()) if isinstance(m, dict)]
    lists = [m["content"] for m in messages if type(m.get("content")) is list]
    parts = [part for content in lists for part in content]
    return any("cache_control" in each for each in (*messages, *parts))


def _serves_responses(sdk: Any, query: dict[str, Any]) -> bool:
    host, path = sdk.base_url.host, sdk.base_url.path
    is_listed = _matches(host, _HOSTS) and not _matches(host, _CHAT_HOSTS)
    if not is_listed and host not in _HOSTS:
        return False
    version = str({**sdk.default_query, **query}.get("api-version", ""))
    if (version or ".azure." in host) and "/openai/v1" not in path:
        return version >= "2025-03-01"
    return True


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)
