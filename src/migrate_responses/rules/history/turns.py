"""The assistant's turn goes back to the model as output items: all of them, or the chosen calls."""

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
from migrate_responses.rules import options, unseen
from migrate_responses.rules.context import Context, remembered
from migrate_responses.rules.options import Option, Options
from migrate_responses.rules.request import flatten
from migrate_responses.rules.results import kinds
from migrate_responses.rules.steps import Floor, Problem, Reshapes, Step, Steps, Then
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_WHAT = "an assistant's turn with tool calls"
_FROM_OBJECT = '"call_id": call.call_id, "name": call.name, "arguments": call.arguments'
_FROM_DICT = '"call_id": call["id"], **call["function"]'


def is_turn(context: Context, container: Container) -> bool:
    fields = options.of_dict(context, container)
    return any(context.present(o.cell) for o in (*fields["tool_calls"], *fields["function_call"]))


def spread(context: Context, entry: Entry, replies: list[Value], built: list[Container]) -> Steps:
    """What was one entry is now a list of items, so `append` becomes `extend`."""
    value = entry.value.node
    if value is None or len(context.present(entry.value)) not in (len(replies), len(built)):
        raise CannotRewrite(entry.node, "this adds a turn with tool calls on some paths only")
    method = nodes.method_call(context.tree, entry.node)
    if method and method[1].attr.value == "append" and _adds_to_lists_only(context, method[1]):
        yield text(method[1].attr, "extend")
    elif isinstance(entry.node, cst.Element):
        yield Wrap(value, ("*",), ())
    else:
        raise CannotRewrite(entry.node, "a turn becomes several items, which cannot be added here")
    if replies:
        is_dump = kinds.is_kind(context, replies[0], "dump")
        if is_dump and not (isinstance(value, cst.Call) and replies[0].node is value):
            raise CannotRewrite(value, "a dump of the message is kept before it is replayed")
        yield Then(kinds.exclusive, entry.value, "dump" if is_dump else "message")
        yield from _replay_floor(context, entry, is_dump)
        if isinstance(value, cst.Call) and isinstance(value.func, cst.Attribute) and is_dump:
            yield Replace(value, (value.func.value, ".output"))
        else:
            yield Wrap(value, (), (".output",), loose=not _is_plain(value), inner=True)


def turn(context: Context, container: Container) -> Steps:
    fields, node = options.of_dict(context, container), container.node
    calls = fields.only("tool_calls") or fields.only("function_call")
    if node is None or calls is None or any(option.holder is not node for option in fields):
        raise CannotRewrite(node or container.entries[0].node, "this turn is built up key by key")
    yield flatten.changes(container, fields.by_name, _WHAT)
    if message := _whole_reply(context, container):
        yield Then(kinds.exclusive, context.graph.cell(message), "message")
        yield Replace(node, (Operand(message), ".output"))
        return
    if calls.name == "function_call":
        raise CannotRewrite(calls.node, "a legacy call has no id to pair its result with")
    items = yield from _calls(context, calls)
    said = fields.only("content")
    if said is None or not context.present(said.cell):
        yield Replace(node, items)
        return
    default = () if isinstance(said.value, cst.BaseString | cst.BooleanOperation) else (' or ""',)
    opening = (
        '{"role": "assistant", "content": ',
        Operand(said.value) if default else said.value,
        *default,
        "}",
    )
    yield Replace(node, ("[\n\t", *opening, ",\n\t*", *items, ",\n]"))


def is_replaced(context: Context, node: Node) -> bool:
    """Whether the node is within a turn that the whole output takes the place of."""
    return any(_whole_reply(context, container) for container in _turns_around(context, node))


def around(context: Context, node: Node) -> Steps:
    yield Reshapes()
    yield from (Then(turn, container) for container in _turns_around(context, node))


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
    if said is None or calls is None or not said.is_item or not calls.is_item:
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
        dumped = nodes.dotted(value.func) if isinstance(value, cst.Call) else None
        if dumped and dumped.rpartition(".")[2] in kinds.DUMPS:
            return dumped.rpartition(".")[0] in (call, f"{call}.function")
        return nodes.dotted(value) in (call, *faithful) or nodes.string(value) == "function"

    listed = node.for_in.iter
    if isinstance(listed, cst.BooleanOperation) and context.tree.text(listed.right) == "[]":
        listed = listed.left
    return listed if is_copy(node.elt) else node


def _calls(context: Context, calls: Option) -> Generator[Step, None, tuple[Piece, ...]]:
    """Make the calls into items without ids, and return the expression for their list."""
    listed: tuple[Piece, ...] = (Operand(calls.value),)
    if context.may_be_absent(calls.cell):
        listed = ("(", *listed, " or [])")
    found = context.elements(calls.cell)
    dicts = [value for value, _ in found if isinstance(value, Container)]
    objects = [v for v, _ in found if any(kinds.is_kind(context, v, k) for k in ("call", "calls"))]
    for value, cell in found:
        if value not in dicts and value not in objects:
            yield from unseen.source(context, value, cell, "unseen-messages", "a tool call")
        elif value in objects:
            yield Then(
                kinds.exclusive, cell, "call" if kinds.is_kind(context, value, "call") else "calls"
            )
    if dicts and objects:
        raise CannotRewrite(calls.node, "the calls are objects on some paths and dicts on others")
    if dicts and all(value.node and context.tree.holds(calls.node, value.node) for value in dicts):
        for value in dicts:
            yield from _call_in_place(context, options.of_dict(context, value))
        return listed
    functions = (o for value in dicts for o in options.of_dict(context, value)["function"])
    if any(
        not isinstance(v, Container) for option in functions for v in context.present(option.cell)
    ):
        raise CannotRewrite(calls.node, "a call's `function` is not a plain dict")
    fields = _FROM_DICT if dicts else _FROM_OBJECT
    return (f'[{{"type": "function_call", {fields}}} for call in ', *listed, "]")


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


def _replay_floor(context: Context, entry: Entry, is_dump: bool) -> Steps:
    """Older SDKs send the `parsed` fields of replayed items, which the API refuses."""
    sites = kinds.sources(context, entry.value, "dump" if is_dump else "message").sites
    if any(site.method != "create" for site in sites):
        yield Floor("3.77.0")


def _adds_to_lists_only(context: Context, method: cst.Attribute) -> bool:
    return all(isinstance(value, Container) for value in context.present(method.value))


def _is_plain(node: Node) -> bool:
    return isinstance(node, cst.Name | cst.Attribute | cst.Subscript | cst.Call)
