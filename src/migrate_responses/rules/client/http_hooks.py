"""Event hooks, transports and subclasses that look at the HTTP messages of a client."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.core.walk import reach, visit
from migrate_responses.flow.model import (
    Bound,
    Cell,
    Class,
    Container,
    Function,
    Instance,
    Outside,
    Use,
    Value,
)
from migrate_responses.queries import testcode
from migrate_responses.rules.client import origins

_SETTINGS = ("http_client", "event_hooks", "transport", "mounts", "handler")
# The methods through which each request passes, in httpx's classes and in the SDK's.
_SENDING = (
    "handle_request", "handle_async_request", "send", "request", "post", "build_request",
    "_build_request", "_prepare_request", "_prepare_options", "_process_response", "__call__",
)  # fmt: skip
# What a request or response of either API has alike.
_ALIKE = (
    "headers", "status_code", "reason_phrase", "raise_for_status", "is_error", "is_success",
    "elapsed", "method", "extensions", "http_version", "close", "aclose", "host", "scheme", "port",
)  # fmt: skip
_PARTS = ("request", "url")


def of_client(context: Context, client: Value) -> Steps:
    """A hook that only looks at headers and status works as before."""
    if testcode.holds(context, client.node):
        return
    for hook in reach([client], lambda value: _parts(context, value)):
        if isinstance(hook, Function) and not testcode.holds(context, hook.node):
            if use := next(_looks_inside(context, hook), None):
                message = f"{context.code(use.node)} sees the URL or body of the client's requests"
                yield Problem("watched-call", use.node, message, final=True)


def _parts(context: Context, value: Value) -> Iterator[Value]:
    """What handles the requests of this client, transport or list of hooks."""
    graph = context.graph
    if isinstance(value, Container):
        yield from (item for entry in graph.entries(value) for item in graph.origins(entry.value))
    elif isinstance(value, Bound):
        yield from graph.origins(value.callee)
    elif isinstance(value, Instance):
        for member in graph.lineage(value.of).order:
            yield from _sending_methods(context, member)
        given = (each for call in origins.base_calls(context, value) for each in call.arguments)
        yield from (
            v for each in given if each.name in _SETTINGS for v in context.present(each.cell)
        )
    elif isinstance(value, Outside) and value.use and value.use.call:
        if method := origins.copied(value):
            yield from context.present(method.cell)
        cells = [
            option.cell for option in origins.arguments(context, value) if option.name in _SETTINGS
        ]
        if (value.root or "").endswith("Transport"):
            cells += [argument.cell for argument in value.use.call.positional]
        cells += _added_later(context, value)
        yield from (part for cell in cells for part in context.present(cell))


def _sending_methods(context: Context, of: Class) -> Iterator[Function]:
    for part in of.part.inner:
        if part.definition and part.definition.name in _SENDING:
            root = context.graph.load_at(part.source, part.start)
            yield from filter(None, [context.graph.function(root)])


def _added_later(context: Context, owner: Outside) -> Iterator[Cell]:
    """What is assigned or appended to the `event_hooks` of an httpx client."""
    if not context.project.containing(b".event_hooks"):
        return
    context.graph.search(".event_hooks", r"\.event_hooks")
    for use in (
        *context.graph.named("attribute", "event_hooks"),
        *context.graph.named("set-attribute", "event_hooks"),
    ):
        inner = use.cell.maker
        owners = context.graph.origins(inner.cell if inner and inner.key == "_client" else use.cell)
        statement = context.tree.enclosing(use.node, cst.BaseSmallStatement)
        value = getattr(statement, "value", None)
        if owner in owners and value is not None:
            is_method = isinstance(value, cst.Call) and context.tree.holds(value.func, use.node)
            given = [each.value for each in value.args] if is_method else [value]
            yield from (context.graph.cell(node) for node in given if context.graph.knows(node))


def _looks_inside(context: Context, hook: Function) -> Iterator[Use]:
    graph = context.graph
    cells = [each.cell for each in hook.parameters if each is not hook.receiver]
    cells += [
        entry.value for rest in (hook.rest, hook.options) if rest for entry in graph.entries(rest)
    ]
    given = [v for cell in cells for v in graph.origins(cell) if isinstance(v, Outside)]
    messages = visit(given, lambda value: _next_messages(context, value))
    for use in (use for message in messages for use in graph.uses(message)):
        is_alike = use.kind in ("attribute", "set-attribute") and use.key in (*_ALIKE, *_PARTS)
        if not (is_alike or _is_sent_on(use) or use.kind in ("test", "returned", "isinstance")):
            yield use


def _next_messages(context: Context, message: Outside) -> Iterator[Outside]:
    """A response's request, a request's URL, and the response that sending it on gives."""
    for use in context.graph.uses(message):
        if use.kind == "attribute" and use.key in _PARTS:
            yield from context.graph.results(use)
        elif _is_sent_on(use) and use.call:
            yield from (v for v in context.graph.origins(use.call.result) if isinstance(v, Outside))


def _is_sent_on(use: Use) -> bool:
    method = use.given.maker if use.kind == "argument" and use.given else None
    return method is not None and method.key in _SENDING
