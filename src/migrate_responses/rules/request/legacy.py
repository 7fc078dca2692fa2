"""The legacy `functions` and `function_call` become `tools` and `tool_choice`."""

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.site import Request
from migrate_responses.engine.steps import Problem, Steps, Then
from migrate_responses.flow.model import Constant, Container, Value
from migrate_responses.queries import unseen
from migrate_responses.rewrite.edits import (
    Append,
    CannotRewrite,
    Wrap,
)
from migrate_responses.rules.common import flatten, keys, removing, shapes
from migrate_responses.rules.request import idle
from migrate_responses.rules.request.tools import DEFAULTS


def functions(context: Context, request: Request, option: Option) -> Steps:
    """These definitions have no outer dict, and the model made at most one call a turn."""
    if _is_superseded(context, request, option):
        yield from removing.remove(context, option)
        yield from removing.ignored_parameter(context, option)
        return
    if request.options["tools"] or request.options["parallel_tool_calls"]:
        raise CannotRewrite(option.node, "`functions` is mixed with `tools`")
    yield from keys.rename(context, option, "tools", same_value=False)
    yield option.add("parallel_tool_calls", "False")
    found = context.elements(option.cell)
    are_displays = (isinstance(v, Container) and isinstance(v.node, cst.Dict) for v, _ in found)
    if found and all(are_displays):
        if not any(_is_looked_at(context, value) for value, _ in found):
            yield from options.not_null(context, option, "[]")
            yield from (Then(_function, value) for value, _ in found)
            return
    each = '[{"type": "function", "parameters": None, "strict": False, **function} for function in '
    yield Wrap(
        option.value, (each,), (" or []]" if options.may_be_absent(context, option) else "]",)
    )


def function_call(context: Context, request: Request, option: Option) -> Steps:
    if _is_superseded(context, request, option):
        yield from removing.remove(context, option)
        yield from removing.ignored_parameter(context, option)
        return
    yield from keys.rename(context, option, "tool_choice", same_value=False)
    if not context.present(option.cell):
        yield from idle.flattened(context, option, '"auto"')
        return
    yield from options.not_null(context, option, '"auto"')
    for value in context.present(option.cell):
        if isinstance(value, Container):
            yield flatten.changes(value, ["type"], "a choice of function")
            yield from _typed(context, value)
        elif not isinstance(value, Constant):
            yield from unseen.source(
                context, value, option.cell, "unseen-definition", "`function_call`"
            )


def _is_superseded(context: Context, request: Request, option: Option) -> bool:
    """Whether the option is written as unset, or is idle in a call that also takes `tools`."""
    has_successor = bool(request.options["tools"] or request.options["tool_choice"])
    return options.is_unset(context, option) or (has_successor and not context.present(option.cell))


def _function(context: Context, function: Container) -> Steps:
    yield flatten.changes(function, ["type", *DEFAULTS], "a function definition")
    yield from _typed(context, function)
    yield from flatten.add_defaults(context, options.of_dict(context, function), DEFAULTS)


def _typed(context: Context, container: Container) -> Steps:
    first = next(iter(options.of_dict(context, container)), None)
    if first is None or first.holder is not container.node:
        raise CannotRewrite(
            container.node or container.entries[0].node, "this dict is filled in later"
        )
    yield Append(first.holder, first.like("type", '"function"'), first.node)


def _is_looked_at(context: Context, function: Value) -> bool:
    assert isinstance(function, Container)
    steps = shapes.rekeyed(context, function, frozenset({"type", *DEFAULTS}), "")
    return bool(options.of_dict(context, function).unseen) or any(
        isinstance(s, Problem) for s in steps
    )
