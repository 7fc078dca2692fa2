"""Tell the code that runs only for a reply without tool calls."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Outside, Use
from migrate_responses.flow.queries import conditions, paths
from migrate_responses.rules.results import aliases
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node


def rules_out(context: Context, read: Use, field: str) -> bool:
    """Whether the message is read only once a test has found this field of it empty."""
    scope = context.tree.enclosing(read.node, cst.FunctionDef, cst.Lambda)
    passed = conditions.on_the_way(context.graph, read.node)
    tests = (each for each in passed if not scope or context.tree.holds(scope, each[0]))
    empty = (subject for test, holds in tests for subject in _found_empty(context, test, holds))
    return any(_is_field_of(context, subject, field, read) for subject in empty)


def _found_empty(context: Context, test: Node, holds: bool) -> Iterator[Node]:
    """The expressions that are falsy if the test has this result."""
    if isinstance(test, cst.Comparison):
        if nodes.presence_test(context.tree, test.left) == (test, not holds):
            yield test.left
    elif not holds:
        yield test.value if isinstance(test, cst.NamedExpr) else test


def _is_field_of(context: Context, node: Node, field: str, read: Use) -> bool:
    values = context.graph.origins(node) if context.graph.knows(node) else []
    use = values[0].use if len(values) == 1 and isinstance(values[0], Outside) else None
    if use is None or use.key != field or use.cell.node is None or read.cell.node is None:
        return False
    tested, wanted = (aliases.root_of(context, each) for each in (use.cell.node, read.cell.node))
    return isinstance(tested, cst.Name) and paths.is_same(context.graph, tested, wanted)
