"""Tell the code that runs only when a post has failed. The body of an error is as it was."""

import operator
from collections.abc import Callable

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Constant, Outside, Use, Value
from migrate_responses.queries import kinds, none_errors, reads
from migrate_responses.queries.kinds import Kind
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_UNKNOWN = object()
# What these reads give after a success.
_ON_SUCCESS: dict[tuple[Kind, str], object] = {
    ("http", "status_code"): 200,
    ("http", "ok"): True,
    ("http", "is_success"): True,
    ("http", "is_error"): False,
    ("body", "choices"): True,
    ("body", "error"): None,
}
_NAMES_OF_200 = ("HTTPStatus.OK", "codes.ok", "codes.OK", "HTTP_200_OK")
_ORDERS: dict[type, Callable[[int, int], bool]] = {
    cst.GreaterThan: operator.gt,
    cst.GreaterThanEqual: operator.ge,
    cst.LessThan: operator.lt,
    cst.LessThanEqual: operator.le,
}


def only_on_failure(context: Context, node: Node) -> bool:
    if context.tree.enclosing(node, cst.ExceptHandler):
        return True
    tests = none_errors.tests_before(context, node)
    return any(_truth(context, test) is (not holds) for test, holds in tests)


def _truth(context: Context, test: Node) -> bool | None:
    """The test's result after a success, if that is certain."""
    if isinstance(test, cst.UnaryOperation) and isinstance(test.operator, cst.Not):
        inner = _truth(context, test.expression)
        return None if inner is None else not inner
    if isinstance(test, cst.BooleanOperation):
        sides = {_truth(context, test.left), _truth(context, test.right)}
        deciding = isinstance(test.operator, cst.Or)
        return deciding if deciding in sides else None if None in sides else not deciding
    if isinstance(test, cst.Comparison):
        lefts = [test.left, *(each.comparator for each in test.comparisons)]
        pairs = zip(lefts, test.comparisons, strict=False)
        results = {_compare(context, left, right) for left, right in pairs}
        return False if False in results else None if None in results else True
    value = _value(context, test)
    return None if value is _UNKNOWN else bool(value)


def _compare(context: Context, left: Node, right: cst.ComparisonTarget) -> bool | None:
    how, one = right.operator, _value(context, left)
    if isinstance(how, cst.In | cst.NotIn):
        holds = _contains(context, right.comparator, one)
        return None if holds is None else holds == isinstance(how, cst.In)
    other = _value(context, right.comparator)
    if one is _UNKNOWN or other is _UNKNOWN:
        return None
    if order := _ORDERS.get(type(how)):
        return order(one, other) if isinstance(one, int) and isinstance(other, int) else None
    return (one == other) == isinstance(how, cst.Equal | cst.Is)


def _contains(context: Context, holder: Node, wanted: object) -> bool | None:
    if wanted in ("choices", "error") and _is_only(context, holder, "body"):
        return wanted == "choices"
    listed = [_of_value(context, value) for value, _ in context.elements(holder)]
    return None if wanted != 200 or _UNKNOWN in listed or not listed else wanted in listed


def _value(context: Context, node: Node) -> object:
    if nodes.is_literal(node):
        return nodes.literal(node)
    values = context.graph.origins(node) if context.graph.knows(node) else []
    found = {_of_value(context, value) for value in values}
    return found.pop() if len(found) == 1 else _UNKNOWN


def _of_value(context: Context, value: Value) -> object:
    """A constant counts only as a status code: a flag may be set anywhere."""
    if isinstance(value, Constant):
        return value.value if type(value.value) is int and value.value >= 100 else _UNKNOWN
    if not isinstance(value, Outside) or value.use is None:
        return _UNKNOWN
    if (value.path or "").endswith(_NAMES_OF_200):
        return 200
    read, name = reads.step(context, value.use)
    for (kind, field), result in _ON_SUCCESS.items():
        if field == name and read.cell.node and _is_only(context, read.cell.node, kind):
            return _UNKNOWN if _has_a_truthy_default(context, read) else result
    return _UNKNOWN


def _has_a_truthy_default(context: Context, read: Use) -> bool:
    default = reads.default_of(read)
    return default is not None and context.tree.text(default) not in ("None", "{}", "[]")


def _is_only(context: Context, node: Node, kind: Kind) -> bool:
    if not context.graph.knows(node):
        return False
    found = kinds.sources(context, context.graph.cell(node), kind)
    return bool(found.sites) and not found.foreign
