"""Where a program runs one piece of code or another, but not both."""

from collections.abc import Iterator
from typing import NamedTuple

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.model import Value
from migrate_responses.queries import testcode
from migrate_responses.syntax.tree import Node, Tree

_CHOICES = (cst.If, cst.IfExp, cst.Try, cst.Match, cst.Dict)
_DEEPEST = 2  # functions between a choice and the code that it selects


class Choice(NamedTuple):
    node: Node  # one of `_CHOICES`
    one: Node  # each piece of code, or a name that leads to it
    other: Node


def between(context: Context, one: Node, other: Node) -> Iterator[Choice]:
    tree = context.tree
    for first in _ways_to(context, one):
        for second in _ways_to(context, other):
            if first is not second and tree.source(first) is tree.source(second):
                if node := _parting(tree, first, second) or _parting(tree, second, first):
                    yield Choice(node, first, second)


@remembered
def _ways_to(context: Context, node: Node) -> list[Node]:
    """The node, and the places that name a function or class around it, outside tests."""
    found, last = [node], [node]
    for _ in range(_DEEPEST):
        last = [name for each in last for name in _naming(context, each) if name not in found]
        found += dict.fromkeys(last)
    return found


def _naming(context: Context, node: Node) -> list[Node]:
    """Less the names that may as well stand for another function, and so select nothing."""
    graph = context.graph
    function = graph.function(context.tree.enclosing(node, cst.FunctionDef))
    if function is None:
        return []
    graph.cells(function)  # this finds the objects that it is bound to
    values: list[Value] = [function, *function.bound.values(), *filter(None, [function.owner])]
    cells = (cell for value in values for cell in graph.cells(value) if cell.role != "bind")
    names = (cell.node for cell in cells if isinstance(cell.node, cst.Name | cst.Attribute))
    in_the_program = (name for name in names if not testcode.holds(context, name))
    return [name for name in in_the_program if set(context.present(name)) <= set(values)]


def _parting(tree: Tree, one: Node, other: Node) -> Node | None:
    """The choice that has them in two branches, or whose branch returns before the other."""
    returning, inner = None, one
    for outer in tree.ancestors(one):
        if tree.holds(outer, other):
            is_branch = isinstance(outer, _CHOICES) and _is_in_a_branch(tree, outer, one, other)
            return outer if is_branch else returning
        if isinstance(outer, cst.FunctionDef | cst.ClassDef):
            return None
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
