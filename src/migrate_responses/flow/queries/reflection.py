"""Code that sets attributes by computed names, as a loader of settings does.

It can stand anywhere and act on anything, so it is looked for only where a constant is relied on.
"""

from migrate_responses.flow.graph import Graph
from migrate_responses.flow.model import Cell, Class, Constant, Instance, Module

_WRITES = {
    "setattr(": r"""setattr\((?!\s*(?:self|[\w.]+,\s*["']\w+["'])\s*,)""",
    "__dict__": r"(?<!self)\.__dict__(?:\.update\(|\[[^\n]*\] *=[^=])",
    "vars(": r"vars\([\w.]+\)(?:\.update\(|\[[^\n]*\] *=[^=])",
}


def find_writers(graph: Graph, cell: Cell) -> None:
    """Let such writes reach the cell, if a constant gets there through an attribute."""
    constants = (value for value in graph.origins(cell) if isinstance(value, Constant))
    owners = (each.owner for value in constants for each in value.cells)
    if any(isinstance(owner, Instance | Class | Module) for owner in owners):
        for word, pattern in _WRITES.items():
            graph.loader.search(word, pattern)
        graph.flow.watch("set-attribute", None)
        graph.flow.watch("attribute", "__dict__")
