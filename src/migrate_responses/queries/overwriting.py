"""Code that destroys what a file held, whatever it goes on to write."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_FUNCTIONS = (
    "os.remove", "os.unlink", "os.rename", "os.replace", "shutil.move", "shutil.rmtree",
)  # fmt: skip
_METHODS = ("unlink", "truncate", "write_text", "write_bytes", "to_csv", "to_excel", "commit")


def follows(context: Context, node: Node) -> bool:
    """Whether the function that holds the node goes on to empty, replace or delete stored data."""
    tree = context.tree
    function = tree.enclosing(node, cst.FunctionDef)
    calls = tree.within(function, cst.Call) if function else ()
    end = tree.spot(node).end
    return any(tree.spot(call).start >= end and _overwrites(call) for call in calls)


def _overwrites(call: cst.Call) -> bool:
    name = nodes.dotted(call.func) or ""
    last = call.func.attr.value if isinstance(call.func, cst.Attribute) else name
    if last == "open":
        return any(nodes.string(each.value) in ("w", "wt", "wb", "w+") for each in call.args)
    return name in _FUNCTIONS or last in _METHODS
