"""A chat stream ends with its usage only on request. The generator must know if it asked."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import Container, Use, Value
from migrate_responses.flow.queries import conditions
from migrate_responses.queries import handlers, kinds
from migrate_responses.queries.catching import Handler
from migrate_responses.queries.kinds import Sources
from migrate_responses.rules.results import reading
from migrate_responses.rules.results.usage import USAGE
from migrate_responses.rules.streams import empty_steps
from migrate_responses.rules.streams.survey import Reads
from migrate_responses.syntax.tree import Node

_FIX = 'Pass `stream_options={"include_usage": True}` with every stream that is read here.'


def is_asked(context: Context, found: Sources) -> bool:
    """Whether the chat stream may have ended in a chunk with the usage and no choices."""
    flags = (flag for value in _given(context, found) for flag in _flags(context, value))
    return any(getattr(flag, "value", True) for flag in flags)


def is_step_seen(context: Context, found: Sources, loop: Node, reads: Reads) -> bool:
    """Whether the loop acts on the chunk without choices, if the code has the means to ask for it.

    A loop that takes the first choice without looking does not expect that chunk.
    """
    requests = (request for site in found.sites for request in site.requests)
    if not found.is_open() and not any(request.options["stream_options"] for request in requests):
        return False
    if reads.indexed and not reads.counts_choices:
        is_sure = is_asked(context, found) and _is_certain(context, found)
        if not is_sure or any(_index_handlers(context, reads)):
            return False
    return not empty_steps.ignores_usage_step(context, loop, reads)


def check_step(context: Context, found: Sources, loop: Node, reads: Reads, is_seen: bool) -> Steps:
    """The generator must know whether that chunk came, and cannot make the loop raise for it."""
    if is_seen and not _is_certain(context, found):
        yield _unasked(loop)
    if reads.counts_choices or not is_asked(context, found):
        return
    for handler in _index_handlers(context, reads):
        if _acts_on_usage_step(context, handler, loop, reads):
            message = "this handler runs for the chunk with the usage, which has no choices"
            fix = "Test `chunk.choices` instead of catching the error, then run again."
            yield Problem("unsupported-read", handler.node, message, fix=fix)


def _index_handlers(context: Context, reads: Reads) -> Iterator[Handler]:
    return filter(None, (handlers.first(context, each, "IndexError") for each in reads.indexed))


def _acts_on_usage_step(context: Context, handler: Handler, loop: Node, reads: Reads) -> bool:
    """Whether the handler is there for that chunk, and does more than skip it unread."""
    if not context.tree.holds(loop, handler.node) and handler.catches("Exception"):
        return False
    statements = context.tree.within(handler.node, cst.BaseSmallStatement)
    return "usage" in reads.names or not all(
        isinstance(statement, cst.Pass | cst.Continue) for statement in statements
    )


def _is_certain(context: Context, found: Sources) -> bool:
    """Whether all of these streams end with the usage, or none does."""
    if is_asked(context, found):
        requests = (request for site in found.sites for request in site.requests)
        return all(_always_asks(context, request) for request in requests)
    values = _given(context, found)
    return not found.is_open() and all(isinstance(value, Container) for value in values)


def of_chunk(context: Context, use: Use) -> Steps:
    if not _is_certain(context, kinds.sources(context, use.cell, "chunk")):
        yield _unasked(use.node)
    yield from reading.follow(context, use, USAGE)


def of_result(context: Context, use: Use) -> Steps:
    """The result that the SDK's `stream` puts together has no usage either unless asked."""
    sites = kinds.sources(context, use.cell, "result").sites
    helped = (Sources({site: None}) for site in sites if site.method == "stream")
    if not all(is_asked(context, found) for found in helped):
        yield _unasked(use.node)
    yield from reading.follow(context, use, USAGE)


def _unasked(node: Node) -> Problem:
    message = "the stream is not always asked for its usage, which Responses always sends"
    return Problem("unsupported-read", node, message, fix=_FIX)


def _given(context: Context, found: Sources) -> Iterator[Value]:
    """The values of `stream_options`."""
    given = (o for site in found.sites for r in site.requests for o in r.options["stream_options"])
    return (value for option in given for value in context.present(option.cell))


def _flags(context: Context, value: Value) -> list[Value]:
    fields = options.of_dict(context, value) if isinstance(value, Container) else options.Options()
    return [flag for each in fields["include_usage"] for flag in context.graph.origins(each.cell)]


def _always_asks(context: Context, request: Request) -> bool:
    """Whether each way of turning the stream on comes with a request for the usage."""
    given = request.options["stream_options"]
    streams = (
        option
        for option in request.options["stream"]
        if any(getattr(value, "value", True) for value in context.present(option.cell))
    )
    return all(any(_comes_with(context, request, o, stream) for o in given) for stream in streams)


def _comes_with(context: Context, request: Request, asking: Option, stream: Option) -> bool:
    tree, values = context.tree, context.present(asking.cell)
    switches = set(context.graph.origins(stream.cell))
    flags = [_flags(context, value) for value in values]
    are_on = (getattr(f, "value", None) is True or f in switches for each in flags for f in each)
    if not flags or not all(flags) or not all(are_on):
        return False
    own, beside = (tree.enclosing(n, cst.FunctionDef) for n in (asking.node, request.call.node))
    if own is not beside and not _are_neighbours(context, asking, stream):
        function = context.graph.function(beside)
        holders = {option.holder for option in request.options["stream_options"]}
        if not function or not holders.issuperset(call.node for call in function.calls):
            return False
    shared = {*conditions.on_the_way(context.graph, stream.node)}
    shared.update(conditions.on_the_way(context.graph, request.call.node))
    made: list[Node] = [asking.node, *(value.node for value in values if value.node)]
    tests = {test for node in made for test in conditions.on_the_way(context.graph, node)} - shared
    is_explained = bool(tests) or not context.may_be_absent(asking.cell)
    return is_explained and all(
        holds and not switches.isdisjoint(context.graph.origins(test)) for test, holds in tests
    )


def _are_neighbours(context: Context, one: Option, other: Option) -> bool:
    """Whether the two stand in one call, or go into one dict that is written in place."""
    is_display = one.home is not None and not isinstance(one.home.node, cst.Param)
    scopes = {context.tree.enclosing(each.node, cst.FunctionDef) for each in (one, other)}
    is_filled = (is_display or not one.is_item) and one.home is other.home and len(scopes) == 1
    return one.holder is other.holder or is_filled
