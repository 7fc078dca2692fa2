"""Reading and writing attributes."""

from functools import partial

from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.libraries import library, texts, tuples
from migrate_responses.flow.lower import (
    classes,
    containers,
    hierarchy,
    lost,
    methods,
    modules,
    stores,
)
from migrate_responses.flow.model import (
    TEXT_METHOD,
    AnyModule,
    Argument,
    Class,
    Computed,
    Constant,
    Container,
    Entry,
    Function,
    Instance,
    Method,
    Module,
    Outside,
    Super,
    Use,
    Value,
    is_none,
)

_TEXT_METHODS = ("format", "format_map", "join", *texts.EDITING)


def read_attribute(flow: Flow, use: Use, value: Value) -> None:
    assert use.result is not None
    if use.key is None:
        _read_any(flow, use, value)
    elif isinstance(value, Instance) and use.key == "__class__":
        flow.add(use.result, value.of)
    elif isinstance(value, Instance | Module) and use.key == "__dict__":
        classes.unseen_fields(flow, use, value)
        flow.derive(use, value)
        if isinstance(value, Module):
            made = containers.new(flow, use.node, "dict", use.result)
            containers.write(flow, made, Entry(None, flow.everything(value), use.node))
    elif isinstance(value, Container) and value.fields:
        tuples.read(flow, use, value)
    elif isinstance(value, Container) and value.shape == "namespace" and use.key == "__dict__":
        flow.add(use.result, value)
    elif isinstance(value, Instance | Class):
        of = value.of if isinstance(value, Instance) else value
        classes.read_member(flow, use, value, hierarchy.lineage(flow, of).order)
    elif isinstance(value, Super) and use.key == "__new__":
        flow.add(use.result, Outside(use.node, library.NEW))
    elif isinstance(value, Super):
        for member in hierarchy.descendants(flow, value.of):
            order = hierarchy.lineage(flow, member).order
            classes.read_member(flow, use, member.instance, order[order.index(value.of) + 1 :])
    elif isinstance(value, Container) and methods.is_method(value, str(use.key)):
        if methods.exists(value, str(use.key)):
            method = Method(use.node, value, str(use.key))
            flow.add(use.result, method)
            flow.track(method)
        elif use.key == "value":
            flow.add(use.result, value)
    elif isinstance(value, Constant) and use.key == "value":  # a member of an enum
        flow.add(use.result, value)
    elif isinstance(value, Module | Container):
        flow.link(flow.slot(value, use.key), use.result)
    elif use.key in _TEXT_METHODS and _is_text(value):
        flow.add(use.result, flow.once(("text", use), partial(Outside, use.node, TEXT_METHOD)))
    elif not is_none(value):
        _read_outside(flow, use, value)


def write_attribute(flow: Flow, use: Use, value: Value) -> None:
    assert use.given is not None
    if isinstance(value, Container):
        containers.write(flow, value, Entry(use.key, use.given, use.node))
    elif isinstance(value, Instance | Class | Module):
        flow.link(use.given, flow.slot(value, use.key))
        if use.key == "__dict__":
            flow.add(flow.slot(value, None), Outside(use.node))
        if use.key in (None, "__dict__"):
            flow.use("unmodelled", use.node, use.given)
        elif isinstance(value, Instance):
            order = hierarchy.lineage(flow, value.of).order
            if home := hierarchy.definer(order, str(use.key)):
                member = flow.slot(home, use.key)
                if f"@{use.key}.setter" in flow.tree.text(home.node):
                    flow.want(member)
                flow.each(use.node, member, None, partial(_call_setter, flow, use, value))
    elif not isinstance(value, Constant):
        flow.once(("stored", use), partial(flow.use, "stored", use.node, use.given))


def _is_text(value: Value) -> bool:
    if isinstance(value, Constant):
        return isinstance(value.value, str)
    return isinstance(value, Computed) and value.is_text


def _call_setter(flow: Flow, use: Use, instance: Instance, value: Value) -> None:
    if isinstance(value, Function) and value.binding == "setter" and use.given:
        setter = flow.holding(classes.bound(flow, value, instance))
        flow.call(use.node, setter, [Argument(use.given)])


def _read_outside(flow: Flow, use: Use, value: Value) -> None:
    assert use.result is not None
    if isinstance(value, Outside) and value.path:
        if store := stores.at(flow, f"{value.path}.{use.key}"):
            flow.add(use.result, store)
            return
    if isinstance(value, Outside) and (value.use or not value.path):  # no import itself
        classes.guess_receivers(flow, use, value)
        lost.read_field(flow, use, value)
    if isinstance(value, AnyModule) or getattr(value, "root", None) == "sys.modules":
        modules.read_of_any(flow, use)
    flow.derive(use, value)


def _read_any(flow: Flow, use: Use, value: Value) -> None:
    """`getattr` with a name that is not a literal."""
    assert use.result is not None
    if isinstance(value, Module | Container | Instance | Class):
        flow.link(flow.everything(value), use.result)
    if isinstance(value, Instance):
        for member in hierarchy.lineage(flow, value.of).order:
            bind = partial(classes.bind_member, flow, use, value)
            flow.each(use.node, flow.everything(member), None, bind)
    flow.derive(use, value)
