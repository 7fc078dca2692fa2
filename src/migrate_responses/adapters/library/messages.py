"""Messages become input items."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .fields import _fields, _flatten, _reject


def to_input(messages: Iterable[Any]) -> list[Any]:
    """The `input` items that say the same as these chat messages.

    Keys that chat ignored, such as a timestamp, are left out.
    """
    items: list[dict[str, Any]] = []
    for message in map(_fields, messages):
        role = message.pop("role", None)
        if role == "assistant":
            items += _assistant_items(message, len(items))
        elif role in ("tool", "function"):
            items += _result_items(message, items)
        elif role in ("system", "developer", "user") and "content" in message:
            content = _content(message["content"])
            items.append({"role": role, "content": content})
        else:
            raise ValueError(f"Cannot convert this message of role {role!r}")
        lost = [key for key in ("name", "audio") if message.get(key)]
        _reject(lost, f"a {role} message")
    return items


def _assistant_items(message: dict[str, Any], position: int) -> list[Any]:
    """Take the text and the calls out of `message`, as items."""
    content = message.pop("content", "")
    parts: list[Any] = [{"type": "text", "text": content}] if content else []
    if not isinstance(content, str):
        parts = list(content)
    if refusal := message.pop("refusal", None):
        parts.append({"type": "refusal", "refusal": refusal})
    parts = list(map(_reply_part, parts))
    items: list[Any] = []
    if len(parts) == 1 and "text" in parts[0]:
        items.append({"role": "assistant", "content": parts[0]["text"]})
    elif parts:
        items.append({"role": "assistant", "content": parts})
    items += map(_call_item, message.pop("tool_calls", ()))
    if function := message.pop("function_call", None):
        legacy = {"id": f"call_legacy_{position}", "function": function}
        items.append(_call_item(legacy))
    return items


def _call_item(tool_call: object) -> dict[str, Any]:
    nested = {"type": "function", **_fields(tool_call)}
    call = _flatten(nested, "function", "custom")
    item = {"call_id": call["id"], "name": call["name"]}
    if call["type"] == "custom":
        return {"type": "custom_tool_call", **item, "input": call["input"]}
    return {"type": "function_call", **item, "arguments": call["arguments"]}


def _result_items(message: dict[str, Any], earlier: list[Any]) -> list[Any]:
    """Take a tool's result out of `message`, as the answer to its call."""
    call_id = message.pop("tool_call_id", None)
    name = message.pop("name", None)
    key, wanted = ("call_id", call_id) if call_id else ("name", name)
    calls = (c for c in reversed(earlier) if "name" in c and c[key] == wanted)
    items = []
    if (call := next(calls, None)) is None:
        if call_id or not name:
            raise ValueError(f"The result for {call_id!r} follows no call")
        # Chat takes a legacy result without its call; Responses does not.
        made_up = {"name": name, "arguments": "{}"}
        call = _call_item({"id": f"call_{len(earlier)}", "function": made_up})
        items.append(call)
    result = {"type": f"{call['type']}_output", "call_id": call["call_id"]}
    return [*items, {**result, "output": _content(message.pop("content", ""))}]


def _content(content: Any) -> Any:
    return content if isinstance(content, str) else list(map(_part, content))


def _part(part: object) -> dict[str, Any]:
    old = _fields(part)
    kind = old.get("type")
    new = {key: old[key] for key in old if key == "prompt_cache_breakpoint"}
    if kind == "text":
        return {"type": "input_text", "text": old["text"], **new}
    if kind == "image_url":
        image = old["image_url"]
        image = {"url": image} if isinstance(image, str) else _fields(image)
        new["detail"] = image.get("detail", "auto")
        return {"type": "input_image", "image_url": image["url"], **new}
    if kind == "file":
        return {"type": "input_file", **_fields(old["file"]), **new}
    raise ValueError(f"Responses has no content part of type {kind!r}")


def _reply_part(part: object) -> dict[str, Any]:
    old = _fields(part)
    if "text" in old:
        return {"type": "output_text", "text": old["text"]}
    if "refusal" in old:
        return {"type": "refusal", "refusal": old["refusal"]}
    raise ValueError(f"A reply has no part of type {old.get('type')!r}")
