"""Messages become input items."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from .fields import _fields, _flatten, _reject


def to_input(messages: Iterable[Any]) -> list[Any]:
    """The `input` items that say the same as these chat messages.

    Keys that chat ignored, such as a timestamp, are left out.
    """
    items: list[dict[str, Any]] = []
    for message in map(_fields, messages):
        role = message.get("role")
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
    return list(_answered(items))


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
    output = _content(message.pop("content", ""))
    kinds = {c["call_id"]: c["type"] for c in earlier if "name" in c}
    items = []
    if message.get("role") != "tool" and name and call_id not in kinds:
        # Chat takes a legacy result without its call; Responses does not.
        if not earlier or "name" not in earlier[-1]:
            call = {"name": name, "arguments": "{}"}
            made_up = {"id": f"call_legacy_{len(earlier)}", "function": call}
            items.append(_call_item(made_up))
        call_id = (items or earlier)[-1]["call_id"]
    kind = kinds.get(call_id, "function_call") + "_output"
    return [*items, {"type": kind, "call_id": call_id, "output": output}]


def _answered(items: list[Any]) -> Iterator[Any]:
    """Chat takes a legacy call without its result; Responses does not."""
    answered = {item["call_id"] for item in items if "output" in item}
    for item in items:
        yield item
        call_id = str(item.get("call_id"))
        if call_id.startswith("call_legacy_") and call_id not in answered:
            kind = "function_call_output"
            yield {"type": kind, "call_id": call_id, "output": ""}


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
