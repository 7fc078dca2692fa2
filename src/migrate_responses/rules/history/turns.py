"""The assistant's turn goes back to the model as output items: all of them, or the chosen calls."""

import re
from collections.abc import Generator

import libcst as cst

from migrate_responses.flow.model import Container, Entry, Outside, Value
from migrate_responses.rewrite.edits import (
    CannotRewrite,
    Items,
    Operand,
    Piece,
    Replace,
    Wrap,
    text,
)
from migrate_responses.rules import helpers, options, unseen
from migrate_responses.rules.context import Context, remembered
from migrate_responses.rules.options import Option, Options
from migrate_responses.rules.request import flatten
from migrate_responses.rules.results import kinds
from migrate_responses.rules.results.kinds import Kind
from migrate_responses.rules.steps import Floor, Problem, Step, Steps, Then
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_WHAT = "an assistant's turn with tool calls"
_CALL_KINDS: tuple[Kind, ...] = ("call", "calls", "call dump")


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
        yield Then(kinds.exclusive, entry.value, kind)
        if any(site.method != "create" for site in kinds.sources(context, entry.value, kind).sites):
            yield Floor("3.77.0")  # older SDKs send the `parsed` fields, which the API refuses
        if kind == "message":
            yield Wrap(value, (), (".output",), loose=not _is_plain(value), inner=True)
    elif len(dicts) == len(values) and all(_is_rewritten(context, each) for each in dicts):
        yield from (Then(_turn, each) for each in dicts)
    elif all(each in dicts or kinds.is_kind(context, each, "message") for each in values):
        if any(_is_rewritten(context, each) for each in dicts):
            raise CannotRewrite(entry.node, "this turn is also added elsewhere, in another way")
        has_replies = len(dicts) < len(values)
        yield from [Then(kinds.exclusive, entry.value, "message")] if has_replies else ()
        yield from _split(context, value, [d for d in dicts if is_turn(context, d)], has_replies)
    else:
        raise CannotRewrite(entry.node, "this adds a reply on some paths and a dict on others")


@remembered
def _is_rewritten(context: Context, container: Container) -> bool:
    """Whether the turn itself can become a list: it is one piece, and shares no way with others."""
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
    if calls is None or _said(context, fields) or _whole_reply(context, container):
        return False
    return _only_call(context, calls) is not None


def _peers(context: Context, container: Container) -> set[Value]:
    """All that arrives at the places where the turn is put into a container."""
    holders = {cell.owner for cell in context.graph.cells(container)}
    entries = (e for holder in holders if isinstance(holder, Container) for e in holder.entries)
    beside = (context.present(e.value) for e in entries if container in e.value.values)
    return {peer for values in beside for peer in values}


def _is_one_piece(context: Context, container: Container) -> bool:
    is_written = all(o.holder is container.node for o in options.of_dict(context, container))
    return is_turn(context, container) and (is_written or bool(_whole_reply(context, container)))


def _split(context: Context, value: Node, turns: list[Container], has_replies: bool) -> Steps:
    """The dicts keep their shape, and a helper splits them as they are added."""
    flavours = {"replies"} if has_replies else set()
    for container in turns:
        fields = options.of_dict(context, container)
        if fields["function_call"] or not flatten.is_complete(context, container, value):
            raise CannotRewrite(value, "this turn may still change after it is added")
        for calls in fields["tool_calls"]:
            flavours.add((yield from _flavour(context, calls)))
    yield Wrap(value, (helpers.input_items(frozenset(flavours)), "("), (")",), inner=True)


def _turn(context: Context, container: Container) -> Steps:
    fields, node = options.of_dict(context, container), container.node
    calls = fields.only("tool_calls") or fields.only("function_call")
    assert node is not None
    yield flatten.changes(container, fields.by_name, _WHAT)
    if calls and (message := _whole_reply(context, container)):
        yield Then(kinds.exclusive, context.graph.cell(message), "message")
        yield Replace(node, (Operand(message), ".output"))
        yield from () if calls.is_item else [calls.remove()]
        return
    if calls is None:
        raise CannotRewrite(node, "this turn gets its calls in more than one place")
    if only := _only_call(context, calls):
        items = yield from _one_call(context, calls, only)
    else:
        items = yield from _calls(context, calls)
    if (said := _said(context, fields)) is None:
        needs_list = only and not _stays_one_item(context, container)
        yield Replace(node, ("[", *items, "]") if needs_list else items)
        return
    if not isinstance(said.value, cst.BaseString) and not context.tree.text(said.value).endswith(
        ('or ""', "or ''")
    ):
        yield from options.or_else(context, said, '""')
    opening = ('{"role": "assistant", "content": ', said.value, "}")
    yield Replace(node, ("[\n\t", *opening, ",\n\t" if only else ",\n\t*", *items, ",\n]"))


def _said(context: Context, fields: Options) -> Option | None:
    said = fields.only("content")
    return said if said and context.present(said.cell) else None


def is_replaced(context: Context, node: Node) -> bool:
    """Whether the node is within a turn that the whole output takes the place of."""
    return any(_whole_reply(context, container) for container in _turns_around(context, node))


def _turns_around(context: Context, node: Node) -> list[Container]:
    displays = (n for n in context.tree.ancestors(node) if isinstance(n, cst.Dict))
    turns = (
        n
        for n in displays
        if any(nodes.string(getattr(e, "key", None)) == "role" for e in n.elements)
    )
    values = (value for display in turns for value in context.graph.origins(display))
    return [value for value in values if isinstance(value, Container)]


