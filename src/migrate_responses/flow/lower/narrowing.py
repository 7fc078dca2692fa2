"""Which values a name can still have on a path, given the tests that lead there."""

import libcst as cst

from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.lower import hierarchy
from migrate_responses.flow.lower.scopes import Scope
from migrate_responses.flow.model import (
    Computed,
    Constant,
    Container,
    Instance,
    Value,
    is_falsy,
    is_none,
)
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node


def assume(flow: Flow, scope: Scope, test: Node, holds: bool) -> None:
    """Narrow the names that a test shows to be set on this path."""
    if isinstance(test, cst.UnaryOperation) and isinstance(test.operator, cst.Not):
        assume(flow, scope, test.expression, not holds)
    elif isinstance(test, cst.BooleanOperation):
        if isinstance(test.operator, cst.And) == holds:
            assume(flow, scope, test.left, holds)
            assume(flow, scope, test.right, holds)
    elif isinstance(test, cst.Call) and (checked := nodes.type_test(test)):
        scope.narrow(checked[0], lambda value: _is_instance(flow, value, checked[1]) != (not holds))
    elif isinstance(test, cst.Name) and holds:
        scope.narrow(test.value, lambda value: not is_falsy(value))
    elif isinstance(test, cst.Comparison) and isinstance(test.left, cst.Name):
        if nodes.presence_test(flow.tree, test.left) == (test, holds):
            scope.narrow(test.left.value, lambda value: not is_none(value))


def _is_instance(flow: Flow, value: Value, names: frozenset[str]) -> bool | None:
    """What `isinstance` says of the value for these built-in types, if that is known."""
    if isinstance(value, Constant):
        return type(value.value).__name__ in names or (None if "int" in names else False)
    if isinstance(value, Container) and isinstance(value.node, cst.List | cst.Dict | cst.BaseComp):
        return value.shape in names
    if isinstance(value, Instance) and not hierarchy.lineage(flow, value.of).outside:
        return False
    is_text = isinstance(value, Computed) and value.is_text
    return "str" in names if is_text else None
