"""What a canned choice says: its text, tool calls and finish reason, however they are nested."""

from dataclasses import dataclass, field

import libcst as cst

from migrate_responses.doubles.objects.nesting import ITEM, Opener, Term
from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Container
from migrate_responses.queries.kinds import Kind
from migrate_responses.rewrite.edits import CannotRewrite
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

# For each kind of object: the fields that hold another object, and those that carry a value.
NESTED: dict[Kind, dict[str, Kind]] = {
    "result": {"choices": "choices"},
    "choices": {ITEM: "choice"},
    "choice": {"message": "message"},
    "call": {"function": "function"},
    "chunk": {"choices": "chunk choices"},
    "chunk choices": {ITEM: "chunk choice"},
    "chunk choice": {"delta": "delta"},
}
CARRIED: dict[Kind, tuple[str, ...]] = {
    "result": ("created", "object"),
    "choice": ("finish_reason",),
    "message": ("content", "tool_calls", "parsed", "refusal"),
    "call": ("id", "type"),
    "function": ("name", "arguments", "parsed_arguments"),
    "usage": (
        "prompt_tokens", "completion_tokens", "prompt_tokens_details", "completion_tokens_details",
    ),
    "chunk": ("usage",),
    "chunk choice": ("finish_reason",),
    "delta": ("content",),
}  # fmt: skip
_IDLE = ("index", "role", "content_filter_results")  # no migrated code can tell that they went


@dataclass
class Contents:
    values: dict[str, Node] = field(default_factory=dict)
    is_empty: bool = False  # there is no choice, or no message in it
    # A choice or message that is made elsewhere. It becomes a response there, to copy from.
    apart: tuple[Node, Kind] | None = None
    delta: Node | None = None  # a variable that holds the delta as a dict


def own_fields(kind: Kind) -> tuple[str, ...]:
    return (*NESTED.get(kind, ()), *CARRIED.get(kind, ()))


def gather(opener: Opener, kind: Kind, name: str, term: Term, found: Contents) -> Contents:
    """Add what is at or below one field of an object of this kind."""
    node = term.resolved().node
    inner = NESTED.get(kind, {}).get(name)
    if name in CARRIED.get(kind, ()):
        found.values[name] = term.code
    elif inner is None:
        is_unset = node and opener.context.graph.knows(node) and not opener.context.present(node)
        if name not in _IDLE and not is_unset and not _is_blank(node):
            raise CannotRewrite(node or term.code, f"`{name}` has no place in a response")
    elif _is_blank(node) and not term.resolved().later:
        found.is_empty = True
    elif inner == "delta" and isinstance(node, cst.Name) and _holds_text(opener.context, node):
        found.delta = term.code
    else:
        may_stay = inner in ("choice", "message") and node is not None
        fields = opener.attempt(term) if may_stay else opener.fields(term)
        if fields is None:
            found.apart = term.code, inner
        for key, value in (fields or {}).items():
            gather(opener, inner, key, value, found)
    return found


def _holds_text(context: Context, variable: cst.Name) -> bool:
    """Whether it is one of several dicts, none of which has more than text and a role."""
    values = context.graph.origins(variable)
    return len(values) > 1 and all(
        isinstance(value, Container)
        and value.shape == "dict"
        and {entry.key for entry in context.graph.entries(value)} <= {"content", "role"}
        for value in values
    )


def _is_blank(node: Node | None) -> bool:
    is_empty = isinstance(node, cst.List | cst.Tuple) and not node.elements
    return is_empty or (node is not None and nodes.is_none(node))
