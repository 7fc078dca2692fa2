"""The fields of the fake event that takes the place of a canned chunk."""

import libcst as cst

from migrate_responses.doubles.answers.contents import Contents
from migrate_responses.doubles.answers.response_fields import Writer
from migrate_responses.doubles.objects.assignments import NAMESPACE, Field, joined, made
from migrate_responses.engine.context import Context
from migrate_responses.flow.model import Call, Function
from migrate_responses.rewrite.edits import CannotRewrite, Operand, Template
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

DELTA = '"response.output_text.delta"'
_END = '"response.completed"'
_START = '"response.content_part.added"'
_ENDINGS = ("finish_reason", "usage")
_OF_OTHER_EVENTS = ("id", "model", "created", "role")


def fields(writer: Writer, chunk: Contents, at: Node) -> list[Field]:
    """A chunk with text is a delta. Any other is an event that gives one step without text."""
    context = writer.context
    for name in _OF_OTHER_EVENTS:
        if name in writer.reads:
            raise CannotRewrite(at, f"the program reads `{name}`, which has an event of its own")
    content = writer.given(chunk, "content")
    given = (writer.given(chunk, name) for name in _ENDINGS if name in writer.reads)
    ends = [node for node in given if node]
    said = content or chunk.delta
    if said and any(_may_meet(context, said, end) for end in ends):
        raise CannotRewrite(said, "this chunk would have to become two events")
    if content and not context.may_be_absent(content):
        return [("type", (DELTA,)), ("delta", (content,))]
    other, details = _without_text(writer, chunk, ends)
    if said is None:
        return [("type", other), *details]
    getter = ('.get("content")',) if chunk.delta else ()
    text: Template = (Operand(writer.twice(said)), *getter)
    kind = (DELTA, " if ", *text, " is not None else ", *other)
    return [("type", kind), ("delta", text), *details]


def _without_text(
    writer: Writer, chunk: Contents, ends: list[Node]
) -> tuple[Template, list[Field]]:
    """The event's type, and the fields that migrated code reads of such an event."""
    if writer.reads.isdisjoint(_ENDINGS):
        return (_END,), []
    part: Field = ("part", made(NAMESPACE, [("type", ('"output_text"',))]))
    if not ends:
        return (_START,), [part]
    reason, usage = (writer.given(chunk, name) for name in _ENDINGS)
    known = dict(writer.defaults(Contents()))
    if reason and "finish_reason" in writer.reads:
        known["incomplete_details"] = writer.details(reason)
    if "usage" in writer.reads:
        known["usage"] = (usage or "None",)
    response: Field = ("response", made(NAMESPACE, list(known.items())))
    if not all(writer.context.may_be_absent(end) for end in ends):
        return (_END,), [response]
    tested = joined([(Operand(end),) for end in ends], " or ")
    return (_END, " if ", *tested, " else ", _START), [response, part]


def _may_meet(context: Context, one: Node, other: Node) -> bool:
    """Whether both may have a value at once: parameters must be given together for that."""
    graph = context.graph
    function = graph.function(context.tree.enclosing(one, cst.FunctionDef))
    names = [nodes.dotted(node) for node in (one, other)]
    if function is None or not {*names} <= {p.name for p in function.parameters}:
        return True
    return any(
        all(_passes(context, function, call, name) for name in names) for call in function.calls
    )


def _passes(context: Context, function: Function, call: Call, name: str | None) -> bool:
    position, parameter = next((i, p) for i, p in enumerate(function.parameters) if p.name == name)
    argument = call.keyword(parameter.name, position)
    cell = argument.cell if argument else parameter.default
    return cell is None or bool(context.present(cell))
