"""A stream that one loop leaves early can be read on by another, with a generator of its own."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import Use, Value
from migrate_responses.flow.queries import conditions, paths
from migrate_responses.rules.streams import generators
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_WITH_MEMORY = ("tool_calls", generators.USAGE_STEP, *generators.SHARED_FIELDS)


def check(context: Context, use: Use, features: set[str]) -> Steps:
    """A generator with these features may hold back a step, or need the events before it."""
    counts_calls = features >= {generators.EVERY_STEP, generators.MAY_CALL}
    if not counts_calls and features.isdisjoint(_WITH_MEMORY):
        return
    for stream in context.present(use.cell):
        if other := _other_reader(context, use, stream):
            message = "one loop may read on where another has left the same stream"
            fix = "Read the stream in one loop, then run again."
            yield Problem("cannot-rewrite", use.node, message, fix=fix, trail=(other,))
            return


def _other_reader(context: Context, use: Use, stream: Value) -> Node | None:
    loop = use.node
    readers = (each for each in context.graph.uses(stream) if each.kind in ("iterate", "argument"))
    for other in readers:
        if other is use or any(_is_only_reader(context, each.cell.node) for each in (use, other)):
            continue
        for first, second in ((loop, other.node), (other.node, loop)):
            if _may_stop_early(context, first) and _may_follow(context, first, second):
                return other.node
    if _may_stop_early(context, loop) and _runs_again(context, loop, stream):
        return loop
    return _second_call(context, use)


def _second_call(context: Context, use: Use) -> Node | None:
    """Another call of the loop's function, if that finds the stream in a variable outside it."""
    graph, tree, read = context.graph, context.tree, use.cell.node
    function = graph.function(tree.enclosing(use.node, cst.FunctionDef))
    if function is None or len(function.calls) < 2 or read is None or not nodes.dotted(read):
        return None
    if isinstance(read, cst.Name):
        is_outside = all(cell.role == "heap" for cell in paths.bindings(graph, read))
    else:
        targets = (each.target for each in tree.within(function.node, cst.AssignTarget))
        is_outside = nodes.dotted(read) not in map(nodes.dotted, targets)
    may_pause = _may_stop_early(context, use.node) or any(tree.within(use.node, cst.Yield))
    return function.calls[1].node if is_outside and may_pause else None


def _is_only_reader(context: Context, read: Node | None) -> bool:
    """Whether this takes the result of a call directly, or from a name that has no other use."""
    graph, tree = context.graph, context.tree
    if not isinstance(read, cst.Name):
        return isinstance(read, cst.Call | cst.Await)
    for cell in paths.bindings(graph, read):
        value = nodes.assigned_value(tree, cell.node) if cell.node and cell.role == "bind" else None
        if cell.node is None or not isinstance(value, cst.Call | cst.Await):
            return False
        others = (each for each in paths.reads(graph, cell.node) if each is not read)
        if not all(isinstance(tree.parent(each), cst.Attribute) for each in others):
            return False
    return True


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
    callers = function.calls if function else []
    passed = {
        call.node: argument.cell.node
        for call in callers
        for argument in call.arguments
        if stream in graph.origins(argument.cell)
    }
    for place in (loop, *passed):
        outer = tree.enclosing(place, cst.For, cst.While, cst.FunctionDef)
        is_repeated = isinstance(outer, cst.For | cst.While)
        if outer and is_repeated and bindings and not any(tree.holds(outer, b) for b in bindings):
            return True
    calls = [call for call, given in passed.items() if not _is_only_reader(context, given)]
    return any(_may_follow(context, one, other) for one in calls for other in calls if one != other)
