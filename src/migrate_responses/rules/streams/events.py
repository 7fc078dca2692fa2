"""The SDK's `stream()` helper: its events have other names, and a failure is only an event."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import restring
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.flow.model import Use
from migrate_responses.queries import kinds
from migrate_responses.rewrite.edits import CannotRewrite, Replace, Wrap
from migrate_responses.rules.results import reading, sharing
from migrate_responses.rules.results.reading import Shape, renames, same
from migrate_responses.rules.streams import failures, generators
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_TYPES = {
    "content.delta": "response.output_text.delta",
    "content.done": "response.output_text.done",
    "refusal.delta": "response.refusal.delta",
    "refusal.done": "response.refusal.done",
    "error": "error",
}


def consumer(context: Context, use: Use) -> Steps:
    is_async = getattr(use.node, "asynchronous", None) is not None
    found = kinds.sources(context, use.cell, "result")
    helper = generators.checked(is_async, failures.features(context, found))
    yield Then(sharing.exclusive, use.cell, "result")
    yield from failures.check(context, found, use.node)
    yield from failures.cut_off(context, found, use.node, is_final=False)
    yield Wrap(reading.base(use), (helper, "("), (")",))
    yield from reading.follow(context, use, EVENT)
    for statement in use.node.body.body if isinstance(use.node, cst.For) else ():
        last = statement
        while isinstance(last, cst.If) and isinstance(last.orelse, cst.If):
            last = last.orelse
        if isinstance(last, cst.If) and last.orelse and ".type" in context.tree.text(last.test):
            yield Problem("unsupported-read", last.orelse, "this branch would get other events")


def final_response(context: Context, use: Use) -> Steps:
    call = context.tree.parent(use.node)
    if not isinstance(call, cst.Call):
        raise CannotRewrite(use.node, "`get_final_completion` is not called in place")
    found = kinds.sources(context, use.cell, "result")
    is_async = isinstance(context.tree.parent(call), cst.Await)
    helper = generators.final_response(is_async, failures.features(context, found))
    yield from failures.check(context, found, call)
    yield from failures.cut_off(context, found, call, is_final=True)
    yield Then(sharing.exclusive, use.cell, "result")
    yield Replace(call, (helper, "(", reading.base(use), ")"))


def _type(context: Context, use: Use) -> Steps:
    yield Then(sharing.exclusive, use.cell, "event")
    for value in context.graph.results(use):
        for test in context.graph.uses(value):
            names = _compared_with(context, test.node) if test.kind == "compare" else []
            if not names or not all(nodes.string(name) in _TYPES for name in names):
                message = "this use of an event's type has no equivalent"
                yield Problem("unsupported-read", test.node, message)
            else:
                yield from (restring(name, _TYPES[str(nodes.string(name))]) for name in names)


def _compared_with(context: Context, node: Node) -> list[Node]:
    parent, compared = context.tree.parent(node), nodes.comparison(context.tree, node)
    if isinstance(parent, cst.Match):
        patterns = (case.pattern for case in parent.cases)
        return [name for each in patterns for name in context.tree.within(each, cst.SimpleString)]
    if compared is None:
        return []
    return [element.value for element in getattr(compared[2], "elements", ())] or [compared[2]]


def _parsed(context: Context, use: Use) -> Steps:
    """Only the finished text has a parsed value."""
    tree = context.tree
    branches = (n for n in tree.ancestors(use.node) if isinstance(n, cst.If | cst.MatchCase))
    taken = (n for n in branches if tree.holds(n.body, use.node))
    tests = (tree.text(n.test if isinstance(n, cst.If) else n.pattern) for n in taken)
    if not any("content.done" in test for test in tests):
        yield reading.unsupported(context, use, "an event before the last")


EVENT = Shape(
    "event",
    "an event of the stream",
    {
        "type": _type,
        "parsed": _parsed,
        "content": renames("event", "text"),
        **dict.fromkeys(("delta", "snapshot", "refusal"), same),
    },
)
