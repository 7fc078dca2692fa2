"""Tell a value that only goes into a log message."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Outside, Use
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_LIBRARIES = ("logging.", "loguru.", "structlog.")
_LEVELS = ("trace", "debug", "info", "warn", "warning", "error", "exception", "critical", "log")
_IN_A_MESSAGE = (
    cst.Arg, cst.BaseString, cst.FormattedStringExpression, cst.BinaryOperation, cst.Tuple,
    cst.Element,
)  # fmt: skip
_MAKE_TEXT = ("str", "repr", "json.dumps", "pprint.pformat", "pformat")


def only_logs(context: Context, use: Use) -> bool:
    """Whether the use shows the value, or a dump of it, in the message of a logger's call."""
    if use.nested and use.kind != "format":
        return False
    if use.kind == "attribute":
        return bool(use.calls) and all(is_in_a_message(context, c.node) for c in use.calls)
    shown = use.cell.node if use.kind in ("argument", "format") else None
    return shown is not None and is_in_a_message(context, shown)


def is_in_a_message(context: Context, node: Node) -> bool:
    """Whether the expression, or the name of the class that it is, is shown by a logger."""
    parent = context.tree.parent(node)
    if isinstance(parent, cst.Attribute) and parent.attr.value in ("__name__", "__qualname__"):
        node = parent
    for outer in context.tree.ancestors(node):
        if isinstance(outer, cst.Call) and isinstance(node, cst.Arg):
            method = outer.func.attr.value if isinstance(outer.func, cst.Attribute) else None
            if method in _LEVELS:
                return node.keyword is None and _is_a_logger(context, outer.func)
            if method != "format" and nodes.dotted(outer.func) not in _MAKE_TEXT:
                return False
        elif not isinstance(outer, _IN_A_MESSAGE):
            return False
        node = outer
    return False


def _is_a_logger(context: Context, method: Node) -> bool:
    values = context.present(method)
    return bool(values) and all(
        isinstance(value, Outside) and (value.root or "").startswith(_LIBRARIES) for value in values
    )
