"""Calling a value, and what happens to values that go out of sight."""

from collections.abc import Callable
from functools import partial

import libcst as cst

from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.libraries import library, settings, tuples
from migrate_responses.flow.lower import classes, containers, functions, hierarchy, lost, methods
from migrate_responses.flow.model import (
    TEXT_METHOD,
    Argument,
    Bound,
    Call,
    Cell,
    Class,
    Container,
    Function,
    Instance,
    Method,
    Modelled,
    Outside,
    Reason,
    Text,
    Use,
    Value,
    is_none,
)
from migrate_responses.syntax.tree import Node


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
    elif isinstance(value, Modelled) and value.on_call:
        value.on_call(call)
    elif isinstance(value, Outside) and (model := library.model_of(flow, call, value)):
        flow.once((use, model), partial(model, flow, call))
    elif not is_none(value):
        if isinstance(call.node, cst.Decorator):
            flow.link(call.arguments[0].cell, call.result)
        elif isinstance(value, Outside) and value.path == TEXT_METHOD:
            flow.add(call.result, flow.once(("text", use), partial(Text, call.node)))
        else:
            flow.derive(use, value)
            if isinstance(value, Outside) and (shows := settings.shown_by(value)):
                flow.once((use, shows), partial(shows, flow, call))
        flow.once(("hand over", use), partial(_hand_over, flow, use, call))


def enter(flow: Flow, use: Use, value: Value) -> None:
    """`with` gives what `__enter__` returns or a generator yields, or else the value itself."""
    assert use.result is not None
    order = hierarchy.lineage(flow, value.of).order if isinstance(value, Instance) else []
    names = [name for name in ("__enter__", "__aenter__") if hierarchy.definer(order, name)]
    if isinstance(value, Instance) and names:
        for name in names:
            _call_member(flow, Call(use.node, (), use.result), value, name, use.result)
    elif isinstance(value, Container):
        flow.link(flow.everything(value), use.result)
    else:
        flow.add(use.result, value)


def compare(flow: Flow, node: Node, one: Cell, other: Cell, method: str) -> None:
    """An object of the project's in `other` may take what `one` holds to its own method."""

    def call_method(value: Instance) -> None:
        _call_member(flow, Call(node, (Argument(one),), Cell()), value, method, Cell())

    _if_defined(flow, node, one, other, method, call_method)


def add(flow: Flow, node: Node, left: Cell, right: Cell) -> None:
    """What is added to an object of the project's goes to a method that is not followed."""
    for method in ("__add__", "__iadd__"):
        _if_defined(flow, node, right, left, method, lambda _: flow.use("unmodelled", node, right))


def _if_defined(
    flow: Flow, node: Node, one: Cell, other: Cell, method: str, act: Callable[[Instance], object]
) -> None:
    """Once a value in `one` is followed, act on each object in `other` that has the method."""

    def check(value: Value) -> None:
        if isinstance(value, Instance):
            if hierarchy.definer(hierarchy.lineage(flow, value.of).order, method):
                act(value)

    def find_objects() -> None:
        if flow.loader.containing(f"def {method}"):
            flow.want(other)
            flow.each(node, other, None, check)

    def follow(value: Value) -> None:
        if isinstance(value, Outside | Container):
            flow.when_tracked(value, partial(flow.once, (one, other, method), find_objects))

    flow.each(node, one, None, follow)


def escape(flow: Flow, use: Use, value: Value) -> None:
    reason: Reason = "exported" if "exported" in (use.kind, use.key) else "unseen"
    if use.kind == "returned" and use.key == "uncalled":
        reason = "uncalled"
    if isinstance(value, Method):
        flow.use(use.kind, use.node, flow.holding(value.container, value.node), key=use.key)
    elif use.kind != "format" and not _is_construction(use):
        lost.note(flow, use, value)
        _release(flow, use.node, reason, value)


def _is_construction(use: Use) -> bool:
    """What `__new__` returns goes to the call of the class, which gives an instance anyway."""
    return isinstance(use.node, cst.FunctionDef) and use.node.name.value == "__new__"


def _release(flow: Flow, node: Node, reason: Reason, value: Value) -> None:
    """Anyone may call a function that goes out of sight, be it inside something else."""
    inner: list[Cell] = []
    if isinstance(value, Class | Instance) and reason != "uncalled":
        lost.give_away(flow, value)
    if isinstance(value, Container):
        inner = [flow.everything(value), value.keys]
    elif isinstance(value, Instance) and hierarchy.is_record(flow, value.of):
        inner = [flow.everything(value)]
    elif isinstance(value, Function):
        functions.open_to(flow, value, reason)
    elif isinstance(value, Bound):
        inner = [value.callee, *(a.cell for a in value.arguments if value.is_partial)]
    elif isinstance(value, Class) and (made := classes.initialiser(flow, value)):
        functions.open_to(flow, made, reason)
    elif isinstance(value, Class | Instance):
        of, name = (value, "__init__") if isinstance(value, Class) else (value.of, "__call__")
        home = hierarchy.definer(hierarchy.lineage(flow, of).order, name)
        inner = [flow.slot(home, name)] if home else []
    for cell in inner:
        release = partial(_release, flow, node, reason)
        flow.once((cell, reason), partial(flow.each, node, cell, None, release))


def _hand_over(flow: Flow, use: Use, call: Call) -> None:
    for argument in call.arguments:
        flow.use("argument", call.node, argument.cell, key=argument.name, call=call, given=use.cell)


def _call_member(flow: Flow, call: Call, instance: Instance, name: str, result: Cell) -> None:
    read = partial(flow.read, "attribute", call.node, flow.holding(instance), name)
    member = flow.once((call.node, instance, name), read)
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
        if tuples.NAMED_TUPLE in outside:
            for base in (base for member in order for base in member.bases):
                flow.want(base)
                flow.each(call.node, base, None, partial(tuples.fill_subclass, flow, call, of))
        for argument in call.arguments:
            if argument.name:
                flow.link(argument.cell, flow.slot(of.instance, argument.name))
