"""Write an answer the way each endpoint does, whole or as a stream."""

from collections.abc import Iterator
from itertools import takewhile

from migrate_responses.verify.model.answer import Answer, Call
from migrate_responses.verify.model.ask import Json, present, reasons

CREATED = 1_750_000_000
FAILURE = "The server had an error while processing your request."
# For each kind of tool: the key of what the model wrote, the item's type and its id's prefix.
PAYLOAD = {"function": "arguments", "custom": "input"}
ITEM_TYPE = {"function": "function_call", "custom": "custom_tool_call"}
ID_PREFIX = {"function": "fc", "custom": "ctc"}
CALL_KIND = {item_type: kind for kind, item_type in ITEM_TYPE.items()}
CUTS = ("length", "content_filter")  # the finish reasons of an answer that was cut off
_LISTED_MODELS = ("gpt-4o", "gpt-4o-mini", "gpt-5")


def chat_body(body: Json, reply: Answer) -> Json:
    message: Json = {"role": "assistant", "content": reply.text, "refusal": reply.refusal}
    message["annotations"] = []
    calls = [_chat_call(call) for call in reply.calls]
    if calls and body.get("functions"):
        message["function_call"] = calls[0]["function"]
    elif calls:
        message["tool_calls"] = calls
    logprobs = None
    if body.get("logprobs"):
        logprobs = {"content": _logprobs(body, reply), "refusal": None}
    choice = {"message": message, "logprobs": logprobs, "finish_reason": _finish(body, reply)}
    choices = [choice | {"index": index} for index in range(body.get("n") or 1)]
    return _chat_head(body, reply, "chat.completion") | {"choices": choices, "usage": _usage(reply)}


def chat_events(body: Json, reply: Answer, azure: bool) -> Iterator[Json]:
    head = _chat_head(body, reply, "chat.completion.chunk")

    def chunk(delta: Json, finish: str | None = None) -> Json:
        return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}

    if azure:
        yield head | {"choices": [], "prompt_filter_results": []}
    opening = {"role": "assistant", "content": "" if reply.text else None, "refusal": None}
    yield chunk(opening if reply.shows_null else present(opening))
    for piece in _pieces(reply.text):
        yield chunk({"content": piece})
    for piece in _pieces(reply.refusal):
        yield chunk({"refusal": piece})
    if reply.breaks:
        yield {"error": {"message": FAILURE, "type": "server_error", "code": "server_error"}}
        return
    for index, call in enumerate(reply.calls):
        deltas = [_chat_call(call._replace(arguments=""))]
        deltas += [{call.kind: {PAYLOAD[call.kind]: piece}} for piece in _pieces(call.arguments)]
        for delta in deltas:
            if body.get("functions"):
                yield chunk({"function_call": delta["function"]})
            else:
                yield chunk({"tool_calls": [delta | {"index": index}]})
    yield chunk({}, _finish(body, reply))
    if (body.get("stream_options") or {}).get("include_usage"):
        yield head | {"choices": [], "usage": _usage(reply)}


def responses_body(body: Json, reply: Answer) -> Json:
    reason = "max_output_tokens" if reply.cut == "length" else reply.cut
    return {
        "id": f"id_{reply.id}",
        "object": "response",
        "created_at": CREATED,
        "model": body["model"],
        "status": "incomplete" if reason else "completed",
        "incomplete_details": {"reason": reason} if reason else None,
        "error": None,
        "output": _output(body, reply),
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "service_tier": "default",
        "usage": {
            "input_tokens": reply.input_tokens,
            "input_tokens_details": {"cached_tokens": reply.cached_tokens, "cache_write_tokens": 0},
            "output_tokens": reply.output_tokens,
            "output_tokens_details": {"reasoning_tokens": reply.reasoning_tokens},
            "total_tokens": reply.input_tokens + reply.output_tokens,
        },
    }


def responses_events(body: Json, reply: Answer) -> Iterator[Json]:
    events = list(_events(responses_body(body, reply)))
    if reply.breaks:
        start = events[0][1]["response"]
        error: Json = {"code": "server_error", "message": FAILURE}
        events = list(takewhile(_before_the_break, events))
        if reply.breaks == "fail":
            events.append(("failed", {"response": start | {"status": "failed", "error": error}}))
        else:
            events.append(("error", error | {"type": "error", "param": None}))
    for number, (kind, fields) in enumerate(events):
        yield {"type": f"response.{kind}", "sequence_number": number} | fields


def other_body(path: str, body: Json) -> Json | None:
    """Answer the endpoints that stay as they are when the SDK is upgraded."""
    given = body.get("input") or ""
    texts = list(enumerate([given] if isinstance(given, str) else given))
    if path.endswith("/embeddings"):
        data = [{"index": index, "embedding": [len(text) / 4, 0.5]} for index, text in texts]
        return {"object": "list", "data": data, "usage": {"prompt_tokens": 5, "total_tokens": 5}}
    if path.endswith("/moderations"):
        flags = ["[[flag]]" in text for _, text in texts]
        return {"results": [{"flagged": flag, "categories": {"self-harm": flag}} for flag in flags]}
    if path.endswith("/images/generations"):
        return {"created": CREATED, "data": [{"url": "https://images.example/1.png"}]}
    if path.endswith(("/audio/transcriptions", "/audio/translations")):
        return {"text": "What is the weather in Paris?"}
    if path.endswith("/audio/speech"):
        return {"audio": "These bytes stand for speech."}
    if path.endswith("/models"):
        about = {"object": "model", "created": CREATED, "owned_by": "openai"}
        return {"object": "list", "data": [about | {"id": name} for name in _LISTED_MODELS]}
    if path.endswith("/completions"):
        return {"choices": [{"index": 0, "text": " and so on.", "finish_reason": "stop"}]}
    return None


