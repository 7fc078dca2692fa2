"""Follow the results of Responses calls, and list what is read from each kind of object in them."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import libcst as cst

from migrate_responses.checks.calls import ResponsesCall, calls_responses
from migrate_responses.engine.context import Context
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.lower.containers import key_of
from migrate_responses.flow.model import Cell, Computed, Constant, Outside, Use, Value
from migrate_responses.queries import doubles
from migrate_responses.queries.reads import default_of, step
from migrate_responses.sdk.result_shape import DUMPS, ELEMENT, SLICE
from migrate_responses.syntax.tree import Node

ResponsePart = Literal[
    "reply", "body", "result", "result id", "json", "usage", "output", "first item", "item",
    "item id", "item type", "item dump", "text", "event", "event type", "delta", "status",
    "text options", "parts", "arguments",
]  # fmt: skip
ITEMS: tuple[ResponsePart, ...] = ("first item", "item")

_FIRST = "[0]"
_DECODED = "json.loads()"
_DUMPED = [f"{name}()" for name in DUMPS]
_IN_A_RESULT: dict[str, ResponsePart] = {
    "usage": "usage",
    "output": "output",
    "id": "result id",
    "status": "status",
    "text": "text options",
}
_IN_AN_ITEM: dict[str, ResponsePart] = {
    "id": "item id",
    "type": "item type",
    "content": "parts",
    "arguments": "arguments",
    **dict.fromkeys(_DUMPED, "item dump"),
}
# What each read gives, under the names of `queries.reads.step`.
_GIVES: dict[ResponsePart, dict[str, ResponsePart]] = {
    "reply": {"parse()": "result", "json()": "json", "text": "body", "content": "body"},
    "body": {_DECODED: "json"},
    "result": {
        **_IN_A_RESULT,
        **dict.fromkeys(_DUMPED, "json"),
        "get_final_response()": "result",
        "output_text": "text",
        ELEMENT: "event",
    },
    "json": _IN_A_RESULT,
    "output": {_FIRST: "first item", ELEMENT: "item", SLICE: "output"},
    "first item": _IN_AN_ITEM,
    "item": _IN_AN_ITEM,
    "event": {"response": "result", "item": "item", "delta": "delta", "type": "event type"},
}
# The parts whose own reads are listed. The reply's text is not, as it travels far.
_FOLLOWED = frozenset({*_GIVES, "usage", "delta", "text options", "parts", "arguments"})
_TESTS = ("has", "contains", "isinstance")
_READS = ("attribute", "item", "iterate", "slice")


class Read(NamedTuple):
    """An attribute, a key, an element or a method's result, alike for objects and JSON."""

    kind: ResponsePart  # of what it is read from
    name: str
    cell: Cell  # what it is read from
    use: Use
    is_lenient: bool = False  # a default stands in for what is missing
    is_test: bool = False  # `hasattr`, `in`, `isinstance` or `match`

    @property
    def gives(self) -> ResponsePart | None:
        return None if self.is_test else _GIVES.get(self.kind, {}).get(self.name)


def follow(call: ResponsesCall) -> list[Read]:
    """All the reads of the call's result and of the objects in it."""
    context, graph, found = call.context, call.context.graph, list[Read]()

    def parts(of: tuple[Outside, ResponsePart]) -> list[tuple[Outside, ResponsePart]]:
        value, kind = of
        reads = [read for use in graph.uses(value) for read in _reads(context, kind, use)]
        found.extend(reads)
        giving = ((read.use, read.gives) for read in reads)
        wanted = ((use, inner) for use, inner in giving if inner and inner in _FOLLOWED)
        return [(part, inner) for use, inner in wanted for part in graph.results(use)]

    reach([(value, _first(call)) for value in graph.results(call.use)], parts)
    return found


def is_only(call: ResponsesCall, cell: Cell, *kinds: ResponsePart) -> bool:
    """Whether nothing but objects of one of these kinds, from Responses calls, gets here."""
    return any(makers(call, cell, kind) for kind in kinds)


def makers(call: ResponsesCall, cell: Cell, kind: ResponsePart) -> list[Use]:
    """The Responses calls whose objects of this kind get here; none if anything else may."""
    context, found = call.context, dict[Use, None]()
    known: dict[tuple[Cell, ResponsePart], bool] = {}

    def holds(cell: Cell, kind: ResponsePart) -> bool:
        if (cell, kind) not in known:
            known[cell, kind] = True  # a loop adds nothing of its own
            values = (v for v in context.present(cell) if not isinstance(v, Constant | Computed))
            real = [value for value in values if not doubles.is_double(context, value)]
            known[cell, kind] = bool(real) and all(is_kind(value, kind) for value in real)
        return known[cell, kind]

    def is_kind(value: Value, kind: ResponsePart) -> bool:
        use = value.use if isinstance(value, Outside) else None
        if use is None:
            return False
        if use.kind == "call" and kind == _first(call):
            if use is call.use or calls_responses(context, use.cell):
                found[use] = None
                return True
        holder, name = _named(context, use)
        outers = (outer for outer, gives in _GIVES.items() if gives.get(name) == kind)
        return any(holds(holder, outer) for outer in outers)

    return list(found) if holds(cell, kind) else []


def made_by(context: Context, expressions: Iterable[Node]) -> list[Node]:
    """The calls and reads from which the values of these expressions are derived."""

    def holders(value: Value) -> list[Value]:
        use = value.use if isinstance(value, Outside) else None
        return context.present(use.cell) if use else []

    subjects = (_whole_read(context, node) for node in expressions)
    values = (value for node in subjects for value in context.present(node))
    return [value.node for value in reach(values, holders) if value.node]


def _whole_read(context: Context, node: Node) -> Node:
    """For a key, the subscript or call that it stands in."""
    is_key = isinstance(node, cst.BaseString)
    outer = context.tree.enclosing(node, cst.Subscript, cst.Call) if is_key else None
    return outer if outer and context.graph.knows(outer) else node


def _first(call: ResponsesCall) -> ResponsePart:
    return "reply" if call.is_wrapped else "result"


def _named(context: Context, use: Use) -> tuple[Cell, str]:
    """What the use reads from, and the name of that read."""
    if use.call and use.call.positional and _is_decoder(context, use.cell):
        return use.call.positional[0].cell, _DECODED
    key = key_of(use) if use.kind == "item" else None
    if key == 0 or isinstance(key, str):
        return use.cell, key if isinstance(key, str) else _FIRST
    read, name = step(context, use)
    return read.cell, name


def _is_decoder(context: Context, callee: Cell) -> bool:
    return any(getattr(value, "path", None) == "json.loads" for value in context.present(callee))


def _reads(context: Context, kind: ResponsePart, use: Use) -> Iterator[Read]:
    if use.kind in _TESTS or (use.kind == "unmodelled" and not use.nested):
        name = key_of(use) if use.kind in _TESTS else None
        yield Read(kind, str(name or ""), use.cell, use, is_test=True)
    elif (
        kind == "body" and use.kind == "argument" and use.given and _is_decoder(context, use.given)
    ):
        decodings = (each for each in use.given.uses if each.kind == "call")
        yield from (Read(kind, _DECODED, use.cell, each) for each in decodings)
    elif use.kind in _READS:
        has_default = use.kind == "attribute" and default_of(use) is not None
        yield Read(kind, _named(context, use)[1], use.cell, use, has_default)
        later = use.result.uses if use.result and use.kind == "attribute" else []
        for invoked in (each for each in later if each.kind == "call"):
            yield Read(kind, _named(context, invoked)[1], use.cell, invoked, use.key == "get")
