"""Prove that every client that can reach a call is the OpenAI SDK's, on a host with Responses."""

from dataclasses import replace

from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Host, Problem, Skip, Step, Steps
from migrate_responses.queries import deployed
from migrate_responses.rules.client import deployments, endpoints, hosts, live_tests, watchers
from migrate_responses.rules.client.destinations import UNKNOWN, destinations, with_ignored
from migrate_responses.rules.client.origins import clients_of as clients_of
from migrate_responses.rules.common import adapting
from migrate_responses.sdk import providers
from migrate_responses.sdk.needles import OPENAI_HOST

_ELSEWHERE = ("other-sdk", "other-host")


def client(context: Context, site: Site) -> Steps:
    """A call that only ever goes elsewhere is skipped; one that may do so is blocked."""
    found = with_ignored(context, site)
    elsewhere = [goes_elsewhere(context, list(each.steps)) for each in destinations(context, site)]
    if elsewhere and all(elsewhere) and not _may_be_routed(context, site):
        yield Skip(next(filter(None, elsewhere)))
        return
    if not found:
        message = f"no client in the project is seen to reach {context.code(site.node)}"
        yield Problem("unknown-client", site.node, message, UNKNOWN, by_absence=True)
    yield from endpoints.steps(context, found)
    yield from watchers.watchers(context, site)
    yield from live_tests.live_tests(context, site)


def _may_be_routed(context: Context, site: Site) -> bool:
    if "routed" not in site.route.rules or not context.settings.grants(adapting.ROUTING):
        return False
    return any(hosts.is_vouched_for_routing(context, each) for each in destinations(context, site))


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
    if names and is_foreign:
        node = given[0].node
        message = f"OpenAI has no such model, so a gateway must serve {context.code(node)}"
        yield Problem("custom-endpoint", node, message, hosts.CUSTOM, by_absence=True)
        yield hosts.CONFIGURED


def is_surely_openai(context: Context, site: Site) -> bool:
    """A call that no client is seen to reach is blocked, unless the user vouches for any host."""
    if any(not url.startswith(f"https://{OPENAI_HOST}/") for url in site.written_urls):
        return False
    found = destinations(context, site)
    if not found and site.resources and context.settings.grants(UNKNOWN):
        return False
    return all(each.kind == "openai" for each in found)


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
