"""Chat's `parse` and `stream` helpers, which read replies into classes."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable
from functools import partial
from typing import Any

import openai
import pydantic
from openai.lib.streaming.chat import (
    AsyncChatCompletionStreamManager,
    ChatCompletionStreamManager,
)
from openai.types.chat import ParsedChatCompletion
from openai.types.responses import Response

from .calls import _request, _then, _whole_or_chunks
from .results import to_completion


def as_chat_parse(parse: Callable[..., Any], /, **options: Any) -> Any:
    """Call `responses.parse` with chat's keywords, for chat's result."""
    result = parse(**_request(_with_schema(options)))
    return _then(result, partial(_parsed, options))


def as_chat_events(create: Callable[..., Any], /, **options: Any) -> Any:
    """Chat's `stream()` helper, on top of `responses.create`."""
    request = _request(_with_schema(options))
    return _manager(partial(create, **request, stream=True), options)


def _with_schema(options: dict[str, Any]) -> dict[str, Any]:
    """Send a class as its schema: the SDK would parse a cut-off reply too."""
    model: Any = options.get("response_format")
    if not inspect.isclass(model):
        return options
    name = model.__name__
    tool = openai.pydantic_function_tool(_validator(model), name=name)
    schema = tool["function"]["parameters"]
    named = {"name": name, "schema": schema, "strict": True}
    shape = {"type": "json_schema", "json_schema": named}
    return {**options, "response_format": shape}


def _validator(model: Any) -> Any:
    """A pydantic model as it is, and a dataclass in a TypeAdapter."""
    is_model = issubclass(model, pydantic.BaseModel)
    return model if is_model else pydantic.TypeAdapter(model)


def _parsed(options: dict[str, Any], response: Any) -> Any:
    if not isinstance(response, Response):
        return response  # a test's stand-in, in chat's shape
    completion = to_completion(response)
    if completion.choices[0].finish_reason == "length":
        raise openai.LengthFinishReasonError(completion=completion)
    if completion.choices[0].finish_reason == "content_filter":
        raise openai.ContentFilterFinishReasonError
    body: Any = completion.to_dict()
    message = body["choices"][0]["message"]
    model, text = options.get("response_format"), message["content"]
    is_readable = inspect.isclass(model) and text and not message["refusal"]
    message["parsed"] = _read(model, text) if is_readable else None
    tools = [tool["function"] for tool in options.get("tools") or ()]
    models = {tool["name"]: getattr(tool, "model", None) for tool in tools}
    for call in message.setdefault("tool_calls", None) or ():
        function = call["function"]
        model, text = models.get(function["name"]), function["arguments"]
        arguments = _read(model, text) if model else json.loads(text)
        function["parsed_arguments"] = arguments
    parsed = ParsedChatCompletion[Any].model_construct(**body)
    parsed._request_id = completion._request_id
    return parsed


def _read(model: Any, text: str) -> Any:
    if hasattr(model, "model_validate_json"):
        return model.model_validate_json(text)
    return _validator(model).validate_json(text)


def _manager(send: partial[Any], options: dict[str, Any]) -> Any:
    def chunks() -> Any:
        return _whole_or_chunks(send(), {**options, "stream": True})

    shapes = {
        "response_format": options.get("response_format", openai.NOT_GIVEN),
        "input_tools": options.get("tools", openai.NOT_GIVEN),
    }
    if inspect.iscoroutinefunction(inspect.unwrap(send.func)):
        return AsyncChatCompletionStreamManager(chunks(), **shapes)
    return ChatCompletionStreamManager(chunks, **shapes)
