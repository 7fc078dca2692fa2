"""Where a call's real result goes and what is read of it, which a canned reply has to match."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.flow.model import ESCAPES, Cell, Use, Value
from migrate_responses.queries import missing_text, reads, testcode
from migrate_responses.queries.doubles import is_double
from migrate_responses.sdk import result_shape
from migrate_responses.sdk.result_shape import DUMPS, Kind

_ALL_DUMPS = (*DUMPS, "model_dump_json", "to_json", "json")


@dataclass
class ResultUses:
    cells: dict[Cell, Kind] = field(default_factory=dict)
    # The attributes that migrated code reads, under chat's names, and: "guard" if the presence of
    # a choice or message is tested, "kept" if the message is kept whole, "items" if the text is
    # taken from the output items, "status", and "dump" if a dump gives way to the object itself.
    reads: set[str] = field(default_factory=set)


@remembered
def of(context: Context, site: Site) -> ResultUses:
    graph, found = context.graph, ResultUses()
    first: Kind = "raw" if site.wrapper else "result"
    pending = [(request.use, first) for request in site.requests]
    seen = set(pending)
    for read, kind in pending:
        for value in graph.results(read):
            found.cells.update(dict.fromkeys(graph.cells(value), kind))
            for use in graph.uses(value):
                found.reads.update(_read(context, use, kind))
                inner = _inner(context, use, kind)
                if inner and (use, inner) not in seen:
                    seen.add((use, inner))
                    pending.append((use, inner))
    travels = any(
        kind == "message"
        and ((cell.role == "heap" and cell.targets) or isinstance(cell.node, cst.Param))
        for cell, kind in found.cells.items()
    )
    is_reshaped = travels or not found.reads.isdisjoint(("kept", "tool_calls", "function_call"))
    if "kept" in found.reads or (context.settings.grants("--allow adapters") and is_reshaped):
        found.reads.add("items")
    if site.method == "parse" or "finish_reason" in found.reads:
        found.reads.add("status")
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


def _inner(context: Context, use: Use, kind: Kind) -> Kind | None:
    if use.kind in ESCAPES or use.result is None:
        return None
    if kind == "raw" and use.key == "parse":
        return kind  # the method, whose call gives the result
    return result_shape.inside(kind, reads.step(context, use)[1])


def _read(context: Context, use: Use, kind: Kind) -> Iterator[str]:
    is_attribute = use.kind == "attribute"
    dumps = reads.dumps_of(context, use) if is_attribute and use.key in _ALL_DUMPS else []
    if any(reads.indexed_dump(context, dump) for dump in dumps):
        yield "dump"
    elif kind == "message" and (use.kind in ESCAPES or use.key in DUMPS):
        yield "kept"
    elif kind in ("choices", "message") and use.kind in ("test", "length", "compare"):
        yield "guard"
    elif is_attribute or use.kind == "has":
        yield str(use.key)
    if kind == "message" and use.key == "content" and missing_text.must_be_exact(context, use):
        yield from ("refusal", "status")
