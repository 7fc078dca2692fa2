"""A stream of events becomes a stream of chunks."""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Iterator
from itertools import chain, islice
from typing import Any

import openai
from openai.types.chat import ChatCompletionChunk

from .results import _body, _finish_reason, _head, _reasoning, _status_error, _tool_call, _usage


def to_chunks(
    events: Any,
    *,
    usage: bool = False,
    legacy: bool = False,
) -> openai.Stream[ChatCompletionChunk]:
    """The stream that chat would have sent for these events.

    `usage` stands for `include_usage`, and `legacy` for `functions`.
    """
    stream = _Chunks(events, _Chunker(events, usage, legacy))
    if isinstance(events, openai.Stream):
        # A refused request must raise here, as on chat, and not in the loop.
        stream.chunks = chain(list(islice(stream.chunks, 1)), stream.chunks)
    return stream


async def to_async_chunks(
    request: Awaitable[Any],
    *,
    usage: bool = False,
    legacy: bool = False,
) -> openai.AsyncStream[ChatCompletionChunk]:
    """The stream that chat would have sent for this request.

    `usage` stands for `include_usage`, and `legacy` for `functions`.
    """
    events = await request
    stream = _AsyncChunks(events, _Chunker(events, usage, legacy))
    if isinstance(events, openai.AsyncStream):
        # A refused request must raise here, as on chat, and not in the loop.
        async for chunk in stream.chunks:
            stream.first.append(chunk)
            break
    return stream


class _Chunks(openai.Stream[ChatCompletionChunk]):
    def __init__(self, events: Any, chunker: _Chunker) -> None:
        self.events, self.response = events, chunker.response
        self.chunks = self._convert(chunker)

    def _convert(self, chunker: _Chunker) -> Iterator[ChatCompletionChunk]:
        try:
            for event in self.events:
                yield from chunker.read(event)
        except openai.APIError as error:
            yield from chunker.fail(error)

    def __iter__(self) -> Iterator[ChatCompletionChunk]:
        return self

    def __next__(self) -> ChatCompletionChunk:
        return next(self.chunks)

    def __enter__(self) -> Any:
        self.manager, self.events = self.events, self.events.__enter__()
        return self

    def __exit__(self, *failure: object) -> None:
        self.manager.__exit__(*failure)

    def close(self) -> None:
        self.events.close()


class _AsyncChunks(openai.AsyncStream[ChatCompletionChunk]):
    def __init__(self, events: Any, chunker: _Chunker) -> None:
        self.events, self.response = events, chunker.response
        self.first: list[ChatCompletionChunk] = []
        self.chunks = self._convert(chunker)

    async def _convert(
        self,
        chunker: _Chunker,
    ) -> AsyncIterator[ChatCompletionChunk]:
        try:
            async for event in self.events:
                for chunk in chunker.read(event):
                    yield chunk
        except openai.APIError as error:
            for chunk in chunker.fail(error):
                yield chunk

    def __aiter__(self) -> AsyncIterator[ChatCompletionChunk]:
        return self

    async def __anext__(self) -> ChatCompletionChunk:
        if self.first:
            return self.first.pop()
        return await self.chunks.__anext__()

    async def __aenter__(self) -> Any:
        self.manager, self.events = self.events, await self.events.__aenter__()
        return self

    async def __aexit__(self, *failure: object) -> None:
        await self.manager.__aexit__(*failure)

    async def close(self) -> None:
        await self.events.close()


class _Chunker:
    """Gives the chunks for each event of one response."""

    def __init__(self, events: Any, usage: bool, legacy: bool) -> None:
        self.response: Any = getattr(events, "response", None)
        self.usage, self.legacy = usage, legacy
        self.head: dict[str, Any] = {}
        self.calls: dict[int, int] = {}  # a call's index, by its item's
        self.started = self.answered = self.in_commentary = False
        self.commentary: list[str] = []  # it counts only if no answer follows

    def read(self, event: Any) -> Iterator[ChatCompletionChunk]:
        kind = getattr(event, "type", None)
        if not isinstance(kind, str):
            yield event  # a test's stand-in, in chat's shape
        elif kind == "response.created":
            self.head = _head(_body(event.response))
        elif kind == "response.output_text.delta" and self.in_commentary:
            self.commentary.append(event.delta)
        elif kind == "response.output_text.delta":
            tokens = event.to_dict().get("logprobs")
            yield from self._delta({"content": event.delta}, tokens)
        elif kind == "response.refusal.delta":
            yield from self._delta({"refusal": event.delta})
        elif kind == "response.reasoning_text.delta":
            yield from self._delta(_reasoning(event.delta))
        elif kind == "response.output_item.added":
            yield from self._open(event)
        elif kind == "response.function_call_arguments.delta":
            call = {"function": {"arguments": event.delta}}
            yield from self._call(event, call)
        elif kind == "response.custom_tool_call_input.delta":
            yield from self._call(event, {"custom": {"input": event.delta}})
        elif kind in ("response.completed", "response.incomplete"):
            body = _body(event.response)
            yield from self._comment()
            yield from self._delta({}, end=_finish_reason(body, self.legacy))
            if self.usage:
                yield self._chunk(choices=[], usage=_usage(body))
        elif kind in ("response.failed", "error"):
            error = event if kind == "error" else event.response.error
            body = error.to_dict() if error else {}
            body["type"] = body.get("code")
            message = body.get("message") or "The response failed"
            raise openai.APIError(message, self.response.request, body=body)

    def fail(self, error: openai.APIError) -> Iterator[ChatCompletionChunk]:
        """Raise what chat raised for this error."""
        if type(error) is openai.APIError and isinstance(error.body, dict):
            refusal = _status_error(error.body)
            if refusal.status_code < 500:
                raise refusal from error
            yield from self._start(None)
        raise error

    def _open(self, event: Any) -> Iterator[ChatCompletionChunk]:
        item = event.item
        if hasattr(item, "call_id"):
            yield from self._comment()
            self.calls[event.output_index] = len(self.calls)
            yield from self._call(event, _tool_call(item))
        elif item.type == "message":
            self.in_commentary = getattr(item, "phase", None) == "commentary"
            self.answered = self.answered or not self.in_commentary

    def _comment(self) -> Iterator[ChatCompletionChunk]:
        while self.commentary and not self.answered:
            yield from self._delta({"content": self.commentary.pop(0)})

    def _call(self, event: Any, call: Any) -> Iterator[ChatCompletionChunk]:
        if self.legacy:
            return self._delta({"function_call": call["function"]})
        index = self.calls[event.output_index]
        return self._delta({"tool_calls": [{"index": index, **call}]})

    def _start(self, content: str | None) -> Iterator[ChatCompletionChunk]:
        if not self.started:
            self.started = True
            role = {"role": "assistant", "content": content, "refusal": None}
            yield from self._delta(role)

    def _delta(
        self,
        delta: dict[str, Any],
        tokens: list[Any] | None = None,
        end: str | None = None,
    ) -> Iterator[ChatCompletionChunk]:
        yield from self._start("" if "content" in delta else None)
        choice = {"index": 0, "delta": delta, "finish_reason": end}
        if tokens:
            choice["logprobs"] = {"content": tokens, "refusal": None}
        yield self._chunk(choices=[choice])

    def _chunk(self, **fields: Any) -> ChatCompletionChunk:
        fields = {**self.head, "object": "chat.completion.chunk", **fields}
        return ChatCompletionChunk.model_construct(**fields)
