"""Objects that the project puts into a library's keeping, such as a session, and gets back."""

from collections.abc import Callable
from functools import partial

import libcst as cst

from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.model import Cell, Class, Container, Instance, Outside, Use, Value
from migrate_responses.syntax.tree import Node


def note(flow: Flow, escape: Use, value: Value) -> None:
    """Note who is given this value, if it is an instance or a container of some."""
    keeper = escape.given if escape.kind == "argument" else None
    if escape.kind == "stored" and isinstance(escape.node, cst.Attribute | cst.Subscript):
        keeper = flow.cells.get(id(escape.node.value))
    if keeper and isinstance(value, Instance):
        flow.once((keeper, value), partial(flow.link, keeper, _keepers(flow, value)))
    elif keeper and isinstance(value, Container):
        inside = _instances_in(flow, escape.node, value)
        watch = partial(flow.each, escape.node, inside, None, partial(note, flow, escape))
        flow.once(("lost", escape, value), watch)


def _instances_in(flow: Flow, node: Node, container: Container) -> Cell:
    """At any depth. They are gathered once, however many calls are given the container."""
    found = flow.candidates("instances", container)

    def gather(value: Value) -> None:
        if isinstance(value, Instance):
            flow.add(found, value)
        elif isinstance(value, Container):
            flow.each(node, _instances_in(flow, node, value), None, gather)

    watch = partial(flow.each, node, flow.everything(container), None, gather)
    flow.once(("gather", container), watch)
    return found


def if_it_may_be(
    flow: Flow, read: Use, owner: Outside, instance: Instance, action: Callable[[], object]
) -> None:
    """Run the action if the instance goes to the library that the owner may come from."""

    def compare(keeper: Value) -> None:
        packages = {_package(keeper), _package(owner)} - {""}
        if isinstance(keeper, Outside) and len(packages) < 2:
            flow.once((read, instance, action), action)

    if flow.budget.may_guess():
        flow.track(instance)
        flow.each(read.node, _keepers(flow, instance), None, compare)


def give_away(flow: Flow, value: Class | Instance) -> None:
    of = value.of if isinstance(value, Instance) else value
    flow.add(flow.candidates("given away", of), value)


def if_given_away(flow: Flow, of: Class, action: Callable[[], object]) -> None:
    """Follow the class and its instances, and run the action if one goes out of sight."""
    flow.track(of.instance)
    flow.each(of.node, flow.candidates("given away", of), None, lambda _: action())


def offer_field(flow: Flow, instance: Instance, name: str, field: Cell) -> None:
    """A list or dict that is followed into this field may be changed through an unseen owner."""

    def offer(value: Value) -> None:
        if isinstance(value, Container):
            flow.add(flow.candidates("field", name), instance)

    flow.each(instance.of.node, field, None, offer)


def read_field(flow: Flow, read: Use, owner: Outside) -> None:
    """`owner.name` may be that field of an instance that the project gave away."""

    def guess(value: Value) -> None:
        if isinstance(value, Instance) and read.result:
            link = partial(flow.link, flow.slot(value, read.key), read.result)
            if_it_may_be(flow, read, owner, value, link)

    watch = partial(flow.each, read.node, flow.candidates("field", read.key), None, guess)
    flow.once(("field", read, owner.root), watch)


def _package(value: Value) -> str:
    return (value.root or "").partition(".")[0] if isinstance(value, Outside) else ""


def _keepers(flow: Flow, instance: Instance) -> Cell:
    """The unseen functions that get the instance, and the unseen objects that store it."""
    return flow.candidates("keeper", instance)
