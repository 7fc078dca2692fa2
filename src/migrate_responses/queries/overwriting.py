"""Code that destroys what a file held, whatever it goes on to write."""

import libcst as cst

from migrate_responses.engine.context import Context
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
    later = (
        call for each in (node, *context.graph.callers(node)) for call in _later(context, each)
    )
    return any(_overwrites(call) or _has_it_done(context, call) for call in later)


def _later(context: Context, node: Node) -> list[cst.Call]:
    """The calls of the same function, or top level, that end after the node."""
    tree = context.tree
    scope = tree.enclosing(node, cst.FunctionDef) or tree.enclosing(node, cst.Module) or node
    end = tree.spot(node).end
    return [call for call in tree.within(scope, cst.Call) if tree.spot(call).end > end]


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
    return any(_overwrites(inner) for body in bodies for inner in tree.within(body, cst.Call))


def _overwrites(call: cst.Call) -> bool:
    name = nodes.dotted(call.func) or ""
    last = call.func.attr.value if isinstance(call.func, cst.Attribute) else name
    if last == "open":
        return any(nodes.string(each.value) in ("w", "wt", "wb", "w+") for each in call.args)
    return name in _FUNCTIONS or last in _METHODS
