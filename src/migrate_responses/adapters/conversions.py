"""Convert between the shapes of Chat Completions and those of the Responses API.

Nothing here changes its arguments. What has no equivalent raises ValueError.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from openai import NotGiven, Omit
from openai.types.chat import ChatCompletionMessage
from openai.types.responses import Response


def to_input(messages: Iterable[Any]) -> list[Any]:
    """The `input` items that say the same as these chat messages."""
    items: list[dict[str, Any]] = []
    for message in map(_fields, messages):
        role = message.pop("role", None)
        if message.get("metadata") in ({}, {"title": None}):  # Gradio's, with nothing in it
            del message["metadata"]
        if role == "assistant":
            items += _assistant_items(message, len(items))
        elif role in ("tool", "function"):
            items += _result_items(message, items)
        elif role in ("system", "developer", "user") and "content" in message:
            items.append({"role": role, "content": _content(message.pop("content"))})
        else:
            raise ValueError(f"Cannot convert a message with role {role!r} and {list(message)}")
        _reject(message, f"a message with role {role!r}")
    return items


def to_tools(tools: Iterable[Any] | NotGiven | Omit | None) -> list[Any]:
    """Flat tool definitions. Functions stay non-strict unless they say otherwise."""
    flat = [_flatten(tool, "function", "custom") for tool in tools or ()]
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
    if "tools" in flat:
        flat["tools"] = [_flatten(tool, "function", "custom") for tool in flat["tools"]]
    return flat


def to_format(response_format: object) -> Any:
    """The value for `text["format"]`."""
    if isinstance(response_format, type):
        raise ValueError("A class goes to responses.parse as text_format")
    shape = response_format or {"type": "text"}
    flat = _flatten(shape, "text", "json_object", "json_schema")
    if flat["type"] == "json_schema":
        flat.setdefault("strict", False)
    return flat


def to_message(response: Response) -> ChatCompletionMessage:
    """The chat message that holds this response's text, refusal and tool calls."""
    output: list[Any] = list(response.output)
    messages = [item for item in output if item.type == "message"]
    answers = [m for m in messages if getattr(m, "phase", None) != "commentary"]
    parts = [part for message in answers or messages for part in message.content]
    text = "".join(part.text for part in parts if part.type == "output_text")
    refusal = "".join(part.refusal for part in parts if part.type == "refusal")
    calls: list[dict[str, Any]] = []
    for item in output:
        if item.type == "function_call":
            call = {"name": item.name, "arguments": item.arguments}
            calls.append({"id": item.call_id, "type": "function", "function": call})
        elif item.type == "custom_tool_call":
            call = {"name": item.name, "input": item.input}
            calls.append({"id": item.call_id, "type": "custom", "custom": call})
    fields: dict[str, Any] = {"tool_calls": calls} if calls else {}
    return ChatCompletionMessage.model_construct(
        role="assistant",
        content=text or (None if calls or refusal else ""),
        refusal=refusal or None,
        annotations=[],
        **fields,
    )


def to_legacy_message(response: Response) -> ChatCompletionMessage:
    """The same for a request with `functions`, whose one call is in `function_call`."""
    fields = _fields(to_message(response))
    for call in fields.pop("tool_calls", ()):
        fields["function_call"] = call["function"]
    return ChatCompletionMessage.model_construct(**{"content": None, "refusal": None, **fields})


def to_options(
    options: Mapping[str, Any],
    *,
    drop: Collection[str] = (),
    store: bool | None = False,
) -> dict[str, Any]:
    """The Responses keywords for these chat keywords, without those named in `drop`.

    `store` applies unless the options set it; None leaves it to the API.
    """
    new = {key: value for key, value in _fields(options).items() if key not in drop}
    if "timeout" in options:
        new["timeout"] = options["timeout"]  # None means no time limit
    chat_only = {key: new.pop(key) for key in _CHAT_ONLY if key in new}
    _reject([k for k, v in chat_only.items() if v not in _CHAT_ONLY[k]], "a request")
    hidden = new.get("extra_body", ())
    _reject([k for k in hidden if k in _CHAT_ONLY or k in _RESHAPED], "extra_body")

    old = {key: new.pop(key) for key in _RESHAPED if key in new}
    if "messages" in old:
        new["input"] = to_input(old["messages"])
    if limits := {old[k] for k in ("max_tokens", "max_completion_tokens") if k in old}:
        if len(limits) > 1 or min(limits) < 16:
            raise ValueError(f"Responses takes one token limit, of 16 or more: {limits}")
        new["max_output_tokens"] = min(limits)
    if "tools" in old:
        new["tools"] = to_tools(old["tools"])
    if "tool_choice" in old:
        new["tool_choice"] = to_tool_choice(old["tool_choice"])
    if isinstance(old.get("response_format"), type):
        new["text_format"] = old["response_format"]
    elif "response_format" in old:
        new["text"] = {"format": to_format(old["response_format"])}
    if "verbosity" in old:
        new.setdefault("text", {})["verbosity"] = old["verbosity"]
    if "reasoning_effort" in old:
        new["reasoning"] = {"effort": old["reasoning_effort"]}
    streaming = _fields(old.get("stream_options", {}))
    streaming.pop("include_usage", None)  # usage always arrives
    if streaming:
        new["stream_options"] = streaming
    if store is not None:
        new.setdefault("store", store)
    return new


