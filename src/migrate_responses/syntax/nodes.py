"""Small questions about LibCST nodes."""

import ast
import builtins
import re
import warnings
from typing import Any

import libcst as cst

from migrate_responses.syntax.tree import Node, Tree

_NAMED = {"None": None, "True": True, "False": False}
_NUMBERS = (cst.Integer, cst.Float)


def is_literal(node: Node) -> bool:
    """Whether the node is a number, a plain string, None, True or False."""
    found: Any = node
    kind = type(found)  # much faster than `isinstance`, and this is asked of every expression
    if kind is cst.Name:
        return found.value in _NAMED
    if kind is cst.ConcatenatedString:
        return all(type(piece) is cst.SimpleString for piece in joined_strings(node))
    if kind is cst.UnaryOperation:
        return type(found.operator) is cst.Minus and type(found.expression) in _NUMBERS
    return kind is cst.SimpleString or kind in _NUMBERS


def literal(node: Node) -> object:
    """The value of a node for which `is_literal` holds."""
    if isinstance(node, cst.Name):
        return _NAMED[node.value]
    if isinstance(node, cst.ConcatenatedString):
        return "".join(str(literal(piece)) for piece in joined_strings(node))
    if isinstance(node, cst.UnaryOperation):
        return -float(str(literal(node.expression)))
    assert isinstance(node, cst.SimpleString | cst.Integer | cst.Float)
    if isinstance(node, cst.SimpleString) and "\\" not in node.value and not node.prefix:
        return node.raw_value
    with warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(node.value)


def string(node: Node | None) -> str | None:
    """The node's value if it is a plain string."""
    value = literal(node) if node is not None and is_literal(node) else None
    return value if isinstance(value, str) else None


def is_none(node: Node) -> bool:
    return isinstance(node, cst.Name) and node.value == "None"


def joined_strings(node: Node) -> list[Node]:
    pieces: list[Node] = []
    while isinstance(node, cst.ConcatenatedString):
        pieces.append(node.left)
        node = node.right
    return [*pieces, node]


def dotted(node: Node | None) -> str | None:
    """`a.b.c` for a chain of attributes on a name."""
    if type(node) is cst.Attribute:
        base = dotted(node.value)
        return base and f"{base}.{node.attr.value}"
    return node.value if type(node) is cst.Name else None


def is_variable_in(code: str, name: str) -> bool:
    """Whether the name may stand as a variable in this code; as an attribute or key it does not."""
    return re.search(rf"""{name}(?<![\w."']{name})(?!\w)""", code) is not None


def index_of(node: cst.Subscript) -> cst.BaseExpression | None:
    """The one index of a subscript that is no slice."""
    only = node.slice[0].slice
    return only.value if len(node.slice) == 1 and isinstance(only, cst.Index) else None


def is_tested(tree: Tree, node: Node) -> bool:
    """Whether only the truth of this expression matters."""
    parent = tree.parent(node)
    if isinstance(parent, cst.BooleanOperation):
        return is_tested(tree, parent)
    if isinstance(parent, cst.UnaryOperation):
        return isinstance(parent.operator, cst.Not)
    testers = cst.If | cst.While | cst.IfExp | cst.Assert | cst.CompIf
    return isinstance(parent, testers) and parent.test is node


def comparison(tree: Tree, node: Node) -> tuple[cst.Comparison, cst.BaseCompOp, Node] | None:
    """The two-sided comparison that the node is a side of, its operator and the other side."""
    parent = tree.parent(node)
    whole = tree.parent(parent) if isinstance(parent, cst.ComparisonTarget) else parent
    if not isinstance(whole, cst.Comparison) or len(whole.comparisons) != 1:
        return None
    right = whole.comparisons[0]
    return whole, right.operator, right.comparator if whole.left is node else whole.left


def presence_test(tree: Tree, node: Node) -> tuple[Node, bool] | None:
    """The test of this value for truth or against None, and its result for a value."""
    if is_tested(tree, node):
        return node, True
    compared = comparison(tree, node)
    if compared and is_none(compared[2]):
        return compared[0], isinstance(compared[1], cst.IsNot | cst.NotEqual)
    return None


def type_test(test: Node) -> tuple[str, frozenset[str]] | None:
    """The name and the types in `isinstance(name, types)`, if those are all built in."""
    if not isinstance(test, cst.Call) or dotted(test.func) != "isinstance" or len(test.args) != 2:
        return None
    subject, kinds = (argument.value for argument in test.args)
    listed = (
        [element.value for element in kinds.elements] if isinstance(kinds, cst.Tuple) else [kinds]
    )
    names = frozenset(dotted(kind) or "" for kind in listed)
    is_built_in = all(hasattr(builtins, name) and name != "object" for name in names)
    return (subject.value, names) if isinstance(subject, cst.Name) and is_built_in else None


def assigned_name(tree: Tree, value: Node) -> cst.Name | None:
    """The name in `name = value` or `name: T = value`."""
    parent = tree.parent(value)
    target = None
    if isinstance(parent, cst.Assign) and len(parent.targets) == 1:
        target = parent.targets[0].target
    elif isinstance(parent, cst.AnnAssign) and parent.value is value:
        target = parent.target
    return target if isinstance(target, cst.Name) else None


def assigned_value(tree: Tree, name: Node) -> Node | None:
    """The value in `name = value` or `name: T = value`."""
    value = getattr(tree.enclosing(name, cst.BaseSmallStatement), "value", None)
    return value if value and assigned_name(tree, value) is name else None


def invocation(tree: Tree, callee: Node) -> cst.Call | None:
    """The call, if the expression is called where it stands."""
    parent = tree.parent(callee)
    return parent if isinstance(parent, cst.Call) and parent.func is callee else None


def method_call(tree: Tree, argument: Node) -> tuple[cst.Call, cst.Attribute] | None:
    """The call and its `receiver.method`, for an argument of a method."""
    call = tree.parent(argument)
    if isinstance(call, cst.Call) and isinstance(call.func, cst.Attribute):
        return call, call.func
    return None


def ends_in_a_jump(block: cst.BaseSuite) -> bool:
    last = block.body[-1]
    last = last.body[-1] if isinstance(last, cst.SimpleStatementLine) else last
    return isinstance(last, cst.Return | cst.Raise | cst.Continue | cst.Break)


def statement_of(tree: Tree, node: Node) -> Node:
    """The line of simple statements, or the compound statement, that holds the node."""
    if isinstance(node, cst.BaseStatement):
        return node
    return next((n for n in tree.ancestors(node) if isinstance(n, cst.BaseStatement)), node)
