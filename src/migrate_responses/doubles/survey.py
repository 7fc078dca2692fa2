"""Find every double, and the calls that it covers."""

import math
import posixpath
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

import libcst as cst

from migrate_responses.doubles.finding import (
    coverage,
    interceptors,
    loading,
    screening,
    stubs,
    unfollowed,
)
from migrate_responses.doubles.finding.interceptors import Double
from migrate_responses.doubles.objects import members
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.flow.model import Container, Outside, Value
from migrate_responses.queries import result_uses, testcode
from migrate_responses.queries.doubles import faked, is_double
from migrate_responses.queries.kinds import Kind
from migrate_responses.queries.sites import discover, site_of
from migrate_responses.rules.client import clients
from migrate_responses.sdk.needles import CHAT
from migrate_responses.syntax.tree import Node

_STREAMING = ("__iter__", "__aiter__", "__next__", "__anext__", "__enter__", "__aenter__")


Reply = tuple[Value, Kind]


@dataclass
class Survey:
    is_complete: bool = True
    followed: dict[Site, None] = field(default_factory=dict)  # their readers' doubles are filed
    covering: dict[Site, list[Double]] = field(default_factory=lambda: defaultdict(list))
    # Each canned object, as the kind that it stands for, with the calls that it answers.
    answering: dict[Reply, list[Site]] = field(default_factory=lambda: defaultdict(list))
    replies: dict[Site, list[Reply]] = field(default_factory=lambda: defaultdict(list))
    foreign: set[Value] = field(default_factory=set)  # what is patched into other libraries


def prepare(context: Context, focus: Collection[Node] | None = None) -> None:
    """Put the project's doubles into the graph, before any rule asks it a question.

    In a large project only the tests of the calls in `focus` are read.
    """
    found = context.answers[survey] = Survey()
    loader = context.graph.loader
    screening.screen(context)
    if testcode.test_files(context) and loader.allowance < math.inf:
        loader.is_partial = True  # a glance cannot tell what a double covers
    elif testcode.test_files(context):
        _fill(context, found, focus)


def follow(context: Context, node: Node) -> None:
    """Lower the program's side of what `prepare` needs for one call."""
    screening.screen(context)
    if testcode.test_files(context) and (site := _sdk_site(context, node)):
        clients.clients_of(context, site)
        result_uses.of(context, site)


def survey(context: Context) -> Survey:
    """What `prepare` found; if it could not be run, every call may have an unseen double."""
    found: Survey = context.answers.setdefault(survey, Survey(is_complete=False))
    return found


def is_test_of_a_double(context: Context, site: Site) -> bool:
    """Whether this is no request at all: only doubles reach it, in a test's own code."""
    if not testcode.holds(context, site.node):
        return False
    around = (n for n in context.tree.ancestors(site.node) if isinstance(n, cst.FunctionDef))
    is_in_a_test = testcode.is_collected(context.tree.source(site.node).path) or any(
        function.name.value.startswith("test") for function in around
    )
    values = [value for value, _ in clients.clients_of(context, site)]
    only_doubles = bool(values) and all(is_double(context, value) for value in values)
    return is_in_a_test and (only_doubles or _is_set_up(context, site))


