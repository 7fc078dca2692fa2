"""A response becomes a chat completion."""

from __future__ import annotations

from importlib import import_module
from importlib.util import find_spec
from typing import Any

import openai
import pydantic
from openai.types.chat import ChatCompletion, ChatCompletionMessage
from openai.types.responses import Response


def to_completion(response: Any, *, legacy: bool = False) -> ChatCompletion:
    """The completion that chat would have sent for this response.

    `legacy` is for a request with `functions`.
    """
    if not isinstance(response, Response):
        other: ChatCompletion = response  # a test's, or a gateway's web page
        return other
    body = _body(response)
    if response.status == "failed" or body.get("error"):
        error = body.get("error") or {}
        is_text = isinstance(error, str)
        raise _status_error({"message": error} if is_text else error)
    message = (to_legacy_message if legacy else to_message)(response)
    parts = [p for item in body["output"] for p in item.get("content") or ()]
    tokens = [token for part in parts for token in part.get("logprobs") or ()]
    choice = {
        "index": 0,
        "message": message.to_dict(),
        "logprobs": {"content": tokens, "refusal": None} if tokens else None,
        "finish_reason": _finish_reason(body, legacy),
    }
    fields = {**_head(body), "choices": [choice], "usage": _usage(body)}
    completion = ChatCompletion.model_construct(**fields)
    completion._request_id = getattr(response, "_request_id", None)
    return completion


def to_message(response: Response) -> ChatCompletionMessage:
    """The chat message with this response's text, refusal and tool calls."""
    output: list[Any] = list(response.output)
    said = [item for item in output if item.type == "message"]
    answers = [m for m in said if getattr(m, "phase", None) != "commentary"]
    parts = [part for message in answers or said for part in message.content]
    text = "".join(p.text for p in parts if p.type == "output_text")
    refusal = "".join(p.refusal for p in parts if p.type == "refusal")
    kinds = ("function_call", "custom_tool_call")
    calls = [_tool_call(item) for item in output if item.type in kinds]
    fields: dict[str, Any] = {"tool_calls": calls} if calls else {}
    thoughts = [item for item in output if item.type == "reasoning"]
    steps = [p for t in thoughts for p in t.to_dict().get("content") or ()]
    if steps:
        fields.update(_reasoning("".join(step["text"] for step in steps)))
    return ChatCompletionMessage.model_construct(
        role="assistant",
        content=text or (None if calls or refusal else ""),
        refusal=refusal or None,
        annotations=[],
        **fields,
    )


def to_legacy_message(response: Response) -> ChatCompletionMessage:
    """The same for a request with `functions`, which gets one call at most."""
    fields: Any = to_message(response).to_dict()
    for call in fields.pop("tool_calls", ()):
        fields["function_call"] = call["function"]
    return ChatCompletionMessage.model_construct(**fields)


def _reasoning(text: str) -> dict[str, str]:
    """Servers of open models show it, and chat had it under either name."""
    return {"reasoning": text, "reasoning_content": text}


def _tool_call(item: Any) -> dict[str, Any]:
    if item.type == "custom_tool_call":
        kind, call = "custom", {"name": item.name, "input": item.input}
    else:
        kind = "function"
        call = {"name": item.name, "arguments": item.arguments}
    return {"id": item.call_id, "type": kind, kind: call}


def _body(response: Any) -> dict[str, Any]:
    """Its fields, without the warnings that only pydantic 2 can turn off."""
    return dict(response.to_dict(warnings=pydantic.VERSION < "2"))


def _head(body: dict[str, Any]) -> dict[str, Any]:
    """The fields that a completion and each of its chunks start with."""
    return {
        "id": body.get("id"),
        "object": "chat.completion",
        "created": int(body.get("created_at") or 0),
        "model": body.get("model"),
        "service_tier": body.get("service_tier"),
        "system_fingerprint": None,
    }


def _finish_reason(body: dict[str, Any], legacy: bool) -> str:
    if body.get("status") == "incomplete":
        reason = (body.get("incomplete_details") or {}).get("reason")
        return "content_filter" if reason == "content_filter" else "length"
    if any("call_id" in item for item in body.get("output") or ()):
        return "function_call" if legacy else "tool_calls"
    return "stop"


def _usage(body: dict[str, Any]) -> dict[str, Any] | None:
    if not (usage := body.get("usage")):
        return None
    return {
        "prompt_tokens": usage.get("input_tokens"),
        "prompt_tokens_details": usage.get("input_tokens_details"),
        "completion_tokens": usage.get("output_tokens"),
        "completion_tokens_details": usage.get("output_tokens_details"),
        "total_tokens": usage.get("total_tokens"),
    }


def _status_error(error: dict[str, Any]) -> openai.APIStatusError:
    """Chat answered with an HTTP error where Responses sends 200 and this."""
    code = str(error.get("code"))  # gateways put the status there
    kind: type[openai.APIStatusError]
    if code in ("429", "rate_limit_exceeded", "insufficient_quota"):
        status, kind = 429, openai.RateLimitError
    elif code.startswith(("400", "context_length_exceeded", "invalid_")):
        status, kind = 400, openai.BadRequestError
    else:
        status, kind = 500, openai.InternalServerError
    http = import_module("httpx2" if find_spec("httpx2") else "httpx")
    body, request = {"error": error}, http.Request("POST", "responses")
    reply = http.Response(status, json=body, request=request)
    return kind(f"Error code: {status} - {body}", response=reply, body=error)
