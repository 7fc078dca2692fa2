"""Doubles that have no rewrite: stubs, and patches or replies that the graph cannot follow."""

import sys
from collections import defaultdict
from collections.abc import Iterator

from migrate_responses.doubles.finding import coverage, interceptors, loading, scopes
from migrate_responses.doubles.finding.stubs import Stub
from migrate_responses.doubles.model import (
    CHANGING_THE_METHOD,
    CHANGING_THE_RESULT,
    EVERY_WAY,
    Double,
    Sites,
    Target,
)
from migrate_responses.doubles.objects import members
from migrate_responses.engine.context import Context, remembered_for_the_project
from migrate_responses.engine.site import Site
from migrate_responses.flow.core.imports import module_name
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import Instance, Value
from migrate_responses.queries import result_uses, testcode
from migrate_responses.rules.client import clients, origins
from migrate_responses.sdk.packages import WITHOUT_A_CLIENT
from migrate_responses.sdk.providers import LOOK_ALIKES
from migrate_responses.syntax.tree import Node

_READ_BY_HELPERS = ("finish_reason", "refusal", "tool_calls", "delta", "logprobs")
_KNOWN_PACKAGES = {*sys.stdlib_module_names, *WITHOUT_A_CLIENT, *LOOK_ALIKES, "pytest_mock"}
_RUNNERS = ("asyncio", "concurrent", "multiprocessing", "anyio", "trio", "asgiref", "starlette")


def of_stubs(
    context: Context, stubs: list[Stub], sites: Sites, others: list[Double]
) -> Iterator[Double]:
    """A stub that may be for anything must be serving the calls that nothing else intercepts."""
    intercepted: dict[Site, list[Node]] = defaultdict(list)
    for double in others:
        for site in double.sites:
            intercepted[site] += double.made
    candidates = _of_the_sdk(context, sites)  # a post has no client, and so counts too
    for stub in stubs:
        if stub.is_sure:
            covered = coverage.covered(context, [stub.node], candidates, True)
        else:
            covered = coverage.seen_called(context, stub.node, candidates, intercepted)
        yield Double.blocking(covered, stub.node, stub.message, EVERY_WAY)
        if stub.is_package:
            yield from _importing(context, stub, [site for site in sites if site not in covered])


def _importing(context: Context, stub: Stub, sites: list[Site]) -> Iterator[Double]:
    """A module that is imported under the stub may come to import more of the package."""
    imported = [site for site in sites if _is_imported_under(context, stub, site)]
    helped = [s for s in imported if result_uses.of(context, s).reads & {*_READ_BY_HELPERS}]
    yield Double.blocking(helped, stub.node, stub.message, CHANGING_THE_RESULT)
    yield Double.blocking(imported, stub.node, stub.message, EVERY_WAY[1:])


def _is_imported_under(context: Context, stub: Stub, site: Site) -> bool:
    importers = _importers(context, context.tree.source(site.node).path)
    regions = scopes.of(context, stub.node)
    if any(region.is_whole for region in regions):  # what it puts in `sys.modules` stays there
        name = module_name(context.tree.source(site.node).path).encode()
        naming = {*context.project.containing(name), *(path for path, _ in importers)}
        return not naming.isdisjoint(testcode.test_files(context))
    return any(region.holds(*place) for region in regions for place in importers)


@remembered_for_the_project
def _importers(context: Context, path: str) -> list[tuple[str, int]]:
    """The files and offsets of the imports that run this module, directly or not."""
    importers = context.graph.imports.importers
    modules = reach([path], lambda each: (importer for importer, _ in importers(each)))
    return [(importer, each.start) for module in modules for importer, each in importers(module)]


def of_values(
    context: Context, loaded: loading.Loaded, sites: Sites, answers: list[Value]
) -> Iterator[Double]:
    """Patches and replies that the graph sees being made, and cannot follow to a call."""
    candidates = _of_the_sdk(context, sites)
    for node in loaded.strays:
        covered = coverage.covered(context, [node], candidates, True)
        message = "this replaces a part of chat in a way that has no rewrite"
        yield Double.blocking(covered, node, message, CHANGING_THE_METHOD)
    installed = (inside for each, inside in loaded.installed.items() if not _is_a_runner(each))
    followed = {*answers, *(value for inside in installed for value in inside)}
    for seed in loaded.seeds:
        if seed.node and seed not in followed and _is_lost_reply(context, seed):
            covered = coverage.covered(
                context, interceptors.made_at(context, seed), candidates, False
            )
            message = "this reply takes a way that cannot be followed"
            yield Double.blocking(covered, seed.node, message, CHANGING_THE_RESULT)


def of_other_packages(context: Context, sites: Sites, others: list[Double]) -> Iterator[Double]:
    """A client or a method that a test takes from an unknown package may be a fake of chat."""
    given = [(site, value) for site in sites for value, _ in clients.clients_of(context, site)]
    for site, callees in (pair for double in others for pair in double.callees.items()):
        given += ((site, callee) for callee in callees)
    for site, value in given:
        package = (getattr(value, "root", None) or "").partition(".")[0]
        is_unknown = bool(package) and package not in _KNOWN_PACKAGES
        if is_unknown and value.node and origins.is_of_a_test(context, site, value):
            message = f"this comes from `{package}`, and may be a fake that serves only chat"
            yield Double.blocking([site], value.node, message, CHANGING_THE_METHOD)


def _is_a_runner(target: Target) -> bool:
    """Whether it patches what may run the call, as `asyncio.to_thread` does."""
    roots = (getattr(owner, "root", None) or "" for owner in target.owners)
    return any(root.partition(".")[0] in _RUNNERS for root in roots)


def _of_the_sdk(context: Context, sites: Sites) -> Sites:
    kinds = (interceptors.going_through(context, sites, kind) for kind in ("", "Async"))
    found = {site for each in kinds for site in each}
    return tuple(site for site in sites if site in found)


def _is_lost_reply(context: Context, value: Value) -> bool:
    """Whether it has `choices` that the program's code is never seen to read."""
    is_made = not isinstance(value, Instance) or interceptors.made_at(context, value) != [
        value.node
    ]
    is_reply = is_made and "choices" in members.names(context, value)
    return is_reply and all(testcode.holds(context, u.node) for u in members.uses(context, value))
