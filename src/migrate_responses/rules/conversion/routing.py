"""The call goes through a function that picks the API for each request at run time."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.site import Request, Site
from migrate_responses.engine.steps import Floor, Host, Problem, Steps
from migrate_responses.flow.model import Constant, Container
from migrate_responses.queries import doubles
from migrate_responses.rewrite.edits import Bare, Template
from migrate_responses.rules.client import hosts
from migrate_responses.rules.client.destinations import Destination, destinations
from migrate_responses.rules.common import adapting
from migrate_responses.rules.conversion import handover
from migrate_responses.rules.request import keywords, parameters
from migrate_responses.sdk import providers
from migrate_responses.sdk.chat_hosts import CHAT_HOSTS
from migrate_responses.sdk.floors import RESPONSES
from migrate_responses.sdk.keywords import CHAT_ONLY, LEAST_LIMIT, LIMITS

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
        return (Bare(owner),)
    if resource is None or not site.resources:
        return None
    return (adapting.function(context, "client_with", site.node), "(", Bare(resource), ")")


def some_client_moves(context: Context, site: Site) -> Steps:
    found = destinations(context, site)
    if found and not any(_may_serve(context, each) for each in found):
        yield from (step for each in found for step in each.steps)
        return
    for each in found:
        if each.serves is False and _may_serve(context, each):
            yield from each.steps  # the project's own chat server, which the router does not know
            continue
        flags = [s.flag for s in each.steps if isinstance(s, Problem) and s.severity == "blocker"]
        is_allowed = all(flag and context.settings.grants(flag) for flag in flags)
        yield from (step for step in each.steps if is_allowed or isinstance(step, Host))


def some_request_moves(context: Context, site: Site) -> Steps:
    obstacles = [list(_obstacles(context, request)) for request in site.requests]
    for steps in obstacles if all(obstacles) else ():
        yield from steps
    for request in site.requests:
        for option in request.options:
            yield from parameters.floor(request, option)


def _may_serve(context: Context, destination: Destination) -> bool:
    grants = context.settings.grants
    if destination.kind == "host":
        host = destination.host or ""
        is_vouched = grants(hosts.CUSTOM) and not providers.matches(host, CHAT_HOSTS)
        return is_vouched or grants(f"--allow-host {host}")
    is_too_old = destination.version == "old" and not grants("--allow azure-version")
    return destination.kind != "other-sdk" and not is_too_old


def _obstacles(context: Context, request: Request) -> Steps:
    """The blockers for what each and every such request carries, less those that flags lift."""
    for option in request.options:
        if not _is_always_given(context, request, option):
            continue
        if option.name == "messages":
            yield from _in_messages(context, option)
        elif _is_always_chat_only(context, option):
            for step in keywords.keyword(context, request, option):
                if isinstance(step, Problem) and step.final:
                    yield from () if step.flag and context.settings.grants(step.flag) else (step,)


def _is_always_given(context: Context, request: Request, option: Option) -> bool:
    """Whether the option is an argument, or written in a dict that is spread and never loses it."""
    if option.home is None:
        return True
    spreads = (argument for argument in request.call.arguments if argument.star == "**")
    return (
        option.holder is option.home.node
        and any(context.graph.origins(each.cell) == [option.home] for each in spreads)
        and not any(use.key in (option.name, "pop") for use in context.graph.uses(option.home))
    )


def _is_always_chat_only(context: Context, option: Option) -> bool:
    values = context.graph.origins(option.cell)
    if context.may_be_absent(option.cell) or not values:
        return False
    if option.name == "model":
        names = context.graph.strings(option.cell)
        return all(providers.matches(name, providers.CHAT_ONLY_MODELS) for name in names)
    if option.name in LIMITS:
        numbers = (getattr(value, "value", None) for value in values)
        return all(isinstance(number, int) and number < LEAST_LIMIT for number in numbers)
    if option.name == "extra_body":
        return isinstance(option.value, cst.Dict)
    has_no_idle_value = not CHAT_ONLY.get(option.name)
    return option.name in CHAT_ONLY and all(
        value.value not in CHAT_ONLY[option.name]
        if isinstance(value, Constant)
        else isinstance(value, Container) and (has_no_idle_value or _is_filled(value))
        for value in values
    )


def _is_filled(container: Container) -> bool:
    return bool(getattr(container.node, "elements", ()))


def _in_messages(context: Context, messages: Option) -> Steps:
    """A speaker's name or an audio part that is written into the only list that can arrive."""
    for fields in _written_dicts(context, messages):
        name, role, content = (fields.only(key) for key in ("name", "role", "content"))
        if name and role and name.is_item and not context.may_be_absent(name.cell):
            if context.graph.strings(role.cell) <= {"system", "developer", "user", "assistant"}:
                said = "Responses has no `name` on a message"
                yield Problem("unsupported-message", name.node, said, final=True)
        for part in _written_dicts(context, content) if content else ():
            if audio := part.only("input_audio"):
                said = "Responses takes no audio"
                yield Problem("unsupported-message", audio.node, said, final=True)


def _written_dicts(context: Context, option: Option) -> Iterator[Options]:
    """The dicts in the display of the option's value, if it can have no other."""
    lists = context.graph.origins(option.cell)
    elements = getattr(lists[0].node, "elements", ()) if len(lists) == 1 else ()
    for element in elements:
        if isinstance(element.value, cst.Dict):
            values = context.graph.origins(element.value)
            yield from (options.of_dict(context, v) for v in values if isinstance(v, Container))
