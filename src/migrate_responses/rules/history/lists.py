"""`messages` becomes `input`, and each message that can reach it must be valid there."""

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Steps, Then
from migrate_responses.flow.model import Constant, Container, Entry
from migrate_responses.queries import catching, kinds
from migrate_responses.rewrite.edits import Wrap
from migrate_responses.rules.common import adapting, annotations, keys, shapes
from migrate_responses.rules.history import inline, pairing, replies, turns, unseen_lists
from migrate_responses.rules.history import messages as dicts
from migrate_responses.rules.history.messages import TEXT_HISTORY
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node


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
    if any(isinstance(value, Container) and _is_no_list(context, value) for value in values):
        yield Wrap(option.value, ("list(",), (")",))
    for value in values:
        if isinstance(value, Container) and not value.keyed:
            yield Then(_history, value)
            yield Then(pairing.legacy_pairs, value)
        elif not isinstance(value, Constant):
            yield from unseen_lists.history(context, value, option.cell)


def _is_no_list(context: Context, history: Container) -> bool:
    """Chat took any iterable. The graph has deques and the values of a dict as lists."""
    made = history.node
    if history.shape == "list" and isinstance(made, cst.BinaryOperation):
        return any(_names_a_deque(context, each.node) for each in context.graph.origins(made.left))
    if history.shape != "list" or not isinstance(made, cst.Call):
        return history.shape in ("iterator", "tuple")
    method = made.func.attr.value if isinstance(made.func, cst.Attribute) else None
    if method == "copy":
        originals = (each for each in context.graph.layers(history) if each is not history)
        return any(_names_a_deque(context, each.node) for each in originals)
    return method == "values" or _names_a_deque(context, made)


def _names_a_deque(context: Context, call: Node | None) -> bool:
    """Whether this calls the class, or gives it as a factory."""
    if not isinstance(call, cst.Call):
        return False
    named = (each for each in (call.func, *(a.value for a in call.args)) if nodes.dotted(each))
    return any("collections.deque" in catching.paths_of(context, each) for each in named)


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
    answers = [v for v in values if any(kinds.is_kind(context, v, k) for k in ("message", "dump"))]
    built = [v for v in values if isinstance(v, Container) and turns.is_turn(context, v)]
    if answers or built:
        if not replies.stays_one_entry(context, entry):
            yield Then(shapes.regrown, history)
        yield Then(turns.spread, entry)
    for value in values:
        if isinstance(value, Container) and value.keyed:
            yield Then(dicts.message, value)
        elif value not in answers and not isinstance(value, Constant):
            yield from unseen_lists.message(context, value, entry.value)
