"""Whole calls: chat's keywords go in, and chat's results come out."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from .chunks import to_async_chunks, to_chunks
from .options import to_options
from .results import to_completion

# Keywords that Responses lacks, and that this project does without.
DROPPED: tuple[str, ...] = ()

# Whether to let OpenAI store responses. Chat stored none by default.
_STORE = False

# Whether to raise a token limit to 16, the least that Responses takes.
_RAISE_LIMITS = False


def as_chat(create: Callable[..., Any], /, **options: Any) -> Any:
    """Call `responses.create` with chat's keywords, for a ChatCompletion."""
    return _whole(create(**_request(options)), options)


def as_chat_stream(create: Callable[..., Any], /, **options: Any) -> Any:
    """Call `responses.create` with chat's keywords, streamed or not."""
    return _whole_or_chunks(create(**_request(options)), options)


def as_chat_raw(create: Callable[..., Any], /, **options: Any) -> Any:
    """The same for `with_raw_response`, whose `parse` gives chat's result."""
    return _raw(create(**_request(options)), options)


def bind(function: Callable[..., Any], first: Any) -> Callable[..., Any]:
    """Like `partial`, but with the `__name__` that retry libraries log."""

    def create(**options: Any) -> Any:
        return function(first, **options)

    return create


def _request(options: dict[str, Any]) -> dict[str, Any]:
    """The keywords for Responses. Raises ValueError if there are none."""
    given = dict(options)
    extra: dict[str, Any] = {}
    if legacy := given.pop("functions", None):
        given["tools"] = [{"type": "function", "function": f} for f in legacy]
        given["parallel_tool_calls"] = False
    if choice := given.pop("function_call", None):
        if not isinstance(choice, str):
            choice = {"type": "function", "function": {"name": choice["name"]}}
        given["tool_choice"] = choice
    if given.pop("logprobs", None):
        extra["include"] = ["message.output_text.logprobs"]
        if count := given.pop("top_logprobs", None):
            extra["top_logprobs"] = count
    for name in ("max_tokens", "max_completion_tokens"):
        if _RAISE_LIMITS and given.get(name):
            given[name] = max(given[name], 16)
    store = None if _STORE else False
    return {**to_options(given, drop=DROPPED, store=store), **extra}


def _whole(result: Any, options: dict[str, Any]) -> Any:
    legacy = bool(options.get("functions"))
    return _then(result, partial(to_completion, legacy=legacy))


def _whole_or_chunks(result: Any, options: dict[str, Any]) -> Any:
    if not options.get("stream"):
        return _whole(result, options)
    usage = bool((options.get("stream_options") or {}).get("include_usage"))
    convert = to_async_chunks if inspect.isawaitable(result) else to_chunks
    return convert(result, usage=usage, legacy=bool(options.get("functions")))


def _raw(result: Any, options: dict[str, Any]) -> Any:
    held: list[Any] = []

    def unpack(raw: Any) -> Any:
        held.append(raw)
        return raw.parse()

    def pack(converted: Any) -> Any:
        held[0].parse = lambda: converted
        return held[0]

    return _then(_whole_or_chunks(_then(result, unpack), options), pack)


def _then(result: Any, convert: Callable[[Any], Any]) -> Any:
    """Convert the result now or, for an async client, once it is awaited."""

    async def later() -> Any:
        return convert(await result)

    return later() if inspect.isawaitable(result) else convert(result)
