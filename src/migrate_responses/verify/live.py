"""`--live`: real replies for the old program, and a real verdict on each new request."""

import hashlib

from migrate_responses.verify import network
from migrate_responses.verify.model import service, wire
from migrate_responses.verify.model.answer import Answer, Call
from migrate_responses.verify.model.ask import Json
from migrate_responses.verify.model.service import Reply, Request

_SECONDS = 600  # the SDK's own limit
_OF_THE_CONNECTION = (
    "host",
    "connection",
    "content-length",
    "transfer-encoding",
    "accept-encoding",
)


def send(request: Request) -> Reply:
    headers = {n: value for n, value in request.headers.items() if n not in _OF_THE_CONNECTION}
    try:
        return network.post(request.url, headers, request.body, _SECONDS)
    except network.Unreachable as error:
        return service.error(502, f"{request.host} cannot be reached: {error}")


def ask_chat(request: Request) -> Answer | Reply:
    """The real model's answer, in a form that both APIs can give; or else the server's error."""
    body = {key: value for key, value in request.body.items() if not key.startswith("stream")}
    reply = send(request._replace(body=body, headers=request.headers | {"accept": "*/*"}))
    try:
        return _answer_in(network.json_of(reply.content), hashlib.sha256(reply.content).hexdigest())
    except (LookupError, TypeError, AttributeError):
        return reply


def objection(request: Request) -> str | None:
    """Why the server does not take this Responses request, if it does not."""
    items = request.body.get("input")
    if isinstance(items, list):  # the ids of replayed items are the simulation's
        items = [{k: v for k, v in item.items() if k not in _made_up(item)} for item in items]
    reply = send(request._replace(body=request.body | {"input": items}))
    words = network.complaint(reply)
    return words and network.without(request.key, f"HTTP {reply.status}: {words}")


def _made_up(item: Json) -> tuple[str, ...]:
    return () if item.get("type") == "reasoning" else ("id",)


def _answer_in(completion: Json, digest: str) -> Answer:
    choice, usage = completion["choices"][0], completion.get("usage") or {}
    message = choice["message"]
    calls = list(message.get("tool_calls") or [])
    if legacy := message.get("function_call"):
        calls.append({"id": f"call_{digest[:8]}", "type": "function", "function": legacy})
    return Answer(
        digest[:8],
        input_tokens=usage.get("prompt_tokens", 0),
        output_tokens=usage.get("completion_tokens", 0),
        cached_tokens=(usage.get("prompt_tokens_details") or {}).get("cached_tokens", 0),
        reasoning_tokens=(usage.get("completion_tokens_details") or {}).get("reasoning_tokens", 0),
        text=message.get("content"),
        refusal=message.get("refusal"),
        calls=list(map(_call, calls)),
        cut=choice.get("finish_reason") if choice.get("finish_reason") in wire.CUTS else None,
        reasons=False,  # no server would take a made-up reasoning item back
    )


def _call(call: Json) -> Call:
    kind = call.get("type", "function")
    return Call(call["id"], kind, call[kind]["name"], call[kind][wire.PAYLOAD[kind]])
