"""The least that a number can be, as far as the project shows it."""

import operator
from collections.abc import Callable, Iterator
from typing import NamedTuple

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Cell, Constant, Value
from migrate_responses.queries import declared, signs
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_DEEPEST = 4
# What is left of a context window is taken to be enough for a reply; a smaller budget runs out.
_LEAST_WINDOW = 2000
_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    cst.Add: operator.add,
    cst.Subtract: operator.sub,
    cst.Multiply: operator.mul,
    cst.Divide: operator.truediv,
    cst.FloorDivide: operator.floordiv,
    cst.AddAssign: operator.add,
    cst.SubtractAssign: operator.sub,
    cst.MultiplyAssign: operator.mul,
    cst.FloorDivideAssign: operator.floordiv,
}
_KEEP_THE_SIZE = ("int", "float", "round", "ceil", "floor")


class Amount(NamedTuple):
    number: float
    value: Value
    origin: str  # says where the number is from, unless the value is that number


def possible(context: Context, cell: Cell) -> Iterator[Amount]:
    """Numbers that can arrive, among them the least that the project gives a sign of."""
    for value in context.present(cell):
        for number in _numbers(context, value, 0):
            origin = "" if isinstance(value, Constant) else "its computation allows"
            yield Amount(number, value, origin)
        for sign in signs.of_value(context, value):
            if sign.text.isdecimal():
                origin = f"{sign.where}, sets"
                yield Amount(int(sign.text), value, origin)


def _numbers(context: Context, value: Value, depth: int) -> list[float]:
    """The numbers that a constant can be, or the least of a count, also after arithmetic."""
    if isinstance(value, Constant):
        written = value.value
        number = int(written) if isinstance(written, str) and written.isdecimal() else written
        return [number] if isinstance(number, int | float) else []
    node = value.node
    if depth >= _DEEPEST:
        return []
    if isinstance(node, cst.Call):
        return _of_call(context, node, depth)
    if isinstance(node, cst.BinaryOperation):
        sides = context.graph.cell(node.left), context.graph.cell(node.right)
    elif isinstance(node, cst.AugAssign) and (before := declared.before_update(context, node)):
        sides = before, context.graph.cell(node.value)
    else:
        return []
    apply = _ARITHMETIC.get(type(node.operator))
    left, right = (_of(context, side, depth + 1) for side in sides)
    if apply is operator.sub and not _is_constant(context, sides[1]):
        return [0] if any(number < _LEAST_WINDOW for number in left) else []
    divides = apply in (operator.truediv, operator.floordiv)
    return [apply(a, b) for a in left for b in right if b or not divides] if apply else []


def _of(context: Context, cell: Cell, depth: int) -> list[float]:
    values = context.present(cell)
    return sorted({number for value in values for number in _numbers(context, value, depth)})[:8]


def _is_constant(context: Context, cell: Cell) -> bool:
    return all(isinstance(value, Constant) for value in context.present(cell))


def _of_call(context: Context, call: cst.Call, depth: int) -> list[float]:
    name = _last_name(call.func)
    given = [
        context.graph.cell(each.value)
        for each in call.args
        if not each.keyword and context.graph.knows(each.value)
    ]
    if name in ("len", "sum", "count"):
        return [0]
    if name in _KEEP_THE_SIZE and given:
        return _of(context, given[0], depth + 1)
    if name == "max" and len(given) > 1:
        least = [_of(context, each, depth + 1)[:1] for each in given]
        return [max(each[0] for each in least if each)] if any(least) else []
    return []


def _last_name(callee: Node) -> str:
    return nodes.dotted(callee.attr if isinstance(callee, cst.Attribute) else callee) or ""
