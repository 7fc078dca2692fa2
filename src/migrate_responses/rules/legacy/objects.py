"""Follow the results of a scope's calls to all the objects that are read from them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Request
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import ESCAPES, Cell, Constant, Outside, Use, Value
from migrate_responses.queries import doubles, reads, unseen
from migrate_responses.rules.legacy.scope import Scope, is_of_the_sdk
from migrate_responses.sdk import legacy_results as shapes
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_AS_TEXT = {"text", "srt", "vtt"}  # formats in which a transcript is a string


@dataclass
class Objects:
    kinds: dict[Outside, str] = field(default_factory=dict)  # from `sdk.legacy_results`
    # With reads by key in the form of attribute reads, as `queries.reads.by_key` gives them.
    uses: dict[Outside, list[Use]] = field(default_factory=dict)
    holders: dict[Outside, list[Outside]] = field(default_factory=lambda: defaultdict(list))
    requests: dict[Outside, Request] = field(default_factory=dict)  # of the results themselves
    streams: set[Outside] = field(default_factory=set)  # the results that may be streams
    stream_reads: list[Node] = field(default_factory=list)

    def escapes(self) -> list[Use]:
        return [use for uses in self.uses.values() for use in uses if use.kind in ESCAPES]

    def contents(self, choice: Outside) -> set[str]:
        """Under which of `CONTENTS` this choice may have what the model said."""
        found = set()
        for reply in (each for listed in self.holders[choice] for each in self._replies(listed)):
            is_text = ".Completion" in (reply.root or "")
            found.add("text" if is_text else "message" if reply in self.requests else "delta")
        return found

    def _replies(self, part: Outside) -> list[Outside]:
        above = reach(
            [part], lambda each: [] if self.kinds[each] == "reply" else self.holders[each]
        )
        return [each for each in above if self.kinds[each] == "reply"]

    def others(self, context: Context, cell: Cell) -> list[Value]:
        """What else arrives there, apart from the doubles of tests."""
        values = (value for value in context.present(cell) if value not in self.kinds)
        return [value for value in values if not doubles.is_double(context, value)]


@remembered
def of(context: Context, scope: Scope) -> Objects:
    found, pending = Objects(), []
    for call in scope.calls:
        for request in call.requests:
            formats = request.strings("response_format") if call.resource == "Audio" else set()
            if call.row is None or (formats and formats <= _AS_TEXT):
                continue
            for value in filter(is_of_the_sdk, context.graph.results(request.use)):
                found.kinds[value], found.requests[value] = call.row.result, request
                found.streams.update([value] if _may_stream(context, request) else ())
                pending.append(value)
    for value in pending:
        uses = dict.fromkeys(unseen.uses_of(context, value))
        found.uses[value] = [_as_a_read(context, use) for use in uses]
        for use in found.uses[value]:
            for inner, kind in _read_from(context, found, value, use):
                found.holders[inner].append(value)
                if inner not in found.kinds:
                    found.kinds[inner] = kind
                    pending.append(inner)
    return found


def is_keyed(use: Use) -> bool:
    """Whether the read or test has the form that a dict takes."""
    return use.key_node is not None or (use.kind == "has" and isinstance(use.node, cst.Comparison))


def _as_a_read(context: Context, use: Use) -> Use:
    """`"key" in x.keys()` is the same test as `"key" in x`."""
    call = context.tree.parent(use.node) if (use.kind, use.key) == ("attribute", "keys") else None
    compared = nodes.comparison(context.tree, call) if isinstance(call, cst.Call) else None
    if compared and isinstance(compared[1], cst.In | cst.NotIn) and nodes.string(compared[2]):
        return replace(use, kind="has", node=compared[0], key=nodes.string(compared[2]))
    return reads.by_key(context, use) or use


def _may_stream(context: Context, request: Request) -> bool:
    values = (v for option in request.options["stream"] for v in context.present(option.cell))
    return any(not isinstance(value, Constant) or value.value for value in values)


def _read_from(
    context: Context, found: Objects, value: Outside, use: Use
) -> Iterator[tuple[Outside, str]]:
    kind, inner = found.kinds[value], None
    if shapes.is_list(kind):
        inner = {"item": kind[1:-1], "iterate": kind[1:-1], "slice": kind}.get(use.kind)
    elif use.kind == "iterate" and value in found.streams:
        inner = kind
        found.stream_reads.append(use.node)
    elif use.kind == "attribute":
        inner = shapes.FIELDS[kind].get(str(use.key))
    if inner:
        yield from ((each, inner) for each in context.graph.results(use) if each.root == value.root)
