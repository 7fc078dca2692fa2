"""Whether two expressions surely have one value, which need not be known."""

from collections.abc import Hashable

import libcst as cst

from migrate_responses.flow.graph import Graph
from migrate_responses.flow.model import Cell, Constant, Container, Module, Outside, Value
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_DEEPEST = 8
_ENVIRONMENT = ("os.getenv", "os.environ.get", "os.environ")
_VARYING = ("input", "next", "random.", "secrets.", "time.", "uuid.")


def are_equal(graph: Graph, one: Cell, other: Cell) -> bool:
    return _identity(graph, one, 0, False) == _identity(graph, other, 0, False)


def _identity(graph: Graph, cell: Cell, depth: int, is_called: bool) -> Hashable:
    """The expression that the value is copied from, in a form that is equal wherever it stands.

    A `Cell` stands for a variable that gets several values, and a new `object` for the unknown.
    Within a function that `is_called` on the way, one expression may be evaluated twice.
    """
    graph.origins(cell)
    seen = {cell}
    while len(sources := _sources(cell)) == 1 and _is_copy(graph, cell, sources[0]):
        if sources[0] in seen:
            break
        seen.add(cell := sources[0])
    slots = [source for source in _sources(cell) if source.owner and not _is_list(source.owner)]
    if any(each.role == "heap" and len(_sources(each)) > 1 for each in (cell, *slots)):
        return object()  # it may be set again between the two reads
    if cell.role == "value" and cell.node and graph.flow.cells.get(id(cell.node)) is cell:
        found = _expression(graph, cell.node, depth + 1, is_called) if depth < _DEEPEST else None
        return found or (object() if is_called else cell)
    paths = {value.path if isinstance(value, Outside) else None for value in cell.values}
    return paths.pop() if len(paths) == 1 and None not in paths else cell


def _is_copy(graph: Graph, cell: Cell, source: Cell) -> bool:
    """One slot stands for that of every instance, and for all the elements of a list."""
    if isinstance(cell.node, cst.Call) or source.values.keys() != cell.values.keys():
        return False
    is_fixed = len(cell.values) == 1 and all(isinstance(value, Constant) for value in cell.values)
    if is_fixed or cell.maker is None:
        return True
    owner = cell.maker.cell
    return owner in graph.flow.receivers or all(isinstance(each, Module) for each in owner.values)


def _is_list(value: Value) -> bool:
    return isinstance(value, Container) and not value.keyed


def _sources(cell: Cell) -> list[Cell]:
    return [source for source in dict.fromkeys(cell.sources) if source.values]


def _expression(graph: Graph, node: Node, depth: int, is_called: bool) -> Hashable | None:
    """None if the same code may give another value elsewhere."""
    if nodes.is_literal(node):
        return "literal", nodes.literal(node)
    parts = [_identity(graph, each, depth, is_called) for each in _children(graph, node)]
    if not parts:
        return graph.cell(node)
    head, *rest = parts
    if isinstance(node, cst.Attribute):
        return f"{head}.{node.attr.value}" if isinstance(head, str) else (head, node.attr.value)
    if isinstance(node, cst.Call | cst.Subscript) and head in _ENVIRONMENT and len(rest) == 1:
        return "setting", *rest
    if isinstance(node, cst.Call):
        if isinstance(head, str) and head.startswith(_VARYING):
            return None
        returns = (cell for cell in _sources(graph.cell(node)) if cell.role == "heap")
        parts += [_identity(graph, cell, depth, True) for cell in returns]
        return "call", *parts, *((nodes.dotted(each.keyword), each.star) for each in node.args)
    is_item = isinstance(node, cst.Subscript) and nodes.index_of(node)
    return "item" if is_item else graph.tree.text(node).replace("'", '"'), *parts


def _children(graph: Graph, node: Node) -> list[Cell]:
    """Those of the largest expressions within the node."""
    tree, found = graph.tree, list[Node]()
    for each in tree.within(node, cst.BaseExpression):
        if each is not node and id(each) in graph.flow.cells:
            found += [] if found and tree.holds(found[-1], each) else [each]
    return list(map(graph.cell, found))
