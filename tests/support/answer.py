"""A deterministic stand-in for a model: the same ask always gets the same answer."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from support.ask import Json, text_of


class Call(NamedTuple):
    id: str
    kind: str  # "function" or "custom"
    name: str
    arguments: str  # for a custom tool, its input


@dataclass
class Answer:
    id: str
    input_tokens: int
    text: str | None = None
    refusal: str | None = None
    calls: list[Call] = field(default_factory=list)
    cut: str | None = None  # "length" or "content_filter"
    breaks: str | None = None  # the stream ends half way, in a "fail" or an "error"
    status: int = 200
    output_tokens: int = 23
    cached_tokens: int = 3
    reasoning_tokens: int = 7


def answer(ask: Json) -> Answer:
    turns = ask["turns"]
    digest = hashlib.sha256(json.dumps(turns, sort_keys=True).encode()).hexdigest()[:8]
    users = [index for index, turn in enumerate(turns) if turn.get("role") == "user"]
    since = turns[users[-1] :] if users else turns
    cues = dict(re.findall(r"\[\[([a-z-]+):?(.*?)\]\](?!\])", text_of(since[0]), re.DOTALL))
    reply = Answer(digest, 11 + len(json.dumps(turns)) // 4)
    reply.breaks = next((cue for cue in ("fail", "error") if cue in cues), None)
    reply.status = int(cues.get("status", 200))
    if "refuse" in cues:
        reply.refusal = "I cannot help with that."
        return reply
    called = sum("call" in turn for turn in since)
    for tool in _tools_to_call(ask, cues, called):
        arguments = json.dumps(_instance(tool.get("parameters") or {"type": "object"}))
        if tool["type"] == "custom":
            arguments = "the weather in Paris"
        call_id = f"call_{digest}_{len(reply.calls)}"
        reply.calls.append(Call(call_id, tool["type"], tool["name"], arguments))
    if reply.calls:
        reply.text = "Let me look that up." if "preamble" in cues else None
        return reply
    reply.text = cues.get("say") or _text(ask["format"], digest)
    if "truncate" in cues or "filter" in cues:
        reply.cut = "length" if "truncate" in cues else "content_filter"
        reply.text = reply.text[: len(reply.text) // 2]
    return reply


def _tools_to_call(ask: Json, cues: dict[str, str], called: int) -> list[Json]:
    tools, choice = ask["tools"], ask["tool_choice"]
    if isinstance(choice, dict):
        tools = [tool for tool in tools if tool["name"] in choice["among"]]
        choice = choice["mode"]
    rounds = int(cues.get("rounds", 1))
    if not tools or choice == "none":
        return []
    if choice == "auto" and ("no-tool" in cues or called >= rounds):
        return []
    if "parallel" in cues and ask["parallel"]:
        return (tools * 2)[: max(2, len(tools))]
    return [tools[called % len(tools)]]


def _text(shape: Json, digest: str) -> str:
    if shape["type"] == "json_schema":
        return json.dumps(_instance(shape["schema"]))
    if shape["type"] == "json_object":
        return json.dumps({"answer": digest})
    return f" Reply {digest}, with a café and a second line.\nThat is all. "


def _instance(schema: Json, root: Json | None = None) -> Any:
    root = root or schema
    if "$ref" in schema:
        return _instance(root["$defs"][schema["$ref"].rsplit("/", 1)[1]], root)
    if "enum" in schema or "const" in schema:
        return schema.get("enum", [schema.get("const")])[0]
    if "anyOf" in schema:
        return _instance(schema["anyOf"][0], root)
    kind = schema.get("type", "object")
    kind = kind[0] if isinstance(kind, list) else kind
    if kind == "object":
        return {key: _instance(value, root) for key, value in schema.get("properties", {}).items()}
    if kind == "array":
        return [_instance(schema.get("items", {"type": "string"}), root)]
    return {"string": "Paris", "integer": 3, "number": 1.5, "boolean": True, "null": None}[kind]
