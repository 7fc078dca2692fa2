"""How tests come to make a call: through functions that they call, or through a framework."""

import builtins
import sys
from typing import NamedTuple

import libcst as cst

from migrate_responses.doubles.objects import members
from migrate_responses.engine.context import Context, remembered, remembered_for_the_project
from migrate_responses.engine.site import Site
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.graph import Graph
from migrate_responses.flow.libraries.mocks import Mock
from migrate_responses.flow.model import Outside, Value
from migrate_responses.flow.queries import patching
from migrate_responses.queries import testcode
from migrate_responses.syntax.tree import Node

_LARGE_PROJECT = 500_000  # bytes
_MOST_EFFORT = 40_000  # bytes of code, for the callers of one call in such a project
_LEAST_EFFORT = 5_000  # that limit halves down to this, each time that a search passes it
_CALL_NO_HANDLER = ("", "openai", "pytest", "pytest_mock", "mock")


class Callers(NamedTuple):
    in_tests: list[tuple[str, int]]  # the files and offsets of the calls that lead to the site
    is_served: bool  # a framework may lead to it as well
    is_ambient: bool  # any code may: it runs on import, or is handed to a framework by name
    is_cut: bool  # its callers were too many to follow, so any test may be among them

    @property
    def is_open(self) -> bool:
        return self.is_served or self.is_ambient


@remembered
def of(context: Context, site: Site) -> Callers:
    """In a large project callers may lead anywhere, so get a graph and a limit of their own."""
    if context.project.script_size <= _LARGE_PROJECT:
        return _search(context, context.graph, site)
    known = _found_aside(context)
    if site.node in known:
        return known[site.node]
    cut = sum(each.is_cut for each in known.values())
    found = _search_aside(context, site, max(_LEAST_EFFORT, _MOST_EFFORT >> cut))
    if context.graph.is_complete:  # a glance may miss some of the site's requests
        known[site.node] = found
    return found


@remembered_for_the_project
def _found_aside(context: Context) -> dict[Node, Callers]:
    """By the site's node, so that later passes need not search again."""
    return {}


def _search_aside(context: Context, site: Site, effort: int) -> Callers:
    """Sites share a graph until it is used up, so that their common modules are loaded once."""
    shared: Graph | None = context.answers.get(_search)
    if shared and patching.is_complete(shared):
        found = _search(context, shared, site)
        if not found.is_cut:
            return found
    fresh = context.answers[_search] = context.graph.aside(effort)
    return _search(context, fresh, site)


def _search(context: Context, graph: Graph, site: Site) -> Callers:
    tree = context.tree
    starts = dict.fromkeys([site.node, *(request.call.node for request in site.requests)])
    for spot in map(tree.spot, starts):
        graph.load_at(spot.source, spot.start)
    in_tests = []
    is_served = is_ambient = False
    for node in {*starts, *(call for start in starts for call in graph.callers(start))}:
        definition = tree.enclosing(node, cst.FunctionDef)
        if testcode.holds(context, node):
            in_tests.append((tree.source(node).path, tree.spot(node).start))
        elif definition and (function := graph.function(definition)):
            if "unseen" in function.opened:
                is_served = True
                is_ambient |= not _is_only_registered(graph, definition)
        else:
            guards = (n for n in tree.ancestors(node) if isinstance(n, cst.If))
            is_ambient |= not any("__main__" in tree.text(guard.test) for guard in guards)
    is_cut = not patching.is_complete(graph)
    return Callers(in_tests, is_served or is_cut, is_ambient or is_cut, is_cut)


def _is_only_registered(graph: Graph, function: cst.FunctionDef) -> bool:
    """Whether a decorator hands it to a framework, as for a route, and nothing reads its name."""
    if not function.decorators or graph.tree.enclosing(function, cst.ClassDef, cst.FunctionDef):
        return False
    bound = graph.global_named(graph.tree.source(function).path, function.name.value)
    cells = (cell for value in bound for cell in graph.cells(value))
    return not any(cell.role == "read" and cell.node for cell in cells)


@remembered
def may_use_a_framework(context: Context, test: Node) -> bool:
    """Whether this function, or a helper of it, calls something such as a test client."""

    def helpers(function: Node) -> list[Node]:
        called = members.functions(context, _callees(context, function))
        return [each.node for each in called if testcode.holds(context, each.node)]

    callees = (each for function in reach([test], helpers) for each in _callees(context, function))
    return any(map(_is_foreign, callees))


@remembered
def _callees(context: Context, function: Node) -> list[Value]:
    """What the function's body calls, apart from assertions."""
    found: list[Value] = []
    for call in context.tree.within(getattr(function, "body", function), cst.Call):
        is_check = isinstance(call.func, cst.Attribute) and call.func.attr.value[:6] == "assert"
        if not is_check and context.graph.knows(call.func):
            found += context.present(call.func)
    return found


def _is_foreign(callee: Value) -> bool:
    if not isinstance(callee, Outside) or isinstance(callee, Mock):
        return False
    if callee.root is None:
        return True
    package = callee.root.partition(".")[0]
    is_plain = package in sys.stdlib_module_names or package in vars(builtins)
    return package in ("urllib", "http") or not (is_plain or package in _CALL_NO_HANDLER)
