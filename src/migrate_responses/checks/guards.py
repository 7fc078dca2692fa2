"""Signs that code knows what it is doing: it caters for both APIs, or expects the error."""

import re
from collections.abc import Iterable
from itertools import pairwise

import libcst as cst

from migrate_responses.syntax.tree import Node, Tree

_EXPECTED = re.compile(r"\b(?:Attribute|Type|Key|Lookup|BadRequest|NotFound|APIStatus)Error\b")


def has_alternative(tree: Tree, wrong: Node, right: Iterable[Node]) -> bool:
    """Whether the same function has the right spelling too, on another branch."""
    scope, branches = _position(tree, wrong)
    others = (_position(tree, node) for node in right)
    return any(other is scope and arms != branches for other, arms in others)


def expects_error(tree: Tree, node: Node) -> bool:
    """Whether a handler, `suppress` or `raises` around the node names the error it would get."""
    for inner, outer in pairwise([node, *tree.ancestors(node)]):
        named: list[Node] = []
        if isinstance(outer, cst.Try) and inner is outer.body:
            named += [handler.type for handler in outer.handlers if handler.type]
        elif isinstance(outer, cst.With) and inner is outer.body:
            named += outer.items
        if any(_EXPECTED.search(tree.text(each)) for each in named):
            return True
    return False


def _position(tree: Tree, node: Node) -> tuple[Node, list[Node]]:
    """The function or module around the node, and the branches that it lies on there."""
    branches, outer = [], node
    for inner, outer in pairwise([node, *tree.ancestors(node)]):
        if isinstance(outer, cst.FunctionDef):
            break
        if (
            (isinstance(outer, cst.If | cst.IfExp) and inner is not outer.test)
            or (isinstance(outer, cst.BooleanOperation) and inner is outer.right)
            or isinstance(outer, cst.ExceptHandler | cst.MatchCase)
        ):
            branches.append(inner)
    return outer, branches


def is_attempt(tree: Tree, node: Node) -> bool:
    """Whether a `try` within the nearest loop holds the node, so the loop survives an error."""
    outer = tree.enclosing(node, cst.Try, cst.For, cst.While)
    return isinstance(outer, cst.Try) and bool(outer.handlers)
