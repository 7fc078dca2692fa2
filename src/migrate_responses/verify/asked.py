"""What a request of the user's program asks, in a form that can be compared and shown."""

import hashlib
import json
from collections.abc import Iterator
from typing import Any

from migrate_responses.sdk import providers
from migrate_responses.verify.model import service
from migrate_responses.verify.model.ask import CHAT, RESPONSES, Json
from migrate_responses.verify.model.service import Request

# Headers that the client library or a tracer chooses, and those that are compared by other names.
_NOT_THE_PROGRAMS = (
    "accept", "api-key", "authorization", "baggage", "connection", "content-", "host",
    "idempotency-key", "proxy-", "sentry-trace", "traceparent", "tracestate", "transfer-encoding",
    "user-agent", "x-openai-client-", "x-stainless-",
)  # fmt: skip


def read(request: Request, *, live: bool) -> Json:
    """Raises Refused where the API would. A real server is asked about its routes itself."""
    body, extras = _without_extras(request)
    serves = live or providers.facts_about(request.host).serves is not False
    ask = service.read(request._replace(body=body), serves)
    sender: Json = {"host": request.host, "key": _fingerprint(request.key)}
    if request.timeout:
        sender["timeout"] = request.timeout
    for name, value in request.headers.items():
        if not name.startswith(_NOT_THE_PROGRAMS):
            sender[f"header {name}"] = _fingerprint(value)
    return extras | ask | sender


def lines(ask: Json) -> list[str]:
    """One line for each value, so that a diff points at what changed."""
    found = []
    for key, value in sorted(ask.items()):
        if key == "turns":
            found += [line for turn in value for line in _turn_lines(turn)]
        else:
            found += _flat(key, value)
    return found


def _without_extras(request: Request) -> tuple[Json, Json]:
    """Set aside the fields that the simulation does not know, such as a gateway's own."""
    if request.endpoint == "other":
        return request.body, {}
    body = {key: value for key, value in request.body.items() if key in CHAT | RESPONSES}
    extras = {key: value for key, value in request.body.items() if key not in body}
    if isinstance(reasoning := body.get("reasoning"), dict):
        body["reasoning"] = {"effort": reasoning.get("effort")}
        extras |= {f"reasoning.{key}": value for key, value in reasoning.items() if key != "effort"}
        if request.endpoint == "chat":  # where gateways take it
            body["reasoning_effort"] = body.pop("reasoning")["effort"]
    if extras.get("truncation") == "disabled":
        del extras["truncation"]
    return body, {key: value for key, value in extras.items() if value is not None}


def _fingerprint(secret: str) -> str:
    return f"(hidden, #{hashlib.sha256(secret.encode()).hexdigest()[:4]})" if secret else "(none)"


def _turn_lines(turn: Json) -> Iterator[str]:
    if "call" in turn:
        yield f"call {turn['call'] + 1}: {turn['tool']}({turn.get('with', turn.get('input'))})"
        return
    speaker = turn.get("role") or f"result of call {turn['result'] + 1}"
    speaker += f" {turn['name']}" if "name" in turn else ""
    for number, part in enumerate(turn["parts"] or [{"text": ""}]):
        label = f"{speaker}, part {number + 1}" if number else speaker
        if isinstance(part.get("text"), str):
            first, *rest = part["text"].split("\n")
            yield from (f"{label}: {first}", *(f"    {line}" for line in rest))
        else:
            yield from _flat(label, part)


def _flat(path: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict) and value:
        for key, inner in sorted(value.items()):
            yield from _flat(f"{path}.{key}", inner)
    elif isinstance(value, list) and any(isinstance(inner, dict) for inner in value):
        for index, inner in enumerate(value):
            yield from _flat(f"{path}[{index}]", inner)
    else:
        yield f"{path}: {json.dumps(value, ensure_ascii=False)}"
