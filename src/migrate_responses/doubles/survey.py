"""Find every double, and the calls that it covers."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

import libcst as cst

from migrate_responses.doubles.finding import (
    bystanders,
    callers,
    interceptors,
    loading,
    relays,
    screening,
    stubs,
    unfollowed,
)
from migrate_responses.doubles.model import Double
from migrate_responses.doubles.objects import members
from migrate_responses.engine.context import Context, remembered_for_the_project
from migrate_responses.engine.site import Site
from migrate_responses.flow.core.imports import module_name
from migrate_responses.flow.model import Container, Value
from migrate_responses.flow.queries import patching
from migrate_responses.queries import programs, result_uses, testcode
from migrate_responses.queries.doubles import faked, is_double
from migrate_responses.queries.kinds import Kind
from migrate_responses.queries.sites import discover, site_of
from migrate_responses.rules.client import clients
from migrate_responses.sdk.needles import CHAT
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_WORDS = (b"ompletions", b"choices", *stubs.WORDS)  # without one, a test has no double
_FEW_TESTS = 100_000  # bytes
_WORD = re.compile(rb"\w+")
_STREAMING = ("__iter__", "__aiter__", "__next__", "__anext__", "__enter__", "__aenter__")


Reply = tuple[Value, Kind]


@dataclass
class Survey:
    is_complete: bool = True
    followed: dict[Site, None] = field(default_factory=dict)  # their results are followed
    covering: dict[Site, list[Double]] = field(default_factory=lambda: defaultdict(list))
    # Each canned object, as the kind that it stands for, with the calls that it answers.
    answering: dict[Reply, list[Site]] = field(default_factory=lambda: defaultdict(list))
    replies: dict[Site, list[Reply]] = field(default_factory=lambda: defaultdict(list))
    foreign: set[Value] = field(default_factory=set)  # what is patched into other libraries


def prepare(
    context: Context,
    focus: Collection[Node] | None = None,
    in_place: Collection[Node] | None = None,
) -> None:
    """Put the project's doubles into the graph, before any rule asks it a question.

    In a large project only the tests of the calls in `focus` are read. If `in_place` is given,
    only the results of those calls are followed.
    """
    found = context.answers[survey] = Survey()
    screening.screen(context)
    if testcode.test_files(context) and patching.may_read_tests(context.graph):
        _fill(context, found, focus, in_place)


def follow(context: Context, node: Node, in_place: bool = True) -> None:
    """Lower the program's side of what `prepare` needs for one call."""
    screening.screen(context)
    if may_be_tested(context, node) and (site := _sdk_site(context, node)):
        clients.clients_of(context, site)
        context.answers[has_tests, node] = bool(_tests_of(context, [site]))
        if in_place:
            result_uses.of(context, site)


def may_be_tested(context: Context, node: Node) -> bool:
    """Whether tests have to be read for this call. A few are read whatever they import."""
    size, path = _size_of_the_tests(context), context.tree.source(node).path
    return size > 0 and (size <= _FEW_TESTS or not programs.is_beyond_the_tests(context, path))


@remembered_for_the_project
def _size_of_the_tests(context: Context) -> int:
    return sum(len(context.project.read(path)) for path in testcode.test_files(context))


def has_tests(context: Context, node: Node) -> bool:
    """Whether `follow` found tests that may concern the call."""
    return bool(context.answers.get((has_tests, node)))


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


def _fill(
    context: Context,
    found: Survey,
    focus: Collection[Node] | None,
    in_place: Collection[Node] | None,
) -> None:
    project = context.project
    tested = (node for node in focus or () if may_be_tested(context, node))
    own = [site for node in tested if (site := _sdk_site(context, node))]
    tests = _tests_of(context, own) if focus is not None else list(testcode.test_files(context))
    if not (tests or _may_patch(context)) or (focus is not None and not own):
        return
    others = testcode.test_files(context).keys() - tests
    paths = [path for path in sorted(_chat_shaped(context) - others) if _may_fake(context, path)]
    stubbed = list(stubs.of_the_sdk(context, sorted({*tests, *paths})))
    everywhere = project.containing(CHAT)
    chosen = everywhere if paths or stubbed else filter(project.is_chosen, everywhere)
    candidates = own if focus is not None and not (paths or stubbed) else discover(context, chosen)
    sites = tuple(site for site in candidates if not _is_set_up(context, site))
    followed = sites if focus is None else own
    found.followed = {s: None for s in followed if in_place is None or s.node in in_place}
    loaded = loading.load(context, paths, sites, list(found.followed))
    found.foreign = loaded.inside_other_libraries
    sites = tuple(site for site in sites if not is_test_of_a_double(context, site))
    doubles = [*interceptors.of_clients(context, loaded, sites)]
    doubles += interceptors.of_sdk_classes(context, loaded, sites)
    doubles += interceptors.of_methods(context, sites)
    for double in doubles:
        if double.sites and not double.obstacle:
            double.obstacle = bystanders.obstacle(context, loaded, double)
    _file_replies(context, found, doubles)
    answers = [value for value, _ in found.answering]
    doubles += [*relays.inspected(context, loaded.relays, loaded.targets, doubles)]
    doubles += [*unfollowed.of_other_packages(context, sites, doubles)]
    doubles += [*unfollowed.of_stubs(context, stubbed, sites, doubles)]
    doubles += unfollowed.of_values(context, loaded, sites, answers)
    for double in doubles:
        for site in double.sites:
            found.covering[site].append(double)
    _tell_the_rules(context, found)


