"""Uses of a whole object that a change of its shape does not harm, and one that it does."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.model import ESCAPES, Outside, Use
from migrate_responses.queries import doubles, logged, none_errors
from migrate_responses.queries.kinds import Kind
from migrate_responses.rules.results import fields
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_LOGGABLE = ("result", "choices", "choice", "message", "calls", "call", "function", "usage")


def is_logged(context: Context, use: Use, kind: Kind) -> bool:
    is_whole = use.kind in ESCAPES or (use.kind == "attribute" and use.key in fields.WHOLE)
    return kind in _LOGGABLE and is_whole and logged.only_logs(context, use)


def logged_note(use: Use, what: str) -> Problem:
    message = f"{what} is logged, and the log will show it in the shape of a response"
    return Problem("logged-result", use.node, message, severity="note")


def is_compared_by_value(context: Context, use: Use) -> bool:
    """Two messages with one text were equal. Two responses differ in their ids."""
    compared = nodes.comparison(context.tree, use.node)
    if compared is None or isinstance(compared[1], cst.Is | cst.IsNot):
        return False
    others = context.elements(compared[2]) if context.graph.knows(compared[2]) else []
    return any(
        isinstance(v, Outside) and not v.path and not doubles.is_double(context, v)
        for v, _ in others
    )


def is_compared_with_a_double(context: Context, use: Use, kind: Kind) -> bool:
    """A test's message was a part of its reply. Now the program has the whole reply instead."""
    if kind not in ("choice", "message"):
        return False
    others: list[Node | None] = []
    if use.kind == "compare" and (compared := nodes.comparison(context.tree, use.node)):
        others = [compared[2]]
    elif use.call and (none_errors.method_of(use) or "").startswith("assert"):
        others = [each.cell.node for each in use.call.arguments]
    known = (each for each in others if each and context.graph.knows(each))
    return any(doubles.is_double(context, v) for each in known for v in context.present(each))


def is_discarded_dump(context: Context, use: Use, kind: Kind) -> bool:
    """Whether this is a statement that dumps a result or its usage to nowhere."""
    tree, graph = context.tree, context.graph
    call = tree.parent(use.node)
    if not isinstance(call, cst.Call) or not isinstance(tree.parent(call), cst.Expr):
        return False
    is_model = kind in ("result", "usage") and call.func is use.node
    return is_model and not graph.cell(call).uses and not graph.cell(call).targets