def _fill(context: Context, found: Survey, focus: Collection[Node] | None) -> None:
    project = context.project
    own = [site for node in focus or () if (site := _sdk_site(context, node))]
    tests = _tests_of(context, own) if focus is not None else list(testcode.test_files(context))
    if not tests:
        return
    others = testcode.test_files(context).keys() - tests
    shaped = {*project.containing(b"ompletions"), *project.containing(b"choices")} - others
    paths = [path for path in sorted(shaped) if _may_fake(context, path)]
    stubbed = list(stubs.find(context, sorted({*tests, *paths})))
    everywhere = project.containing(CHAT)
    chosen = everywhere if paths or stubbed else filter(project.is_chosen, everywhere)
    sites = own if focus is not None and not (paths or stubbed) else discover(context, chosen)
    sites = [site for site in sites if not _is_set_up(context, site)]
    found.followed = dict.fromkeys(sites if focus is None else own)
    loaded = loading.load(context, paths, sites, list(found.followed))
    sites = [site for site in sites if not is_test_of_a_double(context, site)]
    doubles = [*interceptors.of_clients(context, loaded, sites)]
    doubles += interceptors.of_methods(context, loaded, sites)
    for double in doubles:
        for site, callees in double.callees.items():
            answers = [each for callee in callees for each in members.answers(context, callee)]
            _answer(context, found, site, _parsed(context, answers) if site.wrapper else answers)
    for site in found.followed:
        for value, kind in result_uses.arrivals(context, site):
            _answer(context, found, site, [value], kind)
    for target, inside in loaded.installed.items():
        owners = [owner.path for owner in target.owners if isinstance(owner, Outside)]
        found.foreign |= inside if any(path and "openai" not in path for path in owners) else set()
    answers = [value for value, _ in found.answering]
    doubles += [*unfollowed.find(context, loaded, stubbed, sites, doubles, answers)]
    for double in doubles:
        for site in double.sites:
            found.covering[site].append(double)
    known = faked(context)
    known.sites.update(found.covering, found.replies)
    for site, covering in found.covering.items():
        callees = [callee for double in covering for callee in double.callees.get(site, ())]
        if members.see_arguments(context, callees):
            known.inspected.add(site)


def _sdk_site(context: Context, node: Node) -> Site | None:
    site = site_of(context, node)
    return site if site and site.resources else None


def _tests_of(context: Context, sites: list[Site]) -> list[str]:
    """The tests that call these sites or name their modules, and the code that those share."""
    tests = testcode.test_files(context)
    ways = [coverage.way(context, site) for site in sites]
    if any(way.is_served for way in ways):
        return list(tests)
    modules = {testcode.module_name(context.tree.source(site.node).path) for site in sites}
    found = {path for way in ways for path, _ in way.steps}
    found.update(p for name in modules for p in tests if name.encode() in context.project.read(p))
    shared = (path for path in tests if not posixpath.basename(path).startswith("test"))
    return sorted({*found, *shared}) if found else []


def _answer(
    context: Context, found: Survey, site: Site, values: list[Value], kind: Kind = "result"
) -> None:
    """File these replies, and the chunks of those that are streams."""
    for value in values:
        if site in found.answering[value, kind]:
            continue
        found.answering[value, kind].append(site)
        found.replies[site].append((value, kind))
        if kind == "result" and isinstance(value, Container) and not value.keyed:
            _answer(context, found, site, members.elements(context, value), "chunk")
        for name in _STREAMING if kind == "result" and is_double(context, value) else ():
            for method in members.member(context, value, name):
                inner: Kind = "chunk" if name.endswith("next__") else "result"
                _answer(context, found, site, members.answers(context, method), inner)


def _parsed(context: Context, raws: list[Value]) -> list[Value]:
    """What `parse()` gives on these stand-ins for a raw response."""
    entered = members.below(context, raws, "__enter__") + members.below(context, raws, "__aenter__")
    raws = raws + [raw for method in entered for raw in members.answers(context, method)]
    methods = members.below(context, raws, "parse")
    return [answer for method in methods for answer in members.answers(context, method)]


def _may_fake(context: Context, path: str) -> bool:
    defines = rb"""(completions|choices)["']?\s*[=:]|(def|class) (completions|choices)"""
    is_likely = path in testcode.test_files(context) or re.search(
        defines, context.project.read(path)
    )
    return bool(is_likely) and testcode.is_test_file(context, path)


def _is_set_up(context: Context, site: Site) -> bool:
    """Whether a test only names the method, to save it or to hand it to a helper of its own."""
    return testcode.holds(context, site.node) and not site.requests
