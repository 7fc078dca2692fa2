"""Follow a result's parts to each use, and the edits that most uses need."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import libcst as cst

from migrate_responses.flow.model import ESCAPES, Outside, Use
from migrate_responses.rewrite.edits import CannotRewrite, Known, Piece, Replace, text
from migrate_responses.rules import annotations, doubles, shapes, unseen
from migrate_responses.rules.context import Context
from migrate_responses.rules.options import restring
from migrate_responses.rules.results import kinds
from migrate_responses.rules.results.kinds import Kind, Reader
from migrate_responses.rules.sites import sites_given
from migrate_responses.rules.steps import Problem, Reshapes, Steps, Then
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_WHOLE = frozenset(
    {*kinds.DUMPS, "json", "to_json", "model_dump_json", "model_extra", "__dict__", "model_copy"}
)


@dataclass(frozen=True, eq=False)
class Shape:
    """What may be done to one kind of object, by attribute and by kind of use."""

    kind: Kind
    what: str
    attributes: Mapping[str, Reader]
    uses: Mapping[str, Reader] = field(default_factory=dict)
    renamed: Mapping[str, str] = field(default_factory=dict)  # for `hasattr`
    types: str = "result"
    replayable: bool = False  # it may go back to the model within a message


def follow(context: Context, read: Use, shape: Shape) -> Steps:
    """Go on with what this read gives."""
    yield from (Then(value_uses, value, shape) for value in context.graph.results(read))


def value_uses(context: Context, value: Outside, shape: Shape) -> Steps:
    yield from annotations.retype(context, value, shape.types)
    yield from (Then(one_use, use, shape) for use in context.graph.uses(value))


def one_use(context: Context, use: Use, shape: Shape) -> Steps:
    if use.kind == "attribute" and use.key in shape.attributes:
        yield from shape.attributes[str(use.key)](context, use)
    elif use.kind in shape.uses:
        yield from shape.uses[use.kind](context, use)
    elif use.kind == "has":
        yield from _has(context, use, shape)
    elif use.kind == "isinstance":
        yield from _isinstance(context, use, shape)
    elif use.kind in ESCAPES:
        yield from escapes(context, use, shape)
    elif use.kind not in ("test", "compare") and not _is_type_check(context, use):
        yield unsupported(context, use, shape.what)


def escapes(context: Context, use: Use, shape: Shape) -> Steps:
    if shape.replayable and use.nested and sites_given(context, use):
        yield Reshapes()
        yield from shapes.handed_on(context, use, shape.what)
    elif not doubles.receives(context, use):
        yield unseen.escape(context, use, "whole-object", shape.what)


def unsupported(context: Context, use: Use, what: str) -> Problem:
    if use.kind == "attribute" and use.key in _WHOLE:
        return Problem("whole-object", use.node, f"{what} is dumped whole by `{use.key}`")
    if use.kind in ("attribute", "has") and use.key is None:
        return Problem("unsupported-read", use.node, f"a field of {what} is named at run time")
    if use.kind == "attribute":
        return Problem("unsupported-read", use.node, f"`{use.key}` of {what} has no equivalent")
    message = f"{what} is used in a way that has no equivalent: {context.code(use.node)}"
    return Problem("unsupported-read", use.node, message)


def same(context: Context, use: Use) -> Steps:
    """The read means the same on Responses."""
    yield from ()


def then(shape: Shape) -> Reader:
    """The read stays as it is, and gives an object of that shape."""
    return lambda context, use: follow(context, use, shape)


def renames(kind: Kind, name: str, shape: Shape | None = None) -> Reader:
    def reader(context: Context, use: Use) -> Steps:
        yield from rename(context, use, kind, name)
        yield from follow(context, use, shape) if shape else ()

    return reader


def rename(context: Context, use: Use, kind: Kind, name: str) -> Steps:
    yield Then(kinds.exclusive, use.cell, kind)
    if isinstance(use.node, cst.Attribute):
        yield text(use.node.attr, name)
    else:
        yield restring(cst.ensure_type(use.node, cst.Call).args[1].value, name)


def replace(context: Context, use: Use, kind: Kind, *template: Piece, loose: bool = False) -> Steps:
    """Other code in place of the whole read."""
    yield Then(kinds.exclusive, use.cell, kind)
    if isinstance(use.node, cst.Call) and len(template) > 1 and context.may_be_absent(use.cell):
        raise CannotRewrite(use.node, "`getattr` may be given None here")
    yield Replace(use.node, template, loose)


def base(use: Use) -> Node:
    """The expression that the use reads from."""
    if use.cell.node is None or not isinstance(
        use.node, cst.BaseExpression | cst.For | cst.CompFor
    ):
        raise CannotRewrite(use.node, "a result is read here in a way that has no rewrite")
    return use.cell.node


def is_only_tested(context: Context, node: Node) -> bool:
    """Whether a truthy value may stand for any other here."""
    parent = context.tree.parent(node)
    guards = isinstance(parent, cst.BooleanOperation) and isinstance(parent.operator, cst.And)
    return nodes.is_tested(context.tree, node) or (guards and getattr(parent, "left", None) is node)


def by_truth(context: Context, test: Node, holds: bool, *value: Piece) -> Replace:
    """A test against None, as a test of the value's truth."""
    if not holds:
        return Replace(test, ("not ", *value), loose=not nodes.is_tested(context.tree, test))
    return Replace(test, value if nodes.is_tested(context.tree, test) else ("bool(", *value, ")"))


def _has(context: Context, use: Use, shape: Shape) -> Steps:
    if use.key in shape.renamed:
        yield from rename(context, use, shape.kind, shape.renamed[str(use.key)])
    elif use.key in shape.attributes and shape.attributes[str(use.key)] is not same:
        if (use.key != "usage" and shape.types != "delta") or use.key in (
            "choices",
            "delta",
            "function",
        ):
            yield Then(kinds.exclusive, use.cell, shape.kind)
            others = [v for v in context.graph.origins(use.cell) if not isinstance(v, Outside)]
            if others and any(context.present(use.cell).count(other) for other in others):
                raise CannotRewrite(use.node, "`hasattr` tells a result from other values here")
            if others:
                yield Replace(use.node, (base(use), " is not None"), loose=True)
            else:
                yield (
                    Known(use.node, True)
                    if is_only_tested(context, use.node)
                    else text(use.node, "True")
                )
    elif use.key not in shape.attributes and use.key in (None, *_CHAT_FIELDS, *_RESPONSE_FIELDS):
        yield unsupported(context, use, shape.what)


_CHAT_FIELDS = ("system_fingerprint", "audio", "annotations")
_RESPONSE_FIELDS = ("text", "output", "output_text", "status", "error", "reasoning", "input_tokens")


def _isinstance(context: Context, use: Use, shape: Shape) -> Steps:
    call = use.node
    if isinstance(call, cst.Call) and len(call.args) == 2:
        edits = list(annotations.renamed(context, call.args[1].value, "result"))
        if edits and shape.kind not in ("result", "usage", "call"):
            yield unsupported(context, use, shape.what)
        elif edits:
            yield Then(kinds.exclusive, use.cell, shape.kind)
            yield from edits


def _is_type_check(context: Context, use: Use) -> bool:
    """`x["key"]` and `x.get(...)` fail on an SDK object, before and after, so are not for it."""
    is_keyed = use.kind in ("item", "contains") and isinstance(use.key, str)
    return is_keyed or (use.kind == "attribute" and use.key in ("get", "items", "keys"))
