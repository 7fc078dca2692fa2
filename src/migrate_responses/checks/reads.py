"""Follow the results of Responses calls, and list what is read from each kind of object in them."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from migrate_responses import doubles
from migrate_responses.checks.calls import ResponsesCall, calls_responses
from migrate_responses.flow.lower.containers import key_of
from migrate_responses.flow.model import Cell, Computed, Constant, Outside, Use, Value
from migrate_responses.queries.kinds import DUMPS
from migrate_responses.syntax import nodes

Kind = Literal[
    "reply", "result", "json", "usage", "output", "first item", "item", "item id", "event", "delta"
]  # fmt: skip

_FIELDS: dict[str, Kind] = {"usage": "usage", "output": "output"}
# What each read gives. `[]` is any element, and `name()` a call of that method.
_GIVES: dict[Kind, dict[str, Kind]] = {
    "reply": {"parse()": "result", "json()": "json"},
    "result": {
        **_FIELDS,
        **{f"{name}()": "json" for name in DUMPS},
        "get_final_response()": "result",
        "[]": "event",
    },
    "json": _FIELDS,
    "output": {"[0]": "first item", "[]": "item"},
    "first item": {"id": "item id"},
    "item": {"id": "item id"},
    "event": {"response": "result", "item": "item", "delta": "delta"},
}


class Read(NamedTuple):
    """An attribute, a key, an element or a method's result, alike for objects and JSON."""

    kind: Kind  # of what it is read from
    name: str
    cell: Cell  # what it is read from
    use: Use
    is_lenient: bool = False  # a default stands in for what is missing
    is_test: bool = False  # `hasattr`, `in` or `isinstance`


def follow(call: ResponsesCall) -> list[Read]:
    graph, reads = call.context.graph, []
    pending = [(value, _first(call)) for value in graph.results(call.use)]
    seen = set(pending)
    for value, kind in pending:
        for read in (read for use in graph.uses(value) for read in _reads(kind, use)):
            reads.append(read)
            if (gives := _gives(read)) and gives != "item id":
                new = [(part, gives) for part in graph.results(read.use)]
                pending += [pair for pair in new if pair not in seen]
                seen.update(new)
    return reads


def is_only(call: ResponsesCall, cell: Cell, kind: Kind) -> bool:
    """Whether nothing but objects of this kind, from this call or others like it, gets here."""
    context, known = call.context, dict[tuple[Cell, Kind], bool]()

    def holds(cell: Cell, kind: Kind) -> bool:
        if (cell, kind) not in known:
            known[cell, kind] = True  # a loop adds nothing of its own
            values = (v for v in context.present(cell) if not isinstance(v, Constant | Computed))
            real = [value for value in values if not doubles.is_double(context, value)]
            known[cell, kind] = bool(real) and all(is_kind(value, kind) for value in real)
        return known[cell, kind]

    def is_kind(value: Value, kind: Kind) -> bool:
        use = value.use if isinstance(value, Outside) else None
        if use is None:
            return False
        if use.kind == "call" and kind == _first(call):
            if use is call.use or calls_responses(context, use.cell):
                return True
        start = use.cell.maker if use.kind == "call" else use
        ways = (read for outer in _GIVES for read in _reads(outer, start)) if start else ()
        return any(r.use is use and _gives(r) == kind and holds(r.cell, r.kind) for r in ways)

    return holds(cell, kind)


def _first(call: ResponsesCall) -> Kind:
    return "reply" if call.is_wrapped else "result"


def _gives(read: Read) -> Kind | None:
    return None if read.is_test else _GIVES.get(read.kind, {}).get(read.name)


def _reads(kind: Kind, use: Use) -> Iterator[Read]:
    if use.kind in ("has", "contains", "isinstance"):
        yield Read(kind, str(key_of(use) or ""), use.cell, use, is_test=True)
    elif use.kind in ("item", "iterate"):
        key = key_of(use)
        yield Read(
            kind, key if isinstance(key, str) else "[0]" if key == 0 else "[]", use.cell, use
        )
    elif use.kind == "attribute" and use.result:
        has_default = use.call is not None and len(use.call.positional) > 2
        yield Read(kind, str(use.key), use.cell, use, has_default)
        for invoked in use.result.uses:
            if invoked.kind == "call" and invoked.call:
                given = invoked.call.positional
                key = nodes.string(given[0].cell.node) if use.key == "get" and given else None
                yield Read(kind, key or f"{use.key}()", use.cell, invoked, key is not None)
