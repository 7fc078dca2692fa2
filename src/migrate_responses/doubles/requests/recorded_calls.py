"""A test's reads of the arguments that a double has recorded."""

import libcst as cst

from migrate_responses.doubles.model import Sites
from migrate_responses.doubles.objects import members
from migrate_responses.doubles.requests import expected_calls
from migrate_responses.doubles.requests.expected_calls import GONE, LIMITS, MOVED
from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import restring
from migrate_responses.engine.steps import Steps
from migrate_responses.flow.libraries.mocks import (
    EXPECTS,
    EXPECTS_ALL,
    RECORDS_ALL,
    RECORDS_ONE,
    Mock,
)
from migrate_responses.flow.lower.containers import key_of
from migrate_responses.flow.model import Cell, Container, Outside, Use, Value
from migrate_responses.flow.queries import objects
from migrate_responses.rewrite.edits import Append, CannotRewrite, Replace, Wrap
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_IDLE = ("test", "format", "isinstance", "copy")
_ELEMENTS = ("item", "iterate", "slice")
_LEVELS = {"tools": "function", "tool_choice": "function", "response_format": "json_schema"}


def of_mock(context: Context, mock: Mock, sites: Sites) -> Steps:
    for use in members.uses(context, mock):
        if use.kind != "attribute" or use.result is None:
            continue
        if use.key in (*RECORDS_ONE, *RECORDS_ALL):
            yield from _calls(context, use.result, use.key in RECORDS_ALL, sites)
        for each in _uses(context, use.result) if use.key in (*EXPECTS, *EXPECTS_ALL) else ():
            if each.call is None or each.kind != "call":
                raise CannotRewrite(each.node, "this assertion is not made in place")
            if use.key in EXPECTS:
                yield from expected_calls.call(context, each, sites)
            else:
                yield from _expected_calls(context, each.call.arguments[0].cell, sites)


def of_dict(context: Context, recorded: Container, sites: Sites) -> Steps:
    """The `**kwargs` of a fake, and its copies."""
    copies = [recorded]
    for copy in copies:
        uses = [use for use in context.graph.uses(copy) if use.kind != "attribute"]
        yield from _arguments(context, uses, sites)
        copies += [other for other in copy.included_by if other not in copies]


def value(context: Context, name: str, cell: Cell, sites: Sites) -> Steps:
    """What is done with the value of one argument."""
    real = [
        v for option in expected_calls.given(sites, name) for v, _ in context.elements(option.cell)
    ]
    if name == "messages" and not all(expected_calls.is_plain(context, each) for each in real):
        has_parts = any(_has_parts(context, each) for each in real)
        for use in _uses(context, cell):
            is_opening = use.kind == "item" and use.key == 0 and not has_parts
            if not is_opening and use.kind not in _IDLE:
                raise CannotRewrite(use.node, "the test reads a history that changes shape")
    elif name == "messages" and not all(isinstance(each, Container) for each in real):
        _require_text(context, cell)
    elif level := _LEVELS.get(name):
        if any(isinstance(v, Container) and options.of_dict(context, v)[level] for v in real):
            yield from _flattened(context, cell, level, real)


def _require_text(context: Context, history: Cell) -> None:
    """The source does not show the messages, but the test's reads may show parts or tool calls."""

    def inside(cells: list[Cell]) -> list[Use]:
        return [u for cell in cells for u in _uses(context, cell) if u.kind in _ELEMENTS]

    messages = [use.result for use in inside([history]) if use.result and use.kind != "slice"]
    for field in inside(messages):
        parts = inside([field.result]) if field.result and field.key == "content" else []
        is_of_a_part = any(inside([part.result]) for part in parts if part.result)
        if is_of_a_part or field.key in ("tool_calls", "tool_call_id", "function_call"):
            raise CannotRewrite(field.node, "the test reads a history that changes shape")


def _has_parts(context: Context, message: Value) -> bool:
    contents = members.member(context, message, "content") if isinstance(message, Container) else []
    return any(isinstance(content, Container) for content in contents)


def _uses(context: Context, cell: Cell) -> list[Use]:
    return objects.uses_of_contents(context.graph, cell)


def _calls(context: Context, cell: Cell, is_list: bool, sites: Sites) -> Steps:
    for use in _uses(context, cell):
        if is_list and use.kind in _ELEMENTS and use.result:
            yield from _calls(context, use.result, use.kind == "slice", sites)
        elif use.key in ("kwargs", 1, 2, -1) and use.result:
            yield from _arguments(context, _uses(context, use.result), sites)
        elif other := _compared_with(context, use):
            yield from _expected_calls(context, context.graph.cell(other), sites)
        elif use.key not in ("args", 0) and use.kind != "length" and not _is_idle(context, use):
            raise CannotRewrite(use.node, "the test uses the recorded call as a whole")


