"""The tests that guard a piece of code, and the code that constants rule out."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import libcst as cst

from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.graph import Graph
from migrate_responses.flow.model import Cell, Constant, Value
from migrate_responses.flow.queries import paths
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node, Tree


def on_the_way(graph: Graph, node: Node) -> list[tuple[Node, bool]]:
    """The tests that lead to the node, less any `not`, each with its result."""
    found: list[tuple[Node, bool]] = []
    outer: Any
    for outer in graph.tree.ancestors(node):
        kind = type(outer)  # much faster than `isinstance`, and this is asked very often
        if (kind is cst.If or kind is cst.IfExp) and node is not outer.test:
            found.append(_plain(outer.test, node is outer.body))
        elif kind is cst.IndentedBlock or kind is cst.Module:
            tests, above = graph.flow.once(("exits", outer), partial(_exits, graph.tree, outer))
            found += tests[: above.get(node)]
        node = outer
    return found


def is_dead(graph: Graph, node: Node) -> bool:
    """Whether the node is in a branch that constants alone rule out."""
    tests = ((_outcomes(graph, test), holds) for test, holds in on_the_way(graph, node))
    return any(outcomes is not None and holds not in outcomes for outcomes, holds in tests)


def cut_off(graph: Graph, value: Value) -> frozenset[Cell]:
    """The cells that the value reaches only by a `return` that no caller's arguments select."""
    cells = graph.cells(value)
    returned = (c for c in cells if c.node and graph.tree.enclosing(c.node, cst.Return))
    dead = {cell for cell in returned if cell.node and is_dead(graph, cell.node)}
    beyond = _onward(value, dead, set())
    return frozenset(beyond - _onward(value, (c for c in cells if c not in beyond), dead))


def _exits(
    tree: Tree, block: cst.IndentedBlock | cst.Module
) -> tuple[list[tuple[Node, bool]], dict[Node, int]]:
    """The tests that the block is left on, and how many of them stand above each statement."""
    tests: list[tuple[Node, bool]] = []
    above: dict[Node, int] = {}
    for statement in block.body:
        above[statement] = len(tests)
        if isinstance(statement, cst.If | cst.While) and _is_passed_if_false(tree, statement):
            tests.append(_plain(statement.test, False))
    return tests, above


def _plain(test: Node, holds: bool) -> tuple[Node, bool]:
    while isinstance(test, cst.UnaryOperation) and isinstance(test.operator, cst.Not):
        test, holds = test.expression, not holds
    return test, holds


def _onward(value: Value, start: Iterable[Cell], barred: set[Cell]) -> set[Cell]:
    def targets(cell: Cell) -> list[Cell]:
        return [each for each in cell.targets if value in each.values and each not in barred]

    return set(reach(start, targets))


def _is_passed_if_false(tree: Tree, statement: cst.If | cst.While) -> bool:
    """Whether the code below the statement is reached only by its test failing."""
    if isinstance(statement, cst.While):
        return not any(tree.within(statement, cst.Break))
    return nodes.ends_in_a_jump(statement.body)


def _is_switch(tree: Tree, value: Constant) -> bool:
    """A named constant of a module or a class is there to be changed."""
    name = nodes.assigned_name(tree, value.node) if value.node else None
    return name is not None and tree.enclosing(name, cst.FunctionDef) is None


def _outcomes(graph: Graph, test: Node) -> set[bool] | None:
    """What the test can come to, if constants decide it. A partial graph may know of none yet."""
    compared = nodes.comparison(graph.tree, test.left) if isinstance(test, cst.Comparison) else None
    subject = test.left if isinstance(test, cst.Comparison) else test
    if not isinstance(subject, cst.Name) or nodes.is_literal(subject):
        return None
    is_parameter = all(isinstance(c.node, cst.Param) for c in paths.bindings(graph, subject))
    values = graph.origins(subject) if is_parameter else []
    known = [
        value.value
        for value in values
        if isinstance(value, Constant) and not _is_switch(graph.tree, value)
    ]
    if not (values or (is_parameter and graph.budget.is_cut)) or len(known) < len(values):
        return None
    results = {bool(value) for value in known} if subject is test else None
    if (
        compared
        and isinstance(compared[1], cst.Equal | cst.NotEqual)
        and nodes.is_literal(compared[2])
    ):
        other, is_equal = nodes.literal(compared[2]), isinstance(compared[1], cst.Equal)
        results = {(value == other) == is_equal for value in known}
    return results
