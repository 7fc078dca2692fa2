"""Replies built from the SDK's own classes, whose counterparts have other required fields."""

from collections.abc import Iterator

import libcst as cst

from migrate_responses.doubles.answers import events
from migrate_responses.doubles.objects import assignments, members
from migrate_responses.doubles.objects.assignments import NAMESPACE, Assignment, Field
from migrate_responses.doubles.objects.nesting import Opener, Term
from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Value
from migrate_responses.queries.kinds import Kind
from migrate_responses.rewrite.edits import (
    Append,
    CannotRewrite,
    Edit,
    Imported,
    Items,
    Replace,
    Template,
)
from migrate_responses.rules.common import annotations
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_FACTORIES = ("model_construct", "construct", "model_validate", "parse_obj")
_CLASSES: dict[Kind, str] = {
    "result": "Response",
    "usage": "ResponseUsage",
    "call": "ResponseFunctionToolCall",
    "chunk": "ResponseTextDeltaEvent",
}
_REQUIRED: dict[Kind, dict[str, str]] = {
    "result": {"parallel_tool_calls": "True", "tool_choice": '"auto"', "tools": "[]"},
    "chunk": {
        "item_id": '"msg_test"', "output_index": "0", "content_index": "0", "sequence_number": "0",
        "logprobs": "[]",
    },
}  # fmt: skip
_DETAILS = {
    "input_tokens_details": ("InputTokensDetails", ("cached_tokens", "cache_write_tokens")),
    "output_tokens_details": ("OutputTokensDetails", ("reasoning_tokens",)),
}


def check(context: Context, value: Value, found: list[Assignment]) -> None:
    call = members.sdk_call(value)
    assert call is not None
    if not found or "Parsed" in getattr(value, "root", ""):
        raise CannotRewrite(call, "this reply is not written out field by field")
    writes = [use.node for use in members.uses(context, value) if use.kind == "set-attribute"]
    for node in [*writes, *(each.node for each in found if isinstance(each.node, cst.Assign))]:
        raise CannotRewrite(node, "this changes one of the SDK's objects after it is made")


def rewrite(
    context: Context, value: Value, kind: Kind, group: list[Assignment], written: list[list[Field]]
) -> Iterator[Edit]:
    call = members.sdk_call(value)
    assert call is not None
    if kind not in _CLASSES:
        raise CannotRewrite(call, f"the SDK has no counterpart of this {kind} on its own")
    items = members.sdk_items(call) or []
    is_delta = any(fields[:1] == [("type", (events.DELTA,))] for fields in written)
    if kind == "chunk" and not is_delta:
        yield Replace(call, assignments.made(NAMESPACE, written[-1]))
        return
    named: Node = call.func
    if isinstance(named, cst.Attribute) and named.attr.value in _FACTORIES:
        named = named.value
    local = (nodes.dotted(named) or "").partition(".")[0]
    yield Replace(named, (Imported(annotations.TYPES, _CLASSES[kind], local),))
    required: list[Field] = [(name, (code,)) for name, code in _REQUIRED.get(kind, {}).items()]
    if kind == "usage":
        written, required = _with_details(context, written)
    for setting, fields in zip(group, written, strict=True):
        yield setting.become(context, fields)
    changed = {setting.node for setting in group}
    for item in items:
        if item not in changed and (
            kind == "chunk" or members.key_of(item) == "system_fingerprint"
        ):
            yield Items(item)
    holder = context.tree.parent(items[-1]) or call
    yield from (
        Append(holder, assignments.item_like(context, items[-1], each)) for each in required
    )


def _with_details(
    context: Context, written: list[list[Field]]
) -> tuple[list[list[Field]], list[Field]]:
    """The usage's fields with its details completed, and the details that it lacks."""

    def details(name: str, given: Template) -> Field:
        node = given[0] if given and isinstance(given[0], cst.CSTNode) else None
        has = Opener(context, node).fields(Term(node)) if node and not nodes.is_none(node) else {}
        maker, counts = _DETAILS[name]
        fields: list[Field] = [(n, (has[n].code if n in has else "0",)) for n in counts]
        return name, assignments.made(
            Imported(f"{annotations.TYPES}.response_usage", maker), fields
        )

    names = {name for fields in written for name, _ in fields}
    completed = [[details(*f) if f[0] in _DETAILS else f for f in fields] for fields in written]
    return completed, [details(name, ()) for name in _DETAILS if name not in names]
