"""Statements that do nothing but read plain fields of a result.

No other rule edits such a statement, so a copy of it is valid as it stands.
"""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

# The fields that hold no further part of a result.
_LEAVES = (
    "content", "refusal", "parsed", "finish_reason", "id", "model",
    "prompt_tokens", "completion_tokens", "total_tokens",
)  # fmt: skip


def root_of(part: Node) -> Node:
    while isinstance(part, cst.Attribute | cst.Subscript):
        part = part.value
    return part


def reads(context: Context, statement: Node, name: str) -> Iterator[cst.Name]:
    graph = context.graph
    named = (node for node in context.tree.within(statement, cst.Name) if node.value == name)
    return (node for node in named if graph.knows(node) and graph.cell(node).role == "read")


def only_reads(context: Context, statement: Node, name: str) -> bool:
    value = getattr(statement, "value", None)
    if isinstance(statement, cst.Assign | cst.AugAssign):
        targets = getattr(statement, "targets", [statement])
        if not all(nodes.dotted(each.target) for each in targets):
            return False
    elif isinstance(statement, cst.Expr):
        if context.graph.cell(statement.value).uses:  # a notebook displays it
            return False
    elif not isinstance(statement, cst.Return):
        return False
    if isinstance(value, cst.Tuple):
        return all(_is_text(each.value, name) for each in value.elements)
    if isinstance(value, cst.Call) and not _is_text(value, name) and nodes.dotted(value.func):
        is_of_result = any(reads(context, value.func, name))
        return not is_of_result and all(_is_argument(each, name) for each in value.args)
    return value is not None and _is_text(value, name)


def _is_argument(argument: cst.Arg, name: str) -> bool:
    return not argument.keyword and not argument.star and _is_text(argument.value, name)


def _is_text(node: Node, name: str) -> bool:
    """Whether this is a field of the result, a string, or made of those alone."""
    if isinstance(node, cst.Call):
        owner = node.func.value if isinstance(node.func, cst.Attribute) else None
        is_method = owner is not None and _is_text(owner, name)
        return is_method and all(nodes.is_literal(each.value) for each in node.args)
    if isinstance(node, cst.BooleanOperation | cst.BinaryOperation):
        return _is_text(node.left, name) and _is_text(node.right, name)
    if isinstance(node, cst.FormattedString):
        parts = (part for part in node.parts if isinstance(part, cst.FormattedStringExpression))
        return all(_is_text(part.expression, name) for part in parts)
    if isinstance(node, cst.Attribute) and node.attr.value in _LEAVES:
        return nodes.dotted(root_of(node)) == name
    return nodes.string(node) is not None
