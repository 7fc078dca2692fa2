"""A deterministic stand-in for a model: the same ask always gets the same answer."""

import hashlib
import json
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from migrate_responses.verify.model.ask import Json, text_of
from migrate_responses.verify.model.schema import instance

_CUE = re.compile(r"\[\[([a-z-]+):?(.{0,20000}?)\]\](?!\])", re.DOTALL)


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
    reasons: bool = True  # whether a reasoning model puts a reasoning item first
    shows_null: bool = True  # whether a chat stream without text opens with `content: null`


def answer(ask: Json, manner: dict[str, str] | None = None) -> Answer:
    """`manner` holds cues, as the last user message may: `[[rounds:2]]` is `{"rounds": "2"}`."""
    turns = ask["turns"]
    digest = hashlib.sha256(json.dumps(turns, sort_keys=True).encode()).hexdigest()[:8]
    users = [index for index, turn in enumerate(turns) if turn.get("role") == "user"]
    since = turns[users[-1] :] if users else turns
    cues = (manner or {}) | dict(_CUE.findall(text_of(since[0]) if since else ""))
    reply = Answer(digest, 11 + len(json.dumps(turns)) // 4)
    reply.breaks = next((cue for cue in ("fail", "error") if cue in cues), None)
    reply.status = _number(cues, "status", 200)
    if "refuse" in cues:
        reply.refusal = "I cannot help with that."
        return reply
    called = sum("call" in turn for turn in since)
    for tool in _tools_to_call(ask, cues, called):
        arguments = json.dumps(instance(tool.get("parameters") or {"type": "object"}))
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


def _number(cues: dict[str, str], name: str, default: int) -> int:
    return int(cues[name]) if cues.get(name, "").isdecimal() else default


def _tools_to_call(ask: Json, cues: dict[str, str], called: int) -> list[Json]:
    tools = [tool for tool in ask["tools"] if tool["type"] in ("function", "custom")]
    choice = ask["tool_choice"]
    if isinstance(choice, dict):
        tools = [tool for tool in tools if tool["name"] in choice["among"]]
        choice = choice["mode"]
    rounds = _number(cues, "rounds", 1)
    if not tools or choice == "none":
        return []
    if choice == "auto" and ("no-tool" in cues or called >= rounds):
        return []
    if "parallel" in cues and ask["parallel"]:
        return (tools * 2)[: max(2, len(tools))]
    return [tools[called % len(tools)]]


def _text(shape: Json, digest: str) -> str:
    if shape["type"] == "json_schema":
        return json.dumps(instance(shape["schema"]))
    if shape["type"] == "json_object":
        return json.dumps({"answer": digest})
    return f" Reply {digest}, with a café and a second line.\nThat is all. "
