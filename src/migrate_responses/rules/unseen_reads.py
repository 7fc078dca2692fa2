"""How one unseen value is read from another, alike for `x["key"]` and `x.get("key")`."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import libcst as cst

from migrate_responses.flow.model import Cell, Computed, Instance, Outside, Use, Value
from migrate_responses.rules.context import Context
from migrate_responses.syntax import nodes

_DEEPEST = 3  # fields within fields


class Read(NamedTuple):
    kind: Literal["attribute", "key", "element", "copy"]
    name: str | None = None


ELEMENT, COPY = Read("element"), Read("copy")


def origins(context: Context, value: Value) -> Iterator[tuple[Value, Read]]:
    """The values that this one is read from, and how."""
    node, found = value.node, list[tuple[Cell, Read]]()
    if isinstance(value, Computed) and isinstance(node, cst.BinaryOperation):
        found = [(context.graph.cell(side), COPY) for side in (node.left, node.right)]
    elif isinstance(value, Outside) and value.use and (read := _read(value.use)):
        method = value.use.cell.maker if value.use.kind == "call" else None
        found = [((method or value.use).cell, read)]
    return ((owner, read) for cell, read in found for owner in context.present(cell))


def originals(context: Context, value: Value) -> list[Value]:
    """The unseen ones among the value and those that it is a copy, slice or sum of."""
    found = {value: None}
    pending = [value]
    for each in pending:
        new = [v for v, read in origins(context, each) if read == COPY and v not in found]
        found.update(dict.fromkeys(new))
        pending += new
    return [each for each in found if isinstance(each, Outside | Instance)]


def parts(context: Context, owner: Value, wanted: Read) -> Iterator[Value]:
    """What each such read of the value gives."""
    for use in context.graph.uses(owner):
        calls = use.result.uses if use.kind == "attribute" and use.result else ()
        for each in (use, *(call for call in calls if call.kind == "call")):
            yield from context.graph.results(each) if _read(each) == wanted else ()


def uses(context: Context, value: Value) -> list[Use]:
    """The uses of the value, also where the same field of the same object is read again."""
    return [use for same in _aliases(context, value, _DEEPEST) for use in context.graph.uses(same)]


def elements(context: Context, value: Value) -> list[Value]:
    return [e for same in _aliases(context, value, _DEEPEST) for e in parts(context, same, ELEMENT)]


def _aliases(context: Context, value: Value, depth: int) -> dict[Value, None]:
    found = {value: None}
    for owner, read in origins(context, value) if depth else ():
        for same in _aliases(context, owner, depth - 1) if read.name else ():
            found.update(dict.fromkeys(parts(context, same, read)))
    return found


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
