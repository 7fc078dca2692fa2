"""The call keeps chat's keywords, and one function converts both the request and the result."""

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Floor, Problem, Steps
from migrate_responses.queries.doubles import is_double
from migrate_responses.queries.sites import SdkSite, sites_called
from migrate_responses.rewrite.edits import Operand, Template
from migrate_responses.rules.client import resource
from migrate_responses.rules.conversion import handover
from migrate_responses.rules.request import configured, keywords, limits, parameters
from migrate_responses.sdk.floors import RESPONSES
from migrate_responses.sdk.keywords import CHAT_ONLY, LIMITS, SHARED

_FUNCTIONS = {"create": "as_chat", "parse": "as_chat_parse", "stream": "as_chat_events"}


def wrapped(context: Context, site: SdkSite) -> Steps:
    method = "parse" if site.method == "parse" else "create"
    raw = f".{site.wrapper}" if site.wrapper else ""
    if client := handover.client_of(site):
        yield Floor(RESPONSES)
        target: Template = (Operand(client), f".responses{raw}.{method}")
    else:
        yield from resource.resource(context, site)
        target = (Operand(getattr(site.node, "value", site.node)), f".{method}")
    streams = site.method == "create" and handover.may_stream(context, site)
    name = "as_chat_raw" if raw else "as_chat_stream" if streams else _FUNCTIONS[site.method]
    yield from handover.replace_method(context, site, name, target)


def expressible(context: Context, site: SdkSite) -> Steps:
    """What the source shows that Responses cannot express would make the conversion raise."""
    for request in site.requests:
        for option in request.options:
            yield from _option(context, request, option)
        for value, cell in request.options.unseen:
            yield from configured.inexpressible(context, value, cell.node or request.call.node)


def _option(context: Context, request: Request, option: Option) -> Steps:
    yield from parameters.floor(request, option)
    if option.name in LIMITS:
        yield from limits.raised(context, option)
        yield from limits.spent_on_reasoning(context, request, option)
    elif option.name in context.settings.drop and option.home is None:
        yield from keywords.keyword(context, request, option)
    elif option.name in (*CHAT_ONLY, *SHARED, "model", "extra_body"):
        steps = keywords.keyword(context, request, option)
        yield from (step for step in steps if isinstance(step, Problem))
    elif option.name not in keywords.KEYWORDS and not _may_be_anothers(context, request, option):
        yield from parameters.unknown(context, request, option)


def _may_be_anothers(context: Context, request: Request, option: Option) -> bool:
    """Whether a key of a dict may be meant for another function that this line can call.

    Such a key is no sign of a patched client. The SDK would refuse it, on either API.
    """
    _, others = sites_called(context, request.use.cell)
    return option.home is not None and not all(is_double(context, each) for each in others)
