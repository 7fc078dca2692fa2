"""Prove that every client that can reach a call is the OpenAI SDK's, on a host with Responses."""

from collections.abc import Iterator
from dataclasses import replace

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Host, Problem, Skip, Step, Steps
from migrate_responses.queries import deployed, doubles, testcode
from migrate_responses.rules.client import deployments, endpoints, hosts, origins, watchers
from migrate_responses.rules.client.destinations import UNKNOWN, destinations, with_ignored
from migrate_responses.rules.client.origins import clients_of as clients_of
from migrate_responses.sdk import providers
from migrate_responses.syntax.tree import Node

_ELSEWHERE = ("other-sdk", "other-host")


def client(context: Context, site: Site) -> Steps:
    """A call that only ever goes elsewhere is skipped; one that may do so is blocked."""
    found = with_ignored(context, site)
    elsewhere = [goes_elsewhere(context, list(each.steps)) for each in destinations(context, site)]
    if elsewhere and all(elsewhere):
        yield Skip(next(filter(None, elsewhere)))
        return
    if not found and not context.graph.loader.is_partial:
        message = f"no client in the project is seen to reach {context.code(site.node)}"
        yield Problem("unknown-client", site.node, message, UNKNOWN)
    yield from endpoints.steps(context, found)
    yield from watchers.watchers(context, site)
    yield from _live_tests(context, site)


def _live_tests(context: Context, site: Site) -> Steps:
    """A host that only a test names matters if that test really sends the call there."""
    if doubles.is_faked(context, site) or testcode.holds(context, site.node):
        return
    tree = context.tree
    for url, host in _hosts_of_tests(context, site):
        test = tree.enclosing(url, cst.FunctionDef)
        is_one_test = test and test.name.value.startswith("test")
        callers = (
            c for c in context.graph.callers(site.node) if tree.source(c) is tree.source(url)
        )
        if any(not (test and is_one_test) or tree.holds(test, caller) for caller in callers):
            yield doubles.stale(
                url, f"a test sends the call to {host}, which may lack `/responses`"
            )


def _hosts_of_tests(context: Context, site: Site) -> Iterator[tuple[Node, str]]:
    for value, _ in clients_of(context, site):
        is_sdk = origins.is_sdk_class(origins.constructed(context, value) or "")
        for option in origins.arguments(context, value)["base_url"] if is_sdk else ():
            for url in context.constants(option.cell):
                host = hosts.host_of(str(url.value)) or ""
                is_known = providers.matches(
                    host, (*providers.OPENAI_HOSTS, *providers.AZURE_HOSTS)
                )
                if host and not is_known and host not in context.settings.allow_host:
                    yield from (
                        [(url.node, host)] if url.node and testcode.holds(context, url.node) else []
                    )


def models(context: Context, site: Site) -> Steps:
    """What the call's models say about its clients, and what its clients say about the model."""
    found = destinations(context, site)
    yield from deployments.as_model(context, site, found)
    if found and all(each.kind == "openai" for each in found):
        yield from implied_by_models(context, site)


def implied_by_models(context: Context, site: Site) -> Steps:
    """A call that names none of OpenAI's models works only with a base URL from elsewhere."""
    given = [model for request in site.requests for model in request.options["model"]]
    names = {name.lower() for model in given for name in deployed.strings(context, model)}
    is_foreign = all(providers.matches(name, providers.FOREIGN_MODELS) for name in names)
    if names and is_foreign and not context.graph.loader.is_partial:
        node = given[0].node
        message = f"OpenAI has no such model, so a gateway must serve {context.code(node)}"
        yield from hosts.configured(node, message).steps


def is_surely_openai(context: Context, site: Site) -> bool:
    return all(each.kind == "openai" for each in destinations(context, site))


def goes_elsewhere(context: Context, steps: list[Step]) -> Problem | None:
    """The reason to skip, if these steps lead only to other vendors that are not allowed."""
    problems = [step for step in steps if isinstance(step, Problem)]
    reasons = [problem for problem in problems if problem.code in _ELSEWHERE]
    hosts_named = sum(isinstance(step, Host) for step in steps)
    if not reasons or hosts_named > len(reasons):
        return None
    if any(reason.flag and context.settings.grants(reason.flag) for reason in reasons):
        return None
    return replace(reasons[0], severity="note")
