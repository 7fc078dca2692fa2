"""A host that only a test names matters if that test really sends the call there."""

from collections.abc import Iterator
from dataclasses import replace

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Steps
from migrate_responses.queries import doubles, testcode
from migrate_responses.rules.client import hosts, origins
from migrate_responses.sdk import providers
from migrate_responses.syntax.tree import Node


def live_tests(context: Context, site: Site) -> Steps:
    if doubles.is_faked(context, site) or testcode.holds(context, site.node):
        return
    for url, host in _hosts_of_tests(context, site):
        if _runs_the_call(context, url, site):
            message = f"a test sends the call to {host}, which may lack `/responses`"
            yield replace(doubles.stale(url, message), by_absence=True)


def really_sends(context: Context, value: Node, site: Site) -> bool:
    """Whether the test that writes this value runs the call without a double."""
    return not doubles.is_faked(context, site) and _runs_the_call(context, value, site)


def _hosts_of_tests(context: Context, site: Site) -> Iterator[tuple[Node, str]]:
    trusted = (*providers.OPENAI_HOSTS, *providers.AZURE_HOSTS, *context.settings.allow_host)
    for client, _ in origins.clients_of(context, site):
        if not origins.is_sdk_class(origins.constructed(context, client) or ""):
            continue
        given = origins.arguments(context, client)["base_url"]
        for url in (url for option in given for url in context.constants(option.cell)):
            host = hosts.host_of(str(url.value))
            if host and url.node and testcode.holds(context, url.node):
                if not providers.matches(host, trusted):
                    yield url.node, host


@remembered
def _callers(context: Context, site: Site) -> list[Node]:
    return context.graph.callers(site.node)


def _runs_the_call(context: Context, url: Node, site: Site) -> bool:
    """A URL inside a test is that test's. One in a fixture or a constant is its whole file's."""
    tree, callers = context.tree, _callers(context, site)
    function = tree.enclosing(url, cst.FunctionDef)
    if function and function.name.value.startswith("test"):
        return any(tree.holds(function, caller) for caller in callers)
    return any(tree.source(caller) is tree.source(url) for caller in callers)
