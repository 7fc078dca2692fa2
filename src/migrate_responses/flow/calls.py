"""Calling a value, and what happens to values that go out of sight."""

from functools import partial

import libcst as cst

from migrate_responses.flow import classes, containers, functions, hierarchy, library, methods
from migrate_responses.flow.model import (
    Argument,
    Bound,
    Call,
    Cell,
    Class,
    Container,
    Function,
    Instance,
    Method,
    Outside,
    Reason,
    Use,
    Value,
    is_none,
)
from migrate_responses.flow.state import Flow


def call_value(flow: Flow, use: Use, value: Value) -> None:
    call = use.call
    assert call is not None
    if isinstance(value, Function) and call.node in flow.forwarding:
        flow.link(value.returns, call.result)
    elif isinstance(value, Function):
        functions.bind(flow, call, value)
    elif isinstance(value, Bound):
        if not set(value.arguments).intersection(call.arguments):
            node = call.node if call.arguments or not value.is_partial else value.node
            flow.call(
                node or call.node, value.callee, value.arguments + call.arguments, call.result
            )
    elif isinstance(value, Method):
        methods.call_method(flow, call, value.container, value.name)
    elif isinstance(value, Class):
        _construct(flow, use, call, value)
    elif isinstance(value, Instance):
        _call_member(flow, call, value, "__call__", call.result)
    elif isinstance(value, Outside) and (model := library.model_of(flow, call, value)):
        flow.once((use, model), partial(model, flow, call))
    elif not is_none(value):
        if isinstance(call.node, cst.Decorator):
            flow.link(call.arguments[0].cell, call.result)
        else:
            flow.derive(use, value)
        flow.once(("hand over", use), partial(_hand_over, flow, use, call))


def escape(flow: Flow, use: Use, value: Value) -> None:
    """What a value holds goes wherever it goes, and a function may then be called by anyone."""
    reason: Reason = "exported" if "exported" in (use.kind, use.key) else "unseen"
    if use.kind == "returned" and use.key == "uncalled":
        reason = "uncalled"
    inner: list[Cell] = []
    if isinstance(value, Container):
        inner = [flow.everything(value), value.keys]
    elif isinstance(value, Instance) and hierarchy.is_record(flow, value.of):
        inner = [flow.everything(value)]
    elif use.kind == "format":
        return
    elif isinstance(value, Function):
        functions.open_to(flow, value, reason)
    elif isinstance(value, Bound):
        inner = [value.callee, *(a.cell for a in value.arguments if value.is_partial)]
    elif isinstance(value, Method):
        inner = [flow.holding(value.container, value.node)]
    elif isinstance(value, Class):
        _open_constructor(flow, use, value, reason)
    for cell in inner:
        _spread(flow, use, cell)


def _spread(flow: Flow, use: Use, cell: Cell) -> None:
    again = partial(flow.use, use.kind, use.node, cell, key=use.key, call=use.call, given=use.given)
    flow.once((cell, use.kind, id(use.node), use.key, use.given), partial(again, nested=True))


def _open_constructor(flow: Flow, use: Use, of: Class, reason: Reason) -> None:
    if made := classes.initialiser(flow, of):
        functions.open_to(flow, made, reason)
    elif home := hierarchy.definer(hierarchy.lineage(flow, of).order, "__init__"):
        _spread(flow, use, flow.slot(home, "__init__"))


def _hand_over(flow: Flow, use: Use, call: Call) -> None:
    for argument in call.arguments:
        flow.use("argument", call.node, argument.cell, key=argument.name, call=call, given=use.cell)


def _call_member(flow: Flow, call: Call, instance: Instance, name: str, result: Cell) -> None:
    member = flow.read("attribute", call.node, flow.holding(instance), name)
    flow.want(member)
    flow.call(call.node, member, call.arguments, result)


def _construct(flow: Flow, use: Use, call: Call, of: Class) -> None:
    order, outside = hierarchy.lineage(flow, of)
    if outside & hierarchy.TYPED_DICTS:
        methods.fill(flow, call, containers.new(flow, call.node, "dict", call.result))
        return
    flow.add(call.result, of.instance)
    if made := classes.initialiser(flow, of):
        functions.bind(flow, call._replace(result=Cell(call.node)), made)
    elif home := hierarchy.definer(order, "__init__"):
        arguments = (Argument(Cell(call.node)), *call.arguments)
        flow.call(call.node, flow.slot(home, "__init__"), arguments)
    else:  # an unseen base class takes them, most likely as fields
        _hand_over(flow, use, call)
        for argument in call.arguments:
            if argument.name:
                flow.link(argument.cell, flow.slot(of.instance, argument.name))
