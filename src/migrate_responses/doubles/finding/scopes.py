"""The test code that runs while a double is in force."""

import re
from typing import NamedTuple

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.queries import objects, patching
from migrate_responses.queries import testcode
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_WHOLE = 2**62
_HOOKS = ("setup", "asyncsetup", "pytest_")


class Region(NamedTuple):
    """A stretch of a file, or every file below a folder."""

    path: str
    start: int = 0
    end: int = _WHOLE
    function: cst.FunctionDef | None = None  # if the stretch is one
    is_test: bool = False  # rather than a helper or a fixture of one

    @property
    def is_whole(self) -> bool:
        return self.end == _WHOLE

    def holds(self, path: str, offset: int) -> bool:
        return path.startswith(self.path) and self.start <= offset < self.end


def of(context: Context, node: Node) -> list[Region]:
    """Where what is set up at this node holds."""
    around = [n for n in context.tree.ancestors(node) if isinstance(n, cst.FunctionDef)]
    return _of_function(context, around[-1]) if around else _around(context, node)


def of_code(context: Context, node: Node) -> Region:
    """The node's own text."""
    spot = context.tree.spot(node)
    return Region(spot.source.path, spot.start, spot.end)


@remembered
def _of_function(context: Context, function: cst.FunctionDef) -> list[Region]:
    tree = context.tree
    callers = [c for c in context.graph.callers(function.name) if testcode.holds(context, c)]
    regions = []
    for step in (function.name, *callers):
        around = [n for n in tree.ancestors(step) if isinstance(n, cst.FunctionDef)]
        if not around or _applies_unasked(context, around[-1]):
            regions += _around(context, around[-1] if around else step)
            continue
        outer, spot = around[-1], tree.spot(around[-1])
        fixture = patching.fixture_name(context.graph, outer)
        is_test = not fixture and outer.name.value.startswith("test")
        regions.append(Region(spot.source.path, spot.start, spot.end, outer, is_test))
        regions += _asking_by_name(context, fixture) if fixture else []
    return list(dict.fromkeys(regions))


def _applies_unasked(context: Context, function: cst.FunctionDef) -> bool:
    """Whether it is `setUp`, an automatic fixture, or some other hook of the test runner."""
    if not patching.fixture_name(context.graph, function):
        return function.name.value.lower().startswith(_HOOKS)
    given = (arg for each in function.decorators for arg in getattr(each.decorator, "args", ()))
    return any(
        nodes.dotted(arg.keyword) == "autouse" and nodes.dotted(arg.value) != "False"
        for arg in given
    )


def _around(context: Context, node: Node) -> list[Region]:
    """The class around the node with its subclasses, else its file or a conftest's folder."""
    tree, graph = context.tree, context.graph
    outer = tree.enclosing(node, cst.ClassDef)
    if outer and (owner := objects.classes_at(graph).get(outer)):
        spots = (tree.spot(each.node) for each in objects.descendants(graph, owner))
        return [Region(spot.source.path, spot.start, spot.end) for spot in spots]
    return [Region(tree.source(node).path.removesuffix("conftest.py"))]


@remembered
def _asking_by_name(context: Context, fixture: str) -> list[Region]:
    """The files that ask for a fixture by its name in a string."""
    project = context.project
    asks = re.compile(rf"""(usefixtures|getfixturevalue)\([^)]*["']{fixture}["']""".encode())
    paths = {*project.containing(b"usefixtures"), *project.containing(b"getfixturevalue")}
    return [Region(path) for path in sorted(paths) if asks.search(project.read(path))]
