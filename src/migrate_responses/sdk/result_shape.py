"""The shape of a chat result: the kinds of object in it, and the read that leads to each."""

from typing import Literal

Kind = Literal[
    "raw", "result", "choices", "choice", "message", "calls", "call", "function", "dump",
    "logprobs", "usage", "input details", "output details",
    "chunk", "chunk choices", "chunk choice", "delta", "fragments", "fragment", "fragment function",
    "event", "reply", "call dump",
    "http", "body", "body choices", "body choice", "body message", "body usage",
]  # fmt: skip

# A read is the name of a field, be it an attribute or a key, or `name()` for a method's result.
ELEMENT = "[]"
SLICE = "[:]"
DUMPS = ("model_dump", "to_dict", "dict")
_DUMPED = [f"{name}()" for name in DUMPS]

_OBJECTS: dict[Kind, dict[str, Kind]] = {
    "raw": {"parse()": "result"},
    "result": {
        "choices": "choices",
        "usage": "usage",
        ELEMENT: "chunk",
        **dict.fromkeys(("get_final_completion()", "until_done()"), "result"),
    },
    "choices": {ELEMENT: "choice"},
    "choice": {"message": "message", "logprobs": "logprobs"},
    "message": {
        "tool_calls": "calls",
        "function_call": "function",
        **dict.fromkeys(_DUMPED, "dump"),
    },
    "calls": {ELEMENT: "call", SLICE: "calls"},
    "call": {"function": "function", "custom": "function", **dict.fromkeys(_DUMPED, "call dump")},
    "usage": {
        "prompt_tokens_details": "input details",
        "completion_tokens_details": "output details",
    },
    "chunk": {"choices": "chunk choices", "usage": "usage"},
    "chunk choices": {ELEMENT: "chunk choice"},
    "chunk choice": {"delta": "delta"},
    "delta": {"tool_calls": "fragments", "function_call": "fragment function"},
    "fragments": {ELEMENT: "fragment"},
    "fragment": {"function": "fragment function"},
}
# The JSON of a raw HTTP reply has the same shape, but its readers are rewritten differently.
_IN_JSON: dict[Kind, Kind] = {
    "result": "body",
    "choices": "body choices",
    "choice": "body choice",
    "message": "body message",
    **dict.fromkeys(("usage", "input details", "output details"), "body usage"),
}
_ROWS: list[tuple[Kind, str, Kind]] = [
    (outer, read, inner) for outer, reads in _OBJECTS.items() for read, inner in reads.items()
]
_ROWS += [(_IN_JSON[a], read, _IN_JSON[b]) for a, read, b in _ROWS if {a, b} <= _IN_JSON.keys()]
_ROWS += [("http", read, "body") for read in ("json()", "text", "content")]
# A "reply" is whatever has the usage: a result, or a chunk.
_ROWS[:0] = [("reply", "usage", "usage")]
_ROWS += [("raw", "parse()", "reply"), ("result", ELEMENT, "reply")]
_ROWS += [("result", "get_final_completion()", "reply")]
_ROWS += [("result", ELEMENT, "event")]  # what the `stream` helper gives in place of chunks
_INSIDE = {(outer, read): inner for outer, read, inner in reversed(_ROWS)}  # the first row wins
_AROUND = {(inner, read): outer for outer, read, inner in reversed(_ROWS)}


def inside(kind: Kind, read: str) -> Kind | None:
    """What this read of an object gives, unless that is a plain value."""
    return _INSIDE.get((kind, read))


def around(kind: Kind, read: str) -> Kind | None:
    """The kind of object from which this read gives one of this kind."""
    return _AROUND.get((kind, read))


def is_json(kind: Kind) -> bool:
    return kind in _IN_JSON.values()
