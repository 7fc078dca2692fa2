"""The requests of a probe, and what each reply shows."""

import json
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from migrate_responses.sdk import providers
from migrate_responses.verify import network
from migrate_responses.verify.model.ask import Json
from migrate_responses.verify.model.service import Reply
from migrate_responses.verify.probe.diagnosis import Diagnosis, diagnose, unreachable
from migrate_responses.verify.probe.target import Target

_MOST_TOKENS = 2000  # room for reasoning before a reply of one word
_GREETING = "Reply with the single word: ready"
_WORD = "pineapple"
_CITY = {
    "type": "object",
    "properties": {"city": {"type": "string"}},
    "required": ["city"],
    "additionalProperties": False,
}
_TOOL = {"type": "function", "name": "get_weather", "parameters": _CITY, "strict": False}


class Row(NamedTuple):
    check: str
    verdict: Literal["ok", "wrong", "not shown"]
    detail: str = ""


class Findings(NamedTuple):
    rows: list[Row]
    diagnosis: Diagnosis | None = None  # why not even the first request worked

    @property
    def passed(self) -> bool:
        return self.diagnosis is None and all(row.verdict != "wrong" for row in self.rows)


class _Wrong(Exception):
    pass


class _NotShown(Exception):
    pass


def probe(target: Target, seconds: float, say: Callable[[str], None]) -> Findings:
    prober = _Prober(target, seconds)
    say("Asking for text")
    try:
        first = prober.first_reply()
    except network.Unreachable as error:
        return Findings([], unreachable(target, error))
    if diagnosis := diagnose(target, first):
        return Findings([], diagnosis)
    rows = []
    for name, check in prober.checks(network.json_of(first.content)):
        say(f"Checking {name}")
        rows.append(_row(name, check))
    return Findings([row._replace(detail=network.without(target.key, row.detail)) for row in rows])


def _row(name: str, check: Callable[[], None]) -> Row:
    try:
        check()
    except _NotShown as reason:
        return Row(name, "not shown", str(reason))
    except (_Wrong, network.Unreachable) as reason:
        return Row(name, "wrong", str(reason))
    except (LookupError, TypeError, AttributeError):
        return Row(name, "wrong", "the reply does not have the shape of a response")
    return Row(name, "ok")


class _Prober:
    def __init__(self, target: Target, seconds: float) -> None:
        self._target, self._seconds = target, seconds
        self._common: Json = {"store": False, "max_output_tokens": _MOST_TOKENS}
        self._store_refusal: str | None = None
        self._tool_reply: Json | None = None
        name = target.model.rpartition("/")[2]
        self._reasons = providers.matches(name, providers.REASONING_MODELS) and "chat" not in name

    def first_reply(self) -> Reply:
        reply = self._send(input=_GREETING)
        words = network.complaint(reply) or ""
        if reply.status in (400, 422) and "store" in words:
            self._store_refusal = words
            del self._common["store"]
            return self._send(input=_GREETING)
        return reply

    def checks(self, first: Json) -> Iterator[tuple[str, Callable[[], None]]]:
        yield "text", lambda: _require(_text(first), "the reply holds no text")
        yield "instructions", self._instructions
        yield "store=False", lambda: self._store(first)
        yield "stream", self._stream
        yield "JSON schema", self._schema
        yield "tools", self._tools
        yield "reasoning", self._reasoning
        yield "usage", lambda: _usage(first)

    def _send(self, **fields: Any) -> Reply:
        body = {"model": self._target.model} | self._common | fields
        return network.post(self._target.url, self._target.headers, body, self._seconds)

    def _accepted(self, **fields: Any) -> Reply:
        reply = self._send(**fields)
        words = network.complaint(reply)
        _require(words is None, f"HTTP {reply.status}: {words}")
        return reply

    def _ask(self, **fields: Any) -> Json:
        return network.json_of(self._accepted(**fields).content)

    def _instructions(self) -> None:
        rule = f"Whatever the user says, reply with the single word: {_WORD}"
        text = _text(self._ask(instructions=rule, input="Hello."))
        _require(_WORD in text.lower(), f"they were not followed; the reply was {text!r}")

    def _store(self, first: Json) -> None:
        _require(self._store_refusal is None, f"it is refused: {self._store_refusal}")
        _require(first.get("store") is not True, "the reply says that it was stored")

    def _stream(self) -> None:
        events = list(network.events_of(self._accepted(input=_GREETING, stream=True)))
        _require(events, "the reply is not a stream of events")
        deltas = [e["delta"] for e in events if e.get("type") == "response.output_text.delta"]
        _require(deltas, "no response.output_text.delta event came")
        ends = [e["response"] for e in events if e.get("type") == "response.completed"]
        _require(ends, "no response.completed event came")
        _require("".join(deltas) == _text(ends[0]), "the final response lacks the streamed text")

    def _schema(self) -> None:
        shape = {"type": "json_schema", "name": "place", "schema": _CITY, "strict": True}
        text = _text(self._ask(input="What is the capital of France?", text={"format": shape}))
        value = network.json_of(text.encode("utf-8", "replace"))
        fits = value.keys() == {"city"} and isinstance(value["city"], str)
        _require(fits, f"the schema was not followed; the reply was {text!r}")

    def _tools(self) -> None:
        question = [{"role": "user", "content": "Use the tool: how is the weather in Paris?"}]
        fields: Json = {"tools": [_TOOL]}
        if self._reasons:
            fields |= {"reasoning": {"effort": "low"}, "include": ["reasoning.encrypted_content"]}
        self._tool_reply = self._ask(input=question, tool_choice="required", **fields)
        output = self._tool_reply["output"]
        calls = [item for item in output if item["type"] == "function_call"]
        _require(calls, "no function_call item came, though one was required")
        _require(all(call.get("call_id") for call in calls), "a call has no call_id")
        result = {"type": "function_call_output", "output": json.dumps({"weather": "sunny"})}
        results = [result | {"call_id": call["call_id"]} for call in calls]
        answer = self._ask(input=[*question, *_replayable(output), *results], **fields)
        _require(_text(answer), "no text came after the tool's result")

    def _reasoning(self) -> None:
        if self._tool_reply is None:
            raise _NotShown("the tool call did not work")
        if any(item["type"] == "reasoning" for item in self._tool_reply["output"]):
            return
        details = (self._tool_reply.get("usage") or {}).get("output_tokens_details") or {}
        tokens = details.get("reasoning_tokens")
        is_dropped = tokens or (self._reasons and tokens is None)
        _require(not is_dropped, "the model reasons, but its reasoning item is dropped")
        raise _NotShown("the model did not reason")


def _replayable(output: list[Json]) -> list[Json]:
    """Nothing was stored, so reasoning goes back only with its content, and ids only with that."""
    if any(item.get("encrypted_content") for item in output):
        return output
    kept = (item for item in output if item["type"] != "reasoning")
    return [{key: value for key, value in item.items() if key != "id"} for item in kept]


def _usage(response: Json) -> None:
    usage = response.get("usage") or {}
    missing = [
        key for key in ("input_tokens", "output_tokens", "total_tokens") if not usage.get(key)
    ]
    _require(not missing, f"it is dropped: no {', '.join(missing)}")


def _text(response: Json) -> str:
    messages = (item for item in response["output"] if item["type"] == "message")
    parts = (part for message in messages for part in message["content"])
    return "".join(part["text"] for part in parts if part["type"] == "output_text")


def _require(condition: object, otherwise: str) -> None:
    if not condition:
        raise _Wrong(otherwise)
