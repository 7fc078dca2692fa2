"""Find every double, and the calls that it covers."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import libcst as cst

from migrate_responses.flow.mocks import Mock
from migrate_responses.flow.model import Class, Function, Instance, Outside, Use, Value
from migrate_responses.needles import CHAT
from migrate_responses.rules import clients
from migrate_responses.rules.context import Context, remembered
from migrate_responses.rules.doubles import (
    coverage,
    is_double,
    loading,
    members,
    parts,
    stubs,
    testcode,
)
from migrate_responses.rules.sites import METHODS, Site, discover, reads_leading_to
from migrate_responses.syntax.tree import Node

RESOURCES = "openai.resources."
_RECORDS = ("assert_called_", "assert_awaited_", "assert_any_", "assert_has_", "call_", "await_")


@dataclass(eq=False)
class Double:
    node: Node
    sites: list[Site] = field(default_factory=list)
    client: Value | None = None  # its `chat.completions` becomes `responses`
    mention: Use | None = None  # of `.chat` on a real client, which `client` shadows
    target: loading.Target | None = None  # a method of the SDK's class, or a wrapper
    callees: dict[Site, list[Value]] = field(default_factory=dict)  # what each site calls
    stale: str = ""  # why it cannot be mended


@dataclass
class Survey:
    doubles: list[Double] = field(default_factory=list)
    covering: dict[Site, list[Double]] = field(default_factory=lambda: defaultdict(list))
    answering: dict[Value, list[Site]] = field(default_factory=lambda: defaultdict(list))
    callees: set[Value] = field(default_factory=set)  # the stand-ins for methods and wrappers


def prepare(context: Context) -> None:
    """Put the project's doubles into the graph, before any rule asks it a question."""
    if testcode.test_files(context):
        loading.screen(context)
    survey(context)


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


def sees_arguments(context: Context, site: Site) -> bool:
    """Whether a test looks at what the call is given, so that its messages should stay a list."""
    for double in survey(context).covering.get(site, ()):
        for callee in double.callees.get(site, ()):
            if is_inspected(context, callee) or any(
                _reads_arguments(context, f) for f in members.functions(context, [callee])
            ):
                return True
    return False


def is_inspected(context: Context, callee: Value) -> bool:
    names = members.names(context, callee) if isinstance(callee, Mock) else []
    idle = ("assert_called_once", "assert_awaited_once", "call_count", "await_count")
    return any(n == "mock_calls" or (n.startswith(_RECORDS) and n not in idle) for n in names)


@remembered
def survey(context: Context) -> Survey:
    found, project = Survey(), context.project
    tests = list(testcode.test_files(context))
    loader = context.graph.loader
    if tests and loader.allowance < math.inf:  # a glance cannot tell what a double covers
        loader.is_partial = True
    if not tests or loader.is_partial:
        return found
    shaped = sorted({*project.containing(b"ompletions"), *project.containing(b"choices")})
    paths = [path for path in shaped if _may_fake(context, path)]
    stubbed = list(stubs.find(context, sorted({*tests, *paths})))
    everywhere = project.containing(CHAT)
    chosen = everywhere if paths or stubbed else filter(project.is_chosen, everywhere)
    sites = [site for site in discover(context, chosen) if not _is_set_up(context, site)]
    loaded = loading.load(context, paths, sites)
    sites = [site for site in sites if not is_test_of_a_double(context, site)]
    found.doubles += _of_clients(context, loaded, sites)
    found.doubles += _of_methods(context, loaded, sites)
    for double in found.doubles:
        for site, callees in double.callees.items():
            found.callees.update(callees, members.functions(context, callees))
            for reply in (r for callee in callees for r in members.answers(context, callee)):
                found.answering[reply].append(site)
    found.callees |= loaded.within
    found.doubles += _opaque(context, loaded, stubbed, sites, found)
    for double in found.doubles:
        for site in double.sites:
            found.covering[site].append(double)
    return found


def _may_fake(context: Context, path: str) -> bool:
    defines = rb"""(completions|choices)["']?\s*[=:]|(def|class) (completions|choices)"""
    is_likely = path in testcode.test_files(context) or re.search(
        defines, context.project.read(path)
    )
    return bool(is_likely) and testcode.is_test_file(context, path)


def _is_set_up(context: Context, site: Site) -> bool:
    """Whether a test only names the method, to save it or to hand it to a helper of its own."""
    return testcode.holds(context, site.node) and not site.requests


def _reads_arguments(context: Context, function: Function) -> bool:
    named = [p.cell for p in function.parameters if p.name == "messages"]
    cells = [*named, *(function.options.cells[:1] if function.options else ())]
    names = [cell.node.name.value for cell in cells if isinstance(cell.node, cst.Param)]
    body = getattr(function.node, "body", function.node)
    return any(name.value in names for name in context.tree.within(body, cst.Name))


def _of_clients(context: Context, loaded: loading.Loaded, sites: list[Site]) -> Iterator[Double]:
    """Stand-ins for a client, and real clients whose `chat` a test meddles with."""
    reach: dict[Value | str, list[Site]] = defaultdict(list)
    for site in sites:
        for value in dict.fromkeys(value for value, _ in clients.clients_of(context, site)):
            reach[_identity(value)].append(site)
    live = {use for s in sites for r in s.resources for use in reads_leading_to(context, r)}
    shadows = [_shadow(context, use) for use in loaded.mentions if use not in live]
    context.graph.flow.solve()
    for double, real in filter(None, shadows):
        sharing = list(dict.fromkeys(site for value in real for site in reach[_identity(value)]))
        yield _client(context, double, [double.node], sharing, sites)
    lost = [seed for seed in loaded.seeds if getattr(seed, "name", "") != "beta"]
    for value in dict.fromkeys([*(each for each in reach if isinstance(each, Value)), *lost]):
        if value.node and is_double(context, value):
            double = Double(value.node, client=value)
            yield _client(context, double, _made_at(context, value), reach[value], sites)


