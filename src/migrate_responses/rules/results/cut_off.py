"""Chat's `parse` raises for a reply that is cut short. That of Responses may not.

It raises pydantic's ValidationError if the JSON has begun, and otherwise parses nothing.
"""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import Use
from migrate_responses.queries import handlers, result_uses
from migrate_responses.rewrite.edits import Imported, Template, Wrap
from migrate_responses.rules.common import helpers
from migrate_responses.sdk import errors
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_OF_CHAT = (errors.LENGTH, errors.CONTENT_FILTER)


def parse(context: Context, site: Site) -> Steps:
    if site.method != "parse":
        return
    for request in site.requests:
        for call in _parsing(context, site, request.use):
            yield from _still_raises(context, site, call)


def _parsing(context: Context, site: Site, call: Use) -> list[Node]:
    """The calls that raise: behind `with_raw_response`, those of the raw response's `parse`."""
    if not site.wrapper:
        return [call.node]
    uses = (use for raw in context.graph.results(call) for use in context.graph.uses(raw))
    return [each.node for use in uses if use.key == "parse" for each in use.calls]


def _still_raises(context: Context, site: Site, call: Node) -> Steps:
    handled = [error for error in _OF_CHAT if handlers.first(context, call, error)]
    for error in handled:
        if handler := handlers.telling_apart(context, call, error, errors.VALIDATION):
            name = error.partition(".")[2]
            message = f"a cut-off reply raises ValidationError, which this treats unlike {name}"
            yield Problem("finish-error-handler", handler.node, message)
            return
    if handled or not _fails_on_none(context, site):
        yield from _check(context, call)


def _fails_on_none(context: Context, site: Site) -> bool:
    """Whether all that the program does with the parsed object is to read its fields."""
    graph = context.graph
    messages = (c for c, kind in result_uses.of(context, site).cells.items() if kind == "message")
    reads = [use for cell in messages for use in cell.uses if use.key == "parsed"]
    uses = [use for read in reads for value in graph.results(read) for use in graph.uses(value)]
    return bool(uses) and all(
        use.kind == "attribute"
        and not use.call
        and not handlers.first(context, use.node, "AttributeError")
        for use in uses
    )


def _check(context: Context, call: Node) -> Steps:
    """A test below `name = parse(...)`, or else a function around the call."""
    tree = context.tree
    parent = tree.parent(call)
    value = parent if isinstance(parent, cst.Await) else call
    name, line = nodes.assigned_name(tree, value), nodes.statement_of(tree, value)
    if value is call and _is_asynchronous(context, call):
        message = "a cut-off reply raises nothing, and this call is awaited elsewhere"
        yield Problem("finish-error-handler", call, message)
    elif name and isinstance(line, cst.SimpleStatementLine) and _stands_alone(context, line):
        test = f'\nif {name.value}.status == "incomplete":\n\traise '
        details = f'(f"The reply was cut short: {{{name.value}.incomplete_details}}")'
        after: Template = (test, Imported("openai", "OpenAIError"), details)
        yield Wrap(line, (), after)
    else:
        yield Wrap(value, (helpers.COMPLETE, "("), (")",))


def _stands_alone(context: Context, line: cst.SimpleStatementLine) -> bool:
    return len(line.body) == 1 and line.trailing_whitespace.comment is None


def _is_asynchronous(context: Context, call: Node) -> bool:
    values = context.graph.origins(call) if context.graph.knows(call) else []
    return any("Async" in (getattr(value, "root", None) or "") for value in values)
