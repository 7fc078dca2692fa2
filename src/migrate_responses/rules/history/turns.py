"""The assistant's turn goes back to the model as output items: all of them, or the chosen calls."""

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.steps import Reshapes, Steps, Then
from migrate_responses.flow.model import Container, Entry, Value
from migrate_responses.queries import copies, kinds, none_errors
from migrate_responses.queries.kinds import Kind
from migrate_responses.rewrite.edits import (
    CannotRewrite,
    Operand,
    Replace,
    Wrap,
    text,
)
from migrate_responses.rules.common import flatten
from migrate_responses.rules.history import item_helpers, replayed, replies
from migrate_responses.rules.results import sharing
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_WHAT = "an assistant's turn with tool calls"


def is_turn(context: Context, container: Container) -> bool:
    fields = options.of_dict(context, container)
    return any(context.present(o.cell) for o in (*fields["tool_calls"], *fields["function_call"]))


def spread(context: Context, entry: Entry) -> Steps:
    """What was one entry is now a list of items, so `append` becomes `extend`."""
    value, values = entry.value.node, context.present(entry.value)
    if isinstance(values[0], Container) and _stays_one_item(context, values[0]):
        yield Then(_turn, values[0])
        return
    method = nodes.method_call(context.tree, entry.node)
    if (
        value
        and method
        and method[1].attr.value == "append"
        and _adds_to_lists_only(context, method[1])
    ):
        yield text(method[1].attr, "extend")
    elif value and isinstance(entry.node, cst.Element):
        yield Wrap(value, ("*",), ())
    else:
        raise CannotRewrite(entry.node, "a turn becomes several items, which cannot be added here")
    dicts = [each for each in values if isinstance(each, Container)]
    kind: Kind = "message" if kinds.is_kind(context, values[0], "message") else "dump"
    if all(kinds.is_kind(context, each, kind) for each in values):
        yield Then(sharing.exclusive, entry.value, kind)
        rebuild = replies.rebuilder(context, entry.value, kind)
        if replies.stays_one_entry(context, entry):
            yield Reshapes()
            rebuild = item_helpers.turn_items(frozenset())
        if kind == "message":
            yield Wrap(value, (), (".output",), loose=not _is_plain(value), inner=True)
        if rebuild:
            yield Wrap(value, (rebuild, "("), (")",), inner=True)
    elif len(dicts) == len(values) and all(_is_rewritten(context, each) for each in dicts):
        yield from (Then(_turn, each) for each in dicts)
    elif all(each in dicts or kinds.is_kind(context, each, "message") for each in values):
        if any(_is_rewritten(context, each) for each in dicts):
            raise CannotRewrite(entry.node, "this turn is also added elsewhere, in another way")
        has_replies = len(dicts) < len(values)
        if has_replies:
            yield Then(sharing.exclusive, entry.value, "message")
        yield from _split(context, value, [d for d in dicts if is_turn(context, d)], has_replies)
    else:
        raise CannotRewrite(entry.node, "this adds a reply on some paths and a dict on others")


@remembered
def _is_rewritten(context: Context, container: Container) -> bool:
    """Whether the dict, and all that the same code adds, can be rewritten as a list."""
    return is_turn(context, container) and all(
        isinstance(peer, Container) and _is_one_piece(context, peer)
        for peer in _peers(context, container)
    )


@remembered
def _stays_one_item(context: Context, container: Container) -> bool:
    """Whether the turn is one call without text, and no other value is added the same way."""
    if not _is_rewritten(context, container) or _peers(context, container) != {container}:
        return False
    fields = options.of_dict(context, container)
    calls = fields.only("tool_calls") or fields.only("function_call")
    if calls is None or _said(context, fields) or copies.whole_reply(context, container):
        return False
    return replayed.only_call(context, calls) is not None


def _peers(context: Context, container: Container) -> set[Value]:
    """The values that are added to a list by the same code as this turn."""
    holders = {cell.owner for cell in context.graph.cells(container)}
    entries = (e for holder in holders if isinstance(holder, Container) for e in holder.entries)
    beside = (context.present(e.value) for e in entries if container in e.value.values)
    return {peer for values in beside for peer in values}


def _is_one_piece(context: Context, container: Container) -> bool:
    """Whether the turn has all its keys from the start, or is a faithful copy of a reply."""
    is_written = all(o.holder is container.node for o in options.of_dict(context, container))
    return is_turn(context, container) and (
        is_written or bool(copies.whole_reply(context, container))
    )


