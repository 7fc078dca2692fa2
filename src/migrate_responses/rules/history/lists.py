"""`messages` becomes `input`, and each message that can reach it must be valid there."""

import libcst as cst

from migrate_responses.flow.model import Cell, Constant, Container, Entry, Instance, Outside, Value
from migrate_responses.rewrite.edits import Wrap
from migrate_responses.rules import adapting, annotations, shapes, unseen
from migrate_responses.rules.context import Context
from migrate_responses.rules.history import inline, turns
from migrate_responses.rules.history import messages as dicts
from migrate_responses.rules.history.messages import TEXT_HISTORY
from migrate_responses.rules.options import Option
from migrate_responses.rules.request import keys
from migrate_responses.rules.results import kinds
from migrate_responses.rules.sites import Request
from migrate_responses.rules.steps import Problem, Reshapes, Steps, Then

_ADDERS = ("append", "insert", "extend", "appendleft")


def messages(context: Context, request: Request, option: Option) -> Steps:
    converted = Then(_converted, option)
    yield adapting.or_converted(request, "history", Then(_in_place, request, option), converted)


def _converted(context: Context, option: Option) -> Steps:
    yield from keys.rename(context, option, "input", same_value=False)
    yield from adapting.convert(context, "to_input", option.value)


def _in_place(context: Context, request: Request, option: Option) -> Steps:
    if edits := inline.shorten(context, request, option):
        yield from edits
        yield from keys.changes(context, option)
    else:
        yield from keys.rename(context, option, "input")
    values = context.present(option.cell)
    if any(
        isinstance(value, Container) and value.shape in ("iterator", "tuple") for value in values
    ):
        yield Wrap(option.value, ("list(",), (")",))
    for value in values:
        if isinstance(value, Container) and not value.keyed:
            yield Then(_history, value)
        elif not isinstance(value, Constant):
            yield from _unseen(context, value, option.cell, "the messages")


def _history(context: Context, history: Container) -> Steps:
    yield from shapes.modified_unseen(
        context, history, "unseen-messages", "the history", TEXT_HISTORY
    )
    yield Then(annotations.retype, history, "request")
    yield from (Then(_history, other) for other in context.graph.copied_from(history))
    for entry in context.graph.own_entries(history):
        yield from _entry(context, history, entry)


def _entry(context: Context, history: Container, entry: Entry) -> Steps:
    values = context.present(entry.value)
    replies = [v for v in values if any(kinds.is_kind(context, v, k) for k in ("message", "dump"))]
    built = [v for v in values if isinstance(v, Container) and turns.is_turn(context, v)]
    if replies or built:
        yield Then(shapes.regrown, history)
        yield Then(turns.spread, entry)
    for value in values:
        if isinstance(value, Container) and value.keyed:
            yield Then(dicts.message, value)
        elif value not in replies and not isinstance(value, Constant):
            yield from _unseen(context, value, entry.value, "a message")


def _unseen(context: Context, value: Value, cell: Cell, what: str) -> Steps:
    flag = None if _is_from_gradio(context, value) else TEXT_HISTORY
    yield from unseen.source(context, value, cell, "unseen-messages", what, flag)
    yield Then(_additions, value)


def _is_from_gradio(context: Context, value: Value) -> bool:
    """The messages of `ChatInterface` also have `metadata` and `options`, so are no plain text."""
    graph = context.graph
    parameters = (c.node for c in graph.causes(value) if isinstance(c.node, cst.Param))
    homes = (context.tree.enclosing(parameter, cst.FunctionDef) for parameter in parameters)
    functions = filter(None, (graph.flow.functions.get(id(home)) for home in homes))
    uses = (use for function in functions for use in graph.uses(function))
    return any("gradio.ChatInterface" in unseen.callee_roots(context, use) for use in uses)


def _additions(context: Context, value: Value) -> Steps:
    """What the code visibly puts into an unseen list is no more taken on trust than elsewhere."""
    graph, tree = context.graph, context.tree
    if isinstance(value, Outside) and value.use and value.use.kind in ("iterate", "slice", "copy"):
        yield from (Then(_additions, whole) for whole in context.present(value.use.cell))
    if not isinstance(value, Outside | Instance) or value.node is None:
        return
    methods = [use for use in graph.uses(value) if use.kind == "attribute" and use.key in _ADDERS]
    same_text = (use for name in _ADDERS for use in graph.named("attribute", name) if use.cell.node)
    methods += [
        u
        for u in same_text
        if tree.source(u.node) is tree.source(value.node)
        and tree.text(u.cell.node or u.node) == tree.text(value.node)
    ]
    calls = (use.call for method in methods if method.result for use in method.result.uses)
    for call in (call for call in calls if call and call.positional):
        for added, _ in context.elements(call.positional[-1].cell):
            is_turn = isinstance(added, Container) and turns.is_turn(context, added)
            if is_turn or any(kinds.is_kind(context, added, kind) for kind in ("message", "dump")):
                yield Reshapes()
                yield Problem("shared-shape", call.node, "a turn is added to an unseen history")
            if isinstance(added, Container) and added.keyed:
                yield Then(dicts.message, added)
