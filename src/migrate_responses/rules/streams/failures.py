"""Chat turned a request away at the call. Responses may accept it, and fail within the stream."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Floor, Problem, Steps
from migrate_responses.queries import handlers
from migrate_responses.queries.catching import Handler
from migrate_responses.queries.kinds import Sources
from migrate_responses.rules.results.cut_off import handled_otherwise
from migrate_responses.rules.streams import generators
from migrate_responses.sdk import errors
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_REJECTIONS = ("openai.RateLimitError", "openai.BadRequestError")
_IN_STREAM = "openai.APIError"
_STATUS_READS = ("status_code", "response")
_STATUSES = ("400", "429")


def features(context: Context, found: Sources) -> frozenset[str]:
    """What a generator needs, so that a rejection is handled as before."""
    for error in _REJECTIONS:
        for call in _calls(found):
            if any(_tells_apart(context, h, error) for h in handlers.reached(context, call, error)):
                return frozenset({generators.STATUSES})
    return frozenset()


def check(context: Context, found: Sources, reader: Node) -> Steps:
    """A handler that waits for a rejection at the call must also cover the code that reads."""
    yield Floor("1.98.0")  # before it, an `error` event has no type
    for error in _REJECTIONS:
        if handler := next(_missed(context, found, reader, error), None):
            message = (
                f"this handles {error.partition('.')[2]} at the call, "
                "but Responses may report it only when the stream is read"
            )
            fix = "Read the stream where the handler applies, then run again."
            yield Problem("unsupported-read", handler.node, message, fix=fix, trail=(reader,))
            return


def cut_off(context: Context, found: Sources, reader: Node, is_final: bool) -> Steps:
    """The SDK's helper raised an error of its own for a cut-off reply, which Responses lacks.

    It did so for the final result, and already within the loop if it had a model to parse.
    """
    is_parsed = found.offer("response_format")
    if not is_parsed and not is_final:
        return
    now = errors.VALIDATION if is_parsed else "openai.OpenAIError"
    if problem := handled_otherwise(context, reader, now):
        yield problem


def _calls(found: Sources) -> list[Node]:
    return [request.call.node for site in found.sites for request in site.requests]


def _missed(context: Context, found: Sources, reader: Node, error: str) -> Iterator[Handler]:
    """The handlers that the error reached from the call, and would not from the reader.

    One for any error is not missed if the reader has a handler of its own.
    """
    now = {handler.node for handler in handlers.reached(context, reader, error)}
    for call in _calls(found):
        for handler in handlers.reached(context, call, error):
            is_last_resort = not now and not handler.passes_on
            if handler.node in now:
                continue
            if is_last_resort or _awaits_rejection(context, handler, error):
                yield handler


def _awaits_rejection(context: Context, handler: Handler, error: str) -> bool:
    """Whether the handler retries, or is meant for this error rather than for any."""
    is_retry_library = isinstance(handler.node, cst.Call | cst.Name | cst.Attribute)
    return is_retry_library or _retries(context, handler) or _tells_apart(context, handler, error)


def _retries(context: Context, handler: Handler) -> bool:
    """Whether the clause asks again, or stands in a loop that it does not leave."""
    tree, clause = context.tree, handler.node
    if not isinstance(clause, cst.ExceptHandler):
        return False
    if any(name.value == "completions" for name in tree.within(clause.body, cst.Name)):
        return True
    scope = tree.enclosing(clause, cst.For, cst.While, cst.FunctionDef)
    attempt = tree.enclosing(clause, cst.Try)
    leaves_on_success = attempt and any(tree.within(attempt.body, cst.Break, cst.Return))
    return isinstance(scope, cst.For | cst.While) and bool(leaves_on_success)


def _tells_apart(context: Context, handler: Handler, error: str) -> bool:
    """Whether the handler would treat a plain `APIError` otherwise."""
    if not handler.catches(_IN_STREAM) or handler.tests_for(error) != handler.tests_for(_IN_STREAM):
        return True
    if not isinstance(handler.node, cst.ExceptHandler) or handler.node.name is None:
        return False
    tree, graph = context.tree, context.graph
    uses = (use for error in graph.origins(handler.node.name.name) for use in graph.uses(error))
    if any(use.kind in ("attribute", "has") and use.key in _STATUS_READS for use in uses):
        return True
    compared = (each.left for each in tree.within(handler.node.body, cst.Comparison))
    return any(status in (nodes.string(words) or "") for words in compared for status in _STATUSES)
