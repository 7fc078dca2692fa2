"""`message.tool_calls` become the output items of a type, and each loses its `function` level."""

from itertools import islice

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.options import restring
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.flow.model import Container, Use
from migrate_responses.flow.queries import paths
from migrate_responses.queries import copies, handlers, kinds, none_errors, reads
from migrate_responses.queries.kinds import Kind, Reader, Sources
from migrate_responses.rewrite.edits import (
    Edit,
    Known,
    Operand,
    Piece,
    Replace,
    Wrap,
    text,
)
from migrate_responses.rules.common import helpers
from migrate_responses.rules.results import aliases, reading, sharing
from migrate_responses.rules.results.reading import Shape, renames, same
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_TYPES = {"function": "function_call", "custom": "custom_tool_call"}


def tool_calls(context: Context, use: Use) -> Steps:
    tree, node, base = context.tree, use.node, reading.base(use)
    found = kinds.sources(context, use.cell, "message")
    if found.offer("functions"):
        yield from _never_there(context, use)
        yield from one_form(context, use, found)
        return
    parent, test = tree.parent(node), nodes.presence_test(tree, node)
    if isinstance(parent, cst.BooleanOperation) and isinstance(parent.operator, cst.Or):
        if "".join(tree.text(parent.right).split()) in ("[]", "()") and parent.left is node:
            yield Replace(parent, (node,))
            parent = tree.parent(parent)
    alias = aliases.only_binding(context, base)
    is_long = any(tree.within(base, cst.Call, cst.NamedExpr))
    is_plain = not found.may_offer_custom() and all(s.method == "create" for s in found.sites)
    relies_on_none = _relies_on_none(context, use)
    is_shared = is_plain and _is_common(context, node)
    template: tuple[Piece, ...]
    if relies_on_none and is_plain and isinstance(parent, cst.Subscript | cst.For | cst.CompFor):
        template, relies_on_none = (helpers.TOOL_CALLS_OR_NONE, "(", base, ")"), False
    elif alias and (name := variable(context, alias)):
        template = (name,)
    elif (
        isinstance(parent, cst.CompFor)
        and isinstance(parent.target, cst.Name)
        and not (is_shared or relies_on_none or _is_copied(context, parent))
    ):
        template = (Operand(base), f".output if {_is_call(found, parent.target.value)}")
    elif is_shared or (is_plain and (isinstance(parent, cst.For | cst.Subscript) or is_long)):
        template = (helpers.TOOL_CALLS, "(", base, ")")
    elif test:
        item = _item(context, base)
        template = (f"any({_is_call(found, item)} for {item} in ", Operand(base), ".output)")
    else:
        template = selection(context, found, base)
    if relies_on_none:
        yield Wrap(node, (), (" or None",), loose=True)
    yield from reading.replace(context, use, "message", *template)
    yield from reading.follow(context, use, CALLS)


def _is_copied(context: Context, loop: cst.CompFor) -> bool:
    """Whether the comprehension only copies the calls, and so may give way to them."""
    whole = context.tree.parent(loop)
    if not isinstance(whole, cst.ListComp) or isinstance(whole.elt, cst.Attribute):
        return False
    return copies.copied_calls(context, whole) is not whole


def _relies_on_none(context: Context, read: Use) -> bool:
    """Whether a handler gets the error that None raises for a reply without calls."""
    for value in context.graph.results(read):
        for node, error, if_empty in none_errors.of(context, value):
            if _follows_the_finish_reason(context, node) or not handlers.first(
                context, node, error
            ):
                continue
            if not if_empty or handlers.telling_apart(context, node, error, if_empty):
                return True
    return False


def _follows_the_finish_reason(context: Context, node: Node) -> bool:
    """Whether this runs only where the finish reason was found to be "tool_calls"."""
    for test, holds in none_errors.tests_before(context, node):
        right = test.comparisons[0] if isinstance(test, cst.Comparison) else None
        if right and nodes.string(right.comparator) == "tool_calls":
            if isinstance(right.operator, cst.Equal) == holds:
                return True
    return False


def function_call(context: Context, use: Use) -> Steps:
    """The legacy single call, which is None unless `functions` is passed."""
    found, base = kinds.sources(context, use.cell, "message"), reading.base(use)
    if not found.offer("functions"):
        yield from _never_there(context, use)
        return
    yield from one_form(context, use, found)
    alias = aliases.only_binding(context, base)
    name = alias and variable(context, alias)
    template = (name,) if name else _first(context, found, base)
    yield from reading.replace(context, use, "message", *template)
    yield from reading.follow(context, use, FUNCTION)


def one_form(context: Context, use: Use, found: Sources) -> Steps:
    """A call looks the same on Responses whether `tools` or `functions` led to it."""
    if found.offer("functions") and found.offer("tools"):
        message = f"{context.code(use.node)} tells calls of `tools` from those of `functions`"
        fix = "Pass the functions as `tools` everywhere."
        yield Problem("unsupported-read", use.node, message, fix=fix)


def _never_there(context: Context, use: Use) -> Steps:
    yield Then(sharing.exclusive, use.cell, "message")
    test = nodes.presence_test(context.tree, use.node)
    yield Known(test[0], not test[1]) if test else text(use.node, "None")


