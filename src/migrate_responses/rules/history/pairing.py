"""Chat took a legacy function's call without its result, and a result without its call.

Responses refuses both. An adapter supplies the missing half; a rewrite in place needs the pair.
"""

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import Container, Entry, Value
from migrate_responses.queries import kinds
from migrate_responses.rules.history.messages import roles_of
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node, Tree


def legacy_pairs(context: Context, history: Container) -> Steps:
    entries = context.graph.entries(history)
    calls = [entry.node for entry in entries if _holds_a_call(context, entry)]
    results = [
        entry.node
        for entry in entries
        if any(_is_result(context, value) for value in context.present(entry.value))
    ]
    for result in results:
        if not any(_comes_right_before(context.tree, call, result, entries) for call in calls):
            message = "a function's result may be sent without its call, which Responses refuses"
            yield Problem("cannot-rewrite", result, message, by_absence=True)
    if calls and not results:
        message = "a function's call may be sent without a result, which Responses refuses"
        yield Problem("cannot-rewrite", calls[0], message, by_absence=True)


def _is_result(context: Context, value: Value) -> bool:
    if not (isinstance(value, Container) and value.keyed):
        return False
    return roles_of(context, options.of_dict(context, value)) == {"function"}


def _holds_a_call(context: Context, entry: Entry) -> bool:
    for value in context.present(entry.value):
        if isinstance(value, Container) and value.keyed:
            calls = options.of_dict(context, value)["function_call"]
            if any(context.present(each.cell) for each in calls):
                return True
    replies = (kinds.sources(context, entry.value, kind) for kind in ("message", "dump"))
    return any(each.sites and each.offer("functions") for each in replies)


def _comes_right_before(tree: Tree, call: Node, result: Node, entries: list[Entry]) -> bool:
    """Whether the call has been added anew whenever the result is, and nothing after it."""
    block = tree.enclosing(call, cst.BaseSuite, cst.Module)
    start, end = tree.spot(call).end, tree.spot(result).start
    if block is None or not tree.holds(block, result) or start > end:
        return False
    repeating = tree.enclosing(result, cst.For, cst.While, cst.BaseComp, cst.FunctionDef)
    if repeating and not tree.holds(repeating, call):
        return False
    others = (entry.node for entry in entries if tree.holds(block, entry.node))
    between = (other for other in others if start <= tree.spot(other).start < end)
    return all(_is_on_another_path(tree, other, result) for other in between)


def _is_on_another_path(tree: Tree, earlier: Node, later: Node) -> bool:
    for outer in tree.ancestors(earlier):
        if tree.holds(outer, later):
            return isinstance(outer, cst.If | cst.Match | cst.Try)
        if isinstance(outer, cst.BaseSuite) and nodes.ends_in_a_jump(outer):
            return True
    return False
