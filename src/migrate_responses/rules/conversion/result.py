"""The request is rewritten in place, and its result or stream is converted at the call."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Request, Site
from migrate_responses.engine.steps import Floor, Problem, Steps
from migrate_responses.rules.client.destinations import destinations
from migrate_responses.rules.common import adapting
from migrate_responses.rules.conversion import handover
from migrate_responses.syntax import nodes


def converted(context: Context, site: Site) -> Steps:
    call = handover.call_of(context, site)
    if call is None or site.wrapper or site.method != "create" or len(site.requests) != 1:
        yield _not_plain(site)
        return
    request, parent = site.requests[0], context.tree.parent(call)
    stream = request.options.only("stream")
    streams = handover.is_true(stream.value) if stream and stream.home is None else False
    usage = _asks_for_usage(request)
    is_awaited = isinstance(parent, cst.Await)
    kinds = {True} if is_awaited else {each.is_async for each in destinations(context, site)}
    is_spread = any(argument.star for argument in call.args)
    if is_spread or request.offers("functions") or None in (streams, usage):
        yield _not_plain(site)
    elif streams and kinds in ({True}, {False}):
        name = "to_async_chunks" if kinds == {True} else "to_chunks"
        yield Floor(handover.STREAM_FLOOR)
        yield from adapting.convert(context, name, call, ", usage=True" if usage else "")
    elif not streams and (is_awaited or kinds == {False}):
        whole = parent if isinstance(parent, cst.Await) else call
        yield from adapting.convert(context, "to_completion", whole)
    else:
        yield _not_plain(site)


def _not_plain(site: Site) -> Problem:
    return Problem("cannot-rewrite", site.node, "what the call returns is only known at run time")


def _asks_for_usage(request: Request) -> bool | None:
    """None if the call's own text does not tell."""
    given = request.options.only("stream_options")
    if given is None or given.home is not None:
        return False
    match given.value:
        case cst.Dict(elements=[cst.DictElement(key=key, value=value)]):
            return handover.is_true(value) if nodes.string(key) == "include_usage" else None
    return None
