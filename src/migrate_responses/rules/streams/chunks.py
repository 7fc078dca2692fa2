"""Reads of a chunk, which becomes a piece of text or, if more is read, a flat record."""

from collections.abc import Sequence
from functools import cache
from typing import Literal

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Steps, Then
from migrate_responses.flow.model import Use
from migrate_responses.flow.queries import paths
from migrate_responses.queries import kinds
from migrate_responses.queries.kinds import Kind, Reader
from migrate_responses.rewrite import comments
from migrate_responses.rewrite.edits import Known, Replace
from migrate_responses.rules.results import aliases, choices, reading, sharing
from migrate_responses.rules.results.reading import Shape, same, then
from migrate_responses.rules.streams import generators, usage
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

# What stands for a chunk. A piece is text or None; "shared" records also reach other loops' code.
Form = Literal["text", "piece", "record", "record or usage", "shared"]


@cache
def chunk(form: Form) -> Shape:
    function = _shape("fragment function", dict.fromkeys(("name", "arguments"), same))
    fields = dict.fromkeys(("index", "id", "type"), same)
    fragment = _shape("fragment", {**fields, "function": _collapses("fragment", function)})
    each = then(fragment)
    fragments = Shape(
        "fragments", "a chunk", {}, {"item": each, "iterate": each, "length": same}, types="delta"
    )
    contents: dict[Form, Reader] = {"text": _text, "piece": _piece}
    read = {"content": contents.get(form, same), "tool_calls": then(fragments)}
    delta = _shape("delta", {**read, "refusal": same, "role": same})
    of_choice = {"finish_reason": same, "index": _constant("chunk choice", "0")}
    choice = _shape("chunk choice", {"delta": _collapses("chunk choice", delta), **of_choice})
    listed = choices.list_of("chunk choices", choice)

    def _choices(context: Context, use: Use) -> Steps:
        found = kinds.sources(context, use.cell, "chunk")
        if form == "record or usage" or (form == "shared" and usage.is_asked(context, found)):
            yield from _choices_or_usage(context, use, listed)
        else:
            keeps_guard = form == "text" and _is_in_commented_guard(context, use.node)
            any_text = (aliases.operand(use),) if keeps_guard else None
            yield from choices.choices(context, use, "chunk", listed, any_text)

    of_chunk: dict[str, Reader] = dict.fromkeys(generators.SHARED_FIELDS, same)
    of_chunk["object"] = _constant("chunk", '"chat.completion.chunk"')
    return _shape("chunk", {"choices": _choices, "usage": usage.of_chunk, **of_chunk})


def _constant(kind: Kind, code: str) -> Reader:
    return lambda context, use: reading.replace(context, use, kind, code)


def _is_in_commented_guard(context: Context, node: Node) -> bool:
    """Whether the node is in the test of an `if` whose comment would be left without it."""
    tree = context.tree
    guard = nodes.statement_of(tree, node)
    if not isinstance(guard, cst.If) or guard.orelse:
        return False
    source, start = tree.source(guard), comments.start_with_comments(tree, guard)
    end = tree.spot(guard if nodes.ends_in_a_jump(guard.body) else guard.test).end
    return bool(source.comments_in(start, source.line_end(end)))


def _shape(kind: Kind, attributes: dict[str, Reader]) -> Shape:
    return Shape(kind, "a chunk of the stream", attributes, types="delta")


def _collapses(kind: Kind, shape: Shape) -> Reader:
    def reader(context: Context, use: Use) -> Steps:
        yield Then(sharing.exclusive, use.cell, kind)
        yield from reading.follow(context, use, shape)
        alias = nodes.assigned_name(context.tree, use.node)
        reads = (
            paths.readers(context.graph, alias)
            if alias and aliases.spelled_out(context, alias)
            else None
        )
        subjects: Sequence[Node] = reads or [use.node]
        tests = {node: nodes.presence_test(context.tree, node) for node in subjects}
        known = {n: t for n, t in tests.items() if t and reading.is_only_tested(context, t[0])}
        yield from (Known(*test) for test in known.values())
        edits = aliases.collapse(context, use.node, reading.base(use))
        yield from (edit for edit in edits if edit.node not in known)

    return reader


def _piece(context: Context, use: Use) -> Steps:
    """The loop's variable is the content itself."""
    yield from reading.replace(context, use, "delta", reading.base(use))


def _text(context: Context, use: Use) -> Steps:
    """The loop's variable is the text itself, which is never None."""
    yield from _piece(context, use)
    parent = context.tree.parent(use.node)
    if isinstance(parent, cst.BooleanOperation) and isinstance(parent.operator, cst.Or):
        if nodes.string(parent.right) == "":
            yield Replace(parent, (use.node,))
    for value in context.graph.results(use):
        for each in context.graph.uses(value):
            if each.kind == "compare" and context.graph.origins(each.cell) == [value]:
                yield from _never_none(context, each.node)


def _never_none(context: Context, subject: Node) -> Steps:
    """A test against None goes or, if a comment speaks of it, becomes a test for text."""
    test = nodes.presence_test(context.tree, subject)
    if test is None or not nodes.is_tested(context.tree, test[0]):
        return
    if not any(context.tree.within(test[0], cst.NamedExpr)):
        by_truth = (subject,) if test[1] else ("not ", subject)
        yield Known(*test, by_truth if _is_in_commented_guard(context, test[0]) else None)


def _choices_or_usage(context: Context, use: Use, listed: Shape) -> Steps:
    """The step with the usage is the one that had no choices."""
    parent, base = context.tree.parent(use.node), aliases.operand(use)
    if isinstance(parent, cst.Subscript):
        yield from choices.choices(context, use, "chunk", listed, None)
        return
    yield from reading.follow(context, use, listed)
    if guard := choices.emptiness_test(context, use.node):
        yield Then(sharing.exclusive, use.cell, "chunk")
        if isinstance(context.tree.parent(guard[0]), cst.UnaryOperation):
            guard = context.tree.parent(guard[0]) or guard[0], not guard[1]
        yield Replace(guard[0], (base, ".usage is None" if guard[1] else ".usage is not None"))
    else:
        yield from reading.replace(
            context, use, "chunk", "([] if ", base, ".usage else [", base, "])"
        )
