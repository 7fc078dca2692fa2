"""What a value that comes from a model is, as far as the switch changes it."""

from dataclasses import dataclass
from typing import Literal

Part = Literal["plain", "messages", "metadata", "usage", "history", "llm-result", "tool-calls"]

PLAIN: Part = "plain"  # the same on both APIs, so it is not followed
MESSAGES: Part = "messages"  # a reply, a chunk, or any list or stream that may hold some
METADATA: Part = "metadata"  # a reply's `response_metadata`
USAGE: Part = "usage"  # the `token_usage` in that
TOOL_CALLS: Part = "tool-calls"  # a reply's `tool_calls`, and any part of them
HISTORY: Part = "history"  # a chat history in memory
LLM_RESULT: Part = "llm-result"  # what `on_llm_end` gets, and the generations in it


@dataclass(frozen=True)
class Fields:
    """A dict, such as a graph's state, with messages under these keys."""

    keys: frozenset[str]


@dataclass(frozen=True)
class Keyed:
    """A dict with one shape under any of these keys; with no keys, under every key."""

    inner: "Form"
    keys: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Many:
    """A list or a stream."""

    inner: "Form"


@dataclass(frozen=True)
class Pair:
    """A tuple with one shape at one position."""

    inner: "Form"
    position: int


@dataclass(frozen=True)
class Runnable:
    """The model, or something that runs it, and what invoking that gives."""

    output: "Form"
    kind: Literal["model", "chain", "graph"] = "chain"
    is_structured: bool = False


@dataclass(frozen=True)
class Builder:
    """A `StateGraph` whose state has this shape."""

    state: Fields


Form = Part | Fields | Keyed | Many | Pair | Runnable | Builder
MODEL = Runnable(MESSAGES, "model")
CONVERSATION = Fields(frozenset({"messages"}))


def many(inner: Form) -> Form:
    return inner if inner in (PLAIN, MESSAGES) else Many(inner)


def under(key: str, inner: Form) -> Form:
    if inner == MESSAGES:
        return Fields(frozenset({key}))
    return PLAIN if inner == PLAIN else Keyed(inner, frozenset({key}))


def element(shape: Form) -> Form:
    if isinstance(shape, Many | Pair):
        return shape.inner
    return shape if shape in (MESSAGES, LLM_RESULT) else PLAIN


def item(shape: Form, key: object) -> Form:
    if isinstance(shape, Fields):
        return MESSAGES if key is None or key in shape.keys else PLAIN
    if isinstance(shape, Keyed):
        return shape.inner if key is None or not shape.keys or key in shape.keys else PLAIN
    if isinstance(shape, Pair):
        return shape.inner if key in (None, shape.position, shape.position - 2) else PLAIN
    return PLAIN if isinstance(key, str) else element(shape)
