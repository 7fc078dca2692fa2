"""The calls that are covered by a stub, or by a double that the graph cannot follow."""

from collections.abc import Iterator

from migrate_responses.doubles.finding import coverage, interceptors, loading
from migrate_responses.doubles.finding.interceptors import Double
from migrate_responses.doubles.finding.stubs import Stub
from migrate_responses.doubles.objects import members
from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.flow.model import Function, Instance, Value
from migrate_responses.queries import result_uses, testcode

_READ_BY_HELPERS = ("finish_reason", "refusal", "tool_calls", "delta", "logprobs")
_UNCHANGED = ("model", "temperature", "top_p", "stream", "timeout", "user", "metadata")


def find(
    context: Context,
    loaded: loading.Loaded,
    stubs: list[Stub],
    sites: list[Site],
    mendable: list[Double],
    answers: list[Value],
) -> Iterator[Double]:
    openai = [
        s for s in sites if any(interceptors.goes_through(context, s, a) for a in ("", "Async"))
    ]
    for stub in stubs:
        covered = _stubbed(context, stub, openai, mendable)
        covered += [
            s for s in sites if stub.is_package and s not in covered and _gains_imports(context, s)
        ]
        yield Double(stub.node, covered, stale=stub.message)
    for node in loaded.strays:
        covered = coverage.covered(context, [node], openai, True)
        yield Double(
            node, covered, stale="this replaces a chat method in a way that has no rewrite"
        )
    followed = {*answers, *(value for inside in loaded.installed.values() for value in inside)}
    for seed in loaded.seeds:
        if seed.node and seed not in followed and _is_lost_reply(context, seed):
            covered = coverage.covered(context, interceptors.made_at(context, seed), openai, False)
            yield Double(seed.node, covered, stale="this reply takes a way that cannot be followed")
    for target in loaded.targets:
        if target.write.key in loaded.wrappers:
            yield from _inspected_wrapper(context, target, loaded)


def _stubbed(context: Context, stub: Stub, sites: list[Site], mendable: list[Double]) -> list[Site]:
    """A stub that may be for anything must be serving the calls that nothing else intercepts."""
    if stub.is_sure:
        return coverage.covered(context, [stub.node], sites, True)
    return [
        site
        for site in sites
        if coverage.calls(
            context, stub.node, site, (n for d in mendable if site in d.sites for n in d.made)
        )
    ]


def _gains_imports(context: Context, site: Site) -> bool:
    """Whether a module that tests import may come to need more of the package."""
    name = testcode.module_name(context.tree.source(site.node).path).encode()
    is_imported = any(name in context.project.read(path) for path in testcode.test_files(context))
    return is_imported and not result_uses.of(context, site).reads.isdisjoint(_READ_BY_HELPERS)


def _is_lost_reply(context: Context, value: Value) -> bool:
    """Whether it has `choices` that the program's code is never seen to read."""
    is_made = not isinstance(value, Instance) or interceptors.made_at(context, value) != [
        value.node
    ]
    is_reply = is_made and "choices" in members.names(context, value)
    return is_reply and all(testcode.holds(context, u.node) for u in members.uses(context, value))


def _inspected_wrapper(
    context: Context, target: loading.Target, loaded: loading.Loaded
) -> Iterator[Double]:
    """A test checks what a patched wrapper is given, and that changes with the call inside it."""
    if not any(members.is_inspected(context, v) for v in context.present(target.patch.stand_in)):
        return
    name = str(target.write.key)
    original = context.graph.flow.read("attribute", target.write.node, target.write.cell, name)
    for function in members.functions(context, context.present(original)):
        sites = loaded.wrappers[name].get(function, [])
        changed = [site for site in sites if _changes_arguments(site, function)]
        yield Double(
            target.patch.node, changed, stale="the test checks arguments that change shape"
        )


def _changes_arguments(site: Site, wrapper: Function) -> bool:
    passed_on = (
        o for request in site.requests for o in request.options if o.home is wrapper.options
    )
    has_keys = wrapper.options is not None and any(o.name not in _UNCHANGED for o in passed_on)
    return has_keys or site.offers_tools
