"""Tell the code that runs only for a reply without tool calls."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.flow import paths
from migrate_responses.flow.model import Outside, Use
from migrate_responses.rules.context import Context
from migrate_responses.rules.results import aliases
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_EXITS = cst.Return | cst.Raise | cst.Continue | cst.Break


def rules_out(context: Context, read: Use, field: str) -> bool:
    """Whether the message is read only once a test has found this field of it empty."""
    tests = _outcomes(context, read.node)
    empty = (subject for test, holds in tests for subject in _found_empty(context, test, holds))
    return any(_is_field_of(context, subject, field, read) for subject in empty)


def _outcomes(context: Context, node: Node) -> Iterator[tuple[Node, bool]]:
    """The tests of the same function on the way to the node, each with its result."""
    for outer in context.tree.ancestors(node):
        if isinstance(outer, cst.FunctionDef | cst.Lambda):
            return
        if isinstance(outer, cst.If | cst.IfExp) and node is not outer.test:
            yield outer.test, node is outer.body
        elif isinstance(outer, cst.IndentedBlock | cst.Module):
            for earlier in outer.body:
                if earlier is node:
                    break
                if isinstance(earlier, cst.If | cst.While) and _is_passed_if_false(
                    context, earlier
                ):
                    yield earlier.test, False
        node = outer


def _is_passed_if_false(context: Context, statement: cst.If | cst.While) -> bool:
    """Whether the code below the statement is reached only by its test failing."""
    if isinstance(statement, cst.While):
        return not any(context.tree.within(statement, cst.Break))
    last = statement.body.body[-1]
    return isinstance(last.body[-1] if isinstance(last, cst.SimpleStatementLine) else last, _EXITS)


def _found_empty(context: Context, test: Node, holds: bool) -> Iterator[Node]:
    """The expressions that are falsy if the test has this result."""
    if isinstance(test, cst.UnaryOperation) and isinstance(test.operator, cst.Not):
        yield from _found_empty(context, test.expression, not holds)
    elif isinstance(test, cst.Comparison):
        if nodes.presence_test(context.tree, test.left) == (test, not holds):
            yield test.left
    elif not holds:
        yield test.value if isinstance(test, cst.NamedExpr) else test


def _is_field_of(context: Context, node: Node, field: str, read: Use) -> bool:
    values = context.graph.origins(node) if id(node) in context.graph.flow.cells else []
    use = values[0].use if len(values) == 1 and isinstance(values[0], Outside) else None
    if use is None or use.key != field or use.cell.node is None or read.cell.node is None:
        return False
    tested, wanted = (aliases.root_of(context, each) for each in (use.cell.node, read.cell.node))
    if not isinstance(tested, cst.Name) or nodes.dotted(wanted) != tested.value:
        return False
    return set(paths.bindings(context.graph, tested)) == set(paths.bindings(context.graph, wanted))
