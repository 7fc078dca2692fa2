"""How one unseen value is read from another, alike for `x["key"]` and `x.get("key")`."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import Cell, Computed, Instance, Outside, Use, Value
from migrate_responses.syntax import nodes

_DEEPEST = 3  # fields within fields


class Read(NamedTuple):
    kind: Literal["attribute", "key", "element", "copy"]
    name: str | None = None


ELEMENT, COPY = Read("element"), Read("copy")


def origins(context: Context, value: Value) -> Iterator[tuple[Value, Read]]:
    """The values that this one is read from, and how."""
    made = _made_by(context, value)
    return ((owner, read) for cell, read in made for owner in context.present(cell))


def originals(context: Context, value: Value) -> list[Value]:
    """The unseen ones among the value and those that it is a copy, slice or sum of."""
    found = reach([value], lambda each: (v for v, read in origins(context, each) if read == COPY))
    return [each for each in found if isinstance(each, Outside | Instance)]


def uses(context: Context, value: Value) -> list[Use]:
    """The uses of the value, also where the same field of the same object is read again."""
    return _uses(context, _aliases(context, value, _DEEPEST))


def elements(context: Context, value: Value) -> list[Value]:
    return _parts(context, _aliases(context, value, _DEEPEST), ELEMENT)


def in_other_elements(context: Context, value: Value) -> list[Value]:
    """The same field, wherever it is read from an element of the same list."""
    fields = (
        (whole, read)
        for owner, read in origins(context, value)
        if read.name
        for whole, how in origins(context, owner)
        if how == ELEMENT
    )
    found = (same for field in dict.fromkeys(fields) for same in _in_elements(context, *field))
    return list(dict.fromkeys(found))


@remembered
def _in_elements(context: Context, whole: Value, read: Read) -> list[Value]:
    return _parts(context, elements(context, whole), read)


def _aliases(context: Context, value: Value, depth: int) -> list[Value]:
    fields = [(cell, read) for cell, read in _made_by(context, value) if read.name and depth]
    return [value, *(same for field in fields for same in _reread(context, *field, depth - 1))]


@remembered
def _reread(context: Context, cell: Cell, read: Read, depth: int) -> list[Value]:
    owners = (same for value in context.present(cell) for same in _aliases(context, value, depth))
    return _parts(context, owners, read)


def _parts(context: Context, owners: Iterable[Value], wanted: Read) -> list[Value]:
    """What each such read of these values gives."""
    found: list[Value] = []
    for use in _uses(context, owners):
        calls = use.result.uses if use.kind == "attribute" and use.result else ()
        for each in (use, *(call for call in calls if call.kind == "call")):
            if _read(each) == wanted:
                found += context.graph.results(each)
    return list(dict.fromkeys(found))


def _uses(context: Context, values: Iterable[Value]) -> list[Use]:
    cells = (cell for value in dict.fromkeys(values) for cell in context.graph.cells(value))
    return [use for cell in dict.fromkeys(cells) for use in cell.uses]


def _made_by(context: Context, value: Value) -> list[tuple[Cell, Read]]:
    node = value.node
    if isinstance(value, Computed) and isinstance(node, cst.BinaryOperation):
        return [(context.graph.cell(side), COPY) for side in (node.left, node.right)]
    if isinstance(value, Outside) and value.use and (read := _read(value.use)):
        method = value.use.cell.maker if value.use.kind == "call" else None
        return [((method or value.use).cell, read)]
    return []


def _read(use: Use) -> Read | None:
    key: object = use.key
    if use.kind == "attribute":
        return Read("attribute", use.key) if isinstance(use.key, str) else None
    if use.kind == "call":
        method = use.cell.maker.key if use.cell.maker else None
        given = use.call.positional if use.call else []
        key = nodes.string(given[0].cell.node) if given else None
        if method not in ("get", "setdefault", "pop", "popleft"):
            return COPY if method == "copy" else None
    elif use.kind not in ("item", "iterate"):
        return COPY if use.kind in ("slice", "copy") else None
    return Read("key", key) if isinstance(key, str) else ELEMENT