@remembered
def _whole_reply(context: Context, container: Container) -> Node | None:
    """The message whose text and every call the dict copies, unchanged."""
    fields = options.of_dict(context, container)
    said, calls = fields.only("content"), fields.only("tool_calls") or fields.only("function_call")
    if (
        said is None
        or calls is None
        or not said.is_item
        or not _is_unconditional(context, calls, container)
    ):
        return None
    content = said.value
    if isinstance(content, cst.BooleanOperation) and context.tree.text(content.right) in (
        '""',
        "''",
        "None",
    ):
        content = content.left
    if not isinstance(content, cst.Attribute) or content.attr.value != "content":
        return None
    copied = _copied_calls(context, calls.value)
    reads = [v.use if isinstance(v, Outside) else None for v in context.present(copied)]
    message = context.present(content.value)
    is_same = all(r and r.key == calls.name and context.present(r.cell) == message for r in reads)
    is_reply = bool(kinds.sources(context, context.graph.cell(content.value), "message").sites)
    return content.value if reads and is_same and is_reply else None


def _is_unconditional(context: Context, calls: Option, container: Container) -> bool:
    """Whether the calls are in the dict whenever there are any."""
    if calls.is_item or container.node is None:
        return calls.is_item
    tree = context.tree
    line, made = (nodes.statement_of(tree, node) for node in (calls.node, container.node))
    guard = tree.enclosing(line, cst.BaseCompoundStatement)
    if isinstance(guard, cst.If) and not guard.orelse and len(guard.body.body) == 1:
        copied = tree.text(_copied_calls(context, calls.value))
        line = guard if tree.text(guard.test).removesuffix(" is not None") == copied else line
    siblings = list(getattr(tree.parent(made), "body", ()))
    return line in siblings and siblings.index(line) == siblings.index(made) + 1


def _copied_calls(context: Context, node: Node) -> Node:
    """`calls` in `[copy of c for c in calls]`; else the node itself."""
    if isinstance(node, cst.IfExp) and nodes.is_none(node.orelse):
        node = node.body
    if not isinstance(node, cst.ListComp) or node.for_in.ifs or node.for_in.inner_for_in:
        return node
    call = context.tree.text(node.for_in.target)
    faithful = {
        f"{call}.{path}"
        for path in ("id", "type", "function.name", "function.arguments", "function")
    }

    def is_copy(value: Node) -> bool:
        if isinstance(value, cst.Dict):
            return all(is_copy(element.value) for element in value.elements)
        if dumped := _dumped(value):
            return nodes.dotted(dumped) in (call, f"{call}.function")
        return nodes.dotted(value) in (call, *faithful) or nodes.string(value) == "function"

    listed = node.for_in.iter
    if isinstance(listed, cst.BooleanOperation) and context.tree.text(listed.right) == "[]":
        listed = listed.left
    return listed if is_copy(node.elt) else node


def _dumped(node: Node) -> Node | None:
    """`x` in `x.model_dump()`."""
    method = node.func if isinstance(node, cst.Call) else None
    is_dump = isinstance(method, cst.Attribute) and method.attr.value in kinds.DUMPS
    return getattr(method, "value", None) if is_dump else None


def _only_call(context: Context, calls: Option) -> Node | None:
    """A turn's one call, if that is written in place or has a name to read its fields by."""
    if calls.name == "function_call":
        return calls.value
    listed, values = calls.value, context.present(calls.cell)
    if not isinstance(listed, cst.List) or len(listed.elements) != 1 or len(values) != 1:
        return None
    if not isinstance(values[0], Container) or len(context.graph.entries(values[0])) != 1:
        return None
    only: Node = listed.elements[0].value
    dumped = _dumped(only)
    if dumped and kinds.sources(context, context.graph.cell(dumped), "call").sites:
        only = dumped
    is_plain = isinstance(only, cst.Dict) or nodes.dotted(only)
    return only if is_plain and isinstance(listed.elements[0], cst.Element) else None


def _one_call(
    context: Context, calls: Option, only: Node
) -> Generator[Step, None, tuple[Piece, ...]]:
    """Make the call into an item without an id, and return the expression for that."""
    if calls.name == "function_call":
        return (yield from _legacy_call(context, calls))
    if isinstance(only, cst.Dict):
        yield from _calls(context, calls)
        return (only,)
    flavour = yield from _flavour(context, calls)
    is_dumped = isinstance(context.tree.parent(only), cst.Attribute)
    return _item("objects" if is_dumped else flavour, only)


def _item(flavour: str, call: Node) -> tuple[Piece, ...]:
    code = f'{{"type": "function_call", {helpers.CALL_FIELDS[flavour]}}}'
    first, *rest = re.split(r"\bcall\b", code)
    return (first, *(piece for after in rest for piece in (call, after)))


def _calls(context: Context, calls: Option) -> Generator[Step, None, tuple[Piece, ...]]:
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
    flavour = yield from _flavour(context, calls)
    if (original := _copied_calls(context, calls.value)) is not calls.value:
        flavour, listed = "objects", (Operand(original),)
    return (
        f'[{{"type": "function_call", {helpers.CALL_FIELDS[flavour]}}} for call in ',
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
    yield Then(kinds.exclusive, cell, "function")
    return _item("objects", copied)


def _flavour(context: Context, calls: Option) -> Generator[Step, None, str]:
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
            yield Then(kinds.exclusive, cell, kind)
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
            yield Then(kinds.exclusive, option.cell, "function")
            parts = (
                option.like(name, Operand(option.value), f".{name}")
                for name in ("name", "arguments")
            )
            yield Items(option.node, tuple(parts))
        else:
            yield from flatten.flatten(context, option, {}, "a tool call")


def _adds_to_lists_only(context: Context, method: cst.Attribute) -> bool:
    return all(isinstance(value, Container) for value in context.present(method.value))


def _is_plain(node: Node) -> bool:
    return isinstance(node, cst.Name | cst.Attribute | cst.Subscript | cst.Call)
