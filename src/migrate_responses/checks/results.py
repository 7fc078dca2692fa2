"""Code that reads a Responses result as if it were a chat completion."""

from collections.abc import Iterator
from typing import NamedTuple

from migrate_responses.checks import events, guards, item_objects, misuses, models
from migrate_responses.checks.calls import ResponsesCall
from migrate_responses.checks.reads import ITEMS, Read, ResponsePart, follow, is_only
from migrate_responses.checks.sent import is_always
from migrate_responses.engine.steps import Problem
from migrate_responses.rules.results.usage import USAGE


class Mistake(NamedTuple):
    code: str
    message: str
    right: tuple[str, ...]  # what code that knows better reads from the same object
    fix: str = ""
    is_quiet: bool = False  # read with a default, it is a wrong value rather than a test


_RESULTS: tuple[ResponsePart, ...] = ("result",)
# Fields of chat's objects, each with the field to read in its place.
_IN_A_RESULT = {
    "message": "output_text",
    "content": "output_text",
    "tool_calls": "output",
    "finish_reason": "status",
    "parsed": "output_parsed",
    "created": "created_at",
    "function_call": "output",
    "required_action": "output",
    "refusal": "output",
    "system_fingerprint": "model",
}
_IN_AN_ITEM = {"function": "arguments", "message": "content", "tool_call_id": "call_id"}
_WAYS_TO_THE_TEXT = ("output_text", "content", "type")
_SELECT_CALLS = "Select the items whose type is `function_call`."
_CHOICES = Mistake("chat-result", "a response has no `choices`", ("output_text", "output"))
_OF_A_STREAM = Mistake(
    "chat-result", "with `stream=True` the call gives events, not a response", (), "Loop over them."
)
_OF_CREATE = Mistake(
    "chat-result", "`create` gives no `output_parsed`", ("output_text",), "Call `responses.parse`."
)
_MISTAKES: dict[tuple[ResponsePart, str], Mistake] = {
    ("result", "choices"): _CHOICES,
    ("json", "choices"): _CHOICES,
    ("result", "get_final_completion"): Mistake(
        "chat-result",
        "a Responses stream has no `get_final_completion`",
        ("get_final_response",),
        "Call `get_final_response()`.",
    ),
    ("json", "output_text"): Mistake(
        "raw-output-text", "the JSON of a response has no `output_text`", ("output",), is_quiet=True
    ),
    ("event", "choices"): Mistake("chat-stream", "an event has no `choices`", ("type", "delta")),
    ("event", "usage"): Mistake(
        "chat-stream",
        "an event has no `usage`",
        ("response",),
        "Read `event.response.usage` on `response.completed` and `response.incomplete`.",
    ),
    ("delta", "content"): Mistake("chat-stream", "an event's `delta` is the text itself", ()),
    ("result", "text_stream"): Mistake("chat-stream", "a stream has no `text_stream`", ()),
    ("first item", "text"): Mistake(
        "chat-result", "an output item has no `text`", _WAYS_TO_THE_TEXT, "Read `output_text`."
    ),
    ("first item", "tool_calls"): Mistake(
        "chat-result", "an output item has no `tool_calls`", ("type",), _SELECT_CALLS
    ),
    ("first item", "content"): Mistake(
        "first-output-item", "`output[0]` is taken to be the message", ("type",)
    ),
    ("first item", "arguments"): Mistake(
        "first-output-item",
        "`output[0]` is taken to be the tool call",
        ("type",),
        _SELECT_CALLS,
    ),
    **{
        (kind, old): Mistake("chat-result", f"{what} has no `{old}`", (new,), f"Read `{new}`.")
        for kinds, what, names in (
            (_RESULTS, "a response", _IN_A_RESULT),
            (ITEMS, "an output item", _IN_AN_ITEM),
        )
        for kind in kinds
        for old, new in names.items()
    },
    **{
        ("event", name): Mistake("chat-stream", f"an event has no `{name}`", ("delta",))
        for name in ("output_text", "content", "finish_reason")
    },
    **{
        ("usage", old): Mistake(
            "chat-usage", f"the usage of a response has no `{old}`", (new,), f"Read `{new}`.", True
        )
        for old, new in USAGE.renamed.items()
    },
}
_CHAT_NAMES = frozenset({"choices", *USAGE.renamed})


def check(call: ResponsesCall) -> Iterator[Problem]:
    tree, reads = call.context.tree, follow(call)
    for read in reads:
        mistake = _MISTAKES.get((read.kind, read.name))
        if mistake is None or read.is_test or _is_deliberate(call, read, mistake, reads):
            continue
        if is_only(call, read.cell, read.kind) and not guards.expects_error(tree, read.use.node):
            yield _problem(call, read, mistake)
    yield from _of_other_calls(call, reads)
    yield from events.check(call, reads)
    yield from item_objects.check(call, reads)
    others = (r for r in reads if (r.kind, r.name) not in _MISTAKES or r.gives or r.is_test)
    yield from misuses.check(call, list(others))


def _of_other_calls(call: ResponsesCall, reads: list[Read]) -> Iterator[Problem]:
    """Fields that only the result of `parse`, or only a result that is no stream, has."""
    context, streams = call.context, is_always(call, "stream", True)
    lacking = dict.fromkeys(("output_text", "output", "usage"), _OF_A_STREAM) if streams else {}
    lacking |= {"output_parsed": _OF_CREATE}
    is_own = call.method == "create" and not call.is_wrapped
    results = context.graph.results(call.use) if is_own else []
    for read in (read for read in reads if read.kind == "result" and read.name in lacking):
        mistake, node = lacking[read.name], read.use.node
        if read.is_test or _is_deliberate(call, read, mistake, reads):
            continue
        if context.present(read.cell) == results and not guards.expects_error(context.tree, node):
            yield _problem(call, read, mistake)


def _problem(call: ResponsesCall, read: Read, mistake: Mistake) -> Problem:
    node = getattr(read.use.node, "attr", read.use.node)
    if mistake.code == "first-output-item":
        is_sure = (
            models.may_put_other_items_first if read.name == "content" else models.always_reasons
        )
        if not is_sure(call):
            message = f"{mistake.message}, which holds only for some models"
            return Problem(mistake.code, node, message, fix=mistake.fix, severity="note")
    return Problem(mistake.code, node, mistake.message, fix=mistake.fix, severity="fault")


def _is_deliberate(call: ResponsesCall, read: Read, mistake: Mistake, reads: list[Read]) -> bool:
    """Whether the code tests which shape it has, or falls back on the right one."""
    if read.is_lenient and not mistake.is_quiet:
        return True
    for other in reads:
        is_same = other.kind == read.kind
        if other.is_test and is_same and other.name in ("", read.name, *mistake.right):
            return True
        is_probe = other.is_test or (other.is_lenient and other.name == "choices")
        if is_probe and other.name in _CHAT_NAMES:
            return True
    known = (r for r in reads if r.kind == read.kind or r.name == "output_text")
    right = [r.use.node for r in known if r.name in mistake.right]
    if read.is_lenient or mistake.code == "first-output-item":
        return bool(right)
    return guards.has_alternative(call.context.tree, read.use.node, right)