def _file_replies(context: Context, found: Survey, doubles: list[Double]) -> None:
    for double in doubles:
        if double.obstacle:
            continue  # it stays as it is, and so does what it answers
        for site, callees in double.callees.items():
            answers = [each for callee in callees for each in members.answers(context, callee)]
            if site.wrapper:  # they stand for a raw response
                answers = members.results_of(context, members.entered(context, answers), "parse")
            _answer(context, found, site, answers)
    for site in found.followed:
        for value, kind in result_uses.arrivals(context, site):
            _answer(context, found, site, [value], kind)


def _tell_the_rules(context: Context, found: Survey) -> None:
    known = faked(context)
    known.sites.update(found.replies)
    for site, covering in found.covering.items():
        if any(not double.obstacle or "in-place" in double.obstacle.ways for double in covering):
            known.sites.add(site)
        callees = [callee for double in covering for callee in double.callees.get(site, ())]
        if members.see_arguments(context, callees):
            known.inspected.add(site)


def _sdk_site(context: Context, node: Node) -> Site | None:
    site = site_of(context, node)
    return site if site and site.resources else None


def _tests_of(context: Context, sites: list[Site]) -> list[str]:
    """The tests that may hold a double of these sites, and the code that tests share.

    Following a site's callers costs more than reading a few tests, so it only narrows down many.
    """
    found, size, shared = _suspects(context)
    if size > _FEW_TESTS:
        found = _leading_to(context, sites, found)
    return sorted({*found, *shared}) if size else []


@remembered_for_the_project
def _suspects(context: Context) -> tuple[list[str], int, list[str]]:
    """The tests whose text leaves room for a double, their size, and the modules of helpers."""
    tests, read = testcode.test_files(context), context.project.read
    shared = [path for path in tests if not posixpath.basename(path).startswith("test")]
    others = (path for path in _chat_shaped(context) if path not in tests)
    helpers = [path for path in others if _may_fake(context, path)]
    found = [path for path in tests if any(word in read(path) for word in _WORDS)]
    return found, sum(len(read(path)) for path in (*found, *helpers)), [*shared, *helpers]


def _may_patch(context: Context) -> bool:
    """A test that patches a function around the call needs none of chat's words."""
    texts = map(context.project.read, testcode.test_files(context))
    return any(b"patch" in text or b"setattr" in text for text in texts)


def _chat_shaped(context: Context) -> set[str]:
    return {*context.project.containing(b"ompletions"), *context.project.containing(b"choices")}


@remembered_for_the_project
def _naming(context: Context) -> dict[bytes, list[str]]:
    """The suspects by each word that they hold."""
    found: dict[bytes, list[str]] = defaultdict(list)
    for path in _suspects(context)[0]:
        for word in set(_WORD.findall(context.project.read(path))):
            found[word].append(path)
    return found


def _leading_to(context: Context, sites: list[Site], tests: list[str]) -> list[str]:
    """Those of these tests that call any of the sites or name their modules."""
    calling: set[str] = set()
    for site in sites:
        found = callers.of(context, site)
        if found.is_served:
            return tests
        calling.update(path for path, _ in found.in_tests)
    modules = {module_name(context.tree.source(site.node).path).encode() for site in sites}
    return [*calling, *(path for name in modules for path in _naming(context).get(name, ()))]


def _answer(
    context: Context, found: Survey, site: Site, values: list[Value], kind: Kind = "result"
) -> None:
    """Record that these values answer the site, and so do the chunks of any that are streams."""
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


def _may_fake(context: Context, path: str) -> bool:
    data = context.project.read(path)
    is_likely = path in testcode.test_files(context) or any(
        re.search(rb"""%s(?:["']?\s*[=:]|(?<=def %s)|(?<=class %s))""" % (word, word, word), data)
        for word in (b"completions", b"choices")
    )
    return is_likely and testcode.is_test_file(context, path)


def _is_set_up(context: Context, site: Site) -> bool:
    """Whether a test only names the method, to save it or to hand it to a helper of its own.

    A glance may stop before it gets to a call, so there the syntax decides.
    """
    if not testcode.holds(context, site.node) or site.requests:
        return False
    return context.graph.is_complete or not nodes.invocation(context.tree, site.node)