def _split(context: Context, value: Node, turns: list[Container], has_replies: bool) -> Steps:
    """The dicts keep their shape, and a helper splits them as they are added."""
    flavours = {"replies"} if has_replies else set()
    for container in turns:
        fields = options.of_dict(context, container)
        if fields["function_call"] or not flatten.is_complete(context, container, value):
            raise CannotRewrite(value, "this turn may still change after it is added")
        for calls in fields["tool_calls"]:
            flavours.add((yield from replayed.flavour_of(context, calls)))
    cell = context.graph.cell(value)
    rebuild = replies.rebuilder(context, cell, "message") if has_replies else None
    split = item_helpers.input_items(frozenset(flavours), rebuild)
    yield Wrap(value, (split, "("), (")",), inner=True)


def _turn(context: Context, container: Container) -> Steps:
    """Replace a dict with tool calls by the items that say the same."""
    fields, node = options.of_dict(context, container), container.node
    calls = fields.only("tool_calls") or fields.only("function_call")
    assert node is not None
    yield flatten.changes(container, fields.by_name, _WHAT)
    if calls and (message := copies.whole_reply(context, container)):
        yield Then(sharing.exclusive, context.graph.cell(message), "message")
        output = (Operand(message), ".output")
        rebuild = replies.rebuilder(context, context.graph.cell(message), "message")
        may_be_refused = not _surely_has_calls(context, node, calls)
        if may_be_refused and not rebuild and _has_a_default_text(fields):
            rebuild = replies.without_ids(context, context.graph.cell(message))
        if rebuild and may_be_refused:
            rebuild = item_helpers.without_refusal(rebuild)  # the copy left it out
            yield Replace(node, (rebuild, "(", *output, ", refusal=False)"))
        else:
            yield Replace(node, (rebuild, "(", *output, ")") if rebuild else output)
        if not calls.is_item:
            yield calls.remove()
        return
    if calls is None:
        raise CannotRewrite(node, "this turn gets its calls in more than one place")
    if only := replayed.only_call(context, calls):
        items = yield from replayed.one_item(context, calls, only)
    else:
        items = yield from replayed.items(context, calls)
    if (said := _said(context, fields)) is None:
        needs_list = only and not _stays_one_item(context, container)
        yield Replace(node, ("[", *items, "]") if needs_list else items)
        return
    if not _is_surely_text(context, said):
        yield from options.or_else(context, said, '""')
    opening = ('{"role": "assistant", "content": ', said.value, "}")
    yield Replace(node, ("[\n\t", *opening, ",\n\t" if only else ",\n\t*", *items, ",\n]"))


def _is_surely_text(context: Context, said: Option) -> bool:
    def is_text(value: Value) -> bool:
        made = value.node
        if isinstance(made, cst.Call) and isinstance(made.func, cst.Attribute):
            if made.func.attr.value == "join" and isinstance(made.func.value, cst.BaseString):
                return True
        return isinstance(made, cst.BaseString | cst.AugAssign | cst.BinaryOperation)

    last = said.value.right if isinstance(said.value, cst.BooleanOperation) else None
    if isinstance(last, cst.BaseString) and isinstance(
        getattr(said.value, "operator", None), cst.Or
    ):
        return True
    values = context.graph.origins(said.cell)
    return bool(values) and all(map(is_text, values))


def _has_a_default_text(fields: Options) -> bool:
    """Chat refused a turn with neither text nor calls, so only then could a refusal be left out."""
    said = fields.only("content")
    return said is not None and isinstance(said.value, cst.BooleanOperation | cst.IfExp)


def _surely_has_calls(context: Context, turn: Node, calls: Option) -> bool:
    copied = context.tree.text(copies.copied_calls(context, calls.value))
    passed = (test for test, holds in none_errors.tests_before(context, turn) if holds)
    return any(context.tree.text(test).removesuffix(" is not None") == copied for test in passed)


def _said(context: Context, fields: Options) -> Option | None:
    said = fields.only("content")
    return said if said and not options.is_unset(context, said) else None


def _adds_to_lists_only(context: Context, method: cst.Attribute) -> bool:
    return all(isinstance(value, Container) for value in context.present(method.value))


def _is_plain(node: Node) -> bool:
    return isinstance(node, cst.Name | cst.Attribute | cst.Subscript | cst.Call)
