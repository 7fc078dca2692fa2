"""Output items that join a history of dicts, and are then treated as dicts. They are objects."""

import libcst as cst

from migrate_responses.checks import guards
from migrate_responses.checks.calls import ResponsesCall
from migrate_responses.checks.reads import Read, is_only
from migrate_responses.checks.sent import Problems, fault, is_list, is_untested
from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Use, Value
from migrate_responses.flow.queries import conditions, paths
from migrate_responses.queries import unseen
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node, Tree

_CODE = "item-as-dict"
_REMOVERS = ("clear", "pop", "remove")
_WRITE_JSON = {"json.dump", "json.dumps"}


def check(call: ResponsesCall, reads: list[Read]) -> Problems:
    context = call.context
    if call.is_wrapped or any(read.gives == "json" for read in reads):
        return
    giving = (read for read in reads if read.gives == "item" and is_only(call, read.cell, "output"))
    for item in (value for read in giving for value in context.graph.results(read.use)):
        if _may_be_taken_out(context, item):
            continue
        for use in context.graph.uses(item):
            if not (message := _mistake(context, item, use)):
                continue
            if _is_sure(call, item, use) and is_untested(context, item, use.cell):
                yield fault(_CODE, use.node, message)


def _may_be_taken_out(context: Context, item: Value) -> bool:
    """Whether a list that holds the item is emptied or has elements replaced."""
    lists = (cell.owner for cell in context.graph.cells(item) if cell.owner and is_list(cell.owner))
    uses = (use for each in lists for use in context.graph.uses(each))
    return any(use.kind in ("delete", "set-item") or use.key in _REMOVERS for use in uses)


def _mistake(context: Context, item: Value, use: Use) -> str | None:
    if use.kind == "argument" and unseen.callee_roots(context, use) <= _WRITE_JSON:
        given = use.node.args if isinstance(use.node, cst.Call) else ()
        names = {nodes.dotted(each.keyword) or each.star for each in given}
        if not names & {"default", "cls", "**"}:
            return "this holds the SDK's output items, which `json` cannot write"
    if (use.kind, type(use.key)) == ("item", str) or (use.kind, use.key) == ("attribute", "get"):
        picks = (cell.node for cell in paths.route(item, use.cell))
        if not any(isinstance(node, cst.Subscript) for node in picks):
            return "this can be one of the SDK's output items, which has no keys"
    return None


def _is_sure(call: ResponsesCall, item: Value, use: Use) -> bool:
    """Whether it is unconditional, and follows the item's joining in one function or one loop."""
    tree = call.context.tree
    if not item.node or guards.expects_error(tree, use.node) or guards.is_attempt(tree, use.node):
        return False
    tests = (test for test, _ in conditions.on_the_way(call.context.graph, use.node))
    if not use.nested and (any(tests) or tree.enclosing(use.node, cst.BooleanOperation)):
        return False
    if _scope(tree, use.node) is not _scope(tree, item.node):
        return False
    loops = (each for each in tree.ancestors(use.node) if isinstance(each, cst.For | cst.While))
    is_later = tree.spot(use.node).end > tree.spot(item.node).start
    return is_later or any(tree.holds(loop, item.node) for loop in loops)


def _scope(tree: Tree, node: Node) -> Node:
    return tree.enclosing(node, cst.FunctionDef, cst.Module) or node