def _identity(client: Value) -> Value | str:
    return getattr(client, "path", None) or client


def _shadow(context: Context, mention: Use) -> tuple[Double, list[Value]] | None:
    """A mock that takes the part of the real client at this one mention."""
    before = mention.cell.maker
    read = before if before and before.key == "beta" else mention
    real = [
        value
        for value in context.present(read.cell)
        if isinstance(value, Outside) and not is_double(context, value)
        if not (value.path or "").startswith(("openai.resources", "openai.types"))
    ]
    if not real:
        return None
    shadow = Mock(mention.node)
    context.graph.flow.semantics.actions[mention.kind](context.graph.flow, mention, shadow)
    for value in members.below(context, [shadow], "chat"):
        context.graph.cells(value)
    return Double(mention.node, client=shadow, mention=mention), [*real]


def resources(context: Context, client: Value) -> list[Value]:
    """What stands in for `chat.completions`."""
    holders = [client, *members.member(context, client, "beta")]
    return members.below(context, holders, "chat", "completions")


def _client(
    context: Context, double: Double, made: list[Node], reach: list[Site], sites: list[Site]
) -> Double:
    assert double.client is not None
    found = resources(context, double.client)
    is_bare = not any(members.names(context, resource) for resource in found)
    callees = {
        site: members.below(context, found, *filter(None, [site.wrapper]), site.method)
        for site in (reach or sites if found else ())
    }
    able = [site for site in callees if callees[site] or is_bare]
    double.sites = coverage.covered(context, made, able, bool(reach), bool(reach))
    double.callees = {site: callees[site] for site in double.sites}
    return double


def _made_at(context: Context, value: Value) -> list[Node]:
    """A class is made where it is called, or handed to a patch."""
    of = value.of if isinstance(value, Instance) else value
    cells = context.graph.cells(of) if isinstance(of, Class) else []
    named = [
        c.node for c in cells if c.role == "read" and c.node and testcode.holds(context, c.node)
    ]
    return named or [node for node in [value.node] if node]


def _of_methods(context: Context, loaded: loading.Loaded, sites: list[Site]) -> Iterator[Double]:
    """Patches of the SDK's own classes, and stand-ins for a resource or a method alone."""
    for target in loaded.installed:
        paths = [owner.path or "" for owner in target.owners if isinstance(owner, Outside)]
        path = next((p for p in paths if p.startswith(RESOURCES) and ".chat" in p), None)
        if path is not None:
            whole = f"{path}.{target.write.key}"
            reach = [site for site in sites if _goes_through(context, site, whole)]
            double = Double(target.patch.node, target=target)
            double.sites = coverage.covered(context, [double.node], reach, True)
            double.callees = dict.fromkeys(double.sites, context.present(target.patch.stand_in))
            if not path.endswith("Completions") or target.write.key not in METHODS:
                double.stale = "this patch of the SDK's chat resource has no rewrite"
            yield double
    alone: dict[Value, Double] = {}
    for site in sites:
        given = [(v, [site.method]) for v in context.present(site.use.cell)]
        given += [(v, []) for request in site.requests for v in context.present(request.use.cell)]
        for value, path_to_method in given:
            if value.node and is_double(context, value):
                double = alone.setdefault(value, Double(value.node))
                double.sites.append(site)
                double.callees[site] = members.below(context, [value], *path_to_method)
    yield from alone.values()


def _goes_through(context: Context, site: Site, path: str) -> bool:
    """Whether the site may use this class or method of the SDK."""
    method = path.rpartition(".")[2]
    values = (value for value, _ in clients.clients_of(context, site))
    roots = [getattr(v, "root", None) or "" for v in values if not is_double(context, v)]
    return (method not in METHODS or method == site.method) and any(
        not root or ("openai" in root and ("Async" in root) == ("Async" in path))
        for root in roots or [""]
    )


def _opaque(
    context: Context,
    loaded: loading.Loaded,
    found: list[stubs.Stub],
    sites: list[Site],
    so_far: Survey,
) -> Iterator[Double]:
    """Stubs, and whatever is chat-shaped in a test and was not seen to reach its call."""
    openai = [s for s in sites if any(_goes_through(context, s, a) for a in ("", "Async"))]
    for stub in found:
        double = Double(stub.node, stale=stub.message)
        if stub.is_sure:
            double.sites = coverage.covered(context, [stub.node], openai, True)
        else:
            regions = set(coverage.scope(context, stub.node))
            near = (
                d
                for d in so_far.doubles
                if d.sites and regions & {*coverage.scope(context, d.node)}
            )
            answered = {site for each in near for site in each.sites}
            called = coverage.called(context, stub.node, openai)
            double.sites = [site for site in called if site not in answered]
        yield double
    replies = [seed for seed in loaded.seeds if "choices" in members.names(context, seed)]
    arrived = {v for site in sites for v, _ in parts.arrivals(context, site)} if replies else set()
    for seed in replies:
        if seed.node and not (seed in so_far.answering or seed in arrived or seed in loaded.within):
            if _is_lost(context, seed):
                double = Double(seed.node, stale="this reply takes a way that cannot be followed")
                double.sites = coverage.covered(context, _made_at(context, seed), openai, False)
                yield double


def _is_lost(context: Context, reply: Value) -> bool:
    """Whether the program's code is never seen to read it."""
    return all(testcode.holds(context, use.node) for use in members.uses(context, reply))
