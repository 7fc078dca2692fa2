"""Where an error comes to light once it has left a function, a task or a lazy iterator."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Bound, Container, Function, Use
from migrate_responses.queries import catching, testcode
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_TAKE_AN_OUTCOME = ("result", "exception", "add_done_callback", "run")
_GIVE_TO_A_POOL = ("submit", "map", "imap", "apply_async", "run_in_executor", "to_thread")
_PLAIN_BASES = ("object", "abc.", "typing", "dataclasses.", "attr", "pydantic", "enum.")
_THREADS = frozenset({"threading.Thread", "threading.Timer", "multiprocessing.Process"})


def from_function(context: Context, function: Function) -> list[Node]:
    """The places at which an error that leaves the function is raised next."""
    graph, tree = context.graph, context.tree
    if function.yields:
        return [use.node for use in graph.uses(function.yields)]
    handed_on = [use for use in graph.uses(function) if use.kind in ("argument", "unmodelled")]
    places = [
        *(call.node for call in function.calls),
        *(u.node for u in handed_on if u.kind == "argument"),
    ]
    places += (call for use in handed_on for call in _calls_of_a_command(context, use))
    for call in function.calls:
        places += _calls_of_a_partial(context, call.node)
        if _runs_later(context, function, call.node):
            scope = tree.enclosing(call.node, cst.FunctionDef, cst.Module) or call.node
            places += (*_waits_in(context, scope), *_waits_for(context, call.node))
    return [place for place in places if not isinstance(place, cst.Decorator)]


def _calls_of_a_partial(context: Context, made: Node) -> list[Node]:
    """The graph files the call of a partial that takes no more arguments under its making."""
    graph = context.graph
    if not isinstance(made, cst.Call) or "functools.partial" not in catching.paths_of(
        context, made.func
    ):
        return []
    partials = (value for value in graph.origins(made) if isinstance(value, Bound))
    return [use.node for value in partials for use in graph.direct_uses(value)]


def _calls_of_a_command(context: Context, use: Use) -> list[Node]:
    """`args.run(...)`, for a function given to argparse as `set_defaults(run=...)`."""
    graph, call = context.graph, use.node
    if not isinstance(call, cst.Call) or not context.tree.text(call.func).endswith(".set_defaults"):
        return []
    names = [
        each.keyword.value for each in call.args if each.keyword and each.value is use.cell.node
    ]
    for name in names:
        graph.search(f".{name}(", rf"\.{name}\(")
    return [read.node for name in names for read in graph.named("attribute", name)]


def from_iterator(context: Context, node: Node) -> list[Node]:
    """Where a generator expression around the node, or a `map` that is the node, is read."""
    graph = context.graph
    is_map = isinstance(node, cst.Call) and nodes.dotted(node.func) == "map"
    lazy = node if is_map else context.tree.enclosing(node, cst.GeneratorExp)
    if lazy is None or not graph.knows(lazy):
        return []
    return [use.node for value in graph.origins(lazy) for use in graph.direct_uses(value)]


def is_out_of_sight(context: Context, function: Function) -> bool:
    """Whether the program goes on after an error here, or may handle it at an unseen place.

    An error ends only its own thread. Python calls special methods of its own accord, and a
    library those that override its own.
    """
    graph = context.graph
    name = function.node.name.value if isinstance(function.node, cst.FunctionDef) else ""
    uses = graph.uses(function)
    if function.owner and not function.calls and not testcode.holds(context, function.node):
        if name.startswith("__") and name.endswith("__") and name not in ("__init__", "__call__"):
            return True
        if not all(base.startswith(_PLAIN_BASES) for base in graph.lineage(function.owner).outside):
            return True
    return any(_starts_unattended(context, use.node) for use in uses)


def _starts_unattended(context: Context, call: Node) -> bool:
    """Whether this makes a thread, or gives a pool a job whose outcome nothing takes."""
    if not isinstance(call, cst.Call):
        return False
    if _is_given_to_a_pool(call):
        return isinstance(context.tree.parent(call), cst.Expr)
    return not _THREADS.isdisjoint(catching.paths_of(context, call.func))


def _runs_later(context: Context, function: Function, call: Node) -> bool:
    """Whether the call only starts a task, or hands the function to a pool."""
    if not isinstance(call, cst.Call):
        return False
    if getattr(function.node, "asynchronous", None):
        return not isinstance(context.tree.parent(call), cst.Await)
    return _is_given_to_a_pool(call) and not isinstance(context.tree.parent(call), cst.Await)


def _is_given_to_a_pool(call: cst.Call) -> bool:
    return isinstance(call.func, cst.Attribute) and call.func.attr.value in _GIVE_TO_A_POOL


def _waits_in(context: Context, scope: Node) -> Iterator[Node]:
    """Where this code may take the outcome of a task."""
    for node in context.tree.within(scope, cst.Await, cst.Attribute, cst.For, cst.CompFor):
        if isinstance(node, cst.Await):
            yield node.expression
        elif not isinstance(node, cst.Attribute) or node.attr.value in _TAKE_AN_OUTCOME:
            yield node


def _waits_for(context: Context, call: Node) -> Iterator[Node]:
    """Where the coroutine or future of this call is waited for, also in other functions."""
    graph, tree = context.graph, context.tree
    parent = tree.parent(call)
    taker = tree.parent(parent) if isinstance(parent, cst.Arg | cst.Element) else parent
    scopes: set[Node | None] = set()
    carriers = [call, taker]
    if isinstance(taker, cst.Call) and graph.knows(taker.func):
        scopes.update(v.node for v in graph.origins(taker.func) if isinstance(v, Function))
        if isinstance(taker.func, cst.Attribute) and taker.func.attr.value == "append":
            carriers.append(taker.func.value)
    values = (v for each in carriers if each and graph.knows(each) for v in graph.origins(each))
    for value in (each for each in values if isinstance(each, Container)):
        if value.shape == "future":
            yield from (c.node for c in graph.cells(value) if c.node and c.role == "read")
        elif not isinstance(value.node, cst.Call) and value not in graph.origins(call):
            reads = (use.node for use in graph.direct_uses(value))
            scopes.update(tree.enclosing(read, cst.FunctionDef) for read in reads)
    for scope in sorted(filter(None, scopes), key=tree.place):
        yield from _waits_in(context, scope)
