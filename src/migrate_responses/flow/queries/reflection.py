"""Code that sets attributes without naming them: a loader of settings, or a library.

It can stand anywhere and act on anything, so it is looked for only where a constant is relied on.
"""

import builtins
import sys
from functools import partial

import libcst as cst

from migrate_responses.flow.graph import Graph
from migrate_responses.flow.model import Cell, Class, Constant, Instance, Module, Outside, Use
from migrate_responses.flow.queries import optional

_FILL_NOTHING = (sys.stdlib_module_names | set(dir(builtins))) - {"argparse", "optparse"}
_WRITES = {
    "setattr(": r"""setattr\((?!\s*(?:self|[\w.]+,\s*["']\w+["'])\s*,)""",
    "__dict__": r"(?<!self)\.__dict__(?:\.update\(|\[[^\n]*\] *=[^=])",
    "vars(": r"vars\([\w.]+\)(?:\.update\(|\[[^\n]*\] *=[^=])",
}


def find_writers(graph: Graph, cell: Cell) -> None:
    """Let such writes reach the cell, if a constant gets there through an attribute."""
    values = graph.origins(cell)
    if any(isinstance(value, Outside) for value in values):
        return  # it may be anything already
    constants = (value for value in values if isinstance(value, Constant))
    slots = [(value, each) for value in constants for each in value.cells if each.owner]
    if any(isinstance(slot.owner, Instance | Class | Module) for _, slot in slots):
        follow = partial(_follow, graph, cell, slots)
        if not optional.ask(graph, "writers", cell.node, follow, otherwise=False):
            graph.flow.add(cell, Outside(cell.node))  # any code may have set it


def _follow(graph: Graph, cell: Cell, slots: list[tuple[Constant, Cell]]) -> bool:
    for word, pattern in _WRITES.items():
        graph.flow.once(pattern, partial(graph.search, word, pattern))
    graph.flow.watch("set-attribute", None)
    graph.flow.watch("attribute", "__dict__")
    for value, slot in slots:
        _find_libraries(graph, value, slot)
    graph.origins(cell)
    return True


def _find_libraries(graph: Graph, value: Constant, slot: Cell) -> None:
    """A library that is handed an object may replace the placeholders that its class sets."""
    owner = slot.owner
    of = owner.of if isinstance(owner, Instance) else owner
    if not isinstance(of, Class) or not value.node or not graph.tree.holds(of.node, value.node):
        return
    if not isinstance(graph.tree.parent(value.node), cst.Param):
        for use in (*graph.uses(of), *graph.uses(of.instance)):
            if _may_fill(graph, use):
                graph.flow.add(slot, graph.flow.once(("fills", use), partial(Outside, use.node)))


def _may_fill(graph: Graph, use: Use) -> bool:
    if use.kind != "argument" or use.nested or use.given is None:
        return False
    callees = (value for value in graph.origins(use.given) if isinstance(value, Outside))
    return any(each.root and each.root.partition(".")[0] not in _FILL_NOTHING for each in callees)
