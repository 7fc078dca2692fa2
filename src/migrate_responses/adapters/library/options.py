"""Tools, formats and whole sets of keywords."""

from __future__ import annotations

import inspect
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from openai import NotGiven, Omit

from .fields import _fields, _flatten, _reject
from .messages import to_input


def to_tools(tools: Iterable[Any] | NotGiven | Omit | None) -> list[Any]:
    """Flat tool definitions. Functions stay non-strict unless they say so."""
    # Chat ignored what stands beside "function", even a `strict`.
    keys, given = ("type", "function", "custom"), map(_fields, tools or ())
    nested = ({key: tool.get(key) for key in keys} for tool in given)
    flat = [_flatten(tool, "function", "custom") for tool in nested]
    for tool in flat:
        if tool["type"] == "function":
            tool.setdefault("parameters", None)
            tool.setdefault("strict", False)
        elif "format" in tool:
            tool["format"] = _flatten(tool["format"], "text", "grammar")
    return flat


def to_tool_choice(choice: object) -> Any:
    """The value for `tool_choice`."""
    if not choice or isinstance(choice, str):
        return choice or "auto"
    flat = _flatten(choice, "function", "custom", "allowed_tools")
    if tools := flat.get("tools"):
        flat["tools"] = [_flatten(t, "function", "custom") for t in tools]
    return flat


def to_format(response_format: object) -> Any:
    """The value for `text["format"]`."""
    if inspect.isclass(response_format):
        raise ValueError("A class goes to responses.parse as text_format")
    shape = response_format or {"type": "text"}
    flat = _flatten(shape, "text", "json_object", "json_schema")
    if flat["type"] == "json_schema":
        flat.setdefault("strict", False)
    return flat


def to_options(
    options: Mapping[str, Any],
    *,
    drop: Collection[str] = (),
    store: bool | None = False,
) -> dict[str, Any]:
    """The Responses keywords for these chat keywords, less those in `drop`.

    `store` applies unless the options set it; None leaves it to the API.
    """
    new = {k: v for k, v in _fields(options).items() if k not in drop}
    extra = dict(new.pop("extra_body", {}))
    late = ("reasoning_effort", "verbosity", "max_completion_tokens")
    new.update(_fields({key: extra.pop(key, None) for key in late}))
    if extra:
        new["extra_body"] = extra
    if "timeout" in options:
        new["timeout"] = options["timeout"]  # None means no time limit
    lost = {key: new.pop(key) for key in _CHAT_ONLY if key in new}
    _reject([k for k in lost if lost[k] not in _CHAT_ONLY[k]], "a request")
    shared = {"temperature", "top_p", "metadata", "user", "service_tier"}
    shared |= {"store", "safety_identifier", "prompt_cache_key"}
    _reject(extra.keys() - shared, "extra_body")

    if "messages" in new:
        new["input"] = to_input(new.pop("messages"))
    names = ("max_tokens", "max_completion_tokens")
    if limits := {new.pop(name) for name in names if name in new}:
        if len(limits) > 1 or min(limits) < 16:
            raise ValueError("Responses takes one token limit, of 16 or more")
        new["max_output_tokens"] = min(limits)
    if "tools" in new:
        new["tools"] = to_tools(new["tools"])
    if "tool_choice" in new:
        new["tool_choice"] = to_tool_choice(new["tool_choice"])
    if inspect.isclass(new.get("response_format")):
        new["text_format"] = new.pop("response_format")
    elif "response_format" in new:
        new["text"] = {"format": to_format(new.pop("response_format"))}
    if "verbosity" in new:
        new.setdefault("text", {})["verbosity"] = new.pop("verbosity")
    if "reasoning_effort" in new:
        new["reasoning"] = {"effort": new.pop("reasoning_effort")}
    streaming = _fields(new.pop("stream_options", {}))
    streaming.pop("include_usage", None)  # usage always arrives
    if streaming:
        new["stream_options"] = streaming
    if store is not None:
        new.setdefault("store", store)
    return new


# Keywords that cannot be carried over, with the values that change nothing.
_CHAT_ONLY: dict[str, list[object]] = {
    "n": [1],
    "stop": [[], ()],
    "seed": [],
    "frequency_penalty": [0],
    "presence_penalty": [0],
    "logit_bias": [{}],
    "logprobs": [False],
    "top_logprobs": [0],
    "prediction": [],
    "modalities": [["text"]],
    "audio": [],
    "web_search_options": [],
    "functions": [[]],
    "function_call": [],
    "data_sources": [],
}
