"""Load tests into the graph, and put what they patch into force."""

import re
from collections.abc import Iterable

import libcst as cst

from migrate_responses.flow.graph import Graph
from migrate_responses.flow.libraries import fixtures, patches
from migrate_responses.flow.libraries.patches import Patch
from migrate_responses.flow.model import Use, Value
from migrate_responses.syntax.tree import Node

_USUAL_TESTS = 50_000  # bytes, for which the usual limit is enough
_EFFORT_FOR_A_TEST = 3  # for each of its bytes


def may_read_tests(graph: Graph) -> bool:
    """Whether there is room for them. If not, the graph notes that its answers are incomplete."""
    graph.budget.is_cut |= graph.budget.is_glance
    return not graph.budget.is_glance


def is_complete(graph: Graph) -> bool:
    """Whether no search was cut short, so that an answer lacks no value."""
    return not graph.budget.is_cut


def load_tests(graph: Graph, paths: Iterable[str], pattern: str) -> None:
    """Load the definitions that match. The limit of effort grows with them."""
    paths = list(paths)
    find = re.compile(pattern).finditer
    sources = filter(None, map(graph.source, paths))
    parts = {source.top.at(found.start()) for source in sources for found in find(source.text)}
    size = sum(part.end - part.start for part in parts if not part.inner)
    graph.budget.grow(_EFFORT_FOR_A_TEST * max(0, size - _USUAL_TESTS))
    graph.load_matching(paths, pattern)


def loaded(graph: Graph) -> list[Node]:
    """The modules, classes and functions that are loaded so far, in that order."""
    return [root for root in graph.loader.roots.values() if root]


def fixture_name(graph: Graph, function: cst.FunctionDef) -> str | None:
    return fixtures.fixture_name(graph.flow, function)


def patch_at(graph: Graph, call: Node) -> Patch | None:
    """What this call patches, if it is `patch`, `patch.object` or `monkeypatch.setattr`."""
    graph.origins(call)
    return patches.recorded(graph.flow).get(call)


def locate(graph: Graph, patch: Patch, target: str) -> tuple[list[Use], Use]:
    """The reads that a target spells out, and the write at their end, which is not yet made."""
    return patches.locate(graph.flow, patch, target)


def install(graph: Graph, write: Use) -> None:
    patches.install(graph.flow, write)


def call_instead(graph: Graph, patch: Patch, call: Use) -> None:
    """Let a call of a library's class also give what the patch's stand-in returns."""
    graph.flow.call(call.node, patch.stand_in, (), call.result)


def apply(graph: Graph, use: Use, value: Value) -> None:
    """Let this one use act on a value that does not reach it."""
    graph.flow.semantics.actions[use.kind](graph.flow, use, value)
