"""Each of chat's keywords, and the rule for it."""

from collections.abc import Callable

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.site import Request, Site
from migrate_responses.engine.steps import Adaptable, Problem, Steps, Then
from migrate_responses.queries import unseen
from migrate_responses.rules.common import shapes
from migrate_responses.rules.history import lists
from migrate_responses.rules.request import (
    configured,
    formats,
    legacy,
    limits,
    merging,
    parameters,
    storing,
    tools,
)
from migrate_responses.sdk.keywords import CHAT_ONLY, SHARED

KEYWORDS: dict[str, Callable[[Context, Request, Option], Steps]] = {
    **dict.fromkeys(SHARED, parameters.shared),
    **dict.fromkeys(CHAT_ONLY, parameters.chat_only),
    "model": parameters.model,
    "messages": lists.messages,
    "max_tokens": limits.token_limit,
    "max_completion_tokens": limits.token_limit,
    "reasoning_effort": parameters.reasoning_effort,
    "logprobs": parameters.logprobs,
    "top_logprobs": parameters.not_nullable,
    "user": parameters.not_nullable,
    "stream_options": parameters.stream_options,
    "extra_body": parameters.extra_body,
    "store": storing.explicit,
    "response_format": formats.response_format,
    "verbosity": formats.verbosity,
    "tools": tools.tools,
    "tool_choice": tools.tool_choice,
    "functions": legacy.functions,
    "function_call": legacy.function_call,
}


def keywords(context: Context, site: Site) -> Steps:
    for request in site.requests:
        for option in request.options:
            if option.home is None and option not in merging.overlapping(context, request):
                yield Then(keyword, request, option)
        if merging.spreads(request):
            yield Adaptable("options", Then(_spread, request), Then(_converted, request))
        else:
            yield from storing.default(context, request)


def keyword(context: Context, request: Request, option: Option) -> Steps:
    return KEYWORDS.get(option.name, parameters.unknown)(context, request, option)


def _spread(context: Context, request: Request) -> Steps:
    """The options that arrive through `**`, each rewritten where it is written."""
    for value, cell in request.options.unseen:
        yield from unseen.source(context, value, cell, "unseen-options", "an option")
        yield from configured.inexpressible(context, value, cell.node or request.call.node)
    for container in request.options.dicts:
        yield from shapes.modified_unseen(context, container, "unseen-options", "a dict of options")
    yield from (Then(keyword, request, option) for option in request.options if option.home)
    yield from (Then(keyword, request, option) for option in merging.overlapping(context, request))
    yield from storing.default(context, request)


def _converted(context: Context, request: Request) -> Steps:
    if request.site.method != "create" and not request.options["response_format"][:1]:
        message = "unseen options of `parse` may hold a model class, which no adapter converts"
        yield Problem("unseen-options", request.call.node, message)
    for option in request.options:
        yield from parameters.floor(request, option)
        is_class = option.name == "response_format" and request.site.method != "create"
        if option.home and (is_class or option.name in ("logprobs", "functions", "function_call")):
            yield Problem(
                "unseen-options", option.node, f"no adapter converts `{option.name}` here"
            )
    for option in (*request.options["max_tokens"], *request.options["max_completion_tokens"]):
        if option.home or option in merging.overlapping(context, request):
            yield from limits.raised(context, option)
    yield from merging.converted(context, request)
