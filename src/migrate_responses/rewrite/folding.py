"""Simplify the code around tests whose result has become certain."""

from collections.abc import Iterable, Iterator

import libcst as cst

from migrate_responses.rewrite.edits import Edit, Known, Replace, Unwrap, remove, text
from migrate_responses.syntax.tree import Node, Tree


def fold(tree: Tree, edits: Iterable[Edit]) -> Iterator[Edit]:
    """The edits, with each `Known` turned into plain ones."""
    tests: dict[Node, dict[Node, Known]] = {}
    for edit in edits:
        if isinstance(edit, Known):
            tests.setdefault(_whole_test(tree, edit.node), {})[edit.node] = edit
        else:
            yield edit
    for test, known in tests.items():
        result, simpler = _simplify(tree, test, known)
        standing = sorted(
            (k for k in known.values() if k.otherwise), key=lambda k: tree.spot(k.node).start
        )
        if result is not None and standing:
            first = known.pop(standing[0].node)
            yield Replace(first.node, first.otherwise or ())
            result, simpler = _simplify(tree, test, known)
        yield from simpler if result is None else _decide(tree, test, result)


def _whole_test(tree: Tree, node: Node) -> Node:
    parent = tree.parent(node)
    joined = isinstance(parent, cst.BooleanOperation | cst.UnaryOperation)
    return _whole_test(tree, parent) if parent and joined else node


def _simplify(tree: Tree, node: Node, known: dict[Node, Known]) -> tuple[bool | None, list[Edit]]:
    """The test's result if that is certain, else the edits that shorten it."""
    if node in known:
        return known[node].holds, []
    if isinstance(node, cst.UnaryOperation):
        result, edits = _simplify(tree, node.expression, known)
        return None if result is None else not result, edits
    if not isinstance(node, cst.BooleanOperation):
        return None, []
    neutral = isinstance(node.operator, cst.And)
    left, left_edits = _simplify(tree, node.left, known)
    right, right_edits = _simplify(tree, node.right, known)
    if left is not None and left != neutral:
        return left, []
    if left is not None:
        return right, [*right_edits, Replace(node, (node.right,))]
    if right == neutral:
        return None, [*left_edits, Replace(node, (node.left,))]
    if right is None:
        return None, left_edits + right_edits
    if any(tree.within(node.left, cst.Call, cst.NamedExpr)):
        return None, [*left_edits, text(node.right, str(right))]
    return right, []


def _decide(tree: Tree, test: Node, result: bool) -> Iterator[Edit]:
    parent = tree.parent(test)
    if isinstance(parent, cst.IfExp) and parent.test is test:
        yield Replace(parent, (parent.body if result else parent.orelse,))
    elif isinstance(parent, cst.CompIf) and result:
        yield remove(parent)
    elif isinstance(parent, cst.If) and _can_choose(tree, parent, result):
        if result:
            yield Unwrap(parent, parent.body)
        elif isinstance(parent.orelse, cst.Else):
            yield Unwrap(parent, parent.orelse.body)
        elif parent.orelse is None:
            yield remove(parent)
        else:
            branch = parent.orelse
            rest = ("\n", branch.orelse) if branch.orelse else ()
            inline = " " if isinstance(branch.body, cst.SimpleStatementSuite) else "\n\t"
            yield Replace(parent, ("if ", branch.test, f":{inline}", branch.body, *rest))
    else:
        yield text(test, str(result))


def _can_choose(tree: Tree, statement: cst.If, result: bool) -> bool:
    """Whether the dead branch can go: it is no `elif`, and nothing in it shapes the function."""
    dead = statement.orelse if result else statement.body
    matters = dead is not None and any(tree.within(dead, cst.Yield, cst.Assert, cst.Global))
    return not matters and not isinstance(tree.parent(statement), cst.If)
