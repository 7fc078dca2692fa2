"""Code that reads a Responses result as if it were a chat completion."""

from collections.abc import Iterator
from typing import NamedTuple

from migrate_responses.checks import guards, models
from migrate_responses.checks.calls import ResponsesCall
from migrate_responses.checks.reads import Kind, Read, follow, is_only
from migrate_responses.checks.requests import new_items
from migrate_responses.engine.steps import Problem
from migrate_responses.outcome import Severity
from migrate_responses.rules.common.flatten import kind_of
from migrate_responses.rules.results.usage import USAGE


class Mistake(NamedTuple):
    code: str
    message: str
    right: tuple[str, ...]  # what code that knows better reads from the same object
    fix: str = ""
    is_quiet: bool = False  # read with a default, it is a wrong value rather than a test


_CHOICES = Mistake("chat-result", "a response has no `choices`", ("output_text", "output"))
_MISTAKES: dict[tuple[Kind, str], Mistake] = {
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
    ("first item", "content"): Mistake(
        "first-output-item", "`output[0]` is taken to be the message", ("type",)
    ),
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
            node = getattr(read.use.node, "attr", read.use.node)
            works = read.kind == "first item" and models.answers_with_message_first(call)
            message = mistake.message + (", which holds only for some models" if works else "")
            severity: Severity = "note" if works else "fault"
            yield Problem(mistake.code, node, message, fix=mistake.fix, severity=severity)
    yield from _call_ids(call)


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
    right = [r.use.node for r in reads if r.kind == read.kind and r.name in mistake.right]
    if read.is_lenient or read.kind == "first item":
        return bool(right)
    return guards.has_alternative(call.context.tree, read.use.node, right)


def _call_ids(call: ResponsesCall) -> Iterator[Problem]:
    """A program that writes the call's item too, with that id, pairs them all the same."""
    context = call.context
    wrong = [
        (kind_of(context, fields), option)
        for fields in new_items(call, _call_ids)
        for option in fields["call_id"]
        if is_only(call, option.cell, "item id")
    ]
    if all(kind != "function_call" for kind, _ in wrong):
        for option in (option for kind, option in wrong if kind == "function_call_output"):
            message = "`call_id` is given the item's `id`"
            yield Problem("wrong-call-id", option.node, message, severity="fault")
