"""Where a call's real result goes and what is read of it, which a canned reply has to match."""

from dataclasses import dataclass, field

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.flow.model import ESCAPES, Cell, Use, Value
from migrate_responses.queries import testcode
from migrate_responses.queries.doubles import is_double
from migrate_responses.queries.kinds import DUMPS, Kind

_ELEMENT = "[]"
_INSIDE: dict[tuple[Kind, str], Kind] = {
    ("result", "choices"): "choices",
    ("result", "usage"): "usage",
    ("result", _ELEMENT): "chunk",
    ("choices", _ELEMENT): "choice",
    ("choice", "message"): "message",
    ("message", "tool_calls"): "calls",
    ("calls", _ELEMENT): "call",
    ("chunk", "choices"): "chunk choices",
    ("chunk", "usage"): "usage",
    ("chunk choices", _ELEMENT): "chunk choice",
    ("chunk choice", "delta"): "delta",
    ("raw", "parse"): "raw",
}


@dataclass
class Parts:
    cells: dict[Cell, Kind] = field(default_factory=dict)
    # The attributes that are read; "guard" if the presence of a choice or message is tested,
    # "kept" if the message is kept whole, and "converted" if an adapter may read its items.
    reads: set[str] = field(default_factory=set)


@remembered
def of(context: Context, site: Site) -> Parts:
    graph, found = context.graph, Parts()
    first: Kind = "raw" if site.wrapper else "result"
    pending = [(request.use, first) for request in site.requests]
    seen = set(pending)
    for read, kind in pending:
        for value in graph.results(read):
            found.cells.update(dict.fromkeys(graph.cells(value), kind))
            for use in graph.uses(value):
                found.reads.add(_read(use, kind))
                inner = _inner(use, kind)
                if inner and (use, inner) not in seen:
                    seen.add((use, inner))
                    pending.append((use, inner))
    travels = any(
        kind == "message"
        and ((cell.role == "heap" and cell.targets) or isinstance(cell.node, cst.Param))
        for cell, kind in found.cells.items()
    )
    is_reshaped = travels or not found.reads.isdisjoint(("kept", "tool_calls", "function_call"))
    if context.settings.grants("--allow adapters") and is_reshaped:
        found.reads.add("converted")
    return found


def arrivals(context: Context, site: Site) -> list[tuple[Value, Kind]]:
    """The doubles that a test hands straight to code that reads this call's result."""
    if not testcode.test_files(context):
        return []
    found = [
        (value, kind)
        for cell, kind in of(context, site).cells.items()
        if kind != "raw" and any(use.kind in ("attribute", "item", "iterate") for use in cell.uses)
        for value in context.present(cell)
        if is_double(context, value)
    ]
    return list(dict.fromkeys(found))


def _inner(use: Use, kind: Kind) -> Kind | None:
    if kind == "raw" and use.kind == "call":
        return "result"
    key = _ELEMENT if use.kind in ("item", "iterate") else use.key
    return _INSIDE.get((kind, str(key))) if use.kind not in ESCAPES else None


def _read(use: Use, kind: Kind) -> str:
    if kind == "message" and (use.kind in ESCAPES or use.key in DUMPS):
        return "kept"
    if kind in ("choices", "message") and use.kind in ("test", "length", "compare"):
        return "guard"
    return str(use.key) if use.kind in ("attribute", "has") else ""