def _before_the_break(event: tuple[str, Json]) -> bool:
    """As in the chat stream, the text arrives and no tool call does."""
    kind, fields = event
    opens_call = fields.get("item", {}).get("type") in CALL_KIND
    return not opens_call and kind not in ("output_text.done", "refusal.done")


def _events(final: Json) -> Iterator[tuple[str, Json]]:
    start: Json = final | {"status": "in_progress", "output": [], "usage": None}
    start["incomplete_details"] = None
    yield "created", {"response": start}
    yield "in_progress", {"response": start}
    for index, item in enumerate(final["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        empty = {"content": [], "arguments": "", "input": ""}
        opened = {key: empty.get(key, value) for key, value in item.items()}
        yield "output_item.added", {"output_index": index, "item": opened}
        if item["type"] in CALL_KIND:
            key = PAYLOAD[CALL_KIND[item["type"]]]
            for piece in _pieces(item[key]):
                yield f"{item['type']}_{key}.delta", at | {"delta": piece}
            yield f"{item['type']}_{key}.done", at | {key: item[key], "name": item["name"]}
        elif item["type"] == "message":
            part, at = item["content"][0], at | {"content_index": 0}
            kind = part["type"]
            key = "text" if kind == "output_text" else "refusal"
            extra: Json = {"logprobs": []} if kind == "output_text" else {}
            yield "content_part.added", at | {"part": part | {key: ""}}
            for piece in _pieces(part[key]):
                yield f"{kind}.delta", at | extra | {"delta": piece}
            yield f"{kind}.done", at | extra | {key: part[key]}
            yield "content_part.done", at | {"part": part}
        yield "output_item.done", {"output_index": index, "item": item}
    yield final["status"], {"response": final}


def _output(body: Json, reply: Answer) -> list[Json]:
    items: list[Json] = []
    if reply.reasons and reasons(body["model"]):
        thought: Json = {"type": "reasoning", "id": f"rs_{reply.id}", "summary": []}
        is_sealed = "reasoning.encrypted_content" in (body.get("include") or [])
        items.append(thought | {"encrypted_content": "sealed"} if is_sealed else thought)
    if reply.text or reply.refusal:
        part: Json = {"type": "refusal", "refusal": reply.refusal}
        if reply.text:
            wanted = "message.output_text.logprobs" in (body.get("include") or [])
            part = {"type": "output_text", "text": reply.text, "annotations": []}
            part["logprobs"] = _logprobs(body, reply) if wanted else []
        status = "incomplete" if reply.cut else "completed"
        message = {"type": "message", "id": f"msg_{reply.id}", "role": "assistant"}
        items.append(message | {"status": status, "content": [part]})
    for index, call in enumerate(reply.calls):
        item = {"type": ITEM_TYPE[call.kind], "id": f"{ID_PREFIX[call.kind]}_{reply.id}_{index}"}
        item |= {"status": "completed", "call_id": call.id, "name": call.name}
        items.append(item | {PAYLOAD[call.kind]: call.arguments})
    return items


def _chat_head(body: Json, reply: Answer, kind: str) -> Json:
    head = {"id": f"id_{reply.id}", "object": kind, "created": CREATED, "model": body["model"]}
    fingerprint = None if reasons(body["model"]) else "fp_1"
    return head | {"system_fingerprint": fingerprint, "service_tier": "default"}


def _chat_call(call: Call) -> Json:
    fields = {"name": call.name, PAYLOAD[call.kind]: call.arguments}
    return {"id": call.id, "type": call.kind, call.kind: fields}


def _finish(body: Json, reply: Answer) -> str:
    if reply.calls:
        return "function_call" if body.get("functions") else "tool_calls"
    return reply.cut or "stop"


def _usage(reply: Answer) -> Json:
    return {
        "prompt_tokens": reply.input_tokens,
        "prompt_tokens_details": {"cached_tokens": reply.cached_tokens, "cache_write_tokens": 0},
        "completion_tokens": reply.output_tokens,
        "completion_tokens_details": {"reasoning_tokens": reply.reasoning_tokens},
        "total_tokens": reply.input_tokens + reply.output_tokens,
    }


def _logprobs(body: Json, reply: Answer) -> list[Json]:
    tokens = [
        {"token": p, "logprob": -0.25, "bytes": list(p.encode())} for p in _pieces(reply.text)
    ]
    return [token | {"top_logprobs": [token] * (body.get("top_logprobs") or 0)} for token in tokens]


def _pieces(text: str | None) -> list[str]:
    return [text[start : start + 9] for start in range(0, len(text), 9)] if text else []
