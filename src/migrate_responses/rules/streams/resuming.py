"""A stream that one loop leaves early can be read on by another, with a generator of its own."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Use, Value
from migrate_responses.flow.queries import conditions
from migrate_responses.syntax.tree import Node


def second_reader(context: Context, use: Use) -> Node | None:
    """The code that may read the rest of the stream after this loop has stopped."""
    if not _may_stop_early(context, use.node):
        return None
    for stream in context.present(use.cell):
        others = (each for each in context.graph.uses(stream) if each is not use)
        for other in others:
            if other.kind in ("iterate", "argument") and _may_follow(context, use.node, other.node):
                return other.node
        if _runs_again(context, use.node, stream):
            return use.node
    return None


def _may_stop_early(context: Context, loop: Node) -> bool:
    tree = context.tree
    if not isinstance(loop, cst.For):
        whole = tree.parent(loop)
        call = tree.enclosing(loop, cst.Call)
        is_joined = call is not None and isinstance(call.func, cst.Attribute)
        return isinstance(whole, cst.GeneratorExp) and not is_joined
    breaks = (each for each in tree.within(loop.body, cst.Break))
    is_broken = any(tree.enclosing(each, cst.For, cst.While) is loop for each in breaks)
    return is_broken or any(tree.within(loop.body, cst.Return))


def _may_follow(context: Context, loop: Node, other: Node) -> bool:
    graph, tree = context.graph, context.tree
    taken = set(conditions.on_the_way(graph, loop))
    if any((test, not holds) in taken for test, holds in conditions.on_the_way(graph, other)):
        return False
    own, others = (tree.enclosing(each, cst.FunctionDef, cst.Module) for each in (loop, other))
    return own is not others or tree.spot(other).start > tree.spot(loop).start


def _runs_again(context: Context, loop: Node, stream: Value) -> bool:
    """Whether a loop around this one, or a second call of its function, brings the same stream."""
    graph, tree = context.graph, context.tree
    bindings = [cell.node for cell in graph.cells(stream) if cell.role == "bind" and cell.node]
    function = graph.function(tree.enclosing(loop, cst.FunctionDef))
    calls = [
        call.node
        for call in (function.calls if function else ())
        if any(stream in graph.origins(argument.cell) for argument in call.arguments)
    ]
    for place in (loop, *calls):
        outer = tree.enclosing(place, cst.For, cst.While, cst.FunctionDef)
        is_repeated = isinstance(outer, cst.For | cst.While)
        if outer and is_repeated and bindings and not any(tree.holds(outer, b) for b in bindings):
            return True
    return any(_may_follow(context, one, other) for one in calls for other in calls if one != other)
