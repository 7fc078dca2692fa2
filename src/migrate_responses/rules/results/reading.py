"""Follow a result's parts to each use, and the edits that most uses need."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import libcst as cst

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import restring
from migrate_responses.engine.steps import Problem, Reshapes, Step, Steps, Then
from migrate_responses.flow.model import ESCAPES, Computed, Constant, Container, Outside, Use
from migrate_responses.flow.queries import conditions
from migrate_responses.queries import doubles, kinds, reads, unseen
from migrate_responses.queries.kinds import Kind, Reader
from migrate_responses.queries.sites import sites_given
from migrate_responses.rewrite.edits import CannotRewrite, Known, Operand, Piece, Replace, text
from migrate_responses.rules.client.clients import is_surely_openai
from migrate_responses.rules.common import annotations, shapes
from migrate_responses.rules.results import (
    both_names,
    fields,
    keyed,
    narrowing,
    sharing,
    vendors,
    whole_objects,
)
from migrate_responses.sdk import result_shape
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_BLOCKING = ESCAPES | {"length"}
_COLLAPSED = ("choices", "delta", "function")
_CHANGES = ("set-attribute", "delete", "set-item", "reorder")
_CHANGERS = ("pop", "remove", "clear", "sort", "reverse", "append", "insert", "extend")


@dataclass(frozen=True, eq=False)
class Shape:
    """What may be done to one kind of object, by attribute and by kind of use."""

    kind: Kind
    what: str
    attributes: Mapping[str, Reader]
    uses: Mapping[str, Reader] = field(default_factory=dict)
    renamed: Mapping[str, str] = field(default_factory=dict)  # for `hasattr`
    as_it_is: Reader | None = None  # for a read in code that knows both APIs' names
    types: str = "result"
    replayable: bool = False  # it may go back to the model within a message


def follow(context: Context, read: Use, shape: Shape) -> Steps:
    """Go on with what this read gives."""
    yield from (Then(value_uses, value, shape) for value in context.graph.results(read))


def value_uses(context: Context, value: Outside, shape: Shape) -> Steps:
    yield from annotations.retype(context, value, shape.types)
    uses = unseen.uses_of(context, value)
    may_block = any(use.kind in _BLOCKING for use in uses)
    if may_block and (unreached := conditions.cut_off(context.graph, value)):
        live = set(unseen.uses_of(context, value, unreached))
        uses = [use for use in uses if use.kind not in _BLOCKING or use in live]
    yield from (Then(one_use, use, shape) for use in uses)


def one_use(context: Context, use: Use, shape: Shape) -> Steps:
    if _is_on_a_dict(context, use, shape):
        yield from _on_a_dict(context, use, shape)
    elif narrowing.is_for_other_values(context, use):
        return
    elif use.key not in shape.attributes and (needed := vendors.field(context, use, shape.kind)):
        yield needed
    elif whole_objects.is_logged(context, use, shape.kind):
        yield whole_objects.logged_note(use, shape.what)
    elif steps := _indexed_dump(context, use, shape):
        yield from steps
    elif shape.as_it_is and _suits_both(context, use, shape):
        yield from shape.as_it_is(context, use)
    elif use.kind == "set-attribute":
        yield unsupported(context, use, shape.what)
    elif use.kind == "attribute" and use.key in shape.attributes:
        yield from shape.attributes[str(use.key)](context, use)
    elif use.kind in shape.uses:
        yield from shape.uses[use.kind](context, use)
    elif use.kind == "attribute" and use.call and len(use.call.arguments) == 3:
        yield from _absent(context, use, shape)
    elif use.key in fields.WHOLE and whole_objects.is_discarded_dump(context, use, shape.kind):
        return
    elif whole_objects.is_compared_with_a_double(context, use, shape.kind) or (
        use.kind == "compare" and whole_objects.is_compared_by_value(context, use)
    ):
        yield Problem("whole-object", use.node, f"{shape.what} is compared as a whole")
    elif use.kind == "has":
        yield from _has(context, use, shape)
    elif use.kind == "isinstance":
        yield from _isinstance(context, use, shape)
    elif use.kind in ESCAPES:
        yield from escapes(context, use, shape)
    elif use.kind not in ("test", "compare") and not narrowing.is_for_dicts(context, use):
        yield unsupported(context, use, shape.what)


def _is_on_a_dict(context: Context, use: Use, shape: Shape) -> bool:
    """Whether the object was a dict, and this use reads it by key or asks for its type."""
    may_tell = use.kind == "isinstance" or reads.by_key(context, use) is not None
    return (
        may_tell
        and not result_shape.is_json(shape.kind)
        and kinds.sources(context, use.cell, shape.kind).is_dumped
    )


def _on_a_dict(context: Context, use: Use, shape: Shape) -> Steps:
    if read := reads.by_key(context, use):
        reader = shape.attributes.get(str(read.key))
        yield from keyed.read(
            context, read, shape.kind, reader, reader is same or read.key == "usage"
        )
    else:
        yield unsupported(context, use, shape.what)


def _indexed_dump(context: Context, use: Use, shape: Shape) -> list[Step]:
    """The steps for a dump that is only read by key; for any other, none."""
    is_dump = use.kind == "attribute" and use.key in fields.WHOLE and shape.kind in kinds.DUMPABLE
    dumps = reads.dumps_of(context, use) if is_dump else []
    if not dumps or any(reads.indexed_dump(context, dump) is not use for dump in dumps):
        return []
    steps: list[Step] = [Then(sharing.exclusive, use.cell, shape.kind)]
    for dump in dumps:
        assert dump.node is not None
        steps += [Replace(dump.node, (base(use),)), Then(value_uses, dump, shape)]
    return steps


def escapes(context: Context, use: Use, shape: Shape) -> Steps:
    if shape.replayable and use.nested and sites_given(context, use):
        yield Reshapes()
        yield from shapes.handed_on(context, use, shape.what)
    elif not doubles.receives(context, use):
        yield unseen.escape(context, use, "whole-object", shape.what)


def unsupported(context: Context, use: Use, what: str) -> Problem:
    if use.kind in _CHANGES or (use.kind == "attribute" and use.key in _CHANGERS):
        fix = "Keep the changed value in a variable of its own, and leave the result as it is."
        return Problem(
            "unsupported-read", use.node, f"{what} is changed in place", fix=fix, final=True
        )
    if use.kind == "attribute" and use.key in fields.WHOLE:
        return Problem("whole-object", use.node, f"{what} is dumped whole by `{use.key}`")
    if use.kind in ("attribute", "has") and use.key is None:
        message = f"a field of {what} is named at run time"
        return Problem("unsupported-read", use.node, message, fix="Name the field in the code.")
    if use.key == "__class__":
        message = f"the class of {what} changes, and this would show it"
        return Problem("unsupported-read", use.node, message, fix="Do not rely on the class.")
    if use.kind == "attribute":
        is_new = use.key not in fields.OF_CHAT
        lacks = "is not a field on Chat Completions" if is_new else "has no equivalent"
        message = f"`{use.key}` of {what} {lacks}"
        return Problem("unsupported-read", use.node, message, fix="Remove the read.")
    message = f"{what} is used in a way that has no equivalent: {context.code(use.node)}"
    return Problem("unsupported-read", use.node, message)


def same(context: Context, use: Use) -> Steps:
    """The read means the same on Responses."""
    yield from ()


def then(shape: Shape) -> Reader:
    """The read stays as it is, and gives an object of that shape."""
    return lambda context, use: follow(context, use, shape)


def called(shape: Shape) -> Reader:
    """A method that gives an object of that shape."""

    def reader(context: Context, use: Use) -> Steps:
        for method in context.graph.results(use):
            for call in context.graph.uses(method):
                if call.kind == "call" and call.call and not call.call.arguments:
                    yield from follow(context, call, shape)
                else:
                    yield unsupported(context, call, f"`{use.key}`")

    return reader


def renames(kind: Kind, name: str) -> Reader:
    return lambda context, use: rename(context, use, kind, name)


def rename(context: Context, use: Use, kind: Kind, name: str) -> Steps:
    yield Then(sharing.exclusive, use.cell, kind)
    if isinstance(use.node, cst.Attribute):
        yield text(use.node.attr, name)
    elif use.key_node:
        yield Replace(use.node, (Operand(base(use)), f".{name}"))
    else:
        yield restring(cst.ensure_type(use.node, cst.Call).args[1].value, name)


def replace(context: Context, use: Use, kind: Kind, *template: Piece) -> Steps:
    """Other code in place of the whole read."""
    yield Then(sharing.exclusive, use.cell, kind)
    if isinstance(use.node, cst.Call):
        _require_only_results(context, use)
    if isinstance(use.node, cst.Call) and len(template) > 1 and context.may_be_absent(use.cell):
        raise CannotRewrite(use.node, "`getattr` may be given None here")
    yield Replace(use.node, template)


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
        return Replace(test, ("not ", *value))
    return Replace(test, value if nodes.is_tested(context.tree, test) else ("bool(", *value, ")"))


def _has(context: Context, use: Use, shape: Shape) -> Steps:
    reader = shape.attributes.get(str(use.key))
    stays = use.key == "usage" or (shape.types == "delta" and use.key not in _COLLAPSED)
    if use.key in shape.renamed:
        yield from rename(context, use, shape.kind, shape.renamed[str(use.key)])
    elif reader is None:
        yield from _absent(context, use, shape)
    elif reader is not same and not stays:
        yield Then(sharing.exclusive, use.cell, shape.kind)
        _require_only_results(context, use)
        if context.may_be_absent(use.cell):
            yield Replace(use.node, (base(use), " is not None"))
        else:
            yield (
                Known(use.node, True)
                if is_only_tested(context, use.node)
                else text(use.node, "True")
            )


def _absent(context: Context, use: Use, shape: Shape) -> Steps:
    """Asking for another vendor's field is harmless where it was never there, and still is not."""
    sites = kinds.sources(context, use.cell, shape.kind).sites
    if use.key in (None, *fields.OF_ONE_API) or not all(
        is_surely_openai(context, s) for s in sites
    ):
        yield unsupported(context, use, shape.what)


def _require_only_results(context: Context, use: Use) -> None:
    if any(isinstance(v, Constant | Computed | Container) for v in context.present(use.cell)):
        raise CannotRewrite(use.node, "this tells a result from other values by its fields")


def _suits_both(context: Context, use: Use, shape: Shape) -> bool:
    is_renamed = use.key in (*shape.renamed, *shape.renamed.values())
    is_read = use.kind in ("attribute", "has")
    return is_read and is_renamed and both_names.suits_both(context, use, shape.renamed)


def _isinstance(context: Context, use: Use, shape: Shape) -> Steps:
    call = use.node
    if isinstance(call, cst.Call) and len(call.args) == 2:
        edits = list(annotations.renamed(context, call.args[1].value, "result"))
        if edits and shape.kind not in ("result", "usage", "call"):
            yield unsupported(context, use, shape.what)
        elif edits:
            yield Then(sharing.exclusive, use.cell, shape.kind)
            yield from edits
