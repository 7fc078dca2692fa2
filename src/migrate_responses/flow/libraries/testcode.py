"""How the graph treats the objects that tests make, once it is told which code is a test's."""

import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.libraries.mocks import Action
from migrate_responses.flow.libraries.tuples import TupleClass
from migrate_responses.flow.lower import containers, methods
from migrate_responses.flow.model import Class, Container, Entry, Use, UseKind, Value
from migrate_responses.syntax.tree import Node

# The whole of a class that is a home-made `SimpleNamespace`, with its strings blanked.
_NAMESPACE = (
    r"""class \w+:[\s"]*def __init__\(self, \*\*(\w+)[^)]*\)[^:]*:\s*"""
    r"(self\.__dict__(\.update\(\1\)| = \1)"
    r"|for (\w+), (\w+) in \1\.items\(\):\s*setattr\(self, \4, \5\))\s*"
)


class Tests(NamedTuple):
    holds: Callable[[Node], bool]  # whether a node is in test code
    stops: Callable[[Use, Value], bool]  # whether a read of an attribute does not enter a value


def aware(actions: Mapping[UseKind, Action], tests: list[Tests]) -> dict[UseKind, Action]:
    """The same actions, which heed the description of the tests once the list holds one."""

    def read(flow: Flow, use: Use, value: Value) -> None:
        if tests and tests[0].stops(use, value):
            flow.at_last(partial(_derive_if_empty, flow, use, value))
        else:
            actions["attribute"](flow, use, value)

    def call(flow: Flow, use: Use, value: Value) -> None:
        if not tests or not _makes_a_namespace(flow, use, value, tests[0]):
            actions["call"](flow, use, value)

    return {**actions, "attribute": read, "call": call}


def _derive_if_empty(flow: Flow, use: Use, value: Value) -> None:
    if use.result and not use.result.values:
        flow.derive(use, value)


def _makes_a_namespace(flow: Flow, use: Use, value: Value, tests: Tests) -> bool:
    """Model `type("Name", (), fields)()`, named tuples and bags of keywords as namespaces."""
    call = use.call
    assert call is not None
    is_type = getattr(value, "path", None) == "type" and len(call.arguments) == 3
    if is_type and tests.holds(use.node):
        made = containers.new(flow, call.node, "namespace", call.result)
        containers.copy_into(flow, made, call.arguments[2].cell, call.node)
    elif isinstance(value, TupleClass) and tests.holds(use.node):
        names = value.fields
        made = containers.new(flow, call.node, "namespace", call.result)
        for position, argument in enumerate(call.arguments):
            name = None if argument.star else argument.name or names[position % len(names)]
            containers.write(flow, made, Entry(name, argument.cell, argument.node or call.node))
    elif isinstance(value, Container) and value.shape == "namespace" and not call.arguments:
        flow.add(call.result, value)
    elif isinstance(value, Class) and _is_namespace(value) and tests.holds(value.node):
        methods.fill(flow, call, containers.new(flow, call.node, "namespace", call.result))
    else:
        return False
    return True


def _is_namespace(of: Class) -> bool:
    part = of.part
    return bool(re.compile(_NAMESPACE).fullmatch(part.source.blanked, part.start, part.end))
