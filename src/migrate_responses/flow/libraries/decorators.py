"""Decorators that keep a function's signature and result, but may show the result to callbacks."""

from collections.abc import Callable
from functools import partial

import libcst as cst

from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.lower import containers
from migrate_responses.flow.model import (
    Argument,
    Bound,
    Call,
    Cell,
    Computed,
    Entry,
    Function,
    Instance,
    Modelled,
    Outside,
    Use,
    Value,
)
from migrate_responses.syntax import nodes

_TAKE_THE_RESULT = ("retry_on_result", "predicate", "validate", "process_outputs")
_TAKE_THE_ATTEMPT = ("retry", "wait", "stop", "after", "before_sleep", "retry_error_callback")
_SEE_THE_RESULT = ("on_success", "reduce_fn", "postprocess_output", "transform_to_string")
_RESULT_TESTS = ("tenacity.retry_if_result", "tenacity.retry_if_not_result")
_COMBINATIONS = ("tenacity.retry_any", "tenacity.retry_all")


def bare_or_with_options(flow: Flow, call: Call) -> None:
    first = call.positional[0].cell if call.positional else None
    if first and first.node and not nodes.is_literal(first.node):
        _decorate(flow, call, call)
    else:
        with_options(flow, call)


def with_options(flow: Flow, call: Call) -> None:
    decorator = Modelled(call.node, "<decorator>", on_call=partial(_decorate, flow, call))
    flow.add(call.result, decorator)
    for argument in call.arguments:
        if argument.name and argument.name not in (*_TAKE_THE_RESULT, *_TAKE_THE_ATTEMPT):
            flow.use("unmodelled", call.node, argument.cell)


def on_predicate(flow: Flow, call: Call) -> None:
    """`backoff.on_predicate`, whose test is its second argument, or else the result's truth."""
    named = [argument._replace(name="predicate") for argument in call.positional[1:2]]
    with_options(flow, call._replace(arguments=(*call.arguments, *named)))


def _decorate(flow: Flow, options: Call, call: Call) -> None:
    def observe(function: Value) -> None:
        if isinstance(function, Function):
            for option in options.arguments:
                _show_result(flow, options, option, function)

    for decorated in call.positional[:1]:
        flow.link(decorated.cell, call.result)
        flow.each(call.node, decorated.cell, None, observe)


def _show_result(flow: Flow, options: Call, option: Argument, function: Function) -> None:
    """Hand what the function returns to this option of its decorator, if that gets to see it."""
    if option.name in _TAKE_THE_RESULT:
        flow.want(option.cell)
        flow.call(options.node, option.cell, [Argument(function.returns)])
    elif option.name in _TAKE_THE_ATTEMPT:
        _show_attempt(flow, options, function, option.name, option.cell)
    elif option.name in _SEE_THE_RESULT:
        flow.use("returned", function.node, function.returns, key="unseen")
    elif option.star == "**":
        for name in _TAKE_THE_ATTEMPT:
            given = flow.read("item", options.node, option.cell, name)
            _show_attempt(flow, options, function, name, given)


def _show_attempt(flow: Flow, options: Call, function: Function, name: str, hook: Cell) -> None:
    """Tenacity calls a hook with the state of the attempt, whose outcome holds the result."""
    node = options.node
    nested: Callable[[Cell], None] = partial(_show_attempt, flow, options, function, name)

    def show(value: Value) -> None:
        made_by = value.use.call if isinstance(value, Outside) and value.use else None
        root = value.root if isinstance(value, Outside) else None
        if isinstance(value, Function | Bound | Instance):
            attempt = flow.once(("attempt", function), partial(_attempt, flow, function))
            answer = flow.call(node, flow.holding(value), [Argument(attempt)])
            if name == "retry_error_callback":
                flow.link(answer, function.returns)
        elif isinstance(value, Computed) and isinstance(value.node, cst.BinaryOperation):
            nested(flow.cells[id(value.node.left)])
            nested(flow.cells[id(value.node.right)])
        elif made_by and root in (*_RESULT_TESTS, *_COMBINATIONS):
            for argument in made_by.arguments:
                if root in _COMBINATIONS:
                    nested(argument.cell)
                else:
                    flow.want(argument.cell)
                    flow.call(node, argument.cell, [Argument(function.returns)])
        elif isinstance(value, Outside) and name == "retry" and not _is_tenacitys(value):
            flow.use("returned", function.node, function.returns, key="unseen")

    flow.want(hook)
    flow.once((hook, function), partial(flow.each, node, hook, None, show))


def _is_tenacitys(value: Outside) -> bool:
    return (value.root or "").startswith("tenacity.")


def _attempt(flow: Flow, function: Function) -> Cell:
    node = function.node
    outcome = containers.new(flow, node, "future")
    containers.write(flow, outcome, Entry(None, function.returns, node))

    def read(use: Use) -> bool:
        if use.key == "outcome" and use.result:
            flow.add(use.result, outcome)
        return use.key == "outcome"

    state = Modelled(node, "tenacity.RetryCallState", on_read=read)
    flow.track(state)
    return flow.holding(state)
