"""What is evaluated before and between the items of a call or a display."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.queries import effects
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_EVALUATE_AT_ONCE = (
    cst.Arg, cst.Element, cst.DictElement, cst.Attribute, cst.Subscript, cst.Await, cst.Call,
)  # fmt: skip


def evaluated(item: Node) -> Node:
    """The item's value; or the item, if it also reads the contents of that."""
    is_spread = isinstance(item, cst.StarredElement | cst.StarredDictElement)
    if is_spread or (isinstance(item, cst.Arg) and item.star):
        return item
    return getattr(item, "value", item)


def items_between(context: Context, one: Node, other: Node) -> list[Node]:
    """What is evaluated between two items of a call or a display."""
    items = _items(context.tree.parent(one))
    low, high = sorted((items.index(one), items.index(other)))
    return [evaluated(item) for item in items[low + 1 : high]]


def can_go_first(context: Context, option: Option, statement: Node) -> bool:
    """Whether the value is always computed, and may be so before the rest of its statement."""
    tree, earlier, inner = context.tree, list[Node](), option.node
    line = tree.parent(statement)
    if not isinstance(line, cst.SimpleStatementLine) or len(line.body) > 1:
        return False
    for outer in tree.ancestors(option.node):
        if outer is statement:
            break
        if isinstance(outer, cst.Call | cst.Dict | cst.List) and inner is not _callee(outer):
            items = _items(outer)
            earlier += map(evaluated, items[: items.index(inner)])
            if (callee := _callee(outer)) and not nodes.dotted(callee):
                earlier.append(callee)
        elif not isinstance(outer, _EVALUATE_AT_ONCE):
            return False
        inner = outer
    is_simple = isinstance(statement, cst.Assign | cst.AnnAssign | cst.Return | cst.Expr)
    return is_simple and effects.can_pass(context, option.value, earlier)


def _items(holder: Node | None) -> list[Node]:
    return list(getattr(holder, "args", None) or getattr(holder, "elements", ()))


def _callee(node: Node) -> Node | None:
    return node.func if isinstance(node, cst.Call) else None