@remembered
def variable(context: Context, alias: cst.Name) -> str | None:
    """The name for the calls that takes the place of a message's name, if they are read often."""
    tree = context.tree
    if not aliases.collapses_to_message(context, alias) or not aliases.spelled_out(context, alias):
        return None
    field = _field(context, alias)
    names = paths.readers(context.graph, alias) or ()
    around = ((name, outer) for name in names for outer in islice(tree.ancestors(name), 2))
    of_field = [outer for name, outer in around if reads.written(outer) == (name, field)]
    if len([read for read in of_field if not copies.is_replaced(context, read)]) < 2:
        return None
    scope = tree.enclosing(alias, cst.FunctionDef, cst.Module)
    taken = context.answers.setdefault(("calls variable", scope), alias.value)
    other = field.replace("tool_", "function_") if field == "tool_calls" else "call"
    wishes = (field, other) if taken == alias.value else ()
    return aliases.free_name(context, alias, *wishes, f"{alias.value}_{field}")


def declare(context: Context, alias: cst.Name, name: str) -> Edit:
    root = aliases.spelled_out(context, alias)
    assert root is not None
    found = kinds.sources(context, context.graph.cell(alias), "message")
    is_legacy = _field(context, alias) == "function_call"
    value = _first(context, found, root) if is_legacy else selection(context, found, root)
    return Replace(nodes.statement_of(context.tree, alias), (f"{name} = ", *value))


def selection(context: Context, found: Sources, base: Node) -> tuple[Piece, ...]:
    item = _item(context, base)
    return f"[{item} for {item} in ", Operand(base), f".output if {_is_call(found, item)}]"


def _field(context: Context, alias: cst.Name) -> str:
    is_legacy = kinds.sources(context, context.graph.cell(alias), "message").offer("functions")
    return "function_call" if is_legacy else "tool_calls"


def _first(context: Context, found: Sources, base: Node) -> tuple[Piece, ...]:
    item = _item(context, base)
    test = _is_call(found, item)
    return f"next(({item} for {item} in ", Operand(base), f".output if {test}), None)"


def _item(context: Context, base: Node) -> str:
    return "output" if nodes.is_variable_in(context.tree.text(base), "item") else "item"


def _is_call(found: Sources, item: str) -> str:
    if found.may_offer_custom():
        return f'{item}.type in ("function_call", "custom_tool_call")'
    return f'{item}.type == "function_call"'


def _is_common(context: Context, node: Node) -> bool:
    return context.tree.source(node).blanked.count(".tool_calls") > 1


def _compared(context: Context, use: Use) -> Steps:
    """No calls was None, and is now an empty list."""
    test = nodes.presence_test(context.tree, use.node)
    if test is None or any(isinstance(value, Container) for value in context.present(use.cell)):
        yield reading.unsupported(context, use, CALLS.what)
    else:
        yield Then(sharing.exclusive, use.cell, "calls")
        yield reading.by_truth(context, *test, Operand(use.node))


def _tested(context: Context, use: Use) -> Steps:
    """`calls and ...` as a value was None without calls."""
    if reading.is_only_tested(context, use.node) and not nodes.is_tested(context.tree, use.node):
        yield Then(sharing.exclusive, use.cell, "calls")
        yield Wrap(use.node, (), (" or None",), loose=True)


def _type(context: Context, use: Use) -> Steps:
    compared = nodes.comparison(context.tree, use.node)
    if compared and (name := _TYPES.get(nodes.string(compared[2]) or "")):
        yield Then(sharing.exclusive, use.cell, "call")
        yield restring(compared[2], name)
    elif kinds.sources(context, use.cell, "call").offer_custom():
        test = ('"function" if ', aliases.operand(use), '.type == "function_call" else "custom"')
        yield from reading.replace(context, use, "call", "(", *test, ")")
    else:
        yield from reading.replace(context, use, "call", '"function"')


def _function(context: Context, use: Use) -> Steps:
    yield Then(sharing.exclusive, use.cell, "call")
    yield from aliases.collapse(context, use.node, reading.base(use))
    yield from reading.follow(context, use, FUNCTION)


def _dumps(kind: Kind) -> Reader:
    """A dump is spelled out as the dict that it was."""

    def reader(context: Context, use: Use) -> Steps:
        call, name = (
            context.tree.parent(use.node),
            nodes.dotted(aliases.root_of(context, reading.base(use))),
        )
        is_whole = isinstance(call, cst.Call) and not any(
            nodes.dotted(a.keyword) in (None, "include", "exclude") for a in call.args
        )
        found = kinds.sources(context, use.cell, kind)
        if (
            not (call and is_whole and name)
            or found.offer_custom()
            or any(s.method != "create" for s in found.sites)
        ):
            yield reading.unsupported(context, use, "a tool call")
            return
        dump = f'{{"arguments": {name}.arguments, "name": {name}.name}}'
        if kind == "call":
            dump = f'{{"id": {name}.call_id, "function": {dump}, "type": "function"}}'
        yield from (Then(sharing.exclusive, use.cell, kind), text(call, dump))

    return reader


def _element(context: Context, use: Use) -> Steps:
    yield from reading.follow(context, use, CALLS if use.kind == "slice" else CALL)


FUNCTION = Shape(
    "function",
    "a tool call's function",
    {
        **dict.fromkeys(("name", "arguments", "parsed_arguments", "input"), same),
        **dict.fromkeys(kinds.DUMPS, _dumps("function")),
    },
    replayable=True,
)
CALL = Shape(
    "call",
    "a tool call",
    {"id": renames("call", "call_id"), "type": _type, "function": _function, "custom": _function}
    | dict.fromkeys(kinds.DUMPS, _dumps("call")),
    replayable=True,
)
CALLS = Shape(
    "calls",
    "the list of tool calls",
    {},
    {**dict.fromkeys(("item", "iterate", "slice"), _element), "compare": _compared, "test": _tested}
    | dict.fromkeys(("length", "copy"), same),
    replayable=True,
)
