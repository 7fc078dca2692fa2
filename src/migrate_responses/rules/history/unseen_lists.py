"""Messages from an unseen source, and what the project's own code adds to them."""

import libcst as cst

from migrate_responses.engine import options, unseen_reads
from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Problem, Reshapes, Steps, Then
from migrate_responses.flow.model import Cell, Container, Value
from migrate_responses.queries import kinds, unseen
from migrate_responses.rules.history import beyond_text, turns
from migrate_responses.rules.history import messages as dicts
from migrate_responses.syntax.tree import Node

_ADDERS = ("append", "insert", "extend", "appendleft")
_OF_A_TURN = ("tool_calls", "tool_call_id", "function_call", "refusal")


def history(context: Context, value: Value, cell: Cell) -> Steps:
    yield from _source(context, value, cell, "the messages")
    yield Then(_list, value)


def message(context: Context, value: Value, cell: Cell) -> Steps:
    if not beyond_text.is_plain_text(context, value):
        yield from _source(context, value, cell, "a message")
    yield Then(_message, value)
    origins = unseen_reads.origins(context, value)
    yield from (Then(_list, whole) for whole, read in origins if read == unseen_reads.ELEMENT)


def _source(context: Context, value: Value, cell: Cell, what: str) -> Steps:
    flag = None if _is_from_gradio(context, value) else dicts.TEXT_HISTORY
    yield from unseen.source(context, value, cell, "unseen-messages", what, flag)
    yield from beyond_text.signs(context, value)


def _list(context: Context, value: Value) -> Steps:
    for original in unseen_reads.originals(context, value):
        yield from (Then(_message, each) for each in unseen_reads.elements(context, original))
        for use in unseen_reads.uses(context, original):
            if use.kind == "set-item" and use.given and not isinstance(use.key, str):
                yield Then(_added, use.given, use.node)
            elif use.kind == "attribute" and use.key in _ADDERS:
                for call in (call for call in use.calls if call.positional):
                    yield Then(_added, call.positional[-1].cell, call.node)


def _added(context: Context, given: Cell, at: Node) -> Steps:
    for added, _ in context.elements(given):
        is_turn = isinstance(added, Container) and turns.is_turn(context, added)
        if is_turn or any(kinds.is_kind(context, added, kind) for kind in ("message", "dump")):
            yield Reshapes()
            yield Problem("shared-shape", at, "a turn is added to an unseen history")
        if isinstance(added, Container) and added.keyed:
            yield Then(dicts.message, added)


def _message(context: Context, value: Value) -> Steps:
    for option in options.written_into(context, value):
        values = context.present(option.cell)
        if option.name == "content":
            if any(isinstance(each, Container) and not each.keyed for each in values):
                yield Problem("shared-shape", option.node, "parts are put into an unseen message")
        elif option.name in _OF_A_TURN and values:
            yield Problem("shared-shape", option.node, f"an unseen message gains `{option.name}`")
        elif option.name != "role" and values:
            yield from dicts.foreign_key(context, option)


def _is_from_gradio(context: Context, value: Value) -> bool:
    """The messages of `ChatInterface` also have `metadata` and `options`, so are no plain text."""
    graph = context.graph
    parameters = (c.node for c in graph.causes(value) if isinstance(c.node, cst.Param))
    homes = (context.tree.enclosing(parameter, cst.FunctionDef) for parameter in parameters)
    functions = filter(None, (graph.function(home) for home in homes))
    uses = (use for function in functions for use in graph.uses(function))
    return any("gradio.ChatInterface" in unseen.callee_roots(context, use) for use in uses)
