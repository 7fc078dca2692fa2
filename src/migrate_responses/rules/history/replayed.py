"""The tool calls of a replayed turn become items without ids."""

import re
from collections.abc import Generator

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, Options
from migrate_responses.engine.steps import Problem, Step, Steps, Then
from migrate_responses.flow.model import Container
from migrate_responses.queries import copies, effects, kinds, unseen
from migrate_responses.queries.kinds import Kind
from migrate_responses.rewrite.edits import (
    CannotRewrite,
    Items,
    Operand,
    Piece,
)
from migrate_responses.rules.common import flatten
from migrate_responses.rules.history.item_helpers import CALL_FIELDS
from migrate_responses.rules.results import sharing
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_CALL_KINDS: tuple[Kind, ...] = ("call", "calls", "call dump")


def only_call(context: Context, calls: Option) -> Node | None:
    """A turn's one call, if that is written in place or has a name to read its fields by."""
    if calls.name == "function_call":
        return calls.value
    listed, values = calls.value, context.present(calls.cell)
    if not isinstance(listed, cst.List) or len(listed.elements) != 1 or len(values) != 1:
        return None
    if not isinstance(values[0], Container) or len(context.graph.entries(values[0])) != 1:
        return None
    only: Node = listed.elements[0].value
    dumped = copies.dumped_from(only)
    if dumped and kinds.sources(context, context.graph.cell(dumped), "call").sites:
        only = dumped
    is_plain = isinstance(only, cst.Dict) or nodes.dotted(only)
    return only if is_plain and isinstance(listed.elements[0], cst.Element) else None


def one_item(
    context: Context, calls: Option, only: Node
) -> Generator[Step, None, tuple[Piece, ...]]:
    """Make the call into an item without an id, and return the expression for that."""
    if calls.name == "function_call":
        return (yield from _legacy_call(context, calls))
    if isinstance(only, cst.Dict):
        yield from items(context, calls)
        return (only,)
    flavour = yield from flavour_of(context, calls)
    is_dumped = isinstance(context.tree.parent(only), cst.Attribute)
    return _item("objects" if is_dumped else flavour, only)


def _item(flavour: str, call: Node) -> tuple[Piece, ...]:
    code = f'{{"type": "function_call", {CALL_FIELDS[flavour]}}}'
    first, *rest = re.split(r"\bcall\b", code)
    return (first, *(piece for after in rest for piece in (call, after)))


def items(context: Context, calls: Option) -> Generator[Step, None, tuple[Piece, ...]]:
    """Make the calls into items without ids, and return the expression for their list."""
    listed: tuple[Piece, ...] = (Operand(calls.value),)
    if context.may_be_absent(calls.cell):
        listed = ("(", *listed, " or [])")
    found = [value for value, _ in context.elements(calls.cell)]
    if all(
        isinstance(v, Container) and v.node and context.tree.holds(calls.node, v.node)
        for v in found
    ):
        for value in (each for each in found if isinstance(each, Container)):
            yield from _call_in_place(context, options.of_dict(context, value))
        return listed
    flavour = yield from flavour_of(context, calls)
    if (original := copies.copied_calls(context, calls.value)) is not calls.value:
        flavour, listed = "objects", (Operand(original),)
    return (
        f'[{{"type": "function_call", {CALL_FIELDS[flavour]}}} for call in ',
        *listed,
        "]",
    )


def _legacy_call(context: Context, call: Option) -> Generator[Step, None, tuple[Piece, ...]]:
    """The legacy form has no id, so the dict must be a copy of one call, which has."""
    tree = context.tree
    reads = [
        n for n in tree.within(call.value, cst.Attribute) if n.attr.value in ("name", "arguments")
    ]
    copied = reads[0].value if len(reads) == 2 else call.value
    is_copy = len(reads) != 2 or tree.text(reads[1].value) == tree.text(copied)
    cell = context.graph.cell(copied)
    if (
        not is_copy
        or not nodes.dotted(copied)
        or not kinds.sources(context, cell, "function").sites
    ):
        raise CannotRewrite(call.node, "a legacy call has no id to pair its result with")
    yield Then(sharing.exclusive, cell, "function")
    return _item("objects", copied)


def flavour_of(context: Context, calls: Option) -> Generator[Step, None, str]:
    """Whether the calls are the SDK's "objects" or chat-shaped "dicts"."""
    flavours = set()
    for value, cell in context.elements(calls.cell):
        kind = next((k for k in _CALL_KINDS if kinds.is_kind(context, value, k)), None)
        functions = (
            options.of_dict(context, value)["function"] if isinstance(value, Container) else []
        )
        if any(not isinstance(v, Container) for f in functions for v in context.present(f.cell)):
            raise CannotRewrite(calls.node, "a call's `function` is not a plain dict")
        if kind:
            yield Then(sharing.exclusive, cell, kind)
        elif not isinstance(value, Container):
            yield from unseen.source(context, value, cell, "unseen-messages", "a tool call")
        flavours.add("objects" if kind in ("call", "calls") else "dicts")
    if len(flavours) > 1:
        raise CannotRewrite(calls.node, "the calls are objects on some paths and dicts on others")
    return next(iter(flavours), "dicts")


def _call_in_place(context: Context, fields: Options) -> Steps:
    for option in fields:
        if option.name == "id":
            yield option.rename("call_id")
            if not fields["type"]:
                yield option.add("type", '"function_call"')
        elif option.name == "type":
            yield Items(option.node, (option.like("type", '"function_call"'),))
        elif option.name != "function":
            yield Problem("cannot-rewrite", option.node, f"a replayed call has no `{option.name}`")
        elif kinds.sources(context, option.cell, "function").sites:
            if effects.acts(context, option.value):
                raise CannotRewrite(option.node, "this would be evaluated twice")
            yield Then(sharing.exclusive, option.cell, "function")
            parts = (
                option.like(name, Operand(option.value), f".{name}")
                for name in ("name", "arguments")
            )
            yield Items(option.node, tuple(parts))
        else:
            yield from flatten.flatten(context, option, {}, "a tool call")
