"""`response_ms` came from a header, which only the raw response still has."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Steps
from migrate_responses.flow.model import Outside, Use
from migrate_responses.rewrite.edits import CannotRewrite, Replace, Wrap, text
from migrate_responses.rules.legacy import clients
from migrate_responses.rules.legacy.objects import Objects
from migrate_responses.rules.legacy.scope import OldCall
from migrate_responses.syntax import nodes

FIELD = "response_ms"


def from_the_headers(context: Context, found: Objects, value: Outside, use: Use) -> Steps:
    """For `name = create(...)`, and a read of `name.response_ms` in the same function."""
    tree, request = context.tree, found.requests.get(value)
    call = request.site if request else None
    name = nodes.assigned_name(tree, value.node) if value.node else None
    statement = tree.parent(value.node) if value.node else None
    if not (
        isinstance(call, OldCall)
        and isinstance(call.node, cst.Attribute)
        and tree.parent(call.node) is value.node
        and not clients.is_needed(call)
        and name
        and isinstance(statement, cst.Assign)
        and nodes.dotted(use.node) == f"{name.value}.{FIELD}"
        and context.graph.origins(use.cell) == [value]
        and tree.enclosing(name, cst.FunctionDef) is tree.enclosing(use.node, cst.FunctionDef)
        and not nodes.is_variable_in(tree.source(name).blanked, f"raw_{name.value}")
    ):
        raise CannotRewrite(use.node, f"`{FIELD}` has a rewrite only beside a plain call")
    raw = f"raw_{name.value}"
    yield text(name, raw)
    yield Wrap(call.node.value, (), (".with_raw_response",))
    yield Wrap(statement, (), (f"\n{name.value} = {raw}.parse()",))
    yield Replace(use.node, (f'round(float({raw}.headers["openai-processing-ms"]))',))
