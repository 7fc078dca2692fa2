"""The tests that an output item passes on its way back into `input`."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.checks.events import compared_strings
from migrate_responses.engine.context import Context
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import GAP, Cell, Value
from migrate_responses.flow.queries import conditions, paths
from migrate_responses.queries.reads import written
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node


def is_unfiltered(context: Context, item: Value, at: Cell) -> bool:
    """Whether the item gets here past no test that names it, apart from one for having a dump."""
    for name in (cell.node for cell in paths.route(item, at) if isinstance(cell.node, cst.Name)):
        for test, _ in _tests_before(context, name):
            words = context.tree.text(test)
            if nodes.is_variable_in(words, name.value) and "model_dump" not in words:
                return False
    return True


def is_never_reasoning(context: Context, item: Value, at: Cell) -> bool:
    """Whether each of the item's ways here passes a test that bars reasoning."""

    def before(cell: Cell) -> list[Cell]:
        if cell.node and _bars_reasoning(context, cell.node):
            return []
        return [source for source in cell.sources if item in source.values]

    return context.graph.cells(item)[0] not in reach([at], before)


def _bars_reasoning(context: Context, node: Node) -> bool:
    """Whether this read of a name is done only if its `type` is another than "reasoning"."""
    if not isinstance(node, cst.Name):
        return False
    for test, holds in _tests_before(context, node):
        if not isinstance(test, cst.Comparison) or not (read := written(test.left)):
            continue
        if (nodes.dotted(read[0]), read[1]) == (node.value, "type"):
            types = compared_strings(context, test.left)
            is_among = isinstance(test.comparisons[0].operator, cst.Equal | cst.In) == holds
            if GAP not in types and is_among != ("reasoning" in types):
                return True
    return False


def _tests_before(context: Context, node: Node) -> Iterator[tuple[Node, bool]]:
    """The tests that lead to the node, those of a comprehension too, each with its result."""
    tests = list(conditions.on_the_way(context.graph, node))
    comprehension = context.tree.enclosing(node, cst.ListComp, cst.GeneratorExp)
    if comprehension and context.tree.holds(comprehension.elt, node):
        clauses = context.tree.within(comprehension.for_in, cst.CompIf)
        tests += [(clause.test, True) for clause in clauses]
    for test, holds in tests:
        if isinstance(test, cst.BooleanOperation) and isinstance(test.operator, cst.And) == holds:
            tests += [(test.left, holds), (test.right, holds)]
        yield test, holds
