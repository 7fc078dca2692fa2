"""Code that destroys what a file held, whatever it goes on to write."""

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.model import Bound, Function
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_FUNCTIONS = (
    "os.remove", "os.unlink", "os.rename", "os.replace", "shutil.move", "shutil.rmtree",
    "os.system", "subprocess.run", "subprocess.call", "subprocess.check_call",
)  # fmt: skip
_METHODS = ("unlink", "truncate", "write_text", "write_bytes", "to_csv", "to_excel", "commit")


def follows(context: Context, node: Node) -> bool:
    """Whether stored data is emptied, replaced or deleted after the node, here or in a caller."""
    places = (node, *context.graph.callers(node))
    return any(_follows_in_its_scope(context, place) for place in places)


@remembered
def _follows_in_its_scope(context: Context, node: Node) -> bool:
    """By a call of the same function, or top level, that ends after the node."""
    tree = context.tree
    scope = tree.enclosing(node, cst.FunctionDef) or tree.enclosing(node, cst.Module) or node
    end = tree.spot(node).end
    later = (call for call in _calls_in(context, scope) if tree.spot(call).end > end)
    return any(_overwrites(call) or _has_it_done(context, call) for call in later)


@remembered
def _calls_in(context: Context, scope: Node) -> list[cst.Call]:
    return list(context.tree.within(scope, cst.Call))


@remembered
def _has_it_done(context: Context, call: cst.Call) -> bool:
    """Whether this is a statement that calls a function of the project's which does so."""
    graph, tree = context.graph, context.tree
    parent = tree.parent(call)
    statement = tree.parent(parent) if isinstance(parent, cst.Await) else parent
    if not isinstance(statement, cst.Expr) or not graph.knows(call.func):
        return False
    callees = graph.origins(call.func)
    callees += (
        v for each in callees[:] if isinstance(each, Bound) for v in graph.origins(each.callee)
    )
    bodies = (each.node for each in callees if isinstance(each, Function))
    return any(_overwrites(inner) for body in bodies for inner in _calls_in(context, body))


def _overwrites(call: cst.Call) -> bool:
    name = nodes.dotted(call.func) or ""
    last = call.func.attr.value if isinstance(call.func, cst.Attribute) else name
    if last == "open":
        return any(nodes.string(each.value) in ("w", "wt", "wb", "w+") for each in call.args)
    return name in _FUNCTIONS or last in _METHODS
