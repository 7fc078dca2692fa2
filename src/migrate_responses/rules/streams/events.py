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
from migrate_responses.rules.streams import empty_steps, failures, generators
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
    features = failures.features(context, found)
    if not empty_steps.ignores_empty_event(context, use):
        features |= {generators.EVERY_STEP}
    helper = generators.checked(is_async, features)
    yield Then(sharing.exclusive, use.cell, "result")
    yield from failures.check(context, found, use.node)
    yield from failures.cut_off(context, found, use.node, is_final=False)
    yield Wrap(reading.base(use), (helper, "("), (")",))
    yield from reading.follow(context, use, EVENT)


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
            elif other := _branch_for_other_types(context, test.node):
                yield Problem("unsupported-read", other, "this branch would get other events")
            else:
                yield from (restring(name, _TYPES[str(nodes.string(name))]) for name in names)


def _branch_for_other_types(context: Context, subject: Node) -> Node | None:
    """The `else` or `case _` after this test of the type, unless it only skips the event."""
    tree, statement = context.tree, nodes.statement_of(context.tree, subject)
    branch: Node | None = None
    if isinstance(statement, cst.Match):
        last = statement.cases[-1]
        branch = last if isinstance(last.pattern, cst.MatchAs) else None
    elif isinstance(statement, cst.If):
        compared = nodes.comparison(tree, subject)
        if compared and isinstance(compared[1], cst.NotEqual | cst.NotIn):
            branch = statement.body if statement.test is compared[0] else None
        elif isinstance(statement.orelse, cst.Else):
            branch = statement.orelse
    steps = tree.within(branch, cst.BaseSmallStatement) if branch else ()
    return None if all(isinstance(step, cst.Pass | cst.Continue) for step in steps) else branch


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
    tests = (n.test if isinstance(n, cst.If) else n.pattern for n in taken)
    names = (name for test in tests for name in tree.within(test, cst.SimpleString))
    if not any(nodes.string(name) == "content.done" for name in names):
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
