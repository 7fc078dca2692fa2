"""Questions about one object or class: its attributes, its elements and where they are set."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.flow.graph import Graph
from migrate_responses.flow.lower import containers, hierarchy
from migrate_responses.flow.model import Cell, Class, Container, Holder, Outside, Use, Value
from migrate_responses.syntax.tree import Node


def slot(graph: Graph, holder: Holder, name: str) -> Cell:
    """What is stored under this name."""
    return graph.flow.slot(holder, name)


def elements(graph: Graph, holder: Holder) -> Cell:
    """What is stored under any name or index."""
    return graph.flow.everything(holder)


def attribute(graph: Graph, of: Cell | Value, name: str, at: Node) -> Cell:
    """What a read of the attribute would give, if the code at this node made one."""
    cell = of if isinstance(of, Cell) else graph.flow.holding(of)
    return graph.flow.read("attribute", at, cell, name)


def uses_of_contents(graph: Graph, cell: Cell) -> list[Use]:
    """All that is done to whatever the cell holds, even if no value is seen to arrive."""
    marker = Outside(cell.node, root="recorded")
    graph.flow.add(cell, marker)
    return graph.uses(marker)


def dict_in(graph: Graph, cell: Cell) -> Container:
    """Put a dict into the cell, so that what is done to the cell's contents can be followed."""
    return containers.new(graph.flow, cell.node, "dict", cell)


def find_reads(graph: Graph, name: str, classes: list[Class]) -> None:
    """Make `Graph.uses` see the reads of this member of these classes."""
    graph.flow.watch("attribute", name, classes)


def classes_at(graph: Graph) -> dict[Node, Class]:
    """The classes that are loaded so far, by their definitions."""
    known: dict[Node, Class] = graph.flow.once("classes at", dict)
    known.update((of.node, of) for of in graph.flow.classes[len(known) :])
    return known


def descendants(graph: Graph, of: Class) -> list[Class]:
    """The class and its subclasses."""
    return list(hierarchy.descendants(graph.flow, of))


def load_members(graph: Graph, of: Class) -> None:
    graph.loader.load_matching(of.part, r"\bdef |\bclass ")


def definitions(graph: Graph, of: Class, name: str) -> Iterator[Node]:
    """Where the body of the class binds the name: a `def`, a `class` or an assigned name."""
    for part in of.part.inner:
        root = graph.loader.roots.get(part)
        if root and part.definition and part.definition.name == name:
            yield root
    for source in graph.flow.slot(of, name).sources:
        if isinstance(source.node, cst.Name):
            parent = graph.tree.parent(source.node)
            yield parent if isinstance(parent, cst.FunctionDef | cst.ClassDef) else source.node
    if name in of.fields and name not in of.bound:
        yield of.fields[name].target


def takes_its_fields(graph: Graph, of: Class) -> bool:
    """Whether no `__init__` of its own says what a call of the class takes."""
    return hierarchy.is_record(graph.flow, of) or not hierarchy.definer([of], "__init__")
