"""Where a program runs one piece of code or another, but not both."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import libcst as cst

from migrate_responses.engine.context import Context, remembered, remembered_for_the_project
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import Value
from migrate_responses.queries import testcode
from migrate_responses.syntax.tree import Node, Tree

_CHOICES = (cst.If, cst.IfExp, cst.Try, cst.Match, cst.Dict)
_DEEPEST = 2  # functions between a choice and the code that it selects


class Choice(NamedTuple):
    node: Node  # one of `_CHOICES`
    one: Node  # each piece of code, or a name that leads to it
    other: Node


class _Way(NamedTuple):
    node: Node  # the code itself, or a name that leads to it
    meant: frozenset[Value] = frozenset()  # what that name has to stand for


def between(context: Context, one: Node, other: Node) -> Iterator[Choice]:
    for ways in product(_ways_to(context, one), _ways_to(context, other)):
        first, second = (way.node for way in ways)
        if first is not second and context.tree.source(first) is context.tree.source(second):
            node = _parting(context, first, second) or _parting(context, second, first)
            if node and all(_is_sure(context, way) for way in ways):
                yield Choice(node, first, second)


@remembered
def _ways_to(context: Context, node: Node) -> list[_Way]:
    """The node, and the places that name a function or class around it, outside tests."""

    def further(way: _Way) -> list[_Way]:
        return _naming(context, way.node) if _is_sure(context, way) else []

    return reach([_Way(node)], further, _DEEPEST)


def _naming(context: Context, node: Node) -> list[_Way]:
    graph = context.graph
    function = graph.function(context.tree.enclosing(node, cst.FunctionDef))
    if function is None:
        return []
    graph.cells(function)  # this finds the objects that it is bound to
    values: list[Value] = [function, *function.bound.values(), *filter(None, [function.owner])]
    cells = (cell for value in values for cell in graph.cells(value) if cell.role != "bind")
    names = (cell.node for cell in cells if isinstance(cell.node, cst.Name | cst.Attribute))
    meant = frozenset(values)
    return [_Way(name, meant) for name in names if not testcode.holds(context, name)]


def _is_sure(context: Context, way: _Way) -> bool:
    """A name that may as well stand for another function selects nothing."""
    return not way.meant or way.meant.issuperset(context.present(way.node))


@remembered_for_the_project
def _definition_around(context: Context, node: Node) -> Node | None:
    return context.tree.enclosing(node, cst.FunctionDef, cst.ClassDef)


def _parting(context: Context, one: Node, other: Node) -> Node | None:
    """The choice that has them in two branches, or whose branch returns before the other."""
    tree, definition = context.tree, _definition_around(context, one)
    if definition and not tree.holds(definition, other):
        return None
    returning, inner = None, one
    for outer in tree.ancestors(one):
        if tree.holds(outer, other):
            is_branch = isinstance(outer, _CHOICES) and _is_in_a_branch(tree, outer, one, other)
            return outer if is_branch else returning
        if isinstance(outer, _CHOICES) and _returns(inner):
            returning = returning or outer
        inner = outer
    return None


def _is_in_a_branch(tree: Tree, choice: Node, *both: Node) -> bool:
    """Whether neither is in a part that runs along with a branch."""
    parts = ("orelse", "finalbody") if isinstance(choice, cst.Try) else ("test", "subject")
    shared = (getattr(choice, part, None) for part in parts)
    return not any(tree.holds(part, each) for part in filter(None, shared) for each in both)


def _returns(node: Node) -> bool:
    block = node.body if isinstance(node, cst.Else | cst.MatchCase | cst.ExceptHandler) else node
    last = block.body[-1] if isinstance(block, cst.IndentedBlock) else None
    return isinstance(last, cst.SimpleStatementLine) and isinstance(last.body[-1], cst.Return)
