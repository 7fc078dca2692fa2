"""Which of the calls that a double could intercept are made while it is in force."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.flow.libraries import fixtures
from migrate_responses.flow.lower import hierarchy
from migrate_responses.queries import testcode
from migrate_responses.syntax.tree import Node

_WHOLE = 2**62
_LARGE_PROJECT = 2_000_000  # bytes
_MOST_EFFORT = 60_000  # bytes of code, for the callers of one call in such a project


class Region(NamedTuple):
    """A stretch of a file, or every file below a folder."""

    path: str
    start: int = 0
    end: int = _WHOLE
    is_test: bool = False  # rather than a helper or a fixture of one

    def holds(self, path: str, offset: int) -> bool:
        return path.startswith(self.path) and self.start <= offset < self.end


class Way(NamedTuple):
    """How a call comes to be made."""

    steps: list[tuple[str, int]]  # the files and offsets of the calls in tests that lead to it
    is_served: bool  # a framework may lead to it as well
    is_imported: bool  # so may the import of a module
    is_cut: bool  # its callers were too many to follow, so any test may be among them

    @property
    def is_open(self) -> bool:
        return self.is_served or self.is_imported


def covered(
    context: Context,
    made: Iterable[Node],
    reach: list[Site],
    is_sure: bool,
    is_narrow: bool = False,
) -> list[Site]:
    """The sites among `reach` that the tests around these nodes may call.

    `is_sure` says that the double is there for one of them, and `is_narrow` that it was seen to
    flow to each.
    """
    if not reach or (is_sure and len(reach) == 1):
        return reach
    regions = {region for node in made for region in scope(context, node)}
    seen = {region: [s for s in reach if _leads(context, region, s)] for region in regions}
    made_there = {site for sites in seen.values() for site in sites}
    is_blind = not made_there or any(region.is_test and not seen[region] for region in regions)
    opens = is_narrow or is_blind or any(region.end == _WHOLE for region in regions)
    found = [site for site in reach if site in made_there or (opens and way(context, site).is_open)]
    return found or (reach if is_sure else [])


def calls(context: Context, node: Node, site: Site, unless: Iterable[Node]) -> bool:
    """Whether a test around the node is seen to call the site, and is around none of the others."""
    regions, spared = scope(context, node), [r for other in unless for r in scope(context, other)]
    return any(
        any(region.holds(*step) for region in regions) and not any(r.holds(*step) for r in spared)
        for step in way(context, site).steps
    )


@remembered
def scope(context: Context, node: Node) -> list[Region]:
    """The test code that runs while what is set up at this node holds."""
    tree = context.tree
    function = _outermost(context, node)
    if function is None:
        return _around(context, node)
    callers = [
        call for call in context.graph.callers(function.name) if testcode.holds(context, call)
    ]
    regions = []
    for step in (function.name, *callers):
        outer = _outermost(context, step)
        if outer is None or _applies_unasked(context, outer):
            regions += _around(context, outer or step)
        else:
            spot, name = tree.spot(outer), fixtures.fixture_name(context.graph.flow, outer)
            is_test = not name and outer.name.value.startswith("test")
            regions.append(Region(spot.source.path, spot.start, spot.end, is_test))
            regions += _marked(context, name) if name else []
    return regions


def _applies_unasked(context: Context, function: cst.FunctionDef) -> bool:
    """Whether it is `setUp`, an automatic fixture, or some other hook of the test runner."""
    graph = context.graph
    if fixtures.fixture_name(graph.flow, function):
        return any(
            re.search(r"autouse\s*=\s*True", context.tree.text(d)) for d in function.decorators
        )
    return function.name.value.lower().startswith(("setup", "asyncsetup", "pytest_"))


def _around(context: Context, node: Node) -> list[Region]:
    """The class around the node with its subclasses, else its file or a conftest's folder."""
    tree, flow = context.tree, context.graph.flow
    outer = tree.enclosing(node, cst.ClassDef)
    if of := next((each for each in flow.classes if each.node is outer), None):
        spots = (tree.spot(each.node) for each in hierarchy.descendants(flow, of))
        return [Region(spot.source.path, spot.start, spot.end) for spot in spots]
    return [Region(tree.source(node).path.removesuffix("conftest.py"))]


def _marked(context: Context, fixture: str) -> list[Region]:
    """The files that ask for a fixture by its name in a string."""
    asks = re.compile(rf"""(usefixtures|getfixturevalue)\([^)]*["']{fixture}["']""".encode())
    paths = context.project.containing(b"fixture")
    return [Region(path) for path in paths if asks.search(context.project.read(path))]


def _outermost(context: Context, node: Node) -> cst.FunctionDef | None:
    around = [n for n in context.tree.ancestors(node) if isinstance(n, cst.FunctionDef)]
    return around[-1] if around else None


def _leads(context: Context, region: Region, site: Site) -> bool:
    found = way(context, site)
    return found.is_cut or any(region.holds(*step) for step in found.steps)


@remembered
def way(context: Context, site: Site) -> Way:
    """In a large project callers may lead anywhere, so get a graph and a limit of their own."""
    tree, is_large = context.tree, context.project.script_size > _LARGE_PROJECT
    graph = context.graph.aside(_MOST_EFFORT) if is_large else context.graph
    starts = dict.fromkeys([site.node, *(request.call.node for request in site.requests)])
    for spot in map(tree.spot, starts):
        graph.load_at(spot.source, spot.start)
    steps = []
    is_served = is_imported = False
    for node in {*starts, *(call for start in starts for call in graph.callers(start))}:
        if testcode.holds(context, node):
            steps.append((tree.source(node).path, tree.spot(node).start))
        elif function := graph.function(tree.enclosing(node, cst.FunctionDef)):
            is_served |= "unseen" in function.opened
        else:
            guards = (n for n in tree.ancestors(node) if isinstance(n, cst.If))
            is_imported |= not any("__main__" in tree.text(guard.test) for guard in guards)
    is_cut = graph.loader.is_partial
    return Way(steps, is_served or is_cut, is_imported, is_cut)
