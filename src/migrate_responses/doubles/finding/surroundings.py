"""The project's functions and variables that a call's data passes, and that a test may replace."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.flow.model import Container, Function
from migrate_responses.queries import result_uses, testcode
from migrate_responses.syntax.tree import Node

_RESHAPED = ("tools", "functions", "tool_choice", "response_format")


@dataclass
class Surroundings:
    # The functions that return part of a result, or pass their keywords on to a call.
    wrappers: dict[Function, list[Site]] = field(default_factory=lambda: defaultdict(list))
    # Those that are given part of a result.
    readers: dict[Function, list[Site]] = field(default_factory=lambda: defaultdict(list))
    returning: set[str] = field(default_factory=set)  # the names of those that return one
    # The names of the readers, and of what holds or gives request data that changes shape.
    shaped: set[str] = field(default_factory=set)


def of(context: Context, sites: list[Site]) -> Surroundings:
    found = Surroundings()
    for site in sites:
        cells = result_uses.of(context, site).cells
        dicts = [each.node for request in site.requests for each in request.options.dicts]
        returning = _functions(context, [cell.node for cell in cells if cell.role == "heap"])
        reading = _with_parameters(context, [cell.node for cell in cells])
        for function in (*returning, *_with_parameters(context, dicts)):
            found.wrappers[function].append(site)
        for function in reading:
            found.readers[function].append(site)
        found.returning.update(_name(function.node) for function in returning)
        found.shaped.update(_name(function.node) for function in reading)
        found.shaped.update(_holder(context, each) for each in (*dicts, *_reshaped(context, site)))
    found.shaped.discard("")
    return found


def _functions(context: Context, nodes: list[Node | None]) -> list[Function]:
    named = (node for node in dict.fromkeys(nodes) if isinstance(node, cst.FunctionDef))
    return [function for node in named if (function := context.graph.function(node))]


def _with_parameters(context: Context, nodes: list[Node | None]) -> list[Function]:
    parameters = (node for node in nodes if isinstance(node, cst.Param))
    return _functions(context, [context.tree.enclosing(p, cst.FunctionDef) for p in parameters])


def _reshaped(context: Context, site: Site) -> Iterator[Node | None]:
    """Where the tools and the formats of its requests are written."""
    for option in (o for each in site.requests for name in _RESHAPED for o in each.options[name]):
        values = [*context.present(option.cell), *(v for v, _ in context.elements(option.cell))]
        yield from (value.node for value in values if isinstance(value, Container))


def _holder(context: Context, display: Node | None) -> str:
    """The attribute or global that a list or dict is written into, or the function giving it."""
    if display is None or isinstance(display, cst.Param) or testcode.holds(context, display):
        return ""
    function = context.tree.enclosing(display, cst.FunctionDef)
    match context.tree.enclosing(display, cst.BaseSmallStatement):
        case cst.Assign(targets=[cst.AssignTarget(target=target)]) | cst.AnnAssign(target=target):
            if function is None or isinstance(target, cst.Attribute):
                return _name(target)
    return _name(function) if _is_returned(context, display, function) else ""


def _is_returned(context: Context, display: Node, function: Node | None) -> bool:
    cells = (cell for value in context.present(display) for cell in context.graph.cells(value))
    is_inline = context.tree.enclosing(display, cst.Return) is not None
    return is_inline or any(cell.node is function for cell in cells)


def _name(node: Node | None) -> str:
    name = getattr(node, "attr", None) or getattr(node, "name", node)
    return name.value if isinstance(name, cst.Name) else ""