_RESHAPED = (
    "messages",
    "max_tokens",
    "max_completion_tokens",
    "tools",
    "tool_choice",
    "response_format",
    "verbosity",
    "reasoning_effort",
    "stream_options",
)

# Keywords that cannot be carried over, each with the values that change nothing.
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


def _assistant_items(message: dict[str, Any], position: int) -> list[dict[str, Any]]:
    """Take the text and the calls out of `message`, as items."""
    message.pop("parsed", None)  # the SDK's reading of the content
    if not message.get("annotations"):
        message.pop("annotations", None)
    content = message.pop("content", "")
    parts: list[Any] = [{"type": "text", "text": content}] if content else []
    if not isinstance(content, str):
        parts = [_fields(part) for part in content]
    if refusal := message.pop("refusal", None):
        parts.append({"type": "refusal", "refusal": refusal})
    for part in parts:
        _reject({part["type"]} - {"text", "refusal"}, "an assistant's content")
        _reject(part.keys() - {"type", part["type"]}, "an assistant's content")
        part["type"] = "output_text" if "text" in part else "refusal"
    items: list[dict[str, Any]] = []
    if parts:
        plain = len(parts) == 1 and "text" in parts[0]
        items.append({"role": "assistant", "content": parts[0]["text"] if plain else parts})
    items += map(_call_item, message.pop("tool_calls", ()))
    if legacy := message.pop("function_call", None):
        items.append(_call_item({"id": f"call_legacy_{position}", "function": legacy}))
    return items


def _call_item(tool_call: object) -> dict[str, Any]:
    call = _flatten({"type": "function", **_fields(tool_call)}, "function", "custom")
    is_custom = call.pop("type") == "custom"
    kind = "custom_tool_call" if is_custom else "function_call"
    item = {"type": kind, "call_id": call.pop("id")}
    for key in ("name", "input" if is_custom else "arguments"):
        item[key] = call.pop(key)
    _reject(call.keys() - {"index", "parsed_arguments"}, "a tool call")
    return item


def _result_items(message: dict[str, Any], earlier: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Take a tool's result out of `message`, as an item that answers an earlier call."""
    call_id, name = message.pop("tool_call_id", None), message.pop("name", None)
    output = _content(message.pop("content", ""))
    for call in reversed(earlier):
        if "name" in call and (call["call_id"] == call_id if call_id else call["name"] == name):
            return [
                {"type": f"{call['type']}_output", "call_id": call["call_id"], "output": output}
            ]
    if call_id or not name:
        raise ValueError(f"The result for {call_id!r} follows no such tool call")
    # Chat takes a legacy result without its call, and Responses does not.
    call_id = f"call_legacy_{len(earlier)}"
    return [
        {"type": "function_call", "call_id": call_id, "name": name, "arguments": "{}"},
        {"type": "function_call_output", "call_id": call_id, "output": output},
    ]


def _content(content: Any) -> Any:
    return content if isinstance(content, str) else [_part(part) for part in content]


def _part(part: object) -> dict[str, Any]:
    new = _fields(part)
    kind = new.pop("type", None)
    if kind == "text":
        new["type"] = "input_text"
    elif kind == "image_url":
        image = new.pop("image_url")
        image = {"url": image} if isinstance(image, str) else _fields(image)
        new.update(type="input_image", image_url=image.pop("url"))
        new["detail"] = image.pop("detail", "auto")
        _reject(image, "an image")
    elif kind == "file":
        new.update(_fields(new.pop("file")), type="input_file")
    else:
        raise ValueError(f"Responses has no content part of type {kind!r}")
    known = "type text image_url detail file_id file_data filename prompt_cache_breakpoint"
    _reject(new.keys() - known.split(), "a content part")
    return new


def _flatten(value: object, *kinds: str) -> dict[str, Any]:
    """Turn `{"type": kind, kind: {...}}` into `{"type": kind, ...}`."""
    flat = _fields(value)
    kind = flat.get("type")
    if kind not in kinds:
        raise ValueError(f"Expected a type among {kinds}, not {kind!r}")
    flat.update(_fields(flat.pop(kind, {})))
    return flat


def _fields(value: Any) -> dict[str, Any]:
    """A copy of a mapping or a model, with only the fields that have a value."""
    if hasattr(value, "model_dump"):
        value = value.model_dump(mode="json", exclude_unset=True, exclude={"parsed"})
    absent = (type(None), NotGiven, Omit)
    return {key: item for key, item in dict(value).items() if not isinstance(item, absent)}


def _reject(keys: Iterable[str], where: str) -> None:
    if names := ", ".join(sorted(keys)):
        raise ValueError(f"Responses has no equivalent of {names} in {where}")
