"""A test's checks of what was posted: the URL, and the body under `json=` or as text."""

import posixpath
import re

import libcst as cst

from migrate_responses.doubles.finding import scopes
from migrate_responses.doubles.model import Double, Sites
from migrate_responses.doubles.objects import members
from migrate_responses.doubles.requests import (
    checks,
    expected_calls,
    recorded_calls,
    recorded_keywords,
)
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Steps, Then
from migrate_responses.flow.libraries.mocks import Mock
from migrate_responses.flow.lower.containers import key_of
from migrate_responses.flow.model import GAP, Cell, Container, Use, Value, call_of
from migrate_responses.flow.queries import objects, patching
from migrate_responses.queries import testcode, unseen
from migrate_responses.rewrite.edits import CannotRewrite, Replace, Verbatim
from migrate_responses.rules.http.posts import PATH, Post
from migrate_responses.syntax.tree import Node

_BODIES = ("json", "data", "content")
_ENDS_A_URL = re.compile(rf"{PATH}/?[\"']+$")


def checks_of(context: Context, callee: Value, sites: Sites) -> Steps:
    if isinstance(callee, Mock):
        form = recorded_calls.Form(_recorded, _expected)
        yield from recorded_calls.of_mock(context, callee, sites, form)
    for function in members.functions(context, [callee]):
        for parameter in function.parameters:
            if parameter.name in _BODIES:
                yield from _body(context, parameter.name, parameter.cell, sites)
        if function.options:
            yield from _keywords(context, function.options, sites)


def _recorded(context: Context, cell: Cell, sites: Sites) -> Steps:
    return _keywords(context, objects.dict_in(context.graph, cell), sites)


def _keywords(context: Context, recorded: Container, sites: Sites) -> Steps:
    for use in recorded_keywords.uses_of(context, recorded):
        key = key_of(use) if use.kind in ("item", "contains") else None
        if key in _BODIES and use.result:
            yield from _body(context, str(key), use.result, sites)
        elif key is None and not checks.is_idle(use):
            raise CannotRewrite(use.node, "the test uses the recorded arguments as a whole")


def _body(context: Context, name: str, cell: Cell, sites: Sites) -> Steps:
    if name == "json":
        yield from recorded_keywords.in_cell(context, cell, sites)
        return
    for use in checks.uses(context, cell):
        if use.call and unseen.callee_roots(context, use) == {"json.loads"}:
            yield from recorded_keywords.in_cell(context, use.call.result, sites)
        elif use.kind != "test":
            raise CannotRewrite(use.node, "the test reads the body as text")


def _expected(context: Context, use: Use, sites: Sites) -> Steps:
    assert use.call is not None
    for argument in use.call.arguments:
        if argument.star:
            raise CannotRewrite(use.node, "the expected arguments are put together from parts")
        if argument.name not in _BODIES:
            continue
        for value in context.present(argument.cell):
            dumped = call_of(value, "json.dumps")
            given = dumped.positional[0].cell if dumped else argument.cell
            if not (getattr(value, "path", None) or "").endswith(".ANY"):
                yield from expected_calls.display(context, given.node or use.node, use, sites)


def urls(context: Context, double: Double) -> Steps:
    """Rewrite the strings with chat's path that the double or its tests use."""
    tree, graph = context.tree, context.graph
    fakes = members.functions(context, (v for each in double.callees.values() for v in each))
    regions = [region for node in double.made for region in scopes.of(context, node)]
    regions += [scopes.of_code(context, fake.node) for fake in fakes]
    own = {url for site in double.sites if isinstance(site, Post) for url in site.urls}
    paths = (p for p in context.project.containing(PATH.encode()) if _is_near(context, p, regions))
    for string in (each for path in paths for each in _strings(context, path) if each not in own):
        values = (value for value in graph.origins(string) if value.node is string)
        spots = [tree.spot(c.node) for value in values for c in graph.cells(value) if c.node]
        is_used = any(r.holds(spot.source.path, spot.start) for r in regions for spot in spots)
        if is_used and _may_be_theirs(context, string, double.sites):
            yield Then(_respell, string)


def _is_near(context: Context, path: str, regions: list[scopes.Region]) -> bool:
    return testcode.is_test_file(context, path) and (
        any(path.startswith(region.path) for region in regions) or not _is_a_test(path)
    )


def _is_a_test(path: str) -> bool:
    return posixpath.basename(path).startswith("test")


@remembered
def _strings(context: Context, path: str) -> list[Node]:
    graph, tree = context.graph, context.tree
    patching.load_tests(graph, [path], PATH)
    roots = (root for root in patching.loaded(graph) if tree.source(root).path == path)
    strings = (each for root in roots for each in tree.within(root, cst.BaseString))
    return [each for each in strings if graph.knows(each) and _ENDS_A_URL.search(tree.text(each))]


def _may_be_theirs(context: Context, string: Node, sites: list[Site]) -> bool:
    """A whole URL that none of these posts can have belongs to another."""
    whole = {url for url in context.graph.strings(string) if "://" in url and GAP not in url}
    posts = (site for site in sites if isinstance(site, Post))
    theirs = {url for post in posts if post.url for url in context.graph.strings(post.url.cell)}
    return not whole or any(GAP in url or url in whole for url in theirs)


def _respell(context: Context, string: Node) -> Steps:
    last = [*context.tree.within(string, cst.SimpleString, cst.FormattedStringText)][-1]
    yield Replace(last, (Verbatim(context.tree.text(last).replace(PATH, "responses")),))
