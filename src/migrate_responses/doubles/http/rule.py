"""Find the doubles that cover a raw HTTP post, and rewrite them with it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from migrate_responses.doubles import obstacles
from migrate_responses.doubles.finding import patches, stubs, unfollowed
from migrate_responses.doubles.http import bodies, sent
from migrate_responses.doubles.model import EVERY_WAY, Double, Obstacle, Target
from migrate_responses.doubles.objects import members
from migrate_responses.doubles.survey import may_be_tested
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Needs, Steps, Then
from migrate_responses.flow.model import Cell, Function, Value
from migrate_responses.flow.queries import patching
from migrate_responses.queries import testcode
from migrate_responses.queries.doubles import faked, is_double
from migrate_responses.rules.http import posts

_WORDS = (b"requests", b"httpx", b"post", b"ession", b"choices")  # a file with a double has one
_ASSIGNED = ("post", "request")


def doubles(context: Context, post: posts.Post) -> Steps:
    """This runs before the rules for the body, which ask whether a test looks at it."""
    if not may_be_tested(context, post.node) or not patching.may_read_tests(context.graph):
        return
    for double in _covering(context).get(post, ()):
        if double.obstacle:
            yield obstacles.problem(context, post, double.obstacle)
        else:
            yield Then(_move, double)
    yield from (obstacles.problem(context, post, each) for each in _checked_wrappers(context, post))
    responses = context.graph.results(post.use)
    for response in _in_place_of(context, responses):
        yield from obstacles.all_or_nothing(
            context, post, EVERY_WAY, bodies.of_responses, (response,)
        )
    for data in _in_place_of(context, _json_of(context, responses)):
        yield from obstacles.all_or_nothing(context, post, EVERY_WAY, bodies.body, data)


@remembered
def _targets(context: Context) -> list[Target]:
    read, tests = context.project.read, testcode.test_files(context)
    paths = [path for path in tests if any(word in read(path) for word in _WORDS)]
    return patches.in_files(context, paths, _ASSIGNED)


@remembered
def _covering(context: Context) -> dict[Site, list[Double]]:
    project, tests = context.project, testcode.test_files(context)
    programs = [path for path in project.containing(posts.PATH.encode()) if path not in tests]
    sites = tuple(dict.fromkeys([*posts.discover(context, programs), *context.posts.values()]))
    found = list(patches.of_library_calls(context, sites, _targets(context)))
    found += [*unfollowed.of_stubs(context, list(stubs.of_http(context, [*tests])), sites, found)]
    covering: dict[Site, list[Double]] = defaultdict(list)
    for double in found:
        for site in double.sites:
            covering[site].append(double)
            callees = double.callees.get(site, [])
            is_read = any(members.is_inspected(context, callee) for callee in callees)
            if is_read or members.functions(context, callees):
                faked(context).inspected.add(site)
    return covering


def _move(context: Context, double: Double) -> Steps:
    steps = obstacles.all_or_nothing(context, double.sites[0], EVERY_WAY, _rewrite, double)
    if steps:  # one that only fails, or answers anything, suits both APIs
        yield from (Needs(site, double.node) for site in double.sites)
    yield from steps


def _rewrite(context: Context, double: Double) -> Steps:
    for callee in dict.fromkeys(callee for each in double.callees.values() for callee in each):
        yield from bodies.of_responses(context, members.answers(context, callee))
        yield from sent.checks_of(context, callee, tuple(double.sites))
    yield from sent.urls(context, double)


@remembered
def _patched_functions(context: Context) -> list[tuple[Function, Target]]:
    """The project's own functions that tests replace."""
    originals = ((target, patches.original(context, target)) for target in _targets(context))
    return [(f, target) for target, each in originals for f in members.functions(context, each)]


def _in_place_of(context: Context, real: Sequence[Value]) -> list[Value]:
    """What tests hand to the readers of these values, directly or from a patched function."""
    cells: dict[Cell, None] = {cell: None for value in real for cell in context.graph.cells(value)}
    read = (cell for cell in cells if any(use.kind in ("attribute", "item") for use in cell.uses))
    found = [value for cell in read for value in context.present(cell) if is_double(context, value)]
    for function, target in _patched_functions(context):
        if function.returns in cells:
            stand_ins = context.present(target.patch.stand_in)
            found += [answer for each in stand_ins for answer in members.answers(context, each)]
    return list(dict.fromkeys(found))


def _json_of(context: Context, responses: Sequence[Value]) -> list[Value]:
    graph = context.graph
    methods = (use for value in responses for use in graph.uses(value) if use.key == "json")
    calls = (call for method in methods for call in method.calls)
    return [v for call in calls for v in graph.origins(call.result) if v.node is call.node]


def _checked_wrappers(context: Context, post: posts.Post) -> Iterator[Obstacle]:
    """A test checks what a patched function is given, and the body is among that."""
    dicts = post.requests[0].options.dicts
    reached = {cell for each in dicts for cell in context.graph.cells(each)}
    for function, target in _patched_functions(context):
        if any(members.is_inspected(context, v) for v in context.present(target.patch.stand_in)):
            is_given = any(parameter.cell in reached for parameter in function.parameters)
            if is_given or function.options in dicts:
                yield Obstacle(target.patch.node, "the test checks arguments that change shape")
