"""Whether two expressions surely have one value, which need not be known."""

from collections.abc import Hashable

import libcst as cst

from migrate_responses.flow.graph import Graph
from migrate_responses.flow.model import Cell, Outside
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
    while not isinstance(cell.node, cst.Call) and len(sources := _sources(cell)) == 1:
        if sources[0] in seen or sources[0].values.keys() != cell.values.keys():
            break
        seen.add(cell := sources[0])
    if cell.role == "heap" and len(_sources(cell)) > 1:
        return object()  # it may be set again between the two reads
    if cell.role == "value" and isinstance(cell.node, cst.BaseExpression):
        found = _expression(graph, cell.node, depth + 1, is_called) if depth < _DEEPEST else None
        return found or (object() if is_called else cell)
    paths = {value.path if isinstance(value, Outside) else None for value in cell.values}
    return paths.pop() if len(paths) == 1 and None not in paths else cell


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
