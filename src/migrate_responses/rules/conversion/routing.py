"""The call goes through a function that picks the API for each request at run time."""

from dataclasses import replace

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Floor, Host, Problem, Steps
from migrate_responses.queries import doubles
from migrate_responses.rewrite.edits import Bare, Template
from migrate_responses.rules.client import hosts
from migrate_responses.rules.client.destinations import Destination, destinations
from migrate_responses.rules.common import adapting
from migrate_responses.rules.conversion import chat_only, handover
from migrate_responses.rules.request import parameters
from migrate_responses.sdk.floors import RESPONSES

_FUNCTIONS = {"create": "route_create", "parse": "route_parse", "stream": "route_events"}
_FIRST_WITHOUT_BETA = "1.92.0"  # the router calls `chat.completions.parse`


def routed(context: Context, site: Site) -> Steps:
    client = _client(context, site)
    if client is None:
        message = "routing needs the client or its `chat.completions`, and the call has neither"
        yield Problem("cannot-rewrite", site.node, message, fix="Call it on the client itself.")
        return
    yield Floor(RESPONSES if site.method == "create" else _FIRST_WITHOUT_BETA)
    streams = site.method == "create" and handover.may_stream(context, site)
    name = "route_create_stream" if streams else _FUNCTIONS[site.method]
    yield from handover.replace_method(context, site, "route_raw" if site.wrapper else name, client)


def _client(context: Context, site: Site) -> Template | None:
    """What leads the router to the very method that the call names, and so to a test's double."""
    resource = site.node.value if isinstance(site.node, cst.Attribute) else None
    if site.wrapper:
        if isinstance(resource, cst.Attribute) and resource.attr.value == site.wrapper:
            resource = resource.value
        elif doubles.is_faked(context, site):
            return None
        else:
            resource = None
    if owner := handover.chat_owner(site):
        is_beta = isinstance(owner, cst.Attribute) and owner.attr.value == "beta"
        if is_beta and not doubles.is_faked(context, site):
            return (Bare(handover.client_of(site) or owner),)
        return (Bare(owner),)
    if resource is None or not site.resources:
        return None
    return (adapting.function(context, "client_with", site.node), "(", Bare(resource), ")")


def some_client_moves(context: Context, site: Site) -> Steps:
    return some_destination_moves(context, destinations(context, site))


def some_destination_moves(context: Context, found: list[Destination]) -> Steps:
    if found and not any(_may_serve(context, each) for each in found):
        yield from (step for each in found for step in each.steps)
        return
    for each in found:
        flags = [s.flag for s in each.steps if isinstance(s, Problem) and s.severity == "blocker"]
        is_allowed = all(flag and context.settings.grants(flag) for flag in flags)
        yield from (step for step in each.steps if is_allowed or isinstance(step, Host))
        if not is_allowed and hosts.is_vouched_for_routing(context, each):
            caveats = (s for s in each.steps if isinstance(s, Problem) and s.code == "other-host")
            yield from (replace(caveat, flag=hosts.CUSTOM) for caveat in caveats)


def some_request_moves(context: Context, site: Site) -> Steps:
    obstacles = [list(chat_only.obstacles(context, request)) for request in site.requests]
    for steps in obstacles if all(obstacles) else ():
        yield from steps
    for request in site.requests:
        for option in request.options:
            yield from parameters.floor(request, option)


def _may_serve(context: Context, destination: Destination) -> bool:
    grants = context.settings.grants
    if destination.kind == "host":
        is_named = grants(f"--allow-host {destination.host}")
        return is_named or hosts.is_vouched_for_routing(context, destination)
    is_too_old = destination.version == "old" and not grants("--allow azure-version")
    return destination.kind != "other-sdk" and not is_too_old
