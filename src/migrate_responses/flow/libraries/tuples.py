"""Named tuples whose class is made by a call. They are tuples with a name for each position."""

import re
from collections.abc import Iterator
from functools import partial

import libcst as cst

from migrate_responses.flow.core.state import Flow
from migrate_responses.flow.lower import containers
from migrate_responses.flow.model import (
    Call,
    Cell,
    Class,
    Container,
    Entry,
    Modelled,
    Outside,
    Use,
    Value,
)
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

NAMED_TUPLE = "collections.namedtuple"


class TupleClass(Modelled):
    def __init__(self, flow: Flow, call: Call, fields: tuple[str, ...]) -> None:
        super().__init__(call.node, NAMED_TUPLE, on_call=partial(_construct, flow, self))
        self.fields = fields
        self.defaults = call.keyword("defaults")


def define(flow: Flow, call: Call) -> None:
    """`namedtuple(name, fields)`. Its objects are unseen unless the fields are written out."""
    listed = call.keyword("field_names", 1)
    if fields := _fields(listed.cell.node if listed else None):
        flow.add(call.result, TupleClass(flow, call, fields))
    else:
        flow.add(call.result, Outside(call.node, root=NAMED_TUPLE))


def read(flow: Flow, use: Use, row: Container) -> None:
    """An attribute of a named tuple."""
    assert use.result is not None

    def replace(call: Call) -> None:
        flow.add(call.result, row)
        _fill(flow, row, call, _given(flow, row.fields, call))

    if use.key in row.fields:
        flow.link(flow.slot(row, row.fields.index(str(use.key))), use.result)
    elif use.key == "_replace":
        flow.track(method := Modelled(use.node, NAMED_TUPLE, use, on_call=replace))
        flow.add(use.result, method)
    else:
        flow.use("unmodelled", use.node, flow.holding(row, use.cell.node))
        flow.derive(use, row)


def fill_subclass(flow: Flow, call: Call, of: Class, base: Value) -> None:
    """The arguments of a class that has a named tuple as its base become its fields."""
    if isinstance(base, TupleClass):
        for position, cell in (*_given(flow, base.fields, call), *_defaults(flow, base)):
            flow.link(cell, flow.slot(of.instance, base.fields[position]))


def _fields(listed: Node | None) -> tuple[str, ...]:
    """From `"a b"`, `["a", "b"]` or `[("a", int), ("b", str)]`."""
    if not isinstance(listed, cst.List | cst.Tuple):
        return tuple(re.findall(r"\w+", nodes.string(listed) or ""))
    items = (each.value for each in listed.elements)
    named = (x.elements[0].value if isinstance(x, cst.Tuple) and x.elements else x for x in items)
    names = tuple(nodes.string(each) or "" for each in named)
    return names if all(names) else ()


def _construct(flow: Flow, of: TupleClass, call: Call) -> None:
    row = containers.new(flow, call.node, "tuple", call.result)
    if row.fields not in ((), of.fields):  # the call makes tuples of several classes
        flow.add(call.result, Outside(call.node, root=NAMED_TUPLE))
        for argument in call.arguments:
            flow.use("unmodelled", call.node, argument.cell)
        return
    row.fields = of.fields
    _fill(flow, row, call, _given(flow, of.fields, call))
    _fill(flow, row, call, _defaults(flow, of))


def _fill(flow: Flow, row: Container, call: Call, cells: Iterator[tuple[int, Cell]]) -> None:
    for position, cell in cells:
        containers.write(flow, row, Entry(position, cell, cell.node or call.node))


def _given(flow: Flow, fields: tuple[str, ...], call: Call) -> Iterator[tuple[int, Cell]]:
    """What the arguments may put at each position."""
    is_exact = not any(argument.star for argument in call.positional)
    for index, argument in enumerate(call.arguments):
        for position, field in enumerate(fields):
            if argument.star == "**":
                yield position, flow.read("item", call.node, argument.cell, field)
            elif argument.star:
                key = position if len(call.positional) == 1 else None
                yield position, flow.read("item", call.node, argument.cell, key)
            elif argument.name == field if argument.name else index == position or not is_exact:
                yield position, argument.cell


def _defaults(flow: Flow, of: TupleClass) -> Iterator[tuple[int, Cell]]:
    """They belong to the last fields, or to any if they are not written out."""
    if of.defaults is None or (written := of.defaults.cell.node) is None:
        return
    elements = written.elements if isinstance(written, cst.List | cst.Tuple) else ()
    positions = range(len(of.fields))
    if elements and all(isinstance(each, cst.Element) for each in elements):
        cells = (flow.cells[id(each.value)] for each in reversed(elements))
        yield from zip(reversed(positions), cells, strict=False)
    else:
        yield from ((each, flow.read("iterate", written, of.defaults.cell)) for each in positions)
