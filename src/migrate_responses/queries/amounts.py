"""The least that a number can be, as far as the project shows it."""

import math
import operator
from collections.abc import Callable, Iterator
from typing import NamedTuple

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.model import Cell, Constant, Container, Entry, Outside, Value
from migrate_responses.flow.queries import paths
from migrate_responses.queries import declared, none_errors, signs
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_DEEPEST = 4
_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    cst.Add: operator.add,
    cst.Subtract: operator.sub,
    cst.Multiply: operator.mul,
    cst.Divide: operator.truediv,
    cst.FloorDivide: operator.floordiv,
    cst.Power: lambda base, power: math.pow(base, min(power, 16)) if 0 < base < 1e9 else 0,
    cst.LeftShift: lambda number, bits: number * 2 ** min(bits, 16),
    cst.AddAssign: operator.add,
    cst.SubtractAssign: operator.sub,
    cst.MultiplyAssign: operator.mul,
    cst.FloorDivideAssign: operator.floordiv,
}
_KEEP_THE_SIZE = ("int", "float", "round", "ceil", "floor", "abs")
_START_FROM = ("range", "randint", "randrange")  # their first argument, or else from 0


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
        if isinstance(value, Outside) and _is_declared_positive(context, value, cell):
            yield Amount(1, value, "its type allows")


def _is_declared_positive(context: Context, value: Value, at: Cell) -> bool:
    way = declared.upstream(context, at, lambda cell: value in cell.values)
    names = (
        n
        for each in declared.annotations(context, way)
        for n in context.tree.within(each, cst.Name)
    )
    return any(name.value in ("PositiveInt", "NonNegativeInt") for name in names)


def below(context: Context, cell: Cell, least: int) -> list[Amount]:
    """Those that are less than this, and that no test keeps away."""

    def is_kept_away(amount: Amount) -> bool:
        way = (each.node for each in paths.route(amount.value, cell) if each.role == "read")
        return any(node and _is_tested_to_reach(context, node, least) for node in way)

    small = (amount for amount in possible(context, cell) if amount.number < least)
    return [amount for amount in small if not is_kept_away(amount)]


def _is_tested_to_reach(context: Context, node: Node, least: int) -> bool:
    """Whether a test on the way to this variable lets no smaller number through."""
    tree = context.tree
    for test, holds in none_errors.tests_before(context, node):
        if not isinstance(test, cst.Comparison) or tree.text(test.left) != nodes.dotted(node):
            continue
        right = test.comparisons[0]
        above = cst.GreaterThan | cst.GreaterThanEqual
        under = cst.LessThan | cst.LessThanEqual
        if isinstance(right.operator, above if holds else under):
            bounds = _of(context, context.graph.cell(right.comparator), 0)
            if bounds and bounds[0] >= least:
                return True
    return False


@remembered
def _numbers(context: Context, value: Value, depth: int) -> list[float]:
    """The numbers that a constant can be, or the least of a count, also after arithmetic."""
    if isinstance(value, Constant):
        written = value.value
        number = int(written) if isinstance(written, str) and written.isdecimal() else written
        return [number] if isinstance(number, int | float) else []
    node = value.node
    if depth >= _DEEPEST:
        return []
    if isinstance(value, Outside) and value.use and value.use.kind == "iterate":
        return _of(context, value.use.cell, depth + 1) if value.root == "range" else []
    if isinstance(value, Outside) and (given := _given_under_its_key(context, value, depth)):
        return [number for cell in given for number in _of(context, cell, depth + 1)]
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
    if apply is operator.sub and not _is_fixed(context, sides[1], depth):
        return [0]  # what is left of a budget or of a context window
    if isinstance(node.operator, cst.Modulo) and right:
        return [0]
    if apply is operator.mul and 0 in (*left, *right):
        return [0]
    divides = apply in (operator.truediv, operator.floordiv)
    return [apply(a, b) for a in left for b in right if b or not divides] if apply else []


def _given_under_its_key(context: Context, value: Outside, depth: int) -> list[Cell]:
    """What a library's mapping was made with, as the 5 of `ChainMap({"a": 5})["a"]`."""
    step = signs.step_back(context, value) if value.root and depth < _DEEPEST else None
    if step is None or len(step[1]) != 1:
        return []
    graph, (holder, (key,)) = context.graph, step
    found: list[Cell] = []
    sources: list[Cell] = []  # of the dicts that the mapping was made from
    for owner in graph.origins(holder):
        if isinstance(owner, Outside) and owner.use:
            arguments = owner.use.call.arguments if owner.use.call else ()
            found += (each.cell for each in arguments if each.name and each.name == key)
            sources += (each.cell for each in arguments if not each.name)
            sources += _given_under_its_key(context, owner, depth + 1)
    dicts = (v for cell in sources for v in graph.origins(cell) if isinstance(v, Container))
    entries = (entry for each in dicts for entry in graph.entries(each))
    return found + [entry.value for entry in entries if key in _keys(context, entry)]


def _keys(context: Context, entry: Entry) -> set[str]:
    if isinstance(entry.key, str):
        return {entry.key}
    written = entry.key_node
    return context.graph.strings(written) if written and context.graph.knows(written) else set()


@remembered
def _of(context: Context, cell: Cell, depth: int) -> list[float]:
    values = context.present(cell)
    return sorted({number for value in values for number in _numbers(context, value, depth)})[:8]


@remembered
def _is_fixed(context: Context, cell: Cell, depth: int) -> bool:
    """Whether this is a constant or a setting, as against something that is counted or adds up."""
    graph, values = context.graph, context.present(cell)
    is_a_setting = any(value.node and graph.is_default(value.node) for value in values)

    def is_fixed(value: Value) -> bool:
        node = value.node
        if isinstance(node, cst.BinaryOperation) and depth < _DEEPEST:
            sides = (graph.cell(side) for side in (node.left, node.right))
            return all(_is_fixed(context, side, depth + 1) for side in sides)
        return isinstance(value, Constant) or (is_a_setting and isinstance(value, Outside))

    return all(map(is_fixed, values))


def _of_call(context: Context, call: cst.Call, depth: int) -> list[float]:
    name = _last_name(call.func)
    given = [
        context.graph.cell(each.value)
        for each in call.args
        if not each.keyword and context.graph.knows(each.value)
    ]
    if name == "map" and call.args:
        name = _last_name(call.args[0].value)
    if name in ("len", "sum", "count"):
        return [0]
    if name in _START_FROM:
        return _of(context, given[0], depth + 1) if len(given) > 1 else [0]
    if name in _KEEP_THE_SIZE and given:
        return _of(context, given[0], depth + 1)
    if name == "max" and len(given) > 1:
        known = (each for each in given if _is_all_known(context, each, depth + 1))
        floors = [floor for each in known for floor in _of(context, each, depth + 1)[:1]]
        return [max(floors)] if floors else []
    return []


def _is_all_known(context: Context, cell: Cell, depth: int) -> bool:
    """Whether the least of the numbers is a floor: no other value arrives, or it is a setting."""
    values = context.present(cell)
    return _is_fixed(context, cell, depth) or all(_numbers(context, v, depth) for v in values)


def _last_name(callee: Node) -> str:
    return nodes.dotted(callee.attr if isinstance(callee, cst.Attribute) else callee) or ""
