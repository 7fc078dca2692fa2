"""Chat's `parse` raises for a reply that is cut short. That of Responses may not.

It raises pydantic's ValidationError if the JSON has begun, and otherwise parses nothing.
"""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.flow.model import Outside, Use
from migrate_responses.queries import handlers, result_uses
from migrate_responses.queries.catching import Handler
from migrate_responses.rewrite.edits import Helper, Imported, Replace, Template, Wrap
from migrate_responses.rules.common import helpers
from migrate_responses.sdk import errors
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_OF_CHAT = (errors.LENGTH, errors.CONTENT_FILTER)
_MESSAGES = (  # of those errors, and how pydantic's begins
    "could not parse response content as the length limit was reached\n"
    "could not parse response content as the request was rejected by the content filter\n"
    "1 validation error for\ninvalid json"
)
_CUT_OFF_ERROR = Helper(
    "_cut_off_as_api_error",
    lambda _: (
        '''\
@${contextlib.contextmanager}
def _cut_off_as_api_error() -> ${collections.abc.Iterator}[None]:
    """A reply that is cut short is an error of the API, not one of validation."""
    try:
        yield
    except ValueError as error:
        if "EOF while parsing" not in str(error):
            raise
        raise ${openai.OpenAIError}("The reply was cut short.") from error
'''
    ),
)
_RUN_LATER = ("asyncio.", "anyio.", "concurrent.", "threading.", "starlette.", "fastapi.")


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
    if handled_otherwise(context, call, errors.VALIDATION):
        statement = _own_statement(context, call)
        now = "openai.OpenAIError" if statement else errors.VALIDATION
        if problem := handled_otherwise(context, call, now):
            yield problem
            return
        assert statement is not None
        yield Replace(statement, ("with ", _CUT_OFF_ERROR, "():\n\t", statement.body[0]))
    if handlers.first(context, call, *_OF_CHAT) or not _fails_on_none(context, site):
        yield from _check(context, call)


def _own_statement(context: Context, call: Node) -> cst.SimpleStatementLine | None:
    """The statement that makes the call at once, if it can go under a `with`."""
    tree = context.tree
    line = tree.enclosing(
        call,
        cst.SimpleStatementLine,
        cst.SimpleStatementSuite,
        cst.IndentedBlock,
        cst.Lambda,
        cst.GeneratorExp,
    )
    if not isinstance(line, cst.SimpleStatementLine) or len(line.body) > 1:
        return None
    return None if any(tree.within(line, cst.Yield)) else line


def handled_otherwise(context: Context, node: Node, now: str) -> Problem | None:
    """A handler that can tell that a cut-off reply raises `now` at the node, not chat's error."""
    for error in _OF_CHAT:
        looking = (h for h in handlers.reached(context, node, error) if _knows_it(context, h))
        if handler := handlers.telling_apart(context, node, error, now) or next(looking, None):
            new, old = (name.partition(".")[2] for name in (now, error))
            message = f"a cut-off reply raises {new}, which this treats unlike {old}"
            return Problem("finish-error-handler", handler.node, message, trail=(node,))
    return None


def _knows_it(context: Context, handler: Handler) -> bool:
    """Whether the clause reads the `completion` of chat's error, or looks for its words."""
    tree, graph, clause = context.tree, context.graph, handler.node
    if not isinstance(clause, cst.ExceptHandler) or clause.name is None:
        return False
    uses = (use for error in graph.origins(clause.name.name) for use in graph.uses(error))
    sought = (nodes.string(each.left) for each in tree.within(clause.body, cst.Comparison))
    return any(use.key == "completion" for use in uses) or any(
        words and words.lower() in _MESSAGES for words in sought
    )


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
    if not _gives_the_result(context, call, is_awaited=value is not call):
        message = "a cut-off reply may raise nothing, and the result is only taken elsewhere"
        fix = "Make the call in a function of your own that waits for the result, then run again."
        yield Problem("finish-error-handler", call, message, fix=fix)
    elif name and isinstance(line, cst.SimpleStatementLine) and _stands_alone(context, line):
        test = f'\nif {name.value}.status == "incomplete":\n\traise '
        details = f'(f"The reply was cut short: {{{name.value}.incomplete_details}}")'
        after: Template = (test, Imported("openai", "OpenAIError"), details)
        yield Wrap(line, (), after)
    else:
        yield Wrap(value, (helpers.COMPLETE, "("), (")",))


def _stands_alone(context: Context, line: cst.SimpleStatementLine) -> bool:
    return len(line.body) == 1 and line.trailing_whitespace.comment is None


def _gives_the_result(context: Context, call: Node, is_awaited: bool) -> bool:
    """Whether the expression is the result itself, and no future, coroutine or list of results."""
    tree, graph = context.tree, context.graph
    if not isinstance(call, cst.Call):
        return False
    values = context.present(call)
    results = [value for value in values if isinstance(value, Outside) and value.node is call]
    if not results or is_awaited:
        return bool(results)
    callees = (value for value in graph.origins(call.func) if isinstance(value, Outside))
    if any((value.root or "").startswith(_RUN_LATER) for value in callees):
        return False
    places = (cell.node for value in results for cell in graph.cells(value) if cell.node)
    is_async = any("Async" in (value.root or "") for value in results)
    return not is_async and not any(isinstance(tree.parent(each), cst.Await) for each in places)