def _expected_calls(context: Context, cell: Cell, sites: Sites) -> Steps:
    for each, at in context.elements(cell):
        made = (
            each.use if isinstance(each, Outside) and (each.root or "").endswith(".call") else None
        )
        if made is None or made.call is None:
            raise CannotRewrite(each.node or at.node or sites[0].node, "this is not a plain `call`")
        yield from expected_calls.call(context, made, sites)


def _arguments(context: Context, uses: list[Use], sites: Sites) -> Steps:
    """The uses of a dict of all the arguments."""
    for use in uses:
        call = context.tree.parent(use.node)
        if use.kind in ("item", "contains", "delete"):
            yield from _key(context, key_of(use), use.key_node, use, sites)
        elif use.key in ("get", "pop") and isinstance(call, cst.Call) and call.args:
            key, result = call.args[0].value, context.graph.cell(call)
            read = Use("item", call, use.cell, result=result)
            yield from _key(context, nodes.string(key), key, read, sites)
        elif _assertion(use) in ("assertIn", "assertNotIn") and use.call and not use.nested:
            sought = use.call.arguments[0].cell.node
            yield from _key(context, nodes.string(sought), sought, use, sites)
        elif other := _compared_with(context, use):
            yield from expected_calls.display(context, other, use, sites)
        elif not _is_idle(context, use):
            raise CannotRewrite(use.node, "the test uses the recorded arguments as a whole")


def _key(context: Context, name: object, key: Node | None, use: Use, sites: Sites) -> Steps:
    if not isinstance(name, str):
        raise CannotRewrite(use.node, "the test reads an argument whose name is computed")
    new, is_given = expected_calls.new_name(sites, name), bool(expected_calls.given(sites, name))
    twins = {"response_format": "verbosity", "verbosity": "response_format"}
    twin = twins.get(name) or next((n for n in LIMITS if name in LIMITS and n != name), None)
    is_ambiguous = twin and expected_calls.given(sites, twin) and (name in LIMITS or not use.result)
    if (name in GONE and is_given) or (name == "store" and not is_given) or is_ambiguous:
        raise CannotRewrite(use.node, f"the test checks `{name}`, which the call no longer shows")
    if new != name:
        yield restring(key or use.node, new)
    if use.result is None:
        return
    if name in MOVED and new == MOVED[name][0]:
        if isinstance(use.node, cst.Subscript):
            yield Wrap(use.node, (), (f'["{MOVED[name][1]}"]',))
        elif isinstance(use.node, cst.Call) and len(use.node.args) == 1:
            yield Append(use.node, ("{}",))
            yield Wrap(use.node, (), (f'.get("{MOVED[name][1]}")',))
        else:
            raise CannotRewrite(use.node, f"`{name}` is read in a way that has no rewrite")
    yield from value(context, name, use.result, sites)


def _flattened(context: Context, cell: Cell, level: str, real: list[Value]) -> Steps:
    """Reads of a tool or a format, which loses a level."""
    for use in _uses(context, cell):
        if use.key == level and isinstance(use.node, cst.Subscript):
            if any(each.kind != "item" for each in _uses(context, use.result or cell)):
                raise CannotRewrite(use.node, f"the test uses `{level}` as a whole")
            yield Replace(use.node, (use.node.value,))
        elif use.kind in _ELEMENTS and use.result and not isinstance(use.key, str):
            yield from _flattened(context, use.result, level, real)
        elif other := _compared_with(context, use):
            own = (each for each, _ in context.elements(other) if each not in real)
            if any(not isinstance(v, Container) or level in members.names(context, v) for v in own):
                raise CannotRewrite(other, "the test compares this with its chat shape")
        elif use.key != "type" and use.kind != "length" and not _is_idle(context, use):
            raise CannotRewrite(use.node, "the test reads a definition that changes shape")


def _assertion(use: Use) -> str:
    """The name of the method that is given the value."""
    return (
        str(use.given.maker.key) if use.kind == "argument" and use.given and use.given.maker else ""
    )


def _compared_with(context: Context, use: Use) -> Node | None:
    other: Node | None = None
    if use.kind == "compare" and (compared := nodes.comparison(context.tree, use.node)):
        other = compared[2]
    elif _assertion(use).endswith(("Equal", "Is")) and use.call and not use.nested:
        sides = (argument.cell for argument in use.call.arguments[:2])
        other = next((side.node for side in sides if side is not use.cell), None)
    return None if other is None or nodes.is_none(other) else other


def _is_idle(context: Context, use: Use) -> bool:
    is_presence = _assertion(use) in (
        "assertIsNone",
        "assertIsNotNone",
        "assertTrue",
        "assertFalse",
    )
    is_shown = use.given is not None and nodes.dotted(use.given.node) == "print"
    return use.kind in (*_IDLE, "compare") or is_presence or is_shown
