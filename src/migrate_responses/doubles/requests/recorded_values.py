"""A test's reads of one recorded argument, whose value may change shape."""

import libcst as cst

from migrate_responses.doubles.model import Sites
from migrate_responses.doubles.objects import members
from migrate_responses.doubles.requests import checks, expected_calls
from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Steps
from migrate_responses.flow.model import Cell, Container, Use, Value
from migrate_responses.rewrite.edits import CannotRewrite, Replace

_LEVELS = {"tools": "function", "tool_choice": "function", "response_format": "json_schema"}


def reads(context: Context, name: str, cell: Cell, sites: Sites) -> Steps:
    """What is done with the value of one argument."""
    real = [
        v for option in expected_calls.given(sites, name) for v, _ in context.elements(option.cell)
    ]
    if name == "messages" and not all(expected_calls.is_plain(context, each) for each in real):
        has_parts = any(_has_parts(context, each) for each in real)
        for use in checks.uses(context, cell):
            is_opening = use.kind == "item" and use.key == 0 and not has_parts
            if not is_opening and use.kind not in checks.IDLE:
                raise CannotRewrite(use.node, "the test reads a history that changes shape")
    elif name == "messages" and not (real and all(isinstance(v, Container) for v in real)):
        _require_text(context, cell)
    elif level := _LEVELS.get(name):
        if expected_calls.is_converted_late(sites):
            yield from _flattened(context, cell, level, [])
        elif any(isinstance(v, Container) and options.of_dict(context, v)[level] for v in real):
            yield from _flattened(context, cell, level, real)


def _require_text(context: Context, history: Cell) -> None:
    """The source does not show the messages, but the test's reads may show parts or tool calls."""

    def inside(cells: list[Cell]) -> list[Use]:
        return [
            u for cell in cells for u in checks.uses(context, cell) if u.kind in checks.ELEMENTS
        ]

    messages = [use.result for use in inside([history]) if use.result and use.kind != "slice"]
    for field in inside(messages):
        parts = inside([field.result]) if field.result and field.key == "content" else []
        is_of_a_part = any(inside([part.result]) for part in parts if part.result)
        if is_of_a_part or field.key in ("tool_calls", "tool_call_id", "function_call"):
            raise CannotRewrite(field.node, "the test reads a history that changes shape")


def _has_parts(context: Context, message: Value) -> bool:
    contents = members.member(context, message, "content") if isinstance(message, Container) else []
    return any(isinstance(content, Container) for content in contents)


def _flattened(context: Context, cell: Cell, level: str, real: list[Value]) -> Steps:
    """Reads of a tool or a format, which loses a level."""
    for use in checks.uses(context, cell):
        if use.key == level and isinstance(use.node, cst.Subscript):
            if any(each.kind != "item" for each in checks.uses(context, use.result or cell)):
                raise CannotRewrite(use.node, f"the test uses `{level}` as a whole")
            yield Replace(use.node, (use.node.value,))
        elif use.kind in checks.ELEMENTS and use.result and not isinstance(use.key, str):
            yield from _flattened(context, use.result, level, real)
        elif other := checks.compared_with(context, use):
            own = (each for each, _ in context.elements(other) if each not in real)
            if any(not isinstance(v, Container) or level in members.names(context, v) for v in own):
                raise CannotRewrite(other, "the test compares this with its chat shape")
        elif use.key != "type" and use.kind != "length" and not checks.is_idle(use):
            raise CannotRewrite(use.node, "the test reads a definition that changes shape")
