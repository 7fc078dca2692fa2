"""Questions about control flow: which bindings meet which reads, and the way of a value."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

import libcst as cst

from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.graph import Graph
from migrate_responses.flow.model import Call, Cell, Value
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node


def readers(graph: Graph, name: Node) -> list[cst.Name] | None:
    """The reads of a binding, if they are all in its scope and no other binding meets them."""
    bound = graph.cell(name)
    for value in graph.origins(bound):
        graph.cells(value)
    reached = _next_to([bound], lambda cell: cell.targets)
    if any(cell.targets or cell.uses for cell in reached if cell.role == "heap"):
        return None
    found = [cell for cell in reached if cell.role == "read"]
    others = _next_to(found, lambda cell: cell.sources)
    if any(cell.role in ("bind", "heap") and cell is not bound for cell in others):
        return None
    return [cell.node for cell in found if isinstance(cell.node, cst.Name)]


def reads(graph: Graph, name: Node) -> list[Node]:
    """The reads in its own scope that a binding reaches."""
    reached = _next_to([graph.cell(name)], lambda cell: cell.targets)
    return [cell.node for cell in reached if cell.role == "read" and cell.node]


def bindings(graph: Graph, read: Node) -> list[Cell]:
    """The bindings that reach a read of a name; a `heap` cell stands for another scope's."""
    reached = _next_to([graph.cell(read)], lambda cell: cell.sources)
    return [cell for cell in reached if cell.role != "merge"]


def is_same(graph: Graph, one: Node, other: Node) -> bool:
    """Whether both are one dotted name, and the same bindings reach its first part."""
    if not nodes.dotted(one) or nodes.dotted(one) != nodes.dotted(other):
        return False
    first, second = (next(graph.tree.within(each, cst.Name)) for each in (one, other))
    return set(bindings(graph, first)) == set(bindings(graph, second))


def route(value: Value, to: Cell) -> list[Cell]:
    """The cells on a shortest way of the value to this one."""
    following: dict[Cell, Cell | None] = {to: None}
    pending, cell = deque([to]), to
    while pending and not (value.cells and cell is value.cells[0]):
        cell = pending.popleft()
        before = [c for c in cell.sources if value in c.values and c not in following]
        following.update(dict.fromkeys(before, cell))
        pending += before
    found = [cell]
    while step := following[found[-1]]:
        found.append(step)
    return found


def trail(value: Value, to: Cell) -> tuple[Node, ...]:
    """The bindings and parameters that a value passes on its way to a cell."""
    return tuple(cell.node for cell in route(value, to) if cell.role == "bind" and cell.node)


def can_arrive(graph: Graph, value: Value, to: Cell) -> bool:
    """False if the value only gets here by entering a function in one call and leaving in another.

    To the graph, a helper such as `given(x)` returns to each caller what any of them passes.
    """

    def before(step: tuple[Cell, frozenset[Cell]]) -> Iterator[tuple[Cell, frozenset[Cell]]]:
        cell, foreign = step  # the arguments of the other calls of the function that it is in
        is_parameter = isinstance(cell.node, cst.Param)
        for source in holding(cell):
            function = graph.function(source.node)
            if function and source is function.returns:
                own = _arguments(call for call in function.calls if call.result is cell)
                yield source, _arguments(function.calls) - own if own else frozenset()
            elif not (is_parameter and source in foreign):
                yield source, frozenset() if is_parameter or source.role == "heap" else foreign

    def holding(cell: Cell) -> list[Cell]:
        return [source for source in cell.sources if value in source.values]

    steps = reach([(to, frozenset[Cell]())], before)
    return any(cell in value.cells[:1] or not holding(cell) for cell, _ in steps)


def _arguments(calls: Iterable[Call]) -> frozenset[Cell]:
    return frozenset(argument.cell for call in calls for argument in call.arguments)


def is_last_use(graph: Graph, value: Value, at: Cell) -> bool:
    """Whether the value is made anew for each run of this code, and never read again after it."""
    tree, cells = graph.tree, graph.cells(value)
    if any(cell.role == "heap" and (cell.targets or cell.uses) for cell in cells):
        return False
    way = [cell.node for cell in route(value, at) if cell.role == "read" and cell.node]
    others = [cell.node for cell in cells if cell.role == "read" and cell.node]
    for read in way:
        scope, end = tree.enclosing(read, cst.FunctionDef, cst.Module), tree.spot(read).end
        loop = tree.enclosing(read, cst.For, cst.While, cst.BaseComp)
        if loop and not (value.node and tree.holds(loop, value.node)):
            return False
        later = (other for other in others if other not in way and tree.spot(other).start >= end)
        if any(tree.enclosing(other, cst.FunctionDef, cst.Module) is scope for other in later):
            return False
    return True


def _next_to(start: list[Cell], step: Callable[[Cell], Iterable[Cell]]) -> list[Cell]:
    """The cells next to these, looking through the merges of control flow."""
    nearest = (other for cell in start for other in step(cell))
    return reach(nearest, lambda cell: step(cell) if cell.role == "merge" else ())
