"""There is exactly one choice: its index, guards and loops fall away."""

import operator
from collections.abc import Callable

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Steps, Then
from migrate_responses.flow.model import Use
from migrate_responses.queries.kinds import Kind
from migrate_responses.rewrite.edits import Known, Template, text
from migrate_responses.rules.results import aliases, reading, sharing
from migrate_responses.rules.results.reading import Shape, same
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_OPERATORS: dict[type, Callable[[int, int], bool]] = {
    cst.Equal: operator.eq,
    cst.NotEqual: operator.ne,
    cst.GreaterThan: operator.gt,
    cst.GreaterThanEqual: operator.ge,
    cst.LessThan: operator.lt,
    cst.LessThanEqual: operator.le,
}


def list_of(kind: Kind, choice: Shape) -> Shape:
    """The shape of `choices` once it is a list of the one result."""

    def element(context: Context, use: Use) -> Steps:
        if use.kind == "item" and use.key not in (0, -1) and use.key_cell:
            if use.key is not None:
                yield reading.unsupported(context, use, "a second choice")
        yield from reading.follow(context, use, choice)

    uses = {"item": element, "iterate": element, "length": same, "copy": same}
    return Shape(kind, "the list of choices", {}, uses, types=choice.types)


def choices(
    context: Context, use: Use, kind: Kind, shape: Shape, any_left: Template | None
) -> Steps:
    """`any_left` is the test that stands in for "there is a choice", if that can be false."""
    tree, node, base = context.tree, use.node, reading.base(use)
    parent = tree.parent(node)
    yield from reading.follow(context, use, shape)
    yield Then(sharing.exclusive, use.cell, kind)
    is_pure = not any(tree.within(base, cst.Call, cst.NamedExpr))
    is_plain = isinstance(node, cst.Attribute) or not context.may_be_absent(use.cell)
    index = nodes.index_of(parent) if isinstance(parent, cst.Subscript) else None
    if parent and index and tree.text(index) in ("0", "-1") and is_plain:
        yield from aliases.collapse(context, parent, base)
    elif is_pure and is_plain and (guard := _size_test(context, node, 1)):
        test, holds = guard
        otherwise = any_left and (any_left if holds else ("not ", *any_left))
        is_for_several = _size_test(context, node, 0) == guard
        yield Known(test, holds, None if is_for_several else otherwise)
    elif is_pure and isinstance(length := _length(context, node), cst.Call):
        yield text(length, "1")
    elif isinstance(parent, cst.For | cst.CompFor) and (
        edits := aliases.single_loop(context, parent, base)
    ):
        yield from edits
    else:
        yield from reading.replace(context, use, kind, "[", base, "]")


def emptiness_test(context: Context, node: Node) -> tuple[Node, bool] | None:
    """The test that asks only whether this list has items, and its result if it has."""
    empty, one, two = (_size_test(context, node, count) for count in range(3))
    return one if empty != one == two else None


def _size_test(context: Context, node: Node, count: int) -> tuple[Node, bool] | None:
    """The test that this list is the subject of, and its result for a list of this length."""
    tree = context.tree
    subject = _length(context, node) or node
    compared = nodes.comparison(tree, subject)
    test, holds = nodes.presence_test(tree, subject) or (subject, True)
    holds = holds == bool(count)
    if compared and subject is not node and isinstance(compared[2], cst.Integer):
        test, compare = compared[0], _OPERATORS.get(type(compared[1]))
        sides = [count, compared[2].evaluated_value][:: 1 if test.left is subject else -1]
        if compare is None:
            return None
        holds = compare(*sides)
    return (test, holds) if reading.is_only_tested(context, test) else None


def _length(context: Context, node: Node) -> Node | None:
    """The `len()` around the node. A builtin's use is only known once the value is followed."""
    graph = context.graph
    uses = (use for value in graph.origins(node) for use in graph.uses(value))
    return next((use.node for use in uses if use.kind == "length" and use.cell.node is node), None)
